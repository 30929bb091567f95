"""From validation and the study's own disasters to the verdict, and the heuristic to use."""

import math

import numpy as np

from teacher.results.history import History
from teacher.search.risk import unseen_risk
from teacher.search.view import View
from teacher.stats.bounds import bound_rows
from teacher.stats.comparison import MIN_PAIRS, unit_labels
from teacher.stats.verdict import (
    Evidence,
    Judgement,
    growth_needed,
    instance_share,
    judge,
    replaces,
    round_level,
    stands,
)
from teacher.storage.records import BASELINE, Block, Conclusion

_MORE_CASES_HELP = ("too_few", "noise", "suspect", "bound_unshown")


def conclude(view: View, pick: int) -> Conclusion:
    """A pick becomes the best once it is shown to be better, and is ahead of any earlier best."""
    history, earlier = view.history, view.conclusion
    if view.setup.validation == 0:
        return Conclusion(pick, pick)
    is_proved = earlier.verdict == "better" and earlier.best not in history.rejected
    best = earlier.best if is_proved and stands(_with_risk(view, earlier.best)) else BASELINE
    if pick == BASELINE:
        verdict = ("inconclusive", "baseline") if best == BASELINE else ("better", "earlier_best")
        return Conclusion(pick, best, *verdict, tests=earlier.tests)
    evidence = _with_risk(view, pick)
    found = judgement(view, pick, evidence)
    if best == pick:
        found = Judgement("better", "gain")  # a later round's stricter level does not undo a proof
    elif best != BASELINE:
        duel = evidence_for(history, history.validated([best, pick]))
        if found.verdict != "better" or not replaces(duel.subdomains):
            found = Judgement("better", "earlier_best")
    if found.reason == "gain":
        best = pick
    elif best == BASELINE:  # which may be outside a bound
        best = next((c for c in (pick, earlier.best) if _is_needed_for_bounds(view, c)), BASELINE)
    needed = _needed(view, evidence) if found.reason in _MORE_CASES_HELP else {}
    return Conclusion(pick, best, *found[:3], evidence.risk, needed, earlier.tests + 1)


def judgement(view: View, pick: int, evidence: Evidence | None = None) -> Judgement:
    """On the validation of all rounds. Against an earlier best, it is open until that is beaten."""
    if pick in view.history.rejected:
        return Judgement("worse", "rejected")
    level = round_level(view.conclusion.tests)
    found = judge(evidence or _with_risk(view, pick), view.setup.min_gain, level)
    if found.verdict == "better" and (best := view.conclusion.best) not in (BASELINE, pick):
        duel = evidence_for(view.history, view.history.validated([best, pick]))
        return found._replace(is_settled=judge(duel._replace(bounds={}), 0.0, level).is_settled)
    return found


def evidence_for(history: History, blocks: list[Block]) -> Evidence:
    """From a block of two candidates for each subdomain."""
    names = [history.setup.subdomains[block.subdomain].name for block in blocks]
    pairs = {n: history.sample(b).pairs(0, 1) for n, b in zip(names, blocks, strict=True)}
    return Evidence(pairs, history.measurements_on(blocks), history.lone_failures(blocks))


def _with_risk(view: View, pick: int) -> Evidence:
    tests = view.history.validated([BASELINE, pick])
    risk = unseen_risk(view, pick, tests, view.history.latest_blocks())
    return evidence_for(view.history, tests)._replace(risk=risk)


def _is_needed_for_bounds(view: View, candidate: int) -> bool:
    """Whether it is shown to keep a bound that the baseline breaks, and all the others."""
    history = view.history
    if all(bound.admits_baseline for bound in view.setup.bounds) or candidate in history.rejected:
        return False
    evidence = evidence_for(history, history.validated([BASELINE, candidate]))
    baselines, own = evidence.failures
    return own <= baselines and all(row["status"] == "held" for row in bound_rows(evidence.bounds))


def _needed(view: View, evidence: Evidence) -> dict[str, int]:
    """What a further round would need to settle the verdict, if the pick is as good as it seems."""
    pairs = [each for each in evidence.subdomains.values() if len(each.base)]
    count = sum(len(each.base) for each in pairs)
    growth = growth_needed(evidence, view.setup.min_gain, round_level(view.conclusion.tests + 1))
    if count < MIN_PAIRS:
        growth = 2 * MIN_PAIRS / max(count, 1)
    elif growth == math.inf:
        return {}
    growth, lasting = max(growth, 1.5), instance_share(pairs)
    is_used_up = count >= sum(cases.validation_capacity for cases in view.setup.cases)
    if is_used_up or lasting * growth > 0.8:
        listed = sum(len(s.instances or ()) for s in view.setup.subdomains)
        more = max(listed, len(np.unique(unit_labels(pairs)))) * (growth - 1)
        return {"instances": _roughly(more)}
    growth *= (1 - lasting) / (1 - lasting * growth)
    runs = 2 * max(count, 1) * (growth - 1) / 0.75 + 20 * len(view.setup.subdomains)
    return {"runs": _roughly(runs * view.setup.best_of)}


def _roughly(number: float) -> int:
    return math.ceil(float(f"{number:.2g}"))
