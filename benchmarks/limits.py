"""Time runs under tight memory limits, beside bgolly's HashLife with the same limit.

    python benchmarks/limits.py

It needs Debian's `golly` package. The exit status is 1 if we are slower on any row.
"""

import sys

from peers import GOLLY_PATTERNS, compile_kernels, time_bgolly, time_sparse_life

from sparse_life.values.parsers import parse_generations

CASES = [
    ("HashLife/jagged.mc", "2^23", 64),
    ("HashLife/jagged.mc", "2^24", 64),
    ("HashLife/jagged.mc", "2^24", 128),
    ("HashLife/jagged.mc", "2^24", 512),
    ("Life/Miscellaneous/twinprimes.rle", "2^20", 64),
    ("HashLife/demonoid-c512-hashlife-friendly.mc.gz", "2^20", 64),
    ("HashLife/unlimited-novelty.mc", "2^18", 64),
]


def main() -> int:
    compile_kernels()
    print(
        "| Pattern | Generations | Limit (MB) | bgolly | Ours | × Golly |\n|---|---|" + "--:|" * 4
    )
    meets_targets = True
    for file, count, limit_mb in CASES:
        path = GOLLY_PATTERNS / file
        generations = parse_generations(count)
        golly_timing = time_bgolly(path, generations, "HashLife", memory=limit_mb)
        our_timing = time_sparse_life(path, generations, memory=limit_mb)
        if our_timing.population != golly_timing.population:
            sys.exit(f"for {file} we have {our_timing}, and bgolly {golly_timing}")
        print(
            f"| {path.name.partition('.')[0]} | {count} | {limit_mb} | {golly_timing.seconds:.1f}"
            f" | {our_timing.seconds:.1f} | {golly_timing.seconds / our_timing.seconds:.1f} |",
            flush=True,
        )
        meets_targets &= our_timing.seconds <= golly_timing.seconds
    return 0 if meets_targets else 1


if __name__ == "__main__":
    sys.exit(main())
