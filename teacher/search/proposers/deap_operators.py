"""DEAP, kept in one place: its trees, its operators and its global random numbers."""

import contextlib
import random
import threading
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np
from deap import base, gp, tools

from teacher.formula import Formula
from teacher.formula.operators import ALONG, COMPARISONS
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
    fitness: Any


def tournament_winners(best_first: Sequence[T], count: int) -> list[T]:
    entrants = [_Entrant(member, -rank) for rank, member in enumerate(best_first)]
    return [winner.member for winner in tools.selTournament(entrants, count, tournsize=2)]


def non_dominated_selection(costs: np.ndarray, count: int) -> list[int]:
    """The rows that NSGA-II keeps: by their fronts, and in the last one the least crowded."""
    kind = type("Fitness", (base.Fitness,), {"weights": (-1.0,) * costs.shape[1]})
    entrants = [_Entrant(row, kind(tuple(own))) for row, own in enumerate(costs.tolist())]
    return [kept.member for kept in tools.selNSGA2(entrants, count, nd="log")]


def blend(mother: list[float], father: list[float]) -> list[float]:
    return tools.cxBlend(mother[:], father[:], alpha=0.3)[0]


def mix(mother: list[T], father: list[T]) -> list[T]:
    return tools.cxUniform(mother[:], father[:], indpb=0.5)[0]


def jitter(positions: list[float], width: float, share: float) -> list[float]:
    return tools.mutGaussian(positions[:], mu=0, sigma=width, indpb=share)[0]


class _Ordered(type):
    """DEAP draws from a set of types, whose order would follow their addresses in each process."""

    def __hash__(cls) -> int:
        return zlib.crc32(cls.__name__.encode())


class _Number(metaclass=_Ordered):
    """The type of a part that gives a number for each option."""


class _Matrix(metaclass=_Ordered):
    """The type of a part that gives a row for each option."""


class TreeOperators:
    """DEAP's genetic programming for one gene, from our trees to our trees.

    `numbers` are the parts that a new tree may have as leaves, beside constants and matrices.
    """

    def __init__(self, formula: Formula, numbers: Sequence[Tree]) -> None:
        self._matrices = formula.matrices
        number = _Number if formula.matrices else object
        self._set = gp.PrimitiveSetTyped("formula", [], number)
        for name, arity in formula.arities.items():
            for operands, result in _signatures(name, arity, number):
                self._set.addPrimitive(name, operands, result, name)
                self._set.context.pop(name)  # only for `compile`; a variable may have the same name
        for leaf in (*numbers, _NEW_CONSTANT):
            self._set.addTerminal(leaf, number)
        for name in formula.matrices:
            self._set.addTerminal(name, _Matrix)

    def grow(self, least: int, most: int) -> Tree:
        """A random tree of a height in this range, where a leaf has height 0."""
        return from_deap(self._grown(least, most, self._set.ret))

    def cross(self, mother: Tree, father: Tree) -> Tree:
        return from_deap(gp.cxOnePoint(self._typed(mother), self._typed(father))[0])

    def regrow_subtree(self, tree: Tree) -> Tree:
        def grow(pset: Any, type_: type) -> Any:
            return self._grown(0, 2, type_)

        return from_deap(gp.mutUniform(self._typed(tree), grow, self._set)[0])

    def insert_operator(self, tree: Tree) -> Tree:
        return from_deap(gp.mutInsert(self._typed(tree), self._set)[0])

    def replace_node(self, tree: Tree) -> Tree:
        try:
            return from_deap(gp.mutNodeReplacement(self._typed(tree), self._set)[0])
        except IndexError:  # a default's operator may have no peer among those of the search
            return tree

    def _grown(self, least: int, most: int, type_: type) -> Any:
        try:
            return gp.genHalfAndHalf(self._set, least, most, type_)
        except IndexError:  # the only operators are row reductions, so none gives a matrix
            return gp.genFull(self._set, 0, 0, type_)

    def _typed(self, tree: Tree) -> Any:
        return to_deap(tree, self._matrices)


def _signatures(name: str, arity: int, number: type) -> list[tuple[list[type], type]]:
    """The types of an operator's operands and result. One matrix among them makes it a matrix."""
    if name in ALONG:
        return [([_Matrix], number)]
    if number is not _Number:
        return [([number] * arity, number)]
    wide: list[list[type]] = [[_Matrix] * arity] * (arity > 1)
    wide += [[_Matrix if i == place else number for i in range(arity)] for place in range(arity)]
    return [([number] * arity, number), *((operands, _Matrix) for operands in wide)]


def to_deap(tree: Tree, matrices: Sequence[str] = ()) -> Any:
    number = _Number if matrices else object

    def nodes(node: Tree) -> list[Any]:
        if not isinstance(node, tuple):
            return [
                gp.Terminal(node, isinstance(node, str), _Matrix if node in matrices else number)
            ]
        operands = list(map(nodes, node[1:]))
        types = [operand[0].ret for operand in operands]
        result = _Matrix if _Matrix in types and node[0] not in ALONG else number
        return [gp.Primitive(node[0], types, result), *chain(*operands)]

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
