"""Tests of the resolution of object names and apgcodes, and of `identify` on methuselahs."""

import pytest

from sparse_life import Rule, Simulation, SparseLifeError, census, identify, load, search
from sparse_life.cli import run_cli
from sparse_life.formats.api import load_named
from sparse_life.formats.object_names import read_object_names
from sparse_life.formats.options import ReadOptions
from sparse_life.formats.text_reader import read_text
from sparse_life.objects.lookup import resolve_apgcode


@pytest.mark.parametrize(
    ("name", "apgcode"),
    [
        ("lwss", "xq4_6frc"),
        ("Lightweight Spaceship", "xq4_6frc"),
        ("mango", "xs8_69ic"),
        ("long_boat", "xs7_25ac"),
        ("fishhook", "xs7_178c"),
        ("coes-p8", "xp8_wgovnz234z33"),
        ("loafer", "xq7_3nw17862z6952"),
    ],
)
def test_name_resolves_identically_in_load_and_resolve_apgcode(name, apgcode):
    assert load(name) == load_named(name)
    assert identify(load(name)).apgcode == resolve_apgcode(name) == apgcode


def test_alias_loads_the_bundled_pattern():
    assert load("LWSS") == load("lightweight-spaceship")


def test_loaded_object_has_its_common_name():
    assert load("Long_Boat").name == "long boat"


def test_search_result_accepts_any_spelling_of_a_name():
    result = search(5, seed="a", jobs=1)
    assert result.soup("Bee-Hive").name == result.samples["xs6_696"]


def test_every_still_life_name_loads():
    names = read_object_names()
    for name in (name for apgcode, name in names.items() if apgcode.startswith("xs")):
        # A few names belong to two objects.
        assert names[identify(load(name)).apgcode].replace("-", " ") == name.replace("-", " ")


def test_file_takes_precedence_over_name_but_directory_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mango").write_text("3o!")
    (tmp_path / "barge").mkdir()
    assert [load("mango").population, load("barge").population] == [3, 6]
    assert load_named("mango").population == 8


def test_unknown_and_aperiodic_names_are_rejected():
    for function in load, load_named, resolve_apgcode:
        with pytest.raises(SparseLifeError, match="there is mango"):
            function("mangoo")
    with pytest.raises(SparseLifeError, match="'acorn' has no apgcode"):
        resolve_apgcode("acorn")


def test_command_line_accepts_object_names(capsys):
    assert run_cli(["census", "mango"]) == 0
    assert capsys.readouterr().out == "mango: 1 mango\n"


@pytest.mark.parametrize("rule", ["345/2/4", "3458/37/5"])
def test_generations_apgcodes_from_search_load(rule):
    apgcodes = [
        apgcode for apgcode in search(12, seed="a", rule=rule, jobs=1).objects if apgcode[0] == "x"
    ]
    assert any(apgcode.count("_") > 1 for apgcode in apgcodes)
    for apgcode in apgcodes:
        simulation = load(f"{apgcode}/{rule}")
        options = ReadOptions().with_default_rule(Rule(rule))
        assert read_text(apgcode, options).simulation == simulation
        classification = identify(simulation)
        assert classification.generation == 0
        assert classification.period == (
            1 if apgcode[1] == "s" else int(apgcode[2:].partition("_")[0])
        )


@pytest.mark.parametrize("prefix", ["", "https://catagolue.hatsya.com/object/"])
def test_load_converts_catagolue_numbering_of_dying_states(prefix):
    # Star Wars' photon. Catagolue gives states 1, 2 and 3 the values 1, 6 and 2.
    photon = load(f"{prefix}xq1_3_033_03/g4b2s345")
    assert photon.states.to_array().tolist() == [[1, 2, 3], [1, 2, 3]]
    assert photon.states == load("xq1_303_033/345/2/4").states


def test_multistate_apgcode_without_rule_is_rejected():
    with pytest.raises(SparseLifeError, match="its rule is required"):
        load("xq1_3_03")
    with pytest.raises(SparseLifeError, match="only the states 0 to 2"):
        load("xq1_3_3//2/3")
    assert identify(load("xq1_3_03//2/3")).speed == "c orthogonal"


@pytest.mark.parametrize(("name", "lifespan"), [("lidka", 29_055), ("rabbits", 17_331)])
def test_identify_reports_lifespan_of_methuselahs(name, lifespan):
    classification = identify(load(name))
    assert (classification.kind, classification.generation) == ("stabilised", lifespan)
    assert classification.objects == census(load(name)).objects


def test_identify_finds_cycle_after_single_step_limit():
    eater = load("eater").pattern
    glider = load("glider").pattern.translate(-3000, -3000)
    start = Simulation(glider | eater)
    classification = identify(start)
    assert classification.kind != "unknown"
    assert classification.generation == census(start).generation > 10_000
