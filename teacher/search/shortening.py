"""Shorter formulas that behave nearly as a given one does. This costs no solver run."""

import numpy as np

from teacher.formula.tree import Tree, is_within_limits, size
from teacher.search.behaviour import Behaviour, prunings

_ONE = 1.0  # the term that a lone constant multiplies


def shorter_forms(behaviour: Behaviour, tree: Tree) -> list[Tree]:
    """The tree's prunings, each also with its terms weighted anew to make up for the cut."""
    forms = prunings(tree)
    forms += [refitted(behaviour, form, tree) for form in [tree, *forms]]
    return [form for form in dict.fromkeys(forms) if size(form) < size(tree)]


def refitted(behaviour: Behaviour, tree: Tree, target: Tree) -> Tree:
    """The weighted sum of the tree's terms that is nearest to the target, by least squares."""
    if not {"+", "-", "*"} <= behaviour.formula.arities.keys():
        return tree
    terms = list(dict.fromkeys(_terms(tree)))
    columns = np.column_stack([behaviour.effect(term) for term in terms])
    scales = np.abs(columns).max(axis=0).clip(1e-100)
    shares = np.linalg.lstsq(columns / scales, behaviour.effect(target))[0]
    is_felt = np.abs(shares) > max(1e-9 * np.abs(shares).max(), 1e-100)
    weights = {terms[i]: float(shares[i] / scales[i]) for i in np.flatnonzero(is_felt)}
    # Where only the order matters, any one weight can be 1, which saves two nodes.
    units = map(abs, weights.values()) if behaviour.formula.use != "value" else [1.0]
    sums = (_sum(weights, unit) for unit in units if weights)
    return min(filter(is_within_limits, sums), key=size, default=tree)


def _terms(tree: Tree) -> list[Tree]:
    """What the tree is a weighted sum of."""
    match tree:
        case float():
            return [_ONE]
        case ("+" | "-", left, right):
            return _terms(left) + _terms(right)
        case ("neg", operand) | ("*", float(), operand) | ("*" | "/", operand, float()):
            return _terms(operand)
        case ("*" | "/" as sign, left, right):
            return [(sign, _unweighted(left), _unweighted(right))]
    return [tree]


def _unweighted(tree: Tree) -> Tree:
    terms = _terms(tree)
    return terms[0] if len(terms) == 1 else tree


def _sum(weights: dict[Tree, float], unit: float) -> Tree:
    first, *others = sorted(weights, key=lambda term: weights[term] < 0)
    tree = _weighted(first, weights[first] / unit)
    for term in others:
        tree = ("+" if weights[term] > 0 else "-", tree, _weighted(term, abs(weights[term]) / unit))
    return tree


def _weighted(term: Tree, weight: float) -> Tree:
    weight = rounded(weight)
    if term == _ONE:
        return weight
    return term if 0.9 <= weight <= 1.1 else ("*", weight, term)


def rounded(number: float, digits: int = 2) -> float:
    return float(f"{min(max(number, -1e300), 1e300):.{digits}g}")
