"""What a study begins with: given heuristics, and the runs of earlier studies."""

import contextlib
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from teacher.errors import InputError, brief
from teacher.problem import Problem, known_heuristics
from teacher.results.study import Study, load_named
from teacher.search.guided.surrogate import WINDOW
from teacher.search.models.scores import gather
from teacher.space import Heuristic, Space
from teacher.storage.records import Candidate, Setup

log = logging.getLogger("teacher")


class Start(NamedTuple):
    heuristics: list[Heuristic]
    studies: list[Study]

    @classmethod
    def of(cls, problem: Problem, start: Any) -> Self:
        """From the caller's `start`, or else the problem's."""
        start = problem.start_from if start == () else start
        space, heuristics, studies = problem.space, [], []
        for item in [start] if isinstance(start, Study | Mapping | str | Path) else start or ():
            if isinstance(item, str) and item in (named := known_heuristics(problem)):
                item = named[item]
            elif isinstance(item, str | Path):
                item = load_named(problem, item)
            if isinstance(item, Study):
                studies.append(item)
                heuristics += _carried_pool(space, item)
                continue
            try:
                heuristics.append(space.heuristic(item))
            except InputError as error:
                raise InputError(f"a heuristic in start does not fit the space: {error}") from None
        return cls([h for h in dict.fromkeys(heuristics) if h != space.default], studies)

    def learned_digests(self) -> set[str]:
        return set().union(*(study.learned_digests() for study in self.studies))

    def earlier_blocks(self, setup: Setup, candidates: list[Candidate]) -> list[tuple[Any, ...]]:
        """The studies' latest heats, for `History.add_earlier`. Their members join `candidates`."""
        ids = {candidate.heuristic: number for number, candidate in enumerate(candidates)}
        homes, blocks = {setup.subdomains[s].name: s for s in setup.picking}, []
        for study in self.studies:
            goal = study.setup.maximize, study.setup.objective
            if goal != (setup.maximize, setup.objective) or setup.trade_offs:
                continue  # a front needs other measures too, which these blocks lack
            history = study.history
            for heat in gather(history, history.latest_blocks(), WINDOW / len(self.studies)):
                name = study.setup.subdomains[heat.subdomain].name
                home = homes.get(name, setup.learning[heat.subdomain % len(setup.learning)])
                rows = {}
                for row, candidate in enumerate(heat.candidates):
                    # A run says nothing of a heuristic that differs from the one that was run.
                    heuristic, changed = _carried(setup.space, history.candidates[candidate][0])
                    if heuristic is not None and not changed:
                        rows[ids.setdefault(heuristic, len(ids))] = row
                cells = np.stack(heat[3:], axis=2)[list(rows.values())]
                blocks += [(home, list(rows), cells.tolist())] * (len(rows) > 1)
        candidates += [
            Candidate(heuristic, "earlier") for heuristic in list(ids)[len(candidates) :]
        ]
        return blocks


def _carried_pool(space: Space, study: Study) -> list[Heuristic]:
    old = dict.fromkeys([study.pick, *study.pool.values(), study.best, *study.front])
    carried = [_carried(space, heuristic) for heuristic in old]
    gone = [name for name in study.setup.space if name not in space]
    if len(gone) == len(study.setup.space):
        raise InputError(f"the study in start has none of this space's genes, only {brief(gone)}")
    unfit = sorted({name for _, changed in carried for name in changed})
    forbidden = sum(heuristic is None for heuristic, _ in carried)
    losses = {
        f"{brief(gone)}, which the space lacks": gone,
        f"values of {brief(unfit)} that no longer fit, which take the default": unfit,
        f"{forbidden} heuristics that are now forbidden": forbidden,
    }
    if lost := [words for words, happened in losses.items() if happened]:
        log.warning("Not carried over from the study in start: %s.", "; ".join(lost))
    return [heuristic for heuristic, _ in carried if heuristic is not None]


def _carried(space: Space, old: Heuristic) -> tuple[Heuristic | None, list[str]]:
    """The heuristic in the new space, unless it is forbidden, and the genes that did not fit."""
    values = {name: gene.default for name, gene in space.items()}
    unfit = [name for name in old if name in space]
    for name in unfit[:]:
        with contextlib.suppress(InputError):
            values[name] = space[name].check(old[name])
            unfit.remove(name)
    return space.admit(values), unfit
