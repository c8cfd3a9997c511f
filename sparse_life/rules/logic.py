"""Rules as bit-sliced Boolean logic on many cells at once.

A `BitVector` holds one bit for each of many cells. It is any object that supports `&`, `|`, `^` and
`~`, with the ints 0 and -1 for all bits clear and all bits set. The cells' states are a
`BitPlanes`: one `BitVector` per state bit (a *plane*), lowest first. `kernels.circuit` passes
objects that record the operations, and compiles those to machine code.
"""

import operator
from collections.abc import Callable, Container, Iterable, Sequence
from functools import reduce
from typing import Any

type BitVector = Any
type BitPlanes = Sequence[BitVector]
type CellAccessor = Callable[[int, int], BitPlanes]  # Returns the states at an offset (dx, dy).
type _Gate = tuple[int, int, int]  # (bit index, signal if set, signal if clear)

NO_BITS_SET = 0
ALL_BITS_SET = -1


def reduce_or(terms: Iterable[BitVector]) -> BitVector:
    return reduce(operator.or_, terms, NO_BITS_SET)


def reduce_and(terms: Iterable[BitVector]) -> BitVector:
    return reduce(operator.and_, terms, ALL_BITS_SET)


def select_bits(condition: BitVector, if_set: BitVector, if_clear: BitVector) -> BitVector:
    return condition & if_set | ~condition & if_clear


def create_constant_planes(value: int, plane_count: int) -> BitPlanes:
    return [-(value >> bit_index & 1) for bit_index in range(plane_count)]


def select_first_case(
    cases: Sequence[tuple[BitVector, BitPlanes | int]], default_planes: BitPlanes
) -> BitPlanes:
    """Return, for each cell, the value of the first of `cases` that holds, or `default_planes`."""
    for condition, value in reversed(cases):
        case_planes = (
            create_constant_planes(value, len(default_planes)) if isinstance(value, int) else value
        )
        default_planes = [
            select_bits(condition, *plane_pair)
            for plane_pair in zip(case_planes, default_planes, strict=True)
        ]
    return default_planes


def increment_planes(planes: BitPlanes) -> BitPlanes:
    return [plane ^ reduce_and(planes[:bit_index]) for bit_index, plane in enumerate(planes)]


def count_set_terms(terms: Sequence[BitVector]) -> BitPlanes:
    """Count, for each cell, how many of `terms` are set, using full adders."""
    planes: list[BitVector] = []
    column = list(terms)
    while column:
        carries = []
        while len(column) > 1:
            first, second, third = [*column, NO_BITS_SET][:3]
            column = [*column[3:], first ^ second ^ third]
            carries.append(first & second | third & (first ^ second))
        planes = [*planes, column[0]]
        column = carries
    return planes


def match_values(
    planes: BitPlanes, values: Container[int], orders: Iterable[Sequence[int]] = ()
) -> BitVector:
    """Return the cells whose value in `planes` is in `values`, using a binary decision diagram.

    `orders` lists candidate orders in which to test the bits. The one with the fewest gates is
    used.
    """
    ascending_order = range(len(planes))
    diagrams = (
        _build_decision_diagram(values, order)
        for order in [*orders] or [ascending_order, ascending_order[::-1]]
    )
    gates, output_signal = min(diagrams, key=lambda diagram: len(diagram[0]))
    signals = {0: NO_BITS_SET, 1: ALL_BITS_SET}

    def evaluate_signal(signal_id: int) -> BitVector:
        """Evaluate the gate `signal_id` depth first, to minimise register pressure."""
        if signal_id not in signals:
            bit_index, if_set, if_clear = gates[signal_id - 2]
            signals[signal_id] = select_bits(
                planes[bit_index], evaluate_signal(if_set), evaluate_signal(if_clear)
            )
        return signals[signal_id]

    return evaluate_signal(output_signal)


def _build_decision_diagram(
    values: Container[int], order: Sequence[int]
) -> tuple[list[_Gate], int]:
    """Return a diagram's gates and its output signal. Signals 0 and 1 are constants; gates follow.

    Inputs that differ only in the last bit of `order` are paired under a gate, then those gates by
    the previous bit, and so on. Equal gates are shared, and a gate with equal inputs is omitted.
    """
    input_values = [0]
    for bit_index in order:
        input_values = [
            input_value | bit for input_value in input_values for bit in (0, 1 << bit_index)
        ]
    gates: dict[_Gate, int] = {}
    signals = [int(input_value in values) for input_value in input_values]
    for bit_index in reversed(order):
        signals = [
            gates.setdefault((bit_index, if_set, if_clear), 2 + len(gates))
            if if_set != if_clear
            else if_clear
            for if_clear, if_set in zip(signals[::2], signals[1::2], strict=True)
        ]
    return list(gates), signals[0]
