"""Variables that teacher sets for Python solvers, and that no program it starts should see."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import psutil

# joblib and threadpoolctl add these to the environment of any process that imports them.
SET_BY_LIBRARIES = {"KMP_DUPLICATE_LIB_OK": "True", "KMP_INIT_AT_FORK": "FALSE"}
_NOT_USERS = dict.fromkeys(SET_BY_LIBRARIES.keys() - psutil.Process().environ().keys())
SCRATCH = "TEACHER_SCRATCH"  # a variable: how the names start of temporary folders to be removed
_HIDDEN = "TEACHER_HIDDEN"  # as JSON, the user's own values of the variables that teacher has set


def users_environment() -> dict[str, str]:
    """This process's environment as it would be without teacher."""
    hidden = json.loads(os.environ.get(_HIDDEN, "{}"))
    return changed(os.environ, {_HIDDEN: None, **_NOT_USERS, **hidden})


def changed(environment: Mapping[str, str], changes: Mapping[str, str | None]) -> dict[str, str]:
    """None removes a variable."""
    return {name: value for name, value in {**environment, **changes}.items() if value is not None}


def with_ours(users: Mapping[str, str], ours: Mapping[str, str]) -> dict[str, str]:
    """Our variables, and what `users_environment` needs to undo them."""
    return {**ours, _HIDDEN: json.dumps({name: users.get(name) for name in ours})}


@contextmanager
def ours_set(ours: Mapping[str, str]) -> Iterator[None]:
    """Set our variables in this process, for a while."""
    added = with_ours(users_environment(), ours)
    before = {name: os.environ[name] for name in added if name in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
        os.environ.update(before)
