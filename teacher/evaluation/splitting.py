"""Which of a study's listed instances are held back for validation."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace

from teacher.errors import InputError
from teacher.evaluation.cases import Cases, key_of
from teacher.evaluation.instances import Identity, instance_names
from teacher.problem import Subdomain
from teacher.stats.comparison import MIN_PAIRS

_LEAST_FRESH = 8  # instances: fewer can hardly give a verdict, so they are better learned from
_HELD_SHARE = 0.25


def plan_cases(
    subdomains: Sequence[Subdomain],
    seed: int,
    validation: float | None,
    noise: str,
    lists: list[list[Identity]],
    learned: Collection[str],
) -> list[Cases]:
    """Each subdomain's cases. The split does not depend on the budget, which may grow later.

    `lists` has each subdomain's instances. Those whose digests are among `learned` have shaped the
    study's start, so are not fresh.
    """
    copies = Counter(identity.content for found in lists for identity in found)
    labels = {content: label for label, content in enumerate(copies)}
    has_repeats = max(copies.values(), default=0) > 1
    whole = []
    for subdomain, found in zip(subdomains, lists, strict=True):
        key = key_of(seed, subdomain.name)
        own = [labels[identity.content] for identity in found] if has_repeats else None
        whole.append(Cases(key, len(found) or None, 0, noise != "none", None, own or None))
    if validation == 0:
        return whole
    _refuse_held_out_copies(subdomains, lists)
    share = max(validation or 0, _HELD_SHARE)
    is_held = _sides(subdomains, lists, whole, share, learned)
    held = [{each.content for each in found if is_held[each.content]} for found in lists]
    least = MIN_PAIRS if noise == "none" else _LEAST_FRESH  # with no seeds, each gives one pair
    if _fresh_instances(subdomains, whole, held) < least:
        held = [contents if len(contents) >= least else set() for contents in held]
        # What one subdomain now learns on is not fresh in another.
        while shared := set().union(*held) & {
            each.content
            for found, own in zip(lists, held, strict=True)
            if not own
            for each in found
        }:
            held = [set() if own & shared else own for own in held]
    return list(map(_holding_back, whole, lists, held))


def _refuse_held_out_copies(subdomains: Sequence[Subdomain], lists: list[list[Identity]]) -> None:
    homes = list(zip(subdomains, lists, strict=True))
    learned = {each.content: s.name for s, found in homes if s.role != "test" for each in found}
    for subdomain, found in homes:
        for position, (_, content) in enumerate(found if subdomain.role == "test" else ()):
            if content in learned:
                name = (instance_names(subdomain) or [])[position]
                raise InputError(
                    f"{name} is held out in {subdomain.name!r}, but {learned[content]!r} has the "
                    "same instance to learn on; remove one of the two"
                )


def _sides(
    subdomains: Sequence[Subdomain],
    lists: list[list[Identity]],
    whole: list[Cases],
    share: float,
    learned: Collection[str],
) -> dict[Hashable, bool]:
    """Whether each content is held back. Its copies, in whatever subdomain, go with it."""
    is_held = {each.content: False for found in lists for each in found if each.digest in learned}
    for subdomain, found, cases in zip(subdomains, lists, whole, strict=True):
        contents = list(dict.fromkeys(found[position].content for position in cases.shuffled))
        enough = math.ceil(max(len(contents) * share, MIN_PAIRS / len(subdomains)))
        wanted = len(contents) if subdomain.role == "test" else min(enough, len(contents) // 2)
        wanted -= sum(is_held.get(content, False) for content in contents)
        undecided = [content for content in contents if content not in is_held]
        is_held |= {content: turn < wanted for turn, content in enumerate(undecided)}
    # Another subdomain may have held back all that this one has.
    for subdomain, found in zip(subdomains, lists, strict=True):
        if subdomain.role != "test" and all(is_held[each.content] for each in found):
            is_held |= {each.content: False for each in found}
    return is_held


def _fresh_instances(
    subdomains: Sequence[Subdomain], whole: list[Cases], held: list[set[Hashable]]
) -> float:
    """As the verdict counts them: a heavy subdomain that holds back few lowers their worth."""
    shares: dict[Hashable, float] = defaultdict(float)
    for subdomain, cases, contents in zip(subdomains, whole, held, strict=True):
        for content in contents if cases.size != 1 else ():
            shares[content] += subdomain.weight / len(contents)
    total = sum(subdomain.weight for subdomain in subdomains)
    return total**2 / sum(share**2 for share in shares.values()) + 1e-9 if shares else math.inf


def _holding_back(cases: Cases, found: list[Identity], held: set[Hashable]) -> Cases:
    order = sorted(cases.shuffled, key=lambda position: found[position].content not in held)
    count = sum(identity.content in held for identity in found)
    return replace(cases, held_back=count, order=None if order == cases.shuffled else order)
