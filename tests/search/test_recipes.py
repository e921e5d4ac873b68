"""An ordering and a propagator that are added as docs/architecture.md says, with that page's own code."""

import re
from pathlib import Path

import pytest

import nextvar
from nextvar.orderings.registry import ORDERINGS
from nextvar.problem.generators import generate_one
from nextvar.propagators import assembly, general
from small_problems import random_tables

PAGE = Path(__file__).parents[2] / "docs" / "architecture.md"


def follow(recipe):
    (block,) = (b for b in re.findall(r"(?s)```python\n(.*?)```", PAGE.read_text("utf-8")) if recipe in b)
    exec(block, {"__name__": "recipe"})


def test_an_ordering(monkeypatch):
    for name in "max-dom", "restated":  # so that they are removed afterwards
        monkeypatch.setitem(ORDERINGS, name, ORDERINGS["mrv"])
    del ORDERINGS["restated"]
    follow("largest_domain")
    nextvar.ordering("restated")(lambda state: -state.domain_size)
    instance = random_tables(3, [4, 8, 6] * 5, 0.7, 0.3)
    added, restated, mrv = (nextvar.solve(instance, name).nodes for name in ("max-dom", "restated", "mrv"))
    assert added == restated != mrv


@pytest.mark.parametrize(("queens", "solutions"), [(3, 0), (6, 4), (8, 92)])
def test_a_propagator(monkeypatch, queens, solutions):
    table = list(general.GENERAL)
    for module in (assembly, general):
        monkeypatch.setattr(module, "GENERAL", table)
    follow("break_mirror")
    instance = generate_one("queens", 0, 0, variables=queens)
    assert nextvar.solve(instance, learn=True, count=True).solutions == solutions // 2
    assert nextvar.solve(instance, learn=True).status == ("SAT" if solutions else "UNSAT")
