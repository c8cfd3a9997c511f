"""Measure the serial share of long HashLife runs, and predict from it what 16 cores would gain.

    python benchmarks/cores.py [FILE:GENERATIONS ...]

A run on one thread is timed stage by stage, with the batches that 16 threads would have. All of it
is serial but the stages that threads would share, and the passes of collections. The prediction
lets a stage have only as many threads as it has chunks, and leaves out the cost of moving memory
between cores, so it is an upper bound. The exit status is 1 if a serial share is over 5%.
"""

import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from peers import GOLLY_PATTERNS, MEMORY_MB

from sparse_life import Simulation, load
from sparse_life.engines.hashlife import jump
from sparse_life.kernels.hashlife import stages
from sparse_life.kernels.hashlife.jump_stack import (
    MIN_CHUNK_SIZE,
    get_current_chunk,
    schedule_next_chunk,
)
from sparse_life.kernels.store import garbage_collection
from sparse_life.kernels.thread_pool import set_thread_count
from sparse_life.kernels.work_queue import NO_CHUNK
from sparse_life.quadtree.store import node_store
from sparse_life.runtime.memory import memory_budget
from sparse_life.values.parsers import parse_generations

CASES = [
    ("Life/Miscellaneous/twinprimes.rle", "2^21"),
    ("HashLife/demonoid-c512-hashlife-friendly.mc.gz", "2^21"),
    ("HashLife/unlimited-novelty.mc", "2^19"),
]
CORE_COUNT = 16
MAX_SERIAL_SHARE = 0.05
SMALL_STAGES, SHARED_STAGES, SHARED_STAGES_ON_ALL_CORES, WHOLE_KERNEL = range(4)


@intrinsic
def read_cycle_counter(typing_context: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function_type = ir.FunctionType(ir.IntType(64), [])
        return builder.call(
            builder.module.declare_intrinsic("llvm.readcyclecounter", (), function_type), []
        )

    return numba.int64(), generate_code


@numba.njit(_nrt=False, error_model="numpy")
def run_profiled_worker(
    ticks: Any, arrays: Any, rule: Any, stack: Any, scratch: Any, queue: Any
) -> None:
    """Run HashLife's worker loop on one thread, and add each stage's CPU cycles to `ticks`."""
    status = stack.status[0]
    start_ticks = read_cycle_counter()
    frame_count = 0
    is_first = True
    while True:
        budget = status.budget
        shareable = status.parallel_frames
        chunk = schedule_next_chunk(arrays, stack, queue, is_first)
        is_first = False
        if chunk == NO_CHUNK:
            break
        if status.budget != budget:  # A new stage has started.
            frame_count = status.parallel_frames - shareable
        start_time = read_cycle_counter()
        stages.run_stage(rule, arrays, stack, scratch, get_current_chunk(stack, chunk))
        elapsed_ticks = read_cycle_counter() - start_time
        ticks[SHARED_STAGES if frame_count else SMALL_STAGES] += elapsed_ticks
        if frame_count:
            ticks[SHARED_STAGES_ON_ALL_CORES] += elapsed_ticks / min(
                frame_count / MIN_CHUNK_SIZE, CORE_COUNT
            )
    ticks[WHOLE_KERNEL] += read_cycle_counter() - start_ticks


def time_run(start: Simulation, generations: int, thread_count: int) -> tuple[float, int]:
    with set_thread_count(thread_count):
        start_time = time.perf_counter()
        end = start.advance(generations, engine="hashlife")
        return time.perf_counter() - start_time, end.population


def time_run_with_empty_store(
    start: Simulation, generations: int, thread_count: int
) -> tuple[float, int]:
    node_store.shrink_capacity()
    return time_run(start, generations, thread_count)


def measure_time_shares(start: Simulation, generations: int) -> tuple[float, float, float, int]:
    """Return the serial, small-stage and predicted parallel time shares, and the population."""
    ticks = np.zeros(WHOLE_KERNEL + 1)
    seconds = Counter()

    def wrap_with_timer(name: str, function: Any, *bound_arguments: Any) -> Any:
        def call_timed(*arguments: Any) -> None:
            start_time = time.perf_counter()
            function(*bound_arguments, *arguments)
            seconds[name] += time.perf_counter() - start_time

        return call_timed

    with (
        patch.object(
            stages, "run_hashlife_worker", wrap_with_timer("jumps", run_profiled_worker, ticks)
        ),
        patch.object(
            garbage_collection,
            "run_gc_worker",
            wrap_with_timer("collections", garbage_collection.run_gc_worker),
        ),
        patch.object(jump, "MAX_WAVE_SIZE", jump.MAX_WAVE_SIZE * CORE_COUNT // 2),
        patch.object(jump, "FRAMES_PER_SLICE", jump.FRAMES_PER_SLICE * CORE_COUNT // 2),
    ):
        time_run(start, 1, 1)  # Compile the profiled worker before the timed run.
        node_store.shrink_capacity()
        ticks[:] = 0
        seconds.clear()
        total_seconds, population = time_run(start, generations, 1)
    time_shares = ticks / ticks[WHOLE_KERNEL] * seconds["jumps"] / total_seconds
    gc_share = seconds["collections"] / total_seconds
    serial_share = 1 - time_shares[SHARED_STAGES] - gc_share
    parallel_time_share = (
        serial_share + time_shares[SHARED_STAGES_ON_ALL_CORES] + gc_share / CORE_COUNT
    )
    return serial_share, time_shares[SMALL_STAGES], parallel_time_share, population


def main() -> int:
    memory_budget.limit_bytes = MEMORY_MB << 20
    meets_targets = True
    rows = [(GOLLY_PATTERNS / file, count) for file, count in CASES]
    rows += [
        (Path(file), count)
        for file, _, count in (argument.rpartition(":") for argument in sys.argv[1:])
    ]
    print(
        "| Pattern | Generations | One thread (s) | Two | Serial | Of it, small stages"
        f" | Predicted gain on {CORE_COUNT} |\n|---|---|" + "--:|" * 5
    )
    for path, count in rows:
        start = load(path)
        generations = parse_generations(count)
        time_run(start, 1, 1)  # Load the kernels before the timed runs.
        (one_thread_seconds, population), (two_thread_seconds, two_thread_population) = (
            time_run_with_empty_store(start, generations, thread_count) for thread_count in (1, 2)
        )
        serial_share, small_stage_share, parallel_time_share, profiled_population = (
            measure_time_shares(start, generations)
        )
        if not population == two_thread_population == profiled_population:
            sys.exit(f"the populations differ for {path.name}")
        print(
            f"| {path.name.partition('.')[0]} | {count} | {one_thread_seconds:.1f} |"
            f" {two_thread_seconds:.1f} | {serial_share:.1%}"
            f" | {small_stage_share:.1%} | {1 / parallel_time_share:.1f} |",
            flush=True,
        )
        meets_targets &= serial_share <= MAX_SERIAL_SHARE
    print("\nEvery target is met." if meets_targets else "\nA target is missed.")
    return 0 if meets_targets else 1


if __name__ == "__main__":
    sys.exit(main())
