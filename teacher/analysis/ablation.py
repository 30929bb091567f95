"""Why the pick wins: which of its parameters and terms carry the gain."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from teacher.analysis.reopening import runner_for
from teacher.analysis.terms import keeping, terms
from teacher.analysis.trials import Plan, Runner, Trials, fresh_cases
from teacher.errors import InputError, brief, whole
from teacher.formatting import Rows, counted, layout, lines, paragraphs
from teacher.formula import Expression
from teacher.formula.tree import Position
from teacher.problem import Problem
from teacher.results.gains import Scale
from teacher.results.study import Study
from teacher.results.tables import Table
from teacher.space import Heuristic
from teacher.stats.bounds import broken
from teacher.stats.comparison import gain_figures

_FIGURES = ("gain", "low", "high", "ratio", "ratio_low", "ratio_high")
_PILOT_STEP = 5  # a timed solver's changes are put in order on every fifth case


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
    95% interval and a ratio, and is None where the space forbids the combination. `needed_for`
    names the measures whose bounds the pick clearly breaks without the change, and not with it.
    """

    table: Table
    cases: int  # the fresh cases that each variant met
    runs: int  # the new runs that this took
    scale: Scale

    def to_pandas(self) -> Any:
        """`table` as a DataFrame. It needs pandas."""
        return self.table.to_pandas()

    def rows(self) -> Rows:
        """The table in words, the header first."""
        rows = [["gene", "change", "worth in the pick (95%)", "gain so far (95%)"]]
        for row in self.table:
            bounds = row.get("needed_for")
            change = row["change"] + (f" (keeps the bound on {brief(bounds)})" if bounds else "")
            gains = (self.scale.gain(figures_of(row, name)) for name in ("worth", "so_far"))
            rows.append([row["gene"], change, *gains])
        return rows

    def sentence(self) -> str:
        """How many of the changes are clearly needed, and the weightiest."""
        if not self.table:
            return "The pick is the baseline, so there is nothing to take apart."
        clear = [row for row in self.table if (row["worth_low"] or 0) > 0 or row.get("needed_for")]
        found = (
            f"On {self.cases:,} cases ({self.runs:,} runs), the pick clearly needs "
            f"{len(clear) or 'none'} of its {counted(len(self.table), 'change')}."
        )
        top = max(clear, key=lambda row: row["worth"] or 0, default=None)
        return found + (f" The weightiest is '{top['change']}' in {top['gene']}." if top else "")

    def __str__(self) -> str:
        table = layout(self.rows(), left=2) if self.table else ""
        return paragraphs(table, lines([self.sentence()]))


def figures_of(row: dict[str, Any], name: str) -> dict[str, Any]:
    """A row's "worth" or "so_far", under the keys of `gain_figures`."""
    return {key: row[_column(name, key)] for key in _FIGURES}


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

    About `cases` cases like validation's are shared among the subdomains, and k changes cost about
    2k runs on each.
    """
    count = len(study.setup.subdomains)
    each = -(-whole("cases", cases) // count)
    plan = {s: fresh_cases(study.setup, s, each, seed) for s in range(count)}
    changes = _changes(study)
    without = {change: _with(study, set(changes) - {change}) for change in changes}
    with runner_for(study, problem, n_jobs=n_jobs, timeout=timeout, memory=memory) as runner:
        if not changes:
            return Ablation(Table(), 0, 0, study.scale)
        order = _by_worth(runner, study.pick, without, plan) if len(changes) > 1 else changes
        steps = [_with(study, order[: made + 1]) for made in range(len(order))]
        rivals = [study.baseline, study.pick, *without.values(), *steps]
        trials = runner.run(filter(None, rivals), plan)

    def past(heuristic: Heuristic | None) -> set[str]:
        return set(broken(trials.evidence(study.baseline, heuristic).bounds) if heuristic else ())

    table = Table()
    for change, step in zip(order, steps, strict=True):
        row: dict[str, Any] = {"gene": change.gene, "change": change.label}
        row |= _gain(trials, "worth", without[change], study.pick)
        if study.setup.bounds:
            row["needed_for"] = sorted(past(without[change]) - past(study.pick))
        row |= _gain(trials, "so_far", study.baseline, step)
        table.append(row | {"heuristic": step and step.plain()})
    return Ablation(table, sum(map(len, plan.values())), runner.runs, Scale.of(runner.setup))


def _by_worth(
    runner: Runner, pick: Heuristic, without: dict[Change, Heuristic | None], plan: Plan
) -> list[Change]:
    """Timed runs cannot be used again in the comparison itself, so few are spent here."""
    if runner.setup.is_timed:
        plan = {subdomain: cases[::_PILOT_STEP] for subdomain, cases in plan.items()}
    trials = runner.run(filter(None, [pick, *without.values()]), plan)
    return sorted(without, key=lambda c: -(_gain(trials, "worth", without[c], pick)["worth"] or 0))


def _gain(
    trials: Trials, name: str, base: Heuristic | None, new: Heuristic | None
) -> dict[str, Any]:
    figures = {}
    if base is not None and new is not None:
        figures = gain_figures([sample.pairs(0, 1) for sample in trials.compared([base, new])])
    return {_column(name, key): figures.get(key) for key in _FIGURES}


def _column(name: str, key: str) -> str:
    return name if key == "gain" else f"{name}_{key}"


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
