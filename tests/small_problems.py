"""Seeded problems small enough for brute force."""

import itertools

import numpy as np

from nextvar.problem.model import Model


def brute_force_count(instance):
    """Join the constraints one variable at a time, keeping every consistent partial assignment."""
    rows = np.zeros((1, 0), np.int64)
    for y, size in enumerate(instance.domain_size):
        rows = np.column_stack([rows.repeat(size, axis=0), np.tile(np.arange(size), len(rows))])
        for constraint in np.flatnonzero(instance.scopes[:, 1] == y):
            rows = rows[instance.table(constraint)[rows[:, instance.scopes[constraint, 0]], rows[:, y]]]
    return len(rows)


def _pairs(rng, names, density):
    return [pair for pair in itertools.combinations(names, 2) if rng.random() < density]


def random_tables(seed, sizes=None, density=None, tightness=None):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 6, rng.integers(1, 10)) if sizes is None else sizes
    density, tightness = density or rng.uniform(0.2, 1), tightness or rng.uniform(0.05, 0.45)
    model = Model(f"tables-{seed}")
    domains = {
        f"x{i}": sorted(rng.choice(size + 3, size, replace=False).tolist()) for i, size in enumerate(sizes)
    }
    for name, domain in domains.items():
        model.variable(name, domain)
    for x, y in _pairs(rng, domains, density):
        pairs = list(itertools.product(domains[x], domains[y]))
        model.allow(x, y, list(itertools.compress(pairs, rng.random(len(pairs)) >= tightness)))
    return model.build()


def colouring(seed, vertices=10, colours=None, density=None):
    rng = np.random.default_rng(seed)
    model, names = Model(f"colouring-{seed}"), [f"v{i}" for i in range(vertices)]
    colours = colours or int(rng.integers(2, 5))
    for name in names:
        model.variable(name, range(colours))
    for pair in _pairs(rng, names, density or rng.uniform(0.3, 0.7)):
        model.all_different(pair)
    return model.build()


def overlapping_cliques(seed, offset=0):
    """All-different groups over ragged domains, with about as many values as variables, and a few tables."""
    rng = np.random.default_rng(seed)
    model, names = Model(f"cliques-{seed}"), [f"x{i}" for i in range(9)]
    values = int(rng.integers(3, 6))
    for name in names:
        model.variable(
            name, (offset + rng.choice(values, rng.integers(2, values + 1), replace=False)).tolist()
        )
    if offset:  # pushes the others' values across a word boundary
        model.variable("padding", range(offset))
        model.forbid(
            "padding", "x0", [(a, b) for a in range(1, offset) for b in range(offset, offset + values)]
        )
    for _ in range(4):
        model.all_different(rng.choice(names, values - rng.integers(2), replace=False).tolist())
    for x, y in _pairs(rng, names, 0.1):
        model.forbid(x, y, (offset + rng.integers(values, size=(3, 2))).tolist())
    return model.build()


def ruler_model(marks):
    """Golomb's, with the differences as variables."""
    model, names = Model(), [f"m{i}" for i in range(marks)]
    for name in names:
        model.variable(name, range(marks * marks) if name != "m0" else [0])
    pairs = [(i, j) for i in range(marks) for j in range(i + 1, marks)]
    for i, j in pairs:
        model.variable(f"d{i}_{j}", range(1, marks * marks))
        model.linear({names[j]: 1, names[i]: -1, f"d{i}_{j}": -1}, "==", 0)
    model.all_different([f"d{i}_{j}" for i, j in pairs])
    model.minimise(names[-1])
    return model
