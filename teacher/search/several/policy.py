"""A portfolio with its rule as one policy: learned from the race, and tested on fresh cases."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from teacher.search.conclusion import evidence_for
from teacher.search.risk import unseen_risk
from teacher.search.several.features import Features, Place
from teacher.search.several.method import latest_cases, validate_beside
from teacher.search.view import View
from teacher.stats.comparison import MIN_PAIRS, gain_figures
from teacher.stats.rule import Rule
from teacher.stats.selection import Costs, Selection, border_gaps, select
from teacher.stats.verdict import Evidence, Judgement, judge, round_level
from teacher.storage.records import BASELINE, Block, State
from teacher.storage.writer import Writer

_SPARE = 3  # cases that are passed over for each that is near a border
_SAMPLE = 200  # instances, to see how often each member is chosen


def race_table(view: View, field: list[int]) -> tuple[Costs, list[Place]]:
    """The field's mean costs on each instance that all have raced on, and a case of each.

    As in the verdict, a subdomain counts by its weight and not by the size of its costs.
    """
    history, costs, weights, places = view.history, [np.empty((0, len(field)))], [], []
    raced = history.step_blocks(view.round.number, "generalize", field, view.picking)
    for block in map(history.complete, raced):
        if block.cases:
            table, units, weight, _ = history.sample(block)
            _, first, unit, seeds = np.unique(units, True, True, True)
            means = np.array([np.bincount(unit, row / seeds[unit]) for row in table]).T
            costs.append(means / (_size(table) or 1))
            weights += (weight * seeds / len(units)).tolist()
            places += [(block.subdomain, block.cases[column]) for column in first]
    return Costs(np.vstack(costs), np.array(weights), []), places


def border_cases(view: View, state: State) -> set[Place]:
    """Those that this round's race chose for being near a border. They are no fair sample."""
    noted = state.memory.get("border_cases", ())
    return {(home, case) for number, home, case in noted if number == view.round.number}


def _size(table: np.ndarray) -> float:
    """Of the costs of the subdomain's best heuristic, and of a middling one's lest that be zero."""
    sizes = abs(table / table.shape[1]).sum(axis=1)
    return sizes[table.mean(axis=1).argmin()] / 2 + np.median(sizes) / 2


class Policies:
    """Each round's is stored before it is tested: apart from the state, as it may be large."""

    def __init__(self, features: Features, writer: Writer) -> None:
        self.features, self._writer = features, writer
        self._known: dict[int, Selection] = {}

    def validate(self, view: View, state: State, runs: int) -> list[Block]:
        """On each case, only the member that the rule chooses is run."""
        policy = self._policy(view, state)
        if view.setup.validation == 0:
            return []

        def chosen(subdomain: int, case: int) -> list[int]:
            return [self._choice(view, policy, (subdomain, case))] if policy.rule else []

        singles = {BASELINE, state.pick, view.conclusion.best}
        judgements = self._judged(view, policy, singles) if policy.rule else []
        is_open = not all(each.is_settled for each in judgements)
        cases = sum(len(block.cases) for block in view.history.validated([BASELINE]))
        wanted = is_open * max(MIN_PAIRS, cases / 3, view.width)
        return validate_beside(view, state.pick, runs, chosen, bool(policy.rule), wanted)

    def findings(self, view: View, state: State, best: int) -> dict[str, Any]:
        """An earlier round's policy stays in use unless this one's is shown to beat the best."""
        policy, earlier = self._policy(view, state), self._writer.database.document("summary")
        members = policy.members if len(policy.members) > 1 else [best]
        found: dict[str, Any] = {"round": view.round.number, "members": members, "best": best}
        found |= {"has_rule": bool(policy.rule), "verdict": None, "reason": None, "tests": {}}
        if policy.rule:
            places = latest_cases(view, view.picking, _SAMPLE)
            choices = Counter(self._choice(view, policy, place) for place in places)
            found["shares"] = [choices[member] / len(places) for member in members]
        if policy.rule and view.setup.validation != 0:
            found["verdict"], found["reason"], *_ = self._judged(view, policy, [best])[0]
            for name, single in {"baseline": BASELINE, "pick": state.pick, "best": best}.items():
                pairs = self._evidence(view, policy, single).subdomains.values()
                found["tests"][name] = gain_figures(list(pairs))
        kept = (earlier or {}).get("portfolio") or {}
        is_kept = (kept.get("verdict"), kept.get("best")) == ("better", best)
        return kept if is_kept and found["verdict"] != "better" else found

    def near_borders(
        self, view: View, field: list[int], cases: dict[int, list[int]]
    ) -> dict[int, list[int]] | None:
        """As many cases, but those of a larger draw that are nearest to a small tree's borders.

        Runs elsewhere say little about where its thresholds belong.
        """
        rule = self._learned(view, field, set(), readable=True).rule
        if not (rule and rule.features):
            return None
        _, raced = race_table(view, field)
        more = ((s, own + view.next_cases(s, _SPARE * len(own))) for s, own in cases.items())
        places = list(dict.fromkeys([*raced, *((s, case) for s, own in more for case in own)]))
        gaps = border_gaps(rule, self.features.of(places))
        nearest = [places[row] for row in gaps.argsort(kind="stable") if row >= len(raced)]
        return {s: [c for home, c in nearest if home == s][: len(own)] for s, own in cases.items()}

    def _policy(self, view: View, state: State) -> Selection:
        number = view.round.number
        if number not in self._known:
            if not (stored := self._writer.database.document(f"policy {number}")):
                members, rule = self._learned(
                    view, state.members or [state.pick], border_cases(view, state)
                )
                stored = {"members": members, "rule": rule and vars(rule)}
                self._writer.write({f"policy {number}": stored})
            rule = stored["rule"] and Rule(**stored["rule"])
            self._known[number] = Selection(stored["members"], rule)
        return self._known[number]

    def _learned(
        self, view: View, field: list[int], chosen: set[Place], readable: bool = False
    ) -> Selection:
        table, places = race_table(view, field)
        if len(field) < 2 or not places:
            return Selection(field[:1])
        is_typical = np.array([place not in chosen for place in places])
        table = table._replace(known=self.features.known(places), is_typical=is_typical)
        columns, rule = select(table, view.setup.portfolio, view.setup.min_gain, readable)
        return Selection([field[column] for column in columns], rule)

    def _choice(self, view: View, policy: Selection, place: Place) -> int:
        assert policy.rule
        name = view.setup.subdomains[place[0]].name
        known = name if policy.rule.subdomains else self.features.of([place])[0]
        return policy.members[policy.rule.choose(known)]

    def _evidence(self, view: View, policy: Selection, single: int) -> Evidence:
        """The policy's runs are those of the members that it chose, and the features' time."""
        history, own = view.history, -1 - view.round.number
        is_charged = view.setup.is_clock and policy.rule and not policy.rule.subdomains
        for block in history.blocks_of(view.round.number, "validate"):
            for place in ((block.subdomain, case) for case in block.cases):
                charge = self.features.seconds(place) if is_charged else 0.0
                history.credit(own, self._choice(view, policy, place), *place, charge)
        bounds = history.measurements_on(history.validated([BASELINE, own]))
        return evidence_for(history, history.validated([single, own]))._replace(bounds=bounds)

    def _judged(self, view: View, policy: Selection, singles: Iterable[int]) -> list[Judgement]:
        if view.history.rejected & {*policy.members}:
            return [Judgement("worse", "rejected")]
        risk, level = self._risk(view, policy), round_level(view.round.number)
        duels = (self._evidence(view, policy, single)._replace(risk=risk) for single in singles)
        return [judge(evidence, view.setup.min_gain, level) for evidence in duels]

    def _risk(self, view: View, policy: Selection) -> float:
        """Each member's on the cases that the rule gives it, since it may well hang on others."""
        history, risks, shares = view.history, [], []
        learned = [*history.blocks_of(None, "evolve"), *history.blocks_of(None, "generalize")]
        choice = cache(lambda *place: self._choice(view, policy, place))

        def at_home(member: int, block: Block) -> Block:
            cases = [case for case in block.cases if choice(block.subdomain, case) == member]
            return block._replace(cases=cases)

        for member in policy.members:
            tests = [at_home(member, block) for block in history.validated([BASELINE, member])]
            latest = (at_home(member, block) for block in reversed(learned))
            risks.append(unseen_risk(view, member, tests, (b for b in latest if b.cases)))
            shares.append(sum(len(block.cases) for block in tests))
        return float(np.dot(risks, shares)) / (sum(shares) or 1)
