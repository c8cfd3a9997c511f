"""The list of recent scripts. Each script is a command, so that it can have a shortcut."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QMenu, QWidget

from sparse_life.editor.workspace.command import Command

from ..settings import read_list

MENU_TITLE = "Recent S&cripts"

_RECENT_SCRIPTS_KEY = "scripts/recent"
_MAX_RECENT_SCRIPTS = 12


def _compute_command_name(path: str) -> str:
    return f"script {hashlib.sha256(path.encode(errors='replace')).hexdigest()[:12]}"


class RecentScripts:
    def __init__(
        self, window: QWidget, settings: QSettings, run_script: Callable[[Path], object]
    ) -> None:
        self._settings = settings
        self._run_script = run_script
        self.menu = QMenu(MENU_TITLE, window)

    def create_commands(self) -> list[Command]:
        return [
            self._create_command(path) for path in read_list(self._settings, _RECENT_SCRIPTS_KEY)
        ]

    def add_script(self, path: Path) -> None:
        """Move `path` to the start of the list.

        Entries beyond `_MAX_RECENT_SCRIPTS` are removed, unless they have a shortcut.
        """
        paths = dict.fromkeys(
            [str(path.absolute()), *read_list(self._settings, _RECENT_SCRIPTS_KEY)]
        )
        retained_paths = [
            script_path
            for index, script_path in enumerate(paths)
            if index < _MAX_RECENT_SCRIPTS
            or self._settings.value(f"keys/{_compute_command_name(script_path)}")
        ]
        self._settings.setValue(_RECENT_SCRIPTS_KEY, retained_paths)

    def _create_command(self, path: str) -> Command:
        title = Path(path).name.replace("&", "&&")
        return Command(_compute_command_name(path), title, lambda _: self._run_script(Path(path)))
