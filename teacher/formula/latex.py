"""Formulas and names in LaTeX."""

import unicodedata
from itertools import groupby

from teacher.formula.operators import COMPARISONS
from teacher.formula.printing import ATOM, BINDING, binding_of, sides, text
from teacher.formula.tree import Tree

_SIGNS = {"*": r"\cdot", "<=": r"\leq", ">=": r"\geq", "==": "=", "!=": r"\neq"}
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma "
    "sigma tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_LETTERS = {
    letter: rf"{{\{name}}}"
    for letter, name in zip(
        "αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK_NAMES.split(), strict=True
    )
} | dict(zip("οΑΒΕΖΗΙΚΜΝΟΡΤΧ", "oABEZHIKMNOPTX", strict=True))  # noqa: RUF001
_ACCENTS = {
    "\u0300": "grave", "\u0301": "acute", "\u0302": "hat", "\u0303": "tilde",
    "\u0304": "bar", "\u0306": "breve", "\u0307": "dot", "\u0308": "ddot",
}  # fmt: skip
_TEXT = {
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # they would be read as arguments of a line break
    **{letter: f"${command}$" for letter, command in _LETTERS.items()},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}",
}  # fmt: skip


def latex(tree: Tree) -> str:
    """Uses only what both LaTeX with amsmath and matplotlib's mathtext can set."""

    def operand(subtree: Tree, binding: int) -> str:
        is_enclosed = isinstance(subtree, tuple) and subtree[0] in ("/", "if", *COMPARISONS)
        is_loose = binding_of(subtree) < binding and not is_enclosed
        return rf"\left({latex(subtree)}\right)" if is_loose else latex(subtree)

    match tree:
        case str():
            return _name(tree) if len(tree) == 1 else rf"\mathit{{{_name(tree)}}}"
        case float():
            digits, _, exponent = text(tree).partition("e")
            return rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else digits
        case ("neg", inner):
            return f"-{operand(inner, ATOM)}"
        case ("/", above, below):
            return rf"\frac{{{latex(above)}}}{{{latex(below)}}}"
        case ("sqrt", inner):
            return rf"\sqrt{{{latex(inner)}}}"
        case ("pow", base, exponent):
            return rf"{{{latex(('abs', base))}}}^{{{latex(exponent)}}}"
        case ("abs", inner):
            return rf"\left|{latex(inner)}\right|"
        case ("if", *parts):
            condition, then, otherwise = map(latex, parts)
            return rf"\left({then}\ \mathrm{{if}}\ {condition}\ \mathrm{{else}}\ {otherwise}\right)"
        case (sign, left, right) if sign in BINDING:
            joined = f" {_SIGNS.get(sign, sign)} ".join(sides(sign, left, right, operand))
            return rf"\left[{joined}\right]" if sign in COMPARISONS else joined
    kind = "operatorname" if tree[0].isascii() and tree[0].isalpha() else "mathrm"
    return rf"\{kind}{{{_name(tree[0])}}}\left({', '.join(map(latex, tree[1:]))}\right)"


def escape(words: str) -> str:
    """Any text as itself, outside mathematics."""
    return "".join(_TEXT.get(c, c) if c.isprintable() else " " for c in words)


def _name(name: str) -> str:
    """Letters that mathematics has no command for are left to the document's text font."""
    return "".join(
        "".join(map(_letter, run)) if is_known else rf"\text{{{''.join(run)}}}"
        for is_known, run in groupby(name, lambda letter: bool(_letter(letter)))
    )


def _letter(letter: str) -> str:
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if not (base.isascii() or base in _LETTERS) or not set(marks) <= _ACCENTS.keys():
        return ""
    command = _LETTERS.get(base, base.replace("_", r"\_"))
    for mark in marks:
        command = rf"\{_ACCENTS[mark]}{{{command}}}"
    return command
