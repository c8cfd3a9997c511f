"""Stepping of small boards without an engine: a batch of boards, or one short run.

The algorithm is in `kernels.tiles.batches`.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from .. import bitmap
from ..bitmap import EMPTY_BITMAP, Bitmap
from ..chance import AnyChance, Chance, ChanceTable
from ..compiler.jit import bypass_dispatch
from ..kernels.stencil import SCRATCH_SIZE, TILE_SIDE
from ..kernels.tiles.batches import BatchBuffers, BoardLayout, advance_rows_on_board, step_batch
from ..pattern import Pattern
from ..rule import Rule
from ..rules.random_stream import STREAM_MODULUS
from ..rules.topology import Torus
from ..rules.transition import EvaluationMethod
from ..runtime.arrays import Array, allocate_aligned_zeros
from ..runtime.progress import run_checkpoint
from ..runtime.thread_local import ThreadLocal
from .backends import compile_tile_rule
from .compiled_probability import compile_probability
from .protocol import SimulationParameters

_CELLS_PER_SLICE = 1 << 21
_MAX_CELL_STEPS = 1 << 19  # About the cost of initialising an engine.
_MAX_COORDINATE = 1 << 60  # The kernel uses 64-bit coordinates.

_KERNEL_BY_CHANCE_TYPE = {
    chance_type: bypass_dispatch(advance_rows_on_board) for chance_type in (Chance, ChanceTable)
}


class _SmallBoardBuffers:
    def __init__(self) -> None:
        self.batch_buffers = BatchBuffers(
            planes=allocate_aligned_zeros(SCRATCH_SIZE, np.uint64),
            previous_rows=allocate_aligned_zeros(TILE_SIDE, np.uint64),
        )
        self.board_buffers = np.zeros((2, bitmap.MAX_SIDE * bitmap.WORDS_PER_ROW + 1), np.uint64)
        # The last arguments and result of `_compile_parameters`, since hashing them is slow.
        self.last_compilation: tuple[Rule | None, AnyChance | None, Any] = None, None, None


_thread_buffers = ThreadLocal(_SmallBoardBuffers)


def can_run_batch(parameters: SimulationParameters) -> bool:
    return (
        parameters.rule.transition.evaluation_method is EvaluationMethod.TRUTH_TABLE
        and not parameters.rule.topology.has_twist_or_shift
    )


def run_batch(
    boards: Array, parameters: SimulationParameters, seeds: Array, generations: range
) -> Array:
    """Advance `boards`, bool [board, row, column], using `seeds` instead of `parameters.seed`."""
    compiled_rule = compile_tile_rule(parameters)
    compiled_probability = compile_probability(parameters.chance, 0)
    buffers = _thread_buffers.value.batch_buffers
    board_count, height, width = boards.shape
    result = np.empty_like(boards, order="C")
    is_wrapping = isinstance(parameters.rule.topology, Torus)
    layout = BoardLayout(
        -(width // 2), -(height // 2), width, height, is_wrapping, row_stride_bits=width
    )
    boards_per_slice = max(_CELLS_PER_SLICE // (width * height), 1)
    for start_index in range(0, board_count, boards_per_slice):
        board_slice = slice(start_index, start_index + boards_per_slice)
        packed_cells = np.packbits(boards[board_slice], axis=None, bitorder="little")
        source_words, target_words = np.zeros((2, len(packed_cells) // 8 + 2), np.uint64)
        source_words.view(np.uint8)[: len(packed_cells)] = packed_cells
        for generation in generations:
            run_checkpoint(start_index / board_count)
            target_words.fill(0)
            stream_generation = generation % STREAM_MODULUS
            step_batch(
                layout,
                compiled_rule,
                compiled_probability,
                seeds[board_slice],
                stream_generation,
                source_words,
                target_words,
                buffers,
            )
            source_words, target_words = target_words, source_words
        cells = np.unpackbits(
            source_words.view(np.uint8), count=result[board_slice].size, bitorder="little"
        )
        result[board_slice] = cells.view(np.bool_).reshape(-1, height, width)
    return result


@lru_cache(maxsize=64)
def _compile_parameters(
    rule: Rule, chance: AnyChance
) -> tuple[Any, Any, BoardLayout | None] | None:
    """Return the compiled `rule` and `chance` and the board layout, or None if unsupported.

    The layout is None for an unbounded board.
    """
    parameters = SimulationParameters(rule, chance, 0)
    box = rule.topology.box
    is_small = box is not None and max(box.width, box.height) <= bitmap.MAX_SIDE
    if not can_run_batch(parameters) or (rule.topology.is_bounded and not is_small):
        return None
    layout = box and BoardLayout(*box, isinstance(rule.topology, Torus), bitmap.MAX_SIDE)
    return compile_tile_rule(parameters), compile_probability(chance, 0), layout


def advance_small_board(
    pattern: Pattern,
    rule: Rule,
    chance: AnyChance,
    seed: int,
    generation: int,
    generation_count: int,
) -> Bitmap | None:
    """Advance `pattern` in one kernel call, or return None if that is unsupported or too slow.

    An unbounded board is replaced by the pattern's bounding box, with a margin of
    `generation_count` cells, which the pattern cannot cross.
    """
    buffers = _thread_buffers.value
    last_rule, last_chance, compiled_parameters = buffers.last_compilation
    if rule is not last_rule or chance is not last_chance:
        compiled_parameters = _compile_parameters(rule, chance)
        buffers.last_compilation = rule, chance, compiled_parameters
    if not compiled_parameters:
        return None
    compiled_rule, compiled_probability, layout = compiled_parameters
    if not layout and (start_bitmap := pattern.bitmap):
        x, y, width, height, _ = start_bitmap
        width, height = width + 2 * generation_count, height + 2 * generation_count
        if width <= bitmap.MAX_SIDE >= height and abs(x) < _MAX_COORDINATE > abs(y):
            layout = BoardLayout(
                x - generation_count, y - generation_count, width, height, False, bitmap.MAX_SIDE
            )
    if not layout or layout.width * layout.height * generation_count > _MAX_CELL_STEPS:
        return None
    if not (start_bitmap := pattern.bitmap):
        return None
    stream_generation = generation % STREAM_MODULUS
    output_rows = bitmap.thread_buffers.value.rows
    x, y, width, height = _KERNEL_BY_CHANCE_TYPE[type(chance)](
        layout,
        compiled_rule,
        compiled_probability,
        np.uint64(seed),
        (stream_generation, stream_generation + generation_count),
        start_bitmap.to_rows(),
        start_bitmap[:2],
        buffers.board_buffers,
        buffers.batch_buffers,
        output_rows,
    )
    return (
        Bitmap(x, y, width, height, bitmap.pack_bits(output_rows, height))
        if width > 0
        else EMPTY_BITMAP
    )
