"""A decorator for the parts of a kernel."""

from teacher import kernel

# For a function that only kernels call and that allocates nothing. It runs faster without counting
# references, and compiles faster without a wrapper, but Python then cannot call it.
subroutine = kernel(_nrt=False, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
