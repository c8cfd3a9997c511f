"""Cells and rectangles. x increases to the right and y downward; both are unbounded ints."""

from typing import NamedTuple

type Cell = tuple[int, int]


class Box(NamedTuple):
    """A rectangle of cells, as a named tuple.

    Attributes:
        x: The leftmost column.
        y: The top row.
        width: The number of columns.
        height: The number of rows.
    """

    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        """The exclusive upper bound of x.

        :meta private:
        """
        return self.x + self.width

    @property
    def bottom(self) -> int:
        """The exclusive upper bound of y.

        :meta private:
        """
        return self.y + self.height

    def intersection(self, other: Box) -> Box | None:
        """Return the overlap with `other`, or None if the boxes are disjoint.

        :meta private:
        """
        x, y = max(self.x, other.x), max(self.y, other.y)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Box(x, y, right - x, bottom - y) if x < right and y < bottom else None

    def union(self, other: Box) -> Box:
        """Return the smallest box that encloses this box and `other`.

        :meta private:
        """
        x, y = min(self.x, other.x), min(self.y, other.y)
        return Box(x, y, max(self.right, other.right) - x, max(self.bottom, other.bottom) - y)

    def with_margin(self, margin: int) -> Box:
        """Return the box expanded by `margin` cells on every side.

        :meta private:
        """
        return Box(
            self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin
        )

    def contains_box(self, other: Box) -> bool:
        """Return True if `other` is non-empty and inside this box.

        :meta private:
        """
        x, y, width, height = other
        is_within_x_range = self.x <= x < x + width <= self.x + self.width
        return is_within_x_range and self.y <= y < y + height <= self.y + self.height


def compute_line_cells(start: Cell, end: Cell) -> list[Cell]:
    """Return the cells of an 8-connected line from `start` to `end`, inclusive."""
    x, y = start
    dx = end[0] - start[0]
    dy = end[1] - start[1]
    step_count = max(abs(dx), abs(dy), 1)
    return [
        (
            x + (2 * dx * step_index + step_count) // (2 * step_count),
            y + (2 * dy * step_index + step_count) // (2 * step_count),
        )
        for step_index in range(step_count + 1)
    ]


def create_centred_box(width: int, height: int) -> Box:
    """Return the box of a `width` by `height` bounded board, centred as in Golly."""
    return Box(-(width // 2), -(height // 2), width, height)
