"""The Finder panel: the selected search form, one background search and its result gallery."""

from functools import partial
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QLineEdit, QProgressBar, QPushButton, QVBoxLayout, QWidget

from sparse_life.editor.editor import Editor
from sparse_life.editor.searches.results import SearchFunction, SearchProgress, SearchResult
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.errors import SparseLifeError
from sparse_life.geometry import Cell
from sparse_life.runtime.tasks import Task

from ...canvas.canvas import Canvas
from ...theme import Theme
from ...widgets import (
    ErrorLabel,
    NoWheelComboBox,
    create_label,
    create_row_layout,
    disable_click_focus,
    format_sentence,
    populate_layout,
    truncate_text,
)
from .forms import FORM_CLASSES, CollisionsForm, SearchForm
from .gallery import ResultGallery

_MAX_DISPLAYED_RESULTS = 200
_MAX_DESCRIPTION_LENGTH = 160
_POLL_INTERVAL_MILLISECONDS = 200
_PROGRESS_BAR_STEPS = 1000
_NO_SEARCH_MESSAGE = "Press Find to search for this tab"
_OTHER_TAB_SEARCH_MESSAGE = "A search of another tab is running"


class FinderPanel(QWidget):
    input_finished = Signal()

    def __init__(self, workspace: Workspace, canvas: Canvas) -> None:
        super().__init__()
        self._workspace = workspace
        self._canvas = canvas
        self._task: Task[Any] | None = None
        self._search_token: object = None  # Identifies the most recently requested search.
        # The search thread replaces the only element of this list.
        self._progress_holder = [SearchProgress([], "")]
        self._displayed_progress: SearchProgress | None = None
        # Results are highlighted only while this simulation is displayed.
        self._searched_board: object = None
        self._search_tab = workspace.active_tab
        # The gallery includes this result even if it is beyond _MAX_DISPLAYED_RESULTS.
        self._clicked_result: SearchResult | None = None
        self._has_highlight = False
        self._forms: dict[type[SearchForm], SearchForm] = {}
        self.search_type_combo = NoWheelComboBox()
        self.gallery = ResultGallery()
        self.error_label = ErrorLabel()
        self.search_type_combo.addItems([form.title for form in FORM_CLASSES])
        self.filter_field = QLineEdit(placeholderText="Makes: such as pond, or nothing")
        self.filter_field.setClearButtonEnabled(True)
        self.search_button = QPushButton("Find")
        self.progress_bar = QProgressBar(textVisible=False)
        self.caption_label = create_label(word_wrap=True, is_muted=True)
        self.apply_button = QPushButton()
        disable_click_focus(
            self.search_type_combo, self.gallery, self.search_button, self.apply_button
        )
        self._poll_timer = QTimer(self, interval=_POLL_INTERVAL_MILLISECONDS)
        self._form_layout = QVBoxLayout()
        result_widgets = (
            self.error_label,
            self.filter_field,
            self.gallery,
            self.caption_label,
            self.apply_button,
        )
        controls_row = create_row_layout(
            self.search_button, self.progress_bar, stretch_widget=self.progress_bar
        )
        populate_layout(
            QVBoxLayout(self),
            self.search_type_combo,
            self._form_layout,
            controls_row,
            *result_widgets,
            stretch_widget=self.gallery,
        )
        self.search_type_combo.activated.connect(
            lambda index: self._activate_form(FORM_CLASSES[index])
        )
        self.search_button.clicked.connect(self._toggle_search)
        self.filter_field.textChanged.connect(self._update_results)
        self.filter_field.returnPressed.connect(self._apply_selected_result)
        self.gallery.currentRowChanged.connect(self._update_results)
        self.gallery.itemActivated.connect(self._apply_selected_result)
        self.apply_button.clicked.connect(self._apply_selected_result)
        self._poll_timer.timeout.connect(self._poll_progress)
        canvas.click_interceptor = self._intercept_click
        workspace.tab_about_to_switch.connect(lambda: self._highlight_result(None))
        workspace.tab_switched.connect(self._on_tab_switched)

    @property
    def _form_class(self) -> type[SearchForm]:
        return FORM_CLASSES[self.search_type_combo.currentIndex()]

    @property
    def current_form(self) -> SearchForm:
        return self._forms[self._form_class]

    @property
    def _is_for_other_tab(self) -> bool:
        return (
            self._form_class.is_tab_specific and self._search_tab is not self._workspace.active_tab
        )

    def _on_tab_switched(self) -> None:
        if self._is_for_other_tab and self._search_tab not in self._workspace.tabs:
            self.stop_search()
            self._reset_results(self._form_class.hint or _NO_SEARCH_MESSAGE)
        self.error_label.set_error("")
        self._update_results()

    def showEvent(self, event: QShowEvent) -> None:
        if not self._forms:
            self._activate_form(CollisionsForm)

    def hideEvent(self, event: QHideEvent) -> None:
        self._highlight_result(None)

    def set_theme(self, theme: Theme) -> None:
        self.gallery.set_theme(theme)

    def select_form[FormType: SearchForm](self, form_class: type[FormType]) -> FormType:
        """Show the form of `form_class`, clear the results, and return the form."""
        self.stop_search()
        if form_class not in self._forms:
            new_form = self._forms[form_class] = form_class(self._workspace, self._canvas)
            new_form.submitted.connect(self.start_search)
            self._form_layout.addWidget(new_form)
        for existing_class, existing_form in self._forms.items():
            existing_form.setVisible(existing_class is form_class)
        self.search_type_combo.setCurrentText(form_class.title)
        self.apply_button.setText(form_class.action_label)
        self.filter_field.setVisible(form_class.has_filter)
        self.filter_field.clear()
        self._reset_results(form_class.hint)
        form = self._forms[form_class]
        assert isinstance(form, form_class)
        return form

    def start_search(self) -> None:
        self.stop_search()
        self._bind_to_active_tab()
        try:
            create_search = self.current_form.create_search_factory()
        except SparseLifeError as error:
            self.error_label.set_error(str(error))
            return
        self._reset_results("Working them out…")
        search_token = self._search_token = object()

        def prepare_search(editor: Editor) -> SearchFunction | str:
            editor.player.stop()
            try:
                return create_search(editor)
            except SparseLifeError as error:
                return str(error)

        self._workspace.submit_action(
            prepare_search, on_success=partial(self._run_search, search_token)
        )

    def stop_search(self) -> bool:
        """Stop the search and keep its results visible. Return True if one was running."""
        task = self._task
        self._task = None
        self._search_token = None
        self._poll_timer.stop()
        self.search_button.setText("Find")
        self.progress_bar.hide()
        if task and not task.future.done():
            task.cancel()
            last_progress = self._progress_holder[0]
            self._progress_holder = [
                last_progress._replace(
                    status=f"Stopped. {last_progress.coverage_description}".strip()
                )
            ]
        self._poll_progress()
        if self._is_for_other_tab:
            self._update_results()
        return task is not None

    def _toggle_search(self) -> None:
        if not self.stop_search():
            self.start_search()

    def _activate_form(self, form_class: type[SearchForm]) -> None:
        self.select_form(form_class)
        # A form with no hint needs no input, so its search starts immediately.
        if not form_class.hint:
            self.start_search()

    def _bind_to_active_tab(self) -> None:
        if self._search_tab is not self._workspace.active_tab:
            self._search_tab = self._workspace.active_tab
            self._progress_holder = [SearchProgress([], "")]
            for form in self._forms.values():
                form.clear_search_state()
            self._poll_progress()

    def _reset_results(self, status: str) -> None:
        self._bind_to_active_tab()
        self.error_label.set_error("")
        self._progress_holder = [SearchProgress([], status)]
        self._poll_progress()

    def _run_search(self, search_token: object, search: SearchFunction | str) -> None:
        if search_token is not self._search_token:
            return
        if isinstance(search, str):
            self._show_error(search)
            return
        progress_holder = self._progress_holder
        self._searched_board = self._search_tab.view.snapshot.simulation

        def report_progress(progress: SearchProgress) -> None:
            progress_holder[0] = progress

        self._task = self._workspace.run_in_background(
            lambda: search(report_progress),
            lambda _: self._task is task and self.stop_search(),
            self._show_error,
            label="Searching",
        )
        task = self._task
        self.search_button.setText("Stop (Esc)")
        self.progress_bar.show()
        self._poll_timer.start()

    def _show_error(self, error_message: str) -> None:
        self.error_label.set_error(error_message)
        self._progress_holder[0] = self._progress_holder[0]._replace(status="")
        self._poll_progress()

    def _poll_progress(self) -> None:
        if self._task:
            self.progress_bar.setMaximum(_PROGRESS_BAR_STEPS if self._task.progress else 0)
            self.progress_bar.setValue(round((self._task.progress or 0) * _PROGRESS_BAR_STEPS))
        if self._progress_holder[0] is not self._displayed_progress:
            self._displayed_progress = self._progress_holder[0]
            self._update_results()

    def _update_results(self) -> None:
        results, status, *_ = self._displayed_progress or self._progress_holder[0]
        if self._is_for_other_tab:
            results = []
            status = (
                _OTHER_TAB_SEARCH_MESSAGE
                if self._task
                else self._form_class.hint or _NO_SEARCH_MESSAGE
            )
        filter_words = self.filter_field.text().casefold().replace(",", " ").split()
        matching_results = [result for result in results if _matches_filter(result, filter_words)]
        extra_results = [
            result
            for result in matching_results[_MAX_DISPLAYED_RESULTS:]
            if result is self._clicked_result
        ]
        self.gallery.set_results(matching_results[:_MAX_DISPLAYED_RESULTS] + extra_results)
        sentences = [status]
        selected_result = self.gallery.selected_result
        if filter_words and results:
            sentences.append(f"{len(matching_results):,} of them match")
        if len(matching_results) > _MAX_DISPLAYED_RESULTS:
            sentences.append(f"the first {_MAX_DISPLAYED_RESULTS} are shown")
        if selected_result:
            sentences.append(
                f"this one {truncate_text(selected_result.description, _MAX_DESCRIPTION_LENGTH)}"
            )
        self.caption_label.setText(
            " ".join(
                sentence if sentence.endswith("…") else format_sentence(sentence)
                for sentence in sentences
                if sentence
            )
        )
        self.apply_button.setEnabled(selected_result is not None)
        self._highlight_result(
            selected_result if self._workspace.snapshot.simulation is self._searched_board else None
        )

    def _highlight_result(self, result: SearchResult | None) -> None:
        highlight_cells = result.highlight_cells if result else None
        if highlight_cells or self._has_highlight:
            self._has_highlight = bool(highlight_cells)
            self._workspace.view.set_highlight(
                highlight_cells, self._progress_holder[0].marker_cells if highlight_cells else None
            )

    def _intercept_click(self, cell: Cell, is_double_click: bool) -> bool:
        """Select the next result whose marker is at `cell`, or apply it on a double-click.

        Return True if any result has its marker at `cell`.
        """
        is_highlighted = (
            self._has_highlight and self._workspace.snapshot.simulation is self._searched_board
        )
        results_at_cell = [
            result
            for result in self._progress_holder[0].results
            if is_highlighted and result.marker_cell == cell
        ]
        if results_at_cell and is_double_click:
            self._apply_selected_result()
        elif results_at_cell:
            next_index = (
                results_at_cell.index(self._clicked_result) + 1
                if self._clicked_result in results_at_cell
                else 0
            )
            self._clicked_result = results_at_cell[next_index % len(results_at_cell)]
            self.filter_field.clear()
            self._update_results()
            self.gallery.select_result(self._clicked_result)
        return bool(results_at_cell)

    def _apply_selected_result(self) -> None:
        if selected_result := self.gallery.selected_result:
            self.stop_search()
            selected_result.action(self._workspace)
            self.input_finished.emit()


def _matches_filter(result: SearchResult, filter_words: list[str]) -> bool:
    return all(
        word in f"{result.description} {result.search_text}".casefold() for word in filter_words
    )
