"""A study's progress on standard error: a bar on a terminal, a few lines in a log."""

import contextlib
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column

from teacher.engine.learn import Update
from teacher.formatting import assignments

_BAR_SECONDS, _LOG_SECONDS = 0.1, 10.0


@contextlib.contextmanager
def showing_progress() -> Iterator[Callable[[Update], None]]:
    console = Console(stderr=True)
    leader = Column(no_wrap=True, overflow="ellipsis", ratio=1)
    bar = Progress(
        TextColumn("{task.description}"),
        BarColumn(20),
        TimeElapsedColumn(),
        TextColumn("{task.fields[leader]}", markup=False, table_column=leader),
        console=console,
        transient=True,
        expand=True,
        disable=not console.is_terminal,
    )
    task = bar.add_task("starting", total=None, leader="")
    step, due = "", 0.0

    def update(now: Update) -> None:
        nonlocal step, due
        if now.step == step and time.monotonic() < due:
            return
        step, due = now.step, time.monotonic() + (_LOG_SECONDS if bar.disable else _BAR_SECONDS)
        status = f"{step}: {now.runs:,}{f' of {now.budget:,}' if now.budget else ''} runs"
        values = assignments(now.leader)
        bar.update(task, description=status, completed=now.runs, total=now.budget, leader=values)
        if bar.disable:
            console.out(f"{status}; leading: {values}"[:200], highlight=False)

    with bar:
        yield update
