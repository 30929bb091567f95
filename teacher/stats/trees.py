"""Trees that predict what each choice would lose. scikit-learn grows them, and is loaded late."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from teacher.stats.rule import LOWEST, Rule

_LARGEST = 1e300  # so that a threshold between two values is finite
_LEAVES_A_TREE = 400  # about the most, or a stored forest would grow with the instances
_RELATIVE = 0.3


class Ranks:
    """Instances' features as ranks, which no tail or unit can distort. A missing one has -1.

    Features that never vary are left out.
    """

    def __init__(self, instances: Sequence[Mapping[str, float]]) -> None:
        self.names: list[str] = []
        self._levels, columns = [], []
        for name in dict.fromkeys(name for features in instances for name in features):
            values = np.array([each.get(name, np.nan) for each in instances])
            # No threshold can part minus infinity from a missing value.
            values = np.where(values > LOWEST, values, np.nan).clip(-_LARGEST, _LARGEST)
            levels = np.unique(values[~np.isnan(values)])
            ranks = np.where(np.isnan(values), -1, levels.searchsorted(values))
            if np.ptp(ranks):
                self.names.append(name)
                self._levels.append(levels)
                columns.append(ranks)
        self.table = np.array(columns, np.float32).reshape(-1, len(instances)).T.copy()

    def threshold(self, feature: int, rank: int) -> float:
        """The roundest number that is well between this rank's value and the next one's."""
        if rank < 0:
            return LOWEST
        low, high = self._levels[feature][rank : rank + 2].tolist()
        rounded = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 17))
        margin = high / 4 - low / 4
        return next((x for x in rounded if low + margin <= x < high - margin), low)


class Trees(NamedTuple):
    """Fitted trees, each with the mean losses of the instances at every leaf."""

    structures: list[Any]
    losses: list[np.ndarray]

    def predict(self, ranks: np.ndarray) -> np.ndarray:
        return np.sum([own[tree.apply(ranks)] for tree, own in zip(*self, strict=True)], axis=0)

    def as_rule(self, ranks: Ranks) -> Rule:
        features: dict[int, int] = {}
        leaves: dict[tuple[float, ...], int] = {}
        nodes: list[list[Any]] = []
        threshold = cache(ranks.threshold)

        def root_of(tree: Any, losses: np.ndarray) -> int:
            losses = losses - losses.min(axis=1, keepdims=True)
            # A lone tree needs only its choices, and branches that end alike are then one leaf.
            values = (np.sign(losses) if len(self.losses) == 1 else losses.round(3)).tolist()
            lows, highs, tests = tree.children_left, tree.children_right, tree.feature.tolist()
            splits, places = np.floor(tree.threshold).astype(int).tolist(), [0] * tree.node_count
            for node in reversed(range(tree.node_count)):  # children come after their parent
                if lows[node] < 0:
                    places[node] = ~leaves.setdefault(tuple(values[node]), len(leaves))
                elif (below := places[lows[node]]) == (above := places[highs[node]]):
                    places[node] = below
                else:
                    feature = features.setdefault(tests[node], len(features))
                    places[node] = len(nodes)
                    nodes.append([feature, threshold(tests[node], splits[node]), below, above])
            return places[0]

        roots = list(map(root_of, *self))
        return Rule([ranks.names[test] for test in features], roots, nodes, list(map(list, leaves)))


def small_tree(leaves: int, ranks: np.ndarray, costs: np.ndarray, weights: np.ndarray) -> Trees:
    """An instance weighs what a wrong choice can cost on it, so its size is no cause to split."""
    from sklearn.tree import DecisionTreeRegressor

    regrets = costs - costs.min(axis=1, keepdims=True)
    stakes = regrets.max(axis=1) + 1e-12
    shares = (regrets - regrets.mean(axis=1, keepdims=True)) / stakes[:, None]
    model = DecisionTreeRegressor(max_leaf_nodes=leaves, min_samples_leaf=2, random_state=0)
    tree = model.fit(ranks, shares, weights * stakes).tree_
    losses = _leaf_means(tree, ranks, regrets, weights)
    for node in np.flatnonzero(tree.children_left >= 0).tolist():
        _move_threshold(tree, node, ranks, regrets * weights[:, None], losses.argmin(axis=1))
    return Trees([tree], [losses])


def _move_threshold(
    tree: Any, node: int, ranks: np.ndarray, regrets: np.ndarray, choices: np.ndarray
) -> None:
    """To where it does best with the finished branches; it was placed as if they were leaves."""

    def regrets_with(threshold: float) -> np.ndarray:
        tree.threshold[node] = threshold
        return regrets[np.arange(len(ranks)), choices[tree.apply(ranks)]]

    levels, old = ranks[:, tree.feature[node]].astype(int), tree.threshold[node]
    below = np.bincount(levels + 1, regrets_with(np.inf) - regrets_with(-np.inf)).cumsum()
    options = np.unique(levels)[:-1]
    best = options[below[options + 1] <= below[options + 1].min() + 1e-12]
    tree.threshold[node] = old if len(best) == len(options) else best[len(best) // 2] + 0.5


def forest(count: int, ranks: np.ndarray, costs: np.ndarray, weights: np.ndarray) -> Trees:
    """Extra trees. Each learns which of two heuristics wins, weighted by the margin."""
    from sklearn.tree import ExtraTreeRegressor

    rng, losses, trees = np.random.default_rng(0), _losses(costs), []
    least = max(2, len(costs) // _LEAVES_A_TREE)
    tried = max(min(3, ranks.shape[1]), int(0.3 * ranks.shape[1]))
    for seed in range(count):
        margins = np.subtract(*losses.T[rng.choice(costs.shape[1], 2, replace=False)])
        model = ExtraTreeRegressor(max_features=tried, min_samples_leaf=least, random_state=seed)
        stakes = weights * (abs(margins) + 1e-9)
        trees.append(model.fit(ranks, np.sign(margins), stakes, check_input=False).tree_)
    return Trees(trees, [_leaf_means(tree, ranks, losses, weights) for tree in trees])


def _losses(costs: np.ndarray) -> np.ndarray:
    """Mean costs rest on a few hard instances, so ratios have a lesser say beside them."""
    least = costs.min(axis=1, keepdims=True)
    sizes = abs(costs) + abs(least) + 0.02 * np.median(abs(costs))
    parts = costs, (costs - least) / np.where(sizes, sizes, 1)
    plain, relative = (part - part.mean(axis=1, keepdims=True) for part in parts)
    return plain / (plain.std() or 1) + _RELATIVE * relative / (relative.std() or 1)


def _leaf_means(tree: Any, ranks: np.ndarray, losses: np.ndarray, weights: np.ndarray) -> Any:
    leaves = tree.apply(ranks)
    shares = weights / np.bincount(leaves, weights)[leaves]
    return np.array([np.bincount(leaves, shares * own, tree.node_count) for own in losses.T]).T
