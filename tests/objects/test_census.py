"""Tests of `census`, apgcodes and separation, against the Life Lexicon and Catagolue."""

from collections import Counter
from random import Random

import pytest
from helpers import GLIDER, LARGE_OFFSET, parse_cells
from hypothesis import given
from hypothesis import strategies as st

from sparse_life import (
    Pattern,
    Simulation,
    SparseLifeError,
    UnsupportedError,
    census,
    identify,
    load,
    loads,
    named_soup,
)
from sparse_life.objects.lookup import resolve_apgcode
from sparse_life.objects.names import format_object_counts
from sparse_life.objects.orientation import ORIENTATIONS
from sparse_life.objects.soup_census.named_soups import SYMMETRIES

BLOCK = Pattern(parse_cells("OO OO"))
APGCODES = [
    *("xs4_33", "xs6_39c", "xs12_raar", "xs12_g8o653z11", "xp2_7", "xp2_318c", "xq4_153"),
    *("xq4_6frc", "xq4_27deee6", "xp15_4r4z4r4", "xp8_gk2gb3z11", "xp30_w33z8kqrqk8zzzx33"),
    "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401",
]


def test_census_of_methuselahs_matches_published_results():
    result = census(load("r-pentomino"))
    assert result.generation == 1103
    assert str(result) == "8 blocks, 6 gliders, 4 blinkers, 4 beehives, 1 boat, 1 ship, 1 loaf"
    acorn_result = census(load("acorn").replace(rule="LifeHistory", generation=LARGE_OFFSET))
    assert (acorn_result.generation, acorn_result.objects["xq4_153"]) == (LARGE_OFFSET + 5206, 13)
    assert (census(load("diehard")).objects, census(load("diehard")).generation) == ({}, 130)


@pytest.mark.parametrize("apgcode", APGCODES)
def test_apgcode_is_invariant_under_phase_and_orientation(apgcode):
    rng = Random(apgcode)
    for orientation in ORIENTATIONS:
        phase = loads(apgcode).advance(rng.randrange(30)).pattern
        pattern = orientation.transform_cells(phase).translate(rng.randrange(99), LARGE_OFFSET)
        assert identify(pattern).apgcode == apgcode
        assert census(pattern).objects == {apgcode: 1}


@pytest.mark.parametrize(
    ("pattern", "expected_objects"),
    [
        (BLOCK | BLOCK.translate(3, 0), {"xs4_33": 2}),
        (load("t-tetromino").pattern, {"xp2_7": 4}),
        (Pattern(GLIDER) | Pattern(GLIDER).translate(-3, 4), {"xq4_153": 2}),
        (loads("xs12_raar").pattern | BLOCK.translate(5, -3), {"xs12_raar": 1, "xs4_33": 1}),
    ],
)
def test_census_separates_independent_objects(pattern, expected_objects):
    assert census(pattern).objects == expected_objects


def test_census_runs_until_distant_collision_settles():
    distant_block = BLOCK.translate(3000, 3001)
    start = Pattern(GLIDER) | distant_block
    assert census(start).generation > 11_900
    assert (
        census(start).objects
        == census(Simulation(start).advance(20_000, engine="hashlife")).objects
    )
    assert census(start, limit=1000).objects == {"PATHOLOGICAL": 1}


@given(st.integers(0, 10**6), st.sampled_from(["B3/S23", "B36/S23", "B2-a/S12"]))
def test_census_objects_predict_ash_from_minimal_generation(seed, rule):
    start = Simulation(Pattern.soup(8, 8, seed=seed), rule)
    result = census(start, limit=4000)
    if not result.settled:
        return
    objects = list(result.ash.iter_objects())
    final_generation = result.ash_after + 5000

    def predict_cells(generation):
        cells = Counter()
        for ash_object in objects:
            (period, (dx, dy)) = ash_object.cycle
            pattern = ash_object.pattern
            period_count, phase = divmod(generation - result.ash_after, period)
            phase_pattern = Simulation(pattern, rule).advance(phase, engine="sets").pattern
            cells.update(phase_pattern.translate(dx * period_count, dy * period_count))
        return set(cells)

    for generation in result.generation, final_generation:
        assert (
            predict_cells(generation) == start.advance(generation, engine="tiles").pattern.cells()
        )
    if lifespan := result.generation:
        assert (
            predict_cells(lifespan - 1)
            != start.advance(lifespan - 1, engine="tiles").pattern.cells()
        )


def test_census_reports_codes_for_unbounded_growth():
    assert census(load("gosper-gun"), limit=4000).objects == {"zz_LINEAR": 1}
    result = census(Simulation(named_soup("a"), "B2/S"))
    assert (result.objects, result.settled, result.generation) == ({"zz_EXPLOSIVE": 1}, False, None)


@pytest.mark.parametrize("rule", ["/2/3:T20,20", "B2/S34H", "/2/3", "B03/S23", "WireWorld"])
def test_census_rejects_unsupported_rules(rule):
    with pytest.raises(UnsupportedError, match="needs an isotropic two-state rule"):
        census(Simulation(BLOCK, rule))


def test_census_of_large_soup_accounts_for_every_cell():
    soup = Simulation(Pattern.soup(300, 300, seed=1))
    result = census(soup)
    population = sum(ash_object.pattern.population for ash_object in result.ash.iter_objects())
    assert population == soup.advance(result.ash_after).population


def test_named_soup_has_digest_bits_and_requested_symmetry():
    # The SHA-256 digest of the empty string starts with e3b0.
    assert named_soup("").to_array((0, 0, 16, 1))[0].tolist() == [
        bit == "1" for bit in f"{0xE3B0:b}"
    ]
    assert census(named_soup("k_shared3")).objects == {"xq4_153": 1, "xs5_253": 1, "xs6_696": 1}
    for symmetry in SYMMETRIES:
        soup = named_soup("a", symmetry)
        shapes = {
            orientation.transform_cells(soup).to_array().tobytes()
            + bytes(orientation.transform_cells(soup).bounds[2:])
            for orientation in ORIENTATIONS
        }
        assert len(shapes) == 8 // int(symmetry[1])


def test_object_names_resolve_and_format_with_plurals():
    assert resolve_apgcode("Beehive") == resolve_apgcode("xs6_696") == "xs6_696"
    assert resolve_apgcode("LWSS") == "xq4_6frc"
    assert (
        format_object_counts({"xs7_2596": 3, "xs7_178c": 2, "xs99_1": 1})
        == "3 loaves, 2 × eater 1, 1 × xs99_1"
    )
    with pytest.raises(SparseLifeError, match="there is pond"):
        resolve_apgcode("pnod")


@given(
    st.sets(st.tuples(st.integers(-60, 60), st.integers(40, 55)), max_size=80), st.integers(1, 5)
)
def test_components_match_brute_force(cells, distance):
    expected = []
    for x, y in cells:
        adjacent_components = [
            component
            for component in expected
            if any(
                max(abs(x - other_x), abs(y - other_y)) <= distance
                for other_x, other_y in component
            )
        ]
        expected = [component for component in expected if component not in adjacent_components] + [
            {(x, y)}.union(*adjacent_components)
        ]
    actual = Pattern(cells).components(distance)
    assert sorted(map(sorted, actual)) == sorted(map(sorted, expected))


def test_census_reports_linear_growth_when_gun_exceeds_capacity():
    assert census(load("gosper-gun")).objects == {"zz_LINEAR": 1}
