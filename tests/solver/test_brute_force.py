"""Tests of the outcome "none", `is_least` and `unlike`, against exhaustive search."""

import random
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest

from sparse_life import Pattern, Simulation, States, load, loads, solve
from sparse_life.solver.portfolio import SolverPortfolio
from sparse_life.solver.solve import SolutionEnumerator, create_problem

SIDE = 4
CELLS = [(x, y) for y in range(-2, 2) for x in range(-2, 2)]  # In the bit order of a board index.
COUNTS_BY_RULE = {"B3/S23": ([3], [2, 3]), "B36/S125": ([3, 6], [1, 2, 5]), "B2/S0": ([2], [0])}


def step_boards(boards, rule, mode="constant"):
    """Step an array of boards by the definition of the rule. `mode` is that of `np.pad`."""
    _, height, width = boards.shape
    padded_boards = np.pad(boards, ((0, 0), (1, 1), (1, 1)), mode).astype(np.int8)
    windows = (
        padded_boards[:, y : y + height, x : x + width] for x, y in product(range(3), repeat=2)
    )
    counts = sum(windows) - boards
    births, survivals = COUNTS_BY_RULE[rule]
    return np.where(boards, np.isin(counts, survivals), np.isin(counts, births))


@cache
def build_successor_table(rule, topology):
    """Map each 4x4 board's index to its successor's, or to -1 if that leaves an unbounded box."""
    weights = 1 << np.arange(SIDE**2)
    boards = (np.arange(1 << SIDE**2)[:, None] & weights > 0).reshape(-1, SIDE, SIDE)
    if topology:
        successors = step_boards(boards, rule, "wrap" if "T" in topology else "constant")
        return successors.reshape(-1, SIDE**2) @ weights
    padded_boards = step_boards(np.pad(boards, ((0, 0), (1, 1), (1, 1))), rule)
    successors = padded_boards[:, 1:-1, 1:-1].reshape(-1, SIDE**2)
    return np.where(padded_boards.sum((1, 2)) == successors.sum(1), successors @ weights, -1)


def decode_index(index):
    return frozenset(cell for bit, cell in enumerate(CELLS) if index >> bit & 1)


def has_redundant_objects(cells, solutions, link_distance, topology):
    """Return True if `solutions` has a proper subset of `cells` that is unlinked to the others."""

    def is_separate(first_cell, second_cell):
        offsets = (
            abs(first_coordinate - second_coordinate)
            for first_coordinate, second_coordinate in zip(first_cell, second_cell, strict=True)
        )
        return any(
            (min(offset, SIDE - offset) if "T" in topology else offset) > link_distance
            for offset in offsets
        )

    return any(
        subset < cells and all(is_separate(*pair) for pair in product(subset, cells - subset))
        for subset in solutions
    )


@pytest.fixture(scope="module")
def portfolio():
    with SolverPortfolio() as shared_portfolio:
        yield shared_portfolio


def find_solution(problem, portfolio, unlike, population_limit=None):
    """Search a new formula, as each call of `solve` does, but without starting processes."""
    enumerator = SolutionEnumerator(problem, next(problem.iter_search_areas()), portfolio)
    for cells in unlike:
        enumerator.exclude_solution(Pattern(cells))
    if population_limit is not None:
        enumerator.limit_population(population_limit)
    solution = enumerator.find_solution()
    return None if solution is None else frozenset(solution.cells())


def enumerate_solutions(problem, portfolio):
    enumerator = SolutionEnumerator(problem, next(problem.iter_search_areas()), portfolio)
    solutions = []
    while (solution := enumerator.find_solution()) is not None:
        solutions.append(frozenset(solution.cells()))
        enumerator.exclude_solution(solution)
    return solutions


@pytest.mark.parametrize(
    ("rule", "topology", "back"),
    [
        ("B3/S23", ":P4,4", 1),
        ("B3/S23", ":T4,4", 1),
        ("B3/S23", ":P4,4", 2),
        ("B36/S125", ":P4,4", 2),
    ],
)
def test_unlike_enumerates_every_predecessor_without_redundant_cells(
    portfolio, rule, topology, back
):
    table = build_successor_table(rule, topology)
    targets = table[table] if back == 2 else table
    rng = random.Random(1)
    counts = np.bincount(targets)
    for target in rng.sample(np.flatnonzero((counts > 8) & (counts < 60)).tolist(), 5):
        solutions = {decode_index(index) for index in np.flatnonzero(targets == target)}
        expected = {
            cells
            for cells in solutions
            if not any(cells - {cell} in solutions for cell in cells)
            and not has_redundant_objects(cells, solutions, 2, topology)
        }
        subject = Simulation(Pattern(decode_index(target)), rule + topology)
        problem = create_problem(subject, back=back)
        actual = enumerate_solutions(problem, portfolio)
        assert sorted(actual, key=sorted) == sorted(expected, key=sorted)
        largest_solution = max(actual, key=len)
        assert find_solution(problem, portfolio, expected - {largest_solution}) == largest_solution
        assert (
            find_solution(problem, portfolio, expected - {largest_solution}, len(largest_solution))
            is None
        )


@pytest.mark.parametrize(
    ("rule", "topology", "period"),
    [
        ("B3/S23", "", 1),
        ("B3/S23", "", 2),
        ("B3/S23", ":T4,4", 1),
        ("B3/S23", ":P4,4", 2),
        ("B36/S125", "", 1),
        ("B36/S125", "", 2),
        ("B2/S0", ":P4,4", 4),
    ],
)
def test_periodic_solutions_match_exhaustive_search(portfolio, rule, topology, period):
    table = build_successor_table(rule, topology)
    orbits = {}
    for start in range(1, len(table)):
        orbit = [start]
        while len(orbit) <= period and orbit[-1] > 0:
            orbit.append(int(table[orbit[-1]]))
        if orbit[-1] == start and len(set(orbit)) == period < len(orbit):
            orbits[decode_index(start)] = frozenset(orbit)
    rng = random.Random(2)
    for live_cells in map(set, rng.sample(list(combinations(CELLS, 2)), 3)):
        solutions = {cells for cells in orbits if live_cells <= cells}
        expected = {
            orbits[cells]
            for cells in solutions
            if not has_redundant_objects(cells, solutions, min(period, 2), topology)
        }
        states = States.from_pattern(Pattern(CELLS), 2) | States.from_pattern(Pattern(live_cells))
        subject = Simulation(states, f"{rule}History{topology}")
        actual = enumerate_solutions(create_problem(subject, period=period), portfolio)
        actual_orbits = {orbits[cells] for cells in actual}
        assert len(actual_orbits) == len(actual)
        assert expected <= actual_orbits
        assert set(actual) <= solutions
    solution = solve(subject, period=period, fewest=True)
    if solutions:
        assert (solution.pattern.population, solution.is_least) == (min(map(len, solutions)), True)
    else:
        assert solution.outcome == "none"


@pytest.mark.parametrize(
    ("subject", "options", "population"),
    [
        ((7, 8), {"period": 4, "shift": (0, 2)}, 9),  # lightweight spaceship
        (loads("x = 4, y = 4, rule = LifeHistory\n2A$AB$2.BA$2.2A!"), {"period": 2}, 6),  # beacon
    ],
)
def test_fewest_finds_the_smallest_phase(subject, options, population):
    solution = solve(subject, fewest=True, **options)
    assert (solution.pattern.population, solution.is_least) == (population, True)


def test_unlike_keeps_a_superset_that_has_no_redundant_cell():
    target, first_solution, second_solution = (
        loads(f"x = 4, y = 4, rule = B3/S23:P4,4\n{cells}!")
        for cells in ("o$obo2$2b2o", "o$3o$2bo$2b2o", "o$3o$b2o$ob2o")
    )
    assert solve(target, back=1, unlike=[first_solution]).pattern == second_solution.pattern


@pytest.mark.parametrize("unlike", [Pattern(), Pattern([(0, 0)]), Pattern([(10**30, 0)])])
def test_unlike_with_non_solution_excludes_nothing(unlike):
    assert solve((2, 2), period=1, unlike=[unlike]).pattern.population == 4
    assert solve((2, 2), period=1, rule="B3/S23:T6,6", unlike=[unlike]).pattern.population == 4
    assert solve(load("glider"), back=1, unlike=[unlike]).outcome == "found"
