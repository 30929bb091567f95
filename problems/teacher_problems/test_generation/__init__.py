"""Test generation for sequential circuits: learn the settings of a genetic generator."""

from teacher_problems.test_generation.circuit import Circuit
from teacher_problems.test_generation.problem import TestGeneration, read_circuit, simulate
from teacher_problems.test_generation.random_circuits import random_circuit

__all__ = ["Circuit", "TestGeneration", "random_circuit", "read_circuit", "simulate"]
