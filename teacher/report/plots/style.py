"""What the plots have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from teacher.formatting import printable
from teacher.results.gains import Change, Scale

PICK, HELD_OUT, GROUP, LOST = "#1f6fb2", "#d9730d", "#2e8b57", "#c0392b"
INK, MUTED, FAINT = "#22272e", "#9aa4af", "#e6e9ed"
MOST_LABELS = 40


def prepared(ax: Axes | None, grid: str | None = None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(color=MUTED, labelsize=9)
    ax.set_axisbelow(True)
    if grid:
        ax.grid(axis=grid, color=FAINT)  # type: ignore[arg-type]
    return ax


def literal(text: Any, most: int = 28) -> str:
    """A user's text as a label: short enough to fit, and never read as mathematics."""
    words = printable(text)
    if len(words) > most:
        words = f"{words[: most // 2]}…{words[1 - most // 2 :]}"
    return words.replace("$", r"\$")


def name_ticks(axis: Axis, names: Sequence[str], **options: Any) -> None:
    """A tick for each name, or for evenly spaced ones if they would collide."""
    step = -(-len(names) // MOST_LABELS) or 1
    axis.set_ticks(range(0, len(names), step), [literal(n) for n in names[::step]], **options)


def in_words(axis: Axis, scale: Scale, changes: Sequence[Change]) -> None:
    """For an axis of 1 plus these changes: ticks such as "20% less", or "4 times faster"."""
    kind = "ratio" if all(change.kind == "ratio" for change in changes) else "scaled"
    is_wide = kind == "ratio" and any(change.is_large for change in changes)
    if is_wide and all(change.mean > -1 for change in changes):
        span = np.ptp(np.log10([1, *(1 + change.mean for change in changes)]))
        set_scale = axis.axes.set_xscale if axis is axis.axes.xaxis else axis.axes.set_yscale
        set_scale("log", base=2 if span < 2 else 10)
        axis.set_minor_locator(NullLocator())
    else:
        axis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5]))
    axis.set_major_formatter(FuncFormatter(lambda x, _: scale.words(Change(kind, x - 1))))


def legend(ax: Axes, columns: int = 4) -> None:
    """Above the plot, where it hides nothing. Of equal labels, one is shown."""
    handles, labels = ax.get_legend_handles_labels()
    if unique := dict(zip(labels, handles, strict=True)):
        ax.legend(
            unique.values(), unique, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns,
            frameon=False, fontsize=9, borderaxespad=0.2,
        )  # fmt: skip


def intervals(ax: Axes, places: Any, changes: Sequence[Change | None], **style: Any) -> None:
    """Points at 1 plus each change, with horizontal bars. An open interval is a dotted line."""
    figures = [change[1:] if change else [np.nan] * 3 for change in changes]
    mean, low, high = 1 + np.array(figures, float).reshape(-1, 3).T
    if len(mean):
        ax.hlines(places, low, high, color=style["color"], linewidth=1.5, alpha=0.55)
        for place in np.asarray(places)[np.isinf(low) | np.isinf(high)]:
            ax.axhline(place, color=style["color"], linewidth=1, linestyle=":", alpha=0.55)
        ax.plot(mean, places, linestyle="none", **{"marker": "o", "markersize": 5, **style})


def nothing(ax: Axes, reason: str) -> Axes:
    ax.set_axis_off()
    ax.text(0.5, 0.5, reason, ha="center", va="center", color=MUTED, transform=ax.transAxes)
    return ax
