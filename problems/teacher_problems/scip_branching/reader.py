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
_TRIAL = """
import sys, pyscipopt
model = pyscipopt.Model()
model.readProblem(sys.argv[1])
print("variables", model.getNVars())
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
    text = _tidied_mps(text) if form == "mps" else text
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
    header = re.search(r"^NAME\b", text, re.MULTILINE)
    start = header.start() if header else 0
    return "*\n" * text.count("\n", 0, start) + re.sub(r"(?m)^[ \t]*$", "*", text[start:])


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
    if fault := re.search(r"Warning line (\d+): (.* ignored)", said):
        raise InputError(f"{path}:{fault[1]}: SCIP would read another model: {fault[2][:200]}")
    if trial.returncode:
        cause = re.search(r"ERROR: (.*)", said)
        raise InputError(f"{path}: SCIP cannot read it: {cause[1] if cause else 'it crashed'}")
    if said.rstrip().endswith("variables 0"):
        raise InputError(f"{path}:1: not a model in {form.upper()} format: it has no variables")
