"""Which of the loaded code is the user's own, and so may be edited from one call to the next."""

import sys
import sysconfig
from pathlib import Path
from types import ModuleType

_TEACHER = Path(__file__).parent
_NOT_USERS = (f"{sysconfig.get_path('stdlib')}/", f"{_TEACHER}/")


def is_users(file: str) -> bool:
    return not (file.startswith(_NOT_USERS) or "site-packages" in file or "dist-packages" in file)


def users_modules() -> dict[str, Path]:
    """Their files by their names, each after the modules that it imports."""
    found = {}
    for name, module in list(sys.modules.items()):
        if not issubclass(type(module), ModuleType):
            continue
        # Through `object`, because any ordinary look at a lazy module would load it.
        contents = object.__getattribute__(module, "__dict__")
        file = contents.get("__file__")
        if contents.get("__name__") == name and isinstance(file, str) and is_users(file):
            found[name] = Path(file)
    return found


def editable_files() -> set[Path]:
    """What a user's kernel may rest on: the files beside their modules, and our interpreter's."""
    folders = {_TEACHER / "formula", *(file.parent for file in users_modules().values())}
    return {file for folder in folders for file in folder.glob("*.py") if file.is_file()}


class Edits:
    """Watches the modules that another process would import from their files."""

    def __init__(self) -> None:
        files = (file for name, file in users_modules().items() if name != "__main__")
        self._stamps = {file: _stamp(file) for file in files}

    def new(self) -> list[Path]:
        """The files that have changed, each of them once."""
        edited = [file for file, stamp in self._stamps.items() if _stamp(file) != stamp]
        for file in edited:
            del self._stamps[file]
        return edited


def _stamp(file: Path) -> float | None:
    try:
        return file.stat().st_mtime
    except OSError:
        return None
