"""A cache of engines, keyed by the simulation that each last returned.

With it, a loop of `advance(1)` converts its cells to the engine's format only once.
"""

import weakref
from contextlib import suppress
from typing import NamedTuple

from ..runtime.memory import memory_budget
from .protocol import Engine, SimulationParameters

_MAX_CACHED_ENGINES = 8
# Caching stops while engines use more than the memory limit divided by this.
_MEMORY_LIMIT_DIVISOR = 8


class CachedEngine(NamedTuple):
    engine: Engine
    parameters: SimulationParameters
    # Weak references to the last two tile snapshots that the engine returned.
    tile_snapshot_refs: tuple[weakref.ref[object], ...] = ()

    @property
    def can_return_tile_snapshot(self) -> bool:
        """False if the caller retains old results: snapshots bypass the memory limit."""
        return len(self.tile_snapshot_refs) < 2 or self.tile_snapshot_refs[0]() is None


# Keyed by `id(simulation)`. An entry is removed when its simulation is garbage collected.
_engine_cache: dict[int, tuple[weakref.ref[object], CachedEngine]] = {}


def cache_engine(simulation: object, cached_engine: CachedEngine) -> None:
    """Cache an engine that contains the cells of `simulation`, for the lifetime of the latter."""
    if (
        memory_budget.used_bytes - memory_budget.store_bytes
        > memory_budget.limit_bytes // _MEMORY_LIMIT_DIVISOR
    ):
        return
    if len(_engine_cache) >= _MAX_CACHED_ENGINES:
        with suppress(KeyError, RuntimeError, StopIteration):  # Another thread modified the cache.
            del _engine_cache[next(iter(_engine_cache))]
    key = id(simulation)
    remove_entry = _engine_cache.pop
    _engine_cache[key] = weakref.ref(simulation, lambda _: remove_entry(key, None)), cached_engine


def pop_cached_engine(simulation: object) -> CachedEngine | None:
    """Atomically remove and return the engine cached for `simulation`, or None on a miss."""
    return _engine_cache.pop(id(simulation), (None, None))[1]


def clear_engine_cache() -> None:
    _engine_cache.clear()
