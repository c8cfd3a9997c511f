"""ChanceTable: probabilities by state and neighbour count."""

import numpy as np
import pytest
from helpers import dense_cell_sets, translate_randomly
from hypothesis import given
from hypothesis import strategies as st

from sparse_life import (
    Chance,
    ChanceTable,
    Pattern,
    Rule,
    Simulation,
    SparseLifeError,
    SparseLifeWarning,
    load,
    save,
    series,
    sweep,
)
from sparse_life.chance import DETERMINISTIC_CHANCE, TABLE_PRESETS

LIFE_TABLE = DETERMINISTIC_CHANCE.as_table(Rule())
probability_rows = st.lists(st.sampled_from([0, 0, 0.004, 0.3, 0.906, 1]), min_size=9, max_size=9)
TABLE = ChanceTable(
    [0.02, 0.1, 0.004, 0.9, 0.5, 0.25, 0.7, 0.33, 0.6],
    [0.8, 0.15, 1, 0.97, 0, 0.4, 0.05, 0.5, 0.75],
)
SIDE = 512


def count_neighbours(board):
    shifts = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dx or dy]
    return sum(np.roll(board.astype(int), shift, (0, 1)) for shift in shifts)


def run_probabilistic_step(density=0.5, seed=1, generation=0):
    """Return a random board, its neighbour counts, and its next generation."""
    soup = Pattern.soup(SIDE, SIDE, density, seed=9)
    simulation = Simulation(soup, f"B3/S23:T{SIDE}", chance=TABLE, seed=seed, generation=generation)
    box = (-SIDE // 2, -SIDE // 2, SIDE, SIDE)
    return (
        soup.to_array(box),
        count_neighbours(soup.to_array(box)),
        simulation.advance().pattern.to_array(box),
    )


def compute_residuals(**options):
    """Return each cell's next state minus its expected value under TABLE."""
    initial_board, neighbour_counts, next_board = run_probabilistic_step(**options)
    return (
        next_board
        - np.array([TABLE.birth, TABLE.survival])[initial_board.astype(int), neighbour_counts]
    )


def test_outcome_frequencies_match_table_entries():
    steps = [
        run_probabilistic_step(density, seed) for seed, density in enumerate((0.15, 0.5, 0.85))
    ]
    initial_board, neighbour_counts, next_board = map(np.concatenate, zip(*steps, strict=True))
    for state, row in enumerate((TABLE.birth, TABLE.survival)):
        for neighbour_count, probability in enumerate(row):
            outcomes = next_board[(initial_board == state) & (neighbour_counts == neighbour_count)]
            assert len(outcomes) > 5000
            assert abs(outcomes.mean() - probability) <= 4 * np.sqrt(
                probability * (1 - probability) / len(outcomes)
            )


def test_residuals_are_uncorrelated_across_cells_generations_and_seeds():
    residuals = compute_residuals()
    shifted_residuals = [
        np.roll(residuals, shift, (0, 1)) for shift in ((0, 1), (1, 0), (1, 1), (1, -1), (0, 64))
    ]
    for other_residuals in (
        *shifted_residuals,
        compute_residuals(generation=1),
        compute_residuals(seed=2),
    ):
        assert abs(np.corrcoef(residuals.ravel(), other_residuals.ravel())[0, 1]) < 4 / SIDE


@given(translate_randomly(dense_cell_sets), probability_rows, probability_rows, st.integers(0, 99))
def test_table_run_on_unbounded_board_matches_reference(cells, birth, survival, seed):
    simulation = Simulation(
        Pattern(cells), chance=ChanceTable([0, *birth[1:]], survival), seed=seed
    )
    assert simulation.advance(2).advance(4) == simulation.advance(6, engine="sets")


@given(
    st.sampled_from(["T5,70", "P130,3", "T1,1", "P9,9"]),
    probability_rows,
    probability_rows,
    st.booleans(),
)
def test_table_with_spontaneous_births_matches_reference(
    topology_suffix, birth, survival, is_empty
):
    cells = Pattern([] if is_empty else [(0, 0)])
    simulation = Simulation(
        cells, f"B3/S23:{topology_suffix}", chance=ChanceTable(birth, survival), seed=1
    )
    assert simulation.advance(4) == simulation.advance(4, engine="sets")


@pytest.mark.parametrize("deterministic_entries", [[], [0, 1]])
@pytest.mark.parametrize("distinct_count", range(1, 7))
def test_table_run_matches_reference_for_each_distinct_probability_count(
    distinct_count, deterministic_entries
):
    generator = np.random.default_rng(distinct_count)
    change_probabilities = generator.permutation(
        np.resize([*generator.random(distinct_count), *deterministic_entries], 18)
    )
    # These are multiples of 2^-53, so 1 - (1 - x) == x and adds no distinct probability.
    table = ChanceTable(change_probabilities[:9].tolist(), (1 - change_probabilities[9:]).tolist())
    simulation = Simulation(
        Pattern.soup(64, 64, seed=distinct_count), "B3/S23:T70,64", chance=table, seed=1
    )
    assert simulation.advance(2) == simulation.advance(2, engine="sets")


def test_chance_as_table_gives_identical_run():
    chance_simulation = Simulation(
        Pattern.soup(80, 80, seed=1), "B36/S23", chance=Chance(0.7, 0.5), seed=3
    )
    table_simulation = chance_simulation.replace(
        chance=chance_simulation.chance.as_table(chance_simulation.rule)
    )
    assert table_simulation.advance(60).pattern == chance_simulation.advance(60).pattern


def test_table_birth_outside_rule_perturbs_still_life():
    block = load("block").replace(chance=LIFE_TABLE.with_changes("b2=0.004"), seed=1)
    assert block.chance.birth[2:4] == (0.004, 1)
    assert any(
        block.advance(generations).pattern != block.pattern for generations in range(0, 500, 5)
    )


@pytest.mark.parametrize("preset", TABLE_PRESETS)
def test_save_and_load_preserve_table(preset, tmp_path):
    soup = Pattern.soup(40, 40, seed=1)
    simulation = Simulation(soup, "B3/S23:T40", chance=LIFE_TABLE.with_changes(preset))
    assert simulation.chance != LIFE_TABLE
    save(simulation.advance(10), tmp_path / "run.rle")
    assert load(tmp_path / "run.rle").advance(10) == simulation.advance(20)


@pytest.mark.parametrize(
    ("operation", "message_pattern"),
    [
        (lambda: Simulation(Pattern(), chance=TABLE), "zero neighbours.*bounded"),
        (lambda: Simulation(Pattern(), "B3/S23:T0,9", chance=TABLE), "bounded"),
        (lambda: Simulation(Pattern(), "B3/S23:T99999999", chance=TABLE).advance(), "memory"),
        (lambda: Simulation(Pattern(), "B2-a/S12", chance=LIFE_TABLE), "Life-like"),
        (
            lambda: Simulation(Pattern(), chance=LIFE_TABLE).advance(engine="hashlife"),
            "probability",
        ),
        (lambda: ChanceTable([0] * 8, [0] * 9), "birth must have 9 probabilities.*got 8"),
        (lambda: LIFE_TABLE.with_changes("b9=1"), "not a table entry"),
    ],
)
def test_invalid_or_unsupported_table_raises_error(operation, message_pattern):
    with pytest.raises(SparseLifeError, match=message_pattern):
        operation()


def test_series_includes_spontaneous_births_on_whole_board():
    table = ChanceTable([0.01, 0, 0, 1, 0, 0, 0, 0, 0], [0, 0, 1, 1, 0, 0, 0, 0, 0])
    simulation = Simulation(Pattern(), "B3/S23:T130,70", chance=table, seed=1)
    assert series(simulation, 3).final == simulation.advance(3, engine="sets")
    with pytest.warns(SparseLifeWarning, match="without the pattern.s probability table"):
        sweep(simulation, [0.5], 2, 1)
