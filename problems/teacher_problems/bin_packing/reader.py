"""Bin packing files of OR-Library and of BPPLIB. Items arrive in the order of the file."""

import math
from decimal import Decimal
from itertools import dropwhile
from pathlib import Path

import numpy as np

from teacher_problems.bin_packing.items import MAX_CAPACITY, Items
from teacher_problems.reading import Line, read_lines

MAX_ITEMS = 10**6
MAX_SCORES = 10**10  # items times distinct rooms: a minute or so


def read_items(path: Path) -> list[Items] | dict[str, Items]:
    """OR-Library's instances by name, or the one instance of any other file."""
    everything = read_lines(path)
    lines = list(dropwhile(lambda line: not line.starts_with_number, everything))  # a title
    if len(lines) < 2:
        raise everything[0].error("not a bin packing file: it lists no items")
    if len(lines[0].fields) > 1:
        return [_or_library_instance(lines[0], lines[1:])]
    if not lines[1].starts_with_number:
        return _or_library(lines[0], lines[1:])
    (count,), (capacity,) = lines[0].fields, lines[1].expect("capacity")
    return [_items(lines[0], count, lines[1], capacity, lines[2:])]


def _or_library(first: Line, lines: list[Line]) -> dict[str, Items]:
    """The number of instances; then for each a name, `capacity items best_known`, and the sizes."""
    stated = first.whole(first.fields[0], "the number of instances", 1)
    headers = [row for row in range(1, len(lines)) if _is_header(lines[row - 1], lines[row])]
    if headers[:1] != [1]:
        raise lines[0].error("expected a name here, and `capacity items best_known` below it")
    instances: dict[str, Items] = {}
    for header, following in zip(headers, [*headers[1:], len(lines) + 1], strict=True):
        name = " ".join(lines[header - 1].fields)
        if name in instances:
            raise lines[header - 1].error(f"two instances are named {name}")
        instances[name] = _or_library_instance(lines[header], lines[header + 1 : following - 1])
    if len(instances) != stated:
        raise first.error(f"this line promises {stated} instances, but there are {len(instances)}")
    return instances


def _is_header(previous: Line, line: Line) -> bool:
    return len(line.fields) > 1 and not previous.starts_with_number


def _or_library_instance(header: Line, body: list[Line]) -> Items:
    capacity, count, _ = header.expect("capacity items best_known")
    return _items(header, count, header, capacity, body)


def _items(
    count_line: Line, count_text: str, capacity_line: Line, capacity_text: str, body: list[Line]
) -> Items:
    """Decimal sizes are scaled to whole numbers, so that a bin is full exactly."""
    count = count_line.whole(count_text, "the number of items", 1, MAX_ITEMS)
    capacity = capacity_line.number(capacity_text, "the capacity", 0, MAX_CAPACITY)
    _check_work(count_line, count, capacity)
    sizes = []
    for line in body:
        for text in line.fields:
            sizes.append(line.number(text, "a size"))
            if not 0 < sizes[-1] <= capacity:
                raise line.error(f"a size must be above 0 and at most {capacity}, not {text}")
            if len(sizes) > count:
                raise line.error(f"line {count_line.position} promises only {count} items")
    if len(sizes) < count:
        raise count_line.error(f"this line promises {count} items, but {len(sizes)} follow")
    scale = math.lcm(*(number.as_integer_ratio()[1] for number in {capacity, *sizes}))
    if capacity * scale > MAX_CAPACITY:
        raise capacity_line.error(
            f"the sizes divide the capacity into over {MAX_CAPACITY:,} units; round them"
        )
    _check_work(count_line, count, capacity * scale)
    return Items(int(capacity * scale), np.array([int(size * scale) for size in sizes], np.int64))


def _check_work(line: Line, count: int, units: Decimal) -> None:
    if count * min(count, math.ceil(units)) > MAX_SCORES:
        raise line.error(
            f"items times units of capacity is past the limit of {MAX_SCORES:,}; round the sizes"
        )
