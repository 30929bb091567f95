"""Formulas over matrices, which have a row for each option.

A matrix is worked through column by column. A column has a number for each option, like any
variable, so every operator applies to it as it is, and a row reduction adds the columns up.
"""

from collections.abc import Sequence

from teacher.formula.operators import REDUCTIONS, ROW_REDUCTIONS
from teacher.formula.tree import Step


def sources(steps: Sequence[Step], matrices: Sequence[str]) -> list[frozenset[str]]:
    """For each step, the matrices whose entries it combines: none, if it gives a number."""
    found: list[frozenset[str]] = []
    for step in steps:
        if isinstance(step, tuple) and step[0] not in ROW_REDUCTIONS:
            found.append(frozenset().union(*(found[operand] for operand in step[1:])))
        else:
            found.append(frozenset([step] if isinstance(step, str) and step in matrices else []))
    return found


def looped(steps: Sequence[Step], matrices: Sequence[str]) -> Sequence[Step]:
    """The steps as they run, in which each row reduction ends a loop over the columns.

    A reduction becomes (name, operand, mask, first). The steps from `first` up to it are repeated
    for each column, and the step `mask` is NaN where an entry is missing.
    """
    if not matrices:
        return steps
    read, places = sources(steps, matrices), dict[int, int]()
    result: list[Step] = []
    for number, step in enumerate(steps):
        if read[number]:
            continue
        if isinstance(step, tuple) and step[0] in ROW_REDUCTIONS:
            result += _loop(steps[: number + 1], read, places, len(result))
        else:
            result.append(_moved(step, places))
        places[number] = len(result) - 1
    return result


def _loop(
    steps: Sequence[Step], read: list[frozenset[str]], outer: dict[int, int], first: int
) -> list[Step]:
    """The loop that the last step ends, to stand at `first`."""
    body: dict[Step, int] = {}

    def add(step: Step) -> int:
        return body.setdefault(step, first + len(body))

    def mask(number: int) -> int:
        total, *others = map(add, sorted(read[number]))
        for other in others:  # no sum of sizes is NaN, unless a part is
            total = add(("+", add(("abs", total)), add(("abs", other))))
        return total

    assert isinstance(steps[-1], tuple)
    name, operand = steps[-1]
    needed, places = {operand}, dict(outer)
    for number in range(operand, -1, -1):
        if number in needed and isinstance(step := steps[number], tuple):
            needed.update(each for each in step[1:] if read[each])
    for number in sorted(needed):
        step = _moved(steps[number], places)
        if isinstance(step, tuple) and (reduction := REDUCTIONS.get(step[0])):
            is_there = add(("==", mask(number), mask(number)))
            step = (step[0], add(("if", is_there, step[1], add(reduction.neutral))))
            if reduction.averages:
                step = ("/", add(step), add(("mean", is_there)))
        places[number] = add(step)
    end = (name, places[operand], mask(operand), first)
    return [*body, end]


def _moved(step: Step, places: dict[int, int]) -> Step:
    return (step[0], *map(places.__getitem__, step[1:])) if isinstance(step, tuple) else step
