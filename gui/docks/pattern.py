"""The pattern panel: the rule, the board's topology and size, and the name and comments."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QHBoxLayout, QPlainTextEdit, QWidget

from sparse_life.editor.library.text_reflow import reflow_paragraphs
from sparse_life.editor.operations import parameters
from sparse_life.editor.snapshot import Snapshot
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.rule import Rule, parse_rule
from sparse_life.rules.aliases import NAMED_RULES
from sparse_life.rules.files.search_path import create_directory_source
from sparse_life.rules.options import RuleOptions
from sparse_life.rules.topology import (
    TOPOLOGIES,
    UNBOUNDED,
    Topology,
    create_topology,
    parse_topology,
)
from sparse_life.values.parsers import parse_size

from ..widgets import ErrorLabel, NoWheelComboBox, ValidatedLineEdit, disable_click_focus

_UNBOUNDED_LABEL = "Unbounded"
_TOPOLOGIES_BY_LABEL = {
    topology_class.name.capitalize(): topology_class for topology_class in TOPOLOGIES
}
_DEFAULT_BOARD_SIZE = 256
_CUSTOM_RULE_LABEL = "Other"


class PatternPanel(QWidget):
    input_finished = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._displayed_values: tuple[Rule, str, tuple[str, ...]] | None = None
        self._comment_lines: tuple[str, ...] = ()
        self.error_label = ErrorLabel()
        self.preset_combo = NoWheelComboBox()
        self.topology_combo = NoWheelComboBox()
        self.preset_combo.addItems(list(NAMED_RULES))
        self.preset_combo.setPlaceholderText(_CUSTOM_RULE_LABEL)
        self.preset_combo.setMinimumContentsLength(8)
        self.preset_combo.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.topology_combo.addItems([_UNBOUNDED_LABEL, *_TOPOLOGIES_BY_LABEL])
        self.rule_field = ValidatedLineEdit(self._parse_rule, self.error_label)
        self.board_size_field = ValidatedLineEdit(parse_size, self.error_label)
        self.board_size_field.setPlaceholderText("no edges")
        self.board_size_field.setToolTip("Width x height, in cells")
        self.name_field = ValidatedLineEdit(str.strip, self.error_label)
        self.comments_field = QPlainTextEdit(placeholderText="Comments", tabChangesFocus=True)
        self.comments_field.setMinimumHeight(48)
        disable_click_focus(self.preset_combo, self.topology_combo)

        form_layout = QFormLayout(self)
        form_layout.addRow("Rule", self.preset_combo)
        form_layout.addRow("", self.rule_field)
        row = QHBoxLayout()
        for widget in self.topology_combo, self.board_size_field:
            row.addWidget(widget, 1)
        form_layout.addRow("Board", row)
        form_layout.addRow(self.error_label)
        form_layout.addRow("Name", self.name_field)
        form_layout.addRow(self.comments_field)

        self.preset_combo.textActivated.connect(
            lambda name: self._set_rule(Rule(NAMED_RULES[name]))
        )
        self.rule_field.value_entered.connect(lambda parsed_rule: self._set_rule(*parsed_rule))
        self.topology_combo.textActivated.connect(
            lambda: self._set_board(*self._suggest_board_size())
        )
        self.board_size_field.value_entered.connect(lambda size: self._set_board(*size))
        self.name_field.value_entered.connect(self.commit_description)
        self.comments_field.installEventFilter(self)
        for field in self.rule_field, self.board_size_field, self.name_field:
            field.input_finished.connect(self.input_finished)
        workspace.snapshot_changed.connect(self._update_controls)

    def _parse_rule(self, text: str) -> tuple[Rule, bool]:
        """Return the rule parsed from `text`, and True if `text` has a topology suffix.

        The directory of the pattern's file is also searched for rule files.
        """
        snapshot = self._workspace.snapshot
        (transition_text, separator, topology_text) = text.partition(":")
        current_rule = snapshot.simulation.rule
        if transition_text.strip() == str(current_rule.transition):
            topology = parse_topology(topology_text) if separator else UNBOUNDED
            return current_rule.with_topology(topology), bool(separator)
        sources = (create_directory_source(snapshot.path.parent),) if snapshot.path else ()
        return parse_rule(text, RuleOptions(rule_sources=sources)), bool(separator)

    def commit_description(self) -> None:
        """Submit the name and comments to the document, if the user has modified them."""
        if self._displayed_values is None:
            return
        name = self.name_field.text().strip()
        comments = self._displayed_values[2]
        if self.comments_field.document().isModified():
            self.comments_field.document().setModified(False)
            comments = self._comment_lines = tuple(self.comments_field.toPlainText().splitlines())
        if (name, comments) != (self._displayed_values[1].strip(), self._displayed_values[2]):
            self._workspace.submit_action(
                lambda editor: parameters.set_description(editor, name, comments)
            )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.commit_description()
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self._show_comments()
        return False

    def _show_comments(self) -> None:
        """Show the comments reflowed as paragraphs, or unchanged while the field has the focus."""
        is_editing = self.comments_field.hasFocus()
        wrap_modes = QPlainTextEdit.LineWrapMode
        text = (
            "\n".join(self._comment_lines) if is_editing else reflow_paragraphs(self._comment_lines)
        )
        has_hard_line_breaks = is_editing and text != reflow_paragraphs(self._comment_lines)
        self.comments_field.setLineWrapMode(
            wrap_modes.NoWrap if has_hard_line_breaks else wrap_modes.WidgetWidth
        )
        if (
            not self.comments_field.document().isModified()
            and text != self.comments_field.toPlainText()
        ):
            self.comments_field.setPlainText(text)

    def _suggest_board_size(self) -> tuple[int, int]:
        """Return the size of a bounded board, or else a power of two that fits the pattern."""
        simulation = self._workspace.snapshot.simulation
        if (topology := simulation.rule.topology).is_bounded:
            return topology.width, topology.height
        extent = max(simulation.pattern.bounds[2:]) if simulation.pattern.bounds else 0
        side_length = max(_DEFAULT_BOARD_SIZE, 1 << (extent - 1).bit_length())
        return side_length, side_length

    def _set_board(self, width: int, height: int) -> None:
        topology_class = _TOPOLOGIES_BY_LABEL.get(self.topology_combo.currentText())
        self._submit_rule_change(
            lambda rule: rule.with_topology(
                create_topology(topology_class, width, height) if topology_class else UNBOUNDED
            )
        )

    def _set_rule(self, rule: Rule, includes_topology: bool = False) -> None:
        self._submit_rule_change(
            lambda old_rule: rule if includes_topology else rule.with_topology(old_rule.topology)
        )

    def _submit_rule_change(self, transform_rule: Callable[[Rule], Rule]) -> None:
        self._displayed_values = None  # This reverts the controls if the change is rejected.
        self._workspace.submit_action(
            lambda editor: parameters.set_rule(editor, transform_rule(editor.simulation.rule)),
            error_prefix="Cannot set the rule",
        )

    def _update_controls(self, snapshot: Snapshot) -> None:
        simulation = snapshot.simulation
        rule, name, comments = values = simulation.rule, simulation.name, simulation.comments
        if values == self._displayed_values or not self._workspace.is_up_to_date:
            return
        self._displayed_values = values
        rulestring = str(rule.to_unbounded())
        topology = rule.topology
        preset_rules = list(NAMED_RULES.values())
        self.preset_combo.setCurrentIndex(
            preset_rules.index(rulestring) if rulestring in preset_rules else -1
        )
        self.rule_field.show_value(str(rule) if topology.has_twist_or_shift else rulestring)
        self.topology_combo.setCurrentText(
            _get_topology_label(topology) if topology.is_bounded else _UNBOUNDED_LABEL
        )
        self.board_size_field.setEnabled(topology.is_bounded)
        self.board_size_field.show_value(
            f"{topology.width} x {topology.height}" if topology.is_bounded else ""
        )
        self.name_field.show_value(name)
        self._comment_lines = comments
        self._show_comments()


def _get_topology_label(topology: Topology) -> str:
    """Return the combo box label for `topology`. A shifted torus has the label of a torus."""
    return next(
        label
        for label, topology_class in _TOPOLOGIES_BY_LABEL.items()
        if topology_class.letter == topology.letter
    )
