"""A decorator for the parts of a kernel, and a part that several kernels have."""

import numpy as np

from teacher import kernel

# For a function that only kernels call and that allocates nothing. It runs faster without counting
# references, and compiles faster without a wrapper, but Python then cannot call it.
subroutine = kernel(_nrt=False, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


@subroutine
def first_highest(scores: np.ndarray, count: int) -> int:
    choice, highest = 0, scores[0]
    for i in range(count):
        if scores[i] > highest:
            choice, highest = i, scores[i]
    return choice
