"""A row of 512 bits as one value in a kernel, with the operators `& | ^ + - << >>` on its words.

numba does not vectorise loops of eight words. LLVM fits a row to any processor's registers.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WORDS = 8
_VECTOR = ir.VectorType(ir.IntType(64), WORDS)
_FLAGS = ir.IntType(WORDS)
_INSTRUCTIONS = {
    operator.and_: "and_",
    operator.or_: "or_",
    operator.xor: "xor",
    operator.add: "add",
    operator.sub: "sub",
    operator.lshift: "shl",
    operator.rshift: "ashr",
}


class Row(types.Type):
    def __init__(self) -> None:
        super().__init__("Row")


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Row) -> None:
        super().__init__(manager, kind, _VECTOR)


def _define(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def result_type(context: Any) -> Any:
        return lambda left, right: Row() if left == right == Row() else None

    @lower_builtin(operation, Row, Row)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)


for _operation, _instruction in _INSTRUCTIONS.items():
    _define(_operation, _instruction)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


def _load(typing_context: Any, table: Any, index: Any) -> Any:
    return Row()(table, types.intp), lambda *call: call[1].load(_address(*call), align=8)


def _store(typing_context: Any, table: Any, index: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(table, types.intp, row), generate


def _fill(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = _VECTOR(None)
        for position in range(WORDS):
            row = builder.insert_element(row, arguments[0], ir.IntType(32)(position))
        return row

    return Row()(types.int64), generate


def _is_nonzero(typing_context: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = builder.icmp_unsigned("!=", arguments[0], _VECTOR(None))
        return builder.icmp_unsigned("!=", builder.bitcast(words, _FLAGS), _FLAGS(0))

    return types.boolean(row), generate


is_nonzero: Any = intrinsic(_is_nonzero)  # is_nonzero(row)
load: Any = intrinsic(_load)  # load(table, index), from a contiguous array of int64
store: Any = intrinsic(_store)  # store(table, index, row)
fill: Any = intrinsic(_fill)  # fill(word), a row with that word in every place


def zero_rows(count: int) -> np.ndarray:
    """Each row fills one cache line; one that straddles two is slower to load and to store."""
    words = np.zeros((count + 1) * WORDS, np.int64)
    return words[-words.ctypes.data // 8 % WORDS :][: count * WORDS].reshape(count, WORDS)
