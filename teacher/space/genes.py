"""Parameters. The search sees each as a position between 0 and 1."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from teacher.errors import InputError, is_finite, is_list, positive, whole

_MOST_DIGITS = 15


class Parameter(ABC):
    default: Any

    @abstractmethod
    def check(self, value: Any) -> Any:
        """The gene's own form of a value; InputError if it has none."""

    @abstractmethod
    def values_at(self, positions: np.ndarray) -> list[Any]:
        """The values at positions between 0 and 1. Uniform positions give the gene's prior."""

    @abstractmethod
    def positions_of(self, values: Sequence[Any]) -> np.ndarray:
        """The inverse of `values_at`."""

    @abstractmethod
    def arguments(self) -> dict[str, Any]:
        """Plain data that builds this gene again."""

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.arguments().items())
        return f"{type(self).__name__}({arguments})"


class Real(Parameter):
    """A number from `low` to `high`, on a log scale if `log`, on a grid from `low` if `step`.

    Parameters
    ----------
    digits
        The most decimal places, in place of a step.
    at_least, at_most
        Narrower bounds that depend on other parameters: `at_most="min(ants, 50)"`. One that reads
        an inactive parameter does not bind. The search reflects a value from outside into them.
    """

    def __init__(
        self,
        low: float,
        high: float,
        *,
        default: float,
        log: bool = False,
        step: float | None = None,
        digits: int | None = None,
        at_least: str | None = None,
        at_most: str | None = None,
    ) -> None:
        kind = type(self).__name__
        if not (is_finite(low) and is_finite(high) and 0 <= float(high) - float(low) < math.inf):
            raise InputError(f"{kind}({low!r}, {high!r}) needs finite numbers with low <= high")
        if log and low <= 0:
            raise InputError(f"{kind}({low}, {high}, log=True) needs low above 0")
        self.low, self.high, self.log = self._number(low), self._number(high), bool(log)
        self.step = None if step is None else self._number(positive("step", step))
        self.digits = None if digits is None else self._checked_digits(digits)
        self.at_least, self.at_most = at_least, at_most
        # On a grid, the end values own half a step beyond the range, so they are as likely as any.
        margin = (self.step or 0) / 2
        steps = (self.high - self.low) / self.step if self.step else 0
        if steps == math.inf:
            raise InputError(f"step={step} is too fine for {kind}({low}, {high}); leave it out")
        self._last_step = int(steps * (1 + 1e-15) + 1e-9)
        top = self.low + self._last_step * self.step if self.step else self.high
        bottom = max(self.low - margin, self.low / 2) if log else self.low - margin
        self._start, end = self._warp(np.array([bottom, top + margin], float))
        self._span = end - self._start
        try:
            self.default = self.check(default)
        except InputError as error:
            raise InputError(f"the default of {kind}({low}, {high}): {error}") from None

    def check(self, value: Any) -> Any:
        if not is_finite(value) or not self.low <= value <= self.high:
            raise InputError(f"{value!r} is not a number from {self.low} to {self.high}")
        return self._number(value)

    def values_at(self, positions: np.ndarray) -> list[Any]:
        with np.errstate(all="ignore"):  # near the ends of the floats, the clip repairs overflows
            values = self._start + positions * self._span
            values = np.exp(values) if self.log else values
            if self.step:
                steps = _within(np.rint((values - self.low) / self.step), 0, float(self._last_step))
                values = _rounded(self.low + steps * self.step, float(self.step), 9)
            else:
                # Digits beyond these would only make the result harder to read.
                values = _rounded(values, values * self._span if self.log else self._span, 5)
                values = values if self.digits is None else _rounded(values, 1, self.digits)
        return _within(values, float(self.low), float(self.high)).tolist()

    def positions_of(self, values: Sequence[Any]) -> np.ndarray:
        return (self._warp(np.array(values, float)) - self._start) / (self._span or 1)

    def arguments(self) -> dict[str, Any]:
        usual = {name: getattr(self, name) for name in ("low", "high", "default", "log", "step")}
        rare = {name: getattr(self, name) for name in ("digits", "at_least", "at_most")}
        return usual | {name: value for name, value in rare.items() if value is not None}

    def _checked_digits(self, digits: int) -> int:
        digits = whole("digits", digits, least=0)
        if self.step or digits > _MOST_DIGITS:
            raise InputError(f"digits can be {_MOST_DIGITS} at most, and cannot go with a step")
        for bound in (self.low, self.high):
            if round(bound, digits) != bound:
                raise InputError(f"the bound {bound} has more decimal places than digits={digits}")
        return digits

    def _warp(self, values: np.ndarray) -> np.ndarray:
        return np.log(values) if self.log else values

    def _number(self, value: float) -> float:
        return float(value)


class Integer(Real):
    """A whole number from `low` to `high`, both included. The options are those of `Real`."""

    def __init__(
        self,
        low: int,
        high: int,
        *,
        default: int,
        log: bool = False,
        step: int | None = None,
        at_least: str | None = None,
        at_most: str | None = None,
    ) -> None:
        step = 1 if step is None else whole("step", step)
        super().__init__(
            low, high, default=default, log=log, step=step, at_least=at_least, at_most=at_most
        )

    def values_at(self, positions: np.ndarray) -> list[Any]:
        values = list(map(round, super().values_at(positions)))
        if max(-self.low, self.high) < 2**53:  # past that, a float can round to outside the range
            return values
        return [min(max(value, self.low), self.high) for value in values]

    def _number(self, value: float) -> int:
        if value % 1:
            raise InputError(f"{value!r} is not a whole number; use Real for fractions")
        return int(value)


class Choice(Parameter):
    def __init__(self, choices: Sequence[Any], *, default: Any) -> None:
        kind = type(self).__name__
        if not is_list(choices):
            raise InputError(f"{kind} needs a list of choices, not {choices!r}")
        self.choices = tuple(map(_plain_choice, choices))
        self._index = {choice: index for index, choice in enumerate(self.choices)}
        if not self.choices or len(self._index) < len(self.choices):
            raise InputError(f"{kind}({list(self.choices)}) needs distinct choices, at least one")
        try:
            self.default = self.check(default)
        except InputError as error:
            raise InputError(f"the default of a {kind}: {error}") from None

    def check(self, value: Any) -> Any:
        index = self._index.get(_plain_choice(value))
        if index is None:
            raise InputError(f"{value!r} is not one of {list(self.choices)}")
        return self.choices[index]

    def values_at(self, positions: np.ndarray) -> list[Any]:
        indices = _within((positions * len(self.choices)).astype(int), 0, len(self.choices) - 1)
        return [self.choices[index] for index in indices.tolist()]

    def positions_of(self, values: Sequence[Any]) -> np.ndarray:
        indices = np.fromiter(map(self._index.__getitem__, values), float, len(values))
        return (indices + 0.5) / len(self.choices)

    def arguments(self) -> dict[str, Any]:
        return {"choices": list(self.choices), "default": self.default}


class Categorical(Choice):
    """One of several choices that have no order."""


class Ordinal(Choice):
    """One of several choices, where neighbours in the list behave alike."""


def _within(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """`np.clip` takes several times as long, for the few values of one gene."""
    return np.minimum(np.maximum(values, low), high)


def _rounded(values: np.ndarray, unit: Any, digits: int) -> np.ndarray:
    """Rounded to so many decimals of `unit`'s order of magnitude, where floats can do that."""
    scale = 10.0 ** np.maximum(digits - np.floor(np.log10(unit)), 0)
    return np.where(np.abs(values * scale) < 2**53, np.rint(values * scale) / scale, values)


def _plain_choice(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, tuple | list):
        return tuple(map(_plain_choice, value))
    if value is None or isinstance(value, str | bool) or is_finite(value):
        return value
    raise InputError(
        f"the choice {value!r} is not text, a finite number, a bool, None or a tuple of those; "
        "give it a name, and look the name up in solve"
    )
