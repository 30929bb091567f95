"""The program that a sandbox starts. It splits into a guardian and a process that makes runs."""

import importlib.util
import socket
import sys
from pathlib import Path


def main(descriptor: int, supervisor: int, memory: int, search_path: list[str]) -> None:
    # The package's __init__ loads numpy, which may start threads, and so must wait for the fork.
    spec = importlib.util.spec_from_file_location(
        "teacher", Path(__file__).parents[1] / "__init__.py"
    )
    assert spec and spec.loader
    package = sys.modules["teacher"] = importlib.util.module_from_spec(spec)
    from teacher.processes.guardian import fork_guarded

    relay = fork_guarded(supervisor, memory, descriptor)
    sys.path[:] = dict.fromkeys([*search_path, *sys.path])
    del sys.argv[1:]
    spec.loader.exec_module(package)
    from teacher.evaluation.sandbox_server import serve

    serve(socket.socket(fileno=descriptor), memory, relay)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
