"""Learn the test generator's settings at no more than the baseline's cost. Copy and change it.

Try the result on your own files with
    teacher solve test-generation FILE.bench --using runs/test-generation-frugal
"""

from teacher import learn
from teacher_problems.test_generation import TestGeneration


class Frugal(TestGeneration):
    at_most = {"cycles": 1.0}  # or bound "vectors", for tests that are no longer


if __name__ == "__main__":
    print(learn(Frugal(), budget=3000, seed=1, path="runs/test-generation-frugal"))
