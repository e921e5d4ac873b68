"""State that Python and compiled code share, passed as one pointer.

A `Struct` declares its fields as annotations: numbers, arrays, other structs, routines and lists of
routines. Python sees NumPy arrays and compiled code sees spans, over the same memory. Only Python may
rebind anything but a plain number, and never during a compiled call.

Compiled code follows pointers unchecked, so a struct has no address until every one of them is set.
"""

import ctypes
import functools
import math
from annotationlib import Format, get_annotations
from collections.abc import Callable
from typing import (
    Annotated,
    Any,
    ClassVar,
    NamedTuple,
    Protocol,
    Self,
    cast,
    get_args,
    get_origin,
)

import numpy as np
from numpy.typing import NDArray

from nextvar.compiler.dialect import Operation

Constant = Annotated[int, "constant"]  # compiled code only reads it; a piece may pin its value
Bytes = Annotated[NDArray[np.uint8], np.uint8, 1]
Ints = Annotated[NDArray[np.int32], np.int32, 1]
Longs = Annotated[NDArray[np.int64], np.int64, 1]
Singles = Annotated[NDArray[np.float32], np.float32, 1]
Floats = Annotated[NDArray[np.float64], np.float64, 1]
ByteRows = Annotated[NDArray[np.uint8], np.uint8, 2]
IntRows = Annotated[NDArray[np.int32], np.int32, 2]
LongRows = Annotated[NDArray[np.int64], np.int64, 2]
FloatRows = Annotated[NDArray[np.float64], np.float64, 2]

Signature = tuple[str, ...]  # the names of the arguments' types, then the result's
_LINE = 64  # arrays start on a cache line, which vector loads like
_C_TYPES = {"int": ctypes.c_int64, "float": ctypes.c_double, "None": None}


class WiringError(TypeError):
    """A mistake in putting structs and pieces together, which compiled code would have crashed on."""


def signature_of(*hints: Any) -> Signature:
    names = (getattr(hint, "__name__", None) or getattr(hint, "__forward_arg__", str(hint)) for hint in hints)
    return tuple("None" if name == "NoneType" else name for name in names)


@functools.cache
def c_function(code: int, signature: Signature, keeps_gil: bool = False) -> Any:
    *arguments, result = (_C_TYPES.get(name, ctypes.c_void_p) for name in signature)
    prototype = ctypes.PYFUNCTYPE if keeps_gil else ctypes.CFUNCTYPE
    return prototype(result, *cast("list[Any]", arguments))(code)


def passed(arguments: tuple[Any, ...], signature: Signature) -> list[Any]:
    """The arguments of a call from Python, as C takes them."""
    words = []
    for argument, name in zip(arguments, signature[:-1], strict=True):
        if name not in _C_TYPES and type(argument).__name__ != name:
            raise WiringError(f"the piece takes a {name}, not a {type(argument).__name__}")
        words.append(argument if name in _C_TYPES else argument.address)
    return words


class Routine[**P, R]:
    """Machine code with the struct that it owns, if any, which it gets as one more argument."""

    __slots__ = ("code", "signature", "state")

    def __init__(self, code: int, signature: Signature, state: Struct | None = None) -> None:
        self.code, self.signature, self.state = code, signature, state

    def words(self, expected: Signature) -> tuple[int, int]:
        if self.signature != expected:
            raise WiringError(f"a routine of {self.signature} where one of {expected} belongs")
        return self.code, self.state.address if self.state else 0

    def __call__(self, *arguments: P.args, **_: P.kwargs) -> R:
        *taken, result = self.signature
        function = c_function(self.code, (*taken, "Struct", result))
        return cast("R", function(*passed(arguments, self.signature), self.state and self.state.address))


class _Call(Protocol):
    def __call__[**P, R](self, routine: Callable[P, R], /, *arguments: P.args, **_: P.kwargs) -> R: ...


call = cast("_Call", Operation("structs:call"))  # how compiled code calls a routine


class Field(NamedTuple):
    slot: int  # its first word in the header
    form: str  # number, constant, array, struct, routine or routines
    kind: Any  # int, float or bool; a dtype; a Struct class; a Signature
    ndim: int = 0


_WORDS = {"array": 3, "routine": 2, "routines": 2}  # address, rows, columns; code, state; address, length


def _field(slot: int, hint: Any) -> Field:
    origin, parts = get_origin(hint), get_args(hint)
    if hint == Constant:
        return Field(slot, "constant", int)
    if origin is Annotated:
        return Field(slot, "array", np.dtype(parts[1]), parts[2])
    if origin is Routine:
        return Field(slot, "routine", signature_of(*parts[0], parts[1]))
    if origin is list:
        return _field(slot, parts[0])._replace(form="routines")
    return Field(slot, "struct" if issubclass(hint, Struct) else "number", hint)


class Struct:
    """Numbers start at zero. A `shared` struct is never written once it is made, so copies share it."""

    fields: ClassVar[dict[str, Field]]
    _shared: ClassVar[bool]
    _header: ClassVar[Any]
    _pointers: ClassVar[frozenset[str]]

    def __init_subclass__(cls, shared: bool = False) -> None:
        cls.fields, cls._shared, slot = {}, shared, 0
        # A routine may take the struct that holds it, whose name is not yet bound.
        for name, hint in get_annotations(cls, format=Format.FORWARDREF).items():
            field = cls.fields[name] = _field(slot, hint)
            setattr(cls, name, _accessor(name, field))
            slot += _WORDS.get(field.form, 1)
        cls._header = ctypes.c_int64 * max(slot, 1)
        cls._pointers = frozenset(n for n, f in cls.fields.items() if f.form not in ("number", "constant"))

    def __init__(self, **values: object) -> None:
        self._words = self._header()
        self._unset = set(self._pointers)
        self._bound: dict[str, Any] = {}  # keeps alive whatever the header points to
        self._owned: dict[str, tuple[NDArray[np.uint8], int, tuple[int, ...]]] = {}
        for name, value in values.items():
            if name not in self.fields:
                raise WiringError(f"{type(self).__name__} has no field {name}")
            setattr(self, name, value)

    @property
    def address(self) -> int:
        if self._unset:
            raise WiringError(f"{type(self).__name__} lacks {', '.join(sorted(self._unset))}")
        return ctypes.addressof(self._words)

    def allocate(self, **shapes: int | tuple[int, ...]) -> Self:
        """Give these arrays zeroed memory of their own, in one block. Untouched pages cost nothing."""
        places, end = [], 0
        for name, size in shapes.items():
            field = self.fields[name]
            shape = size if isinstance(size, tuple) else (size,) * field.ndim
            places.append((name, field.slot, end, shape))
            end += (math.prod(shape) * field.kind.itemsize + _LINE - 1) & -_LINE
        block = np.zeros(end + _LINE, np.uint8)
        base = ctypes.addressof(ctypes.c_char.from_buffer(block.data))
        padding = -base % _LINE
        for name, slot, start, shape in places:
            self._words[slot : slot + 3] = base + padding + start, shape[0], shape[-1]
            self._owned[name] = block, padding + start, shape
            self._bound.pop(name, None)
        self._unset.difference_update(shapes)
        return self

    def allocate_each(self, length: int, *names: str) -> Self:
        return self.allocate(**dict.fromkeys(names, length))

    def extend(self, length: int, *names: str) -> None:
        """Make these arrays at least this long, and keep what they hold."""
        short = {name: array for name in names if len(array := getattr(self, name)) < length}
        self.allocate(**{name: (length, *array.shape[1:]) for name, array in short.items()})
        for name, array in short.items():
            kept = array[: self.in_use().get(name)]
            getattr(self, name)[: len(kept)] = kept

    def in_use(self) -> dict[str, int]:
        """For arrays that are mostly spare room, the length that matters. A copy has zeros after it."""
        return {}

    def copy(self, twins: dict[int, Any] | None = None) -> Self:
        """An independent twin of it and of all that it leads to. Assigned arrays are shared.

        Pass the same `twins` to copy several structs that lead to the same ones.
        """
        twins = {} if twins is None else twins
        if self._shared or id(self) in twins:
            return cast("Self", twins.get(id(self), self))
        twin = twins[id(self)] = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        Struct.__init__(twin)
        twin._words[:], twin._unset, twin._bound = self._words, set(self._unset), dict(self._bound)
        twin.allocate(**{name: place[2] for name, place in self._owned.items()})
        lengths = self.in_use()
        for name in self._owned:
            used = slice(lengths.get(name))
            getattr(twin, name)[used] = getattr(self, name)[used]
        for name, value in self._bound.items():
            if self.fields[name].form != "array":
                setattr(twin, name, _copied(value, twins))
        return twin


def _copied(value: Any, twins: dict[int, Any]) -> Any:
    if isinstance(value, Routine):
        return Routine(value.code, value.signature, value.state and value.state.copy(twins))
    return value.copy(twins) if isinstance(value, Struct) else [_copied(one, twins) for one in value]


def _accessor(name: str, field: Field) -> property:
    slot, form, kind = field[:3]

    def read(self: Struct) -> Any:
        if name not in self._bound:
            if form != "array":
                raise WiringError(f"{type(self).__name__} lacks {name}")
            block, start, shape = self._owned.get(name, (None, 0, (0,) * field.ndim))
            self._bound[name] = np.ndarray(shape, kind, block, start)
        return self._bound[name]

    def bind(self: Struct, value: Any) -> None:
        words: tuple[int, ...]
        if form == "array":
            value = np.ascontiguousarray(value, kind)
            words = value.ctypes.data, value.shape[0], value.shape[-1]
            self._owned.pop(name, None)
        elif form == "struct":
            if type(value) is not kind:
                raise WiringError(f"{name} must be a {kind.__name__}")
            words = (value.address,)
        elif form == "routine":
            words = value.words(kind)
        else:
            value = _Routines(value)
            flat = [word for routine in value for word in routine.words(kind)]
            value.table = (ctypes.c_int64 * len(flat))(*flat)
            words = ctypes.addressof(value.table), len(value)
        self._words[slot : slot + len(words)] = words
        self._bound[name] = value
        self._unset.discard(name)

    def real(self: Struct) -> ctypes.c_double:
        return ctypes.c_double.from_buffer(self._words, 8 * slot)

    if form not in ("number", "constant"):
        return property(read, bind)
    if kind is float:
        return property(lambda self: real(self).value, lambda self, v: setattr(real(self), "value", v))
    return property(
        lambda self: kind(self._words[slot]), lambda self, v: self._words.__setitem__(slot, int(v))
    )


class _Routines(tuple[Any, ...]):
    """A tuple, so that a change in place, which compiled code would not see, is an error."""

    table: Any
