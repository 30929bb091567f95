"""Score a tuner on the scenarios, and set it beside the best of the peers' recorded scores."""

import argparse
import json
from pathlib import Path

import numpy as np
import small
import timed
import yahpo
from scipy.stats import sem
from tuners import TUNERS

RECORDS = Path(__file__).with_name("peers.jsonl")
RECORDED_BUDGETS = (500, 1000, 2000, 8000)


def parser_for(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("scenarios", nargs="+", help='names, "small" or "large"')
    parser.add_argument("--yahpo", type=Path, help="the folder with YAHPO Gym's surrogates")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    return parser


def chosen(options):
    large = [*(yahpo.scenarios(options.yahpo) if options.yahpo else ()), *timed.SCENARIOS]
    named = {scenario.name: [scenario] for scenario in (*small.SCENARIOS, *large)}
    named |= {"small": small.SCENARIOS, "large": large}
    return [scenario for name in options.scenarios for scenario in named[name]]


def measure(tuner, scenario, budget, options):
    seeds = range(options.first, options.first + options.seeds)
    return np.array([scenario.score(tuner(scenario, [budget], seed)[budget]) for seed in seeds])


def records(scenario):
    rows = map(json.loads, RECORDS.read_text().splitlines())
    return [row for row in rows if row["scenario"] == scenario.name]


def headroom(scenario):
    """From random search's mean at 500 runs to the best score that any peer reached by 2,000."""
    rows = records(scenario)
    floor = min(min(row.get(b, [np.inf])) for row in rows for b in ("500", "1000", "2000"))
    return next(np.mean(row["500"]) for row in rows if row["tuner"] == "random") - floor


def best_peer(scenario, budget, family=""):
    """Its name and scores. A peer with no record at that budget may enter any smaller one."""
    peers = {
        f"{row['tuner']} at {own}": row[str(own)]
        for row in records(scenario)
        for own in RECORDED_BUDGETS
        if row["tuner"].startswith(family) and str(own) in row
        if own == budget or (own < budget and str(budget) not in row)
    }
    return min(peers.items(), key=lambda peer: np.mean(peer[1]))


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--tuner", choices=TUNERS, default="teacher")
    parser.add_argument("--budgets", type=int, nargs="+", default=[500, 1000])
    parser.add_argument("--factors", type=int, nargs="+", default=[1, 2, 4], help="the peers' runs")
    options = parser.parse_args()
    leads = {factor: [] for factor in options.factors}
    for scenario in chosen(options):
        for budget in options.budgets:
            ours = measure(TUNERS[options.tuner], scenario, budget, options)
            print(f"{scenario.name} at {budget}: {ours.mean():.4f} ± {sem(ours):.4f}", flush=True)
            for factor, found in leads.items():
                name, theirs = best_peer(scenario, factor * budget)
                lead = np.mean(theirs) - ours.mean(), np.hypot(sem(ours), sem(theirs))
                found.append(np.divide(lead, headroom(scenario)))
                print(f"  {name}: {np.mean(theirs):.4f}; lead {found[-1][0]:+.0%}", flush=True)
    for factor, found in leads.items():
        lead, error = np.transpose(found)
        print(
            f"with 1/{factor} of the best peer's budget: mean lead {lead.mean():+.0%} ± "
            f"{np.linalg.norm(error) / len(error):.0%}, behind by over two standard errors in "
            f"{(lead < -2 * error).sum()} of {len(lead)}"
        )


if __name__ == "__main__":
    main()
