"""The HashLife and tile backends for each `EvaluationMethod`. The engines support no others."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from typing import Any, NamedTuple

from ..rules.transition import EvaluationMethod, Transition
from ..runtime.clock import pause_work_clock
from ..runtime.signals import defer_interrupts
from . import compiled_rule as compiled
from .compiled_rule import JumpRule
from .encodings import (
    StateEncoding,
    create_bundle_encoding,
    create_byte_encoding,
    create_single_plane_encoding,
)
from .protocol import SimulationParameters


class TileBackend(NamedTuple):
    compile_rule: Callable[[Any, SimulationParameters], Any]
    # Returns the approximate cost of a tile step, relative to deterministic B3/S23.
    estimate_cost: Callable[[SimulationParameters], int]
    extra_plane_count: int = 0  # Grid planes in addition to the bit planes of the state.


class HashLifeBackend(NamedTuple):
    compile_rule: Callable[[Any, JumpRule], Any]
    create_encoding: Callable[[int], StateEncoding]  # The argument is the plane count.


class Backend(NamedTuple):
    tiles: TileBackend | None
    hashlife: HashLifeBackend | None
    # A context manager that encloses each kernel call.
    guard: Callable[[], AbstractContextManager[object]] = nullcontext


def _estimate_logic_cost(parameters: SimulationParameters) -> int:
    return 2 + 2 * parameters.rule.transition.plane_count


def _estimate_table_cost(parameters: SimulationParameters) -> int:
    if parameters.rule.topology.has_twist_or_shift:
        return _estimate_logic_cost(parameters)
    is_life = parameters.rule.transition.life_like_counts == (frozenset({3}), frozenset({2, 3}))
    return 4 if not parameters.chance.is_deterministic else 1 if is_life else 2


def _estimate_range_cost(parameters: SimulationParameters) -> int:
    return 20 + parameters.rule.transition.radius**2 // 50


_PER_CELL_BACKEND = Backend(
    TileBackend(compiled.compile_tile_cell_rule, lambda _: 30, extra_plane_count=1),
    HashLifeBackend(compiled.compile_hashlife_cell_rule, create_byte_encoding),
)
BACKENDS = {
    EvaluationMethod.TRUTH_TABLE: Backend(
        TileBackend(compiled.compile_tile_table_rule, _estimate_table_cost),
        HashLifeBackend(compiled.compile_hashlife_table_rule, create_single_plane_encoding),
    ),
    EvaluationMethod.LOGIC: Backend(
        TileBackend(compiled.compile_tile_logic_rule, _estimate_logic_cost),
        HashLifeBackend(compiled.compile_hashlife_logic_rule, create_bundle_encoding),
    ),
    EvaluationMethod.RULE_FILE: _PER_CELL_BACKEND,
    EvaluationMethod.CALLBACK: _PER_CELL_BACKEND._replace(guard=defer_interrupts),
    EvaluationMethod.RANGE_COUNTS: Backend(
        TileBackend(compiled.compile_tile_range_rule, _estimate_range_cost), None
    ),
    EvaluationMethod.REFERENCE_ONLY: Backend(None, None),
}


def get_tile_backend(transition: Transition) -> TileBackend:
    backend = BACKENDS[transition.evaluation_method].tiles
    assert backend, "TileEngine.get_unsupported_reason rejects this rule"
    return backend


def get_hashlife_backend(transition: Transition) -> HashLifeBackend:
    backend = BACKENDS[transition.evaluation_method].hashlife
    assert backend, "HashLifeEngine.get_unsupported_reason rejects this rule"
    return backend


def get_encoding(transition: Transition) -> StateEncoding:
    return get_hashlife_backend(transition).create_encoding(transition.plane_count)


@pause_work_clock()
def compile_tile_rule(parameters: SimulationParameters) -> Any:
    """Compile the rule for tiles. The result may contain scratch arrays, so do not share it."""
    with defer_interrupts():
        return get_tile_backend(parameters.rule.transition).compile_rule(
            parameters.rule.transition, parameters
        )


@lru_cache(maxsize=16)
@pause_work_clock()
def compile_hashlife_rule(rule: JumpRule, worker_count: int) -> Any:
    """Compile `rule` for HashLife. Engines share the result, so use it under `node_store.lock`.

    `worker_count` is used only as part of the cache key.
    """
    with defer_interrupts():
        return get_hashlife_backend(rule.transition).compile_rule(rule.transition, rule)
