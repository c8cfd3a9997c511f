"""The simulation engines, which all compute the same generations, and engine selection."""

from ..errors import ArgumentError, UnsupportedError, quote_text
from ..kernels.thread_pool import set_thread_count
from ..rules.families.placeholder import UnsupportedTransition
from .auto.engine import AutoEngine
from .hashlife.engine import HashLifeEngine
from .protocol import Engine, SimulationParameters
from .reference.two_state import SetEngine
from .tiles.engine import TileEngine, allow_tile_snapshots

__all__ = [
    "AUTO_ENGINE",
    "allow_tile_snapshots",
    "select_engine",
    "set_thread_count",
    "validate_engine_name",
]

ENGINES_BY_NAME: dict[str, type[Engine]] = {
    "hashlife": HashLifeEngine,
    "tiles": TileEngine,
    "sets": SetEngine,
}
AUTO_ENGINE = "auto"

# "auto" selects the first of these that supports the parameters.
_AUTO_ENGINE_CANDIDATES: tuple[type[Engine], ...] = AutoEngine, TileEngine, SetEngine


def validate_engine_name(name: str) -> str:
    if not isinstance(name, str) or name not in (AUTO_ENGINE, *ENGINES_BY_NAME):
        raise ArgumentError(
            f"unknown engine {quote_text(str(name))}: use {AUTO_ENGINE},"
            f" {', '.join(ENGINES_BY_NAME)}"
        )
    return name


def select_engine(name: str, parameters: SimulationParameters) -> type[Engine]:
    """Return the engine class for `name`. Raise UnsupportedError if it cannot run `parameters`."""
    if isinstance(parameters.rule.transition, UnsupportedTransition):
        raise UnsupportedError(parameters.rule.transition.error_message)
    if validate_engine_name(name) == AUTO_ENGINE:
        return next(
            engine_class
            for engine_class in _AUTO_ENGINE_CANDIDATES
            if not engine_class.get_unsupported_reason(parameters)
        )
    if reason := ENGINES_BY_NAME[name].get_unsupported_reason(parameters):
        raise UnsupportedError(f"the {name} engine cannot run {reason}: use auto")
    return ENGINES_BY_NAME[name]
