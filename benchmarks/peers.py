"""Timing functions for Sparse Life and its peers. Each returns the seconds and the population.

Every run is a fresh process. The times exclude start-up and file reading.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

GOLLY_PATTERNS = Path("/usr/share/golly/Patterns")
GOLLY_RULES = "/usr/share/golly/Rules/"
MEMORY_MB = 4096


class Timing(NamedTuple):
    seconds: float
    population: int | None


NO_RESULT = Timing(math.inf, None)


def parse_arguments(docstring: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=docstring.splitlines()[0])
    parser.add_argument("rows", nargs="*", metavar="FILE:GENERATIONS")
    parser.add_argument(
        "--repeats", type=int, default=3, help="the number of runs; the fastest is reported"
    )
    parser.add_argument("--only", default="", help="only rows with this word")
    return parser.parse_args()


def capture_output(*command: object, timeout: float | None = None) -> str:
    arguments = list(map(str, command))
    return subprocess.run(
        arguments, capture_output=True, text=True, check=True, timeout=timeout
    ).stdout


def compile_kernels() -> None:
    """Compile all kernels, so that compilation affects neither a timing nor `auto`'s choice."""
    capture_output(sys.executable, "-m", "sparse_life.precompile")


def time_sparse_life(
    path: Path, generations: int, *flags: object, memory: int = MEMORY_MB, timeout: float = 600
) -> Timing:
    command = [sys.executable, "-m", "sparse_life", "run", path, "-g", generations, "--json"]
    os.environ["SPARSE_LIFE_COMPILE_AHEAD"] = "0"
    try:
        report = json.loads(capture_output(*command, "--memory", memory, *flags, timeout=timeout))
    except subprocess.TimeoutExpired:
        return NO_RESULT
    except subprocess.CalledProcessError as error:
        if "does not fit" in error.stdout:
            return NO_RESULT
        raise
    return Timing(report["seconds"], sum(report["states"].values()))


def time_bgolly(
    path: Path, generations: int, algorithm: str, memory: int = MEMORY_MB, timeout: float = 600
) -> Timing:
    """Time bgolly on a single step of `generations`, using the timestamps that `-b` prints."""
    flags = ["-a", algorithm, "-s", GOLLY_RULES, "-M", memory, "-b"]
    flags += "-m", generations, "-i", generations
    try:
        lines = capture_output("bgolly", *flags, path, timeout=timeout).splitlines()
    except subprocess.TimeoutExpired:
        return NO_RESULT
    *_, start_fields, end_fields, population_fields = map(str.split, lines)
    if any("Step size must be 1" in line for line in lines[:5]):
        # On a bounded board, bgolly counts the population at each generation unless `-q` is given.
        _, _, _, start_fields, *_, end_fields = map(
            str.split, capture_output("bgolly", "-q", *flags, path).splitlines()
        )
    return Timing(
        float(end_fields[0]) - float(start_fields[0]), int(population_fields[-1].replace(",", ""))
    )


def time_lifelib(path: Path, generations: int, streamlife: bool = False) -> Timing:
    layer_count = -1 if streamlife else 1
    output = capture_output(sys.executable, __file__, path, generations, layer_count)
    return Timing(*json.loads(output.split()[-1]))


def _run_lifelib(path: str, generations: int, layer_count: int) -> Timing:
    import lifelib  # pip install python-lifelib; it compiles itself with g++

    import sparse_life

    tree = lifelib.load_rules("b3s23").lifetree(memory=MEMORY_MB, n_layers=layer_count)
    with tempfile.TemporaryDirectory() as directory:
        macrocell_path = f"{directory}/pattern.mc"  # lifelib reads fewer formats than Golly.
        sparse_life.save(sparse_life.load(path).pattern, macrocell_path)
        pattern = tree.load(macrocell_path)
    start_time = time.perf_counter()
    result = pattern.advance(generations)
    return Timing(time.perf_counter() - start_time, result.population)


if __name__ == "__main__":
    print(json.dumps(_run_lifelib(sys.argv[1], *map(int, sys.argv[2:])), separators=(",", ":")))
