"""Learn a smaller area, at no more moves and at most 2% more wire. Copy this file and change it.

Try the result on your own files with
    teacher solve placement FILE.aux --using runs/placement-area
"""

from teacher import learn
from teacher_problems.placement import Placement


class Careful(Placement):
    at_most = {"moves": 1.0, "wire_length": 1.02}


if __name__ == "__main__":
    print(learn(Careful(objective="area"), budget=2000, seed=1, path="runs/placement-area"))
