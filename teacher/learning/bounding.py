"""Bounds on other measures, as the search meets them.

The baseline joins every block. Scores gain a penalty: minus the log of the chance that a bound
holds. It needs no exchange rate between measures, and sharpens as the evidence grows, so that the
search ends just inside the bound.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_ndtr

from teacher.archive.records import BASELINE, Block
from teacher.learning.evidence import Evidence
from teacher.learning.features import features
from teacher.learning.gaussian_process import (
    Features,
    GaussianProcess,
    fit_settings,
    usual_settings,
)
from teacher.learning.search import Search
from teacher.stats.bounds import DOUBTFUL, Bound, broken
from teacher.stats.comparison import LEVEL

_RECENT = 100  # the entries from which a bound's unit and doubt are taken


def with_baseline(search: Search, blocks: list[Block], runs: int) -> list[Block]:
    """The blocks with the baseline in each, less the last cases if the runs do not reach."""
    if not search.setup.bounds or all(BASELINE in block.candidates for block in blocks):
        return blocks
    blocks = [Block(s, list(dict.fromkeys([*field, BASELINE])), [*on]) for s, field, on in blocks]
    over = sum(block.runs for block in blocks) - runs
    while over > 0:
        longest = max(reversed(blocks), key=lambda block: len(block.cases))
        longest.cases.pop()
        over -= len(longest.candidates)
    return [block for block in blocks if block.cases]


def within_bounds(
    search: Search, field: list[int], subdomains: Sequence[int], reserves: Sequence[int] = ()
) -> list[int]:
    """Those that seem to keep the bounds; failing that, those that do not clearly break one.

    The best on the objective tends to be the furthest past a bound, so the benefit of the doubt
    is a last resort. `reserves` come in before that. The baseline is left if all else is out.
    """
    if not search.setup.bounds:
        return field
    everyone = list(dict.fromkeys([*field, *reserves]))
    measurements = {c: search.history.measurements(c, subdomains) for c in everyone}
    for level, entrants in ((DOUBTFUL, field), (LEVEL, field), (LEVEL, everyone)):
        kept = [c for c in entrants if not broken(measurements[c], level)]
        if set(kept) - {BASELINE}:
            return kept
    return [BASELINE]


def lacks_entrant(search: Search, field: list[int]) -> bool:
    """Whether the race has left none but the baseline that seems to keep the bounds."""
    rivals = (search.history.measurements(c, search.picking) for c in field if c != BASELINE)
    return bool(search.setup.bounds) and all(broken(rival, DOUBTFUL) for rival in rivals)


def member_penalties(search: Search, subdomain: int, members: list[int]) -> np.ndarray:
    """From each member's own runs. Those are few, so the noise is taken from all the members'."""
    penalties, name = np.zeros(len(members)), search.setup.subdomains[subdomain].name
    if not search.setup.bounds:
        return penalties
    measurements = [search.history.measurements(member, [subdomain]) for member in members]
    for bound in search.setup.bounds:
        pairs = (of_member[bound][name] for of_member in measurements)
        excesses = [bound.excess(p.base, p.new) if len(p.base) else np.zeros(1) for p in pairs]
        means, counts = np.array([(e.mean(), len(e)) for e in excesses]).T
        noises = [e.std(ddof=1) for e in excesses if len(e) > 1]
        noise = max(np.median(noises or [0.0]), 1e-12)
        penalties -= log_ndtr(-means * np.sqrt(counts) / noise)
    return penalties


class BoundedProcess:
    """The objective's process, with the penalties that a further one for each bound predicts."""

    def __init__(self, objective: GaussianProcess, bounds: list["_Excess"]) -> None:
        self._objective, self._bounds = objective, bounds

    def means(self, features: Features, mixes: np.ndarray) -> np.ndarray:
        means = self._objective.means(features, mixes)
        return sum((bound.penalties(features, mixes) for bound in self._bounds), means)

    def belief(self, features: Features, mix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, root = self._objective.belief(features, mix)
        return sum((b.penalties(features, mix[None])[:, 0] for b in self._bounds), mean), root


def bounded(
    objective: GaussianProcess, search: Search, window: int, fit_window: int
) -> BoundedProcess:
    """Each bound's process sees `window` entries, and is refitted to `fit_window` of them."""
    found = ((bound, _gather(search, bound, window)) for bound in search.setup.bounds)
    # A measure that never varies has nothing to say about where to go.
    varied = ((bound, e) for bound, e in found if len(e.score) and np.ptp(e.score) > 1e-6)
    return BoundedProcess(objective, [_Excess(search, *each, fit_window) for each in varied])


class _Excess:
    """How far past one bound a heuristic is, in each subdomain."""

    def __init__(self, search: Search, bound: Bound, evidence: Evidence, fit_window: int) -> None:
        seen = features(search, search.heuristics([BASELINE, *evidence.candidate]))
        stored, key = search.progress.bound_models, f"{bound.kind} {bound.measure}"
        settings = np.array(stored.get(key) or usual_settings(len(search.space)))
        if fit_window:
            latest = [gene[1 : 1 + fit_window] for gene in seen]
            settings = fit_settings(latest, evidence.latest(fit_window), settings, _luck(settings))
            stored[key] = settings.tolist()
        entries = [gene[1:] for gene in seen]
        self._process = GaussianProcess(entries, evidence, settings, _luck(settings))
        self._homes = np.eye(len(search.setup.subdomains))
        recent = [gene[:_RECENT] for gene in seen]
        _, root = self._process.belief(recent, self._homes[evidence.subdomain[0]])
        self._doubt = np.median(np.linalg.norm(root[1:] - root[0], axis=1))

    def penalties(self, features: Features, mixes: np.ndarray) -> np.ndarray:
        """A column for each mix, in which the worst of its subdomains counts."""
        excess = self._process.means(features, self._homes)
        worst = np.column_stack([excess[:, mix > 0].max(axis=1) for mix in mixes])
        return -log_ndtr(-worst / self._doubt)


def _luck(settings: np.ndarray) -> float:
    """A block's luck is only the noise of the baseline's run. More would hide a steady excess."""
    return float(np.exp(settings[3]))


def _gather(search: Search, bound: Bound, most: int) -> Evidence:
    """Evidence whose score is the excess, so that 0 is the bound."""
    history, tables = search.history, []
    for block in history.latest_blocks():
        field = [BASELINE, *(c for c in block.candidates if c != BASELINE)]
        table = history.measure(block._replace(candidates=field), bound.measure)
        table = table[:, ~np.isnan(table[0])]
        ran = ~np.isnan(table).all(axis=1)
        if ran.sum() > 1:
            tables.append((block.subdomain, np.array(field)[ran], table[ran]))
            most -= ran.sum()
        if most <= 0:
            break
    entries: list[Sequence[np.ndarray]] = [[np.empty(0, int)] * len(Evidence._fields)]
    for number, (subdomain, field, table) in enumerate(tables):
        excess = bound.excess(table[0], np.where(np.isnan(table), table[0], table))
        means = excess.mean(axis=1, where=~np.isnan(table))
        runs = (~np.isnan(table)).sum(axis=1)
        entries.append(np.broadcast_arrays(field, subdomain, number, runs, means, 1.0))
    evidence = Evidence(*map(np.concatenate, zip(*entries, strict=True)))
    sizes = np.abs(evidence.score)
    sizes = sizes[(sizes > 1e-6) & (evidence.candidate != BASELINE)][:_RECENT]
    unit = np.median(sizes) if len(sizes) else 1.0
    return evidence._replace(score=np.arcsinh(evidence.score / unit))
