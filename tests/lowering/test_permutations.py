"""The sums that follow from a permutation's total lose no solution, and settle what search cannot."""

import itertools
import random

import pytest

import nextvar
import programs
from enumeration import document, read_text
from explaining import scenes
from nextvar.lowering.lower import lower
from nextvar.lowering.primitives import IMPLIED
from nextvar.search.options import FAST


def equation(added, result, taken=""):
    signs = " ".join(["1"] * len(added) + ["-1"] * bool(taken))
    terms = f"<list> {' '.join(added)} {taken} </list> <coeffs> {signs} </coeffs>"
    return f"<sum> {terms} <condition> (eq,{result}) </condition> </sum>"


def divided(seed, folder):
    """Often a permutation, but a value may be spare or excepted, and parts may overlap or stray.

    Gives the instance, and its solutions by brute force.
    """
    rng, names = random.Random(seed), ["a", "b", "c", "d"]
    values = sorted(rng.sample(range(-2, 6), rng.choice([4, 4, 4, 5])))
    planted = dict(zip(names, rng.sample(values, 4), strict=True)) | {"y": rng.randrange(-2, 8)}
    free = values[0] if seed % 7 == 0 else None
    excepted = f"<except> {free} </except>" * (free is not None)
    constraints = [f"<allDifferent> <list> a b c d </list> {excepted} </allDifferent>"]
    rows = [
        dict(zip(planted, (*row, y), strict=True))
        for row in itertools.product(values, repeat=4)
        if all(value == free or row.count(value) == 1 for value in row)
        for y in range(-2, 8)
    ]
    for _ in range(rng.randint(1, 3)):
        added = rng.sample(names, rng.randint(1, 3)) + rng.choice([[], [], [], [], ["a"], ["y"]])
        total = sum(planted[name] for name in added) + (rng.random() < 0.1)
        forms = (total, ""), (total - planted["y"], "y"), ("y", ""), (total - planted["d"], "d")
        result, taken = rng.choice(forms)
        constraints.append(equation(added, result, taken))
        rows = [
            row for row in rows if sum(map(row.get, added)) - row.get(taken, 0) == row.get(result, result)
        ]
    variables = "".join(f'<var id="{name}"> {" ".join(map(str, values))} </var>' for name in names)
    text = document(f'{variables}<var id="y"> -2..7 </var>', "".join(constraints))
    return read_text(folder, text), [tuple(row.values()) for row in rows]


def test_no_solution_is_lost(tmp_path):
    implying = 0
    for seed in range(150):
        instance, expected = divided(seed, tmp_path)
        program = lower(instance)
        assert sorted(tuple(one[:5]) for one in programs.solutions(instance, program)) == expected, seed
        assert nextvar.solve(instance, count=True).solutions == len(expected), seed
        implying += bool(expected) and IMPLIED in program.source
    assert implying > 20


def halves(folder, size, first, second):
    variables = f'<array id="x" size="[2][{size}]"> 1..{2 * size} </array>'
    sums = [equation([f"x[{i}][{j}]" for j in range(size)], total) for i, total in enumerate((first, second))]
    return read_text(folder, document(variables, f"<allDifferent> x[][] </allDifferent> {''.join(sums)}"))


@pytest.mark.parametrize(("totals", "status"), [((232, 232), "UNSAT"), ((232, 233), "SAT")])
def test_an_odd_total_has_no_equal_halves(tmp_path, totals, status):
    assert nextvar.solve(halves(tmp_path, 15, *totals), max_nodes=1000).status == status


def test_step_names_the_total(tmp_path):
    variables = '<array id="x" size="[6]"> 1..6 </array> <array id="y" size="[2]"> 0..20 </array>'
    sums = equation(["x[0]", "x[1]", "x[2]"], "y[0]") + equation(["x[3]", "x[4]", "x[5]"], "y[1]")
    instance = read_text(tmp_path, document(variables, f"<allDifferent> x[] </allDifferent> {sums}"))
    cited = {
        ground.describe(scene.effect.domains.naming)
        for _, scene in scenes(instance, FAST)
        for x in (6, 7)
        for cause in scene.effect.causes.of(x)
        for ground in cause.grounds
    }
    assert "the total of a permutation, and the sums of its parts" in cited
