"""The search for a portfolio.

Evolution begins as for one heuristic. Then a panel of cases is divided into niches, and each niche
breeds for its own cases. The race runs their best on shared cases, and keeps those that add the
most to each other. The rule is learned from the race.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from teacher.search import racing
from teacher.search.capping import with_caps
from teacher.search.feasibility import within_bounds
from teacher.search.guided.centres import centres
from teacher.search.guided.evolution import generation_size
from teacher.search.guided.finalists import minimal
from teacher.search.guided.surrogate import Surrogate
from teacher.search.method import Decision, Shares
from teacher.search.proposers.genetic import Breeder
from teacher.search.proposers.proposer import Parents
from teacher.search.several.features import Place
from teacher.search.several.method import Several, new_cases
from teacher.search.several.niches import Niche, NicheSurrogate, find_niches, probes
from teacher.search.several.policy import Policies, border_cases, race_table
from teacher.search.validation import levelling
from teacher.search.view import View
from teacher.stats import choose
from teacher.stats.costs import CENSORED
from teacher.stats.selection import complementary
from teacher.storage.records import BASELINE, Block, State

_ALONE, _PANEL = 0.12, 0.1  # shares of the round: for one heuristic, and for the panel
_PROBES = 4, 6  # the fewest and the most
_LEAST_PANEL, _LARGEST_PANEL = 14, 60
_RACE, _FIRST_HEAT = 0.38, 0.25  # of the runs for learning; of the race, for the whole pool
_LATER_HEATS = 3  # all but the first of them near the borders, as they are known by then
_LEAST_CASES = 8  # before the pool is cut
_LUCK = 0.25  # the level at which the baseline's lead in the race is taken as real
_SLACK, _LEAST_RUNS = 2, 3  # a cap in the race is wider, and rests on so many baseline runs
_HEAT = 8
_SMALL_SPACE, _CASES_EACH = 32, 40


@dataclass(frozen=True)
class Portfolio(Several):
    policies: Policies
    most_lag = 0.06  # each stage builds on the one before

    def shares(self, view: View) -> Shares:
        cases = sum(view.setup.cases[subdomain].learning_capacity for subdomain in view.picking)
        return Shares(0.0, min(_RACE, (view.setup.portfolio + 4) * cases / max(view.total, 1)))

    def step(self, view: View, state: State, runs: int, rng: np.random.Generator) -> Decision:
        if view.step == "generalize":
            return self._race(view, state, runs), state
        if view.step == "evolve" and not view.round.stage:
            state.memory["whole_space"] = _whole_space(view, rng)
        is_needed = view.step == "evolve" and not state.memory["whole_space"]
        return self._evolve(view, state, runs, rng) if is_needed else [], state

    def validate(self, view: View, state: State, runs: int) -> list[Block]:
        return self.policies.validate(view, state, runs)

    def findings(self, view: View, state: State, best: int) -> dict[str, Any]:
        return {"portfolio": self.policies.findings(view, state, best)}

    def _evolve(self, view: View, state: State, runs: int, rng: np.random.Generator) -> list[Block]:
        planned = view.history.blocks_of(view.round.number, "evolve")
        is_due = sum(block.runs for block in planned) >= _ALONE * view.total
        is_due = is_due and state.memory.get("panel_round") != view.round.number
        if is_due and (blocks := _enlarge_panel(view, state, runs)):
            return blocks
        surrogate = self._surrogate(view, state)
        if not (niches := surrogate.niches):
            heats = self.guided.evolve(surrogate, state, runs, rng)
            parts = ((h.subdomain, f, len(h.cases)) for h in heats for f in _parts(h, state.pick))
            return [with_caps(view, Block(s, f, view.next_cases(s, n))) for s, f, n in parts]
        state.pick = surrogate.ranking(surrogate.known_scores())[0]
        size = generation_size(view, runs, self.guided.generations or 25)
        met = Counter((block.subdomain, case) for block in planned for case in block.cases)
        count, blocks = max(1, size.candidates // _HEAT), []
        turns = Counter((view.round.stage * count + turn) % len(niches) for turn in range(count))
        for niche, share in turns.items():
            surrogate.focus_on(niche)
            own = State()
            for heat in self.guided.evolve(surrogate, own, size.runs * share // count, rng):
                fields = _parts(heat, own.pick)
                blocks += [_at_home(f, len(heat.cases), niches[niche], met) for f in fields]
        return [with_caps(view, block) for block in blocks]

    def _surrogate(self, view: View, state: State) -> NicheSurrogate:
        panel = [(subdomain, case) for subdomain, case in state.memory.get("panel", ())]
        niches = find_niches(view, self.policies.features, state.memory.get("probes", []), panel)
        sizes = np.array([len({*niche} & {*panel}) for niche in niches])
        model = self.guided.model_for(view)
        surrogate = NicheSurrogate(view, model, state, niches, sizes / (sizes.sum() or 1))
        state.memory["models"] = surrogate.states
        return surrogate

    def _race(self, view: View, state: State, runs: int) -> list[Block]:
        if not view.round.stage:
            room = max(int(runs * _FIRST_HEAT / _LEAST_CASES), view.setup.portfolio + 2)
            state.pool = field = state.memory["whole_space"] or self._pool(view, state)[:room]
            cases = sum(view.setup.cases[s].learning_capacity for s in view.picking)
            is_affordable = len(field) * cases <= runs or len(field) <= view.setup.portfolio
            first = max(runs * _FIRST_HEAT, len(field) * len(view.picking))
            runs = runs if is_affordable else int(min(runs, first))
        else:
            field = _survivors(view, state)
            runs = max(runs // max(1, _LATER_HEATS + 1 - view.round.stage), min(runs, len(field)))
        state.memory["finalists"] = field
        found = new_cases(view, view.picking, runs // len(field)) if len(field) > 1 else {}
        is_late = found and view.round.stage > 1
        if is_late and (near := self.policies.near_borders(view, field, found)):
            found = near
            chosen = ([view.round.number, s, case] for s, cases in near.items() for case in cases)
            state.memory.setdefault("border_cases", []).extend(chosen)
        return [_capped(view, state, Block(s, field, cases)) for s, cases in found.items() if cases]

    def _pool(self, view: View, state: State) -> list[int]:
        """The centre of the best region, for all cases and for each niche; then earlier members."""
        surrogate, pool = self._surrogate(view, state), [BASELINE, view.conclusion.best]
        if surrogate.known:
            pool.append(_centre(surrogate, is_reduced=True))
        for niche in range(len(surrogate.niches)):
            surrogate.focus_on(niche)
            # A niche has few runs, so the model sees too little in each change to rule it idle.
            pool.append(_centre(surrogate, is_reduced=False))
        return list(dict.fromkeys([*pool, *state.members, *view.starters()]))


def _centre(surrogate: Surrogate, is_reduced: bool) -> int:
    view, scores = surrogate.view, surrogate.known_scores()
    (centre,) = centres(surrogate, scores, surrogate.ranking(scores)[:1])
    return view.simplified(view.enter(minimal(surrogate, centre) if is_reduced else centre))


def _whole_space(view: View, rng: np.random.Generator) -> list[int]:
    """All heuristics, if they are so few that a race can compare them better than a model."""
    cases = sum(view.setup.cases[subdomain].learning_capacity for subdomain in view.picking)
    most = int(min(max(_SMALL_SPACE, view.setup.portfolio), view.total / min(_CASES_EACH, cases)))
    if view.space.formulas:
        return []
    drawn = Breeder(Parents(view, [BASELINE])).random(30 * max(most, 2), rng)
    if len({candidate.heuristic for candidate in drawn}) > most:
        return []
    return list(dict.fromkeys([*view.starters(), *map(view.enter, drawn)]))


def _enlarge_panel(view: View, state: State, runs: int) -> list[Block]:
    """The probes on new cases. Each case is a heat of its own, as its niche is not yet known."""
    wanted = int(np.clip(_PANEL * view.total / _LEAST_PANEL, *_PROBES))
    field = state.memory.get("probes") or probes(view, state.pick, wanted)
    count = np.clip(_PANEL * view.total / len(field), _LEAST_PANEL, _LARGEST_PANEL)
    count = min(count, runs / 2 / len(field))
    room = [view.setup.cases[subdomain].learning_capacity for subdomain in view.learning]
    counts = zip(view.learning, levelling(int(count), [0] * len(room), room), strict=True)
    if places := [[s, case] for s, n in counts for case in view.next_cases(s, n) if len(field) > 1]:
        panel = state.memory.get("panel", [])
        panel += [place for place in places if place not in panel]
        state.memory |= {"probes": field, "panel": panel, "panel_round": view.round.number}
    return [Block(subdomain, field, [case]) for subdomain, case in places]


def _parts(heat: Block, leader: int) -> list[list[int]]:
    """Its field in small parts for different cases. The leader joins each, to tie them together."""
    others = [candidate for candidate in heat.candidates if candidate != leader]
    count = max(1, len(heat.candidates) // _HEAT)
    del others[len(heat.candidates) - count :]
    return [[leader, *others[part::count]] for part in range(count)]


def _at_home(field: list[int], cases: int, niche: Niche, met: Counter[Place]) -> Block:
    """On the niche's least used cases."""
    (home, _), *_ = places = sorted(niche, key=met.__getitem__)
    chosen = [case for subdomain, case in places if subdomain == home][:cases]
    met.update((home, case) for case in chosen)
    return Block(home, field, chosen)


def _capped(view: View, state: State, heat: Block) -> Block:
    """A niche's best may hang away from home, and its timeouts would use up the race."""
    used = list(range(view.learning_cases_used[heat.subdomain]))
    costs = view.history.costs(view.history.complete(Block(heat.subdomain, [BASELINE], used)))
    cap = _SLACK * view.setup.capping * float(costs.max(initial=0)) * (costs.size >= _LEAST_RUNS)
    if state.memory["whole_space"] or not 0 < cap < (view.setup.cutoff or 0):
        return heat
    singles = BASELINE, view.conclusion.best, *[state.pick] * bool(view.round.stage)
    return heat._replace(caps=[None if c in singles else cap for c in heat.candidates])


def _was_capped(view: View, candidate: int) -> bool:
    blocks = racing.race_blocks(view, [candidate], view.picking)
    _, severity, cap, _ = np.hstack(list(map(view.history.cells, blocks))).T
    return bool(((severity == CENSORED) & (cap < np.inf)).any())


def _single(view: View, field: list[int]) -> int:
    """The baseline must win by more than luck, as it is the best anyway if validation fails."""
    level = 1.0 if view.setup.validation == 0 else _LUCK
    rivals = [c for c in field if c != BASELINE and not racing.trails_baseline(view, c, 0, level)]
    costs, weights = racing.race_costs(view, rivals, view.picking), view.setup.weights(view.picking)
    return rivals[choose(costs, weights, has_baseline=False)] if rivals else BASELINE


def _survivors(view: View, state: State) -> list[int]:
    """The best single heuristic, which becomes the pick, and those that complement each other."""
    field = state.memory["finalists"]
    known = [candidate for candidate in field if not _was_capped(view, candidate)]
    sound = racing.reliable(view, known, known) or [BASELINE]
    costs = racing.race_costs(view, sound, view.picking)
    if not (cases := sum(table.shape[1] for table in costs)):
        return field
    if not border_cases(view, state) or state.pick not in sound:
        state.pick = _single(view, sound)
    # One that fails on some instances may still be the best on others.
    allowed = [candidate for candidate in field if candidate not in view.history.rejected]
    allowed = within_bounds(view, allowed, view.picking) or [BASELINE]
    table, _ = race_table(view, allowed)
    state.members = [allowed[c] for c in complementary(table, view.setup.portfolio + 1)]
    if cases < _LEAST_CASES:
        return field
    # A rare niche may have had no case yet, so a small field loses only the baseline.
    spared = {*allowed} - {BASELINE} if len(field) <= view.setup.portfolio + 2 else ()
    return sorted({state.pick, *state.members, *spared, *[BASELINE] * bool(view.setup.bounds)})
