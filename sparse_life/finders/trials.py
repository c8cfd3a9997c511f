"""Trials of a part in every position, orientation and phase that interacts with a reaction.

The kernels are in `kernels.arena.interactions` and `kernels.arena.trials`.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..errors import LimitError
from ..geometry import Cell
from ..kernels.arena import trials
from ..kernels.arena.interactions import (
    CENTRE_BIT,
    NO_INTERACTION_TIME,
    PLACEMENT_RECORD,
    FrameSequence,
    record_interactions,
)
from ..objects.arena_analyser import acquire_analyser
from ..objects.arena_cells import convert_to_arena_cells
from ..objects.parts import Part
from ..pattern import Pattern
from ..rule import Rule
from ..rules.transition import MOORE_NEIGHBOURS, NEIGHBOURHOOD_OFFSETS
from ..runtime.arrays import Array
from ..runtime.memory import MemoryReservation
from ..runtime.progress import run_checkpoint

MAX_CONTACT_GENERATIONS = 10_000  # The upper limit on the generation of the first interaction.

_MAX_POSITIONS = 1 << 27
_MAX_FRAME_SEQUENCE_CELLS = 1 << 23
_PAIRS_PER_SLICE = 1 << 23
_NO_PLACEMENTS = np.zeros(0, PLACEMENT_RECORD)


def _create_frame_sequence(frames: list[Array]) -> FrameSequence:
    frame_offsets = np.cumsum([0, *map(len, frames)])
    cells = np.zeros((frame_offsets[-1], 3), np.int64)
    cells[:, : frames[0].shape[1]] = np.concatenate(frames)
    return FrameSequence(cells, frame_offsets)


def _compute_neighbourhoods(pattern: Pattern) -> Array:
    """Return (x, y, neighbourhood bits) for each cell in or adjacent to `pattern`."""
    halo: dict[tuple[int, int], int] = {}
    for x, y in pattern.cells():
        for bit, (dx, dy) in enumerate(NEIGHBOURHOOD_OFFSETS):
            halo[x - dx, y - dy] = halo.get((x - dx, y - dy), 0) | 1 << bit
    # Live cells come first, because a damaged part most often lacks one of them.
    rows = sorted(
        ((*cell, neighbourhood) for cell, neighbourhood in halo.items()),
        key=lambda row: (not row[2] & CENTRE_BIT, row),
    )
    return np.array(rows, np.int64)


@lru_cache(maxsize=4)
def _build_interaction_table(rule: Rule) -> Array:
    """Return a boolean matrix that is True for each pair of neighbourhoods that interact.

    They interact if the next state of their union differs from the sum of their next states.
    """
    transition = rule.transition
    neighbourhoods = np.arange(1 << len(NEIGHBOURHOOD_OFFSETS))
    bits = [
        NEIGHBOURHOOD_OFFSETS.index(offset)
        for offset in transition.neighbour_offsets
        if offset in MOORE_NEIGHBOURS
    ]
    next_states = np.array(
        [
            transition.compute_next_state(
                neighbourhood // CENTRE_BIT % 2, [neighbourhood >> bit & 1 for bit in bits], 0
            )
            for neighbourhood in range(len(neighbourhoods))
        ]
    )
    interaction_table: Array = (
        next_states[neighbourhoods[:, None] | neighbourhoods] != next_states[:, None] + next_states
    )
    return interaction_table


def compute_canonical_hash(pattern: Pattern) -> int:
    """Return a hash of `pattern` that is invariant under translation and orientation."""
    return int(trials.compute_canonical_hash(convert_to_arena_cells(pattern)[0]))


class PartVariants:
    """All orientations and phases of the periodic `parts`. Each combination is a variant."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self.rule = parts[0].start.rule
        self._parts: list[Part] = []  # One for each variant.
        frames: list[Array] = []
        records: list[tuple[int, ...]] = []
        for part in parts:
            x, y, width, height = part.start.bounds or (0, 0, 0, 0)
            for oriented_part in part.with_offset(
                -x - width // 2, -y - height // 2
            ).iter_orientations():
                for phase in range(part.period):
                    run_checkpoint()
                    motion = part.period, *oriented_part.displacement
                    records.append((len(frames) - phase, *motion, phase, 0, 0, 0, len(records)))
                    frames.append(_compute_neighbourhoods(oriented_part.get_pattern(phase)))
                    self._parts.append(oriented_part)
        self.halos = _create_frame_sequence(frames)
        self.records = np.array(records, PLACEMENT_RECORD)

    def get_part(self, variant_index: int, x: int, y: int) -> Part:
        """Return a variant translated by (`x`, `y`), with generation 0 at the reaction's start."""
        return self._parts[variant_index].with_offset(
            x, y, int(self.records[variant_index]["phase"])
        )

    def compute_max_distance(self, generations: int) -> int:
        """Return an upper bound on a halo cell's distance from its position in `generations`."""
        period_distances = np.maximum(abs(self.records["dx"]), abs(self.records["dy"]))
        max_travel = (period_distances * (generations // self.records["period"] + 2)).max()
        return int(max_travel + abs(self.halos.cells[:, :2]).max())


class TrialResults(NamedTuple):
    """A batch of placements, their outcomes, and the hashes of the clusters in their ash."""

    placements: Array
    outcomes: Array
    cluster_keys: Array

    def get_trial_indices(self) -> Array:
        """Return the trial index for each of `cluster_keys`."""
        trial_indices: Array = np.repeat(
            np.arange(len(self.outcomes)), self.outcomes["cluster_count"]
        )
        return trial_indices


class Reaction:
    """A pattern and its first `generations`, against which `variants` are tested.

    Placements are relative to `origin`, because the pattern may be too far from (0, 0) for int64.
    """

    def __init__(
        self, pattern: Pattern, variants: PartVariants, generations: int, origin: Cell | None = None
    ):
        cells, pattern_origin = convert_to_arena_cells(pattern)
        self.variants = variants
        self.origin = origin or pattern_origin
        self._cells = cells + [pattern_origin[axis] - self.origin[axis] for axis in (0, 1)]
        frames = []
        cell_count = 0
        with acquire_analyser(variants.rule, self._cells) as analyser:
            for frame in analyser.iter_phases(self._cells, generations + 1):
                frames.append(frame)
                if (cell_count := cell_count + len(frame)) > _MAX_FRAME_SEQUENCE_CELLS:
                    raise _create_size_error()
        self._frames = _create_frame_sequence(frames)

    def get_part(self, placement: Array) -> Part:
        x, y = self.origin[0] + int(placement["x"]), self.origin[1] + int(placement["y"])
        return self.variants.get_part(int(placement["pose"]), x, y)

    def find_interacting_placements(self, min_generation: int = 0) -> Array:
        """List the placements that first interact at or after `min_generation`, earliest first.

        A placement that is in contact with the reaction from the start is excluded.
        """
        variants = self.variants
        frames = self._frames
        frame_count = len(self._frames.frame_offsets) - 1
        if not len(frames.cells):
            return _NO_PLACEMENTS
        margin = variants.compute_max_distance(frame_count) + 2
        min_corner, max_corner = (
            frames.cells[:, :2].min(axis=0) - margin,
            frames.cells[:, :2].max(axis=0) + margin,
        )
        (left, top) = min_corner.tolist()
        (width, height) = (max_corner - min_corner + 1).tolist()
        if len(variants.records) * width * height > _MAX_POSITIONS:
            raise _create_size_error()
        reservation = MemoryReservation()
        byte_count = 3 * (len(variants.records) + 1) * width * height
        reservation.reserve_bytes(byte_count, byte_count)
        try:
            times = np.full((len(variants.records), height, width), NO_INTERACTION_TIME, np.int16)
            grid = np.zeros((height, width), np.int16)
            max_frame_size = int(np.diff(frames.frame_offsets).max())
            scratch = np.empty((9 * max_frame_size + 1, 3), np.int64)
            interaction_table = _build_interaction_table(variants.rule)
            stride = _PAIRS_PER_SLICE // (4 * max_frame_size * len(variants.halos.cells)) + 1
            for first_frame in range(0, frame_count, stride):
                run_checkpoint()
                frame_range = first_frame, min(first_frame + stride, frame_count)
                record_interactions(
                    frames,
                    frame_range,
                    variants.halos,
                    variants.records,
                    interaction_table,
                    (left, top),
                    times,
                    grid,
                    scratch,
                )
            flat_indices = np.flatnonzero((times >= min_generation) & (times < NO_INTERACTION_TIME))
            variant_indices, ys, xs = np.unravel_index(flat_indices, times.shape)
            placements: Array = variants.records[variant_indices]
            placements["x"], placements["y"] = xs + left, ys + top
            placements["time"] = times.ravel()[flat_indices]
        finally:
            reservation.reserved_bytes = 0
        return placements[np.argsort(placements["time"], kind="stable")]

    def iter_trial_results(
        self,
        placements: Array,
        max_generation: int,
        *,
        recovery_timeout: int = 0,
        previous_placements: Array = _NO_PLACEMENTS,
        max_population: int = 1 << 60,
    ) -> Iterator[TrialResults]:
        """Run each of `placements` until it settles. `TrialBatch` describes the other arguments."""
        while len(placements):
            placeholder = np.zeros(0)
            batch = trials.TrialBatch(
                self._frames,
                self.variants.halos,
                placements,
                previous_placements,
                recovery_timeout,
                max_generation,
                placeholder,
                placeholder,
            )
            with acquire_analyser(self.variants.rule, self._cells) as analyser:
                outcomes, cluster_keys = analyser.run_trials(batch, max_population)
            yield TrialResults(placements[: len(outcomes)], outcomes, cluster_keys)
            placements = placements[len(outcomes) :]


def _create_size_error() -> LimitError:
    return LimitError(
        "the reaction is too large to test every placement: use fewer cells or fewer generations"
    )
