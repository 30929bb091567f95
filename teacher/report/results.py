"""The tables of `evaluate` and `compare`, as text and LaTeX."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

from teacher.formula.latex import escape
from teacher.report.bound_text import limit, ratio
from teacher.report.findings import duel_cells
from teacher.report.formatting import Rows, layout, lines, number, paragraphs

if TYPE_CHECKING:
    from teacher.analysis.comparing import Comparison
    from teacher.analysis.evaluating import Evaluation

_MARKS = {"better": "+", "worse": "-"}
_MOST_ROWS, _MOST_COLUMNS = 40, 12


def describe_evaluation(evaluation: "Evaluation") -> str:
    def cell(row: dict[str, Any], is_best: bool) -> str:
        return f"{_mean_and_sd(row)} {_MARKS.get(row['verdict'], ' ')}"

    rows = [row for part in _parts(evaluation, cell, str) for row in part]
    others = (layout(table, left=2) for table in _other_tables(evaluation, cell))
    return paragraphs(layout(rows), *others, lines([_legend(evaluation), *evaluation.notes]))


def evaluation_latex(evaluation: "Evaluation") -> str:
    def cell(row: dict[str, Any], is_best: bool) -> str:
        text, mark = _with_minus(_mean_and_sd(row)), _MARKS.get(row["verdict"])
        return (rf"\textbf{{{text}}}" if is_best else text) + (f"$^{mark}$" if mark else "")

    source = [f"% {line}" for line in lines([_legend(evaluation), *evaluation.notes]).splitlines()]
    source += [rf"\begin{{tabular}}{{lr{'r' * len(evaluation.overall)}}}", r"\hline"]
    header, body, footer = _parts(evaluation, cell, escape)
    footer = [list(map(_with_minus, row)) for row in footer]
    for part in (header, body, footer):
        source += [*(" & ".join(row) + r" \\" for row in part), r"\hline"]
    return "\n".join([*source, r"\end{tabular}", ""])


def describe_comparison(comparison: "Comparison") -> str:
    """The best heuristics only, and no subdomains if there are too many to read."""
    names, pwin = list(comparison.mean_pwin), comparison.pwin
    shown = list(pwin) if len(pwin) <= _MOST_COLUMNS else []
    rows = [["heuristic", "mean Pwin", *shown]]
    for name in names[:_MOST_ROWS]:
        figures = [comparison.mean_pwin[name], *(pwin[subdomain][name] for subdomain in shown)]
        rows.append([name, *("-" if p is None else f"{p:.4f}" for p in figures)])
    is_cut = len(names) > _MOST_ROWS or not shown
    cut = f"Of {len(names):,} heuristics in {len(pwin):,} subdomains; --json has every figure."
    method = "paired by case" if comparison.paired else "unpaired, Eq. 2"
    ending = f"Best by mean Pwin ({method}): {comparison.best}"
    return paragraphs(layout(rows), lines([*[cut] * is_cut, *comparison.notes, ending]))


def _parts(
    evaluation: "Evaluation",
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
    titles = ("wins/ties/losses", "scaled gain (95%)", "p (Holm)")
    columns = zip(*map(duel_cells, overall[1:]), strict=True)
    footer += [[title, "", "", *cells] for title, cells in zip(titles, columns, strict=False)]
    footer += [[title, "", *cells] for title, cells in _tallies(evaluation).items()]
    return [["subdomain", "n", *(name(row["heuristic"]) for row in overall)]], body, footer


def _tallies(evaluation: "Evaluation") -> dict[str, list[str]]:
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


def _has_best(evaluation: "Evaluation") -> bool:
    return any(row["seeds"] > 1 for row in evaluation.best)


def _other_tables(
    evaluation: "Evaluation", cell: Callable[[dict[str, Any], bool], str]
) -> Iterator[Rows]:
    names = [row["heuristic"] for row in evaluation.overall]
    if _has_best(evaluation):
        homes = groupby(evaluation.best, lambda row: (row["subdomain"], str(row["seeds"])))
        body = [
            [*key, *(cell(row, False).replace(" (-)", "") for row in rows)] for key, rows in homes
        ]
        yield [["subdomain", "best of", *names], *body]
    if evaluation.measures:
        table = [["subdomain", "mean, and ratio (95%)", *names]]
        for key, rows in groupby(evaluation.measures, lambda r: (r["subdomain"], r["measure"])):
            cells = {row["heuristic"]: _measure_cell(row, names[0]) for row in rows}
            table.append([*key, *(cells.get(name, "-") for name in names)])
        yield table


def _measure_cell(row: dict[str, Any], first: str) -> str:
    relative = ratio(row["ratio"], row["ratio_low"], row["ratio_high"])
    return number(row["mean"]) + f", {relative}" * (row["heuristic"] != first)


def _mean_and_sd(row: dict[str, Any]) -> str:
    troubles = [f"{row[s]} {s}" for s in ("censored", "unsolved", "failed") if row[s]]
    return f"{number(row['mean'])} ({number(row['sd'])})" + "".join(f" [{t}]" for t in troubles)


def _with_minus(figures: str) -> str:
    return escape(figures).replace("-", "$-$")


def _legend(evaluation: "Evaluation") -> str:
    return (
        f"Mean (sd), {'higher' if evaluation.maximize else 'lower'} being better. + and - mark "
        f"better and worse than {evaluation.overall[0]['heuristic']} by a paired t-test at 5%."
    )
