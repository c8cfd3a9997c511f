"""File forwarding, the system theme, the application icon and the keys of a Mac laptop."""

import json
import os
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QGuiApplication, QKeySequence, QStyleHints
from PySide6.QtNetwork import QLocalServer
from PySide6.QtWidgets import QDialog

from sparse_life import Pattern, save
from sparse_life.gui import instance_server
from sparse_life.gui.external_files import open_file_when_ready, try_open_files
from sparse_life.gui.instance_server import InstanceServer, forward_files
from sparse_life.gui.theme import THEMES
from sparse_life.rules.files.search_path import find_golly_directories

BLOCK = {(0, 0), (0, 1), (1, 0), (1, 1)}


@pytest.fixture
def block_path(tmp_path):
    save(Pattern(BLOCK), tmp_path / "blöck one.rle")
    return tmp_path / "blöck one.rle"


@pytest.fixture
def registry_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(instance_server, "get_registry_directory", lambda: tmp_path / "instances")
    return tmp_path / "instances"


CLIENT_SCRIPT = """
import pathlib, sys
from PySide6.QtCore import QCoreApplication
from sparse_life.gui import instance_server

application = QCoreApplication()
instance_server.FORWARD_TIMEOUT_MILLISECONDS = 50_000
instance_server.get_registry_directory = lambda: pathlib.Path(sys.argv[1])
print(instance_server.forward_files(sys.argv[2:]))
"""


@pytest.fixture
def forward_from_process(qtbot, registry_directory):
    def forward_and_wait(*file_arguments):
        command = [sys.executable, "-c", CLIENT_SCRIPT, registry_directory, *file_arguments]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            qtbot.waitUntil(lambda: process.poll() is not None, timeout=60_000)
            return {"True": True, "False": False}[process.stdout.read().strip()]

    return forward_and_wait


@pytest.fixture
def served_user(open_window, registry_directory):
    user = open_window()
    with closing(InstanceServer(partial(try_open_files, user.window))):
        yield user


def test_forwarded_file_opens_in_one_new_tab(
    served_user, forward_from_process, block_path, monkeypatch
):
    monkeypatch.chdir(block_path.parent)
    for _ in range(2):
        assert forward_from_process(block_path.name)
        served_user.wait_until_idle()
        assert (len(served_user.workspace.tabs), served_user.snapshot.path) == (2, block_path)
        assert served_user.cells == BLOCK


def test_forwarded_script_does_not_run(served_user, forward_from_process, tmp_path):
    (tmp_path / "script.py").write_text(f"open({str(tmp_path / 'marker')!r}, 'w')")
    assert forward_from_process(str(tmp_path / "script.py"))
    served_user.wait_until_idle()
    assert "Cannot open script.py" in served_user.notification_text
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize("file_arguments", [(), ("-",), ("acorn",)])
def test_only_files_are_forwarded(served_user, forward_from_process, file_arguments):
    assert not forward_from_process(*file_arguments)


def test_modal_dialog_keeps_its_active_tab(served_user, forward_from_process, block_path):
    dialog = QDialog(served_user.window)
    dialog.open()
    assert not forward_from_process(str(block_path))
    open_file_when_ready(served_user.window, block_path)
    assert len(served_user.workspace.tabs) == 1
    dialog.close()
    served_user.wait_until(lambda: served_user.snapshot.path == block_path)


def test_stale_registration_is_deleted(
    served_user, forward_from_process, registry_directory, block_path
):
    stale_path = registry_directory / "sparse-life-stale"
    stale_path.write_text(str(block_path.with_name("absent")))
    os.utime(stale_path, (2**32, 2**32))
    assert forward_from_process(str(block_path))
    assert not stale_path.exists()


def test_unresponsive_server_times_out(qapp, registry_directory, block_path, monkeypatch):
    monkeypatch.setattr(instance_server, "FORWARD_TIMEOUT_MILLISECONDS", 50)
    with closing(InstanceServer(lambda paths: True)) as server:
        options = server.findChild(QLocalServer).socketOptions()
        assert options == QLocalServer.SocketOption.UserAccessOption
        assert not forward_files([str(block_path)])  # This blocks the server's event loop.
    assert not list(registry_directory.iterdir())


@pytest.mark.parametrize("line", [b"", b"\xff", b"3", b"[3]", b'["relative.rle"]'])
def test_malformed_request_has_no_paths(line):
    assert instance_server._parse_request(line) == []


def test_start_opens_each_file_once(open_window, block_path, tmp_path, monkeypatch):
    save(Pattern({(0, 0)}), second_path := tmp_path / "second.rle")
    user = open_window(block_path)
    user.press_keys("Ctrl+Q")
    start_session = type(user.window).start_session
    arguments = str(second_path), str(block_path), str(second_path)
    monkeypatch.setattr(
        type(user.window), "start_session", lambda window, _: start_session(window, *arguments)
    )
    user = open_window()
    user.wait_until(lambda: all(tab.latest_snapshot.path for tab in user.workspace.tabs))
    assert [tab.latest_snapshot.path for tab in user.workspace.tabs] == [block_path, second_path]


APPLICATION_SCRIPT = """
import json, sys
from PySide6.QtCore import QUrl
from PySide6.QtGui import QFileOpenEvent
from sparse_life.gui import application

application.enable_logging = lambda: None
app = application.create_application()
paths = []
app.file_open_requested.connect(lambda path: paths.append(str(path)))
app.sendEvent(app, QFileOpenEvent(QUrl.fromLocalFile(sys.argv[1])))
icon_colour = app.windowIcon().pixmap(64).toImage().pixelColor(48, 48).name()
print(json.dumps([paths, app.desktopFileName(), icon_colour]))
"""


def test_application_has_icon_and_handles_file_open_event(block_path):
    output = subprocess.check_output([sys.executable, "-c", APPLICATION_SCRIPT, block_path])
    assert json.loads(output) == [[str(block_path)], "sparse-life", "#56d98a"]


@pytest.mark.parametrize(
    ("stored_choice", "expected_names"),
    [
        (None, ["light", "dark", "light", "dark"]),
        ("dark", ["dark"] * 4),
        ("light", ["light"] * 4),
    ],
)
def test_theme_follows_system_unless_chosen(
    open_window, tmp_path, monkeypatch, stored_choice, expected_names
):
    if stored_choice:
        (tmp_path / "settings.ini").write_text(f"[view]\ntheme={stored_choice}\n")
    user = open_window()
    schemes = [Qt.ColorScheme[name] for name in ("Light", "Dark", "Light", "Unknown")]
    for scheme, expected_name in zip(schemes, expected_names, strict=True):
        style_hints = QGuiApplication.styleHints()
        monkeypatch.setattr(QStyleHints, "colorScheme", lambda _, scheme=scheme: scheme)
        style_hints.colorSchemeChanged.emit(scheme)
        user.wait_until_idle()
        assert user.canvas.theme is THEMES[expected_name]
    assert user.window.action_registry[stored_choice or "system"].isChecked()
    settings = QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat)
    assert settings.value("view/theme") == stored_choice


def test_shift_backspace_clears_outside_selection(open_window):
    user = open_window(BLOCK | {(9, 9)})
    user.workspace.submit_action(lambda editor: editor.set_selection(Pattern(BLOCK).bounds))
    user.press_keys("Shift+Backspace")
    assert user.cells == BLOCK


def test_each_shortcut_has_alternative_on_mac_laptop(open_window):
    missing_keys = {"Del", "Ins", "Home", "End", "PgUp", "PgDown", "Enter", "Menu", "F11"}
    reserved_shortcuts = {"Ctrl+Space", "Ctrl+H", "Ctrl+M", "Ctrl+`", "Ctrl+Alt+D"}
    reserved_shortcuts |= {f"Ctrl+Shift+{key}" for key in "345Q"}
    for command in open_window().workspace.commands.values():
        shortcuts = {QKeySequence(shortcut).toString() for shortcut in command.shortcuts}
        assert not shortcuts or any(
            shortcut.rpartition("+")[2] not in missing_keys
            for shortcut in shortcuts - reserved_shortcuts
        ), command.name


def test_golly_search_skips_protected_directories_on_macos(tmp_path, monkeypatch):
    for name in "Applications", "Desktop", "Documents", "Downloads":
        (tmp_path / name / "golly-5" / "Rules").mkdir(parents=True)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "home", lambda: tmp_path)
        patch.setattr(sys, "platform", "darwin")
        directories = find_golly_directories("Rules")
    assert [path for path in directories if path.is_relative_to(tmp_path)] == [
        tmp_path / "Applications" / "golly-5"
    ]
