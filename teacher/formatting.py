"""Numbers, names and tables as text."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

Rows = list[list[str]]  # the header first


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def printable(text: Any) -> str:
    """With control characters spelt out, so that a name cannot steer a terminal or break a line."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def gene_value(value: Any) -> str:
    """In quotes if it is blank, as the choice that leaves a flag out is."""
    return str(value) if str(value).strip() else f'"{value}"'


def assignments(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {gene_value(value)}" for name, value in values.items())


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def lines(sentences: Any) -> str:
    return "\n".join(map(printable, sentences))


def layout(rows: Sequence[Sequence[Any]], left: int = 1) -> str:
    """Rows in columns, the first `left` of them flush left."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def padded(index: int, cell: str) -> str:
        padding = " " * (widths[index] - _width(cell))
        return cell + padding if index < left else padding + cell

    return "\n".join("  ".join(map(padded, range(len(row)), row)).rstrip() for row in cells)


def _width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(c) in "WF" for c in text)
