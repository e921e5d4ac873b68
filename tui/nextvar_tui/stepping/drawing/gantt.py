"""Tasks against time: for each resource, what is sure to use it, and below that each task's window."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len, set_cell_size

from nextvar.problem.evaluation import value_of
from nextvar.reports.charts import round_steps
from nextvar.stepping.figures import Resource, Schedule, Task
from nextvar_tui.palette import BAD, MUTED
from nextvar_tui.stepping.drawing.canvas import Canvas, Look, extent, window
from nextvar_tui.stepping.selection import Selection
from nextvar_tui.stepping.tints import INK, pale

_LONGEST_NAME, _TALLEST = 16, 3


class _Timed(NamedTuple):
    """It is sure to run from `latest` until `earliest + length`."""

    task: Task
    earliest: int  # start
    latest: int
    length: int  # the least, as the height is
    height: int


class _Axis(NamedTuple):
    left: int
    width: int
    first: int
    end: int

    def cell(self, time: int) -> int:
        return self.left + min(
            max(round((time - self.first) * self.width / (self.end - self.first)), 0), self.width
        )

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Its first cell and how many. Whatever takes time takes a cell."""
        cell = min(self.cell(start), self.left + self.width - 1)
        return cell, max(self.cell(end) - cell, 1) if end > start else 0


def draw_gantt(schedule: Schedule, look: Look, canvas: Canvas) -> list[str]:
    low, high = look.domains.now.low.tolist(), look.domains.now.high.tolist()

    def timed(task: Task) -> _Timed:
        length, height = (value_of(term, low) or 0 for term in (task.length, task.height))
        return _Timed(task, low[task.start], high[task.start], length, height)

    lanes = [[timed(task) for task in resource.tasks] for resource in schedule.resources]
    every = {one.task.start: one for lane in lanes for one in lane}
    first = min(one.earliest for one in every.values())
    soonest = max(one.earliest + one.length for one in every.values())
    latest = max(one.latest + one.length for one in every.values())
    # A horizon is often far beyond any sensible schedule.
    busiest = max(sum(one.length for one in lane) for lane in lanes)
    end = min(latest, max(soonest, first + busiest) * 3 // 2 - first // 2)
    detailed = len(every) + len(lanes) < canvas.height
    titles = [
        f"{'machine' if one.capacity is None else 'resource'} {n}"
        for n, one in enumerate(schedule.resources, 1)
    ]
    titles = titles if canvas.width >= 50 else [title[0] + title.split()[1] for title in titles]
    names = [look.name(x) for x in every] if detailed else []
    margin = min(max(map(cell_len, titles + names)), _LONGEST_NAME) + 2
    label = (end - first) * (len(str(end)) + 4) / max(canvas.width - margin, 1)  # the time that one covers
    tick = int(next(round_steps(max(label, 1))))
    step = max(tick // 2, 1)
    axis = _Axis(
        margin,
        max(canvas.width - margin - 1, 1),
        first // step * step,
        max(-(-end // step) * step, first + 1),
    )
    spare = canvas.height - 1 - len(every) * detailed
    pitch = min(max(spare // len(lanes), 1), _TALLEST + 1)
    focus = next((n for n, lane in enumerate(lanes) if any(one.task.start == look.focus for one in lane)), 0)
    shown = window(len(lanes), spare // pitch, focus)
    y = (spare - pitch * len(shown)) // 2
    for time in range(-(-axis.first // tick) * tick, axis.end + 1, tick):
        if axis.cell(time) + len(str(time)) < canvas.width:
            canvas.put(axis.cell(time), y, f"╷{time}", MUTED)
    y, tall = y + 1, max(pitch - 1, 1)
    for number in shown:
        resource, lane = schedule.resources[number], lanes[number]
        canvas.put(0, y + (tall - 1) // 2, titles[number], "bold")
        if resource.capacity is None:
            _machine(canvas, y, tall, lane, look, axis)
        else:
            _load(canvas, y, tall, resource, lane, high, axis)
        y += tall
        for one in lane if detailed else ():
            if every.pop(one.task.start, None):
                _task(canvas, y, one, look, axis)
                y += 1
        y += pitch - tall
    return [*extent("resources", shown, len(lanes)), "█ sure", "░ at the earliest", *["─ may run"] * detailed]


def _task(canvas: Canvas, y: int, one: _Timed, look: Look, axis: _Axis) -> None:
    x, before, colour = one.task.start, look.domains.before, pale(one.task.job)
    mark, style = look.mark(x)
    canvas.put(0, y, set_cell_size(look.name(x), axis.left - 2), (style or MUTED) + look.lit(x))
    canvas.put(axis.left - 1, y, mark, style)
    canvas.target(0, y, canvas.width, 1, Selection(x))
    parts = [
        (int(before.low[x]), int(before.high[x]) + one.length, "×", BAD),
        (one.earliest, one.latest + one.length, "─", MUTED),
        (one.earliest, one.earliest + one.length, "░", colour),
        (one.latest, one.earliest + one.length, "▆", colour),
    ]
    for start, end, glyph, style in parts:
        cell, cells = axis.span(start, end)
        canvas.put(cell, y, glyph * cells, style)
    canvas.put(axis.left + axis.width, y, "›" * (one.latest + one.length > axis.end), MUTED)


def _machine(canvas: Canvas, top: int, tall: int, lane: list[_Timed], look: Look, axis: _Axis) -> None:
    canvas.put(axis.left, top + (tall - 1) // 2, "┈" * axis.width, MUTED)
    for sure in False, True:
        for one in sorted(lane, key=lambda one: one.task.start == look.focus):
            x, colour = one.task.start, pale(one.task.job)
            cell, cells = axis.span(one.latest if sure else one.earliest, one.earliest + one.length)
            for y in range(top, top + tall) if cells else ():
                canvas.put(cell, y, "█" * (cells - 1) + "▊" if sure else "░" * cells, colour)
            canvas.target(cell, top, cells, tall, Selection(x))
            text = look.mark(x)[0].strip() + look.name(x)
            text = (
                text
                if cell_len(text) < cells and sure
                else look.mark(x)[0].strip() or "›" * bool(look.lit(x))
            )
            if cells:
                canvas.put(cell, top + (tall - 1) // 2, text, f"{INK} on {colour}{look.lit(x)}")


def _load(
    canvas: Canvas, top: int, tall: int, resource: Resource, lane: list[_Timed], high: list[int], axis: _Axis
) -> None:
    """The greatest sure load within each cell, against the capacity."""
    assert resource.capacity is not None
    changes = sorted(
        change
        for one in lane
        if one.latest < one.earliest + one.length
        for change in ((one.latest, one.height), (one.earliest + one.length, -one.height))
    )
    loads, load = np.zeros(axis.width), 0
    for (time, change), (until, _) in pairwise(changes):
        load += change
        cell, cells = axis.span(time, until)
        within = slice(cell - axis.left, cell - axis.left + cells)
        loads[within] = np.maximum(loads[within], load)
    capacity = max(value_of(resource.capacity, high) or 0, 1)
    for row in range(tall):
        eighths = np.clip(np.ceil(8 * (loads * tall / capacity - row)), 0, 8).astype(np.int64).tolist()
        glyphs = ("┈" if row == tall - 1 else " ") + "▁▂▃▄▅▆▇█"
        canvas.put(axis.left, top + tall - 1 - row, "".join(glyphs[each] for each in eighths), MUTED)
    canvas.put(0, top + (tall - 1) // 2 + 1, f"of {capacity:,}" * (tall > 1), MUTED)
