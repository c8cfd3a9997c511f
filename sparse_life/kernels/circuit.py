"""Run-time compilation of a rule's logic to machine code, on the rule's first use.

The logic (see `rules.logic`) is evaluated once on `_Signal` objects, which record its gates. Numba
would take seconds to compile these; calling LLVM directly takes milliseconds.
"""

import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir

from ..compiler.target import CPU_FEATURES, CPU_NAME, WORDS_PER_REGISTER
from ..rules.logic import ALL_BITS_SET, NO_BITS_SET, BitPlanes, BitVector, CellAccessor
from ..runtime.arrays import Array
from .stencil import (
    CENTRE_PLANE,
    EAST_PLANE,
    NEXT_LIVE_PLANE,
    PLANES_SIZE,
    RESULT_PLANE,
    WEST_PLANE,
)

# The arguments are the cell accessor and the contents of NEXT_LIVE_PLANE.
type LogicFunction = Callable[[CellAccessor, BitVector], BitPlanes]

_WORD_TYPE = ir.IntType(64)


class Circuit(NamedTuple):
    """A compiled function `circuit(planes, rows)`, which computes each row band set in `rows`."""

    address: Array  # uint64 [1]. The code is freed when this array is collected.
    planes_of_neighbours: int  # A mask of the planes in which the logic reads neighbouring cells.


@dataclass(frozen=True, eq=False)
class _Signal:
    """A load or a logic gate. Equal signals are interned, and constant operands are folded."""

    operation: str  # The name of an `ir.IRBuilder` method.
    operands: tuple[Any, ...]
    planes_of_neighbours: int
    signal_cache: dict[tuple[Any, ...], _Signal] = field(repr=False)

    def create_gate(self, operation: str, other: Any) -> _Signal:
        plane_mask = self.planes_of_neighbours | getattr(other, "planes_of_neighbours", 0)
        signal = _Signal(operation, (self, other), plane_mask, self.signal_cache)
        return self.signal_cache.setdefault((operation, self, other), signal)

    def __and__(self, other: BitVector) -> BitVector:
        return (
            NO_BITS_SET
            if other == NO_BITS_SET
            else self
            if other in (ALL_BITS_SET, self)
            else self.create_gate("and_", other)
        )

    def __or__(self, other: BitVector) -> BitVector:
        return (
            ALL_BITS_SET
            if other == ALL_BITS_SET
            else self
            if other in (NO_BITS_SET, self)
            else self.create_gate("or_", other)
        )

    def __xor__(self, other: BitVector) -> BitVector:
        return self if other == NO_BITS_SET else self.create_gate("xor", other)

    def __invert__(self) -> BitVector:
        return self ^ ALL_BITS_SET

    __rand__ = __and__
    __ror__ = __or__
    __rxor__ = __xor__


def compile_tile_circuit(
    logic: LogicFunction, plane_count: int, output_offsets: Sequence[int]
) -> Circuit:
    """Compile `logic` for a tile. `output_offsets` holds the start of each result plane."""
    signal_cache: dict[tuple[Any, ...], _Signal] = {}

    def load_cells(dx: int, dy: int) -> BitPlanes:
        offset = (WEST_PLANE, CENTRE_PLANE, EAST_PLANE)[dx + 1] + dy
        return [
            _create_load_signal(offset + plane * PLANES_SIZE, bool(dx or dy) << plane, signal_cache)
            for plane in range(plane_count)
        ]

    return _compile_circuit(
        logic(load_cells, _create_load_signal(NEXT_LIVE_PLANE, 0, signal_cache)), output_offsets
    )


def compile_square_circuit(logic: LogicFunction, plane_count: int) -> Circuit:
    """Compile one step of HashLife's base case, which writes in place, shifted up one row."""
    signal_cache: dict[tuple[Any, ...], _Signal] = {}
    offsets = [RESULT_PLANE + plane * PLANES_SIZE for plane in range(plane_count)]

    def load_cells(dx: int, dy: int) -> BitPlanes:
        rows = [_create_load_signal(offset + 1 + dy, 0, signal_cache) for offset in offsets]
        return [row.create_gate("shl" if dx < 0 else "lshr", 1) for row in rows] if dx else rows

    return _compile_circuit(logic(load_cells, NO_BITS_SET), offsets)


def _create_load_signal(
    offset: int, planes_of_neighbours: int, signal_cache: dict[tuple[Any, ...], _Signal]
) -> _Signal:
    return signal_cache.setdefault(
        ("load", offset), _Signal("load", (offset,), planes_of_neighbours, signal_cache)
    )


def _build_llvm_module(results: BitPlanes, output_offsets: Sequence[int], lane_count: int) -> Any:
    """Build an LLVM module whose loop computes one band of `lane_count` rows per iteration."""
    module = ir.Module()
    vector_type = ir.VectorType(_WORD_TYPE, lane_count)
    function_type = ir.FunctionType(ir.VoidType(), [_WORD_TYPE.as_pointer(), _WORD_TYPE])
    function = ir.Function(module, function_type, "circuit")
    planes, rows = function.args
    entry_block, loop_block, exit_block = (function.append_basic_block() for _ in range(3))
    ir.IRBuilder(entry_block).branch(loop_block)
    ir.IRBuilder(exit_block).ret_void()
    builder = ir.IRBuilder(loop_block)
    pending_rows = builder.phi(_WORD_TYPE)
    row = builder.and_(builder.cttz(pending_rows, ir.IntType(1)(1)), _WORD_TYPE(-lane_count))
    values: dict[Any, Any] = {}

    def emit_address(offset: int) -> Any:
        index = builder.add(row, _WORD_TYPE(offset))
        return builder.bitcast(builder.gep(planes, [index]), vector_type.as_pointer())

    def emit_value(signal: BitVector) -> Any:
        """Emit the code for `signal` depth first, to minimise register pressure."""
        if signal not in values:
            if isinstance(signal, int):
                values[signal] = vector_type([signal] * lane_count)
            elif signal.operation == "load":
                values[signal] = builder.load(emit_address(*signal.operands), align=8)
            else:
                values[signal] = getattr(builder, signal.operation)(
                    *map(emit_value, signal.operands)
                )
        return values[signal]

    for value, offset in zip([*map(emit_value, results)], output_offsets, strict=True):
        builder.store(value, emit_address(offset), align=8)
    remaining_rows = builder.and_(pending_rows, builder.shl(_WORD_TYPE(-1 << lane_count), row))
    pending_rows.add_incoming(rows, entry_block)
    pending_rows.add_incoming(remaining_rows, loop_block)
    builder.cbranch(
        builder.icmp_unsigned("!=", remaining_rows, _WORD_TYPE(0)), loop_block, exit_block
    )
    return module


def _compile_circuit(results: BitPlanes, output_offsets: Sequence[int]) -> Circuit:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine(
        CPU_NAME, CPU_FEATURES, jit=True
    )
    assembly = str(_build_llvm_module(results, output_offsets, WORDS_PER_REGISTER))
    execution_engine = binding.create_mcjit_compiler(
        binding.parse_assembly(assembly, binding.create_context()), machine
    )
    execution_engine.finalize_object()
    address = np.array([execution_engine.get_function_address("circuit")], np.uint64)
    weakref.finalize(address, execution_engine.close).atexit = False
    plane_mask = 0
    for result in results:
        plane_mask |= getattr(result, "planes_of_neighbours", 0)
    return Circuit(address, plane_mask)
