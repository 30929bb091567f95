"""What the guided method's model predicts of the bounds on other measures.

Scores gain a penalty: minus the log of the chance that a bound holds. It needs no exchange rate
between measures, and sharpens as the evidence grows, so that the search ends just inside the bound.
"""

import numpy as np
from scipy.special import log_ndtr

from teacher.search.models.features import features
from teacher.search.models.gaussian_process import (
    Features,
    GaussianProcess,
    fit_settings,
    usual_settings,
)
from teacher.search.models.scores import Evidence
from teacher.search.view import Search
from teacher.stats.bounds import Bound
from teacher.storage.records import BASELINE

_RECENT = 100  # the entries from which a bound's unit and doubt are taken


class BoundedProcess:
    """The objective's process, with the penalties that a further one for each bound predicts.

    Each bound's process sees `window` entries, and is refitted to `fit_window` of them.
    """

    def __init__(
        self, objective: GaussianProcess, search: Search, window: int, fit_window: int
    ) -> None:
        self._objective = objective
        found = ((bound, _gather(search, bound, window)) for bound in search.setup.bounds)
        # A measure that never varies has nothing to say about where to go.
        varied = ((bound, e) for bound, e in found if len(e.score) and np.ptp(e.score) > 1e-6)
        self._bounds = [_Excess(search, bound, evidence, fit_window) for bound, evidence in varied]

    def means(self, features: Features, mixes: np.ndarray) -> np.ndarray:
        means = self._objective.means(features, mixes)
        return sum((bound.penalties(features, mixes) for bound in self._bounds), means)

    def belief(self, features: Features, mix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, root = self._objective.belief(features, mix)
        return sum((b.penalties(features, mix[None])[:, 0] for b in self._bounds), mean), root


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
    entries = []
    for number, (subdomain, field, table) in enumerate(tables):
        excess = bound.excess(table[0], np.where(np.isnan(table), table[0], table))
        means = excess.mean(axis=1, where=~np.isnan(table))
        runs = (~np.isnan(table)).sum(axis=1)
        entries.append((field, subdomain, number, runs, means, 1.0))
    evidence = Evidence.of_blocks(entries)
    sizes = np.abs(evidence.score)
    sizes = sizes[(sizes > 1e-6) & (evidence.candidate != BASELINE)][:_RECENT]
    unit = np.median(sizes) if len(sizes) else 1.0
    return evidence._replace(score=np.arcsinh(evidence.score / unit))
