"""Board topologies: the size of the board, and how its edges are joined."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from ..errors import ArgumentError, LimitError, ParseError, convert_argument_errors
from ..geometry import Box, Cell, create_centred_box
from ..values.limits import MAX_BOARD_SIDE


@dataclass(frozen=True)
class Topology(ABC):
    """The base class of topologies. A `width` or `height` of 0 is unbounded.

    `str` returns Golly's rulestring suffix, such as `:T64,48`.
    """

    letter: ClassVar[str]
    name: ClassVar[str]

    width: int = 0
    height: int = 0

    @abstractmethod
    def resolve_cell(self, cell: Cell) -> Cell | None:
        """Map `cell`, on or adjacent to the board, onto the board. Return None past a dead edge."""

    @property
    def is_bounded(self) -> bool:
        """True if the board is bounded along at least one axis."""
        return bool(self.width or self.height)

    @property
    def box(self) -> Box | None:
        """The box of the board, or None unless it is bounded along both axes."""
        return create_centred_box(self.width, self.height) if self.width and self.height else None

    def clip_box(self, box: Box) -> Box | None:
        """Return the intersection of `box` with the board, or None if it is empty."""
        board_box = create_centred_box(self.width, self.height)
        x, width = (board_box.x, board_box.width) if self.width else (box.x, box.width)
        y, height = (board_box.y, board_box.height) if self.height else (box.y, box.height)
        return box.intersection(Box(x, y, width, height))

    def wrap_cell(self, cell: Cell) -> Cell:
        return _wrap_coordinate(cell[0], self.width), _wrap_coordinate(cell[1], self.height)

    def get_edge_crossings(self, cell: Cell) -> tuple[int, int]:
        """Return, for each axis, -1 or 1 if `cell` is past the low or high edge, or else 0."""
        (x, y), (wrapped_x, wrapped_y) = cell, self.wrap_cell(cell)
        return (x > wrapped_x) - (x < wrapped_x), (y > wrapped_y) - (y < wrapped_y)

    def mirror_cell(self, cell: Cell) -> Cell:
        """Reflect `cell` through the centre of the board."""
        return self.width % 2 - 1 - cell[0], self.height % 2 - 1 - cell[1]

    @property
    def has_twist_or_shift(self) -> bool:
        """True for every topology except a plane and an unshifted torus."""
        return not isinstance(self, Plane | Torus)

    def __str__(self) -> str:
        return f":{self.letter}{self.width},{self.height}" if self.is_bounded else ""


def _wrap_coordinate(coordinate: int, side: int) -> int:
    return (coordinate + side // 2) % side - side // 2 if side else coordinate


class Plane(Topology):
    """A board outside which every cell is dead."""

    letter = "P"
    name = "plane"

    def resolve_cell(self, cell: Cell) -> Cell | None:
        return cell if self.wrap_cell(cell) == cell else None


class Torus(Topology):
    """A board whose opposite edges are joined."""

    letter = "T"
    name = "torus"

    def resolve_cell(self, cell: Cell) -> Cell | None:
        return self.wrap_cell(cell)


@dataclass(frozen=True)
class ShiftedTorus(Topology):
    """A torus on which a cell that crosses one pair of edges is also shifted along them."""

    letter = "T"
    name = "shifted torus"

    shift_x: int = 0
    shift_y: int = 0

    def resolve_cell(self, cell: Cell) -> Cell | None:
        crossing_x, crossing_y = self.get_edge_crossings(cell)
        return self.wrap_cell(
            (cell[0] + crossing_y * self.shift_x, cell[1] + crossing_x * self.shift_y)
        )

    def __str__(self) -> str:
        x, y = (f"{shift:+}" if shift else "" for shift in (self.shift_x, self.shift_y))
        return f":T{self.width}{x},{self.height}{y}"


@dataclass(frozen=True)
class KleinBottle(Topology):
    """A board on which one pair of edges is joined in reverse, optionally with a shift of 1.

    The direction of the shift matches Golly's behaviour, and not the diagram in its help.
    """

    letter = "K"
    name = "Klein bottle"

    reverses_x: bool = True  # If True, the top and bottom edges are reversed, not the sides.
    shift: int = 0

    def resolve_cell(self, cell: Cell) -> Cell | None:
        x, y = cell
        crossing_x, crossing_y = self.get_edge_crossings(cell)
        mirror_x, mirror_y = self.mirror_cell(cell)
        if self.reverses_x:
            return self.wrap_cell((mirror_x - self.shift if crossing_y else x, y))
        return self.wrap_cell((x, mirror_y - self.shift if crossing_x else y))

    def __str__(self) -> str:
        twist = "*+1" if self.shift else "*"
        x, y = (twist, "") if self.reverses_x else ("", twist)
        return f":K{self.width}{x},{self.height}{y}"


class CrossSurface(Topology):
    """A board with both pairs of edges joined in reverse. A corner cell is its own neighbour."""

    letter = "C"
    name = "cross-surface"

    def resolve_cell(self, cell: Cell) -> Cell | None:
        x, y = cell
        crossing_x, crossing_y = self.get_edge_crossings(cell)
        mirror_x, mirror_y = self.mirror_cell(cell)
        if crossing_x and crossing_y:
            return x - crossing_x, y - crossing_y
        return self.wrap_cell((mirror_x if crossing_y else x, mirror_y if crossing_x else y))


class Sphere(Topology):
    """A square board whose top edge is joined to the left, and bottom edge to the right."""

    letter = "S"
    name = "sphere"

    def resolve_cell(self, cell: Cell) -> Cell | None:
        crossing_x, crossing_y = self.get_edge_crossings(cell)
        x, y = cell[0] - crossing_x, cell[1] - crossing_y
        return (y, x) if bool(crossing_x) != bool(crossing_y) else (x, y)

    def __str__(self) -> str:
        return f":S{self.width}"


UNBOUNDED = Plane()
# The topologies that can be constructed from a size alone.
TOPOLOGIES: tuple[type[Topology], ...] = Torus, Plane, KleinBottle, CrossSurface, Sphere

_SIDE_REGEX = r"(\d{1,30})(\*?)([-+]\d{1,30})?"


def parse_topology(text: str) -> Topology:
    """Parse the text that follows the colon of a rule, such as `T64,48`."""
    match = re.fullmatch(
        rf"([A-Z]){_SIDE_REGEX}(?:,{_SIDE_REGEX})?", "".join(text.upper().split()), re.ASCII
    )
    topology_type = match and next(
        (topology_type for topology_type in TOPOLOGIES if topology_type.letter == match[1]), None
    )
    if not (match and topology_type):
        raise ParseError(
            "expected a board like :T320,320 (torus), :P320,320 (plane), :K320*,320 (Klein bottle),"
            " :C320,320 (cross-surface) or :S320 (sphere)"
        )
    with convert_argument_errors():
        topology = create_topology(topology_type, int(match[2]), int(match[5] or match[2]))
    twists = (bool(match[3]), bool(match[6]))
    shifts = (int(match[4] or 0), int(match[7] or 0))
    sides = topology.width, topology.height
    if topology_type is KleinBottle:
        twisted_axis = 0 if twists[0] else 1
        if (
            all(twists)
            or shifts[1 - twisted_axis]
            or (shifts[twisted_axis] and sides[twisted_axis] % 2)
        ):
            raise ParseError(
                "a Klein bottle has one twisted side, which alone can be shifted, and only if even"
            )
        return KleinBottle(*sides, reverses_x=twists[0], shift=int(any(shifts)))
    if any(twists) or (
        any(shifts) and (topology_type is not Torus or all(shifts) or not topology.box)
    ):
        raise ParseError(
            "only a Klein bottle has a twist, and a torus one shift, if neither of its sides is 0"
        )
    if any(shifts):
        x, y = (
            shift % side if shift > 0 else -(-shift % side)
            for shift, side in zip(shifts, sides, strict=True)
        )
        return ShiftedTorus(*sides, x, y) if x or y else topology
    return topology


def create_topology(topology_type: type[Topology], width: int, height: int) -> Topology:
    if max(width, height) > MAX_BOARD_SIDE:
        raise LimitError(f"a side is limited to {MAX_BOARD_SIDE:,} cells")
    if topology_type not in (Plane, Torus) and not (width and height):
        raise ArgumentError(f"a {topology_type.name} cannot have a side of 0")
    if topology_type is Sphere and width != height:
        raise ArgumentError("a sphere's width and height must be equal")
    return topology_type(width, height) if width or height else UNBOUNDED
