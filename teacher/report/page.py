"""The report: one HTML file that needs no network and runs no script."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from teacher.analysis import stored
from teacher.analysis.ablation import Ablation
from teacher.analysis.duels import duel_cells
from teacher.formatting import Rows, assignments
from teacher.formula.tree import subtrees
from teacher.report import plots
from teacher.report.about import about_rows
from teacher.report.figures import image
from teacher.report.plots.heuristics import MOST_TYPESET, leaves, shown_levels
from teacher.report.plots.style import MOST_LABELS
from teacher.results.display.notebook import result_fields, templates
from teacher.results.study import Study
from teacher.results.tables import Table
from teacher.stats.choice import mean_pwin

_WIDE, _SMALL = 9.0, (3.0, 2.1)  # inches
_MOST_PANELS = 12
_MOST_MEASURES = 3


def html_report(study: Study, *, ablation: Ablation | None = None) -> str:
    """The report as one page of HTML, with the result of `ablate` if it is given."""
    fields = result_fields(study) | _pick(study) | _evidence(study) | _learning(study)
    fields["about"] = about_rows(study)
    fields["trade_offs"] = {
        name: image(partial(plots.front, study, against=name), 6, 4.2)
        for name in (study.setup.trade_offs if study.front_table else ())
    }
    fields["ablation"] = ablation and {
        "sentence": ablation.sentence(),
        "rows": ablation.rows(),
        "image": image(partial(plots.ablation, ablation), _WIDE, 1.2 + 0.4 * len(ablation.table)),
    }
    return templates().get_template("report.html").render(fields)


def _pick(study: Study) -> dict[str, Any]:
    count = len(study.setup.space.parameters)
    return {
        "pool_size": len(study.pool),
        "formulas": list(_formulas(study)),
        "parameters": count and image(partial(plots.parameters, study), _WIDE, 0.6 + 0.33 * count),
    }


def _formulas(study: Study) -> Iterator[dict[str, Any]]:
    """Each formula of the pick, and its images."""
    formulas = study.pick.formulas
    for gene, expression in formulas.items():
        both = [h[gene].tree for h in (study.pick, study.baseline) if gene in h]
        read = {node for root in both for _, node in subtrees(root)}
        variables = [name for name in expression.formula.variables if name in read]
        shown = variables[: max(3, _MOST_PANELS // len(formulas))]
        if not len(stored.sampled_inputs(study, gene)):
            shown = []
        levels = shown_levels(expression.tree)
        width = max(2.0, 0.75 * leaves(expression.tree, levels))
        # Matplotlib's fonts for mathematics have Latin, Greek and Cyrillic letters only.
        can_typeset = expression.size <= MOST_TYPESET and max(str(expression)) < "\u0460"
        typeset = partial(plots.formula, expression)
        response = partial(plots.response, study, gene=gene)
        yield {
            "gene": gene,
            "text": str(expression),
            "typeset": can_typeset and image(typeset, 1, 0.3, outlined=True),
            "tree": image(partial(plots.tree, expression), width, 0.2 + 0.45 * levels),
            "responses": {v: image(partial(response, variable=v), *_SMALL) for v in shown},
            "unused": [name for name in expression.formula.variables if name not in read],
        }


def _evidence(study: Study) -> dict[str, Any]:
    fields: dict[str, Any] = dict.fromkeys(["gains", "rivals", "pwin", "sizes"])
    if rows := len(study.validation):
        height = 6 if rows > MOST_LABELS else 1.4 + 0.24 * rows
        fields["gains"] = image(partial(plots.gains, study), _WIDE, height)
        fields["instances"] = image(partial(plots.instances, study), 5.6, 5)
        fields["rivals"] = _duel_rows(study, stored.wins_and_ties(study), "rival")
        by_subdomain = stored.wins_and_ties(study, by_subdomain=True)
        fields["rivals_in_detail"] = _duel_rows(study, by_subdomain, "rival", "subdomain")
    changed = (row["measure"] for row in stored.measure_changes(study) if row["change"])
    others = [name for name in dict.fromkeys(changed) if name != study.setup.objective]
    fields["measures"] = {
        m: image(partial(plots.measures, study, measure=m), 6, 4.2) for m in others[:_MOST_MEASURES]
    }
    if len(study.pool) > 1:
        fields |= {"pwin": image(partial(plots.pwin, study), _WIDE, 3.8), "pool": _pool_rows(study)}
        if study.setup.space.formulas:
            fields["sizes"] = image(partial(plots.sizes, study), _WIDE, 3.4)
            fields["shortest"] = _shortest(study)
    return fields


def _duel_rows(study: Study, table: Table, *keys: str) -> Rows:
    rows = [[*(row[key] for key in keys), *duel_cells(row, study.scale)] for row in table]
    return [[*keys, "wins/ties/losses", "the pick's gain (95%)", "p"], *rows]


def _shortest(study: Study) -> str:
    if (row := stored.shortest_as_good(stored.sizes(study))) is None:
        return "No shorter formula in the pool was shown to be as good as the pick."
    return (
        f"The shortest that the race cannot tell from the pick is {row['heuristic']}, of size "
        f"{row['size']}: {assignments(study.pool[row['heuristic']])}. It has not been validated. "
        f"The pick against it: {study.scale.gain(row['pick_against_it'], '95% interval: ')}."
    )


def _learning(study: Study) -> dict[str, Any]:
    homes = [study.setup.subdomains[index].name for index in study.setup.learning]
    panels = homes if len(homes) <= _MOST_PANELS else []
    specialists = [[name, assignments(h)] for name, h in study.specialists.items()]
    return {
        "progress": None if panels else image(partial(plots.progress, study), _WIDE, 3.6),
        "panels": {n: image(partial(plots.progress, study, subdomain=n), *_SMALL) for n in panels},
        "specialists": specialists and [["subdomain", "specialist"], *specialists],
        "failures": _failure_rows(study),
        "traceback": "".join(*study.database.runs("error", status="failed", limit=1) or [()]),
    }


def _pool_rows(study: Study) -> Rows:
    rows = study.generalize().table
    grids = study.measure_pwin
    table = [["name", "heuristic", "mean Pwin", *(f"in {name}" for name in grids), "cases"]]
    weights = study.setup.weights(study.setup.picking)
    for row in rows:
        name = row["heuristic"]
        others: list[Any] = [[column[name] for column in grid.values()] for grid in grids.values()]
        pwins = [row["mean_pwin"], *(mean_pwin([each], weights)[0] for each in others)]
        label = name + " (breaks a bound)" * row.get("breaks_a_bound", False)
        values = assignments(study.pool[name])
        table.append([label, values, *(f"{pwin:.3f}" for pwin in pwins), row["cases"]])
    return table


def _failure_rows(study: Study) -> Rows:
    counts, rows = study.database.counts("subdomain", "status"), []
    for index, subdomain in enumerate(study.setup.subdomains):
        troubles = [counts[index, status] for status in ("censored", "unsolved", "failed")]
        if any(troubles):
            total = counts[index, "finished"] + sum(troubles)
            rows.append([subdomain.name, *(f"{count:,}" for count in (total, *troubles))])
    return rows and [["subdomain", "runs", "censored", "unsolved", "failed"], *rows]
