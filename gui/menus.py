"""The menus, toolbar and shortcuts, generated from the workspace's commands."""

import re
from collections.abc import Iterator, Mapping, Sequence

from PySide6.QtCore import QPoint, QSettings, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar, QWidget

from sparse_life.editor.input.commands import SCALE_KEYS
from sparse_life.editor.input.tools import TOOLS
from sparse_life.editor.workspace.command import Command
from sparse_life.editor.workspace.workspace import Workspace

from .shortcut_filter import is_text_input_key
from .theme import THEMES, Theme

# A layout is a list of command names or submenu titles, delimited by ", ". The delimiter " | " also
# inserts a separator.
type _MenuLayout = str

_MENU_BAR_LAYOUT = "&File, &Edit, &Selection, &Control, &View, &Tools, &Help"
_TRANSFORM_LAYOUT = (
    "flip x, flip y, clockwise, anticlockwise | Nud&ge, move by | advance, rewind, advance by"
)
_MENU_LAYOUTS: dict[str, _MenuLayout] = {
    "&File": "new, open, open clipboard, Open &Recent, find"
    " | new tab, duplicate tab, close tab, next tab, previous tab | save, save as, &Export | quit",
    "&Export": "png, gif",
    "&Edit": "undo, redo | cut, copy, forum, paste, paste in place, Paste &Mode, next mode | random"
    f" | history, clear envelope, next state, previous state | {', '.join(TOOLS)}",
    "Paste &Mode": "paste or, paste xor, paste copy",
    "&Selection": "select all, deselect, shrink, clear, clear outside | invert, tile, change state"
    f" | {_TRANSFORM_LAYOUT}, advance outside | identify, find part, replace part",
    "Nud&ge": "nudge left, nudge right, nudge up, nudge down",
    "&Control": "run, fast, stop | next, next step, back, back step, go"
    " | reset, last edit, start here | faster, slower | rule, memory",
    "&View": "zoom in, zoom out, Set S&cale, fit, fit selection, middle, go to cell"
    " | bookmark, &Bookmarks | follow, grid, lanes, changes, hexagons | system, dark, light",
    "Set S&cale": ", ".join(f"scale {key}" for key in SCALE_KEYS),
    "&Tools": "library dock, future dock, objects dock, collisions dock, F&ind, broke"
    " | probability dock, pattern dock, population dock, lab dock"
    " | console dock, script, script on clipboard, Recent S&cripts | hide docks",
    "F&ind": "place, orientation, crossing, synthesise"
    " | predecessor, stabilise, unknown cells | soups",
    "&Help": "guide, keys, palette, welcome dock | log",
}
_TOOLBAR_LAYOUT: _MenuLayout = (
    "new, open, save | undo, redo | draw, select, move, random | reset, last edit, back, run,"
    " next, fast, go | speed | fit, follow | library dock, future dock, objects dock"
)
_PASTE_MENU_LAYOUT = f"{_TRANSFORM_LAYOUT} | orientation, place, crossing | Paste &Mode | stop"
_SELECTION_MENU_LAYOUT = (
    f"cut, copy, forum, clear | {_TRANSFORM_LAYOUT}, advance outside"
    " | random, identify, find part, replace part"
    " | crossing, synthesise, stabilise, predecessor | deselect"
)
_BOARD_MENU_LAYOUT = "paste, select all | identify, fit, bookmark"


class ActionRegistry:
    """The QAction of each command, indexed by command name: `registry["run"]`.

    `extra_actions` holds the actions for the layout entries that are not commands.
    """

    def __init__(
        self,
        window: QMainWindow,
        workspace: Workspace,
        board_widget: QWidget,
        extra_actions: Mapping[str, Sequence[QAction]],
        settings: QSettings,
    ) -> None:
        self._settings = settings
        self._board_widget = board_widget
        self._workspace = workspace
        self._extra_actions = extra_actions
        self._theme = THEMES["dark"]
        self._displayed_appearances: dict[str, tuple[str, str]] = {}
        # The menu paths of commands that are added at run time, and so are in no layout.
        self._dynamic_command_paths: dict[str, str] = {}
        self._actions = {
            name: self._create_action(command, board_widget)
            for name, command in workspace.commands.items()
        }
        self.menus = [window.menuBar().addMenu(title) for title in _MENU_BAR_LAYOUT.split(", ")]
        for menu in self.menus:
            self._populate_menu(menu, _MENU_LAYOUTS[menu.title()])
            menu.aboutToShow.connect(self._update_enabled_actions)
            menu.aboutToHide.connect(self._enable_all_actions)
        workspace.snapshot_changed.connect(lambda _: self.update_actions())
        workspace.view_changed.connect(self.update_actions)

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def set_dynamic_menu(self, menu: QMenu, path: str, commands: list[Command]) -> None:
        """Replace the contents of `menu` with `commands`. An example `path` is "Tools > Recent"."""
        menu.clear()
        self._workspace.add_commands(commands)
        for command in commands:
            if command.name not in self._actions:
                self._actions[command.name] = self._create_action(command, self._board_widget)
            menu.addAction(self[command.name])
            self._dynamic_command_paths[command.name] = f"{path} > {self[command.name].whatsThis()}"

    def populate_toolbar(self, toolbar: QToolBar) -> None:
        self._populate_menu(toolbar, _TOOLBAR_LAYOUT)

    def show_context_menu(self, position: QPoint) -> None:
        """Open the context menu of the floating clip, else the selection, else the board."""
        snapshot = self._workspace.snapshot
        menu = QMenu(self._board_widget)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        layout = _SELECTION_MENU_LAYOUT if snapshot.selection else _BOARD_MENU_LAYOUT
        self._populate_menu(menu, _PASTE_MENU_LAYOUT if snapshot.floating_clip else layout)
        menu.popup(position)

    def get_action_paths(self) -> dict[str, tuple[str, QAction]]:
        """Map each command's name to its menu path, such as "File > Save", and its action."""

        def iter_menu_entries(title: str, path: str) -> Iterator[tuple[str, tuple[str, QAction]]]:
            path += f"{title.replace('&', '')} > "
            for name in re.split(r", | \| ", _MENU_LAYOUTS[title]):
                if name in _MENU_LAYOUTS:
                    yield from iter_menu_entries(name, path)
                elif name in self._actions:
                    yield name, (path + self[name].whatsThis(), self[name])

        static_entries = dict(
            item for title in _MENU_BAR_LAYOUT.split(", ") for item in iter_menu_entries(title, "")
        )
        return static_entries | {
            name: (path, self[name]) for name, path in self._dynamic_command_paths.items()
        }

    def rebind_shortcut(self, name: str, shortcut: QKeySequence | None) -> str:
        """Bind command `name` to `shortcut`, or to its defaults if None. Return a status message.

        A conflicting shortcut is removed from any other command. The bindings are saved in the
        settings.
        """
        shortcuts = [shortcut] if shortcut else self._get_default_shortcuts(name)
        conflicting_names = [
            other_name
            for other_name, action in self._actions.items()
            if other_name != name and any(map(shortcuts.__contains__, action.shortcuts()))
        ]
        for other_name in conflicting_names:
            self._store_shortcuts(
                other_name,
                [
                    existing_shortcut
                    for existing_shortcut in self[other_name].shortcuts()
                    if existing_shortcut not in shortcuts
                ],
            )
        self._store_shortcuts(name, shortcuts)
        self.set_theme(self._theme)  # This updates the tooltips.
        conflict_text = "".join(
            f" {self[other_name].whatsThis()} no longer has it." for other_name in conflicting_names
        )
        return f"The key of {self[name].whatsThis()} is changed.{conflict_text}"

    def _get_default_shortcuts(self, name: str) -> list[QKeySequence]:
        return [QKeySequence(shortcut) for shortcut in self._workspace.commands[name].shortcuts]

    def _store_shortcuts(self, name: str, shortcuts: list[QKeySequence]) -> None:
        _set_shortcuts(self[name], shortcuts)
        if shortcuts == self._get_default_shortcuts(name):
            self._settings.remove(f"keys/{name}")
        else:
            self._settings.setValue(f"keys/{name}", QKeySequence.listToString(shortcuts))

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._displayed_appearances = {}
        self.update_actions()

    def _create_action(self, command: Command, board_widget: QWidget) -> QAction:
        action = QAction(command.title, board_widget, checkable=command.is_checked is not None)
        stored_shortcuts = self._settings.value(f"keys/{command.name}")
        default_shortcuts = self._get_default_shortcuts(command.name)
        _set_shortcuts(
            action,
            default_shortcuts
            if stored_shortcuts is None
            else QKeySequence.listFromString(str(stored_shortcuts)),
        )
        action.setObjectName(command.name)
        action.setWhatsThis(action.iconText())  # Unlike the action's text, this is constant.
        action.triggered.connect(lambda: self._execute_command(command.name))
        board_widget.addAction(action)
        return action

    def _execute_command(self, name: str) -> None:
        self._workspace.execute_command(name)
        self.update_actions()  # Qt has toggled the check mark, regardless of the command's effect.

    def _populate_menu(self, target: QMenu | QToolBar, layout: _MenuLayout) -> None:
        for group_index, group in enumerate(layout.split(" | ")):
            if group_index:
                target.addSeparator()
            for name in group.split(", "):
                if name in _MENU_LAYOUTS and isinstance(target, QMenu):
                    self._populate_menu(target.addMenu(name), _MENU_LAYOUTS[name])
                else:
                    target.addActions(list(self._extra_actions.get(name) or [self[name]]))

    def _update_enabled_actions(self) -> None:
        """Disable the commands that do not apply to the current snapshot, until the menu closes.

        At other times all actions are enabled, since a shortcut may be pressed before the snapshot
        that enables it arrives.
        """
        for name, command in self._workspace.commands.items():
            self[name].setEnabled(bool(command.is_enabled(self._workspace.snapshot)))

    def _enable_all_actions(self) -> None:
        for action in self._actions.values():
            action.setEnabled(True)

    def update_actions(self) -> None:
        workspace = self._workspace
        for name, action in self._actions.items():
            command = workspace.commands[name]
            if command.is_checked:
                action.setChecked(command.is_checked(workspace))
            appearance = (
                command.get_appearance(workspace.snapshot) if command.get_appearance else None
            )
            title, icon_name = appearance or (command.title, command.icon_name)
            if self._displayed_appearances.get(name) != (title, icon_name):
                self._displayed_appearances[name] = title, icon_name
                action.setText(title)
                shortcut_text = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
                action.setToolTip(
                    f"{action.iconText()} ({shortcut_text})" if shortcut_text else action.iconText()
                )
                if icon_name:
                    action.setIcon(self._theme.create_icon(icon_name))


def _set_shortcuts(action: QAction, shortcuts: list[QKeySequence]) -> None:
    action.setShortcuts(shortcuts)
    shortcut_contexts = Qt.ShortcutContext
    action.setShortcutContext(
        shortcut_contexts.WidgetShortcut
        if any(map(is_text_input_key, shortcuts))
        else shortcut_contexts.WindowShortcut
    )
