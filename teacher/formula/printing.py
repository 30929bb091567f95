"""From a tree to text that reads back exactly, and to LaTeX."""

from collections.abc import Callable

from teacher.formula.operators import COMPARISONS
from teacher.formula.tree import Tree

_BINDING = {"if": 0, **dict.fromkeys(COMPARISONS, 1), "+": 2, "-": 2, "*": 3, "/": 3, "neg": 4}
_ATOM = 5
_LATEX_SIGNS = {"*": r"\cdot", "<=": r"\leq", ">=": r"\geq", "==": "=", "!=": r"\neq"}


def text(tree: Tree) -> str:
    def operand(subtree: Tree, binding: int) -> str:
        return f"({text(subtree)})" if _binding(subtree) < binding else text(subtree)

    match tree:
        case str():
            return tree
        case float():
            return repr(tree + 0.0).removesuffix(".0")
        case ("neg", inner):
            return f"-({text(inner)})" if isinstance(inner, float) else f"-{operand(inner, _ATOM)}"
        case ("if", condition, then, otherwise):
            return f"{operand(then, 1)} if {operand(condition, 1)} else {text(otherwise)}"
        case (sign, left, right) if sign in _BINDING:
            return f" {sign} ".join(_sides(sign, left, right, operand))
    return f"{tree[0]}({', '.join(map(text, tree[1:]))})"


def latex(tree: Tree) -> str:
    """Uses only what both LaTeX with amsmath and matplotlib's mathtext can set."""

    def operand(subtree: Tree, binding: int) -> str:
        is_enclosed = isinstance(subtree, tuple) and subtree[0] in ("/", "if", *COMPARISONS)
        is_loose = _binding(subtree) < binding and not is_enclosed
        return rf"\left({latex(subtree)}\right)" if is_loose else latex(subtree)

    match tree:
        case str():
            return tree if len(tree) == 1 else rf"\mathit{{{_escape(tree)}}}"
        case float():
            digits, _, exponent = text(tree).partition("e")
            return rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else digits
        case ("neg", inner):
            return f"-{operand(inner, _ATOM)}"
        case ("/", above, below):
            return rf"\frac{{{latex(above)}}}{{{latex(below)}}}"
        case ("sqrt", inner):
            return rf"\sqrt{{{latex(inner)}}}"
        case ("abs", inner):
            return rf"\left|{latex(inner)}\right|"
        case ("if", *parts):
            condition, then, otherwise = map(latex, parts)
            return rf"\left({then}\ \mathrm{{if}}\ {condition}\ \mathrm{{else}}\ {otherwise}\right)"
        case (sign, left, right) if sign in _BINDING:
            joined = f" {_LATEX_SIGNS.get(sign, sign)} ".join(_sides(sign, left, right, operand))
            return rf"\left[{joined}\right]" if sign in COMPARISONS else joined
    return rf"\operatorname{{{_escape(tree[0])}}}\left({', '.join(map(latex, tree[1:]))}\right)"


def _binding(tree: Tree) -> int:
    if isinstance(tree, tuple):
        return _BINDING.get(tree[0], _ATOM)
    return _BINDING["neg"] if isinstance(tree, float) and tree < 0 else _ATOM


def _sides(
    sign: str, left: Tree, right: Tree, operand: Callable[[Tree, int], str]
) -> tuple[str, str]:
    # Floating-point arithmetic is not associative, so a + (b + c) keeps its parentheses.
    binding = _BINDING[sign]
    return operand(left, binding + (sign in COMPARISONS)), operand(right, binding + 1)


def _escape(name: str) -> str:
    return name.replace("_", r"\_")
