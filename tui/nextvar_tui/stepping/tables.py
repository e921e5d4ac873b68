"""What Step exports."""

from collections.abc import Sequence

from nextvar.reports.tables import Cell, Column, Table
from nextvar_tui.stepping.words import PASSED, counted, name, taken
lazy from nextvar.stepping.outline import Row
lazy from nextvar.stepping.scene import Scene
lazy from nextvar.stepping.whatif import WhatIf


def _columns(texts: str, *others: Column) -> tuple[Column, ...]:
    return *(Column(title, "text") for title in texts.split()), *others


def _tree(scene: Scene, nodes: Sequence[Row]) -> Table:
    """A row for each node that the tree holds, and one for each run of nodes that it only counted."""
    optimising = scene.effect.domains.instance.objective is not None
    rows: list[list[Cell]] = [
        [
            *((taken(scene, row.branch), scene.actions[row.branch.action]) if row.branch else (None, None)),
            *(PASSED.get(row.fate, row.fate), "exactly" if row.exact else "at most", row.size),
            *(row.number, row.depth),
            *[row.objective] * optimising,
        ]
        for row in nodes
    ]
    columns = _columns("branch action fate size", Column("nodes"), Column("number"), Column("depth"))
    columns += (Column("objective"),) * optimising
    held = sum(row.branch is not None for row in nodes)
    passed = sum(row.size for row in nodes if row.fate in PASSED)
    title = f"The search tree: {counted(held, 'node')}" + (
        f", and {passed:,} only counted" if passed else ", all so far"
    )
    return Table("tree", title, columns, rows)


def tables_of(scene: Scene, nodes: Sequence[Row], trials: Sequence[WhatIf]) -> list[Table]:
    tables = [_tree(scene, nodes)]
    rows: list[list[Cell]]
    if scene.choice:
        rows = [
            [one.ordering, name(scene, x), score] for one in scene.choice.rankings for x, score in one.best
        ]
        columns = _columns("ordering variable", Column("score", "share"))
        tables.append(Table("scores", f"The best scores at node {scene.position}", columns, rows))
    if trials:
        rests = [("as it is", trials[0].original)]
        rests += [(one.change if isinstance(one.change, str) else "by hand", one.changed) for one in trials]
        rows = [
            [how, name(scene, rest.variable), rest.status, rest.nodes, rest.checks] for how, rest in rests
        ]
        columns = _columns("decision variable status", Column("nodes"), Column("checks"))
        tables.append(Table("what-if", f"The rest of the search from node {scene.position}", columns, rows))
    return tables
