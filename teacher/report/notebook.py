"""A study's result as HTML: all that a notebook shows, and the top of the report."""

from functools import cache
from typing import Any

import jinja2

from teacher.analysis.groups import Groups
from teacher.report import text
from teacher.report.bound_text import bound_rows
from teacher.report.formatting import printable
from teacher.results.study import Study


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("teacher.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    return environment


def result_fields(study: Study, groups: Groups | None = None) -> dict[str, Any]:
    return {
        "problem": study.setup.problem,
        "headline": text.headline(study),
        "verdict": study.verdict,
        "sentence": text.verdict_sentence(study),
        "genes": text.heuristic_rows(study.baseline, study.pick),
        "validation": text.validation_rows(study) if study.validation else None,
        "bounds": bound_rows(study),
        "command": text.command_lines(study),
        "notes": list(text.notes(study, groups)),
    }


def study_html(study: Study) -> str:
    return templates().get_template("notebook.html").render(result_fields(study))
