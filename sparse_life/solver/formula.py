"""The encoding of constraints on cells as a CNF formula for a SAT solver.

A literal is a variable's number, or its negation. A clause is a disjunction of literals. The rule
has two encodings, and each has its own solver:

- The direct encoding has the shortest clauses over a cell's 3x3 neighbourhood and its next state.
- The counting encoding, after Knuth, sums the neighbours in a tree that adjacent cells share.
  A rule that does not depend only on neighbour counts has the direct encoding for both solvers.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import lru_cache
from itertools import groupby, product

import numpy as np

from ..errors import LimitError
from ..geometry import Cell
from ..rule import Rule
from ..rules.transition import NEIGHBOURHOOD_OFFSETS, NeighbourCounts, Transition
from ..runtime.arrays import Array
from ..runtime.progress import iter_with_checkpoints, run_checkpoint

TRUE = 1
FALSE = -1
ENCODING_COUNT = 2
MAX_CELL_STEPS = 12_000

type CellLiterals = Mapping[Cell, int]  # A cell that has no literal is dead.
type ClausesByLength = dict[int, array[int]]  # The clauses of each length are concatenated.
type UnaryCounter = tuple[int, ...]  # The literal at index n is true if the count exceeds n.

_DIRECT_ENCODING, _COUNTING_ENCODING = range(ENCODING_COUNT)
_DONT_CARE = 2  # A cube's value for a cell that may be dead or alive.
_MAX_COUNTER_CLAUSES = 3_000_000


def validate_problem_size(cell_steps: int) -> None:
    if cell_steps > MAX_CELL_STEPS:
        raise LimitError(
            f"the problem is too large: cells times generations must be at most {MAX_CELL_STEPS:,}"
        )


def dilate_cells(cells: Iterable[Cell], rule: Rule, distance: int = 1) -> set[Cell]:
    """Return the cells on the board of `rule` that are within `distance` of `cells`."""
    region = frontier = set(cells)
    for _ in range(distance):
        validate_problem_size(len(region))
        neighbours = (
            rule.topology.resolve_cell((x + dx, y + dy))
            for x, y in frontier
            for dx, dy in NEIGHBOURHOOD_OFFSETS
        )
        frontier = set(filter(None, neighbours)) - region
        region = region | frontier
    return region


@lru_cache(maxsize=8)
def _compute_prime_cubes(transition: Transition) -> list[tuple[Array, bool]]:
    """List the prime implicants of each next state under `transition`, as (cube, state)."""
    next_states = np.zeros((2,) * len(NEIGHBOURHOOD_OFFSETS), bool)
    for neighbourhood in product((0, 1), repeat=len(NEIGHBOURHOOD_OFFSETS)):
        cells = dict(zip(NEIGHBOURHOOD_OFFSETS, neighbourhood, strict=True))
        next_states[neighbourhood] = transition.compute_next_state(
            cells[0, 0], [cells[offset] for offset in transition.neighbour_offsets], 0
        )
    cubes = []
    for state in False, True:
        is_implicant = next_states == state
        for axis in range(is_implicant.ndim):
            is_implicant = np.concatenate(
                [is_implicant, is_implicant.all(axis, keepdims=True)], axis
            )
        is_prime = is_implicant.copy()
        for axis in range(is_implicant.ndim):
            is_expandable = is_implicant.take([_DONT_CARE], axis)
            is_prime &= np.concatenate(
                [~is_expandable, ~is_expandable, np.ones_like(is_expandable)], axis
            )
        cubes += [(cube, state) for cube in np.argwhere(is_prime)]
    return cubes


class Formula:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self._variable_count = TRUE
        self._pending_clauses: list[ClausesByLength] = [
            defaultdict(lambda: array("i")) for _ in range(ENCODING_COUNT)
        ]
        self._sum_cache: dict[tuple[UnaryCounter, UnaryCounter], UnaryCounter] = {}
        self.add_clause(TRUE)

    def pop_pending_clauses(self) -> list[ClausesByLength]:
        """Return the clauses of each encoding that have been added since the last call."""
        pending_clauses = [dict(clauses) for clauses in self._pending_clauses]
        for clauses in self._pending_clauses:
            clauses.clear()
        return pending_clauses

    def create_variable(self) -> int:
        self._variable_count += 1
        return self._variable_count

    def create_cell_variables(self, cells: Iterable[Cell]) -> dict[Cell, int]:
        return {cell: self.create_variable() for cell in sorted(cells)}

    def add_clause(self, *literals: int) -> None:
        """Add the disjunction of `literals` to both encodings."""
        for clauses in self._pending_clauses:
            clauses[len(literals) or 1].extend(literals or [FALSE])

    def add_equality_constraint(self, first_literal: int, second_literal: int) -> None:
        self.add_clause(first_literal, -second_literal)
        self.add_clause(-first_literal, second_literal)

    def add_difference_constraint(
        self, first: CellLiterals, second: CellLiterals, condition: int = TRUE
    ) -> None:
        """Require that `first` and `second` differ in some cell if `condition` is true."""
        differences = [] if condition == TRUE else [-condition]
        for cell in sorted(first.keys() | second.keys()):
            first_literal = first.get(cell, FALSE)
            second_literal = second.get(cell, FALSE)
            difference_literal = self.create_variable()
            self.add_clause(-difference_literal, first_literal, second_literal)
            self.add_clause(-difference_literal, -first_literal, -second_literal)
            differences.append(difference_literal)
        self.add_clause(*differences)

    def exclude_pattern(
        self, cell_literals: CellLiterals, live_cells: Set[Cell], region: Set[Cell]
    ) -> None:
        """Require that the live cells of `cell_literals` in `region` differ from `live_cells`."""
        literals = ((cell, cell_literals.get(cell, FALSE)) for cell in sorted(region))
        self.add_clause(
            *(-literal if cell in live_cells else literal for cell, literal in literals)
        )

    def add_step_constraint(
        self, current_literals: CellLiterals, next_literals: CellLiterals, cells: Iterable[Cell]
    ) -> None:
        """Require that `cells` follow the rule from `current_literals` to `next_literals`."""
        resolve_cell = self.rule.topology.resolve_cell
        counts = self.rule.transition.life_like_counts
        rows = []
        for x, y in iter_with_checkpoints(sorted(cells)):
            neighbours = (resolve_cell((x + dx, y + dy)) for dx, dy in NEIGHBOURHOOD_OFFSETS)
            neighbourhood = [
                current_literals.get(cell, FALSE) if cell else FALSE for cell in neighbours
            ]
            rows.append([*neighbourhood, next_literals.get((x, y), FALSE)])
            if counts:
                self._encode_counting_step(neighbourhood, rows[-1][-1], x % 2, counts)
        literals = np.array(rows, np.intc).reshape(-1, len(NEIGHBOURHOOD_OFFSETS) + 1)
        for cube, state in _compute_prime_cubes(self.rule.transition):
            run_checkpoint()
            signs = np.append(np.array([1, -1, 0], np.intc)[cube], np.intc(1 if state else -1))
            clauses = (literals * signs)[:, signs != 0]
            clause_bytes = clauses[(clauses != TRUE).all(axis=1)].tobytes()
            for encoding_clauses in (
                [self._pending_clauses[_DIRECT_ENCODING]] if counts else self._pending_clauses
            ):
                encoding_clauses[clauses.shape[1]].frombytes(clause_bytes)

    def encode_population(self, literals: Sequence[int], max_count: int) -> UnaryCounter:
        """Return a counter of the true `literals`, up to `max_count`.

        The counter can enforce only an upper bound.
        """
        if len(literals) * max_count > _MAX_COUNTER_CLAUSES:
            raise LimitError("the solution has too many cells to minimise its population")
        if len(literals) <= 1:
            return tuple(literals)
        run_checkpoint()
        midpoint = len(literals) // 2
        first_counter = self.encode_population(literals[:midpoint], max_count)
        second_counter = self.encode_population(literals[midpoint:], max_count)
        sum_counter = tuple(
            self.create_variable()
            for _ in range(min(len(first_counter) + len(second_counter), max_count))
        )
        for (i, first_literal), (j, second_literal) in product(
            enumerate((TRUE, *first_counter)), enumerate((TRUE, *second_counter))
        ):
            if 0 < i + j <= len(sum_counter):
                self.add_clause(-first_literal, -second_literal, sum_counter[i + j - 1])
        return sum_counter

    def _encode_counting_step(
        self, neighbourhood: list[int], next_literal: int, parity: int, counts: NeighbourCounts
    ) -> None:
        northwest, north, northeast, west, centre, east, southwest, south, southeast = (
            () if literal == FALSE else (literal,) for literal in neighbourhood
        )
        max_count = _compute_saturation_count(counts)
        column_sums = [
            self._encode_sum(northwest, southwest, max_count),
            self._encode_sum(northeast, southeast, max_count),
        ]
        # A cell shares the first of these two sums with the adjacent cell in its row.
        shared_sum = self._encode_sum(
            self._encode_sum(north, south, max_count), column_sums.pop(1 - parity), max_count
        )
        unshared_sum = self._encode_sum(
            self._encode_sum(west, east, max_count), column_sums[0], max_count
        )
        threshold_literals = (
            TRUE,
            *self._encode_sum(shared_sum, unshared_sum, max_count),
            *[FALSE] * 9,
        )
        centre_literal = centre[0] if centre else FALSE
        for state, low, high, is_alive in _compute_count_ranges(counts):
            state_guard = (centre_literal, -centre_literal, FALSE)[state]
            self._add_counting_clause(
                state_guard,
                -threshold_literals[low],
                threshold_literals[high + 1],
                next_literal if is_alive else -next_literal,
            )

    def _encode_sum(
        self, first_counter: UnaryCounter, second_counter: UnaryCounter, max_count: int
    ) -> UnaryCounter:
        if not (first_counter and second_counter):
            return first_counter or second_counter
        key = min(first_counter, second_counter), max(first_counter, second_counter)
        if key not in self._sum_cache:
            length = min(len(first_counter) + len(second_counter), max_count)
            sum_counter = self._sum_cache[key] = tuple(
                self.create_variable() for _ in range(length)
            )
            first_literals = (TRUE, *first_counter, FALSE)
            second_literals = (TRUE, *second_counter, FALSE)
            for i, j in product(range(len(first_counter) + 1), range(len(second_counter) + 1)):
                if 0 < i + j <= length:
                    self._add_counting_clause(
                        -first_literals[i], -second_literals[j], sum_counter[i + j - 1]
                    )
                if i + j < length:
                    self._add_counting_clause(
                        first_literals[i + 1], second_literals[j + 1], -sum_counter[i + j]
                    )
        return self._sum_cache[key]

    def _add_counting_clause(self, *literals: int) -> None:
        if TRUE not in literals:
            clause = [literal for literal in literals if literal != FALSE] or [FALSE]
            self._pending_clauses[_COUNTING_ENCODING][len(clause)].extend(clause)


@lru_cache(maxsize=8)
def _compute_count_ranges(counts: NeighbourCounts) -> list[tuple[int, int, int, bool]]:
    """List the neighbour count ranges with one next state, as (state, low, high, next state).

    `state` is the cell's current state, or 2 if the range applies to both states.
    """
    ranges: dict[tuple[int, int, bool], list[int]] = defaultdict(list)
    for state, count_sets in enumerate([[counts[0]], [counts[1]], counts]):
        next_states_by_count = [
            {count in count_set for count_set in count_sets} for count in range(9)
        ]
        for next_states, group in groupby(range(9), next_states_by_count.__getitem__):
            group_counts = list(group)
            if len(next_states) == 1:
                ranges[group_counts[0], group_counts[-1], True in next_states].append(state)
    return [(states[-1], *count_range) for count_range, states in ranges.items()]


@lru_cache(maxsize=8)
def _compute_saturation_count(counts: NeighbourCounts) -> int:
    """Return the neighbour count from which all higher counts give the same next state."""
    return max(1, *(low for _, low, _, _ in _compute_count_ranges(counts)))
