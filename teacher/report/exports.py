"""A heuristic as code, LaTeX or JSON, and a study's runs as CSV."""

import builtins
import contextlib
import csv
import io
import json
import re
import textwrap
import unicodedata
from collections.abc import Callable
from typing import IO, Any

from teacher.errors import InputError, is_finite, unknown
from teacher.formatting import lines, printable
from teacher.formula import Expression
from teacher.formula.latex import escape, latex
from teacher.report.rule_source import c_rule, python_rule
from teacher.results.display.portfolio import portfolio_sentence
from teacher.results.display.verdict import standing
from teacher.results.study import Study
from teacher.space import Heuristic

_COMMENT_WIDTH = 92
_PYTHON_TAKEN = re.compile("|".join([*dir(builtins), "PARAMETERS"]))
# The C library's names, as far as a gene might be called after one.
_C_TAKEN = re.compile(
    r"main|abort|abs|clock|div|exit|free|index|rand|random|read|remove|select|signal|time|write|"
    r"is(?:finite|inf|nan|normal)|(?:a?(?:sin|cos|tan)h?|atan2|cbrt|ceil|copysign|drem|erfc?|"
    r"exp(?:2|10|m1)?|fabs|fdim|finite|floor|fma|fmax|fmin|fmod|frexp|[lt]?gamma|hypot|[jy][01n]|"
    r"ldexp|log(?:2|10|1p|b)?|modf|nan|pow|remainder|l*rint|l*round|scalb|sqrt|trunc)[fl]?"
)


def export(study: Study, to: str, *, heuristic: str | None = None) -> str:
    """A heuristic as "python", "c", "latex", "json" or "options", or all runs as "csv".

    `heuristic` is any name that `study.heuristic` takes, or "portfolio" for all members with their
    rule, as Python, C or JSON. By default it is that if `study.uses_rule`, and else "best". A
    comment gives the verdict and cautions.
    """
    buffer = io.StringIO()
    write_export(study, to, heuristic, buffer)
    return buffer.getvalue()


def write_export(study: Study, to: str, heuristic: str | None, file: IO[str]) -> None:
    if to not in (known := [*_FORMATS, "options", "csv"]):
        raise unknown("format", to, known)
    heuristic = heuristic or usual_subject(study, to)
    if to == "csv":
        _write_runs(study, file)
    elif heuristic == "portfolio":
        file.write(_portfolio(study, to))
    elif to == "options":
        file.write(_options(study, study.heuristic(heuristic)))
    else:
        chosen = study.heuristic(heuristic)
        about = textwrap.fill(printable(standing(study, chosen)), _COMMENT_WIDTH)
        file.write(_FORMATS[to](chosen, about))


def usual_subject(study: Study, to: str) -> str:
    return "portfolio" if study.uses_rule and to in ("python", "c", "json") else "best"


def _portfolio(study: Study, to: str) -> str:
    """In code, member n has its genes' names with _n after them."""
    members, rule = study.portfolio, study.rule
    if rule is None:
        raise InputError("the study has no rule; export a member by its name instead")
    if to == "json":
        return json.dumps({"portfolio": [h.plain() for h in members], "rule": vars(rule)}) + "\n"
    sentence = printable(f"Learned for {study.title}. {portfolio_sentence(study)}")
    words = lines(rule.lines([f"member {n}" for n in range(len(members))]))
    about = f"{textwrap.fill(sentence, _COMMENT_WIDTH)}\n\n{words}\n"
    genes = Heuristic({f"{g}_{n}": v for n, h in enumerate(members) for g, v in h.items()})
    if to == "c":
        return f"{_c(genes, about)}\n{c_rule(rule, _c_value)}\n"
    if to != "python":
        raise InputError(f"a portfolio exports as python, c or json; for {to}, name a member")
    names = _function_names(genes.formulas, Expression.python, _PYTHON_TAKEN)
    entries = (
        ", ".join(f"{gene!r}: {names.get(f'{gene}_{n}') or repr(v)}" for gene, v in h.items())
        for n, h in enumerate(members)
    )
    listed = "PORTFOLIO = [\n" + "".join(f"    {{{entry}}},\n" for entry in entries) + "]"
    return f"{_python(Heuristic(dict(genes.formulas)), about)}\n\n{listed}\n{python_rule(rule)}\n"


def _options(study: Study, heuristic: Heuristic) -> str:
    for number, text in study.summary.options.items():
        if study.heuristic(int(number)) == heuristic:
            if text is None:
                raise InputError(f"{study.setup.problem} has no options file; try --to json")
            return text
    kept = ", ".join(study.name(int(number)) for number in study.summary.options)
    raise InputError(f"options are kept only for an ended round's finalists: {kept or 'none yet'}")


def _python(heuristic: Heuristic, about: str) -> str:
    parameters, formulas = _apart(heuristic)
    sources = _functions(formulas, Expression.python, _PYTHON_TAKEN)
    imports, functions = _without_lines("from math import ", sources)
    needed = sorted({name for line in imports for name in line.split(", ")})
    docstring = re.sub(r'["\\]', r"\\\g<0>", about)
    head = [f'"""{docstring}"""'] + [f"from math import {', '.join(needed)}"] * bool(needed)
    if parameters:
        entries = "".join(f"    {name!r}: {value!r},\n" for name, value in parameters.items())
        head.append(f"PARAMETERS = {{\n{entries}}}")
    return "\n\n\n".join(["\n\n".join(head), *functions]) + "\n"


def _c(heuristic: Heuristic, about: str) -> str:
    parameters, formulas = _apart(heuristic)
    _, functions = _without_lines("#include ", _functions(formulas, Expression.c, _C_TAKEN))
    macros = _identifiers({gene: f"HEURISTIC_{gene.upper()}" for gene in parameters})
    defines = "\n".join(f"#define {macros[g]} {_c_value(value)}" for g, value in parameters.items())
    comment = re.sub(r"(?<=[*/?\\])(?=[*/?\n])", " ", about)  # a name must not end it
    parts = [f"/* {comment} */", "#include <math.h>", defines, *functions]
    return "\n\n".join(filter(None, parts)) + "\n"


def _c_value(value: Any) -> str:
    match value:
        case str():
            plain = (
                chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}"
                for b in value.encode(errors="backslashreplace")
            )
            return f'"{"".join(plain)}"'
        case tuple():
            return f"{{{', '.join(map(_c_value, value))}}}"
        case None | bool():
            return "1" if value else "0"
    return f"({value!r})" if value < 0 else repr(value)


def _latex(heuristic: Heuristic, about: str) -> str:
    def right_side(value: Any) -> str:
        if not isinstance(value, Expression):
            return latex(float(value)) if is_finite(value) else _words(value)
        if bounds := value.formula.bounds:
            low, high = map(latex, bounds)
            return rf"\operatorname{{clip}}\left({value.latex()}, {low}, {high}\right)"
        return value.latex()

    rows = " \\\\\n".join(f"  {_words(n)} &= {right_side(v)}" for n, v in heuristic.items())
    comment = textwrap.indent(f"{about}\nNeeds amsmath.", "% ")
    return f"{comment}\n\\begin{{align*}}\n{rows}\n\\end{{align*}}\n"


def _words(text: Any) -> str:
    return rf"\text{{{escape(str(text))}}}"


def _json(heuristic: Heuristic, about: str) -> str:
    return json.dumps(heuristic.plain(), indent=2) + "\n"


_FORMATS = {"python": _python, "c": _c, "latex": _latex, "json": _json}


def _write_runs(study: Study, file: IO[str]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    for number, row in enumerate(study.runs.rows()):
        if not number:
            writer.writerow(row)
        writer.writerow(map(_cell, row.values()))


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, list | tuple | dict):
        return json.dumps(value)
    if isinstance(value, str):
        text = "\n".join(map(printable, value.split("\n"))) if not value.isprintable() else value
        return "'" * text.lstrip().startswith(("=", "+", "-", "@")) + text
    return value


def _apart(heuristic: Heuristic) -> tuple[dict[str, Any], dict[str, Expression]]:
    formulas = heuristic.formulas
    return {name: value for name, value in heuristic.items() if name not in formulas}, formulas


def _functions(
    formulas: dict[str, Expression], source: Callable[[Expression, str], str], taken: re.Pattern
) -> list[str]:
    names = _function_names(formulas, source, taken)
    return [source(formula, names[gene]) for gene, formula in formulas.items()]


def _function_names(
    formulas: dict[str, Expression], source: Callable[[Expression, str], str], taken: re.Pattern
) -> dict[str, str]:
    """Each formula's is its gene's, where the language allows that."""

    def wanted(gene: str, name: str) -> str:
        with contextlib.suppress(InputError):
            if name[0].isalpha() and not taken.fullmatch(name) and source(formulas[gene], name):
                return name
        return f"formula_{name}"

    return _identifiers({gene: wanted(gene, _spelt(gene)) for gene in formulas})


def _identifiers(wanted: dict[str, str]) -> dict[str, str]:
    """A different name in the code for each gene."""
    names: dict[str, str] = {}
    for gene, name in wanted.items():
        name = _spelt(name)
        while name in names.values():
            name += "_"
        names[gene] = name
    return names


def _spelt(name: str) -> str:
    letters = unicodedata.normalize("NFKC", name)
    return "".join(c if f"a{c}".isidentifier() else "_" for c in letters)


def _without_lines(start: str, sources: list[str]) -> tuple[list[str], list[str]]:
    """What follows `start` on the lines that begin with it, and the sources without those lines."""
    pattern = re.compile(f"^{start}(.*)$", re.MULTILINE)
    return pattern.findall("\n".join(sources)), [pattern.sub("", text).strip() for text in sources]
