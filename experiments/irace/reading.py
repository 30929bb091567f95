"""Our reading of irace's files, with irace itself as the judge.

For each parameter file: the declarations must be the same; irace must find that 1,000 of our
heuristics obey its domains, conditions and forbidden rules, and print them as we do; and we must
allow 1,000 of its configurations. For each scenario file, the settings must be the same.

It needs `Rscript` with irace on the PATH, and a folder of files, such as irace's own repository.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from teacher import InputError
from teacher.external.irace.configurations import start_of
from teacher.external.irace.options import Options
from teacher.external.irace.parameters import read_parameters
from teacher.external.irace.r_values import as_text
from teacher.search.proposers.genetic import Breeder

SAMPLES = 1000
PARAMETERS = """
library(irace); library(data.table); set.seed(1); options(.irace.quiet = TRUE)
space <- readParameters(arguments[1], digits = as.integer(arguments[2]))
if (length(arguments) < 3) quit()
ours <- read.table(arguments[3], header = TRUE, sep = "\t", quote = "", colClasses = "character")
is_wrong <- logical(nrow(ours))
for (p in space$get()) if (p$type %in% c("i", "r")) ours[[p$name]] <- as.numeric(ours[[p$name]])
for (p in space$get()) {
  say("declared", p$name, p$label, p$type, p$transform, if (!p$is_dependent) p$domain)
  value <- ours[[p$name]]
  is_active <- seq_along(value) %in% irace:::which_satisfied(ours, p$condition)
  if (p$type %in% c("c", "o")) fits <- value %in% p$domain else {
    ends <- sapply(seq_along(value), function(k)
      if (p$is_dependent && is_active[k]) rep_len(irace:::get_dependent_domain(p, ours[k, ]), 2)
      else if (p$is_dependent) c(NA, NA) else p$domain)
    is_active <- is_active & !is.na(ends[1, ])
    fits <- ends[1, ] <= value & value <= ends[2, ] & value == round(value, max(0, p$digits))
  }
  is_wrong <- is_wrong | is_active == is.na(value) | (is_active & !fits)
}
say("obeying", nrow(irace:::filter_forbidden(as.data.table(ours[!is_wrong, ]), space$forbidden)))
for (row in .mapply(list, ours, NULL)) say("line", buildCommandLine(row, space$switches))
theirs <- as.data.frame(irace:::sampleUniform(space, nrow(ours)))[space$names]
for (row in .mapply(list, theirs, NULL)) say("sample", sapply(row, as.character))
"""
SCENARIO = """
scenario <- irace::readScenario(arguments[1])
for (name in setdiff(names(scenario), "scenarioFile")) say(name, scenario[[name]])
"""
PRELUDE = 'arguments <- commandArgs(TRUE); say <- function(...) cat(c(...), "\\n", sep = "\\t")\n'


def ask_r(script, *arguments):
    """The fields of each line that it prints, or None if irace refuses the file."""
    with tempfile.NamedTemporaryFile("w", suffix=".R") as file:
        print(PRELUDE + script, file=file, flush=True)
        command = ["Rscript", file.name, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True)
    return None if done.returncode else [row.split("\t")[:-1] for row in done.stdout.splitlines()]


def attempt(read, *arguments):
    try:
        return read(*arguments)
    except InputError:
        return None


def write_table(path, names, rows):
    lines = [names, *([str(row.get(name, "NA")) for name in names] for row in rows)]
    path.write_text("".join("\t".join(line) + "\n" for line in lines))


def compare_parameters(path, scratch, digits=4):
    file = read_parameters(path, digits)
    start, is_read = attempt(start_of, file), ask_r(PARAMETERS, path, digits) is not None
    if not start:
        if is_read or digits == 15:
            return "WE REFUSE" if is_read else "both refuse"
        return f"both refuse; with 15 digits: {compare_parameters(path, scratch, 15)}"
    space, remark = start.space, ""
    if not is_read:
        remark, text = "irace refuses; with | for ||: ", path.read_text().replace("||", "|")
        (path := scratch / "single.txt").write_text(text)
    bred = Breeder(SimpleNamespace(space=space, behaviours={})).random(
        10 * SAMPLES, np.random.default_rng(1)
    )
    ours = [candidate.heuristic for candidate in bred[:SAMPLES]]
    write_table(scratch / "ours.txt", list(space), ours)
    answer = {}
    for kind, *fields in ask_r(PARAMETERS, path, digits, scratch / "ours.txt"):
        answer.setdefault(kind, []).append(fields)
    declared = [
        [name, d.switch, d.kind, "log" * d.is_log, *map(as_text, domain_of(d, space[name]))]
        for name, d in file.declarations.items()
    ]
    lines = sum([file.switches(h)] == line for h, line in zip(ours, answer["line"], strict=True))
    allowed = 0
    for row in answer["sample"]:
        given = {n: text for n, text in zip(space, row, strict=True) if text != "NA"}
        given |= {n: float(text) for n, text in given.items() if hasattr(space[n], "low")}
        allowed += attempt(space.heuristic, given) == given
    agreement = "agree" if declared == answer["declared"] else "DIFFER"
    return (
        f"{remark}{len(space)} declarations {agreement}"
        f"; {answer['obeying'][0][0]} obey, {lines} print alike, {allowed} of irace's are allowed"
    )


def domain_of(declared, gene):
    is_dependent = any(not isinstance(bound, float) for bound in declared.bounds)
    return declared.choices or (() if is_dependent else (gene.low, gene.high))


def compare_scenario(path):
    options, theirs = attempt(Options, path), ask_r(SCENARIO, path)
    if options is None or theirs is None:
        return "irace refuses" if options else "both refuse" if theirs is None else "WE REFUSE"
    differing = [
        name for name, value in theirs if value not in (options.text(name), str(options.path(name)))
    ]
    return f"DIFFER in {differing}" if differing else f"{len(theirs)} settings agree"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for path in sorted(options.folder.resolve().rglob("*.txt*")):
            name = path.relative_to(options.folder.resolve())
            if "scenario" in path.name:
                print(f"{name}: {compare_scenario(path)}", flush=True)
            elif "parameters" in path.name or "dependencies" in path.name:
                print(f"{name}: {compare_parameters(path, Path(scratch))}", flush=True)


if __name__ == "__main__":
    main()
