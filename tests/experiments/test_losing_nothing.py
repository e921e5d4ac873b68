"""Deleting, moving and failing files: a run keeps the user's work, and goes on where it can."""

import json
import os
import shutil
from pathlib import Path

import pytest

import nextvar
from nextvar.errors import NextvarError
from nextvar.policies.play import Play
from nextvar.runs.runner import Runner
from nextvar.runs.runs import delete_run
from nextvar_tui import cli
from small_runs import command, interrupted, results, tiny_plan, write_instances

SAVED = sorted(Path(__file__).parents[1].glob("data/format-*/*"))
MINE = [
    "notes.txt",
    "tables/costs.tex",
    "tables/mine.csv",
    "tables/old/costs.csv",
    "policies/best.json",
    "policies/method-99.json",
    "instances/1-999999.npz",
    "checkpoints/mine.json",
]


@pytest.mark.parametrize("saved", SAVED, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_deleting_removes_all_that_the_run_wrote_and_nothing_else(saved, tmp_path):
    delete_run(shutil.copytree(saved, tmp_path / "run"))
    assert not (tmp_path / "run").exists()
    run = shutil.copytree(saved, tmp_path / "run")
    mine = [run / name for name in MINE + ["policy.json"] * saved.name.startswith("compare")]
    for path in mine:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("{}")
    delete_run(run)
    assert {path for path in run.rglob("*") if path.is_file()} == set(mine)


@pytest.mark.parametrize("damaged", [False, True])
def test_a_new_run_is_deleted_whole(tmp_path, damaged):
    run = nextvar.train("messy", nextvar.generate("queens", 1), runs=2, cycles=1, out=tmp_path / "run").path
    if damaged:
        (run / "run.json").write_text("{")
    delete_run(run)
    assert not run.exists()


@pytest.mark.parametrize("absolute", [False, True])
@pytest.mark.parametrize(("stage", "version"), [("preparing", 2), ("comparing", 2), ("comparing", 1)])
def test_a_run_resumes_after_its_project_is_renamed(tmp_path, monkeypatch, stage, version, absolute):
    instances = write_instances(tmp_path / "old" / "set")
    (instances / "broken.xml").write_text("<instance format='XCSP3'><variables>")
    (instances / "notes.md").write_text("mine")
    monkeypatch.chdir(tmp_path / "old")
    plan = tiny_plan("compare", instances if absolute else "./set")
    whole = Runner(plan, "whole").run()
    record = interrupted(plan, "runs/broken", stage) / "run.json"
    if version == 1:
        content = json.loads(record.read_text())
        del content["home"]
        record.write_text(json.dumps(content | {"format_version": 1}))
    monkeypatch.chdir(tmp_path)
    Path("old").rename("new")
    resumed = Runner("new/runs/broken").run()
    assert results(Path("new/runs/broken")) == results(Path("new/whole"))
    assert (resumed.problems, resumed.notes) == (whole.problems, whole.notes) and whole.problems


def test_a_run_in_the_data_folder_finds_its_files_in_the_current_one(tmp_path, monkeypatch):
    run = interrupted(tiny_plan("compare", write_instances(tmp_path / "old" / "set")), None, "comparing")
    (tmp_path / "old").rename(tmp_path / "new")
    with pytest.raises(NextvarError, match="missing"):
        nextvar.resume(run)
    monkeypatch.chdir(tmp_path / "new")
    assert len(nextvar.resume(run).report.costs[0].instances) == 8


def test_another_file_at_the_old_place_is_not_trusted(tmp_path):
    plan = tiny_plan("compare", write_instances(tmp_path / "old" / "set"))
    Runner(plan, tmp_path / "whole").run()
    interrupted(plan, tmp_path / "old" / "run", "comparing")
    (tmp_path / "old").rename(tmp_path / "new")
    write_instances(tmp_path / "old" / "set", seed=2)
    assert results(nextvar.resume(tmp_path / "new" / "run").path) == results(tmp_path / "whole")


def _failing(function, error):
    def fail(*arguments, **keywords):
        if any("b-0002" in str(argument) for argument in arguments):
            raise error
        return function(*arguments, **keywords)

    return fail


@pytest.mark.parametrize("error", [MemoryError(), KeyError("x"), NextvarError("too large")], ids=repr)
@pytest.mark.parametrize("when", ["reading", "working"])
@pytest.mark.parametrize(
    "line",
    ["info", "solve", "compare --order mrv --jobs 1", "compare --order mrv --jobs 2", "train lcs --cycles 1"],
)
def test_any_error_on_one_file_is_one_message_and_the_rest_go_on(
    tmp_path, monkeypatch, capsys, line, when, error
):
    from nextvar.runs import sets
    from nextvar_tui.cli import info, reading

    monkeypatch.chdir(tmp_path)
    write_instances(Path("set"), count=4)
    places = {
        "reading": [(sets, "read"), (reading, "read")],
        "working": [(Play, "__init__"), (info, "measure")],
    }
    for owner, name in places[when]:
        monkeypatch.setattr(owner, name, _failing(getattr(owner, name), error))
    status = cli.run([*line.split(), "set"])
    out, err = capsys.readouterr()
    assert (status, err.count("nextvar: "), err.count("nextvar: set/b-0002.xml: ")) == (2, 1, 1)
    used = [name for run in nextvar.list_runs() for name in nextvar.Run(run.path).report.costs[0].instances]
    assert [f"b-000{n}" in str(used or out) for n in range(4)] == [True, True, False, True]


@pytest.mark.parametrize("line", ["list", "compare κ --order mrv --order kappa --max-nodes 5"])
def test_output_that_is_not_utf_8(tmp_path, line):
    write_instances(tmp_path / "κ", count=3)
    done = command(*line.split(), cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 0 and "\\u" in done.stdout, done.stderr
