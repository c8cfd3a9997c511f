"""States: an immutable state, from 0 to 255, for every cell of an unbounded board."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import migrations
from .errors import ArgumentError, quote_value
from .geometry import Box, Cell
from .pattern import Pattern, as_array
from .quadtree.tree import Tree
from .rendering.palette import RenderSource
from .rules.transition import MAX_STATES, Transition
from .runtime.completion import create_dir_method
from .values.formatters import format_integer
from .values.validation import IntegerLike, validate_integer


class States:
    """An immutable mapping from every cell to a state, for rules with more than two states.

    `states[x, y]` is the state of one cell. `a | b` overlays `b` on `a`, and `a - pattern` sets the
    cells of a `Pattern` to state 0.

    Each bit of the state is stored as one `Pattern`. So 4 states take about twice the time and
    memory of a `Pattern`, and 256 states eight times as much.

    Args:
        cells: A mapping from (x, y) to a state from 0 to 255. All other cells are in state 0.

    Raises:
        ArgumentError: `cells` is not a mapping, or has an invalid coordinate or state.

    Example:
        >>> wire = States({(0, 0): 2, (1, 0): 1, (2, 0): 3})
        >>> Simulation(wire, "WireWorld").advance().states[2, 0]
        1
    """

    __slots__ = ("_occupied", "planes")
    __dir__ = create_dir_method(
        "bounds cells cells_in counts crop flip_x flip_y from_array from_pattern occupied rotate"
        " to_array translate"
    )

    def __init__(self, cells: Mapping[Cell, int] | None = None) -> None:
        if not isinstance(cells, Mapping | None):
            raise ArgumentError(
                f"cells must be a dict from (x, y) to a state, got {quote_value(cells)}"
            )
        items = [(cell, _validate_state(state)) for cell, state in (cells or {}).items()]
        bit_indices = range(max((state for _, state in items), default=0).bit_length())
        self._set_planes(
            Pattern(cell for cell, state in items if state >> bit_index & 1)
            for bit_index in bit_indices
        )

    def _set_planes(self, planes: Iterable[Pattern]) -> None:
        plane_list = list(planes)
        while plane_list and not plane_list[-1]:
            plane_list.pop()
        # Plane i has the cells whose state has bit i set. Not part of the public API.
        self.planes = tuple(plane_list)
        self._occupied: Pattern | None = None

    @staticmethod
    def from_array(array: ArrayLike, x: IntegerLike = 0, y: IntegerLike = 0) -> States:
        """Create states from a two-dimensional array.

        Args:
            array: Integers from 0 to 255, indexed [row, column].
            x: The x coordinate of `array[0, 0]`.
            y: The y coordinate of `array[0, 0]`.

        Returns:
            The states of the array, with state 0 everywhere else.

        Raises:
            ArgumentError: `array` is not two-dimensional, or has an invalid state; or `x` or `y`
                is not an integer.
        """
        values = as_array(array)
        is_in_range = not values.size or 0 <= values.min() <= values.max() < MAX_STATES
        if not is_in_range or (values % 1).any():
            raise ArgumentError(f"each state must be an integer from 0 to {MAX_STATES - 1}")
        states = values.astype(np.uint8)
        bit_indices = range(int(states.max(initial=1)).bit_length())
        return create_states(
            Pattern.from_array(states & 1 << bit_index, x, y) for bit_index in bit_indices
        )

    @staticmethod
    def from_pattern(pattern: Pattern, state: int = 1) -> States:
        """Create states in which all cells of a pattern have one state.

        Args:
            pattern: The cells.
            state: Their state, from 0 to 255.

        Returns:
            `state` at the cells of `pattern`, and state 0 everywhere else.

        Raises:
            ArgumentError: `pattern` is not a `Pattern`, or `state` is invalid.
        """
        if not isinstance(pattern, Pattern):
            raise ArgumentError(f"pattern must be a Pattern, got {quote_value(pattern)}")
        state = _validate_state(state)
        bit_indices = range(state.bit_length())
        return create_states(
            pattern if state >> bit_index & 1 else _EMPTY_PATTERN for bit_index in bit_indices
        )

    @property
    def occupied(self) -> Pattern:
        """The `Pattern` of the cells with a non-zero state."""
        if self._occupied is None:
            self._occupied = reduce(operator.or_, self.planes or [_EMPTY_PATTERN])
        return self._occupied

    @property
    def bounds(self) -> Box | None:
        """The bounding box (x, y, width, height) of `occupied`, or None if that is empty."""
        boxes = [box for plane in self.planes if (box := plane.bounds)]
        return reduce(Box.union, boxes) if boxes else None

    def counts(self) -> dict[int, int]:
        """Count the cells in each state.

        Returns:
            A dict from each non-zero state that occurs to its number of cells.
        """
        return {state: cells.population for state, cells in self.iter_state_patterns()}

    def iter_state_patterns(self) -> Iterator[tuple[int, Pattern]]:
        """Yield (state, pattern) for each non-zero state that occurs, in ascending order.

        :meta private:
        """

        def split_by_state(
            cells: Pattern, state: int, bit_count: int
        ) -> Iterator[tuple[int, Pattern]]:
            if cells and (not bit_count or (bit_count == 1 and not state)):
                yield state or 1, cells
            elif cells:
                plane = self.planes[bit_count - 1]
                yield from split_by_state(cells - plane, state, bit_count - 1)
                yield from split_by_state(cells & plane, state | 1 << bit_count - 1, bit_count - 1)

        return split_by_state(self.occupied, 0, len(self.planes))

    def cells_in(self, state: int) -> Pattern:
        """Select the cells in one state.

        Args:
            state: The state, from 1 to 255.

        Returns:
            A pattern of the cells in `state`.

        Raises:
            ArgumentError: `state` is not an integer from 1 to 255.
        """
        if not (state := _validate_state(state)):
            raise ArgumentError("state must not be 0: infinitely many cells are in state 0")
        cells = self.occupied if state.bit_length() <= len(self.planes) else _EMPTY_PATTERN
        for bit_index, plane in enumerate(self.planes):
            cells = cells & plane if state >> bit_index & 1 else cells - plane
        return cells

    def cells(self) -> dict[Cell, int]:
        """Return the coordinates and states of all occupied cells.

        Returns:
            A dict from (x, y) to a non-zero state.

        Raises:
            LimitError: One state has more than 2**24 cells.
        """
        return {
            cell: state for state, cells in self.iter_state_patterns() for cell in cells.cells()
        }

    def to_array(self, box: tuple[int, int, int, int] | None = None) -> NDArray[np.uint8]:
        """Convert a rectangular region to an array.

        Args:
            box: The region, as (x, y, width, height). The default is `bounds`.

        Returns:
            A `uint8` array of states, indexed [row, column].

        Raises:
            ArgumentError: `box` is not four integers, or has a negative width or height.
            LimitError: The region is too large for an array.
        """
        box = self.bounds or (0, 0, 0, 0) if box is None else box
        states = self.get_plane(0).to_array(box).view(np.uint8)
        for bit_index, plane in enumerate(self.planes[1:], 1):
            states |= plane.to_array(box).view(np.uint8) << bit_index
        return states

    def translate(self, dx: IntegerLike, dy: IntegerLike) -> States:
        """Translate all cells.

        Args:
            dx: The offset to the right, in cells.
            dy: The offset downward, in cells.

        Returns:
            A copy in which each cell (x, y) is at (x + dx, y + dy).

        Raises:
            ArgumentError: `dx` or `dy` is not an integer.
            LimitError: A coordinate would exceed the coordinate limit.
        """
        translated_states = self._map_planes(lambda plane: plane.translate(dx, dy))
        if self._occupied is not None:  # Preserve the cached pattern and its metrics.
            translated_states._occupied = self._occupied.translate(dx, dy)
        return translated_states

    def rotate(self, quarter_turns: IntegerLike = 1) -> States:
        """Rotate all cells clockwise about the cell (0, 0).

        Args:
            quarter_turns: The number of 90-degree rotations. Negative is anticlockwise.

        Returns:
            A rotated copy. One quarter turn maps (x, y) to (-y, x).

        Raises:
            ArgumentError: `quarter_turns` is not an integer.
        """
        return self._map_planes(lambda plane: plane.rotate(quarter_turns))

    def flip_x(self) -> States:
        """Reflect all cells left to right.

        Returns:
            A copy in which each cell (x, y) is at (-x, y).
        """
        return self._map_planes(Pattern.flip_x)

    def flip_y(self) -> States:
        """Reflect all cells top to bottom.

        Returns:
            A copy in which each cell (x, y) is at (x, -y).
        """
        return self._map_planes(Pattern.flip_y)

    def crop(self, box: tuple[int, int, int, int]) -> States:
        """Crop the states to a rectangular region.

        Args:
            box: The region, as (x, y, width, height).

        Returns:
            A copy in which every cell outside `box` is in state 0.

        Raises:
            ArgumentError: `box` is not four integers, or has a negative width or height.
        """
        return self._map_planes(lambda plane: plane.crop(box))

    def __or__(self, other: States) -> States:
        """Return the union. As for dicts, `other` takes precedence where both are non-zero."""
        if not isinstance(other, States):
            return NotImplemented
        lower_layer = (
            self - other.occupied if len(self.planes) > 1 or len(other.planes) > 1 else self
        )
        return lower_layer.combine_planes(other, operator.or_)

    def __sub__(self, cells: Pattern) -> States:
        """Return a copy with `cells` set to state 0."""
        if not isinstance(cells, Pattern):
            return NotImplemented
        return self._map_planes(lambda plane: plane - cells)

    def __getitem__(self, cell: Cell) -> int:
        planes = self.planes or (_EMPTY_PATTERN,)
        return sum((cell in plane) << bit_index for bit_index, plane in enumerate(planes))

    def __bool__(self) -> bool:
        return bool(self.planes)

    def __eq__(self, other: object) -> bool:
        return self.planes == other.planes if isinstance(other, States) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.planes)

    def __reduce__(self) -> tuple[Any, ...]:
        return create_states, (self.planes,)

    def __repr__(self) -> str:
        counts = ", ".join(
            f"{state}: {format_integer(population)}" for state, population in self.counts().items()
        )
        return f"<States with cell counts {{{counts}}}>"

    # The remaining members are not part of the public API.

    __iter__ = None  # Otherwise Python would try to iterate by index.

    def get_plane(self, bit_index: int) -> Pattern:
        """Return the cells whose state has the bit `bit_index` set.

        :meta private:
        """
        return self.planes[bit_index] if bit_index < len(self.planes) else _EMPTY_PATTERN

    def combine_planes(
        self, other: States, operation: Callable[[Pattern, Pattern], Pattern]
    ) -> States:
        """Apply `operation` to each pair of corresponding bit planes of `self` and `other`.

        :meta private:
        """
        pairs = zip_longest(self.planes, other.planes, fillvalue=_EMPTY_PATTERN)
        return create_states(operation(*pair) for pair in pairs)

    def map_states(self, transform: Callable[[int], int]) -> States:
        """Return a copy in which each non-zero state is replaced by `transform(state)`.

        :meta private:
        """
        state_layers = (
            States.from_pattern(cells, transform(state))
            for state, cells in self.iter_state_patterns()
        )
        return reduce(
            lambda merged_states, state_layer: merged_states.combine_planes(
                state_layer, operator.or_
            ),
            state_layers,
            States(),
        )

    def has_only_states_below(self, limit: int) -> bool:
        """Return True if the state of every cell is less than `limit`.

        :meta private:
        """
        if 1 << len(self.planes) <= limit:
            return True
        matching_cells = self.occupied  # The cells whose higher bits equal those of `limit`.
        for bit_index in reversed(range(max(len(self.planes), limit.bit_length()))):
            if limit >> bit_index & 1:
                matching_cells &= self.get_plane(bit_index)
            elif matching_cells & self.get_plane(bit_index):
                return False
        return not matching_cells

    def align_planes(self) -> None:
        """Give the trees of all planes one centre, so that their pixels coincide when zoomed out.

        :meta private:
        """
        if len(self.planes) > 1 and not any(
            plane.tile_snapshot for plane in (*self.planes, self.occupied)
        ):
            self.planes = tuple(plane.align_to_pattern(self.occupied) for plane in self.planes)

    def to_render_source(self, transition: Transition) -> RenderSource:
        """Align the planes, and return them as a `RenderSource` with the colours of `transition`.

        :meta private:
        """
        self.align_planes()
        return RenderSource(self.planes or [_EMPTY_PATTERN], self.occupied, transition)

    def as_trees(self) -> list[Tree]:
        """Return the quadtree of each plane, building it if necessary.

        :meta private:
        """
        return [plane.tree for plane in self.planes]

    @property
    def node_bytes(self) -> int:
        """The sum of the bytes that each plane occupies in the node store.

        :meta private:
        """
        return sum(plane.node_bytes for plane in self.planes)

    def _map_planes(self, transform: Callable[[Pattern], Pattern]) -> States:
        return create_states(map(transform, self.planes or [_EMPTY_PATTERN]))


_EMPTY_PATTERN = Pattern()


def create_states(planes: Iterable[Pattern]) -> States:
    states = States.__new__(States)
    states._set_planes(planes)
    return states


def _validate_state(state: int) -> int:
    state = validate_integer(state, "a state")
    if not 0 <= state < MAX_STATES:
        raise ArgumentError(
            f"a state must be an integer from 0 to {MAX_STATES - 1}, got {format_integer(state)}"
        )
    return state


migrations.install_pickle_aliases(globals())
