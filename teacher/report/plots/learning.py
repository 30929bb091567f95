"""The plot of how evolution went."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from teacher.errors import unknown
from teacher.report.plots import style
from teacher.report.plots.style import INK, MUTED, PICK, literal
from teacher.results.gains import Change
from teacher.results.study import Study
from teacher.storage.records import BASELINE

_MOST_BINS = 12


def progress(study: Study, ax: Axes | None = None, *, subdomain: str | None = None) -> Axes:
    """The results of the heuristics being tried, against the runs that evolution spent.

    For one subdomain: their median and quartiles. For all: each one's median against the
    baseline's. Cases change as evolution goes on, so this shows a trend and is not a test.
    """
    ax, setup = style.prepared(ax, "y"), study.setup
    homes = {setup.subdomains[index].name: index for index in setup.learning}
    if subdomain not in (None, *homes):
        raise unknown("learning subdomain", subdomain, homes)
    found = study.database.runs(
        "subdomain", "candidate", "value", "batch", status=["finished", "censored"],
        subdomain=list(homes.values()) if subdomain is None else homes[subdomain],
    )  # fmt: skip
    home, candidate, value, batch = np.array(found, float).reshape(-1, 4).T
    steps = study.database.steps().items()
    is_evolving = np.isin(batch, [number for number, (_, step) in steps if step == "evolve"])
    changes: list[Change] = []
    for index in homes.values():
        tried, baseline = (value[(home == index) & x] for x in (is_evolving, candidate == BASELINE))
        if not len(tried):
            continue
        bins = np.array_split(tried, min(math.isqrt(len(tried)), _MOST_BINS))
        runs = np.cumsum([len(values) for values in bins])
        low, middle, high = np.array([np.percentile(values, [25, 50, 75]) for values in bins]).T
        if subdomain is not None:
            ax.fill_between(runs, low, high, color=PICK, alpha=0.15, linewidth=0, label="quartiles")
            ax.plot(runs, middle, ".-", color=PICK, label="median")
            if 0 < 10 * low.min() < high.max():
                ax.set_yscale("log")
            if len(baseline):
                ax.axhline(np.median(baseline), color=INK, linestyle="--", linewidth=1)
        elif len(baseline) and (base := np.median(baseline)):
            gain = 1 + (middle - base) / abs(base)
            changes += [Change("ratio" if min(base, x) > 0 else "negative", x - 1) for x in gain]
            if len(homes) <= 10:
                ax.plot(runs, gain, ".-", label=f" {literal(setup.subdomains[index].name, 18)}")
            else:
                ax.plot(runs, gain, ".-", color=MUTED, alpha=0.5, linewidth=0.8, markersize=2)
    if not ax.lines:
        return style.nothing(ax, "no results yet")
    ax.set_xlim(left=0)
    ax.set_xlabel("runs in the subdomain", fontsize=9)
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    if subdomain is not None:
        ax.set_title(literal(subdomain), loc="left", fontsize=10)
        ax.set_ylabel(literal(setup.objective or "value"), fontsize=9)
        return ax
    ax.axhline(1, color=INK, linestyle="--", linewidth=1, label="baseline")
    ax.set_ylabel("median against the baseline's")
    style.in_words(ax.yaxis, study.scale, changes)
    style.legend(ax)
    return ax
