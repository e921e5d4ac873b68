"""Finding the instance files among paths that a user gives."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from nextvar.errors import NextvarError
from nextvar.formats import source
from nextvar.formats.source import Format
lazy from nextvar.formats.reading import read
lazy from nextvar.problem.instance import Instance


def find(paths: Iterable[str | PathLike[str]]) -> tuple[list[Path], list[str]]:
    """The files to read, with folders expanded in sorted order, and a note for each thing passed over."""
    files: list[Path] = []
    notes: list[str] = []
    for given in paths:
        if given == "":  # as from an unset shell variable; it would mean the whole current folder
            raise NextvarError("an empty path names no file or folder")
        path = Path(given)
        try:
            path.stat()
            found = list(_walk(path, notes, set())) if path.is_dir() else [path]
        except FileNotFoundError:
            raise NextvarError(f"{path}: no such file or folder") from None
        except OSError as error:
            raise NextvarError(f"{error.filename}: cannot be read: {error.strerror}") from None
        if not found:
            raise NextvarError(f"{path}: the folder holds no instance files")
        files += found
    return files, notes


def holds_graph(paths: Iterable[str | PathLike[str]]) -> bool:
    """Whether any of these files, or of those in these folders, needs a number of colours."""
    return any(_format_of(path) in (Format.DIMACS, Format.BINARY_DIMACS) for path in find(paths)[0])


def _format_of(path: Path) -> Format | None:
    """None for a file that cannot be looked into, whose reading will say why."""
    try:
        return source.recognise(source.load(path, source.HEAD_BYTES)) if path.is_file() else None
    except NextvarError:
        return None


def refuse_other_kinds(path: Path) -> None:
    """Raise the reader's own error for a file that does not begin as an instance. Others are not read."""
    if _format_of(path) in (None, Format.UNKNOWN, Format.OTHER_XML):
        read(path)


def distinct(instances: Iterable[Instance]) -> tuple[list[Instance], list[str]]:
    """The first of each set of identical instances, in order, and a note for each one left out."""
    firsts: dict[str, Instance] = {}
    notes = []
    for instance in instances:
        if instance.digest in firsts:
            notes.append(f"{instance.name}: left out, identical to {firsts[instance.digest].name}")
        else:
            firsts[instance.digest] = instance
    return list(firsts.values()), notes


def _walk(folder: Path, notes: list[str], visited: set[Path]) -> Iterator[Path]:
    visited.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            if _may_be_instance(path):
                yield path
            else:
                notes.append(f"{path}: passed over, not an instance file")
        elif path.name.startswith("."):
            notes.append(f"{path}: passed over, a hidden folder")
        elif path.resolve() in visited:
            notes.append(f"{path}: passed over, a link to a folder already read")
        else:
            yield from _walk(path, notes, visited)


def _may_be_instance(path: Path) -> bool:
    """False only for what is plainly something else, so that a broken instance is reported when read."""
    named_as_one = source.has_instance_suffix(path) and not path.name.startswith(".")
    if not path.is_file():
        return named_as_one and not path.exists()  # a dangling link; reading a pipe would never end
    try:
        kind = source.recognise(source.load(path, source.HEAD_BYTES))
    except NextvarError:
        return True
    return named_as_one if kind is Format.UNKNOWN else kind is not Format.OTHER_XML
