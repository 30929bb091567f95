"""An integer program, and how SCIP is to be run on it."""

import math
from collections.abc import Mapping
from typing import NamedTuple

SETTINGS = ("default", "tree")


class Instance(NamedTuple):
    text: str
    form: str = "lp"  # or "mps"
    settings: str = "default"
    work_limit: float = math.inf
    start: Mapping[str, float] | None = None  # a solution's values other than 0, by name
