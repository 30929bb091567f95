"""xz's model of its input, tuned for the size of the result. See docs/programs.md."""

from teacher import Categorical, Command, Integer, Space


def size(output, scratch):
    return (scratch / "input.xz").stat().st_size


class Xz(Command):
    command = ["xz", "--lzma2=dict=1MiB,lc={lc},lp={lp},pb={pb},nice={nice},mf={mf}", "input"]
    files = {"input": {"copy": "{instance}"}}  # xz replaces the file that it is given
    measures = {"bytes": size}
    instances = "models"
    budget = 400
    space = Space(
        {
            "lc": Integer(0, 4, default=3),
            "lp": Integer(0, 4, default=0),
            "pb": Integer(0, 4, default=2),
            "nice": Integer(4, 273, default=64, log=True),
            "mf": Categorical(["hc3", "hc4", "bt2", "bt3", "bt4"], default="bt4"),
        },
        forbidden=["lc + lp > 4"],
    )
