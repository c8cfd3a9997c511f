"""The @TABLE of a rule file: transitions with variables and symmetries. The first match applies.

Each transition is expanded for every value of its repeated variables and every symmetric variant. A
*row* of the result has a set of states for each cell. The rows are indexed by cell and state as bit
masks, so the AND of a neighbourhood's masks tests 64 rows per word.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from ...errors import LimitError, LineError, ParseError, add_line_context, quote_text
from ...geometry import Cell
from ...runtime.arrays import Array
from ...runtime.progress import iter_with_checkpoints
from ...values.limits import MAX_TABLE_BITS, MAX_TABLE_ROWS
from ..transition import MAX_STATES

_N, _NE, _E, _SE, _S, _SW, _W, _NW = (
    (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)
)  # fmt: skip

# For each neighbourhood: its offsets in the order of a transition, and its valid symmetries.
_NEIGHBOURHOODS = {
    "vonneumann": ((_N, _E, _S, _W), "rotate4 rotate4reflect reflect_horizontal"),
    "moore": (
        (_N, _NE, _E, _SE, _S, _SW, _W, _NW),
        "rotate4 rotate8 rotate4reflect rotate8reflect reflect_horizontal",
    ),
    "hexagonal": ((_N, _E, _SE, _S, _W, _NW), "rotate2 rotate3 rotate6 rotate6reflect"),
    "onedimensional": ((_W, _E), "reflect"),
}
_DESCRIPTOR_KEYS = "n_states", "neighborhood", "symmetries"
_MAX_STATES_WITHOUT_COMMAS = 10


class RuleTable(NamedTuple):
    state_count: int
    offsets: tuple[Cell, ...]
    match_masks: Array  # uint64 [1 + neighbours, states, rows / 64], centre cell first.
    outputs: Array  # uint8 [rows]

    def compute_next_state(self, state: int, neighbours: Sequence[int]) -> int:
        cells = [state, *neighbours]
        mask_words = np.bitwise_and.reduce(self.match_masks[range(len(cells)), cells])
        rows = np.flatnonzero(np.unpackbits(mask_words.view(np.uint8), bitorder="little"))
        return int(self.outputs[rows[0]]) if len(rows) else state


def parse_table(lines: Sequence[tuple[int, str]]) -> RuleTable:
    """Parse a @TABLE as Golly does, from (line number, text) pairs without comments."""
    descriptors: dict[str, tuple[int, str]] = {}
    body_lines: list[tuple[int, str]] = []
    for line_number, line in iter_with_checkpoints(lines):
        key, _, value = (part.strip() for part in line.lower().partition(":"))
        if key not in _DESCRIPTOR_KEYS:
            body_lines.append((line_number, line))
        elif key == "neighborhood" and body_lines and descriptors.get(key, (0, value))[1] != value:
            raise LineError(line_number, "the neighborhood cannot change within a table")
        else:
            descriptors[key] = line_number, value  # The last value applies to the entire table.
    builder = _RuleTableBuilder(descriptors)
    for line_number, line in iter_with_checkpoints(body_lines):
        with add_line_context(line_number):
            builder.parse_line(line)
    return builder.build_table()


def _parse_leading_integer(token: str) -> int | None:
    """Parse the integer that starts `token`. Golly ignores any suffix, as in `2;` or `2]`."""
    match = re.match(r"\+?([0-9]{1,9})(?![0-9])", token)
    return int(match[1]) if match else None


class _RuleTableBuilder:
    def __init__(self, descriptors: dict[str, tuple[int, str]]) -> None:
        """Validate `descriptors`, which maps each of `_DESCRIPTOR_KEYS` to (line number, value)."""
        if missing_keys := [key for key in _DESCRIPTOR_KEYS if key not in descriptors]:
            raise ParseError(f"the table must declare {missing_keys[0]} before its transitions")
        line_number, text = descriptors["n_states"]
        self._state_count = _parse_leading_integer(text) or 0
        if not 2 <= self._state_count <= MAX_STATES:
            raise LineError(line_number, f"n_states must be from 2 to {MAX_STATES}")
        line_number, text = descriptors["neighborhood"]
        if text not in _NEIGHBOURHOODS:
            raise LineError(
                line_number,
                f"the neighborhood {quote_text(text)} is not vonNeumann, Moore, hexagonal or"
                " oneDimensional",
            )
        self._offsets, symmetries = _NEIGHBOURHOODS[text]
        line_number, self._symmetry = descriptors["symmetries"]
        if self._symmetry not in (valid_symmetries := ["none", *symmetries.split(), "permute"]):
            raise LineError(
                line_number, f"the symmetries must be one of {', '.join(valid_symmetries)}"
            )
        self._max_rows = min(MAX_TABLE_ROWS, MAX_TABLE_BITS // self._state_count)
        self._variables: dict[str, bytes] = {}  # One byte per state of each variable.
        # The id of each state set that a transition uses. A singleton's id is its state.
        self._state_set_ids = {bytes([state]): state for state in range(self._state_count)}
        self._rows: list[Array] = []  # Each row has the set ids, followed by the output.
        self._row_count = 0

    def parse_line(self, line: str) -> None:
        if re.match(r"var\s", line, re.IGNORECASE):
            self._parse_variable(line)
            return
        tokens = re.findall(r"[^\s,]+", line)
        length = len(self._offsets) + 2
        is_compact = len(tokens[0] if tokens else "") >= length and line[:length].isdigit()
        if is_compact and "," not in line and self._state_count <= _MAX_STATES_WITHOUT_COMMAS:
            tokens = list(line[:length])
        if any(token.startswith("{") for token in tokens[:length]):
            raise ParseError(
                "a set of states is not allowed in a transition: declare it with `var`"
            )
        if len(tokens) < length:
            raise ParseError(f"a transition needs {length} states, got {quote_text(line)}")
        self._add_transition(tokens[:length])

    def _parse_variable(self, line: str) -> None:
        tokens = re.findall(r"[^\s,={}]+", line)
        if len(tokens) < 3:
            raise ParseError("expected a variable like var a={0,1,2}")
        values = b""
        for token in dict.fromkeys(tokens[2:]):
            values += self._resolve_states(token).translate(None, delete=values)
        self._variables[tokens[1]] = values

    def _resolve_states(self, token: str) -> bytes:
        if token in self._variables:
            return self._variables[token]
        state = _parse_leading_integer(token)
        if state is None or state >= self._state_count:
            raise ParseError(
                f"{quote_text(token)} is neither a variable nor a state below {self._state_count}"
            )
        return bytes([state])

    def _get_state_set_id(self, token: str) -> int:
        return self._state_set_ids.setdefault(
            bytes(sorted(self._resolve_states(token))), len(self._state_set_ids)
        )

    def _add_transition(self, tokens: list[str]) -> None:
        use_counts = Counter(token for token in tokens if token in self._variables)
        bound_variables = [name for name in use_counts if use_counts[name] > 1]
        if (
            tokens[-1] in use_counts
            and tokens[-1] not in bound_variables
            and len(self._resolve_states(tokens[-1])) > 1
        ):
            raise ParseError(f"the output {quote_text(tokens[-1])} is not among the inputs")
        row = [
            -1 - bound_variables.index(token)
            if token in bound_variables
            else self._get_state_set_id(token)
            for token in tokens
        ]
        # Permuting neighbours that have the same state set has no effect, so those are skipped.
        equivalence_classes = tuple(row[1:-1].index(entry) for entry in row[1:-1])
        variants = np.array(row, np.int32)[
            _compute_symmetry_indices(self._symmetry, equivalence_classes)
        ]
        self._row_count += len(variants) * math.prod(
            len(self._variables[name]) for name in bound_variables
        )
        if self._row_count > self._max_rows:
            raise LimitError(
                f"a table with {self._state_count} states is limited to {self._max_rows:,}"
                " transitions, after expanding its variables and symmetries"
            )
        if bound_variables:
            # As in Golly, the alphabetically first variable varies fastest.
            names = sorted(bound_variables, reverse=True)
            values = np.array(list(product(*(self._variables[name] for name in names))), np.int32)
            values = values[:, [names.index(name) for name in bound_variables]]
            variants = np.where(variants < 0, values[:, np.maximum(-1 - variants, 0)], variants)
        self._rows.append(variants.reshape(-1, len(tokens)))

    def build_table(self) -> RuleTable:
        rows = np.concatenate([np.zeros((0, len(self._offsets) + 2), np.int32), *self._rows])
        membership = np.zeros((self._state_count, len(self._state_set_ids)), np.bool_)
        for states, set_id in self._state_set_ids.items():
            membership[list(states), set_id] = True
        match_masks = np.zeros(
            (len(self._offsets) + 1, self._state_count, -(-len(rows) // 64) * 8), np.uint8
        )
        for cell_index, set_ids in enumerate(rows.T[:-1]):
            packed_bits = np.packbits(membership.take(set_ids, axis=1), axis=1, bitorder="little")
            match_masks[cell_index, :, : packed_bits.shape[1]] = packed_bits
        outputs = rows[:, -1].astype(np.uint8)
        return RuleTable(self._state_count, self._offsets, match_masks.view(np.uint64), outputs)


@lru_cache(maxsize=4096)
def _compute_symmetry_indices(symmetry: str, equivalence_classes: tuple[int, ...]) -> Array:
    """Return the indices that reorder a transition into each distinct variant under `symmetry`.

    `equivalence_classes` has, for each neighbour, the index of the first neighbour with the same
    entry.
    """
    size = len(equivalence_classes)
    if symmetry == "permute":
        orderings = _list_distinct_permutations(equivalence_classes)
    else:
        rotation_count = int(match[1]) if (match := re.match(r"rotate(\d)", symmetry)) else 1
        reflections = [(1, 0), (-1, symmetry == "reflect")][: 1 + ("reflect" in symmetry)]
        variants = (
            tuple(
                equivalence_classes[
                    (direction * index + start + rotation * size // rotation_count) % size
                ]
                for index in range(size)
            )
            for direction, start in reflections
            for rotation in range(rotation_count)
        )
        orderings = np.array(list(dict.fromkeys(variants)))
    return np.pad(orderings + 1, ((0, 0), (1, 1)), constant_values=((0, 0), (0, size + 1)))


def _list_distinct_permutations(equivalence_classes: tuple[int, ...]) -> Array:
    """Return the distinct permutations of `equivalence_classes` (values below 8), one per row."""
    orderings = np.array(equivalence_classes)[_list_permutations(len(equivalence_classes))]
    sort_keys = orderings @ 8 ** np.arange(len(equivalence_classes))
    distinct_orderings: Array = orderings[np.unique(sort_keys, return_index=True)[1]]
    return distinct_orderings


@lru_cache
def _list_permutations(size: int) -> Array:
    return np.array(list(permutations(range(size))))
