"""Shared test utilities: pattern literals, Hypothesis strategies and NumPy reference steppers."""

import base64
import csv
import signal
import subprocess
import sys
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import strategies as st

from sparse_life import Simulation, States
from sparse_life.geometry import Box
from sparse_life.rule import as_rule

LARGE_OFFSET = 10**30
RELEASE_1 = Path(__file__).with_name("release_1")
RELEASE_2 = Path(__file__).with_name("release_2")
RELEASE_3 = Path(__file__).with_name("release_3")

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="requires POSIX")


def parse_cells(text, x=0, y=0):
    """Return the live cells of `text`: rows of `.` and `O`, separated by whitespace."""
    rows = enumerate(text.split(), y)
    return {(i, j) for j, row in rows for i, char in enumerate(row, x) if char == "O"}


GLIDER = parse_cells(".O. ..O OOO")
ACORN = parse_cells(".O..... ...O... OO..OOO")


def translate_cells(cells, dx, dy):
    return {(x + dx, y + dy) for x, y in cells}


def step_with_numpy(board, birth, survival, is_wrapping):
    padded = np.pad(board.astype(int), 1, "wrap" if is_wrapping else "constant")
    height, width = board.shape
    neighbour_counts = (
        sum(padded[y : y + height, x : x + width] for y in range(3) for x in range(3)) - board
    )
    return np.where(
        board, np.isin(neighbour_counts, list(survival)), np.isin(neighbour_counts, list(birth))
    )


def step_table_with_numpy(board, table, is_wrapping):
    padded = np.pad(board.astype(int), 1, "wrap" if is_wrapping else "constant")
    height, width = board.shape
    shifted_boards = [padded[y : y + height, x : x + width] for y in range(3) for x in range(3)]
    index = sum(cells << 8 - bit_index for bit_index, cells in enumerate(shifted_boards))
    return np.unpackbits(np.frombuffer(table, np.uint8))[index]


def assert_matches_csv(result, path):
    """Assert that `result` matches the CSV file `path` to twelve digits, except for the version."""
    expected_rows, actual_rows = (
        list(csv.reader(text.splitlines())) for text in (path.read_text(), result.to_csv())
    )
    for expected_row, actual_row in zip(expected_rows, actual_rows, strict=True):
        for column_name, expected, actual in zip(
            expected_rows[0], expected_row, actual_row[: len(expected_row)], strict=True
        ):
            assert (
                column_name == "version"
                or expected == actual
                or float(actual) == pytest.approx(float(expected), 1e-11)
            )


def restore_sigint_handler():
    """Restore the default SIGINT handler in a child process: a background runner ignores it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def run_python(code, **options):
    """Run `code` in a new process, which has a separate node store, and return its output."""
    process = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, **options
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


offsets = st.integers(-200, 200) | st.sampled_from(
    [2**31, -(2**63), 2**64 - 3, LARGE_OFFSET, -LARGE_OFFSET, 2**70]
)
nearby_cell_sets = st.sets(st.tuples(st.integers(-40, 40), st.integers(-40, 40)), max_size=60)
dense_cell_sets = st.sets(
    st.tuples(st.integers(-5, 5), st.integers(-5, 5)), min_size=15, max_size=70
)


def translate_randomly(cell_sets):
    """Return a strategy for the union of one or two `cell_sets`, each at a random offset."""
    cluster = st.builds(translate_cells, cell_sets, offsets, offsets)
    return st.lists(cluster, min_size=1, max_size=2).map(lambda clusters: set().union(*clusters))


def format_counts(counts):
    return "".join(map(str, sorted(counts)))


birth_counts = st.sets(st.integers(1, 8))
survival_counts = st.sets(st.integers(0, 8))
life_like_rules = st.builds(
    lambda birth, survival: f"B{format_counts(birth)}/S{format_counts(survival)}",
    birth_counts,
    survival_counts,
)
truth_tables = st.binary(min_size=64, max_size=64).map(
    lambda data: bytes([data[0] & 127]) + data[1:]
)
OTHER_RULES = ["B2-a/S12", "B3-ej6e/S234i", "B2/S34H", "B13/S012V", "W22"]


def format_map_rule(table):
    return "MAP" + base64.b64encode(table).decode()


rules = (
    st.just("B3/S23")
    | life_like_rules
    | truth_tables.map(format_map_rule)
    | st.sampled_from(OTHER_RULES)
)


def generate_states(rule, seed, height, width):
    """Return a random array of states, biased toward 0 and 1 so that the pattern stays active."""
    generator = np.random.default_rng(seed)
    states = generator.integers(0, rule.states, (height, width))
    return np.where(
        generator.random(states.shape) < 0.7, generator.integers(0, 2, states.shape), states
    )


def generate_simulation(rule, seed, /, **options):
    """Return a random simulation that fills a bounded board, or else overlaps four tiles."""
    rule = as_rule(rule)
    x, y, width, height = rule.topology.clip_box(rule.topology.box or Box(-7, -5, 12, 9))
    return Simulation(
        States.from_array(generate_states(rule, seed, height, width), x, y), rule, **options
    )


SYMMETRIES = [
    (neighbourhood, neighbour_count, symmetry)
    for neighbourhood, neighbour_count, symmetry_names in (
        ("vonNeumann", 4, "rotate4 rotate4reflect reflect_horizontal"),
        ("Moore", 8, "rotate4 rotate8 rotate4reflect rotate8reflect reflect_horizontal"),
        ("hexagonal", 6, "rotate2 rotate3 rotate6 rotate6reflect"),
        ("oneDimensional", 2, "reflect"),
    )
    for symmetry in ("none", "permute", *symmetry_names.split())
]


def generate_rule_table(seed):
    """Return a random rule file with bound and free variables. `seed` selects the symmetry."""
    random = Random(seed)
    (neighbourhood, neighbour_count, symmetry) = SYMMETRIES[seed * 5 % len(SYMMETRIES)]
    state_count = random.randint(2, 5)
    lines = [f"@RULE Random{seed}", "@TABLE", f"n_states:{state_count}"]
    lines += f"neighborhood:{neighbourhood}", f"symmetries:{symmetry}"
    for name in "dcba":
        lines.append(f"var {name}={{{','.join(map(str, random.sample(range(state_count), 2)))}}}")
    lines += (
        f"var any{cell}={{{','.join(map(str, range(state_count)))}}}"
        for cell in range(neighbour_count + 1)
    )
    lines.append(",".join("0" * (neighbour_count + 2)))
    for _ in range(12):
        choices = [*"abcd", *map(str, range(state_count))]
        cells = [
            random.choice(choices) if random.random() < 3 / neighbour_count else f"any{cell_index}"
            for cell_index in range(neighbour_count + 1)
        ]
        outputs = [cell for cell in cells if len(cell) == 1 or symmetry == "none"]
        lines.append(",".join([*cells, random.choice([*outputs, *choices[4:]])]))
    return "\n".join(lines) + "\n"


def finish_seek(editor):
    while editor.player.active_seek:
        editor.player.run_slice()


coordinates = st.integers(-6, 6)
stroke_cell_sets = st.sets(st.tuples(coordinates, coordinates), min_size=1, max_size=40)
boxes = st.builds(Box, coordinates, coordinates, st.integers(1, 9), st.integers(1, 9))
