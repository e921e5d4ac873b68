"""How objects show themselves in a notebook."""

from collections.abc import Iterable
from decimal import Decimal
from itertools import islice
lazy from html import escape

_LISTED, _WIDTH = 12, 400


def number(value: int) -> str:
    """A count may have more digits than `str` takes."""
    return f"{value:,}" if abs(value) < 10**18 else f"{Decimal(value):.3e}"


def abridged(items: Iterable[str], count: int, most: int = _LISTED) -> str:
    shown = ", ".join(islice(items, most))
    return shown[:_WIDTH] + ("..." if len(shown) > _WIDTH else ", ..." * (count > most))


def html_table(caption: str, rows: Iterable[tuple[str, str]]) -> str:
    """Notebooks read $ as the start of a formula, except in an element of this class."""
    cells = "".join(
        f'<tr><th>{escape(name)}</th><td style="text-align: left">{escape(text)}</td></tr>'
        for name, text in rows
    )
    return f'<table class="tex2jax_ignore mathjax_ignore"><caption>{escape(caption)}</caption>{cells}</table>'
