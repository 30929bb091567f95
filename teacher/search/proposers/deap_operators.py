"""DEAP, kept in one place: its trees, its operators and its global random numbers."""

import contextlib
import random
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from deap import gp, tools

from teacher.formula import Formula
from teacher.formula.operators import COMPARISONS
from teacher.formula.tree import Tree

T = TypeVar("T")
_NEW_CONSTANT = "_constant"
_global_random = threading.Lock()


@contextlib.contextmanager
def seeded(rng: np.random.Generator) -> Iterator[None]:
    """DEAP draws from the global `random`: lend it our stream, then give the caller's back."""
    with _global_random:
        callers = random.getstate()
        random.seed(int(rng.integers(2**63)))
        try:
            yield
        finally:
            random.setstate(callers)


class _Entrant(NamedTuple):
    member: Any
    fitness: int


def tournament_winners(best_first: Sequence[T], count: int) -> list[T]:
    entrants = [_Entrant(member, -rank) for rank, member in enumerate(best_first)]
    return [winner.member for winner in tools.selTournament(entrants, count, tournsize=2)]


def blend(mother: list[float], father: list[float]) -> list[float]:
    return tools.cxBlend(mother[:], father[:], alpha=0.3)[0]


def mix(mother: list[T], father: list[T]) -> list[T]:
    return tools.cxUniform(mother[:], father[:], indpb=0.5)[0]


def jitter(positions: list[float], width: float, share: float) -> list[float]:
    return tools.mutGaussian(positions[:], mu=0, sigma=width, indpb=share)[0]


class TreeOperators:
    """DEAP's genetic programming for one gene, from our trees to our trees."""

    def __init__(self, formula: Formula) -> None:
        self._set = gp.PrimitiveSet("formula", 0)
        for name, arity in formula.arities.items():
            self._set.addPrimitive(name, arity, name)
            self._set.context.pop(name)  # only for `compile`; a variable may have the same name
        for name in (*formula.variables, _NEW_CONSTANT):
            self._set.addTerminal(name, name)

    def grow(self, least: int, most: int) -> Tree:
        """A random tree of a height in this range, where a leaf has height 0."""
        return from_deap(gp.genHalfAndHalf(self._set, least, most))

    def cross(self, mother: Tree, father: Tree) -> Tree:
        return from_deap(gp.cxOnePoint(to_deap(mother), to_deap(father))[0])

    def regrow_subtree(self, tree: Tree) -> Tree:
        def grow(pset: Any, type_: type) -> Any:
            return gp.genHalfAndHalf(pset, 0, 2, type_)

        return from_deap(gp.mutUniform(to_deap(tree), grow, self._set)[0])

    def insert_operator(self, tree: Tree) -> Tree:
        return from_deap(gp.mutInsert(to_deap(tree), self._set)[0])

    def replace_node(self, tree: Tree) -> Tree:
        try:
            return from_deap(gp.mutNodeReplacement(to_deap(tree), self._set)[0])
        except IndexError:  # a default's operator may have no peer among those of the search
            return tree


def to_deap(tree: Tree) -> Any:
    def nodes(node: Tree) -> Iterator[Any]:
        if isinstance(node, tuple):
            yield gp.Primitive(node[0], [object] * (len(node) - 1), object)
            for operand in node[1:]:
                yield from nodes(operand)
        else:
            yield gp.Terminal(node, isinstance(node, str), object)

    return gp.PrimitiveTree(nodes(tree))


def from_deap(nodes: Sequence[Any]) -> Tree:
    stream = iter(nodes)

    def read() -> Tree:
        node = next(stream)
        if not node.arity:
            return _new_constant() if node.value == _NEW_CONSTANT else node.value
        operands = [read() for _ in range(node.arity)]
        if node.name == "if" and not _is_comparison(operands[0]):
            operands[0] = (">", operands[0], 0.0)  # a bare number is almost always true
        return (node.name, *operands)

    return read()


def _is_comparison(tree: Tree) -> bool:
    return isinstance(tree, tuple) and tree[0] in COMPARISONS


def _new_constant() -> float:
    return random.choice([1, 1, 1, -1]) * float(f"{10 ** random.gauss(0, 0.7):.2g}")
