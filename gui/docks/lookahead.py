"""The look-ahead panel: a preview of a later generation, including the pending edit."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QColor, QHideEvent, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QVBoxLayout, QWidget

from sparse_life.editor.analysis.lookahead import (
    LookaheadCalculator,
    LookaheadRequest,
    LookaheadResult,
    format_caption,
)
from sparse_life.editor.model.identity_key import IdentityKey
from sparse_life.editor.viewport.camera import MIN_ZOOM, Camera
from sparse_life.editor.workspace.latest_task import LatestTaskRunner
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.geometry import Box
from sparse_life.values.parsers import parse_generations

from ..canvas import cell_painter
from ..canvas.canvas import Canvas
from ..widgets import (
    ErrorLabel,
    ValidatedLineEdit,
    create_label,
    create_row_layout,
    disable_click_focus,
    format_sentence,
    populate_layout,
)

DEFAULT_GENERATIONS = 1000

_LOST_COLOUR_INDEX = 254
_GAINED_COLOUR_INDEX = 255
_CAPTION_LINES = 4
_BUSY_DELAY_MILLISECONDS = 400


class LookaheadView(QWidget):
    """Paints the look-ahead result for the canvas's region, or all of it if `should_fit_all`."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas
        self.lookahead: LookaheadResult | None = None
        self.should_fit_all = False
        self.setMinimumSize(200, 140)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    @property
    def camera(self) -> Camera:
        pixel_ratio = self.devicePixelRatioF()
        canvas_camera = self._canvas.camera
        width, height = int(self.width() * pixel_ratio) + 1, int(self.height() * pixel_ratio) + 1
        camera = replace(canvas_camera, width=width, height=height, is_sheared=False)
        bounds = (
            self.lookahead
            and (self.lookahead.occupancy_map or self.lookahead.simulation.states).bounds
        )
        if self.should_fit_all and bounds:
            return camera.fit_box(bounds)
        scale_log2 = round(
            np.log2(
                max(canvas_camera.width / camera.width, canvas_camera.height / camera.height, 1)
            )
        )
        camera = replace(camera, zoom=max(canvas_camera.zoom - scale_log2, MIN_ZOOM))
        edit_box = (
            self._canvas.floating_clip.box if self._canvas.floating_clip else self._canvas.selection
        )
        if (
            edit_box
            and canvas_camera.visible_box.contains_box(edit_box)
            and not camera.visible_box.contains_box(edit_box)
        ):
            return camera.centre_on_box(edit_box.union(Box(*canvas_camera.centre, 1, 1)))
        return camera

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._canvas.theme
        lookahead = self.lookahead
        camera = self.camera
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.board_colour))
            if lookahead is None:
                return
            painter.scale(1 / self.devicePixelRatioF(), 1 / self.devicePixelRatioF())
            rule = lookahead.simulation.rule
            if lookahead.occupancy_map:
                pixels, x, y = cell_painter.compute_occupancy_intensities(
                    camera, lookahead.occupancy_map
                )
                colours = cell_painter.create_heat_map_colours(theme.heat_map_colours)
            else:
                image, x, y = camera.render_image(lookahead.simulation.states, rule.transition)
                # Use one colour for all live states, so that green marks only gained cells.
                colour_scheme = theme.colour_scheme._replace(has_uniform_live_colour=True)
                colours = cell_painter.create_colour_table(
                    image.get_palette(rule.transition, colour_scheme)
                )
                pixels = np.minimum(image.pixels, _LOST_COLOUR_INDEX - 1)
                highlights = (
                    (_LOST_COLOUR_INDEX, lookahead.lost_cells, theme.death_colour),
                    (_GAINED_COLOUR_INDEX, lookahead.gained_cells, theme.birth_colour),
                )
                for colour_index, cells, colour in highlights:
                    if cells:
                        pixels[camera.render_intensities(cells)[0] != 0] = colour_index
                        colours[colour_index] = QColor(colour).rgba()
            cell_painter.paint_intensities(painter, camera, pixels, x, y, colours)
            cell_painter.paint_board_border(painter, camera, theme, rule.topology)


class LookaheadPanel(QWidget):
    input_finished = Signal()

    def __init__(self, workspace: Workspace, canvas: Canvas) -> None:
        super().__init__()
        self._workspace = workspace
        self._canvas = canvas
        self._calculator = LookaheadCalculator()
        self._generation_count = DEFAULT_GENERATIONS
        self._requested_key: object = None
        self.error_label = ErrorLabel()
        self.lookahead_view = LookaheadView(canvas)
        self.generations_field = ValidatedLineEdit(parse_generations, self.error_label)
        self.generations_field.show_value(f"{self._generation_count:,}")
        self.generations_field.setAccessibleName("Generations ahead")
        self.settled_checkbox = QCheckBox("Once settled")
        self.show_all_checkbox = QCheckBox("Show all")
        self.show_all_checkbox.setToolTip(
            "The whole future, and not only the part that is in the main view"
        )
        self.caption_label = create_label(word_wrap=True)
        self.caption_label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.caption_label.setFixedHeight(_CAPTION_LINES * self.fontMetrics().lineSpacing() + 2)
        self.caption_label.setToolTip(
            "Green cells are there because of the edit, and red ones are gone"
        )
        disable_click_focus(self.settled_checkbox, self.show_all_checkbox)
        self._lookahead_task_runner = LatestTaskRunner(workspace, "Looking ahead", self._show_error)
        self._caption_task_runner = LatestTaskRunner(
            workspace, "Describing the future", self._show_error
        )
        self._busy_timer = QTimer(self, singleShot=True, interval=_BUSY_DELAY_MILLISECONDS)
        self._busy_timer.timeout.connect(lambda: self.caption_label.setText("Working it out…"))

        row = create_row_layout(
            create_label("Ahead"),
            self.generations_field,
            self.settled_checkbox,
            self.show_all_checkbox,
        )
        populate_layout(
            QVBoxLayout(self),
            row,
            self.error_label,
            self.lookahead_view,
            self.caption_label,
            stretch_widget=self.lookahead_view,
        )
        self.generations_field.value_entered.connect(self._set_generation_count)
        self.generations_field.input_finished.connect(self.input_finished)
        self.settled_checkbox.toggled.connect(self.generations_field.setDisabled)
        self.settled_checkbox.toggled.connect(self._update_lookahead)
        self.show_all_checkbox.toggled.connect(self._set_fit_all)
        canvas.refreshed.connect(self._update_lookahead)

    def showEvent(self, event: QShowEvent) -> None:
        self._update_lookahead()

    def hideEvent(self, event: QHideEvent) -> None:
        self._requested_key = None
        self._lookahead_task_runner.cancel()
        self._caption_task_runner.cancel()

    def _set_generation_count(self, generation_count: int) -> None:
        self._generation_count = generation_count
        self.generations_field.show_value(f"{generation_count:,}")
        self._update_lookahead()

    def _set_fit_all(self, should_fit_all: bool) -> None:
        self.lookahead_view.should_fit_all = should_fit_all
        self.lookahead_view.update()

    def _update_lookahead(self) -> None:
        if not self.isVisible():
            return
        self.lookahead_view.update()
        if self._canvas.snapshot.is_running:
            self._requested_key = None
            self.lookahead_view.lookahead = None
            self._lookahead_task_runner.cancel()
            self._caption_task_runner.cancel()
            self._busy_timer.stop()
            self.caption_label.setText("The future is shown while the board is paused.")
            return
        snapshot = self._canvas.snapshot
        edits = self._canvas.mouse_controller.pending_edits
        edit = edits[-1] if edits and edits[-1].description else None
        generation_count = None if self.settled_checkbox.isChecked() else self._generation_count
        request_key = (
            IdentityKey(snapshot.simulation),
            IdentityKey(snapshot.floating_clip),
            edit,
            generation_count,
        )
        if request_key != self._requested_key:
            request = LookaheadRequest.from_snapshot(snapshot, edit, generation_count)
            self._requested_key = request_key
            if not self._busy_timer.isActive():
                self._busy_timer.start()
            self._lookahead_task_runner.submit_task(
                lambda: self._calculator.compute_lookahead(request),
                lambda lookahead: self._show_result(lookahead, request.change_label),
            )

    def _show_result(self, lookahead: LookaheadResult, change_label: str) -> None:
        self._busy_timer.stop()
        self.lookahead_view.lookahead = lookahead
        self.lookahead_view.update()
        self._caption_task_runner.submit_task(
            lambda: f"{lookahead.heading} {format_caption(lookahead, change_label)}".strip(),
            self.caption_label.setText,
        )

    def _show_error(self, error_message: str) -> None:
        self._busy_timer.stop()
        self.lookahead_view.lookahead = None
        self.lookahead_view.update()
        self.caption_label.setText(format_sentence(error_message))
