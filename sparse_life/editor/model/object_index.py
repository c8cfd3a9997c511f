"""An index of the objects on a board, whether or not it has settled."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...geometry import Box, Cell
from ...objects.arena_cells import convert_to_arena_cells, from_arena_cells
from ...objects.ash import AshObject
from ...objects.names import get_object_name
from ...objects.orientation import get_compass_direction
from ...objects.recognition import convert_to_part, recognise_objects
from ...objects.rule_validation import has_apgcodes
from ...pattern import Pattern
from ...rule import Rule
from ...rule_change import strip_markings
from ...runtime.arrays import Array
from ...simulation import Simulation

MAX_POPULATION = 200_000
MAX_EXTENT = 1 << 30

_CLICK_SEARCH_RADIUS = 100


class ObjectKey(NamedTuple):
    apgcode: str
    heading: str  # A spaceship's compass direction, or "" for a stationary object.


class ObjectIndex:
    """The objects on a board, by type and by cell.

    Queries take no lock. `active_cell_count` is the number of live cells that belong to no object.
    """

    def __init__(self, simulation: Simulation, box: Box | None = None) -> None:
        """Index the objects in `box`, or on the whole board. Check `can_index_objects` first."""
        unmarked_board = strip_markings(simulation)
        pattern = unmarked_board.pattern.crop(box) if box else unmarked_board.pattern
        self._rule = unmarked_board.rule
        self.origin = convert_to_arena_cells(pattern)[1]
        self.objects, active_cells = recognise_objects(pattern, unmarked_board.rule)
        self.active_cell_count = active_cells.population
        self.objects_by_key: dict[ObjectKey, list[AshObject]] = defaultdict(list)
        for ash_object in self.objects:
            self.objects_by_key[
                ObjectKey(ash_object.apgcode, get_compass_direction(ash_object.cycle.displacement))
            ].append(ash_object)
        keys = _compute_cell_keys(_concatenate_cells(self.objects))
        sort_order = np.argsort(keys)
        object_indices = np.repeat(
            range(len(self.objects)), [len(ash_object.cells) for ash_object in self.objects]
        )
        self._cell_keys = keys[sort_order]
        self._object_indices = object_indices[sort_order]

    @cached_property
    def stationary_positions(self) -> set[tuple[str, int, int]]:
        """The (apgcode, x, y) of each stationary object. (x, y) is the corner of its envelope."""
        stationary_objects = (ash_object for ash_object in self.objects if not ash_object.is_ship)
        return {
            (ash_object.apgcode, *_find_envelope_corner(ash_object, self._rule))
            for ash_object in stationary_objects
        }

    def get_cells(self, objects: list[AshObject]) -> Pattern:
        return from_arena_cells(_concatenate_cells(objects), self.origin)

    def find_object_at(self, cell: Cell) -> AshObject | None:
        """Return the object that contains `cell` or else one of its neighbours, or None."""
        x, y = cell[0] - self.origin[0], cell[1] - self.origin[1]
        if not self.objects or max(abs(x), abs(y)) > MAX_EXTENT:
            return None
        query_keys = _compute_cell_keys(
            np.array([(x + dx, y + dy) for dx in (0, -1, 1) for dy in (0, -1, 1)])
        )
        indices = np.searchsorted(self._cell_keys, query_keys).clip(max=len(self._cell_keys) - 1)
        matches = indices[self._cell_keys[indices] == query_keys]
        return self.objects[int(self._object_indices[matches[0]])] if len(matches) else None


def _concatenate_cells(objects: list[AshObject]) -> Array:
    return np.concatenate(
        [np.zeros((0, 2), np.int64), *(ash_object.cells for ash_object in objects)]
    )


def _compute_cell_keys(cells: Array) -> Array:
    keys: Array = (cells[:, 1] << 32) + cells[:, 0]
    return keys


def can_recognise_objects(simulation: Simulation) -> bool:
    return has_apgcodes(strip_markings(simulation).rule)


def can_index_objects(pattern: Pattern) -> bool:
    return (
        pattern.population <= MAX_POPULATION and max((pattern.bounds or (0,) * 4)[2:]) <= MAX_EXTENT
    )


def _find_envelope_corner(ash_object: AshObject, rule: Rule) -> Cell:
    """Return the top-left corner of the bounding box of `ash_object` over all its phases."""
    if ash_object.cycle.period > 1 and (
        box := convert_to_part(ash_object, rule).compute_envelope().bounds
    ):
        return box.x, box.y
    left, top = ash_object.cells.min(axis=0).tolist()
    return ash_object.origin[0] + left, ash_object.origin[1] + top


def describe_object(ash_object: AshObject) -> str:
    """Describe `ash_object`, as in "Glider going NE, period 4, xq4_153"."""
    period, displacement = ash_object.cycle
    type_name = "ship" if ash_object.is_ship else "oscillator" if period > 1 else "still life"
    name = get_object_name(ash_object.apgcode) or type_name
    direction_text = f" going {get_compass_direction(displacement)}" if ash_object.is_ship else ""
    return f"{name[0].upper()}{name[1:]}{direction_text}, period {period}, {ash_object.apgcode}"


def find_object_cells(simulation: Simulation, cell: Cell) -> Pattern:
    """Return the cells of the object at `cell`, or else of the cluster that contains it."""
    radius = _CLICK_SEARCH_RADIUS
    box = Box(cell[0] - radius, cell[1] - radius, 2 * radius, 2 * radius)
    nearby_cells = simulation.pattern.crop(box)
    if not nearby_cells.crop((cell[0] - 1, cell[1] - 1, 3, 3)):
        return Pattern()
    if can_recognise_objects(simulation) and (
        ash_object := ObjectIndex(simulation, box).find_object_at(cell)
    ):
        return ash_object.pattern
    return next(
        (component for component in nearby_cells.components(2) if cell in component), Pattern()
    )
