"""`solve` on optimisations, counts and time limits, from the command line and from Python."""

import itertools
import json
import re
import signal
import subprocess
import time
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import pytest

import nextvar
from nextvar import control
from nextvar.api import answering
from nextvar.policies.play import Play
from nextvar_tui import cli
from small_runs import COMMAND, best_load, command, knapsack, knapsack_loads

FAULTS = Path(__file__).parents[1] / "data" / "faults"
HOLES = FAULTS / "pycsp3-holes.xml"


@pytest.fixture
def solve(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def solve(*arguments):
        status = cli.run(["solve", *map(str, arguments)])
        out, solve.err = capsys.readouterr()
        assert status == 0 or "nextvar: " in solve.err
        return [json.loads(line) if "--json" in arguments else line for line in out.splitlines()]

    return solve


def written(instance, folder=Path()):
    nextvar.write(instance, path := folder / f"{instance.name}.xml")
    return path


def document(variables, constraints="", name="case.xml"):
    parts = f"<variables>{variables}</variables><constraints>{constraints}</constraints>"
    Path(name).write_text(f'<instance format="XCSP3" type="CSP">{parts}</instance>')
    return name


def objectives(lines):
    return [int(line[2:]) for line in lines if line.startswith("o ")]


def endless():
    """Solutions come at once, but the proof is that 30 pigeons, all differing pairwise, miss 29 holes."""
    model = nextvar.Model("endless")
    pigeons = [model.variable(f"p{n}", range(30)) for n in range(30)]
    for pair in itertools.combinations(pigeons, 2):
        model.linear(dict(zip(pair, (2, -2), strict=True)), "!=", 0)
    model.minimise(dict.fromkeys(pigeons, 1))
    return model.build()


def test_each_file_s_improvements_stay_together_and_end_at_its_optimum(solve):
    files = [written(knapsack(seed)) for seed in range(6)]
    blocks = "\n".join(solve(*files, "--jobs", 3)).split("c instance ")[1:]
    for seed, (file, block) in enumerate(zip(files, blocks, strict=True)):
        lines, best = block.splitlines(), best_load(seed)
        assert lines[0] == str(file) and "s OPTIMUM FOUND" in lines and f'cost="{best}"' in block
        assert objectives(lines) == sorted(set(objectives(lines))) and objectives(lines)[-1] == best
        Path("answer").write_text(block)
        assert nextvar.check(file, "answer") == []
    assert any(len(objectives(block.splitlines())) > 1 for block in blocks)
    answers = solve(*files, "--json", "--jobs", 3)
    assert [(a["status"], a["objective"]) for a in answers] == [("OPTIMUM", best_load(n)) for n in range(6)]


def test_slow_checking_passes_over_improvements_but_never_the_last(solve, monkeypatch):
    file, checked = written(knapsack(0)), Play.checked_solution
    options = ("--order", "lex", "--values", "lex", "--no-restarts")
    monkeypatch.setattr(answering, "_FREE_SECONDS", 60)
    assert len(objectives(solve(file, *options))) > 3
    monkeypatch.setattr(answering, "_FREE_SECONDS", 0.02)
    monkeypatch.setattr(Play, "checked_solution", lambda play: time.sleep(0.2) or checked(play))
    assert objectives(solve(file, *options)) == [0, best_load(0)]


def test_a_limit_gives_the_best_so_far_and_progress_is_told(solve, monkeypatch):
    monkeypatch.setattr("nextvar_tui.cli.answers._FIRST_PROGRESS", 0)
    (answer,) = solve(written(endless()), "--max-nodes", 3000, "--json")
    assert (answer["status"], answer["objective"]) == ("SAT", sum(answer["solution"].values()))
    assert re.search(r"endless.xml: \d+ s, [\d,]+ nodes", solve.err)


@pytest.mark.parametrize(("number", "jobs"), [(signal.SIGINT, 1), (signal.SIGTERM, 2)])
def test_a_signal_gives_the_best_so_far(request, tmp_path, number, jobs):
    file = written(endless(), tmp_path)
    line = [*COMMAND, "solve", *[file] * jobs, "--jobs", str(jobs), "--timeout", "50"]
    # A shell's background job ignores SIGINT, and its children inherit that unless it has a handler.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if line.startswith("o "))
        process.send_signal(number)
        (tmp_path / "answer").write_text(rest := process.stdout.read())
    assert process.returncode == 128 + number and "s SATISFIABLE" in rest and "OPTIMUM" not in rest
    assert nextvar.check(file, tmp_path / "answer") == []


def test_ctrl_c_in_python_gives_the_best_so_far_or_else_goes_through(monkeypatch):
    def interrupt():
        if next(polls) > 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(answering, "poll", interrupt)
    polls = itertools.count()
    with pytest.warns(nextvar.NextvarWarning, match="best so far"):
        result = nextvar.solve(endless())
    assert (result.status, result.objective) == ("SAT", sum(range(30)))
    polls = itertools.count()
    with pytest.raises(KeyboardInterrupt):
        nextvar.solve(endless(), count=True)


@pytest.mark.parametrize(
    ("variables", "constraint"),
    [
        ('<array id="x" size="[3]"> 0..2 </array>', "<stretch><list> x[] </list></stretch>"),
        (
            '<array id="x" size="[3]"> 0..999999999 </array>',
            "<intension> gt(mul(x[0],x[1]),x[2]) </intension>",
        ),
    ],
    ids=["reading", "lowering"],
)
def test_what_is_not_solved_is_unsupported_in_its_turn(solve, variables, constraint):
    files = HOLES, document(variables, constraint), HOLES
    assert [line for line in solve(*files) if line[0] == "s"][1] == "s UNSUPPORTED"
    answers = solve(*files, "--json")
    assert [answer["status"] for answer in answers] == ["SAT", "UNSUPPORTED", "SAT"]
    assert answers[1].keys() == answers[0].keys() and "case.xml" in solve.err


def test_a_dash_is_standard_input(tmp_path):
    done = command("solve", "-", "--count", input=HOLES.read_text(), cwd=tmp_path)
    assert {"c solutions 1944", "c solutions_constrained 72"} <= set(done.stdout.splitlines())


@pytest.mark.parametrize("solver", ["paper", "fast"])
def test_all_solutions_are_listed_once_and_agree_with_the_count(solve, solver):
    *listed, last = solve(HOLES, "--all", "--json", "--solver", solver)
    found = [answer["solution"] for answer in listed]
    assert len({tuple(one.values()) for one in found}) == len(found) == 1944
    assert found == list(nextvar.solutions(HOLES, solver=solver))
    counted = nextvar.solve(HOLES, count=True, solver=solver)
    assert (counted.solutions, counted.solutions_constrained) == (1944, 72)
    assert (last["solutions"], last["solutions_constrained"]) == (1944, 72)


def test_an_optimisation_s_feasible_solutions_are_counted_and_listed(solve):
    feasible = sorted(knapsack_loads(1))
    assert sorted(tuple(one.values()) for one in nextvar.solutions(knapsack(1))) == feasible
    lines = solve(written(knapsack(1)), "--all")
    assert sum(line[0] == "v" for line in lines) == len(feasible) and not objectives(lines)
    assert nextvar.solve(knapsack(1), count=True).solutions == len(feasible)


def test_solutions_are_streamed_and_a_limit_is_not_taken_for_their_end():
    assert len(list(itertools.islice(nextvar.solutions(endless()), 3))) == 3
    with pytest.raises(nextvar.NextvarError, match="may be more"):
        list(nextvar.solutions(HOLES, max_nodes=50))


def test_a_count_is_exact_however_long(solve):
    variables = '<array id="x" size="[600]"> 1..1000000000 </array><array id="y" size="[3]"> 0 1 </array>'
    lines = solve(
        document(variables, "<sum><list> y[] </list><condition>(eq,1)</condition></sum>"), "--count"
    )
    assert {f"c solutions {Decimal(3 * 10**5400)}", "c solutions_constrained 3"} <= set(lines)


@pytest.mark.parametrize("name", ["slow-propagation", "ordered2000", "slow-tables"])
@pytest.mark.parametrize("polls", [1, 4, 25])
def test_the_time_limit_stops_the_work_at_whatever_stage(solve, monkeypatch, name, polls):
    """By a clock that ticks whenever it is read."""
    ticks = itertools.count()
    monkeypatch.setattr(
        control, "time", SimpleNamespace(perf_counter=ticks.__next__, monotonic=time.monotonic)
    )
    monkeypatch.setattr(control, "_timing", control._Timing())
    path = FAULTS / f"{name}.xml"
    assert solve(path, "--solver", "paper", "--timeout", polls, "--json")[0]["status"] == "UNKNOWN"
    assert nextvar.solve(path, solver="paper", timeout=polls).status == "UNKNOWN"
    assert next(ticks) < 2 * polls + 60


def test_default_is_plain_solve_under_any_options():
    plain, named = nextvar.solve(knapsack(2)), nextvar.solve(knapsack(2), "default", solver="paper")
    assert named.work == plain.work != nextvar.solve(knapsack(2), "auto", solver="paper").work
