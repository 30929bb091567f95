"""Items to pack."""

from typing import NamedTuple

import numpy as np

from teacher import InputError

MAX_CAPACITY = 10**7  # the packer keeps eight bytes for each unit


class Items(NamedTuple):
    capacity: int
    sizes: np.ndarray  # whole numbers from 1 to the capacity, in the order of arrival

    @property
    def bound(self) -> int:
        """L1: the bins needed if items could be cut."""
        return -(-int(self.sizes.sum()) // self.capacity)

    def checked(self) -> "Items":
        """In the kernel's own types. It indexes by size and room, and would not see an overrun."""
        sizes = np.asarray(self.sizes)
        if not isinstance(self.capacity, int | np.integer) or self.capacity > MAX_CAPACITY:
            raise InputError(f"the capacity must be a whole number of at most {MAX_CAPACITY:,}")
        is_whole = sizes.ndim == 1 and sizes.size and sizes.dtype.kind in "iu"
        if not is_whole or sizes.min() < 1 or sizes.max() > self.capacity:
            raise InputError("give one or more sizes, as whole numbers from 1 to the capacity")
        return Items(int(self.capacity), np.ascontiguousarray(sizes, np.int64))
