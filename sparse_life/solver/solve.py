"""`solve`: validation of its arguments, and conversion of SAT models to verified solutions."""

import os
import warnings
from collections.abc import Generator, Hashable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import chain

from ..errors import (
    ArgumentError,
    ExecutionError,
    SparseLifeWarning,
    UnsupportedError,
    quote_text,
    quote_value,
)
from ..formats.api import load_with_options
from ..formats.options import ReadOptions
from ..formats.unknown_cells import UNKNOWN_STATE
from ..geometry import Box, Cell, create_centred_box
from ..objects.census import warn_noise_ignored
from ..pattern import Pattern
from ..rule import Rule, as_rule
from ..rule_change import apply_rule, strip_markings
from ..runtime.progress import Deadline, DeadlineExceededError
from ..simulation import Simulation, as_simulation
from ..state_conversion import is_on_board
from ..states import States
from ..storage.paths import FileName
from ..values.validation import (
    IntegerLike,
    as_list,
    validate_integer,
    validate_size,
    validate_timeout,
)
from .formula import Formula, validate_problem_size
from .portfolio import SolverPortfolio
from .problems import SYMMETRIES, PeriodicProblem, PredecessorProblem, SatProblem

FOUND = "found"
NO_SOLUTION = "none"
IMPOSSIBLE = "impossible"
UNDECIDED = "undecided"
DEFAULT_TIMEOUT_SECONDS = 60

_OUTCOME_MESSAGES = {
    NO_SOLUTION: "there is none in this area",
    IMPOSSIBLE: "it is impossible, whatever lies around it",
    UNDECIDED: "undecided: the time ran out",
}


@dataclass(frozen=True)
class Solution:
    """The result of `solve`.

    Attributes:
        outcome: "found"; "none" if the search area has no solution; "impossible" if no area has
            one; or "undecided" after a timeout.
        simulation: The solution if `outcome` is "found", or else None.
        is_least: True if no solution in the search area has a lower population.
    """

    outcome: str
    simulation: Simulation | None = field(default=None, repr=False)
    is_least: bool = False

    @property
    def pattern(self) -> Pattern | None:
        """The cells of `simulation`, or None if no solution was found."""
        return self.simulation.pattern if self.simulation else None

    def __str__(self) -> str:
        if self.simulation is None:
            return _OUTCOME_MESSAGES[self.outcome]
        suffix = ", which is proved the least in this area" if self.is_least else ""
        return f"found, with {self.simulation.population:,} cells{suffix}"


def create_problem(
    subject: Simulation | Pattern | tuple[int, int],
    back: IntegerLike | None = None,
    period: IntegerLike | None = None,
    shift: tuple[int, int] = (0, 0),
    symmetry: str = "none",
    widen: bool = False,
    rule: Rule | str | None = None,
) -> SatProblem:
    """Validate the arguments, which are those of `solve`, and return the problem they define."""
    if (back is None) == (period is None):
        raise ArgumentError("pass either back or period, but not both")
    board, unknown_cells = _split_known_and_unknown(
        subject, None if rule is None else as_rule(rule), back is None
    )
    _validate_rule(board.rule)
    if not isinstance(symmetry, str) or symmetry not in SYMMETRIES:
        raise ArgumentError(
            f"unknown symmetry {quote_text(str(symmetry))}: expected one of {', '.join(SYMMETRIES)}"
        )
    argument_name = "period" if back is None else "back"
    generation_count = validate_integer(period if back is None else back, argument_name)
    if generation_count < 1:
        raise ArgumentError(
            f"{argument_name} must be at least 1, got {quote_value(generation_count)}"
        )
    validate_problem_size(generation_count)
    displacement = _validate_shift(shift, generation_count, board.rule)
    if back is not None:
        if displacement != (0, 0) or symmetry != "none" or widen:
            raise ArgumentError("shift, symmetry and widen require period, not back")
        if not isinstance(subject, Simulation | Pattern):
            raise ArgumentError(f"back needs a pattern, got the size {quote_value(subject)}")
        return PredecessorProblem(board.rule, board.pattern, generation_count)
    if widen and not board.pattern:
        raise ArgumentError("the pattern has no live cells to stabilise")
    area = None if widen else unknown_cells
    return PeriodicProblem(
        board.rule, board.pattern, generation_count, displacement, symmetry, area, Pattern()
    )


def _split_known_and_unknown(
    subject: object, rule: Rule | None, allow_unknown: bool
) -> tuple[Simulation, Pattern]:
    """Return `subject` without markings, and its unknown cells."""
    if isinstance(subject, Simulation | Pattern):
        simulation = as_simulation(subject)
        has_unknown_cells = simulation.rule.transition.has_markings and allow_unknown
        unknown_cells = (
            simulation.states.cells_in(UNKNOWN_STATE) if has_unknown_cells else Pattern()
        )
        return (
            _apply_rule(rule, simulation, unknown_cells)
            if rule
            else (strip_markings(simulation), unknown_cells)
        )
    width, height = validate_size(subject, "the box")
    if min(width, height) < 1:
        raise ArgumentError(f"the box must be at least 1x1, got {quote_value((width, height))}")
    validate_problem_size(width * height)
    empty_simulation = strip_markings(Simulation(Pattern(), rule or Rule()))
    topology = empty_simulation.rule.topology
    box = create_centred_box(width, height) if topology.is_bounded else Box(0, 0, width, height)
    if topology.clip_box(box) != box:
        raise ArgumentError(
            f"the {width}x{height} box is larger than the board of {empty_simulation.rule}"
        )
    return empty_simulation, Pattern.from_box(box)


def _apply_rule(
    rule: Rule, simulation: Simulation, unknown_cells: Pattern
) -> tuple[Simulation, Pattern]:
    """Apply `rule`. If the cells must move onto its board, `unknown_cells` move with them."""
    unmarked_simulation = strip_markings(apply_rule(simulation, rule.to_unbounded())[0])
    _validate_rule(unmarked_simulation.rule)
    combined_simulation = unmarked_simulation.replace(
        pattern=unmarked_simulation.pattern | unknown_cells
    )
    moved_simulation, messages = apply_rule(
        combined_simulation, unmarked_simulation.rule.with_topology(rule.topology)
    )
    for message in messages:
        warnings.warn(message, SparseLifeWarning, stacklevel=5)
    x, y, *_ = combined_simulation.bounds or (0, 0)
    new_x, new_y, *_ = moved_simulation.bounds or (0, 0)
    live_cells, unknown_cells = (
        cells.translate(new_x - x, new_y - y)
        for cells in (unmarked_simulation.pattern, unknown_cells)
    )
    return moved_simulation.replace(pattern=live_cells), unknown_cells


def _validate_rule(rule: Rule) -> None:
    transition = rule.transition
    for is_unsupported, feature in (
        (transition.has_markings, "walls"),
        (transition.states > 2, f"{transition.states} states"),
        (transition.radius > 1, f"a range of {transition.radius}"),
        (transition.has_b0 or transition.is_alternating, "B0"),
    ):
        if is_unsupported:
            raise UnsupportedError(
                f"solving needs a two-state rule of range 1 without B0, but {rule} has {feature}"
            )


def _validate_shift(shift: object, period: int, rule: Rule) -> Cell:
    distances = [validate_integer(distance, "shift") for distance in as_list(shift, "shift")]
    if len(distances) != 2:
        raise ArgumentError(f"shift must be (dx, dy), got {quote_value(shift)}")
    if max(map(abs, distances)) > period:
        raise ArgumentError(
            f"shift must be at most one cell per generation, got {quote_value(shift)} in"
            f" {period:,} generations"
        )
    if any(distances) and rule.topology.has_twist_or_shift:
        raise UnsupportedError(f"shift is undefined on a {rule.topology.name}")
    return distances[0], distances[1]


class SolutionEnumerator:
    """An enumerator of the verified solutions of `problem` in `area`, without redundant cells.

    A clause may exclude only duplicates of the patterns passed to `exclude_solution`, solutions
    with redundant cells, and solutions over the population limit. Otherwise the outcome "none" and
    `is_least` would be incorrect.
    """

    def __init__(self, problem: SatProblem, area: set[Cell], portfolio: SolverPortfolio) -> None:
        self._problem = problem
        self._area = area
        self._portfolio = portfolio
        self._formula = Formula(problem.rule)
        self._generations = problem.encode_constraints(self._formula, area)
        self._initial_literals = self._generations[0]
        self._excluded_keys: set[Hashable] = set()
        self._constrained_cells: set[Cell] = set()  # Those passed to `exclude_redundant_cell`.
        self._population_counter: tuple[int, ...] | None = None

    def exclude_solution(self, pattern: Pattern) -> None:
        """Exclude `pattern` and its equivalents. It need not be a solution of the problem."""
        if not is_on_board(States.from_pattern(pattern), self._problem.rule):
            return
        self._excluded_keys.add(self._problem.get_equivalence_key(pattern))
        is_in_area = not pattern - Pattern(self._area)
        if is_in_area and self._problem.is_solution(pattern, self._area):
            self._problem.exclude_solution(self._formula, self._initial_literals, pattern)

    def limit_population(self, population_limit: int) -> None:
        """Require a population below `population_limit`, which must decrease with each call."""
        if self._population_counter is None:
            self._population_counter = self._formula.encode_population(
                list(self._initial_literals.values()), population_limit
            )
        if population_limit <= len(self._population_counter):
            self._formula.add_clause(
                *([-self._population_counter[population_limit - 1]] if population_limit else [])
            )

    def find_solution(self) -> Pattern | None:
        """Return a solution that is not excluded, or None if there is none."""
        problem = self._problem
        while (model := self._portfolio.solve_formula(self._formula)) is not None:
            candidate = Pattern(
                cell for cell, literal in self._initial_literals.items() if literal in model
            )
            solution = problem.remove_redundant_cells(candidate, self._area)
            if not problem.is_solution(solution, self._area, "sets"):
                raise ExecutionError(
                    "internal error: the SAT solver's solution failed verification"
                )
            if problem.get_equivalence_key(solution) not in self._excluded_keys:
                return solution
            problem.exclude_solution(self._formula, self._initial_literals, solution)
            self._formula.exclude_pattern(self._initial_literals, candidate.cells(), self._area)
            for cell in sorted((candidate - solution).cells() - self._constrained_cells):
                self._constrained_cells.add(cell)
                problem.exclude_redundant_cell(self._formula, self._generations, cell)
        return None


def iter_solutions(
    problem: SatProblem, fewest: bool = False, unlike: Iterable[Pattern] = ()
) -> Generator[Solution]:
    """Yield one solution or, with `fewest`, successively smaller ones. The last is the result."""
    areas = problem.iter_search_areas()
    excluded_patterns = list(unlike)
    first_area = next(areas)  # This rejects an oversized problem before any process starts.
    with SolverPortfolio() as portfolio:
        for attempt, area in enumerate(chain([first_area], areas)):
            enumerator = SolutionEnumerator(problem, area, portfolio)
            best_solution = None
            for pattern in excluded_patterns:
                enumerator.exclude_solution(pattern)
            while (solution_pattern := enumerator.find_solution()) is not None:
                yield (best_solution := Solution(FOUND, Simulation(solution_pattern, problem.rule)))
                if not fewest:
                    return
                enumerator.limit_population(solution_pattern.population)
            if best_solution:
                yield replace(best_solution, is_least=True)
                return
            relaxed_formula = None if excluded_patterns else problem.relax_constraints(attempt)
            if relaxed_formula and portfolio.solve_formula(relaxed_formula) is None:
                yield Solution(IMPOSSIBLE)
                return
    yield Solution(NO_SOLUTION)


def solve(
    subject: Simulation | Pattern | tuple[int, int] | FileName,
    *,
    back: IntegerLike | None = None,
    period: IntegerLike | None = None,
    shift: tuple[int, int] = (0, 0),
    symmetry: str = "none",
    widen: bool = False,
    fewest: bool = False,
    unlike: Iterable[Simulation | Pattern] = (),
    seconds: float = DEFAULT_TIMEOUT_SECONDS,
    rule: Rule | str | None = None,
) -> Solution:
    """Find a predecessor of a pattern, or a periodic pattern, with a SAT solver.

    Pass exactly one of `back` and `period`.

    Args:
        subject: With `back`, the pattern that the solution must evolve into. With `period`, its
            live cells must be alive, cells in History's state 2 are unknown, and all others stay
            dead. (width, height) is a box of unknown cells. A path is read as by `load`, and with
            `period` each `?` in the file is an unknown cell.
        back: The number of generations by which the solution precedes `subject`.
        period: The exact period of the solution.
        shift: The displacement (dx, dy) of the solution in one period.
        symmetry: "none", "left-right", "top-bottom", "both-axes", "diagonal", "half-turn",
            "quarter-turn" or "all", about the centre of the search area.
        widen: If True, the cells around the live cells are unknown, within a margin that grows as
            needed, up to 10 cells.
        fewest: If True, minimise the population until it is proved minimal or `seconds` elapse.
        unlike: Previous solutions, from which this one must differ.
        seconds: The timeout.
        rule: The rule. The default is that of `subject`, or else Life.

    Returns:
        A `Solution`. If its `outcome` is "found", it has a `pattern` and a `simulation`.

    Raises:
        ArgumentError: If an argument is invalid, or conflicts with another.
        UnsupportedError: If the rule is not a two-state rule of range 1 without B0, or `shift` is
            nonzero on a twisted or shifted board.
        LimitError: If cells times generations exceed 12,000.
        MemoryLimitError: If the solvers exceed the memory limit.
        ExecutionError: If a solver process exits unexpectedly.

    Example:
        >>> solve(load("glider"), back=2).simulation.advance(2).pattern == load("glider").pattern
        True
        >>> str(solve((4, 4), period=4, shift=(1, 1), fewest=True))
        'found, with 5 cells, which is proved the least in this area'
    """
    deadline = Deadline(validate_timeout(seconds))
    best_solution = Solution(UNDECIDED)
    if isinstance(subject, str | os.PathLike):
        options = replace(ReadOptions.from_directories(), allow_unknown_cells=back is None)
        default_rule = None if rule is None else as_rule(rule)
        subject = load_with_options(subject, options.with_default_rule(default_rule))
    problem = create_problem(subject, back, period, shift, symmetry, widen, rule)
    if isinstance(subject, Simulation):
        warn_noise_ignored(subject)
    excluded_solutions = (
        [unlike] if isinstance(unlike, Simulation | Pattern) else as_list(unlike, "unlike")
    )
    solutions = iter_solutions(
        problem,
        fewest,
        [as_simulation(excluded_solution).pattern for excluded_solution in excluded_solutions],
    )
    with suppress(DeadlineExceededError), deadline.enforce_timeout(), closing(solutions):
        for solution in solutions:
            best_solution = solution
    return best_solution
