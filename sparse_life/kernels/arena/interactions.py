"""The first time at which a part affects a reaction, for every position of the part.

Two patterns interact only at a cell that has neighbours in both, and only if its next state differs
from what each pattern alone would give. So each halo cell of the reaction is paired with each halo
cell of the part. An interacting pair gives one position of the part.
"""

from typing import Any, NamedTuple

import numpy as np

from ...compiler.jit import inline, kernel
from ...runtime.arrays import Array
from ..hashing import RecordArray, Word

CENTRE_BIT = 1 << 4  # The centre cell's bit in a 9-bit *neighbourhood* mask.
BLOCKED_TIME, NO_INTERACTION_TIME = -1, np.iinfo(np.int16).max  # Sentinel times.

# A periodic part in one orientation, phase and position. The field names are a stored format: the
# cached glider index contains them.
PLACEMENT_RECORD = np.dtype(
    [
        ("first_frame", np.int64),  # The index of its phase 0 in a FrameSequence of halos.
        ("period", np.int64),
        ("dx", np.int64),  # Its displacement per period.
        ("dy", np.int64),
        ("phase", np.int64),  # Its phase at time 0.
        ("x", np.int64),
        ("y", np.int64),
        ("time", np.int64),  # The first generation whose step it affects.
        ("pose", np.int64),  # The index of its combination of orientation and phase.
    ]
)


class FrameSequence(NamedTuple):
    """A sequence of frames, each of which holds either live cells or a *halo*.

    A halo is the set of cells that are alive or adjacent to a live cell, with their neighbourhoods.
    """

    cells: Array  # int64 [n, 3]: x, y and the neighbourhood
    frame_offsets: Array  # int64 [frames + 1]


@inline
def locate_halo(halos: FrameSequence, placement: Any, time: Word) -> tuple[Word, Word, Word, Word]:
    """Return (start, end, x, y): the range in `halos.cells` and offset of `placement` at `time`."""
    period_count, phase = divmod(placement.phase + time, placement.period)
    x, y = placement.x + period_count * placement.dx, placement.y + period_count * placement.dy
    frame = placement.first_frame + phase
    return halos.frame_offsets[frame], halos.frame_offsets[frame + 1], x, y


@inline
def _find_halo(cells: Array, grid: Array, corner: tuple[Word, Word], halo: Array) -> Word:
    """Write the halo of `cells`, relative to `corner`, to `halo`, and return its length.

    `grid` is a scratch buffer that is zero on entry and on return.
    """
    halo_length = 0
    for index in range(len(cells)):
        for bit in range(9):
            x, y = (
                cells[index, 0] - corner[0] - bit % 3 + 1,
                cells[index, 1] - corner[1] - bit // 3 + 1,
            )
            halo[halo_length, 0] = x
            halo[halo_length, 1] = y
            halo_length += grid[y, x] == 0
            grid[y, x] |= 1 << bit
    for index in range(halo_length):
        x, y = halo[index, 0], halo[index, 1]
        halo[index, 2] = grid[y, x]
        grid[y, x] = 0
    return halo_length


@kernel
def record_interactions(
    reaction: FrameSequence,
    time_range: tuple[int, int],
    halos: FrameSequence,
    poses: RecordArray,
    interaction_table: Array,
    corner: tuple[int, int],
    first_times: Array,
    grid: Array,
    scratch: Array,
) -> None:
    """Reduce `first_times` [pose, y, x] to the first time in `time_range` with an interaction.

    A position at which the part touches the reaction at time 0 gets BLOCKED_TIME.
    `interaction_table` is indexed by the two neighbourhoods. Positions are relative to `corner`.
    """
    for time in range(*time_range):
        cells = reaction.cells[reaction.frame_offsets[time] : reaction.frame_offsets[time + 1]]
        reaction_halo = scratch[: _find_halo(cells, grid, corner, scratch)]
        for pose in range(len(poses)):
            start, end, dx, dy = locate_halo(halos, poses[pose], time)
            halo = halos.cells
            pose_times = first_times[pose]
            for part_index in range(start, end):
                x = halo[part_index, 0] + dx
                y = halo[part_index, 1] + dy
                row = interaction_table[halo[part_index, 2]]
                is_overlapping = time == 0 and halo[part_index, 2] & CENTRE_BIT
                for reaction_index in range(len(reaction_halo)):
                    if is_overlapping or row[np.uint64(reaction_halo[reaction_index, 2])]:
                        position = (
                            reaction_halo[reaction_index, 1] - y,
                            reaction_halo[reaction_index, 0] - x,
                        )
                        pose_times[position] = (
                            BLOCKED_TIME if is_overlapping else min(pose_times[position], time)
                        )
