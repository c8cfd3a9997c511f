"""Lanes, streams and routes of the ships on a board.

A stream is the set of ships on one lane. Its route is traced by running the board twice without the
other ships: once with the stream's last ship, and once without it. The difference is the ship's
output: empty after an eater, and another ship after a reflector. Each straight section of a route
is a segment.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...geometry import Cell
from ...objects.arena_cells import convert_to_arena_cells
from ...objects.parts import Part, translate_to_origin, union_patterns
from ...objects.recognition import convert_to_part, recognise_objects
from ...pattern import Pattern
from ...runtime.progress import run_checkpoint
from ...simulation import Simulation, SimulationRunner

_MAX_SHIPS = 2000
_MAX_INTERACTIONS = 64
_GUN_STARTUP_GENERATIONS = 256
_MAX_GUN_POPULATION = 5000
_INTERACTION_RADIUS = 2  # Cells within this distance of a ship may affect it.
SAMPLE_INTERVAL_GENERATIONS = 8  # The generations between comparisons of the two runs.
_MAX_REACTION_GENERATIONS = 1200  # A signal may pass several conduits before it becomes a ship.
_MAX_REFLECTION_GENERATIONS = 64  # A segment starts at most this long before its ship is detected.
_MAX_SIGNAL_POPULATION = 400


def project_onto_direction(cell: Cell, displacement: Cell) -> int:
    """Return the dot product of `cell` and `displacement`: a scaled position along the lane."""
    return cell[0] * displacement[0] + cell[1] * displacement[1]


def compute_lane_number(cell: Cell, displacement: Cell) -> int:
    """Return the number of the lane through `cell`. For a glider, the unit is a half diagonal."""
    return (cell[1] * displacement[0] - cell[0] * displacement[1]) // math.gcd(*displacement)


class Lane(NamedTuple):
    """The band that a ship sweeps. `edges` are its outermost cell corners on each side."""

    displacement: Cell
    edges: tuple[Cell, Cell]
    period_count: int | None = None  # The length in multiples of `displacement`. None is infinite.

    def translate(self, dx: int, dy: int) -> Lane:
        first_edge, last_edge = ((x + dx, y + dy) for x, y in self.edges)
        return self._replace(edges=(first_edge, last_edge))

    def intersects(self, cells: Iterable[Cell]) -> bool:
        """Return True if the centre of any of `cells` is within the lane."""
        direction = self.displacement
        offset = compute_lane_number((1, 1), direction) / 2  # From a cell's corner to its centre.
        low, high = (compute_lane_number(edge, direction) - offset for edge in self.edges)
        start, end = sorted(project_onto_direction(edge, direction) for edge in self.edges)
        length = (
            math.inf
            if self.period_count is None
            else self.period_count * project_onto_direction(direction, direction)
        )
        return any(
            low < compute_lane_number(cell, direction) < high
            and start <= project_onto_direction(cell, direction) <= end + length
            for cell in cells
        )

    def estimate_distance(self, cell: Cell) -> int:
        """Estimate the distance of `cell` from the lane."""
        direction = self.displacement
        (x, y) = self.edges[0]
        offset = (cell[0] - x, cell[1] - y)
        period_length = project_onto_direction(direction, direction)
        overshoot = (
            0
            if self.period_count is None
            else project_onto_direction(offset, direction) - self.period_count * period_length
        )
        longitudinal_distance = max(
            -project_onto_direction(offset, direction), overshoot, 0
        ) // math.gcd(*direction)
        return abs(compute_lane_number(offset, direction)) + longitudinal_distance


class Trajectory(NamedTuple):
    """A ship's motion as built-in values, which can be compared without the node store's lock."""

    shape: frozenset[Cell]  # The lexicographically smallest phase, translated to the origin.
    displacement: Cell
    period: int
    corner: Cell  # The top-left corner of `shape` at `generation`.
    generation: int

    @staticmethod
    def from_ship(ship: Part) -> Trajectory:
        shapes = [
            sorted(translate_to_origin(ship.get_pattern(generation)).cells())
            for generation in range(ship.period)
        ]
        generation = shapes.index(min(shapes))
        x, y, _, _ = ship.get_pattern(generation).bounds or (0, 0, 0, 0)
        return Trajectory(
            frozenset(shapes[generation]), ship.displacement, ship.period, (x, y), generation
        )

    def translate(self, dx: int, dy: int, generations: int = 0) -> Trajectory:
        """Return the trajectory translated and advanced, as in `Part.with_offset`."""
        corner = self.corner[0] + dx, self.corner[1] + dy
        return self._replace(corner=corner, generation=self.generation - generations)

    @property
    def direction_key(self) -> tuple[frozenset[Cell], Cell]:
        """A key that is equal for trajectories with the same ship type and direction."""
        return self.shape, self.displacement

    @property
    def lane_number(self) -> int:
        return compute_lane_number(self.corner, self.displacement)

    def compute_arrival_generation(self, cell: Cell) -> int:
        """Return the generation at which the ship's corner is level with `cell`."""
        direction = self.displacement
        offset = (cell[0] - self.corner[0], cell[1] - self.corner[1])
        distance = project_onto_direction(offset, direction)
        period_length = project_onto_direction(direction, direction)
        return self.generation + distance * self.period // period_length

    def compute_delay(self, other: Trajectory) -> int:
        """Return the generations by which this lags `other`, which has the same `direction_key`."""
        return self.compute_arrival_generation(other.corner) - other.generation


class RouteSegment(NamedTuple):
    """A straight section of a route. Its generations are relative to the board's current one."""

    ship: Part
    trajectory: Trajectory
    start_generation: int
    end_generation: int | None
    lane: Lane


def create_route_segment(
    ship: Part, start_generation: int = 0, end_generation: int | None = None
) -> RouteSegment:
    """Create a segment whose lane covers all phases of `ship`, so its edges are phase-invariant."""
    direction = ship.displacement
    cells = ship.with_offset(0, 0, start_generation).compute_envelope().cells()
    corners = sorted((x + dx, y + dy) for x, y in cells for dx in (0, 1) for dy in (0, 1))
    first_edge, last_edge = (
        select_extreme(corners, key=lambda corner: compute_lane_number(corner, direction))
        for select_extreme in (min, max)
    )
    period_count = (
        None if end_generation is None else max(end_generation - start_generation, 0) // ship.period
    )
    return RouteSegment(
        ship,
        Trajectory.from_ship(ship),
        start_generation,
        end_generation,
        Lane(direction, (first_edge, last_edge), period_count),
    )


class RouteOutcome(Enum):
    ESCAPES = "flies on"
    IS_EATEN = "is eaten"
    CRASHES = "crashes"
    LOOPS = "loops"


class Route(NamedTuple):
    segments: list[RouteSegment]
    outcome: RouteOutcome
    loop_period: int | None = None  # The generations per circuit, if `outcome` is LOOPS.


@dataclass(frozen=True, eq=False)
class Stream:
    """The ships on one lane. `first_segment` starts the route of the last ship."""

    first_segment: RouteSegment
    ship_offsets: tuple[int, ...]  # The generations by which each ship leads the last ship.
    obstacles: Simulation  # The board without ships. Its generation is relative to the current one.

    @property
    def period(self) -> int:
        """The greatest common divisor of `ship_offsets`, which is 0 for a single ship."""
        return math.gcd(*self.ship_offsets)

    @property
    def ship_spacings(self) -> set[int]:
        """The numbers of generations between consecutive ships."""
        return {
            next_offset - offset for offset, next_offset in pairwise(sorted(set(self.ship_offsets)))
        }

    @cached_property
    def route(self) -> Route:
        return trace_route(self.first_segment.ship, self.obstacles)


def find_streams(board: Simulation) -> list[Stream]:
    """List the streams on `board`, including those that its guns have not emitted yet.

    The rule must satisfy `has_apgcodes`.
    """
    streams: dict[object, Stream] = {}
    simulation = Simulation(board.pattern, board.rule)
    while True:
        objects, active_cells = recognise_objects(simulation.pattern, simulation.rule)
        all_ships = [
            convert_to_part(ash_object, simulation.rule)
            for ash_object in objects
            if ash_object.is_ship
        ][:_MAX_SHIPS]
        obstacles = simulation.replace(
            pattern=simulation.pattern - union_patterns([ship.get_pattern(0) for ship in all_ships])
        )
        ships_by_lane: dict[object, list[tuple[Trajectory, Part]]] = defaultdict(list)
        for ship in all_ships:
            run_checkpoint()
            trajectory = Trajectory.from_ship(ship)
            ships_by_lane[trajectory.direction_key, trajectory.lane_number].append(
                (trajectory, ship)
            )
        for lane_key, ships in ships_by_lane.items():
            last_trajectory, ship = max(
                ships, key=lambda pair: pair[0].compute_arrival_generation((0, 0))
            )
            ship_offsets = tuple(
                sorted(last_trajectory.compute_delay(trajectory) for trajectory, _ in ships)
            )
            first_segment = create_route_segment(
                ship.with_offset(0, 0, -simulation.generation), simulation.generation
            )
            if lane_key not in streams:
                streams[lane_key] = Stream(first_segment, ship_offsets, obstacles)
            elif len(streams[lane_key].ship_offsets) == 1:
                # The gun's subsequent ships give the stream's period.
                existing_stream = streams[lane_key]
                relative_offsets = [
                    offset
                    - first_segment.trajectory.compute_delay(
                        existing_stream.first_segment.trajectory
                    )
                    for offset in ship_offsets
                ]
                streams[lane_key] = Stream(
                    existing_stream.first_segment, (0, *relative_offsets), existing_stream.obstacles
                )
        if simulation.generation or not 0 < active_cells.population <= _MAX_GUN_POPULATION:
            return list(streams.values())
        simulation = obstacles.advance(_GUN_STARTUP_GENERATIONS)


def trace_route(ship: Part, obstacles: Simulation) -> Route:
    """Trace `ship` from the generation of `obstacles`. If it splits, trace the first output."""
    segments: list[RouteSegment] = []
    generation = start_generation = obstacles.generation
    obstacle_set = _ObstacleSet(obstacles.pattern)
    for _ in range(_MAX_INTERACTIONS):
        if (
            contact_delay := obstacle_set.estimate_contact_time(ship.with_offset(0, 0, generation))
        ) is None:
            break
        end_generation, generation, ships = _simulate_interaction(
            ship, obstacles.advance(generation + contact_delay - obstacles.generation)
        )
        # The ship passed without interacting.
        if ships and ships[0].get_pattern(generation) == ship.get_pattern(generation):
            continue
        segments.append(create_route_segment(ship, start_generation, end_generation))
        if not ships:
            return Route(segments, RouteOutcome.CRASHES if ships is None else RouteOutcome.IS_EATEN)
        ship = ships[0]
        start_generation = max(end_generation, generation - _MAX_REFLECTION_GENERATIONS)
        if period := _find_loop_period(segments[1:], Trajectory.from_ship(ship), start_generation):
            return Route(
                [*segments, create_route_segment(ship, start_generation, start_generation)],
                RouteOutcome.LOOPS,
                period,
            )
    return Route([*segments, create_route_segment(ship, start_generation)], RouteOutcome.ESCAPES)


def _find_loop_period(
    segments: list[RouteSegment], trajectory: Trajectory, start_generation: int
) -> int | None:
    """Return the generations since one of `segments` started as `trajectory` does, or None."""
    for segment in segments:
        if (segment.trajectory.direction_key, segment.trajectory.lane_number) == (
            trajectory.direction_key,
            trajectory.lane_number,
        ):
            delay = trajectory.compute_delay(segment.trajectory)
            if (
                abs(start_generation - delay - segment.start_generation)
                <= 2 * SAMPLE_INTERVAL_GENERATIONS
            ):
                return delay
    return None


class _ObstacleSet:
    def __init__(self, pattern: Pattern) -> None:
        self._cells, self._origin = convert_to_arena_cells(pattern)

    def estimate_contact_time(self, ship: Part) -> int | None:
        """Return a lower bound on the generations until `ship` touches an obstacle, or None."""
        if not len(self._cells):
            # The origin is then (0, 0), and the ship's offset from it may overflow int64.
            return None
        (dx, dy) = ship.displacement
        (x, y) = self._origin
        ship_cells = np.array(list(ship.compute_envelope().translate(-x, -y).cells()), np.int64)
        margin = _INTERACTION_RADIUS * (abs(dx) + abs(dy))
        forward_vector = (dx, dy)
        lateral_vector = (-dy, dx)
        lateral_positions = self._cells @ lateral_vector
        distances = self._cells @ forward_vector
        is_on_lane = (lateral_positions >= (ship_cells @ lateral_vector).min() - margin) & (
            lateral_positions <= (ship_cells @ lateral_vector).max() + margin
        )
        distances = distances[is_on_lane & (distances >= (ship_cells @ forward_vector).min())]
        if not len(distances):
            return None
        gap = int(distances.min() - (ship_cells @ forward_vector).max()) - margin
        return max(gap // project_onto_direction(forward_vector, forward_vector), 0) * ship.period


def _simulate_interaction(ship: Part, obstacles: Simulation) -> tuple[int, int, list[Part] | None]:
    """Run `ship` into `obstacles`. Return (interaction generation, end generation, output ships).

    The output ships are None if `obstacles` does not recover by the end generation.
    """
    runners = (
        SimulationRunner(obstacles),
        SimulationRunner(
            obstacles.replace(pattern=obstacles.pattern | ship.get_pattern(obstacles.generation))
        ),
    )
    interaction_generation: int | None = None
    for _ in range(_MAX_REACTION_GENERATIONS // SAMPLE_INTERVAL_GENERATIONS):
        baseline_pattern, pattern_with_ship = (
            runner.advance_generations(SAMPLE_INTERVAL_GENERATIONS).pattern for runner in runners
        )
        generation = runners[0].generation
        difference = baseline_pattern ^ pattern_with_ship
        if difference == ship.get_pattern(generation) and interaction_generation is None:
            return generation, generation, [ship]
        interaction_generation = (
            generation if interaction_generation is None else interaction_generation
        )
        if difference.population > _MAX_SIGNAL_POPULATION:
            break
        if not difference & baseline_pattern:
            objects, remainder = recognise_objects(difference, obstacles.rule)
            if not remainder and all(ash_object.is_ship for ash_object in objects):
                ships = [
                    convert_to_part(ash_object, obstacles.rule).with_offset(0, 0, -generation)
                    for ash_object in objects
                ]
                return interaction_generation, generation, ships
    return interaction_generation or 0, runners[0].generation, None
