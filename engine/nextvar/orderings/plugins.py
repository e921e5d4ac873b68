"""Users' own orderings, value orderings and features, written in Python. Importing this compiles nothing."""

import hashlib
import itertools
import json
import sys
import threading
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import decode_source, module_from_spec
from pathlib import Path
from typing import Any, NamedTuple

from nextvar.compiler.structs import Routine
from nextvar.errors import NextvarError, PluginError
from nextvar.orderings.callbacks import link_plugin
from nextvar.orderings.plugin_calls import Target, bare, check_target, explain, file_of
from nextvar.orderings.printing import diverting_prints
from nextvar.orderings.registry import REGISTRIES, Entry
from nextvar.search.state import Search

# The first release's names, which no plug-in could ever take. Any later built-in gives way to a plug-in, so
# that adding one breaks nobody's.
_RESERVED = {
    "ordering": "mrv ens mfd kappa rho brelaz mc mff lex random dom/ddeg dom/tdeg dom/wdeg cacd frba auto",
    "value ordering": "lex min-conflicts promise belief auto",
    "feature": "density tightness variables values constraints large medium small rho kappa not-equal "
    "root-tightness spread ragged",
}
_ELSEWHERE = "<another process>"  # the path of a source that only lists the plug-ins that have no file


class PluginSource(NamedTuple):
    path: str
    text: str


@dataclass(frozen=True)
class _Plugin:
    """An entry's `link`."""

    kind: str
    name: str
    target: Callable[[], Target | None]  # None if it is gone, or in another process

    def __call__(self, s: Search) -> Routine[[Search], Any]:
        if (target := self.target()) is None:
            raise PluginError(
                f"the {self.kind} '{self.name}' is not in this process: only a plug-in file that has been "
                "loaded travels to a cluster's workers"
            )
        return link_plugin(s, self.kind, self.name, target)


_loaded: dict[str, PluginSource] = {}
_loading = threading.RLock()


def ordering[T: Target](name: str) -> Callable[[T], T]:
    """Register a function or a class that scores the variables. The smallest unassigned one is chosen."""
    return _decorator("ordering", name)


def value_ordering[T: Target](name: str) -> Callable[[T], T]:
    """Register a function or a class that scores `state.domain(variable)`. The smallest is tried first."""
    return _decorator("value ordering", name)


def feature[T: Target](name: str) -> Callable[[T], T]:
    """Register a function or a class that gives one number in [0, 1]."""
    return _decorator("feature", name)


def _decorator[T: Target](kind: str, name: str) -> Callable[[T], T]:
    if not isinstance(name, str) or not name or "+" in name:
        raise NextvarError("a plug-in needs a name without '+', as in @nextvar.ordering(\"dom/deg\")")

    def register(target: T) -> T:
        check_target(target, name)
        with _loading:
            _check_free(kind, name, target)
            _register(_Plugin(kind, name, lambda: target), file_of(target))
        return target

    return register


def _check_free(kind: str, name: str, target: Target) -> None:
    """A file may define a name again, and so may a notebook, whose cells each count as a file."""
    if name in _RESERVED[kind].split():
        raise NextvarError(f"the name '{name}' is already taken by a built-in")
    entry = REGISTRIES[kind].get(name)
    if entry and (holder := _target_of(entry)):
        modules = {getattr(bare(one), "__module__", None) for one in (holder, target)}
        if entry.plugin != file_of(target) and modules != {"__main__"}:
            raise NextvarError(f"the name '{name}' is already taken by {entry.plugin}")


def _target_of(entry: Entry) -> Target | None:
    return entry.link.target() if isinstance(entry.link, _Plugin) else None


def _register(plugin: _Plugin, file: str) -> None:
    registry, name, target = REGISTRIES[plugin.kind], plugin.name, plugin.target()
    _unregister(registry, name)
    taken = {entry.letter for entry in registry.values()}
    letter = next((c for c in name.lower() + "0123456789" if c.isalnum() and c not in taken), "*")
    told = (target and bare(target).__doc__) or ""
    summary = told.strip().partition("\n")[0] or f"from {Path(file).name}"
    registry[name] = Entry(summary, plugin, letter, file, registry.get(name))


def _unregister(registry: dict[str, Entry], name: str) -> None:
    if (entry := registry.get(name)) and entry.displaced:
        registry[name] = entry.displaced
    elif entry and entry.plugin:
        del registry[name]


def name_of(given: str | Target, kind: str = "ordering") -> str:
    """A function or a class that has no name yet goes by its own, for as long as the caller keeps it."""
    if isinstance(given, str):
        return given
    registry = REGISTRIES[kind]
    own = getattr(bare(given), "__name__", type(given).__name__).strip("<>").replace("+", "")
    check_target(given, own)
    with _loading:
        for name, entry in list(registry.items()):
            if (target := _target_of(entry)) is given:
                return name
            if target is None and isinstance(entry.link, _Plugin) and entry.plugin != _ELSEWHERE:
                _unregister(registry, name)
        names = (own if number == 1 else f"{own}-{number}" for number in itertools.count(1))
        name = next(name for name in names if name not in registry and name != "default")
        _register(_Plugin(kind, name, _held_weakly(given)), file_of(given))
    return name


def _held_weakly(target: Target) -> Callable[[], Target | None]:
    with suppress(TypeError):  # not every object allows it
        return weakref.ref(target)
    return lambda: target


def load_plugin(path: str | Path) -> None:
    """Run a plug-in file. Nothing but this, which the user asks for, ever executes one."""
    try:
        text = decode_source(Path(path).read_bytes())
    except (OSError, SyntaxError, UnicodeDecodeError) as error:
        raise NextvarError(f"{path}: cannot read the plug-in: {getattr(error, 'strerror', error)}") from None
    install([PluginSource(str(Path(path).resolve()), text)])


def loaded_sources() -> tuple[PluginSource, ...]:
    """And last the names of any other plug-ins, lest a worker take one for the built-in that it displaced."""
    with _loading:
        others = [
            (kind, name)
            for kind, registry in REGISTRIES.items()
            for name, entry in registry.items()
            if _target_of(entry) and entry.plugin not in _loaded
        ]
        return (*_loaded.values(), *[PluginSource(_ELSEWHERE, json.dumps(others))] * bool(others))


def install(sources: Iterable[PluginSource]) -> None:
    """Run the sources that this process has not run yet; a cluster's workers may not have the files."""
    with _loading:
        for source in sources:
            if source.path == _ELSEWHERE:
                for kind, name in json.loads(source.text):
                    if not (name in REGISTRIES[kind] and REGISTRIES[kind][name].plugin):
                        _register(_Plugin(kind, name, lambda: None), _ELSEWHERE)
            elif _loaded.get(source.path) != source:
                _run(source)


def _run(source: PluginSource) -> None:
    name = f"nextvar_plugin_{hashlib.sha256(source.path.encode()).hexdigest()[:12]}"
    module = module_from_spec(ModuleSpec(name, SourceFileLoader(name, source.path)))  # tracebacks need one
    module.__file__ = source.path
    sys.modules[name] = module
    try:
        with diverting_prints:
            exec(compile(source.text, source.path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        raise explain(error, source.path, 1) from None
    _loaded[source.path] = source


def uninstall(sources: Iterable[PluginSource]) -> None:
    """Free the names that these registered, even if they failed on the way."""
    with _loading:
        for source in sources:
            _loaded.pop(source.path, None)
            for registry in REGISTRIES.values():
                for name in [name for name, entry in registry.items() if entry.plugin == source.path]:
                    _unregister(registry, name)
