"""The Finder's SAT problems, and applying their solutions to the board."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any

from ...errors import (
    ArgumentError,
)
from ...formats.unknown_cells import UNKNOWN_STATE
from ...pattern import Pattern
from ...simulation import Simulation
from ...solver.formula import validate_problem_size
from ...solver.problems import PeriodicProblem, PredecessorProblem
from ...solver.solve import Solution, create_problem, iter_solutions
from ...states import States
from ..editor import Editor
from ..model.render_preparation import precompute_metrics
from ..operations import parameters
from .results import (
    ResultAction,
    SearchBaseline,
    SearchProgress,
    SearchResult,
    create_edit_action,
    render_thumbnails,
)

_NEIGHBOURHOOD_RADIUS = 16  # Stabilising a selection accounts for cells within this distance.
_PAINTING_LABEL = "Paint Unknown Cells"


def start_painting(editor: Editor) -> None:
    """Turn History on if the rule has no markings, since state 2 marks unknown cells."""
    if not editor.simulation.rule.transition.has_markings:
        parameters.toggle_history_rule(editor, _PAINTING_LABEL)


def stop_painting(editor: Editor, should_keep_unknown_cells: bool) -> None:
    """Turn History off if `start_painting` turned it on.

    With `should_keep_unknown_cells`, do nothing while any cell is marked as unknown.
    """
    has_unknown_cells = bool(editor.simulation.states.cells_in(UNKNOWN_STATE))
    if _is_history_temporary(editor) and not (should_keep_unknown_cells and has_unknown_cells):
        parameters.toggle_history_rule(editor, "Stop Painting")


def _is_history_temporary(editor: Editor) -> bool:
    """Return True if History is on, and `start_painting` turned it on."""
    labels = (
        entry.label
        for entry in reversed(editor.document.undo_stack)
        if not entry.state.simulation.rule.transition.has_markings
    )
    return editor.simulation.rule.transition.has_markings and next(labels, "") == _PAINTING_LABEL


def _format_status(solution: Solution, has_previous_solution: bool) -> str:
    if solution.simulation:  # The selected result's description gives its population.
        return "Found, and none in this area has fewer cells" if solution.is_least else "Found"
    return (
        "There is no other in this area"
        if has_previous_solution and solution.outcome != "undecided"
        else str(solution)
    )


class BoardSatProblem:
    """A SAT problem for the board. Each `search_next_solution` call finds a new solution."""

    def __init__(self, editor: Editor, should_minimise: bool, **options: Any) -> None:
        """Create a problem for the selection, or else the board. `options` are as for `solve`."""
        baseline = self._baseline = SearchBaseline(editor)
        board = baseline.board
        is_predecessor_search = "back" in options
        states = (
            baseline.floating_selection.clip.states if baseline.floating_selection else board.states
        )
        self._background = (
            baseline.floating_selection.background if baseline.floating_selection else States()
        )
        problem = create_problem(Simulation(states, board.rule), **options)
        if isinstance(problem, PeriodicProblem) and problem.unknown_cells == Pattern():
            problem = replace(problem, unknown_cells=self._get_selected_cells())
        if is_predecessor_search and not problem.cells:
            raise ArgumentError("there are no live cells to find a predecessor of")
        if isinstance(problem, PeriodicProblem) and baseline.floating_selection:
            nearby_states = self._background.crop(
                baseline.floating_selection.clip.box.with_margin(_NEIGHBOURHOOD_RADIUS)
            )
            problem = replace(
                problem, neighbouring_cells=board.replace(states=nearby_states).pattern
            )
        self._result_rule = board.rule.to_unmarked() if _is_history_temporary(editor) else None
        self._problem = problem
        self._should_minimise = should_minimise
        self._solutions: list[Pattern] = []
        self._results: list[SearchResult] = []

    def _get_selected_cells(self) -> Pattern:
        """Return all cells in the selected box. They are the unknowns if none are painted."""
        if not self._baseline.floating_selection:
            raise ArgumentError("paint some cells as unknown, or select a box of them")
        box = self._baseline.floating_selection.clip.box
        validate_problem_size(box.width * box.height)
        return Pattern.from_box(box)

    def search_next_solution(self, report_progress: Callable[[SearchProgress], None]) -> None:
        report_progress(SearchProgress(self._results, "Solving"))
        previous_solutions = self._solutions.copy()
        with closing(
            iter_solutions(self._problem, self._should_minimise, previous_solutions)
        ) as solutions:
            for solution in solutions:
                if solution.simulation and not solution.is_least:
                    self._solutions = [*previous_solutions, solution.simulation.pattern]
                    self._results = [self._create_result(solution.simulation), *self._results]
                report_progress(
                    SearchProgress(
                        self._results,
                        _format_status(solution, has_previous_solution=bool(previous_solutions)),
                    )
                )

    def _create_result(self, solution: Simulation) -> SearchResult:
        caption = f"{solution.population:,} cells"
        highlight_cells = precompute_metrics(solution.pattern)
        if not isinstance(self._problem, PredecessorProblem):
            action = self._baseline.create_replace_action(
                "Solving", lambda: highlight_cells, self._background, self._result_rule
            )
            return SearchResult(
                (caption,),
                f"has {caption}",
                render_thumbnails(solution),
                action,
                highlight_cells=highlight_cells,
            )
        thumbnails = render_thumbnails(solution, solution.replace(pattern=self._problem.cells))
        action = self._create_predecessor_action(highlight_cells, self._problem.generation_count)
        return SearchResult(
            (caption,),
            f"is one possible past, of {caption}",
            thumbnails,
            action,
            highlight_cells=highlight_cells,
        )

    def _create_predecessor_action(self, cells: Pattern, generations: int) -> ResultAction:
        baseline = self._baseline
        label = "One Possible Past"
        if baseline.floating_selection:
            return baseline.create_replace_action(label, lambda: cells, self._background)

        def apply_predecessor(editor: Editor) -> None:
            baseline.validate_board(editor)
            editor.player.stop()
            generation = max(baseline.board.generation - generations, 0)
            predecessor = baseline.board.replace(pattern=cells, generation=generation)
            editor.document.start_new_timeline(label, predecessor)
            baseline.add_expected_board(editor.simulation)
            editor.show_warning(
                "this is one possible past, and there are others. Undo brings the present back"
            )

        return create_edit_action(apply_predecessor)
