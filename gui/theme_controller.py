"""The theme setting, which is a key of `THEMES` or follows the system's colour scheme."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QObject, QSettings, Qt
from PySide6.QtGui import QGuiApplication

from sparse_life.editor.workspace.command import Command

from .theme import THEMES, Theme

_SETTINGS_KEY = "view/theme"
_SYSTEM_CHOICE = "system"
# Requesting the Unknown scheme restores the system's.
_SCHEMES_BY_CHOICE = {
    _SYSTEM_CHOICE: Qt.ColorScheme.Unknown,
    "dark": Qt.ColorScheme.Dark,
    "light": Qt.ColorScheme.Light,
}


class ThemeController(QObject):
    def __init__(
        self, parent: QObject, settings: QSettings, set_theme: Callable[[Theme], None]
    ) -> None:
        super().__init__(parent)
        self._settings = settings
        self._set_theme = set_theme
        self._theme: Theme | None = None
        stored_choice = str(settings.value(_SETTINGS_KEY))
        self._choice = stored_choice if stored_choice in THEMES else _SYSTEM_CHOICE
        # The connection is queued, since Qt updates its palette after it emits the signal.
        QGuiApplication.styleHints().colorSchemeChanged.connect(
            self._update_theme, Qt.ConnectionType.QueuedConnection
        )

    def iter_commands(self) -> Iterator[Command]:
        for choice in _SCHEMES_BY_CHOICE:
            yield Command(
                choice,
                f"{choice.title()} Theme",
                partial(self._store_choice, choice),
                is_checked=partial(self._is_chosen, choice),
            )

    def apply_choice(self) -> None:
        QGuiApplication.styleHints().setColorScheme(_SCHEMES_BY_CHOICE[self._choice])
        self._update_theme()

    def _is_chosen(self, choice: str, _: object) -> bool:
        return choice == self._choice

    def _store_choice(self, choice: str, _: object) -> None:
        self._choice = choice
        self._settings.setValue(_SETTINGS_KEY, choice)
        self.apply_choice()

    def _update_theme(self) -> None:
        is_system_light = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Light
        theme = THEMES.get(self._choice) or THEMES["light" if is_system_light else "dark"]
        if theme is not self._theme:
            self._theme = theme
            self._set_theme(theme)
