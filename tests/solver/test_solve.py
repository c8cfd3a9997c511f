"""Tests of `solve`, against brute force, published counts and the reference engine."""

import json
from collections import Counter
from itertools import product

import numpy as np
import psutil
import pytest

from sparse_life import (
    ArgumentError,
    LimitError,
    MemoryLimitError,
    Pattern,
    Simulation,
    SparseLifeWarning,
    States,
    UnsupportedError,
    identify,
    load,
    loads,
    solve,
    step_arrays,
)
from sparse_life.cli import run_cli
from sparse_life.runtime.memory import MEGABYTE, memory_budget
from sparse_life.solver.portfolio import SolverPortfolio
from sparse_life.solver.solve import SolutionEnumerator, create_problem


def test_enumerator_finds_every_strict_still_life_up_to_nine_cells():
    """The counts are those of OEIS A019473."""
    problem = create_problem((7, 7), period=1)
    with SolverPortfolio() as portfolio:
        enumerator = SolutionEnumerator(problem, next(problem.iter_search_areas()), portfolio)
        enumerator.limit_population(10)
        counts = Counter()
        while solution := enumerator.find_solution():
            counts[solution.population] += 1
            enumerator.exclude_solution(solution)
    assert counts == {4: 2, 5: 1, 6: 5, 7: 4, 8: 9, 9: 10}


@pytest.mark.parametrize(
    "rule", ["B3/S23", "B36/S125", "B2-a3/S1e23", "B2/S34H", "B3/S23:K8*,7", "B3/S23:P6,6"]
)
def test_predecessor_is_exact_and_has_no_redundant_cell(rule):
    target = Simulation(Pattern.soup(5, 5, seed=3), rule).advance(2)
    predecessor = solve(target, back=2).simulation
    assert predecessor.advance(2, engine="sets").pattern == target.pattern
    for cell in predecessor.pattern:
        assert (
            predecessor.replace(pattern=predecessor.pattern - Pattern([cell])).advance(2).pattern
            != target.pattern
        )


def test_gardens_of_eden_and_minimal_predecessors_match_brute_force():
    boards = np.array(list(product((0, 1), repeat=16)), bool).reshape(-1, 4, 4)
    min_populations = {}
    for predecessor, successor in zip(boards, step_arrays(boards), strict=True):
        min_populations[successor.tobytes()] = min(
            min_populations.get(successor.tobytes(), 16), predecessor.sum()
        )
    reachable_boards = np.frombuffer(b"".join(min_populations), bool).reshape(-1, 4, 4)
    for board in (*boards[5::15000], *reachable_boards[3::3000]):
        solution = solve(Simulation.from_array(board), back=1, fewest=True)
        if board.tobytes() in min_populations:
            assert (solution.pattern.population, solution.is_least) == (
                min_populations[board.tobytes()],
                True,
            )
        else:
            assert solution.outcome == "impossible"


def test_periodic_solutions_have_exact_period():
    ship = solve((8, 6), period=4, shift=(2, 0), fewest=True)
    assert (identify(ship.pattern).name, ship.pattern.population) == ("lightweight spaceship", 9)
    assert (
        solve((4, 4), period=4).outcome == solve((5, 5), period=3, shift=(1, 0)).outcome == "none"
    )
    cells = solve((6, 6), period=2, symmetry="quarter-turn").pattern
    assert (identify(cells).period, np.rot90(cells.to_array()).tolist()) == (
        2,
        cells.to_array().tolist(),
    )


def test_solve_is_deterministic_and_unlike_excludes_solution():
    live_cells = loads("4o$o2bo!").pattern
    area = States.from_pattern(Pattern(product(range(-2, 6), range(-4, 4))), 2)
    subject = Simulation(area | States.from_pattern(live_cells), "LifeHistory")
    first_solution, repeated_solution = (solve(subject, period=1).pattern for _ in range(2))
    other_solution = solve(subject, period=1, unlike=[first_solution]).pattern
    assert first_solution == repeated_solution != other_solution
    for solution in first_solution, other_solution, solve(live_cells, period=1, widen=True).pattern:
        assert (live_cells - solution, Simulation(solution).advance().pattern) == (
            Pattern(),
            solution,
        )


@pytest.mark.parametrize(
    ("subject", "options", "error_type", "message"),
    [
        ((5, 5), {"period": 1, "rule": "B03/S23"}, UnsupportedError, "B0"),
        ((5, 5), {"period": 1, "rule": "/2/3"}, UnsupportedError, "3 states"),
        ((5, 5), {"period": 1, "rule": "R2,C0,M0,S2..3,B3..3,NM"}, UnsupportedError, "range of 2"),
        ((10**9, 10**9), {"period": 1}, LimitError, "too large"),
        ((5, 5), {"period": 10**30}, LimitError, "too large"),
        (Pattern.soup(2000, 2000, seed=1), {"back": 1}, LimitError, "too large"),
        ((5, 5), {"back": 1}, ArgumentError, "needs a pattern"),
        ((5, 5), {}, ArgumentError, "either"),
        ((5, 6), {"period": 1, "symmetry": "diagonal"}, ArgumentError, "both odd"),
    ],
)
def test_solve_rejects_invalid_arguments(subject, options, error_type, message):
    with pytest.raises(error_type, match=message):
        solve(subject, **options)


def test_solve_enforces_timeout_and_memory_limit_and_kills_workers():
    assert solve((20, 20), period=7, shift=(1, 0), seconds=0.5).outcome == "undecided"
    memory_budget.limit_bytes = 64 * MEGABYTE
    with pytest.raises(MemoryLimitError, match="memory limit"):
        solve((40, 40), period=7, shift=(1, 0))
    assert not any("solver" in " ".join(child.cmdline()) for child in psutil.Process().children())


def test_solve_command_prints_json_and_writes_output_file(capsys, tmp_path):
    assert run_cli(["solve", "acorn", "--back", "1", "--json", "-o", str(tmp_path / "a.rle")]) == 0
    predecessor = loads(json.loads(capsys.readouterr().out)["rle"])
    assert (
        predecessor.advance().pattern
        == load(tmp_path / "a.rle").advance().pattern
        == load("acorn").pattern
    )
    assert run_cli(["solve", "3x3", "--period", "4", "--shift", "-1,1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"outcome": "none"}
    assert run_cli(["solve", "3x3"]) == 2


def test_unknown_cells_move_with_live_cells_onto_bounded_board():
    off_board_subject = loads("#CXRLE Pos=100,200\nx = 4, y = 4, rule = LifeHistory\nA3B$4B$4B$4B!")
    with pytest.warns(SparseLifeWarning, match="moved to the centre"):
        solution = solve(off_board_subject, period=1, rule="B3/S23:T10,10").simulation
    assert (-2, -2) in solution.pattern
    assert solution.advance().pattern == solution.pattern == solution.pattern.crop((-2, -2, 4, 4))
