"""What a policy does, in words."""

import re
import textwrap
from collections.abc import Callable

from textual.screen import Screen

import nextvar
from nextvar.policies.policy import Policy
from nextvar.reports.tables import one_line
from nextvar_tui import workers
from nextvar_tui.dialogs.base import Notice

_FILLED = 100  # columns, as the engine wraps it
_FRAME = 5  # columns of border, padding and scroll bar
_TERM = re.compile(r" +\S.*  +")  # before its definition, which is the last column


class Explanation(Notice):
    KEYS = "↑↓ scroll · esc close"


def rewrapped(text: str, width: int) -> str:
    """Paragraphs and definitions that were filled to a greater width, filled to this one."""
    whole: list[str] = []
    before = ""
    for line in map(one_line, text.splitlines()):
        indented_further = line.startswith("   ") or not (line.startswith(" ") or before.startswith(" "))
        if line and indented_further and len(before) + 1 + len(line.split()[0]) > _FILLED:
            whole[-1] += f" {line.strip()}"
        else:
            whole.append(line)
        before = line
    hangs = (min(found.end(), width // 2) if (found := _TERM.match(line)) else 0 for line in whole)
    return "\n".join(
        textwrap.fill(line, width, subsequent_indent=" " * hang, break_on_hyphens=False)
        for line, hang in zip(whole, hangs, strict=True)
    )


def explain_policy(screen: Screen[None], name: str, policy: Callable[[], Policy]) -> None:
    width = max(min(screen.size.width - _FRAME, _FILLED), 20)

    def show(text: str) -> None:
        if screen.is_active:
            screen.app.push_screen(Explanation(f"What {name} does", text))

    workers.background(screen, lambda: rewrapped(nextvar.explain(policy()), width), show)
