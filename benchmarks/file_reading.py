"""Time reading beside bgolly, and show that time and memory grow in line with the file.

    python benchmarks/file_reading.py [FILE...]

Each file, and a 2048x2048 soup in RLE, must load within twice bgolly's time. Every load is a fresh
process, and start-up is left out on both sides. The exit status is 1 if the target is missed.
"""

import sys
import tempfile
from pathlib import Path

from peers import capture_output

from sparse_life import Pattern, save

MAX_SLOWDOWN = 2
REPEAT_COUNT = 3
SOUP_SIDES = {"soup-2048.rle": 2048, "2-MB.rle": 1624, "20-MB.rle": 5136}

# Prints the seconds, the rise in peak memory in MB, and the population.
LOAD_SCRIPT = """
import re, sys, time
import sparse_life
from sparse_life.precompile import precompile_common_kernels

def get_peak_mb():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024

precompile_common_kernels(str)
initial_peak_mb = get_peak_mb()
start_time = time.perf_counter()
simulation = sparse_life.load(sys.argv[1])
print(time.perf_counter() - start_time, get_peak_mb() - initial_peak_mb, simulation.population)
"""


def time_our_load(path: Path) -> tuple[float, float, int]:
    seconds, megabytes, population = capture_output(sys.executable, "-c", LOAD_SCRIPT, path).split()
    return float(seconds), float(megabytes), int(population)


def time_bgolly_load(path: Path) -> tuple[float, int]:
    """Return bgolly's load time, which is its first `-b` timestamp, and the population."""
    lines = capture_output("bgolly", "-a", "HashLife", "-M", 4096, "-b", "-m", 0, path).splitlines()
    return float(lines[-2].split()[0]), int(lines[-1].split()[-1].replace(",", ""))


def main() -> int:
    print("| File | MB | Cells | bgolly (s) | Ours (s) | Ours / bgolly | Our memory (MB) |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    ratios = []
    with tempfile.TemporaryDirectory() as directory:
        for name, side in SOUP_SIDES.items():
            save(Pattern.soup(side, side, seed=1), Path(directory, name))
        for path in *map(Path, sys.argv[1:]), *(Path(directory, name) for name in SOUP_SIDES):
            golly_seconds, expected = min(time_bgolly_load(path) for _ in range(REPEAT_COUNT))
            seconds, megabytes, population = min(time_our_load(path) for _ in range(REPEAT_COUNT))
            if population != expected:
                sys.exit(f"{path}: we count {population}, and bgolly {expected}")
            ratios.append(seconds / golly_seconds)
            print(
                f"| {path.name} | {path.stat().st_size / 1e6:.1f} | {population:,} |"
                f" {golly_seconds:.2f}"
                f" | {seconds:.2f} | {ratios[-1]:.1f} | {megabytes:.0f} |"
            )
    print("\nThe target is met." if max(ratios) <= MAX_SLOWDOWN else "\nThe target is missed.")
    return 0 if max(ratios) <= MAX_SLOWDOWN else 1


if __name__ == "__main__":
    sys.exit(main())
