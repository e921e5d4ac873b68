"""Machine code on disk and in memory. Loading it needs llvmlite alone.

A variant of a piece is one object file behind its checksum. Whatever is wrong with the cache, the cost is
a compilation.
"""

import contextlib
import ctypes
import functools
import hashlib
import os
import re
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs
lazy from llvmlite import binding

BOUNDS_CHECKS = os.environ.get("NUMBA_BOUNDSCHECK", "0") != "0"
FAULT = "nextvar_fault"  # what code with bounds checks calls when one fails
_DAY = 86_400
_UNUSED = 30 * _DAY
# Nothing else in the cache's root is ever deleted. The first release named its folders by layer.
_OUR_FOLDERS = re.compile(r"(kernel|compiler|search|orderings|policies|learners)-[0-9a-f]{16}")
_CHECKSUM = 32

_loaded: dict[str, int] = {}


def load(name: str, identity: str, build: Callable[[str], bytes]) -> int:
    """The address of the function with this identity. `build` makes an object file that defines a symbol."""
    symbol = f"{name}_{hashlib.sha256(identity.encode()).hexdigest()[:20]}"
    if symbol not in _loaded:
        path = folder() / f"{symbol}.o"
        code = _read(path)
        if code is None:
            code = build(symbol)
            _write(path, code)
        engine = _engine()
        engine.add_object_file(binding.ObjectFileRef.from_data(code))
        engine.finalize_object()
        _loaded[symbol] = engine.get_function_address(symbol)
    return _loaded[symbol]


def _checksum(path: Path, code: bytes) -> bytes:
    """It covers the name too, so that a file put in another's place is not believed."""
    return hashlib.sha256(f"{path.parent.name}/{path.name}".encode() + code).digest()


def _read(path: Path) -> bytes | None:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        if path.stat().st_mtime < time.time() - _DAY:
            path.touch()
    code = content[_CHECKSUM:]
    return code if content[:_CHECKSUM] == _checksum(path, code) else None


def _write(path: Path, code: bytes) -> None:
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        part = path.with_suffix(f".{os.getpid()}")
        part.write_bytes(_checksum(path, code) + code)
        part.replace(path)
        _prune(path.parent)


@functools.cache
def _prune(own: Path) -> None:
    """Delete the pieces, and the folders of other versions or machines, that have long gone unused."""
    cut = time.time() - _UNUSED
    for piece in own.iterdir():
        if piece.stat().st_mtime < cut:
            piece.unlink()
    for other in own.parent.iterdir():
        if _OUR_FOLDERS.fullmatch(other.name) and all(p.stat().st_mtime < cut for p in other.rglob("*")):
            shutil.rmtree(other, ignore_errors=True)


@functools.cache
def folder() -> Path:
    """One for each processor, since homes are shared, and for each version of this package."""
    digest = hashlib.sha256(f"{sys.platform} {_processor()} {BOUNDS_CHECKS}".encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    root = os.environ.get("NEXTVAR_CACHE") or platformdirs.user_cache_dir("nextvar")
    return Path(root, f"kernel-{digest.hexdigest()[:16]}")


def _processor() -> tuple[str, str]:
    return binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()


def target_machine() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    cpu, features = _processor()
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(cpu, features, opt=3, codemodel="jitdefault", jit=True)


@ctypes.CFUNCTYPE(None, ctypes.c_char_p)  # type: ignore[untyped-decorator]
def _fault(piece: bytes) -> None:
    raise IndexError(f"an index is out of bounds in {piece.decode()}")


@functools.cache
def _engine() -> Any:
    binding.add_symbol(FAULT, ctypes.cast(_fault, ctypes.c_void_p).value)
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), target_machine())
    return engine
