"""Arrays under B0 and with noise, and corrupt journals."""

import json

import numpy as np
import pytest
from helpers import step_with_numpy

from sparse_life import (
    Simulation,
    SparseLifeError,
    SparseLifeWarning,
    ensemble,
    frames,
    load,
    search,
    step_arrays,
    sweep,
)

BOARDS = np.random.default_rng(1).random((3, 7, 9)) < 0.5
INVALID_VALUES = "text", None, [1], {"a": 1}, -1, 10**400, float("inf"), True


@pytest.mark.parametrize("wrap", [True, False])
@pytest.mark.parametrize("generation", [None, 1])
@pytest.mark.parametrize(
    ("rule", "birth", "survival"),
    [
        ("B017/S1", {0, 1, 7}, {1}),
        ("B0123/S01238", {0, 1, 2, 3}, {0, 1, 2, 3, 8}),
        ("R1,C2,S2-4,B0-2", {0, 1, 2}, {2, 3, 4}),
    ],
)
def test_step_arrays_returns_true_cells_under_b0(rule, birth, survival, generation, wrap):
    history = [BOARDS]
    for count in range(1, 4):
        history.append(
            np.array([step_with_numpy(board, birth, survival, wrap) for board in history[-1]])
        )
        actual = step_arrays(BOARDS, count, rule=rule, wrap=wrap, generation=generation)
        assert (actual == history[-1]).all()
    if wrap:
        start = Simulation.from_array(BOARDS[0], rule, generation=generation or 0)
        assert (frames(start, 3) == np.array(history)[:, 0]).all()


def test_noisy_step_with_fixed_seed_requires_generation():
    for seed in 1, [1, 2, 3]:
        with pytest.raises(SparseLifeError, match="needs generation="):
            step_arrays(BOARDS, chance=0.5, seed=seed)
    assert (step_arrays(BOARDS, seed=1) == step_arrays(BOARDS)).all()
    generator = np.random.default_rng(5)
    first, second, repeated_first = (
        step_arrays(BOARDS, chance=0.5, seed=random_generator)
        for random_generator in (generator, generator, np.random.default_rng(5))
    )
    assert (first == repeated_first).all()
    assert (first != second).any()


@pytest.mark.parametrize("run_experiment", [sweep, ensemble])
def test_journal_entry_with_invalid_field_is_rerun(tmp_path, run_experiment):
    path = tmp_path / "runs"
    expected = run_experiment(load("glider"), 0.9, 4, 1, seed=1, journal=path)
    entry = json.loads(path.read_text())
    field_paths = [("of", "seed"), *(("outcome", name) for name in entry["outcome"])]
    for (section, name), invalid_value in (
        (field_path, invalid_value)
        for field_path in field_paths
        for invalid_value in INVALID_VALUES
    ):
        # These values are valid for some fields.
        if invalid_value in (None, True, [1]) or name == "fate":
            continue
        path.write_text(json.dumps(entry | {section: entry[section] | {name: invalid_value}}))
        with pytest.warns(SparseLifeWarning, match="wrong type"):
            assert run_experiment(load("glider"), 0.9, 4, 1, seed=1, journal=path) == expected


def test_search_rejects_corrupt_journal(tmp_path):
    path = tmp_path / "soups"
    search(3, seed="a", journal=path)
    entry = json.loads(path.read_text())
    field_paths = [(section, name) for section in ("of", "outcome") for name in entry[section]]
    for (section, name), invalid_value in (
        (field_path, invalid_value)
        for field_path in field_paths
        for invalid_value in INVALID_VALUES[1:]
    ):
        path.write_text(json.dumps(entry | {section: entry[section] | {name: invalid_value}}))
        with pytest.raises(SparseLifeError, match="not the journal"):
            search(3, journal=path)
