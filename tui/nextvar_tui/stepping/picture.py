"""The pane that draws the problem."""

from rich.cells import cell_len
from textual import events

from nextvar_tui.stepping.drawing.canvas import Canvas, Look
from nextvar_tui.stepping.drawing.easel import Easel
from nextvar_tui.stepping.selection import Picked
from nextvar_tui.widgets.pane import entitle
lazy from nextvar.stepping.figures import Board, Figure, Grid, Schedule
lazy from nextvar_tui.stepping.drawing import board, gantt, graph, grid


def drawn(figure: Figure, look: Look, canvas: Canvas) -> tuple[str, list[str]]:
    """Its title, and what its caption should say, the most needed first."""
    match figure:
        case Board(name):
            return f"Board {name}".rstrip(), board.draw_board(figure, look, canvas)
        case Grid(name):
            return "Variables" if figure.wrapped else f"Grid {name}", grid.draw_grid(figure, look, canvas)
        case Schedule():
            return "Schedule", gantt.draw_gantt(figure, look, canvas)
    return "Graph", graph.draw_graph(figure, look, canvas)


class Picture(Easel):
    def __init__(self) -> None:
        super().__init__("The problem is drawn here.")
        self._shown: tuple[Figure, Look] | None = None
        entitle(self, "Problem")

    def show(self, shown: tuple[Figure, Look] | None) -> None:
        self._shown = shown
        self.redraw()

    def draw(self, canvas: Canvas) -> bool:
        if self._shown is None:
            return False
        title, caption = drawn(*self._shown, canvas)
        while len(caption) > 1 and cell_len("  ".join(caption)) > canvas.width - 4:
            caption.pop()
        entitle(self, f"{title} · d other · z zoom", "  ".join(caption))
        return True

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self.post_message(Picked(self.canvas.at(*offset)))
