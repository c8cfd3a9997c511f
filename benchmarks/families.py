"""Time a row for each family of rules beside bgolly's best algorithm, and check the answers.

    python benchmarks/families.py [--repeats N] [--only WORD]

It needs Debian's `golly` package. The exit status is 1 if a target is missed.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from peers import GOLLY_PATTERNS, Timing, compile_kernels, time_bgolly, time_sparse_life

from sparse_life import Pattern, Simulation, load, save
from sparse_life.values.parsers import parse_generations

MIN_MEAN_SPEEDUP = 5
MIN_SPEEDUP = 1
MAX_HISTORY_SLOWDOWN = 3
TURING_MACHINE_FILE = "Life/Signal-Circuitry/Turing-Machine-3-state.rle"


class BenchmarkCase(NamedTuple):
    file: str  # A path relative to GOLLY_PATTERNS, or `soup-SIDE`.
    rule: str  # An empty string keeps the file's rule.
    generations: str
    algorithms: tuple[str, ...]  # The bgolly algorithms that support the rule.


CASES = [
    BenchmarkCase("soup-512", "LifeHistory", "1024", ("RuleLoader",)),
    BenchmarkCase(TURING_MACHINE_FILE, "LifeHistory", "2^20", ("RuleLoader",)),
    BenchmarkCase("soup-512", "/2/3", "256", ("Generations",)),
    BenchmarkCase("soup-512", "345/2/4:T512,512", "256", ("Generations",)),
    BenchmarkCase("Generations/Sawfish.rle", "", "2^11", ("Generations",)),
    BenchmarkCase("soup-1024", "B017/S1", "500", ("QuickLife",)),
    BenchmarkCase("soup-512", "B3/S23:K512*,512", "1000", ("QuickLife",)),
    BenchmarkCase("WireWorld/primes.mc", "", "2^20", ("RuleLoader",)),
    BenchmarkCase("Loops/Evoloop.rle", "", "2^13", ("RuleLoader",)),
    BenchmarkCase("Loops/Langtons-Loops.rle", "", "2^16", ("RuleLoader",)),
    BenchmarkCase("Turmites/Highway2074575.rle", "", "2^20", ("RuleLoader",)),
    BenchmarkCase(
        "soup-1024", "R5,C0,M1,S34..58,B34..45,NM:T1024,1024", "500", ("Larger than Life",)
    ),
    BenchmarkCase("soup-512", "R7,C0,M1,S63..108,B63..84,NC", "300", ("Larger than Life",)),
]


def prepare_file(row: BenchmarkCase, directory: Path, rule: str) -> Path:
    if not rule:
        return GOLLY_PATTERNS / row.file
    if row.file.startswith("soup-"):
        side = int(row.file.removeprefix("soup-"))
        pattern = Pattern.soup(side, side, seed=1)
    else:
        pattern = load(GOLLY_PATTERNS / row.file).pattern
    save(Simulation(pattern, rule), directory / "pattern.rle")
    return directory / "pattern.rle"


def select_fastest(timings: list[Timing]) -> Timing:
    return min(timings, key=lambda timing: timing.seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--repeats", type=int, default=3, help="the number of runs; the fastest is reported"
    )
    parser.add_argument("--only", default="", help="only rows with this word")
    arguments = parser.parse_args()
    compile_kernels()
    print("| Pattern | Rule | Generations | bgolly | Ours | × Golly |\n|---|---|---|--:|--:|--:|")
    ratios = []
    history_slowdowns = []
    repeats = range(arguments.repeats)
    for row in (row for row in CASES if arguments.only in f"{row.file} {row.rule}"):
        count = parse_generations(row.generations)
        with tempfile.TemporaryDirectory() as directory:
            path = prepare_file(row, Path(directory), row.rule)
            golly_timing = select_fastest(
                [time_bgolly(path, count, name) for name in row.algorithms for _ in repeats]
            )
            our_timing = select_fastest([time_sparse_life(path, count) for _ in repeats])
            rule = load(path).rule
            if row.rule == "LifeHistory":
                life_path = prepare_file(row, Path(directory), "B3/S23")
                history_slowdowns.append(
                    our_timing.seconds
                    / select_fastest([time_sparse_life(life_path, count) for _ in repeats]).seconds
                )
        if golly_timing.population != our_timing.population:
            sys.exit(f"the populations differ for {row}: {golly_timing} and {our_timing}")
        ratios.append(golly_timing.seconds / our_timing.seconds)
        name = Path(row.file).name.partition(".")[0]
        times = f"{golly_timing.seconds:.2f} | {our_timing.seconds:.3f}"
        print(f"| {name} | `{rule}` | {row.generations} | {times} | {ratios[-1]:.1f} |", flush=True)
    print(f"\nThe geometric mean is {geometric_mean(ratios):.1f} times Golly.")
    print(
        "LifeHistory takes so many times as long as Life:",
        *(f"{slowdown:.1f}" for slowdown in history_slowdowns),
    )
    meets_targets = (
        geometric_mean(ratios) >= MIN_MEAN_SPEEDUP
        and min(ratios) >= MIN_SPEEDUP
        and max(history_slowdowns, default=0) <= MAX_HISTORY_SLOWDOWN
    )
    print("Every target is met." if meets_targets else "A target is missed.")
    return 0 if meets_targets else 1


if __name__ == "__main__":
    sys.exit(main())
