"""Instances' features, worked out once and kept in the study."""

from collections.abc import Iterable
from typing import Any

from teacher.errors import InputError
from teacher.evaluation.job import Job, Task, describe, random_state_kept
from teacher.evaluation.stopwatch import Stopwatch, leave_out_loading
from teacher.problem import defines
from teacher.stats.rule import checked_features
from teacher.storage.records import Setup
from teacher.storage.writer import Writer

Place = tuple[int, int]  # a subdomain and a case


class Features:
    """They are worked out in the engine's process, since a decision waits for them."""

    def __init__(self, job: Job, writer: Writer, setup: Setup) -> None:
        self._job, self._writer, self._setup = job, writer, setup
        self._found: dict[str, Any] = {}
        self._unsaved: dict[str, Any] = {}

    def of(self, places: Iterable[Place]) -> list[dict[str, float]]:
        found = [self._entry(place)["values"] for place in places]
        if self._unsaved:
            self._writer.write(self._unsaved)
            self._unsaved = {}
        return found

    def known(self, places: list[Place]) -> list[dict[str, float]] | list[str]:
        """What a rule can go by: the features, or if there are none the subdomains' names."""
        features = self.of(places)
        return features if any(features) else [self._setup.subdomains[s].name for s, _ in places]

    def seconds(self, place: Place) -> float:
        return self._entry(place)["seconds"]

    def _entry(self, place: Place) -> dict[str, Any]:
        if not defines(self._job.problem, "features"):
            return {"values": {}, "seconds": 0.0}
        subdomain, instance = place[0], self._setup.cases[place[0]].instance(place[1])
        if (name := f"features {subdomain} {instance}") not in self._found:
            if not (entry := self._writer.database.document(name)):
                task = Task(0, self._setup.space.default, subdomain, instance, 0)
                entry = self._unsaved[name] = measured_features(self._job, self._setup, task)
            self._found[name] = entry
        return self._found[name]


def measured_features(job: Job, setup: Setup, task: Task) -> dict[str, Any]:
    """The `values` for the task's instance, and the `seconds` that they took."""
    if setup.is_clock:
        leave_out_loading()
    stopwatch = Stopwatch(counts_cpu=False)  # the CPU time here would hold the workers' too
    with random_state_kept():
        try:
            instance = job.instance(task)
            stopwatch.reset()
            stopwatch.start()
            returned = job.problem.features(instance)
        except Exception as error:
            home = setup.subdomains[task.subdomain]
            name = home.instances[task.instance] if home.instances else f"seed {task.instance}"
            raise InputError(
                f"`features` failed on {name} of {home.name!r}; return NaN for one that "
                f"cannot be had.\n{describe(error)}"
            ) from error
        finally:
            stopwatch.stop()
    return {"values": checked_features(returned), "seconds": stopwatch.seconds}
