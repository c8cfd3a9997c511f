"""Conway's Game of Life on an unbounded board, exact or by chance.

    >>> import sparse_life
    >>> sparse_life.load("acorn").advance(5206).population
    633

The names in `__all__` are the public API, as docs/library.md describes it. The rest is internal.
"""

from .migrations import install_removed_module_finder
lazy from .chance import Chance, ChanceTable
lazy from .errors import (
    ArgumentError,
    ExecutionError,
    FileAccessError,
    LimitError,
    MemoryLimitError,
    ParseError,
    SparseLifeError,
    SparseLifeWarning,
    UnsupportedError,
)
lazy from .experiments.analysis.power_law_fit import CriticalPointFit
lazy from .experiments.analysis.statistics import Estimate
lazy from .experiments.arrays import frames, step_arrays
lazy from .experiments.ensemble.ensembles import EnsembleResult, ensemble
lazy from .experiments.lifetime.lifetimes import FragilityResult, LifetimeResult, lifetime
lazy from .experiments.occupancy import OccupancyMap, cloud
lazy from .experiments.results import ColumnTable
lazy from .experiments.soup_search import SoupSearchResult, search
lazy from .experiments.sweeps import SweepResult, sweep
lazy from .experiments.time_series import TimeSeries, series
lazy from .finders.collisions import Collision, collide
lazy from .finders.find_replace import Match, MatchSet, find, replace
lazy from .finders.placements import Placement, place
lazy from .finders.synthesis.recipes import Recipe, synthesise

# These imports are lazy because importing Numba is slow.
lazy from .formats.animation import NotebookAnimation, play, render
lazy from .formats.api import dumps, list_patterns, load, loads, save
lazy from .geometry import Box
lazy from .objects.census import Census, census
lazy from .objects.identification.identifier import identify
lazy from .objects.identification.identity import Classification
lazy from .objects.recognition import rewind
lazy from .objects.soup_census.named_soups import named_soup
lazy from .pattern import Pattern
lazy from .rule import Rule
lazy from .runtime.memory import set_memory_limit
lazy from .scripts.headless import ScriptResult, script
lazy from .simulation import Simulation
lazy from .solver.solve import Solution, solve
lazy from .states import States

__all__ = [
    "ArgumentError",
    "Box",
    "Census",
    "Chance",
    "ChanceTable",
    "Classification",
    "Collision",
    "ColumnTable",
    "CriticalPointFit",
    "EnsembleResult",
    "Estimate",
    "ExecutionError",
    "FileAccessError",
    "FragilityResult",
    "LifetimeResult",
    "LimitError",
    "Match",
    "MatchSet",
    "MemoryLimitError",
    "NotebookAnimation",
    "OccupancyMap",
    "ParseError",
    "Pattern",
    "Placement",
    "Recipe",
    "Rule",
    "ScriptResult",
    "Simulation",
    "Solution",
    "SoupSearchResult",
    "SparseLifeError",
    "SparseLifeWarning",
    "States",
    "SweepResult",
    "TimeSeries",
    "UnsupportedError",
    "census",
    "cloud",
    "collide",
    "dumps",
    "ensemble",
    "find",
    "frames",
    "identify",
    "lifetime",
    "list_patterns",
    "load",
    "loads",
    "named_soup",
    "place",
    "play",
    "render",
    "replace",
    "rewind",
    "save",
    "script",
    "search",
    "series",
    "set_memory_limit",
    "solve",
    "step_arrays",
    "sweep",
    "synthesise",
]

install_removed_module_finder()
