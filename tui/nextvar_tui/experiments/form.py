"""A task as fields of text, and back. The engine's own checks judge it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nextvar.control import poll
from nextvar.errors import NextvarError, Option, blaming
from nextvar.execution.executors import check_jobs
from nextvar.formats.files import find, holds_graph
from nextvar.job import Generated
from nextvar.policies.policy import Policy
from nextvar.runs.folder import RunFolder
from nextvar.runs.plans import DEFAULT_TEST_SHARE
from nextvar.runs.request import Request
from nextvar_tui.experiments.fields import spell, typed_tests
from nextvar_tui.experiments.task import Task
from nextvar_tui.training.requests import items_of, plan_of, question_of
from nextvar_tui.widgets.fields import Field

TICKED = ("instances", "orders")  # not typed, but they can be at fault


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple | list):
        return " ".join(value)
    if value is None or isinstance(value, Policy):
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def texts_of(request: Request, fields: Sequence[Field]) -> dict[str, str]:
    """The fields that differ from their defaults."""
    texts = {name: _text(value) for name, value in (request.parameters or {}).items()}
    for field in fields:
        if field.keyword == "tests":
            texts[field.name] = os.pathsep.join(typed_tests(request) or ())
        elif (text := _text(getattr(request, field.keyword, None))) != field.default:
            texts.setdefault(field.name, text)
    if request.tests or request.folds:
        texts.pop("test-share", None)
    return {name: text for name, text in texts.items() if text}


def _read(field: Field, text: str) -> object:
    try:
        return field.read(text)
    except ValueError, OverflowError:
        kind = "a whole number" if field.read is int else "a number"
        raise NextvarError(f"{field.name} must be {kind}, not '{text}'", field=field.name) from None


def _untyped(request: Request) -> dict[str, Any]:
    """What no field can say."""
    started = isinstance(request.start, Policy) and request.start.learner == request.learner
    kept = ["command", "learner", *TICKED, "colours", *["start"] * started]
    return {name: getattr(request, name) for name in kept + ["tests"] * (typed_tests(request) is None)}


def build(task: Task, fields: Sequence[Field], texts: Mapping[str, str]) -> Task:
    """`texts` holds the fields that are not empty. The task that comes of them has been checked."""
    asked, parameters = _untyped(task.request), dict[str, Any]()
    beside: dict[str, Any] = {"jobs": task.jobs, "solves": task.solves}
    for field in fields:
        into = beside if hasattr(task, field.keyword) else asked if field.keyword else parameters
        if field.name in texts:
            into[field.keyword or field.name] = _read(field, texts[field.name])
        elif field.keyword == "colours":
            asked["colours"] = None
    if any(field.keyword == "test_share" for field in fields) and not texts.keys() & {"test", "folds"}:
        asked.setdefault("test_share", DEFAULT_TEST_SHARE)
    built = Task(request=Request(parameters=parameters or None, **asked), **beside)
    _check(built)
    return built


def _check(task: Task) -> None:
    request = task.request
    check_jobs(task.jobs)
    with blaming("tests"):
        find(typed_tests(request) or ())
    if task.out:
        with blaming("out"):
            RunFolder(Path(task.out)).require_empty()
    items = items_of(request) if request.instances else ()
    with blaming("instances"):
        paths = [] if isinstance(items, Generated) else [item for item in items if isinstance(item, Path)]
        graphs = request.colours is None and holds_graph(paths)
    (question_of(request, task.count) if task.solves else plan_of(request))
    if graphs:
        raise NextvarError("a graph file needs its number of colours", field="colours")


def faults(task: Task, fields: Sequence[Field], texts: Mapping[str, str]) -> dict[str, str]:
    """What is wrong, by field. The engine may blame one that is empty, or none."""
    found: dict[str, str] = {}
    while True:
        poll()
        rest = {name: text for name, text in texts.items() if name not in found}
        try:
            build(task, fields, rest)
            return found
        except NextvarError as error:
            blamed = spell(Option(error.field or ""))
            if blamed not in (*rest, *TICKED):
                blamed = _culprit(task, fields, rest, str(error)) or blamed
            found.setdefault(blamed, error.spelled(spell))
            if blamed not in rest:
                return found


def _culprit(task: Task, fields: Sequence[Field], texts: Mapping[str, str], fault: str) -> str:
    """The field with which the ones before it first show this fault; none, if no text is needed for it."""
    sound: dict[str, str] = {}
    for name in ("", *texts):
        poll()
        sound |= {name: texts[name]} if name else {}
        try:
            build(task, fields, sound)
        except NextvarError as error:
            if str(error) == fault:
                break
    return name
