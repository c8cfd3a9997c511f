"""Time `solve` beside a plain encoding on the same solver: a clause for each 3x3 square.

    python benchmarks/solver.py GARDEN_OF_EDEN.rle [--no-peer]

The file is a Garden of Eden of 10 by 10 cells, such as LifeWiki's "Garden of Eden 6".
"""

import sys
import time
from itertools import pairwise, product

from pysat.solvers import Cadical195

from sparse_life import Pattern, Simulation, States, load, loads, solve

NEIGHBOURHOOD_OFFSETS = list(product((-1, 0, 1), repeat=2))
PATCH_COUNT = 3


def list_box_cells(x, y, width, height):
    return set(product(range(x, x + width), range(y, y + height)))


def solve_with_direct_encoding(generations, cells, clauses=()):
    """Return True if satisfiable. `generations` map cells to literals; literal 1 is true."""
    solver = Cadical195(bootstrap_with=[[1], *clauses])
    for (before, after), (x, y) in product(pairwise(generations), sorted(cells)):
        neighbourhood_literals = [
            before.get((x + dx, y + dy), -1) for dx, dy in NEIGHBOURHOOD_OFFSETS
        ]
        for square in product((0, 1), repeat=9):
            is_alive_next = sum(square) == 3 or (sum(square) == 4 and square[4])
            clause = [
                -literal if bit else literal
                for literal, bit in zip(neighbourhood_literals, square, strict=True)
            ]
            solver.add_clause([*clause, after.get((x, y), -1) * (1 if is_alive_next else -1)])
    return solver.solve()


def allocate_literals(cells, phase_index):
    return {cell: 2 + phase_index * len(cells) + index for index, cell in enumerate(sorted(cells))}


def solve_predecessor(pattern, margin, checked_margin):
    predecessor_literals = allocate_literals(list_box_cells(*pattern.bounds.with_margin(margin)), 0)
    constrained_cells = list_box_cells(*pattern.bounds.with_margin(checked_margin))
    return solve_with_direct_encoding(
        [predecessor_literals, dict.fromkeys(pattern, 1)], constrained_cells
    )


def solve_periodic(width, height, period, shift, live_cells=()):
    phases = [
        allocate_literals(list_box_cells(0, 0, width, height), phase_index)
        for phase_index in range(period)
    ]
    shifted_literals = {
        (x + shift[0], y + shift[1]): literal for (x, y), literal in phases[0].items()
    }
    clauses = [list(phases[0].values()), *([phases[0][cell]] for cell in live_cells)]
    return solve_with_direct_encoding(
        [*phases, shifted_literals], list_box_cells(-2, -2, width + 4, height + 4), clauses
    )


def iter_cases(garden_of_eden):
    for seed in range(PATCH_COUNT):
        patch = Simulation(Pattern.soup(64, 64, seed=seed)).advance(4).pattern.crop((0, 0, 20, 20))
        yield f"A parent of patch {seed}", 1, (patch, {"back": 1}), (solve_predecessor, patch, 3, 4)
    yield (
        "A Garden of Eden",
        1,
        (garden_of_eden, {"back": 1}),
        (solve_predecessor, garden_of_eden, 1, 0),
    )
    live_cells = loads("6o2$ob2obo!").pattern.translate(3, 4)
    area = States(dict.fromkeys(list_box_cells(0, 0, 12, 12), 2)) | States.from_pattern(live_cells)
    problem = Simulation(area, "LifeHistory"), {"period": 1}
    yield "A completion in 12x12", 1, problem, (solve_periodic, 12, 12, 1, (0, 0), live_cells)
    problem = (17, 7), {"period": 3, "shift": (0, -1)}
    yield "A c/3 ship in 17x7", 3, problem, (solve_periodic, 17, 7, 3, (0, -1))


def time_call(function, *arguments, **keywords):
    start_time = time.perf_counter()
    return function(*arguments, **keywords), time.perf_counter() - start_time


def main():
    solve((3, 3), period=1)
    for name, target, (subject, options), baseline in iter_cases(load(sys.argv[1]).pattern):
        solution, our_seconds = time_call(solve, subject, seconds=20, **options)
        line = f"{name}: {solution.outcome} in {our_seconds:.2f} s (target {target})"
        if "--no-peer" not in sys.argv:
            is_satisfiable, baseline_seconds = time_call(*baseline)
            assert is_satisfiable == (solution.outcome == "found")
            line += f"; direct {baseline_seconds:.2f} s, {baseline_seconds / our_seconds:.1f}x"
        print(line, flush=True)


if __name__ == "__main__":
    main()
