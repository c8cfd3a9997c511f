"""The status bar."""

from decimal import Decimal

from PySide6.QtWidgets import QLabel, QSizePolicy, QStatusBar

from sparse_life.editor.snapshot import Snapshot
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.values.formatters import format_integer

from ..canvas.canvas import Canvas
from ..widgets import create_label, format_tooltip

_MAX_UNABBREVIATED_DIGITS = 9
_FIELD_GAP_PIXELS = 12


class StatusBar(QStatusBar):
    def __init__(self, workspace: Workspace, canvas: Canvas) -> None:
        super().__init__(sizeGripEnabled=False)
        self._canvas = canvas
        self.generation_label = self._add_label(6)
        self.population_label = self._add_label(6)
        self.scale_label = self._add_label(3)
        self.selection_label = self._add_label(5)
        self.cell_label = self._add_label(6)
        self.setContentsMargins(6, 0, 6, 0)
        workspace.snapshot_changed.connect(self._update_labels)
        workspace.view_changed.connect(self._update_view_labels)
        canvas.pointer_moved.connect(self._update_view_labels)
        self._update_labels(workspace.snapshot)

    def _add_label(self, stretch: int) -> QLabel:
        """Add a label whose width is independent of its text, so the layout is stable in a run."""
        label = create_label()
        label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.addPermanentWidget(label, stretch)
        return label

    def _update_labels(self, snapshot: Snapshot) -> None:
        simulation = snapshot.simulation
        _show_numbers(self.generation_label, "Generation {}", simulation.generation)
        _show_numbers(self.population_label, "Population {}", simulation.population)
        self._update_view_labels()

    def _update_view_labels(self) -> None:
        self.scale_label.setText(f"Scale {self._canvas.camera.describe_scale()}")
        selection = self._canvas.selection
        cell = self._canvas.cell_under_pointer
        _show_numbers(
            self.selection_label, "Selection {} × {}", *(selection[2:] if selection else ())
        )
        occupancy_map = self._canvas.occupancy_map
        cell_detail = (
            f"   alive in {occupancy_map.to_array((*cell, 1, 1))[0, 0]:.1%}"
            if occupancy_map and cell
            else ""
        )
        simulation = self._canvas.snapshot.simulation
        if cell and not occupancy_map and simulation.rule.states > 2:
            cell_detail = f"   state {simulation.states[cell]}"
        _show_numbers(self.cell_label, "x {}   y {}" + cell_detail, *(cell or ()))


def _show_numbers(label: QLabel, template: str, *numbers: int) -> None:
    """Set `label` to the most precise format of `numbers` that fits. The tooltip is exact."""
    metrics = label.fontMetrics()
    available_width = label.width() - _FIELD_GAP_PIXELS
    candidate_texts = [
        template.format(*map(formatter, numbers)) if numbers else ""
        for formatter in (
            "{:,}".format,
            _format_with_last_digits,
            _format_abbreviated,
            _format_one_digit_exponent,
        )
    ]
    text = next(
        (
            text
            for text in candidate_texts
            if metrics.horizontalAdvance(text[:200]) <= available_width
        ),
        "…",
    )
    if text != label.text() or text != candidate_texts[0]:
        label.setText(text)
        label.setToolTip(format_tooltip(candidate_texts[0]))


def _format_abbreviated(number: int) -> str:
    return format_integer(number, _MAX_UNABBREVIATED_DIGITS)


def _format_one_digit_exponent(number: int) -> str:
    return f"{number:,}" if abs(number) < 10**4 else f"{Decimal(number):.0e}".replace("+", "")


def _format_with_last_digits(number: int) -> str:
    """Abbreviate `number` but keep its last digits, which distinguish nearby values."""
    if abs(number) < 10**_MAX_UNABBREVIATED_DIGITS:
        return f"{number:,}"
    rounded_text = f"{Decimal(number):.2e}".replace(".00", "").replace("+", "")
    remainder = number - int(Decimal(rounded_text))
    if abs(remainder) < 10**5:
        return f"{rounded_text}{remainder:+}" if remainder else rounded_text
    return f"{rounded_text} (…{abs(number) % 1000:03})"
