"""Learn which city to try next, starting from a known good rule. Copy this file and change it."""

from teacher import learn
from teacher_problems.tsp import TravellingSalesman

if __name__ == "__main__":
    study = learn(TravellingSalesman(), budget=10_000, seed=1, start=[{"cost": "c + m"}])
    print(study)
    print(study.best["cost"].latex())
