"""Search for positions where a conduit can receive its signal, such as a Herschel.

The reaction on the board is run, and the conduit is tested wherever the signal's shape appears. A
position is valid if the conduit is unaffected until then, and the entire circuit recovers
afterwards. The conduit's output is deleted for that check, because without a following conduit it
would destroy any circuit.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations, islice
from typing import NamedTuple

from ...geometry import Cell
from ...objects.arena_analyser import acquire_analyser
from ...objects.arena_cells import convert_to_arena_cells
from ...objects.census import census
from ...objects.orientation import ORIENTATIONS, Orientation
from ...objects.parts import Part, dilate_pattern, union_patterns
from ...objects.recognition import convert_to_part, recognise_objects
from ...pattern import Pattern
from ...simulation import Simulation
from .lanes import SAMPLE_INTERVAL_GENERATIONS, RouteOutcome, Stream, trace_route

_MAX_RECOVERY_GENERATIONS = 400
_MAX_CIRCUIT_GENERATIONS = 4000
_MAX_DEAD_GENERATIONS = 200  # A still life is destroyed if one of its cells is dead for longer.
_MAX_MOVING_CELLS = 400
_SIGNAL_SEPARATION = 16  # Active cells within this distance belong to one signal.
_MAX_SIGNAL_COUNT = 8
_MAX_SUBSET_COUNT = 256
_MAX_GAP_COUNT = 4  # Only a stream's shortest gaps are tested.


class ConduitConnection(NamedTuple):
    """A positioned conduit `body`, and the generation at which it receives its signal."""

    body: Part
    input_generation: int


class Circuit(NamedTuple):
    """Periodic `obstacles` and the `signal` cells that pass through them, at one generation.

    If the signal is a ship of a stream, `gaps` are the generations between consecutive ships.
    """

    obstacles: Simulation
    signal: Pattern
    gaps: tuple[int, ...] = ()

    @property
    def reaction(self) -> Simulation:
        return _add_cells(self.obstacles, self.signal)


class _ConduitOutput(NamedTuple):
    """The active `cells` that a recovered conduit leaves, `delay` generations after its input."""

    cells: Pattern
    delay: int


def list_circuits(board: Simulation, streams: Iterable[Stream]) -> list[Circuit]:
    """List a circuit for each signal on `board`, and for each of `streams` that ends in a crash."""
    obstacles, active_cells = _split_stationary_objects(board)
    signals = (
        active_cells.components(_SIGNAL_SEPARATION)[:_MAX_SIGNAL_COUNT] if active_cells else []
    )
    circuits = [Circuit(obstacles, signal) for signal in signals]
    stream_circuits = [
        _build_circuit(stream) for stream in streams if stream.route.outcome is RouteOutcome.CRASHES
    ]
    if not any(circuit.gaps for circuit in stream_circuits):
        # Several ships or signals may make one signal together.
        circuits.append(Circuit(obstacles, board.pattern - obstacles.pattern))
    return list(dict.fromkeys(circuits + stream_circuits))


def _build_circuit(stream: Stream) -> Circuit:
    """Return the circuit of the ship of `stream` just before it crashes, without other signals."""
    segment = stream.route.segments[-1]
    generation = max(
        (segment.end_generation or 0) - SAMPLE_INTERVAL_GENERATIONS, stream.obstacles.generation
    )
    obstacles, _ = _split_stationary_objects(stream.obstacles)
    obstacles = obstacles.advance(generation - obstacles.generation)
    gaps = sorted(stream.ship_spacings)[:_MAX_GAP_COUNT]
    return Circuit(obstacles, segment.ship.get_pattern(generation), tuple(gaps))


def _split_stationary_objects(board: Simulation) -> tuple[Simulation, Pattern]:
    """Return the still lifes and oscillators of `board`, and the cells that are in no object."""
    objects, active_cells = recognise_objects(board.pattern, board.rule)
    stationary_cells = union_patterns(
        [ash_object.pattern for ash_object in objects if not ash_object.is_ship]
    )
    return board.replace(pattern=stationary_cells), active_cells


def _add_cells(board: Simulation, cells: Pattern) -> Simulation:
    return board.replace(pattern=board.pattern | cells)


def _advance_to_generation(board: Simulation, generation: int) -> Simulation:
    return board.advance(generation - board.generation)


def compute_recovery_time(body: Part, signal: Pattern) -> int | None:
    """Run `signal` into `body`. Return the last generation at which `body` recovers, or None."""
    phases = [body.get_pattern(generation).cells() for generation in range(body.period)]
    frames = _iter_frames(
        body.start.replace(pattern=body.get_pattern(0) | signal), _MAX_RECOVERY_GENERATIONS
    )
    is_intact = [
        phases[generation % body.period] <= cells for generation, cells in enumerate(frames)
    ]
    return max(
        (index for index in range(1, len(is_intact)) if is_intact[index] > is_intact[index - 1]),
        default=None,
    )


def find_connections(
    body: Part, signal: Pattern, circuits: Iterable[Circuit]
) -> list[ConduitConnection]:
    """List the positions where `body` receives `signal` from a circuit, and both recover."""
    if (output := _measure_output(body, signal)) is None:
        return []
    connections: dict[Pattern, ConduitConnection] = {}
    for circuit in circuits:
        tested_bodies = set(connections)
        for generation, orientation, (dx, dy) in list(
            _iter_signal_matches(signal, circuit.reaction)
        ):
            connection = ConduitConnection(
                body.with_orientation(orientation).with_offset(dx, dy, -generation), generation
            )
            if (cells := connection.body.get_pattern(0)) in tested_bodies:
                continue
            tested_bodies.add(cells)
            output_cells = orientation.transform_cells(output.cells).translate(dx, dy)
            if _is_connection_unaffected(connection, circuit) and all(
                _verify_recovery(connection, circuit, output_cells, generation + output.delay, gap)
                for gap in (None, *circuit.gaps)
            ):
                connections[cells] = connection
    return list(connections.values())


def _measure_output(body: Part, signal: Pattern) -> _ConduitOutput | None:
    """Run `signal` into the isolated `body` until it has recovered and any output has appeared.

    The output is the smallest set of active components whose deletion lets `body` survive. It
    excludes sparks and escaping ships, because they may still hit other parts.
    """
    if (recovery_generation := compute_recovery_time(body, signal)) is None:
        return None
    start = body.start.replace(pattern=body.get_pattern(0) | signal, generation=0)
    match_generations = (
        generation for generation, _, _ in list(_iter_signal_matches(signal, start)) if generation
    )
    delay = max(recovery_generation, next(match_generations, 0))
    recovered_body = start.replace(pattern=body.get_pattern(delay))
    active_cells = start.advance(delay).pattern - recovered_body.pattern
    components = active_cells.components(2)
    subsets = (
        union_patterns(subset)
        for subset_size in range(len(components))
        for subset in combinations(components, subset_size)
    )
    for cells in islice(subsets, _MAX_SUBSET_COUNT):
        if _verify_final_state(_add_cells(recovered_body, active_cells - cells), recovered_body):
            return _ConduitOutput(cells, delay)
    return _ConduitOutput(active_cells, delay)


def _is_connection_unaffected(connection: ConduitConnection, circuit: Circuit) -> bool:
    """Return True if the body of `connection` is new, and has no interaction before its input."""
    reaction = circuit.reaction
    start = _add_cells(reaction, connection.body.get_pattern(reaction.generation))
    expected = _advance_to_generation(
        reaction, connection.input_generation
    ).pattern | connection.body.get_pattern(connection.input_generation)
    return (
        start.pattern != reaction.pattern
        and _advance_to_generation(start, connection.input_generation).pattern == expected
    )


def _verify_recovery(
    connection: ConduitConnection,
    circuit: Circuit,
    output: Pattern,
    output_generation: int,
    gap: int | None,
) -> bool:
    """Return True if `circuit` with `connection` produces `output` on time, and then recovers.

    The output is expected at `output_generation`. If `gap` is not None, a second ship follows after
    that many generations, and must have the same effect.
    """
    start_generation = circuit.obstacles.generation
    obstacles = _add_cells(circuit.obstacles, connection.body.get_pattern(start_generation))
    # An event is (generation, is_output, cells). It deletes an output, or else adds a signal.
    events = [(start_generation, False, circuit.signal), (output_generation, True, output)]
    if gap is not None:
        events += [(generation + gap, is_output, cells) for generation, is_output, cells in events]
    board = obstacles
    for generation, is_output, cells in sorted(events, key=lambda event: event[0]):
        board = _advance_to_generation(board, generation)
        if is_output and cells - board.pattern:
            return False
        board = board.replace(pattern=board.pattern ^ cells)
    return _verify_final_state(board, _advance_to_generation(obstacles, board.generation))


def _verify_final_state(board: Simulation, obstacles: Simulation) -> bool:
    """Return True if `board` evolves into `obstacles`, apart from ships that do not crash."""
    start = board.advance(_MAX_RECOVERY_GENERATIONS)
    obstacles = obstacles.advance(_MAX_RECOVERY_GENERATIONS)
    if obstacles.pattern - start.pattern:
        return False
    objects, active_cells = recognise_objects(start.pattern - obstacles.pattern, board.rule)
    if active_cells or not all(ash_object.is_ship for ash_object in objects):
        return False
    obstacles = obstacles.replace(generation=0)
    routes = (
        trace_route(convert_to_part(ash_object, board.rule), obstacles) for ash_object in objects
    )
    return all(route.outcome is not RouteOutcome.CRASHES for route in routes)


def _iter_signal_matches(
    signal: Pattern, reaction: Simulation
) -> Iterator[tuple[int, Orientation, Cell]]:
    """Yield (generation, orientation, offset) for each occurrence of `signal` in `reaction`."""
    border = dilate_pattern(signal) - signal
    shapes = [
        (
            orientation,
            list(orientation.transform_cells(signal)),
            list(orientation.transform_cells(border)),
        )
        for orientation in ORIENTATIONS
    ]
    for generation, cells in enumerate(_iter_moving_cells(reaction), reaction.generation):
        for orientation, live_cells, dead_cells in shapes:
            offsets = [(x - live_cells[0][0], y - live_cells[0][1]) for x, y in cells]
            for x, y in live_cells[1:]:
                offsets = [(dx, dy) for dx, dy in offsets if (x + dx, y + dy) in cells]
            for dx, dy in offsets:
                if cells.isdisjoint((x + dx, y + dy) for x, y in dead_cells):
                    yield generation, orientation, (dx, dy)


def _iter_moving_cells(reaction: Simulation) -> Iterator[set[Cell]]:
    """Yield the cells of each generation of `reaction`, excluding its initial still lifes.

    The iteration ends when one of those still lifes is destroyed, since only debris follows, or
    when only ships and oscillators remain.
    """
    objects = recognise_objects(reaction.pattern, reaction.rule).objects
    still_life_cells = union_patterns(
        [ash_object.pattern for ash_object in objects if ash_object.cycle.period == 1]
    ).cells()
    lifespan = census(reaction.replace(generation=0), limit=_MAX_CIRCUIT_GENERATIONS).generation
    death_generations: dict[Cell, int] = {}
    for generation, cells in enumerate(
        _iter_frames(reaction, lifespan or _MAX_CIRCUIT_GENERATIONS)
    ):
        death_generations = {
            cell: death_generations.get(cell, generation) for cell in still_life_cells - cells
        }
        is_destroyed = (
            generation - min(death_generations.values(), default=generation) > _MAX_DEAD_GENERATIONS
        )
        if is_destroyed or len(moving_cells := cells - still_life_cells) > _MAX_MOVING_CELLS:
            return
        yield moving_cells


def _iter_frames(start: Simulation, frame_count: int) -> Iterator[set[Cell]]:
    """Yield the first `frame_count` generations of `start`, holding the thread's analyser."""
    cells, (left, top) = convert_to_arena_cells(start.pattern)
    with acquire_analyser(start.rule, cells) as analyser:
        for frame in analyser.iter_phases(cells, frame_count):
            yield {(x + left, y + top) for x, y in frame.tolist()}
