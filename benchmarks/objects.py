"""Time soup searches against an estimate of apgsearch, and small calls against python-lifelib.

apgsearch is not packaged. On a machine with both programs, it searched 5,400 soups in the time that
bgolly's QuickLife took to run lidka-predecessor to generation 300,000. That run is the reference.
"""

import statistics
import sys
import time
import timeit
from functools import partial

from peers import GOLLY_PATTERNS, capture_output

import sparse_life
from sparse_life import Pattern, Simulation, dumps, identify, load, loads, search

SOUPS_PER_REFERENCE_RUN = 5400
MIN_SPEEDUP = 1.2
MIN_PARALLEL_GAIN = 1.8
MIN_HIGHLIFE_RATIO = 0.33
SOUP_COUNT = 20_000
ROUND_COUNT = 5
CALL_COUNT = 300


def time_call(function) -> float:
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time


def benchmark_searches() -> bool:
    lidka = next(GOLLY_PATTERNS.rglob("lidka-predecessor.rle"))
    search(100, jobs=1)
    search(100, rule="HighLife", jobs=1)
    ratios = []
    gains = []
    highlife_ratios = []
    for round_index in range(ROUND_COUNT):
        reference_seconds = time_call(
            lambda: capture_output("bgolly", "-a", "QuickLife", "-q", "-q", "-m", 300_000, lidka)
        )
        one_core_rate, two_core_rate = (
            SOUP_COUNT
            / time_call(partial(search, SOUP_COUNT, seed=f"{round_index}_{jobs}_", jobs=jobs))
            for jobs in (1, 2)
        )
        ratios.append(one_core_rate * reference_seconds / SOUPS_PER_REFERENCE_RUN)
        gains.append(two_core_rate / one_core_rate)
        highlife_seconds = time_call(
            partial(search, SOUP_COUNT, rule="HighLife", seed=f"{round_index}_", jobs=1)
        )
        highlife_ratios.append(SOUP_COUNT / highlife_seconds / one_core_rate)
        print(
            f"soups a second: apgsearch {SOUPS_PER_REFERENCE_RUN / reference_seconds:,.0f}, one"
            f" core {one_core_rate:,.0f}, two"
            f" {two_core_rate:,.0f}"
        )
    ratio, gain, highlife_ratio = map(statistics.median, (ratios, gains, highlife_ratios))
    print(f"one core is {ratio:.2f} times apgsearch (target {MIN_SPEEDUP})")
    print(f"two cores are {gain:.2f} times one (target {MIN_PARALLEL_GAIN})")
    print(f"HighLife is {highlife_ratio:.2f} times Life (target {MIN_HIGHLIFE_RATIO})")
    return (
        ratio >= MIN_SPEEDUP and gain >= MIN_PARALLEL_GAIN and highlife_ratio >= MIN_HIGHLIFE_RATIO
    )


def benchmark_small_calls(name: str) -> bool:
    import lifelib  # pip install python-lifelib; it compiles itself with g++

    tree = lifelib.load_rules("b3s23").lifetree(n_layers=1)
    text = dumps(load(name).pattern).split("\n", 2)[2]
    our_pattern = loads(text).pattern
    lifelib_pattern = tree.pattern(text)
    simulation = Simulation(our_pattern)
    our_other = our_pattern.translate(20, 3)
    lifelib_other = lifelib_pattern.shift(20, 3)
    our_copy = Pattern(our_pattern)
    lifelib_copy = tree.pattern(text)
    assert simulation.advance(100).population == lifelib_pattern.advance(100).population
    assert identify(our_pattern).apgcode == lifelib_pattern.apgcode
    calls = {
        "advance by 1": (simulation.advance, lambda: lifelib_pattern.advance(1)),
        "advance by 100": (lambda: simulation.advance(100), lambda: lifelib_pattern.advance(100)),
        "union": (lambda: our_pattern | our_other, lambda: lifelib_pattern | lifelib_other),
        "comparison": (lambda: our_pattern == our_copy, lambda: lifelib_pattern == lifelib_copy),
        "rotation": (our_pattern.rotate, lambda: lifelib_pattern.transform("rcw")),
        "to RLE": (lambda: dumps(our_pattern), lifelib_pattern.rle_string),
        "from RLE": (lambda: loads(text), lambda: tree.pattern(text)),
        "identify": (
            lambda: identify(our_pattern).apgcode,
            lambda: lifelib_pattern.oscar(verbose=False, return_apgcode=True),
        ),
    }
    print(f"{name}, {our_pattern.population} cells, in microseconds:")
    meets_targets = True
    for label, pair in calls.items():
        rounds = [
            [timeit.timeit(call, number=CALL_COUNT) for call in pair] for _ in range(ROUND_COUNT)
        ]
        our_time, lifelib_time = (
            min(times) / CALL_COUNT * 1e6 for times in zip(*rounds, strict=True)
        )
        print(
            f"  {label:16} ours {our_time:7.1f}  lifelib {lifelib_time:7.1f} "
            f" {lifelib_time / our_time:5.1f}x"
        )
        meets_targets &= our_time <= lifelib_time
    return meets_targets


if __name__ == "__main__":
    sparse_life.set_memory_limit(4096)
    results = (
        [benchmark_small_calls(name) for name in ("pulsar", "copperhead")]
        if "search" not in sys.argv
        else []
    )
    results += [benchmark_searches()] if "calls" not in sys.argv else []
    sys.exit(0 if all(results) else "A target is missed")
