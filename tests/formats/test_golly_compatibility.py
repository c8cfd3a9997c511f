"""Golly and Sparse Life agree on cells, position and generation for each other's files."""

import random
import string
from pathlib import Path

import pytest
from helpers import ACORN, OTHER_RULES, translate_cells

from sparse_life import Pattern, Simulation, load, save
from sparse_life.formats.writer import write_file

GOLLY_PATTERNS = Path("/usr/share/golly/Patterns")


@pytest.fixture
def golly_patterns(bgolly):
    if not GOLLY_PATTERNS.is_dir():
        pytest.skip("Golly's patterns are not installed")
    return GOLLY_PATTERNS


@pytest.fixture
def run_in_golly(bgolly, tmp_path):
    """Return a function that runs a file in bgolly. Only macrocell output keeps the position."""

    def run_file(path, generation):
        bgolly("-a", "HashLife", "-q", "-q", "-m", generation, "-o", tmp_path / "golly.mc", path)
        return load(tmp_path / "golly.mc")

    return run_file


@pytest.mark.parametrize("extension", [".rle", ".mc", ".rle.gz", ".mc.gz"])
@pytest.mark.parametrize(
    "rule", ["B3/S23", "B36/S23", "B2/S", "B1357/S02468", "B3/S23:T101,90", "B36/S125:P120,95"]
)
def test_golly_evolves_saved_file_identically(run_in_golly, tmp_path, rule, extension):
    soup = Pattern.soup(50, 40, seed=1).translate(-13, 21)
    start = Simulation(soup, rule, generation=1000, seed=5, name="A soup", comments=["o" * 30_000])
    save(start, tmp_path / f"saved{extension}")
    golly_result = run_in_golly(tmp_path / f"saved{extension}", 1070)
    local_result = start.advance(70)
    assert (golly_result.pattern, golly_result.generation, golly_result.rule) == (
        local_result.pattern,
        1070,
        local_result.rule,
    )


def generate_map_rulestring(length, seed):
    letters = string.ascii_letters + string.digits + "+/"
    return "MAPA" + "".join(random.Random(seed).choices(letters, k=length - 2)) + "A"


def generate_hensel_rulestring(seed):
    generator = random.Random(seed)
    letters = ["ce", "aceikn", "aceijknqry", "aceijknqrtwyz", "aceijknqry", "aceikn", "ce"]
    birth, survival = (
        "".join(
            f"{count}{generator.choice(['', '-'])}"
            f"{''.join(generator.sample(count_letters, len(count_letters) // 2))}"
            for count, count_letters in enumerate(letters, 1)
        )
        for _ in range(2)
    )
    return f"B{birth}/S{survival}"


@pytest.mark.parametrize(
    "rule",
    [
        *OTHER_RULES,
        *("B245/S3H:T50,40", "B1/S1V:P50,40", "B2-a/S12:T0,37", "W30", "W110"),
        *map(generate_hensel_rulestring, range(12)),
        *(generate_map_rulestring(length, seed) for length in (86, 22, 6) for seed in range(2)),
    ],
    ids=lambda rule: rule[:16],
)
def test_golly_agrees_on_original_and_canonical_rulestrings(run_in_golly, tmp_path, rule):
    path = tmp_path / "soup.rle"
    start = Simulation(Pattern.soup(30, 30, seed=1), rule)
    save(start, path)
    expected = start.advance(12).pattern
    assert run_in_golly(path, 12).pattern == expected
    path.write_text(path.read_text().replace(str(start.rule), rule))
    assert run_in_golly(path, 12).pattern == expected


@pytest.mark.parametrize(("name", "rule"), [("a.cells", "B3/S23"), ("a.lif", "B36/S23")])
def test_golly_reads_saved_plaintext_and_life_106(run_in_golly, tmp_path, name, rule):
    soup = Pattern.soup(30, 30, seed=1).translate(15, 15) | Pattern([(3, 40)])
    start = Simulation(soup, rule, name="A soup", comments=["3 4", "OO"])
    write_file(start, tmp_path / name)
    assert run_in_golly(tmp_path / name, 20).pattern == start.advance(20).pattern


@pytest.mark.parametrize(
    "text",
    [
        "!gap\n\n.O\n\nOO..O\n",
        "\n\n.O\n\n*..*\n",
        "#Life 1.05\n**\n#P -5 2\n.*\n.\n\n*.*\n#P 9 9\n*\n",
    ],
)
def test_empty_rows_are_counted_as_in_golly(run_in_golly, tmp_path, text):
    (tmp_path / "file").write_text(text)
    assert load(tmp_path / "file").pattern == run_in_golly(tmp_path / "file", 0).pattern


@pytest.mark.parametrize(
    "header",
    [
        "x = 7, y = 3, rule = B3/S23",
        "#CXRLE Pos=-100,33\nx = 7, y = 3, rule = B3/S23",
        "x = 7, y = 3, rule = B3/S23:T13,9",
        "x = 8, y = 4, rule = B3/S23:P20,12",
        "x = 0, y = 0, rule = B3/S23:T20,11",
        "x = 7, y = 30, rule = B3/S23:T20,11",
        "x = 7, y = 3, rule = B3/S23:T0,11",
        "x = 0, y = 0, rule = B3/S23:T20,0",
    ],
)
def test_rle_position_matches_golly(run_in_golly, tmp_path, header):
    path = tmp_path / "acorn.rle"
    path.write_text(f"{header}\nbo$3bo$2o2b3o!\n")
    assert load(path).pattern == run_in_golly(path, 0).pattern


def test_golly_reads_saved_macrocell_at_correct_position(bgolly, tmp_path):
    """A bounded plane kills outside cells, so populations verify the position without `load`."""
    simulation = Simulation(Pattern(translate_cells(ACORN, -10, -10)), "B3/S23:P20,20")
    save(simulation, tmp_path / "corner.mc")
    output_lines = bgolly("-a", "HashLife", "-m", 40, "-i", 1, tmp_path / "corner.mc").splitlines()
    populations = [int(line.split(":")[1]) for line in output_lines[-41:]]
    assert populations == [
        simulation.advance(count, engine="sets").population for count in range(41)
    ]


def test_breeder_population_at_generation_2_to_the_40(bgolly, golly_patterns, tmp_path):
    source_path = golly_patterns / "Life/Breeders/breeder.lif"
    bgolly("-m", 0, "-o", tmp_path / "breeder.rle", source_path)
    assert load(source_path).advance(2**40).population == 1_574_122_161_887_697_318_401
    assert load(tmp_path / "breeder.rle").advance(2**40).population == 1_574_122_161_887_697_318_401


@pytest.mark.parametrize(
    "name",
    [
        "HashLife/metapixel-galaxy.mc.gz",
        "HashLife/catacryst.mc",
        "Life/Signal-Circuitry/Turing-Machine-3-state.rle",
        "Life/Bounded-Grids/agar-p3.rle",
        "Life/Bounded-Grids/lightspeed-bubble.rle",
    ],
)
def test_golly_sample_patterns_evolve_as_in_bgolly(run_in_golly, golly_patterns, name):
    start = load(golly_patterns / name)
    golly_result = run_in_golly(golly_patterns / name, start.generation + 100)
    assert start.advance(100).pattern == golly_result.pattern
    assert start.advance(100, engine="tiles").pattern == golly_result.pattern
