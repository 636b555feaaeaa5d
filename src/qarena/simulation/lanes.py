"""Eight doubles as one value, which LLVM keeps in the processor's vector registers.

A Pauli rotation pairs entry j with j ^ x_mask. No compiler vectorises that by itself.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

LANES = 8
CROSSING = 2
"""In AVX2, an exchange for this bit of an X mask crosses a register's middle, which is slow."""

intrinsic: Callable[[Any], Any] = extending.intrinsic  # a caller leaves out the first argument

_INDEX = ir.IntType(32)
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_HALF = ir.VectorType(ir.DoubleType(), LANES // 2)
_INTEGERS = ir.VectorType(ir.IntType(64), LANES)
_INDICES, _FLOATS = ir.VectorType(_INDEX, LANES), ir.VectorType(ir.FloatType(), LANES)
_FLAGS = ("contract", "nsz")


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


@intrinsic
def load(typing: Any, array: Any, block: Any) -> Any:
    """Entries 8 block to 8 block + 7 of a contiguous array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=8)

    return _LANES(array, types.int64), build


@intrinsic
def store(typing: Any, array: Any, block: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=8)

    return types.void(array, types.int64, _LANES), build


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """One number in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _splat(builder, arguments[0])

    return _LANES(types.float64), build


@intrinsic
def exchange(typing: Any, lanes: Any, x_mask: Any) -> Any:
    """Lane j takes the value of lane j ^ x_mask. Only the lowest three bits of `x_mask` count."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _exchange(context, builder, *arguments)

    return _LANES(_LANES, types.int64), build


@intrinsic
def load_exchanged(typing: Any, array: Any, block: Any, x_mask: Any) -> Any:
    """`load`, then `exchange`. Where a block takes two registers, their addresses swap them for nothing."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, bits = _address(context, builder, array, *arguments[:2]), arguments[2]
        if _has(context, "avx512f"):
            return _exchange(context, builder, builder.load(address, align=8), bits)
        halves = [builder.load(half, align=8) for half in _half_addresses(builder, address, bits)]
        return _exchange(context, builder, _join(builder, halves), builder.and_(bits, bits.type(3)))

    return _LANES(array, types.int64, types.int64), build


@intrinsic
def store_exchanged(typing: Any, array: Any, block: Any, x_mask: Any, lanes: Any) -> Any:
    """Put back what `load_exchanged` took."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, (bits, values) = _address(context, builder, array, *arguments[:2]), arguments[2:]
        if _has(context, "avx512f"):
            builder.store(_exchange(context, builder, values, bits), address, align=8)
            return
        halves = _split(builder, _exchange(context, builder, values, builder.and_(bits, bits.type(3))))
        for half, place in zip(halves, _half_addresses(builder, address, bits), strict=True):
            builder.store(half, place, align=8)

    return types.void(array, types.int64, types.int64, _LANES), build


@intrinsic
def signed(typing: Any, lanes: Any, zeros: Any) -> Any:
    """Negate the lanes where `zeros` is -0.0. Unlike a product, this leaves the multipliers free."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(
            builder.xor(*(builder.bitcast(part, _INTEGERS) for part in arguments)), _VECTOR
        )

    return _LANES(_LANES, _LANES), build


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = arguments[0]
        for bit in (4, 2, 1):
            values = builder.fadd(values, _shuffle(builder, values, [j ^ bit for j in range(LANES)]))
        return builder.extract_element(values, _INDEX(0))

    return types.float64(_LANES), build


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), build


def _address(context: Any, builder: Any, array_type: Any, array: Any, block: Any) -> Any:
    assert array_type.layout == "C", "lanes need a contiguous array"
    data = cgutils.create_struct_proxy(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [block])


def _splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(ir.Undefined), value, _INDEX(0))
    return _shuffle(builder, first, [0] * LANES)


def _half_addresses(builder: Any, address: Any, bits: Any) -> list[Any]:
    halves, is_swapped = builder.bitcast(address, _HALF.as_pointer()), _is_set(builder, bits, 4)
    return [builder.gep(halves, [builder.zext(i, bits.type)]) for i in (is_swapped, builder.not_(is_swapped))]


def _exchange(context: Any, builder: Any, values: Any, bits: Any) -> Any:
    if _has(context, "avx512f"):
        order = builder.xor(_splat(builder, bits), _INTEGERS(list(range(LANES))))
        return _call(builder, "llvm.x86.avx512.permvar.df.512", values, order)
    has_avx2 = _has(context, "avx2")
    if has_avx2:
        values = _join(builder, [_exchange_half(builder, half, bits) for half in _split(builder, values)])
    for bit in (4,) if has_avx2 else (1, 2, 4):
        exchanged = _shuffle(builder, values, [j ^ bit for j in range(LANES)])
        values = builder.select(_is_set(builder, bits, bit), exchanged, values)
    return values


def _exchange_half(builder: Any, half: Any, bits: Any) -> Any:
    """By the lowest two bits, in AVX2. Its general permutation moves floats, and its fast one neighbours."""
    twice = builder.add(bits, bits)
    order = builder.xor(_splat(builder, builder.trunc(twice, _INDEX)), _INDICES(list(range(LANES))))
    general = _call(builder, "llvm.x86.avx2.permps", builder.bitcast(half, _FLOATS), order)
    order = _split(builder, builder.xor(_splat(builder, twice), _INTEGERS([0, 2] * 4)))[0]
    fast = _call(builder, "llvm.x86.avx.vpermilvar.pd.256", half, order)
    return builder.select(_is_set(builder, bits, CROSSING), builder.bitcast(general, _HALF), fast)


def _has(context: Any, feature: str) -> bool:
    return f"+{feature}" in context.codegen().magic_tuple()[2].split(",")


def _is_set(builder: Any, bits: Any, bit: int) -> Any:
    return builder.icmp_unsigned("!=", builder.and_(bits, bits.type(bit)), bits.type(0))


def _call(builder: Any, name: str, values: Any, order: Any) -> Any:
    signature = ir.FunctionType(values.type, [values.type, order.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), [values, order])


def _split(builder: Any, values: Any) -> list[Any]:
    return [_shuffle(builder, values, order) for order in ([0, 1, 2, 3], [4, 5, 6, 7])]


def _join(builder: Any, halves: list[Any]) -> Any:
    return builder.shuffle_vector(*halves, _INDICES(list(range(LANES))))


def _shuffle(builder: Any, values: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(values, values, ir.VectorType(_INDEX, len(order))(order))


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=_FLAGS)

        return _LANES(_LANES, _LANES), build

    @overload(symbol)
    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba compares it with the lambda
        return (lambda left, right: apply(left, right)) if left == right == _LANES else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
