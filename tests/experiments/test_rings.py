"""Experiments under W rules, in which each row of a board is an independent ring."""

import json

import numpy as np
import pytest

from sparse_life import Pattern, Simulation, SparseLifeError, SparseLifeWarning, ensemble, sweep


def test_sweep_run_is_one_ring():
    arguments = {"probabilities": [0.55], "generations": 500, "runs": 20, "rule": "W50", "seed": 1}
    expected = sweep((64, 1), **arguments)
    assert expected.died[0] > 0.9
    assert sweep(64, **arguments) == expected
    assert sweep(sizes=[64], **arguments) == expected
    with pytest.warns(SparseLifeWarning, match="64x1 instead of 64x64"):
        assert sweep((64, 64), **arguments) == expected


def test_pattern_density_ignores_empty_rows():
    start = Simulation(Pattern([(0, 3), (2, 3)]), "W170")  # The rule shifts each cell.
    assert sweep(start, 1, 10, 1, sizes=[16]).density.tolist() == [2 / 16]
    assert (ensemble(start.replace(rule="W170:T16,16"), 1, 10, 1).density == 2 / 16).all()


@pytest.mark.parametrize("run_experiment", [sweep, ensemble])
def test_inseparable_rings_are_rejected(run_experiment):
    with pytest.raises(SparseLifeError, match="must have 1 row, got 4"):
        run_experiment(Simulation(Pattern([(0, 0), (0, 3)]), "W50"), 0.9, 10, 1)
    with pytest.raises(SparseLifeError, match="a torus or a plane"):
        run_experiment(16, 0.9, 10, 1, rule="W50:C16,16")


def test_ensemble_measures_survival_and_population_per_ring():
    result = ensemble((12, 8), 0.5, 40, 3, rule="W50", seed=1)
    starts = [result.simulation(run=run_index) for run_index in range(3)]
    for column, generation in enumerate(result.generation.tolist()):
        boards = (start.advance(generation, engine="sets").pattern for start in starts)
        rings = np.concatenate([board.to_array((-6, -4, 12, 8)) for board in boards])
        # Under W50 only an empty ring is frozen.
        assert result.survival[0, column] == pytest.approx(rings.any(axis=1).mean())
        assert result.population[0, column] == pytest.approx(rings.sum(axis=1).mean())
    assert 0 < result.survival[0, -1] < 1
    assert (result.survival_low <= result.survival).all()
    assert (result.survival <= result.survival_high).all()


def test_ash_is_detected_per_ring():
    result = ensemble((13, 8), 1, 10, 1, rule="W30", seed=1)
    start = result.simulation()
    rings = (start.replace(pattern=start.pattern.crop((-6, y, 13, 1))) for y in range(-4, 4))
    expected = np.mean([ensemble(ring, 1, 10, 1).survival for ring in rings], axis=0)
    assert result.survival == pytest.approx(expected)


def test_journal_entries_without_ring_counts_are_rerun(tmp_path):
    journal = tmp_path / "ensemble.runs"
    expected = ensemble((12, 8), 0.5, 40, 3, rule="W50", seed=1, journal=journal)
    entries = [json.loads(line) for line in journal.read_text().strip().splitlines()]
    for entry in entries:
        del entry["outcome"]["active_ring_counts"]
    journal.write_text("\n".join(map(json.dumps, entries)))
    assert ensemble((12, 8), 0.5, 40, 3, rule="W50", journal=journal) == expected
