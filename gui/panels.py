"""Creation and layout of the docks. Only the Probability dock is visible by default."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget
from shiboken6 import isValid

from sparse_life.editor.workspace.command import Command
from sparse_life.editor.workspace.workspace import Workspace

from .canvas.canvas import Canvas
from .canvas.guide_controller import GuideController
from .canvas.hover_controller import HoverController
from .docks.console import ConsolePanel
from .docks.lazy_dock import LazyDock
from .docks.library import LibraryPanel
from .docks.lookahead import LookaheadPanel
from .docks.objects import ObjectsPanel
from .docks.pattern import PatternPanel
from .docks.population import PopulationPanel
from .docks.probability import ProbabilityPanel
from .docks.welcome import WelcomePanel
from .theme import Theme
lazy from .docks.experiments.lab import LabPanel
lazy from .docks.finder import forms
lazy from .docks.finder.panel import FinderPanel

_DockArea = Qt.DockWidgetArea
_LEFT_DOCK_AREA = _DockArea.LeftDockWidgetArea
_RIGHT_DOCK_AREA = _DockArea.RightDockWidgetArea
_BOTTOM_DOCK_AREA = _DockArea.BottomDockWidgetArea
_RESIZE_THRESHOLD_PIXELS = 50

# A function, so that creating a command does not import `forms`.
type _FormClassGetter = Callable[[], type[forms.SearchForm]]


class _DockSpec(NamedTuple):
    panel: QWidget | Callable[[], QWidget]  # A function builds the panel when it is first shown.
    area: Qt.DockWidgetArea
    width: int
    shortcuts: tuple[str, ...] = ()
    icon_name: str = ""
    settings_name: str = ""  # The name used in settings keys. If empty, the title is used.


class DockManager:
    """Owns the docks. Docks in the same area are tabified, except for the Probability dock.

    The Finder and Lab panels, which import many modules, are built on first use.
    """

    def __init__(
        self, window: QMainWindow, workspace: Workspace, canvas: Canvas, settings: QSettings
    ) -> None:
        self._window = window
        self._workspace = workspace
        self._canvas = canvas
        self._settings = settings
        self._built_lazy_panels: dict[str, FinderPanel | LabPanel] = {}
        self._hidden_docks: list[QDockWidget] = []
        self._obscured_dock_titles: set[str] = set()  # These docks are behind another dock's tab.
        self.hover_controller = HoverController(workspace, canvas)
        self.guide_controller = GuideController(workspace, canvas, self.hover_controller)
        self.library_panel = LibraryPanel(workspace, settings)
        self.welcome_panel = WelcomePanel()
        self.probability_panel = ProbabilityPanel(workspace)
        self.pattern_panel = PatternPanel(workspace)
        self.lookahead_panel = LookaheadPanel(workspace, canvas)
        self.objects_panel = ObjectsPanel(workspace, self.hover_controller)
        self.console_panel = ConsolePanel(workspace)
        self.population_panel = PopulationPanel(workspace)
        self._dock_specs = {
            "Probability": _DockSpec(self.probability_panel, _RIGHT_DOCK_AREA, 270),
            "Library": _DockSpec(self.library_panel, _LEFT_DOCK_AREA, 270, icon_name="bookshelf"),
            "Future": _DockSpec(
                self.lookahead_panel, _RIGHT_DOCK_AREA, 400, ("F6",), "crystal-ball"
            ),
            "Objects": _DockSpec(
                self.objects_panel, _LEFT_DOCK_AREA, 290, ("F7",), "shape-outline"
            ),
            "Finder": _DockSpec(
                lambda: self.finder_panel, _LEFT_DOCK_AREA, 310, ("F8",), settings_name="Collisions"
            ),
            "Pattern": _DockSpec(self.pattern_panel, _RIGHT_DOCK_AREA, 300, ("Ctrl+I",)),
            "Population": _DockSpec(self.population_panel, _RIGHT_DOCK_AREA, 300),
            "Lab": _DockSpec(lambda: self.lab_panel, _LEFT_DOCK_AREA, 330),
            "Console": _DockSpec(self.console_panel, _BOTTOM_DOCK_AREA, 0, ("F12",)),
            "Welcome": _DockSpec(self.welcome_panel, _RIGHT_DOCK_AREA, 270),
        }
        self.docks: dict[str, QDockWidget] = {}
        window.setCorner(Qt.Corner.BottomRightCorner, _RIGHT_DOCK_AREA)
        window.setCorner(Qt.Corner.BottomLeftCorner, _LEFT_DOCK_AREA)
        for title, spec in self._dock_specs.items():
            dock = self.docks[title] = LazyDock(title, window, spec.panel)
            dock.setObjectName(spec.settings_name or title)
            window.addDockWidget(spec.area, dock)
            dock.visibilityChanged.connect(partial(self._on_visibility_changed, title))
            dock.setVisible(title == "Probability")
        self.docks["Future"].toggleViewAction().toggled.connect(self._on_lookahead_toggled)
        self._resize_dock("Probability")
        self.welcome_panel.dismissed.connect(self.docks["Welcome"].close)
        self.probability_panel.height_requested.connect(self._set_probability_dock_height)
        for panel in (
            self.library_panel,
            self.probability_panel,
            self.pattern_panel,
            self.lookahead_panel,
        ):
            panel.input_finished.connect(canvas.setFocus)

    @cached_property
    def finder_panel(self) -> FinderPanel:
        return self._attach_panel("Finder", FinderPanel(self._workspace, self._canvas))

    @cached_property
    def lab_panel(self) -> LabPanel:
        return self._attach_panel("Lab", LabPanel(self._workspace, self._canvas, self._settings))

    def _attach_panel[Panel: FinderPanel | LabPanel](self, title: str, panel: Panel) -> Panel:
        self._built_lazy_panels[title] = panel
        self.docks[title].setWidget(panel)
        panel.set_theme(self._canvas.theme)
        panel.input_finished.connect(self._canvas.setFocus)
        return panel

    def stop_search(self) -> bool:
        """Stop the Finder's search. Return True if one was running."""
        return "Finder" in self._built_lazy_panels and self.finder_panel.stop_search()

    def clear_occupancy_map(self) -> None:
        if "Lab" in self._built_lazy_panels:
            self.lab_panel.occupancy_panel.clear()

    def iter_commands(self) -> Iterator[Command]:
        for title, spec in self._dock_specs.items():
            toggle_dock = partial(self._toggle_dock, title)
            is_visible = partial(self._is_dock_visible, title)
            name = f"{(spec.settings_name or title).lower()} dock"
            yield Command(
                name, title, toggle_dock, spec.shortcuts, spec.icon_name, is_checked=is_visible
            )
        for name, title, shortcut, get_form_class in (
            ("place", "Try the Stamp in Every &Place", "P", lambda: forms.PlacementsForm),
            ("crossing", "Choose the &Collision at a Crossing", "C", lambda: forms.CrossingsForm),
            ("synthesise", "Make It from &Gliders", "G", lambda: forms.SynthesesForm),
            ("predecessor", "Find a Possible Pa&st", "", lambda: forms.PredecessorsForm),
            ("stabilise", "Sta&bilise This", "Shift+S", lambda: forms.StabiliseForm),
        ):
            yield Command(
                name,
                title,
                partial(self._start_search, get_form_class),
                (shortcut,) if shortcut else (),
            )
        for name, title, get_input_form_class in (
            ("unknown cells", "Solve for &Unknown Cells…", lambda: forms.UnknownCellsForm),
            ("soups", "Search &Random Soups…", lambda: forms.SoupsForm),
        ):
            yield Command(name, title, partial(self._open_finder, get_input_form_class))
        yield Command(
            "hide docks", "&Hide or Show the Docks", lambda _: self._toggle_all_docks(), ("F9",)
        )

    def set_theme(self, theme: Theme) -> None:
        for widget in (
            self.library_panel,
            self.population_panel.plot,
            self.console_panel,
            *self._built_lazy_panels.values(),
        ):
            widget.set_theme(theme)

    def show_dock(self, title: str) -> None:
        dock = self.docks[title]
        window = self._window
        self.restore_hidden_docks()
        area = window.dockWidgetArea(dock)
        welcome_dock = self.docks["Welcome"]
        if dock is not welcome_dock and area == window.dockWidgetArea(welcome_dock):
            welcome_dock.close()
        if dock.isHidden():
            probability_dock = self.docks["Probability"]
            visible_docks = [
                other_dock
                for other_dock in self.docks.values()
                if other_dock is not probability_dock
                and other_dock.isVisible()
                and not other_dock.isFloating()
            ]
            sibling_dock = next(
                (
                    other_dock
                    for other_dock in visible_docks
                    if window.dockWidgetArea(other_dock) == area
                ),
                None,
            )
            if sibling_dock and dock is not probability_dock and not dock.isFloating():
                window.tabifyDockWidget(sibling_dock, dock)
            dock.show()
            if (
                not sibling_dock
                or self._dock_specs[title].width > sibling_dock.width() + _RESIZE_THRESHOLD_PIXELS
            ):
                self._resize_dock(title)
        dock.raise_()

    def _open_finder(self, get_form_class: _FormClassGetter, _: Workspace) -> None:
        self.finder_panel.select_form(get_form_class())
        self.show_dock("Finder")

    def _start_search(self, get_form_class: _FormClassGetter, workspace: Workspace) -> None:
        """Start the search of `get_form_class()` for the selection or the floating clip."""
        form = self.finder_panel.select_form(get_form_class())
        if isinstance(form, forms.SynthesesForm) and workspace.snapshot.selection:
            form.target_field.clear()
        # The search reads the floating clip's position, so start it before the dock moves the view.
        self.finder_panel.start_search()
        self.show_dock("Finder")
        if isinstance(form, forms.CrossingsForm):
            self.finder_panel.filter_field.setFocus()

    def show_zip(self, path: Path) -> None:
        self.library_panel.show_zip(path)
        self.show_dock("Library")

    def focus_rule_field(self) -> None:
        self.show_dock("Pattern")
        self.pattern_panel.rule_field.setFocus()
        self.pattern_panel.rule_field.selectAll()

    def restore_hidden_docks(self) -> None:
        """Show the docks that `_toggle_all_docks` hid."""
        while self._hidden_docks:
            self._hidden_docks.pop().show()

    def _resize_dock(self, title: str) -> None:
        dock = self.docks[title]
        spec = self._dock_specs[title]
        if spec.width:
            self._window.resizeDocks([dock], [spec.width], Qt.Orientation.Horizontal)
        if spec.area == _RIGHT_DOCK_AREA and dock is not (
            probability_dock := self.docks["Probability"]
        ):
            height = probability_dock.minimumSizeHint().height()
            self._window.resizeDocks(
                [probability_dock, dock],
                [height, self._window.height() - height],
                Qt.Orientation.Vertical,
            )

    def _on_lookahead_toggled(self, is_visible: bool) -> None:
        # Docks also hide while the window is being deleted.
        is_window_open = isValid(self._window) and self._window.isVisible()
        if is_window_open and not is_visible and not self._hidden_docks:
            self._resize_dock("Probability")

    def _set_probability_dock_height(self, height: int) -> None:
        self._window.resizeDocks([self.docks["Probability"]], [height], Qt.Orientation.Vertical)

    def _on_visibility_changed(self, title: str, is_visible: bool) -> None:
        (self._obscured_dock_titles.discard if is_visible else self._obscured_dock_titles.add)(
            title
        )

    def _is_dock_visible(self, title: str, _: Workspace) -> bool:
        return not self.docks[title].isHidden() and title not in self._obscured_dock_titles

    def _toggle_dock(self, title: str, _: Workspace) -> None:
        if self.docks[title].isVisible() and not self.docks[title].visibleRegion().isEmpty():
            self.docks[title].close()
            self._canvas.setFocus()
            return
        self.show_dock(title)
        if title == "Console":
            self.console_panel.focus_input()
        elif title == "Pattern":
            self.focus_rule_field()

    def _toggle_all_docks(self) -> None:
        if self._hidden_docks:
            self.restore_hidden_docks()
        else:
            self._hidden_docks = [dock for dock in self.docks.values() if dock.isVisible()]
            for dock in self._hidden_docks:
                dock.hide()
        self._canvas.setFocus()
