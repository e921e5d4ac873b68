"""Plain text, laid out for a terminal."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from nextvar.reports.tables import one_line

_WIDTH = 100
Blocks = Iterator[str]  # to be set apart by blank lines


def paragraph(text: str, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        one_line(text), _WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )


def defined(title: str, terms: Mapping[str, str]) -> str:
    width = max(map(len, terms))
    entries = (
        paragraph(text, f"  {one_line(term):{width}}  ", " " * (width + 4)) for term, text in terms.items()
    )
    return "\n".join([f"{title}:", *entries])


def table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, cells)) for cells in zip(headers, *rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in (headers, *rows))
    return "\n".join(f"  {one_line(line)}" for line in lines)
