"""Depth-first branch and bound for a largest independent set, whose complement is the cover.

A vertex is live until it is put in the cover or kept out of it. A node applies the degree-0 and
degree-1 rules, is bounded by a greedy partition of the live vertices into cliques, and branches on
the vertex with the highest score: first it joins the cover, then all its neighbours do.
"""

from typing import NamedTuple

import numpy as np

from teacher import Program, evaluate_formula, kernel
from teacher_problems.bitsets import add, count_common, discard, lowest
from teacher_problems.branching import Tally
from teacher_problems.kernels import first_highest, subroutine

DEGREE, MEAN_DEGREE, LOST_DEGREE, LEAST_DEGREE, TRIANGLES, CLIQUE_SIZE, LATENESS = range(7)
NOBODY = -1


class Workspace(NamedTuple):
    """What is known of the node in hand."""

    adjacent: np.ndarray  # for each vertex, the set of its neighbours
    candidates: np.ndarray  # the live vertices as a list
    degrees: np.ndarray  # for each vertex, its live neighbours
    cliques: np.ndarray  # for each vertex, the number of its clique
    clique_sizes: np.ndarray
    unplaced: np.ndarray  # this and the rest are sets for passing use
    joinable: np.ndarray
    around: np.ndarray


@kernel
def search(
    program: Program, edges: np.ndarray, ranks: np.ndarray, node_limit: int
) -> tuple[Tally, int, int, bool, np.ndarray]:
    """The tally, the live vertices of all nodes and the neighbours of all options, whether the
    search was complete, and the ranks of the vertices kept out."""
    vertices = len(ranks)
    words = (vertices + 63) // 64
    work = Workspace(
        adjacent=np.zeros((vertices, words), np.int64),
        candidates=np.zeros(vertices, np.int64),
        degrees=np.zeros(vertices, np.int64),
        cliques=np.zeros(vertices, np.int64),
        clique_sizes=np.zeros(vertices, np.int64),
        unplaced=np.zeros(words, np.int64),
        joinable=np.zeros(words, np.int64),
        around=np.zeros(words, np.int64),
    )
    table, scores = np.zeros((len(program.uses), vertices)), np.zeros(vertices)
    kept, best = np.zeros(vertices, np.int64), np.zeros(vertices, np.int64)
    # The stack of open nodes. Each has its live vertices, its parent's, how many vertices its
    # parent had kept out of the cover, and the one that it keeps out itself.
    lives = np.zeros((vertices + 1, words), np.int64)
    parent_lives = np.zeros((vertices + 1, words), np.int64)
    kept_counts, newly_kept = np.zeros(vertices + 1, np.int64), np.zeros(vertices + 1, np.int64)
    _load(edges, ranks, work.adjacent, lives[0], parent_lives[0])
    newly_kept[0] = NOBODY

    nodes = decisions = options = visited = neighbours = top = best_count = 0
    while top >= 0 and nodes < node_limit:
        nodes += 1
        live, kept_count = lives[top], kept_counts[top]
        if newly_kept[top] != NOBODY:
            kept[kept_count] = newly_kept[top]
            kept_count += 1
        kept_count, count = _reduce(work, live, kept, kept_count)
        visited += count
        if kept_count > best_count:
            best_count = kept_count
            for i in range(kept_count):
                best[i] = kept[i]
        clique_count = _partition(work, live)
        if kept_count + clique_count <= best_count:  # a clique can spare one vertex at most
            top -= 1
            continue

        decisions, options = decisions + 1, options + count
        neighbours += _describe(
            work, live, parent_lives[top], count, clique_count, program.uses, table
        )
        evaluate_formula(program, table, count, scores)
        vertex = work.candidates[first_highest(scores, count)]
        for word in range(words):
            parent_lives[top, word] = parent_lives[top + 1, word] = live[word]
            lives[top + 1, word] = live[word]
            live[word] &= ~work.adjacent[vertex, word]
        discard(live, vertex)
        discard(lives[top + 1], vertex)
        kept_counts[top] = kept_counts[top + 1] = kept_count
        newly_kept[top], newly_kept[top + 1] = vertex, NOBODY
        top += 1
    return Tally(nodes, decisions, options), visited, neighbours, top < 0, best[:best_count]


@subroutine
def _load(
    edges: np.ndarray,
    ranks: np.ndarray,
    adjacent: np.ndarray,
    live: np.ndarray,
    parent_live: np.ndarray,
) -> None:
    for vertex in range(len(ranks)):
        add(live, vertex)
        add(parent_live, vertex)
    for edge in range(len(edges)):
        first, second = ranks[edges[edge, 0]], ranks[edges[edge, 1]]
        add(adjacent[first], second)
        add(adjacent[second], first)
        if first == second:  # nothing else can cover a loop
            discard(live, first)


@subroutine
def _reduce(
    work: Workspace, live: np.ndarray, kept: np.ndarray, kept_count: int
) -> tuple[int, int]:
    """Keep out each vertex of degree 0 or 1. Return how many are now kept, and how many live."""
    is_stale, count = True, 0
    while is_stale:
        is_stale, count = False, 0
        for word in range(len(live)):
            bits = live[word]
            while bits:
                vertex = lowest(word, bits)
                bits &= bits - 1
                degree = count_common(work.adjacent[vertex], live)
                if degree > 1:
                    work.candidates[np.uintp(count)], work.degrees[vertex] = vertex, degree
                    count += 1
                    continue
                kept[kept_count] = vertex
                kept_count += 1
                discard(live, vertex)
                for other in range(len(live)):
                    live[other] &= ~work.adjacent[vertex, other]
                bits &= live[word]
                is_stale |= degree == 1
    return kept_count, count


@subroutine
def _partition(work: Workspace, live: np.ndarray) -> int:
    """Split the live vertices into cliques, greedily in order of rank, and return how many."""
    words, unplaced, joinable = len(live), work.unplaced, work.joinable
    for word in range(words):
        unplaced[word] = live[word]
    count = 0
    for first_word in range(words):
        while unplaced[first_word]:
            for word in range(words):
                joinable[word] = unplaced[word]
            size = 0
            for word in range(words):
                while joinable[word]:
                    vertex = lowest(word, joinable[word])
                    unplaced[word] ^= joinable[word] & -joinable[word]
                    work.cliques[vertex] = count
                    size += 1
                    for other in range(words):
                        joinable[other] &= work.adjacent[vertex, other]
            work.clique_sizes[np.uintp(count)] = size
            count += 1
    return count


@subroutine
def _describe(
    work: Workspace,
    live: np.ndarray,
    parent_live: np.ndarray,
    count: int,
    clique_count: int,
    uses: np.ndarray,
    table: np.ndarray,
) -> int:
    """Fill in the variables that the formula uses. Return the sum of the candidates' degrees."""
    degrees = 0
    for i in range(count):
        vertex = np.uintp(work.candidates[i])
        degree, neighbours = work.degrees[vertex], work.adjacent[vertex]
        table[DEGREE, i] = degree
        degrees += degree
        if uses[CLIQUE_SIZE]:
            table[CLIQUE_SIZE, i] = work.clique_sizes[np.uintp(work.cliques[vertex])]
        if uses[LATENESS]:
            table[LATENESS, i] = (work.cliques[vertex] + 1) / clique_count
        if uses[LOST_DEGREE]:
            table[LOST_DEGREE, i] = count_common(neighbours, parent_live) - degree
        if uses[MEAN_DEGREE] or uses[LEAST_DEGREE] or uses[TRIANGLES]:
            total, least, shared = _survey(work, live, neighbours, uses[TRIANGLES])
            table[MEAN_DEGREE, i] = total / degree
            table[LEAST_DEGREE, i] = least
            table[TRIANGLES, i] = shared // 2
    return degrees


@subroutine
def _survey(
    work: Workspace, live: np.ndarray, neighbours: np.ndarray, counts_shared: bool
) -> tuple[int, int, int]:
    """Of the live neighbours: their degrees' sum, the least, and the sum within their own set."""
    around = work.around
    for word in range(len(live)):
        around[word] = neighbours[word] & live[word]
    total, least, shared = 0, len(work.degrees), 0
    for word in range(len(live)):
        bits = around[word]
        while bits:
            neighbour = lowest(word, bits)
            bits &= bits - 1
            total += work.degrees[neighbour]
            least = min(least, work.degrees[neighbour])
            if counts_shared:
                shared += count_common(work.adjacent[neighbour], around)
    return total, least, shared
