"""A learned rule in a model of the user's own."""

import os
from os import PathLike
from typing import TYPE_CHECKING

import teacher
from teacher import Expression, InputError
from teacher_problems.scip_branching.problem import SCORE, ScipBranching, require_scip

if TYPE_CHECKING:
    from pyscipopt import Model


def install(
    model: "Model", rule: "str | PathLike[str] | Expression | teacher.Study" = "learned"
) -> None:
    """Make a PySCIPOpt model branch by a formula. Call it before `optimize`; no setting changes.

    `rule` is a named heuristic, a study or its folder, or a formula or its text. A study stands
    for its `best`, which is SCIP's own rule if the verdict was "worse".
    """
    require_scip()
    from pyscipopt import SCIP_STAGE, Model

    from teacher_problems.scip_branching.rule import FormulaRule
    from teacher_problems.scip_branching.scoring import load_kernel

    if not isinstance(model, Model):
        raise InputError(f"install needs a pyscipopt.Model first, not a {type(model).__name__}")
    if model.getStage() > SCIP_STAGE.PROBLEM:
        raise InputError("install the rule before solving, or call model.freeTransform() first")
    score = _formula(rule)
    load_kernel(score.program)  # or the first node would spend seconds of the user's time limit
    FormulaRule(score).include_in(model)


def _formula(rule: "str | PathLike[str] | Expression | teacher.Study") -> Expression:
    named = {"baseline": {"score": str(SCORE.default)}, **ScipBranching.heuristics}
    if isinstance(rule, str) and rule in named:
        return SCORE.parse(named[rule]["score"])
    # Unlike Path.is_dir, this accepts a formula that is too long to be a path.
    if isinstance(rule, PathLike) or (isinstance(rule, str) and os.path.isdir(rule)):  # noqa: PTH112
        rule = teacher.load(rule)
    if not isinstance(rule, str | Expression):
        if not isinstance(rule, teacher.Study) or "score" not in rule.best:
            raise InputError("the rule must be a name, a formula, or a study of scip-branching")
        rule = rule.best["score"]
    try:
        return SCORE.parse(str(rule))
    except InputError as error:
        raise InputError(
            f"the rule is not one of {', '.join(named)}, a study's folder, or a formula: {error}"
        ) from None
