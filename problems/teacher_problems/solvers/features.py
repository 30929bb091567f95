"""Features that cost about as much as reading the instance."""

import math
import re

import numpy as np

_NOT_CLAUSES = re.compile(rb"^\s*[cp].*", re.MULTILINE)


def of_model(variables: int, constraints: int, binary: int, integer: int) -> dict[str, float]:
    """`integer` does not count the binary variables."""
    return {
        "variables": variables,
        "constraints": constraints,
        "constraints_per_variable": ratio(constraints, variables),
        "binary_share": ratio(binary, variables),
        "integer_share": ratio(integer, variables),
    }


def of_matrix(variables: int, row_lengths: np.ndarray) -> dict[str, float]:
    nonzeros = int(row_lengths.sum())
    return {
        "nonzeros": nonzeros,
        "density": ratio(nonzeros, variables * len(row_lengths)),
        "mean_row": ratio(nonzeros, len(row_lengths)),
        "longest_row": int(row_lengths.max(initial=0)),
    }


def of_cnf(text: bytes) -> dict[str, float]:
    numbers = np.fromstring(_NOT_CLAUSES.sub(b"", text), np.int64, sep=" ")
    ends = np.flatnonzero(numbers == 0)
    lengths = np.diff(ends, prepend=-1) - 1
    positives = np.diff(np.cumsum(numbers > 0)[ends], prepend=0)
    variables, clauses = int(np.abs(numbers).max(initial=0)), len(ends)
    return {
        "variables": variables,
        "clauses": clauses,
        "clauses_per_variable": ratio(clauses, variables),
        "mean_clause": ratio(lengths.sum(), clauses),
        "longest_clause": int(lengths.max(initial=0)),
        "binary_share": ratio((lengths == 2).sum(), clauses),
        "ternary_share": ratio((lengths == 3).sum(), clauses),
        "horn_share": ratio((positives <= 1).sum(), clauses),
        "positive_share": ratio(positives.sum(), lengths.sum()),
    }


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan
