"""The values of Golly's options: their defaults and their ranges."""

from ..context import script_context

_OPTIONS_ENABLED_BY_DEFAULT = (
    "drawingstate restoreview savexrle showboldlines showbuttons showcellborders showeditbar"
    " showfiles showgrid showpatterns showpopulation showprogress showscrollbars showstatusbar"
    " showtoolbar synccursors"
)
_OPTIONS_DISABLED_BY_DEFAULT = (
    "autofit fullscreen hyperspeed showallstates showexact showhashinfo showicons showlayerbar"
    " showoverlay showscripts showtimeline smartscale stacklayers swapcolors switchlayers syncviews"
    " tilelayers"
)
_OPTION_DEFAULTS = (
    dict.fromkeys(_OPTIONS_ENABLED_BY_DEFAULT.split(), 1)
    | dict.fromkeys(_OPTIONS_DISABLED_BY_DEFAULT.split(), 0)
    | {"boldspacing": 10, "maxdelay": 2000, "mindelay": 250, "opacity": 80}
)
# The minimum and maximum of each option that is not a boolean.
_OPTION_RANGES = {
    "boldspacing": (2, 1000),
    "drawingstate": (0, 255),
    "maxdelay": (0, 5000),
    "mindelay": (0, 5000),
    "opacity": (1, 100),
    "showbuttons": (0, 4),
}


def get_option_value(name: str) -> int:
    """Return the value of the option `name`, clamped to its range."""
    if name not in _OPTION_DEFAULTS:
        raise RuntimeError(f"there is no option {name!r}")
    value = int(script_context.options.get(name, _OPTION_DEFAULTS[name]))
    if name not in _OPTION_RANGES:
        return int(bool(value))
    minimum, maximum = _OPTION_RANGES[name]
    if name == "drawingstate":
        maximum = script_context.universe.valid_states[-1]
    return min(max(value, minimum), maximum)
