"""Clause learning and the rest of a general search, on problems that take thousands of failures."""

import itertools

import pytest
from msgspec.structs import replace

import nextvar
from nextvar.lowering.atoms import is_true_of, variable_of
from nextvar.policies.play import Play
from nextvar.policies.policy import Fixed
from nextvar.problem.generators import generate_one
from nextvar.propagators.clauses import HEADER, Clauses
from nextvar.search.events import END, EVERYTHING, FAILURE, SOLUTION
from nextvar.search.options import FAST, PAPER, Limits, solver_options
from nextvar.search.strategy import MIXED
from small_problems import random_tables, ruler_model

LEARNING = solver_options(FAST, learn=True)


@pytest.mark.parametrize("options", [FAST, LEARNING, solver_options(FAST, learn=False), PAPER])
def test_the_published_shortest_ruler(options):
    play = Play(ruler_model(7).build(), options)
    play.start(Fixed("auto"))
    play.finish()
    assert (play.result().status, play.result().objective) == ("OPTIMUM", 25)


@pytest.mark.parametrize("model", ["jobshop", "ruler"])
def test_every_stint_and_a_small_store_agree_on_the_optimum(model):
    instance = ruler_model(7).build() if model == "ruler" else generate_one(model, 5, 0, parts=6, machines=5)
    optima = set()
    for stint, restarts in itertools.product(MIXED.cycle, (True, False)):
        strategy = replace(MIXED, cycle=(stint,), interval=3, probing=True, restarts=restarts)
        play = Play(instance, replace(FAST, strategy=strategy))
        play.start(Fixed("auto"), Limits(max_work=10**10))
        while play.run(1 << FAILURE) != END:
            play.search.part(Clauses).limit = 10
        optima.add((play.result().status, play.result().objective))
    assert len(optima) == 1 and optima.pop()[0] == "OPTIMUM"


def test_every_learned_clause_holds_in_every_solution():
    checked = 0
    for seed in range(40):
        instance = random_tables(seed, [7] * 14, 0.7, 0.26)
        solutions = [list(solution.values()) for solution in nextvar.solutions(instance)]
        play = Play(instance, LEARNING)
        play.start(Fixed("auto"))
        play.finish()
        assert play.result().status == ("SAT" if solutions else "UNSAT")
        clauses = play.search.part(Clauses)
        clause = clauses.own_end
        while clause < clauses.end and solutions:
            atoms = clauses.atoms(clause)
            assert all(any(is_true_of(a, values[variable_of(a)]) for a in atoms) for values in solutions)
            clause, checked = clause + HEADER + len(atoms), checked + 1
    assert checked > 50


@pytest.mark.parametrize(("cycle", "colours", "status"), [(5, 12, "UNSAT"), (5, 13, "SAT"), (4, 12, "SAT")])
def test_learning_on_a_graph_keeps_its_cliques_and_symmetry(cycle, colours, status):
    """A clique of ten joined to a cycle. Resolution alone would go through the ways of colouring the ten."""
    model, names = nextvar.Model(), [f"v{i}" for i in range(10 + cycle)]
    for name in names:
        model.variable(name, range(colours))
    pairs = [(i, j) for i in range(10) for j in range(i + 1, len(names))]
    for i, j in pairs + [(10 + i, 10 + (i + 1) % cycle) for i in range(cycle)]:
        model.all_different([names[i], names[j]])
    assert (graph := model.build()).binary
    assert nextvar.solve(graph, learn=True, max_nodes=100).status == status


def test_pauses_copies_and_earlier_searches_change_nothing():
    instance, limits = ruler_model(8).build(), Limits(max_work=12_000_000)
    play = Play(instance, FAST)
    play.start(Fixed("auto"), limits)
    play.finish()
    whole, stints = play.result(), set()
    play.start(Fixed("auto"), limits)
    for turn in range(10**6):
        if play.run(EVERYTHING if turn % 5 == 0 else 1 << SOLUTION, work=3001) == END:
            break
        play = play.copy() if turn % 97 == 0 else play
        stints.add(play.search.schedule.stint)
    again = play.result()
    assert len(stints) > 2 and whole.status == "SAT"
    assert (again.nodes, again.work, again.solution) == (whole.nodes, whole.work, whole.solution)
