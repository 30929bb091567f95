"""What the analyses of a study found, as sentences and rows of text."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from teacher.errors import brief
from teacher.report.formatting import (
    Rows,
    assignments,
    gain,
    layout,
    lines,
    p_value,
    paragraphs,
    percent,
)
from teacher.results.tables import Table
from teacher.space import Heuristic

if TYPE_CHECKING:
    from teacher.analysis.ablation import Ablation
    from teacher.analysis.groups import Groups
    from teacher.results.study import Choice


def group_notes(groups: "Groups") -> Iterator[str]:
    if test := groups.test:
        yield (
            f"One heuristic is not enough: {len(groups.table)} groups with picks of their own gain "
            f"{gain(test)} over it, on {test['pairs']:,} cases that took no part in proposing them."
        )
        for group in groups.table:
            values = assignments(group["heuristic"])
            yield f"  {brief(group['subdomains'])}: {group['name']}, with {values}"
    if groups.mixed:
        yield (
            "Not i.i.d., as their instances disagree about the ranking beyond noise: "
            f"{brief(groups.mixed)}. Consider dividing them."
        )


def no_split_sentence(groups: "Groups") -> str:
    if groups.runs:
        return f"{groups.runs:,} new runs gave no evidence for splitting the subdomains."
    return "The stored runs give no evidence for a split; new runs of the problem may."


def describe_groups(groups: "Groups") -> str:
    return lines([*([] if groups.test else [no_split_sentence(groups)]), *group_notes(groups)])


def ablation_rows(ablation: "Ablation") -> Rows:
    return [["gene", "change", "worth in the pick (95%)", "gain so far (95%)"]] + [
        [row["gene"], row["change"] + _needed_for(row)]
        + [gain(row, (key, f"{key}_low", f"{key}_high")) for key in ("worth", "so_far")]
        for row in ablation.table
    ]


def _needed_for(row: dict) -> str:
    return f" (keeps the bound on {brief(row['needed_for'])})" if row.get("needed_for") else ""


def ablation_sentence(ablation: "Ablation") -> str:
    if not ablation.table:
        return "The pick is the baseline, so there is nothing to take apart."
    table, top = ablation.table, ablation.table[0]
    clear = sum((row["worth_low"] or 0) > 0 or bool(row.get("needed_for")) for row in table)
    return (
        f"On {ablation.cases:,} fresh cases ({ablation.runs:,} runs), the pick clearly needs "
        f"{clear or 'none'} of its {len(table)} changes."
        + f" The weightiest is '{top['change']}' in {top['gene']}."
        * bool(clear)
    )


def describe_ablation(ablation: "Ablation") -> str:
    table = layout(ablation_rows(ablation), left=2) if ablation.table else ""
    return paragraphs(table, lines([ablation_sentence(ablation)]))


def duel_cells(row: dict) -> list[str]:
    return [f"{row['wins']}/{row['ties']}/{row['losses']}", gain(row), p_value(row["p_value"])]


def duel_rows(table: Table, *keys: str) -> Rows:
    header = [*keys, "wins/ties/losses", "scaled gain (95%)", "p"]
    return [header, *([*(row[key] for key in keys), *duel_cells(row)] for row in table)]


def size_sentence(row: dict | None, pool: dict[str, Heuristic]) -> str:
    if row is None:
        return "No shorter formula in the pool was shown to be as good as the pick."
    return (
        f"The shortest that the race cannot tell from the pick is {row['heuristic']}, of size "
        f"{row['size']}: {assignments(pool[row['heuristic']])}. The pick leads it by at most "
        f"{percent(row['loss_at_most'])} (95%). It has not been validated."
    )


def describe_choice(choice: "Choice") -> str:
    rule = "Eq. 3" if choice.delta is None else f"Eq. 4 with delta {choice.delta:.3g}"
    rows = [["heuristic", "mean Pwin", "worst regret", "cases", "kept"]] + [
        [
            r["heuristic"],
            f"{r['mean_pwin']:.3f}",
            f"{r['regret']:.3f}",
            r["cases"],
            "yes" if r["kept"] else "breaks a bound" * r.get("breaks_a_bound", False),
        ]
        for r in choice.table
    ]
    if choice.verdict:
        standing = (
            f"It is the study's own pick, whose verdict by its own weights is {choice.verdict}."
        )
    else:
        standing = "No verdict: it has not been validated. teacher.evaluate can test it."
    found = f"{rule} picks {choice.name}: {assignments(choice.pick)}"
    return paragraphs(layout(rows), lines([found, standing]))
