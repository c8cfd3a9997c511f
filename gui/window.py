"""The main window, which creates and connects the components and persists the window state."""

import gc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings, QSize, Qt
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QVBoxLayout, QWidget, QWidgetAction

from sparse_life.editor.editor import Editor
from sparse_life.editor.input.commands import create_editor_commands
from sparse_life.editor.input.tools import TOOLS
from sparse_life.editor.operations import paste, selection
from sparse_life.editor.snapshot import Snapshot
from sparse_life.editor.workspace.command import Command
from sparse_life.editor.workspace.tab import Tab
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.identity import APPLICATION_NAME
from sparse_life.precompile import precompile_common_kernels, precompile_io_kernels

from .bars.engine_status import EngineStatusWidget
from .bars.speed_box import SpeedSpinBox
from .bars.state_bar import StateBar
from .bars.status_bar import StatusBar
from .bars.tab_strip import TabStrip
from .bars.timeline_bar import TimelineBar
from .canvas.canvas import Canvas
from .canvas.notifications import NotificationController
from .clipboard import ClipboardController, get_local_file
from .commands import (
    create_command,
    iter_clipboard_commands,
    iter_dialog_commands,
    iter_file_commands,
    iter_part_commands,
)
from .dialogs.divergence import open_divergence_dialog
from .dialogs.export import open_export_dialog
from .dialogs.prompts import DialogCommands
from .file_controller import FileController
from .file_monitor import FileMonitor
from .main_thread import MainThreadDispatcher
from .menus import ActionRegistry
from .panels import DockManager
from .recovery import AutosaveService
from .scripting import recent
from .scripting.recent import RecentScripts
from .scripting.runner import ScriptRunner
from .session_restore import open_initial_tabs
from .settings import read_bytes, read_flag
from .shortcut_filter import ShortcutOverrideFilter
from .theme import Theme
from .theme_controller import ThemeController
from .widgets import ValidatedLineEdit, populate_layout
lazy from .dialogs.command_palette import CommandPalette
lazy from .dialogs.help_browser import HelpDialog
lazy from .dialogs.log_viewer import LogDialog
lazy from .dialogs.shortcuts import ShortcutsDialog

_PERSISTED_OPTIONS = {
    "view/grid": "shows_grid",
    "view/lanes": "shows_lanes",
    "view/changes": "shows_changes",
    "view/hexagons": "shows_hexagons",
}
_DEFAULT_WINDOW_SIZE = QSize(1400, 860)
_WINDOW_FRAME_MARGIN = QSize(4, 36)


class MainWindow(QMainWindow):
    def __init__(self, settings: QSettings) -> None:
        super().__init__()
        self.setWindowTitle(APPLICATION_NAME)
        self._settings = settings
        self._is_close_confirmed = False
        # Closing need not wait for the startup requests, which may be compiling kernels.
        self._startup_request_counts: dict[Tab, int] = {}
        self.workspace = workspace = Workspace(
            MainThreadDispatcher(self).post_call, create_editor_commands()
        )
        self._active_tab_at_quit: Tab | None = None
        self.canvas = Canvas(workspace)
        self.notifications = NotificationController(workspace, self.canvas)
        self.file_controller = FileController(self, workspace, settings)
        self.file_monitor = FileMonitor(self, workspace, self.file_controller, self.notifications)
        self.clipboard = ClipboardController(workspace)
        self.autosave_service = AutosaveService(self, workspace)
        self.timeline_bar = TimelineBar(workspace)
        self.speed_box = SpeedSpinBox(workspace)
        self.state_bar = StateBar(workspace)
        self.status_bar = StatusBar(workspace, self.canvas)
        self.engine_status = EngineStatusWidget(workspace, settings)
        self.tab_strip = TabStrip(workspace)
        self.dock_manager = DockManager(self, workspace, self.canvas, settings)
        self.script_runner = ScriptRunner(
            workspace, self.canvas, self.notifications, self.dock_manager.console_panel.write
        )
        self._recent_scripts = RecentScripts(self, settings, self.run_script)
        self.bookmarks_menu = QMenu("&Bookmarks", self)
        self._theme_controller = ThemeController(self, settings, self._set_theme)
        self._build_layout()
        workspace.add_commands(self._iter_commands())
        self.action_registry = self._create_action_registry()
        self._populate_recent_scripts()
        self._add_toolbar()
        self.state_bar.set_pick_action(self.action_registry["pick"])
        self._connect_signals()
        self._restore_settings()

    def _build_layout(self) -> None:
        central_widget = QWidget()
        layout = QVBoxLayout(central_widget)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        widgets = self.tab_strip, self.state_bar, self.canvas, self.timeline_bar
        populate_layout(layout, *widgets, stretch_widget=self.canvas)
        self.setCentralWidget(central_widget)
        self.setStatusBar(self.status_bar)
        self.setAcceptDrops(True)
        self.resize(
            _DEFAULT_WINDOW_SIZE.boundedTo(self.screen().availableSize() - _WINDOW_FRAME_MARGIN)
        )

    def _iter_commands(self) -> Iterator[Command]:
        yield from iter_file_commands(self.file_controller)
        yield from iter_clipboard_commands(self.clipboard)
        yield from iter_dialog_commands(
            DialogCommands(self.workspace, self.canvas, self.notifications)
        )
        yield from iter_part_commands(self.clipboard, self.notifications)
        yield from self.dock_manager.iter_commands()
        open_export = partial(
            open_export_dialog,
            self.workspace,
            self.canvas,
            self.notifications,
            self.file_controller,
        )
        yield create_command("png", "&Picture (PNG)…", partial(open_export, ".png"), "Ctrl+E")
        yield create_command(
            "gif", "&Animation (GIF)…", partial(open_export, ".gif"), "Ctrl+Shift+E"
        )
        open_divergence = partial(open_divergence_dialog, self, self.workspace, self.notifications)
        yield create_command("broke", "&Where Did It Break?…", open_divergence, "Ctrl+Shift+B")
        prompt_for_script = partial(self.file_controller.prompt_script_path, self.run_script)
        yield create_command("script", "&Run a Script…", prompt_for_script)
        yield create_command(
            "script on clipboard", "Run the Clip&board", self.script_runner.run_clipboard
        )
        yield create_command("guide", "&Guide", lambda: HelpDialog(self).show())
        yield create_command("log", "Show the &Log", lambda: LogDialog(self).show())
        title = "&Commands, and Changing Keys…"
        yield create_command("palette", title, self._open_command_palette, "Ctrl+P", "Ctrl+Shift+P")
        yield create_command("find", "&Find in the Library", self.search_library, "Ctrl+F")
        yield create_command(
            "rule", "Set the R&ule or the Board…", self.dock_manager.focus_rule_field
        )
        yield create_command("quit", "&Quit", self.close, "Ctrl+Q")
        yield create_command("stop", "S&top or Cancel", self.cancel_current_action, "Esc")
        yield create_command("memory", "&Memory Limit…", self.engine_status.prompt_memory_limit)
        yield create_command(
            "keys",
            "&Keys and Mouse",
            lambda: ShortcutsDialog(self, self.action_registry.menus).show(),
            "F1",
        )
        yield from self._theme_controller.iter_commands()

    def _create_action_registry(self) -> ActionRegistry:
        speed_action = QWidgetAction(self)
        speed_action.setDefaultWidget(self.speed_box)
        extra_actions: dict[str, list[QAction]] = {
            "Open &Recent": [self.file_controller.recent_menu.menuAction()],
            "&Bookmarks": [self.bookmarks_menu.menuAction()],
            recent.MENU_TITLE: [self._recent_scripts.menu.menuAction()],
            "speed": [speed_action],
        }
        return ActionRegistry(self, self.workspace, self.canvas, extra_actions, self._settings)

    def _add_toolbar(self) -> None:
        toolbar = self.addToolBar("Toolbar")
        toolbar.setObjectName("Toolbar")
        toolbar.setMovable(False)
        toolbar.setIconSize(QSize(22, 22))
        toolbar.toggleViewAction().setVisible(False)
        toolbar.actionTriggered.connect(lambda: self.canvas.setFocus())
        self.action_registry.populate_toolbar(toolbar)
        toolbar.addWidget(self.engine_status)

    def _connect_signals(self) -> None:
        dock_manager = self.dock_manager
        self.workspace.snapshot_changed.connect(self._update_title)
        self.workspace.tab_about_to_switch.connect(dock_manager.pattern_panel.commit_description)
        self.workspace.tab_switched.connect(self._revert_text_fields)
        self.file_controller.document_replaced.connect(self._on_document_replaced)
        self.file_controller.about_to_read_board.connect(
            dock_manager.pattern_panel.commit_description
        )
        self.file_controller.document_saved.connect(self.notifications.clear_error)
        self.tab_strip.set_new_tab_action(self.action_registry["new tab"])
        self.tab_strip.close_requested.connect(self.file_controller.close_tab)
        self.tab_strip.rule_label.clicked.connect(dock_manager.focus_rule_field)
        self.canvas.context_menu_requested.connect(self.action_registry.show_context_menu)
        self.bookmarks_menu.aboutToShow.connect(self._populate_bookmarks_menu)
        dock_manager.welcome_panel.help_requested.connect(self.action_registry["guide"].trigger)
        dock_manager.library_panel.open_requested.connect(self.file_controller.open_file)
        dock_manager.library_panel.open_in_tab_requested.connect(
            self.file_controller.open_in_new_tab
        )
        dock_manager.library_panel.paste_requested.connect(self._begin_file_paste)
        dock_manager.library_panel.script_selected.connect(self.run_script)
        self.file_controller.zip_opened.connect(dock_manager.show_zip)
        dock_manager.console_panel.script_entered.connect(self.script_runner.run_script)
        dock_manager.console_panel.first_shown.connect(self.script_runner.process.start)
        self.script_runner.console_requested.connect(partial(dock_manager.show_dock, "Console"))
        self.script_runner.close_requested.connect(self.file_controller.close_tab)
        for dock in dock_manager.docks.values():
            dock.visibilityChanged.connect(self.action_registry.update_actions)
        for tool in TOOLS:
            self.action_registry[tool].triggered.connect(lambda: self.canvas.setFocus())
        self.speed_box.editingFinished.connect(self.canvas.setFocus)
        self._shortcut_filter = ShortcutOverrideFilter(self, self.canvas)
        self.canvas.setFocus()

    def _restore_settings(self) -> None:
        self.restoreGeometry(read_bytes(self._settings, "window/geometry"))
        if not self.restoreState(read_bytes(self._settings, "window/layout")):
            self.dock_manager.show_dock("Welcome")
        self._theme_controller.apply_choice()
        for key, option in _PERSISTED_OPTIONS.items():
            value = read_flag(self._settings, key, getattr(self.workspace.options, option))
            self.workspace.set_options(**{option: value})

    def start_session(self, *file_arguments: str | None) -> None:
        """Restore the previous tabs, open `file_arguments`, and load the kernels and library."""

        def precompile_kernels(editor: Editor) -> None:
            precompile_common_kernels()
            gc.freeze()  # Otherwise each full collection stalls the window on Numba's objects.

        workspace = self.workspace
        workspace.submit_action(lambda editor: precompile_io_kernels())
        open_initial_tabs(
            workspace,
            self.autosave_service,
            self.file_controller,
            self.notifications,
            [argument for argument in file_arguments if argument],
        )
        workspace.submit_action(precompile_kernels, "Preparing")
        self._startup_request_counts = {
            tab: tab.worker.sent_request_count for tab in workspace.tabs
        }
        self.dock_manager.library_panel.scan_directories()

    def cancel_current_action(self) -> None:
        """Handle Esc: cancel the first of these that is active.

        The order is a drag, a script, a search, a floating clip and a floating selection. If there
        is none, stop the run and any background work, and clear the banner and highlights.
        """
        self._focus_board_unless_in_console()
        snapshot = self.workspace.snapshot
        if (
            self.canvas.cancel_drag()
            or self.script_runner.stop_script()
            or self.dock_manager.stop_search()
        ):
            return
        if snapshot.floating_clip and not snapshot.progress_status:
            self.workspace.submit_action(lambda editor: paste.begin_paste(editor, None))
        elif snapshot.floating_selection and not snapshot.progress_status:
            self.workspace.submit_action(selection.merge_floating_selection)
        else:
            self.notifications.notification_banner.hide()
            self.dock_manager.clear_occupancy_map()
            self.dock_manager.console_panel.discard_statement()
            self.workspace.view.set_highlight(None)
            self.workspace.cancel_active_work()

    def _set_theme(self, theme: Theme) -> None:
        self.canvas.theme = theme
        theme.apply()
        for component in self.action_registry, self.state_bar, self.timeline_bar, self.dock_manager:
            component.set_theme(theme)
        self.notifications.notification_banner.set_colours(theme, theme.accent_colour)
        self.notifications.update_progress_banner(self.workspace.snapshot)
        self.canvas.refresh_view()

    def search_library(self) -> None:
        self.dock_manager.show_dock("Library")
        self.dock_manager.library_panel.search_field.setFocus()
        self.dock_manager.library_panel.search_field.selectAll()

    def run_script(self, path: Path) -> None:
        self._recent_scripts.add_script(path)
        self._populate_recent_scripts()
        self.canvas.setFocus()
        self.script_runner.run_file(path)

    def _populate_recent_scripts(self) -> None:
        menu = self._recent_scripts.menu
        path = f"Tools > {recent.MENU_TITLE.replace('&', '')}"
        self.action_registry.set_dynamic_menu(menu, path, self._recent_scripts.create_commands())
        menu.setEnabled(not menu.isEmpty())
        menu.addSeparator()
        menu.addAction("Give One a &Key…", partial(self._open_command_palette, path))

    def _open_command_palette(self, query: str = "") -> None:
        palette = CommandPalette(
            self, self.action_registry.get_action_paths(), self.action_registry.rebind_shortcut
        )
        palette.search_field.setText(query)
        palette.open()

    def _populate_bookmarks_menu(self) -> None:
        view = self.workspace.view
        self.bookmarks_menu.clear()
        for bookmark in view.bookmarks:
            self.bookmarks_menu.addAction(
                bookmark.name.replace("&", "&&"), partial(view.go_to_bookmark, bookmark)
            )
        self.bookmarks_menu.addSeparator()
        clear_action = self.bookmarks_menu.addAction("Forget Them All", view.bookmarks.clear)
        clear_action.setEnabled(bool(view.bookmarks))

    def _begin_file_paste(self, path: Path) -> None:
        self.canvas.setFocus()
        begin_paste = partial(paste.begin_file_paste, source=path)
        self.workspace.submit_action(
            begin_paste, f"Reading {path.name}", error_prefix=f"Cannot pick up {path.name}"
        )

    def _on_document_replaced(self, tab: Tab) -> None:
        tab.view.fit_camera()
        if tab is self.workspace.active_tab:
            self.notifications.clear_error()
            self._revert_text_fields()

    def _focus_board_unless_in_console(self) -> None:
        if not self.dock_manager.console_panel.isAncestorOf(self.focusWidget() or self):
            self.canvas.setFocus()

    def _revert_text_fields(self) -> None:
        self._focus_board_unless_in_console()
        for field in self.findChildren(ValidatedLineEdit):
            field.revert_text()

    def _update_title(self, snapshot: Snapshot) -> None:
        # Escape "[*]", which is Qt's placeholder for the modified marker.
        title = self.workspace.get_tab_title(self.workspace.active_tab).replace("[*]", "[*][*]")
        self.setWindowTitle(f"{title}{self.workspace.active_tab.title_suffix} - {APPLICATION_NAME}")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if get_local_file(event.mimeData()) or event.mimeData().hasText():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        """Open a dropped file. Start a paste for dropped text, or for a file if Shift is held."""
        path = get_local_file(event.mimeData())
        if path and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.file_controller.open_file(path)
        else:
            self.clipboard.paste_mime_data(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        self.dock_manager.pattern_panel.commit_description()
        if self.script_runner.is_running and not self._is_close_confirmed:
            event.ignore()
            # Close again once the script has stopped, when its changes count as unsaved.
            self.script_runner.stop_script(on_end=self.close)
            return
        workspace = self.workspace
        has_no_unsaved_changes = all(
            not tab.view.snapshot.is_modified
            and (
                tab.is_up_to_date
                or tab.worker.sent_request_count == self._startup_request_counts.get(tab)
            )
            for tab in workspace.tabs
        )
        if not (self._is_close_confirmed or has_no_unsaved_changes):
            event.ignore()
            self._active_tab_at_quit = workspace.active_tab
            self.file_controller.unsaved_changes_guard.confirm_all_tabs(
                self.close_without_prompt, self._autosave_and_close
            )
            return
        if (
            self._is_close_confirmed
            and self._active_tab_at_quit
            and self._active_tab_at_quit in workspace.tabs
        ):
            # The save prompts may have activated other tabs.
            workspace.activate_tab(self._active_tab_at_quit)
        self.dock_manager.restore_hidden_docks()
        self._settings.setValue("window/geometry", self.saveGeometry())
        self._settings.setValue("window/layout", self.saveState())
        for key, option in _PERSISTED_OPTIONS.items():
            self._settings.setValue(key, getattr(workspace.options, option))
        self._settings.sync()
        self.hide()
        workspace.close()
        self.script_runner.process.close()
        self.autosave_service.close()

    def _autosave_and_close(self) -> None:
        self.autosave_service.save_all_tabs(self.close_without_prompt)

    def close_without_prompt(self) -> None:
        self._is_close_confirmed = True
        self.close()
