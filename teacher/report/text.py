"""A study as plain text."""

from collections.abc import Iterator

from teacher.analysis.groups import Groups, find_groups
from teacher.errors import brief
from teacher.report.bound_text import (
    bound_notes,
    bound_rows,
    bound_sentences,
    excluding_baseline,
    statuses,
)
from teacher.report.findings import group_notes
from teacher.report.formatting import (
    Rows,
    gain,
    gene_value,
    layout,
    lines,
    number,
    paragraphs,
    percent,
    printable,
)
from teacher.results.study import Study
from teacher.space import Heuristic


def describe(study: Study) -> str:
    return paragraphs(
        printable(headline(study)),
        layout(heuristic_rows(study.baseline, study.pick), left=3),
        layout(validation_rows(study), left=2) if study.validation else "",
        layout(bound_rows(study), left=2),
        lines(notes(study)),
        printable(verdict_sentence(study)),
        lines(command_lines(study)),
    )


def command_lines(study: Study) -> list[str]:
    whose = "pick" if study.best == study.pick else "baseline"
    typed = (study.command_line or "").splitlines()
    return typed and [f"To run the {whose}:", *typed]


def headline(study: Study) -> str:
    summary, setup = study.summary, study.setup
    steps = ", ".join(f"{step} {count:,}" for step, count in summary.steps.items())
    return (
        f"{setup.problem}: {summary.runs:,} runs ({steps or 'none yet'}) "
        f"in {summary.seconds:.1f} s, {setup.method['name']} method, seed {setup.seed}"
    ) + f", best of {setup.best_of} seeds" * (setup.best_of > 1)


def heuristic_rows(baseline: Heuristic, pick: Heuristic) -> Rows:
    rows = [["", "baseline", "pick"]]
    for name in dict.fromkeys([*baseline, *pick]):
        rows.append(
            [name, *(gene_value(h[name]) if name in h else "(inactive)" for h in (baseline, pick))]
        )
    return rows


def validation_rows(study: Study) -> Rows:
    rivals = {
        name: {r["subdomain"]: r for r in rows} for name, rows in study.rivals.items() if rows
    }
    header = ["subdomain", "role", "n", "baseline", "pick", "gain", "difference (95%)"]
    rows = [[*header, *(f"gain of {name}" for name in rivals)]]
    for row in study.validation:
        name = row["subdomain"]
        interval = "" if row["low"] is None else f" ({number(row['low'])} to {number(row['high'])})"
        rows.append(
            [
                name,
                "held out" if row["role"] == "test" else row["role"],
                str(row["n"]),
                number(row["baseline_mean"]),
                number(row["pick_mean"]),
                percent(row["gain"]),
                number(row["difference"]) + interval,
                *(percent(theirs.get(name, {}).get("gain")) for theirs in rivals.values()),
            ]
        )
    return rows


def notes(study: Study, groups: Groups | None = None) -> Iterator[str]:
    """Whatever the reader should know before trusting the verdict."""
    summary, rows = study.summary, study.validation
    if losses := [row["subdomain"] for row in rows if (row["difference"] or 0) < 0]:
        clear = [row["subdomain"] for row in rows if (row["high"] or 0) < 0]
        beyond_noise = f"beyond noise in {brief(clear)}" if clear else "within noise"
        yield f"The pick is behind the baseline in {brief(losses)} ({beyond_noise})."
    single = [s.name for s in study.setup.subdomains if s.instances and len(s.instances) == 1]
    if single := [row["subdomain"] for row in rows if row["subdomain"] in single]:
        yield f"One instance each, so their rows speak of that instance only: {brief(single)}."
    validated = {row["subdomain"] for row in rows}
    if summary.verdict and (
        left := [s.name for s in study.setup.subdomains if s.name not in validated]
    ):
        yield f"Not validated, for want of fresh cases or time: {brief(left)}."
    if unrun := [name for name, theirs in summary.rivals.items() if not theirs]:
        yield f"Validation had no runs to spare for these rivals: {brief(unrun)}."
    if study.progress.round.seconds and summary.pool and not any(summary.raced):
        yield "Generalization had no time, so the pick is only the leader before it."
    yield from bound_notes(study)
    yield from group_notes(groups or find_groups(study))
    if summary.beyond_limit:
        yield f"Beyond the solver's limit in every run: {brief(summary.beyond_limit, 100)}."
    if summary.capped:
        yield f"Adaptive capping stopped {summary.capped:,} runs of evolution that were far behind."
    for status in ("censored", "unsolved", "failed"):
        if count := summary.statuses.get(status, 0) - summary.capped * (status == "censored"):
            of_pick = (
                f", {summary.pick_failures:,} of them the pick's" if status == "failed" else ""
            )
            ended = status if status == "failed" else f"were {status}"
            yield f"{count:,} of {summary.runs:,} runs {ended}{of_pick}."
    for cause, count in summary.failures.items():
        yield f"  {count:,} x {cause}"
    if not study.finished:
        this = study.progress.round
        limit = f" of {this.budget * study.setup.best_of:,}" if this.budget else ""
        spent = f"{len(study.runs):,}{limit} runs"
        yield f"The study is unfinished: it is at step {this.step!r}, after {spent}."


def verdict_sentence(study: Study) -> str:
    bounds = [] if study.pick == study.baseline else bound_sentences(study)
    return " ".join([_verdict(study), *bounds])


def _verdict(study: Study) -> str:
    test = study.summary.test
    if study.verdict is None:
        return "No verdict: " + (
            "validation was skipped." if study.finished else "not validated yet."
        )
    if study.pick == study.baseline:
        return (
            "Verdict: inconclusive. Nothing was found that beats the baseline, so it is the pick."
        )
    failed = sum(row["failed"] for row in study.validation)
    cases = f"{test['pairs']:,} fresh cases" + (
        f", in {failed:,} of which it failed" if failed else ""
    )
    can_go_back = not excluding_baseline(study)
    the_pick = "Keep the baseline: the pick" if can_go_back else "The pick"
    found = f"a bound on {cases}; scaled gain {gain(test)}."
    if "broken" in statuses(study):
        return f"Verdict: worse. {the_pick} breaks {found}"
    if "suspect" in statuses(study) and study.verdict == "inconclusive":
        return f"Verdict: inconclusive. The pick may break {found}"
    if not test["enough"]:
        return f"Verdict: inconclusive. {cases} are too few to tell; add runs or instances."
    mean, low, high = (percent(test[key]) for key in ("gain", "low", "high"))
    size = f"scaled gain {mean}, 95% interval {low} to {high}"
    claim = {
        "better": "The pick beats the baseline",
        "worse": f"{the_pick} loses to {'it' if can_go_back else 'the baseline'}",
        "inconclusive": "The pick cannot be told from the baseline",
    }[study.verdict]
    return f"Verdict: {study.verdict}. {claim} on {cases} ({size})."
