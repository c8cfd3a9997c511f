"""Lifetimes against published counts and direct runs, and W rules against a NumPy reference."""

import json
import math

import numpy as np
import pytest

from sparse_life import (
    Simulation,
    SparseLifeError,
    ensemble,
    frames,
    lifetime,
    load,
    step_arrays,
    sweep,
)
from sparse_life.cli import run_cli


@pytest.mark.parametrize(
    ("name", "counts"), [("glider", (16, 16)), ("lightweight-spaceship", (42, 44))]
)
def test_fatal_faults_determine_lifetime_under_rare_noise(name, counts):
    result = lifetime(load(name), 1 - 1e-12)
    assert result.fragility()[2:] == counts
    assert (result.method[0], result.mean[0]) == ("faults", pytest.approx(4e12 / counts[0]))
    assert result.survival(round(result.mean[0]))[0, 0] == pytest.approx(math.exp(-1))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("lightweight-spaceship", {"probabilities": 0.9998}),
        ("pulsar", {"probabilities": 0.9998, "death": 1}),
        ("block", {"table": "s3=0.999,b2=0.0002"}),
    ],
)
def test_faults_and_runs_methods_agree(name, options):
    faults_result, runs_result = (
        lifetime(load(name), **options, seed=1, runs=150, method=method)
        for method in ("faults", "runs")
    )
    assert (
        abs(runs_result.mean[0] - faults_result.mean[0])
        < 3 * runs_result.error[0]
        < faults_result.mean[0] / 2
    )


def test_failure_time_is_first_generation_that_differs_from_object():
    result = lifetime(load("glider"), 0.99, runs=12, seed=2)
    for run_index, failure_generation in enumerate(result.times[0].astype(int).tolist()):
        previous_simulation = result.simulation(0, run_index).advance(
            failure_generation - 1, engine="sets"
        )
        shapes = [load("glider").advance(phase).pattern.to_array().tolist() for phase in range(4)]
        assert previous_simulation.pattern.to_array().tolist() in shapes
        assert previous_simulation.advance().pattern.to_array().tolist() not in shapes


def test_mean_accounts_for_runs_that_reach_limit():
    result = lifetime(load("glider"), 0.999, runs=300, seed=1, limit=100)
    assert 0.5 < np.isinf(result.times[0]).mean() < 0.8
    assert abs(result.mean[0] - 250) < 3 * result.error[0]


def test_recoverable_faults_are_not_fatal():
    assert lifetime(load("block"), 0.5).mean[0] == math.inf
    block = lifetime(load("block"), table="s3=0.9995", runs=5, limit=500, seed=1)
    assert (block.mean[0], block.at_least[0]) == (math.inf, pytest.approx(2500 / 3))
    fatal_count, fault_count = lifetime(load("gosper-gun"), 1 - 1e-9).fragility()[2:]
    assert fault_count / 2 < fatal_count < fault_count
    with pytest.raises(SparseLifeError, match="is not one"):
        lifetime(load("r-pentomino"), 0.9)


def test_lifetime_command_prints_json_per_probability(capsys, tmp_path):
    flags = ["-p", "0.9,1-1e-12,1", "--runs", "20", "--json", "--plot", str(tmp_path / "a.png")]
    assert run_cli(["lifetime", "glider", *flags, "-o", str(tmp_path / "a.csv")]) == 0
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [line["mean"] for line in lines[1:]] == [pytest.approx(2.5e11), None]
    assert (len(lines[0]["times"]), lines[1]["probability"]) == (20, 0.999999999999)


def test_ensemble_accepts_birth_probability_and_table():
    result = ensemble(16, [0.5, 0.9], 10, 2, birth=0.7, seed=1)
    chance = result.simulation(0.5).chance
    assert (result.probability.tolist(), chance.birth, chance.death) == ([0.5, 0.9], 0.7, 0.5)
    assert result.get_columns()["birth"] == 0.7
    assert ensemble(16, 1, 10, 2, table="sparks").simulation().chance.birth[2] == 0.004


@pytest.mark.parametrize("wolfram_number", [30, 50, 110, 45, 184, 204])
def test_step_arrays_treats_rows_as_rings_under_w_rule(wolfram_number):
    expected_frames = [np.random.default_rng(wolfram_number).random((3, 70)) < 0.5]
    for _ in range(9):
        cells = expected_frames[-1].astype(int)
        expected_frames.append(
            (wolfram_number >> 4 * np.roll(cells, 1, 1) + 2 * cells + np.roll(cells, -1, 1) & 1) > 0
        )
    assert np.array_equal(
        step_arrays(expected_frames[0], 9, rule=f"W{wolfram_number}"), expected_frames[-1]
    )
    assert np.array_equal(
        frames(expected_frames[0][0], 9, rule=f"W{wolfram_number}"), np.array(expected_frames)[:, 0]
    )


def test_w50_critical_point_matches_published_value():
    decay = ensemble((4000, 1), np.arange(0.608, 0.65, 0.008), 3000, 8, rule="W50", seed=1)
    assert decay.critical.point.value == pytest.approx(0.628, abs=0.008)
    assert decay.space_time(0, generations=5).shape == (6, 4000)
    texts = [
        text.get_text() for text in decay.plot().findobj(lambda artist: hasattr(artist, "get_text"))
    ]
    assert any("W50 on 4,000 × 1 cells" in text for text in texts)
    sweep_result = sweep((500, 1), [0.4, 0.9], 1000, 4, rule="W50", seed=1)
    assert sweep_result.density[0] == 0 < sweep_result.density[1] < 0.6
    assert (sweep_result.parameters["rule"], sweep_result.critical) == ("W50:T500,1", None)
    assert "sizes" in sweep_result.why_no_critical
    assert sweep_result.plot()


@pytest.mark.parametrize(
    ("name", "topology", "expected_message"),
    [
        ("glider", "P10,10", "a torus"),
        ("gosper-gun", "T60,60", "unbounded"),
        ("glider", "T4,4", "collides with itself"),
    ],
)
def test_lifetime_rejects_unsupported_topology(name, topology, expected_message):
    cells = load(name).pattern
    x, y, width, height = cells.bounds
    centred_cells = cells.translate(-x - width // 2, -y - height // 2)
    with pytest.raises(SparseLifeError, match=expected_message):
        lifetime(Simulation(centred_cells, f"B3/S23:{topology}"), 0.999999)


def test_w0_clears_ring_and_sweep_rejects_odd_rule():
    assert not step_arrays([0, 1, 1, 0], rule="W0").any()
    assert step_arrays([[0, 1, 1, 0]], rule="B/S012345678").tolist() == [[0, 1, 1, 0]]
    assert sweep((100, 1), [1], 10, 2, rule="W0", seed=1).density.tolist() == [0]
    with pytest.raises(SparseLifeError, match="even W rule"):
        sweep((100, 1), [1], 10, 2, rule="W255", seed=1)
