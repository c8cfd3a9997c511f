"""Time one sweep on one core and on two, and check that the results are the same.

    python benchmarks/sweep.py

The exit status is 1 if two cores are not 1.7 times as fast.
"""

import sys
import time

from sparse_life import sweep

MIN_PARALLEL_GAIN = 1.7
REPEAT_COUNT = 3


def time_sweep(jobs: int) -> tuple[float, str]:
    start_time = time.perf_counter()
    result = sweep((256, 256), [0.5, 0.7, 0.8, 0.9], 10_000, 12, seed=1, jobs=jobs)
    return time.perf_counter() - start_time, result.to_csv()


def main() -> int:
    sweep((8, 8), [0.5], 2, 1)  # Load the kernels before the timed runs.
    (one_core_seconds, expected), (two_core_seconds, actual) = (
        min(time_sweep(jobs) for _ in range(REPEAT_COUNT)) for jobs in (1, 2)
    )
    if actual != expected:
        sys.exit("the results depend on the number of jobs")
    print(
        f"One core: {one_core_seconds:.2f} s. Two cores: {two_core_seconds:.2f} s. Ratio:"
        f" {one_core_seconds / two_core_seconds:.2f}."
    )
    return 0 if one_core_seconds / two_core_seconds >= MIN_PARALLEL_GAIN else 1


if __name__ == "__main__":
    sys.exit(main())
