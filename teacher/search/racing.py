"""Racing: rivals meet the same cases, and one stops once it cannot be the pick."""

from collections.abc import Sequence

import numpy as np

from teacher.search.feasibility import within_bounds
from teacher.search.view import View
from teacher.stats.comparison import Estimate, scaled_gain, shared_pairs
from teacher.storage.records import BASELINE, Block

_BEATEN = 0.01  # the level at which a paired test against the leader ends a candidate's race
_CASES_TO_STOP, _MODELS_CASES = 100, 10


def heat(view: View, field: list[int], subdomains: Sequence[int], runs: float) -> list[Block]:
    """The field on as many new cases of each subdomain as the runs allow."""
    each = int(runs // (len(field) * len(subdomains)))
    return [Block(s, field, view.next_cases(s, each)) for s in subdomains] if each else []


def race_blocks(view: View, candidates: list[int], subdomains: list[int]) -> list[Block]:
    """The candidates on every case that the current step has used."""
    return view.history.step_blocks(view.round.number, view.step, candidates, subdomains)


def race_costs(view: View, field: list[int], subdomains: list[int]) -> list[np.ndarray]:
    """On the cases that the whole field ran: a clock may have cut a batch short."""
    blocks = map(view.history.complete, race_blocks(view, field, subdomains))
    return list(map(view.history.costs, blocks))


def ranked_at_home(view: View, fields: dict[str, list[int]]) -> dict[str, list[int]]:
    """Each subdomain's field in the order of its results there, without those past a bound."""
    ranked = {}
    for key, field in fields.items():
        field = within_bounds(view, field, [int(key)]) if len(field) > 1 else field
        (costs,) = race_costs(view, field, [int(key)])
        ranked[key] = [field[row] for row in costs.sum(axis=1).argsort(kind="stable")]
    return ranked


def reliable(view: View, field: list[int], pool: list[int]) -> list[int]:
    """Those that keep the bounds, and that the solver has not ruled out or failed with more often.

    Others of the pool come back if none of the field keeps the bounds.
    """

    def is_sound(candidate: int) -> bool:
        blocks = race_blocks(view, [BASELINE, candidate], view.picking)
        baselines, own = view.history.lone_failures(blocks)
        return own <= baselines and candidate not in view.history.rejected

    sound = list(filter(is_sound, dict.fromkeys([*field, *pool])))
    return within_bounds(view, [c for c in sound if c in field], view.picking, sound)


def gain_over(view: View, candidate: int, rival: int) -> Estimate:
    """In the race so far."""
    costs = list(map(view.history.costs, race_blocks(view, [rival, candidate], view.picking)))
    return scaled_gain(shared_pairs(costs, view.setup.weights(view.picking), 0, 1))


def has_beaten(view: View, leader: int, rival: int, level: float = _BEATEN) -> bool:
    gain = gain_over(view, leader, rival)
    return gain.mean > 0 and gain.p_value < level


def is_decided(view: View, field: list[int], leader: int) -> bool:
    """Whether the leader has beaten all others, on enough cases for a rare disaster to show."""
    cases = sum(table.shape[1] for table in race_costs(view, [leader], view.picking))
    is_long = len(field) == 1 or cases >= _CASES_TO_STOP
    return is_long and all(has_beaten(view, leader, other) for other in field if other != leader)


def trails_baseline(view: View, candidate: int, expected: float, level: float) -> bool:
    """On all the cases that the two have shared: a short race alone can miss a rare disaster.

    The gain that the model expects counts as a few more cases. That outweighs the baseline's luck
    in a short race, but no disaster.
    """
    if not all(bound.admits_baseline for bound in view.setup.bounds):
        return False  # meeting a bound that the baseline does not is worth a loss
    shared: dict[int, dict[int, None]] = {}
    for block in view.history.latest_blocks():
        if BASELINE in block.candidates and candidate in block.candidates:
            shared.setdefault(block.subdomain, {}).update(dict.fromkeys(block.cases))
    blocks = [Block(s, [BASELINE, candidate], list(cases)) for s, cases in shared.items()]
    costs = list(map(view.history.costs, blocks))
    gain = scaled_gain(shared_pairs(costs, view.setup.weights(list(shared)), 0, 1))
    credit = max(expected, 0) * _MODELS_CASES / max(1, sum(map(len, shared.values())))
    return gain.mean + credit < 0 and gain.p_value <= level
