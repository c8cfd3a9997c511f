"""Catagolue's soups, whose cells are the SHA-256 digest of their names."""

import hashlib
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from ...errors import ArgumentError, quote_text, quote_value
from ...pattern import Pattern
from ...runtime.arrays import Array

_SOUP_SIDE = 16
_MAX_NAME_LENGTH = 200
_ZERO_BIT_INDEX = _SOUP_SIDE * _SOUP_SIDE  # The index of a zero bit appended to the digest.
# Each of these arrays holds, for each cell, the index of the digest bit that determines it.
_ROW_MAJOR_INDICES = np.arange(_SOUP_SIDE * _SOUP_SIDE).reshape(_SOUP_SIDE, _SOUP_SIDE)
# These two reflect one triangle of the array about the diagonal.
_UPPER_TRIANGLE_INDICES = np.minimum(_ROW_MAJOR_INDICES, _ROW_MAJOR_INDICES.T)
_LOWER_TRIANGLE_INDICES = np.maximum(_ROW_MAJOR_INDICES, _ROW_MAJOR_INDICES.T)
_BLANK_INDICES = np.full_like(_ROW_MAJOR_INDICES, _ZERO_BIT_INDEX)


def _arrange_c2_quadrants(indices: Array) -> list[Array]:
    return [indices[::-1, ::-1], _BLANK_INDICES, _BLANK_INDICES, indices]


def _arrange_c4_quadrants(indices: Array) -> list[Array]:
    return [np.rot90(indices, 2), np.rot90(indices), np.rot90(indices, -1), indices]


def _arrange_d4_quadrants(indices: Array) -> list[Array]:
    return [indices[::-1, ::-1], indices[::-1], indices[:, ::-1], indices]


def _arrange_d2_quadrants(indices: Array) -> list[Array]:
    return [indices[::-1], _BLANK_INDICES, indices, _BLANK_INDICES]


def _arrange_diagonal_quadrants(indices: Array) -> list[Array]:
    return [
        indices[::-1, ::-1],
        _LOWER_TRIANGLE_INDICES[::-1],
        _LOWER_TRIANGLE_INDICES[:, ::-1],
        indices,
    ]


def _arrange_single_quadrant(indices: Array) -> list[Array]:
    return [indices, _BLANK_INDICES, _BLANK_INDICES, _BLANK_INDICES]


# (quadrant function, its index array, overlapping column count, overlapping row count)
_LAYOUT_BY_SYMMETRY: dict[str, tuple[Callable[[Array], list[Array]], Array, int, int]] = {
    "C1": (_arrange_single_quadrant, _ROW_MAJOR_INDICES, 0, 0),
    "C2_1": (_arrange_c2_quadrants, _ROW_MAJOR_INDICES, 1, 1),
    "C2_2": (_arrange_c2_quadrants, _ROW_MAJOR_INDICES, 0, 1),
    "C2_4": (_arrange_c2_quadrants, _ROW_MAJOR_INDICES, 0, 0),
    "C4_1": (_arrange_c4_quadrants, _ROW_MAJOR_INDICES, 1, 1),
    "C4_4": (_arrange_c4_quadrants, _ROW_MAJOR_INDICES, 0, 0),
    "D2_+1": (_arrange_d2_quadrants, _ROW_MAJOR_INDICES, 0, 1),
    "D2_+2": (_arrange_d2_quadrants, _ROW_MAJOR_INDICES, 0, 0),
    "D2_x": (_arrange_single_quadrant, _UPPER_TRIANGLE_INDICES, 0, 0),
    "D4_+1": (_arrange_d4_quadrants, _ROW_MAJOR_INDICES, 1, 1),
    "D4_+2": (_arrange_d4_quadrants, _ROW_MAJOR_INDICES, 0, 1),
    "D4_+4": (_arrange_d4_quadrants, _ROW_MAJOR_INDICES, 0, 0),
    "D4_x1": (_arrange_diagonal_quadrants, _UPPER_TRIANGLE_INDICES, 1, 1),
    "D4_x4": (_arrange_diagonal_quadrants, _UPPER_TRIANGLE_INDICES, 0, 0),
    "D8_1": (_arrange_d4_quadrants, _UPPER_TRIANGLE_INDICES, 1, 1),
    "D8_4": (_arrange_d4_quadrants, _UPPER_TRIANGLE_INDICES, 0, 0),
}
SYMMETRIES = tuple(_LAYOUT_BY_SYMMETRY)

_IGNORED_PREFIX = "@"  # lifelib strips this prefix once before hashing a name.
_UNTRANSPOSED_PREFIX = "l_"  # lifelib transposes the digest of a C2_2 soup with any other prefix.


def validate_symmetry(symmetry: str) -> str:
    symmetries_by_key = {name.lower(): name for name in SYMMETRIES}
    if not isinstance(symmetry, str) or symmetry.lower() not in symmetries_by_key:
        choices = ", ".join(SYMMETRIES)
        raise ArgumentError(
            f"unknown symmetry {quote_text(str(symmetry))}: expected one of {choices}"
        )
    return symmetries_by_key[symmetry.lower()]


def validate_soup_name(name: str, argument_name: str) -> str:
    if not isinstance(name, str) or not name.isprintable() or len(name) > _MAX_NAME_LENGTH:
        raise ArgumentError(
            f"{argument_name} must be a printable string of at most {_MAX_NAME_LENGTH} characters,"
            f" got {quote_value(name)}"
        )
    return name


@cache
def _compute_bit_indices(symmetry: str) -> Array:
    """Return each cell's digest bit index, as [copy, row, column]. The copies are to be ORed."""
    arrange_quadrants, indices, shared_columns, shared_rows = _LAYOUT_BY_SYMMETRY[symmetry]
    copies = np.full((4, 2 * _SOUP_SIDE, 2 * _SOUP_SIDE), _ZERO_BIT_INDEX)
    for quadrant, bit_indices in enumerate(arrange_quadrants(indices)):
        x, y = (
            quadrant % 2 * (_SOUP_SIDE - shared_columns),
            quadrant // 2 * (_SOUP_SIDE - shared_rows),
        )
        copies[quadrant, y : y + _SOUP_SIDE, x : x + _SOUP_SIDE] = bit_indices
    return (
        copies[:1, :_SOUP_SIDE, :_SOUP_SIDE]
        if arrange_quadrants is _arrange_single_quadrant
        else copies
    )


def has_special_prefix(name: str, symmetry: str) -> bool:
    """Return True if the prefix of `name` changes how its soup is generated under `symmetry`."""
    is_untransposed = symmetry == "C2_2" and name.startswith(_UNTRANSPOSED_PREFIX)
    return is_untransposed or name.startswith(_IGNORED_PREFIX)


def generate_soup_cells(names: Iterable[str], symmetry: str) -> Array:
    """Return the cells of the soups with `names`, as a boolean array [soup, row, column]."""
    keys = [name.removeprefix(_IGNORED_PREFIX) for name in names]
    digests = b"".join(hashlib.sha256(key.encode()).digest() + b"\0" for key in keys)
    bits = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(-1, _ZERO_BIT_INDEX + 8)
    if symmetry == "C2_2":
        rows = np.flatnonzero([not key.startswith(_UNTRANSPOSED_PREFIX) for key in keys])
        bits[rows, :_ZERO_BIT_INDEX] = bits[rows][:, _ROW_MAJOR_INDICES.T.ravel()]
    cells: Array = np.bitwise_or.reduce(bits.take(_compute_bit_indices(symmetry), axis=1), axis=1)
    return cells.view(np.bool_)


def named_soup(name: str, symmetry: str = "C1") -> Pattern:
    """Return the soup that Catagolue and `search` generate from `name`.

    Args:
        name: A seed followed by a soup index, of at most 200 printable characters.
        symmetry: One of Catagolue's 16 symmetries, such as "C1", "C2_4" or "D8_1".

    Returns:
        The soup as a `Pattern`.

    Raises:
        ArgumentError: If `name` is invalid or `symmetry` is unknown.

    Example:
        >>> named_soup("k_shared0").population
        132
    """
    name = validate_soup_name(name, "name")
    return Pattern.from_array(generate_soup_cells([name], validate_symmetry(symmetry))[0])
