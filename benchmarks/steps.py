"""Time loops of `advance(1)` and `population` against a typical NumPy loop.

Sparse Life must be no slower on any torus, and a noisy glider's step must take at most 20 µs.
"""

import sys
import time
import timeit
from itertools import product

import numpy as np

from sparse_life import Simulation, load

SIDES = 32, 90, 256, 300, 512, 1024
STEP_COUNT = 200
REPEAT_COUNT = 5
MAX_GLIDER_MICROSECONDS = 20


def time_numpy_loop(cells: np.ndarray, probability: float) -> float:
    board = cells.astype(np.uint8)
    generator = np.random.default_rng(1)
    start_time = time.perf_counter()
    for _ in range(STEP_COUNT):
        column_sums = board + np.roll(board, 1, 0) + np.roll(board, -1, 0)
        neighbourhood_sums = column_sums + np.roll(column_sums, 1, 1) + np.roll(column_sums, -1, 1)
        next_board = ((neighbourhood_sums == 3) | (neighbourhood_sums == 4) & (board == 1)).view(
            np.uint8
        )
        if probability < 1:
            next_board = board ^ (board ^ next_board) & (
                generator.random(board.shape, np.float32) < probability
            )
        board = next_board
        np.count_nonzero(board)
    return time.perf_counter() - start_time


def time_our_loop(cells: np.ndarray, probability: float) -> float:
    simulation = Simulation.from_array(cells, chance=probability, seed=1)
    start_time = time.perf_counter()
    for _ in range(STEP_COUNT):
        simulation = simulation.advance(1)
        _ = simulation.population
    return time.perf_counter() - start_time


def main() -> int:
    print("| Torus | p | NumPy (µs) | Ours (µs) | Ratio |\n|---|--:|--:|--:|--:|")
    meets_targets = True
    for side, probability in product(SIDES, (1, 0.9)):
        cells = np.random.default_rng(side).random((side, side)) < 0.5
        pairs = [
            (time_numpy_loop(cells, probability), time_our_loop(cells, probability))
            for _ in range(REPEAT_COUNT)
        ]
        numpy_time, our_time = (min(times) / STEP_COUNT * 1e6 for times in zip(*pairs, strict=True))
        print(
            f"| {side}² | {probability} | {numpy_time:.0f} | {our_time:.0f} |"
            f" {numpy_time / our_time:.1f} |"
        )
        meets_targets &= our_time <= numpy_time
    glider = load("glider").replace(chance=0.999, seed=1)
    glider_time = (
        min(timeit.repeat(glider.advance, number=STEP_COUNT, repeat=REPEAT_COUNT))
        / STEP_COUNT
        * 1e6
    )
    print(f"\nA step of a noisy glider takes {glider_time:.1f} µs.")
    return 0 if meets_targets and glider_time <= MAX_GLIDER_MICROSECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
