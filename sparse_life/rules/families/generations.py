"""Generations rules: a cell that fails to survive passes through dying states to state 0."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...errors import ParseError, UnsupportedError
from ...geometry import Cell
from ..logic import (
    BitPlanes,
    BitVector,
    CellAccessor,
    increment_planes,
    match_values,
    reduce_or,
    select_first_case,
)
from ..rulestring import format_rulestring
from ..transition import MAX_STATES, Colour, LogicTransition, get_default_colours
from .two_state import TwoStateTransition

_RULESTRING_REGEXES = [
    re.compile(expression, re.IGNORECASE | re.ASCII)
    for expression in (
        r"(?P<base>[^/]*/[^/]*|b[^/]*s[^/]*|map.*)/[cg]?(?P<states>\d{1,9})(?P<suffix>[hv]?)",
        r"g(?P<states>\d{1,9})/?(?P<base>b.*)(?P<suffix>)",
    )
]


@dataclass(frozen=True)
class GenerationsTransition(LogicTransition):
    """A Generations rule. Only state 1 counts as a neighbour, and only state 0 can be born."""

    base: TwoStateTransition
    state_count: int

    @classmethod
    def parse(cls, text: str) -> GenerationsTransition | TwoStateTransition | None:
        text = "".join(text.split())[:400]
        match = next(filter(None, (regex.fullmatch(text) for regex in _RULESTRING_REGEXES)), None)
        base = match and TwoStateTransition.parse(
            match["base"] + match["suffix"], is_multistate=True
        )
        if not (match and base):
            return None
        state_count = int(match["states"])
        if not 2 <= state_count <= MAX_STATES:
            raise ParseError(
                f"a Generations rule has from 2 to {MAX_STATES} states, got {state_count}"
            )
        if state_count > 2 and base.has_b0:
            raise UnsupportedError("B0 cannot be used in a Generations rule")
        return cls(base, state_count) if state_count > 2 else base

    def compute_next_state(self, state: int, neighbours: Sequence[int], generation: int) -> int:
        is_alive_next = self.base.compute_next_state(
            state == 1, [neighbour == 1 for neighbour in neighbours], generation
        )
        return compute_aged_state(state, bool(is_alive_next), self.states)

    def compute_live_mask(self, cells: CellAccessor, generation: int) -> BitVector:
        return self.base.compute_live_mask(
            lambda dx, dy: [match_values(cells(dx, dy), {1})], generation
        )

    def compute_next_planes(self, cells: CellAccessor, live_mask: BitVector) -> BitPlanes:
        return compute_aged_planes(cells(0, 0), live_mask, self.states)

    @property
    def states(self) -> int:
        return self.state_count

    @property
    def neighbour_offsets(self) -> Sequence[Cell]:
        return self.base.neighbour_offsets

    @property
    def colours(self) -> Mapping[int, Colour]:
        return get_default_colours(self.states)

    @property
    def state_names(self) -> Mapping[int, str]:
        return get_age_state_names(self.states)

    def __str__(self) -> str:
        base = format_rulestring(self.base.truth_table, self.base.suffix)
        match = re.fullmatch(r"B(.*)/S(.*?)([HV]?)", base)
        if not match:
            return f"{base}/{self.states}"
        return f"{match[2]}/{match[1]}/{self.states}{match[3]}"


def compute_aged_state(state: int, is_alive_next: bool, state_count: int) -> int:
    if is_alive_next and state <= 1:
        return 1
    return (state + 1) % state_count if state else 0


def compute_aged_planes(planes: BitPlanes, live_mask: BitVector, state_count: int) -> BitPlanes:
    """Return the next states of `planes`. `live_mask` marks the births and survivals."""
    is_dead_or_alive = ~reduce_or(planes[1:])
    becomes_dead = match_values(planes, {0, state_count - 1})
    return select_first_case(
        [(live_mask & is_dead_or_alive, 1), (becomes_dead, 0)], increment_planes(planes)
    )


def get_age_state_names(state_count: int) -> dict[int, str]:
    return {0: "dead", 1: "alive"} | dict.fromkeys(range(2, state_count), "dying")
