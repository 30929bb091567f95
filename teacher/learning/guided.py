"""The guided method: DEAP breeds far more than can be run, and one model chooses what to run."""

import math
from dataclasses import dataclass

import numpy as np

from teacher.archive.records import BASELINE, Block, Candidate
from teacher.learning.allowance import Shares
from teacher.learning.method import Method, race_blocks, reliable, starters
from teacher.learning.model import Model
from teacher.learning.racing import heat, survivors
from teacher.learning.search import Search
from teacher.stats import choose

KNOBS = dict(
    race=0.12,
    gens=24,
    heat=8,
    offspring=400,
    random=0.1,
    parents=12,
    first=2.0,
    generalists=3,
    refit=3,
    points=1200,
    leaders=1,
    merits=1,
)


@dataclass(frozen=True)
class Guided(Method):
    """Every size follows from the budget and the space."""

    def shares(self, search: Search) -> Shares:
        return Shares(verify=0.04 if _can_verify(search) else 0.0, generalize=KNOBS["race"])

    def evolve(self, search: Search, runs: int) -> list[Block]:
        stage = search.round.stage
        total = search.history.runs - search.round.runs_before + runs
        generations = max(
            2,
            min(
                KNOBS["gens"] * max(1, (total / 2000) ** 0.15), total // max(12, search.setup.width)
            ),
        )
        if runs < 4 or stage >= 2 * generations:
            return []
        is_first = not stage and not search.round.number
        runs = min(
            runs,
            int(
                runs
                / max(1, generations - stage)
                * (KNOBS["first"] if is_first and generations > 3 else 1)
            ),
        )
        runs = max(runs, 4)
        replicates = max(1, round((total / KNOBS["points"]) ** 0.75))
        used = search.progress.learning_cases_used
        homes = sorted(search.learning, key=used.__getitem__)[
            : max(1, runs // replicates // KNOBS["heat"])
        ]
        replicates = int(
            min(replicates, runs // 2, max(search.setup.cases[s].learning_capacity for s in homes))
        )
        each = max(2, runs // replicates // len(homes))

        model = Model(search, refit=stage < 4 or stage % KNOBS["refit"] == 0)
        if model.known:
            leaders, chosen = self._guided_generation(search, model, homes, each * len(homes))
        else:
            leaders, chosen = self._first_generation(search, each * len(homes))
        leaders = leaders[: each - 1]
        blocks = []
        entered: dict[int, int] = {}
        for turn, subdomain in enumerate(homes):
            places = each - len(leaders)
            members = list(leaders)
            for place in range(min(places, len(chosen))):
                index = (
                    turn + place * len(homes)
                    if len(chosen) >= places * len(homes)
                    else turn * places + place
                ) % len(chosen)
                if index not in entered:
                    entered[index] = search.enter(chosen[index])
                members.append(entered[index])
            members = list(dict.fromkeys(members))
            if len(members) > 1:
                blocks.append(
                    Block(
                        subdomain,
                        members,
                        search.next_cases(subdomain, runs // len(homes) // len(members)),
                    )
                )
        return blocks

    def _first_generation(self, search: Search, count: int) -> tuple[list[int], list[Candidate]]:
        given = starters(search)
        near = search.breeder.offspring(
            {c: search.heuristic(c) for c in given}, 2 * count + 20, search.rng
        )
        far = search.breeder.random(2 * count + 200, search.rng)
        near, far = search.novel(near), search.novel(far)
        share = 2 if search.space.formulas or len(search.space) > 12 else 6
        mixed = [*near[: count // share], *far, *near[count // share :]][:count]
        return [], [search.history.candidates[c] for c in given] + [
            mixed[i] for i in search.rng.permutation(len(mixed))
        ]

    def _guided_generation(
        self, search: Search, model: Model, homes: list[int], count: int
    ) -> tuple[list[int], list[Candidate]]:
        overall, *at_home = model.rankings(homes)
        size = max(4, min(len(overall) // KNOBS["parents"], 40))
        brood = max(KNOBS["offspring"], 2 * count)
        offspring = search.breeder.random(int(brood * KNOBS["random"]), search.rng)
        for subdomain, own in zip(homes, at_home, strict=True):
            # Migration: the best over all subdomains live beside the subdomain's own.
            population = list(
                dict.fromkeys(c for pair in zip(overall, own, strict=True) for c in pair)
            )[:size]
            search.progress.populations[str(subdomain)] = population
            offspring += search.breeder.offspring(
                {c: search.heuristic(c) for c in population}, brood // len(homes), search.rng
            )
        veterans = [search.history.candidates[c] for c in overall[: max(size, count // 4)]]
        options = veterans + search.novel(offspring)
        if len(options) < count:
            options += [search.history.candidates[c] for c in overall[len(veterans) :][:count]]
        search.round.pick = overall[0]
        chosen = model.most_promising([option.heuristic for option in options], count)
        return overall[: KNOBS["leaders"] * (count // len(homes) >= 12)], [
            options[index] for index in chosen
        ]

    def verify(self, search: Search, runs: int) -> list[Block]:
        verified, stage = search.round.verified, search.round.stage
        model = Model(search)
        if not model.known:
            return []
        if not stage:
            entrants = 4 if _can_verify(search) else 1
            for subdomain, ranking in zip(
                search.learning, model.rankings(search.learning)[1:], strict=True
            ):
                verified[str(subdomain)] = list(
                    dict.fromkeys(map(search.simplified, ranking[:entrants]))
                )
        blocks = []
        for subdomain in search.learning:
            field = verified[str(subdomain)]
            if stage and len(field) > 1:
                so_far = race_blocks(search, field, [subdomain])
                costs = search.history.costs(so_far[0])
                whole = costs[:, np.isfinite(costs).all(axis=0)]
                field = verified[str(subdomain)] = survivors(search, so_far, whole.sum(axis=1))
            if len(field) > 1:
                blocks += heat(
                    search, field, [subdomain], runs / len(search.learning) / max(1, 2 - stage)
                )
        return blocks

    def generalize(self, search: Search, runs: int) -> list[Block]:
        this, model = search.round, Model(search)
        if not model.known:
            this.pool = this.finalists = (
                [this.pick] if this.pick == BASELINE else [BASELINE, this.pick]
            )
            return []
        if not this.stage:
            this.pool = this.finalists = self._pool(search, model, runs)
        else:
            merits = -model.scores(search.heuristics(this.finalists))
            field = reliable(search, this.finalists)
            merit = dict(zip(this.finalists, merits, strict=True))
            blocks = race_blocks(search, field, search.picking)
            costs = [search.history.costs(block) for block in blocks]
            this.pick = field[
                choose(
                    costs,
                    search.setup.weights(search.picking),
                    [merit[c] for c in field] if KNOBS["merits"] else None,
                )
            ]
            if len(field) > 3:
                rivals = field[1:]
                ahead = survivors(
                    search,
                    race_blocks(search, rivals, search.picking),
                    -np.array([merit[c] for c in rivals]),
                )
                this.finalists = list(dict.fromkeys([BASELINE, this.pick, *ahead]))
            elif this.stage > 6 or len(field) == 1:
                return []
        stages_left = max(1, math.ceil(math.log2(max(1, len(this.finalists) - 1))))
        least = len(this.finalists) * len(search.picking)
        return heat(
            search,
            this.finalists,
            search.picking,
            min(runs, max(runs / stages_left, least, search.setup.width)),
        )

    def _pool(self, search: Search, model: Model, runs: int) -> list[int]:
        """The baseline, the model's generalists and each subdomain's specialist, as runs allow."""
        (overall,) = model.rankings([])
        best = [search.history.candidates[c] for c in overall[:10]]
        if not search.space.formulas:
            for _ in range(3):
                parents = {c: search.heuristic(c) for c in overall[:10]}
                if _:
                    parents = {
                        search_id: cand.heuristic
                        for search_id, cand in zip(overall, best, strict=False)
                    }
                best += search.novel(search.breeder.offspring(parents, 300, search.rng))
                best = [best[i] for i in model.scores([c.heuristic for c in best]).argsort()[:6]]
        generalists = [
            search.enter(best[0]),
            *overall[: max(KNOBS["generalists"], int(runs**0.5 / 6))],
        ]
        specialists = [field[0] for field in search.round.verified.values()]
        room = max(2, min(runs // len(search.picking) // 3, 40))
        pool: dict = {}
        for candidate in [BASELINE, *generalists[:3], *specialists, *generalists[3:]]:
            if len(pool) < room:
                candidate = search.simplified(candidate)
                pool.setdefault(search.identity(search.heuristic(candidate)), candidate)
        return list(pool.values())


def _can_verify(search: Search) -> bool:
    """Whether a small share of the runs is enough to tell a subdomain's best four apart."""
    this = search.round
    runs = search.history.runs if this.budget is None else this.budget
    return runs - this.runs_before >= 1000 * len(search.learning)
