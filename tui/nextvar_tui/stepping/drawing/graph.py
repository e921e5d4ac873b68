"""The constraint graph: a variable is its name, on the colour of its value once it has one."""

import re
import string
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len, set_cell_size

from nextvar.problem.instance import Integers
from nextvar.stepping.domains import AVAILABLE, JUST_REMOVED
from nextvar.stepping.graphs import Graph
from nextvar_tui.palette import ACCENT, BAD, MUTED
from nextvar_tui.stepping.drawing.canvas import Canvas, Look
from nextvar_tui.stepping.selection import Selection
from nextvar_tui.stepping.tints import chip, named

_DOTS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])  # of a braille cell
_CELLS_AN_EDGE = 11  # with fewer, they would be a haze
_MOST_CANDIDATES = 10

Runs = list[tuple[int, int, str]]


class _Layout(NamedTuple):
    centres: Integers  # [variable, 2] in cells
    edges: Runs | None  # None if there are too many


@lru_cache(maxsize=8)
def _layout(graph: Graph, width: int, height: int, wide: int, high: int) -> _Layout:
    """The best connected take the places nearest to their points, and the rest what is still free."""
    xs, ys = np.meshgrid(np.arange(wide // 2, width - (wide - 1) // 2), np.arange(height - high + 1))
    wanted = graph.points * np.array([np.ptp(xs), ys.max()]) + np.array([xs.min(), 0])
    taken, centres = np.zeros(xs.shape), np.zeros((len(wanted), 2), np.int64)
    for x in np.argsort(-np.bincount(graph.edges.ravel(), minlength=len(wanted)), kind="stable"):
        place = (taken + (xs - wanted[x, 0]) ** 2 + 4 * (ys - wanted[x, 1]) ** 2).argmin()
        centres[x] = column, row = xs.flat[place], ys.flat[place]
        taken += 1e6 * ((abs(xs - column) < wide) & (abs(ys - row) < high))
        taken += 30 * ((abs(xs - column) <= wide) & (abs(ys - row) <= high))
    few = len(graph.edges) * _CELLS_AN_EDGE <= width * height
    return _Layout(centres, _traced(centres[graph.edges], width, height) if few else None)


def _traced(ends: Integers, width: int, height: int) -> Runs:
    dots = np.zeros((height, width), np.int64)
    start, end = (ends * (2, 4) + (1, 2)).transpose(1, 0, 2)
    steps = abs(end - start).max(axis=1)[:, None] + 1e-9
    share = np.minimum(np.arange(steps.max(initial=0) + 1) / steps, 1)[..., None]
    x, y = (start[:, None] + share * (end - start)[:, None]).round().astype(np.int64).reshape(-1, 2).T
    np.bitwise_or.at(dots, (y // 4, x // 2), _DOTS[y % 4, x % 2])
    lines = ("".join(map(chr, row)) for row in np.where(dots, 0x2800 + dots, ord(" ")).tolist())
    return [(run.start(), y, run[0]) for y, line in enumerate(lines) for run in re.finditer(r"\S+", line)]


def _telling_parts(names: list[str]) -> list[str]:
    """x[12] as 12, where all are of one array: cut short, they would all read the same."""
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    stem = "".join(letters[0] for letters in shared).rstrip(string.digits)
    return [name.removeprefix(stem).replace("][", ",").strip("[]") or name for name in names]


def draw_graph(graph: Graph, look: Look, canvas: Canvas) -> list[str]:
    domains, count = look.domains, len(graph.points)
    names, instance = [look.name(x) for x in range(count)], look.domains.instance
    longest, most = max(map(cell_len, names)), int(instance.domain_size.max())
    digits = max(len(str(instance.low.min())), len(str(instance.high.max()))) if not instance.symbols else 1
    candidates = most * (1 + digits) - 1 if most <= _MOST_CANDIDATES else digits + 2
    sizes = [
        (max(longest, candidates), 2),
        (longest, 2),
        (longest + digits + 1, 1),
        (4 + digits, 1),
        (digits, 1),
    ]
    room = canvas.width * canvas.height / count
    wide, high = next(
        ((w, h) for w, h in sizes if (w + 1) * h * 2.6 <= room and w + 2 < canvas.width), sizes[-1]
    )
    if high == 1 and longest > wide - digits - 1:
        names = _telling_parts(names)
    layout = _layout(graph, canvas.width, canvas.height, min(wide + 2, canvas.width), high)
    for x, y, dots in layout.edges or ():
        canvas.put(x, y, dots, MUTED)
    own = graph.edges[(graph.edges == look.focus).any(axis=1)]
    to_blamed = own[np.isin(own, list(look.blamed)).any(axis=1)]
    lit = _traced(layout.centres[to_blamed if len(to_blamed) else own], canvas.width, canvas.height)
    for x, y, dots in lit:
        canvas.put(x, y, dots, f"bold {ACCENT}")
    for x, (column, row) in enumerate(layout.centres.tolist()):
        size, value = int(domains.sizes()[x]), int(domains.least[x])
        mark, style = look.mark(x)
        label = look.label(x, value) if size == 1 else "?"
        text = names[x]
        if high == 1:
            short = label[:digits]
            text = (
                set_cell_size(text, wide - digits - 1).rstrip() + f"={short}" * (size == 1)
                if wide > digits
                else short
                if size == 1
                else "○"
            )
        ink = chip(instance.label(x, value), value) if size == 1 else style or "bold"
        left = column - cell_len(text) // 2
        canvas.put(left, row, text, ink + look.lit(x))
        canvas.put(left - 1, row, mark.strip(), style)
        canvas.target(left - 1, row, cell_len(text) + 1, high, Selection(x))
        if high > 1 and size > 1 and wide >= candidates and most <= _MOST_CANDIDATES:
            _candidates(canvas, column, row + 1, x, look, digits)
        elif high > 1:
            below = label if size == 1 else f"{size:,} left" if wide >= len(f"{size:,} left") else f"({size})"
            below = set_cell_size(below, wide).rstrip()
            canvas.put(column - cell_len(below) // 2, row + 1, below, "" if size == 1 else MUTED)
    shown = (
        "a line is a constraint"
        if layout.edges is not None
        else f"of {len(graph.edges):,} lines, one variable's"
    )
    return [shown, *["× just removed"] * (high > 1)]


def _candidates(canvas: Canvas, centre: int, row: int, x: int, look: Look, digits: int) -> None:
    standings = look.domains.standings(x)
    left = centre - (len(standings) * (digits + 1) - 1) // 2
    canvas.put(left, row, " " * (len(standings) * (digits + 1) - 1))
    for place, (value, code, state) in enumerate(standings):
        text, style = ("×", f"bold {BAD}") if state == JUST_REMOVED else ("·", MUTED)
        if state >= AVAILABLE:
            label = look.domains.instance.label(x, value)
            text = str(value) if isinstance(label, bool) else look.label(x, value)[:digits]
            style = chip(label, value) if named(label) else ""
        canvas.put(left + place * (digits + 1), row, text.rjust(digits), style + look.lit(x, code))
        canvas.target(left + place * (digits + 1), row, digits + 1, 1, Selection(x, code))
