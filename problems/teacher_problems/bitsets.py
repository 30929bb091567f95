"""Sets of small whole numbers as rows of 64-bit words, for kernels."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from teacher_problems.kernels import subroutine


def _count_bits(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


count_bits: Any = intrinsic(_count_bits)  # the processor's own instruction


@subroutine
def lowest(word: int, bits: int) -> np.uintp:
    """The least member among the `bits` of a set's `word`. Unsigned, which indexes faster."""
    return np.uintp(64 * word + count_bits(~bits & (bits - 1)))


@subroutine
def add(members: np.ndarray, member: int) -> None:
    members[np.uintp(member >> 6)] |= 1 << (member & 63)


@subroutine
def discard(members: np.ndarray, member: int) -> None:
    members[np.uintp(member >> 6)] &= ~(1 << (member & 63))


@subroutine
def count_common(first: np.ndarray, second: np.ndarray) -> int:
    count = 0
    for word in range(len(second)):
        count += count_bits(first[word] & second[word])
    return count
