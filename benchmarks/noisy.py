"""Time probabilistic runs against a typical NumPy loop, and print a table.

Usage: python benchmarks/noisy.py

The exit status is 1 if a speedup is below MIN_SPEEDUP, or if a table of chances exceeds
MAX_TABLE_SLOWDOWN.
"""

import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from peers import Timing, compile_kernels, time_sparse_life

import sparse_life

SIDE = 1024
MARGIN = 128  # NumPy simulates an unbounded board with this padding, which the soup does not cross.
GENERATIONS = 1000
REPEAT_COUNT = 3
MIN_SPEEDUP = 60
MAX_TABLE_SLOWDOWN = 1.5
TABLES = (
    *("sparks", "frailty", "crowding", "thermal"),
    "b2=0.004,s3=0.99,s4=0.35",
    "b2=0.004,s3=0.99,s4=0.35,s5=0.1",  # With p, this has five distinct probabilities.
)
DENSITY_TOLERANCE = 0.01  # The two implementations draw different random numbers.


def time_numpy_stencil(cells: Any, probability: float) -> Timing:
    """Time a stencil of `np.roll` sums with one float32 random number per cell."""
    generator = np.random.default_rng(1)
    board = cells.astype(np.uint8)
    start_time = time.perf_counter()
    for _ in range(GENERATIONS):
        column_sums = board + np.roll(board, 1, 0) + np.roll(board, -1, 0)
        neighbourhood_sums = column_sums + np.roll(column_sums, 1, 1) + np.roll(column_sums, -1, 1)
        next_board = ((neighbourhood_sums == 3) | (neighbourhood_sums == 4) & (board == 1)).view(
            np.uint8
        )
        board ^= (board ^ next_board) & (generator.random(board.shape, np.float32) < probability)
    return Timing(time.perf_counter() - start_time, int(board.sum()))


def compare_with_numpy(soup: sparse_life.Pattern, path: Path) -> bool:
    ratios = []
    print("| Board | p | NumPy (s) | Ours (s) | Ratio |\n|---|--:|--:|--:|--:|")
    for is_torus, probability in product((True, False), (0.7, 0.9)):
        cells = np.pad(soup.to_array(), 0 if is_torus else MARGIN)
        flags = "--rule", "B3/S23" + f":T{SIDE}" * is_torus, "-p", probability, "--seed", 1
        pairs = [
            (time_numpy_stencil(cells, probability), time_sparse_life(path, GENERATIONS, *flags))
            for _ in range(REPEAT_COUNT)
        ]
        numpy_timing, our_timing = map(min, zip(*pairs, strict=True))
        if abs(our_timing.population - numpy_timing.population) / SIDE**2 > DENSITY_TOLERANCE:
            sys.exit(f"we count {our_timing.population}, and NumPy {numpy_timing.population}")
        ratios.append(numpy_timing.seconds / our_timing.seconds)
        print(
            f"| {'Torus' if is_torus else 'Unbounded'} | {probability} | {numpy_timing.seconds:.2f}"
            f" | {our_timing.seconds:.3f} | {ratios[-1]:.0f} |"
        )
    return min(ratios) >= MIN_SPEEDUP


def compare_probability_tables(path: Path) -> bool:
    ratios = []
    flags = ("--rule", f"B3/S23:T{SIDE}", "-p", 0.7, "--seed", 1)
    print("\n| Table | Plain (s) | With it | Ratio |\n|---|--:|--:|--:|")
    for table in TABLES:
        pairs = [
            (
                time_sparse_life(path, GENERATIONS, *flags),
                time_sparse_life(path, GENERATIONS, *flags, "--table", table),
            )
            for _ in range(REPEAT_COUNT)
        ]
        baseline_seconds, table_seconds = (
            min(timings).seconds for timings in zip(*pairs, strict=True)
        )
        ratios.append(table_seconds / baseline_seconds)
        print(f"| `{table}` | {baseline_seconds:.3f} | {table_seconds:.3f} | {ratios[-1]:.2f} |")
    return max(ratios) <= MAX_TABLE_SLOWDOWN


def main() -> int:
    compile_kernels()
    soup = sparse_life.Pattern.soup(SIDE, SIDE, seed=1)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "soup.mc")
        sparse_life.save(soup, path)
        meets_targets = compare_with_numpy(soup, path) & compare_probability_tables(path)
    print("\nEvery target is met." if meets_targets else "\nA target is missed.")
    return 0 if meets_targets else 1


if __name__ == "__main__":
    sys.exit(main())
