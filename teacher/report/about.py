"""What a reader who was not there must know of a study."""

from teacher.effort import CLOCKS
from teacher.errors import brief
from teacher.formatting import Rows, counted, number
from teacher.results.display.text import headline
from teacher.results.study import Study
from teacher.storage.records import SubdomainRecord

_MOST_NAMES = 4


def about_rows(study: Study) -> Rows:
    setup, summary = study.setup, study.summary
    is_effort = setup.cutoff or setup.is_clock or study.progress.round.effort
    effort = number(summary.effort) + " s" * (setup.objective in CLOCKS)
    rows = [
        ["Command", setup.note or _call(study)],
        ["Instances", brief(map(_instances, setup.subdomains))],
        ["Bounds", brief(map(str, setup.bounds))],
        ["Spent", headline(study)],
        ["Effort", f"{effort} in all runs" if is_effort and summary.effort else ""],
        ["The pick's runs", brief(f"{n:,} {kind}" for kind, n in summary.pick_statuses.items())],
        ["Made with", f"teacher {setup.version}" if setup.version else ""],
        ["Date", summary.date or ""],
    ]
    return [row for row in rows if row[1]]


def _call(study: Study) -> str:
    setup, this = study.setup, study.progress.round
    arguments = {
        "budget": this.budget and this.budget * setup.best_of,
        "seconds": this.seconds,
        "effort": this.effort,
        "seed": setup.seed,
        "validation": setup.validation,
        "method": None if setup.method["name"] == "guided" else setup.method["name"],
        "width": setup.width if setup.width > 1 else None,
        "portfolio": setup.portfolio if setup.portfolio > 1 else None,
        "start": setup.start or None,
    }
    given = (f"{name}={value!r}" for name, value in arguments.items() if value is not None)
    return f"learn({setup.problem}(...), {', '.join(given)})"


def _instances(subdomain: SubdomainRecord) -> str:
    name, names = subdomain.name, subdomain.instances
    parts = [counted(len(names), "instance") if names else "generated"]
    if names and names[0] != f"{name}[0]":
        parts[0] += f": {brief(names, _MOST_NAMES)}"
    if subdomain.role == "test":
        parts.append("held out")
    elif subdomain.held_back:
        parts.append(f"{subdomain.held_back:,} held back")
    return f"{name} ({'; '.join(parts)})"
