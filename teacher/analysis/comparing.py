"""The Pwin table and the pick for results made anywhere."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from teacher.analysis.columns import is_high_good, key
from teacher.analysis.sheets import Reading, Sheet, is_total, read_sheet
from teacher.errors import InputError, brief
from teacher.formatting import layout, lines, paragraphs
from teacher.results.tables import Grid
from teacher.stats.choice import mean_pwin, reweighted
from teacher.stats.probability import paired_pwin, pwin

_MOST_ROWS, _MOST_COLUMNS = 40, 12
_WAY_OUT = "or use what there is with --skip-missing (skip_missing=True in Python)"


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns."""

    best: str  # the heuristic with the highest mean Pwin
    pwin: Grid  # for each subdomain, each heuristic's
    mean_pwin: dict[str, float]  # the best first
    paired: list[str]  # the subdomains in which results were paired by case
    notes: list[str]  # whatever was left out or assumed

    def plain(self) -> dict[str, Any]:
        """What `--json` prints."""
        return dict(vars(self))

    def to_pandas(self) -> Any:
        """`pwin` as a DataFrame. It needs pandas."""
        return self.pwin.to_pandas()

    def __str__(self) -> str:
        """The best heuristics only, and no subdomains if there are too many to read."""
        names, pwin = list(self.mean_pwin), self.pwin
        shown = list(pwin) if len(pwin) <= _MOST_COLUMNS else []
        rows = [["heuristic", "mean Pwin", *shown]]
        for name in names[:_MOST_ROWS]:
            figures = [self.mean_pwin[name], *(pwin[subdomain][name] for subdomain in shown)]
            rows.append([name, *("-" if p is None else f"{p:.4f}" for p in figures)])
        is_cut = len(names) > _MOST_ROWS or not shown
        cut = f"Of {len(names):,} heuristics in {len(pwin):,} subdomains; --json has every figure."
        method = "paired by case" if self.paired else "unpaired, Eq. 2"
        ending = f"Best by mean Pwin ({method}): {self.best}"
        return paragraphs(layout(rows), lines([*[cut] * is_cut, *self.notes, ending]))


def compare(
    table: Any,
    *,
    maximize: bool | None = None,
    weights: Mapping[str, float] | None = None,
    decimal: str | None = None,
    skip_missing: bool = False,
    heuristic: str | Sequence[str] = (),
    subdomain: str | Sequence[str] = (),
    case: str | Sequence[str] = (),
    value: str | None = None,
    ignore: str | Sequence[str] = (),
    where: Mapping[str, Any] | None = None,
) -> Comparison:
    """Pwin in each subdomain, and the heuristic with the highest mean Pwin (Eq. 3).

    Parameters
    ----------
    table
        A CSV file, a DataFrame or rows as dicts, with a row for each result.
        With a case column, results are paired; without one, this is Eq. 2 as published.
    maximize
        By default only if the values have a title such as accuracy or reward.
    weights
        By subdomain; the others weigh 1.
    decimal
        "." or ",", for a file whose numbers could be read either way.
    skip_missing
        Accept blank values, and heuristics that are absent from a subdomain.
    heuristic, subdomain, case, value
        The titles of those columns, if they are not the usual ones.
    ignore
        Columns whose rows may be pooled.
    where
        By title, the cells that a row must have, such as `{"metric": "error"}`.
    """
    roles = {"heuristic": heuristic, "subdomain": subdomain, "case": case, "value": value or ()}
    named = {
        role: [titles] if isinstance(titles, str) else list(titles)
        for role, titles in (roles | {"ignore": ignore}).items()
    }
    sheet = read_sheet(table, Reading(named, where or {}, decimal))
    if maximize is None:
        maximize = any(map(is_high_good, [sheet.measure, *map(str, (where or {}).values())]))
        if maximize or key(sheet.measure)[:5] != "value":
            sheet.notes.append(f"{'Higher' if maximize else 'Lower'} values are taken as better.")
    return _compared(sheet, maximize, weights, skip_missing)


def _compared(
    sheet: Sheet, maximize: bool, weights: Mapping[str, float] | None, skip_missing: bool
) -> Comparison:
    names = list(dict.fromkeys(sheet.heuristics))
    entries: dict[str, list[int]] = defaultdict(list)
    for entry, (subdomain, value) in enumerate(zip(sheet.subdomains, sheet.values, strict=True)):
        if value is not None:
            entries[subdomain].append(entry)
        elif not skip_missing:
            raise InputError(f"{sheet.where(entry)}: the value is missing; fill it in, {_WAY_OUT}")
    if not entries:
        raise InputError(f"{sheet.where(0)}: every value is missing")
    row_of = {name: row for row, name in enumerate(names)}
    rows, values = np.array([row_of[n] for n in sheet.heuristics]), np.array(sheet.values, float)
    pwins = np.full((len(names), len(entries)), np.nan)
    doubts: dict[str, list[str]] = defaultdict(list)
    for column, (subdomain, own) in enumerate(entries.items()):
        present, local, counts = np.unique(rows[own], return_inverse=True, return_counts=True)
        if len(present) < len(names) and not skip_missing:
            absent = brief(names[row] for row in np.setdiff1d(range(len(names)), present))
            raise InputError(
                f"{sheet.where(own[0])}: subdomain {subdomain!r} has no result for {absent}; check "
                f"the spelling, add the results, {_WAY_OUT}"
            )
        grid = _by_case(sheet, own, local, values[own])
        if grid is not None and _can_pair(grid):
            pwins[present, column] = paired_pwin(grid, maximize=maximize)
            kinds = ["paired"] + ["ragged"] * bool(np.isnan(grid).any())
        else:
            pwins[present, column] = _eq2(local, values[own], counts, maximize)
            kinds = ["unpaired"] * (grid is not None and grid.shape[1] > 1)
        kinds += ["absent"] * (len(present) < len(names)) + ["single"] * bool(counts.min() == 1)
        for kind in kinds:
            doubts[kind].append(subdomain)
    means = mean_pwin(pwins, reweighted(dict.fromkeys(entries, 1.0), weights))
    ranked = {names[row]: float(means[row]) for row in np.argsort(-means, kind="stable")}
    cells = np.where(np.isnan(pwins), None, pwins).T.tolist()  # type: ignore[call-overload]
    found = Grid({s: dict(zip(names, p, strict=True)) for s, p in zip(entries, cells, strict=True)})
    notes = list(_notes(sheet, doubts, ranked))
    return Comparison(next(iter(ranked)), found, ranked, doubts["paired"], notes)


def _by_case(
    sheet: Sheet, entries: list[int], rows: np.ndarray, values: np.ndarray
) -> np.ndarray | None:
    """A subdomain's values with a row for each heuristic and a column for each case."""
    if sheet.cases is None:
        return None
    column_of: dict[str, int] = {}
    columns = [column_of.setdefault(sheet.cases[entry], len(column_of)) for entry in entries]
    grid = np.full((rows.max() + 1, len(column_of)), np.nan)
    grid[rows, columns] = values
    if np.isfinite(grid).sum() < len(entries):
        first: dict[tuple[str, str], int] = {}
        for entry in entries:
            heuristic, case = cell = sheet.heuristics[entry], sheet.cases[entry]
            if first.setdefault(cell, entry) != entry:
                raise InputError(
                    f"{sheet.where(entry)}: {heuristic} has case {case!r} twice in subdomain "
                    f"{sheet.subdomains[entry]!r} (first at {sheet.where(first[cell])}); delete a "
                    "copy, or give each repeat a case of its own, such as instance and seed"
                )
    return grid


def _can_pair(grid: np.ndarray) -> bool:
    """Whether every two heuristics share the two cases that a spread needs."""
    ran = np.isfinite(grid)
    if ran.all(axis=0).sum() >= 2:
        return True
    shared = ran[:, ran.sum(axis=0) > 1].astype(np.float32)
    return bool((shared @ shared.T).min() >= 2)


def _eq2(rows: np.ndarray, values: np.ndarray, counts: np.ndarray, maximize: bool) -> np.ndarray:
    # From each heuristic's own first value, so that equal results give exactly equal means.
    origins = values[np.unique(rows, return_index=True)[1]]
    means = origins + np.bincount(rows, values - origins[rows]) / counts
    scale = np.abs(values).max() or 1
    squares = np.bincount(rows, ((values - means[rows]) / scale) ** 2)
    return pwin(
        means / scale, np.sqrt(squares / np.maximum(counts - 1, 1)), counts, maximize=maximize
    )


def _notes(sheet: Sheet, doubts: dict[str, list[str]], ranked: dict[str, float]) -> Iterator[str]:
    yield from sheet.notes
    if missing := sheet.values.count(None):
        first = sheet.where(sheet.values.index(None))
        yield f"{missing:,} missing value(s) left out, the first at {first}."
    for kind, note in {
        "absent": "Some heuristics are absent, and count as Pwin 0.5, in",
        "ragged": "Some heuristics lack cases, so each two are compared on those they share, in",
        "unpaired": "Too few cases are shared to pair results, so Eq. 2 is used, in",
        "single": "Some heuristics have one result, which is taken to have no noise, in",
    }.items():
        if doubts[kind]:
            yield f"{note}: {brief(doubts[kind])}."
    for what, column in (("Heuristics", sheet.heuristics), ("Subdomains", sheet.subdomains)):
        spellings: dict[str, list[str]] = defaultdict(list)
        for name in dict.fromkeys(column):
            spellings["".join(name.casefold().split())].append(name)
        if alike := [" and ".join(names) for names in spellings.values() if len(names) > 1]:
            yield f"{what} that differ only in case or spaces are kept apart: {brief(alike)}."
    if totals := sorted(filter(is_total, {*sheet.subdomains, *(sheet.cases or ())})):
        yield f"Counted as results, though named like totals: {brief(totals)}."
    top = max(ranked.values())
    if len(level := [name for name, mean in ranked.items() if mean > top - 1e-12]) > 1:
        yield f"Level at the top: {brief(level)}."
