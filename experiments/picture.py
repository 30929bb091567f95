"""docs/images/study.png: the report's plots, put together on one figure.

teacher learn vertex-cover --out runs/cover
python experiments/picture.py runs/cover
"""

import io
import sys
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

import teacher
from teacher.report import plots

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "study.png"

if __name__ == "__main__":
    study = teacher.load(sys.argv[1])
    figure = Figure((12.5, 5.8), layout="constrained")
    top, bottom = figure.subfigures(2, height_ratios=[1, 7])
    axes = bottom.subplot_mosaic([["tree", "gains"], ["pwin", "gains"]], width_ratios=[4, 3])
    plots.formula(study.pick["priority"], top.add_subplot())
    plots.tree(study.pick["priority"], axes["tree"])
    plots.pwin(study, axes["pwin"])
    plots.gains(study, axes["gains"])
    buffer = io.BytesIO()
    figure.savefig(buffer, dpi=110)
    PICTURE.parent.mkdir(parents=True, exist_ok=True)
    Image.open(buffer).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(PICTURE)
