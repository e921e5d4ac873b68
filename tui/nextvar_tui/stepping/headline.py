"""The line above Step's panes: what has just happened, and what the search has cost."""

from rich.text import Text

from nextvar_tui.palette import ACCENT, MUTED
from nextvar_tui.stepping.walker import Walker
from nextvar_tui.stepping.words import costs, headline
from nextvar_tui.widgets.pane import Pane
lazy from nextvar.stepping.scene import Scene


class Headline(Pane):
    DEFAULT_CLASSES = ""
    DEFAULT_CSS = "Headline { height: 1; padding: 0 1; }"
    _parts = Text(), ""

    def show(self, scene: Scene | None, walker: Walker, pace: str, compiling: str | None) -> None:
        """`pace` is empty unless the search is playing."""
        if walker.busy and compiling:
            left = Text(f"Compiling the solver, once: {compiling}", MUTED)
        elif scene is None:
            left = Text(
                "Getting ready…" if walker.busy else "Choose an ordering with p, or an instance on 4.", MUTED
            )
        elif walker.travelling:
            left = Text("» Searching; space stops.", f"bold {ACCENT}")
        else:
            left = Text.assemble(headline(scene), (f"  ▶ {pace}" if pace else "", MUTED))
        if (parts := (left, costs(scene) if scene else "")) != self._parts:
            self._parts = parts
            self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        left, right = self._parts[0].copy(), self._parts[1]
        left.truncate(max(width - len(right) - 1, 1), overflow="ellipsis", pad=True)
        return [Text.assemble(left, " ", (right, MUTED))]
