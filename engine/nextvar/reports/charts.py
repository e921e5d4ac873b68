"""Charts in characters, for the app and the command line. They stay legible in five rows, without colour."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, takewhile
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nextvar.reports.tables import one_line

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

BRAILLE = 0x2800
_DOT_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])  # [row, column] in a cell
_ROWS_A_TICK, _COLUMNS_A_TICK, _COLUMNS_A_MARK = 2, 9, 10
_ROUND = (1, 2, 5)
_SYMBOLS = {"line": "─", "points": "·", "level": "┄", "area": "⣿"}


class Canvas:
    """A rectangle of characters, each with a style that only the caller understands."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.cells = [[(" ", "")] * width for _ in range(height)]

    def write(self, column: int, row: int, text: str, style: str = "") -> None:
        """Whatever falls outside is dropped."""
        for place, character in enumerate(text, column):
            if 0 <= place < self.width and 0 <= row < self.height:
                self.cells[row][place] = character, style


@dataclass(frozen=True)
class Series:
    """A `level` is a dashed horizontal line at its one y. Later series are drawn over earlier ones."""

    name: str  # in the legend, unless empty
    x: Sequence[float]
    y: Sequence[float]
    colour: str = ""
    kind: Literal["line", "points", "level", "area"] = "line"
    mark: str = ""  # one character: each of the points, or along a line or level

    @cached_property
    def finite(self) -> tuple[Floats, Floats]:
        x, y = np.array(self.x, float), np.array(self.y, float)
        kept = np.isfinite(y)
        return x if self.kind == "level" else x[kept], y[kept]

    @property
    def entry(self) -> str:
        return f"{self.mark or _SYMBOLS[self.kind]} {one_line(self.name)}"


def abbreviated(number: float) -> str:
    """0.25, 41, 1.2k, 35M."""
    for size, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(number) >= size:
            return f"{number / size:.12g}{suffix}"
    return f"{number:.12g}"


def round_steps(least: float) -> Iterator[float]:
    """1, 2 and 5 times each power of ten, from this size up."""
    every = (digit * 10.0**power for power in count(math.floor(math.log10(least))) for digit in _ROUND)
    return (step for step in every if step >= least * (1 - 1e-9))


def _steps_within(low: float, high: float) -> list[float]:
    return list(takewhile(lambda step: step <= high * (1 + 1e-9), round_steps(low)))


def _multiples(low: float, high: float, step: float) -> list[float]:
    return [step * n for n in range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)]


class Axis(NamedTuple):
    """Its ends and its ticks are round numbers."""

    low: float
    high: float
    log: bool
    ticks: Sequence[float]

    @classmethod
    def around(cls, values: Floats, log: bool, most: int) -> Axis:
        """With at least two ticks, and otherwise at `most` this many."""
        low, high = (float(values.min()), float(values.max())) if len(values) else (1.0, 1.0)
        if high - low <= 1e-11 * abs(high):
            high = low + (abs(low) or 1)
        log, most = log and low > 0, max(most, 2)
        if log and high >= 4 * low:
            low, high = _steps_within(low / 3, low)[-1], next(round_steps(high))
            powers = _multiples(math.log10(low), math.log10(high), 1)
            coarse = ([10.0**power for power in powers if power % stride == 0] for stride in count(1))
            choices: Iterator[list[float]] = chain([_steps_within(low, high)], coarse)
        else:
            finest = next(round_steps(max((high - low) / 12, float((values % 1 == 0).all()))))
            low, high = finest * math.floor(low / finest + 1e-9), finest * math.ceil(high / finest - 1e-9)
            choices = (_multiples(low, high, step) for step in round_steps(finest))
        ticks = next(one for one in choices if len(one) <= most)
        return cls(low, high, log and low > 0, ticks if len(ticks) > 1 else [low, high])

    def dots(self, values: Sequence[float] | Floats, count: int) -> Floats:
        """Where these fall among so many dots."""
        at = np.asarray(values, float)
        if self.log:
            share = np.log(at / self.low) / math.log(self.high / self.low)
        else:
            share = (at - self.low) / (self.high - self.low)
        return np.asarray(share.clip(0, 1) * (count - 1))


def _joined(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Points at most one dot apart along the path through these."""
    along = np.concatenate([[0], np.maximum(abs(np.diff(x)), abs(np.diff(y))).cumsum()])
    steps = np.linspace(0, along[-1], int(along[-1]) + 2)
    return np.interp(steps, along, x), np.interp(steps, along, y)


def legend(every: Sequence[Series], width: int) -> list[list[Series]]:
    """The named series that have something to show, in lines whose entries fit two spaces apart."""
    lines: list[list[Series]] = []
    for series in every:
        if series.name and len(series.y):
            if not lines or len("  ".join(one.entry for one in (*lines[-1], series))) > width:
                lines.append([])
            lines[-1].append(series)
    return lines


class Plot(Canvas):
    """These series between two axes. A cell has two dots across and four up."""

    def __init__(
        self, every: Sequence[Series], width: int, height: int, logs: tuple[bool, bool], muted: str = ""
    ) -> None:
        super().__init__(width, height)
        drawn = [(series, x, y) for series in every for x, y in [series.finite] if len(y)]
        self.empty, self._rows = not drawn, height - 1
        if self.empty:
            return
        heights = [y for _, _, y in drawn] + [np.zeros(1) for one, _, _ in drawn if one.kind == "area"]
        self._up = Axis.around(np.concatenate(heights), logs[1], (self._rows + 1) // _ROWS_A_TICK)
        self._left = max(len(abbreviated(tick)) for tick in self._up.ticks) + 1
        self._columns = max(width - self._left, 1)
        across = np.concatenate([x for _, x, _ in drawn])
        self._across = Axis.around(across, logs[0], self._columns // _COLUMNS_A_TICK + 1)
        self._draw_axes(muted)
        paths = [(series, *self._draw(series, x, y)) for series, x, y in drawn]
        self._mark([path for path in paths if path[0].mark and path[0].kind != "points"])

    def _dots(self, x: Sequence[float] | Floats, y: Sequence[float] | Floats) -> tuple[Floats, Floats]:
        return self._across.dots(x, 2 * self._columns), 4 * self._rows - 1 - self._up.dots(y, 4 * self._rows)

    def cells_of(self, x: Sequence[float], y: Sequence[float]) -> tuple[Ints, Ints]:
        """The columns and rows of these points."""
        across, down = (np.rint(dots).astype(np.int64) for dots in self._dots(x, y))
        return self._left + across // 2, down // 4

    def _draw_axes(self, style: str) -> None:
        left, bottom = self._left, self._rows
        for row in range(bottom):
            self.write(left - 1, row, "│", style)
        self.write(left - 1, bottom, "└" + "─" * self._columns, style)
        columns, rows = self.cells_of(self._across.ticks, self._up.ticks)
        for tick, row in zip(self._up.ticks, rows.tolist(), strict=True):
            self.write(0, row, f"{abbreviated(tick)}┤".rjust(left), style)
        free = left
        for tick, column in zip(self._across.ticks, columns.tolist(), strict=True):
            text = abbreviated(tick)
            if (start := min(max(column - len(text) // 2, left), self.width - len(text))) >= free:
                self.write(start, bottom, text, style)
                free = start + len(text) + 1

    def _draw(self, series: Series, x: Floats, y: Floats) -> tuple[Ints, Ints]:
        """Returns the cells that it passes through, in order."""
        across, down = self._dots(x, y)
        if series.kind == "level":
            across, down = np.arange(0, 2 * self._columns, 2.0), np.full(self._columns, down[0])
        elif series.kind != "points":
            across, down = _joined(across, down)
        x_at, y_at = np.rint(across).astype(np.int64), np.rint(down).astype(np.int64)
        dots = np.zeros((4 * self._rows, 2 * self._columns), bool)
        dots[y_at, x_at] = True
        if series.kind == "area":
            dots = np.logical_or.accumulate(dots)
        bits = np.einsum("rycx,yx->rc", dots.reshape(self._rows, 4, self._columns, 2), _DOT_BITS)
        own, (rows, columns) = series.mark * (series.kind == "points"), bits.nonzero()
        for row, column, dotted in zip(rows.tolist(), columns.tolist(), bits[bits > 0].tolist(), strict=True):
            if self._left + column < self.width:
                self.cells[row][self._left + column] = own or chr(BRAILLE + dotted), series.colour
        return self._left + x_at // 2, y_at // 4

    def _mark(self, paths: Sequence[tuple[Series, Ints, Ints]]) -> None:
        """Each line ends in its mark. Several take turns to repeat theirs, so that none hides another."""
        marks: dict[tuple[int, int], Series] = {}
        for series, columns, rows in paths:
            column, row = int(columns[-1]), int(rows[-1])
            while (column, row) in marks:
                column -= 1
            marks[column, row] = series
        spacing = max(_COLUMNS_A_MARK, 2 * len(paths))
        for turn, (series, columns, rows) in enumerate(paths if len(paths) > 1 else ()):
            for column, first in zip(*np.unique(columns, return_index=True), strict=True):
                if (column - self._left) % spacing == turn * spacing // len(paths):
                    marks.setdefault((int(column), int(rows[first])), series)
        for (column, row), series in marks.items():
            self.write(column, row, series.mark, f"bold {series.colour}")
