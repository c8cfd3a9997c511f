"""Measure memory under a cap, and how the tile engine grows with the live area.

    python benchmarks/memory.py

It needs Debian's `golly` package. Memory is a process's peak resident size, less that of a run that
does nothing. The exit status is 1 if a target is missed.
"""

import json
import os
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path
from typing import Any

from peers import GOLLY_PATTERNS, compile_kernels

TWINPRIMES = GOLLY_PATTERNS / "Life/Miscellaneous/twinprimes.rle"
MAX_PEAK_TO_LIMIT_RATIO = 1.25
TENFOLD_SIDES = 1024, 3238, 10240
MAX_TENFOLD_GROWTH = 13
PROGRAM = sys.executable, "-m", "sparse_life"


def run_command(*arguments: object) -> tuple[dict[str, Any], float]:
    """Run `sparse-life run`, and return its JSON report and its peak resident size in MB."""
    command = [*PROGRAM, "run", *map(str, arguments), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        report = json.loads(process.stdout.read())
        return report, os.wait4(process.pid, 0)[2].ru_maxrss / 1024


def create_soup_file(side: int, directory: str) -> Path:
    """Create the soup in a subprocess, since a child's peak size starts at its parent's size."""
    path = Path(directory, f"soup-{side}.mc")
    command = [*PROGRAM, "soup", f"{side}x{side}", "--seed", "1", "-o", path]
    subprocess.run(command, check=True, capture_output=True)
    return path


def check_limited_runs(directory: str, idle_mb: float) -> bool:
    small_soup_path = create_soup_file(1024, directory)
    jobs = {
        "twinprimes, 2^20": (TWINPRIMES, "-g", "2^20"),
        "hexadecimal, 2^17": (GOLLY_PATTERNS / "HashLife/hexadecimal.mc.gz", "-g", "2^17"),
        "2048² soup, 10^12": (create_soup_file(2048, directory), "-g", "1e12"),
        "Seeds, until it is too large": (small_soup_path, "-g", "1e6", "--rule", "Seeds"),
        "The same at p = 0.9": (small_soup_path, "-g", "1e6", "--rule", "Seeds", "-p", 0.9),
        "The same with History's markings": (small_soup_path, "-g", "1e6", "--rule", "B2/SHistory"),
    }
    print("| Run | Cap (MB) | Peak (MB) | Peak / cap | Seconds |\n|---|--:|--:|--:|--:|")
    meets_targets = True
    for (name, job), limit_mb in [
        *((job, 64) for job in jobs.items()),
        (next(iter(jobs.items())), 200),
    ]:
        report, peak_mb = run_command(*job, "--memory", limit_mb)
        used_mb = peak_mb - idle_mb
        seconds = report.get("seconds")
        duration = f"{seconds:.1f}" if seconds else ""
        print(f"| {name} | {limit_mb} | {used_mb:.0f} | {used_mb / limit_mb:.2f} | {duration} |")
        meets_targets &= used_mb <= MAX_PEAK_TO_LIMIT_RATIO * limit_mb
    print()
    return meets_targets


def check_area_scaling(directory: str, idle_mb: float) -> bool:
    """Measure growth with area. Random births fill each torus, so no large file is read."""
    print("| Torus | Seconds | Peak (MB) |\n|---|--:|--:|")
    measurements = []
    for side in TENFOLD_SIDES:
        flags = "--rule", f"B3/S23:T{side}", "-p", 0.7, "--table", "b0=0.3", "--seed", 1
        runs = [run_command("block", "-g", 300, *flags) for _ in range(3)]
        measurements.append((min(report["seconds"] for report, _ in runs), runs[0][1] - idle_mb))
        print(f"| {side}² | {measurements[-1][0]:.2f} | {measurements[-1][1]:.0f} |")
    times, peaks = zip(*measurements, strict=True)
    # The smallest board's memory is negligible beside the interpreter's, so it is skipped.
    steps = [*pairwise(times), *pairwise(peaks[1:])]
    return all(larger <= MAX_TENFOLD_GROWTH * smaller for smaller, larger in steps)


def main() -> int:
    compile_kernels()
    _, idle_mb = run_command("block", "-g", 1)
    with tempfile.TemporaryDirectory() as directory:
        meets_targets = check_limited_runs(directory, idle_mb) & check_area_scaling(
            directory, idle_mb
        )
    print("\nEvery target is met." if meets_targets else "\nA target is missed.")
    return 0 if meets_targets else 1


if __name__ == "__main__":
    sys.exit(main())
