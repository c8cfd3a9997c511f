"""Pattern: an immutable set of live cells on an unbounded board."""

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import bitmap, migrations
from .bitmap import EMPTY_BITMAP, Bitmap
from .errors import ArgumentError, LimitError, SparseLifeError, quote_value
from .geometry import Box, Cell
from .kernels.components import label_components
from .kernels.store.nodes import EMPTY_NODE, LEAF_LEVEL, LEAF_SIDE
from .quadtree import algebra, convert, metrics, serialisation, soup
from .quadtree.algebra import SetOperation
from .quadtree.raster import rasterise_tree
from .quadtree.store import BYTES_PER_NODE, node_store
from .quadtree.tile_snapshot import TileSnapshot
from .quadtree.tree import Tree
from .rendering.palette import RenderSource
from .rule import Rule
from .runtime.arrays import Array, add_offset, convert_to_integer_array
from .runtime.completion import create_dir_method
from .runtime.progress import iter_with_checkpoints
from .values.formatters import format_integer
from .values.limits import MAX_ARRAY_AREA, MAX_CENSUS_CELLS, MAX_CENSUS_EXTENT, MAX_LISTED_CELLS
from .values.validation import IntegerLike, as_list, validate_integer
lazy from .rendering.images import NOTEBOOK_IMAGE_SIZE, render_png  # Pillow is slow to import.

# A pattern with larger coordinates is always a tree, whose constructor enforces the limit on them.
_MAX_BITMAP_COORDINATE = 1 << 60
_MAX_COMPONENT_DISTANCE = 16  # The maximum `distance` of `Pattern.components`.
_MAX_BITMAP_TREE_LEVEL = 10  # A tree of a higher level is not converted to a bitmap.
_MAX_BITMAP_TILES = 25  # The maximum number of tiles that one bitmap can overlap.


class Pattern:
    """An immutable set of live cells (x, y), where x increases to the right and y downward.

    It supports the set operators `|`, `&`, `-` and `^`, and `==`, `in` and iteration in row-major
    order. Only iteration, `cells` and `to_array` take time proportional to the number of cells.
    Other operations take time proportional to the number of distinct quadtree nodes, so they are
    fast on regular patterns of billions of cells. Coordinates and counts are exact at any size.

    Args:
        cells: The (x, y) pairs of the live cells.

    Raises:
        ArgumentError: An element of `cells` is not a pair of integers.
        LimitError: A coordinate exceeds the coordinate limit.
    """

    # The cells are stored as a tree, a bitmap or both; each is built lazily from the other. A board
    # that is being displayed, or stepped in a loop, starts as a tile snapshot.
    __slots__ = ("_bitmap", "_bounds", "_population", "_tree", "tile_snapshot")
    __dir__ = create_dir_method(
        "bounds cells components crop flip_x flip_y from_array population rotate soup to_array"
        " translate"
    )

    def __init__(self, cells: Iterable[Cell] = ()) -> None:
        try:
            pairs = [
                (validate_integer(x, "a coordinate"), validate_integer(y, "a coordinate"))
                for x, y in cells
            ]
        except SparseLifeError:
            raise
        except TypeError, ValueError:
            raise ArgumentError("cells must be (x, y) pairs of integers") from None
        xs, ys = (convert_to_integer_array(pair[axis] for pair in pairs) for axis in (0, 1))
        self._set_representation(_create_representation(xs, ys))

    def _set_representation(self, representation: Tree | Bitmap | TileSnapshot) -> None:
        self._tree: Tree | None = None
        self._bitmap: Bitmap | None = None
        self._population: int | None = None
        self._bounds: Box | None = None
        self.tile_snapshot: TileSnapshot | None = None  # Not part of the public API.
        if isinstance(representation, Tree):
            self._tree = representation
        elif isinstance(representation, TileSnapshot):
            self.tile_snapshot = representation
            self._population = representation.population
        elif abs(representation.x) < _MAX_BITMAP_COORDINATE > abs(representation.y):
            self._bitmap = representation
        else:
            self._tree = _convert_bitmap_to_tree(representation)

    @property
    def tree(self) -> Tree:
        """The cells as a quadtree.

        :meta private:
        """
        # Read this before `_tree`: another thread may be building the tree, and then clears it.
        snapshot = self.tile_snapshot
        if self._tree is None:
            self._tree = (
                snapshot.to_tree()
                if snapshot
                else _convert_bitmap_to_tree(self._bitmap or EMPTY_BITMAP)
            )
            self.tile_snapshot = None
        return self._tree

    @property
    def bitmap(self) -> Bitmap | None:
        """The cells as a bitmap, or None if the pattern is too large for one.

        :meta private:
        """
        if self._bitmap is not None:
            return self._bitmap
        snapshot = self.tile_snapshot
        if (
            len(snapshot) <= _MAX_BITMAP_TILES
            if snapshot
            else self.tree.level <= _MAX_BITMAP_TREE_LEVEL
        ):
            box = self.bounds or Box(0, 0, 0, 0)
            if max(box.width, box.height) <= bitmap.MAX_SIDE:
                self._bitmap = bitmap.from_array(self.to_array(box), box.x, box.y)
        return self._bitmap

    @staticmethod
    def from_array(array: ArrayLike, x: IntegerLike = 0, y: IntegerLike = 0) -> Pattern:
        """Create a pattern from the non-zero elements of a two-dimensional array.

        Args:
            array: Numbers or booleans, indexed [row, column]. Masked elements are dead.
            x: The x coordinate of `array[0, 0]`.
            y: The y coordinate of `array[0, 0]`.

        Returns:
            A pattern with a live cell for each non-zero element.

        Raises:
            ArgumentError: `array` is not a two-dimensional numeric array, or contains NaN; or
                `x` or `y` is not an integer.
        """
        cells = as_array(array)
        height, width = cells.shape
        if not cells.size:
            return Pattern()
        if max(height, width) <= bitmap.MAX_SIDE:
            return create_pattern(bitmap.from_array(cells != 0, 0, 0)).translate(x, y)
        padded_cells = np.pad(cells != 0, ((0, 0), (0, -width % LEAF_SIDE)))
        strips = convert.pack_rows(padded_cells.reshape(height, -(-width // LEAF_SIDE), LEAF_SIDE))
        ys, columns = np.nonzero(strips)
        return create_pattern(convert.from_strips(columns, ys, strips[ys, columns])).translate(x, y)

    @staticmethod
    def soup(
        width: IntegerLike, height: IntegerLike, density: float = 0.5, *, seed: int
    ) -> Pattern:
        """Create a random pattern, centred on the origin like a bounded board of the same size.

        Args:
            width: The number of columns.
            height: The number of rows.
            density: The probability that a cell is alive, from 0 to 1.
            seed: The random seed, from 0 to 2**64 - 1.

        Returns:
            The soup. Equal arguments give equal soups.

        Raises:
            ArgumentError: An argument has the wrong type or is out of range.
            LimitError: The area exceeds that of 16,384 by 16,384 cells.
        """
        return create_pattern(soup.generate_soup_tree(width, height, density, seed))

    @staticmethod
    def from_box(box: Box) -> Pattern:
        """Create a pattern in which every cell of `box` is alive.

        :meta private:
        """
        return create_pattern(algebra.create_filled_tree(box, template=Pattern().tree))

    @property
    def population(self) -> int:
        """The number of live cells."""
        if self._bitmap:
            return self._bitmap.bits.bit_count()
        if self._population is None:
            self._population = metrics.compute_population(self.tree)
        return self._population

    @property
    def bounds(self) -> Box | None:
        """The bounding box (x, y, width, height) of the live cells, or None if there are none."""
        if self._bounds is None and self._bitmap:
            self._bounds = Box(*self._bitmap[:4]) if self._bitmap.bits else None
        elif self._bounds is None:
            self._bounds = (
                snapshot.bounds
                if (snapshot := self.tile_snapshot)
                else metrics.compute_bounds(self.tree)
            )
        return self._bounds

    def precompute_metrics(self) -> None:
        """Cache the population and the bounds, so that rendering never acquires a lock.

        :meta private:
        """
        if not self.tile_snapshot and (self._tree is None or self._population is None):
            self._population = metrics.compute_population(self.tree)
        _ = self.bounds

    @property
    def node_bytes(self) -> int:
        """The number of bytes that the pattern occupies in the node store.

        :meta private:
        """
        return metrics.count_distinct_nodes(self.tree) * BYTES_PER_NODE

    def cells(self) -> set[Cell]:
        """Return the coordinates of all live cells.

        Returns:
            A set of (x, y) pairs.

        Raises:
            LimitError: The population exceeds 2**24.
        """
        xs, ys = self.get_coordinates()
        return set(zip(xs.tolist(), ys.tolist(), strict=True))

    def get_coordinates(self) -> tuple[Array, Array]:
        """Return the x coordinates and the y coordinates of the live cells, as two arrays.

        :meta private:
        """
        if self._bitmap:
            return _get_bitmap_coordinates(self._bitmap)
        if self.population > MAX_LISTED_CELLS:
            raise LimitError(
                f"{format_integer(self.population)} cells are too many to list individually;"
                f" the limit is {MAX_LISTED_CELLS:,}"
            )
        return convert.convert_to_cells(self.tree)

    def components(self, distance: int = 1) -> list[Pattern]:
        """Split the pattern into connected components.

        To split it into objects, whatever the gaps within them, use `census`.

        Args:
            distance: The maximum distance on each axis between two connected cells, from 1 to 16.
                With 1 they are adjacent, and with 2 they share a neighbour.

        Returns:
            The components, in row-major order of the top-left corners of their bounding boxes.

        Raises:
            ArgumentError: `distance` is not an integer from 1 to 16.
            LimitError: The population or the extent of the pattern is too large to split.
        """
        distance = validate_integer(distance, "distance")
        if not 1 <= distance <= _MAX_COMPONENT_DISTANCE:
            raise ArgumentError(
                f"distance must be from 1 to {_MAX_COMPONENT_DISTANCE},"
                f" got {format_integer(distance)}"
            )
        if error_message := get_split_error(self):
            raise LimitError(error_message)
        x, y, _, _ = self.bounds or (0, 0, 0, 0)
        xs, ys = (
            coordinates.astype(np.int64) for coordinates in self.translate(-x, -y).get_coordinates()
        )
        sort_order = np.lexsort((xs, ys))
        roots = np.arange(len(xs))
        xs, ys = xs[sort_order], ys[sort_order]
        label_components(xs, ys, distance, roots)
        sort_order = np.argsort(roots, kind="stable")
        groups = np.split(sort_order, np.flatnonzero(np.diff(roots[sort_order], prepend=-1)))[1:]
        groups.sort(key=lambda group: (ys[group[0]], xs[group].min()))
        return [
            create_pattern_from_points(xs[group], ys[group]).translate(x, y)
            for group in iter_with_checkpoints(groups)
        ]

    def to_array(self, box: tuple[int, int, int, int] | None = None) -> NDArray[np.bool_]:
        """Convert a rectangular region to an array.

        Args:
            box: The region, as (x, y, width, height). The default is `bounds`.

        Returns:
            A boolean array, indexed [row, column].

        Raises:
            ArgumentError: `box` is not four integers, or has a negative width or height.
            LimitError: The region is too large for an array.
        """
        x, y, width, height = as_box(box) if box is not None else self.bounds or (0, 0, 0, 0)
        if max(width, LEAF_SIDE) * max(height, LEAF_SIDE) > MAX_ARRAY_AREA:
            raise LimitError(
                f"{format_integer(width)} by {format_integer(height)} cells are too many for an"
                " array; pass a smaller box"
            )
        if self._tree is None and self._bitmap:
            return _extract_bitmap_region(self._bitmap, Box(x, y, width, height))
        if snapshot := self.tile_snapshot:
            return snapshot.rasterise_region(x, y, width, height, 0).astype(np.bool_)
        column, offset_x = divmod(x - self.tree.x, LEAF_SIDE)
        row, offset_y = divmod(y - self.tree.y, LEAF_SIDE)
        column_count, row_count = (
            (offset_x + width) // LEAF_SIDE + 1,
            (offset_y + height) // LEAF_SIDE + 1,
        )
        strips = node_store.get_leaf_rows(
            self.tree.get_node_grid(LEAF_LEVEL, column, row, column_count, row_count)
        ).swapaxes(1, 2)
        cropped_strips = strips.reshape(row_count * LEAF_SIDE, column_count)[
            offset_y : offset_y + height
        ]
        cells = convert.unpack_rows(cropped_strips).reshape(height, column_count * LEAF_SIDE)
        return np.ascontiguousarray(cells[:, offset_x : offset_x + width])

    def render_intensities(
        self, left: int, top: int, width: int, height: int, scale_log2: int
    ) -> Array:
        """Return intensities [height, width] of pixels that are 2^`scale_log2` cells wide.

        `left` and `top` are in pixels, and pixel 0 starts at cell 0. After `precompute_metrics`,
        this method never blocks on an engine.

        :meta private:
        """
        if snapshot := self.tile_snapshot:
            return snapshot.rasterise_region(left, top, width, height, scale_log2)
        _ = self.population  # This stores the node populations that rasterisation reads.
        return rasterise_tree(self.tree, left, top, width, height, scale_log2)

    def translate(self, dx: IntegerLike, dy: IntegerLike) -> Pattern:
        """Translate the pattern.

        Args:
            dx: The offset to the right, in cells.
            dy: The offset downward, in cells.

        Returns:
            A copy in which each cell (x, y) is at (x + dx, y + dy).

        Raises:
            ArgumentError: `dx` or `dy` is not an integer.
            LimitError: A coordinate would exceed the coordinate limit.
        """
        dx, dy = validate_integer(dx, "dx"), validate_integer(dy, "dy")
        if self._tree is None and self._bitmap:
            return create_pattern(self._bitmap.with_offset(dx, dy))
        if snapshot := self.tile_snapshot:
            return create_pattern(snapshot.with_offset(dx, dy))
        translated_pattern = create_pattern(self.tree.with_offset(dx, dy))
        translated_pattern._population = self._population
        translated_pattern._bitmap = self._bitmap and self._bitmap.with_offset(dx, dy)
        return translated_pattern

    def rotate(self, quarter_turns: IntegerLike = 1) -> Pattern:
        """Rotate the pattern clockwise about the cell (0, 0).

        Args:
            quarter_turns: The number of 90-degree rotations. Negative is anticlockwise.

        Returns:
            A rotated copy. One quarter turn maps (x, y) to (-y, x).

        Raises:
            ArgumentError: `quarter_turns` is not an integer.
        """
        rotation_count = validate_integer(quarter_turns, "quarter_turns") % 4
        return self._reflect_axes(
            rotation_count in (1, 3),
            flip_x=rotation_count in (1, 2),
            flip_y=rotation_count in (2, 3),
        )

    def flip_x(self) -> Pattern:
        """Reflect the pattern left to right.

        Returns:
            A copy in which each cell (x, y) is at (-x, y).
        """
        return self._reflect_axes(swap_axes=False, flip_x=True, flip_y=False)

    def flip_y(self) -> Pattern:
        """Reflect the pattern top to bottom.

        Returns:
            A copy in which each cell (x, y) is at (x, -y).
        """
        return self._reflect_axes(swap_axes=False, flip_x=False, flip_y=True)

    def _reflect_axes(self, swap_axes: bool, flip_x: bool, flip_y: bool) -> Pattern:
        if cell_bitmap := self.bitmap:
            return create_pattern(cell_bitmap.reflect_axes(swap_axes, flip_x, flip_y))
        return create_pattern(algebra.reflect_tree(self.tree, swap_axes, flip_x, flip_y))

    def crop(self, box: tuple[int, int, int, int]) -> Pattern:
        """Crop the pattern to a rectangular region.

        Args:
            box: The region, as (x, y, width, height).

        Returns:
            A pattern of the live cells inside `box`, at their original coordinates.

        Raises:
            ArgumentError: `box` is not four integers, or has a negative width or height.
        """
        if self._tree is None and self._bitmap:
            return create_pattern(self._bitmap.crop_to_box(as_box(box)))
        return self & create_pattern(algebra.create_filled_tree(as_box(box), template=self.tree))

    def _apply_operation(self, other: Pattern, operation: SetOperation) -> Pattern:
        if not isinstance(other, Pattern):
            return NotImplemented
        self_bitmap, other_bitmap = (
            (self.bitmap, other.bitmap) if self._bitmap or other._bitmap else (None, None)
        )
        if (
            self_bitmap
            and other_bitmap
            and (
                combined_bitmap := self_bitmap.apply_operation(
                    other_bitmap, _BITWISE_OPERATIONS[operation]
                )
            )
        ):
            return create_pattern(combined_bitmap)
        return create_pattern(algebra.combine_trees(*self._align_trees(other), operation))

    def align_to_pattern(self, other: Pattern) -> Pattern:
        """Return an equal pattern whose tree has the same centre as the tree of `other`.

        :meta private:
        """
        self_tree = self.tree
        other_tree = other.tree
        if self_tree.root == EMPTY_NODE or (self_tree.x, self_tree.y) == (
            other_tree.x,
            other_tree.y,
        ):
            return self
        return create_pattern(algebra.recentre_tree(self_tree, other_tree.x, other_tree.y))

    def _align_trees(self, other: Pattern) -> tuple[Tree, Tree]:
        """Return the trees of `self` and `other`, with a common centre.

        The tree with the larger population is unchanged, so it retains its nodes and memos.
        """
        self_tree = self.tree
        other_tree = other.tree
        if (self_tree.x, self_tree.y) == (other_tree.x, other_tree.y):
            return self_tree, other_tree
        if self.population >= other.population:
            return self_tree, algebra.recentre_tree(other_tree, self_tree.x, self_tree.y)
        return algebra.recentre_tree(self_tree, other_tree.x, other_tree.y), other_tree

    def __or__(self, other: Pattern) -> Pattern:
        return self._apply_operation(other, SetOperation.UNION)

    def __and__(self, other: Pattern) -> Pattern:
        return self._apply_operation(other, SetOperation.INTERSECTION)

    def __sub__(self, other: Pattern) -> Pattern:
        return self._apply_operation(other, SetOperation.DIFFERENCE)

    def __xor__(self, other: Pattern) -> Pattern:
        return self._apply_operation(other, SetOperation.SYMMETRIC_DIFFERENCE)

    def __contains__(self, cell: Cell) -> bool:
        coordinates = as_list(cell, "a cell")
        if len(coordinates) != 2:
            raise ArgumentError(f"a cell must be an (x, y) pair, got {quote_value(cell)}")
        return bool(self.to_array((coordinates[0], coordinates[1], 1, 1))[0, 0])

    def __iter__(self) -> Iterator[Cell]:
        """Iterate over the live cells in row-major order."""
        return iter(sorted(self.cells(), key=lambda cell: cell[::-1]))

    def __bool__(self) -> bool:
        if self._population is not None:
            return bool(self._population)
        return bool(self._bitmap.bits) if self._bitmap else self.tree.root != EMPTY_NODE

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Pattern):
            return NotImplemented
        if self is other:
            return True
        if self._bitmap and other._bitmap:
            return self._bitmap == other._bitmap
        if self.population != other.population or self.bounds != other.bounds:
            return False
        self_tree, other_tree = (tree.trim_margins() for tree in self._align_trees(other))
        return self_tree.root == other_tree.root

    def __hash__(self) -> int:
        return hash((self.population, self.bounds))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the contents of the nodes, since node ids are valid only in this process."""
        return _unpickle_pattern, tuple(serialisation.serialise_tree(self.tree))

    def _repr_png_(self) -> bytes:
        return render_png(
            RenderSource([self], self, Rule().transition), self.bounds, NOTEBOOK_IMAGE_SIZE
        )

    def __repr__(self) -> str:
        if self.bounds is None:
            return "<Pattern, empty>"
        population, x, y, width, height = map(format_integer, (self.population, *self.bounds))
        return f"<Pattern of {population} cells, {width} by {height} at ({x}, {y})>"


def as_array(array: ArrayLike) -> Array:
    """Validate that `array` is two-dimensional and numeric. Masked elements become 0."""
    try:
        cells = np.ma.filled(np.asanyarray(array), 0)
    except ValueError:
        raise ArgumentError("all rows of the array must have the same length") from None
    if cells.ndim != 2 or cells.dtype.kind not in "biuf":
        raise ArgumentError(
            "the array must be a two-dimensional array of numbers or booleans, got shape"
            f" {cells.shape} and dtype {cells.dtype.name}"
        )
    if cells.dtype.kind == "f" and np.isnan(cells).any():
        raise ArgumentError("the array contains NaN, which is neither alive nor dead")
    return np.asarray(cells)


_BITWISE_OPERATIONS: dict[SetOperation, Callable[[int, int], int]] = {
    SetOperation.UNION: operator.or_,
    SetOperation.INTERSECTION: operator.and_,
    SetOperation.DIFFERENCE: lambda first, second: first & ~second,
    SetOperation.SYMMETRIC_DIFFERENCE: operator.xor,
}


def create_pattern(representation: Tree | Bitmap | TileSnapshot) -> Pattern:
    pattern = Pattern.__new__(Pattern)
    pattern._set_representation(representation)
    return pattern


def create_pattern_from_points(xs: Array, ys: Array) -> Pattern:
    return create_pattern(_create_representation(xs, ys))


def _create_representation(xs: Array, ys: Array) -> Tree | Bitmap:
    if not len(xs):
        return EMPTY_BITMAP
    x, y = int(xs.min()), int(ys.min())
    width, height = int(xs.max()) - x + 1, int(ys.max()) - y + 1
    if max(width, height) > bitmap.MAX_SIDE:
        return convert.from_cells(xs, ys)
    cells = np.zeros((height, width), np.bool_)
    cells[(ys - y).astype(np.intp), (xs - x).astype(np.intp)] = True
    return bitmap.from_array(cells, x, y)


def _get_bitmap_coordinates(cell_bitmap: Bitmap) -> tuple[Array, Array]:
    ys, xs = np.nonzero(cell_bitmap.to_array())
    if abs(cell_bitmap.x) < _MAX_BITMAP_COORDINATE > abs(cell_bitmap.y):
        return xs + cell_bitmap.x, ys + cell_bitmap.y
    return add_offset(xs, cell_bitmap.x), add_offset(ys, cell_bitmap.y)


def _convert_bitmap_to_tree(cell_bitmap: Bitmap) -> Tree:
    return convert.from_cells(*_get_bitmap_coordinates(cell_bitmap))


def _extract_bitmap_region(cell_bitmap: Bitmap, box: Box) -> Array:
    cells = np.zeros((box.height, box.width), np.bool_)
    if overlap := box.intersection(Box(*cell_bitmap[:4])):
        x, y, width, height = overlap
        source = cell_bitmap.to_array()[y - cell_bitmap.y :, x - cell_bitmap.x :]
        cells[y - box.y :, x - box.x :][:height, :width] = source[:height, :width]
    return cells


def _unpickle_pattern(*tree_fields: Any) -> Pattern:
    return create_pattern(
        serialisation.deserialise_tree(serialisation.SerialisedTree(*tree_fields))
    )


def as_box(box: tuple[int, int, int, int]) -> Box:
    box_values = as_list(box, "a box")
    if len(box_values) != 4:
        raise ArgumentError(f"box must be (x, y, width, height), got {quote_value(box)}")
    validated_box = Box(*(validate_integer(value, "each element of a box") for value in box_values))
    if min(validated_box.width, validated_box.height) < 0:
        raise ArgumentError(
            "box must not have a negative width or height, got"
            f" {format_integer(validated_box.width)} by {format_integer(validated_box.height)}"
        )
    return validated_box


def get_split_error(pattern: Pattern) -> str | None:
    """Return an error message if `pattern` is too large to split into components, else None."""
    if pattern.population > MAX_CENSUS_CELLS:
        return (
            f"{format_integer(pattern.population)} cells are too many to split into objects;"
            f" the limit is {MAX_CENSUS_CELLS:,}"
        )
    if (bounds := pattern.bounds) and max(bounds[2:]) > MAX_CENSUS_EXTENT:
        return "a pattern over 2^50 cells across cannot be split into objects"
    return None


migrations.install_pickle_aliases(globals())
