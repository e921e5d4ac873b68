"""Tables and reports on standard output."""

import shutil
import sys
import textwrap

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from nextvar.reports.tables import Table, one_line
lazy from nextvar.reports.plots import draw_cactus, draw_scatter
lazy from nextvar.reports.report import Report

_GAP = "  "


def _bold(line: str) -> None:
    """Wrapped between words in a terminal, and one line for a program that reads it."""
    Console(soft_wrap=not sys.stdout.isatty()).print(Text(one_line(line), style="bold"))


def _paragraph(text: str, first: str = "") -> None:
    width = min(shutil.get_terminal_size((110, 24)).columns, 110)
    wrapper = textwrap.TextWrapper(
        width, first, " " * len(first), break_long_words=False, break_on_hyphens=False
    )
    print(wrapper.fill(one_line(text)))


def print_table(table: Table) -> None:
    """A row is always one line, however narrow the terminal: a figure cut short would mislead."""
    rows = table.text_rows()
    widths = [max(map(cell_len, cells)) for cells in zip(table.headers, *rows, strict=True)]

    def line(cells: list[str]) -> str:
        padded = (
            cell + " " * (width - cell_len(cell)) if column.kind == "text" else cell.rjust(width)
            for cell, width, column in zip(cells, widths, table.columns, strict=True)
        )
        return _GAP.join(padded).rstrip()

    if table.title:
        _bold(table.title)
    print(line(table.headers), _GAP.join("-" * width for width in widths), *map(line, rows), sep="\n")
    for note in table.notes:
        _paragraph(note)


def print_report(report: Report) -> None:
    print(f"Solver: {report.solver}\n")
    for table in report.tables:
        if not table.detail:
            print_table(table)
            print()
    if report.assumptions:
        _bold("Our assumptions, where the paper is silent")
        for assumption in report.assumptions:
            _paragraph(assumption, "- ")
        print()
    else:
        for costs in report.costs[1:] or report.costs:
            print(draw_cactus(report.cactus(costs)), end="\n\n")
            if scatter := report.scatter(costs):
                print(draw_scatter(scatter), end="\n\n")
    for note in report.notes:
        _paragraph(note, "Note: ")
    for problem in report.problems:
        _paragraph(problem, "Left out: ")
    _bold(f"Verdict: {report.verdict}")
