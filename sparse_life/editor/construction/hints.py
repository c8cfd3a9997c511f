"""Hints that show how the floating part would interact with the spaceships on the board."""

from collections.abc import Mapping
from typing import NamedTuple

from ...finders.circuits.crossings import LaneCrossing, compute_timing, find_crossing
from ...finders.circuits.lanes import (
    Lane,
    Route,
    RouteOutcome,
    RouteSegment,
    Stream,
    Trajectory,
    find_streams,
    trace_route,
)
from ...objects.orientation import get_compass_direction
from ...simulation import Simulation
from .snap import ConduitSnapTarget, LaneSnap

_MAX_CLIP_STREAMS = 4
_MAX_PARALLEL_LANE_DISTANCE = 200  # In lanes.
_CONDUIT_REQUIRED_MESSAGE = "The ship becomes a signal, which a conduit must take"


class PlacementHint(NamedTuple):
    lanes: list[Lane]
    text: str


def create_snap_hint(
    snap: LaneSnap | ConduitSnapTarget, routes: Mapping[Stream, Route]
) -> PlacementHint:
    """Trace the spaceship's route with the part placed at `snap`, and describe its outcome."""
    if isinstance(snap, ConduitSnapTarget):
        return PlacementHint(
            [],
            f"The conduit takes the signal that is here in {snap.input_generation:,} generations",
        )
    stream = snap.target.stream
    obstacles = stream.obstacles
    part = Simulation(snap.clip.pattern, obstacles.rule).advance(obstacles.generation).pattern
    route = trace_route(
        stream.first_segment.ship, obstacles.replace(pattern=obstacles.pattern | part)
    )
    needs_conduit = (
        snap.target.alignment.recovery_generation and route.outcome is RouteOutcome.CRASHES
    )
    messages = [_CONDUIT_REQUIRED_MESSAGE if needs_conduit else _describe_route_outcome(route)]
    if route.outcome is not RouteOutcome.LOOPS and (
        output_trajectory := snap.target.get_output_trajectory(snap.step_count)
    ):
        messages += _describe_lane_offsets(
            output_trajectory,
            [segment for other_route in routes.values() for segment in other_route.segments],
        )
    return PlacementHint([segment.lane for segment in route.segments], "  ·  ".join(messages))


def create_ship_hint(part: Simulation, routes: Mapping[Stream, Route]) -> PlacementHint:
    """Compare the spaceships that `part` contains or emits with those in `routes`."""
    streams = find_streams(part)[:_MAX_CLIP_STREAMS]
    segments = [segment for route in routes.values() for segment in route.segments]
    messages = [
        message
        for stream in streams[:1]
        for message in _describe_lane_offsets(stream.first_segment.trajectory, segments)
    ]
    if crossing := find_first_crossing(streams, routes):
        timing = compute_timing(crossing)
        arrival_delay = crossing.arrival_delay
        messages.append(
            f"Crossing with timing {arrival_delay:+,}: {timing or 'misses'} (C chooses)"
        )
    return PlacementHint([], "  ·  ".join(messages))


def find_first_crossing(
    part_streams: list[Stream], routes: Mapping[Stream, Route]
) -> LaneCrossing | None:
    crossings = (
        find_crossing(part_stream, segment, route.loop_period or board_stream.period)
        for part_stream in part_streams
        for board_stream, route in routes.items()
        for segment in route.segments
    )
    return min(filter(None, crossings), key=lambda crossing: crossing.generation, default=None)


def _describe_route_outcome(route: Route) -> str:
    if route.outcome is RouteOutcome.LOOPS:
        return f"A loop of period {route.loop_period:,}"
    direction = (
        f" {get_compass_direction(route.segments[-1].trajectory.displacement)}"
        if route.outcome is RouteOutcome.ESCAPES
        else ""
    )
    return f"The ship {route.outcome.value}{direction}"


def _describe_lane_offsets(trajectory: Trajectory, segments: list[RouteSegment]) -> list[str]:
    """Describe the lane and timing of `trajectory` relative to the nearest parallel segment."""
    parallel_trajectories = [
        segment.trajectory
        for segment in segments
        if segment.trajectory.direction_key == trajectory.direction_key
    ]
    nearest = min(
        parallel_trajectories,
        key=lambda candidate: abs(trajectory.lane_number - candidate.lane_number),
        default=None,
    )
    if (
        not nearest
        or abs(lane_offset := trajectory.lane_number - nearest.lane_number)
        > _MAX_PARALLEL_LANE_DISTANCE
    ):
        return []
    delay = trajectory.compute_delay(nearest)
    return [f"Lane {lane_offset:+,} and timing {delay:+,} from the nearest parallel lane"]
