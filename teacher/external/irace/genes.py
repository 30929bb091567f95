"""irace's parameters as genes and rules."""

import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from teacher.errors import InputError, errors_at
from teacher.external.irace.parameters import MOST_DIGITS, Declaration, ParameterFile
from teacher.external.irace.r_rules import Translator
from teacher.external.irace.r_syntax import Call, Name, Tree, names_in
from teacher.external.irace.r_values import ARITHMETIC, as_text
from teacher.space import Categorical, Integer, Ordinal, Parameter, Real
from teacher.space.constraints import parents_first
from teacher.space.rules import Rule

_TOLERANCE = 1.5e-8  # irace's, for a bound that should have only so many digits
_ANYWHERE = (-math.inf, math.inf)


class Draft(NamedTuple):
    """A space that has no baseline yet: each default is a middle, or a first category."""

    genes: dict[str, Parameter]
    conditions: dict[str, str]
    forbidden: list[tuple[str, Rule]]  # each after its place


def draft_of(file: ParameterFile) -> Draft:
    declared = file.declarations
    translator = Translator({name: each.choices for name, each in declared.items()})
    parents = {name: [*names_in(Call("c", each.bounds))] for name, each in declared.items()}
    with errors_at(file.path):
        order = parents_first({n: parents[n] + names_in(d.condition) for n, d in declared.items()})
    genes: dict[str, Parameter] = {}
    conditions: dict[str, str] = {}
    for name in order:
        with errors_at(declared[name].place):
            genes[name] = _gene(declared[name], file.digits, translator, genes)
            # A parameter is inactive if its bounds read one that is.
            needs: list[Tree] = [_is_active(p) for p in parents[name] if p in conditions]
            needs += [declared[name].condition] * (declared[name].condition is not True)
            if needs:
                whole = Call("&", tuple(needs)) if needs[1:] else needs[0]
                conditions[name] = Rule(translator.rule(whole), genes).text
    forbidden = []
    for place, tree in file.forbidden:
        with errors_at(place):
            forbidden.append((place, Rule(translator.rule(tree), genes)))
    return Draft({name: genes[name] for name in declared}, conditions, forbidden)


def _is_active(name: str) -> Tree:
    return Call("!", (Call("is.na", (Name(name),)),))


def _gene(
    declared: Declaration, digits: int, translator: Translator, earlier: Mapping[str, Parameter]
) -> Parameter:
    if choices := declared.choices:
        if declared.kind == "c":
            return Categorical(choices, default=choices[0])
        return Ordinal(choices, default=choices[(len(choices) - 1) // 2])
    is_whole = declared.kind == "i"
    # irace 3 took bounds with more places than `digits`, and they show what precision is wanted.
    constants = [bound for bound in declared.bounds if isinstance(bound, float)]
    fitting = (n for n in range(digits, MOST_DIGITS) if all(_has_digits(b, n) for b in constants))
    digits = next(fitting, MOST_DIGITS)
    places = 0 if is_whole else digits
    options: dict[str, Any] = {"log": declared.is_log}
    if not is_whole and digits < MOST_DIGITS:
        options["digits"] = digits
    ends = []
    for side, (option, bound) in enumerate(
        zip(("at_least", "at_most"), declared.bounds, strict=True)
    ):
        if isinstance(bound, float):
            ends.append(_constant_bound(bound, places))
        else:
            bound = Call("trunc", (bound,)) if is_whole else bound
            options[option] = translator.rule(bound)
            ends.append(_outward(_span(bound, earlier)[side], side, places))
    low, high = ends
    if low > high or (low == high and all(isinstance(b, float) for b in declared.bounds)):
        raise InputError(f"the lower bound {as_text(low)} must be below the upper, {as_text(high)}")
    if declared.is_log and low <= 0:
        raise InputError(f"a log scale needs bounds above 0, not {as_text(low)}")
    kind: Any = Integer if is_whole else Real
    middle = kind(low, high, default=low, **options).values_at(np.array([0.5]))[0]
    return kind(low, high, default=middle, **options)


def _constant_bound(bound: float, places: int) -> float:
    if not math.isfinite(bound):
        raise InputError(f"a bound must be finite, not {as_text(bound)}")
    if places == MOST_DIGITS:
        return bound
    if not _has_digits(bound, places):
        raise InputError(f"an integer's bound must be whole, not {as_text(bound)}")
    return round(bound, places)


def _has_digits(number: float, places: int) -> bool:
    rounded = round(number, places)
    return bool(rounded) == bool(number) and abs(rounded - number) <= _TOLERANCE * max(
        1, abs(number)
    )


def _outward(end: float, side: int, places: int) -> float:
    if not math.isfinite(end * 10**places):
        raise InputError("a bound has no limit, as it can divide by 0; limit it with min or max")
    return (math.floor, math.ceil)[side](round(end * 10**places, 6)) / 10**places


def _span(tree: Tree, genes: Mapping[str, Parameter]) -> tuple[float, float]:
    """A range that holds every value of a dependent bound, by interval arithmetic."""
    match tree:
        case Name(name):
            if not isinstance(gene := genes.get(name), Real):
                raise InputError(f"a bound can read only integer and real parameters, not {name}")
            return float(gene.low), float(gene.high)
        case Call("min" | "max" as function, parts):
            lows, highs = zip(*(_span(part, genes) for part in parts), strict=True)
            return ARITHMETIC[function](*lows), ARITHMETIC[function](*highs)
        case Call("%%", (_, divisor)):
            low, high = _span(divisor, genes)
            return min(low, 0), max(high, 0)
        case Call(
            "+" | "-" | "*" | "/" | "round" | "floor" | "ceiling" | "trunc" as function, parts
        ):
            spans = [_span(part, genes) for part in parts]
            if function == "/" and spans[1][0] <= 0 <= spans[1][1]:
                return _ANYWHERE
            corners = [float(ARITHMETIC[function](*each)) for each in itertools.product(*spans)]
            return _ANYWHERE if any(map(math.isnan, corners)) else (min(corners), max(corners))
        case float() | int():
            return float(tree), float(tree)
    raise InputError("a bound can use + - * / %% min max round floor ceiling and trunc")
