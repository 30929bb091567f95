"""Bounds on a number that depend on other parameters."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from teacher.errors import InputError
from teacher.space.genes import Parameter, Real
from teacher.space.rules import Rule


class Bounds:
    """A gene's `at_least` and `at_most`. One that reads an inactive parameter does not bind."""

    def __init__(self, gene: Real, parameters: Mapping[str, Parameter]) -> None:
        self._gene = gene
        texts = {"at least": gene.at_least, "at most": gene.at_most}
        self._rules = {side: Rule(t, parameters) for side, t in texts.items() if t is not None}
        self.names = {name for rule in self._rules.values() for name in rule.names}

    def __str__(self) -> str:
        return " and ".join(f"{side} {rule.text}" for side, rule in self._rules.items())

    def at(self, values: Mapping[str, Any]) -> tuple[float, float]:
        """The range that the other values leave. It is empty if low is above high."""
        low, high = self._gene.low, self._gene.high
        for side, rule in self._rules.items():
            bound = rule.value(values)
            if not isinstance(bound, int | float | None):
                raise InputError(f"the bound {rule.text!r} gives {bound!r}, not a number")
            if bound is not None and side == "at least":
                low = max(low, bound)
            elif bound is not None:
                high = min(high, bound)
        return low, high

    def bounced(self, value: float, low: float, high: float) -> float | None:
        """A value from outside, reflected into the range; clipping would heap all at its ends."""
        if low > high:
            return None
        gene, margin = self._gene, (self._gene.step or 0) / 2
        bottom = max(low - margin, low / 2) if gene.log else low - margin
        start, end, position = gene.positions_of([bottom, high + margin, value]).tolist()
        width = end - start
        offset = width - abs((position - start) % (2 * width) - width) if width else 0
        return self.nearest(gene.values_at(np.array([start + offset]))[0], low, high)

    def nearest(self, value: float, low: float, high: float) -> float | None:
        """The nearest value in the range that is on the gene's grid, if there is one."""
        gene = self._gene
        if low > high:
            return None
        value = min(max(value, low), high)
        if gene.step:
            unit, digits = gene.step, max(0, 9 - math.floor(math.log10(gene.step)))
        elif gene.digits is not None:
            unit, digits = 10.0**-gene.digits, gene.digits
        else:
            return float(value)
        steps = round((value - gene.low) / unit)
        points = (round(gene.low + (steps + shift) * unit, digits) for shift in (0, -1, 1))
        return next((point for point in points if low <= point <= high), None)
