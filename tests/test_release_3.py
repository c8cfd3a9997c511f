"""The files, journals and pickles of release 0.3.0 load completely and evolve identically."""

import pickle
import shutil

import pytest
from helpers import RELEASE_3, assert_matches_csv

from sparse_life import (
    Chance,
    Simulation,
    SparseLifeError,
    census,
    cloud,
    collide,
    ensemble,
    find,
    identify,
    load,
    place,
    search,
    series,
    sweep,
)

FILES_DIRECTORY = RELEASE_3 / "files"
RULE_NAMES = sorted(path.stem for path in FILES_DIRECTORY.glob("*.mc"))
# The seeds are omitted, because each experiment must read its seed from the journal.
EXPERIMENTS_BY_JOURNAL = {
    "sweep.runs": lambda journal: sweep(
        sizes=[8, 12], birth=[0.6, 1], death=[0.9], generations=30, runs=2, journal=journal
    ),
    "table-sweep.runs": lambda journal: sweep(
        (10, 10), vary={"b2": [0, 0.01]}, generations=20, runs=2, journal=journal
    ),
    "ring-sweep.runs": lambda journal: sweep(
        (40, 1), [0.5, 0.8], 30, 2, rule="W50", journal=journal
    ),
    "rule-file-sweep.runs": lambda journal: sweep(
        load(FILES_DIRECTORY / "rule-table.rle"), [0.8], 12, 2, journal=journal
    ),
    "ensemble.runs": lambda journal: ensemble(
        load("acorn").pattern, [0.9, 1], 20, 3, journal=journal
    ),
    "soup-ensemble.runs": lambda journal: ensemble(
        (16, 16), [0.7, 0.9], 20, 3, death=0.8, journal=journal
    ),
    "search.soups": lambda journal: search(40, journal=journal),
    "generations-search.soups": lambda journal: search(3, rule="345/2/4", journal=journal),
}


def load_pickle(name):
    return pickle.loads((RELEASE_3 / f"{name}.pickle").read_bytes())


@pytest.fixture(scope="module", params=["values", "values-after-use"])
def values(request):
    return load_pickle("values") | load_pickle(request.param)


def test_unpickled_errors_keep_their_message_and_attributes():
    errors = load_pickle("values-after-use")
    assert str(errors["line_error"]).startswith("line 2: ")
    assert errors["memory_error"].simulation == load("glider")


@pytest.mark.parametrize("name", RULE_NAMES)
def test_files_and_pickles_load_and_evolve_identically(values, name):
    start = load(FILES_DIRECTORY / f"{name}.rle")
    unpickled_simulation = values["runs"][name]
    assert start == load(FILES_DIRECTORY / f"{name}.mc") == unpickled_simulation
    assert values["rules"][name] == start.rule
    assert hash(values["rules"][name]) == hash(start.rule)
    expected = load(FILES_DIRECTORY / f"later-{name}.rle")
    assert start.advance(20) == expected
    assert unpickled_simulation.advance(20, engine="sets") == expected


@pytest.mark.parametrize("name", EXPERIMENTS_BY_JOURNAL)
def test_journals_resume_without_repeating_a_run(tmp_path, name):
    journal = shutil.copy(RELEASE_3 / name, tmp_path / name)
    assert_matches_csv(
        EXPERIMENTS_BY_JOURNAL[name](journal), (RELEASE_3 / name).with_suffix(".csv")
    )
    assert journal.read_bytes() == (RELEASE_3 / name).read_bytes()


@pytest.mark.parametrize(
    "name", [*(name.partition(".")[0] for name in EXPERIMENTS_BY_JOURNAL), "lifetimes"]
)
def test_unpickled_results_write_the_stored_csv(values, name):
    assert_matches_csv(values[name], RELEASE_3 / f"{name}.csv")
    assert repr(values[name])


def test_unpickled_basic_values_equal_new_ones(values):
    assert values["pattern"] == load("acorn").pattern
    assert values["bounds"] == load("acorn").bounds
    assert values["large_pattern"] == load("breeder").pattern
    assert values["states"] == load(FILES_DIRECTORY / "generations.rle").states
    assert values["chance"] == Chance(0.9, 0.8)
    assert values["chance_table"] == load(FILES_DIRECTORY / "life.rle").chance
    assert isinstance(values["error"], SparseLifeError)


def test_unpickled_experiment_results_have_their_members(values):
    noisy_simulation = values["runs"]["generations"]
    assert values["series"] == series(noisy_simulation, 5)
    assert values["cloud"] == cloud(noisy_simulation, 4, 3)
    assert str(values["sweep"].simulation(0).rule) == "B3/S23:T8,8"
    assert values["each_run"].to_csv() == values["sweep"].each_run.to_csv()
    assert values["ring-sweep"].space_time().shape == (31, 40)
    assert values["ensemble"].departure(0.9) == values["estimate"]
    assert (values["critical"].nu.value, values["critical"].nu.error) == (1.3, 0.01)
    assert census(values["search"].soup("block")).objects["xs4_33"]
    assert "image/gif;base64,R0lGOD" in values["movie"]._repr_html_()


def test_unpickled_lifetimes_have_their_members(values):
    lifetimes = values["lifetimes"]
    assert list(lifetimes.method) == ["runs", "faults"]
    assert len(lifetimes.times[0]) == 20
    assert lifetimes.survival([0, 10]).shape == (2, 2)
    assert lifetimes.simulation().chance == Chance(0.95, 0.95)
    assert lifetimes.fragility() == values["fragility"]
    assert values["fragility"].fatal_faults == 16


def test_unpickled_object_results_equal_new_ones(values):
    assert values["census"] == census(load("r-pentomino"))
    for name, classification in values["identities"].items():
        assert classification == identify(load(name))
    assert values["collisions"] == collide(load("glider"), load("block"))
    matches = find(load("block"), load("gosper-gun"))
    assert list(values["copies"]) == list(matches)
    assert values["copies"].pattern == matches.pattern
    assert values["copy"] == next(iter(matches))


def test_unpickled_search_results_are_still_solutions(values):
    assert values["placements"] == place(load("eater"), load("herschel"), within=12)
    assert len(values["recipes"]) == 3
    for recipe in values["recipes"]:
        product = Simulation(recipe.pattern).advance(recipe.generations)
        assert identify(product).name == "beehive"
        assert recipe.pattern.population == 5 * recipe.gliders
    assert values["predecessor"].simulation.advance().pattern == load("acorn").pattern
    assert values["no_solution"].outcome == "none"


def test_unpickled_script_result_has_its_members():
    result = load_pickle("script-result")
    assert result.simulation.pattern == load("glider").pattern.translate(1, 1)
    assert (result.clipboard, result.messages) == ("text", ["done"])
