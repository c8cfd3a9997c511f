"""The alignments of a part, such as a reflector or an eater, with a ship's lane."""

from collections import Counter
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ...objects.census import census
from ...objects.cycle import Cycle
from ...objects.orientation import ORIENTATIONS
from ...objects.parts import Part, translate_to_origin, union_patterns
from ...pattern import Pattern
from ...runtime.progress import run_checkpoint
from ..collisions import collide
from .components import CircuitComponent
from .conduits import compute_recovery_time
from .lanes import RouteOutcome, Trajectory, trace_route

_MAX_TRIAL_POPULATION = 150  # A larger part must include its input ship.
_MAX_INPUT_SHIPS = 4
_CONSECUTIVE_SHIP_COUNT = 4
_APPROACH_GENERATIONS = 64
_RECOVERY_GENERATIONS = 400


class LaneAlignment(NamedTuple):
    """A part's `body` in one orientation, with its input `ship` and the resulting output.

    The part is destroyed if it is placed while the ship is at any of `unsafe_generations`.
    """

    body: Part
    ship: Part
    input_trajectory: Trajectory  # The trajectory of `ship`.
    output_trajectory: Trajectory | None
    unsafe_generations: frozenset[int]
    interaction_generation: int  # The approximate generation at which `ship` reaches `body`.
    envelope: Pattern  # The cells that `body` and its reaction use, excluding the ships.
    recovery_generation: int | None = None  # Set only if the part converts `ship` to a signal.


def find_alignments(component: CircuitComponent, ship: Part) -> list[LaneAlignment]:
    """List the alignments in which `component` accepts a ship with the velocity of `ship`.

    The current orientation of `component` comes first, if it is among them.
    """
    return _compute_alignments(component, Pattern(Trajectory.from_ship(ship).shape), ship.cycle)


@lru_cache(maxsize=256)
def can_accept_spacing(alignment: LaneAlignment, gap: int) -> bool:
    """Return True if `alignment` accepts ships that are `gap` generations apart."""
    body = alignment.body
    ship = alignment.ship
    if gap > _RECOVERY_GENERATIONS:
        return True
    # Without a following conduit, the first signal would destroy the part in a simulation.
    if alignment.recovery_generation:
        return alignment.interaction_generation + gap >= alignment.recovery_generation
    ships = [ship.get_pattern(-gap * index) for index in range(_CONSECUTIVE_SHIP_COUNT)]
    end_generation = (
        alignment.interaction_generation + gap * _CONSECUTIVE_SHIP_COUNT + _RECOVERY_GENERATIONS
    )
    residues = [
        _compute_residue(body, ship_cells, end_generation)
        for ship_cells in (union_patterns(ships), *ships)
    ]
    return residues[0] == union_patterns(residues[1:])


def _compute_residue(body: Part, ships: Pattern, generation: int) -> Pattern:
    """Run `ships` into `body`, and return the cells that differ from `body` at `generation`."""
    start = body.start.replace(pattern=body.get_pattern(0) | ships)
    return start.advance(generation).pattern ^ body.get_pattern(generation)


@lru_cache(maxsize=64)
def _compute_alignments(
    component: CircuitComponent, shape: Pattern, cycle: Cycle | None
) -> list[LaneAlignment]:
    ship = Part(component.body.start.replace(pattern=shape), cycle)
    direction_key = Trajectory.from_ship(ship).direction_key
    alignments = list[LaneAlignment]()
    seen_shapes = set()
    for input_ship in _find_input_ships(component, ship):
        for orientation in ORIENTATIONS:
            body = component.body.with_orientation(orientation)
            oriented_ship = input_ship.with_orientation(orientation)
            combined_shape = translate_to_origin(body.get_pattern(0) | oriented_ship.get_pattern(0))
            if (
                Trajectory.from_ship(oriented_ship).direction_key == direction_key
                and combined_shape not in seen_shapes
            ):
                seen_shapes.add(combined_shape)
                alignments += filter(
                    None,
                    [_verify_alignment(body, oriented_ship, is_ship_included=bool(component.ship))],
                )
    return alignments


def _find_input_ships(component: CircuitComponent, ship: Part) -> list[Part]:
    """Return the input ship of `component`, or else search the collisions of `ship` with it."""
    body = component.body
    if component.ship or body.is_ship or body.start.population > _MAX_TRIAL_POPULATION:
        return [component.ship] if component.ship else []
    body_objects = census(body.start).objects
    valid_collisions = (
        collision
        for collision in collide(ship.start, body.start)
        if collision.target_survives
        and all(
            apgcode.startswith("xq")
            for apgcode in Counter(collision.objects) - Counter(body_objects)
        )
    )
    return [
        Part.from_simulation(body.start.replace(pattern=collision.ship))
        for collision in islice(valid_collisions, _MAX_INPUT_SHIPS)
    ]


def _verify_alignment(body: Part, ship: Part, is_ship_included: bool) -> LaneAlignment | None:
    """Run `ship` into `body` from a distance, and return the alignment if `body` survives.

    If `is_ship_included`, the part's pattern included the ship, and `body` need survive only until
    it has emitted a signal.
    """
    period_count = -(-_APPROACH_GENERATIONS // body.period)
    ship = ship.with_offset(0, 0, -period_count * body.period)
    route = trace_route(ship, body.start.replace(generation=0))
    interaction_generation = route.segments[0].end_generation
    if interaction_generation is None:
        return None
    body_extent = max((body.start.bounds or (0, 0, 0, 0))[2:])
    contact_generations = range(
        interaction_generation - _APPROACH_GENERATIONS // 2,
        interaction_generation + ship.period * (body_extent + 4),
    )
    if route.outcome is RouteOutcome.CRASHES:
        if not (
            is_ship_included
            and (recovery_generation := compute_recovery_time(body, ship.get_pattern(0)))
        ):
            return None
        envelope = _measure_envelope(body, [ship], recovery_generation)
        return LaneAlignment(
            body,
            ship,
            Trajectory.from_ship(ship),
            None,
            frozenset(contact_generations),
            interaction_generation,
            envelope,
            recovery_generation,
        )
    unsafe_generations = set()
    for generation in contact_generations:
        run_checkpoint()
        final_simulation = body.start.replace(
            pattern=body.get_pattern(generation) | ship.get_pattern(generation)
        ).advance(_RECOVERY_GENERATIONS)
        residue = final_simulation.pattern ^ body.get_pattern(generation + _RECOVERY_GENERATIONS)
        if residue and residue != ship.get_pattern(generation + _RECOVERY_GENERATIONS):
            outputs = (
                segment.ship.get_pattern(generation + _RECOVERY_GENERATIONS)
                for segment in route.segments[1:]
            )
            if not any(residue & cells == cells for cells in outputs):
                unsafe_generations.add(generation)
    output_trajectory = (
        route.segments[-1].trajectory if route.outcome is RouteOutcome.ESCAPES else None
    )
    ships = [segment.ship for segment in route.segments]
    envelope = _measure_envelope(body, ships, interaction_generation + _RECOVERY_GENERATIONS)
    return LaneAlignment(
        body,
        ship,
        Trajectory.from_ship(ship),
        output_trajectory,
        frozenset(unsafe_generations),
        interaction_generation,
        envelope,
    )


def _measure_envelope(body: Part, ships: list[Part], generation_count: int) -> Pattern:
    """Run `ships[0]` into `body`, and return all cells used, except those of intact ships."""
    board = body.start.replace(pattern=body.get_pattern(0) | ships[0].get_pattern(0))
    envelope = body.compute_envelope()
    for generation in range(generation_count):
        run_checkpoint()
        active_cells = board.pattern - body.get_pattern(generation)
        for ship in ships:
            if not (cells := ship.get_pattern(generation)) - active_cells:
                active_cells -= cells
        envelope |= active_cells
        board = board.advance()
    return envelope
