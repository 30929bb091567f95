"""The tables of a study's file, and the way from each earlier format to the present one."""

import json
import sqlite3
from typing import Any

FORMAT_VERSION = 2
_BATCHES = "id INTEGER PRIMARY KEY, round INTEGER, step TEXT, first_run INTEGER, blocks TEXT"
_RUNS = (
    "id INTEGER PRIMARY KEY, batch INTEGER, candidate INTEGER, subdomain INTEGER,"
    " case_number INTEGER, instance INTEGER, seed INTEGER, status TEXT, value REAL, measures TEXT,"
    " solution TEXT, error TEXT, seconds REAL, inputs TEXT"
)
_NEW_IN_2 = {"batches": ["reused TEXT"], "runs": ["cause TEXT", "effort REAL", "cap REAL"]}
_CAUSES_IN_1 = """
    UPDATE runs SET cause = CASE
        WHEN error LIKE 'timeout:%' THEN 'timeout'
        WHEN error LIKE 'capped:%' THEN 'capped'
        WHEN status != 'failed' THEN NULL
        WHEN error LIKE 'memory:%' THEN 'memory'
        WHEN error LIKE 'crash:%' THEN 'crash'
        ELSE 'error'
    END, cap = CASE WHEN error LIKE 'capped:%' THEN value END
    WHERE status != 'finished'
"""


def tables(version: int = FORMAT_VERSION) -> list[str]:
    columns = {
        "documents": "name TEXT PRIMARY KEY, json TEXT NOT NULL",
        "candidates": "id INTEGER PRIMARY KEY, heuristic TEXT, origin TEXT, parents TEXT",
        "batches": _BATCHES,
        "runs": _RUNS,
    }
    added = _NEW_IN_2 if version > 1 else {}
    return [f"CREATE TABLE {n} ({', '.join([c, *added.get(n, ())])})" for n, c in columns.items()]


def migrate(connection: sqlite3.Connection) -> None:
    """Bring a study up to the present format, wholly or not at all."""
    if connection.execute("PRAGMA user_version").fetchone() != (1,):
        return
    with connection:
        connection.execute("BEGIN")
        for table, columns in _NEW_IN_2.items():
            for column in columns:
                connection.execute(f"ALTER TABLE {table} ADD COLUMN {column}")
        connection.execute(_CAUSES_IN_1)
        found = {n: json.loads(text) for n, text in connection.execute("SELECT * FROM documents")}
        if "setup" in found:
            if "summary" in found:
                found["summary"] = _summary(found["summary"], found["setup"])
            found["progress"] = _progress(found, _end_of_runs(connection, found["setup"]))
        rows = [(name, json.dumps(document)) for name, document in found.items()]
        connection.executemany("REPLACE INTO documents VALUES (?, ?)", rows)
        connection.execute("PRAGMA user_version = 2")


def current_summary(stored: dict[str, Any], maximize: bool) -> dict[str, Any]:
    """What changed with no new format is brought up to date as it is read."""
    if stored.pop("split", None):
        stored["is_divided"] = True
    for rows in (stored["validation"], *stored["rivals"].values()):
        rows[:] = [with_ratio(row, maximize) for row in rows]
    return stored


def with_ratio(row: dict[str, Any], maximize: bool) -> dict[str, Any]:
    """A row of format 1 has none, so it is derived from the means and the difference's interval."""
    if "ratio" in row:
        return row
    base, new = row["baseline_mean"], row["pick_mean"]
    ratio = low = high = None
    if base and new / base >= 0:
        ratio, sign = new / base, 1 if maximize else -1
        if row["low"] is not None:
            low, high = sorted(max(0.0, 1 + sign * row[end] / base) for end in ("low", "high"))
    return row | {"ratio": ratio, "ratio_low": low, "ratio_high": high}


def _end_of_runs(connection: sqlite3.Connection, setup: dict[str, Any]) -> int:
    """Past every id that was handed out. The last batch's unanswered runs are decided anew."""
    last = connection.execute("SELECT first_run, blocks FROM batches ORDER BY id DESC").fetchone()
    first_run, blocks = last or (0, "[]")
    cells = sum(len(candidates) * len(cases) for _, candidates, cases in json.loads(blocks))
    return first_run + cells * setup.get("best_of", 1)


def _progress(documents: dict[str, Any], end_of_runs: int) -> dict[str, Any]:
    old, this = documents["progress"], documents["progress"]["round"]
    kept = ("learning_cases_used", "validation_cases_used", "seconds_spent", "runs_abandoned")
    return {name: old[name] for name in kept} | {
        "round": {n: this[n] for n in ("number", "budget", "seconds", "step", "stage", "rivals")}
        | {"before": [this["runs_before"], this["seconds_before"]]},
        "state": {
            "pick": this["pick"],
            "pool": this["pool"],
            "specialists": this["verified"],
            "memory": {"populations": old["populations"], "finalists": this["finalists"]},
        },
        "conclusion": documents.get("summary", {}).get("conclusion", {}),
        "first_unseen": end_of_runs,
    }


def _summary(old: dict[str, Any], setup: dict[str, Any]) -> dict[str, Any]:
    """The verdict stands as it was given. Only a pick that was better is still the best."""
    new = {name: value for name, value in old.items() if name != "checksum"}
    pick, verdict = new.pop("pick"), new.pop("verdict")
    best = pick if verdict in ("better", None) else 0
    reason = {"better": "gain", "worse": "loss", "inconclusive": "noise"}.get(verdict)
    if any(bound["status"] == "broken" for bound in new.get("bounds", ())):
        reason = "bound_broken"
    if verdict and not pick:
        reason = "baseline"
    if verdict == "inconclusive" and pick:
        new["command_line"] = None  # it was the pick's
    means = [row[side] for row in new["validation"] for side in ("baseline_mean", "pick_mean")]
    if new["test"]:
        new["test"] |= _ratios(new["test"], setup["maximize"], means)
    tested = {"verdict": verdict, "reason": reason, "tests": old["round"] + 1}
    return new | {"conclusion": {"pick": pick, "best": best, **tested}}


def _ratios(test: dict[str, Any], maximize: bool, means: list[Any]) -> dict[str, float | None]:
    """A scaled gain g is a ratio of (2 - g) / (2 + g), for costs above zero."""
    is_positive = bool(means) and all(mean and mean > 0 for mean in means)
    ends = ("low", "high") if maximize else ("high", "low")
    gains = (test[key] and test[key] * (-1 if maximize else 1) for key in ("gain", *ends))
    ratios = (
        (2 - gain) / (2 + gain) if is_positive and gain is not None and abs(gain) < 2 else None
        for gain in gains
    )
    return dict(zip(("ratio", "ratio_low", "ratio_high"), ratios, strict=True))
