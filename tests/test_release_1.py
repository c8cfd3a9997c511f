"""The files, journals and pickles of release 0.1.0 load completely and evolve identically."""

import pickle
import shutil

import pytest
from helpers import ACORN, RELEASE_1, assert_matches_csv, translate_cells

from sparse_life import Chance, Pattern, Simulation, load, sweep

FILES_DIRECTORY = RELEASE_1 / "files"
NOISY_SIMULATION = Simulation(
    Pattern(translate_cells(ACORN, -40, 10**12)),
    "B36/S23",
    chance=Chance(0.9, 0.95),
    seed=7,
    generation=12,
    name="Zoë's acorn",
    comments=["first", "", "  third"],
)


def test_files_load_completely():
    assert (
        load(FILES_DIRECTORY / "noisy.rle")
        == load(FILES_DIRECTORY / "noisy.mc")
        == NOISY_SIMULATION
    )
    deterministic_simulation = Simulation(Pattern(ACORN), name="Acorn", comments=["first"])
    assert (
        load(FILES_DIRECTORY / "plain.cells")
        == load(FILES_DIRECTORY / "plain.lif")
        == deterministic_simulation
    )


@pytest.mark.parametrize("name", ["noisy.rle", "table.rle.gz", "table.mc", "hensel.mc.gz"])
def test_seeded_runs_evolve_identically(name):
    assert load(FILES_DIRECTORY / name).advance(50) == load(
        FILES_DIRECTORY / f"later-{name.split('.')[0]}.rle"
    )


@pytest.mark.parametrize(
    ("name", "arguments"),
    {"soups": ((16, 16), [0.5, 0.9], 40, 3), "pattern": (NOISY_SIMULATION, [0.7], 20, 2)}.items(),
)
def test_journals_resume_and_sweeps_reproduce_stored_csv(tmp_path, name, arguments):
    journal = shutil.copy(RELEASE_1 / f"{name}.runs", tmp_path / "runs")
    resumed_result = sweep(*arguments, journal=journal)
    assert journal.read_bytes() == (RELEASE_1 / f"{name}.runs").read_bytes()  # No run was repeated.
    repeated_result = sweep(*arguments, seed=resumed_result.parameters["seed"])
    for result in resumed_result, repeated_result:
        assert_matches_csv(result, RELEASE_1 / f"{name}.csv")


def test_unpickled_values_match_stored_files():
    simulation, table, result = pickle.loads((RELEASE_1 / "values.pickle").read_bytes())
    assert (simulation, table) == (NOISY_SIMULATION, load(FILES_DIRECTORY / "table.mc"))
    assert_matches_csv(result, RELEASE_1 / "pattern.csv")
