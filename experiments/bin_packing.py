"""Learn a packing rule for your own item sizes. Copy this file and change it."""

from functools import partial

import numpy as np

from teacher import Subdomain, learn
from teacher_problems.bin_packing import BinPacking, Items


def parcels(count, seed):
    sizes = np.random.default_rng(seed).gamma(4, 8, count)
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
