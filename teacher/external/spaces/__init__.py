"""Spaces from the files of other tuners."""

import re
from os import PathLike
from pathlib import Path

from teacher.external.irace.configurations import start_of
from teacher.external.irace.parameters import read_parameters
from teacher.external.spaces.configspace import read_configspace
from teacher.external.spaces.pcs import read_pcs
from teacher.external.words import lines_of
from teacher.space import Space

_IRACE_LINE = re.compile(r'[\w.]+\s+"[^"]*"\s*[cior]\b')


def read_space(path: str | PathLike[str]) -> Space:
    """The space in a PCS file, ConfigSpace's JSON or YAML, or irace's parameter file.

    irace's file has no defaults, so they are the middle of each range and the first category.
    """
    file = Path(path)
    if file.suffix.lower() in (".json", ".yaml", ".yml"):
        return read_configspace(file)
    if any(_IRACE_LINE.match(line) for _, line in lines_of(file)):
        return start_of(read_parameters(file)).space
    return read_pcs(file)
