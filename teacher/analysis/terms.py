"""The parts of a formula that can be left out one at a time."""

from collections.abc import Collection

from teacher.formula.tree import Position, Tree

_CHAINS = (("+", "-"), ("*", "/"), ("min",), ("max",))
_WRAPPERS = ("neg", "abs", "sqrt", "log", "exp")


def terms(tree: Tree) -> dict[Position, Tree]:
    """The terms of the outermost sum, the factors of a product, or what min or max compares."""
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


def _links(tree: Tree, chain: tuple[str, ...], position: Position) -> dict[Position, Tree]:
    if not isinstance(tree, tuple) or tree[0] not in chain:
        return {position: tree}
    return _links(tree[1], chain, (*position, 1)) | _links(tree[2], chain, (*position, 2))
