"""`find` and `replace`, which match a part in any orientation and phase."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from ..chance import DETERMINISTIC_CHANCE
from ..errors import ArgumentError, LimitError
from ..objects.bounded.topology_unfold import (
    compute_canonical_corner_box,
    unfold_states,
    wrap_adjacent_states,
)
from ..objects.parts import Part, PartVariant, union_patterns
from ..pattern import Pattern, create_pattern, create_pattern_from_points
from ..quadtree.template_match import WINDOW_SIDE, TemplateMatcher
from ..rule_change import apply_rule, get_live_states, strip_markings
from ..rules.topology import UNBOUNDED, Topology
from ..runtime.arrays import Array, add_offset
from ..runtime.progress import run_checkpoint
from ..simulation import Simulation, as_simulation
from ..state_conversion import is_on_board
from ..states import States, create_states
from ..values.formatters import format_integer
from ..values.limits import MAX_PART_SIDE

_MAX_ENUMERATED_CELLS = 1 << 22


class Match(NamedTuple):
    """The bounding box, phase and orientation of one copy of a part.

    Attributes:
        x: The left edge of the bounding box.
        y: The top edge of the bounding box.
        width: The width of the bounding box.
        height: The height of the bounding box.
        phase: The number of generations by which the part is advanced.
        flipped: True if the part is reflected by `flip_x` before it is rotated.
        quarter_turns: The rotation of the part, as passed to `rotate`.
    """

    x: int
    y: int
    width: int
    height: int
    phase: int
    flipped: bool
    quarter_turns: int


@dataclass(frozen=True, eq=False)
class MatchSet:
    """The copies of a part in a pattern, as returned by `find`.

    Iteration yields a `Match` for each copy, in row-major order. An empty set is false.
    """

    # Each variant, with a cell at the top-left corner of each of its matches.
    _found: list[tuple[PartVariant, Pattern]] = field(repr=False)
    _board: Topology = field(default=UNBOUNDED, repr=False)

    @property
    def count(self) -> int:
        """The number of matches."""
        return sum(corners.population for _, corners in self._found)

    @cached_property
    def pattern(self) -> Pattern:
        """The union of the live cells of all matches."""
        cells = union_patterns(
            _replicate_pattern(
                variant.states.occupied.translate(-variant.box.x, -variant.box.y), corners
            )
            for variant, corners in self._found
        )
        return wrap_adjacent_states(States.from_pattern(cells), self._board).occupied

    def __iter__(self) -> Iterator[Match]:
        matches = (
            Match(x, y, *variant.box[2:], variant.phase, *variant.orientation)
            for variant, corners in self._found
            for x, y in corners.cells()
        )
        return iter(sorted(matches, key=lambda match: (match.y, *match)))

    def __bool__(self) -> bool:
        return bool(self._found)

    def __eq__(self, other: object) -> bool:
        return self._found == other._found if isinstance(other, MatchSet) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(self._found))

    def __repr__(self) -> str:
        return f"<{self.count:,} copies>"


def find(
    part: Simulation | Pattern, subject: Simulation | Pattern, *, isolated: bool = True
) -> MatchSet:
    """Find every copy of a part in a pattern, in any orientation and, if periodic, any phase.

    The cost depends on the number of distinct quadtree nodes in `subject`, not on its population.
    Markings are ignored. A copy may cross a joined edge, and then its box extends off the board.

    Args:
        part: The pattern to search for. It runs under the rule of `subject`.
        subject: The pattern to search in.
        isolated: If True, no other live cell may be adjacent to a copy. If False, only the cells
            of the copy must match.

    Returns:
        A `MatchSet`, with the `count` and `pattern` of the copies and a `Match` for each.

    Raises:
        ArgumentError: If `part` is empty, or an argument is not a pattern.
        LimitError: If `part` is over 1,024 cells across.

    Example:
        >>> find(load("block"), load("gosper-gun")).count
        2
    """
    board = as_simulation(subject)
    variants = _list_variants(_apply_board_rule(board, part), board.generation)
    topology = board.rule.topology
    margin = max(max(variant.box[2:]) for variant in variants) + 1
    planes = unfold_states(get_live_states(board), topology, margin).planes
    matchers = [TemplateMatcher(plane.tree) for plane in planes]
    corners_by_variant = []
    for index, variant in enumerate(variants):
        run_checkpoint(index / len(variants))
        corners = _find_match_corners(variant, matchers, bool(isolated))
        if corners.bounds and topology.is_bounded:
            canonical_box = compute_canonical_corner_box(topology, *variant.box[2:], corners.bounds)
            corners = corners.crop(canonical_box) if canonical_box else Pattern()
        if corners:
            corners_by_variant.append((variant, corners))
    return MatchSet(corners_by_variant, topology)


def replace(
    part: Simulation | Pattern,
    replacement: Simulation | Pattern,
    subject: Simulation | Pattern,
    *,
    isolated: bool = True,
) -> Simulation:
    """Replace each copy of a part that `find` matches.

    Args:
        part: The pattern to search for.
        replacement: The pattern to insert, positioned relative to `part`. It is advanced, oriented
            and translated in the same way as each copy. An empty pattern deletes the copies.
        subject: The pattern to search in.
        isolated: If True, only copies with no other adjacent live cell are replaced.

    Returns:
        A `Simulation` of `subject` with the copies replaced.

    Raises:
        ArgumentError: If `part` is empty, an argument is not a pattern, or a replacement would lie
            off the board.
        LimitError: If `part` is over 1,024 cells across.

    Example:
        >>> replace(load("block"), Pattern(), load("gosper-gun")).population
        28
    """
    board = as_simulation(subject)
    return replace_matches(find(part, board, isolated=isolated), replacement, board)


def replace_matches(
    matches: MatchSet, replacement: Simulation | Pattern, board: Simulation
) -> Simulation:
    replacement_simulation = _apply_board_rule(board, replacement)
    states = board.states - matches.pattern
    for (phase, orientation, _, box), corners in matches._found:
        oriented_states = orientation.transform_cells(
            replacement_simulation.advance(phase).states
        ).translate(-box.x, -box.y)
        replacement_states = create_states(
            _replicate_pattern(plane, corners) for plane in oriented_states.planes
        )
        states |= wrap_adjacent_states(replacement_states, board.rule.topology)
    if not is_on_board(states, board.rule):
        raise ArgumentError(f"a replacement would lie off the board of {board.rule}")
    return board.replace(states=states)


def _apply_board_rule(board: Simulation, part: Simulation | Pattern) -> Simulation:
    """Return `part` as a deterministic, unbounded simulation under the rule of `board`.

    Its generation is 0 or 1, which matters under B0. A `Pattern` takes the parity of `board`.
    """
    generation = (board if isinstance(part, Pattern) else as_simulation(part)).generation % 2
    deterministic_part = as_simulation(part).replace(
        chance=DETERMINISTIC_CHANCE, generation=generation
    )
    return apply_rule(deterministic_part, board.rule.to_unbounded())[0]


def _list_variants(part: Simulation, generation: int) -> list[PartVariant]:
    if not part.bounds:
        raise ArgumentError("the part to find is empty")
    if (extent := max(part.bounds[2:])) > MAX_PART_SIDE:
        raise LimitError(
            f"the part to find must be at most {MAX_PART_SIDE:,} cells across,"
            f" got {format_integer(extent)}"
        )
    return Part.from_simulation(strip_markings(part)).list_variants(generation)


def _find_match_corners(
    variant: PartVariant, matchers: list[TemplateMatcher], isolated: bool
) -> Pattern:
    """Return a cell at the top left of each match of `variant`. `matchers` has one per plane."""
    x, y, width, height = variant.box
    states = variant.states.to_array((x - 1, y - 1, width + 2, height + 2))
    if len(variant.states.planes) > len(matchers):
        return Pattern()
    match_mask = states != 0
    for axis in (0, 1) if isolated else ():
        match_mask = match_mask | np.roll(match_mask, 1, axis) | np.roll(match_mask, -1, axis)
    windows: list[tuple[TemplateMatcher, int, int, Array, Array]] = []
    for plane_index, matcher in enumerate(matchers):
        live_mask = states >> plane_index & 1 != 0
        for top, left in product(*(range(0, side, WINDOW_SIDE) for side in states.shape)):
            window = np.s_[top : top + WINDOW_SIDE, left : left + WINDOW_SIDE]
            live_cells = np.argwhere(live_mask[window])
            dead_cells = np.argwhere((match_mask & ~live_mask)[window])
            if len(live_cells) or len(dead_cells):
                windows.append((matcher, left, top, live_cells, dead_cells))
    corners = None
    for matcher, left, top, live_cells, dead_cells in sorted(
        windows, key=lambda window: -len(window[3])
    ):
        tree = (
            matcher.find_matches(live_cells, dead_cells)
            if len(live_cells)
            else matcher.find_mismatches(dead_cells)
        )
        positions = create_pattern(tree).translate(1 - left, 1 - top)
        corners = (
            positions
            if corners is None
            else corners & positions
            if len(live_cells)
            else corners - positions
        )
        if not corners:
            break
    return corners or Pattern()


def _replicate_pattern(template: Pattern, corners: Pattern) -> Pattern:
    """Return the union of copies of `template`, translated by each (x, y) in `corners`."""
    if not template.bounds or not corners.bounds:
        return Pattern()
    if template.population * corners.population > _MAX_ENUMERATED_CELLS:
        smaller_pattern, larger_pattern = sorted(
            (template, corners), key=lambda pattern: pattern.population
        )
        return union_patterns(larger_pattern.translate(x, y) for x, y in smaller_pattern)
    xs, ys = (
        np.add.outer(add_offset(template_coordinates, 0), add_offset(corner_coordinates, 0)).ravel()
        for template_coordinates, corner_coordinates in zip(
            template.get_coordinates(), corners.get_coordinates(), strict=True
        )
    )
    return create_pattern_from_points(xs, ys)
