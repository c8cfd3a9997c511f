"""Tests of object analysis with late collisions, unbounded growth and joined edges."""

from itertools import product

import pytest
from helpers import GLIDER, parse_cells

from sparse_life import (
    Pattern,
    Rule,
    Simulation,
    SparseLifeWarning,
    census,
    collide,
    find,
    identify,
    load,
    loads,
    replace,
    sweep,
)

BLOCK = Pattern(parse_cells("OO OO"))
SOUTH_EAST_GLIDER = Pattern(GLIDER)


def test_census_finds_long_period_at_generation_limit():
    """Two pentadecathlons reflect a glider. Each 15 cells between them add 120 to the period."""
    reflector = Pattern(parse_cells("OOOOOOOO O.OOOO.O OOOOOOOO"))
    relay = reflector | SOUTH_EAST_GLIDER.translate(15, 3) | reflector.translate(25 + 45, 4 + 45)
    assert Simulation(relay).advance(420, engine="sets").pattern == relay
    assert [apgcode.partition("_")[0] for apgcode in census(relay, limit=500).objects] == ["xp420"]


@pytest.mark.parametrize("limit", [300, 3000])
def test_census_distinguishes_linear_growth_from_methuselah(limit):
    distant_blocks = Pattern((5 * x + dx, -50 + dy) for x in range(900) for dx, dy in BLOCK)
    assert census(load("gosper-gun").pattern | distant_blocks, limit=limit).objects == {
        "zz_LINEAR": 1
    }
    assert census(load("acorn"), limit=limit).objects == {"PATHOLOGICAL": 1}


def test_census_detects_explosion_below_population_limit():
    soup = Simulation(Pattern.soup(32, 32, seed=1), "B34i7e/S23")
    assert census(soup, limit=3000).objects == {"zz_EXPLOSIVE": 1}


@pytest.mark.parametrize(
    "obstacle_position", [None, (2000, 2000), (5000, 4700), (5000, 5000 - 9 * 40)]
)
def test_census_of_glider_grid_settles_unless_a_glider_will_collide(obstacle_position):
    positions = product(range(0, 12 * 30, 12), repeat=2)
    glider_grid = Pattern((x + dx, y + dy) for x, y in positions for dx, dy in GLIDER)
    opposite_grid = glider_grid.rotate(2).translate(-20, -20)
    start = (
        glider_grid
        | opposite_grid
        | (BLOCK.translate(*obstacle_position) if obstacle_position else Pattern())
    )
    is_collision_free = Simulation(start).advance(2**15).population == start.population
    result = census(start, limit=200)
    assert result.settled == is_collision_free
    assert not is_collision_free or result.objects["xq4_153"] == 1800


def test_results_compare_and_hash_by_value():
    first_result, second_result = (census(load("r-pentomino")) for _ in range(2))
    assert (first_result, hash(first_result)) == (second_result, hash(second_result))
    assert first_result != census(load("r-pentomino").advance(1).replace(generation=0))
    assert len({*collide(SOUTH_EAST_GLIDER, BLOCK), *collide(SOUTH_EAST_GLIDER, BLOCK)}) == 6
    assert find(BLOCK, load("gosper-gun")) == find(BLOCK, load("gosper-gun"))
    assert sweep(8, 0.5, 9, 2, seed=1) == sweep(8, 0.5, 9, 2, seed=1) != sweep(8, 0.5, 9, 2, seed=2)


def test_identify_does_not_report_gun_that_a_glider_will_destroy():
    gun = load("gosper-gun").pattern
    x, y, _, _ = gun.bounds
    colliding_pattern, collision_free_pattern = (
        gun | SOUTH_EAST_GLIDER.translate(x + dx - 900, y - 900) for dx in (10, 200)
    )
    assert (
        Simulation(colliding_pattern).advance(10**5).population
        == Simulation(colliding_pattern).advance(10**6).population
    )
    assert [
        identify(pattern, limit=1000).kind
        for pattern in (colliding_pattern, collision_free_pattern)
    ] == ["unknown", "gun"]


def test_identify_handles_constant_population_with_many_candidate_periods():
    corner_blocks = Pattern(
        (x * 9000 + dx, y * 9000 + dy) for x in (-1, 1) for y in (-1, 1) for dx, dy in BLOCK
    )
    assert identify(corner_blocks | SOUTH_EAST_GLIDER, limit=2000).kind == "unknown"
    for width, height, period in (8, 8, 32), (9, 10, 360), (31, 32, 3968):
        assert identify(Simulation(SOUTH_EAST_GLIDER, f"Life:T{width},{height}")).period == period


@pytest.mark.parametrize("function", [identify, census])
def test_noisy_simulation_warns_that_probability_is_ignored(function):
    with pytest.warns(SparseLifeWarning, match="probability was ignored"):
        assert function(load("glider").replace(chance=0.9)) == function(load("glider"))


@pytest.mark.parametrize(
    ("cells", "rule", "is_ash"),
    [
        (SOUTH_EAST_GLIDER | BLOCK.translate(300, 300), "Life", False),
        (SOUTH_EAST_GLIDER | BLOCK.translate(300, -300), "Life", True),
        (SOUTH_EAST_GLIDER | BLOCK.translate(-10, -10), "Life:T400,400", False),
        (SOUTH_EAST_GLIDER | BLOCK.translate(-10, 90), "Life:T400,400", True),
        (SOUTH_EAST_GLIDER | BLOCK.translate(-10, 90), "Life:T400,401", False),
        (SOUTH_EAST_GLIDER, "Life:P400,400", False),
    ],
)
def test_sweep_does_not_count_pending_collision_as_ash(cells, rule, is_ash):
    assert sweep(Simulation(cells, rule), 1, 10, 1).ash.tolist() == [is_ash]


@pytest.mark.parametrize(
    "board", ["T17,14", "T0,9", "T17+3,14", "T17,14-5", "K17*,14", "K17,14*+1", "C40,40", "S41"]
)
def test_find_and_replace_match_ship_once_across_joined_edges(board):
    ship = loads("xq4_6frc").pattern.translate(-2, -2) if board[0] in "CS" else SOUTH_EAST_GLIDER
    for quarter_turns in range(4):
        simulation = Simulation(ship.rotate(quarter_turns), f"Life:{board}")
        for _ in range(18):
            simulation = simulation.advance(5, engine="sets")
            matches = find(ship, simulation)
            assert (matches.count, matches.pattern) == (1, simulation.pattern)
            assert replace(ship, ship, simulation).pattern == simulation.pattern


def test_find_treats_cell_across_joined_edge_as_adjacent():
    cells = BLOCK.translate(3, 0) | Pattern([(-5, 0)])
    counts = [
        find(BLOCK, Simulation(cells, Rule(f"Life:{topology_letter}10"))).count
        for topology_letter in "PT"
    ]
    assert counts == [1, 0]
