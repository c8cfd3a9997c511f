"""Investigator rules: any two-state rule, plus fixed cells that affect births and deaths."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...errors import UnsupportedError
from ...geometry import Cell
from ..aliases import resolve_rule_alias
from ..logic import (
    BitPlanes,
    BitVector,
    CellAccessor,
    match_values,
    reduce_or,
    select_bits,
    select_first_case,
)
from ..rulestring import format_rulestring, parse_neighbourhood_suffix
from ..transition import Colour, LogicTransition
from .two_state import NEIGHBOURS_BY_SUFFIX, TwoStateTransition

_RULESTRING_SUFFIX = "Investigator"


class _StateDefinition(NamedTuple):
    name: str
    colour: Colour
    neighbour_role: str = ""  # When it counts as alive: "birth", "survival" or "both".
    is_killer: bool = False
    is_birth_trigger: bool = False
    is_catalyst: bool = False  # Prevents adjacent births that have no neighbour in state 1.


# The names and colours are Golly's.
_STATE_DEFINITIONS = [
    _StateDefinition("dead", (0, 0, 0)),
    _StateDefinition("alive", (0, 236, 91), "both"),
    _StateDefinition("killer, on", (0, 192, 254), "both", is_killer=True),
    _StateDefinition("killer, off", (254, 0, 0), is_killer=True),
    _StateDefinition("eternal, on", (254, 254, 254), "both"),
    _StateDefinition("eternal, off", (75, 75, 75)),
    _StateDefinition("blinking killer, on", (239, 41, 254), "both", is_killer=True),
    _StateDefinition("blinking killer, off", (64, 0, 128), is_killer=True),
    _StateDefinition("egg, on", (254, 230, 0), "both", is_birth_trigger=True),
    _StateDefinition("egg, off", (150, 128, 0), is_birth_trigger=True),
    _StateDefinition("blinking, on", (130, 200, 0), "both"),
    _StateDefinition("blinking, off", (0, 120, 40)),
    _StateDefinition("blinking egg, on", (254, 140, 0), "both", is_birth_trigger=True),
    _StateDefinition("blinking egg, off", (140, 70, 0), is_birth_trigger=True),
    _StateDefinition("inverter", (0, 0, 254), is_killer=True, is_birth_trigger=True),
    _StateDefinition("catalyst", (192, 192, 192), "both", is_catalyst=True),
    _StateDefinition(
        "catalyst and killer", (128, 128, 128), "both", is_killer=True, is_catalyst=True
    ),
    _StateDefinition("on for births", (254, 112, 140), "birth"),
    _StateDefinition("off for births", (174, 0, 168), "survival"),
    _StateDefinition("blinking, on for births", (0, 152, 127), "birth"),
    _StateDefinition("blinking, off for births", (0, 73, 59), "survival"),
]
_NEXT_BLINKING_STATE = {6: 7, 7: 6, 10: 11, 11: 10, 12: 13, 13: 12, 19: 20, 20: 19}


@dataclass(frozen=True)
class InvestigatorTransition(LogicTransition):
    base: TwoStateTransition
    neighbourhood: str  # The suffix of the neighbourhood that the special states affect.

    @classmethod
    def parse(cls, text: str) -> InvestigatorTransition | None:
        text = text.strip()
        if not text.lower().endswith(_RULESTRING_SUFFIX.lower()):
            return None
        name = text[: -len(_RULESTRING_SUFFIX)]
        # StateInvestigator is the former name of LifeInvestigator.
        rulestring = resolve_rule_alias("Life" if name.lower() == "state" else name)
        base = TwoStateTransition.parse(rulestring, is_multistate=True)
        if base and base.has_b0:
            raise UnsupportedError("B0 cannot be used with Investigator")
        return cls(base, parse_neighbourhood_suffix(rulestring)) if base else None

    def compute_next_state(self, state: int, neighbours: Sequence[int], generation: int) -> int:
        if state > 1:
            return _NEXT_BLINKING_STATE.get(state, state)
        neighbour_definitions = [_STATE_DEFINITIONS[neighbour] for neighbour in neighbours]
        if any(
            definition.is_killer if state else definition.is_birth_trigger
            for definition in neighbour_definitions
        ):
            return 1 - state
        if (
            not state
            and 1 not in neighbours
            and any(definition.is_catalyst for definition in neighbour_definitions)
        ):
            return 0
        live_roles = "both", "survival" if state else "birth"
        live_offsets = {
            offset
            for offset, definition in zip(
                self.neighbour_offsets, neighbour_definitions, strict=True
            )
            if definition.neighbour_role in live_roles
        }
        return self.base.compute_next_state(
            state, [offset in live_offsets for offset in self.base.neighbour_offsets], generation
        )

    def compute_live_mask(self, cells: CellAccessor, generation: int) -> BitVector:
        """Return the bit-parallel equivalent of `compute_next_state` for states 0 and 1."""

        def match_cell(offset: Cell, predicate: Callable[[_StateDefinition], object]) -> BitVector:
            return match_values(
                cells(*offset),
                {
                    index
                    for index, definition in enumerate(_STATE_DEFINITIONS)
                    if predicate(definition)
                },
            )

        def match_neighbours(predicate: Callable[[_StateDefinition], object]) -> BitVector:
            return reduce_or(match_cell(offset, predicate) for offset in self.neighbour_offsets)

        def get_effective_planes(dx: int, dy: int) -> BitPlanes:
            is_live_for_birth = match_cell(
                (dx, dy), lambda definition: definition.neighbour_role in ("both", "birth")
            )
            is_live_for_survival = match_cell(
                (dx, dy), lambda definition: definition.neighbour_role in ("both", "survival")
            )
            return [select_bits(is_alive, is_live_for_survival, is_live_for_birth)]

        is_alive = cells(0, 0)[0]
        live_mask = self.base.compute_live_mask(get_effective_planes, generation)
        is_birth_inhibited = match_neighbours(
            lambda definition: definition.is_catalyst
        ) & ~match_neighbours(lambda definition: definition is _STATE_DEFINITIONS[1])
        is_born = (
            match_neighbours(lambda definition: definition.is_birth_trigger)
            | live_mask & ~is_birth_inhibited
        )
        return select_bits(
            is_alive,
            live_mask & ~match_neighbours(lambda definition: definition.is_killer),
            is_born,
        )

    def compute_next_planes(self, cells: CellAccessor, live_mask: BitVector) -> BitPlanes:
        centre_planes = cells(0, 0)
        blink_cases = [
            (match_values(centre_planes, {old_state}), new_state)
            for old_state, new_state in _NEXT_BLINKING_STATE.items()
        ]
        is_dead_or_alive = match_values(centre_planes, {0, 1})
        return select_first_case(
            [(is_dead_or_alive & live_mask, 1), (is_dead_or_alive, 0), *blink_cases], centre_planes
        )

    @property
    def states(self) -> int:
        return len(_STATE_DEFINITIONS)

    @property
    def neighbour_offsets(self) -> Sequence[Cell]:
        return NEIGHBOURS_BY_SUFFIX[self.neighbourhood]

    @property
    def colours(self) -> Mapping[int, Colour]:
        return {index: definition.colour for index, definition in enumerate(_STATE_DEFINITIONS)}

    @property
    def state_names(self) -> Mapping[int, str]:
        return {index: definition.name for index, definition in enumerate(_STATE_DEFINITIONS)}

    def __str__(self) -> str:
        rulestring = format_rulestring(self.base.truth_table, self.neighbourhood)
        return f"{'Life' if self.base.is_life else rulestring}{_RULESTRING_SUFFIX}"
