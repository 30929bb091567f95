"""A study's result as HTML: all that a notebook shows, and the top of the report."""

from functools import cache
from typing import Any

import jinja2

from teacher.formatting import printable
from teacher.results.display import text
from teacher.results.display.bounds import bound_rows
from teacher.results.display.portfolio import (
    front_rows,
    member_rows,
    portfolio_sentence,
    rule_lines,
)
from teacher.results.display.verdict import verdict_sentence
from teacher.results.findings import Findings


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("teacher"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    return environment


def result_fields(study: Findings) -> dict[str, Any]:
    return {
        "title": study.title,
        "headline": text.headline(study),
        "objective": text.objective(study),
        "verdict": study.verdict,
        "sentence": verdict_sentence(study),
        "changed": text.changed_rows(study),
        "unchanged": text.unchanged(study),
        "validation": text.validation_rows(study),
        "bounds": bound_rows(study),
        "command": text.command_lines(study),
        "front": front_rows(study),
        "members": member_rows(study),
        "rule": rule_lines(study),
        "policy": portfolio_sentence(study),
        "notes": list(text.notes(study)),
    }


def study_html(study: Findings) -> str:
    return templates().get_template("notebook.html").render(result_fields(study))
