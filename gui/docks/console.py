"""A Python console that uses pyqtgraph's widget, and executes input in the script process."""

import codeop
import importlib
import threading
from typing import Any

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QFontDatabase, QKeyEvent, QKeySequence, QShowEvent, QTextCursor
from PySide6.QtWidgets import QVBoxLayout, QWidget

from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.scripts.protocol import ScriptSource

from ..theme import THEMES, Theme

_STARTUP_MESSAGE = (
    "Python, with all of sparse_life, with board, view, documents and open_tab, and Golly's API.\n"
    'Try  board.paste("glider", 10, 20)  or  census(board.simulation).  Esc stops a script.\n'
)
_MAX_LINE_COUNT = 2000
_MAX_LINE_LENGTH = 10_000
_MAX_PENDING_CHARACTERS = 10_000
_FLUSH_INTERVAL_MILLISECONDS = 50


class ConsolePanel(QWidget):
    script_entered = Signal(object)  # ScriptSource
    first_shown = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._theme = THEMES["dark"]
        self.repl_widget: Any = None
        self._is_loading = False
        self._pending_lines: list[str] = []  # lines of an incomplete statement
        self._pending_output = _STARTUP_MESSAGE
        self._output_lock = threading.Lock()
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(4, 0, 4, 2)
        self.setMinimumHeight(130)
        self._flush_timer = QTimer(self, interval=_FLUSH_INTERVAL_MILLISECONDS)
        self._flush_timer.timeout.connect(self._flush_output)

    def write(self, text: str) -> None:
        """Queue `text` for display, keeping only the last `_MAX_PENDING_CHARACTERS` characters.

        This method is thread-safe.
        """
        with self._output_lock:
            text = self._pending_output + text
            if len(text) > _MAX_PENDING_CHARACTERS:
                text = "…" + text[-_MAX_PENDING_CHARACTERS:]
            self._pending_output = text

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        if self.repl_widget:
            self.repl_widget.textStyles["command"][1].clearBackground()

    def showEvent(self, event: QShowEvent) -> None:
        if not self._is_loading:
            self._is_loading = True
            self.first_shown.emit()
            self._workspace.run_in_background(
                lambda: importlib.import_module("pyqtgraph.console.repl_widget"),
                self._build_repl,
                label="Loading the console",
            )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Pass the undo and redo shortcuts to the window while the input line is empty."""
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.ShortcutOverride:
            return False
        standard_keys = QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo
        return any(map(event.matches, standard_keys)) and not self.repl_widget.input.text()

    def discard_statement(self) -> None:
        """Discard the pending lines of an incomplete statement."""
        if self._pending_lines:
            self._pending_lines = []
            self.repl_widget.input.setMultiline(False)

    def focus_input(self) -> None:
        (self.repl_widget.input if self.repl_widget else self).setFocus()

    def _build_repl(self, module: Any) -> None:
        if module is None:
            return
        self.repl_widget = module.ReplWidget(dict, dict)
        self.repl_widget.input.sigExecuteCmd.disconnect()
        self.repl_widget.input.sigExecuteCmd.connect(self._submit_line)
        self.repl_widget.output.document().setMaximumBlockCount(_MAX_LINE_COUNT)
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        self.repl_widget.input.setFont(font)
        self.repl_widget.input.installEventFilter(self)
        for character_format, _ in self.repl_widget.textStyles.values():
            character_format.setFontFamilies([font.family()])
        self._layout.addWidget(self.repl_widget)
        self.set_theme(self._theme)
        self._flush_timer.start()
        if self.hasFocus():
            self.focus_input()

    def _append_text(self, text: str, style: str = "output") -> None:
        cursor = QTextCursor(self.repl_widget.output.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        if cursor.block().length() > _MAX_LINE_LENGTH:
            cursor.insertBlock()
        cursor.insertText(text, self.repl_widget.textStyles[style][0])
        scroll_bar = self.repl_widget.output.verticalScrollBar()
        scroll_bar.setValue(scroll_bar.maximum())

    def _flush_output(self) -> None:
        with self._output_lock:
            text = self._pending_output
            self._pending_output = ""
        if text:
            self._append_text(text)

    def _submit_line(self, line: str) -> None:
        self._flush_output()
        self._append_text(f"{'...' if self._pending_lines else '>>>'} {line}\n", "command")
        self._pending_lines.append(line)
        script = ScriptSource("\n".join(self._pending_lines), is_single_statement="\n" not in line)
        try:
            mode = "single" if script.is_single_statement else "exec"
            is_complete = codeop.compile_command("\n".join(self._pending_lines), "<console>", mode)
        except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError) as error:
            self.write(f"{type(error).__name__}: {error}\n")
            self._pending_lines = []
        else:
            if is_complete:
                self._pending_lines = []
                self.script_entered.emit(script)
        self.repl_widget.input.setMultiline(bool(self._pending_lines))
