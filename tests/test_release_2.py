"""The files, journals and pickles of release 0.2.0 load completely and evolve identically."""

import pickle
import shutil

import pytest
from helpers import ACORN, RELEASE_2, assert_matches_csv

from sparse_life import (
    Pattern,
    census,
    cloud,
    collide,
    ensemble,
    find,
    identify,
    load,
    search,
    series,
    sweep,
)

FILES_DIRECTORY = RELEASE_2 / "files"
RULE_NAMES = sorted(path.stem for path in FILES_DIRECTORY.glob("*.mc"))
EXPERIMENTS_BY_JOURNAL = {
    "sweep.runs": lambda journal: sweep(
        sizes=[8, 12], birth=[0.6, 1], death=[0.9], generations=30, runs=2, journal=journal
    ),
    "rule-file.runs": lambda journal: sweep(
        load(FILES_DIRECTORY / "rule-file.rle"), [0.8], 12, 2, journal=journal
    ),
    "ensemble.runs": lambda journal: ensemble(Pattern(ACORN), [0.9, 1], 20, 3, journal=journal),
    "search.json": lambda journal: search(40, journal=journal),
}


@pytest.fixture
def unpickled_values():
    return pickle.loads((RELEASE_2 / "values.pickle").read_bytes())


@pytest.mark.parametrize("name", RULE_NAMES)
def test_files_and_pickles_load_and_evolve_identically(unpickled_values, name):
    start = load(FILES_DIRECTORY / f"{name}.rle")
    assert start == load(FILES_DIRECTORY / f"{name}.mc") == unpickled_values["runs"][name]
    assert (
        start.advance(20)
        == unpickled_values["runs"][name].advance(20)
        == load(FILES_DIRECTORY / f"later-{name}.rle")
    )


@pytest.mark.parametrize("name", EXPERIMENTS_BY_JOURNAL)
def test_journals_resume_without_repeating_a_run(tmp_path, name):
    journal = shutil.copy(RELEASE_2 / name, tmp_path / name)
    assert_matches_csv(
        EXPERIMENTS_BY_JOURNAL[name](journal), (RELEASE_2 / name).with_suffix(".csv")
    )
    assert journal.read_bytes() == (RELEASE_2 / name).read_bytes()


def test_unpickled_results_equal_new_ones(unpickled_values):
    for name in "sweep", "ensemble", "search":
        assert_matches_csv(unpickled_values[name], RELEASE_2 / f"{name}.csv")
    noisy_simulation = unpickled_values["runs"]["generations"]
    first_run = unpickled_values["sweep"].simulation(0)
    assert (first_run.chance.birth, str(first_run.rule)) == (0.6, "B3/S23:T8,8")
    assert unpickled_values["sweep"].each_run.to_csv().count("\n") == 1 + 8
    assert unpickled_values["ensemble"].departure(0.9).value > 0
    assert census(unpickled_values["search"].soup("block")).objects["xs4_33"]
    assert (unpickled_values["series"], unpickled_values["cloud"]) == (
        series(noisy_simulation, 5),
        cloud(noisy_simulation, 4, 3),
    )
    assert unpickled_values["census"] == census(load("r-pentomino"))
    assert str(unpickled_values["identity"]) == str(identify(load("gosper-gun")))
    assert unpickled_values["collisions"] == collide(load("glider"), load("block"))
    matches = find(load("block"), load("gosper-gun"))
    assert (list(unpickled_values["copies"]), unpickled_values["copies"].pattern) == (
        list(matches),
        matches.pattern,
    )
