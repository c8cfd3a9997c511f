"""The three engines, compared with published values, NumPy and each other."""

import threading

import numpy as np
import pytest
from helpers import (
    GLIDER,
    LARGE_OFFSET,
    birth_counts,
    dense_cell_sets,
    format_counts,
    format_map_rule,
    parse_cells,
    rules,
    step_table_with_numpy,
    step_with_numpy,
    survival_counts,
    translate_cells,
    translate_randomly,
    truth_tables,
)
from hypothesis import given
from hypothesis import strategies as st

from sparse_life import (
    Chance,
    Pattern,
    Simulation,
    SparseLifeError,
    SparseLifeWarning,
    load,
    series,
    simulation,
)
from sparse_life.engines.hashlife import jump
from sparse_life.engines.tiles import engine as tiles_engine
from sparse_life.geometry import create_centred_box
from sparse_life.rule import Rule
from sparse_life.simulation import SimulationRunner

ENGINES = ["sets", "tiles", "hashlife"]
probabilities = st.sampled_from([0, 0.001, 0.3, 0.5, 0.906, 1])
chances = st.builds(Chance, probabilities, probabilities)
sides = st.integers(1, 9) | st.sampled_from([63, 64, 65, 127, 128, 130])


@pytest.mark.parametrize("engine", ENGINES)
def test_r_pentomino_has_116_cells_at_generation_1103(engine):
    assert load("r-pentomino").advance(1103, engine=engine).population == 116


@pytest.mark.parametrize("engine", ["auto", "hashlife", "tiles"])  # "sets" would take a minute
def test_acorn_has_633_cells_at_generation_5206(engine):
    assert load("acorn").advance(5206, engine=engine).population == 633


@pytest.mark.parametrize("engine", ENGINES)
def test_glider_moves_one_cell_per_four_generations(engine):
    result = Simulation(Pattern(GLIDER)).advance(400, engine=engine)
    assert (result.generation, result.pattern.cells()) == (400, translate_cells(GLIDER, 100, 100))


@pytest.mark.parametrize(
    "generations", [2**64, 2**1000, 2**1000 - 4, 4 * 3**300, 2**4096], ids=hash
)
def test_advance_accepts_arbitrarily_large_generation_count(generations):
    result = Simulation(Pattern(GLIDER)).advance(generations)
    assert (result.generation, result.pattern.cells()) == (
        generations,
        translate_cells(GLIDER, generations // 4, generations // 4),
    )


def test_gosper_gun_adds_five_cells_every_thirty_generations():
    assert load("gosper-gun").advance(30 * 10**300).population == 36 + 5 * 10**300


@pytest.mark.parametrize("engine", ENGINES)
def test_light_speed_growth_is_not_clipped(engine):
    result = Simulation(Pattern([(15, 15)]), "B12345678/S012345678").advance(64, engine=engine)
    assert (result.pattern.bounds, result.population) == ((-49, -49, 129, 129), 129**2)


@given(translate_randomly(dense_cell_sets), rules, st.integers(0, 20))
def test_engines_agree_for_random_rules_and_offsets(cells, rule, generations):
    initial_simulation = Simulation(Pattern(cells), rule)
    expected, *other_results = (
        initial_simulation.advance(generations, engine=engine) for engine in ENGINES
    )
    assert other_results == [expected, expected]


@given(st.integers(0, 99), st.lists(st.integers(1, 300), min_size=1, max_size=4), rules)
def test_hashlife_in_random_steps_matches_tiles(seed, steps, rule):
    initial_simulation = result = Simulation(
        Pattern.soup(40, 30, seed=seed).translate(seed, -7), rule
    )
    for step in steps:
        result = result.advance(step, engine="hashlife")
    assert result == initial_simulation.advance(sum(steps), engine="tiles")


@pytest.mark.parametrize("engine", ["sets", "tiles"])
@given(sides, sides, st.booleans(), birth_counts, survival_counts, st.integers(0, 99))
def test_life_like_rule_on_bounded_board_matches_numpy(
    engine, width, height, is_wrapping, birth, survival, seed
):
    board = np.random.default_rng(seed).random((height, width)) < 0.3
    box = create_centred_box(width, height)
    topology_suffix = f"{'T' if is_wrapping else 'P'}{width},{height}"
    rule = f"B{format_counts(birth)}/S{format_counts(survival)}:{topology_suffix}"
    result = Simulation(Pattern.from_array(board, box.x, box.y), rule).advance(3, engine=engine)
    for _ in range(3):
        board = step_with_numpy(board, birth, survival, is_wrapping)
    assert result.pattern == Pattern.from_array(board, box.x, box.y)


@pytest.mark.parametrize("engine", ["sets", "tiles"])
@given(sides, sides, st.booleans(), truth_tables, st.integers(0, 99))
def test_random_truth_table_matches_numpy(engine, width, height, is_wrapping, truth_table, seed):
    board = np.random.default_rng(seed).random((height, width)) < 0.4
    x, y, _, _ = create_centred_box(width, height)
    rule = f"{format_map_rule(truth_table)}:{'T' if is_wrapping else 'P'}{width},{height}"
    result = Simulation(Pattern.from_array(board, x, y), rule).advance(engine=engine)
    assert result.pattern == Pattern.from_array(
        step_table_with_numpy(board, truth_table, is_wrapping), x, y
    )


@pytest.mark.parametrize("rule", ["B3/S2-i34q", "B2-a/S12", "B2ce3aiy/S12aei3r", "B2/S34H"])
@pytest.mark.parametrize(
    "topology_suffix", ["T192,192", "T150,131", "P150,131", "T9,200", "T200,3"]
)
def test_inactive_rows_reactivate_across_tile_and_board_boundaries(rule, topology_suffix):
    rule = Rule(f"{rule}:{topology_suffix}")
    (x, y, width, height) = rule.topology.box
    is_wrapping = topology_suffix[0] == "T"
    boards = [np.random.default_rng(1).random((height, width)) < 0.2]
    truth_table = np.packbits(
        [index in rule.transition.truth_table for index in range(512)]
    ).tobytes()
    for _ in range(150):
        boards.append(step_table_with_numpy(boards[-1], truth_table, is_wrapping))
    initial_simulation = Simulation(Pattern.from_array(boards[0], x, y), rule)
    assert initial_simulation.advance(150).pattern == Pattern.from_array(boards[-1], x, y)
    # Counting changes keeps oscillators active, which exercises other deactivation logic.
    assert list(series(initial_simulation, 150).population) == [board.sum() for board in boards]


def test_hashlife_results_are_correct_after_rule_id_overflow(monkeypatch):
    monkeypatch.setattr(jump, "MAX_CACHED_RULES", 2)
    soup = Pattern.soup(30, 30, seed=1)
    for rule in ["B3/S23", "B36/S23", "B2-a/S12", "B3/S12", "B2/S34H"] * 2:
        initial_simulation = Simulation(soup, rule)
        assert initial_simulation.advance(64, engine="hashlife") == initial_simulation.advance(
            64, engine="tiles"
        )


@pytest.mark.parametrize("quarter_turns", range(4))
@pytest.mark.parametrize("side", [20, 131, 640])
def test_glider_returns_to_initial_position_on_torus(side, quarter_turns):
    initial_simulation = Simulation(Pattern(GLIDER).rotate(quarter_turns), f"B3/S23:T{side},{side}")
    assert initial_simulation.advance(4 * side).pattern == initial_simulation.pattern


def test_glider_wraps_on_huge_torus():
    edge = 10**9 - 3
    result = Simulation(Pattern(translate_cells(GLIDER, edge, edge)), "B3/S23:T2000000000").advance(
        40
    )
    assert result.pattern.cells() == translate_cells(GLIDER, 7 - 10**9, 7 - 10**9)


def test_torus_with_zero_width_wraps_only_vertically():
    result = Simulation(Pattern(translate_cells(GLIDER, LARGE_OFFSET, 0)), "B3/S23:T0,7").advance(
        280
    )
    assert result.pattern.cells() == translate_cells(GLIDER, LARGE_OFFSET + 70, 0)


@given(
    translate_randomly(dense_cell_sets),
    rules,
    chances,
    st.integers(0, 2**64 - 1),
    st.sampled_from([0, LARGE_OFFSET]),
)
def test_probabilistic_run_is_independent_of_engine_and_step_size(
    cells, rule, chance, seed, generation
):
    initial_simulation = Simulation(
        Pattern(cells), rule, chance=chance, seed=seed, generation=generation
    )
    expected = initial_simulation.advance(9, engine="sets")
    assert initial_simulation.advance(9, engine="tiles") == expected
    assert initial_simulation.advance(2).advance(1, engine="sets").advance(6) == expected


@given(sides, sides, st.sampled_from("TP"), chances, st.integers(0, 99))
def test_probabilistic_run_on_bounded_board_matches_reference(
    width, height, topology_suffix, chance, seed
):
    soup = Pattern.soup(width, height, 0.3, seed=seed)
    initial_simulation = Simulation(
        soup, f"B3/S23:{topology_suffix}{width},{height}", chance=chance, seed=seed
    )
    assert initial_simulation.advance(3, engine="tiles") == initial_simulation.advance(
        3, engine="sets"
    )


def test_tile_with_pending_probabilistic_change_stays_active():
    initial_simulation = Simulation(Pattern([(20, 20)]), chance=0.001, seed=4)
    assert initial_simulation.advance(5).population == 1
    assert initial_simulation.advance(50_000).population == 0


def test_static_probabilistic_board_skips_to_target_generation():
    block = Simulation(Pattern(parse_cells("OO OO")), "B3/S23:T64,64", chance=0.5, seed=1)
    frozen_soup = Simulation(Pattern.soup(200, 200, seed=1), chance=0)
    for initial_simulation in block, frozen_soup:
        assert initial_simulation.advance(2**500) == initial_simulation.replace(generation=2**500)


def test_tile_engine_reuses_vacated_tiles():
    runner = SimulationRunner(Simulation(Pattern(GLIDER)), "tiles")
    runner.run_to_generation(400_000)
    assert runner.get_simulation().pattern.cells() == translate_cells(GLIDER, 100_000, 100_000)
    assert runner.engine.tile_count < 1000


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("checkpoint_count", [0, 1, 7, 40])
def test_cancelled_run_returns_completed_generation(engine, checkpoint_count, monkeypatch):
    monkeypatch.setattr(jump, "FRAMES_PER_SLICE", 3)
    monkeypatch.setattr(tiles_engine, "TILES_PER_SLICE", 5)
    initial_simulation = Simulation(Pattern.soup(30, 30, seed=3))
    cancel = threading.Event()
    fractions = []

    def record_progress(fraction):
        fractions.append(fraction)
        if len(fractions) > checkpoint_count:
            cancel.set()

    partial_result = initial_simulation.advance(
        1023, engine=engine, progress=record_progress, cancel=cancel
    )
    assert partial_result.generation < 1023
    assert partial_result == initial_simulation.advance(partial_result.generation, engine="sets")
    assert fractions == sorted(fractions)


def test_runner_accepts_new_target_during_jump(monkeypatch):
    monkeypatch.setattr(jump, "FRAMES_PER_SLICE", 3)
    initial_simulation = Simulation(Pattern.soup(50, 50, seed=8))
    runner = SimulationRunner(initial_simulation)
    for _ in range(5):
        runner.run_slice(2**20)
    runner.run_to_generation(100)
    assert runner.get_simulation() == initial_simulation.advance(100, engine="tiles")


@pytest.mark.parametrize(
    ("changes", "engine", "generations", "message_pattern"),
    [
        ({"chance": 0.5}, "hashlife", 1, "probability"),
        ({"rule": "B3/S23:T9,9"}, "hashlife", 1, "torus"),
        ({"rule": "B3/S23:P9,9"}, "hashlife", 0, "plane"),
        ({"rule": "B3/S23:T2,2"}, "auto", 1, "outside the board"),
        ({}, "quicklife", 1, "unknown engine"),
        ({}, "auto", -1, "negative"),
        ({}, "auto", 1.5, "integer"),
        ({"generation": 2**4096}, "auto", 1, "limited"),
        ({"chance": 70}, "auto", 1, "from 0 to 1"),
        ({"chance": float("nan")}, "auto", 1, "from 0 to 1"),
        ({"seed": -1}, "auto", 1, "seed"),
    ],
)
def test_invalid_simulation_or_advance_arguments_raise_error(
    changes, engine, generations, message_pattern
):
    with pytest.raises(SparseLifeError, match=message_pattern):
        load("glider").replace(**changes).advance(generations, engine=engine)


@pytest.mark.parametrize(
    ("engine", "message_pattern"), [("sets", "sets engine"), ("tiles", "memory limit")]
)
def test_advance_rejects_pattern_too_large_for_engine(engine, message_pattern):
    with pytest.raises(SparseLifeError, match=message_pattern):
        load("gosper-gun").advance(2**1000).advance(1, engine=engine)


@pytest.mark.parametrize(
    ("rule", "period"),
    [
        ("B3/S23:T64,64", 256),
        ("B3/S23:T70,33", 9240),
        ("B3/S23:K20*,30", 240),
        ("LifeHistory:T20", 80),
    ],
)
def test_periodic_bounded_board_skips_whole_periods(rule, period):
    initial_simulation = Simulation(Pattern(GLIDER), rule).advance(period)
    large_generation = 2**64 + 12345
    assert initial_simulation.advance(period, engine="sets").states == initial_simulation.states
    assert (
        initial_simulation.advance(large_generation).states
        == initial_simulation.advance(large_generation % period, engine="sets").states
    )


def test_infeasible_run_warns_with_time_estimate(monkeypatch):
    monkeypatch.setattr(simulation, "ESTIMATE_DELAY_SECONDS", 0.01)
    # The pytest configuration turns warnings into errors.
    with pytest.raises(SparseLifeWarning, match=r"will take about \de\d+ years"):
        Simulation(Pattern.soup(99, 99, seed=1), "B3/S23:T99", chance=0.5).advance(2**64)
