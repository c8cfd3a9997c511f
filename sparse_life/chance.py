"""Transition probabilities. `rules.random_stream` samples them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from .errors import ArgumentError, ParseError, UnsupportedError, quote_text
from .rule import Rule
from .rules.families.elementary import get_wolfram_number
from .rules.transition import NeighbourCounts
from .values.parsers import parse_probability
from .values.validation import as_list, validate_probability

NEIGHBOUR_COUNTS = range(9)

# b2=0.004 sets the probability of birth on two neighbours, and s4 that of survival on four. With ~
# as the count, every entry is inverted with the given probability.
TABLE_PRESETS = {
    "sparks": "b2=0.004",
    "frailty": "s2=0.999,s3=0.999",
    "crowding": "s4=0.05",
    "thermal": "b~=0.001,s~=0.001",
}
_TABLE_DECIMAL_PLACES = 15  # The precision of computed entries.
_TABLE_ENTRY_REGEX = re.compile(r"([bs])([0-8~])=(.*)")


@dataclass(frozen=True)
class Chance:
    """The probabilities of a birth and of a death, given that the rule requires one.

    Otherwise the cell keeps its state. `Chance(1, 1)` is the deterministic rule.

    Args:
        birth: The probability of a birth, from 0 to 1.
        death: The probability of a death, from 0 to 1.

    Attributes:
        birth: The probability of a birth, as a float.
        death: The probability of a death, as a float.

    Raises:
        ArgumentError: `birth` or `death` is not a number from 0 to 1.

    Example:
        >>> noisy = load("acorn").replace(chance=Chance(birth=0.9, death=0.6), seed=1)
    """

    birth: float
    death: float

    is_rule_override: ClassVar[bool] = False
    has_spontaneous_births: ClassVar[bool] = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "birth", validate_probability(self.birth, "a probability"))
        object.__setattr__(self, "death", validate_probability(self.death, "a probability"))

    @property
    def is_deterministic(self) -> bool:
        """True if both probabilities are 1.

        :meta private:
        """
        return self.birth == self.death == 1

    def get_change_probability(self, is_alive: bool, neighbour_count: int) -> float:
        """Return the probability that a cell changes state, given that the rule requires it.

        :meta private:
        """
        return self.death if is_alive else self.birth

    def validate_rule(self, rule: Rule) -> None:
        """Raise UnsupportedError if `rule` cannot run with these probabilities.

        :meta private:
        """
        if not self.is_deterministic:
            _reject_b0_rule(rule)

    def as_table(self, rule: Rule) -> ChanceTable:
        """Return the `ChanceTable` that is equivalent to `rule` with these probabilities.

        :meta private:
        """
        birth, survival = _require_life_like_counts(rule)
        survival_probability = round(1 - self.death, _TABLE_DECIMAL_PLACES) or 1 - self.death
        return ChanceTable(
            (self.birth * (neighbour_count in birth) for neighbour_count in NEIGHBOUR_COUNTS),
            (
                1 if neighbour_count in survival else survival_probability
                for neighbour_count in NEIGHBOUR_COUNTS
            ),
        )

    def __str__(self) -> str:
        return f"birth {self.birth}; death {self.death}"


@dataclass(frozen=True, init=False)
class ChanceTable:
    """The probability that a cell is alive next, by its state and its live neighbour count.

    The table replaces the transition of a Life-like rule, so it can also cause changes that the
    rule does not require. The rule still supplies the board.

    Args:
        birth: Nine probabilities for a dead cell, with 0 to 8 live neighbours.
        survival: Nine probabilities for a live cell, with 0 to 8 live neighbours.

    Attributes:
        birth: The birth probabilities, as a tuple of floats.
        survival: The survival probabilities, as a tuple of floats.

    Raises:
        ArgumentError: `birth` or `survival` is not nine numbers from 0 to 1.

    Example:
        Life with rare births on two neighbours:

        >>> table = ChanceTable([0, 0, 0.004, 1, 0, 0, 0, 0, 0], [0, 0, 1, 1, 0, 0, 0, 0, 0])
    """

    birth: tuple[float, ...]
    survival: tuple[float, ...]

    is_rule_override: ClassVar[bool] = True
    is_deterministic: ClassVar[bool] = False

    def __init__(self, birth: Iterable[float], survival: Iterable[float]) -> None:
        for name, probabilities in ("birth", birth), ("survival", survival):
            row = tuple(
                validate_probability(value, "a probability")
                for value in as_list(probabilities, name)
            )
            if len(row) != len(NEIGHBOUR_COUNTS):
                raise ArgumentError(
                    f"{name} must have 9 probabilities, for 0 to 8 neighbours, got {len(row)}"
                )
            vars(self)[name] = row

    @property
    def has_spontaneous_births(self) -> bool:
        """True if a cell with no live neighbours can be born, so that no region is inactive.

        :meta private:
        """
        return self.birth[0] > 0

    def get_change_probability(self, is_alive: bool, neighbour_count: int) -> float:
        """Return the probability that a cell changes state.

        :meta private:
        """
        return 1 - self.survival[neighbour_count] if is_alive else self.birth[neighbour_count]

    def validate_rule(self, rule: Rule) -> None:
        """Raise UnsupportedError if `rule` cannot run with this table.

        :meta private:
        """
        _require_life_like_counts(rule)
        if self.has_spontaneous_births and not rule.topology.box:
            raise UnsupportedError(
                "birth on zero neighbours would fill an unbounded board: use a bounded board,"
                " such as B3/S23:T256,256"
            )

    def as_table(self, rule: Rule) -> ChanceTable:
        """Return this table, for any `rule`.

        :meta private:
        """
        return self

    def with_changes(self, changes: str) -> ChanceTable:
        """Return a copy with `changes`: a preset name, or entries such as `b2=0.004,s3=99%`.

        :meta private:
        """
        rows = {"b": list(self.birth), "s": list(self.survival)}
        text = "".join(changes.lower().split())
        for entry in TABLE_PRESETS.get(text, text).split(","):
            match = _TABLE_ENTRY_REGEX.fullmatch(entry)
            if not match:
                raise ParseError(
                    f"{quote_text(entry)} is not a table entry such as b2=0.004 or s3=0.99, nor a"
                    f" preset ({', '.join(TABLE_PRESETS)})"
                )
            row = rows[match[1]]
            probability = parse_probability(match[3])
            if match[2] == "~":
                if 0 < probability < 10**-_TABLE_DECIMAL_PLACES:
                    raise ArgumentError(
                        f"{match[1]}~ must be 0 or at least 1e-{_TABLE_DECIMAL_PLACES},"
                        f" got {probability}"
                    )
                row[:] = (
                    round(
                        previous_probability + probability * (1 - 2 * previous_probability),
                        _TABLE_DECIMAL_PLACES,
                    )
                    for previous_probability in row
                )
            else:
                row[int(match[2])] = probability
        return ChanceTable(rows["b"], rows["s"])

    def __str__(self) -> str:
        birth, survival = (
            ",".join(repr(probability).removesuffix(".0") for probability in row)
            for row in (self.birth, self.survival)
        )
        return f"birth {birth}; survival {survival}"


type AnyChance = Chance | ChanceTable
DETERMINISTIC_CHANCE = Chance(1, 1)


def _reject_b0_rule(rule: Rule) -> None:
    if rule.transition.has_b0:
        wolfram_number = get_wolfram_number(rule.transition)
        rule_name = rule if wolfram_number is None else f"W{wolfram_number}"
        raise UnsupportedError(
            f"{rule_name} has B0, which cannot run with a probability below 100%: the infinite"
            " background would no longer be uniform"
        )


def _require_life_like_counts(rule: Rule) -> NeighbourCounts:
    _reject_b0_rule(rule)
    if not rule.transition.life_like_counts:
        raise UnsupportedError(f"a probability table requires a Life-like rule, got {rule}")
    return rule.transition.life_like_counts
