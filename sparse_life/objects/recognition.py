"""Recognition of the objects in a possibly unsettled pattern, and `rewind`."""

from typing import NamedTuple

import numpy as np

from ..chance import DETERMINISTIC_CHANCE
from ..errors import UnsupportedError
from ..geometry import Cell
from ..pattern import Pattern
from ..rule import Rule
from ..rule_change import get_live_states, strip_markings
from ..runtime.progress import iter_with_checkpoints
from ..simulation import Simulation, as_simulation
from ..state_conversion import clip_to_board
from ..states import States
from ..values.formatters import format_integer
from ..values.validation import IntegerLike, validate_generations
from .arena_cells import convert_to_arena_cells, from_arena_cells
from .ash import AshObject, split_into_ash
from .bounded.topology_unfold import wrap_states
from .census import warn_noise_ignored
from .parts import Part
from .rule_validation import has_apgcodes

_MAX_OBJECT_PERIOD = 128
_MAX_PATTERN_PERIOD = 2048
_WINDOW_GENERATIONS = 32  # Long enough for the components of an oscillator to join one cluster.
_MAX_REMAINDER_POPULATION = 20_000
_NOT_PERIODIC_MESSAGE = (
    "only ships, oscillators and still lifes can be rewound, but the pattern has aperiodic cells"
)


class RecognitionResult(NamedTuple):
    objects: list[AshObject]  # All have the same `origin`.
    remainder: Pattern


def recognise_objects(pattern: Pattern, rule: Rule) -> RecognitionResult:
    """Find the objects in `pattern`. `rule` must satisfy `has_apgcodes`."""
    origin = convert_to_arena_cells(pattern)[1]
    objects = []
    # Ships are extracted first, because their envelopes would merge with objects that they pass.
    # Isolated objects are next, and objects among active cells, such as a gun's blocks, are last.
    for window_generations, is_ships_only in (0, True), (_WINDOW_GENERATIONS, False), (0, False):
        candidates = (
            split_into_ash(pattern, rule, window_generations, _MAX_OBJECT_PERIOD).iter_objects()
            if pattern
            else ()
        )
        extracted_objects = [
            _rebase_object(origin, ash_object)
            for ash_object in candidates
            if ash_object.is_ship or not is_ships_only
        ]
        if extracted_objects:
            pattern -= from_arena_cells(
                np.concatenate([ash_object.cells for ash_object in extracted_objects]), origin
            )
        objects += extracted_objects
    return RecognitionResult(objects, pattern)


def _rebase_object(origin: Cell, ash_object: AshObject) -> AshObject:
    shift = np.array([ash_object.origin[0] - origin[0], ash_object.origin[1] - origin[1]])
    return AshObject(ash_object.apgcode, ash_object.cycle, ash_object.cells + shift, origin)


def convert_to_part(ash_object: AshObject, rule: Rule) -> Part:
    return Part(Simulation(ash_object.pattern, rule), ash_object.cycle)


def rewind(subject: Simulation | Pattern, generations: IntegerLike) -> Simulation:
    """Run ships, oscillators and still lifes backwards, each with its own period and velocity.

    The result is verified: advancing it by `generations` without noise gives the live cells of
    `subject`.

    Args:
        subject: The pattern to rewind. A `Pattern` runs under Life.
        generations: The number of generations to rewind.

    Returns:
        The earlier `Simulation`. Its generation is lower by `generations`, but not below 0.

    Raises:
        ArgumentError: If `subject` is not a pattern, or `generations` is negative.
        UnsupportedError: If some cells belong to no periodic object, or if the objects would have
            collided with each other or with an edge of the board.

    Example:
        >>> rewind(load("glider"), 40).advance(40).pattern == load("glider").pattern
        True
    """
    simulation = as_simulation(subject)
    generation_count = validate_generations(generations)
    warn_noise_ignored(simulation)
    return rewind_simulation(simulation, generation_count)


def rewind_simulation(simulation: Simulation, generation_count: int) -> Simulation:
    deterministic_simulation = strip_markings(simulation).replace(chance=DETERMINISTIC_CHANCE)
    parity = (
        (simulation.generation - generation_count) % 2
        if simulation.rule.transition.is_alternating
        else 0
    )
    generation = max(simulation.generation - generation_count, parity)
    if not (generation_count and deterministic_simulation.pattern):
        return simulation.replace(generation=generation)
    error_message = _NOT_PERIODIC_MESSAGE
    for split_pattern in _split_into_parts, _convert_to_single_part:
        if parts := split_pattern(deterministic_simulation):
            rewound_states = _compute_states(parts, -generation_count, simulation.rule)
            rewound_simulation = deterministic_simulation.replace(
                states=rewound_states, generation=generation
            )
            if get_live_states(rewound_simulation.advance(generation_count)) == get_live_states(
                deterministic_simulation
            ):
                markings = simulation.states - simulation.pattern
                return simulation.replace(states=markings | rewound_states, generation=generation)
            edge_text = (
                " or reached the board's edge" if simulation.rule.topology.is_bounded else ""
            )
            error_message = (
                f"the pattern cannot be rewound by {format_integer(generation_count)} generations:"
                f" its objects would have collided{edge_text}"
            )
    raise UnsupportedError(error_message)


def _compute_states(parts: list[Part], generation: int, rule: Rule) -> States:
    """Return the states of `parts` at `generation`, wrapped around the joined edges of `rule`."""
    if midpoint := len(parts) // 2:
        return _compute_states(parts[:midpoint], generation, rule) | _compute_states(
            parts[midpoint:], generation, rule
        )
    return clip_to_board(wrap_states(parts[0].get_states(generation), rule.topology), rule)


def _convert_to_single_part(simulation: Simulation) -> list[Part]:
    part = Part.from_simulation(simulation, _MAX_PATTERN_PERIOD)
    return [part] if part.cycle else []


def _split_into_parts(simulation: Simulation) -> list[Part]:
    """Split `simulation` into periodic parts, or return [] if that fails."""
    if simulation.rule.transition.is_alternating or (
        simulation.rule.transition.has_b0 and simulation.rule.topology.is_bounded
    ):
        return []
    parts = []
    remainder = simulation.pattern
    simulation = simulation.replace(rule=simulation.rule.to_unbounded())
    if has_apgcodes(simulation.rule):
        objects, remainder = recognise_objects(remainder, simulation.rule)
        # Objects with the same cycle form one part.
        cycles = {ash_object.cycle for ash_object in objects}
        for cycle in cycles:
            cells = np.concatenate(
                [ash_object.cells for ash_object in objects if ash_object.cycle == cycle]
            )
            parts.append(
                Part(simulation.replace(pattern=from_arena_cells(cells, objects[0].origin)), cycle)
            )
    for distance in (1, 2, 4) if remainder.population <= _MAX_REMAINDER_POPULATION else ():
        for component in iter_with_checkpoints(remainder.components(distance)):
            part = Part.from_simulation(
                simulation.replace(states=simulation.states - (simulation.pattern - component))
            )
            if part.cycle:
                parts = [*parts, part]
                remainder = remainder - component
    return [] if remainder else parts
