"""Tests of `census` on bounded boards, against the unbounded census and brute force."""

import pickle

import pytest

from sparse_life import Pattern, Simulation, SparseLifeWarning, States, census, load, loads
from sparse_life.objects.bounded.topology_unfold import wrap_adjacent_states
from sparse_life.rule import Rule

GLIDER = load("glider").pattern  # It moves by (1, 1) every four generations.
BLOCK = load("block").pattern
JOINED_BOARDS = ["T40,36", "T40+7,36", "K40*,36", "K40,36*+1", "C40,36", "S40"]


def create_simulation(pattern, board):
    rule = Rule(f"B3/S23:{board}")
    return Simulation(wrap_adjacent_states(States.from_pattern(pattern), rule.topology), rule)


def find_cycle_start(simulation):
    generations_by_cells = {}
    while (cells := frozenset(simulation.pattern.cells())) not in generations_by_cells:
        generations_by_cells[cells] = simulation.generation
        simulation = simulation.advance()
    return generations_by_cells[cells]


@pytest.mark.parametrize("board", ["P200,200", "T200,200", "S200", "T0,200", "P200,0"])
def test_pattern_far_from_edges_matches_unbounded_census(board):
    pattern = load("pi-heptomino").pattern
    result = census(create_simulation(pattern, board))
    assert result.objects == {"xs4_33": 6, "xp2_7": 5, "xs8_6996": 2}
    assert result.generation == 173
    assert pickle.loads(pickle.dumps(result)) == result == census(pattern)


@pytest.mark.parametrize("board", JOINED_BOARDS)
@pytest.mark.parametrize("name", ["loaf", "pulsar", "pentadecathlon", "beacon"])
def test_object_across_joined_edge_is_counted_once(board, name):
    pattern = load(name).pattern
    for x, y in (18, 0), (0, 16):
        translated_pattern = pattern.translate(x - pattern.bounds.x, y - pattern.bounds.y)
        assert census(create_simulation(translated_pattern, board)) == census(pattern)


@pytest.mark.parametrize("board", [*JOINED_BOARDS, "P40,36"])
@pytest.mark.parametrize("seed", range(3))
def test_soup_generation_matches_brute_force(board, seed):
    start = create_simulation(Pattern.soup(30, 30, seed=seed), board)
    result = census(start)
    assert result.generation == find_cycle_start(start)
    assert result.settled


@pytest.mark.parametrize("seed", range(4))
def test_torus_census_is_translation_invariant(seed):
    soup = Pattern.soup(48, 48, seed=seed)
    expected = census(create_simulation(soup, "T48,48"))
    assert not any(code.startswith("ov_") for code in expected.objects)
    assert census(create_simulation(soup.translate(19, 31), "T48,48")) == expected


@pytest.mark.parametrize("board", ["T20,20", "T100000,99999", "K30*,30", "T0,20"])
def test_single_glider_is_counted_as_one_ship(board):
    result = census(create_simulation(GLIDER, board))
    assert (result.objects, result.generation) == ({"xq4_153": 1}, 0)


def test_census_counts_glider_and_block_that_never_collide():
    result = census(create_simulation(GLIDER | BLOCK.translate(-20, 10), "T64,64"))
    assert (result.objects, result.generation) == ({"xq4_153": 1, "xs4_33": 1}, 0)


def test_glider_that_wraps_into_a_block_has_not_settled():
    start = create_simulation(GLIDER | BLOCK.translate(-20, -20), "T200,200")
    assert census(start, limit=300).objects == {"PATHOLOGICAL": 1}
    assert census(start).generation == find_cycle_start(start) > 600


def test_glider_becomes_a_block_at_a_dead_edge():
    assert census(create_simulation(GLIDER, "P100,100")).objects == {"xs4_33": 1}


def test_ships_escape_along_an_unbounded_axis():
    pattern = GLIDER.translate(12, 0) | BLOCK | GLIDER.rotate(2).translate(-12, 0)
    result = census(create_simulation(pattern, "T0,20"))
    assert (result.objects, result.generation) == ({"xq4_153": 2, "xs4_33": 1}, 0)


def test_approaching_ship_on_an_unbounded_axis_has_not_settled():
    start = create_simulation(GLIDER.translate(-1000, 0) | BLOCK, "T0,20")
    assert not census(start, limit=1000).settled


def test_gun_with_an_eater_is_one_oscillator():
    gun = load("gosper-gun").pattern | loads("2o$obo$2bo$2b2o!").pattern.translate(34, 20)
    expected = census(gun)
    assert expected.settled
    assert census(create_simulation(gun, "T120,120")) == expected


def test_clusters_that_depend_on_the_board_have_no_apgcode():
    stripes = Pattern((x, y) for x in range(-4, 4) for y in range(-4, 4, 2))
    assert census(create_simulation(stripes, "T8,8")).objects == {"ov_s32": 1}
    # The table is stable only against a dead edge.
    table = loads("4o$o2bo!").pattern.translate(0, -10)
    result = census(create_simulation(table | BLOCK.translate(-10, 0), "P20,20"))
    assert result.objects == {"ov_s6": 1, "xs4_33": 1}


def test_census_handles_empty_and_explosive_boards():
    assert census(create_simulation(load("diehard").pattern, "T99,99")).generation == 130
    assert census(create_simulation(Pattern(), "T9,9")).objects == {}
    soup = Pattern.soup(16, 16, seed=1)
    assert census(Simulation(soup, "B2/S:T100000")).objects == {"zz_EXPLOSIVE": 1}
    assert census(Simulation(soup, "B2/S:T0,40"), limit=500).objects == {"zz_LINEAR": 1}


def test_noise_and_markings_are_ignored():
    start = Simulation(BLOCK, "LifeHistory:T20,20", chance=0.5, seed=1, generation=7)
    with pytest.warns(SparseLifeWarning, match="probability"):
        result = census(start)
    assert (result.objects, result.generation) == ({"xs4_33": 1}, 7)
