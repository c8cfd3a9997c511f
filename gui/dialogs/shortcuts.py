"""The dialog that lists the keyboard shortcuts and mouse actions."""

import html
from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QMenu, QTextBrowser, QVBoxLayout, QWidget

MOUSE_ACTION_DESCRIPTIONS = {
    "Drag": "Draw, select or move, by the tool. A stroke from a cell in the drawing state erases",
    "Click": "With the select tool, select just the object there",
    "Right click": "A menu for the selection or the stamp. Elsewhere the draw tool erases",
    "Middle drag": "Move the view, with any tool",
    "Wheel, pinch": "Zoom at the pointer",
    "Two-finger scroll, arrow keys": "Move the view",
    "Shift+click": "Extend the selection; or paste and keep the stamp",
}


class ShortcutsDialog(QDialog):
    """A table of shortcuts, generated from `menus` so that it reflects the current bindings."""

    def __init__(self, parent: QWidget, menus: Iterable[QMenu]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys and Mouse")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        sections = {"Mouse": MOUSE_ACTION_DESCRIPTIONS} | {
            menu.title(): _collect_shortcuts(menu) for menu in menus
        }
        rows = []
        for title, descriptions_by_shortcut in sections.items():
            rows.append(f"<tr><td colspan=2><h3>{title.replace('&', '')}</h3></td></tr>")
            rows += (
                f"<tr><td><b>{html.escape(shortcut)}</b></td><td>{html.escape(description)}</td></tr>"
                for shortcut, description in descriptions_by_shortcut.items()
            )
        self.text_browser = QTextBrowser()
        self.text_browser.setHtml(f"<table cellpadding=3>{''.join(rows)}</table>")
        QVBoxLayout(self).addWidget(self.text_browser)
        self.resize(640, 600)


def _collect_shortcuts(menu: QMenu) -> dict[str, str]:
    descriptions_by_shortcut: dict[str, str] = {}
    for action in menu.actions():
        shortcut_names = [
            shortcut.toString(QKeySequence.SequenceFormat.NativeText)
            for shortcut in action.shortcuts()
        ]
        if isinstance(submenu := action.menu(), QMenu):
            descriptions_by_shortcut |= _collect_shortcuts(submenu)
        elif shortcut_names:
            descriptions_by_shortcut["  or  ".join(shortcut_names[:2])] = action.whatsThis()
    return descriptions_by_shortcut
