"""The request for the next training. Without instances, it means the LCS paper's."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import msgspec

from nextvar.errors import blaming
from nextvar.job import Generated
from nextvar.papers.lcs import paper_sets
from nextvar.problem.instance import Instance
from nextvar.runs.plans import DEFAULT_TEST_SHARE, Plan, plan
from nextvar.runs.request import Request, Source
from nextvar.search.options import NO_LIMITS, SolverChoices
from nextvar_tui.words import set_words
lazy from nextvar.api.answering import Question
lazy from nextvar.api.solving import ask

Items = Generated | Sequence[Path | Instance]


def on_instances(request: Request, instances: Source) -> Request:
    """Some of them are held out, since test sets that went with other instances do not fit these."""
    share = 0.0 if request.folds else request.test_share or DEFAULT_TEST_SHARE
    return replace(request, instances=instances, tests=(), test_share=share, name=None)


def plan_of(request: Request) -> Plan:
    if request.instances or request.command != "train":
        return plan(request)
    train, *tests = paper_sets(request.seed)
    # No larger than set A, so that the training begins soon after the key.
    tests = [msgspec.structs.replace(test, count=train.count) for test in tests]
    return plan(replace(request, instances=train, tests=tests, test_share=0))


def question_of(request: Request, count: bool) -> Question:
    """What `solve` would ask, with the request's one order."""
    choices = cast(SolverChoices, {name: getattr(request, name) for name in SolverChoices.__annotations__})
    with blaming("orders"):
        order = next(map(str, request.orders), None)
        return ask(order, choices, request.limits(NO_LIMITS), request.seed, count)


def items_of(request: Request) -> Items:
    source = request.instances or paper_sets(request.seed)[0]
    if isinstance(source, Generated):
        return source
    items = [source] if isinstance(source, str | os.PathLike) else source
    return [item if isinstance(item, Instance) else Path(item) for item in items]


def name_of(request: Request) -> str:
    """The instances, in a word or two."""
    items = items_of(request)
    if isinstance(items, Generated):
        return set_words(items)
    if len(items) > 1:
        return f"{len(items):,} instances"
    return items[0].name or str(items[0])
