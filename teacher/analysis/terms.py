"""The parts of a formula that can be left out one at a time."""

from collections.abc import Collection

from teacher.formula.printing import BINDING, binding_of, text
from teacher.formula.tree import Position, Tree

_CHAINS = (("+", "-"), ("*", "/"), ("min",), ("max",))
_WRAPPERS = ("neg", "abs", "sqrt", "log", "exp")


def terms(tree: Tree) -> dict[Position, str]:
    """The terms of the outermost sum, the factors of a product, or what min or max compares.

    Each is given as text, after the sign that takes it away or divides by it.
    """
    if isinstance(tree, tuple) and tree[0] in _WRAPPERS:
        return {(1, *position): term for position, term in terms(tree[1]).items()}
    chain = next((c for c in _CHAINS if isinstance(tree, tuple) and tree[0] in c), ())
    return _links(tree, chain, ())


def keeping(tree: Tree, kept: Collection[Position], position: Position = ()) -> Tree | None:
    """The formula with only these of its terms, or None if that leaves nothing."""
    if position in kept:
        return tree
    if not any(other[: len(position)] == position for other in kept):
        return None
    assert isinstance(tree, tuple)
    operands = [keeping(tree[i], kept, (*position, i)) for i in range(1, len(tree))]
    match tree[0], *operands:
        case "-", None, right:
            return ("neg", right)
        case "/", None, right:
            return ("/", 1.0, right)
        case (_, None, only) | (_, only, None):
            return only
    return (tree[0], *operands)


def _links(tree: Tree, chain: tuple[str, ...], position: Position) -> dict[Position, str]:
    if not isinstance(tree, tuple) or tree[0] not in chain:
        return {position: text(tree)}
    sign, left, right = tree
    before = _links(left, chain, (*position, 1))
    if sign not in ("-", "/"):
        return before | _links(right, chain, (*position, 2))
    operand = f"({text(right)})" if binding_of(right) <= BINDING[sign] else text(right)
    return before | {(*position, 2): f"{sign} {operand}"}
