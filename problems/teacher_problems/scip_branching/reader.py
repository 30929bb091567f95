"""LP and MPS files, plain or gzipped. SCIP reads them; this finds out beforehand whether it can."""

import gzip
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from teacher import InputError, read_text

MAX_UNPACKED = 256 * 2**20
_ENDINGS = {"lp": "End", "mps": "ENDATA"}
_ONLY_NUMBERS = ("COLUMNS", "RHS", "RANGES")
_BOUNDS_WITH_NUMBER = ("LO", "UP", "FX", "LI", "UI")
_NUMBER = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.ASCII | re.I)
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+")
# PuLP states the direction above NAME, in either of these ways, where SCIP does not look for it.
_MAXIMIZING_TITLE = re.compile(r"^(\*SENSE:|OBJSENSE\s)\s*MAX", re.M | re.I)
_LP_SENSE = re.compile(r"^[ \t]*(min|max)(imize|imum)?(?![^\s\\])(?![ \t]*:)", re.M | re.I)
_LP_DECIMAL_COMMA = re.compile(r"(?<![^\s<>=+-])\d+,\d+")  # but x(1,2) is a name
_STRAY_BYTE = re.compile(r"x[89a-f][0-9a-f]")  # as `read_text` escapes it, after the backslash
_TRIAL = """
import sys, pyscipopt
model = pyscipopt.Model()
model.setParam("display/verblevel", 5)  # or it drops entries of an MPS file without a word
model.readProblem(sys.argv[1])
"""


def read_program(path: Path) -> tuple[str, str]:
    """The file's text and its format."""
    name = path.name.lower()
    form = name.removesuffix(".gz").rpartition(".")[2]
    if form not in _ENDINGS:
        raise InputError(f"{path}: expected a name that ends in .lp, .mps, .lp.gz or .mps.gz")
    text = _unpacked(path) if name.endswith(".gz") else read_text(path)
    # SCIP takes an LP file that lost its last section, and with it all integrality, as it comes.
    if not re.search(rf"(?<!\S){_ENDINGS[form]}(?!\S)", text, re.IGNORECASE):
        last = text.rstrip().count("\n") + 1
        raise InputError(f"{path}:{last}: no `{_ENDINGS[form]}` line; is the file cut short?")
    if form == "mps":
        text = _tidied_mps(text)
        _check_mps_numbers(path, text)
    else:
        _check_lp(path, text)
    _try_in_scip(path, text, form)
    return text, form


def _unpacked(path: Path) -> str:
    with gzip.open(path, "rt", encoding="utf-8-sig", errors="backslashreplace") as file:
        text = file.read(MAX_UNPACKED + 1)
    if len(text) > MAX_UNPACKED:
        raise InputError(f"{path}: unpacks to more than the limit of {MAX_UNPACKED >> 20} MB")
    return text


def _tidied_mps(text: str) -> str:
    """With a title and empty lines as comments, so that every line keeps its number."""
    text = re.sub(r"(?m)^[ \t]*$", "*", text)
    header = re.search(r"^NAME\b.*\n", text, re.MULTILINE)
    if not header:
        return text
    title, body = text[: header.start()], text[header.end() :]
    lines = ["*\n"] * title.count("\n") + [header[0]]
    if _MAXIMIZING_TITLE.search(title) and not re.search(r"(?m)^OBJSEN", body):
        lines = [*lines[1:], "OBJSENSE MAX\n"]
    return "".join(lines) + body


def _check_mps_numbers(path: Path, text: str) -> None:
    """SCIP reads a number as far as it makes sense, so that 4,5 would be 4."""
    section = ""
    for position, line in enumerate(text.split("\n"), start=1):
        fields = line.partition(" $")[0].split()  # a comment may follow
        if not fields or line.startswith("*") or "'MARKER'" in fields:
            continue
        if not line[0].isspace():
            section = fields[0]
        elif section in _ONLY_NUMBERS or (section == "BOUNDS" and fields[0] in _BOUNDS_WITH_NUMBER):
            # A row's name may have blanks, so a first value is known only by its looks.
            first = [f for f in fields[-3:-2] if len(fields) > 3 and _DECIMAL_COMMA.fullmatch(f)]
            for field in [*first, fields[-1]]:
                if not _NUMBER.fullmatch(field):
                    raise _not_a_number(path, position, field)


def _check_lp(path: Path, text: str) -> None:
    """Faults that SCIP would pass over, to solve another model than the one that was meant."""
    sense = _LP_SENSE.search(text)
    if not sense:  # it would take the objective for a title
        raise InputError(f"{path}:1: no line starts with the word `Minimize` or `Maximize`")
    first = text.count("\n", 0, sense.start()) + 1
    for position, line in enumerate(text[sense.start() :].split("\n"), start=first):
        content, _, comment = line.partition("\\")
        if number := _LP_DECIMAL_COMMA.search(content):
            raise _not_a_number(path, position, number[0])
        if _STRAY_BYTE.match(comment):
            raise InputError(f"{path}:{position}: a name is not UTF-8; save the file as UTF-8")


def _not_a_number(path: Path, position: int, field: str) -> InputError:
    return InputError(f"{path}:{position}: expected a number such as -1.5e3, not {field[:40]!r}")


def _try_in_scip(path: Path, text: str, form: str) -> None:
    """In another process, since SCIP prints its complaints, and some faults crash its readers."""
    with TemporaryDirectory() as folder:
        file = Path(folder, f"instance.{form}")
        file.write_text(text, encoding="utf-8")
        command = [sys.executable, "-P", "-c", _TRIAL, str(file)]
        trial = subprocess.run(command, capture_output=True, text=True, errors="replace")
    said = trial.stderr + trial.stdout
    if fault := re.search(r"Syntax error in line (\d+)(.*)", said):
        raise InputError(f"{path}:{fault[1]}: not {form.upper()} syntax{fault[2].rstrip()[:200]}")
    free_rows = set(re.findall(r'row "(.*)" for objective function', said))  # they bind nothing
    for line, entry, row in re.findall(r'Warning line (\d+): (.* for row "(.*)") ignored', said):
        if row not in free_rows:
            raise InputError(f"{path}:{line}: SCIP finds no such row, and would drop {entry[:200]}")
    if trial.returncode:
        cause = re.search(r"ERROR: (.*)", said)
        raise InputError(f"{path}: SCIP cannot read it: {cause[1] if cause else 'it crashed'}")
    if "problem has 0 variables" in said:
        raise InputError(f"{path}:1: not a model in {form.upper()} format: it has no variables")
