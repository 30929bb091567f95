"""Learn a packing rule for your own item sizes. Copy this file and change it."""

from functools import partial

import numpy as np

from teacher import Subdomain, learn
from teacher_problems.bin_packing import BinPacking, Items


def parcels(most, seed):
    """Lengths vary, or a rule would learn to open bins early for items that are sure to come."""
    rng = np.random.default_rng(seed)
    sizes = rng.gamma(4, 8, rng.integers(10, most + 1))
    return Items(capacity=100, sizes=sizes.round().clip(1, 100).astype(int))


class Parcels(BinPacking):
    def subdomains(self):
        return [
            Subdomain("day", partial(parcels, 300)),
            Subdomain("week", partial(parcels, 1500)),
            Subdomain("month", partial(parcels, 6000), role="test"),
        ]


if __name__ == "__main__":
    study = learn(Parcels(), budget=10_000, seed=1)
    print(study)
    print(study.best["priority"].python("priority"))
