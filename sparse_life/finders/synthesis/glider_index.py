"""An index of the products of all two- and three-glider collisions, cached on disk.

A third glider is tested in every placement that interacts with each two-glider collision, during
the reaction or soon after it. A collision is indexed by the canonical hash of its entire ash, and
by that of each object in the ash.
"""

import hashlib
import io
import zipfile
from contextlib import suppress
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import platformdirs

from ...formats.writer import write_bytes
from ...kernels.arena.interactions import PLACEMENT_RECORD
from ...objects.census import census
from ...objects.parts import Part
from ...parallel.executor import map_unordered
from ...pattern import Pattern
from ...runtime.arrays import Array
from ...runtime.log import get_logger, suppress_and_log
from ...runtime.progress import run_checkpoint
from ...simulation import Simulation
from ..collisions import collide
from ..trials import PartVariants, Reaction, TrialResults, compute_canonical_hash

# Both limits count generations from the collision of the first two gliders.
MAX_THIRD_GLIDER_DELAY = 260  # The third glider must arrive by then.
MAX_REACTION_GENERATIONS = 1200  # Stabilisation must be detected by then.
MAX_REACTION_POPULATION = 250

_INDEX_VERSION = 1
_APPROACH_PERIODS = 8
_POST_SETTLING_GENERATIONS = 48
_MAX_ENTRIES_PER_KEY = 24
_SHIP_CLEANUP_COST = 2  # The additional cleanup cost of a ship, in objects.
NO_THIRD_GLIDER = -1

# The field names are part of the cache file's format.
ENTRY_DTYPE = np.dtype(
    [
        ("key", np.uint64),
        ("junk", np.int16),  # The cleanup cost. It is 0 if `key` is the hash of the entire ash.
        ("pair", np.int16),
        ("pose", np.int16),  # The third glider's variant index. `x` and `y` are its position.
        ("x", np.int32),
        ("y", np.int32),
        ("settled_by", np.int16),
        ("population", np.int16),
    ]
)


class GliderIndex(NamedTuple):
    variants: PartVariants
    pairs: Array  # PLACEMENT_RECORD [pair, 2]
    entries: Array  # ENTRY_DTYPE, in the order of `_select_best_entries`.
    trial_count: int

    def find_entries(self, key: int) -> Array:
        keys = self.entries["key"]
        return self.entries[
            keys.searchsorted(np.uint64(key)) : keys.searchsorted(np.uint64(key), "right")
        ]

    def get_gliders(self, entry: Array) -> tuple[Part, ...]:
        records = [
            *self.pairs[entry["pair"]],
            *([entry] if entry["pose"] != NO_THIRD_GLIDER else []),
        ]
        return tuple(
            self.variants.get_part(int(record["pose"]), int(record["x"]), int(record["y"]))
            for record in records
        )


def estimate_cleanup_cost(outcomes: Array) -> Array:
    """Estimate for each of `outcomes` the cost of deleting all objects of its ash but one."""
    costs: Array = outcomes["cluster_count"] - 1 + _SHIP_CLEANUP_COST * outcomes["ship_count"]
    return costs


def get_cache_directory() -> Path:
    return platformdirs.user_cache_path("sparse-life") / "collisions"


@lru_cache(maxsize=2)
def load_glider_index(glider: Part) -> GliderIndex:
    """Return the index for `glider` under its rule, from the cache directory or newly built."""
    variants = PartVariants([glider])
    start = glider.start
    cache_key = repr((_INDEX_VERSION, str(start.rule), variants.halos.cells.tolist()))
    path = get_cache_directory() / f"{hashlib.sha256(cache_key.encode()).hexdigest()[:16]}.npz"
    with (
        suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
        np.load(path) as archive,
    ):
        return GliderIndex(variants, archive["pairs"], archive["entries"], int(archive["trials"]))
    index = _build_index(variants, glider)
    buffer = io.BytesIO()
    np.savez(buffer, pairs=index.pairs, entries=index.entries, trials=index.trial_count)
    # If the write fails, the next process rebuilds the index.
    with suppress_and_log(get_logger(__name__), "Caching the glider index"):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(path, [buffer.getvalue()])
    return index


def _find_placement_record(variants: PartVariants, cells: Pattern) -> Array:
    """Return the PLACEMENT_RECORD of the glider that consists of `cells`."""
    x, y, _, _ = cells.bounds or (0, 0, 0, 0)
    for variant_index in range(len(variants.records)):
        variant_cells = variants.get_part(variant_index, 0, 0).get_pattern(0)
        variant_x, variant_y, _, _ = variant_cells.bounds or (0, 0, 0, 0)
        if variant_cells.translate(x - variant_x, y - variant_y) == cells:
            record: Array = variants.records[variant_index : variant_index + 1].copy()
            record["x"], record["y"] = x - variant_x, y - variant_y
            return record
    raise AssertionError("cells matches none of the glider's variants")


def _build_index(variants: PartVariants, glider: Part) -> GliderIndex:
    pairs = []
    for collision in collide(glider.start, glider.start):
        pair = [
            Part.from_simulation(Simulation(cells, variants.rule))
            for cells in (collision.ship, collision.target)
        ]
        pairs.append(
            np.concatenate(
                [
                    _find_placement_record(
                        variants, ship.get_pattern(-_APPROACH_PERIODS * ship.period)
                    )
                    for ship in pair
                ]
            )
        )
    index = GliderIndex(
        variants, np.array(pairs, PLACEMENT_RECORD).reshape(-1, 2), np.zeros(0, ENTRY_DTYPE), 0
    )
    entry_batches = [index.entries]
    trial_count = len(pairs)
    with map_unordered(
        lambda pair_index: _compute_pair_entries(index, pair_index), range(len(pairs))
    ) as results:
        for completed_count, (entries, pair_trial_count) in enumerate(results):
            run_checkpoint(completed_count / len(pairs))
            entry_batches = [*entry_batches, entries]
            trial_count = trial_count + pair_trial_count
    return index._replace(
        entries=_select_best_entries(np.concatenate(entry_batches)), trial_count=trial_count
    )


def _compute_pair_entries(index: GliderIndex, pair_index: int) -> tuple[Array, int]:
    """Return the best entries for the glider pair `pair_index`, and the number of trials."""
    pair_entry = np.array([(0, 0, pair_index, NO_THIRD_GLIDER, 0, 0, 0, 0)], ENTRY_DTYPE)
    first_glider, second_glider = index.get_gliders(pair_entry[0])
    start = first_glider.start.replace(
        pattern=first_glider.get_pattern(0) | second_glider.get_pattern(0)
    )
    collision_generation = next(
        generation
        for generation in count()
        if start.advance(generation + 1).pattern
        != first_glider.get_pattern(generation + 1) | second_glider.get_pattern(generation + 1)
    )
    result = census(start)
    last_generation = collision_generation + MAX_THIRD_GLIDER_DELAY
    entry_batches = []
    if result.ash and result.generation is not None:
        last_generation = min(last_generation, result.generation + _POST_SETTLING_GENERATIONS)
        ash = start.advance(result.ash_after).pattern
        if ash and result.ash.compute_common_cycle():
            pair_entry["key"] = compute_canonical_hash(ash)
            pair_entry["population"] = ash.population
            pair_entry["settled_by"] = result.ash_after
            entry_batches.append(pair_entry)
    reaction = Reaction(start.pattern, index.variants, last_generation)
    placements = reaction.find_interacting_placements(collision_generation)
    for results in reaction.iter_trial_results(
        placements,
        collision_generation + MAX_REACTION_GENERATIONS,
        max_population=MAX_REACTION_POPULATION,
    ):
        entry_batches.append(
            _select_best_entries(_create_entries(results, pair_index, reaction.origin))
        )
    return _select_best_entries(np.concatenate([pair_entry[:0], *entry_batches])), len(placements)


def _create_entries(results: TrialResults, pair_index: int, origin: tuple[int, int]) -> Array:
    placements, outcomes, keys = results
    entries = np.zeros(len(outcomes), ENTRY_DTYPE)
    entries["pair"] = pair_index
    entries["pose"] = placements["pose"]
    entries["x"], entries["y"] = placements["x"] + origin[0], placements["y"] + origin[1]
    for field_name in "key", "settled_by", "population":
        entries[field_name] = outcomes[field_name]
    object_entries = entries[results.get_trial_indices()]
    object_entries["key"] = keys
    object_entries["junk"] = estimate_cleanup_cost(outcomes)[results.get_trial_indices()]
    is_rigid = (outcomes["is_rigid"] > 0) & (outcomes["cluster_count"] > 0)
    has_multiple_objects = outcomes["cluster_count"][results.get_trial_indices()] > 1
    return np.concatenate([entries[is_rigid], object_entries[has_multiple_objects]])


def _select_best_entries(entries: Array) -> Array:
    """Sort `entries`, and return the first `_MAX_ENTRIES_PER_KEY` for each key.

    The order is by key, cleanup cost, glider count, and then settling generation.
    """
    tie_breakers = ("y", "x", "pose", "pair", "settled_by")
    columns = (
        *(entries[field_name] for field_name in tie_breakers),
        entries["pose"] != NO_THIRD_GLIDER,
        entries["junk"],
        entries["key"],
    )
    entries = entries[np.lexsort(columns)]
    ranks = np.arange(len(entries)) - entries["key"].searchsorted(entries["key"])
    best_entries: Array = entries[ranks < _MAX_ENTRIES_PER_KEY]
    return best_entries
