"""A portfolio with its rule, or a front, as rows and sentences."""

from teacher.formatting import Rows, assignments, counted
from teacher.results.findings import Findings
from teacher.results.front import scale_of
from teacher.results.gains import percent
from teacher.space import Heuristic


def changes(study: Findings, heuristic: Heuristic) -> str:
    changed = {
        gene: value for gene, value in heuristic.items() if study.baseline.get(gene) != value
    }
    return assignments(changed) or "none"


def member_rows(study: Findings) -> Rows:
    if not (found := study.summary.portfolio):
        return []
    members, shares = found["members"], found.get("shares")
    rows = [
        [study.name(number), percent(shares[row]) if shares else "-", changes(study, heuristic)]
        for row, (number, heuristic) in enumerate(zip(members, study.portfolio, strict=True))
    ]
    return [["member", "chosen for", "changes"], *rows] if len(rows) > 1 else []


def front_rows(study: Findings) -> Rows:
    setup, rows = study.setup, []
    for row, heuristic in zip(study.summary.front, study.front, strict=True):
        gains = (scale_of(setup, o).gain(row["figures"].get(o, {})) for o in setup.objectives)
        rows.append([study.name(row["candidate"]), *gains, changes(study, heuristic)])
    return rows and [
        ["front", *(f"{o} (95% interval)" for o in setup.objectives), "changes"],
        *rows,
    ]


def rule_lines(study: Findings) -> list[str]:
    names = list(map(study.name, study.summary.members))
    return ["The rule:", *study.rule.lines(names)] if study.rule else []


def portfolio_sentence(study: Findings) -> str:
    found, count = study.summary.portfolio, len(study.summary.members)
    if not found:
        return ""
    if count == 1:
        return "Portfolio: one heuristic, as choosing among more was not seen to pay in these runs."
    if not study.rule:
        return (
            f"Portfolio: {count} heuristics that complement each other, as arms for multistart. "
            "There is no rule, as no features or subdomains tell the instances apart."
        )
    if not found["verdict"]:
        return f"Portfolio: {count} heuristics and a rule, untested since validation was skipped."

    def named(name: str) -> str:
        return name if name[0] == "h" else f"the {name}"

    tests, best = found["tests"], study.name(found["best"])
    others = {name: tests[name] for name in ("pick", "baseline") if tests[name] != tests["best"]}
    is_charged = study.setup.is_clock and not study.rule.subdomains
    gains = (
        f"Against {named(name)}: {study.scale.gain(test, '95% interval: ')}."
        for name, test in ({best: tests["best"]} | others).items()
    )
    reason = _REASONS.get(found["reason"], "It is not shown to beat {}.").format(named(best))
    return (
        f"Portfolio: {found['verdict']}. The rule over {count} heuristics was tested on "
        f"{counted(tests['best']['pairs'], 'case')} of {study.scope}"
        f"{', with the time for features counted' * is_charged}. {' '.join(gains)} {reason} "
        + ("Use the rule." if study.uses_rule else f"So `choose` gives {named(best)}.")
    )


_REASONS = {
    "gain": "It beats {}, the single heuristic that would be used without it.",
    "harm": "It is badly worse in some subdomain.",
    "suspect": "It seems much worse in some subdomain.",
    "failures": "It gives no result more often.",
    "risk": "But heuristics like its members had rare hangs, crashes or blow-ups.",
    "rejected": "The solver has ruled a member out.",
    "bound_broken": "It breaks a bound.",
    "bound_unshown": "It is not shown to keep every bound.",
}
