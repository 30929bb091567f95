"""Initial configurations, and the baseline: the first of them, or what stands in for it."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from teacher.errors import InputError, brief, errors_at, unknown
from teacher.external.irace.genes import Draft, draft_of
from teacher.external.irace.parameters import ParameterFile
from teacher.external.words import number_in
from teacher.files import read_text
from teacher.space import Parameter, Space
from teacher.space.constraints import Constraints
from teacher.space.genes import Choice

_INACTIVE = ("NA", "<NA>")
_TRIES = 10_000
_NO_BASELINE = "There is no initial configuration, so no true baseline. What stands in for it is "


class Start(NamedTuple):
    space: Space
    rivals: dict[str, dict[str, Any]]  # the initial configurations after the first, by name
    notes: list[str]


def start_of(parameters: ParameterFile, configurations: Path | None = None) -> Start:
    draft, notes = draft_of(parameters), list[str]()
    allowed = {}
    seen: dict[tuple[Any, ...], str] = {}
    rows = _rows(configurations, draft) if configurations else ()
    for number, (place, values) in enumerate(rows, start=1):
        if against := next((line for line, rule in draft.forbidden if rule.holds(values)), None):
            notes.append(f"The configuration at {place} is dropped, as {against} forbids it.")
        elif (earlier := seen.setdefault(tuple(values.items()), place)) != place:
            notes.append(f"The configuration at {place} is dropped, as it repeats {earlier}.")
        else:
            allowed[f"configuration-{number}"] = values
    forbidden = [rule.text for _, rule in draft.forbidden]
    if allowed:
        baseline = allowed.pop(first := next(iter(allowed)))
        notes.append(f"The baseline is {first.replace('-', ' ')} of {configurations}.")
        if allowed:
            notes.append(f"The search also starts from {brief(allowed, 5)}.")
    else:
        with errors_at(parameters.path):
            baseline, what = _stand_in(draft, Constraints(draft.genes, draft.conditions, forbidden))
        notes.append(f"{_NO_BASELINE}{what}; set configurationsFile to be compared with your own.")
    genes = {
        name: type(gene)(**gene.arguments() | {"default": baseline.get(name, gene.default)})
        for name, gene in draft.genes.items()
    }
    return Start(Space(genes, conditions=draft.conditions, forbidden=forbidden), allowed, notes)


def _stand_in(draft: Draft, constraints: Constraints) -> tuple[dict[str, Any], str]:
    values = {name: gene.default for name, gene in draft.genes.items()}
    if constraints.repair(values):
        return values, "the middle of each range and the first of each set of categories"
    rng = np.random.RandomState(0)  # its stream is frozen, so a study resumes under any numpy
    columns = [gene.values_at(rng.random(_TRIES)) for gene in draft.genes.values()]
    for row in zip(*columns, strict=True):
        if constraints.repair(values := dict(zip(draft.genes, row, strict=True))):
            return values, "a fixed random configuration, as the middle of the space is forbidden"
    raise InputError(f"the forbidden rules and the bounds allow none of {_TRIES:,} configurations")


def _rows(path: Path, draft: Draft) -> Iterator[tuple[str, dict[str, Any]]]:
    """The active values of each row, checked against all but the forbidden rules."""
    table = _table(path)
    place, header = next(table, (str(path), []))
    with errors_at(place):
        _check_header(header, draft.genes)
    constraints = Constraints(draft.genes, draft.conditions, ())
    width = None
    for place, fields in table:
        with errors_at(place):
            width = width or len(header) + (len(fields) == len(header) + 1)  # with a row's label
            if len(fields) != width:
                raise InputError(f"expected {width} values, and found {len(fields)}")
            texts = dict(zip(header, fields[-len(header) :], strict=True))
            read = {name: _value(name, draft.genes[name], text) for name, text in texts.items()}
            given = {name: value for name, value in read.items() if value is not None}
            values = {name: given.get(name, gene.default) for name, gene in draft.genes.items()}
            constraints.enforce(values, given)
            for name in header:
                if name in values and name not in given:
                    raise InputError(f"{name} is active, so it cannot be {texts[name] or 'blank'}")
                if given.get(name, "") != "" and name not in values:
                    raise InputError(f"{name} is inactive, so it must be NA")
        yield place, values
    if not width:
        raise InputError(f"{path}: the header has no row of values below it")


def _table(path: Path) -> Iterator[tuple[str, list[str]]]:
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        lexer = shlex.shlex(line, posix=True)
        lexer.whitespace_split, lexer.escape = True, ""
        try:
            if fields := list(lexer):
                yield f"{path}:{number}", fields
        except ValueError:
            raise InputError(f"{path}:{number}: a quote is never closed") from None


def _check_header(header: list[str], genes: Mapping[str, Parameter]) -> None:
    if not header:
        raise InputError("the file is empty; it needs a header of parameter names, and a row")
    for name in header:
        if "," in name or ";" in name:
            raise InputError("blanks or tabs must separate the columns, not commas or semicolons")
        if name not in genes:
            raise unknown("parameter in the header:", name, genes)
    if len(set(header)) < len(header):
        raise InputError("the header names a parameter twice")
    tuned = (n for n, gene in genes.items() if not isinstance(gene, Choice) or gene.choices[1:])
    if missing := [name for name in tuned if name not in header]:
        raise InputError(f"the header lacks {brief(missing)}")


def _value(name: str, gene: Parameter, text: str) -> Any:
    """None for NA, which is also what R makes of any text where a number should be."""
    with errors_at(name):
        if isinstance(gene, Choice):
            is_missing = text in _INACTIVE or (not text and text not in gene.choices)
            return None if is_missing else gene.check(text)
        if (number := number_in(text)) is None:
            return None
        digits = gene.arguments().get("digits")
        return gene.check(number if digits is None else round(number, digits))
