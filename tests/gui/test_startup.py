"""The window defers the imports and the panels that its first paint does not need."""

import os
import sys

import pytest
from helpers import run_python
from PySide6.QtCore import QSize
from PySide6.QtGui import QColor, QIcon

from sparse_life.gui.theme import THEMES


@pytest.mark.skipif(sys.platform != "linux", reason="requires the XDG directory variables")
def test_window_opens_without_unneeded_modules(tmp_path):
    code = """if True:
        import os, sys
        from sparse_life.__main__ import main
        from sparse_life.gui.window import MainWindow
        MainWindow.start_session = lambda *_: (print(*sys.modules, flush=True), os._exit(0))
        main([])
    """
    directories = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_STATE_HOME"), str(tmp_path))
    environment = os.environ | directories | {"QT_QPA_PLATFORM": "offscreen"}
    module_names = set(run_python(code, env=environment).split())
    assert "sparse_life.gui.docks.probability" in module_names
    assert not module_names & {"pyqtgraph", "pysat", "qtpy", "rich"}


@pytest.mark.parametrize("title", ["Finder", "Lab"])
def test_panel_is_built_when_its_dock_is_first_shown(open_window, title):
    user = open_window("block")
    dock = user.window.dock_manager.docks[title]
    user.press_keys("Esc")
    assert dock.widget() is None
    dock.toggleViewAction().trigger()
    assert dock.widget().isVisible()


def test_panel_built_after_a_theme_change_has_that_theme(open_window):
    window = open_window("block").window
    window.action_registry["light"].trigger()
    assert window.dock_manager.lab_panel.sweep_panel.plot.theme is THEMES["light"]


@pytest.mark.parametrize(
    ("mode", "state", "colour_name"),
    [
        (QIcon.Mode.Normal, QIcon.State.Off, "text_colour"),
        (QIcon.Mode.Active, QIcon.State.On, "accent_colour"),
        (QIcon.Mode.Disabled, QIcon.State.On, "disabled_colour"),
    ],
)
def test_icon_colour_depends_on_mode_and_state(qapp, mode, state, colour_name):
    theme = THEMES["dark"]
    image = theme.create_icon("square").pixmap(QSize(32, 32), mode, state).toImage()
    assert image.pixelColor(image.rect().center()) == QColor(getattr(theme, colour_name))
    assert image.pixelColor(0, 0).alpha() == 0


def test_icon_is_not_clipped_in_a_narrow_rectangle(qapp):
    image = THEMES["dark"].create_icon("square").pixmap(QSize(24, 48)).toImage()
    assert image.pixelColor(image.rect().center()).alpha() == 255
    assert image.pixelColor(0, image.height() // 2).alpha() == 0
