"""The errors that users are meant to read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from nextvar.control import Cancelled, TimeUp


class Option(NamedTuple):
    """An option that a message mentions, by its Python keyword. Each interface spells it in its own way."""

    name: str
    value: object = None  # None: the option itself, whatever its value


Spelling = Callable[[Option], str]


def keyword(option: Option) -> str:
    return option.name if option.value is None else f"{option.name}={option.value!r}"


_spellings: list[Spelling] = [keyword]


@contextmanager
def spelling(spell: Spelling) -> Iterator[None]:
    """Spell options like this in every thread: also in the messages that a run passes on as text."""
    _spellings.append(spell)
    try:
        yield
    finally:
        _spellings.pop()


class NextvarError(Exception):
    """Bad input or options. The message, given in parts, names the file, the place and the cause.

    `field` is the keyword or learner's parameter at fault; by default, the first option mentioned.
    """

    def __init__(self, *parts: str | Option, field: str | None = None) -> None:
        super().__init__(*parts)
        self.field = field or next((part.name for part in parts if isinstance(part, Option)), None)

    def spelled(self, spell: Spelling) -> str:
        return "".join(spell(part) if isinstance(part, Option) else str(part) for part in self.args)

    def __str__(self) -> str:
        return self.spelled(_spellings[-1])

    def at(self, place: object) -> NextvarError:
        """The same error, as one of this file."""
        kind = Unsupported if isinstance(self, Unsupported) else NextvarError
        return kind(f"{place}: ", *self.args, field=self.field)


class PluginError(NextvarError):
    """A fault in a user's plug-in, which the next instance would meet too."""


class BadInstance(NextvarError):
    """One instance cannot be read or solved. A batch reports it, and goes on with the rest."""


class Unsupported(BadInstance):
    """An instance that may be well formed, but uses something that nextvar does not read or solve."""


class NextvarWarning(UserWarning):
    """Input that was accepted after a change that the user should know about."""


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """An error in this block that names no field is this one's fault."""
    try:
        yield
    except NextvarError as error:
        error.field = error.field or field
        raise


@contextmanager
def containing(name: str, path: object = None) -> Iterator[None]:
    """Any failure of the work on this instance becomes `BadInstance`, under its name, not its `path`."""
    try:
        yield
    except Cancelled, TimeUp, PluginError:
        raise
    except NextvarError as error:
        message, place = str(error), str(path or name)
        if message.startswith(place):
            message = name + message.removeprefix(place)
        elif name:
            message = f"{name}: {message}"
        raise (Unsupported if isinstance(error, Unsupported) else BadInstance)(
            message, field=error.field
        ) from None
    except MemoryError:
        raise BadInstance(f"{name}: there is not enough memory for it") from None
    except Exception as error:
        raise BadInstance(f"{name}: internal error: {type(error).__name__}: {error}") from error
