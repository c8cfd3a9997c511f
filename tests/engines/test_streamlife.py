"""StreamLife matches the other engines, and "auto" selects it for streams."""

from random import Random

import pytest
from helpers import GLIDER, parse_cells, translate_cells
from hypothesis import given, settings
from hypothesis import strategies as st

from sparse_life import Pattern, Rule, Simulation
from sparse_life.engines.auto import engine, policy, stream_detector
from sparse_life.engines.auto.stream_detector import STREAM_VELOCITIES, detect_stream_velocity
from sparse_life.engines.compiled_rule import JumpRule
from sparse_life.engines.hashlife import jump
from sparse_life.engines.hashlife.engine import HashLifeEngine
from sparse_life.kernels.thread_pool import set_thread_count
from sparse_life.quadtree import algebra
from sparse_life.quadtree.capacity_policy import MemoRetention
from sparse_life.quadtree.store import node_store
from sparse_life.quadtree.tree import Tree
from sparse_life.simulation import SimulationRunner, get_parameters

LIGHTWEIGHT_SPACESHIP = parse_cells("O..O. ....O O...O .OOOO")
SHIP_BY_VELOCITY = {
    (1, 1): GLIDER,
    (-1, 1): {(-x, y) for x, y in GLIDER},
    (2, 0): LIGHTWEIGHT_SPACESHIP,
    (0, 2): {(y, x) for x, y in LIGHTWEIGHT_SPACESHIP},
}


def translate_to_lane(cells, velocity, lane, period_count):
    dx, dy = velocity
    return translate_cells(
        cells, dx * period_count + lane * (dy > 0), dy * period_count + lane * (dy == 0)
    )


def generate_stream(random, velocity, lane, ship_count, is_backward):
    """Return spaceships at random intervals, so that HashLife cannot reuse its memos."""
    ship = (
        {(-x, -y) for x, y in SHIP_BY_VELOCITY[velocity]}
        if is_backward
        else SHIP_BY_VELOCITY[velocity]
    )
    cells = set()
    period_count = -10 * ship_count
    for _ in range(ship_count):
        cells |= translate_to_lane(ship, velocity, lane, period_count)
        period_count += random.randint(12, 28)
    return cells


def generate_opposing_streams(velocity, lanes, ship_count, seed=0):
    random = Random(seed)
    streams = (
        generate_stream(random, velocity, lane, ship_count, index % 2)
        for index, lane in enumerate(lanes)
    )
    return set().union(*streams)


def run_hashlife_engine(simulation, generations, velocity, on_slice=lambda: None):
    engine = HashLifeEngine(simulation.states, 0, get_parameters(simulation), velocity)
    while engine.generation < generations:
        engine.run_slice(generations)
        on_slice()
    return engine


@settings(max_examples=50)
@given(
    st.sampled_from(STREAM_VELOCITIES),
    st.lists(st.integers(-400, 400) | st.integers(-40, 40), min_size=2, max_size=4),
    st.sampled_from(["B3/S23", "B36/S23", "B3/S234c", "B3/S2-i34q"]),
    st.integers(1, 1100),
    st.integers(0, 9999),
)
def test_passing_or_colliding_streams_match_tiles(velocity, lanes, rule, generations, seed):
    random = Random(seed)
    cells = generate_opposing_streams(velocity, lanes, 12, seed)
    if random.random() < 0.4:
        cells |= translate_to_lane(
            Pattern.soup(6, 6, seed=seed).cells(), velocity, random.randint(-60, 60), 0
        )
    simulation = Simulation(Pattern(cells), rule)
    retention_policies = [*MemoRetention]

    def collect_garbage_randomly():
        if retention_policies and random.random() < 0.1:
            node_store.collect_garbage(retention=retention_policies.pop())

    with pytest.MonkeyPatch.context() as patch, set_thread_count(random.choice([1, 2, 16])):
        patch.setattr(jump, "FRAMES_PER_SLICE", random.choice([50, 2000]))
        patch.setattr(jump, "MAX_WAVE_SIZE", random.choice([2, 64]))
        patch.setattr(jump, "MIN_PARALLEL_COST", 1)
        engine = run_hashlife_engine(simulation, generations, velocity, collect_garbage_randomly)
    assert engine.get_states() == simulation.advance(generations, engine="tiles").states


@pytest.mark.parametrize("velocity", STREAM_VELOCITIES)
def test_streamlife_is_correct_for_every_interacting_lane_gap(velocity):
    """Cover all eight lanes of one mask bit for the first ship, and all phases of the second."""
    backward_ship = Simulation(Pattern((-x, -y) for x, y in SHIP_BY_VELOCITY[velocity]))
    phases = [backward_ship.advance(phase).pattern.cells() for phase in range(4)]
    for gap in range(-18, 19):
        cells = set()
        for index in range(32):
            lane = 1024 * index + index % 8
            cells |= translate_to_lane(SHIP_BY_VELOCITY[velocity], velocity, lane, -40)
            cells |= translate_to_lane(phases[index // 8], velocity, lane + gap, 40 + index % 3)
        simulation = Simulation(Pattern(cells))
        engine = run_hashlife_engine(simulation, 256, velocity)
        assert engine.get_states() == simulation.advance(256).states


@pytest.mark.parametrize("velocity", STREAM_VELOCITIES)
def test_streamlife_creates_fewer_nodes_than_hashlife_for_interleaved_streams(velocity):
    simulation = Simulation(Pattern(generate_opposing_streams(velocity, [0, 40, 80, 120], 400)))
    results = []
    for engine_velocity in None, velocity:
        node_store.collect_garbage(retention=MemoRetention.NONE)
        engine = run_hashlife_engine(simulation, 1 << 14, engine_velocity)
        results.append((engine.statistics.node_count, engine.get_states()))
    assert results[1][1] == results[0][1]
    assert results[1][0] < results[0][0] / 1.5


@pytest.mark.parametrize("velocity", STREAM_VELOCITIES)
def test_detect_stream_velocity_accepts_only_separated_opposing_streams(velocity):
    def detect_velocity(cells):
        return detect_stream_velocity(
            algebra.recentre_tree(Pattern(cells).tree, 0, 0), Rule().transition
        )

    opposing_streams = generate_opposing_streams(velocity, [0, 40], 4)
    assert detect_velocity(opposing_streams) == velocity
    assert detect_velocity(generate_opposing_streams(velocity, [0], 4)) is None
    assert detect_velocity(generate_opposing_streams(velocity, [0, 12], 4)) is None
    assert (
        detect_velocity(
            opposing_streams | translate_to_lane(parse_cells("OO OO"), velocity, -30, 0)
        )
        is None
    )


@pytest.mark.parametrize("velocity", [None, STREAM_VELOCITIES[0]])
def test_jump_of_empty_tree_does_not_corrupt_later_runs(velocity):
    rule = JumpRule(Rule().transition, stream_velocity=velocity)
    trees = [Tree()] * (2 if velocity else 1)
    assert [tree.root for tree in jump.Jump(trees, 2, rule, jump.JumpStatistics()).run_slice()] == [
        tree.root for tree in trees
    ]
    assert detect_stream_velocity(Tree(), Rule().transition) is None
    result = Simulation(Pattern(GLIDER), "LifeHistory").advance(4, engine="tiles")
    assert result == Simulation(Pattern(GLIDER), "LifeHistory").advance(4, engine="sets")


@pytest.mark.parametrize(
    ("streamlife_tick_seconds", "expected_engine_name"), [(1e-5, "streamlife"), (0.1, "hashlife")]
)
def test_auto_switches_to_streamlife_and_reverts_if_slower(
    monkeypatch, streamlife_tick_seconds, expected_engine_name
):
    """The fake clock advances at each read, at a different rate under StreamLife."""
    current_time = 0.0
    engine_names = ["hashlife"]

    def read_fake_clock():
        nonlocal current_time
        current_time += streamlife_tick_seconds if engine_names[-1] == "streamlife" else 0.002
        return current_time

    monkeypatch.setattr(engine, "read_work_clock", read_fake_clock)
    monkeypatch.setattr(engine, "compute_available_tiles", lambda transition: 0)
    monkeypatch.setattr(policy, "FIRST_DETECTION_SECONDS", 0.01)
    monkeypatch.setattr(stream_detector, "_ESTIMATED_COMPILE_SECONDS", 0)
    monkeypatch.setattr(jump, "FRAMES_PER_SLICE", 500)
    simulation = Simulation(
        Pattern(generate_opposing_streams((1, 1), [0, 40], 500, seed=len(expected_engine_name)))
    )
    runner = SimulationRunner(simulation)
    while runner.generation < 1 << 14:
        runner.run_slice(1 << 14)
        engine_names += [runner.engine.name] * (runner.engine.name != engine_names[-1])
    assert (
        engine_names[:3]
        == ["hashlife", "streamlife", "hashlife"][: 2 + (expected_engine_name == "hashlife")]
    )
    assert runner.get_simulation() == simulation.advance(1 << 14, engine="hashlife")
