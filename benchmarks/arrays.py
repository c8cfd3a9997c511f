"""Time `step_arrays` against a NumPy stencil on 10,000 boards of 32x32. It must be faster."""

import sys
import timeit
from functools import partial
from itertools import product

import numpy as np

from sparse_life import step_arrays

RANDOM_GENERATOR = np.random.default_rng(1)
BOARDS = (RANDOM_GENERATOR.random((10_000, 32, 32)) < 0.5).view(np.uint8)


def run_numpy_stencil(generations: int, probability: float) -> np.ndarray:
    boards = BOARDS
    for _ in range(generations):
        column_sums = boards + np.roll(boards, 1, 1) + np.roll(boards, -1, 1)
        neighbourhood_sums = column_sums + np.roll(column_sums, 1, 2) + np.roll(column_sums, -1, 2)
        next_boards = ((neighbourhood_sums == 3) | (neighbourhood_sums == 4) & (boards == 1)).view(
            np.uint8
        )
        if probability < 1:
            next_boards = boards ^ (boards ^ next_boards) & (
                RANDOM_GENERATOR.random(boards.shape, np.float32) < probability
            )
        boards = next_boards
    return boards


if __name__ == "__main__":
    assert np.array_equal(step_arrays(BOARDS, 3), run_numpy_stencil(3, 1))
    ratios = []
    for generations, chance in product((1, 20), (1, 0.9)):
        jobs = (
            partial(run_numpy_stencil, generations, chance),
            partial(step_arrays, BOARDS, generations, chance=chance),
        )
        numpy_seconds, our_seconds = (min(timeit.repeat(job, number=1, repeat=5)) for job in jobs)
        ratios.append(numpy_seconds / our_seconds)
        print(
            f"{generations} steps at p = {chance}: NumPy {numpy_seconds:.3f} s, ours"
            f" {our_seconds:.3f} s,"
            f" {ratios[-1]:.1f}x"
        )
    sys.exit(min(ratios) < 1)
