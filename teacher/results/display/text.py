"""A study as plain text."""

from collections.abc import Iterator

from teacher.effort import CLOCKS
from teacher.errors import brief
from teacher.formatting import (
    Rows,
    assignments,
    counted,
    gene_value,
    layout,
    lines,
    number,
    paragraphs,
    printable,
)
from teacher.results.display.bounds import bound_notes, bound_rows
from teacher.results.display.portfolio import (
    front_rows,
    member_rows,
    portfolio_sentence,
    rule_lines,
)
from teacher.results.display.verdict import cautions, verdict_sentence
from teacher.results.findings import Findings
from teacher.results.gains import percent


def describe(study: Findings) -> str:
    changed = changed_rows(study)
    return paragraphs(
        lines([f"{study.title}: {headline(study)}", f"Objective: {objective(study)}"]),
        "\n".join(filter(None, [layout(changed, left=4), printable(unchanged(study))])),
        layout(validation_rows(study), left=2),
        layout(bound_rows(study), left=2),
        lines(notes(study)),
        printable(verdict_sentence(study)),
        lines(command_lines(study)),
        layout(front_rows(study), left=5),
        layout(member_rows(study), left=3),
        lines(rule_lines(study)),
        printable(portfolio_sentence(study)),
    )


def command_lines(study: Findings) -> list[str]:
    name = study.name(study.summary.best)
    whose = f"the {name}" if study.best in (study.pick, study.baseline) else name
    typed = (study.command_line or "").splitlines()
    return typed and [f"To run {whose}:", *typed]


def headline(study: Findings) -> str:
    summary, setup = study.summary, study.setup
    steps = ", ".join(f"{step} {count:,}" for step, count in summary.steps.items())
    return (
        f"{summary.runs:,} runs ({steps or 'none yet'}) "
        f"in {summary.seconds:.1f} s, {setup.method['name']} method, seed {setup.seed}"
    ) + f", best of {setup.best_of} seeds" * (setup.best_of > 1)


def objective(study: Findings) -> str:
    setup = study.setup
    name = setup.objective or ("the solver's time" if setup.is_clock else "the solver's value")
    unit = " in seconds" * (setup.objective in CLOCKS)
    parts = [f"{name}{unit}, {'higher' if setup.maximize else 'lower'} is better"]
    if setup.trade_offs:
        parts.append(f"traded against {' and '.join(setup.trade_offs)}, where lower is better")
    if setup.cutoff:
        parts.append(f"cutoff {number(setup.cutoff)}, penalty {setup.penalty:g} cutoffs")
    if setup.min_gain:
        parts.append(f"a gain below {percent(setup.min_gain)} does not count")
    return "; ".join(parts)


def changed_rows(study: Findings) -> Rows:
    """The genes in which the pick, or an earlier one that is the best, left the baseline."""
    shown = {"baseline": study.baseline, "pick": study.pick}
    if study.best not in shown.values():
        shown[f"{study.name(study.summary.best)} (best)"] = study.best
    rows = [
        [gene, *(gene_value(h[gene]) if gene in h else "(inactive)" for h in shown.values())]
        for gene in study.setup.space
        if _is_changed(study, gene)
    ]
    return rows and [["changed", *shown], *rows]


def unchanged(study: Findings) -> str:
    same = {gene: value for gene, value in study.baseline.items() if not _is_changed(study, gene)}
    return f"Unchanged: {assignments(same)}" if same else ""


def _is_changed(study: Findings, gene: str) -> bool:
    return any(h.get(gene) != study.baseline.get(gene) for h in (study.pick, study.best))


def validation_rows(study: Findings) -> Rows:
    scale, tables = study.scale, study.rivals.items()
    rivals = {name: {row["subdomain"]: row for row in rows} for name, rows in tables if rows}
    rows = [
        [
            row["subdomain"],
            "held out" if row["role"] == "test" else row["role"],
            str(row["n"]),
            number(row["baseline_mean"]),
            number(row["pick_mean"]),
            scale.gain(row),
            *(scale.words(scale.change(of.get(row["subdomain"], {}))) for of in rivals.values()),
        ]
        for row in study.validation
    ]
    header = ["subdomain", "role", "n", "baseline", "pick", "gain (95% interval)"]
    return rows and [[*header, *(f"gain of {name}" for name in rivals)], *rows]


def _mixture_notes(study: Findings) -> Iterator[str]:
    if study.summary.is_divided:
        yield (
            "One heuristic may not be enough: the subdomains disagree about the ranking beyond "
            "noise. A study with portfolio=4 (--portfolio 4) learns up to four, and a rule."
        )
    if mixed := study.summary.mixed:
        yield (
            "Not i.i.d., as their instances disagree about the ranking beyond noise: "
            f"{brief(mixed)}. Divide them, or give the problem features and learn a portfolio."
        )


def notes(study: Findings) -> Iterator[str]:
    """Whatever the reader should know before trusting the verdict."""
    setup, summary = study.setup, study.summary
    yield from cautions(study)
    if unrun := [name for name, theirs in summary.rivals.items() if not theirs]:
        yield f"Validation had no runs to spare for these rivals: {brief(unrun)}."
    if study.progress.round.seconds and summary.pool and not any(summary.raced):
        yield "Generalization had no time, so the pick is only the leader before it."
    if summary.front and study.pick != study.baseline:
        yield (
            f"The pick is the front's best in {setup.objective} of those that were predicted to "
            "lose nothing in the other objectives. The verdict is about that objective alone."
        )
    yield from bound_notes(study)
    yield from _mixture_notes(study)
    if summary.beyond_limit:
        yield f"Beyond the solver's limit in every run: {brief(summary.beyond_limit, 100)}."
    if summary.capped:
        yield f"Adaptive capping stopped {counted(summary.capped, 'run')} of evolution, far behind."
    for status in ("censored", "unsolved", "failed"):
        if count := summary.statuses.get(status, 0) - summary.capped * (status == "censored"):
            ended = status if status == "failed" else f"were {status}"
            yield f"{count:,} of {summary.runs:,} runs {ended}."
    for cause, count in summary.failures.items():
        yield f"  {count:,} x {cause}"
    if setup.width > 1 and not setup.is_timed and not study.progress.round.seconds:
        yield f"The study was planned for {setup.width} workers; width={setup.width} repeats it."
    if not study.finished:
        this = study.progress.round
        limit = f" of {this.budget * study.setup.best_of:,}" if this.budget else ""
        spent = f"{len(study.runs):,}{limit} runs"
        yield f"The study is unfinished: it is at step {this.step!r}, after {spent}."
