"""The state that a script modifies: a copy of each tab, the options, and the host interface."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ..geometry import Box, Cell
from ..rules.transition import Colour
from ..simulation import Simulation
from .algorithms import get_default_base, select_algorithm
from .protocol import (
    InitialBoardRequest,
    LockTabRequest,
    ScriptView,
    TabState,
    UpdateRequest,
    WorkspaceState,
)
from .universe import Universe

_MAX_NEW_LAYERS = 9  # Golly allows at most ten layers in total.


class ScriptHost(Protocol):
    """The window or its headless replacement. `protocol` defines the messages and requests."""

    has_window: bool
    events: deque[str]
    pointer_cell: Cell | None

    def send_message(self, message: object) -> None: ...

    def send_request(self, request: object) -> Any: ...


@dataclass
class LayerSettings:
    """The settings that a layer shares with its clones."""

    algorithm: str = ""
    base: int = 2
    exponent: int = 0
    selection: Box | None = None
    path: str = ""
    colours: dict[int, Colour] = field(default_factory=dict)

    def set_algorithm(self, name: str) -> None:
        """Set `algorithm`, and reset the step to that algorithm's default."""
        self.algorithm = name
        self.base = get_default_base(name)
        self.exponent = 0


class InitialSettings(NamedTuple):
    """The settings that `reset` restores, recorded before the first generation runs."""

    name: str
    centre: Cell
    zoom: int
    algorithm: str
    base: int
    exponent: int
    selection: Box | None


class SavedFile(NamedTuple):
    """A file to which `save` wrote `simulation`, and its `signature` after the write."""

    path: Path
    simulation: Simulation
    signature: tuple[int, int] | None


def read_file_signature(path: Path) -> tuple[int, int] | None:
    """Return the size and modification time of the file at `path`, or None on an OSError."""
    try:
        metadata = path.stat()
    except OSError:
        return None
    return metadata.st_size, metadata.st_mtime_ns


@dataclass
class Layer:
    """Golly's equivalent of a tab. Clones of a layer share its `universe` and `settings`."""

    tab_id: int
    universe: Universe
    view: ScriptView
    name: str = "untitled"
    settings: LayerSettings = field(default_factory=LayerSettings)
    start_state: InitialSettings | None = None
    saved_file: SavedFile | None = None
    is_replaced: bool = False
    last_sent_simulation: Simulation | None = None  # The simulation that the host has received.
    is_locked: bool = True  # If False, the user may have edited its tab since the script began.

    @property
    def selection(self) -> Box | None:
        return self.settings.selection

    @selection.setter
    def selection(self, box: Box | None) -> None:
        self.settings.selection = box

    @property
    def step_size(self) -> int:
        return int(self.settings.base ** max(self.settings.exponent, 0))

    def export_state(self) -> TabState:
        simulation = self.universe.simulation
        if simulation is not self.last_sent_simulation:
            # `ScriptContext.update_host` sets it again after the host confirms receipt.
            self.last_sent_simulation = None
        return TabState(
            self.tab_id,
            None if self.last_sent_simulation else simulation,
            self.selection,
            replace(self.view),
            self.name,
            step_size=self.step_size,
            has_only_advanced=self.universe.has_only_advanced,
            is_replaced=self.is_replaced,
            is_locked=self.is_locked,
            saved_path=self._get_saved_path(),
        )

    def _get_saved_path(self) -> str:
        """Return the path of `saved_file`, or "" if the board, name or file has changed since."""
        if not (file := self.saved_file):
            return ""
        is_current = file.simulation is self.universe.simulation and file.path.name == self.name
        return (
            str(file.path)
            if is_current and read_file_signature(file.path) == file.signature
            else ""
        )


class ScriptContext:
    """The state of the running script. The single instance is reinitialised for each script."""

    # With an instance dict, the attribute reads of `getcell` and `setcell` are measurably slower.
    __slots__ = (
        "_initial_names",
        "_new_tab_ids",
        "active_layer",
        "directories",
        "final_active_layer",
        "host",
        "is_auto_update_enabled",
        "is_capturing_input",
        "layers",
        "max_layer_count",
        "options",
        "universe",
    )  # fmt: skip

    host: ScriptHost
    layers: list[Layer]
    active_layer: Layer
    universe: Universe  # `active_layer.universe`, cached because it is read on every cell access.

    def __init__(self) -> None:
        # Overrides of the default directories, keyed by the names that `golly.getdir` accepts.
        self.directories: dict[str, Path] = {}

    def initialise_state(self, host: ScriptHost, initial_state: WorkspaceState) -> None:
        self.host = host
        self.options = dict(initial_state.options)
        self.is_auto_update_enabled = False
        self.is_capturing_input = False
        self.layers = list(map(self._create_layer, initial_state.tabs))
        for index, layer in enumerate(self.layers):
            layer.is_locked = index == initial_state.active_tab_index
        self._initial_names = {tab.tab_id: tab.name for tab in initial_state.tabs}
        self.max_layer_count = len(self.layers) + _MAX_NEW_LAYERS
        self.final_active_layer: Layer | None = None  # If None, `active_layer` stays active.
        self._new_tab_ids = count(-1, -1)
        self.activate_layer(self.layers[initial_state.active_tab_index])

    @contextmanager
    def preserve_state(self) -> Iterator[None]:
        """Restore the layers and the host on exit, for a script that runs another script."""
        state = {name: getattr(self, name) for name in self.__slots__ if hasattr(self, name)}
        try:
            yield
        finally:
            for name, value in state.items():
                setattr(self, name, value)

    def _create_layer(self, tab: TabState) -> Layer:
        assert tab.simulation
        get_initial_simulation = (
            partial(self.host.send_request, InitialBoardRequest(tab.tab_id))
            if tab.has_history
            else None
        )
        settings = LayerSettings(selection=tab.selection, path=tab.path)
        settings.set_algorithm(select_algorithm(tab.simulation.rule, tab.path))
        if tab.step_size > 1:
            is_power_of_two = tab.step_size.bit_count() == 1
            settings.base = 2 if is_power_of_two else tab.step_size
            settings.exponent = tab.step_size.bit_length() - 1 if is_power_of_two else 1
        universe = Universe(tab.simulation, get_initial_simulation)
        return Layer(
            tab.tab_id, universe, tab.view, tab.name, settings, last_sent_simulation=tab.simulation
        )

    def list_clones(self) -> list[Layer]:
        """Return `active_layer` and its clones."""
        return [layer for layer in self.layers if layer.universe is self.universe]

    def record_start_state(self) -> None:
        """Record the `InitialSettings` of `active_layer` and of its clones."""
        settings = self.active_layer.settings
        shared_values = settings.algorithm, settings.base, settings.exponent, settings.selection
        for layer in self.list_clones():
            layer.start_state = InitialSettings(
                layer.name, layer.view.centre, layer.view.zoom, *shared_values
            )

    def activate_layer(self, layer: Layer) -> None:
        self.active_layer = layer if layer.is_locked else self._lock_layer(layer)
        self.universe = self.active_layer.universe

    def _lock_layer(self, layer: Layer) -> Layer:
        """Lock the tab of `layer`, and return a layer with that tab's current state.

        The result replaces `layer` in `layers`. If the tab is closed, `layer` itself is returned.
        """
        tab = self.host.send_request(LockTabRequest(layer.tab_id))
        if tab is None:
            layer.is_locked = True
            return layer
        tab.simulation = tab.simulation or layer.universe.simulation
        locked_layer = self._create_layer(tab)
        if layer.name != self._initial_names[layer.tab_id]:
            locked_layer.name = layer.name
        self.layers[self.get_layer_index(layer)] = locked_layer
        return locked_layer

    def get_layer_index(self, layer: Layer) -> int:
        return next(index for index, candidate in enumerate(self.layers) if candidate is layer)

    def insert_layer(self, universe: Universe, index: int) -> Layer:
        """Insert a layer for `universe` at `index`, with the active view and algorithm."""
        layer = Layer(next(self._new_tab_ids), universe, replace(self.active_layer.view))
        layer.settings.set_algorithm(self.active_layer.settings.algorithm)
        universe.has_only_advanced &= universe is self.universe
        self.layers.insert(index, layer)
        return layer

    def export_state(self) -> WorkspaceState:
        active_index = self.get_layer_index(self.active_layer)
        return WorkspaceState(
            [layer.export_state() for layer in self.layers], active_index, dict(self.options)
        )

    def update_host(self, event: str = "") -> None:
        """Commit the state to the window, pass on `event`, and copy the window's view back."""
        if self.host.has_window and (
            window_view := self.host.send_request(UpdateRequest(self.export_state(), event))
        ):
            for layer in self.layers:
                layer.last_sent_simulation = layer.universe.simulation
            layer_view = self.active_layer.view
            layer_view.centre = window_view.centre
            layer_view.zoom = window_view.zoom
            layer_view.size_pixels = window_view.size_pixels
            layer_view.is_fit_requested = False


script_context = ScriptContext()
