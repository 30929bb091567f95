"""Users' expressions as Python syntax trees. Nothing is ever evaluated here."""

import ast
import warnings

from teacher.errors import InputError

MAX_TEXT_LENGTH = 20_000
MAX_DEPTH = 100


def parse_syntax(text: str) -> ast.expr:
    """The tree of one expression, within the limits on length and depth."""
    if not isinstance(text, str):
        raise InputError(f"an expression must be text, not {text!r}")
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(f"an expression is longer than the limit of {MAX_TEXT_LENGTH} characters")
    too_deep = InputError(f"{quote(text)} is nested deeper than the limit of {MAX_DEPTH} levels")
    try:
        with warnings.catch_warnings(action="ignore"):
            root = ast.parse(text.strip().replace("\n", " "), mode="eval").body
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


def quote(text: str) -> str:
    return repr(text if len(text) <= 80 else text[:77] + "...")
