"""John von Neumann's 29-state rule, and Renato Nobili's and Tim Hutton's extensions of it.

Signals travel along *arrows* (transmission states), which are ordinary or special. An excited arrow
excites its target cell, or destroys it if that is an arrow of the other type. A *confluent* cell is
an AND gate with a delay of two generations. A signal into an empty cell *sensitises* it, and the
subsequent bits select its final state. The state numbers are Golly's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ..transition import Colour, Transition

EMPTY = 0
ORDINARY = 9  # The first ordinary arrow. The directions are east, north, west and south.
SPECIAL = 17  # The first special arrow.
CONFLUENT = 25
_EXCITED_OFFSET = 4  # Added to the state of an excited arrow.
# Added to CONFLUENT for the signals that the cell stores.
_EXCITED_NEXT_BIT = 1
_EXCITED_CURRENT_BIT = 2
# The states of a confluent cell at which two wires cross.
_HORIZONTAL_CROSSING = 29
_VERTICAL_CROSSING = 30
_DOUBLE_CROSSING = 31
_NEIGHBOUR_OFFSETS = (1, 0), (0, -1), (-1, 0), (0, 1)
_MAX_SENSITISED_STATE = 8
# A sensitised cell's state is its received bits as an integer. This maps each complete bit sequence
# to the constructed state.
_CONSTRUCTED_STATES = {9: 11, 10: 12, 11: 17, 12: 18, 13: 19, 14: 20, 15: CONFLUENT, 16: 9, 17: 10}
# In Hutton's rule, a bit sequence gives an arrow type, and its anticlockwise rotation from the
# signal's direction in multiples of 90 degrees.
_HUTTON_CONSTRUCTED_ARROWS = {
    9: (ORDINARY, 2),
    10: (ORDINARY, 3),
    11: (SPECIAL, 0),
    12: (SPECIAL, 1),
    13: (SPECIAL, 2),
    14: (SPECIAL, 3),
    16: (ORDINARY, 0),
    17: (ORDINARY, 1),
}
# Only a corrupt construction arm reaches these states.
_NO_SIGNAL_CONSTRUCTED_STATES = {10: 7, 12: 17, 14: 15, 16: 8}

_STATE_COUNTS = {"JvN29": 29, "Nobili32": 32, "Hutton32": 32}
_CANONICAL_NAMES = {name.lower(): name for name in _STATE_COUNTS}
_CANONICAL_NAMES |= {"jvn-29": "JvN29", "jvn-32": "Nobili32", "modjvn-32": "Hutton32"}
_DIRECTION_NAMES = "east", "north", "west", "south"


class _Arrow(NamedTuple):
    arrow_type: int
    direction: int
    is_excited: bool

    def to_state(self, is_excited: object) -> int:
        return self.arrow_type + self.direction + (_EXCITED_OFFSET if is_excited else 0)


_ARROW_BY_STATE = {
    arrow.to_state(arrow.is_excited): arrow
    for arrow_type in (ORDINARY, SPECIAL)
    for arrow in (_Arrow(arrow_type, offset % 4, offset >= _EXCITED_OFFSET) for offset in range(8))
}


def _is_confluent_source(state: int, side: int) -> bool:
    """Return True if a neighbour in `state` on `side` is a confluent cell that emits a signal."""
    return state in (
        CONFLUENT + _EXCITED_CURRENT_BIT,
        CONFLUENT + _EXCITED_CURRENT_BIT + _EXCITED_NEXT_BIT,
        _HORIZONTAL_CROSSING + side % 2,
        _DOUBLE_CROSSING,
    )


def _get_canonical_state(state: int, side: int) -> int:
    """Return the representative of the states that have the same effect as `state` on `side`."""
    if arrow := _ARROW_BY_STATE.get(state):
        return state if arrow.direction == side ^ 2 else ORDINARY + side
    return CONFLUENT + _EXCITED_CURRENT_BIT if _is_confluent_source(state, side) else EMPTY


# Canonical states reduce the number of neighbourhoods enough to cache all of their results.
_EAST_CANONICAL_STATES, _NORTH_CANONICAL_STATES, _WEST_CANONICAL_STATES, _SOUTH_CANONICAL_STATES = (
    [_get_canonical_state(state, side) for state in range(32)] for side in range(4)
)


class _Neighbourhood:
    """A cell's four neighbours, classified as inputs and outputs."""

    def __init__(self, state: int, neighbours: Sequence[int]) -> None:
        self.centre_arrow = _ARROW_BY_STATE.get(state)
        self.neighbours = neighbours
        arrows = [
            (side, _ARROW_BY_STATE[neighbour])
            for side, neighbour in enumerate(neighbours)
            if neighbour in _ARROW_BY_STATE
        ]
        self.inputs = [arrow for side, arrow in arrows if arrow.direction == side ^ 2]
        self.output_axes = [side % 2 for side, arrow in arrows if arrow.direction != side ^ 2]
        self.ordinary_inputs = [arrow for arrow in self.inputs if arrow.arrow_type == ORDINARY]
        self.excited_inputs = [arrow for arrow in self.inputs if arrow.is_excited]

    def has_signal(self, arrow_type: int) -> bool:
        """Return True if an input of `arrow_type` is excited.

        An input that directly opposes a centre arrow of the same type is ignored.
        """
        centre_arrow = self.centre_arrow
        opposing_direction = (
            centre_arrow.direction ^ 2
            if centre_arrow and centre_arrow.arrow_type == arrow_type
            else None
        )
        return any(
            arrow.arrow_type == arrow_type and arrow.direction != opposing_direction
            for arrow in self.excited_inputs
        )

    def has_excited_input(self) -> bool:
        """Return True if an arrow of its type or a confluent cell excites the centre arrow."""
        assert self.centre_arrow
        return self.has_signal(self.centre_arrow.arrow_type) or any(
            _is_confluent_source(neighbour, side)
            for side, neighbour in enumerate(self.neighbours)
            if side != self.centre_arrow.direction
        )

    def compute_crossing_state(self) -> int:
        """Return the next state of a confluent cell at which two signals cross."""
        axes = {arrow.direction % 2 for arrow in self.ordinary_inputs if arrow.is_excited}
        return (
            _DOUBLE_CROSSING
            if len(axes) == 2
            else _HORIZONTAL_CROSSING + axes.pop()
            if axes
            else CONFLUENT
        )

    def compute_gate_state(self, state: int) -> int:
        """Return the next state of a confluent cell that is an AND gate."""
        is_output_excited = self.ordinary_inputs and all(
            arrow.is_excited for arrow in self.ordinary_inputs
        )
        return (
            CONFLUENT
            + (_EXCITED_NEXT_BIT if is_output_excited else 0)
            + (_EXCITED_CURRENT_BIT if state - CONFLUENT & _EXCITED_NEXT_BIT else 0)
        )


def _step_von_neumann_cell(state: int, neighbourhood: _Neighbourhood, has_crossings: bool) -> int:
    if neighbourhood.centre_arrow:
        is_destroyed = neighbourhood.has_signal(
            SPECIAL if neighbourhood.centre_arrow.arrow_type == ORDINARY else ORDINARY
        )
        return (
            EMPTY
            if is_destroyed
            else neighbourhood.centre_arrow.to_state(neighbourhood.has_excited_input())
        )
    if state <= _MAX_SENSITISED_STATE:
        bits = 2 * state + bool(neighbourhood.excited_inputs)
        return _CONSTRUCTED_STATES.get(bits, bits)
    if neighbourhood.has_signal(SPECIAL):
        return EMPTY
    input_axes = {arrow.direction % 2 for arrow in neighbourhood.ordinary_inputs}
    if has_crossings and len(input_axes) == len(set(neighbourhood.output_axes)) == 2:
        return neighbourhood.compute_crossing_state()
    state = CONFLUENT if state >= _HORIZONTAL_CROSSING else state
    next_state = neighbourhood.compute_gate_state(state)
    # In Nobili's rule, a confluent cell with no output keeps its signal.
    return (
        state
        if has_crossings
        and not (neighbourhood.output_axes or next_state - CONFLUENT & _EXCITED_NEXT_BIT)
        else next_state
    )


def _step_hutton_cell(state: int, neighbourhood: _Neighbourhood, target_state: int) -> int:
    """Return the next state under Hutton's rule. `target_state` is that of an arrow's target."""
    if neighbourhood.centre_arrow:
        step_arrow = (
            _step_hutton_ordinary_arrow
            if neighbourhood.centre_arrow.arrow_type == ORDINARY
            else _step_hutton_special_arrow
        )
        return step_arrow(neighbourhood.centre_arrow, neighbourhood, target_state)
    if state <= _MAX_SENSITISED_STATE:
        return _step_hutton_sensitised_cell(state, neighbourhood)
    if neighbourhood.has_signal(SPECIAL):
        return EMPTY
    is_crossing = (
        state == CONFLUENT and len(neighbourhood.inputs) == len(neighbourhood.output_axes) == 2
    )
    return (
        neighbourhood.compute_crossing_state()
        if is_crossing or state >= _HORIZONTAL_CROSSING
        else neighbourhood.compute_gate_state(state)
    )


def _is_target_sensitised_next(arrow: _Arrow, target_state: int) -> bool:
    """Return True if the target of `arrow` will be sensitised in the next generation."""
    starts_construction = target_state == EMPTY and arrow.is_excited
    return (
        starts_construction
        or target_state in (1, 2, 3)
        or (target_state == 4 and arrow.arrow_type == SPECIAL)
    )


def _step_hutton_ordinary_arrow(
    arrow: _Arrow, neighbourhood: _Neighbourhood, target_state: int
) -> int:
    """Return the next state of `arrow`. At the end of a wire, it retracts after a construction."""
    if neighbourhood.has_signal(SPECIAL):
        return EMPTY
    is_building_confluent = target_state == 7 and arrow.is_excited
    if neighbourhood.has_excited_input():
        is_building_arrow = target_state in (8, 4 if arrow.is_excited else 5)
        if is_building_arrow or SPECIAL <= target_state < SPECIAL + _EXCITED_OFFSET:
            return EMPTY
        return 1 if is_building_confluent else arrow.to_state(True)
    if is_building_confluent:
        return EMPTY
    if arrow.is_excited and _is_target_sensitised_next(arrow, target_state):
        # The special state marks the signal's direction.
        return arrow._replace(arrow_type=SPECIAL).to_state(True)
    return arrow.to_state(False)


def _step_hutton_special_arrow(
    arrow: _Arrow, neighbourhood: _Neighbourhood, target_state: int
) -> int:
    is_destroyed = neighbourhood.has_signal(ORDINARY)
    is_sensitised = EMPTY < target_state <= _MAX_SENSITISED_STATE
    if arrow.is_excited and is_sensitised and neighbourhood.ordinary_inputs:
        # The arrow is a direction marker that `_step_hutton_ordinary_arrow` created.
        if _is_target_sensitised_next(arrow, target_state):
            return (arrow._replace(arrow_type=ORDINARY) if is_destroyed else arrow).to_state(True)
        return EMPTY if is_destroyed else arrow._replace(arrow_type=ORDINARY).to_state(False)
    if arrow.is_excited and target_state == EMPTY:
        return arrow.to_state(neighbourhood.has_signal(SPECIAL))
    return EMPTY if is_destroyed else arrow.to_state(neighbourhood.has_excited_input())


def _step_hutton_sensitised_cell(state: int, neighbourhood: _Neighbourhood) -> int:
    bits = 2 * state + neighbourhood.has_signal(ORDINARY)
    input_arrow = min(neighbourhood.excited_inputs, key=lambda arrow: arrow.direction, default=None)
    if bits == EMPTY and input_arrow:
        return ORDINARY + input_arrow.direction
    if bits not in _HUTTON_CONSTRUCTED_ARROWS:
        return _CONSTRUCTED_STATES.get(bits, bits)
    if not input_arrow:
        return _NO_SIGNAL_CONSTRUCTED_STATES[bits]
    arrow_type, rotation_count = _HUTTON_CONSTRUCTED_ARROWS[bits]
    if (arrow_type, rotation_count) == (SPECIAL, 0) and input_arrow.arrow_type == SPECIAL:
        arrow_type = CONFLUENT  # Golly constructs the type that follows the signal's type.
    return arrow_type + (input_arrow.direction + rotation_count) % 4


@lru_cache(maxsize=1 << 17)
def _compute_next_state(name: str, state: int, target_state: int, *neighbours: int) -> int:
    neighbourhood = _Neighbourhood(state, neighbours)
    if name == "Hutton32":
        return _step_hutton_cell(state, neighbourhood, target_state)
    return _step_von_neumann_cell(state, neighbourhood, has_crossings=name == "Nobili32")


@dataclass(frozen=True)
class VonNeumannTransition(Transition):
    name: str

    @classmethod
    def parse(cls, text: str) -> VonNeumannTransition | None:
        name = _CANONICAL_NAMES.get(text.strip().lower())
        return cls(name) if name else None

    def compute_next_state(self, state: int, neighbours: Sequence[int], generation: int) -> int:
        east, north, west, south = neighbours
        depends_on_target = state in _ARROW_BY_STATE and self.name == "Hutton32"
        target_state = neighbours[_ARROW_BY_STATE[state].direction] if depends_on_target else EMPTY
        return _compute_next_state(
            self.name,
            state,
            target_state,
            _EAST_CANONICAL_STATES[east],
            _NORTH_CANONICAL_STATES[north],
            _WEST_CANONICAL_STATES[west],
            _SOUTH_CANONICAL_STATES[south],
        )

    @property
    def states(self) -> int:
        return _STATE_COUNTS[self.name]

    @property
    def neighbour_offsets(self) -> Sequence[tuple[int, int]]:
        return _NEIGHBOUR_OFFSETS

    @property
    def colours(self) -> Mapping[int, Colour]:
        """Golly's colour scheme, in which the lightness increases with an arrow's direction."""
        colours = {state: (255, 95 + 20 * state, 15 * state) for state in range(1, ORDINARY)}
        for state, arrow in _ARROW_BY_STATE.items():
            lightness = 17 * arrow.direction
            ordinary_colour = (
                (30 + lightness, 190 + lightness, 30)
                if arrow.is_excited
                else (90 + lightness, 90 + lightness, 255)
            )
            special_colour = (
                (185, 55 + lightness, 255)
                if arrow.is_excited
                else (255, 40 + lightness, 40 + lightness)
            )
            colours[state] = ordinary_colour if arrow.arrow_type == ORDINARY else special_colour
        confluent_colours = (0, 255, 128), (255, 128, 64), (255, 255, 128), (33, 215, 215)
        crossing_colours = (27, 176, 176), (24, 156, 156), (21, 137, 137)
        return colours | dict(
            zip(range(CONFLUENT, self.states), confluent_colours + crossing_colours, strict=False)
        )

    @property
    def state_names(self) -> Mapping[int, str]:
        names = {0: "empty"} | {state: f"sensitised by {state:b}" for state in range(1, ORDINARY)}
        for state, (arrow_type, direction, is_excited) in _ARROW_BY_STATE.items():
            type_name = "ordinary" if arrow_type == ORDINARY else "special"
            name = f"{type_name} {_DIRECTION_NAMES[direction]}"
            names[state] = f"{name}, excited" if is_excited else name
        excitation_suffixes = "", ", excited next", ", excited", ", excited now and next"
        crossing_suffixes = (
            ", crossed east to west",
            ", crossed north to south",
            ", crossed both ways",
        )
        confluent_suffixes = zip(
            range(CONFLUENT, self.states), excitation_suffixes + crossing_suffixes, strict=False
        )
        return names | {state: f"confluent{suffix}" for state, suffix in confluent_suffixes}

    def __str__(self) -> str:
        return self.name
