"""What the plots have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter

from teacher.report.formatting import printable

PICK, HELD_OUT, GROUP = "#1f6fb2", "#d9730d", "#2e8b57"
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


def in_percent(axis: Axis) -> None:
    axis.set_major_formatter(FuncFormatter(lambda v, _: f"{round(100 * v, 9):+g}%" if v else "0"))


def legend(ax: Axes, columns: int = 4) -> None:
    """Above the plot, where it hides nothing. Of equal labels, one is shown."""
    handles, labels = ax.get_legend_handles_labels()
    if unique := dict(zip(labels, handles, strict=True)):
        ax.legend(
            unique.values(), unique, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns,
            frameon=False, fontsize=9, borderaxespad=0.2,
        )  # fmt: skip


def intervals(ax: Axes, places: Any, figures: Sequence[Any], **style: Any) -> None:
    """Rows of (mean, low, high) as points with horizontal bars."""
    mean, low, high = np.array(figures, float).reshape(-1, 3).T
    if len(mean):
        ax.hlines(places, low, high, color=style["color"], linewidth=1.5, alpha=0.55)
        ax.plot(mean, places, linestyle="none", **{"marker": "o", "markersize": 5, **style})


def nothing(ax: Axes, reason: str) -> Axes:
    ax.set_axis_off()
    ax.text(0.5, 0.5, reason, ha="center", va="center", color=MUTED, transform=ax.transAxes)
    return ax
