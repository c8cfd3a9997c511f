"""History and Super rules: any two-state rule, with extra states that mark past activity.

The odd states are alive, and the two-state rule computes births and deaths from them alone. The
only exception is a wall, which kills adjacent live cells. History is Super's first seven states.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from ...errors import UnsupportedError
from ...geometry import Cell
from ..aliases import resolve_rule_alias
from ..logic import (
    BitPlanes,
    BitVector,
    CellAccessor,
    create_constant_planes,
    increment_planes,
    match_values,
    reduce_or,
    select_first_case,
)
from ..rulestring import format_rulestring, parse_neighbourhood_suffix
from ..transition import Colour, LogicTransition, NeighbourCounts
from .two_state import NEIGHBOURS_BY_SUFFIX, TwoStateTransition

HISTORY_STATE_COUNT = 7
SUPER_STATE_COUNT = 26
ENVELOPE_STATE = 2
WALL_STATE = 6

_STATE_COUNT_BY_SUFFIX = {"History": HISTORY_STATE_COUNT, "Super": SUPER_STATE_COUNT}
# These states become 0 when adjacent to a wall.
_WALL_CLEARED_STATES = frozenset({7, 8, *range(13, SUPER_STATE_COUNT)})
_TRAIL_STATES = frozenset({1, 3, 7, 9, 11})  # These states are incremented on death.
_NO_TRAIL_STATES = frozenset(range(13, SUPER_STATE_COUNT, 2))
_INHERITED_STATES = frozenset(range(9, SUPER_STATE_COUNT, 2))
_LIVE_STATES = frozenset(range(1, SUPER_STATE_COUNT, 2))
# Maps a label state to the neighbour states that trigger its change, and to its next state.
_LABEL_TRANSITIONS = {
    16: (_LIVE_STATES | {14}, 14),
    18: (frozenset({22}), 22),
    20: (frozenset({18}), 18),
    22: (frozenset({20}), 20),
    24: (_LIVE_STATES | {14, 18}, 18),
}
_TRANSIENT_STATE = 14

_STATE_STYLES: dict[int, tuple[str, Colour]] = {
    1: ("alive", (0, 255, 0)),
    2: ("once alive (envelope)", (0, 0, 128)),
    3: ("marked, alive", (216, 255, 216)),
    4: ("marked, dead", (255, 0, 0)),
    5: ("alive from the start", (255, 255, 0)),
    6: ("wall", (96, 96, 96)),
    7: ("second mark, alive", (255, 170, 220)),
    8: ("second mark, dead", (150, 60, 110)),
    9: ("alive, with a trail of 10", (150, 190, 255)),
    10: ("trail of 9", (30, 80, 150)),
    11: ("alive, with a trail of 12", (255, 200, 120)),
    12: ("trail of 11", (130, 75, 20)),
}
_HIGH_STATE_COLOURS = (
    (0, 255, 220),
    (255, 120, 255),
    (190, 255, 60),
    (255, 140, 90),
    (170, 150, 255),
)


@dataclass(frozen=True)
class HistoryTransition(LogicTransition):
    base: TwoStateTransition
    state_count: int  # HISTORY_STATE_COUNT, SUPER_STATE_COUNT, or fewer after `restrict_states`.
    # Walls and labels affect every neighbour that the rulestring specifies, even those that `base`
    # ignores. This is that neighbourhood's suffix, or None if it equals the suffix of `base`.
    own_suffix: str | None = None

    @classmethod
    def parse(cls, text: str) -> HistoryTransition | None:
        text = text.strip()
        for suffix, state_count in _STATE_COUNT_BY_SUFFIX.items():
            if text.lower().endswith(suffix.lower()):
                rulestring = resolve_rule_alias(text[: -len(suffix)])
                base = TwoStateTransition.parse(rulestring, is_multistate=True)
                return (
                    create_history_transition(
                        base, state_count, parse_neighbourhood_suffix(rulestring)
                    )
                    if base
                    else None
                )
        return None

    def compute_next_state(self, state: int, neighbours: Sequence[int], generation: int) -> int:
        state_by_offset = dict(zip(self.neighbour_offsets, neighbours, strict=True))
        base_neighbours = [
            state_by_offset.get(offset, 0) % 2 for offset in self.base.neighbour_offsets
        ]
        is_alive_next = self.base.compute_next_state(state % 2, base_neighbours, generation)
        return compute_marked_state(state, bool(is_alive_next), set(neighbours))

    def compute_live_mask(self, cells: CellAccessor, generation: int) -> BitVector:
        return self.base.compute_live_mask(cells, generation)

    def compute_next_planes(self, cells: CellAccessor, live_mask: BitVector) -> BitPlanes:
        """Return the next bit planes: the bit-parallel equivalent of `compute_marked_state`."""
        centre_planes = cells(0, 0)
        neighbour_planes = [cells(*offset) for offset in self.neighbour_offsets]

        def match_states(planes: BitPlanes, values: Collection[int]) -> BitVector:
            return match_values(planes, {value for value in values if value < self.states})

        def match_neighbours(values: Collection[int]) -> BitVector:
            return reduce_or(match_states(neighbour, values) for neighbour in neighbour_planes)

        is_alive = centre_planes[0]
        has_wall_neighbour = match_neighbours({WALL_STATE})
        is_dying = is_alive & (~live_mask | has_wall_neighbour)
        is_born = ~is_alive & live_mask
        label_cases = (
            (match_states(centre_planes, {label}) & match_neighbours(trigger_states), next_state)
            for label, (trigger_states, next_state) in _LABEL_TRANSITIONS.items()
        )
        cases: list[tuple[BitVector, BitPlanes | int]] = [
            (match_states(centre_planes, _WALL_CLEARED_STATES) & has_wall_neighbour, 0),
            (is_dying & match_states(centre_planes, {5}), 4),
            (is_dying & match_states(centre_planes, _NO_TRAIL_STATES), 0),
            (is_dying, increment_planes(centre_planes)),
            (is_born & match_states(centre_planes, {4}), 3),
            (is_born & match_states(centre_planes, {8}), 7),
            (
                is_born & ~match_states(centre_planes, {WALL_STATE}),
                self._compute_birth_planes(neighbour_planes),
            ),
            (match_states(centre_planes, {_TRANSIENT_STATE}), 0),
            *label_cases,
        ]
        return select_first_case(cases, centre_planes)

    def _compute_birth_planes(self, neighbour_planes: list[BitPlanes]) -> BitPlanes:
        """Return the state in which each cell would be born, given `neighbour_planes`."""
        if self.states <= HISTORY_STATE_COUNT:
            return create_constant_planes(1, self.plane_count)

        def match_neighbours(values: Collection[int]) -> BitVector:
            return reduce_or(match_values(neighbour, values) for neighbour in neighbour_planes)

        inheritance_candidates = [
            (match_values(neighbour, _INHERITED_STATES), neighbour)
            for neighbour in neighbour_planes
        ]
        plane_indices = range(self.plane_count)
        inherited_planes = [
            reduce_or(
                is_inheritable & neighbour[plane_index]
                for is_inheritable, neighbour in inheritance_candidates
            )
            for plane_index in plane_indices
        ]
        has_mixed_states = reduce_or(
            inherited_planes[plane_index]
            & reduce_or(
                is_inheritable & ~neighbour[plane_index]
                for is_inheritable, neighbour in inheritance_candidates
            )
            for plane_index in plane_indices
        )
        is_no_trail = match_values(inherited_planes, _NO_TRAIL_STATES)
        is_inheritance_blocked = (
            match_neighbours({1, 5})
            | match_neighbours({3}) & ~is_no_trail
            | match_neighbours({7}) & is_no_trail
        )
        is_inherited = inherited_planes[0] & ~has_mixed_states & ~is_inheritance_blocked
        has_only_no_trail_parents = match_neighbours({7, *_NO_TRAIL_STATES}) & ~match_neighbours(
            {1, 3, 5, 9, 11}
        )
        return select_first_case(
            [(is_inherited, inherited_planes), (has_only_no_trail_parents, 13)],
            create_constant_planes(1, self.plane_count),
        )

    def restrict_states(self, states: Collection[int]) -> HistoryTransition:
        """Return this rule without the higher states that are unreachable from `states`."""
        max_state = max(states, default=0)
        state_count = next(
            count
            for count in (ENVELOPE_STATE + 1, WALL_STATE, HISTORY_STATE_COUNT, SUPER_STATE_COUNT)
            if max_state < count
        )
        return replace(self, state_count=state_count)

    @property
    def states(self) -> int:
        return self.state_count

    @property
    def neighbour_offsets(self) -> Sequence[Cell]:
        return NEIGHBOURS_BY_SUFFIX[self._suffix]

    @property
    def _suffix(self) -> str:
        return self.base.suffix if self.own_suffix is None else self.own_suffix

    @property
    def life_like_counts(self) -> NeighbourCounts | None:
        return self.base.life_like_counts

    @property
    def has_markings(self) -> bool:
        return True

    @property
    def unmarked_transition(self) -> TwoStateTransition:
        return self.base

    @property
    def colours(self) -> Mapping[int, Colour]:
        return {state: _get_state_style(state)[1] for state in range(1, self.states)}

    @property
    def state_names(self) -> Mapping[int, str]:
        return {0: "dead"} | {state: _get_state_style(state)[0] for state in range(1, self.states)}

    def __str__(self) -> str:
        table = self.base.truth_table
        base = "Life" if self.base.is_life else format_rulestring(table, self._suffix)
        return f"{base}{'Super' if self.states > HISTORY_STATE_COUNT else 'History'}"


def create_history_transition(
    base: TwoStateTransition, state_count: int, suffix: str | None = None
) -> HistoryTransition:
    if base.has_b0:
        raise UnsupportedError("B0 cannot be used with History or Super")
    return HistoryTransition(base, state_count, None if suffix == base.suffix else suffix)


def compute_marked_state(state: int, is_alive_next: bool, neighbour_states: set[int]) -> int:
    """Return the next state of a cell. `is_alive_next` is the result of the two-state rule."""
    if state in _WALL_CLEARED_STATES and WALL_STATE in neighbour_states:
        return 0
    if state % 2 and (WALL_STATE in neighbour_states or not is_alive_next):
        return 4 if state == 5 else state + 1 if state in _TRAIL_STATES else 0
    if state % 2:
        return state
    if is_alive_next:
        return {4: 3, 8: 7, WALL_STATE: WALL_STATE}.get(state) or _compute_birth_state(
            neighbour_states & _LIVE_STATES
        )
    if state in _LABEL_TRANSITIONS and neighbour_states & _LABEL_TRANSITIONS[state][0]:
        return _LABEL_TRANSITIONS[state][1]
    return 0 if state == _TRANSIENT_STATE else state


def convert_to_history_state(state: int) -> int:
    """Convert a Super `state` to the closest History state."""
    if state < HISTORY_STATE_COUNT:
        return state
    return {7: 3, 8: 4, 10: ENVELOPE_STATE, 12: ENVELOPE_STATE}.get(state, state % 2)


def _compute_birth_state(parent_states: set[int]) -> int:
    inheritable_states = parent_states & _INHERITED_STATES
    if len(inheritable_states) == 1 and parent_states - inheritable_states <= (
        {3} if inheritable_states <= _NO_TRAIL_STATES else {7}
    ):
        return min(inheritable_states)
    return 13 if parent_states and parent_states <= _NO_TRAIL_STATES | {7} else 1


def _get_state_style(state: int) -> tuple[str, Colour]:
    if state in _STATE_STYLES:
        return _STATE_STYLES[state]
    red, green, blue = _HIGH_STATE_COLOURS[(state - 13) // 2 % len(_HIGH_STATE_COLOURS)]
    if state % 2:
        return "alive, with no trail", (red, green, blue)
    return "label", (red // 2, green // 2, blue // 2)
