"""The verdict in sentences: what was found, what to use, and what would settle it."""

from collections.abc import Iterator

from teacher.errors import brief
from teacher.formatting import counted, number
from teacher.results.display.bounds import bound_sentences, excluding_baseline
from teacher.results.findings import Findings
from teacher.results.gains import percent
from teacher.space import Heuristic

_AHEAD = "The pick is ahead on {cases}: {gain}."
_REASONS = {
    "gain": "The pick beats the baseline on {cases}: {gain}.",
    "earlier_best": "An earlier round's pick, {best}, beats the baseline on {cases}: {gain}. "
    "The last round found nothing that was shown to beat it.",
    "baseline": "Nothing was found that beats the baseline; a larger budget may find something.",
    "trade_off": "No member is ahead of the baseline without a loss in another objective. "
    "Choose one by a bound, with `within` or `--at-most`.",
    "needs_rule": "No single heuristic was found that beats the baseline.",
    "loss": "The pick loses to the baseline on {cases}: {gain}.",
    "harm": "The pick is clearly and badly worse in {where}, which no gain elsewhere makes up for. "
    "Overall, on {cases}: {gain}.",
    "bound_broken": "The pick breaks a bound. In the objective, on {cases}: {gain}.",
    "rejected": "The solver has ruled the pick out, in one of its runs.",
    "too_few": "The test had {cases}, too few to tell.",
    "noise": "The pick is not shown to beat the baseline{by_enough} on {cases}: {gain}.",
    "small_gain": "The pick does not beat the baseline{by_enough} on {cases}: {gain}.",
    "suspect": _AHEAD + " But it seems much worse in {where}.",
    "failures": _AHEAD + " But it gives no result more often than the baseline does.",
    "risk": _AHEAD + " But heuristics like it had rare hangs, crashes or blow-ups, which would add "
    "about {risk} to its cost and undo the gain.",
    "bound_unshown": _AHEAD + " But it is not shown to keep every bound.",
}


def verdict_sentence(study: Findings) -> str:
    if study.verdict is None:
        if study.setup.validation == 0:
            return "No verdict: validation was skipped, so the pick is untested."
        return "No verdict: not validated yet. Until then, the baseline is the one to use."
    is_about_pick = study.summary.conclusion.reason not in ("baseline", "earlier_best")
    bounds = bound_sentences(study) if is_about_pick else ()
    parts = [_finding(study), *bounds, _scope(study), _advice(study), _way_to_settle(study)]
    return " ".join(filter(None, [f"Verdict: {study.verdict}.", *parts]))


def standing(study: Findings, heuristic: Heuristic) -> str:
    """What whoever is handed this heuristic of the study should know of it."""
    summary = study.summary
    if heuristic == study.baseline:
        parts = [f"The baseline of {study.title}."]
        parts += ["It is outside a bound."] * bool(excluding_baseline(study))
    elif heuristic in (study.pick, study.best):
        name = "the pick" if heuristic == study.pick else study.name(summary.best)
        parts = [f"Learned for {study.title}: {name}."]
    else:
        is_past = heuristic in map(study.heuristic, summary.breaking)
        past = " It broke a bound in the race." * is_past
        return f"Learned for {study.title}. The verdict is not about this heuristic.{past}"
    parts.append(verdict_sentence(study))
    parts += cautions(study) if heuristic == study.pick != study.baseline else ()
    return " ".join(parts + ["The study is unfinished."] * (not study.finished))


def cautions(study: Findings) -> Iterator[str]:
    """What speaks against the pick, whatever the verdict."""
    summary, rows = study.summary, study.validation
    if losses := [row["subdomain"] for row in rows if (row["difference"] or 0) < 0]:
        clear = [row["subdomain"] for row in rows if (row["high"] or 0) < 0]
        beyond_noise = f"beyond noise in {brief(clear)}" if clear else "within noise"
        yield f"The pick is behind the baseline in {brief(losses)} ({beyond_noise})."
    validated = {row["subdomain"] for row in rows}
    if rows and (left := [s.name for s in study.setup.subdomains if s.name not in validated]):
        yield f"Not validated, for want of fresh cases or time: {brief(left)}."
    own = summary.pick_statuses or {"failed": summary.pick_failures}
    if bad := [f"{own[s]:,} {s}" for s in ("failed", "unsolved", "censored") if own.get(s)]:
        total = f"{sum(own.values()):,} " * bool(summary.pick_statuses)
        yield f"Of the pick's own {total}runs: {', '.join(bad)}."


def _finding(study: Findings) -> str:
    setup, summary, conclusion = study.setup, study.summary, study.summary.conclusion
    test = summary.best_test if conclusion.reason == "earlier_best" else summary.test
    is_fresh = setup.is_seeded or study.scope == "new instances"
    reason = conclusion.reason or "noise"
    if reason == "baseline" and len(summary.members) > 1:
        reason = "trade_off" if summary.front else "needs_rule"
    return _REASONS[reason].format(
        cases=counted(test.get("pairs", 0), "fresh case" if is_fresh else "case"),
        gain=study.scale.gain(test, "95% interval: "),
        best=study.name(summary.best),
        where=brief(conclusion.subdomains),
        risk=percent(conclusion.risk),
        by_enough=f" by the {percent(setup.min_gain)} that matters (min_gain)"
        * bool(setup.min_gain),
    )


def _scope(study: Findings) -> str:
    met = [s.name for s in study.setup.subdomains if not s.is_fresh]
    if not met or study.best == study.pick == study.baseline:
        return ""
    return (
        f"This speaks of these instances only: in {brief(met)}, the test used "
        f"{'new seeds on ' * study.setup.is_seeded}instances that were learned on, or are too few."
    )


def _advice(study: Findings) -> str:
    if study.best == study.baseline:
        if excluding_baseline(study):
            return "Nothing is shown to keep the bounds, so best is the baseline, which does not."
        return "Without the rule, keep the baseline." if study.uses_rule else "Keep the baseline."
    name = "the pick" if study.best == study.pick else study.name(study.summary.best)
    if study.verdict != "better" and excluding_baseline(study):
        return f"Use {name} all the same: it keeps the bounds, and the baseline does not."
    return f"Without the rule, use {name}." if study.uses_rule else f"Use {name}."


def _way_to_settle(study: Findings) -> str:
    summary, this, needed = study.summary, study.progress.round, study.summary.conclusion.needed
    if "instances" in needed:
        return f"About {counted(needed['instances'], 'more instance')} should settle it."
    if "runs" not in needed:
        is_open = summary.conclusion.reason in ("noise", "small_gain")
        return "A larger budget may find a clearer gain." * is_open
    growth = needed["runs"] / max(summary.runs, 1)
    limits = {
        "budget": this.budget and this.budget * study.setup.best_of + needed["runs"],
        "seconds": this.seconds and this.seconds + growth * summary.seconds,
        "effort": this.effort and this.effort + growth * summary.effort,
    }
    raised = (f"{name}={number(x).replace(',', '')}" for name, x in limits.items() if x)
    return (
        f"About {counted(needed['runs'], 'more run')} should settle it: "
        f"extend the study to {' and '.join(raised)}."
    )
