"""Input that must not be silently ignored or misinterpreted."""

import numpy as np
import pytest

from sparse_life import (
    SparseLifeError,
    collide,
    ensemble,
    load,
    loads,
    replace,
    search,
    step_arrays,
    sweep,
)
from sparse_life.cli import run_cli

TORUS_RLE = "x=2,y=2,rule=B3/S23:T8,8\n2o$2o!"


@pytest.mark.parametrize(
    ("call", "expected_message"),
    [
        (lambda: sweep(8, 1, 4, 1, vary={"b2": [0, 0.1], "B2": [0.5]}), "twice"),
        (lambda: sweep(8, [0.2, 0.5], 4, 1, birth=0.3, death=0.4), "no effect"),
        (lambda: sweep(8, [0, 1], 1, 1).simulation(5), "2 rows"),
        (lambda: sweep(8, [0, 1], 1, 1).simulation(0, "a"), "^run must be"),
        (lambda: ensemble(8, 0.5, 0, 1), "from 1 to"),
        (lambda: step_arrays(np.ones((3, 3), bool), rule="B2/S/C3"), "booleans"),
        (lambda: search(20, seed="a", jobs=1).soup("xp15_4r4z4r4"), "neither"),
        (lambda: replace(load("block"), load("gosper-gun"), loads(TORUS_RLE)), "off the board"),
        (
            lambda: collide(load("glider"), load("block"), makes=["nothing", "block"]),
            "cannot combine",
        ),
    ],
)
def test_invalid_call_raises_descriptive_error(call, expected_message):
    with pytest.raises(SparseLifeError, match=expected_message):
        call()


@pytest.mark.parametrize("flags", [["--each", "a.csv"], ["--vary", "b2=0", "--vary", "b2=0.5"]])
def test_sweep_command_rejects_conflicting_flags(flags, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = ["sweep", "--size", "8x8", "-g", "4", "--runs", "1", "-o", "a.csv"]
    assert run_cli([*arguments, *flags]) == 2
    assert not list(tmp_path.iterdir())


def test_step_arrays_treats_masked_cells_as_dead():
    assert not step_arrays(np.ma.masked_equal(np.ones((4, 4), int), 1), 0).any()


def test_search_result_returns_soup_by_object_name():
    result = search(20, seed="a", jobs=1)
    assert result.soup("block") == result.soup(result.samples["xs4_33"])
