"""New heuristics: at random, or from a population by crossover and mutation."""

import random
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from teacher.formula import Expression
from teacher.search.behaviour import Behaviour
from teacher.search.proposers import deap_operators as genetics
from teacher.search.proposers.formulas import FormulaBreeder
from teacher.space import Categorical, Heuristic, Space
from teacher.storage.records import Candidate


class Genome(NamedTuple):
    """A value for every gene, active or not. Parameters are positions between 0 and 1."""

    ordered: list[float]
    unordered: list[float]
    formulas: list[Expression]
    parents: tuple[int, ...] = ()


class Breeder:
    def __init__(self, space: Space, behaviours: Mapping[str, Behaviour]) -> None:
        self._space = space
        self._unordered = [n for n, gene in space.items() if isinstance(gene, Categorical)]
        self._ordered = [name for name in space.parameters if name not in self._unordered]
        self._formulas = {name: FormulaBreeder(behaviours[name]) for name in space.formulas}

    def random(self, count: int, rng: np.random.Generator) -> list[Candidate]:
        """Up to `count` candidates: forbidden ones are left out, here and in `offspring`."""
        with genetics.seeded(rng):
            genomes = [
                Genome(
                    rng.random(len(self._ordered)).tolist(),
                    rng.random(len(self._unordered)).tolist(),
                    [breeder.random() for breeder in self._formulas.values()],
                )
                for _ in range(count)
            ]
        return self._candidates(genomes, "random")

    def offspring(
        self, best_first: Mapping[int, Heuristic], count: int, rng: np.random.Generator
    ) -> list[Candidate]:
        population = self._genomes(best_first, rng)
        with genetics.seeded(rng):
            parents = genetics.tournament_winners(population, 2 * count)
            children = list(map(self._child, parents[:count], parents[count:]))
        return self._candidates(children, "offspring")

    def _child(self, mother: Genome, father: Genome) -> Genome:
        ordered, unordered, formulas, _ = mother
        parameters = len(ordered) + len(unordered)
        # A change to a formula is large, so it comes alone as often as not.
        varies_formula = bool(formulas) and (not parameters or random.random() < 0.6)
        if varies_formula:
            formulas = genetics.mix(formulas, father.formulas) if len(formulas) > 1 else formulas[:]
            gene, breeder = random.choice(list(enumerate(self._formulas.values())))
            formulas[gene] = breeder.child(mother.formulas[gene], father.formulas[gene])
        if parameters and (not varies_formula or random.random() < 0.3):
            if random.random() < 0.7:
                ordered = genetics.blend(ordered, father.ordered)
                unordered = genetics.mix(unordered, father.unordered)
            share = parameters ** -random.random()  # from one gene to all of them
            ordered = genetics.jitter(ordered, 0.55 * 10 ** -random.random(), share)
            unordered = [random.random() if random.random() < share / 2 else p for p in unordered]
        parents = tuple(dict.fromkeys(mother.parents + father.parents))
        return Genome(ordered, unordered, formulas, parents)

    def _genomes(
        self, population: Mapping[int, Heuristic], rng: np.random.Generator
    ) -> list[Genome]:
        heuristics = list(population.values())
        positions, is_active = parameter_positions(self._space, heuristics)
        # A gene that was switched off has learned nothing, so it wakes up anywhere.
        positions = np.where(is_active, positions, rng.random(positions.shape))
        is_ordered = np.isin(list(self._space.parameters), self._ordered)
        return [
            Genome(
                row[is_ordered].tolist(),
                row[~is_ordered].tolist(),
                [heuristic.get(name, gene.default) for name, gene in self._space.formulas.items()],
                (number,),
            )
            for number, heuristic, row in zip(population, heuristics, positions, strict=True)
        ]

    def _candidates(self, genomes: list[Genome], origin: str) -> list[Candidate]:
        if not genomes:
            return []
        positions = np.array([genome.ordered + genome.unordered for genome in genomes])
        # Bounce off the bounds: clipping would heap offspring into the corners of the space.
        positions = np.clip(1 - np.abs(1 - np.abs(positions)), 0, 1)
        columns: dict[str, list[Any]] = {name: [] for name in self._space}
        for name, column in zip(self._ordered + self._unordered, positions.T, strict=True):
            columns[name] = self._space.parameters[name].values_at(column)
        for gene, name in enumerate(self._formulas):
            columns[name] = [genome.formulas[gene] for genome in genomes]
        rows = zip(*columns.values(), strict=True)
        heuristics = (self._space.admit(dict(zip(columns, row, strict=True))) for row in rows)
        return [
            Candidate(heuristic, origin, genome.parents)
            for heuristic, genome in zip(heuristics, genomes, strict=True)
            if heuristic is not None
        ]


def parameter_positions(space: Space, heuristics: Sequence[Heuristic]) -> tuple[np.ndarray, ...]:
    """Each heuristic's positions (the default's where inactive), and what is active."""
    positions = np.empty((len(heuristics), len(space.parameters)))
    is_active = np.ones(positions.shape, bool)
    for column, (name, gene) in enumerate(space.parameters.items()):
        positions[:, column] = gene.positions_of([h.get(name, gene.default) for h in heuristics])
        if name in space.conditions:
            is_active[:, column] = [name in heuristic for heuristic in heuristics]
    return positions, is_active
