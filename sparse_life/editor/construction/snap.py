"""Snapping a floating part to a compatible lane, or a conduit to its input signal.

`SnapTargets` is computed on a background thread. Choosing a position from it needs only arithmetic,
so the GUI thread can do that on every mouse move.
"""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import NamedTuple

from ...errors import (
    SparseLifeError,
)
from ...finders.circuits.components import CircuitComponent, recognise_component
from ...finders.circuits.conduits import find_connections, list_circuits
from ...finders.circuits.lane_alignment import LaneAlignment, can_accept_spacing, find_alignments
from ...finders.circuits.lanes import (
    Lane,
    Route,
    RouteSegment,
    Stream,
    Trajectory,
    find_streams,
    project_onto_direction,
)
from ...geometry import Box, Cell
from ...objects.parts import Part, dilate_pattern, union_patterns
from ...rule import Rule
from ...simulation import Simulation
from ..model.clip import Clip
from .streams import MAX_STREAMS, extract_unmarked_cells, trace_routes

_POST_REFLECTION_GENERATIONS = 40
_MIN_APPROACH_GENERATIONS = 8
_CLEARANCE_CELLS = 2  # Cells farther apart than this have no neighbour in common.
_CANDIDATE_STEP_OFFSETS = sorted(range(-12, 13), key=abs)
_MAX_LANE_JOIN_STEPS = 4  # The farthest that a part shifts to put its output on an existing lane.
_NO_CONDUIT_TARGET_MESSAGE = (
    "This conduit fits no signal on the board so that the whole circuit recovers"
)


@dataclass(frozen=True, eq=False)
class LaneSnapTarget:
    """A `LaneAlignment` on one segment of a route.

    The part can slide along the segment. One step is the spaceship's displacement per period.
    """

    alignment: LaneAlignment
    phase_clips: list[Clip]
    clearance_cells: list[Cell]  # The part and its reaction need these cells to be empty.
    body_clearance_cells: list[Cell]  # No other spaceship may pass through these cells.
    stream: Stream
    segment: RouteSegment
    other_lanes: list[Lane]  # The lanes that stay in use once the part is on `segment`.

    def compute_offset(self, step_count: int) -> tuple[int, int, int]:
        """Return the (dx, dy, generations) that map the input trajectory onto the segment's."""
        source = self.alignment.input_trajectory
        target = self.segment.trajectory
        dx, dy = (
            target_coordinate - source_coordinate + step_count * displacement
            for target_coordinate, source_coordinate, displacement in zip(
                target.corner, source.corner, source.displacement, strict=True
            )
        )
        return dx, dy, source.generation - target.generation - step_count * source.period

    def compute_step_count(self, cell: Cell) -> int:
        """Return the step count that aligns the part's centre with `cell` along the lane."""
        (x, y, width, height) = self.phase_clips[0].box
        (dx, dy, _) = self.compute_offset(0)
        direction = self.segment.trajectory.displacement
        offset = cell[0] - x - dx - width // 2, cell[1] - y - dy - height // 2
        return project_onto_direction(offset, direction) // project_onto_direction(
            direction, direction
        )

    def is_valid_at(self, step_count: int) -> bool:
        """Return True if the spaceship reaches the part, and its stream does not obstruct it."""
        generations = self.compute_offset(step_count)[2]
        segment = self.segment
        arrival_generation = self.alignment.interaction_generation - generations
        is_first_segment = segment.start_generation == self.stream.first_segment.start_generation
        if arrival_generation < segment.start_generation + (
            _MIN_APPROACH_GENERATIONS if is_first_segment else _POST_REFLECTION_GENERATIONS
        ):
            return False
        is_clear = self.alignment.unsafe_generations.isdisjoint(
            generations + ship_offset for ship_offset in self.stream.ship_offsets
        )
        return is_clear and (
            segment.end_generation is None or arrival_generation < segment.end_generation
        )

    def is_clear_at(self, step_count: int, obstacles: frozenset[Cell]) -> bool:
        dx, dy, _ = self.compute_offset(step_count)
        if not obstacles.isdisjoint((x + dx, y + dy) for x, y in self.clearance_cells):
            return False
        return not any(
            lane.translate(-dx, -dy).intersects(self.body_clearance_cells)
            for lane in self.other_lanes
        )

    def get_output_trajectory(self, step_count: int) -> Trajectory | None:
        return self.alignment.output_trajectory and self.alignment.output_trajectory.translate(
            *self.compute_offset(step_count)
        )


class LaneSnap(NamedTuple):
    target: LaneSnapTarget
    step_count: int

    @property
    def clip(self) -> Clip:
        """The part at its snapped position and phase, without the input spaceship from its file."""
        dx, dy, generations = self.target.compute_offset(self.step_count)
        clip = self.target.phase_clips[generations % len(self.target.phase_clips)]
        return clip.with_position(clip.box.x + dx, clip.box.y + dy)


@dataclass(frozen=True, eq=False)
class ConduitSnapTarget:
    """A placement of a conduit that receives its signal in `input_generation` generations."""

    clip: Clip
    input_generation: int

    def compute_distance(self, cell: Cell) -> int:
        x, y, width, height = self.clip.box
        return max(abs(x + width // 2 - cell[0]), abs(y + height // 2 - cell[1]))


@dataclass(frozen=True, eq=False)
class SnapTargets:
    """The positions at which `floating_clip` can snap."""

    floating_clip: Clip
    # One list per segment, with one target for each valid orientation.
    lane_targets: Sequence[list[LaneSnapTarget]] = ()
    trajectories: Sequence[Trajectory] = ()  # One for each segment of each route.
    obstacles: frozenset[Cell] = frozenset()
    rejection_reason: str = ""  # Why the part does not snap where the user might expect it to.
    conduit_targets: Sequence[ConduitSnapTarget] = ()

    def find_snap_target(
        self, cell: Cell, radius: int, orientation: int
    ) -> LaneSnap | ConduitSnapTarget | None:
        """Return a snap near `cell`, or None if there is none within `radius` of the part."""
        size = max(self.floating_clip.box[2:])
        if nearby_conduits := [
            conduit
            for conduit in self.conduit_targets
            if conduit.compute_distance(cell) <= radius + size
        ]:
            return sorted(nearby_conduits, key=lambda conduit: conduit.compute_distance(cell))[
                orientation % len(nearby_conduits)
            ]
        targets = (
            orientations[orientation % len(orientations)] for orientations in self.lane_targets
        )
        for target in sorted(
            targets, key=lambda target: target.segment.lane.estimate_distance(cell)
        ):
            if (
                target.segment.lane.estimate_distance(cell)
                > radius + max(target.phase_clips[0].box[2:]) // 2
            ):
                return None
            nearest_step = target.compute_step_count(cell)
            candidate_steps = [nearest_step + offset for offset in _CANDIDATE_STEP_OFFSETS]
            joining_steps = (
                step_count
                for step_count in candidate_steps
                if abs(step_count - nearest_step) <= _MAX_LANE_JOIN_STEPS
                and self._joins_existing_lane(target, step_count)
            )
            for step_count in chain(joining_steps, candidate_steps):
                if target.is_valid_at(step_count) and target.is_clear_at(
                    step_count, self.obstacles
                ):
                    return LaneSnap(target, step_count)
        return None

    def _joins_existing_lane(self, target: LaneSnapTarget, step_count: int) -> bool:
        """Return True if the part's output would travel along an existing lane."""
        if not (output := target.get_output_trajectory(step_count)):
            return False
        lane_key = output.direction_key, output.lane_number
        return any(
            (trajectory.direction_key, trajectory.lane_number) == lane_key
            for trajectory in self.trajectories
        )


def find_nearby_snap_targets(
    floating_clip: Clip, board: Simulation, box: Box | None, cell: Cell
) -> SnapTargets | None:
    """Compute snap targets from the cells of `board` in `box`, for the streams nearest `cell`."""
    unmarked_board = extract_unmarked_cells(board, box)
    if not (
        unmarked_board
        and unmarked_board.pattern
        and _recognise_stationary_component(floating_clip, unmarked_board.rule)
    ):
        return None
    try:
        streams = heapq.nsmallest(
            MAX_STREAMS,
            find_streams(unmarked_board),
            lambda stream: stream.first_segment.lane.estimate_distance(cell),
        )
        return compute_snap_targets(floating_clip, unmarked_board, trace_routes(streams))
    except SparseLifeError:
        return None  # A board that cannot be analysed has no snaps, but still accepts a paste.


def _recognise_stationary_component(floating_clip: Clip, rule: Rule) -> CircuitComponent | None:
    """Return `floating_clip` as a stationary component under `rule`, or None if it is not one."""
    if floating_clip.rule.transition.unmarked_transition != rule.transition:
        return None
    try:
        component = recognise_component(floating_clip.pattern, rule)
    except SparseLifeError:
        return None
    return None if component.body.is_ship else component


def compute_snap_targets(
    floating_clip: Clip, board: Simulation, routes: Mapping[Stream, Route]
) -> SnapTargets | None:
    """Compute the snap targets on the unmarked `board`. Return None if the clip is no component."""
    if not (component := _recognise_stationary_component(floating_clip, board.rule)):
        return None
    get_clearance_cells = cache(lambda cells: list(dilate_pattern(cells, _CLEARANCE_CELLS)))
    if component.signal:
        connections = find_connections(
            component.body, component.signal, list_circuits(board, routes)
        )
        lanes = _list_protected_lanes(routes)
        conduit_targets = [
            ConduitSnapTarget(_create_phase_clip(body, 0), generation)
            for body, generation in connections
            if not any(
                lane.intersects(get_clearance_cells(body.compute_envelope())) for lane in lanes
            )
        ]
        rejection_reason = (
            _NO_CONDUIT_TARGET_MESSAGE if board.pattern and not conduit_targets else ""
        )
        return SnapTargets(
            floating_clip, rejection_reason=rejection_reason, conduit_targets=conduit_targets
        )
    lane_targets = list[list[LaneSnapTarget]]()
    rejection_reason = ""
    get_phase_clips = cache(
        lambda body: [_create_phase_clip(body, generation) for generation in range(body.period)]
    )
    for stream, route in routes.items():
        lanes = _list_protected_lanes(routes, excluded_stream=stream)
        for index, segment in enumerate(route.segments):
            other_lanes = lanes + [
                previous_segment.lane for previous_segment in route.segments[:index]
            ]
            alignments = find_alignments(component, segment.ship)
            if segment_targets := [
                LaneSnapTarget(
                    alignment,
                    get_phase_clips(alignment.body),
                    get_clearance_cells(alignment.envelope),
                    get_clearance_cells(alignment.body.compute_envelope()),
                    stream,
                    segment,
                    other_lanes,
                )
                for alignment in alignments
                if stream.period % alignment.body.period == 0
                and all(can_accept_spacing(alignment, spacing) for spacing in stream.ship_spacings)
            ]:
                lane_targets.append(segment_targets)
            elif alignments:
                rejection_reason = (
                    f"This part cannot take ships {min(stream.ship_spacings):,} generations apart"
                )
    trajectories = [segment.trajectory for route in routes.values() for segment in route.segments]
    obstacles = union_patterns({stream.obstacles.pattern for stream in routes})
    return SnapTargets(
        floating_clip, lane_targets, trajectories, frozenset(obstacles.cells()), rejection_reason
    )


def _list_protected_lanes(
    routes: Mapping[Stream, Route], excluded_stream: Stream | None = None
) -> list[Lane]:
    """List the lanes that no part may block: those of existing spaceships, and those of guns.

    A single future spaceship is omitted, since it may be debris of the part's input signal.
    """
    return [
        segment.lane
        for stream, route in routes.items()
        if stream is not excluded_stream
        and (stream.ship_spacings or not stream.first_segment.start_generation)
        for segment in route.segments
    ]


def _create_phase_clip(body: Part, generation: int) -> Clip:
    return Clip.from_simulation(Simulation(body.get_pattern(generation), body.start.rule))
