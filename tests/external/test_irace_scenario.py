"""irace's scenario files, its instances, and its target runners."""

import json
import math
import pickle

import joblib
import pytest

from teacher import InputError, Subdomain, hold_out, learn
from teacher.evaluation.instances import instance_identities
from teacher.evaluation.job import Task, job_of
from teacher.external.irace import read_scenario
from teacher.external.irace.instances import read_instances
from teacher.external.irace.options import Options

PARAMETERS = """\
x     "--x "  r (0, 1)
tiny  "-t="   r (0.0001, 0.0002)
flag  ""      c ("", "--flag")
words "-w "   c ("a b", 'a b')
extra "-e "   i (1, 9) | flag == "--flag"
"""
CAPPING = "boundMax = 5; maxTime = 1e3; boundPar = 10"
LOGGING = '#!/bin/sh\nprintf "%s\\n" "$@" > told\necho 1.5\n'


@pytest.fixture
def folder(tmp_path):
    """Writes an irace folder, with a blank in its path, and returns its scenario file."""

    def write(scenario='trainInstancesDir = "in"', runner=LOGGING, **files):
        root = tmp_path / "set up"
        usual = {f"in/{family}/{n}.cnf": str(n) for family in "ab" for n in range(4)}
        usual |= {"parameters.txt": PARAMETERS, "target-runner": runner, "in/.hidden": ""}
        for name, text in (usual | {"scenario.txt": scenario} | files).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        (root / "target-runner").chmod(0o755)
        return root / "scenario.txt"

    return write


def run(path, seed=7, **changes):
    problem = pickle.loads(pickle.dumps(read_scenario(path)))
    instance = next(iter(problem.subdomains()[0].instances.values()))
    return problem.solve(problem.space.heuristic(changes), instance, seed)


def families(path):
    return {s.name: (s.role, len(s.instances), s.weight) for s in read_scenario(path).subdomains()}


def test_the_runner_is_told_what_irace_tells_it(folder):
    path = folder('trainInstancesDir = "in"; execDir = "in"; boundMax = 5')
    assert run(path, x=0.25, tiny=0.0001).value == {"cost": 1.5}
    configuration, *told = (path.parent / "in" / "told").read_text().splitlines()
    assert 0 < int(configuration) < 2**31
    assert told[:4] == ["1", "7", f"{path.parent}/in/a/0.cnf", "5"]
    assert told[4:] == ["--x", "0.25", "-t=0.0001", "-w", "a", "b"]
    run(path, x=1, flag="--flag", words="'a b'", extra=3, tiny=0.0002)
    other, *told = (path.parent / "in" / "told").read_text().splitlines()
    assert other != configuration
    assert told[4:] == ["--x", "1", "-t=0.0002", "--flag", "-w", "a b", "-e", "3"]


@pytest.mark.parametrize(
    ("scenario", "start"),
    [
        ("targetCmdline = '--seed={seed} {instance} {bound} {targetRunnerArgs}'",
         ["--seed=7", "/data/f 1", "--time", "2", "--x"]),
        ("""targetCmdline = '{seed} "{instance}" {targetRunnerArgs}'""",
         ["7", "/data/f 1 --time 2", "--x"]),
        ("""targetRunnerLauncher = 'sh'
            targetCmdline = '{instanceID} {seed} {instance} {targetRunnerArgs}'""",
         ["1", "7", "/data/f 1"]),
        ("""targetRunnerLauncher = 'sh'
            targetRunnerLauncherArgs = '-e {targetRunner} a {targetRunnerArgs}'
            targetCmdline = '{seed} {instance} {targetRunnerArgs}'""", ["a", "7", "/data/f 1"]),
    ],
)  # fmt: skip
def test_other_command_lines(folder, scenario, start, monkeypatch):
    monkeypatch.setenv("DATA", "/data")
    path = folder(f"trainInstancesFile = 'list'\n{scenario}", list='  "$DATA/f 1" --time 2 # note')
    assert run(path).status == "finished"
    assert (path.parent / "told").read_text().splitlines()[: len(start)] == start


@pytest.mark.parametrize(
    ("script", "scenario", "status", "value"),
    [
        ("echo ' -3e2 '; echo 0.5; echo 9 >&2", "", "finished", {"cost": -300, "time": 0.5}),
        ("echo Inf", "", "unsolved", {"cost": math.inf}),
        ("echo 5 5", CAPPING, "censored", {"cost": 5, "time": 5}),
        ("echo 4 4", CAPPING, "finished", {"cost": 4, "time": 4}),
        ("echo 50 5", "boundMax = 5", "finished", {"cost": 50, "time": 5}),
        ("test -e once && echo 2; touch once", "targetRunnerRetries = 1", "finished", {"cost": 2}),
        ("echo NaN", "", "failed", "must print a cost"),
        ("echo 1 2 3", "", "failed", "| 1 2 3"),
        ("echo 9 >&2", "", "finished", {"cost": 9}),
        ("echo oops >&2", "", "failed", "must print a cost"),
        ("echo 1; exit 3", "", "failed", "code 3"),
        ("sleep 60", "targetRunnerTimeout = 0.05", "failed", "targetRunnerTimeout"),
    ],
)  # fmt: skip
def test_what_an_answer_means(folder, script, scenario, status, value):
    outcome = run(folder(f"instances = 1:5\n{scenario}", f"#!/bin/sh\n{script}\n"))
    assert outcome.status == status
    assert value in outcome.error if status == "failed" else outcome.value == value


def result_of(path, cap=math.inf):
    problem = read_scenario(path)
    return job_of(problem).run(Task(0, problem.space.default, 0, 0, 7, cap=cap))


@pytest.mark.parametrize(
    ("settings", "cap", "bound", "value"),
    [
        ("", 1.21, 2, 1.21),
        ("boundDigits = 1", 1.21, 1.3, 1.21),
        ("", math.inf, 5, 50),
        ("boundPar = 1", math.inf, 5, 999),
    ],
)
def test_a_cap_is_rounded_up_into_the_bound(folder, settings, cap, bound, value):
    runner = "#!/bin/sh\necho $5 > told; echo 999 $5"  # it is stopped, and adds a penalty
    result = result_of(path := folder(f"instances = 1:5; {CAPPING}; {settings}", runner), cap)
    assert float((path.parent / "told").read_text()) == bound
    assert (result.status, result.value, result.effort) == ("censored", value, bound)


def test_an_infinite_cost_rejects_the_configuration_and_its_time_counts(folder):
    result = result_of(folder("instances = 1:5; maxTime = 99", "echo Inf 3"))
    assert (result.status, result.cause, result.effort) == ("unsolved", "rejected", 3)


def test_capping_lowers_the_bound_in_a_study(folder):
    runner = "#!/bin/sh\necho $5 >> told; t=$(($6 < $5 ? $6 : $5)); echo $t $t"
    scenario = "instances = 1:20; maxExperiments = 100; boundMax = 500; capping = 1"
    path = folder(scenario, runner, **{"parameters.txt": 'seconds "" i (1, 100)'})
    study = learn(read_scenario(path), n_jobs=1)
    bounds = list(map(int, (path.parent / "told").read_text().split()))
    assert min(bounds) < 250 and bounds[-1] == 500 and study.pick["seconds"] < 10


def test_a_study_is_not_resumed_with_another_runner(folder, tmp_path):
    scenario = "instances = 1:5; maxExperiments = 20"
    learn(read_scenario(folder(scenario)), n_jobs=1, path=tmp_path / "study")
    with pytest.raises(InputError, match="`targetRunner` differs"):
        learn(read_scenario(folder(scenario, "echo 2")), n_jobs=1, path=tmp_path / "study")


def test_a_scenario_can_state_its_threads(folder, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    for line, threads in (("", 8), (".threads = 2", 2)):
        path = folder(f"instances = 1:5; {line}", "echo $OMP_NUM_THREADS")
        assert run(path).value == {"cost": threads}


@pytest.mark.slow
def test_check_estimates_the_runs_that_max_time_pays_for(folder, cli):
    path = folder("instances = 1:20; maxTime = 30000", "echo 1 100")
    found = json.loads(cli("check", path, "--json").stdout)
    assert (found["budget"], found["effort"]) == (300, 30000)
    assert "50 runs as slow" in cli("check", path, "--effort", 5000).stdout


def test_a_runner_needs_no_first_line(folder):
    assert run(folder(runner="echo $3")).value == {"cost": 7}


def test_two_seeds_do_not_share_the_ids_that_name_temporary_files(folder):
    path = folder(runner="#!/bin/sh\necho $1$2")
    assert run(path, seed=1).value == run(path, seed=1).value != run(path, seed=2).value


@pytest.mark.slow
def test_runs_do_not_overlap_unless_the_scenario_says_parallel(folder):
    runner = "#!/bin/sh\nmkdir lock && sleep 0.02 && rmdir lock && echo $4"
    study = learn(read_scenario(folder("instances = 1:5; maxExperiments = 30", runner)))
    assert {run.status for run in study.runs} == {"finished"}


def test_max_time_is_a_budget_in_the_times_that_the_runner_prints(folder, monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 4)
    path = folder("instances = 1:5; maxTime = 600; parallel = 14", "echo 1 12")
    problem = read_scenario(path)
    assert (problem.budget, problem.budget_effort, problem.parallel_runs) == (None, 600, 4)
    assert result_of(path).effort == 12


def test_the_search_starts_from_every_initial_configuration(folder):
    path = folder(
        "instances = 1:20; maxExperiments = 60; configurationsFile = 'known'",
        "#!/bin/sh\necho $(($4 + 100 * ($5 != 123456)))",
        **{"parameters.txt": 'needle "" i (1, 1e6)', "known": "needle\n1\n123456"},
    )
    assert learn(read_scenario(path), n_jobs=1).pick["needle"] == 123456


def test_subfolders_become_subdomains(folder):
    files = {f"in/b/deep/{n}": "" for n in range(8)} | {"held/1": "", "held/2": ""}
    path = folder('trainInstancesDir = "in"\ntestInstancesDir = "held/"', **files)
    assert families(path) == {
        "a": ("learn", 4, 0.5),
        "b": ("learn", 12, 1.5),
        "test": ("test", 2, 1),
    }
    assert [instance.id for instance in read_instances(Options(path), "test")] == ["1t", "2t"]


def test_positions_in_a_block_become_subdomains(folder):
    path = folder('instances = paste0("f", 1:6); blockSize = 3')
    assert [list(s.instances) for s in read_scenario(path).subdomains()] == [
        ["f1", "f4"], ["f2", "f5"], ["f3", "f6"],
    ]  # fmt: skip
    path = folder('instances = file.path(c("a", "b"), 1:6); blockSize = 2')
    assert list(families(path)) == ["a", "b"]


def test_a_line_in_two_positions_cannot_be_held_out_in_one(folder):
    problem = read_scenario(folder('instances = c("f", "g", "h", "f"); blockSize = 2'))
    divided = hold_out(problem.subdomains(), "position-2")
    problem.subdomains = lambda: divided
    with pytest.raises(InputError, match="f is held out in 'position-2', but"):
        learn(problem, n_jobs=1)


def test_a_folder_for_each_instance_makes_no_families(folder):
    assert families(folder('instances = file.path(1:9, "in.txt")')) == {"train": ("learn", 9, 1)}


def test_an_instance_that_is_learned_on_is_not_held_out(folder):
    path = folder("instances = c(1:4, 4); testInstances = 3:7")
    assert families(path) == {"train": ("learn", 4, 1), "test": ("test", 3, 1)}
    assert any("2 test instances are not held out" in note for note in read_scenario(path).notes)


def test_an_instance_is_known_by_its_content(folder):
    files = {"held/copy": "3", "held/new": "9", "held/empty": "", "in/a/empty": ""}
    problem = read_scenario(folder("trainInstancesDir = 'in'; testInstancesDir = 'held'", **files))
    a, b, test = (subdomain.instances for subdomain in problem.subdomains())
    assert list(test) == ["held/empty", "held/new"]
    assert any("1 test instances are not held out" in note for note in problem.notes)
    contents = [each.content for each in (a["in/a/1.cnf"], b["in/b/1.cnf"], b["in/b/2.cnf"])]
    contents += [a["in/a/empty"].content, test["held/empty"].content]
    first, copy, *others = (i.digest for i in instance_identities(Subdomain("all", contents)))
    assert first == copy and len({first, *others}) == 4


def test_the_r_of_older_scenarios(folder, monkeypatch):
    monkeypatch.setenv("RUNS", "40")
    scenario = """
        library(irace); eval.parent(source("common.txt", chdir = TRUE, local = TRUE))
        home <- getwd(); expName <- "ants"; threads <- 2
        trainInstancesDir <- file.path(home, Sys.getenv("UNSET", unset = "in"))
        maxExperiments <- as.integer(Sys.getenv("RUNS")) * threads
        parallel <- parallel::detectCores()
        testInstances <- rep(seq(2, 4), times = 2)
        logFile <- format(Sys.time(), "%F.Rdata")
    """
    files = {"common.txt": "forbiddenFile = 'no'", "no": "x > 0.9 &\n flag == '#'; x < 0.1"}
    problem = read_scenario(path := folder(scenario, **files))
    assert (problem.budget, problem.threads, len(problem.space.forbidden)) == (80, 1, 2)
    assert [size for _, size, _ in families(path).values()] == [4, 4, 3]
    assert "Ignored: expName (irace has no such option)." in problem.notes
    assert problem.title == "set up/scenario.txt"


@pytest.mark.parametrize(("runner", "is_added"), [(LOGGING, True), ("cat Instances/$4", False)])
def test_a_list_names_files_in_the_folder_that_irace_3_assumed(folder, runner, is_added):
    path = folder("trainInstancesFile = 'list'", runner, list="f -k", **{"Instances/f": "1"})
    [instance] = read_instances(Options(path), "train")
    assert instance.words == (f"{path.parent}/Instances/" * is_added + "f", "-k")


def test_the_usual_r_and_what_is_ignored(folder):
    scenario = """\ufeff## A comment\r
        .root <- "i"; include.scenario("more/common.txt")
        trainInstancesDir <- paste(
            .root, 'n',   # inside a call
            sep = "")
        maxExperiments = 2 * .runs +
            1L
        deterministic = TRUE; testInstancesFile = NULL; configurationsFile = ""; seed = NA
        firstTest = 7; elitist = 0; parallel = 4; mpi = 1; aclib = 0
    """
    problem = read_scenario(folder(scenario, **{"more/common.txt": ".runs = 1e3"}))
    assert (problem.budget, problem.noise, len(problem.subdomains())) == (2001, "none", 2)
    ignored = [note.partition(" (")[0] for note in problem.notes if note.startswith("Ignored")]
    assert ignored == ["Ignored: firstTest, elitist", "Ignored: mpi"]


def test_the_spellings_of_irace_3(folder):
    scenario = 'digits = 5; forbiddenFile = "no.txt"; forbiddenExps = expression(x > 0.9)'
    path = folder(scenario, **{"no.txt": "x < 0.1 && flag == ''", "Instances/one": ""})
    space = read_scenario(path).space
    assert [rule.text for rule in space.forbidden] == ["x > 0.9", "x < 0.1 and flag == ''"]
    assert (space["x"].digits, families(path)) == (5, {"train": ("learn", 1, 1)})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("maxExperiment = 1", "did you mean 'maxExperiments'"),
        ("maxExperiments = 'many'", "maxExperiments must be a whole number"),
        ("maxExperiments = 1,000", "unexpected ','"),
        ("maxExperiments = 9; maxTime = 9", "maxTime cannot go with"),
        ("deterministic = 2", "must be 0, 1"),
        ("deterministic = false", "FALSE capitals"),
        ("execDir = ./arena", "quotes"),
        ("execDir = 'C:\\Users'", "write / for"),
        ("execDir = 'arena'", "create the folder"),
        ("targetRunner = './missing'", "does not exist"),
        ("targetRunner = 'parameters.txt'", "not executable"),
        ("targetRunner = function(experiment, scenario) 1", "runs no R code"),
        ("system('touch x')", "runs no R code"),
        ("maxTime = sample(9, 1)", "runs no R code"),
        ("instances = 1:1e9", "limit of 1,000,000"),
        ("instances = rep(1:9, 1e9)", "limit of 1,000,000"),
        ("targetEvaluator = './evaluate'", "not supported"),
        ("targetCmdline = '{instance}'", "must hold {seed}"),
        ("targetCmdline = '{seed} {instance} {targetRunnerArgs} | tail -1'", "no shell"),
        ("trainInstancesDir = 'out'", "is not a folder"),
        ("instances = '$(touch x)'", "no shell"),
        ("blockSize = 3", "must divide"),
        ("capping = 1", "needs boundMax"),
        (".a = 'aaaa'" + "; .a = paste0(.a, .a)" * 40, "limit"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_setting_is_named_with_its_line(folder, line, cause):
    with pytest.raises(InputError, match=f"scenario.txt:3: .*{cause}"):
        read_scenario(folder(f'\ntrainInstancesDir = "in"\n{line}\nseed = 1'))


def test_a_scenario_that_includes_itself_is_refused(folder):
    with pytest.raises(InputError, match="includes itself"):
        read_scenario(folder("include.scenario('scenario.txt')"))


def test_published_scenarios(shared_data):
    root = shared_data / "irace-formats" / "irace"
    paths = {*root.rglob("*scenario.txt*")} - {bad := root / "tests/testthat/bad_scenario.txt"}
    budgets = sorted(Options(path).whole("maxExperiments") for path in paths)
    assert budgets == [0, 0, 100, 500, 1000, 1000, 1000, 5000, 10000, 10000]
    with pytest.raises(InputError, match="did you mean 'parameterFile'"):
        Options(bad)
    folder = root / "devel-examples" / "vignette-example"
    test = read_instances(Options(folder / "scenario.txt"), "test")
    assert (len(test), test[0]) == (50, ("1t", (f"{folder}/acotsp/instances/2000-101.tsp",)))


@pytest.mark.slow
def test_teacher_learn_tunes_a_folder_and_prints_a_command_line(folder, cli):
    path = folder(
        'instances = 1:20; testInstances = 21:40; maxExperiments = 200; testType = "t-test"',
        "#!/bin/sh\necho $((100 + $4 + ($6 - 17) * ($6 - 17)))\n",
        **{"parameters.txt": 'n "--n " i (1, 100)'},
    )
    done = cli("learn", path, "--jobs", 1)
    result = json.loads(cli("learn", path, "--jobs", 1, "--json").stdout)
    assert result["verdict"] == "better" and result["runs"] <= 200
    assert abs(result["pick"]["n"] - 17) <= 3
    assert f"--n {result['pick']['n']}" in done.stdout
    assert "no true baseline" in done.stderr and "Ignored: testType" in done.stderr
