"""Machine operations that Numba does not provide, including all unchecked memory access.

`Vector` is eight 64-bit lanes, and supports the operators & | ^ ~ + * << and >>. LLVM maps it to
one register with AVX-512, and to several on other CPUs. `load_group` returns a vector that may be
narrower, for kernels that benefit from skipping rows at a finer granularity.

The caller must ensure that every accessed element is within the array. That is checked only when
NUMBA_BOUNDSCHECK is set, as in one pass of the tests.
"""

import ctypes
import operator
import sys
from collections.abc import Callable
from typing import Any, cast

from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils

from ..compiler.cache import IS_BOUNDS_CHECK_ENABLED
from ..compiler.target import WORDS_PER_REGISTER

LANE_COUNT = 8
GROUP_SIZE = max(WORDS_PER_REGISTER, 4)  # The lane count of `load_group`.
type Vector = Any  # This type exists only in compiled code.

_numba_extending: Any = extending
_BIT_TYPE = ir.IntType(1)
_INT32_TYPE = ir.IntType(32)
_WORD_TYPE = ir.IntType(64)
_VECTOR_TYPE = ir.VectorType(_WORD_TYPE, LANE_COUNT)

if sys.platform == "win32":  # Register the symbol, so that LLVM need not search for it.
    _switch_to_thread = ctypes.cast(ctypes.windll.kernel32.SwitchToThread, ctypes.c_void_p)
    binding.add_symbol("SwitchToThread", _switch_to_thread.value)


class _VectorType(types.Type):
    def __init__(self, count: int) -> None:
        super().__init__(f"Lanes{count}")
        self.count = count


_numba_vector_type: Any = _VectorType(LANE_COUNT)
_numba_group_type: Any = _VectorType(GROUP_SIZE)


@_numba_extending.register_model(_VectorType)
class _VectorModel(_numba_extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, ir.VectorType(_WORD_TYPE, numba_type.count))


def _define_intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], _numba_extending.intrinsic(prefer_literal=True)(definition))


def _emit_shuffle(builder: Any, first: Any, second: Any, lane_indices: list[int]) -> Any:
    return builder.shuffle_vector(
        first, second, ir.VectorType(_INT32_TYPE, len(lane_indices))(lane_indices)
    )


def _as_vector(
    context: Any, builder: Any, value: Any, numba_type: Any, lane_count: int = LANE_COUNT
) -> Any:
    if isinstance(numba_type, _VectorType):
        return value
    word = context.cast(builder, value, numba_type, types.uint64)
    partial_vector = builder.insert_element(
        ir.VectorType(_WORD_TYPE, lane_count)(None), word, _INT32_TYPE(0)
    )
    return _emit_shuffle(builder, partial_vector, partial_vector, [0] * lane_count)


def _emit_element_address(
    context: Any, builder: Any, signature: Any, values: Any, element_count: int = 1
) -> Any:
    """Return the address of flat element `values[1]` of the array `values[0]`.

    `element_count` is the number of elements to bounds-check from that address.
    """
    array = context.make_array(signature.args[0])(context, builder, values[0])
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    for end in (
        (index, builder.add(index, index.type(element_count - 1)))
        if IS_BOUNDS_CHECK_ENABLED
        else ()
    ):
        cast(Any, cgutils).do_boundscheck(context, builder, end, array.nitems)
    return builder.gep(array.data, [index])


def _emit_call(builder: Any, name: str, return_type: Any, *values: Any) -> Any:
    function_type = ir.FunctionType(return_type, [value.type for value in values])
    return builder.call(
        cast(Any, cgutils).get_or_insert_function(builder.module, function_type, name), values
    )


@_define_intrinsic
def broadcast_word(typing_context: Any, word: Any) -> Any:
    """Return a vector with `word` in every lane."""
    return _numba_vector_type(word), lambda context, builder, signature, values: _as_vector(
        context, builder, values[0], word
    )


@_define_intrinsic
def get_lane_indices(typing_context: Any) -> Any:
    """Return the vector 0, 1, 2 ... 7."""
    return _numba_vector_type(), lambda *_: ir.Constant(_VECTOR_TYPE, list(range(LANE_COUNT)))


def _define_load(vector_type: Any, array: Any, index: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stored_type = ir.VectorType(ir.IntType(array.dtype.bitwidth), vector_type.count)
        address = _emit_element_address(context, builder, signature, values, vector_type.count)
        elements = builder.load(builder.bitcast(address, stored_type.as_pointer()), align=1)
        return builder.zext(elements, ir.VectorType(_WORD_TYPE, vector_type.count))

    return vector_type(array, index), generate_code


@_define_intrinsic
def load_vector(typing_context: Any, array: Any, index: Any) -> Any:
    """Load 8 elements of the unsigned `array` from flat `index`, each zero-extended to a word."""
    return _define_load(_numba_vector_type, array, index)


@_define_intrinsic
def load_group(typing_context: Any, array: Any, index: Any) -> Any:
    """Load GROUP_SIZE elements of `array` from flat `index`, like `load_vector`."""
    return _define_load(_numba_group_type, array, index)


@_define_intrinsic
def store_vector(typing_context: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write `vector` to the uint64 `array` at flat `index`."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _emit_element_address(context, builder, signature, values, vector.count)
        builder.store(values[2], builder.bitcast(address, values[2].type.as_pointer()), align=1)

    return types.void(array, index, vector), generate_code


@_define_intrinsic
def extract_lanes(typing_context: Any, first: Any, second: Any, offset: Any) -> Any:
    """Return 8 of the 16 lanes of `first` and `second`, starting at the constant `offset`."""
    lane_indices = list(range(offset.literal_value, offset.literal_value + LANE_COUNT))
    return _numba_vector_type(
        first, second, offset
    ), lambda context, builder, signature, values: _emit_shuffle(
        builder, values[0], values[1], lane_indices
    )


@_define_intrinsic
def reduce_lanes_or(typing_context: Any, vector: Any) -> Any:
    return types.uint64(vector), lambda context, builder, signature, values: _emit_call(
        builder, f"llvm.vector.reduce.or.v{LANE_COUNT}i64", _WORD_TYPE, values[0]
    )


@_define_intrinsic
def sum_lanes(typing_context: Any, vector: Any) -> Any:
    return types.int64(vector), lambda context, builder, signature, values: _emit_call(
        builder, f"llvm.vector.reduce.add.v{LANE_COUNT}i64", _WORD_TYPE, values[0]
    )


@_define_intrinsic
def count_lane_bits(typing_context: Any, vector: Any) -> Any:
    """Count the set bits in each lane of `vector`."""
    return _numba_vector_type(vector), lambda context, builder, signature, values: _emit_call(
        builder, f"llvm.ctpop.v{LANE_COUNT}i64", _VECTOR_TYPE, values[0]
    )


@_define_intrinsic
def find_nonzero_lanes(typing_context: Any, vector: Any) -> Any:
    """Return a mask with a bit set for each non-zero lane of `vector`."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flags = builder.icmp_unsigned("!=", values[0], values[0].type(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(vector.count)), _WORD_TYPE)

    return types.uint64(vector), generate_code


@_define_intrinsic
def pack_low_16_bits(typing_context: Any, vector: Any) -> Any:
    """Return the low 16 bits of each lane of `vector`, packed into two words."""
    pair_type = cast(Any, types.UniTuple)(types.uint64, 2)

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        low_bits = builder.trunc(values[0], ir.VectorType(ir.IntType(16), LANE_COUNT))
        words = builder.bitcast(low_bits, ir.VectorType(_WORD_TYPE, 2))
        halves = [builder.extract_element(words, _INT32_TYPE(half)) for half in range(2)]
        return context.make_tuple(builder, pair_type, halves)

    return pair_type(vector), generate_code


def _emit_int32_pointer(
    context: Any, builder: Any, argument_types: Any, values: Any, element_count: int
) -> Any:
    """Return a pointer to `element_count` int32s of array `values[0]`, at index `values[1]`."""
    address = _emit_element_address(
        context, builder, types.void(*argument_types), values, element_count
    )
    return builder.bitcast(address, ir.VectorType(_INT32_TYPE, element_count).as_pointer())


def _emit_int32_broadcast(
    context: Any, builder: Any, value: Any, numba_type: Any, lane_count: int
) -> Any:
    vector_type = ir.VectorType(_INT32_TYPE, lane_count)
    partial_vector = builder.insert_element(
        vector_type(None), context.cast(builder, value, numba_type, types.int32), _INT32_TYPE(0)
    )
    return builder.shuffle_vector(partial_vector, partial_vector, vector_type([0] * lane_count))


@_define_intrinsic
def add_ints(
    typing_context: Any,
    count: Any,
    out: Any,
    out_index: Any,
    first: Any,
    first_index: Any,
    second: Any,
    second_index: Any,
    factor: Any,
    term: Any,
) -> Any:
    """Compute `out = first + second * factor + term` for a constant `count` of int32 elements.

    The three arrays are accessed from `out_index`, `first_index` and `second_index`.
    """
    lane_count = count.literal_value

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        argument_types = signature.args
        target, left, right = (
            _emit_int32_pointer(
                context, builder, argument_types[n : n + 2], values[n : n + 2], lane_count
            )
            for n in (1, 3, 5)
        )
        multiplier, addend = (
            _emit_int32_broadcast(context, builder, values[n], argument_types[n], lane_count)
            for n in (7, 8)
        )
        product = builder.mul(builder.load(right, align=4), multiplier)
        total = builder.add(builder.add(builder.load(left, align=4), product), addend)
        builder.store(total, target, align=4)

    return types.void(
        count, out, out_index, first, first_index, second, second_index, types.int64, types.int64
    ), generate_code


@_define_intrinsic
def match_ints_in_range(
    typing_context: Any, array: Any, index: Any, minimum: Any, maximum: Any
) -> Any:
    """Return a mask of the 64 int32s from `array[index]` that are in [`minimum`, `maximum`]."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        argument_types = signature.args
        lane_count = _WORD_TYPE.width
        elements = builder.load(
            _emit_int32_pointer(context, builder, argument_types[:2], values, lane_count), align=4
        )
        low, high = (
            _emit_int32_broadcast(context, builder, values[n], argument_types[n], lane_count)
            for n in (2, 3)
        )
        flags = builder.icmp_unsigned("<=", builder.sub(elements, low), builder.sub(high, low))
        return builder.bitcast(flags, _WORD_TYPE)

    return types.uint64(array, index, types.int64, types.int64), generate_code


@_define_intrinsic
def match_equal_ints(typing_context: Any, array: Any, index: Any, value: Any, mask: Any) -> Any:
    """Return a mask of the 8 uint32s from `array[index]` for which element & `mask` == `value`."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        argument_types = signature.args
        elements = builder.load(
            _emit_int32_pointer(context, builder, argument_types[:2], values, LANE_COUNT), align=4
        )
        expected, bits = (
            _emit_int32_broadcast(context, builder, values[n], argument_types[n], LANE_COUNT)
            for n in (2, 3)
        )
        flags = builder.icmp_unsigned("==", builder.and_(elements, bits), expected)
        return builder.zext(builder.bitcast(flags, ir.IntType(LANE_COUNT)), _WORD_TYPE)

    return types.uint64(array, index, types.int64, types.int64), generate_code


@_define_intrinsic
def find_max_after_xor(typing_context: Any, array: Any, index: Any, bits: Any, maximum: Any) -> Any:
    """XOR 8 uint32s from `array[index]` with `bits`. Return the largest up to `maximum`, or 0."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        argument_types = signature.args
        elements = builder.load(
            _emit_int32_pointer(context, builder, argument_types[:2], values, LANE_COUNT), align=4
        )
        elements = builder.xor(
            elements,
            _emit_int32_broadcast(context, builder, values[2], argument_types[2], LANE_COUNT),
        )
        limits = _emit_int32_broadcast(context, builder, values[3], argument_types[3], LANE_COUNT)
        is_in_range = builder.icmp_unsigned("<=", elements, limits)
        elements = builder.select(is_in_range, elements, elements.type(None))
        result = _emit_call(
            builder, f"llvm.vector.reduce.umax.v{LANE_COUNT}i32", _INT32_TYPE, elements
        )
        return builder.zext(result, _WORD_TYPE)

    return types.uint64(array, index, types.int64, types.int64), generate_code


@_define_intrinsic
def extract_bit_plane(typing_context: Any, array: Any, bit_index: Any) -> Any:
    """Return a word that holds bit `bit_index` of each of the first 64 bytes of `array`."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector_type = ir.VectorType(ir.IntType(8), _WORD_TYPE.width)
        memory = context.make_array(array)(context, builder, values[0]).data
        words = builder.load(builder.bitcast(memory, _VECTOR_TYPE.as_pointer()), align=1)
        shift = _as_vector(context, builder, builder.sub(_WORD_TYPE(7), values[1]), types.int64)
        shifted_bytes = builder.bitcast(builder.shl(words, shift), vector_type)
        return builder.bitcast(
            builder.icmp_signed("<", shifted_bytes, vector_type(None)), _WORD_TYPE
        )

    return types.uint64(array, types.int64), generate_code


@_define_intrinsic
def allocate_stack_words(typing_context: Any, word_count: Any) -> Any:
    """Return a pointer to `word_count` uninitialised uint64s on the calling function's stack.

    `word_count` must be a constant. The memory is valid until that function returns.
    """
    pointer_type = cast(Any, types.CPointer)(types.uint64)
    return pointer_type(word_count), lambda context, builder, *_: cast(Any, cgutils).alloca_once(
        builder, _WORD_TYPE, word_count.literal_value
    )


@_define_intrinsic
def prefetch_element(typing_context: Any, array: Any, index: Any) -> Any:
    """Prefetch flat element `index` of `array` into the CPU cache, without blocking."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _emit_element_address(context, builder, signature, values)
        pointer = builder.bitcast(address, ir.IntType(8).as_pointer())
        read_access = _INT32_TYPE(0)
        max_locality = _INT32_TYPE(3)
        data_cache = _INT32_TYPE(1)
        _emit_call(
            builder,
            "llvm.prefetch.p0",
            ir.VoidType(),
            pointer,
            read_access,
            max_locality,
            data_cache,
        )

    return types.void(array, index), generate_code


@_define_intrinsic
def atomic_load(typing_context: Any, array: Any, index: Any) -> Any:
    """Load the int64 at flat `index` with acquire ordering, which pairs with `atomic_store`."""
    return types.int64(
        array, index
    ), lambda context, builder, signature, values: builder.load_atomic(
        _emit_element_address(context, builder, signature, values), "acquire", align=8
    )


@_define_intrinsic
def atomic_store(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _emit_element_address(context, builder, signature, values)
        builder.store_atomic(values[2], address, "release", align=8)

    return types.void(array, index, types.int64), generate_code


@_define_intrinsic
def atomic_add(typing_context: Any, array: Any, index: Any, amount: Any) -> Any:
    """Atomically add `amount` to the int64 at flat `index`, and return its previous value."""
    return types.int64(
        array, index, types.int64
    ), lambda context, builder, signature, values: builder.atomic_rmw(
        "add", _emit_element_address(context, builder, signature, values), values[2], "acq_rel"
    )


@_define_intrinsic
def atomic_or(typing_context: Any, array: Any, index: Any, bits: Any) -> Any:
    """Atomically OR `bits` into `array[index]`, and return its previous value."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _emit_element_address(context, builder, signature, values)
        return builder.atomic_rmw("or", address, values[2], "monotonic")

    return array.dtype(array, index, array.dtype), generate_code


@_define_intrinsic
def atomic_set_if_zero(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    """Atomically set `array[index]` to `value` if it is 0. Return True on success."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _emit_element_address(context, builder, signature, values)
        zero = values[2].type(0)
        exchange_result = builder.cmpxchg(address, zero, values[2], "acq_rel", "acquire")
        return builder.extract_value(exchange_result, 1)

    return types.boolean(array, index, array.dtype), generate_code


@_define_intrinsic
def touch_element(typing_context: Any, array: Any, index: Any) -> Any:
    """Atomically rewrite `array[index]` with its current value, to fault its page in."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _emit_element_address(context, builder, signature, values)
        builder.cmpxchg(address, _WORD_TYPE(0), _WORD_TYPE(0), "monotonic", "monotonic")

    return types.void(array, index), generate_code


@_define_intrinsic
def yield_thread(typing_context: Any) -> Any:
    """Yield the CPU to another runnable thread, if there is one."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        _emit_call(
            builder, "SwitchToThread" if sys.platform == "win32" else "sched_yield", _INT32_TYPE
        )

    return types.void(), generate_code


@_define_intrinsic
def call_with_array(typing_context: Any, address: Any, array: Any, word: Any) -> Any:
    """Call the machine code at `address`, passing the data pointer of `array` and `word`."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        memory = context.make_array(array)(context, builder, values[1]).data
        function_type = ir.FunctionType(ir.VoidType(), [memory.type, _WORD_TYPE])
        builder.call(builder.inttoptr(values[0], function_type.as_pointer()), [memory, values[2]])

    return types.void(types.uint64, array, types.uint64), generate_code


@_define_intrinsic
def multiply_and_fold(typing_context: Any, first: Any, second: Any) -> Any:
    """Multiply `first` and `second` to 128 bits, and return the XOR of the two halves."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wide_type = ir.IntType(128)
        product = builder.mul(*(builder.zext(value, wide_type) for value in values))
        return builder.trunc(builder.xor(product, builder.lshr(product, wide_type(64))), _WORD_TYPE)

    return types.uint64(types.uint64, types.uint64), generate_code


@_define_intrinsic
def count_set_bits(typing_context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, values: builder.ctpop(values[0])


@_define_intrinsic
def count_trailing_zeros(typing_context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, values: builder.cttz(
        values[0], _BIT_TYPE(0)
    )


@_define_intrinsic
def count_leading_zeros(typing_context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, values: builder.ctlz(
        values[0], _BIT_TYPE(0)
    )


@_define_intrinsic
def get_float_bits(typing_context: Any, number: Any) -> Any:
    """Return the bit pattern of the float64 `number`, as an int64."""
    return types.int64(types.float64), lambda context, builder, _, values: builder.bitcast(
        values[0], _WORD_TYPE
    )


def _find_vector_type(*operands: Any) -> Any:
    return next(
        (operand_type for operand_type in operands if isinstance(operand_type, _VectorType)), None
    )


def _define_operator(operation: Callable[..., Any], instruction: str) -> None:
    """Implement `operation` for vectors as LLVM's `instruction`, broadcasting integer operands."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        lane_count = signature.return_type.count
        vectors = (_as_vector(context, builder, *pair_type, lane_count) for pair_type in pairs)
        return getattr(builder, instruction)(*vectors)

    _numba_extending.type_callable(operation)(
        lambda _: lambda left, right: _find_vector_type(left, right)
    )
    vector_type = _VectorType
    word_type = types.Integer
    for operands in (vector_type, vector_type), (vector_type, word_type), (word_type, vector_type):
        _numba_extending.lower_builtin(operation, *operands)(generate_code)


for _symbols, _instruction in {
    (operator.and_, operator.iand): "and_",
    (operator.or_, operator.ior): "or_",
    (operator.xor, operator.ixor): "xor",
    (operator.add, operator.iadd): "add",
    (operator.mul,): "mul",
    (operator.lshift,): "shl",
    (operator.rshift,): "lshr",
}.items():
    for _symbol in _symbols:
        _define_operator(_symbol, _instruction)

_numba_extending.type_callable(operator.invert)(lambda _: lambda vector: _find_vector_type(vector))
_numba_extending.lower_builtin(operator.invert, _VectorType)(
    lambda context, builder, signature, values: builder.not_(values[0])
)
