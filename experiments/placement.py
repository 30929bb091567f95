"""Learn the annealer's ten parameters for a smaller area. Copy this file and change it."""

from teacher import learn
from teacher_problems.placement import Placement

if __name__ == "__main__":
    study = learn(Placement(objective="area"), budget=2000, seed=1, start=["paper"])
    print(study)
