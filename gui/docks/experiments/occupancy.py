"""The panel that computes an occupancy map: the fraction of runs in which each cell is alive."""

import io
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer
from PySide6.QtWidgets import QPushButton, QWidget

from sparse_life.editor.snapshot import Snapshot
from sparse_life.editor.viewport.camera import Camera
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.errors import ArgumentError
from sparse_life.experiments.occupancy import OccupancyMap, cloud
from sparse_life.formats.writer import write_bytes
from sparse_life.geometry import Box
from sparse_life.simulation import Simulation
from sparse_life.values.formatters import format_integer
from sparse_life.values.parsers import parse_generations, parse_integer

from ...canvas import cell_painter
from ...canvas.canvas import Canvas
from ...theme import Theme
from ...widgets import create_label, create_row_layout, disable_click_focus, populate_layout
from .job_panel import JobFunction, JobPanel

_EXPORT_SIZE_PIXELS = 1000  # approximate


class OccupancyPanel(JobPanel):
    def __init__(self, workspace: Workspace, canvas: Canvas) -> None:
        super().__init__(workspace, "Show")
        self._canvas = canvas
        self._initial_simulation: Simulation | None = None
        self._total_run_count = 0
        self._target_generation = 0
        self._stop_request_id = 0
        self._was_deterministic = False
        self.runs_field = self.add_field(
            "Futures", "200", "How many runs, each with a seed of its own"
        )
        self.generations_field = self.add_field("Generations", "100", "How far each one goes")
        self.caption_label = create_label(word_wrap=True)
        self._legend = QWidget()
        self._legend.setFixedHeight(12)
        self.back_button = QPushButton("Back to the Board (Esc)")
        self.back_button.clicked.connect(self.clear)
        self.export_button = QPushButton("Export…")
        self.export_button.clicked.connect(self._prompt_export_path)
        disable_click_focus(self.back_button, self.export_button)
        never_label = create_label("Never", is_muted=True)
        always_label = create_label("Always", is_muted=True)
        legend_row = create_row_layout(
            never_label, self._legend, always_label, stretch_widget=self._legend
        )
        populate_layout(
            self.main_layout, legend_row, self.caption_label, self.export_button, self.back_button
        )
        self.main_layout.addStretch()
        workspace.snapshot_changed.connect(self._clear_if_board_changed)
        self.clear()

    def set_theme(self, theme: Theme) -> None:
        last_index = len(theme.heat_map_colours) - 1
        gradient_stops = ", ".join(
            f"stop:{(i / last_index) ** 2} {colour}"
            for i, colour in enumerate(theme.heat_map_colours)
        )
        self._legend.setStyleSheet(f"background: qlineargradient(x1:0, x2:1, {gradient_stops})")

    def create_job(self) -> JobFunction:
        simulation = self.workspace.snapshot.simulation
        self._was_deterministic = simulation.chance.is_deterministic
        if self._was_deterministic:
            raise ArgumentError("at probability 100% all runs are identical: lower the probability")
        run_count = parse_integer(
            self.runs_field.text().strip().replace(",", ""), "the number of futures"
        )
        generations = parse_generations(self.generations_field.text())
        self._stop_request_id = self.workspace.submit_action(lambda editor: editor.player.stop())
        self._initial_simulation = simulation
        self._total_run_count = run_count
        self._target_generation = simulation.generation + generations

        return lambda report_progress: cloud(
            simulation, generations, run_count, progress=report_progress
        )

    def show_result(self, result: OccupancyMap) -> None:
        self.progress_bar.setValue(100 * result.runs // self._total_run_count)
        self.caption_label.setText(
            f"How often each cell is alive at generation {format_integer(self._target_generation)},"
            f" in {result.runs:,} futures."
        )
        self.back_button.setEnabled(True)
        self.export_button.setEnabled(True)
        self._canvas.occupancy_map = result
        if result.bounds and not self._canvas.camera.visible_box.contains_box(result.bounds):
            self.workspace.view.fit_camera(result.bounds)
        self._canvas.refresh_view()

    def clear(self) -> None:
        self.stop_job()
        self._initial_simulation = None
        self._canvas.occupancy_map = None
        self.progress_bar.setValue(0)
        self.caption_label.setText(
            "Runs the board ahead many times, and shades each cell by how often it lives."
        )
        self.back_button.setEnabled(False)
        self.export_button.setEnabled(False)
        self._canvas.refresh_view()

    def _prompt_export_path(self) -> None:
        if result := self._canvas.occupancy_map:
            filters = ["Picture (*.png)", "A row for each cell (*.csv)", "NumPy array (*.npy)"]
            self.prompt_save_path(
                "cloud.png", filters, partial(_export_occupancy_map, result, self._canvas.theme)
            )

    def _clear_if_board_changed(self, snapshot: Snapshot) -> None:
        """Clear the occupancy map if `snapshot` no longer has the map's initial simulation."""
        if not snapshot.simulation.chance.is_deterministic and self._was_deterministic:
            self._was_deterministic = False
            self.error_label.set_error("")
        if self._initial_simulation is None:
            return
        if self._stop_request_id:  # The request to stop playback may still be pending.
            self._initial_simulation = snapshot.simulation
            if snapshot.completed_request_count >= self._stop_request_id:
                self._stop_request_id = 0
        elif snapshot.simulation is not self._initial_simulation:
            self.clear()


def _export_occupancy_map(result: OccupancyMap, theme: Theme, path: Path) -> None:
    output_stream = io.BytesIO()
    match path.suffix.lower():
        case ".csv":
            output_stream.write(result.to_csv().encode())
        case ".npy":
            np.save(output_stream, result.to_array())
        case ".png":
            box = result.bounds or Box(0, 0, 1, 1)
            camera = Camera(_EXPORT_SIZE_PIXELS, _EXPORT_SIZE_PIXELS).fit_box(box)
            camera = camera.crop_viewport(camera.get_pixel_box(box) or Box(0, 0, 1, 1))
            intensities = cell_painter.compute_occupancy_intensities(camera, result)[0]
            image = cell_painter.create_image(
                intensities, cell_painter.create_heat_map_colours(theme.heat_map_colours)
            )
            buffer = QBuffer()
            image.scaled(image.size() * (1 << max(camera.zoom, 0))).save(buffer, "PNG")  # type: ignore[call-overload]
            output_stream.write(buffer.data().data())
        case _:
            raise ArgumentError("the file name must end in .png, .csv or .npy")
    write_bytes(path, [output_stream.getvalue()])
