"""How the members of one subdomain's population compare, and whom to run next."""

import heapq
from typing import NamedTuple

import numpy as np

from teacher.search.feasibility import member_penalties
from teacher.search.models.scores import gather, standard_scores
from teacher.search.parsimony import length_charge
from teacher.search.view import View

_BLOCKS = 20  # about so many of the latest are evidence
_REJECTED = 1e6
_SWEEPS, _DRAWS = 10, 400


class Standing(NamedTuple):
    means: np.ndarray  # of each member's scores; lower is better
    counts: np.ndarray  # of its runs
    noise: float  # the standard deviation of one run's score


def standing(view: View, subdomain: int, members: list[int]) -> Standing:
    """Members meet different cases, so the block effects are estimated in turn with their means."""
    blocks = [b for b in view.history.blocks_of(None, "evolve") if b.subdomain == subdomain]
    heats = gather(view.history, reversed(blocks), most=_BLOCKS * len(members))
    evidence = standard_scores(heats, view.setup.cutoff)
    charge = length_charge(view.heuristics(members)) + member_penalties(view, subdomain, members)
    charge += _REJECTED * np.isin(members, list(view.history.rejected))
    if not len(evidence.score):
        return Standing(charge, np.ones(len(members)), 0.0)
    known = np.union1d(members, evidence.candidate)
    rows, who = known.searchsorted(members), known.searchsorted(evidence.candidate)
    counts = np.bincount(who, evidence.runs, len(known)) + 1  # as if each had had one average run
    means, block_sizes = np.zeros(len(known)), np.bincount(evidence.heat)
    for _ in range(_SWEEPS):
        effects = np.bincount(evidence.heat, evidence.score - means[who]) / block_sizes
        scores = evidence.score - effects[evidence.heat]
        means = np.bincount(who, scores * evidence.runs, len(known)) / counts
    noise = np.sqrt(np.mean((scores - means[who]) ** 2 * evidence.runs))
    return Standing(means[rows] + charge, counts[rows], float(noise))


def best_first(view: View, subdomain: int, members: list[int]) -> list[int]:
    means = standing(view, subdomain, members).means
    return [members[row] for row in means.argsort(kind="stable")]


def further_runs(members: Standing, runs: int, rng: np.random.Generator) -> np.ndarray:
    """Each member's share. Every run goes where it most lowers the risk, the sum of doubt / n."""
    means, counts, noise = members
    draws = rng.normal(means, noise / np.sqrt(counts), (_DRAWS, len(means)))
    # The best third survive a generation.
    survives = (draws <= np.quantile(draws, 1 / 3, axis=1, keepdims=True)).mean(axis=0)
    # Highest at the edge of survival. Sure survivors keep some, because their order matters too.
    doubt = survives * (1.2 - survives) + 1e-3
    extra = np.zeros(len(means), int)

    def entry(row: int) -> tuple[float, int]:
        n = counts[row] + extra[row]
        return -doubt[row] / (n * (n + 1)), row

    queue = sorted(map(entry, range(len(means))))
    for _ in range(runs):
        _, row = queue[0]
        extra[row] += 1
        heapq.heapreplace(queue, entry(row))
    return extra
