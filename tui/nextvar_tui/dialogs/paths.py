"""Typing a path, with its completions."""

import os
from pathlib import Path

from textual.suggester import Suggester

from nextvar_tui.dialogs.picker import SHOWN, Pick, Picker


def expanded(text: str) -> str:
    return os.path.expanduser(text)  # noqa: PTH111 (Path's raises on an unknown user)


def completions(text: str) -> list[str]:
    """The paths that begin with this text, as they would be typed. A folder's ends in a separator."""
    start = os.path.basename(text)  # noqa: PTH119 (Path drops a trailing separator)
    folder = text.removesuffix(start)
    try:
        with os.scandir(expanded(folder) or os.curdir) as entries:
            return sorted(
                folder + entry.name + os.sep * entry.is_dir()
                for entry in entries
                if entry.name.startswith(start) and (start or not entry.name.startswith("."))
            )
    except OSError, ValueError:
        return []


class PathSuggester(Suggester):
    """For a form's field: → accepts it."""

    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)

    async def get_suggestion(self, value: str) -> str | None:
        return next(iter(completions(value)), None)


class PathPicker(Picker[Path]):
    """Enter chooses a path of the kind wanted. Where that is a file, it goes inside a folder."""

    KEYS = "type a path · tab complete · ↑↓ · enter open · esc cancel"
    NOTHING = "No file or folder begins so."

    def __init__(self, title: str, folder: bool | None) -> None:
        """`folder` is None where either kind will do."""
        super().__init__(title, f"a path, from {Path.cwd()}", ())
        self._folder = folder

    def matches(self, text: str) -> list[Pick[Path]]:
        found = [name for name in completions(text) if name.endswith(os.sep) or not self._folder]
        picks = [Pick(Path(expanded(name)), name) for name in found[:SHOWN]]
        if self._folder is not False and os.path.isdir(expanded(text) or os.curdir):  # noqa: PTH112 (is_dir may raise)
            here = Path(expanded(text))
            return [
                Pick(here, text or os.curdir + os.sep, "this folder"),
                *(p for p in picks if p.value != here),
            ]
        return picks

    def choose(self, pick: Pick[Path]) -> None:
        if pick.name.endswith(os.sep) and self._folder is False:
            self.action_complete()
        else:
            super().choose(pick)
