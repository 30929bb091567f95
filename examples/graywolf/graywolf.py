"""graywolf's annealer, tuned for wire length. The tutorial is in docs/programs.md."""

import re

from teacher import Categorical, Command, Real, Space

# Added to the end of each circuit's own .par file, where the last value of a keyword counts.
SETTINGS = """\
*random.seed : {seed}
TWSC*random.seed : {seed}
TWSC*fast : 10
TWSC*do.global.route : off
*vertical_wire_weight : {vertical_weight}
TWMC*chip.aspect.ratio : {aspect_ratio}
TWSC*orientation_optimization : {orientation}
"""


def wire_length(output, scratch):
    """graywolf's own total includes the vertical weight, so a low weight would only look good."""
    report = (scratch / "design.out").read_text()
    *_, across, up = re.findall(r"Total Wire Length - [XY]-Component:\s*(\d+)", report)
    return int(across) + int(up)


class Graywolf(Command):
    command = ["graywolf", "-n", "design"]
    files = {
        "design.cel": {"copy": "{instance}"},
        "design.par": {"copy": "{instance.folder}/{instance.stem}.par", "text": SETTINGS},
    }
    space = Space(
        {
            "vertical_weight": Real(0.2, 5.0, log=True, default=1.0),
            "aspect_ratio": Real(0.5, 2.0, log=True, default=1.0),
            "orientation": Categorical(["off", "on"], default="off"),
        }
    )
    measures = {"wire_length": wire_length}
    cutoff = 30
    budget = 200
    instances = {
        "map9v3": "circuits/map9v3.cel",
        "primary1": {"files": "circuits/sp1.cel", "role": "test"},
    }
