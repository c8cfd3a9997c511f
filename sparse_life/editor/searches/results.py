"""The results and progress reports of the Finder's searches, and applying them to the board.

A search is created on the document's worker thread, where it reads the editor. It then runs on a
background thread, and passes a complete new `SearchProgress` to a callback after each update.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...errors import (
    ArgumentError,
)
from ...geometry import Cell
from ...pattern import Pattern
from ...rule import Rule
from ...simulation import Simulation
from ...states import States
from ..editor import Editor
from ..library.index import Thumbnail, render_thumbnail
from ..model.clip import Clip
from ..model.document import FloatingSelection
from ..operations import paste
from ..workspace.workspace import Workspace

_THUMBNAIL_SIZE_PIXELS = 104

type ResultAction = Callable[[Workspace], object]


@dataclass(frozen=True, eq=False)
class SearchResult:
    captions: tuple[str, ...]  # The gallery shows the first caption that fits.
    description: str
    thumbnails: tuple[Thumbnail | None, ...]  # One image, or the initial and the final state.
    action: ResultAction
    search_text: str = ""  # Additional text that the filter matches.
    highlight_cells: Pattern | None = None  # Highlighted while the result is selected.
    marker_cell: Cell | None = None  # A click on this cell selects the result.


class SearchProgress(NamedTuple):
    results: Sequence[SearchResult]
    status: str
    marker_cells: Pattern | None = None  # The marker cells of all results, for a faint highlight.
    coverage_description: str = ""  # The extent of the search so far, shown if it is stopped.


type SearchFunction = Callable[[Callable[[SearchProgress], None]], None]


def render_thumbnails(*boards: Simulation | None) -> tuple[Thumbnail | None, ...]:
    return tuple(
        render_thumbnail(board, _THUMBNAIL_SIZE_PIXELS) if board else None for board in boards
    )


def format_captions(description: str, object_count: int) -> tuple[str, str]:
    """Return `description`, and a shorter fallback caption that gives only `object_count`."""
    return description, "1 object" if object_count == 1 else f"{object_count:,} objects"


def create_edit_action(action: Callable[[Editor], object]) -> ResultAction:
    return lambda workspace: workspace.submit_action(action, error_prefix="Cannot use that")


def create_paste_action(simulation: Simulation) -> ResultAction:
    return create_edit_action(
        lambda editor: paste.begin_paste(editor, Clip.from_simulation(simulation))
    )


class SearchBaseline:
    """The board at the start of a search. Applying a result replaces the previous result."""

    def __init__(self, editor: Editor) -> None:
        self.board = editor.simulation
        self._document = editor.document
        self.floating_selection = editor.floating_selection or (
            editor.selection and FloatingSelection.from_selection(self.board, editor.selection)
        )
        self._expected_boards = [self.board]

    def validate_board(self, editor: Editor) -> None:
        current = editor.simulation
        board_matches = (
            (current.generation, current.rule, current.states)
            == (board.generation, board.rule, board.states)
            for board in self._expected_boards
        )
        if editor.document is not self._document or not any(board_matches):
            raise ArgumentError("the board has changed since this search, so search again")

    def add_expected_board(self, board: Simulation) -> None:
        self._expected_boards.append(board)

    def create_replace_action(
        self,
        label: str,
        get_cells: Callable[[], Pattern],
        background: States,
        rule: Rule | None = None,
    ) -> ResultAction:
        """Return an action that puts `get_cells()` on `background`, and selects those cells.

        If `rule` is not None, the action also sets it, in the same undo step.
        """

        def replace_cells(editor: Editor) -> None:
            self.validate_board(editor)
            states = States.from_pattern(get_cells())
            board = self.board.replace(states=background).replace(rule=rule or self.board.rule)
            clip = Clip.from_simulation(board.replace(states=states)) if states else None
            floating_selection = FloatingSelection(clip, board.states) if clip else None
            if board.rule == editor.simulation.rule:
                editor.set_cells(label, board.states | states, states.bounds, floating_selection)
            else:
                new_simulation = editor.simulation.replace(
                    states=board.states | states, rule=board.rule
                )
                editor.document.record_edit(
                    label, new_simulation, states.bounds, floating_selection
                )
            self.add_expected_board(editor.simulation)

        return create_edit_action(replace_cells)

    def create_add_action(self, label: str, cells: Pattern) -> ResultAction:
        """Return an action that adds `cells` to the board, without changing the selection."""

        def add_cells(editor: Editor) -> None:
            self.validate_board(editor)
            editor.set_cells(
                label, self.board.states | States.from_pattern(cells), editor.selection
            )
            self.add_expected_board(editor.simulation)

        return create_edit_action(add_cells)
