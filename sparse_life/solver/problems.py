"""The two types of SAT problem: a predecessor of a pattern, and a periodic pattern."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..errors import ArgumentError, SparseLifeError
from ..geometry import Cell
from ..objects.orientation import ORIENTATIONS
from ..objects.parts import translate_to_origin
from ..objects.rule_validation import has_apgcodes
from ..pattern import Pattern
from ..rule import Rule
from ..runtime.progress import run_checkpoint
from ..simulation import Simulation
from .formula import (
    FALSE,
    MAX_CELL_STEPS,
    TRUE,
    CellLiterals,
    Formula,
    dilate_cells,
    validate_problem_size,
)

# Maps a cell to one that must have the same state. Both are relative to the area's centre.
type _SymmetryTransform = Callable[[int, int], Cell]
SYMMETRIES: dict[str, tuple[_SymmetryTransform, ...]] = {
    "none": (),
    "left-right": (lambda x, y: (-x, y),),
    "top-bottom": (lambda x, y: (x, -y),),
    "both-axes": (lambda x, y: (-x, y), lambda x, y: (x, -y)),
    "diagonal": (lambda x, y: (y, x),),
    "half-turn": (lambda x, y: (-x, -y),),
    "quarter-turn": (lambda x, y: (-y, x),),
    "all": (lambda x, y: (-x, y), lambda x, y: (y, x)),
}

_PREDECESSOR_MARGINS = 2, 4, 7  # The search areas extend this far beyond the light cone.
_MAX_MARGIN = 10  # The maximum margin, in cells, around a pattern that is being stabilised.
_INTERACTION_DISTANCE = 2  # Cells that are farther apart have no common neighbour.


@dataclass(frozen=True)
class SatProblem(ABC):
    rule: Rule
    cells: Pattern

    @abstractmethod
    def iter_search_areas(self) -> Iterator[set[Cell]]:
        """Yield search areas of increasing size. Raise LimitError if the first is too large."""

    @abstractmethod
    def encode_constraints(self, formula: Formula, area: set[Cell]) -> list[CellLiterals]:
        """Add the problem to `formula`, and return the literals of each generation, in order."""

    @abstractmethod
    def is_solution(self, pattern: Pattern, area: set[Cell], engine: str = "auto") -> bool:
        """Run `pattern` on `engine`, and return True if it solves the problem within `area`."""

    @property
    def object_link_distance(self) -> int | None:
        """The maximum distance between linked cells of an object. None disables object removal."""
        return _INTERACTION_DISTANCE

    def get_equivalence_key(self, solution: Pattern) -> Hashable:
        """Return a key that is equal for equivalent solutions."""
        return solution

    def list_removal_candidates(self, solution: Pattern) -> list[Pattern]:
        """List the subsets of `solution` that `remove_redundant_cells` tries to remove."""
        return (
            _split_objects(solution, self.rule, self.object_link_distance)
            if self.object_link_distance
            else []
        )

    def remove_redundant_cells(self, solution: Pattern, area: set[Cell]) -> Pattern:
        """Remove candidates from `solution` until no further removal leaves a valid solution."""
        while True:
            previous_solution = solution
            for candidate in self.list_removal_candidates(solution):
                run_checkpoint()
                if self.is_solution(reduced_solution := solution - candidate, area):
                    solution = reduced_solution
            if solution == previous_solution:
                return solution

    def exclude_solution(
        self, formula: Formula, initial_literals: CellLiterals, solution: Pattern
    ) -> None:
        """Exclude `solution`, alone or with separate objects added. It must pass `is_solution`."""
        live_cells = solution.cells()
        region = (
            dilate_cells(live_cells, self.rule, self.object_link_distance)
            if self.object_link_distance
            else initial_literals.keys()
        )
        formula.exclude_pattern(initial_literals, live_cells, region)

    def exclude_redundant_cell(  # noqa: B027
        self, formula: Formula, generations: Sequence[CellLiterals], cell: Cell
    ) -> None:
        """Exclude solutions from which `cell` can be removed, if single cells are candidates."""

    def relax_constraints(self, attempt: int) -> Formula | None:
        """Return a formula that is satisfiable if any area has a solution, or None."""
        return None


def _split_objects(pattern: Pattern, rule: Rule, link_distance: int) -> list[Pattern]:
    """Split `pattern` into components linked within `link_distance`, also across joined edges."""
    remaining_cells = set(pattern.cells())
    objects = []
    while remaining_cells:
        component = set[Cell]()
        frontier = {min(remaining_cells)}
        while frontier:
            component |= frontier
            remaining_cells -= frontier
            frontier = dilate_cells(frontier, rule, link_distance) & remaining_cells
        objects.append(Pattern(component))
    return objects


@dataclass(frozen=True)
class PredecessorProblem(SatProblem):
    """The search for a pattern that evolves into exactly `cells` after `generation_count` steps."""

    generation_count: int

    def iter_search_areas(self) -> Iterator[set[Cell]]:
        validate_problem_size(max(self.cells.population, 1) * self.generation_count)
        for attempt, margin in enumerate(_PREDECESSOR_MARGINS):
            try:
                area = dilate_cells(self.cells.cells(), self.rule, self.generation_count + margin)
                validate_problem_size(len(area) * self.generation_count)
            except SparseLifeError:
                if attempt:
                    return
                raise
            yield area

    def encode_constraints(self, formula: Formula, area: set[Cell]) -> list[CellLiterals]:
        generations: list[CellLiterals] = [
            formula.create_cell_variables(area) for _ in range(self.generation_count)
        ]
        generations.append(dict.fromkeys(self.cells.cells(), TRUE))
        for current_literals, next_literals in pairwise(generations):
            formula.add_step_constraint(
                current_literals, next_literals, dilate_cells(area, self.rule)
            )
        return generations

    def relax_constraints(self, attempt: int) -> Formula:
        """Constrain only the target's bounding box, plus a margin if `attempt` is above 0."""
        live_cells = self.cells.cells()
        formula = Formula(self.rule)
        constrained_cells = dilate_cells(live_cells, self.rule, _PREDECESSOR_MARGINS[attempt])
        if not attempt and (box := self.cells.bounds):
            constrained_cells = Pattern(constrained_cells).crop(box).cells()
        next_literals: CellLiterals = dict.fromkeys(live_cells, TRUE)
        for _ in range(self.generation_count):
            current_literals = formula.create_cell_variables(
                dilate_cells(constrained_cells, self.rule)
            )
            formula.add_step_constraint(current_literals, next_literals, constrained_cells)
            next_literals = current_literals
            constrained_cells = set(current_literals)
        return formula

    def is_solution(self, pattern: Pattern, area: set[Cell], engine: str = "auto") -> bool:
        final_simulation = Simulation(pattern, self.rule).advance(
            self.generation_count, engine=engine
        )
        return final_simulation.pattern == self.cells

    def list_removal_candidates(self, solution: Pattern) -> list[Pattern]:
        return [*super().list_removal_candidates(solution), *(Pattern([cell]) for cell in solution)]

    def exclude_redundant_cell(
        self, formula: Formula, generations: Sequence[CellLiterals], cell: Cell
    ) -> None:
        """Encode the light cone of `cell` again with it dead, and require a different result."""
        cone = {cell}
        current_literals = {**generations[0], cell: FALSE}
        for generation in generations[1:]:
            cone = dilate_cells(cone, self.rule)
            next_literals = {**generation, **formula.create_cell_variables(cone)}
            formula.add_step_constraint(current_literals, next_literals, cone)
            current_literals = next_literals
        formula.add_difference_constraint(
            {position: current_literals[position] for position in cone},
            {position: generations[-1].get(position, FALSE) for position in cone},
            condition=generations[0][cell],
        )


@dataclass(frozen=True)
class PeriodicProblem(SatProblem):
    """The search for a pattern that contains `cells` and has exactly `period` and `shift`."""

    period: int
    shift: Cell
    symmetry: str
    unknown_cells: Pattern | None  # If None, the area around `cells` grows until it has a solution.
    neighbouring_cells: Pattern  # A growing area excludes cells within distance 2 of these.

    def iter_search_areas(self) -> Iterator[set[Cell]]:
        validate_problem_size(
            (self.cells | (self.unknown_cells or self.cells)).population * self.period
        )
        live_cells = self.cells.cells()
        if self.unknown_cells is not None:
            yield live_cells | self.unknown_cells.cells()
            return
        excluded_cells = dilate_cells(self.neighbouring_cells.cells(), self.rule, 2)
        for margin in range(1, _MAX_MARGIN + 1):
            area = dilate_cells(live_cells, self.rule, margin) - excluded_cells | live_cells
            if margin > 1 and len(area) * self.period > MAX_CELL_STEPS // 2:
                return
            validate_problem_size(len(area) * self.period)
            yield area

    def encode_constraints(self, formula: Formula, area: set[Cell]) -> list[CellLiterals]:
        phases = [formula.create_cell_variables(area) for _ in range(self.period)]
        first_phase, last_phase = phases[0], self._translate_literals(phases[0], self.shift)
        for cell in self.cells:
            formula.add_clause(first_phase[cell])
        formula.add_clause(*first_phase.values())
        for cell in sorted(last_phase.keys() - area):
            formula.add_clause(-last_phase[cell])
        for current_literals, next_literals in pairwise([*phases, last_phase]):
            formula.add_step_constraint(
                current_literals, next_literals, dilate_cells(area, self.rule)
            )
        for shorter_period, shift in self._iter_shorter_cycles():
            formula.add_difference_constraint(
                [*phases, last_phase][shorter_period], self._translate_literals(first_phase, shift)
            )
        if self.symmetry != "none":
            is_isotropic = has_apgcodes(self.rule)
            for phase in phases if is_isotropic else [first_phase]:
                self._add_symmetry_constraint(formula, phase)
        elif self._is_translation_invariant and len(area) == math.prod(
            (Pattern(area).bounds or (0,) * 4)[2:]
        ):
            # Any solution in a box can be translated to touch its left and top edges.
            for axis in 0, 1:
                edge_coordinate = min(cell[axis] for cell in area)
                edge_cells = [cell for cell in sorted(area) if cell[axis] == edge_coordinate]
                formula.add_clause(
                    *(
                        phase.get(cell, FALSE)
                        for phase in [*phases, last_phase]
                        for cell in edge_cells
                    )
                )
        return [*phases, last_phase]

    @property
    def _is_translation_invariant(self) -> bool:
        """True if every translation of a solution is also a solution."""
        return not self.cells and not self.rule.topology.is_bounded

    def _translate_literals(self, cells: CellLiterals, shift: Cell) -> CellLiterals:
        """Translate `cells` by `shift`. Cells that leave a bounded plane are outside every area."""
        topology = self.rule.topology
        dx, dy = shift
        positions = ((x + dx, y + dy) for x, y in cells)
        wrapped_positions = (topology.resolve_cell(position) or position for position in positions)
        return dict(zip(wrapped_positions, cells.values(), strict=True))

    def _iter_shorter_cycles(self) -> Iterator[tuple[int, Cell]]:
        """Yield each other (period, shift) that satisfies the constraints, and must be excluded."""
        (dx, dy) = self.shift
        common_divisor = math.gcd(self.period, *self.shift)
        for divisor in range(2, common_divisor + 1):
            if common_divisor % divisor == 0:
                yield self.period // divisor, (dx // divisor, dy // divisor)
        if self.shift != (0, 0) and self.rule.topology.is_bounded:
            yield self.period, (0, 0)

    def _add_symmetry_constraint(self, formula: Formula, phase: CellLiterals) -> None:
        left, top, width, height = Pattern(phase).bounds or (0, 0, 0, 0)
        centre_x, centre_y = 2 * left + width - 1, 2 * top + height - 1  # In half cells.
        for transform in SYMMETRIES[self.symmetry]:
            for (x, y), literal in phase.items():
                dx, dy = transform(2 * x - centre_x, 2 * y - centre_y)
                image_x, remainder = divmod(dx + centre_x, 2)
                image_y = (dy + centre_y) // 2
                if remainder:
                    raise ArgumentError(
                        f"symmetry {self.symmetry} needs a width and height that are both odd or"
                        f" both even, got {width}x{height}"
                    )
                formula.add_equality_constraint(literal, phase.get((image_x, image_y), FALSE))

    def is_solution(self, pattern: Pattern, area: set[Cell], engine: str = "auto") -> bool:
        if not pattern or self.cells - pattern:
            return False
        phases = [phase.cells() for phase in self._list_phases(pattern, self.period + 1, engine)]

        def has_cycle(period: int, shift: Cell) -> bool:
            return (
                phases[period]
                == self._translate_literals(dict.fromkeys(phases[0], TRUE), shift).keys()
            )

        return (
            all(phase <= area for phase in phases)
            and has_cycle(self.period, self.shift)
            and not any(has_cycle(*cycle) for cycle in self._iter_shorter_cycles())
        )

    @property
    def object_link_distance(self) -> int | None:
        if self.symmetry != "none":
            return None  # Removing an object could break the symmetry.
        return 1 if self.period == 1 and self.shift == (0, 0) else _INTERACTION_DISTANCE

    def get_equivalence_key(self, solution: Pattern) -> Hashable:
        phases = self._list_phases(solution, self.period)
        if not self._is_translation_invariant:
            return frozenset(phases)
        orientations = ORIENTATIONS if has_apgcodes(self.rule) else ORIENTATIONS[:1]
        return frozenset(
            translate_to_origin(orientation.transform_cells(phase))
            for phase in phases
            for orientation in orientations
        )

    def _list_phases(
        self, pattern: Pattern, phase_count: int, engine: str = "auto"
    ) -> list[Pattern]:
        simulations = [Simulation(pattern, self.rule)]
        while len(simulations) < phase_count:
            simulations.append(simulations[-1].advance(engine=engine))
        return [simulation.pattern for simulation in simulations]
