"""Minimal jobs that load or compile the kernels. Precompile workers run this module."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .compiler.precompile_workers import notify_before_compile, run_precompile_jobs
from .engines.auto.stream_detector import STREAM_VELOCITIES
from .engines.hashlife.engine import HashLifeEngine
from .formats import macrocell, rle, rle_writer
from .formats.options import DEFAULT_READ_OPTIONS
from .kernels.stencil import TILE_SIDE
from .kernels.store.nodes import LEAF_SIDE
from .pattern import Pattern
from .quadtree.store import node_store
from .quadtree.tile_snapshot import TileSnapshot
from .simulation import Simulation, get_parameters
lazy from .finders.circuits.components import GLIDER
lazy from .finders.placements import place
lazy from .objects.census import census
lazy from .objects.identification.identifier import identify

_MULTISTATE_RULES = "LifeHistory", "WireWorld"


def precompile_io_kernels() -> None:
    """Load the parsing and rendering kernels, so that the window never blocks on compilation."""
    macrocell.read_macrocell("[M2]\n", DEFAULT_READ_OPTIONS)
    rle.read_headerless_rle("o!\n", DEFAULT_READ_OPTIONS)
    Pattern([(0, 0)]).rotate().render_intensities(0, 0, 1, 1, 0)
    origin = np.zeros(1, np.int64)
    TileSnapshot(origin, origin, np.ones(TILE_SIDE, np.uint64), origin).rasterise_region(
        0, 0, 1, 1, 0
    )


def precompile_common_kernels(on_compile: Callable[[str], object] = lambda message: None) -> None:
    """Load or compile the most used kernels. `on_compile` gets a message if any compiles."""
    with notify_before_compile(on_compile):
        precompile_io_kernels()
        simulation = Simulation(Pattern.soup(8, 8, seed=0))
        list(rle_writer.encode_simulation(simulation))
        list(macrocell.encode_simulation(simulation))
        simulation.advance(engine="hashlife")
        simulation.advance(engine="tiles")
        node_store.collect_garbage()


def precompile_streamlife() -> None:
    simulation = Simulation(Pattern([(0, 0)]))
    HashLifeEngine(
        simulation.states, 0, get_parameters(simulation), STREAM_VELOCITIES[0]
    ).run_slice(1)


def _list_precompile_jobs() -> list[Callable[[], object]]:
    """Return the precompile jobs, starting with the most frequently used kernels."""

    def advance_single_cell(rule: str, engine: str) -> None:
        Simulation(Pattern([(0, 0)]), rule).advance(engine=engine)

    return [
        partial(node_store.intern_leaves, np.zeros((0, LEAF_SIDE), np.uint16)),
        # The kernels for the end of a run come first, since the main process compiles its engine.
        lambda: Pattern.soup(8, 8, seed=0).population,
        partial(advance_single_cell, "B3/S23", "hashlife"),
        partial(advance_single_cell, "B3/S23", "tiles"),
        precompile_common_kernels,
        Simulation(GLIDER, chance=0.5, seed=0).advance,
        precompile_streamlife,
        partial(identify, GLIDER),
        partial(census, GLIDER),
        *(
            partial(advance_single_cell, rule, engine)
            for rule in _MULTISTATE_RULES
            for engine in ("hashlife", "tiles")
        ),
        partial(place, GLIDER, GLIDER, within=1),
    ]


if __name__ == "__main__":
    run_precompile_jobs(_list_precompile_jobs())
