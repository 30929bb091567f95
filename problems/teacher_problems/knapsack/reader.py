"""Knapsack files: the plain list of items, and Pisinger's csv of many instances."""

import re
from decimal import Decimal
from fractions import Fraction
from math import lcm
from pathlib import Path

import numpy as np

from teacher_problems.knapsack.items import Items
from teacher_problems.reading import LARGEST, Line, read_lines

MAX_ITEMS = 100_000
WORK_LIMIT = 2_000_000  # nodes times items: about ten milliseconds

Row = tuple[Line, list[str]]  # a line, with its profit and weight or its capacity


def read_items(path: Path) -> list[Items] | dict[str, Items]:
    lines = read_lines(path)
    starts = [i for i, line in enumerate(lines) if _is_pisinger_count(line)]
    if not starts:
        return [_plain(lines)]
    if starts[0] == 0:
        raise lines[0].error("the instance's name must come before its `n` line")
    named: dict[str, Items] = {}
    for start, end in zip(starts, [*starts[1:], len(lines) + 1], strict=True):
        name = " ".join(lines[start - 1].fields)
        if name in named:
            raise lines[start - 1].error(f"a second instance is named {name!r}")
        named[name] = _pisinger(lines[start : end - 1])
    return named


def _is_pisinger_count(line: Line) -> bool:
    return line.keyword == "n" and len(line.fields) == 2 and line.fields[1][0].isdigit()


def _plain(lines: list[Line]) -> Items:
    start = next((i for i, line in enumerate(lines) if _is_numbers(line)), None)
    if start is None:
        raise lines[0].error("not a knapsack instance: no line gives `items capacity`")
    header, *body = lines[start:]
    for line in lines[: start + 2]:
        if line.keyword in ("w", "weight", "weights") and len(line.fields) == 2:
            raise line.error("the columns must be `profit weight`; swap them")
    if body and body[0].keyword in ("p", "v", "profit", "profits", "value", "values"):
        body = body[1:]
    count_field, capacity = header.expect("items capacity")
    count = header.whole(count_field, "the number of items", 1, MAX_ITEMS)
    if len(body) == count + 1 and _is_packing(body[-1], count):
        body.pop()
    rows = [(line, line.expect("profit weight")) for line in body]
    return _items(header, count, (header, [capacity]), rows)


def _is_numbers(line: Line) -> bool:
    """A title may start with a number too."""
    return line.starts_with_number and not any(field.isalpha() for field in line.fields)


def _is_packing(line: Line, count: int) -> bool:
    return len(line.fields) == count and set(line.fields) <= {"0", "1"}


def _pisinger(lines: list[Line]) -> Items:
    header, *body = (line for line in lines if not line.keyword.startswith("--"))
    count = header.whole(header.fields[1], "the number of items", 1, MAX_ITEMS)
    if not body or body[0].keyword != "c":
        raise header.error("a line `c capacity` must follow this one")
    capacity = (body[0], body[0].expect("c capacity")[1:])
    rows: list[Row] = []
    for line in body[1:]:
        if line.keyword not in ("z", "time"):
            index, profit, weight, _ = line.expect("index profit weight packed")
            if line.whole(index, "the index") != len(rows) + 1:
                raise line.error(f"expected item {len(rows) + 1}, found item {index}")
            rows.append((line, [profit, weight]))
    return _items(header, count, capacity, rows)


def _items(header: Line, count: int, capacity: Row, rows: list[Row]) -> Items:
    if len(rows) != count:
        raise header.error(f"this line promises {count} items, but {len(rows)} follow")
    _refuse_grouping_points(capacity, rows)
    profits, profit_scale = _as_whole([line.number(p, "a profit", 0) for line, (p, _) in rows])
    weights, weight_scale = _as_whole([line.number(w, "a weight", 0) for line, (_, w) in rows])
    if max(sum(profits), sum(weights)) > LARGEST:
        raise header.error("the numbers have too many digits to add up exactly; round them")
    line, [field] = capacity
    room = min(int(Fraction(line.number(field, "the capacity", 0)) * weight_scale), sum(weights))
    arrays = np.array(profits, np.int64), np.array(weights, np.int64)
    return Items(*arrays, room, WORK_LIMIT // count, profit_scale)


def _refuse_grouping_points(capacity: Row, rows: list[Row]) -> None:
    """Among 582 and 194, a spreadsheet's 1.020 may well mean 1020."""
    pointed = [(line, x) for line, fields in (capacity, *rows) for x in fields if "." in x]
    has_whole = any(x.isdigit() for _, fields in rows for x in fields)
    if pointed and has_whole and all(re.fullmatch(r"[1-9]\d?\d?\.\d{3}", x) for _, x in pointed):
        line, x = pointed[0]
        raise line.error(f"{x} is ambiguous: write {x.replace('.', '')}, or {x}0 for a fraction")


def _as_whole(numbers: list[Decimal]) -> tuple[list[int], int]:
    """The numbers times the least factor that makes them all whole, and that factor."""
    ratios = [number.as_integer_ratio() for number in numbers]
    scale = lcm(*(below for _, below in ratios))
    return [above * scale // below for above, below in ratios], scale
