"""Messages on standard error."""

import sys
from contextlib import suppress

from nextvar.errors import Option
lazy from nextvar.reports.tables import one_line

BAD_INPUT = 2
_FLAGS = {"orders": "order", "actions": "action", "features": "feature", "load_plugin": "plugin"}


def flag(option: Option) -> str:
    name = _FLAGS.get(option.name, option.name.replace("_", "-"))
    if option.value is False:
        return f"--no-{name}"
    return f"--{name}" if option.value is None or option.value is True else f"--{name} {option.value}"


def say(message: str) -> None:
    with suppress(OSError):  # a closed terminal must not end a run before it has saved its work
        print(*map(one_line, message.split("\n")), sep="\n", file=sys.stderr, flush=True)


def complain(message: str) -> None:
    say(f"nextvar: {message}")
