"""A plot as an image that lives inside a page."""

import base64
import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.figure import Figure

_SETTINGS: Any = {
    "svg.fonttype": "none",  # the browser has fonts for scripts that matplotlib lacks
    "svg.hashsalt": "teacher",  # so that one study always gives the same file
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
}


def image(draw: Callable[..., Any], width: float, height: float, *, outlined: bool = False) -> str:
    """A data address of an SVG, sized in inches. `outlined` keeps the fonts of mathematics."""
    buffer = io.BytesIO()
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS | {"svg.fonttype": "path" if outlined else "none"})
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((width, height), layout=None if outlined else "constrained")
        draw(ax=figure.add_subplot())
        box = "tight" if outlined else None
        figure.savefig(
            buffer, format="svg", metadata={"Date": None}, bbox_inches=box, transparent=True
        )
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
