"""Golly's macrocell format: a quadtree with 8x8 leaves, one distinct node per line."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from ..errors import LimitError, LineError, add_line_context, quote_text
from ..kernels.store.nodes import LEAF_LEVEL, LEAF_SIDE
from ..kernels.text import macrocell
from ..kernels.text.macrocell import FILE_LEAF_LEVEL, FILE_LEAF_SIDE, MAX_LINE_BYTES, FileNodes
from ..pattern import Pattern, create_pattern
from ..quadtree import algebra, convert, multistate, serialisation
from ..quadtree.tree import MIN_LEVEL, Tree
from ..runtime.arrays import Array
from ..runtime.memory import suspend_memory_limit
from ..runtime.progress import run_checkpoint
from ..simulation import Simulation
from ..states import create_states
from ..values.limits import MAX_COORDINATE_EXPONENT
from . import golly_compatibility
from .header import (
    Header,
    ReadResult,
    WriteWarnings,
    format_tagged_rule_lines,
    iter_header_lines,
    iter_numbered_matches,
)
from .options import ReadOptions

ROOT_CENTRE = (0, 1)  # The first cell of the root's south-east quadrant in Golly.

_LINES_PER_CHUNK = 1 << 12
_SIGNATURE_REGEX = re.compile(r"(?:(?![ \t]*+[#!]).*+\n){0,100}?\s*+\[M2\].*\n")
_HASH_LINE_REGEX = re.compile(r"\n[ \t]*+(#.*)")
_ERROR_MESSAGES = {
    macrocell.BAD_LEAF: "expected a leaf: at most 8 rows of at most 8 '.' and '*', ended by '$'",
    macrocell.BAD_NODE: "expected a leaf, or a level and four node numbers",
    macrocell.UNDEFINED_NODE: "a node may refer only to nodes on earlier lines",
    macrocell.WRONG_LEVEL: "a node's quadrants must be one level below it",
    macrocell.INVALID_STATE: "a cell has a state that this rule does not have",
}


def read_macrocell(text: str, options: ReadOptions) -> ReadResult | None:
    """Read macrocell, which may follow prose. Return None for other `text`."""
    signature = _SIGNATURE_REGEX.match(text)
    if not signature:
        return None
    header = _read_header(text, options)
    data = np.frombuffer(text.encode("ascii", "replace"), np.uint8)[signature.end() :]
    nodes = _read_nodes(text, signature, data, header.rule.states, plane_index=0)
    if nodes.levels[-1] > MAX_COORDINATE_EXPONENT:
        raise LimitError(f"the tree is deeper than the limit of {MAX_COORDINATE_EXPONENT} levels")
    if "\n#FRAME" in text:
        header.record_data_loss("only the last frame of Golly's recorded timeline was read")
    elif _has_unused_nodes(nodes):
        header.record_data_loss(
            "the last node does not use all the others: the file may be truncated"
        )
    planes = [_build_pattern(nodes)]
    for plane_index in range(1, int(nodes.children[nodes.levels == 1].max(initial=0)).bit_length()):
        planes.append(
            _build_pattern(_read_nodes(text, signature, data, header.rule.states, plane_index))
        )
    return header.build_result(create_states(planes).translate(*ROOT_CENTRE))


def _read_nodes(
    text: str, signature: re.Match[str], data: Array, state_count: int, plane_index: int
) -> FileNodes:
    """Parse the nodes in `data`, the bytes after `signature`, for bit plane `plane_index`."""
    max_node_count = text.count("\n") + 1
    nodes = FileNodes(
        np.zeros(max_node_count, "i4"),
        np.zeros((max_node_count, 4), "i4"),
        np.zeros(max_node_count, "u8"),
    )
    status, root, line_count = macrocell.parse_nodes(data, nodes, state_count, plane_index)
    if status != macrocell.DONE:
        index = signature[0].count("\n") + line_count
        line = text.split("\n", index + 1)[index].strip()
        raise LineError(index + 1, f"{_ERROR_MESSAGES[status]}: {quote_text(line)}")
    return FileNodes(*(array[: root + 1] for array in nodes))


def _read_header(text: str, options: ReadOptions) -> Header:
    header = Header(options)
    # A match starts at the newline that ends the previous line.
    for line_number, match in iter_numbered_matches(_HASH_LINE_REGEX, text, first_line_number=2):
        line = match[1].rstrip()
        with add_line_context(line_number):
            if re.match(r"#R\s", line):
                header.read_rule(line[2:].strip())
            elif re.match(r"#G\s", line):
                header.read_generation(line[2:].strip().replace(",", ""))
            elif not line.startswith("#FRAME"):
                header.read_line(line)
    return header


def _has_unused_nodes(nodes: FileNodes) -> bool:
    is_referenced = np.zeros(len(nodes.levels), np.bool_)
    is_referenced[nodes.children[nodes.levels > 1]] = True
    return not is_referenced[1:-1].all()


def _build_pattern(nodes: FileNodes) -> Pattern:
    """Build the pattern of the file's last node, centred on (0, 0)."""
    level = int(nodes.levels[-1])
    if level < MIN_LEVEL:
        rows = (
            _assemble_leaf_rows(nodes, np.array([-1]))
            if level == LEAF_LEVEL
            else nodes.cells[-1:].view("u1")
        )
        origin = -(1 << level >> 1)
        return Pattern.from_array(convert.unpack_rows(rows.ravel()), origin, origin)

    # Number each level's nodes from 1, in the file's order.
    level_order = np.argsort(nodes.levels, kind="stable")
    starts = np.searchsorted(nodes.levels[level_order], np.arange(LEAF_LEVEL, level + 2))
    levels = [np.append(0, level_order[start:end]) for start, end in pairwise(starts)]
    index_in_level = np.zeros(len(nodes.levels), np.int32)
    for node_indices in levels:
        index_in_level[node_indices] = np.arange(len(node_indices))
    branches = [index_in_level[nodes.children[node_indices]] for node_indices in levels[1:]]
    tree = serialisation.deserialise_tree(
        serialisation.SerialisedTree(_assemble_leaf_rows(nodes, levels[0]), branches, 0, 0)
    )
    return create_pattern(tree.trim_margins())


def _assemble_leaf_rows(nodes: FileNodes, node_indices: Array) -> Array:
    """Return the rows of the 16x16 nodes at `node_indices`, each built from four 8x8 leaves."""
    octets = (
        nodes.cells[nodes.children[node_indices]].view(np.uint8).reshape(-1, 2, 2, FILE_LEAF_SIDE)
    )
    return np.ascontiguousarray(octets.swapaxes(-1, -2)).view(np.uint16).reshape(-1, LEAF_SIDE)


def validate_simulation(simulation: Simulation) -> WriteWarnings:
    warnings = golly_compatibility.list_rule_warnings(simulation.rule)
    if not (warnings or golly_compatibility.can_open_macrocell(simulation.rule)):
        warnings.append(
            f"Golly cannot open macrocell under {simulation.rule}, though it opens .rle"
        )
    return WriteWarnings([], warnings)


def encode_simulation(simulation: Simulation) -> Iterator[bytes]:
    lines = ["[M2] (Sparse Life)", f"#R {simulation.rule.golly_rulestring}"]
    if simulation.generation:
        lines.append(f"#G {simulation.generation}")
    lines += iter_header_lines(simulation)
    lines += format_tagged_rule_lines(simulation)
    yield "\n".join([*lines, ""]).encode(errors="replace")
    if not simulation.states:
        return
    with suspend_memory_limit():
        planes = [
            algebra.recentre_tree(plane.tree, *ROOT_CENTRE).trim_margins()
            for plane in simulation.states.planes
        ]
    # Golly's RuleLoader reads only the multistate form, even for a two-state rule file.
    is_two_state = simulation.rule.states == 2 and not simulation.rule.transition.file_text
    yield from (
        _write_two_state_nodes(planes[0]) if is_two_state else _write_multistate_nodes(planes)
    )


def _write_two_state_nodes(centred_tree: Tree) -> Iterator[bytes]:
    tree = serialisation.serialise_tree(centred_tree)
    octets = tree.leaves.view(np.uint8).reshape(-1, 2, FILE_LEAF_SIDE, 2).swapaxes(-1, -2)
    squares = np.ascontiguousarray(octets).view(np.uint64).ravel()
    squares, square_indices = np.unique(squares, return_inverse=True)
    levels = [square_indices.reshape(-1, 4), *tree.branches]
    total_count = len(squares) + sum(map(len, levels))
    yield from _write_lines(macrocell.write_leaves, squares[1:], 0, total_count)
    yield from _write_branches(levels, FILE_LEAF_LEVEL + 1, len(squares) - 1, total_count)


def _write_multistate_nodes(planes: list[Tree]) -> Iterator[bytes]:
    """Yield the multistate form, in which a level 1 node lists the states of four cells."""
    with suspend_memory_limit():
        tree = serialisation.serialise_tree(multistate.convert_to_bytes(planes))
    blocks = tree.leaves.view(np.uint8)[:, :LEAF_SIDE]
    squares, square_indices = np.unique(
        np.ascontiguousarray(blocks).reshape(-1, 4).view(np.uint32).ravel(), return_inverse=True
    )
    levels: list[Array] = [
        squares.view(np.uint8).reshape(-1, 4).astype(np.int32),
        square_indices.reshape(-1, 4),
        *tree.branches,
    ]
    yield from _write_branches(levels, 1, 0, sum(map(len, levels)))


def _write_branches(
    levels: list[Array], min_level: int, written_count: int, total_count: int
) -> Iterator[bytes]:
    """Yield the lines of `levels`, the first of which is `min_level`.

    `written_count` nodes precede them in the file. `total_count` is the number of nodes in the
    file, for progress reports.
    """
    child_offset = 0
    for level, children in enumerate(levels, min_level):
        node_numbers = np.where(children[1:] == 0, 0, children[1:] + child_offset)
        write_level = partial(macrocell.write_branches, level)
        yield from _write_lines(
            write_level, node_numbers.astype(np.int64), written_count, total_count
        )
        child_offset = written_count
        written_count = written_count + len(node_numbers)


def _write_lines(
    write_nodes: Callable[[Array, Array], int], nodes: Array, written_count: int, total_count: int
) -> Iterator[bytes]:
    text = np.empty(min(len(nodes), _LINES_PER_CHUNK) * MAX_LINE_BYTES, np.uint8)
    for start in range(0, len(nodes), _LINES_PER_CHUNK):
        run_checkpoint((written_count + start) / total_count)
        yield text[: write_nodes(nodes[start : start + _LINES_PER_CHUNK], text)].tobytes()
