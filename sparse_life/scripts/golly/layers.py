"""Golly's functions for layers, which the window shows as tabs."""

from dataclasses import replace

from ...simulation import Simulation
from ...states import States
from ..context import Layer, script_context
from ..universe import Universe
from .options import get_option_value
from .validation import validate_string, wrap_golly_command


def _get_layer(layer_index: int | None) -> Layer:
    if layer_index is not None and layer_index not in range(len(script_context.layers)):
        raise RuntimeError(f"there is no layer {layer_index}")
    return (
        script_context.active_layer if layer_index is None else script_context.layers[layer_index]
    )


def _switch_layer(layer: Layer) -> None:
    previous_view = script_context.active_layer.view
    script_context.activate_layer(layer)
    if get_option_value("syncviews"):
        script_context.active_layer.view.centre = previous_view.centre
        script_context.active_layer.view.zoom = previous_view.zoom


def _add_layer(universe: Universe) -> Layer:
    """Insert a layer for `universe` after the active layer, and activate it."""
    if len(script_context.layers) >= script_context.max_layer_count:
        raise RuntimeError(
            f"no more layers can be added: the maximum is {script_context.max_layer_count}"
        )
    script_context.activate_layer(script_context.insert_layer(universe, getlayer() + 1))
    return script_context.active_layer


@wrap_golly_command
def addlayer() -> int:
    _add_layer(Universe(Simulation(States(), script_context.universe.rule)))
    return getlayer()


@wrap_golly_command
def clone() -> int:
    """Add a layer that shares the active layer's cells and settings until the script ends."""
    source = script_context.active_layer
    layer = _add_layer(source.universe)
    layer.name = source.name
    layer.settings = source.settings
    layer.start_state = source.start_state and source.start_state._replace(name=source.name)
    return getlayer()


@wrap_golly_command
def duplicate() -> int:
    source = script_context.active_layer
    layer = _add_layer(source.universe.copy())
    layer.name = source.name
    layer.settings = replace(source.settings, colours=dict(source.settings.colours))
    layer.start_state = source.start_state
    return getlayer()


@wrap_golly_command
def dellayer() -> None:
    if len(script_context.layers) == 1:
        raise RuntimeError("dellayer: there is only one layer")
    index = getlayer()
    del script_context.layers[index]
    _switch_layer(script_context.layers[max(index - 1, 0)])


@wrap_golly_command
def movelayer(source: int, destination: int) -> None:
    _get_layer(destination)
    layer = _get_layer(source)
    if source != destination:
        _switch_layer(layer)
        script_context.layers.insert(destination, script_context.layers.pop(source))


@wrap_golly_command
def setlayer(number: int) -> None:
    _switch_layer(_get_layer(number))


def getlayer() -> int:
    return script_context.get_layer_index(script_context.active_layer)


def numlayers() -> int:
    return len(script_context.layers)


def maxlayers() -> int:
    return script_context.max_layer_count


def setname(name: str, number: int | None = None) -> None:
    _get_layer(number).name = validate_string(name) or _get_layer(number).name


def getname(number: int | None = None) -> str:
    return _get_layer(number).name
