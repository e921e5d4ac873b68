"""Files that a crash or a full disk leaves whole."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec

from nextvar.errors import NextvarError


@contextmanager
def disk_errors(path: Path, action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NextvarError(f"{path}: cannot {action}: {error.strerror or error}") from None


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.part")


def write_atomically(path: Path, content: bytes, *, durable: bool = True) -> None:
    """Readers see the old content or the new, never a mixture. `durable` holds that through a power cut."""
    draft = draft_of(path)
    with disk_errors(path, "write"):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def write_new(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    """Write all of these files, or none if one would replace a file with other content."""
    with disk_errors(folder, "write"):
        if folder.is_file():
            raise NextvarError(f"{folder}: is a file, where a folder is needed")
        for name, content in files.items():
            if (folder / name).exists() and (folder / name).read_bytes() != content:
                raise NextvarError(
                    f"{folder / name}: exists already and is left alone; choose another folder"
                )
    for name, content in files.items():
        write_atomically(folder / name, content)
    return [folder / name for name in files]


def read_json[T](path: Path, kind: type[T]) -> T:
    with disk_errors(path, "read"):
        content = path.read_bytes()
    return _decode(content, kind, str(path))


def _decode[T](content: bytes, kind: type[T], place: str) -> T:
    try:
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, NextvarError) as error:
        raise NextvarError(f"{place}: damaged: {error}") from None


class Journal[T]:
    """Records appended a line at a time. A last line that a crash tore is dropped on opening."""

    def __init__(self, path: Path, kind: type[T]) -> None:
        self.path = path
        self.kind = kind

    def recover(self) -> list[T]:
        with disk_errors(self.path, "read"):
            content = self.path.read_bytes() if self.path.exists() else b""
        *lines, torn = content.split(b"\n")
        records = [_decode(line, self.kind, f"{self.path}, line {n}") for n, line in enumerate(lines, 1)]
        if torn:
            with disk_errors(self.path, "write"):
                os.truncate(self.path, len(content) - len(torn))
        return records

    def append(self, record: T) -> None:
        with disk_errors(self.path, "write"):
            self.path.parent.mkdir(exist_ok=True)
            with self.path.open("ab") as file:
                file.write(msgspec.json.encode(record) + b"\n")
