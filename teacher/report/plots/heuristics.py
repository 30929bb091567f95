"""Plots of what a heuristic is: its formulas, their responses, and its parameters."""

from collections.abc import Iterator
from itertools import count

import numpy as np
from matplotlib.axes import Axes

from teacher.analysis.stored import sampled_inputs
from teacher.errors import InputError, unknown
from teacher.formula import Expression
from teacher.formula.latex import latex
from teacher.formula.printing import text
from teacher.formula.tree import Tree, depth, size
from teacher.report.plots import style
from teacher.report.plots.style import INK, MUTED, PICK, literal
from teacher.results.study import Study
from teacher.space import Heuristic

MOST_TYPESET, _MOST_DEPTH = 150, 14  # past these, mathtext is slow or runs out of stack
_LINE_LENGTH = 70
_MOST_LEAVES = 24
_SYMBOLS = {"*": "\u00d7", "/": "\u00f7", "-": "\u2212", "neg": "\u2212"}
_GRID, _ROWS = 21, 150


def formula(expression: Expression, ax: Axes | None = None) -> Axes:
    """The formula typeset. A long sum is broken into lines."""
    ax = style.prepared(ax)
    parts = list(_lines(expression.tree))
    if expression.size > MOST_TYPESET or max(depth(part) for _, part in parts) > _MOST_DEPTH:
        return style.nothing(ax, "too large to typeset")
    source = "\n".join(f"${sign}{latex(part)}$" for sign, part in parts)
    ax.set_axis_off()
    ax.text(
        0, 0.5, source, va="center", fontsize=17, color=INK, math_fontfamily="cm", linespacing=1.5
    )
    return ax


def tree(expression: Expression, ax: Axes | None = None) -> Axes:
    """The formula as a tree. Of a large one, the lower levels are left out."""
    ax, columns = style.prepared(ax), count()
    levels = shown_levels(expression.tree)

    def draw(node: Tree, level: int) -> float:
        if isinstance(node, tuple) and level < levels:
            below = [draw(operand, level + 1) for operand in node[1:]]
            x = (below[0] + below[-1]) / 2
            for child in below:
                ax.plot([x, child], [-level, -level - 1], color=MUTED, linewidth=1, zorder=1)
            label, face, color = _SYMBOLS.get(node[0], node[0]), PICK, "white"
        else:
            x, face, color = next(columns), "#e3eef8" if isinstance(node, str) else "#f1f3f5", INK
            label = "…" if isinstance(node, tuple) else text(node)
        box = {"boxstyle": "round,pad=0.35", "facecolor": face, "edgecolor": "none"}
        ax.text(
            x, -level, literal(label, 14), ha="center", va="center", color=color, bbox=box, size=9
        )
        return x

    draw(expression.tree, 1)
    ax.set(xlim=(-0.7, next(columns) - 0.3), ylim=(-levels - 0.5, -0.5))
    ax.set_axis_off()
    return ax


def shown_levels(root: Tree) -> int:
    deepest = min(depth(root), _MOST_DEPTH)
    return next(level for level in range(deepest, 0, -1) if leaves(root, level) <= _MOST_LEAVES)


def leaves(node: Tree, levels: int) -> int:
    if isinstance(node, tuple) and levels > 1:
        return sum(leaves(operand, levels - 1) for operand in node[1:])
    return 1


def response(
    study: Study, ax: Axes | None = None, *, variable: str, gene: str | None = None
) -> Axes:
    """How the pick's and the baseline's scores respond to one variable: median and quartiles.

    The other variables take the values that the solver really gave. If only the order of scores
    matters, a score is shown as its percentile among that formula's scores on those inputs.
    """
    ax, formulas = style.prepared(ax, "y"), study.setup.space.formulas
    if gene is None and len(formulas) != 1:
        raise InputError(f"name one of the {len(formulas)} formulas with gene=")
    gene = gene or next(iter(formulas))
    if gene not in formulas:
        raise unknown("formula", gene, formulas)
    if variable not in formulas[gene].variables:
        raise unknown("variable", variable, formulas[gene].variables)
    inputs, column = sampled_inputs(study, gene), formulas[gene].variables.index(variable)
    if not len(inputs):
        return style.nothing(ax, "no inputs were sampled")
    grid = np.unique(
        np.quantile(inputs[:, column], np.linspace(0.02, 0.98, _GRID), method="nearest")
    )
    rows = np.random.default_rng(0).permutation(inputs)[:_ROWS]
    varied = np.repeat(rows[None], len(grid), axis=0)
    varied[..., column] = grid[:, None]
    is_rank = formulas[gene].use != "value"
    for heuristic, color, line in ((study.baseline, INK, "--"), (study.pick, PICK, "-")):
        if gene in heuristic:
            scores = _scores(heuristic[gene], varied)
            if is_rank:
                usual = np.sort(_scores(heuristic[gene], rows))
                scores = (usual.searchsorted(scores) + usual.searchsorted(scores, "right")) * 50
                scores = scores / len(usual)
            low, middle, high = np.percentile(scores, [25, 50, 75], axis=1)
            ax.plot(grid, middle, line, color=color, marker="o" if len(grid) < 4 else "")
            if color == PICK:
                ax.fill_between(grid, low, high, color=PICK, alpha=0.15, linewidth=0)
    ax.set_xlabel(literal(variable))
    ax.set_ylabel("percentile of the score" if is_rank else "score", fontsize=9)
    if is_rank:
        ax.set_ylim(-3, 103)
    return ax


def parameters(study: Study, ax: Axes | None = None) -> Axes:
    """Where the baseline, the pick and the specialists lie in each parameter's range."""
    ax, genes = style.prepared(ax), study.setup.space.parameters
    if not genes:
        return style.nothing(ax, "no parameters")

    def places(heuristic: Heuristic) -> list[float]:
        return [
            g.positions_of([heuristic[n]])[0] if n in heuristic else np.nan
            for n, g in genes.items()
        ]

    rows = range(len(genes))
    ax.hlines(rows, 0, 1, color=style.FAINT, linewidth=5, capstyle="round", zorder=0)
    for specialist in dict.fromkeys(study.specialists.values()):
        ax.plot(places(specialist), rows, "|", color=MUTED, markersize=12, label="specialists")
    ax.plot(places(study.baseline), rows, "o", color=INK, mfc="white", ms=9, label="baseline")
    ax.plot(places(study.pick), rows, "o", color=PICK, label="pick")
    for row, gene in enumerate(genes.values()):
        for end, x, side in zip(
            gene.values_at(np.array([0.0, 1.0])), (-0.02, 1.02), ("right", "left"), strict=True
        ):
            label = literal(f"{end:.4g}" if isinstance(end, float) else end, 10)
            ax.text(x, row, label, ha=side, va="center", fontsize=8, color=MUTED)
    ax.set_yticks(rows, map(literal, genes))
    ax.set(xlim=(-0.14, 1.14), ylim=(len(genes) - 0.5, -0.5), xticks=[])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    style.legend(ax)
    return ax


def _scores(expression: Expression, inputs: np.ndarray) -> np.ndarray:
    # The plain function spares the report numba's start-up, and the bound keeps axes finite.
    flat = [expression.function(*row) for row in inputs.reshape(-1, inputs.shape[-1]).tolist()]
    return np.clip(flat, -1e100, 1e100).reshape(inputs.shape[:-1])


def _lines(root: Tree) -> Iterator[tuple[str, Tree]]:
    """A sum in pieces that each fit a line, with the sign that joins each to the one before."""
    if isinstance(root, tuple) and root[0] in ("+", "-") and size(root) <= MOST_TYPESET:
        *earlier, (sign, last) = _lines(root[1])
        yield from earlier
        longer = (root[0], last, root[2])
        is_sum = isinstance(root[2], tuple) and root[2][0] in ("+", "-", "neg")
        if len(text(longer)) <= _LINE_LENGTH or is_sum:
            yield sign, longer
        else:
            yield from ((sign, last), (rf"\quad {root[0]}\, ", root[2]))
    else:
        yield "", root
