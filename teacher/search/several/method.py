"""What the searches for a portfolio and for a front have in common."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from teacher.search.guided.method import Guided
from teacher.search.method import Method
from teacher.search.several.features import Place
from teacher.search.validation import levelling, validate
from teacher.search.view import View
from teacher.storage.records import BASELINE, Block

Others = Callable[[int, int], Iterable[int]]  # candidates for a subdomain and a case


@dataclass(frozen=True)
class Several(Method):
    """A search built on the guided method, whose further members are validated beside the pick."""

    guided: Guided
    validates_early = False  # the members are known only once the race is over


def new_cases(view: View, subdomains: list[int], count: float) -> dict[int, list[int]]:
    """About equally many for each subdomain, of those that the current step has yet to use."""
    blocks = view.history.step_blocks(view.round.number, view.step, [], subdomains)
    had, cases = [len(block.cases) for block in blocks], [view.setup.cases[s] for s in subdomains]
    is_fresh = view.step == "validate"
    sizes = (own.validation_capacity if is_fresh else own.learning_capacity for own in cases)
    counts = levelling(int(count), had, [size - n for size, n in zip(sizes, had, strict=True)])
    return {s: view.next_cases(s, n) for s, n in zip(subdomains, counts, strict=True) if n}


def latest_cases(view: View, subdomains: list[int], count: int) -> list[Place]:
    """About so many of those drawn for learning, whether or not they were run."""
    places, each = [], count // len(subdomains) + 1
    for s in subdomains:
        used = int(min(view.learning_cases_used[s], view.setup.cases[s].learning_capacity))
        places += [(s, case) for case in range(max(0, used - each), used)]
    return places


def validate_beside(
    view: View, pick: int, runs: int, others: Others, each: int, wanted: float
) -> list[Block]:
    """The pick's own validation, with up to `each` others on every case.

    Once that is over, up to `wanted` more cases.
    """
    setup, field = view.setup, list(dict.fromkeys([BASELINE, pick, view.conclusion.best]))
    width = len(field) + each
    blocks = validate(view, pick, runs // width * len(field))
    if not blocks and setup.validation != 0:
        more = new_cases(view, list(range(len(setup.subdomains))), min(runs // width, wanted))
        blocks = [Block(subdomain, field, own) for subdomain, own in more.items()]
    joined = defaultdict(list)
    for subdomain, candidates, cases, _ in blocks:
        for case in cases:
            joined[subdomain, *dict.fromkeys([*candidates, *others(subdomain, case)])].append(case)
    return [Block(subdomain, rivals, cases) for (subdomain, *rivals), cases in joined.items()]
