"""The tab bar above the canvas, and the label that shows the full rulestring."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction, QMouseEvent, QPalette
from PySide6.QtWidgets import QHBoxLayout, QLabel, QTabBar, QToolButton, QWidget

from sparse_life.editor.snapshot import Snapshot
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.rules.families.placeholder import UnsupportedTransition

from ..widgets import format_tooltip, populate_layout, truncate_text

_CLOSE_BUTTON_POSITION = QTabBar.ButtonPosition.RightSide
_MAX_TITLE_LENGTH = 32
_MIN_TAB_CHARACTERS = 17
_MAX_TABS_WITH_CLOSE_BUTTONS = 3  # With more tabs, only the active tab has a close button.
_RULE_WRAP_LENGTH = 12  # The rulestring may wrap after each chunk of this many characters.


class RuleLabel(QLabel):
    clicked = Signal()

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.rule_text = ""
        self.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("Click to change the rule or the board")

    def show_rule(self, rule: str) -> None:
        if rule != self.rule_text:
            self.rule_text = rule
            self.setWordWrap(len(rule) > 2 * _RULE_WRAP_LENGTH)
            chunks = (
                rule[offset : offset + _RULE_WRAP_LENGTH]
                for offset in range(0, len(rule), _RULE_WRAP_LENGTH)
            )
            self.setText("Rule\N{NO-BREAK SPACE}" + "\N{ZERO WIDTH SPACE}".join(chunks))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()


class _ShrinkingTabBar(QTabBar):
    """A tab bar whose tabs shrink to `_MIN_TAB_CHARACTERS` characters, and then scroll."""

    def minimumTabSizeHint(self, index: int) -> QSize:
        preferred_size = self.tabSizeHint(index)
        character_width = self.fontMetrics().averageCharWidth()
        character_count = _MIN_TAB_CHARACTERS * (2 if index == self.currentIndex() else 1)
        return QSize(
            min(preferred_size.width(), character_count * character_width), preferred_size.height()
        )


class TabStrip(QWidget):
    close_requested = Signal(object)  # Tab

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._displayed_key: object = None
        self.tab_bar = _ShrinkingTabBar()
        self.rule_label = RuleLabel()
        self.tab_bar.setMovable(True)
        self.tab_bar.setExpanding(False)
        self.tab_bar.setDrawBase(False)
        self.tab_bar.setElideMode(Qt.TextElideMode.ElideMiddle)
        self._new_tab_button = QToolButton(autoRaise=True)
        for widget in self.tab_bar, self._new_tab_button:
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(2, 2, 10, 0)
        layout.setSpacing(2)
        populate_layout(
            layout,
            self.tab_bar,
            self._new_tab_button,
            self.rule_label,
            stretch_widget=self.rule_label,
        )
        self.tab_bar.currentChanged.connect(
            lambda index: workspace.activate_tab(workspace.tabs[index])
        )
        self.tab_bar.tabMoved.connect(
            lambda old_index, new_index: workspace.tabs.insert(
                new_index, workspace.tabs.pop(old_index)
            )
        )
        workspace.tabs_changed.connect(self._update_tabs)
        workspace.snapshot_changed.connect(self._update_rule_label)

    def set_new_tab_action(self, action: QAction) -> None:
        self._new_tab_button.setDefaultAction(action)

    def _set_tab_closable(self, index: int, is_closable: bool) -> None:
        button = self.tab_bar.tabButton(index, _CLOSE_BUTTON_POSITION)
        if is_closable != bool(button):
            self.tab_bar.setTabButton(
                index, _CLOSE_BUTTON_POSITION, self._create_close_button() if is_closable else None
            )
            if button:
                button.deleteLater()

    def _create_close_button(self) -> QToolButton:
        def request_close() -> None:
            index = self.tab_bar.tabAt(button.geometry().center())
            self.close_requested.emit(self._workspace.tabs[index])

        button = QToolButton(autoRaise=True)
        button.setText("×")
        button.setToolTip("Close the tab")
        button.setFixedSize(18, 18)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        button.clicked.connect(request_close)
        return button

    def _update_rule_label(self, snapshot: Snapshot) -> None:
        rule = snapshot.simulation.rule
        is_unsupported = isinstance(rule.transition, UnsupportedTransition)
        self.rule_label.show_rule(
            f"{rule} is unknown, and cannot run" if is_unsupported else str(rule)
        )
        colour_roles = QPalette.ColorRole  # BrightText is the theme's error colour.
        self.rule_label.setForegroundRole(
            colour_roles.BrightText if is_unsupported else colour_roles.WindowText
        )

    def _update_tabs(self) -> None:
        tabs = self._workspace.tabs
        tab_labels = [
            (self._workspace.get_tab_title(tab), tab.title_suffix, tab.view.snapshot.path)
            for tab in tabs
        ]
        active_index = tabs.index(self._workspace.active_tab)
        if (tab_labels, active_index) == self._displayed_key:
            return
        self._displayed_key = tab_labels, active_index
        with QSignalBlocker(self.tab_bar):
            while self.tab_bar.count() > len(tabs):
                self.tab_bar.removeTab(self.tab_bar.count() - 1)
            for index, (title, suffix, path) in enumerate(tab_labels):
                if index == self.tab_bar.count():
                    self.tab_bar.addTab("")
                self._set_tab_closable(
                    index, index == active_index or len(tabs) <= _MAX_TABS_WITH_CLOSE_BUTTONS
                )
                text = truncate_text(title, _MAX_TITLE_LENGTH) + suffix
                self.tab_bar.setTabText(index, text.replace("&", "&&"))
                self.tab_bar.setTabToolTip(index, format_tooltip(f"{path or title}{suffix}"))
            self.tab_bar.setCurrentIndex(active_index)
