"""A formula as one of SCIP's branching rules."""

from collections.abc import Callable, Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np
from pyscipopt import SCIP_BRANCHDIR, SCIP_RESULT, Branchrule, Model, Variable
from pyscipopt.scip import Column, Row

from teacher import Expression, InputError
from teacher_problems.scip_branching.scoring import NO_PREFERENCE, Matrix, choose
from teacher_problems.scip_branching.variables import (
    BRANCHINGS,
    CROWDING,
    DEPTH,
    DOWN,
    FRACTION,
    PSEUDOCOST,
    SHARE,
    TIGHT,
    UP,
    VARIABLES,
)

NAME = "teacher"
PRIORITY = 1_000_000  # above all of SCIP's own rules
PASS = {"result": SCIP_RESULT.DIDNOTRUN}
_NOT_READ = np.empty(0)


class FormulaRule(Branchrule):
    """Branch on the highest score. If all scores are equal, leave the node to SCIP's next rule."""

    def __init__(self, score: Expression) -> None:
        self._program = score.program
        uses = score.program.uses
        self._is_constant = not uses.any()
        self._reads_rows = bool(uses[[TIGHT, SHARE, CROWDING]].any())
        self._reads_branchings = uses[BRANCHINGS]
        directions = {DOWN: SCIP_BRANCHDIR.DOWNWARDS, UP: SCIP_BRANCHDIR.UPWARDS}
        self._pseudocosts = [
            pair for pair in directions.items() if uses[pair[0]] or uses[PSEUDOCOST]
        ]
        self._lp: LpCopy | None = None

    def include_in(self, model: Model) -> None:
        if f"branching/{NAME}/priority" in model.getParams():
            raise InputError("this model has a learned branching rule already")
        model.includeBranchrule(self, NAME, "a learned formula", PRIORITY, -1, 1.0)

    def branchinitsol(self) -> None:
        self._lp = None  # a restart or another solve has other columns

    def branchexeclp(self, allowaddcons: bool) -> dict[str, Any]:
        if self._is_constant:
            return PASS
        candidates, _, fractions, _, count, _ = self.model.getLPBranchCands()
        del candidates[count:]  # those have a lower branching priority
        indices = list(map(Variable.getIndex, candidates))
        if self._lp is None or not self._lp.still_serves(indices):
            self._lp = LpCopy(self.model, with_rows=self._reads_rows)
        lp = self._lp
        columns = np.fromiter(map(lp.column_of.get, indices), np.int64, count)
        solution = _each(Variable.getLPSol, lp.variables) if self._reads_rows else _NOT_READ
        table = self._raw_table(candidates, fractions[:count])
        best = choose(self._program, table, lp.matrix, columns, solution)
        if best == NO_PREFERENCE:
            return PASS
        self.model.branchVar(candidates[best])
        return {"result": SCIP_RESULT.BRANCHED}

    def branchexecps(self, allowaddcons: bool) -> dict[str, Any]:
        return PASS  # there is no LP solution to score

    def branchexecext(self, allowaddcons: bool) -> dict[str, Any]:
        return PASS  # nonlinear constraints choose their own variables

    def _raw_table(self, candidates: list[Variable], fractions: list[float]) -> np.ndarray:
        table = np.zeros((len(VARIABLES), len(candidates)))
        table[FRACTION], table[DEPTH] = fractions, self.model.getDepth()
        for row, direction in self._pseudocosts:
            table[row] = _each(self.model.getVarPseudocost, candidates, direction)
        if self._reads_branchings:
            table[BRANCHINGS] = _each(Variable.getNBranchings, candidates, SCIP_BRANCHDIR.UPWARDS)
        return table


class LpCopy:
    """What does not change from node to node, since asking SCIP for it costs more than a node."""

    def __init__(self, model: Model, with_rows: bool) -> None:
        self.variables = variables = [column.getVar() for column in model.getLPColsData()]
        self.column_of = {variable.getIndex(): column for column, variable in enumerate(variables)}
        self._is_lasting = not any(map(Variable.isDeletable, variables))  # a pricer's may be freed
        rows = [row for row in model.getLPRowsData() if with_rows and not row.isRemovable()]
        members = chain.from_iterable(map(Row.getCols, rows))
        columns = np.fromiter(map(Column.getLPPos, members), np.int64)
        coefficients = np.fromiter(chain.from_iterable(map(Row.getVals, rows)), float)
        is_in_lp = columns >= 0
        ends = np.cumsum([0, *map(Row.getNNonz, rows)])
        sides = [(r.getLhs() - r.getConstant(), r.getRhs() - r.getConstant()) for r in rows]
        self.matrix = Matrix(
            objective=_each(Variable.getObj, variables),
            locks=_each(Variable.getNLocksDown, variables) + _each(Variable.getNLocksUp, variables),
            sides=np.array(sides, float).reshape(-1, 2),
            starts=np.append(0, is_in_lp.cumsum())[ends],
            columns=columns[is_in_lp],
            coefficients=coefficients[is_in_lp],
        )

    def still_serves(self, indices: list[int]) -> bool:
        return self._is_lasting and all(map(self.column_of.__contains__, indices))


def _each(getter: Callable[..., float], variables: Sequence[Variable], *fixed: Any) -> np.ndarray:
    return np.fromiter(map(getter, variables, *map(repeat, fixed)), float, len(variables))
