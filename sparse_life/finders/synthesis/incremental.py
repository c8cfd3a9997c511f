"""Beam search for syntheses of more than three gliders, adding one glider at a time.

Another glider is sent into the ash or the active reaction of three gliders, until the ash contains
the target. Further gliders then delete the debris, each chosen to minimise the cleanup cost.
"""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...errors import MemoryLimitError, SparseLifeError
from ...objects.parts import Part, union_patterns
from ...parallel.executor import map_ordered
from ...runtime.arrays import Array
from ...runtime.progress import run_checkpoint
from ...simulation import Simulation
from ..trials import Reaction, compute_canonical_hash
from .glider_index import MAX_REACTION_POPULATION, GliderIndex, estimate_cleanup_cost

_CLEARANCE_GENERATIONS = 60  # The next glider's delay after settling, so that its lane is clear.
_TIMING_COUNT = 4  # Enough to cover every phase of a glider and of the common oscillators.
_BEAM_WIDTH = 4  # The number of partial syntheses that each cleanup step retains.
_MIN_GLIDERS = 4
_MAX_GLIDERS = 40
_MAX_IDLE_STEPS = 2
_MAX_VERIFIED_CANDIDATES = 60
_SETTLED_TO_ACTIVE_RATIO = 12  # The number of settled collisions tested per active collision.
_MAX_ACTIVE_DELAY = 130
_MAX_REACTION_GENERATIONS = 400  # A longer reaction leaves too much debris.


class PartialSynthesis(NamedTuple):
    gliders: tuple[Part, ...]
    settling_generation: int
    cleanup_cost: int  # 0 if only the target remains.
    population: int

    @property
    def sort_key(self) -> tuple[int, int, int]:
        return self.cleanup_cost, self.population, self.settling_generation


def create_partial_synthesis(index: GliderIndex, entry: Array) -> PartialSynthesis:
    return PartialSynthesis(
        index.get_gliders(entry),
        settling_generation=int(entry["settled_by"]),
        cleanup_cost=int(entry["junk"]),
        population=int(entry["population"]),
    )


def is_rewindable(gliders: Collection[Part]) -> bool:
    """Return True if `gliders` are disjoint and do not interact before generation 0."""
    pattern = union_patterns([glider.get_pattern(0) for glider in gliders])
    first_glider = next(iter(gliders))
    # After crossing the bounding box, any two gliders are parallel or diverging.
    generation_count = 2 * first_glider.period * (max((pattern.bounds or (0,) * 4)[2:]) + 8)
    rewound_pattern = union_patterns([glider.get_pattern(-generation_count) for glider in gliders])
    is_disjoint = pattern.population == sum(glider.start.population for glider in gliders)
    return (
        is_disjoint
        and first_glider.start.replace(pattern=rewound_pattern).advance(generation_count).pattern
        == pattern
    )


class IncrementalSynthesisSearch:
    """A search for syntheses of any of `target_keys`, the hashes of the target's phases."""

    def __init__(self, index: GliderIndex, target_keys: list[int]) -> None:
        self._glider_index = index
        self._target_keys = np.array(target_keys, np.uint64)
        self.best_glider_count = _MAX_GLIDERS + 1  # An exclusive upper bound on the glider count.
        self.trial_count = 0

    def __iter__(self) -> Iterator[PartialSynthesis]:
        """Yield complete syntheses. The caller lowers `best_glider_count` after verifying one."""
        indexed_entries = np.concatenate(
            [self._glider_index.find_entries(int(key)) for key in self._target_keys]
        )
        yield from self._iter_cleanups(
            [
                create_partial_synthesis(self._glider_index, entry)
                for entry in indexed_entries
                if entry["junk"]
            ]
        )
        for syntheses in map_ordered(self._expand_collision, self._iter_initial_collisions()):
            if self.best_glider_count <= _MIN_GLIDERS:
                return
            yield from self._iter_cleanups(syntheses)

    def _iter_initial_collisions(self) -> Iterator[tuple[Array, bool]]:
        """Yield (entry, is_active) for each distinct debris-free collision, by population.

        If `is_active` is True, the next glider is to arrive before the reaction settles.
        """
        clean_entries = self._glider_index.entries[self._glider_index.entries["junk"] == 0]
        distinct_entries = clean_entries[np.unique(clean_entries["key"], return_index=True)[1]]
        distinct_entries = distinct_entries[
            np.argsort(distinct_entries["population"], kind="stable")
        ]
        for index, entry in enumerate(distinct_entries):
            start_index = index * _SETTLED_TO_ACTIVE_RATIO
            yield from (
                (settled_entry, False)
                for settled_entry in distinct_entries[
                    start_index : start_index + _SETTLED_TO_ACTIVE_RATIO
                ]
            )
            yield entry, True

    def _expand_collision(self, collision: tuple[Array, bool]) -> list[PartialSynthesis]:
        entry, is_active = collision
        synthesis = create_partial_synthesis(self._glider_index, entry)
        if not is_active:
            return self._expand_synthesis(synthesis)
        return self._add_glider(
            synthesis, 0, range(min(synthesis.settling_generation, _MAX_ACTIVE_DELAY))
        )

    def _expand_synthesis(self, synthesis: PartialSynthesis) -> list[PartialSynthesis]:
        return self._add_glider(
            synthesis,
            synthesis.settling_generation,
            range(_CLEARANCE_GENERATIONS, _CLEARANCE_GENERATIONS + _TIMING_COUNT),
        )

    def _add_glider(
        self, synthesis: PartialSynthesis, generation: int, delays: range
    ) -> list[PartialSynthesis]:
        """Return the best extensions of `synthesis` by one glider whose ash contains the target.

        The glider arrives after `generation` plus one of `delays`.
        """
        start = self._create_simulation(synthesis.gliders)
        try:
            reaction = Reaction(
                start.advance(generation).pattern, self._glider_index.variants, delays.stop - 1
            )
            placements = reaction.find_interacting_placements(delays.start)
        except MemoryLimitError:
            raise
        except SparseLifeError:  # Escaping ships have made the reaction's bounding box too large.
            return []
        self.trial_count += len(placements)
        candidates: list[tuple[tuple[int, int, int], int, Array]] = []
        for results in reaction.iter_trial_results(
            placements,
            delays.stop + _MAX_REACTION_GENERATIONS,
            max_population=MAX_REACTION_POPULATION,
        ):
            outcomes = results.outcomes
            is_complete = np.isin(outcomes["key"], self._target_keys) & (outcomes["is_rigid"] > 0)
            cleanup_costs = np.where(is_complete, 0, np.maximum(estimate_cleanup_cost(outcomes), 1))
            target_indices = results.get_trial_indices()[
                np.isin(results.cluster_keys, self._target_keys)
            ]
            for index in np.union1d(target_indices, np.flatnonzero(is_complete)).tolist():
                population, settling_generation, key = outcomes[
                    ["population", "settled_by", "key"]
                ][index].item()
                rank = int(cleanup_costs[index]), population, generation + settling_generation
                candidates.append((rank, key, results.placements[index]))
        syntheses: dict[int, PartialSynthesis] = {}
        candidates.sort(key=lambda candidate: candidate[0])
        for (cleanup_cost, population, settling_generation), key, placement in candidates[
            :_MAX_VERIFIED_CANDIDATES
        ]:
            if key not in syntheses and len(syntheses) < _BEAM_WIDTH:
                gliders = (
                    *synthesis.gliders,
                    reaction.get_part(placement).with_offset(0, 0, -generation),
                )
                # Verify that the new glider does not hit anything before `generation`.
                if (
                    compute_canonical_hash(
                        self._create_simulation(gliders).advance(settling_generation).pattern
                    )
                    == key
                ):
                    syntheses[key] = PartialSynthesis(
                        gliders, settling_generation, cleanup_cost, population
                    )
        return list(syntheses.values())

    def _create_simulation(self, gliders: Collection[Part]) -> Simulation:
        return Simulation(
            union_patterns([glider.get_pattern(0) for glider in gliders]),
            self._glider_index.variants.rule,
        )

    def _iter_cleanups(self, beam: list[PartialSynthesis]) -> Iterator[PartialSynthesis]:
        """Add gliders to the best syntheses in `beam` while that reduces the cleanup cost."""
        best_cost = (_MAX_GLIDERS, 0)
        idle_step_count = 0
        while idle_step_count <= _MAX_IDLE_STEPS:
            # One glider rarely deletes more than three objects.
            viable_syntheses = (
                candidate
                for candidate in beam
                if len(candidate.gliders) + (candidate.cleanup_cost + 2) // 3
                < self.best_glider_count
            )
            rewindable_syntheses = (
                candidate
                for candidate in sorted(viable_syntheses, key=lambda candidate: candidate.sort_key)
                if is_rewindable(candidate.gliders)
            )
            beam = list(islice(rewindable_syntheses, _BEAM_WIDTH))
            yield from (synthesis for synthesis in beam if not synthesis.cleanup_cost)
            beam = [
                candidate
                for candidate in beam
                if candidate.cleanup_cost and len(candidate.gliders) + 1 < self.best_glider_count
            ]
            if not beam:
                return
            idle_step_count = 0 if beam[0].sort_key[:2] < best_cost else idle_step_count + 1
            best_cost = min(best_cost, beam[0].sort_key[:2])
            run_checkpoint()
            beam = [
                child
                for children in map_ordered(self._expand_synthesis, beam)
                for child in children
            ]
