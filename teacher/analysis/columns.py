"""Which of a table's columns hold the heuristics, the subdomains, the cases and the values."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from teacher.analysis.numbers import is_number
from teacher.errors import InputError, brief, unknown

UNIT = re.compile(r"\(.*\)|\[.*\]")
_FAMILIES = "subdomain family class group suite domain dataset benchmark problem function task"
_INSTANCES = "instance graph environment env"
_USUAL_TITLES = {
    "heuristic": """heuristic algorithm algo alg method solver configuration config approach tuner
        classifier learner model optimizer optimiser policy strategy variant""",
    "subdomain": f"{_FAMILIES} {_INSTANCES} file filename",
    "case": f"""case {_INSTANCES} {_FAMILIES} fold split run repetition replication replicate repeat
        rep trial seed randomseed file filename""",
    "value": "value",
}
ROLES = tuple(_USUAL_TITLES)
_ABOUT_THE_RUN = re.compile(
    r"|id|index|row|unnamed\d+|status|solved|success|feasible|optimal|timeout|timedout|exitcode|"
    r"host|hostname|worker|date|timestamp|notes?|comments?"
)
_NAMES_A_MEASURE = ("metric", "measure", "variable", "statistic", "indicator", "criterion")
_HIGH_IS_GOOD = re.compile(
    r"(mean|avg|test|val|validation|balanced|roc|total)*"
    r"(acc|accuracy|auc|f1|precision|recall|r2|reward|profit|throughput|hypervolume)(score)?"
)


class Columns(NamedTuple):
    """Positions in the header. Where a role has several, their cells together make a name."""

    heuristic: list[int]
    subdomain: list[int]
    case: list[int]  # until `settled`, all that could be
    value: list[int]


def key(title: str) -> str:
    """A title without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", title).lower()


def bare(title: str) -> str:
    """Also without its unit."""
    return key(UNIT.sub("", title[:100]))


def is_high_good(title: str) -> bool:
    return bool(_HIGH_IS_GOOD.fullmatch(bare(title)))


def position(header: Sequence[str], title: str) -> int:
    for spelt in (key, bare):
        if found := [at for at, each in enumerate(header) if spelt(each) == spelt(title)]:
            if found[1:]:
                raise InputError(f"two columns are named {title}; rename one")
            return found[0]
    raise unknown("column", title, map(str.strip, header))


def by_title(header: Sequence[str], named: Mapping[str, Sequence[str]]) -> Columns:
    """`named` has the titles that the user gave for a role, or to "ignore"."""
    found = {role: [position(header, title) for title in named[role]] for role in named}
    present = {bare(title): title for title in reversed(header)}
    for role, usual in _USUAL_TITLES.items():
        if not found.get(role):
            taken = {at for each in found.values() for at in each}
            titles = [name + end for name in usual.split() for end in ("", "name", "id")]
            free = [position(header, title) for title in titles if title in present]
            found[role] = [at for at in free if at not in taken][: None if role == "case" else 1]
    return Columns(*(found[role] for role in ROLES))


def settled(
    header: Sequence[str],
    cells: Sequence[Sequence[str]],
    titled: Columns,
    named: Mapping[str, Sequence[str]],
) -> Columns:
    """With the value and the cases that the cells show. InputError if that would pool unlike rows.

    `cells` has a sequence for each column.
    """
    ignored = {position(header, title) for title in named.get("ignore", ())}
    taken = ignored.union(*titled)
    rest = [
        at
        for at, title in enumerate(header)
        if at not in taken and not _ABOUT_THE_RUN.fullmatch(key(title))
    ]
    value = titled.value or [_only_measure(header, cells, rest)]
    groups = list(zip(*(cells[at] for at in titled.heuristic + titled.subdomain), strict=True))
    case = titled.case if named.get("case") else _cases(header, cells, groups, titled.case)
    columns = titled._replace(case=case, value=value)
    heuristics, places = joined(cells, columns.heuristic), joined(cells, columns.subdomain)
    if case and columns.subdomain:
        shared = joined(cells, columns.subdomain + case)
        if len({*zip(heuristics, shared, strict=True)}) > len({*shared}):
            places = shared
    is_pooling = len({*zip(heuristics, places, strict=True)}) < len(places)
    for at in rest if is_pooling else ():
        if at not in value and _separates(header[at], cells[at], heuristics, places):
            title, levels = header[at].strip(), list(dict.fromkeys(cells[at]))
            raise InputError(
                f"the column {title!r} ({brief(levels, 4)}) separates rows that would be pooled; "
                f"keep one kind with --where '{title}={levels[0]}', or give the column to "
                "--heuristic, --subdomain, --case or --ignore (keywords in Python)"
            )
    return columns


def joined(cells: Sequence[Sequence[str]], positions: Sequence[int]) -> list[str]:
    """Each row's name from these columns."""
    if not positions:
        return ["all"] * len(cells[0])
    rows = zip(*(cells[at] for at in positions), strict=True)
    return [" / ".join(row) if any(row) else "" for row in rows]


def case_names(
    header: Sequence[str], cells: Sequence[Sequence[str]], columns: Columns
) -> list[str] | None:
    """Where the table has only instances, the runs on each are paired in their order."""
    if not columns.case:
        return None
    cases, last = joined(cells, columns.case), bare(header[columns.case[-1]])
    if not last.startswith(tuple(f"{_FAMILIES} {_INSTANCES}".split())):
        return cases
    seen: Counter[str] = Counter()
    for row, name in enumerate(joined(cells, columns.heuristic + columns.subdomain + columns.case)):
        cases[row] += f" / {seen[name]}" * bool(seen[name] and cases[row])
        seen[name] += 1
    return cases


def _only_measure(header: Sequence[str], cells: Sequence[Sequence[str]], free: list[int]) -> int:
    numeric = [at for at in free if _is_numeric(cells[at])]
    if len(numeric) != 1:
        titles = brief(header[at].strip() for at in numeric)
        cause = f"several columns hold numbers ({titles})" if numeric else "no column holds results"
        raise InputError(f"{cause}; name the one to compare with --value (value= in Python)")
    return numeric[0]


def _is_numeric(column: Iterable[str]) -> bool:
    texts = [text for text in Counter(column) if text]
    return 2 * sum(map(is_number, texts)) >= len(texts) > 0


def _cases(
    header: Sequence[str],
    cells: Sequence[Sequence[str]],
    groups: Sequence[Hashable],
    candidates: list[int],
) -> list[int]:
    """No more than tell the rows apart: a seed beside a run's number may differ among rivals."""
    chosen, count = [], len(set(groups))
    for at in candidates:
        finer = list(zip(groups, cells[at], strict=True))
        if len(set(finer)) > count or (key(header[at]) == "case" and any(cells[at])):
            chosen.append(at)
            groups, count = finer, len(set(finer))
    return chosen


def _separates(
    title: str, column: Sequence[str], heuristics: Sequence[str], places: Sequence[str]
) -> bool:
    """Whether it looks like a factor of the experiment, and not like one more measure.

    Among one heuristic's results in one place, a factor's levels each repeat, or are those that a
    rival has there too. A count can do so by chance, so numbers must also be evenly spread.
    """
    groups: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for level, heuristic, place in zip(column, heuristics, places, strict=True):
        groups[place, heuristic][level] += 1
    mixed = [(place, levels) for (place, _), levels in groups.items() if len(levels) > 1]
    if bare(title) in _NAMES_A_MEASURE:
        return bool(mixed)
    rivals = Counter((place, frozenset(levels)) for place, levels in mixed)
    is_numeric = _is_numeric(column)
    planned = sum(
        (min(levels.values()) > 1 or rivals[place, frozenset(levels)] > 1)
        and not (is_numeric and max(levels.values()) > 1.25 * min(levels.values()))
        for place, levels in mixed
    )
    return 2 * planned > len(mixed)
