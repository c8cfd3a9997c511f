"""The @TREE of a rule file: a decision diagram that branches on one cell per level."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...errors import ParseError, add_line_context, quote_text
from ...geometry import Cell
from ...runtime.arrays import Array
from ...runtime.progress import iter_with_checkpoints
from ..transition import MAX_STATES

# The tree branches on the neighbours in this order, and on the centre cell last.
_VON_NEUMANN_OFFSETS = (0, -1), (-1, 0), (1, 0), (0, 1)
_OFFSETS_BY_NEIGHBOUR_COUNT = {
    4: _VON_NEUMANN_OFFSETS,
    8: ((-1, -1), (1, -1), (-1, 1), (1, 1), *_VON_NEUMANN_OFFSETS),
}
_SETTING_KEYS = "num_states", "num_neighbors", "num_nodes"


class RuleTree(NamedTuple):
    state_count: int
    offsets: tuple[Cell, ...]
    # An entry is the next node or, at depth 1, the next state. The root is the last node.
    nodes: Array  # int32 [nodes, states]

    def compute_next_state(self, state: int, neighbours: Sequence[int]) -> int:
        node = -1
        for cell in *neighbours, state:
            node = int(self.nodes[node, cell])
        return node


def parse_tree(lines: Iterable[tuple[int, str]]) -> RuleTree:
    """Parse a @TREE from (line number, text) pairs without comments."""
    settings: dict[str, int] = {}
    depths: list[int] = []
    nodes: list[list[int]] = []
    for line_number, line in iter_with_checkpoints(lines):
        with add_line_context(line_number):
            setting_match = re.fullmatch(r"(\w+)\s*=\s*([0-9]{1,9})", line)
            if setting_match and setting_match[1] in _SETTING_KEYS and not nodes:
                settings[setting_match[1]] = int(setting_match[2])
                continue
            state_count = _validate_settings(settings)[0]
            tokens = line.split()
            if len(tokens) != state_count + 1 or not all(
                map(re.compile(r"[0-9]{1,9}").fullmatch, tokens)
            ):
                raise ParseError(
                    f"expected a depth and {state_count} numbers, got {quote_text(line)}"
                )
            depth, *children = map(int, tokens)
            if depth == 1 and max(children) >= state_count:
                raise ParseError(f"{max(children)} is not a state below {state_count}")
            if depth != 1 and any(
                child >= len(depths) or depths[child] != depth - 1 for child in children
            ):
                raise ParseError("a node may refer only to earlier nodes, one depth below it")
            depths.append(depth)
            nodes.append(children)
    state_count, neighbour_count, node_count = _validate_settings(settings)
    if len(nodes) != node_count or depths[-1:] != [neighbour_count + 1]:
        raise ParseError(
            f"the tree must have {node_count:,} nodes, and end with one of depth"
            f" {neighbour_count + 1}: it may be truncated"
        )
    return RuleTree(
        state_count, _OFFSETS_BY_NEIGHBOUR_COUNT[neighbour_count], np.array(nodes, np.int32)
    )


def _validate_settings(settings: dict[str, int]) -> tuple[int, int, int]:
    if len(settings) < len(_SETTING_KEYS):
        raise ParseError(f"the tree must declare {', '.join(_SETTING_KEYS)} before its nodes")
    state_count, neighbour_count, node_count = (settings[name] for name in _SETTING_KEYS)
    if not 2 <= state_count <= MAX_STATES or neighbour_count not in _OFFSETS_BY_NEIGHBOUR_COUNT:
        raise ParseError(f"a tree has from 2 to {MAX_STATES} states, and 4 or 8 neighbors")
    return state_count, neighbour_count, node_count
