"""From a tree to text that reads back exactly."""

from collections.abc import Callable

from teacher.formula.operators import COMPARISONS
from teacher.formula.tree import Tree

BINDING = {"if": 0, **dict.fromkeys(COMPARISONS, 1), "+": 2, "-": 2, "*": 3, "/": 3, "neg": 4}
ATOM = 5


def text(tree: Tree) -> str:
    def operand(subtree: Tree, binding: int) -> str:
        return f"({text(subtree)})" if binding_of(subtree) < binding else text(subtree)

    match tree:
        case str():
            return tree
        case float():
            return repr(tree + 0.0).removesuffix(".0")
        case ("neg", inner):
            return f"-({text(inner)})" if isinstance(inner, float) else f"-{operand(inner, ATOM)}"
        case ("if", condition, then, otherwise):
            return f"{operand(then, 1)} if {operand(condition, 1)} else {text(otherwise)}"
        case (sign, left, right) if sign in BINDING:
            return f" {sign} ".join(sides(sign, left, right, operand))
    return f"{tree[0]}({', '.join(map(text, tree[1:]))})"


def binding_of(tree: Tree) -> int:
    if isinstance(tree, tuple):
        return BINDING.get(tree[0], ATOM)
    return BINDING["neg"] if isinstance(tree, float) and tree < 0 else ATOM


def sides(
    sign: str, left: Tree, right: Tree, operand: Callable[[Tree, int], str]
) -> tuple[str, str]:
    # Floating-point arithmetic is not associative, so a + (b + c) keeps its parentheses.
    binding = BINDING[sign]
    return operand(left, binding + (sign in COMPARISONS)), operand(right, binding + 1)
