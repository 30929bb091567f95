"""A round of a study, step by step. The engine asks for batch after batch until a step has none."""

import numpy as np

from teacher.search.feasibility import with_baseline
from teacher.search.method import Decision, Method
from teacher.search.risk import second_looks
from teacher.search.view import View
from teacher.storage.records import BASELINE, Block, State

STEPS = ("survey", "evolve", "verify", "generalize", "validate", "done")
_SURVEY_RUNS, _IDLE_BATCHES = 3, 4
_SMALL_BUDGET = 200  # below it batches are small, and come to new cases soon enough


def decide(
    method: Method, view: View, state: State, runs: int, rng: np.random.Generator
) -> Decision:
    match view.step:
        case "survey":  # the baseline: does the solver work, and what do its formulas get?
            return survey(view, runs), state
        case "evolve" | "verify" if _is_exhausted(view):
            return [], state
        case "evolve" | "verify":  # populations in each subdomain; then their best, again
            blocks, state = method.step(view, state, runs, rng)
            return with_baseline(view, blocks, runs), state
        case "generalize":  # a pool on all subdomains, and one pick by Pwin
            blocks, state = method.step(view, state, runs, rng)
            if blocks and view.round.stage < 2:
                blocks = blocks + second_looks(view, state.pick, blocks, runs)
            return blocks, state
        case _:  # the pick against the baseline on fresh cases, until the verdict is plain
            return method.validate(view, state, runs), state


def survey(view: View, runs: int) -> list[Block]:
    """With formulas it meets every subdomain, since a variable may matter in only one."""
    is_small = (view.round.budget or _SMALL_BUDGET) < _SMALL_BUDGET
    is_wanted = view.space.formulas or view.setup.program or not is_small
    if view.history.batches or not is_wanted:
        return []
    homes = view.picking if view.space.formulas else view.learning[:_SURVEY_RUNS]
    each = max(-(-_SURVEY_RUNS // len(homes)), 2 * bool(view.setup.capping))  # to set caps by
    return [Block(home, [BASELINE], view.next_cases(home, each)) for home in homes]


def _is_exhausted(view: View) -> bool:
    """Whether the last batches found nothing to run that had not been run already."""
    latest = view.history.batches[-_IDLE_BATCHES:]
    is_idle = (len(b.reused) == sum(block.runs for block in b.blocks) for b in latest)
    return view.round.stage >= _IDLE_BATCHES and all(is_idle)
