"""What compiled code may call. These are only names until something has to be compiled."""

import functools
import pkgutil
from collections.abc import Callable
from typing import Any, cast


def backend(path: str) -> Any:
    """By module:name. The backend builds on this package, and importing it imports Numba."""
    return pkgutil.resolve_name(f"{__package__}.backend.{path}")


class Helper:
    """A function that is compiled into its callers. Python may call it too, if it is plain arithmetic."""

    def __init__(self, function: Callable[..., Any], inlined: bool) -> None:
        self.function, self.inlined = function, inlined

    def __call__(self, *arguments: object) -> Any:
        return self.function(*arguments)

    @functools.cached_property
    def _numba_type_(self) -> Any:
        return backend("building:helper_type")(self)


def inline[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    return cast("Callable[P, R]", Helper(function, inlined=True))


def subroutine[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """For a long helper with many callers: LLVM decides whether to copy it into them."""
    return cast("Callable[P, R]", Helper(function, inlined=False))


class Operation:
    """A Numba intrinsic, by its path in the `backend`."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __call__(self, *arguments: object) -> Any:
        raise TypeError(f"only compiled code can call {self.path}")

    @functools.cached_property
    def _numba_type_(self) -> Any:
        return backend("building:function_type")(backend(self.path))
