"""The settings in scenario.txt."""

import os
import shutil
from difflib import get_close_matches
from pathlib import Path

from teacher.errors import InputError, errors_at, unknown
from teacher.external.irace.r_syntax import Call, Name, Scalar, Tree, names_in, parse, statements_of
from teacher.external.irace.r_values import (
    CONSTANTS,
    Vector,
    as_text,
    evaluate,
    needs_r,
    only,
)
from teacher.external.problem import find_program
from teacher.external.words import number_in

_MOST_FILES = 100
_USED = """
    parameterFile configurationsFile execDir instances trainInstancesDir trainInstancesFile
    testInstances testInstancesDir testInstancesFile blockSize deterministic targetRunner
    targetRunnerLauncher targetCmdline targetRunnerRetries targetRunnerTimeout maxExperiments
    minExperiments maxTime capping boundMax boundPar boundDigits parallel threads
    digits forbiddenFile forbiddenExps targetRunnerLauncherArgs"""  # the last four are from 3.x
_IGNORED = {
    "teacher has its own search": """
        testType firstTest eachTest confidence elitist elitistNewInstances elitistLimit mu
        nbIterations nbConfigurations nbExperimentsPerIteration minNbSurvival softRestart
        softRestartThreshold postselection sampleInstances cappingType cappingAfterFirstTest
        boundType boundAsTimeout budgetEstimation minMeasurableTime""",
    "the pick is tested against the baseline": "testNbElites testIterationElites",
    "use --seed": "seed",
    "use --dask for a cluster": "loadBalancing mpi",
    "the study is saved in --out, and the same command resumes it": "logFile recoveryFile",
    "they mean something only to irace": "debugLevel quiet scenarioFile targetRunnerData",
}
# To ignore one of these would change what is run or what its cost is.
_REFUSED = {
    "targetEvaluator": "a run's cost cannot depend on other runs; let the runner print the cost",
    "batchmode": "let the runner print the cost, and reach the cluster with --dask",
    "aclib": "let the runner take irace's usual arguments and print the cost",
    "repairConfiguration": "it is R code; use dependent bounds or [forbidden]",
    "targetRunnerParallel": "it is R code; use --jobs or --dask",
    "parameters": "it is an R object; use parameterFile",
    "initConfigurations": "it is an R object; use configurationsFile",
}
_WITHOUT_EFFECT = " ".join(_IGNORED.values()).split()
_KNOWN = [*_USED.split(), *_WITHOUT_EFFECT, *_REFUSED]
_ABOUT_R = ("library", "require", "options", "set.seed", "cat", "print", "message")


class Options:
    """A scenario's settings. NA, NULL and "" leave one unset, and paths start at its folder."""

    def __init__(self, path: Path) -> None:
        self.file, self.folder = path, path.absolute().parent
        self.forbidden: list[tuple[str, Tree]] = []
        self._values = CONSTANTS | {"getwd()": (str(self.folder),)}
        self._places: dict[str, str] = {}
        self._files = 0
        self._variables: set[str] = set()  # names that another setting reads
        self._read(path)
        # Up to 3.4, irace ignored these. It is the misspelt ones that made it stop doing so.
        for name in self._strange():
            if get_close_matches(name.lower(), [known.lower() for known in _KNOWN], cutoff=0.85):
                raise InputError(f"{self._places[name]}: {unknown('option', name, _KNOWN)}")

    def __contains__(self, name: str) -> bool:
        return self._values.get(name, ()) not in ((), (None,), ("",))

    def is_written(self, name: str) -> bool:
        return name in self._places

    def place(self, name: str) -> str:
        return f"{self._places.get(name, self.file)}: {name}"

    def texts(self, name: str) -> list[str]:
        return list(map(as_text, self._values[name])) if name in self else []

    def text(self, name: str, default: str = "") -> str:
        return as_text(self._scalar(name)) if name in self else default

    def number(self, name: str, default: float = 0, *, is_whole: bool = True) -> float:
        value = self._scalar(name) if name in self else default
        number = number_in(value) if isinstance(value, str) else value
        if number is None or not 0 <= number < 2**53 or (is_whole and number % 1):
            kind = "a whole number" if is_whole else "a number"
            raise InputError(f"{self.place(name)} must be {kind} from 0 up, not {as_text(value)!r}")
        return number

    def whole(self, name: str, default: int = 0) -> int:
        return int(self.number(name, default))

    def flag(self, name: str, default: bool = False) -> bool:
        if self.text(name, "0") not in ("0", "1", "FALSE", "TRUE"):
            raise InputError(f"{self.place(name)} must be 0, 1, FALSE or TRUE")
        return self.text(name) in ("1", "TRUE") if name in self else default

    def path(self, name: str, default: str = "") -> Path:
        return Path(os.path.normpath(self.folder / os.path.expanduser(self.text(name, default))))  # noqa: PTH111

    def program(self, name: str, default: str = "") -> str:
        """As in irace, a bare name is looked for on PATH first."""
        text = self.text(name, default)
        is_on_path = "/" not in text and shutil.which(text)
        with errors_at(self.place(name)):
            return find_program(text if is_on_path else str(self.path(name, default)), self.folder)

    def threads(self) -> int | None:
        """Our own setting. With a dot before it, irace still accepts the file."""
        stated = (n for n in (".threads", "threads") if n in self and n not in self._variables)
        return next(map(self.whole, stated), None)

    def refuse_unsupported(self) -> None:
        for name, way_out in _REFUSED.items():
            if name in self and self.texts(name) not in (["0"], ["FALSE"]):
                raise InputError(f"{self.place(name)} is not supported: {way_out}")

    def ignored(self) -> list[str]:
        """A note for each kind of setting that was given, and has no effect."""
        given = {why: [n for n in names.split() if n in self] for why, names in _IGNORED.items()}
        given["irace has no such option"] = self._strange()
        return [f"Ignored: {', '.join(names)} ({why})." for why, names in given.items() if names]

    def _strange(self) -> list[str]:
        """Names that are no option, and that nothing reads."""
        useful = {*_KNOWN, *self._variables}
        return [name for name in self._places if name not in useful and not name.startswith(".")]

    def _scalar(self, name: str) -> Scalar:
        with errors_at(self.place(name)):
            return only(self._values[name])

    def _read(self, path: Path) -> None:
        self._files += 1
        if self._files > _MOST_FILES:
            raise InputError(f"{path} includes itself, or over {_MOST_FILES} files are included")
        for place, statement in statements_of(path):
            with errors_at(place):
                included = self._apply(statement, place)
            if included:
                self._read(path.parent / included)

    def _apply(self, statement: Tree, place: str) -> str | None:
        """The file to include, if that is what the statement asks."""
        match statement:
            case Call(function) if function in _ABOUT_R:
                pass
            case Call("=" | "<-", (Name("forbiddenExps"), Call("c" | "expression", rules))):
                self.forbidden = [(place, parse(r) if isinstance(r, str) else r) for r in rules]
            case Call("=" | "<-", (Name("forbiddenExps"), rule)):
                self.forbidden = [(place, parse(rule))] if isinstance(rule, str) and rule else []
            case Call("=" | "<-", (Name(name), tree)):
                self._assign(name, tree, place)
            case Call("eval.parent", (source,)):  # how irace 2 included a file
                return self._apply(source, place)
            case Call("include.scenario" | "source", (tree, *_)):
                return as_text(only(self._evaluated(tree)))
            case Call(function) if function[0].isalpha():
                raise needs_r(function)
            case _:
                raise InputError("expected a setting, such as maxExperiments = 1000")
        return None

    def _assign(self, name: str, tree: Tree, place: str) -> None:
        self._places[name] = place
        try:
            self._values[name] = self._evaluated(tree)
        except InputError:
            if name not in _WITHOUT_EFFECT:
                raise
            self._values.pop(name, None)

    def _evaluated(self, tree: Tree) -> Vector:
        self._variables.update(names_in(tree))
        return evaluate(tree, self._values)
