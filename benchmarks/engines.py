"""Time exact runs beside bgolly and lifelib, check that the answers agree, and print a table.

    python benchmarks/engines.py [--repeats N] [--only WORD] [FILE:GENERATIONS ...]

It needs Debian's `golly` package, for bgolly and the patterns, and `pip install python-lifelib`,
which needs g++. Each FILE is one more row. The exit status is 1 if a target is missed.
"""

import math
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from peers import (
    GOLLY_PATTERNS,
    NO_RESULT,
    Timing,
    compile_kernels,
    parse_arguments,
    time_bgolly,
    time_lifelib,
    time_sparse_life,
)

import sparse_life
from sparse_life.values.parsers import parse_generations

MIN_MEAN_GOLLY_SPEEDUP = 6
MIN_GOLLY_SPEEDUP = 2.5
MIN_MEAN_LIFELIB_SPEEDUP = 1.3
MAX_AUTO_SLOWDOWN = 1.3
# This applies to soups in Hensel rules, which take hundredths of a second.
MIN_SHORT_RUN_SPEEDUP = 1
# An engine times out after this plus twice the time of its program's other engine.
STARTUP_SECONDS = 2


class BenchmarkCase(NamedTuple):
    file: str  # A path relative to GOLLY_PATTERNS, or `soup-SIDE`.
    generations: str
    population: int | None = None  # The expected final population, from other programs.
    rule: str = "B3/S23"


CASES = [
    BenchmarkCase("HashLife/metapixel-galaxy.mc.gz", "2^20", 6_835_194),
    BenchmarkCase("Life/Signal-Circuitry/Turing-Machine-3-state.rle", "2^20", 36_550),
    BenchmarkCase("HashLife/catacryst.mc", "2^24", 158_400_275),
    BenchmarkCase("Life/Miscellaneous/twinprimes.rle", "2^20", 3_898_612),
    BenchmarkCase("Life/Methuselahs/lidka-predecessor.rle", "2^15", 1_623),
    BenchmarkCase("soup-1024", "2^12"),
    BenchmarkCase("HashLife/demonoid-c512-hashlife-friendly.mc.gz", "2^20", 106_639),
    BenchmarkCase("HashLife/hexadecimal.mc.gz", "2^16", 2_863_712),
    BenchmarkCase("HashLife/unlimited-novelty.mc", "2^16", 265_264),
    BenchmarkCase("soup-2048", "1000"),
    BenchmarkCase("Life/Miscellaneous/twinprimes.rle", "123456"),
]
# These rows must meet the per-row targets, but are excluded from the means.
UNAVERAGED_CASES = [
    BenchmarkCase("soup-1024", "2^40"),  # bgolly takes 10^12 in steps of 2^12
    BenchmarkCase("soup-1024", "1000", rule="B3/S2-i34q"),
    BenchmarkCase("soup-512", "500", rule="B2ce3aiy/S12aei3r"),
    BenchmarkCase("Non-Totalistic/pondpuffer-spaceship.rle", "1e5", rule=""),
]


def prepare_files(row: BenchmarkCase, directory: Path) -> tuple[Path, Path | None]:
    """Return the pattern's path, and that of an RLE copy for QuickLife if RLE can hold it."""
    rle_path = directory / "pattern.rle"
    if row.file.startswith("soup-"):
        side = int(row.file.removeprefix("soup-"))
        soup = sparse_life.Pattern.soup(side, side, seed=1)
        sparse_life.save(sparse_life.Simulation(soup, row.rule), rle_path)
        return rle_path, rle_path
    path = GOLLY_PATTERNS / row.file
    try:
        sparse_life.save(sparse_life.load(path), rle_path)
    except sparse_life.SparseLifeError:
        return path, None
    return path, rle_path


def measure_programs(row: BenchmarkCase, directory: Path, repeats: int) -> dict[str, Timing]:
    path, rle_path = prepare_files(row, directory)
    count = parse_generations(row.generations)
    best_timings = {}

    def get_timeout(reference_name: str) -> float:
        return STARTUP_SECONDS + 2 * best_timings[reference_name].seconds

    programs: dict[str, Callable[[], Timing]] = {
        "Golly HashLife": lambda: time_bgolly(path, count, "HashLife"),
        "QuickLife": lambda: (
            time_bgolly(rle_path, count, "QuickLife", timeout=get_timeout("Golly HashLife"))
            if rle_path
            else NO_RESULT
        ),
        "lifelib": lambda: NO_RESULT if row in UNAVERAGED_CASES else time_lifelib(path, count),
        "hashlife": lambda: time_sparse_life(path, count, "--engine", "hashlife"),
        "tiles": lambda: time_sparse_life(
            path, count, "--engine", "tiles", timeout=get_timeout("hashlife")
        ),
        "auto": lambda: time_sparse_life(path, count),
    }
    for _ in range(repeats):  # The programs alternate, so that background load affects all equally.
        for name, run_program in programs.items():
            if best_timings.get(name) is not NO_RESULT:
                best_timings[name] = min(
                    run_program(),
                    best_timings.get(name, NO_RESULT),
                    key=lambda timing: timing.seconds,
                )
    if (
        len({row.population, *(timing.population for timing in best_timings.values())} - {None})
        != 1
    ):
        sys.exit(f"the populations differ for {row}: {best_timings}")
    return best_timings


def main() -> int:
    arguments = parse_arguments(__doc__)
    extra_rows = (argument.rpartition(":") for argument in arguments.rows)
    rows = [
        *CASES,
        *(BenchmarkCase(str(Path(file).resolve()), count) for file, _, count in extra_rows),
        *UNAVERAGED_CASES,
    ]

    compile_kernels()
    print(
        "| Pattern | Generations | Golly HashLife | QuickLife | lifelib | `hashlife` | `tiles`"
        " | `auto` | × Golly | × lifelib |\n|---|---|" + "--:|" * 8
    )
    golly_speedups = []
    lifelib_speedups = []
    auto_slowdowns = []
    meets_targets = True
    for row in (
        row for row in rows if arguments.only in f"{row.file} {row.generations} {row.rule}"
    ):
        with tempfile.TemporaryDirectory() as directory:
            times = [
                value.seconds
                for value in measure_programs(row, Path(directory), arguments.repeats).values()
            ]
        golly_seconds = min(times[:2])
        lifelib_seconds = times[2]
        fixed_engine_seconds = min(times[3:5])
        auto_seconds = times[5]
        is_short = row.file.startswith("soup-") and row.rule != "B3/S23"
        meets_targets &= golly_seconds / auto_seconds >= (
            MIN_SHORT_RUN_SPEEDUP if is_short else MIN_GOLLY_SPEEDUP
        )
        auto_slowdowns.append(auto_seconds / fixed_engine_seconds)
        if row not in UNAVERAGED_CASES:
            golly_speedups.append(golly_seconds / auto_seconds)
            lifelib_speedups.append(lifelib_seconds / auto_seconds)
        name = Path(row.file).name.partition(".")[0] + f" {row.rule}".removesuffix(" B3/S23")
        figures = [f"{value:.3f}" if value < 1 else f"{value:.2f}" for value in times]
        figures += [f"{golly_seconds / auto_seconds:.1f}", f"{lifelib_seconds / auto_seconds:.1f}"]
        cells = (
            name.strip(),
            row.generations,
            *(figure.replace(str(math.inf), "") for figure in figures),
        )
        print("|", " | ".join(cells), "|", flush=True)

    meets_targets &= max(auto_slowdowns) <= MAX_AUTO_SLOWDOWN
    print(
        f"\nAt worst, auto takes {max(auto_slowdowns):.2f} times as long as the better fixed"
        " engine."
    )
    if golly_speedups:
        means = geometric_mean(golly_speedups), geometric_mean(lifelib_speedups)
        print(f"Geometric means: {means[0]:.1f} times Golly and {means[1]:.1f} times lifelib.")
        meets_targets &= means[0] >= MIN_MEAN_GOLLY_SPEEDUP and means[1] >= MIN_MEAN_LIFELIB_SPEEDUP
    print("Every target is met." if meets_targets else "A target is missed.")
    return 0 if meets_targets else 1


if __name__ == "__main__":
    sys.exit(main())
