"""Why the pick wins: which of its parameters and terms carry the gain."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from teacher.analysis.terms import keeping, terms
from teacher.analysis.trials import fresh_cases, trials_for
from teacher.errors import InputError, whole
from teacher.formula import Expression
from teacher.formula.tree import Position
from teacher.problem import Problem
from teacher.results.study import Study
from teacher.results.tables import Table
from teacher.space import Heuristic
from teacher.stats.bounds import broken
from teacher.stats.comparison import gain_figures


class Change(NamedTuple):
    """One difference between the baseline and the pick: a parameter, or a term of a formula."""

    gene: str
    term: Position | None
    label: str


@dataclass(frozen=True)
class Ablation:
    """`table` has a row for each change, the one that the pick can least do without first.

    `worth` is the scaled gain of the pick over the pick without that change. `so_far` is the gain
    over the baseline of `heuristic`, which has this row's change and those above it. Each has a
    95% interval, and is None where the space forbids the combination. `needed_for` names the
    measures whose bounds the pick clearly breaks without the change, and not with it.
    """

    table: Table
    cases: int
    runs: int

    def to_pandas(self) -> Any:
        return self.table.to_pandas()

    def __str__(self) -> str:
        from teacher.report.findings import describe_ablation

        return describe_ablation(self)


def ablate(
    study: Study,
    problem: Problem,
    *,
    cases: int = 40,
    seed: int = 0,
    n_jobs: int = -1,
    timeout: float | None = None,
    memory: float | None = None,
) -> Ablation:
    """Undo each of the pick's changes in turn, then make them one by one from the baseline.

    About `cases` fresh cases are shared among the subdomains, and k changes cost up to 2k runs
    on each.
    """
    count = len(study.setup.subdomains)
    each = -(-whole("cases", cases) // count)
    plan = {s: found for s in range(count) if (found := fresh_cases(study, s, each, seed))}
    changes = _changes(study)
    with trials_for(study, problem, n_jobs=n_jobs, timeout=timeout, memory=memory) as trials:
        if not plan:
            raise InputError("an ablation needs fresh cases, and the study held no instance back")

        def gain(name: str, base: Heuristic | None, new: Heuristic | None) -> dict[str, Any]:
            figures = {}
            if base is not None and new is not None:
                figures = gain_figures([s.pairs(0, 1) for s in trials.samples([base, new], plan)])
            keys = {name: "gain", f"{name}_low": "low", f"{name}_high": "high"}
            return {key: figures.get(source) for key, source in keys.items()}

        def past(heuristic: Heuristic | None) -> set[str]:
            if heuristic is None:
                return set()
            return set(broken(trials.measurements(study.baseline, heuristic, plan)))

        without = {change: _with(study, set(changes) - {change}) for change in changes}
        worths = {change: gain("worth", without[change], study.pick) for change in changes}
        order = sorted(changes, key=lambda change: -(worths[change]["worth"] or 0))
        table = Table()
        for made, change in enumerate(order, start=1):
            heuristic = _with(study, order[:made])
            row = {"gene": change.gene, "change": change.label, **worths[change]}
            if study.setup.bounds:
                row["needed_for"] = sorted(past(without[change]) - past(study.pick))
            row |= gain("so_far", study.baseline, heuristic)
            table.append(row | {"heuristic": heuristic and heuristic.plain()})
        return Ablation(table, sum(map(len, plan.values())), trials.runs)


def _changes(study: Study) -> list[Change]:
    """A gene that the pick leaves inactive needs none: the gene that switches it off has one."""
    changes = []
    for gene, value in study.pick.items():
        default = study.setup.space[gene].default
        if value == default:
            continue
        if isinstance(value, Expression):
            changes += [Change(gene, at, term) for at, term in terms(value.tree).items()]
        else:
            changes.append(Change(gene, None, f"{default} to {value}"))
    return changes


def _with(study: Study, changes: Collection[Change]) -> Heuristic | None:
    """The baseline with these changes, or None if the space forbids it."""
    values = {change.gene: study.pick[change.gene] for change in changes}
    for gene, value in values.items():
        if isinstance(value, Expression):
            kept = [c.term for c in changes if c.gene == gene and c.term is not None]
            tree = keeping(value.tree, kept)
            assert tree is not None
            values[gene] = Expression(value.formula, tree)
    try:
        return study.setup.space.heuristic(values)
    except InputError:
        return None
