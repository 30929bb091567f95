"""A formula's tree: a variable's name, a constant, or a tuple (operator, *operands)."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

Tree: TypeAlias = str | float | tuple[Any, ...]
Position: TypeAlias = tuple[int, ...]


class Macro(NamedTuple):
    """A user's own operator."""

    parameters: tuple[str, ...]
    body: Tree


def size(tree: Tree) -> int:
    return 1 + sum(map(size, tree[1:])) if isinstance(tree, tuple) else 1


def depth(tree: Tree) -> int:
    return 1 + max(map(depth, tree[1:])) if isinstance(tree, tuple) else 1


def subtrees(tree: Tree, position: Position = ()) -> Iterator[tuple[Position, Tree]]:
    """Every subtree with its position, the root first."""
    yield position, tree
    if isinstance(tree, tuple):
        for index, operand in enumerate(tree[1:], start=1):
            yield from subtrees(operand, (*position, index))


def replace(tree: Tree, position: Position, subtree: Tree) -> Tree:
    if not position:
        return subtree
    assert isinstance(tree, tuple)
    index = position[0]
    return (*tree[:index], replace(tree[index], position[1:], subtree), *tree[index + 1 :])
