"""Golly's functions for the view, the options and the colours."""

from operator import index

from ...geometry import Box
from ...rules.transition import Colour, create_gradient
from ..algorithms import ALGORITHMS
from ..context import script_context
from .control import setalgo
from .options import get_option_value
from .validation import (
    format_with_separator,
    parse_golly_integer,
    require_selection,
    validate_rect,
    wrap_golly_command,
)

MAX_GOLLY_ZOOM = 5

_CURSOR_NAMES = "Draw", "Pick", "Select", "Move", "Zoom In", "Zoom Out"
_DEAD_CELL_COLOUR = (48, 48, 48)
_LIVE_CELL_COLOUR = (255, 255, 255)
_STATES_BY_COLOUR_NAME = {"deadcells": 0, "livecells": 1}
_named_colours: dict[str, Colour] = {"border": (128, 128, 128), "paste": (255, 0, 0)}
_named_colours |= {"select": (75, 175, 0)}
_named_colours |= dict.fromkeys([*ALGORITHMS, "hashing", "nothashing"], (255, 255, 206))


@wrap_golly_command
def setpos(x: str, y: str) -> None:
    centre = parse_golly_integer(x), parse_golly_integer(y)
    script_context.universe.validate_cell(*centre)
    script_context.active_layer.view.centre = centre


def getpos(separator: str = "") -> tuple[str, str]:
    x, y = script_context.active_layer.view.centre
    return format_with_separator(x, separator), format_with_separator(y, separator)


@wrap_golly_command
def setmag(zoom: int) -> None:
    script_context.active_layer.view.zoom = min(index(zoom), MAX_GOLLY_ZOOM)


def getmag() -> int:
    return script_context.active_layer.view.zoom


def _compute_viewport_size(zoom: int) -> list[int]:
    return [
        side >> zoom if zoom > 0 else side << -zoom
        for side in script_context.active_layer.view.size_pixels
    ]


def _fit_view(box: Box) -> None:
    view = script_context.active_layer.view
    view.centre = (box.x + box.width // 2, box.y + box.height // 2)
    view.zoom = MAX_GOLLY_ZOOM
    while any(
        viewport_side < box_side + 2
        for viewport_side, box_side in zip(_compute_viewport_size(view.zoom), box[2:], strict=True)
    ):
        view.zoom -= 1


@wrap_golly_command
def fit() -> None:
    _fit_view(script_context.universe.states.bounds or Box(0, 0, 1, 1))


@wrap_golly_command
def fitsel() -> None:
    _fit_view(require_selection())


def visrect(rect: list[int]) -> int:
    x, y = script_context.active_layer.view.centre
    width, height = _compute_viewport_size(script_context.active_layer.view.zoom)
    return int(
        Box(x - width // 2, y - height // 2, width, height).contains_box(validate_rect(rect))
    )


def setview(width: int, height: int) -> None:
    """Do nothing: a script cannot resize the window."""


def getview(layer: int = -1) -> tuple[int, int]:
    return script_context.active_layer.view.size_pixels


def update() -> None:
    script_context.update_host()


def autoupdate(is_on: bool) -> None:
    script_context.is_auto_update_enabled = bool(is_on) and script_context.host.has_window


def getcursor() -> str:
    return str(script_context.options.get("cursor", _CURSOR_NAMES[0]))


def setcursor(name: str) -> str:
    if name not in _CURSOR_NAMES:
        raise RuntimeError(f"setcursor: there is no cursor {name!r}")
    previous_cursor = getcursor()
    script_context.options["cursor"] = name
    return previous_cursor


def getoption(name: str) -> int:
    if name == "hashing":
        return int(script_context.active_layer.settings.algorithm == "HashLife")
    return get_option_value(name)


def setoption(name: str, value: int) -> int:
    previous_value = getoption(name)
    script_context.options[name] = index(value)
    if name == "hashing" and previous_value != value:
        setalgo("HashLife" if value else "QuickLife")
    return previous_value


def getcolor(name: str) -> Colour:
    key = name.rstrip("0123456789")
    if key in _STATES_BY_COLOUR_NAME:
        _, red, green, blue = getcolors(_STATES_BY_COLOUR_NAME[key])
        return red, green, blue
    if key not in _named_colours:
        raise RuntimeError(f"there is no colour {name!r}")
    return _named_colours[key]


def setcolor(name: str, red: int, green: int, blue: int) -> Colour:
    previous_colour = getcolor(name)
    key = name.rstrip("0123456789")
    if key in _STATES_BY_COLOUR_NAME:
        setcolors([_STATES_BY_COLOUR_NAME[key], red, green, blue])
    else:
        _named_colours[key] = red, green, blue
    return previous_colour


def getcolors(state: int = -1) -> list[int]:
    states = script_context.universe.valid_states
    if state != -1 and state not in states:
        raise RuntimeError(f"getcolors: there is no state {state}")
    colours = {
        0: _DEAD_CELL_COLOUR,
        **script_context.universe.rule.transition.colours,
        **script_context.active_layer.settings.colours,
    }
    selected_states = states if state == -1 else [state]
    return [
        value
        for selected_state in selected_states
        for value in (selected_state, *colours.get(selected_state, _LIVE_CELL_COLOUR))
    ]


def setcolors(numbers: list[int]) -> None:
    """Set state colours from `numbers`: two RGB triples for a gradient, or (state, R, G, B)s."""
    settings = script_context.active_layer.settings
    states = script_context.universe.valid_states
    if len(numbers) == 6:
        red, green, blue, *end_colour = numbers
        settings.colours |= create_gradient(
            (red, green, blue), (end_colour[0], end_colour[1], end_colour[2]), len(states)
        )
        return
    if len(numbers) % 4:
        raise RuntimeError(
            f"setcolors: the list's length must be 6 or a multiple of 4, got {len(numbers)}"
        )
    settings.colours = settings.colours if numbers else {}
    for offset in range(0, len(numbers), 4):
        state, red, green, blue = numbers[offset : offset + 4]
        if state != -1 and state not in states:
            raise RuntimeError(f"setcolors: there is no state {state}")
        settings.colours |= dict.fromkeys(
            states[1:] if state == -1 else [state], (red, green, blue)
        )
