"""Policy files, and the names by which users refer to policies. Opening one never executes code."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
lazy from importlib import resources

import msgspec

from nextvar.errors import NextvarError, Option
from nextvar.orderings.registry import FEATURES, ORDERINGS, REGISTRIES, VALUE_ORDERINGS, Action, look_up
from nextvar.policies.policy import FORMAT_VERSION, Fixed, Network, Policy, RandomChoice, RuleTable, Scorer
from nextvar.search.options import FAST, SolverChoices, SolverOptions
lazy from nextvar.orderings.plugins import name_of

DEFAULT = "default"
PLAIN_SOLVE = Fixed(FAST.default_order, solver=FAST)  # what that name stands for

AnyPolicy = Fixed | RandomChoice | RuleTable | Network | Scorer
Order = str | Path | Policy | Callable[..., Any]  # the last is a plug-in's function or class
_LARGEST_FILE = 256 << 20


class _Version(msgspec.Struct):
    format: int


def encode_policy(policy: Policy) -> bytes:
    return msgspec.json.encode(msgspec.structs.replace(policy, plugins=policy.needed_plugins())) + b"\n"


def load_policy(path: str | Path) -> Policy:
    """Read a policy file, a run's policy or a shipped one. Only playing it needs its plug-ins."""
    path = _file(path)
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise NextvarError(f"{path}: larger than the {_LARGEST_FILE >> 20} MB that a policy may be")
        text = path.read_text("utf-8-sig")
        version = msgspec.json.decode(text, type=_Version).format
        if version > FORMAT_VERSION:
            raise NextvarError(
                f"{path}: policy format {version} is newer than this nextvar reads; upgrade it"
            )
        policy: Policy = msgspec.json.decode(text, type=AnyPolicy)
    except OSError as error:
        raise NextvarError(f"{path}: cannot read the policy: {error.strerror}") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise NextvarError(f"{path}: not a policy, or a damaged one: {error}") from None
    return policy


def shipped() -> dict[str, Path]:
    folder = Path(str(resources.files("nextvar_assets"))) / "policies"
    return {path.stem: path for path in sorted(folder.glob("*.json"))}


def _file(name: str | Path) -> Path:
    """A shipped policy's name means that policy; a file of the same name is reached as ./NAME or a `Path`."""
    path = shipped().get(name, Path(name)) if isinstance(name, str) else Path(name)
    return path / "policy.json" if os.path.isdir(path) else path  # noqa: PTH112 (is_dir may raise)


def resolve(order: Order) -> Policy:
    """A playable policy from a plug-in, an ordering's or a shipped policy's name, a file or a run folder."""
    if callable(order):
        return Fixed(name_of(order))
    if not isinstance(order, str | os.PathLike | Policy):
        raise NextvarError(f"an order is a name, a path, a policy, a function or a class, not {order!r:.60}")
    if isinstance(order, Policy):
        return _playable(order, "the policy")
    if isinstance(order, str) and Action.of(order).order in ORDERINGS and not Path(order).suffix:
        return _playable(Fixed(order), order)
    if order == DEFAULT:
        return PLAIN_SOLVE
    path = _file(order)
    if not path.exists() and path.suffix != ".json":
        return _playable(Fixed(str(order)), str(order))
    return _playable(load_policy(path), str(path))


def named(choices: SolverChoices) -> SolverChoices:
    """`values` may have been given as a plug-in's function or class."""
    if not callable(values := choices.get("values")):
        return choices
    return choices | {"values": name_of(values, "value ordering")}


def own_solver(policy: Policy) -> SolverOptions | None:
    """The options that are a part of the policy itself, so that it runs under no others."""
    plain = isinstance(policy, Fixed) and (policy.order, policy.solver) == (PLAIN_SOLVE.order, FAST)
    return policy.solver if plain or (policy.solver and policy.solver.strategy) else None


def _playable(policy: Policy, source: str) -> Policy:
    tables = REGISTRIES.values()
    missing = [name for name in policy.plugins if not any(name in one and one[name].plugin for one in tables)]
    if missing:
        raise NextvarError(
            f"{source} needs the plug-in that defines {', '.join(missing)}: give it with ",
            Option("load_plugin"),
        )
    for action in policy.action_names():
        order, values = Action.of(action).checked()
        for known, name in (ORDERINGS, order), (VALUE_ORDERINGS, values):
            if name and known[name].displaced and policy.provenance and name not in policy.plugins:
                raise NextvarError(
                    f"{source} was trained with the built-in '{name}', whose name {known[name].plugin} "
                    "has taken: give that plug-in another"
                )
    for feature in policy.feature_names():
        look_up(FEATURES, feature)
    return policy
