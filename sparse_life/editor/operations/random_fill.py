"""Generating random cells in a box, with an optional symmetry."""

from collections.abc import Callable

import numpy as np

from ...errors import (
    ArgumentError,
    LimitError,
)
from ...geometry import Box, create_centred_box
from ...pattern import Pattern
from ...runtime.arrays import Array
from ...values.formatters import format_integer

NO_SYMMETRY = "None"
# The generators of each symmetry group. Applying them in this order produces the whole group.
SYMMETRIES: dict[str, list[Callable[[Array], Array]]] = {
    NO_SYMMETRY: [],
    "Left and right mirrored": [np.fliplr],
    "Top and bottom mirrored": [np.flipud],
    "Both mirrored": [np.fliplr, np.flipud],
    "Half turn": [np.flip],
    "Quarter turn": [np.flip, np.rot90],
    "Diagonal": [np.transpose],
    "Both diagonals": [np.transpose, np.flip],
    "All eight ways": [np.fliplr, np.flipud, np.transpose],
}

_MAX_SYMMETRIC_FILL_SIZE = 4096


def validate_fill(box: Box, symmetry: str) -> None:
    if symmetry != NO_SYMMETRY and max(box[2:]) > _MAX_SYMMETRIC_FILL_SIZE:
        raise LimitError(
            f"a symmetric fill is limited to {_MAX_SYMMETRIC_FILL_SIZE:,} cells per side,"
            f" got {format_integer(max(box[2:]))}"
        )
    if box.width != box.height and {np.rot90, np.transpose} & {*SYMMETRIES[symmetry]}:
        raise ArgumentError(
            f"the symmetry '{symmetry}' needs a square, got {box.width} by {box.height}"
        )


def generate_random_cells(box: Box, density: float, seed: int, symmetry: str) -> Pattern:
    validate_fill(box, symmetry)
    soup = Pattern.soup(box.width, box.height, density, seed=seed)
    soup_box = create_centred_box(*box[2:])
    if symmetry == NO_SYMMETRY:
        return soup.translate(box.x - soup_box.x, box.y - soup_box.y)
    # Each cell copies the cell with the lowest index in its orbit under the symmetry.
    source_indices = np.arange(box.width * box.height, dtype=np.int32).reshape(
        box.height, box.width
    )
    for transform in SYMMETRIES[symmetry]:
        source_indices = np.minimum(source_indices, transform(source_indices))
    return Pattern.from_array(soup.to_array(soup_box).take(source_indices), box.x, box.y)
