"""Users' expressions as Python syntax trees. Nothing is ever evaluated here."""

import ast
import re
import warnings

from teacher.errors import InputError

MAX_TEXT_LENGTH = 100_000
MAX_DEPTH = 100
_TEXT_OR_QUOTED_NAME = re.compile(r"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|`([^`]+)`""")


def parse_syntax(text: str) -> ast.expr:
    """The tree of one expression, within the limits on length and depth."""
    if not isinstance(text, str):
        raise InputError(f"an expression must be text, not {text!r}")
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(f"an expression is longer than the limit of {MAX_TEXT_LENGTH} characters")
    lines = text.strip().splitlines()
    if any("#" in line for line in lines[:-1]):  # it would hide the lines below it, once joined
        raise InputError(f"cannot read {quote(text)}: a comment can only come last")
    too_deep = InputError(f"{quote(text)} is nested deeper than the limit of {MAX_DEPTH} levels")
    try:
        with warnings.catch_warnings(action="ignore"):
            root = ast.parse(" ".join(lines), mode="eval").body
    except (RecursionError, MemoryError):
        raise too_deep from None
    except (SyntaxError, ValueError) as error:
        raise InputError(f"cannot read {quote(text)}: {error.args[0]}") from None
    level: list[ast.AST] = [root]
    # The parser hangs a marker below each name, and a sign above each negative number.
    for _ in range(MAX_DEPTH + 2):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
        if not level:
            return root
    raise too_deep


def parse_with_quoted_names(text: str) -> ast.expr:
    """Like `parse_syntax`, where backticks make a name of anything, such as `var-decay`."""
    if not isinstance(text, str) or "`" not in text or len(text) > MAX_TEXT_LENGTH:
        return parse_syntax(text)
    stand_ins: dict[str, str] = {}

    def stand_in(found: re.Match[str]) -> str:
        return stand_ins.setdefault(found[1], f"_{len(stand_ins)}_") if found[1] else found[0]

    plain = _TEXT_OR_QUOTED_NAME.sub(stand_in, text)
    try:
        root = parse_syntax(plain)
    except InputError as error:
        raise InputError(str(error).replace(quote(plain), quote(text))) from None
    names = {short: name for name, short in stand_ins.items()}
    for node in ast.walk(root):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
    return root


def quote_node(node: ast.AST) -> str:
    try:
        return quote(ast.unparse(node))
    except ValueError:  # Python will not print a number of thousands of digits
        return "a part of it"


def quote(text: str) -> str:
    return repr(text if len(text) <= 80 else text[:77] + "...")
