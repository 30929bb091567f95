"""Plots of how the pick compares with other heuristics."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from teacher.analysis import stored
from teacher.analysis.ablation import Ablation, figures_of
from teacher.errors import unknown
from teacher.report.plots import style
from teacher.report.plots.style import GROUP, HELD_OUT, INK, LOST, MUTED, PICK, literal
from teacher.results.front import scale_of
from teacher.results.gains import Change, Scale
from teacher.results.study import Study

_MOST_UNSORTED = 16
_ROLES = {False: ("learning subdomains", PICK), True: ("held out", HELD_OUT)}


def pwin(study: Study, ax: Axes | None = None) -> Axes:
    """Pwin across the subdomains, with a line for each heuristic (the paper's Figure 2)."""
    ax, table = style.prepared(ax, "y"), study.pwin
    if not table:
        return style.nothing(ax, "no pool yet")
    looks: dict[str, dict[str, Any]] = {}
    looks["baseline"] = {"color": INK, "label": "baseline", "linestyle": "--", "zorder": 4}
    looks["pick"] = {"color": PICK, "label": "pick", "linewidth": 2.4, "zorder": 5}
    other = {"color": MUTED, "label": "rest of the pool", "alpha": 0.6, "linewidth": 1}
    dots: dict[str, Any] = {
        "marker": "o",
        "markersize": 4 if len(table) <= style.MOST_LABELS else 0,
    }
    names, lines = list(table), np.array(list(study.summary.pwin.values()), float).T
    if len(names) > _MOST_UNSORTED:
        # Along the first principal component, so that lines cross once and not at every step.
        known = np.nan_to_num(lines, nan=0.5)
        order = np.linalg.svd(known - known.mean(axis=1)[:, None], False)[2][0].argsort()
        names, lines = [names[index] for index in order], lines[:, order]
        ax.set_xlabel("subdomains, those that rank the pool alike together")
    for name, line in zip(study.pool, lines, strict=True):
        ax.plot(line, **dots, **looks.get(name, other))
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    style.name_ticks(ax.xaxis, names, **(slant if len("".join(table)) > 60 else {}))
    ax.set(ylim=(-0.03, 1.03), ylabel="Pwin")
    style.legend(ax)
    return ax


def gains(study: Study, ax: Axes | None = None) -> Axes:
    """The pick's gain in each subdomain with its 95% interval, the held-out ones apart."""
    ax = style.prepared(ax, "x")
    rows = [row for row in study.validation if row["difference"] is not None]
    if not rows:
        return style.nothing(ax, "no validation")
    is_crowded = len(rows) > style.MOST_LABELS
    rows.sort(key=lambda row: (row["role"] == "test", _change(study, row).mean * is_crowded))
    changes = [_change(study, row) for row in rows]
    for is_held_out, (label, color) in _ROLES.items():
        places = [i for i, row in enumerate(rows) if (row["role"] == "test") == is_held_out]
        figures = [changes[place] for place in places]
        style.intervals(
            ax, places, figures, color=color, label=label, markersize=5 - 2 * is_crowded
        )
    overall, last = study.scale.change(study.summary.test), len(rows) * 1.03 + 0.3
    style.intervals(ax, [last], [overall], color=INK, marker="D", label="overall")
    style.name_ticks(ax.yaxis, [] if is_crowded else [row["subdomain"] for row in rows])
    ax.set_ylabel(f"{len(rows)} subdomains, by gain" * is_crowded)
    return _gain_axis(ax, last, study.scale, [*changes, overall], "the pick against the baseline")


def instances(study: Study, ax: Axes | None = None) -> Axes:
    """The pick against the baseline, with a point for each instance of validation."""
    ax, rows = style.prepared(ax, "both"), stored.instance_means(study)
    points = np.array([[row["baseline_mean"], row["pick_mean"]] for row in rows], float)
    if np.isnan(points).all():
        return style.nothing(ax, "no validation")
    ends = [np.nanmin(points), np.nanmax(points)]
    if 0 < 20 * ends[0] < ends[1]:
        ax.set(xscale="log", yscale="log")
    ax.plot(ends, ends, "--", color=INK, linewidth=0.8)
    is_lost = np.isnan(points).any(axis=1)
    for is_held_out, (label, color) in _ROLES.items():
        own = np.array([(row["role"] == "test") == is_held_out for row in rows]) & ~is_lost
        if own.any():
            ax.plot(*points[own].T, "o", color=color, label=label, markersize=4, alpha=0.6)
    if is_lost.any():
        at_worst = np.nan_to_num(points[is_lost], nan=ends[not study.setup.maximize])
        ax.plot(*at_worst.T, "x", color=LOST, label="no result")
    name = literal(study.setup.objective or "value")
    side = "above" if study.setup.maximize else "below"
    ax.set(xlabel=f"the baseline's {name}", ylabel=f"the pick's ({side} the line is better)")
    style.legend(ax)
    return ax


def sizes(study: Study, ax: Axes | None = None) -> Axes:
    """Gain in the race against formula size, marking the shortest that is as good as the pick."""
    ax, table = style.prepared(ax, "y"), stored.sizes(study)
    if not study.setup.space.formulas or not table:
        return style.nothing(ax, "no pool of formulas")
    looks = {"pick": ("pick", PICK), "baseline": ("baseline", INK)}
    if shortest := stored.shortest_as_good(table):
        looks[shortest["heuristic"]] = (f"{shortest['heuristic']}: shortest as good", GROUP)
    changes = []
    for row in sorted(table, key=lambda row: row["heuristic"] in looks):
        label, color = looks.get(row["heuristic"], ("rest of the pool", MUTED))
        if change := study.scale.change(row):
            changes.append(change)
            ax.vlines(row["size"], 1 + change.low, 1 + change.high, color=color, alpha=0.55)
            ax.plot(row["size"], 1 + change.mean, "o", color=color, label=label)
    ax.set(xlabel="size: variables, constants and operators", ylabel="against the baseline")
    ax.locator_params(axis="x", integer=True)
    style.in_words(ax.yaxis, study.scale, changes)
    ax.yaxis.set_inverted(not study.setup.maximize)
    style.legend(ax)
    return ax


def measures(study: Study, ax: Axes | None = None, *, measure: str | None = None) -> Axes:
    """An arrow from the baseline to the pick in each subdomain (the paper's Figure 3).

    The objective runs upwards, and `measure`, by default the first other one, across.
    """
    ax, objective = style.prepared(ax, "both"), study.setup.objective
    rows = [row for row in stored.measure_changes(study) if row["change"] is not None]
    others = list(dict.fromkeys(row["measure"] for row in rows if row["measure"] != objective))
    upwards = {row["subdomain"]: _ratio(row) for row in rows if row["measure"] == objective}
    if measure not in (None, *others):
        raise unknown("measure", measure, others)
    if not others or not upwards:
        return style.nothing(ax, "no two measures above zero")
    measure, tips = measure or others[0], []
    for row in rows:
        if row["measure"] == measure and row["subdomain"] in upwards:
            tips.append(tip := (_ratio(row), upwards[row["subdomain"]]))
            label, color = _ROLES[row["role"] == "test"]
            arrow = {"arrowstyle": "-|>", "color": color, "alpha": 0.8, "shrinkA": 0, "shrinkB": 0}
            ax.annotate("", tip, (1, 1), arrowprops=arrow)
            ax.plot(*tip, color=color, label=label)
            if len(upwards) <= 8:
                side = "bottom" if tip[1] > 1 else "top"
                ax.text(*tip, literal(row["subdomain"]), ha="center", va=side, size=8, color=color)
    ax.plot(1, 1, "o", color=INK, label="baseline", zorder=5)
    ax.margins(0.15)
    better = "up" if study.setup.maximize else "down"
    ax.set_xlabel(literal(measure))
    ax.set_ylabel(f"{literal(objective)} ({better} is better)")
    style.in_words(ax.xaxis, Scale(), [Change("ratio", x - 1) for x, _ in tips])
    style.in_words(ax.yaxis, study.scale, [Change("ratio", y - 1) for _, y in tips])
    style.legend(ax)
    return ax


def front(study: Study, ax: Axes | None = None, *, against: str | None = None) -> Axes:
    """The front's members relative to the baseline, with 95% intervals, as in the paper's Figure 3.

    The first objective runs upwards, and `against`, by default the second, across.
    """
    ax, setup = style.prepared(ax, "both"), study.setup
    if against not in (None, *setup.trade_offs):
        raise unknown("objective", against, setup.trade_offs)
    if not study.front_table:
        return style.nothing(ax, "no front was measured")
    names, figures = (against or setup.trade_offs[0], setup.objectives[0]), []
    for name, axis in zip(names, (ax.xaxis, ax.yaxis), strict=True):
        scale = scale_of(setup, name)
        changes = [scale.change(row["figures"][name]) for row in study.summary.front]
        known = [change for change in changes if change]
        figures.append(1 + np.array([change[1:] for change in known]).T)
        axis.set_label_text(literal(name))
        style.in_words(axis, scale, known)
    (x, *across), (y, *up) = figures
    ax.hlines(y, *across, color=PICK, alpha=0.4)
    ax.vlines(x, *up, color=PICK, alpha=0.4)
    ax.plot(x, y, "o", color=PICK, markersize=4, label="front")
    for member, place in zip(study.summary.members, zip(x, y, strict=True), strict=True):
        ax.annotate(study.name(member), place, (3, 3), textcoords="offset points", size=7)
    ax.plot(1, 1, "o", color=INK, label="baseline")
    style.legend(ax)
    return ax


def ablation(result: Ablation, ax: Axes | None = None) -> Axes:
    """What each change is worth in the pick, and the gain as they are made one by one."""
    ax, rows = style.prepared(ax, "x"), result.table
    if not rows:
        return style.nothing(ax, "the pick is the baseline")
    changes = []
    for key, label, color, shift in (
        ("worth", "worth in the pick", PICK, -0.13),
        ("so_far", "gain with it and those above", INK, 0.13),
    ):
        figures = [result.scale.change(figures_of(row, key)) for row in rows]
        changes += figures
        style.intervals(ax, np.arange(len(rows)) + shift, figures, color=color, label=label)
    ax.set_yticks(range(len(rows)), [literal(f"{r['gene']}: {r['change']}", 44) for r in rows])
    return _gain_axis(ax, len(rows) - 1, result.scale, changes, "gain")


def _ratio(row: dict[str, Any]) -> float:
    return row["pick_mean"] / row["baseline_mean"]


def _change(study: Study, row: dict[str, Any]) -> Change:
    """As a share, since subdomains that share an axis need not share units."""
    change = study.scale.change(row)
    assert change
    if change.kind != "amount":
        return change
    size = (abs(row["baseline_mean"]) + abs(row["pick_mean"])) / 2 or 1
    return Change("scaled", *(figure / size for figure in change[1:]))


def _gain_axis(
    ax: Axes, last: float, scale: Scale, changes: list[Change | None], title: str
) -> Axes:
    ax.axvline(1, color=INK, linewidth=0.8)
    ax.set(xlabel=f"{title} (right is better)", ylim=(last * 1.02 + 0.6, -0.6 - last * 0.02))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    style.in_words(ax.xaxis, scale, list(filter(None, changes)))
    ax.xaxis.set_inverted(not scale.maximize)
    style.legend(ax)
    return ax
