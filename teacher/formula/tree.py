"""A formula's tree: a variable's name, a constant, or a tuple (operator, *operands)."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

from teacher.syntax import MAX_DEPTH

MAX_NODES = 2000

Tree: TypeAlias = str | float | tuple[Any, ...]
# A variable's name, a constant, or (operator, *numbers of earlier steps).
Step: TypeAlias = Tree
Position: TypeAlias = tuple[int, ...]


class Macro(NamedTuple):
    """A user's own operator."""

    parameters: tuple[str, ...]
    body: Tree


def size(tree: Tree) -> int:
    return 1 + sum(map(size, tree[1:])) if isinstance(tree, tuple) else 1


def depth(tree: Tree) -> int:
    return 1 + max(map(depth, tree[1:])) if isinstance(tree, tuple) else 1


def is_within_limits(tree: Tree) -> bool:
    """Whether it is small enough and its constants are finite. This stops early on a huge one."""
    level, count = [tree], 0
    for _ in range(MAX_DEPTH):
        count += len(level)
        if count > MAX_NODES or any(isinstance(n, float) and not math.isfinite(n) for n in level):
            return False
        level = [operand for node in level if isinstance(node, tuple) for operand in node[1:]]
        if not level:
            return True
    return False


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
