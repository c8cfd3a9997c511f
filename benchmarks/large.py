"""Time more large patterns beside bgolly's HashLife, on one core and on all, and print a table.

    python benchmarks/large.py [--repeats N] [--only WORD] [FILE:GENERATIONS ...]

Each FILE is one more row. It runs on Linux only. The exit status is 1 if a target is missed.
"""

import os
import sys
from pathlib import Path
from statistics import geometric_mean

from peers import (
    GOLLY_PATTERNS,
    Timing,
    compile_kernels,
    parse_arguments,
    time_bgolly,
    time_sparse_life,
)

from sparse_life.values.parsers import parse_generations

MIN_MEAN_GOLLY_SPEEDUP = 5
MIN_GOLLY_SPEEDUP = 2.5
MIN_MEAN_PARALLEL_GAIN = 1.4
MIN_PARALLEL_GAIN = 1
CASES = [
    ("gotts-dots.mc", "2^28"),
    ("hashlife-oddity2.mc", "2^19"),
    ("jagged.mc", "2^21"),
    ("linear-propagator-p237228340.mc.gz", "2^22"),
    ("loafer-gun-p8388608-linear.mc.gz", "2^17"),
    ("metacatacryst.mc", "2^28"),
    ("metapixel-parity64.mc.gz", "2^18"),
    ("nick-gotts-1.mc", "2^19"),
    ("triple-Snark-wick-extruder.rle.gz", "2^13"),
    ("wedge-grow.mc", "2^31"),
]


def time_on_one_core(path: Path, generations: int) -> Timing:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        return time_sparse_life(path, generations)
    finally:
        os.sched_setaffinity(0, cores)


def main() -> int:
    arguments = parse_arguments(__doc__)
    rows = [(GOLLY_PATTERNS / "HashLife" / name, count) for name, count in CASES]
    rows += [
        (Path(argument.rpartition(":")[0]), argument.rpartition(":")[2])
        for argument in arguments.rows
    ]

    compile_kernels()
    print("| Pattern | Generations | Golly | One core | All cores | × Golly | Gain |")
    print("|---|---|" + "--:|" * 5)
    ratios = []
    gains = []
    for path, generations in (row for row in rows if arguments.only in row[0].name):
        count = parse_generations(generations)
        rounds = [
            (
                time_bgolly(path, count, "HashLife"),
                time_on_one_core(path, count),
                time_sparse_life(path, count),
            )
            for _ in range(arguments.repeats)
        ]
        if (
            len({timing.population for timings_of_round in rounds for timing in timings_of_round})
            != 1
        ):
            sys.exit(f"the populations differ for {path.name}: {rounds}")
        golly_seconds, one_core_seconds, all_cores_seconds = (
            min(timings).seconds for timings in zip(*rounds, strict=True)
        )
        ratios.append(golly_seconds / all_cores_seconds)
        gains.append(one_core_seconds / all_cores_seconds)
        print(
            f"| {path.name.partition('.')[0]} | {generations} | {golly_seconds:.2f} |"
            f" {one_core_seconds:.2f}"
            f" | {all_cores_seconds:.2f} | {ratios[-1]:.1f} | {gains[-1]:.2f} |",
            flush=True,
        )
    ratio = geometric_mean(ratios)
    gain = geometric_mean(gains)
    print(f"\nGeometric means: {ratio:.1f} times Golly, and {gain:.2f} times one core.")
    meets_targets = ratio >= MIN_MEAN_GOLLY_SPEEDUP and min(ratios) >= MIN_GOLLY_SPEEDUP
    meets_targets &= gain >= MIN_MEAN_PARALLEL_GAIN and min(gains) >= MIN_PARALLEL_GAIN
    print("Every target is met." if meets_targets else "A target is missed.")
    return 0 if meets_targets else 1


if __name__ == "__main__":
    sys.exit(main())
