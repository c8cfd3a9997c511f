"""Save a random field in each family, board and format, and have bgolly run the saved file.

    python benchmarks/golly_round_trip.py PATH/TO/bgolly

Give it the bgolly of Golly 5, since 3.3 lacks several families. Each file must give our cells
there, unless saving it warned of Golly. The exit status is 1 otherwise.
"""

import base64
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from agreement import move_to_origin

import sparse_life
from sparse_life import Rule, Simulation, SparseLifeError, States, load, save

GENERATIONS = 7
ALGORITHMS = "QuickLife", "HashLife", "Generations", "Larger than Life", "Super", "RuleLoader"
BOARDS = "", ":T24,21", ":P24,21", ":T0,21", ":T24+3,21", ":K24*,21", ":C24,21", ":S24"
TABLE = """@RULE Ripples
@TABLE
n_states:3
neighborhood:hexagonal
symmetries:rotate6
var a={0,2}
0,1,a,0,0,0,0,1
1,0,0,0,0,0,0,2
"""


def generate_map_rule(cell_count: int, seed: int, has_b0: bool = False) -> str:
    bits = np.random.default_rng(seed).random(1 << cell_count) < 0.4
    bits[0] = has_b0
    return "MAP" + base64.b64encode(np.packbits(bits).tobytes()).decode().rstrip("=")


def iter_rulestrings() -> Iterator[str]:
    without_b0 = ["B3/S23", "B2-a/S12", "B2/S34H", "B13/S012V", "W22"]
    without_b0 += [generate_map_rule(cells, cells) for cells in (9, 7, 5)]
    yield from without_b0
    yield from ("B017/S1", "B0123/S01238", "B02/S3H", "B01/S2V", "B02-a/S1", "W1", "W151")
    yield from (generate_map_rule(cells, seed, True) for cells in (9, 7, 5) for seed in (1, 2, 3))
    yield from (f"{base}{suffix}" for base in without_b0 for suffix in ("History", "Super"))
    yield from ("345/2/4", "12/2-a/3", "34/2/5H", "12/13/5V")
    yield from (f"{generate_map_rule(cells, cells)}/4" for cells in (9, 7, 5))
    yield from ("R2,C0,M1,S5..9,B7..9,NM", "R2,C4,M0,S3..7,B4..5,NN", "R2,C0,M1,S6..99,B7..99,NC")
    yield from ("R2,C0,M1,S6..13,B0..11,NM", "R2,C0,M1,S9..25,B0..9,NM", "R2,C2,S,B0-4,NN")
    yield from (
        f"R2,C2,S2-5,B{min_birth_count}-4,N{shape}"
        for shape in "MNC2BD+X*#H"
        for min_birth_count in (0, 3)
    )
    yield from (
        f"R1,C2,S2-4,B{min_birth_count}-3,N{shape}"
        for shape in ("@5a", "W121202121")
        for min_birth_count in (0, 2)
    )
    yield from ("R1,C2,S2-3,B0-2,NW111101191", "R1,C2,S2-9,B0-2,NW111111111")
    yield from ("WireWorld", TABLE)


def iter_simulations() -> Iterator[Simulation]:
    for seed, rulestring in enumerate(iter_rulestrings()):
        for board in BOARDS:
            try:
                rule = Rule(rulestring).with_topology(Rule(f"B3/S23{board}").topology)
            except SparseLifeError:
                continue
            random = np.random.default_rng(seed)
            states = random.integers(0, 2, (21, 24))
            state_limits = np.where(random.random(states.shape) < 0.1, rule.states, 0)
            for field in (
                states,
                np.maximum(states, (state_limits * random.random(states.shape)) // 1),
            ):
                cells = States.from_array(field, -12, -10)
                yield Simulation(cells, rule, generation=int(field is not states))


def run_in_golly(bgolly_path: str, path: Path, target_generation: int) -> States | None:
    """Run `path` with the first algorithm that accepts it, as Golly's window does."""
    result = path.with_name("result.rle")
    result.unlink(missing_ok=True)
    for algorithm in ALGORITHMS:
        flags = [
            "-a",
            algorithm,
            "-s",
            f"{path.parent}/",
            "-m",
            str(target_generation),
            "-i",
            "1",
            "-q",
            "-q",
        ]
        subprocess.run([bgolly_path, *flags, "-o", result, path], capture_output=True)
        if result.exists():
            # Golly's RLE has no position, so it is read without the board.
            cells = result.read_text().partition("\n")[2]
            return sparse_life.loads(f"x = 0, y = 0, rule = /2/256\n{cells}").states
    return None


def check_round_trip(bgolly_path: str, start: Simulation, path: Path) -> str:
    try:
        with warnings.catch_warnings(record=True, action="always") as caught_warnings:
            save(start, path)
    except SparseLifeError:
        return "cannot hold the states"
    warning_text = " ".join(str(warning.message) for warning in caught_warnings)
    our_result = load(path).advance(GENERATIONS)
    golly_states = run_in_golly(bgolly_path, path, our_result.generation)
    is_equal = golly_states is not None and move_to_origin(golly_states) == move_to_origin(
        our_result.states
    )
    if is_equal:
        return "agree"
    if "Golly cannot" in warning_text or "Golly's" in warning_text:
        return "warned"
    print(f"{'REFUSED' if golly_states is None else 'DIFFERENT'}: {path.suffix} {start.rule}")
    return "wrong"


def main() -> int:
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch_directory:
        for name in "WireWorld", TABLE:  # Golly needs these beside macrocell and Life 1.06.
            rule_file = Rule(name).transition
            Path(scratch_directory, f"{rule_file}.rule").write_text(rule_file.text)
        for start in iter_simulations():
            for extension in ".rle", ".mc", ".lif":
                counts[
                    check_round_trip(
                        sys.argv[1], start, Path(scratch_directory, f"start{extension}")
                    )
                ] += 1
    print(", ".join(f"{count} {name}" for name, count in counts.most_common()))
    return 1 if counts["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
