"""The base class of the Lab dock's panels: a form, and one background job with progress."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.errors import SparseLifeError
from sparse_life.runtime.tasks import Task
from sparse_life.runtime.throttle import Throttle

from ...widgets import ErrorLabel, create_row_layout, disable_click_focus, populate_layout

type ProgressCallback = Callable[[Any], None]
type JobFunction = Callable[[ProgressCallback], Any]

_REPORT_INTERVAL_SECONDS = 0.2


class JobPanel(QWidget):
    input_finished = Signal()

    def __init__(self, workspace: Workspace, start_label: str) -> None:
        super().__init__()
        self.workspace = workspace
        self._start_label = start_label
        self._task: Task[Any] | None = None
        self.form_layout = QFormLayout()
        self.main_layout = QVBoxLayout(self)
        self.error_label = ErrorLabel()
        self.start_button = QPushButton(start_label)
        self.progress_bar = QProgressBar()
        self.start_button.clicked.connect(self._toggle_job)
        disable_click_focus(self.start_button)
        row = create_row_layout(
            self.start_button, self.progress_bar, stretch_widget=self.progress_bar
        )
        populate_layout(self.main_layout, self.form_layout, self.error_label, row)
        self.progress_bar.setValue(0)

    @property
    def is_running(self) -> bool:
        return self._task is not None

    def create_job(self) -> JobFunction:
        """Parse the form and return the job, which takes a callback for partial results."""
        raise NotImplementedError

    def show_result(self, result: Any) -> None:
        raise NotImplementedError

    def add_field(self, label: str, text: str, tooltip: str) -> QLineEdit:
        field = QLineEdit(text)
        field.setToolTip(tooltip)
        field.setCursorPosition(0)
        field.returnPressed.connect(self.start_job)
        self.form_layout.addRow(label, field)
        return field

    def prompt_save_path(
        self, default_name: str, filters: list[str], write_file: Callable[[Path], None]
    ) -> None:
        """Prompt for a path, then call `write_file` with it on the document's worker thread."""

        def submit_write(file_name: str) -> None:
            path = Path(file_name)
            self.workspace.submit_action(
                lambda _: write_file(path),
                error_prefix=f"Cannot save {path.name}",
                must_finish=True,
            )

        dialog = QFileDialog(self, "Save", default_name)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setNameFilters(filters)
        dialog.setDefaultSuffix(Path(default_name).suffix)
        dialog.filterSelected.connect(
            lambda text: dialog.setDefaultSuffix(text.rpartition(".")[2].rstrip(")"))
        )
        dialog.fileSelected.connect(submit_write)
        dialog.open()

    def start_job(self) -> None:
        self.stop_job()
        try:
            job = self.create_job()
        except SparseLifeError as error:
            self.error_label.set_error(str(error))
            return
        self.error_label.set_error("")
        self.start_button.setText("Stop")
        self.progress_bar.setValue(0)
        report_throttle = Throttle(_REPORT_INTERVAL_SECONDS)

        def report_progress(result: Any) -> None:
            if report_throttle.try_start_work():
                self.workspace.post_call(show_if_current, result)

        def show_if_current(result: Any) -> None:
            if result is not None and self._task is task:
                self.show_result(result)

        def on_job_finished(result: Any) -> None:
            show_if_current(result)
            self.stop_job()

        task = self._task = self.workspace.run_in_background(
            lambda: job(report_progress),
            on_job_finished,
            self.error_label.set_error,
            label="Running an experiment",
        )
        self.input_finished.emit()

    def stop_job(self) -> None:
        """Cancel the job. Its partial result stays visible."""
        if self._task:
            self._task.cancel()
        self._task = None
        self.start_button.setText(self._start_label)

    def _toggle_job(self) -> None:
        if self.is_running:
            self.stop_job()
        else:
            self.start_job()
