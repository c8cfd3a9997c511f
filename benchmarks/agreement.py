"""Run every pattern of Debian's `golly` package beside bgolly, and compare every cell's state.

    python benchmarks/agreement.py [WORD]

Each file must agree after 100 generations, or be refused. The exit status is 1 if one differs.
"""

import subprocess
import sys
import tempfile
import warnings
import zipfile
from collections import Counter
from pathlib import Path

from peers import GOLLY_PATTERNS, GOLLY_RULES

from sparse_life import SparseLifeError, States, load

GENERATIONS = 100
# The first algorithm that accepts the file runs it. Macrocell output preserves the position, but
# only some algorithms can write it.
ALGORITHMS = {
    "HashLife": ".mc",
    "Generations": ".mc",
    "RuleLoader": ".mc",
    "Larger than Life": ".rle",
    "QuickLife": ".rle",
}


def move_to_origin(states: States) -> States:
    x, y, _, _ = states.bounds or (0, 0, 0, 0)
    return states.translate(-x, -y)


def compare_with_bgolly(path: Path, scratch_directory: Path) -> str:
    try:
        with warnings.catch_warnings(record=True, action="always") as caught_warnings:
            our_result = load(path).advance(GENERATIONS)
    except SparseLifeError as error:
        print(f"refused {path.name}: {error}")
        return "refused"
    for warning in caught_warnings:
        print(f"warned of {path.name}: {warning.message}")
    rule_directory = GOLLY_RULES
    if zipfile.is_zipfile(path):  # bgolly cannot open zip files.
        with zipfile.ZipFile(path) as archive:
            archive.extractall(scratch_directory)
            path = next(
                scratch_directory / member_name
                for member_name in archive.namelist()
                if member_name.endswith((".rle", ".mc"))
            )
        rule_directory = (
            f"{scratch_directory}/" if list(scratch_directory.glob("*.rule")) else rule_directory
        )

    for algorithm, extension in ALGORITHMS.items():
        result = scratch_directory / f"result{extension}"
        flags = [
            "-a",
            algorithm,
            "-s",
            rule_directory,
            "-m",
            str(our_result.generation),
            "-q",
            "-q",
        ]
        subprocess.run(["bgolly", *flags, "-o", result, path], capture_output=True)
        if result.exists():
            with warnings.catch_warnings(action="ignore"):
                golly_states = load(result).states
            normalise = move_to_origin if extension == ".rle" else lambda states: states
            if normalise(golly_states) == normalise(our_result.states):
                return "agree"
            break
    print(f"DIFFERENT: {path}")
    return "differ"


def main() -> int:
    counts: Counter[str] = Counter()
    for path in sorted(GOLLY_PATTERNS.rglob(f"*{''.join(sys.argv[1:])}*".replace("**", "*"))):
        if path.is_file() and path.suffix not in (".lua", ".py"):
            with tempfile.TemporaryDirectory() as scratch_directory:
                counts[compare_with_bgolly(path, Path(scratch_directory))] += 1
    print(", ".join(f"{counts[outcome]} {outcome}" for outcome in ("agree", "refused", "differ")))
    return 1 if counts["differ"] else 0


if __name__ == "__main__":
    sys.exit(main())
