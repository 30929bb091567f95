"""What `evaluate` returns, and its tables as text and LaTeX."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from teacher.analysis.duels import duel_cells
from teacher.errors import brief
from teacher.formatting import Rows, layout, lines, number, paragraphs
from teacher.formula.latex import escape
from teacher.results.display.bounds import limit
from teacher.results.gains import Scale
from teacher.results.tables import Grid, Table

_MARKS = {"better": "+", "worse": "-"}
_OBJECTIONS = {
    "harm": "is clearly and badly worse in {where}",
    "suspect": "seems much worse in {where}",
    "failures": "gives no result more often than {first}",
    "noise": "is not shown to gain enough to matter",
    "small_gain": "gains too little to matter",
}


@dataclass(frozen=True)
class Evaluation:
    """Tests, gains, wins and ties are against the first heuristic; bounds, against the baseline."""

    table: Table  # a row for each subdomain and heuristic
    overall: Table  # a row for each heuristic; its p-value is adjusted by Holm's method
    runs: Table  # a row for each run, with the columns that `compare` reads
    notes: list[str]  # what limits the comparison, such as instances that were learned on
    scale: Scale  # how gains are put in words
    best: Table  # like `table`, of the best among the `seeds` runs of each case or instance
    measures: Table  # a row for each subdomain, other measure and heuristic
    bounds: Table  # a row for each heuristic and bound, with a row for each subdomain in it
    tally: Table  # subdomains won, tied and lost: by mean, by best, and by each measure's mean

    @property
    def maximize(self) -> bool:
        """Whether higher values are better."""
        return self.scale.maximize

    @property
    def pwin(self) -> Grid:
        """For each subdomain, each heuristic's paired Pwin."""
        grid = Grid()
        for row in self.table:
            grid.setdefault(row["subdomain"], {})[row["heuristic"]] = row["pwin"]
        return grid

    def to_pandas(self) -> Any:
        """`table` as a DataFrame. It needs pandas."""
        return self.table.to_pandas()

    def latex(self) -> str:
        """A `tabular` that needs no package."""
        source = [f"% {line}" for line in lines(_notes(self)).splitlines()]
        source += [rf"\begin{{tabular}}{{lr{'r' * len(self.overall)}}}", r"\hline"]
        header, body, footer = _parts(self, _latex_cell, escape)
        footer = [list(map(_with_minus, row)) for row in footer]
        for part in (header, body, footer):
            source += [*(" & ".join(row) + r" \\" for row in part), r"\hline"]
        return "\n".join([*source, r"\end{tabular}", ""])

    def __str__(self) -> str:
        rows = [row for part in _parts(self, _text_cell, str) for row in part]
        others = (layout(table, left=2) for table in _other_tables(self))
        return paragraphs(layout(rows), *others, lines(_notes(self)))


def _text_cell(row: dict[str, Any], is_best: bool = False) -> str:
    return f"{_mean_and_sd(row)} {_MARKS.get(row['verdict'], ' ')}"


def _latex_cell(row: dict[str, Any], is_best: bool) -> str:
    text, mark = _with_minus(_mean_and_sd(row)), _MARKS.get(row["verdict"])
    return (rf"\textbf{{{text}}}" if is_best else text) + (f"$^{mark}$" if mark else "")


def _parts(
    evaluation: Evaluation,
    cell: Callable[[dict[str, Any], bool], str],
    name: Callable[[str], str],
) -> tuple[Rows, Rows, Rows]:
    """The header, a row for each subdomain, and the rows over all of them."""
    overall, body = evaluation.overall, []
    for subdomain, group in groupby(evaluation.table, lambda row: row["subdomain"]):
        rows = list(group)
        means = [row["mean"] for row in rows if not row["failed"] + row["unsolved"]]
        best = (max if evaluation.maximize else min)(means, default=float("nan"))
        body.append(
            [name(subdomain), str(rows[0]["n"]), *(cell(r, r["mean"] == best) for r in rows)]
        )
    footer = [["mean Pwin", "", *(f"{row['pwin']:.3f}" for row in overall)]]
    titles = ("wins/ties/losses", "gain (95%)", "p (Holm)", "verdict")
    duels = ([*duel_cells(row, evaluation.scale), row["verdict"]] for row in overall[1:])
    columns = zip(*duels, strict=True)
    footer += [[title, "", "", *cells] for title, cells in zip(titles, columns, strict=False)]
    footer += [[title, "", *cells] for title, cells in _tallies(evaluation).items()]
    return [["subdomain", "n", *(name(row["heuristic"]) for row in overall)]], body, footer


def _tallies(evaluation: Evaluation) -> dict[str, list[str]]:
    """Rows under the table, if it has more to say than the mean of one measure."""
    names, found = [row["heuristic"] for row in evaluation.overall], {}
    has_best = _has_best(evaluation)
    for row in evaluation.tally:
        is_telling = has_best or (row["by"] == "mean" and evaluation.measures)
        if is_telling and row["heuristic"] != names[0]:
            title = f"subdomains by {row['by']} {row['measure'] or ''}".strip()
            found[title, row["heuristic"]] = f"{row['wins']}/{row['ties']}/{row['losses']}"
    found |= {(f"bound {limit(r)}", r["heuristic"]): r["status"] for r in evaluation.bounds}
    return {title: [found.get((title, name), "") for name in names] for title, _ in found}


def _has_best(evaluation: Evaluation) -> bool:
    return any(row["seeds"] > 1 for row in evaluation.best)


def _other_tables(evaluation: Evaluation) -> Iterator[Rows]:
    names = [row["heuristic"] for row in evaluation.overall]
    if _has_best(evaluation):
        homes = groupby(evaluation.best, lambda row: (row["subdomain"], str(row["seeds"])))
        body = [[*key, *(_text_cell(r).replace(" (-)", "") for r in rows)] for key, rows in homes]
        yield [["subdomain", "best of", *names], *body]
    if evaluation.measures:
        table = [["subdomain", "mean, and change (95%)", *names]]
        for key, rows in groupby(evaluation.measures, lambda r: (r["subdomain"], r["measure"])):
            cells = {row["heuristic"]: _measure_cell(row, names[0]) for row in rows}
            table.append([*key, *(cells.get(name, "-") for name in names)])
        yield table


def _measure_cell(row: dict[str, Any], first: str) -> str:
    relative = Scale(row["maximize"]).gain(row)
    return number(row["mean"]) + f", {relative}" * (row["heuristic"] != first)


def _mean_and_sd(row: dict[str, Any]) -> str:
    troubles = [f"{row[s]} {s}" for s in ("censored", "unsolved", "failed") if row[s]]
    return f"{number(row['mean'])} ({number(row['sd'])})" + "".join(f" [{t}]" for t in troubles)


def _with_minus(figures: str) -> str:
    return escape(figures).replace("-", "$-$")


def _notes(evaluation: Evaluation) -> Iterator[str]:
    first = evaluation.overall[0]["heuristic"]
    yield (
        f"Mean (sd), {'higher' if evaluation.maximize else 'lower'} being better. + and - "
        f"mark better and worse than {first} by a paired t-test at 5%."
    )
    for row in evaluation.overall[1:]:
        if objection := _OBJECTIONS.get(row["reason"]):
            yield f"{row['heuristic']} {objection.format(where=brief(row['where']), first=first)}."
    yield from evaluation.notes
