"""Runs nextvar and its peers as processes, and checks what they answer."""

import csv
import functools
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import nextvar
from nextvar.api.checking import judge
from nextvar.formats import solutions, source
from nextvar.problem import limits
from nextvar.problem.generators import generate_one

ROOT = Path(__file__).parents[1]
PACKAGES = ("engine", "tui", "assets")
PEERS = ("cosoco", "ACE", "CaDiCaL")
COMMAND = [sys.executable, "-c", "from nextvar_tui.cli import main; main()"]
ATTEMPT = [sys.executable, str(ROOT / "benchmarks" / "attempt.py")]
_ANSWERS = {"SATISFIABLE": "SAT", "UNSATISFIABLE": "UNSAT", "OPTIMUM": "OPTIMUM"}
_RESOLUTION = 0.001  # a peer's time less its start-up is never taken to be below this
_GRACE = 10.0  # seconds for a solver that was told to stop to print its best
_COMPILING = 120.0
_TRANSLATING = 120.0  # seconds that CPMpy may take to state a file for CP-SAT
# Solving this first keeps the imports of the reader, the lowering and the checker out of the times.
_TRIVIAL = """<instance format="XCSP3" type="CSP">
<variables> <array id="x" size="[3]"> 0..3 </array> </variables>
<constraints>
<intension> lt(x[0],x[1]) </intension> <sum> <list> x[] </list> <condition> (eq,4) </condition> </sum>
</constraints> </instance>"""


class Run(NamedTuple):
    status: str  # a `Result`'s, or WRONG, REFUSED or FAILED
    net: float  # CPU seconds without start-up
    whole: float
    objective: int | None = None
    note: str = ""

    @property
    def settled(self) -> bool:
        return self.status in ("UNSAT", "OPTIMUM") or (self.status == "SAT" and self.objective is None)

    def held_to(self, expected: str) -> Run:
        """`expected` is SAT, UNSAT, UNKNOWN or the optimum."""
        if self.status not in ("SAT", "UNSAT", "OPTIMUM") or expected == "UNKNOWN":
            return self
        wrong = (self.status == "UNSAT") != (expected == "UNSAT")
        if wrong or (self.status == "OPTIMUM" and expected not in ("SAT", str(self.objective))):
            return self._replace(status="WRONG", note=f"{self.status} {self.objective}, not {expected}")
        return self


class Process(NamedTuple):
    output: str
    cpu: float
    wall: float


def manifest(folder: Path) -> list[dict[str, str]]:
    with (folder / "manifest.csv").open() as file:
        return list(csv.DictReader(file))


def pin(core: int | None = None) -> None:
    """This thread, and the processes that it starts, to one core: by default the last."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0)) if core is None else core})


def environment(root: Path = ROOT, cache: Path | None = None) -> dict[str, str]:
    """Where Python runs the nextvar in this folder, whatever is installed."""
    paths = {"PYTHONPATH": os.pathsep.join(str(root / package) for package in PACKAGES)}
    return os.environ | paths | ({"NEXTVAR_CACHE": str(cache)} if cache else {})


def execute(command: list[str], limit: float, text: str = "", env: dict[str, str] | None = None) -> Process:
    """At the limit the process gets SIGTERM, as in the competition, and can still print its best."""
    with tempfile.TemporaryDirectory() as folder:
        given, printed = Path(folder, "in"), Path(folder, "out")
        given.write_text(text)
        with given.open() as stdin, printed.open("w") as stdout:
            started = time.perf_counter()
            child = subprocess.Popen(
                command, stdin=stdin, stdout=stdout, stderr=stdout, cwd=folder, env=env or environment()
            )
        timers = [threading.Timer(limit, child.terminate), threading.Timer(limit + _GRACE, child.kill)]
        for timer in timers:
            timer.start()
        try:
            usage = os.wait4(child.pid, 0)[2]
            wall = time.perf_counter() - started
        finally:
            for timer in timers:
                timer.cancel()
            child.kill()
        return Process(printed.read_text(errors="replace"), usage.ru_utime + usage.ru_stime, wall)


def installed(package: str, pattern: str) -> str:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        sys.exit(f"{package} is missing: install nextvar[peers]")
    return str(next(Path(spec.origin).parent.glob(pattern)))


def _jar() -> str:
    return installed("pycsp3", "solvers/ace/ACE*.jar")


def ace(path: Path) -> list[str]:
    return ["java", "-jar", _jar(), str(path), "-npc=true"]


def _command(peer: str, path: Path) -> list[str]:
    if peer == "cosoco":
        return [installed("cosoco_bin", "cosoco"), str(path), "-model=2", "-colors=0"]
    return (
        ace(path) if peer == "ACE" else [sys.executable, str(ROOT / "benchmarks" / "cadical.py"), str(path)]
    )


def plain(path: Path, folder: Path) -> Path:
    """Not every peer reads compressed files, so nobody gets one."""
    copy = folder / f"{path.name.partition('.xml')[0]}.xml"
    copy.write_bytes(source.load(path, limits.FILE_BYTES.most))
    return copy


def attempt(path: Path, limit: float, **options: object) -> tuple[Run, dict[str, Any]]:
    """nextvar in a fresh process, and the fields of its result. A run that had to compile is made again."""
    with tempfile.TemporaryDirectory() as folder:
        trivial = Path(folder, "trivial")
        trivial.write_text(_TRIVIAL)
        requests = {"path": trivial}, {"path": plain(path, Path(folder)), "seconds": limit, **options}
        text = "".join(json.dumps(request, default=str) + "\n" for request in requests)
        for _ in range(2):
            process = execute(ATTEMPT, limit + _COMPILING, text)
            lines = process.output.splitlines()
            if len(lines) < len(requests) or not lines[-1].startswith("{"):
                return Run("FAILED", limit, process.cpu, note=" ".join(lines[1:][-1:])[:200]), {}
            answer = json.loads(lines[-1])
            if not answer.get("compiled"):
                break
    net, note = answer.get("cpu", limit), answer.get("note", "").replace(f"{folder}/", "")
    return Run(answer["status"], net, process.cpu, answer.get("objective"), note), answer


@functools.cache
def start_up(peer: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        trivial = Path(folder, "trivial.xml")
        nextvar.write(generate_one("queens", 0, 0, variables=4), trivial)
        return min(execute(_command(peer, trivial), 60).cpu for _ in range(5))


def _timed(name: str, path: Path, limit: float) -> tuple[Process, float]:
    """The peer's process, and its CPU seconds less start-up. For CP-SAT, those of solving alone."""
    if name != "CP-SAT":
        process = execute(_command(name, path), limit + start_up(name))
        return process, process.cpu - start_up(name)
    installed("cpmpy", "__init__.py")
    command = [sys.executable, str(ROOT / "benchmarks" / "cpsat.py"), str(path), str(limit)]
    process = execute(command, limit + _TRANSLATING)
    told = re.search("(?m)^c solving seconds (.+)", process.output)
    return process if told else process._replace(wall=0.0), float(told[1]) if told else limit


def peer(name: str, path: Path, limit: float) -> Run:
    """The limit leaves out its start-up. Its solution is checked, and gives the objective."""
    with tempfile.TemporaryDirectory() as folder:
        process, net = _timed(name, plain(path, Path(folder)), limit)
    said = re.findall(f"(?m)^s ({'|'.join(_ANSWERS)})", process.output)
    run = Run(_ANSWERS[said[-1]] if said else "UNKNOWN", max(_RESOLUTION, net), process.cpu)
    if run.status == "UNKNOWN" and process.wall < limit:
        return run._replace(status="FAILED", note="gave up before the limit")
    if run.status in ("UNKNOWN", "UNSAT"):
        return run
    try:
        instance = nextvar.read(path)
        lowest = instance.named(instance.low)  # `*` stands for any value
        faults, objective = judge(instance, lowest | solutions.parse(process.output, instance))
    except nextvar.NextvarError as error:
        return run._replace(status="FAILED", note=f"said {run.status}, which cannot be checked: {error}")
    return run._replace(status="WRONG", note=faults[0]) if faults else run._replace(objective=objective)


def officially_rejected(found: Mapping[Path, str]) -> dict[Path, str]:
    """What the competition's checker says of each file's instantiation that it does not accept.

    One JShell, which comes with the JDK, calls it on them all.
    """
    with tempfile.TemporaryDirectory() as folder:
        calls = []
        for number, (path, instantiation) in enumerate(found.items()):
            answer = Path(folder, f"{number}.txt")
            answer.write_text(instantiation)
            files = ", ".join(json.dumps(str(file)) for file in (plain(path, Path(folder)), answer))
            check = f"org.xcsp.parser.callbacks.SolutionChecker.main(new String[] {{{files}}});"
            calls.append('System.out.println("@next");\n')
            calls.append(f"try {{ {check} }} catch (Throwable t) {{ t.printStackTrace(); }}\n")
        command = ["jshell", "--class-path", _jar(), "-R-Xss64m", "-"]
        reports = execute(command, 60 + 10 * len(found), "".join(calls)).output.split("@next")[1:]
    return {
        path: " ".join(re.sub("(?m)^LOG.*", "", report).split())[:200]
        for path, report in zip(found, reports, strict=True)
        if not re.search(r"(?m)^OK\b", report)
    }
