"""The symmetric travelling salesman problem: learn which city to try next."""

from teacher_problems.tsp.problem import VARIABLES, TravellingSalesman
from teacher_problems.tsp.roads import RoadMap, random_map, road_map

__all__ = ["VARIABLES", "RoadMap", "TravellingSalesman", "random_map", "road_map"]
