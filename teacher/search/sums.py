"""A formula as weighted sums of terms, within and around its other operators."""

from teacher.formula.tree import Tree, subtrees

ONE = 1.0  # the term that a lone constant multiplies


class Weight(float):
    """A constant that multiplies a term of a sum. At 0, the term is gone."""


def weighted_terms(tree: Tree) -> dict[Tree, float]:
    """What the tree is a weighted sum of."""
    match tree:
        case float():
            return {ONE: tree}
        case ("+" | "-" as sign, left, right):
            terms = weighted_terms(left)
            for term, weight in weighted_terms(right).items():
                terms[term] = terms.get(term, 0.0) + (weight if sign == "+" else -weight)
            return terms
        case ("neg", operand):
            return {term: -weight for term, weight in weighted_terms(operand).items()}
        case ("*", float(factor), operand) | ("*", operand, float(factor)):
            return {term: factor * weight for term, weight in weighted_terms(operand).items()}
        case ("*", left, ("/", float(factor), right)):
            return weighted_terms(("*", factor, ("/", left, right)))
        case ("*" | "/" as sign, left, right):
            (above, first), (below, second) = _factor(left), _factor(right)
            if sign == "*" and ONE in (above, below):
                return {below if above == ONE else above: first * second}
            if second:
                weight = first * second if sign == "*" else first / second
                return {above if below == ONE else (sign, above, below): weight}
    return {tree: 1.0}


def _factor(tree: Tree) -> tuple[Tree, float]:
    terms = weighted_terms(tree)
    return next(iter(terms.items())) if len(terms) == 1 else (tree, 1.0)


def with_weights(tree: Tree, is_root: bool = True) -> Tree:
    """With a `Weight` on each term of each sum, though it be 1."""
    terms = weighted_terms(tree)
    if len(terms) == 1 and not is_root:
        return _weighted_inside(tree)
    parts: list[Tree] = []
    for term, weight in terms.items():
        inner = _weighted_inside(term)
        if term == ONE:
            parts.append(Weight(weight) if is_root else float(weight))
        else:  # the scale of an inner sum is mostly that of a weight outside it
            is_fixed = abs(weight) == 1 and not (is_root or parts)
            signed = inner if weight > 0 else ("neg", inner)
            parts.append(signed if is_fixed else ("*", Weight(weight), inner))
    total, *others = parts
    for part in others:
        total = ("+", total, part)
    return total


def _weighted_inside(tree: Tree) -> Tree:
    if not isinstance(tree, tuple):
        return tree
    return (tree[0], *(with_weights(operand, is_root=False) for operand in tree[1:]))


def is_scaffolding(tree: Tree) -> bool:
    """Whether this part of a tree `with_weights` is a constant, a sum or a weighting."""
    if isinstance(tree, tuple):
        return tree[0] == "+" or isinstance(tree[1], Weight)
    return isinstance(tree, float)


def tidied(tree: Tree, digits: int = 2) -> Tree:
    """With like terms merged, constants rounded, and no weight that is 0 or about 1."""
    if not isinstance(tree, tuple):
        return tree if isinstance(tree, str) else rounded(tree, digits)
    terms: dict[Tree, float] = {}
    for term, weight in weighted_terms(tree).items():
        if weight and isinstance(term, tuple):
            term = (term[0], *(tidied(operand, digits) for operand in term[1:]))
        terms[term] = terms.get(term, 0.0) + weight
    return sum_of(terms, digits)


def sum_of(terms: dict[Tree, float], digits: int = 2) -> Tree:
    kept = sorted((t for t in terms if terms[t]), key=lambda t: (terms[t] < 0, t == ONE))
    if not kept:
        return 0.0
    tree = _weighted(kept[0], terms[kept[0]], digits)
    for term in kept[1:]:
        tree = ("+" if terms[term] > 0 else "-", tree, _weighted(term, abs(terms[term]), digits))
    return tree


def _weighted(term: Tree, weight: float, digits: int) -> Tree:
    if term == ONE:
        return rounded(weight, digits)
    if abs(abs(weight) - 1) < 12 * 0.1 ** max(digits, 2):
        return term if weight > 0 else ("neg", term)
    if isinstance(term, tuple) and term[0] in ("*", "/"):  # 2 * a / b needs no parentheses
        return (term[0], _weighted(term[1], weight, digits), term[2])
    return ("*", rounded(weight, digits), term)


def is_product(tree: Tree) -> bool:
    """Whether it is one term, and not a logarithm already."""
    operators = (part[0] for _, part in subtrees(tree) if isinstance(part, tuple))
    return len(weighted_terms(tree)) == 1 and "log" not in operators


def logarithm(tree: Tree) -> Tree:
    """A product as a sum of logarithms, in which a weight is a power. It keeps the order if > 0."""
    term, weight = _factor(tree)
    match term:
        case float():
            logs: Tree = 0.0
        case ("*" | "/" as sign, left, right):
            logs = ("+" if sign == "*" else "-", logarithm(left), logarithm(right))
        case ("sqrt", operand):
            logs = ("*", 0.5, logarithm(operand))
        case _:
            logs = ("log", term)
    return logs if weight > 0 else ("neg", logs)


def rounded(number: float, digits: int = 2) -> float:
    return float(f"{min(max(number, -1e300), 1e300):.{digits}g}")
