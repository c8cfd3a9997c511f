"""Pattern objects for Golly's scripts: `pattern("3o!")(5, 0, rcw)[1].put()`.

The public names, including the lower-case class names, are those of Golly's package `glife`.
"""

# ruff: noqa: F401, N801, N803
import sys  # `from glife import *` exports `sys`, `time` and `golly`.
import time
from collections.abc import Sequence
from typing import Any

from sparse_life.rules.files.search_path import find_golly_directories as _find_golly_directories
from sparse_life.scripts.golly.cell_lists import split_cell_list as _split_cell_list

type _Matrix = tuple[int, int, int, int]
type _Transform = tuple[int, int, _Matrix]

golly: Any = sys.modules["golly"]
# Submodules that this package lacks, such as RuleTree, are imported from an installed Golly.
__path__ += (
    str(root / "Scripts/Python/glife") for root in _find_golly_directories("Scripts/Python")
)

inside = left_right = clockwise = 0
outside = top_bottom = up_down = anticlockwise = 1
draw = "Draw"
pick = "Pick"
select = "Select"
move = "Move"
zoomin = "Zoom In"
zoomout = "Zoom Out"

identity = (1, 0, 0, 1)
flip = (-1, 0, 0, -1)
flip_x = (-1, 0, 0, 1)
flip_y = (1, 0, 0, -1)
swap_xy = (0, 1, 1, 0)
swap_xy_flip = (0, -1, -1, 0)
rcw = (0, -1, 1, 0)
rccw = (0, 1, -1, 0)


class rect(list[int]):
    """A list [x, y, width, height] or [], with an attribute for each value and each edge."""

    def __init__(self, R: Sequence[int] = ()) -> None:
        super().__init__(R)
        self.empty = not self
        if self.empty:
            return
        if len(self) != 4:
            raise TypeError(f"a rect must be [] or [x, y, width, height], got {len(self)} values")
        self.x, self.y, self.wd, self.ht = self.left, self.top, self.width, self.height = self
        if min(self.wd, self.ht) <= 0:
            raise ValueError(
                f"a rect's width and height must be positive, got {self.wd} and {self.ht}"
            )
        self.right, self.bottom = self.x + self.wd - 1, self.y + self.ht - 1

    def visible(self) -> Any:
        return golly.visrect([self.x, self.y, self.wd, self.ht])


class pattern(list[int]):
    """A cell list with operators: `+` joins, a call transforms, and `[n]` advances n generations.

    `P` is a cell list, or a string of RLE or plaintext. A string's cells are transformed by the
    matrix `A` and translated by (`x0`, `y0`).
    """

    def __init__(
        self, P: list[int] | str | None = None, x0: int = 0, y0: int = 0, A: _Matrix = identity
    ) -> None:
        if not isinstance(P, list | str | None):
            raise TypeError(f"a pattern requires a list or a string, got {type(P).__name__}")
        super().__init__(golly.parse(P, x0, y0, *A) if isinstance(P, str) else P or ())
        self._generations = {0: self}

    def __add__(self, other: Any) -> Any:
        return pattern(golly.join(self, other))

    def __getitem__(self, generations: Any) -> Any:
        return self.evolve(generations)

    def __call__(self, x: int, y: int, A: _Matrix = identity) -> pattern:
        """Return the pattern transformed by the matrix `A`, then translated by (`x`, `y`)."""
        return pattern(golly.transform(self, x, y, *A))

    def translate(self, x: int, y: int) -> pattern:
        return self(x, y)

    def apply(self, A: _Matrix) -> pattern:
        return self(0, 0, A)

    def evolve(self, N: int) -> pattern:
        """Return the pattern after `N` generations, computed from the nearest cached generation."""
        if N < 0:
            raise ValueError(f"the generation count must not be negative, got {N}")
        if N not in self._generations:
            nearest_generation = max(
                generation for generation in self._generations if generation < N
            )
            self._generations[N] = pattern(
                golly.evolve(self._generations[nearest_generation], N - nearest_generation)
            )
        return self._generations[N]

    def put(self, x: int = 0, y: int = 0, A: _Matrix = identity) -> None:
        golly.putcells(self, x, y, *A)

    def display(
        self, title: str = "untitled", x: int = 0, y: int = 0, A: _Matrix = identity
    ) -> None:
        """Replace the board with this pattern, name it `title`, and fit it in the view."""
        golly.new(title)
        self.put(x, y, A)
        golly.fit()

    def save(self, fn: str, desc: str | None = None) -> None:
        golly.store(self, fn)


def compose(first: _Transform, second: _Transform) -> _Transform:
    """Return the (x, y, matrix) that applies the transform `first` and then `second`."""
    x, y, (a, b, c, d) = first
    dx, dy, matrix = second
    x, y = golly.transform([x, y], dx, dy, *matrix)
    a, c, b, d = golly.transform([a, c, b, d], 0, 0, *matrix)
    return x, y, (a, b, c, d)


def rule(text: str = "B3/S23") -> None:
    golly.setrule(text)


def description(text: str) -> None:
    print("\n".join(f"#D {line}" for line in text.split("\n")))


def load(name: str) -> pattern:
    return pattern(golly.load(name))


def getminbox(cells: list[int]) -> rect:
    xs, ys, _ = _split_cell_list(cells)
    return rect([min(xs), min(ys), max(xs) - min(xs) + 1, max(ys) - min(ys) + 1])


def validint(text: str) -> bool:
    digits = text.replace(",", "")
    return digits[digits.startswith(("+", "-")) :].isdigit()


def getposint() -> tuple[int, int]:
    x, y = golly.getpos()
    return int(x), int(y)


def setposint(x: int, y: int) -> None:
    golly.setpos(str(x), str(y))


def getstring(prompt: str) -> Any:
    return golly.getstring(prompt)
