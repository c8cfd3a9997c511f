"""The timeline slider below the canvas."""

from itertools import islice

from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QStyle, QWidget

from sparse_life.editor.snapshot import Snapshot
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.values.formatters import format_integer

from ..theme import THEMES, Theme
from ..widgets import DirectJumpSlider, create_label, populate_layout

_TIMELINE_STEPS = 10_000
_SEEK_PRECISION_BITS = 16
_MAX_UNABBREVIATED_DIGITS = 9
_MARKER_HEIGHT_PIXELS = 7
_MAX_MARKERS = 300  # Only the most recent events have markers.


class TimelineSlider(DirectJumpSlider):
    """A slider with markers for edits above its groove, and for probability changes below it."""

    def __init__(self) -> None:
        super().__init__("Timeline")
        self.event_markers: set[tuple[int, bool]] = set()  # (slider position, is_edit)
        self.theme = THEMES["dark"]
        self.setMinimumHeight(24)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        handle_length = self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength)
        with QPainter(self) as painter:
            for position, is_edit in self.event_markers:
                x = handle_length // 2 + (self.width() - handle_length) * position // self.maximum()
                colour = QColor(self.theme.paste_colour if is_edit else self.theme.birth_colour)
                painter.fillRect(
                    x - 1,
                    0 if is_edit else self.height() - _MARKER_HEIGHT_PIXELS,
                    3,
                    _MARKER_HEIGHT_PIXELS,
                    colour,
                )


class TimelineBar(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._first_generation = self._last_generation = 0
        self._gesture_token = object()
        self.slider = TimelineSlider()
        self.slider.setToolTip(
            "Drag to go back in time. Orange marks are edits, and green ones new probabilities"
        )
        self._range_labels = create_label(is_muted=True), create_label(is_muted=True)
        self._range_labels[1].setMinimumWidth(self.fontMetrics().horizontalAdvance("999,999,999"))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 4, 6, 2)
        populate_layout(layout, self._range_labels[0], self.slider, self._range_labels[1])
        self.slider.sliderPressed.connect(self._begin_gesture)
        self.slider.valueChanged.connect(self._seek_to_position)
        workspace.snapshot_changed.connect(self._update_slider)

    def set_theme(self, theme: Theme) -> None:
        self.slider.theme = theme

    def _begin_gesture(self) -> None:
        self._gesture_token = object()
        self._workspace.submit_action(lambda editor: editor.player.stop())

    def _seek_to_position(self, position: int) -> None:
        offset = (
            (self._last_generation - self._first_generation) * position // self.slider.maximum()
        )
        if position < self.slider.maximum():
            # HashLife makes one jump per set bit, so clear the bits below the slider's precision.
            offset &= -1 << max(offset.bit_length() - _SEEK_PRECISION_BITS, 0)
        generation = self._first_generation + offset
        gesture_token = self._gesture_token if self.slider.isSliderDown() else None
        self._workspace.submit_action(
            lambda editor: editor.player.seek_in_timeline(generation, gesture_token)
        )

    def _update_slider(self, snapshot: Snapshot) -> None:
        if self.slider.isSliderDown() or not self._workspace.is_up_to_date:
            return
        self._first_generation = snapshot.first_generation
        self._last_generation = snapshot.last_generation
        generation_span = self._last_generation - self._first_generation
        step_count = min(max(generation_span, 1), _TIMELINE_STEPS)
        current_generation = snapshot.timeline_position
        self.slider.show_value(
            (current_generation - self._first_generation) * step_count // max(generation_span, 1),
            step_count,
        )
        events = islice(snapshot.latest_event.iter_history(), _MAX_MARKERS)
        self.slider.event_markers = {
            (
                (event.generation - self._first_generation) * step_count // max(generation_span, 1),
                event.board is not None,
            )
            for event in events
            if event.previous_event
        }
        self.slider.update()
        self.slider.setEnabled(generation_span > 0)
        self._range_labels[0].setText(
            format_integer(self._first_generation, _MAX_UNABBREVIATED_DIGITS)
        )
        self._range_labels[1].setText(
            format_integer(self._last_generation, _MAX_UNABBREVIATED_DIGITS)
        )
