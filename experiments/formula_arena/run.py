"""Learn formulas on four tasks, and set the scores beside those of three peers.

A score is the log of mean cost over the default's, so lower is better. A lead is the difference
from the best peer, as a share of the best gain that any peer has on record. `peers.jsonl` holds
their scores, which `--learner NAME --budgets 2500 5000 10000 20000 --seeds 6` prints again.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from learners import LEARNERS
from scipy.stats import sem
from tasks import TASKS

PEERS = list(map(json.loads, Path(__file__).with_name("peers.jsonl").read_text().splitlines()))
FACTORS = (4, 2, 1)  # the peers get so many times the runs


def measure(task, learner, budgets, seeds):
    """A row as in `peers.jsonl`: the scores at each budget."""
    answers = [LEARNERS[learner](task, budgets, seed) for seed in seeds]
    row = {"task": task.name, "learner": learner}
    row |= {str(b): [round(task.score(each[b]), 5) for each in answers] for b in budgets}
    sizes = [f.size for each in answers for b in budgets for f in task.parse(each[b]).values()]
    print(json.dumps(row | {"largest": max(sizes), "first": answers[0]}), flush=True)
    return row


def lead(task, scores, peers_budget):
    """The lead over the best peer, and whether it is behind by two standard errors."""
    peers = [row for row in PEERS if row["task"] == task]
    best = min((row[peers_budget] for row in peers), key=np.mean)
    ahead, most = np.mean(best) - np.mean(scores), -min(min(row["20000"]) for row in peers)
    return ahead / most, ahead < -2 * np.hypot(sem(scores), sem(best))


def report(rows):
    leads = defaultdict(list)
    print("| task | runs | score | lead with a quarter | half | equal runs |\n" + "|---" * 6 + "|")
    for row in rows:
        for budget in filter(str.isdigit, row):
            scores, cells = row[budget], dict.fromkeys(FACTORS, "")
            for factor in FACTORS:
                if (theirs := str(factor * int(budget))) in PEERS[0]:
                    share, is_behind = lead(row["task"], scores, theirs)
                    leads[factor].append((share, is_behind))
                    cells[factor] = f"{share:+.0%}" + "*" * int(is_behind)
            score = f"{np.mean(scores):.4f} ± {sem(scores):.4f}"
            print(f"| {row['task']} | {budget} | {score} | {' | '.join(cells.values())} |")
    for factor, found in leads.items():
        shares, behind = zip(*found, strict=True)
        print(f"1/{factor}: lead {np.mean(shares):+.1%}, {sum(behind)} of {len(found)} behind (*)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learner", choices=LEARNERS, default="teacher")
    parser.add_argument("--tasks", nargs="+", choices=[task.name for task in TASKS])
    parser.add_argument("--budgets", type=int, nargs="+", default=[1250, 5000])
    parser.add_argument("--seeds", type=int, default=10, help="at least 2")
    options = parser.parse_args()
    chosen = [task for task in TASKS if not options.tasks or task.name in options.tasks]
    report([measure(t, options.learner, options.budgets, range(options.seeds)) for t in chosen])
