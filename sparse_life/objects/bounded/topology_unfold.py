"""Unfolding of a board with joined edges into adjacent copies, so that no object is split."""

import operator
from collections.abc import Iterator
from functools import reduce
from itertools import product
from typing import NamedTuple

from ...geometry import Box, create_centred_box
from ...rules.topology import (
    CrossSurface,
    KleinBottle,
    Plane,
    ShiftedTorus,
    Sphere,
    Topology,
    Torus,
)
from ...states import States
from ..orientation import Orientation

_IDENTITY_ORIENTATION = Orientation(False, 0)
_FLIPPED_X = Orientation(True, 0)
_FLIPPED_Y = Orientation(True, 2)
_CLOCKWISE = Orientation(False, 1)
_ANTICLOCKWISE = Orientation(False, 3)


class _BoardTransform(NamedTuple):
    """The transform to a copy of the board: `orientation` about (0, 0), then a translation."""

    orientation: Orientation
    dx: int
    dy: int

    def apply_transform(self, states: States) -> States:
        return self.orientation.transform_cells(states).translate(self.dx, self.dy)

    def apply_inverse(self, states: States) -> States:
        is_flipped, quarter_turns = self.orientation
        inverse_orientation = self.orientation if is_flipped else Orientation(False, -quarter_turns)
        return inverse_orientation.transform_cells(states.translate(-self.dx, -self.dy))


def _iter_board_transforms(topology: Topology) -> Iterator[_BoardTransform]:
    """Yield the transforms to the board itself and to its copies beyond the joined edges."""
    width, height = topology.width, topology.height
    mirror_x, mirror_y = topology.mirror_cell((0, 0))
    if isinstance(topology, Plane | Sphere | CrossSurface):
        yield _BoardTransform(_IDENTITY_ORIENTATION, 0, 0)
    if isinstance(topology, Sphere):
        for doubled_edge_coordinate in mirror_x - width, mirror_x + width:
            yield _BoardTransform(_ANTICLOCKWISE, 0, doubled_edge_coordinate)
            yield _BoardTransform(_CLOCKWISE, doubled_edge_coordinate, 0)
    elif isinstance(topology, CrossSurface):
        for direction in -1, 1:
            yield _BoardTransform(_FLIPPED_X, mirror_x, direction * height)
            yield _BoardTransform(_FLIPPED_Y, direction * width, mirror_y)
    elif not isinstance(topology, Plane):
        for column, row in product(*(range(-2, 3) if side else [0] for side in (width, height))):
            dx, dy = column * width, row * height
            if isinstance(topology, KleinBottle) and topology.reverses_x and row % 2:
                yield _BoardTransform(_FLIPPED_X, dx + mirror_x - topology.shift, dy)
            elif isinstance(topology, KleinBottle) and not topology.reverses_x and column % 2:
                yield _BoardTransform(_FLIPPED_Y, dx, dy + mirror_y - topology.shift)
            elif isinstance(topology, ShiftedTorus):
                yield _BoardTransform(
                    _IDENTITY_ORIENTATION,
                    dx - row * topology.shift_x,
                    dy - column * topology.shift_y,
                )
            else:
                yield _BoardTransform(_IDENTITY_ORIENTATION, dx, dy)


def _crop_to_board(states: States, topology: Topology, margin: int = 0) -> States:
    """Return the cells of `states` that are on the board, or within `margin` cells of it."""
    padded_plane = Plane(
        *(side and side + 2 * margin for side in (topology.width, topology.height))
    )
    clipped_box = states.bounds and padded_plane.clip_box(states.bounds)
    return states.crop(clipped_box) if clipped_box else States()


def unfold_states(states: States, topology: Topology, margin: int) -> States:
    """Return `states` with its copies up to `margin` cells beyond the joined edges."""
    if isinstance(topology, Plane):
        return states
    copies = (
        _crop_to_board(transform.apply_transform(states), topology, margin)
        for transform in _iter_board_transforms(topology)
    )
    return reduce(operator.or_, copies)


def wrap_adjacent_states(states: States, topology: Topology) -> States:
    """Wrap cells beyond a joined edge onto the board. Cells beyond other edges are unchanged."""
    if isinstance(topology, Plane):
        return states
    wrapped_states = States()
    remaining_states = states
    for transform in _iter_board_transforms(topology):
        wrapped_subset = _crop_to_board(transform.apply_inverse(remaining_states), topology)
        wrapped_states = wrapped_states | wrapped_subset
        remaining_states = remaining_states - transform.apply_transform(wrapped_subset).occupied
    return wrapped_states | remaining_states


def wrap_states(states: States, topology: Topology) -> States:
    """Wrap `states` as `wrap_adjacent_states` does, but from any distance on a torus."""
    if isinstance(topology, Torus) and (box := states.bounds):
        x, y = topology.wrap_cell((box.x, box.y))
        states = states.translate(x - box.x, y - box.y)
    return wrap_adjacent_states(states, topology)


def compute_canonical_corner_box(
    topology: Topology, width: int, height: int, corner_bounds: Box
) -> Box | None:
    """Return the range of top-left corners that counts each box once on an unfolded board.

    The boxes are `width` by `height`, and `corner_bounds` contains their corners. Return None if
    such a box is larger than the board.
    """
    if width > (topology.width or width) or height > (topology.height or height):
        return None
    # A box that crosses a side also crosses the top or the bottom.
    if isinstance(topology, Sphere):
        x, y, side, _ = create_centred_box(topology.width, topology.height)
        return Box(x, y - height + 1, side - width + 1, side + height - 1)
    return topology.clip_box(corner_bounds)
