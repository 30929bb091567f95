"""What the documentation site takes from the code, beyond docstrings."""

import re
from itertools import groupby
from pathlib import Path

import click
import griffe

from teacher.cli import teacher

OPTIONS = "<!-- The site puts each command's --help here. -->"
LINK = re.compile(r"\[([^\]]+)\]\((\.\./[^)]+)\)")


class Conventions(griffe.Extension):
    """Two of the project's ways of documenting, which griffe does not know."""

    def on_attribute_instance(self, *, attr, **_):
        """A class's fields are all shown, each with the comment at the end of its line."""
        if attr.parent.is_class and not attr.docstring and "self." not in attr.lines[0]:
            comment = attr.lines[-1].partition("  # ")[2]
            sentence = comment and f"{comment[0].upper()}{comment[1:]}."
            attr.docstring = griffe.Docstring(sentence, parent=attr)

    def on_object(self, *, obj, **_):
        """Names that share a description stay one entry. Their types are in the signature."""
        for section in obj.docstring.parsed if obj.docstring else ():
            if section.kind.value in ("parameters", "attributes"):
                groups = groupby(section.value, lambda entry: entry.description)
                section.value = [
                    griffe.DocstringParameter(", ".join(e.name for e in group), description=text)
                    for text, group in groups
                ]


def on_page_markdown(markdown, page, config, **_):
    def within_site(link):
        """The site has no copy of the repository's other files, so a link to one becomes text."""
        target = (Path(page.file.abs_src_path).parent / link[2]).resolve()
        return link[0] if target.is_relative_to(config.docs_dir) else link[1]

    return LINK.sub(within_site, markdown).replace(OPTIONS, "\n".join(_helps()))


def _helps():
    root = click.Context(teacher, info_name="teacher", terminal_width=90)
    for name in teacher.list_commands(root):
        context = click.Context(teacher.commands[name], root, name)
        yield f"## teacher {name}\n\n```text\n{context.get_help()}\n```\n"
