"""New formulas from old. Call within `genetics.seeded`."""

import math
import random

from teacher.formula import Expression
from teacher.formula.operators import ALONG
from teacher.formula.tree import Tree, depth, replace, size, subtrees
from teacher.search.behaviour import Behaviour
from teacher.search.proposers.deap_operators import TreeOperators
from teacher.search.sums import rounded
from teacher.search.terms import ORDERINGS
from teacher.syntax import MAX_DEPTH

_ATTEMPTS = 10


class FormulaBreeder:
    def __init__(self, behaviour: Behaviour) -> None:
        self._behaviour = behaviour
        self._formula = formula = behaviour.formula
        self._numbers = list(behaviour.probes.inputs)
        self._deap = TreeOperators(formula, self._numbers)
        self._signs = [sign for sign in "+-" if sign in formula.arities and "*" in formula.arities]
        has_tests = not formula.arities.keys().isdisjoint(ORDERINGS)
        self._mutations = {
            self._add_term: 2 if self._signs else 0,
            self._add_factors: 4 if {"*", "/"} <= formula.arities.keys() else 0,
            self._tune_constant: 1,
            self._prune: 2,
            self._deap.insert_operator: 3,
            self._deap.regrow_subtree: 2,
            self._swap_variable: 4,
            self._deap.replace_node: 1,
            self._add_feature: 4 if formula.matrices or has_tests else 0,
            self._move_threshold: 4 if has_tests else 0,
        }

    def random(self) -> Expression:
        trees = (self._deap.grow(0, 3) for _ in range(_ATTEMPTS))
        return Expression(self._formula, next(filter(self._fits, trees), self._deap.grow(0, 0)))

    def child(self, mother: Expression, father: Expression) -> Expression:
        """Unlike its mother and within the size limit, or else the mother herself."""
        for _ in range(_ATTEMPTS):
            if random.random() < 0.25:
                tree = self._cross(mother.tree, father.tree)
            else:
                (mutate,) = random.choices(list(self._mutations), list(self._mutations.values()))
                tree = mutate(mother.tree)
            if tree != mother.tree and self._fits(tree):
                return Expression(self._formula, tree)
        return mother

    def _fits(self, tree: Tree) -> bool:
        nodes = size(tree := Expression(self._formula, tree).tree)
        is_small = nodes <= self._formula.max_size and (
            nodes < MAX_DEPTH or depth(tree) < MAX_DEPTH
        )
        return is_small and self._behaviour.probes.can_run(tree)

    def _cross(self, mother: Tree, father: Tree) -> Tree:
        if self._signs and random.random() < 0.4:
            part = random.choice(list(subtrees(father)))[1]
            return self._add_term(mother, Expression(self._formula, part).tree)
        return self._deap.cross(mother, father)

    def _add_term(self, tree: Tree, term: Tree | None = None) -> Tree:
        """Add a term, weighted to do anything from breaking ties to taking over."""
        term = self._deap.grow(0, random.choice([0, 1])) if term is None else term
        ours, theirs = self._behaviour.spread(tree), self._behaviour.spread(term)
        weight = rounded((ours or 1) / (theirs or 1) * 10 ** random.uniform(-1.5, 0.3))
        if isinstance(term, float):
            term = rounded(abs(term) * weight)
        elif not 0.8 < weight < 1.25:
            term = ("*", weight, term)
        return (random.choice(self._signs), tree, term)

    def _add_factors(self, tree: Tree) -> Tree:
        """Multiply or divide by a variable or two. Such rules hold on instances of any scale."""
        position, part = random.choice([((), tree), random.choice(list(subtrees(tree)))])
        for sign in random.choice(["*", "/", "*/"]):
            part = (sign, part, random.choice(self._numbers))
        return replace(tree, position, part)

    def _swap_variable(self, tree: Tree) -> Tree:
        matrices = self._formula.matrices
        leaves = [(at, node) for at, node in subtrees(tree) if _is_input(node)] or [((), tree)]
        position, leaf = random.choice(leaves)
        return replace(
            tree, position, random.choice(matrices if leaf in matrices else self._numbers)
        )

    def _add_feature(self, tree: Tree) -> Tree:
        """Bring in a new feature: as a term, as a factor, or in the place of an input."""
        feature = random.choice(self._behaviour.derived or self._numbers)
        if self._signs and random.random() < 0.6:
            return self._add_term(tree, feature)
        numbers = [
            (at, node)
            for at, node in subtrees(tree)
            if not at or (_is_input(node) and node not in self._formula.matrices)
        ]
        position, part = random.choice(numbers)
        signs = [sign for sign in "*/" if sign in self._formula.arities]
        options = [feature, *((sign, part, feature) for sign in signs)]
        return replace(tree, position, random.choice(options))

    def _tune_constant(self, tree: Tree) -> Tree:
        constants = [(at, node) for at, node in subtrees(tree) if isinstance(node, float)]
        if not constants:
            return tree
        position, constant = random.choice(constants)
        width = random.choice([0.03, 0.2, 0.6, 1.5] if self._formula.use == "value" else [0.3, 1])
        tuned = (constant or 0.1) * math.exp(random.gauss(0, width))
        return replace(tree, position, rounded(tuned, digits=2 if width > 0.1 else 4))

    def _move_threshold(self, tree: Tree) -> Tree:
        """A comparison has no slope, so nothing else tunes its constant finely."""
        thresholds = [
            ((*at, side), node[side])
            for at, node in subtrees(tree)
            if isinstance(node, tuple) and node[0] in ORDERINGS
            for side in (1, 2)
            if isinstance(node[side], float)
        ]
        if not thresholds:
            return tree
        position, old = random.choice(thresholds)
        factor = math.exp(random.gauss(0, random.choice([0.06, 0.2, 0.6])))
        return replace(tree, position, rounded((old or 0.1) * factor))

    def _prune(self, tree: Tree) -> Tree:
        parts = [(at, part) for at, part in subtrees(tree) if at]
        position, operand = random.choice(parts or [((), tree)])
        return replace(tree, position[:-1], operand)


def _is_input(tree: Tree) -> bool:
    return isinstance(tree, str) or (isinstance(tree, tuple) and tree[0] in ALONG)
