"""`Part`, a pattern with its phases, motion and orientations, and pattern geometry helpers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import reduce
from itertools import product
from operator import or_
from typing import NamedTuple

from .. import migrations
from ..geometry import Box, Cell
from ..pattern import Pattern
from ..rule_change import get_live_states
from ..simulation import Simulation
from ..state_conversion import get_live_cells
from ..states import States
from .cycle import Cycle
from .orientation import ORIENTATIONS, Orientation
from .period_detection import detect_cycle

DEFAULT_MAX_PERIOD = 256  # The default limit of period detection.


class PartVariant(NamedTuple):
    """A part in one phase and orientation. `box` is the bounding box of `states`."""

    phase: int
    orientation: Orientation
    states: States
    box: Box


@dataclass(frozen=True)
class Part:
    """A deterministic, unbounded simulation `start`, with its `cycle` if it is periodic.

    The generation arguments of the methods are relative to `start`.
    """

    start: Simulation
    cycle: Cycle | None
    _phase_cache: dict[int, Simulation] = field(default_factory=dict, compare=False, repr=False)

    @staticmethod
    def from_simulation(start: Simulation, max_period: int = DEFAULT_MAX_PERIOD) -> Part:
        return Part(start, detect_cycle(start, max_period))

    @property
    def period(self) -> int:
        """The number of phases, which is 1 for a part with no cycle."""
        return self.cycle.period if self.cycle else 1

    @property
    def displacement(self) -> Cell:
        return self.cycle.displacement if self.cycle else (0, 0)

    @property
    def is_ship(self) -> bool:
        return self.displacement != (0, 0)

    def get_states(self, generation: int) -> States:
        """Return the states at `generation`, which may be negative only if the part has a cycle."""
        period_count, phase = divmod(generation, self.period) if self.cycle else (0, generation)
        dx, dy = self.displacement
        return self._get_phase(phase).states.translate(dx * period_count, dy * period_count)

    def get_pattern(self, generation: int) -> Pattern:
        """Return the live cells at `generation`, without markings."""
        return get_live_cells(self.get_states(generation), self.start.rule.transition)

    def compute_envelope(self) -> Pattern:
        """Return the cells that are alive in any phase of the first period."""
        return reduce(or_, map(self.get_pattern, range(self.period)))

    def with_offset(self, dx: int, dy: int, generations: int = 0) -> Part:
        """Return the part translated by (`dx`, `dy`) and advanced by the signed `generations`."""
        states = self.get_states(generations).translate(dx, dy)
        return Part(self.start.replace(states=states), self.cycle)

    def with_orientation(self, orientation: Orientation) -> Part:
        """Return the part in `orientation` about the cell (0, 0). Its rule must be isotropic."""
        start = self.start.replace(states=orientation.transform_cells(self.start.states))
        displacement = orientation.transform_displacement(self.displacement)
        return Part(start, self.cycle and Cycle(self.period, displacement))

    def iter_orientations(self) -> Iterator[Part]:
        """Yield the part in each orientation that is not a phase of an earlier orientation."""
        seen_shapes: set[Pattern] = set()
        for orientation in ORIENTATIONS:
            if (
                translate_to_origin(orientation.transform_cells(self.get_pattern(0)))
                not in seen_shapes
            ):
                seen_shapes.update(
                    translate_to_origin(orientation.transform_cells(self.get_pattern(phase)))
                    for phase in range(self.period)
                )
                yield self.with_orientation(orientation)

    def list_variants(self, generation: int = 0) -> list[PartVariant]:
        """List the distinct phases and orientations. `generation` matters only under B0."""
        phases = range(self.period)
        transition = self.start.rule.transition
        if transition.is_alternating:  # Alternate phases are stored as their complements.
            first_phase = (generation - self.start.generation) % 2
            phases = range(first_phase, max(self.period, 2), 2)
        variants: dict[States, PartVariant] = {}
        for phase, orientation in product(phases, ORIENTATIONS):
            states = orientation.transform_cells(get_live_states(self._get_phase(phase)))
            box = states.bounds or Box(0, 0, 0, 0)
            variants.setdefault(
                translate_to_origin(states), PartVariant(phase, orientation, states, box)
            )
        return list(variants.values())

    def _get_phase(self, phase: int) -> Simulation:
        if phase not in self._phase_cache:
            previous_phase = self._phase_cache.get(phase - 1)
            self._phase_cache[phase] = (
                previous_phase.advance() if previous_phase else self.start.advance(phase)
            )
        return self._phase_cache[phase]


def translate_to_origin[Cells: (Pattern, States)](cells: Cells) -> Cells:
    """Translate `cells` so that the top-left corner of their bounding box is (0, 0)."""
    x, y, _, _ = cells.bounds or (0, 0, 0, 0)
    return cells.translate(-x, -y)


def dilate_pattern(cells: Pattern, distance: int = 1) -> Pattern:
    """Return `cells` together with all cells within the Chebyshev `distance` of them."""
    for _ in range(distance):
        cells = cells | cells.translate(1, 0) | cells.translate(-1, 0)
        cells = cells | cells.translate(0, 1) | cells.translate(0, -1)
    return cells


def union_patterns(patterns: Iterable[Pattern]) -> Pattern:
    """Return the union of `patterns`.

    They are merged as a balanced binary tree, so that large unions are rarely rebuilt.
    """
    unions: list[Pattern] = []
    for count, pattern in enumerate(patterns, 1):
        unions.append(pattern)
        while count % 2 == 0:
            unions[-2:] = [unions[-2] | unions[-1]]
            count = count // 2
    while len(unions) > 1:
        unions[-2:] = [unions[-2] | unions[-1]]
    return unions[0] if unions else Pattern()


migrations.install_pickle_aliases(globals())
