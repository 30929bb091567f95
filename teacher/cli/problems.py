"""From what the user typed to a Problem and a heuristic."""

import importlib.util
import inspect
import logging
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from teacher.cli.options import by_name, typed
from teacher.errors import InputError, as_input_error, brief, located, unknown
from teacher.files import STUDY_FILE
from teacher.formatting import printable
from teacher.problem import Problem, known_heuristics
from teacher.problem_checks import check_problem
from teacher.space import Heuristic

if TYPE_CHECKING:
    from teacher.results.study import Study

log = logging.getLogger("teacher")


def installed_problems() -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group="teacher.problems")}


def find_problem(name: str, options: Iterable[str] = ()) -> Problem:
    """`name` is an installed problem's, `file.py:Class`, or a file with one problem in it."""
    kind = _maker(name)
    arguments = {key: typed(value) for key, value in by_name(options).items()}
    signature = inspect.signature(kind)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        known = brief(signature.parameters) or "none"
        raise InputError(f"{name}: {error}; its options (--option NAME=VALUE): {known}") from None
    with as_input_error():
        problem = kind(**arguments)
    check_problem(problem)
    return problem


def find_source(problem: Problem, using: str) -> "str | Study":
    """What `--using` means: the name of a heuristic, or else a study."""
    if using in known_heuristics(problem):
        return using
    from teacher.results.display.portfolio import portfolio_sentence
    from teacher.results.display.verdict import standing
    from teacher.results.study import load_named

    study = load_named(problem, using)
    about = portfolio_sentence(study) if study.uses_rule else standing(study, study.best)
    log.warning("%s", printable(about))
    return study


def find_heuristic(
    problem: Problem, source: "str | Study | Heuristic", settings: Iterable[str]
) -> Heuristic:
    """A heuristic, a named one or a study's best, with `NAME=VALUE` changes."""
    if isinstance(source, str):
        source = known_heuristics(problem)[source]
    values = (source if isinstance(source, Heuristic) else source.best).plain()
    changes = by_name(settings)
    for name, text in changes.items():
        choices = getattr(problem.space.get(name), "choices", ())
        is_text = name in problem.space.formulas or text in choices
        values[name] = text if is_text else typed(text)
    heuristic = problem.space.heuristic(values)
    for name in changes.keys() - heuristic.keys():
        raise InputError(f"{name} has no effect unless {problem.space.conditions[name].text}")
    return heuristic


def _maker(name: str) -> Callable[..., Problem]:
    file, _, class_name = name.rpartition(":") if ".py:" in name else (name, "", "")
    if file.endswith(".py"):
        return _problem_in(_import_file(Path(file)), file, class_name)
    if name.lower().endswith(".toml"):
        from teacher.external.scenario import Scenario

        return partial(Scenario, name)
    if name in (installed := installed_problems()):
        return installed[name].load()
    scenario = Path(name, "scenario.txt") if Path(name).is_dir() else Path(name)
    if scenario.is_file() or name.lower().endswith(".txt"):
        from teacher.external import irace, smac

        return partial((smac if smac.is_scenario(scenario) else irace).read_scenario, scenario)
    if Path(name, STUDY_FILE).is_file():
        raise InputError(f"{name} is a study; give its problem, and the study as --out or --using")
    if files := [file for file in (f"{name}.py", f"{name}.toml") if Path(file).is_file()]:
        raise unknown("problem", name, files)
    forms = "file.py:Class, a .toml scenario or a scenario.txt of irace or SMAC"
    raise InputError(f"{unknown('problem', name, installed)} (or give {forms})")


def _import_file(file: Path) -> ModuleType:
    if not file.is_file():
        raise InputError(f"{file}: no such file")
    file = file.resolve()
    sys.path.insert(0, str(file.parent))  # as when it is run, so that it finds its neighbours
    is_importable = file.stem.isidentifier() and file.stem not in sys.modules
    name = file.stem if is_importable else "_problem_file"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except SyntaxError as error:
        raise InputError(f"{error.filename or file}:{error.lineno}: {error.msg}") from None
    except Exception as error:
        raise located(error, str(file)) from None
    return module


def _problem_in(module: ModuleType, file: str, name: str) -> Callable[..., Problem]:
    """A class, or else a problem that the file has made, such as a Command."""
    made = {key: value for key, value in vars(module).items() if isinstance(value, Problem)}
    classes = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Problem) and value is not Problem
    }
    if name in classes:
        return classes[name]
    own = [key for key, value in classes.items() if value.__module__ == module.__name__]
    if name in made or (not name and not own and len(made) == 1):
        return lambda: made[name or next(iter(made))]
    if name:
        if name in vars(module):
            raise InputError(f"{file}: {name} must be a subclass of teacher.Problem")
        raise InputError(f"{file}: {unknown('Problem', name, [*classes, *made])}")
    if not classes and not made:
        raise InputError(f"{file} has no subclass of teacher.Problem; `teacher new` writes one")
    if len(own) != 1:
        raise InputError(f"write {file}:Class; its Problems are: {brief(own or made or classes)}")
    return classes[own[0]]
