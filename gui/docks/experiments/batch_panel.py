"""The base class of the Lab dock's plots: a batch of runs that start from soups or the board."""

import math
from abc import abstractmethod
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QPushButton

from sparse_life.editor.snapshot import Notification
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.experiments.batch import RepeatedRunBatch
from sparse_life.experiments.journal import Journal
from sparse_life.experiments.parameter_grid import (
    TABLE_IGNORED_WARNING,
    build_parameter_grid,
    create_experiment,
)
from sparse_life.experiments.results import format_csv
from sparse_life.formats.writer import write_bytes
from sparse_life.rules.random_stream import generate_seed
from sparse_life.simulation import Simulation
from sparse_life.values.parsers import (
    parse_generations,
    parse_integer,
    parse_probabilities,
    parse_seed,
    parse_size,
)

from ... import recovery
from ...widgets import NoWheelComboBox, create_label, disable_click_focus, populate_layout
from ..lazy_plot import LazyPlot
from .job_panel import JobFunction, JobPanel, ProgressCallback

CLICK_HINT = "Click a point to open such a run."

_SOUP_SOURCE_LABEL = "Soups on a torus"
_BOARD_SOURCE_LABEL = "This board"


class BatchDefaults(NamedTuple):
    """The default text of the fields that every `BatchPanel` has."""

    torus_size: str
    generations: str
    runs: str


class BatchPanel(JobPanel):
    """A form that starts a batch of runs, and a plot on which a click opens one of the runs.

    `probability_field_specs` maps keyword arguments of `build_parameter_grid` to the label and
    default text of their fields. Each field is stored in the settings as "`batch_name`/key".
    """

    batch_type: type[RepeatedRunBatch[Any]]

    def __init__(
        self,
        workspace: Workspace,
        settings: QSettings,
        batch_name: str,
        probability_field_specs: dict[str, tuple[str, str]],
        defaults: BatchDefaults,
    ) -> None:
        super().__init__(workspace, "Start")
        self._settings = settings
        self._batch_name = batch_name
        self.result: Any = None
        self.pyqtgraph: Any = None
        self.total_run_count = 0
        self._source_name = ""
        self.source_combo = NoWheelComboBox()
        self.metric_combo = NoWheelComboBox()
        self.source_combo.addItems([_SOUP_SOURCE_LABEL, _BOARD_SOURCE_LABEL])
        self.form_layout.addRow("From", self.source_combo)
        self.torus_size_field = self.add_field(
            "Torus", defaults.torus_size, "Filled at 50%, under the board's rule"
        )
        self.probability_fields = {
            key: self.add_field(label, default_text, "A range, or a list such as 0.3, 0.5")
            for key, (label, default_text) in probability_field_specs.items()
        }
        self.generations_field = self.add_field("Generations", defaults.generations, "Of each run")
        self.runs_field = self.add_field("Runs", defaults.runs, "For each point")
        self.seed_field = self.add_field(
            "Seed", str(generate_seed()), "The same seed gives the same result"
        )
        # These keys are stored in users' settings files, so they must not change.
        fields_by_key = self.probability_fields | {
            "torus": self.torus_size_field,
            "generations": self.generations_field,
            "runs": self.runs_field,
            "seed": self.seed_field,
        }
        self._persistent_fields = {
            f"{batch_name}/{key}": field for key, field in fields_by_key.items()
        }
        for key, field in self._persistent_fields.items():
            field.setText(str(settings.value(key, field.text())))
            field.setCursorPosition(0)
        self.plot = LazyPlot(workspace)
        self.summary_label = create_label(word_wrap=True, is_muted=True)
        self.save_button = QPushButton("Save CSV…")
        self.save_button.setEnabled(False)
        disable_click_focus(self.source_combo, self.metric_combo, self.save_button)
        populate_layout(
            self.main_layout,
            self.metric_combo,
            self.plot,
            self.summary_label,
            self.save_button,
            stretch_widget=self.plot,
        )
        self.source_combo.currentTextChanged.connect(
            lambda text: self.torus_size_field.setEnabled(text == _SOUP_SOURCE_LABEL)
        )
        self.metric_combo.currentTextChanged.connect(self._redraw_plot)
        self.plot.plot_built.connect(self._on_plot_built)
        self.plot.theme_applied.connect(self._redraw_plot)
        self.save_button.clicked.connect(
            lambda: self.prompt_save_path(f"{batch_name}.csv", ["CSV (*.csv)"], self._write_csv)
        )

    @abstractmethod
    def draw_plot(self) -> None:
        """Draw `self.result` on the plot, which the caller has cleared."""

    @abstractmethod
    def create_simulation_at(self, x: float, y: float) -> Simulation:
        """Return the initial state of a run for the data point nearest (`x`, `y`) on the plot."""

    def create_job(self) -> JobFunction:
        board = self.workspace.snapshot.simulation
        is_soup = self.source_combo.currentText() == _SOUP_SOURCE_LABEL
        size_or_board = parse_size(self.torus_size_field.text()) if is_soup else board
        grid_arguments: dict[str, Any] = {"probabilities": [1]} | {
            key: parse_probabilities(field.text()) for key, field in self.probability_fields.items()
        }
        generations = parse_generations(self.generations_field.text())
        seed = parse_seed(self.seed_field.text())
        run_count = parse_integer(
            self.runs_field.text().strip().replace(",", ""), "the number of runs"
        )
        self.total_run_count = run_count * math.prod(
            len(set(values)) for values in grid_arguments.values()
        )
        self._source_name = "soup" if is_soup else board.name
        for key, field in self._persistent_fields.items():
            self._settings.setValue(key, field.text())
        if board.chance.is_rule_override:
            self.workspace.post_notification(Notification(TABLE_IGNORED_WARNING, is_error=False))

        def post_warning(message: str) -> None:
            self.workspace.post_call(
                self.workspace.post_notification, Notification(message, is_error=False)
            )

        def run_batch(report_progress: ProgressCallback) -> Any:
            """Run the batch. The journal records finished runs, so a stopped batch can resume."""
            experiment = create_experiment(
                size_or_board,
                generations,
                seed,
                None,
                board.rule.to_unbounded(),
                0.5,
                allows_multiple_rings=self.batch_type.allows_multiple_rings,
                report_warning=post_warning,
            )
            points = build_parameter_grid([experiment], **grid_arguments)
            journal = Journal(
                recovery.get_recovery_directory().with_name(f"last-{self._batch_name}.runs")
            )
            batch = self.batch_type(points, run_count, journal)
            journal.delete_unless_matching(batch.experiment_parameters)
            return batch.run(progress=report_progress)

        return run_batch

    def show_result(self, result: Any) -> None:
        self.result = result
        finished_run_count = int(result.runs.reshape(len(result.runs), -1)[:, 0].sum())
        self.progress_bar.setValue(100 * finished_run_count // self.total_run_count)
        self.save_button.setEnabled(True)
        self._redraw_plot()

    def _on_plot_built(self, pyqtgraph: Any) -> None:
        self.pyqtgraph = pyqtgraph
        self.plot.plot_widget.scene().sigMouseClicked.connect(self._open_run)

    def _redraw_plot(self) -> None:
        if self.result is not None and self.pyqtgraph:
            self.plot.plot_widget.clear()
            self.draw_plot()

    def _open_run(self, event: Any) -> None:
        view_box = self.plot.plot_widget.getViewBox()
        result = self.result
        if result is not None and view_box.sceneBoundingRect().contains(event.scenePos()):
            position = view_box.mapSceneToView(event.scenePos())

            def create_simulation() -> Simulation:
                simulation = self.create_simulation_at(position.x(), position.y())
                return simulation.replace(name=f"A run at {simulation.chance}")

            self.workspace.run_in_background(
                create_simulation, self._show_run, "Cannot open that run", label="Opening a run"
            )

    def _show_run(self, simulation: Simulation | None) -> None:
        if simulation:
            self.workspace.open_tab(simulation).view.fit_camera()

    def _write_csv(self, path: Path) -> None:
        write_bytes(path, [format_csv(self.result.get_columns(self._source_name)).encode()])
