"""A cutoff from the defaults' own times, and what a run that reaches it counts as."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from teacher import Effort, Problem, Subdomain, evaluate

log = logging.getLogger("teacher")

HEADROOM = 5  # times the defaults' slowest run
_SAMPLED = 8
_LEAST = 0.5  # seconds


class GapEffort(Effort):
    """A run that ends with a gap counts as 1 to `penalty` cutoffs, so the search sees progress."""

    def settled(self, result: Any, cap: float) -> Any:
        settled, gap = super().settled(result, cap), (result.measures or {}).get("gap")
        if gap is None or not self.cutoff or settled.status != "censored" or settled.cause:
            return settled
        # The root keeps the difference between gaps of 2% and 1% above the noise of a clock.
        return settled._replace(value=self.cutoff * (1 + (self.penalty - 1) * math.sqrt(gap)))


@contextmanager
def counting_down(seconds: float, threads: int, tell: Callable[[float], Any]) -> Iterator[None]:
    """Another thread tells what is left by the clock that is tuned, and goes on telling at 0.

    A solver's own limit is in wall time, so on a busy machine it would stop runs that are on time.
    """
    clock = time.process_time if threads == 1 else time.monotonic
    end, is_done = clock() + seconds, threading.Event()

    def watch() -> None:
        while not is_done.wait(max((end - clock()) / 2, 0.01)):
            tell(max(end - clock(), 0.0))

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield
    finally:
        is_done.set()
        watcher.join()


def sample_of(subdomains: Sequence[Subdomain]) -> list[Path]:
    """The largest files, from each subdomain in turn."""
    by_size = [sorted(files_of(each), key=lambda file: -file.stat().st_size) for each in subdomains]
    return list(filter(None, chain(*zip_longest(*by_size))))[: max(_SAMPLED, len(subdomains))]


def files_of(subdomain: Subdomain) -> list[Path]:
    listed: Any = subdomain.instances
    return list(listed.values() if hasattr(listed, "values") else listed)


def measured_cutoff(probe: Problem, count: int, most: float) -> float:
    """`probe` has one subdomain of so many instances, and stops at `most` over the headroom."""
    runs = evaluate(probe, {"defaults": {}}, cases=count, n_jobs=1).runs
    times = [run["value"] for run in runs if run["status"] == "finished"]
    unfinished = sum(run["status"] == "censored" for run in runs)
    wanted = most if unfinished else max(HEADROOM * max(times, default=0), _LEAST)
    cutoff = float(f"{min(wanted, most):.2g}")
    spent = sum(times) + unfinished * most / HEADROOM
    slowest = f"{unfinished} took over {most / HEADROOM:.2g} s"
    log.info(
        "Timed the defaults on %d instances in %.1f s, outside the budget; %s.",
        count, spent, slowest if unfinished else f"the slowest took {max(times, default=0):.2g} s",
    )  # fmt: skip
    return cutoff


def explain(cutoff: float, most: float, has_gap: bool) -> None:
    if cutoff < float(f"{most:.2g}"):
        log.info("Runs stop at %g s, unless you give --option cutoff=SECONDS.", cutoff)
        return
    log.warning(
        "Runs stop at %g s, which is all that the budget allows. Instances that take longer %s; "
        "to tune their time, raise --effort or give --option cutoff=SECONDS.",
        cutoff, "are tuned for their gap" if has_gap else "teach nothing",
    )  # fmt: skip
