"""The eight rotations and reflections of a pattern."""

from typing import NamedTuple

from ..geometry import Cell
from ..pattern import Pattern
from ..states import States

_COMPASS_DIRECTIONS = ("NW", "N", "NE"), ("W", "", "E"), ("SW", "S", "SE")


class Orientation(NamedTuple):
    """A reflection by `flip_x` if `flipped`, followed by a rotation by `quarter_turns`."""

    flipped: bool
    quarter_turns: int

    def transform_cells[Cells: (Pattern, States)](self, cells: Cells) -> Cells:
        return (cells.flip_x() if self.flipped else cells).rotate(self.quarter_turns)

    def transform_displacement(self, displacement: Cell) -> Cell:
        return next(iter(self.transform_cells(Pattern([displacement]))))


ORIENTATIONS = [Orientation(flipped, turns) for flipped in (False, True) for turns in range(4)]


def get_compass_direction(displacement: Cell) -> str:
    """Return the compass direction of `displacement`, such as "NE"."""
    dx, dy = ((distance > 0) - (distance < 0) for distance in displacement)
    return _COMPASS_DIRECTIONS[dy + 1][dx + 1]
