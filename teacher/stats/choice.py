"""Rules that pick one heuristic. A Pwin table has a row a heuristic and a column a subdomain."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from teacher.errors import InputError, is_finite, unknown
from teacher.stats.comparison import scaled_gain, shared_pairs
from teacher.stats.probability import paired_pwin

NEAR_TIE = 0.05  # a rival is level with the leader unless a paired test at this level parts them


def mean_pwin(table: ArrayLike, weights: ArrayLike | None = None) -> np.ndarray:
    """Each heuristic's weighted mean over the subdomains."""
    pwins = _filled(table)
    shares = np.ones(pwins.shape[-1]) if weights is None else np.array(weights, float)
    is_valid = shares.shape == pwins.shape[1:] and (shares >= 0).all() and 0 < shares.sum() < np.inf
    if not is_valid:
        raise InputError("give a weight of 0 or more for each subdomain, at least one above 0")
    return pwins @ shares / shares.sum()


def reweighted(own: dict[str, float], weights: Mapping[str, float] | None) -> list[float]:
    """The subdomains' own weights, with the given ones in their place."""
    weights = {} if weights is None else weights
    if not isinstance(weights, Mapping):
        raise InputError(f"weights must map subdomains' names to numbers, not be {weights!r}")
    for name, weight in weights.items():
        if name not in own:
            raise unknown("subdomain of the Pwin table", name, own)
        if not is_finite(weight):
            raise InputError(f"the weight of {name!r} must be a number, not {weight!r}")
    return list({**own, **weights}.values())


def highest_mean(table: ArrayLike, weights: ArrayLike | None = None) -> int:
    """Eq. 3: the row with the highest weighted mean Pwin."""
    return int(mean_pwin(table, weights).argmax())


def regrets(table: ArrayLike, rivals: ArrayLike) -> np.ndarray:
    """For each row, the most that it is behind the best of the rivals' rows in any subdomain."""
    return (_filled(rivals).max(axis=0) - _filled(table)).max(axis=1)


def within_delta(table: ArrayLike, delta: float | None = None) -> tuple[list[int], float]:
    """Eq. 4: the rows within `delta` of the best Pwin in every subdomain, and that delta.

    With no delta given, it is the least that leaves a row. Rows come by falling mean Pwin.
    """
    if delta is not None and not 0 <= delta <= 1:
        raise InputError(f"delta must be from 0 to 1, not {delta!r}")
    pwins = _filled(table)
    regret = regrets(pwins, pwins)
    delta = float(regret.min()) if delta is None else delta
    order = np.argsort(-pwins.mean(axis=1), kind="stable")
    return order[regret[order] <= delta + 1e-12].tolist(), delta


def pwin_table(costs: Sequence[np.ndarray]) -> np.ndarray:
    """Paired Pwin from each subdomain's costs: a row a heuristic, a column a case, NaN if unrun."""
    return np.column_stack([paired_pwin(table) for table in costs])


def distinct_rows(costs: Sequence[np.ndarray]) -> list[int]:
    """The first of each set of heuristics with the same results: clones would outvote others."""
    first: dict[bytes, int] = {}
    for row, results in enumerate(np.hstack(list(costs))):
        first.setdefault(np.nan_to_num(results + 0.0, nan=np.inf).tobytes(), row)
    return list(first.values())


def choose(
    costs: Sequence[np.ndarray],
    weights: ArrayLike,
    merits: ArrayLike | None = None,
    *,
    has_baseline: bool = True,
) -> int:
    """The default pick from each subdomain's costs, with the baseline in row 0 if it has one.

    It is Eq. 3 on paired Pwin, with two repairs, because many runs turn Pwin into a count of wins
    in which small wins outvote a disaster. A heuristic whose scaled mean is behind the baseline's
    is out. Among those level with the leader, the highest of `merits` wins: by default the scaled
    mean gain.
    """
    rows = distinct_rows(costs)
    gains = {row: scaled_gain(shared_pairs(costs, weights, 0, row)).mean for row in rows}
    pwins = mean_pwin(pwin_table([table[rows] for table in costs]), weights)
    ranked = [rows[index] for index in np.argsort(-pwins, kind="stable")]
    eligible = [row for row in ranked if row == 0 or gains[row] > 0 or not has_baseline]

    def is_level(row: int) -> bool:
        gain = scaled_gain(shared_pairs(costs, weights, eligible[0], row))
        return gain.mean >= 0 or gain.p_value > NEAR_TIE

    merit = gains if merits is None else dict(enumerate(np.asarray(merits)))
    return max(filter(is_level, eligible), key=merit.__getitem__)


def _filled(table: ArrayLike) -> np.ndarray:
    """A missing Pwin counts as a half."""
    return np.nan_to_num(np.array(table, float), nan=0.5)
