"""Inside a sandbox: take the job, then answer chunks of tasks run by run."""

import contextlib
import faulthandler
import os
import pickle
import socket
import sys
import time

from teacher.evaluation.channel import ACCEPTED, ENOUGH, Channel, Chunk
from teacher.evaluation.guardian import OUT_OF_MEMORY
from teacher.evaluation.job import Job, describe
from teacher.evaluation.pausing import PausingStopwatch
from teacher.outcome import failure

# The rest of a chunk that proves slow goes back, to be shared out anew and its results saved.
_CHUNK_SECONDS = 1.0

is_loading: bool = False  # whether this process is a sandbox that is importing the problem


def serve(end: socket.socket, memory: int) -> None:
    faulthandler.enable()
    channel = Channel(end)
    with contextlib.suppress(EOFError, OSError), end:
        payload, idle_seconds = channel.receive()
        chunk = channel.receive()
        try:
            job = _load(payload)
        except (Exception, SystemExit) as error:
            channel.send(failure(describe(error)))
            return
        del payload
        job.stopwatch = PausingStopwatch(channel)
        while True:
            _answer(chunk, job, channel, memory)
            chunk = channel.receive(idle_seconds)


def _load(payload: bytes) -> Job:
    global is_loading
    is_loading = True
    job = pickle.loads(payload)
    is_loading = False
    return job


def _answer(chunk: Chunk, job: Job, channel: Channel, memory: int) -> None:
    channel.send(ACCEPTED)
    last_start = min(chunk.last_start, time.time() + _CHUNK_SECONDS)
    for task in chunk.tasks:
        if time.time() >= last_start:
            channel.send(ENOUGH)
            return
        result = job.run(task)
        if memory and _peak_bytes() > memory:
            os._exit(OUT_OF_MEMORY)  # the guardian would miss a brief peak, or blame the next run
        channel.send(tuple(result))


def _peak_bytes() -> int:
    import resource  # Windows has none, and must be able to import this module

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024
