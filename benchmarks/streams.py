"""Time `auto` on streams of gliders, beside lifelib's StreamLife and our plain HashLife.

    python benchmarks/streams.py FILE:GENERATIONS ...

It needs `pip install python-lifelib`. The exit status is 1 if we are not 1.5 times as fast as it.
"""

import sys
from pathlib import Path

from peers import compile_kernels, time_lifelib, time_sparse_life

from sparse_life.values.parsers import parse_generations

MIN_SPEEDUP = 1.5


def main() -> int:
    compile_kernels()
    print("| Pattern | Generations | lifelib | `hashlife` | `auto` | × lifelib |")
    print("|---|---|--:|--:|--:|--:|")
    meets_targets = True
    for file, _, count in (argument.rpartition(":") for argument in sys.argv[1:]):
        path = Path(file)
        generations = parse_generations(count)
        lifelib_timing = time_lifelib(path, generations, streamlife=True)
        hashlife_timing = time_sparse_life(path, generations, "--engine", "hashlife")
        auto_timing = time_sparse_life(path, generations)
        if not lifelib_timing.population == hashlife_timing.population == auto_timing.population:
            sys.exit(
                f"the populations differ for {file}: {lifelib_timing}, {hashlife_timing},"
                f" {auto_timing}"
            )
        print(
            f"| {path.name.partition('.')[0]} | {count} | {lifelib_timing.seconds:.1f}"
            f" | {hashlife_timing.seconds:.1f} | {auto_timing.seconds:.1f} |"
            f" {lifelib_timing.seconds / auto_timing.seconds:.1f} |",
            flush=True,
        )
        meets_targets &= lifelib_timing.seconds >= MIN_SPEEDUP * auto_timing.seconds
    return 0 if meets_targets else 1


if __name__ == "__main__":
    sys.exit(main())
