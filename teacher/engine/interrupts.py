"""When a study is cut short: keep it, and say how to go on."""

import contextlib
import os
import signal
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from teacher.engine.engine import Engine
from teacher.errors import InputError, StorageError


@contextlib.contextmanager
def kept_if_stopped(engine: Engine) -> Iterator[None]:
    """A study in memory goes to a temporary folder, which the exception names."""
    is_in_memory = engine.writer.folder is None
    try:
        with _termination_as_interrupt() if is_in_memory else contextlib.nullcontext():
            yield
    except KeyboardInterrupt as interrupt:
        interrupt.args = (_keep(engine),)
        raise
    except BaseException as error:
        if engine.first_runs.has_result and not isinstance(error, InputError | StorageError):
            error.add_note(_keep(engine))
        raise


def _keep(engine: Engine) -> str:
    folder, way_on = engine.writer.folder, "run the same again"
    if folder is None:
        try:
            folder = Path(tempfile.mkdtemp(prefix="teacher-interrupted-"))
            engine.study.save(folder)
        except (OSError, InputError) as error:
            return f"The study so far could not be saved: {error}"
        way_on += f" with path={str(folder)!r}"
    return f"The study so far is saved in {folder}. To go on, {way_on}."


@contextlib.contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """Unless the program has its own plans for SIGTERM."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    pid = os.getpid()

    def interrupt(number: int, frame: object) -> None:
        if os.getpid() != pid:  # a process that the solver forked has no study to save
            os._exit(128 + number)
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
