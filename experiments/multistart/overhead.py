"""The share of a wt100 multistart's CPU time that goes to choosing arms and fitting models."""

import time
from collections import Counter

from common import parser, show, wt100

from teacher import multistart_each
from teacher.multistart.bandit import Bandit
from teacher.multistart.policies import DEFAULT_POLICY
from teacher.multistart.result import Multistart
from teacher_problems.tardiness import Tardiness

seconds = Counter()


def count_time(owner, method, account):
    plain = getattr(owner, method)

    def counted(*arguments):
        started = time.process_time()
        returned = plain(*arguments)
        seconds[account] += time.process_time() - started
        return returned

    setattr(owner, method, counted)


def shares(problem, instances, restarts, policy, model):
    settings = {"restarts": restarts, "policy": policy, "model": model, "n_jobs": 1}
    each = multistart_each(problem, [instances[0], *instances], **settings)
    next(each)  # loads the kernels
    seconds.clear()
    started = time.process_time()
    for found in each:
        found.plain()
    total = time.process_time() - started
    choosing, outside = seconds["choosing"] / total, 1 - seconds["solving"] / total
    return [problem.chosen_search, policy, model, restarts, f"{choosing:.1%}", f"{outside:.1%}"]


if __name__ == "__main__":
    sample = wt100(parser(__doc__).parse_args().data)[0][::6]
    for owner, method in ((Bandit, "ask"), (Bandit, "tell"), (Multistart, "plain")):
        count_time(owner, method, "choosing")
    count_time(Tardiness, "solve", "solving")
    policies = [(name, "gev") for name in (DEFAULT_POLICY, "max-ucb", "threshold-ascent")]
    policies += [("double-exponential", model) for model in ("gev", "kde", "normal")]
    show(
        ["search", "policy", "model", "restarts", "choosing and fitting", "all but the solver"],
        shares(Tardiness().for_solving(), sample, 16, *policies[0]),
        *(shares(Tardiness(), sample, 400, *policy) for policy in policies),
    )
