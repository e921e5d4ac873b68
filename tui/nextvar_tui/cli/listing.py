"""`nextvar list`."""

from collections.abc import Iterable, Sequence

from nextvar.reports.tables import Column, Table
from nextvar_tui.cli.options import Plugins, load_plugins
lazy from nextvar.learners.registry import LEARNERS
lazy from nextvar.orderings.registry import FEATURES, ORDERINGS, VALUE_ORDERINGS
lazy from nextvar.policies.files import DEFAULT, PLAIN_SOLVE, load_policy, shipped
lazy from nextvar.problem.generators import MODELS
lazy from nextvar.runs.runs import list_runs
lazy from nextvar_tui.cli.render import print_table


def list_all(*, plugin: Plugins = ()) -> None:
    load_plugins(plugin)
    tables = {"ordering": ORDERINGS, "value ordering": VALUE_ORDERINGS, "feature": FEATURES}
    for kind, entries in tables.items():
        built_in = ((name, entry.summary) for name, entry in entries.items() if not entry.plugin)
        _section(f"{kind.capitalize()}s", ("name", "meaning"), built_in)
    _section("Learners", ("name", "meaning"), ((name, entry.summary) for name, entry in LEARNERS.items()))
    _section("Models", ("name", "meaning"), ((name, family.summary) for name, family in MODELS.items()))
    plugins = [
        (n, kind, e.summary) for kind, entries in tables.items() for n, e in entries.items() if e.plugin
    ]
    _section("Plug-ins", ("name", "kind", "meaning"), plugins, "none; --plugin FILE.py loads some")
    solvers = {name: load_policy(path).solver for name, path in shipped().items()}
    solvers[DEFAULT] = PLAIN_SOLVE.solver
    trained = ((name, solver.describe() if solver else "") for name, solver in solvers.items())
    _section("Shipped policies", ("name", "solver"), trained)
    runs = (
        (str(run.path), run.name, run.label, run.created, f"{run.state} {run.detail}") for run in list_runs()
    )
    _section("Saved runs", ("folder", "name", "command", "created", "state"), runs)


def _section(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]], empty: str = "none") -> None:
    table = Table(
        "list", title, tuple(Column(header, "text") for header in headers), [[*row] for row in rows]
    )
    if table.rows:
        print_table(table)
    else:
        print(f"{title}: {empty}")
    print()
