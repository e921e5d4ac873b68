"""What the app remembers from one start to the next."""

from contextlib import suppress
from pathlib import Path

import msgspec
import platformdirs

from nextvar.errors import NextvarError
from nextvar.execution.storage import read_json, write_atomically
from nextvar_tui.training.pace import PACES


def _file() -> Path:
    return platformdirs.user_config_path("nextvar") / "preferences.json"


class Preferences(msgspec.Struct):
    """A convenience: a file that cannot be read or written costs the defaults and nothing more."""

    theme: str = "textual-dark"
    pace: str = "watch"

    def __post_init__(self) -> None:
        if self.pace not in PACES:
            raise ValueError(f"no pace is called {self.pace}")

    @classmethod
    def load(cls) -> Preferences:
        try:
            return read_json(_file(), cls)
        except NextvarError:
            return cls()

    def save(self) -> None:
        with suppress(NextvarError):
            write_atomically(_file(), msgspec.json.encode(self), durable=False)
