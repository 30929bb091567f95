"""New heuristics: at random, or from a population by crossover and mutation."""

import random
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from teacher.formula import Expression
from teacher.search.models.features import parameter_positions
from teacher.search.proposers import deap_operators as deap
from teacher.search.proposers.formulas import FormulaBreeder
from teacher.search.proposers.proposer import Parents
from teacher.space import Categorical
from teacher.storage.records import Candidate

_MOST_RESETS = 0.15  # the share of a child's parameters that may go back to their defaults


@dataclass(frozen=True)
class Genetic:
    """The default proposer: DEAP's crossovers and mutations, and a share of random heuristics."""

    random_share: float = 0.1

    def propose(self, parents: Parents, count: int, rng: np.random.Generator) -> list[Candidate]:
        """At most `count` candidates: forbidden ones are left out."""
        breeder, strangers = Breeder(parents), round(count * self.random_share)
        return breeder.offspring(count - strangers, rng) + breeder.random(strangers, rng)


class Genome(NamedTuple):
    """A value for every gene, active or not. Parameters are positions between 0 and 1."""

    ordered: list[float]
    unordered: list[float]
    formulas: list[Expression]
    parents: tuple[int, ...] = ()


class Breeder:
    """Forbidden heuristics are left out, so there may be fewer than were asked for."""

    def __init__(self, parents: Parents) -> None:
        self._parents, self._space = parents, parents.space
        space = self._space
        self._unordered = [n for n, gene in space.items() if isinstance(gene, Categorical)]
        self._ordered = [name for name in space.parameters if name not in self._unordered]
        self._formulas = {name: FormulaBreeder(b) for name, b in parents.behaviours.items()}

    def random(self, count: int, rng: np.random.Generator) -> list[Candidate]:
        with deap.seeded(rng):
            genomes = [
                Genome(
                    rng.random(len(self._ordered)).tolist(),
                    rng.random(len(self._unordered)).tolist(),
                    [breeder.random() for breeder in self._formulas.values()],
                )
                for _ in range(count)
            ]
        return self._candidates(genomes, "random", rng)

    def offspring(self, count: int, rng: np.random.Generator) -> list[Candidate]:
        population = self._genomes(rng)
        with deap.seeded(rng):
            parents = deap.tournament_winners(population, 2 * count)
            children = list(map(self._child, parents[:count], parents[count:]))
        return self._candidates(children, "offspring", rng)

    def _child(self, mother: Genome, father: Genome) -> Genome:
        ordered, unordered, formulas, _ = mother
        parameters = len(ordered) + len(unordered)
        # A change to a formula is large, so it comes alone as often as not.
        varies_formula = bool(formulas) and (not parameters or random.random() < 0.6)
        if varies_formula:
            formulas = deap.mix(formulas, father.formulas) if len(formulas) > 1 else formulas[:]
            gene, breeder = random.choice(list(enumerate(self._formulas.values())))
            formulas[gene] = breeder.child(mother.formulas[gene], father.formulas[gene])
        if parameters and (not varies_formula or random.random() < 0.3):
            if random.random() < 0.7:
                ordered = deap.blend(ordered, father.ordered)
                unordered = deap.mix(unordered, father.unordered)
            share = parameters ** -random.random()  # from one gene to all of them
            ordered = deap.jitter(ordered, 0.55 * 10 ** -random.random(), share)
            unordered = [random.random() if random.random() < share / 2 else p for p in unordered]
        parents = tuple(dict.fromkeys(mother.parents + father.parents))
        return Genome(ordered, unordered, formulas, parents)

    def _genomes(self, rng: np.random.Generator) -> list[Genome]:
        positions, is_active = parameter_positions(self._space, self._parents)
        # A gene that was off has learned nothing, so it wakes up anywhere.
        positions = np.where(is_active, positions, rng.random(positions.shape))
        is_ordered = np.isin(list(self._space.parameters), self._ordered)
        return [
            Genome(
                row[is_ordered].tolist(),
                row[~is_ordered].tolist(),
                [heuristic.get(name, gene.default) for name, gene in self._space.formulas.items()],
                (number,),
            )
            for number, heuristic, row in zip(
                self._parents.ids, self._parents, positions, strict=True
            )
        ]

    def _candidates(
        self, genomes: list[Genome], origin: str, rng: np.random.Generator
    ) -> list[Candidate]:
        if not genomes:
            return []
        positions = np.array([genome.ordered + genome.unordered for genome in genomes])
        # Bounce off the bounds: clipping would heap offspring into the corners of the space.
        positions = np.clip(1 - np.abs(1 - np.abs(positions)), 0, 1)
        columns: dict[str, list[Any]] = {name: [] for name in self._space}
        # Defaults are mostly good, and a pick should keep those that it has no reason to change.
        reset_share = _MOST_RESETS * rng.random(len(genomes)) ** 3
        for name, column in zip(self._ordered + self._unordered, positions.T, strict=True):
            parameter = self._space.parameters[name]
            columns[name] = parameter.values_at(column)
            for row in np.flatnonzero(rng.random(len(genomes)) < reset_share).tolist():
                columns[name][row] = parameter.default
        for gene, name in enumerate(self._formulas):
            columns[name] = [genome.formulas[gene] for genome in genomes]
        rows = zip(*columns.values(), strict=True)
        heuristics = (self._space.admit(dict(zip(columns, row, strict=True))) for row in rows)
        return [
            Candidate(heuristic, origin, genome.parents)
            for heuristic, genome in zip(heuristics, genomes, strict=True)
            if heuristic is not None
        ]
