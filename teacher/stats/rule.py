"""A rule that chooses among the members of a portfolio, as plain data."""

import math
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from teacher.errors import InputError

LOWEST = -sys.float_info.max  # the threshold that only a missing feature fails to pass
_NUMBERS = float, type(None), np.bool_, Real


@dataclass(frozen=True)
class Rule:
    """Trees over features, or else a member for each subdomain.

    A node is [feature, threshold, below, above], and a missing feature counts as below. A root or
    a branch is a node's index, or ~i for leaf i. A leaf has a loss for each member, and the member
    with the least loss over all trees is chosen.
    """

    features: list[str] = field(default_factory=list)
    roots: list[int] = field(default_factory=list)
    nodes: list[list[Any]] = field(default_factory=list)
    leaves: list[list[float]] = field(default_factory=list)
    subdomains: dict[str, int] = field(default_factory=dict)
    fallback: int = 0  # for another subdomain, or if all the features are missing

    def choose(self, known: Mapping[str, float] | str) -> int:
        """The member for an instance with these features, or of this subdomain."""
        if isinstance(known, str):
            return self.subdomains.get(known, self.fallback)
        values = [known.get(name, math.nan) for name in self.features]
        if all(map(math.isnan, values)):
            return self.fallback
        reached = []
        for at in self.roots:
            while at >= 0:
                feature, threshold, below, above = self.nodes[at]
                at = above if values[feature] > threshold else below
            reached.append(self.leaves[~at])
        return int(np.argmin(np.sum(reached, axis=0)))

    def lines(self, names: list[str]) -> list[str]:
        """The rule in words, with these names for the members."""
        if len(self.roots) > 1:
            return [f"a forest of {len(self.roots)} trees, on {len(self.features)} features"]
        if self.roots:
            return list(self._branch(self.roots[0], names, ""))
        return [f"in {home}: {names[member]}" for home, member in self.subdomains.items()]

    def _branch(self, at: int, names: list[str], indent: str) -> Iterator[str]:
        if at < 0:
            yield indent + names[int(np.argmin(self.leaves[~at]))]
            return
        feature, threshold, below, above = self.nodes[at]
        test = "is known" if threshold == LOWEST else f"> {threshold:.15g}"
        yield f"{indent}if {self.features[feature]} {test}:"
        yield from self._branch(above, names, indent + "  ")
        yield f"{indent}else:"
        yield from self._branch(below, names, indent + "  ")


def checked_features(features: Any) -> dict[str, float]:
    """As floats by name, without those that are missing: None or NaN."""
    if not hasattr(features, "items"):
        raise InputError(f"features must map names to numbers, not be a {type(features).__name__}")
    found = {}
    for name, value in features.items():
        if not isinstance(value, _NUMBERS):
            raise InputError(f"the feature {name!r} must be a number or NaN, not {value!r}")
        if isinstance(value, int) and abs(value) > sys.float_info.max:
            value = math.inf if value > 0 else -math.inf
        if value is not None and not math.isnan(value):
            found[str(name)] = float(value)
    return found
