"""What `solve` prints: the XCSP competition's lines or JSON, file after file, and progress beside them."""

import json
import threading
from collections import deque
from decimal import Decimal

from nextvar.api.answering import Follower, Solution
from nextvar.reports.tables import one_line
from nextvar.search.result import Result
from nextvar_tui.cli.messages import say
lazy from nextvar.formats.solutions import instantiation

_ANSWERS = {"SAT": "SATISFIABLE", "UNSAT": "UNSATISFIABLE", "OPTIMUM": "OPTIMUM FOUND", "UNKNOWN": "UNKNOWN"}
_FIRST_PROGRESS, _PROGRESS_SECONDS = 2.0, 5.0


class Output:
    """The first unanswered file prints as it goes. The others' lines wait for their turn."""

    def __init__(self, header: str, as_json: bool, counts: bool) -> None:
        self.header, self.as_json, self.counts = header, as_json, counts
        self._open: deque[Answer] = deque()
        self.lock = threading.Lock()

    @property
    def first(self) -> Answer:
        return self._open[0]

    def add(self, name: str, load_seconds: float) -> Answer:
        self._open.append(answer := Answer(self, name, load_seconds))
        return answer

    def advance(self) -> None:
        with self.lock:
            self._open.popleft()
            self._flush()

    def write(self, answer: Answer, lines: list[str]) -> None:
        with self.lock:
            answer.waiting += lines
            self._flush()

    def _flush(self) -> None:
        if self._open and self.first.waiting:
            print("\n".join(self.first.waiting), flush=True)
            self.first.waiting.clear()


class Answer(Follower):
    def __init__(self, output: Output, name: str, load_seconds: float) -> None:
        self.output, self.name, self.load_seconds = output, name, load_seconds
        self.waiting: list[str] = []
        self._heading = [one_line(f"c instance {name}"), one_line(f"c {output.header}")]
        self._best: int | None = None
        self._listed = False
        self._due = _FIRST_PROGRESS

    def improved(self, objective: int) -> None:
        if objective != self._best and not self.output.as_json:
            self._lines(f"o {objective}")
        self._best = objective

    def searched(self, seconds: float, nodes: int, solutions: int) -> None:
        if seconds >= self._due:
            self._due = seconds + _PROGRESS_SECONDS
            found = f"{solutions:,} found" if solutions else "no solution yet"
            best = "" if self._best is None else f", best {self._best}"
            with self.output.lock:
                say(f"{self.name}: {seconds:.0f} s, {nodes:,} nodes, {found}{best}")

    def found(self, solution: Solution) -> None:
        self._listed = True
        if self.output.as_json:
            self._json(solution=solution)
        else:
            self._lines(_v_line(solution))

    def refuse(self, reason: str) -> None:
        if self.output.as_json:
            self._json(**self._fields(Result("UNKNOWN", None, 0, 0, None, 0.0)) | {"status": "UNSUPPORTED"})
        else:
            self._lines("s UNSUPPORTED", one_line(f"c {reason}"))

    def conclude(self, result: Result) -> None:
        if self.output.as_json:
            self._json(**self._fields(result))
            return
        if result.objective is not None:
            self.improved(result.objective)
        lines = [f"s {_ANSWERS[result.status]}"]
        if result.solution is not None and not self._listed:
            lines.append(_v_line(result.solution, result.objective))
        if self.output.counts:
            bound = "at least " if result.status == "UNKNOWN" else ""
            lines.append(f"c solutions {bound}{_text(result.solutions)}")
            if result.solutions_constrained != result.solutions:
                lines.append(f"c solutions_constrained {bound}{result.solutions_constrained}")
        lines.append(f"c nodes {result.nodes}")
        if result.checks is not None:
            lines.append(f"c checks {result.checks}")
        self._lines(
            *lines, f"c load_seconds {self.load_seconds:.6f}", f"c solve_seconds {result.seconds:.6f}"
        )

    def _fields(self, result: Result) -> dict[str, object]:
        return {
            "status": result.status,
            "solution": None if self._listed else result.solution,
            "solutions": result.solutions,
            "nodes": result.nodes,
            "checks": result.checks,
            "load_seconds": self.load_seconds,
            "solve_seconds": result.seconds,
            "work": result.work,
            "objective": result.objective,
            "solutions_constrained": result.solutions_constrained,
        }

    def _lines(self, *lines: str) -> None:
        heading, self._heading = self._heading, []
        self.output.write(self, [*heading, *lines])

    def _json(self, **fields: object) -> None:
        members = (f'"{key}": {_text(value)}' for key, value in {"instance": self.name, **fields}.items())
        self.output.write(self, [f"{{{', '.join(members)}}}"])


def _text(value: object) -> str:
    """As JSON. `str` and `json` refuse an integer of over 4,300 digits, which a count may have."""
    return str(Decimal(value)) if isinstance(value, int) else json.dumps(value)


def _v_line(solution: Solution, objective: int | None = None) -> str:
    return one_line(f"v {instantiation(solution, objective)}")
