"""Two methods side by side on one instance."""

from collections.abc import Callable, Sequence

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.worker import Worker

from nextvar.reports.tables import one_line
from nextvar_tui import workers
from nextvar_tui.palette import ACCENT, BAD, GOOD, MUTED, colour
from nextvar_tui.stepping.icicle import Icicle, Tree
from nextvar_tui.stepping.subject import Subject
from nextvar_tui.stepping.words import counted, gauge
from nextvar_tui.widgets.pane import Pane, entitle
lazy from nextvar.policies.play import Play
lazy from nextvar.stepping.versus import Side, Versus, versus

_ENDS = {"SAT": ("solved", GOOD), "OPTIMUM": ("optimum", GOOD), "UNSAT": ("no solution", BAD)}


def _outcome(side: Side) -> Text:
    cost = side.cost
    text, style = ("stopped †", ACCENT) if cost.cut_off else _ENDS.get(cost.status or "", ("so far", MUTED))
    return Text(text if cost.objective is None else f"{text} {cost.objective}", style)


class _Verdict(Pane):
    def __init__(self) -> None:
        super().__init__("Where they part", "Both searches are starting…", id="verdict")
        self.shown: tuple[Versus, Sequence[str]] | None = None

    def draw(self, width: int, height: int) -> list[Text]:
        if self.shown is None:
            return []
        versus, titles = self.shown
        names = [Text(title, f"bold {colour(title.split()[0])}") for title in titles]
        first = versus.sides[0]
        if first.parting is None:
            whole = first.cost.status and first.cost.nodes == versus.alike
            said = Text(
                "They never part." if whole else f"They agree for the first {versus.alike:,} nodes.", "bold"
            )
        else:
            after = f", after {one_line(', '.join(versus.path[-3:]))}" * bool(versus.path)
            said = Text.assemble((f"At node {first.parting:,} ▲", f"bold {ACCENT}"), f"{after}: ")
            doings = (
                Text.assemble(name, f" {one_line(side.doing)}")
                for name, side in zip(names, versus.sides, strict=True)
            )
            said += Text("; ").join(doings).append(".")
        lines, most = list(said.wrap(self.app.console, width)), max(side.cost.nodes for side in versus.sides)
        rows = [
            [
                name,
                Text(counted(side.cost.nodes, "node")),
                Text(counted(side.failures, "failure")),
                Text("" if side.cost.checks is None else counted(side.cost.checks, "check")),
                _outcome(side),
            ]
            for name, side in zip(names, versus.sides, strict=True)
        ]
        for place, column in enumerate(zip(*rows, strict=True)):
            longest = max(cell.cell_len for cell in column)
            for cell in column:
                cell.align("left" if place in (0, 4) else "right", longest)
        lines += [Text()] * (len(lines) + len(rows) < height)
        for cells, side in zip(rows, versus.sides, strict=True):
            line = Text("  ").join(cells)
            bar = gauge(side.cost.nodes / max(most, 1), max(min(width - line.cell_len - 2, 60), 0))
            lines.append(line.append(f"  {bar}", cells[0].style))
        return lines


class SideBySide(Vertical):
    def __init__(self) -> None:
        super().__init__()
        self.icicles, self.verdict = (Icicle(), Icicle()), _Verdict()
        self.subjects: tuple[Subject, ...] = ()
        self.versus: Versus | None = None  # the newest, which the worker replaces
        self._worker: Worker[None] | None = None

    def compose(self) -> ComposeResult:
        yield self.verdict
        yield Horizontal(*self.icicles)

    def compare(self, subjects: tuple[Subject, Subject], begin: Callable[[Subject], Play]) -> None:
        def work() -> None:
            for standing in versus(*map(begin, subjects)):
                if self.subjects is subjects:
                    self.versus = standing

        self.subjects, self.versus = subjects, None
        self._worker = workers.start(self, work, replacing="versus")
        self.update()

    @property
    def running(self) -> bool:
        return bool(self._worker and not self._worker.is_finished and not self._worker.is_cancelled)

    def stop(self) -> None:
        if self._worker:
            self._worker.cancel()

    def update(self) -> None:
        if (versus := self.versus) is (self.verdict.shown[0] if self.verdict.shown else None):
            return
        titles = [one_line(subject.full_title) for subject in self.subjects]
        self.verdict.shown = (versus, titles) if versus else None
        self.verdict.redraw()
        entitle(self.verdict, "Where they part", "tab other side · enter step it · esc back")
        for place, (icicle, title) in enumerate(zip(self.icicles, titles, strict=True)):
            side = versus.sides[place] if versus else None
            solved = side and side.cost.status == "SAT" and side.cost.objective is None
            tree = (
                versus
                and side
                and Tree(side.profile, side.parting, len(versus.path), [side.profile.end - 1] * bool(solved))
            )
            icicle.show(tree or None, title)
