"""Rule: a transition function and a board topology."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from . import migrations
from .errors import ArgumentError, add_error_context, quote_text
from .rules.aliases import resolve_rule_alias
from .rules.families.elementary import convert_to_ring_transition
from .rules.families.registry import parse_transition
from .rules.families.two_state import TwoStateTransition
from .rules.options import RuleOptions
from .rules.rulestring import TruthTable
from .rules.topology import UNBOUNDED, Plane, Topology, Torus, create_topology, parse_topology
from .rules.transition import Transition

LIFE_RULESTRING = "B3/S23"

type DirectoryPaths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True, init=False, repr=False)
class Rule:
    """A cellular automaton rule and its board.

    `str(rule)` is the canonical rulestring, and equivalent rules compare equal.

    Args:
        text: A rulestring in any notation that Golly or LifeViewer accepts, the name of a rule
            file, or the contents of a rule file.
        rules: A directory, or several, to search for rule files in addition to the default ones.

    Raises:
        ArgumentError: `text` is not a string.
        ParseError: `text` or the rule file is malformed.
        UnsupportedError: The rule is unknown or cannot be run, for example on this board.
        LimitError: The board exceeds the size limit.

    Example:
        >>> Rule("HighLife:T320")
        Rule('B36/S23:T320,320')
    """

    transition: Transition
    topology: Topology

    def __init__(self, text: str = LIFE_RULESTRING, *, rules: DirectoryPaths = ()) -> None:
        if not isinstance(text, str):
            raise ArgumentError(
                f"a rule must be a string such as 'B3/S23', got {type(text).__name__}"
            )
        with add_error_context(f"rule {quote_text(text)}"):
            rule = _parse_transition_and_topology(text, RuleOptions.from_directories(rules))
        vars(self).update(vars(rule))

    @property
    def states(self) -> int:
        """The number of states that a cell can have, from 2 to 256."""
        return self.transition.states

    def with_topology(self, topology: Topology) -> Rule:
        """Return a rule with the same transition on `topology`.

        :meta private:
        """
        return create_rule(self.transition, topology)

    def to_unbounded(self) -> Rule:
        """Return a rule with the same transition on the unbounded board.

        :meta private:
        """
        return self.with_topology(UNBOUNDED)

    def to_unmarked(self) -> Rule:
        """Return the rule without History or Super markings, on the same topology.

        :meta private:
        """
        return create_rule(self.transition.unmarked_transition, self.topology)

    def to_ring_form(self) -> Rule:
        """Return a W rule as a one-dimensional automaton on a ring, and any other unchanged.

        :meta private:
        """
        transition = convert_to_ring_transition(self.transition)
        return self if transition is self.transition else create_rule(transition, self.topology)

    def __str__(self) -> str:
        return f"{self.transition}{self.topology}"

    @property
    def golly_rulestring(self) -> str:
        """An equivalent rulestring in Golly's notation.

        :meta private:
        """
        return f"{self.transition.golly_rulestring}{self.topology}"

    def __repr__(self) -> str:
        return f"Rule({str(self)!r})"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(migrations.migrate_rule_state(state, _create_rule_from_table))


def _create_rule_from_table(table: TruthTable, width: int, height: int, is_wrapping: bool) -> Rule:
    return create_rule(
        TwoStateTransition(table), create_topology(Torus if is_wrapping else Plane, width, height)
    )


def parse_rule(text: str, options: RuleOptions) -> Rule:
    """Return the rule that `text` describes, as `Rule(text)` does, but with explicit `options`."""
    with add_error_context(f"rule {quote_text(text)}"):
        return _parse_transition_and_topology(text, options)


def _parse_transition_and_topology(text: str, options: RuleOptions) -> Rule:
    rulestring, separator, topology_suffix = text.partition(":")
    if text.lstrip().startswith("@RULE") or (separator and resolve_rule_alias(text) != text):
        # These colons do not start a topology suffix.
        rulestring = text
        separator = ""
    transition = parse_transition(rulestring, options)
    return create_rule(transition, parse_topology(topology_suffix) if separator else UNBOUNDED)


def create_rule(transition: Transition, topology: Topology) -> Rule:
    transition.validate_topology(topology)
    rule = Rule.__new__(Rule)
    vars(rule).update(transition=transition, topology=topology)
    return rule


def as_rule(rule: Rule | str) -> Rule:
    return rule if isinstance(rule, Rule) else _LIFE_RULE if rule is LIFE_RULESTRING else Rule(rule)


_LIFE_RULE = Rule()


migrations.install_pickle_aliases(globals())
