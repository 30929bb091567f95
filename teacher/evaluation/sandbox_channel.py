"""What a supervisor and its sandbox say to each other, and the line that carries it."""

import io
import math
import pickle
import socket
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from teacher.evaluation.job import Task

# Besides these, a sandbox sends results as tuples, and a failure if it cannot load the job.
ACCEPTED, PAUSED, RESUMED, ENOUGH, CUT_OFF = range(5)


class Chunk(NamedTuple):
    """Tasks for one sandbox."""

    tasks: Sequence[Task]
    timeout: float  # for each run
    seconds: float  # after which no further task starts, so that the rest can go elsewhere


class Channel:
    """Pickled messages over a socket. One read fetches all that have queued up."""

    def __init__(self, end: socket.socket) -> None:
        self._end = end
        self._stream = _Stream(end)
        self._reader = io.BufferedReader(self._stream, 2**16)

    def send(self, message: Any, seconds: float | None = None) -> None:
        if self._end.gettimeout() != seconds:
            self._end.settimeout(seconds)
        self._end.sendall(pickle.dumps(message))

    def receive(self, seconds: float = math.inf) -> Any:
        """The next message. After a TimeoutError or an EOFError the channel is of no more use."""
        self._stream.deadline = time.monotonic() + seconds
        try:
            return pickle.load(self._reader)
        except TimeoutError:
            raise
        except (OSError, pickle.UnpicklingError):  # the other side died in mid-sentence
            raise EOFError from None

    def is_silent_until(self, deadline: float) -> bool:
        """Whether nothing has come by then. It consumes nothing."""
        self._stream.deadline = deadline
        try:
            self._reader.peek(1)
        except OSError as error:
            return isinstance(error, TimeoutError)
        return False

    def close(self) -> None:
        self._end.close()


class _Stream(io.RawIOBase):
    def __init__(self, end: socket.socket) -> None:
        self._end = end
        self.deadline = math.inf

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        seconds = self.deadline - time.monotonic()
        # A socket cannot count a wait of months, and takes 0 for a mode of its own.
        self._end.settimeout(None if seconds > 2e6 else max(seconds, 1e-3))
        return self._end.recv_into(buffer)
