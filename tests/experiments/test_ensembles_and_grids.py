"""Ensembles, parameter grids and arrays, compared with individual runs."""

import csv
import json

import numpy as np
import pytest
from helpers import format_map_rule, step_table_with_numpy, step_with_numpy, truth_tables
from hypothesis import given
from hypothesis import strategies as st

from sparse_life import (
    Chance,
    Pattern,
    Simulation,
    SparseLifeError,
    ensemble,
    frames,
    list_patterns,
    load,
    step_arrays,
    sweep,
)
from sparse_life.cli import run_cli
from sparse_life.experiments.analysis import power_law_fit
from sparse_life.experiments.analysis.statistics import compute_wilson_interval
from sparse_life.experiments.ensemble.samples import compute_sample_generations
from sparse_life.rules.random_stream import compute_stream_key

side_lengths = st.integers(1, 9) | st.sampled_from([32, 63, 64, 65, 130])


def compute_cell_history(start, generations):
    boards = [start]
    for _ in range(generations):
        boards.append(boards[-1].advance(engine="sets"))
    return [board.pattern.cells() for board in boards]


def test_ensemble_averages_match_individual_runs():
    start = load("r-pentomino")
    result = ensemble(start, 0.9, 30, 12, seed=1)
    runs = [compute_cell_history(result.simulation(run=run), 30) for run in range(12)]
    exact_history = compute_cell_history(start, 30)
    for column, generation in enumerate(result.generation):
        changes = [len(run[generation] ^ run[generation - 1]) for run in runs]
        active_cell_sets = [
            run[generation] ^ compute_cell_history(Simulation(Pattern(run[generation])), 1)[1]
            for run in runs
        ]
        squares = [(x - 1) ** 2 + (y - 1) ** 2 for cells in active_cell_sets for x, y in cells]
        expected = {
            "activity": np.mean(changes),
            "activity_se": np.std(changes, ddof=1) / 12**0.5,
            "survival": np.mean([bool(cells) for cells in active_cell_sets]),
            "spread": np.mean(squares),
            "intact": np.mean(
                [run[: generation + 1] == exact_history[: generation + 1] for run in runs]
            ),
        }
        assert {name: getattr(result, name)[0, column] for name in expected} == pytest.approx(
            expected
        )
    assert result.to_csv() == ensemble(start, 0.9, 30, 12, seed=1, jobs=1).to_csv()


def test_blinker_departure_has_constant_hazard_rate():
    """A blinker has four changes in each generation."""
    mean, error = ensemble(load("blinker"), 0.99, 40, 300, seed=1).departure()
    assert mean == pytest.approx(1 / (1 - 0.99**4), abs=3 * error)
    assert error == pytest.approx(mean / 240**0.5, rel=0.1)


def test_gun_population_has_slope_one():
    slope = ensemble(load("gosper-gun"), 1, 30_000, 2).slope("population", first=10_000)
    assert slope == pytest.approx((1, 0), abs=0.05)


def test_decay_fit_recovers_synthetic_parameters():
    times = np.array(compute_sample_generations(30_000))
    probabilities = np.arange(0.494, 0.5065, 0.002)
    generator = np.random.default_rng(1)
    normalised_errors = []
    for _ in range(6):
        scaled_distances = (probabilities[:, None] - 0.5003) * times ** (1 / 1.2)
        true_activity = times**-0.4 * np.exp(-scaled_distances / 30 - (scaled_distances / 90) ** 2)
        samples = [row * generator.lognormal(0, 0.05, (10, len(times))) for row in true_activity]
        critical_fit = power_law_fit.fit_critical_from_decay(probabilities, times, samples)
        normalised_errors += [
            (estimate.value - expected) / estimate.error
            for estimate, expected in zip(critical_fit, (0.5003, 0.4, 1.2, 0.48), strict=True)
        ]
        assert critical_fit.point.error < 0.0005
    assert 0.3 < np.std(normalised_errors) < 1.6
    assert "both sides" in power_law_fit.fit_critical_from_decay(
        probabilities[:3], times, samples[:3]
    )


def test_finite_size_scaling_recovers_synthetic_critical_point():
    probabilities, lengths = (
        grid.ravel() for grid in np.meshgrid([0.48, 0.49, 0.5, 0.51], [32, 64, 128])
    )
    medians = lengths**1.7 * np.exp((0.497 - probabilities) * lengths)
    times = [
        median * np.random.default_rng(row).exponential(1, 2000)
        for row, median in enumerate(medians)
    ]
    value, error = power_law_fit.fit_critical_from_freezing(probabilities, lengths, times)
    assert value == pytest.approx(0.497, abs=3 * error)
    assert error < 0.003


def test_wilson_interval_matches_published_examples():
    """Newcombe's examples (Statistics in Medicine 17, 857, 1998)."""
    assert compute_wilson_interval(np.arange(263) < 81) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert compute_wilson_interval(np.zeros(20, bool)) == pytest.approx((0, 0.1611), abs=1e-4)


def test_grid_row_equals_sweep_of_its_parameters():
    result = sweep(
        None, 1, 60, 3, sizes=[12, (16, 8)], density=[0.2, 0.5], birth=[0.6, 0.9], death=0.9, seed=2
    )
    assert len(result.density) == 8
    assert result.density[-1] == sweep((16, 8), 0.9, 60, 3, seed=2).density[0]
    assert (result.simulation(0).chance, result.soup_density[0], result.width[0]) == (
        Chance(0.6, 0.9),
        0.2,
        12,
    )
    with pytest.raises(SparseLifeError, match="two varying parameters"):
        result.plot()
    sparks = sweep(8, 1, 9, 1, table="frailty", vary={"b2": [0.1, 0.2]}).simulation(1).chance
    assert (sparks.birth[2], sparks.survival[2]) == (0.2, 0.999)


def test_sweep_records_freezing_times_and_moments():
    result = sweep(10, 0.9, 300, 8, seed=1, burn_in=100)
    times = []
    rows = result.each_run.to_pandas()
    for run_index in range(8):
        boards = compute_cell_history(result.simulation(0, run_index), 300)
        is_frozen = (
            compute_cell_history(Simulation(Pattern(boards[-1]), "B3/S23:T10,10"), 1)[1]
            == boards[-1]
        )
        times.append(boards.index(boards[-1]) if is_frozen else np.nan)
    assert rows.freezing_time.tolist() == pytest.approx(times, nan_ok=True)
    assert result.freezing_time[0] == pytest.approx(np.nanmean(times))
    assert result.density_variance[0] == pytest.approx(rows.density.var())
    assert sweep(load("blinker"), 1, 10, 1).moment_ratio == [1]


def test_sweep_distinguishes_ash_from_unsettled_runs():
    for name, expected_ash in {
        "blinker": 1,
        "r-pentomino": 1,
        "acorn": 0,
        "gosper-gun": 0,
        "block": 0,
    }.items():
        result = sweep(load(name), 1, 1200, 1)
        assert (result.ash[0], result.unsettled[0]) == (
            expected_ash,
            result.active[0] - expected_ash,
        )


@given(side_lengths, side_lengths, st.booleans(), truth_tables | st.none())
def test_deterministic_batches_match_numpy(height, width, wrap, table):
    boards = expected = np.random.default_rng(width).random((3, height, width)) < 0.4
    for _ in range(3):
        expected = [
            step_table_with_numpy(board, table, wrap)
            if table
            else step_with_numpy(board, {3}, {2, 3}, wrap)
            for board in expected
        ]
    actual = step_arrays(boards, 3, wrap=wrap, rule=format_map_rule(table) if table else "B3/S23")
    assert np.array_equal(actual, expected)


@given(side_lengths, side_lengths, st.booleans(), st.sampled_from([0.7, Chance(1, 0.3), "thermal"]))
def test_noisy_batches_match_simulations(height, width, wrap, chance):
    chance = (
        Chance(1, 1).as_table(load("block").rule).with_changes(chance)
        if chance == "thermal"
        else chance
    )
    boards = np.random.default_rng(width).integers(0, 2, (2, height, width))
    options = {"wrap": wrap, "chance": chance}
    actual = step_arrays(
        step_arrays(boards, 2, seed=7, generation=0, **options), seed=7, generation=2, **options
    )
    for index, board in enumerate(boards):
        start = Simulation.from_array(board, seed=compute_stream_key(7, index), **options)
        assert np.array_equal(actual[index], start.advance(3, engine="tiles").to_array())
    assert actual.dtype == boards.dtype


def test_step_arrays_supports_states_and_matches_frames():
    assert step_arrays([[2, 1, 3, 3]], wrap=False, rule="WireWorld").tolist() == [[3, 2, 1, 3]]
    board = np.random.default_rng(1).random((7, 12)) < 0.4
    frame_array = frames(Simulation.from_array(board), 6, step=2)
    assert np.array_equal(frame_array, [step_arrays(board, count) for count in (0, 2, 4, 6)])
    assert frames(load("glider"), 8).shape == (9, 5, 5)


def test_ensemble_sweep_and_list_commands_write_expected_output(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run_and_read_rows(line):
        assert run_cli([*line.split(), "--runs", "2", "-o", "a.csv", "--plot", "a.png"]) == 0
        assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
        return list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))

    rows = run_and_read_rows("ensemble acorn -p 0.9,1 -g 100")
    assert (rows[-1]["generation"], float(rows[-1]["population"])) == (
        "100",
        load("acorn").advance(100).population,
    )
    rows = run_and_read_rows(
        "sweep --size 9x9 --birth 0.1:0.3:0.1 --vary b2=0,0.01 -g 20 --each runs.csv"
    )
    assert [(row["birth"], row["b2"]) for row in rows][-2:] == [("0.3", "0.0"), ("0.3", "0.01")]
    assert len((tmp_path / "runs.csv").read_text().splitlines()) == 13
    assert len(run_and_read_rows("sweep --size 8x8,9x9 --density 0.2,0.4 -g 20")) == 4
    assert (
        run_cli(
            ["sweep", "--size", "9x9", "--vary", "b9=1", "-g", "9", "--runs", "1", "-o", "b.csv"]
        )
        == 2
    )
    capsys.readouterr()
    run_cli(["list", "--json"])
    assert [json.loads(line)["name"] for line in capsys.readouterr().out.splitlines()] == [
        *list_patterns()
    ]
