"""Variables against values. Only the visible lines are drawn, so any instance is as quick as a small one."""

from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from nextvar.problem.instance import Instance
from nextvar_tui.palette import GOOD
from nextvar_tui.stepping.domain_rows import LEGEND, Layout, layout_of, values_line
from nextvar_tui.stepping.drawing.canvas import Look
from nextvar_tui.stepping.selection import Picked, Selection
from nextvar_tui.stepping.words import taken
from nextvar_tui.widgets.pane import entitle, hint_lines, strip_of
lazy from nextvar.stepping.scene import Scene


class DomainGrid(ScrollView, can_focus=True):
    DEFAULT_CLASSES = "pane"
    DEFAULT_CSS = "DomainGrid { overflow-x: hidden; overflow-y: auto; scrollbar-gutter: stable; }"

    def __init__(self) -> None:
        super().__init__()
        self._look: Look | None = None
        self._laid_out: tuple[Instance, Size, Layout] | None = None
        entitle(self, "Domains")

    def show(self, scene: Scene | None, look: Look | None) -> None:
        self._look = look
        after = f" after {taken(scene, scene.branch)}" if scene and scene.branch and not scene.at_end else ""
        entitle(self, f"Domains{after}", LEGEND)
        self.on_resize()

    def on_resize(self) -> None:
        self.refresh()
        if (look := self._look) is None:
            return
        instance, size = look.domains.instance, self.scrollable_content_region.size
        if self._laid_out is None or self._laid_out[:2] != (instance, size):
            self._laid_out = instance, size, layout_of(look.domains.naming, *size)
        layout = self._laid_out[2]
        self.virtual_size = Size(1, layout.rows)
        if look.focus is not None:
            row = look.focus % layout.rows
            self.scroll_to_region(Region(0, row, 1, 1), animate=False, force=True, immediate=True)

    def on_click(self, event: events.Click) -> None:
        if (look := self._look) and self._laid_out and (offset := event.get_content_offset(self)):
            layout, row, selection = self._laid_out[2], self.scroll_offset.y + offset.y, None
            column, cell = divmod(offset.x, layout.column)
            if row < layout.rows and (x := column * layout.rows + row) < len(layout.ranged):
                codes, cell = values_line(look, x, layout)[1], cell - layout.name - 2
                selection = Selection(x, codes[cell] if 0 <= cell < len(codes) else None)
            self.post_message(Picked(selection))

    def line(self, row: int) -> Text:
        if (look := self._look) is None or self._laid_out is None:
            hint = hint_lines(self, "Each variable's values show here.")
            return hint[row] if row < len(hint) else Text()
        layout, line = self._laid_out[2], Text()
        for column, x in enumerate(range(row, len(layout.ranged), layout.rows) if row < layout.rows else ()):
            line.pad_right(column * layout.column - line.cell_len)
            mark, style = look.mark(x)
            mark, style = ("=", GOOD) if mark == " " and look.domains.assigned[x] else (mark, style)
            name = Text(look.name(x), (style + look.lit(x)).strip())
            name.truncate(layout.name, overflow="ellipsis", pad=True)
            line.append_text(Text.assemble(name, (f" {mark}", style), values_line(look, x, layout)[0]))
        return line

    def render_line(self, y: int) -> Strip:
        return strip_of(self, self.line(self.scroll_offset.y + y), self.scrollable_content_region.width)
