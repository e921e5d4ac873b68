"""`nextvar info`."""

import dataclasses
import json
import math

from nextvar.errors import BadInstance, containing
from nextvar.reports.tables import Cell, Column, Table, one_line
from nextvar_tui.cli.options import Colours, Json, Paths
lazy from nextvar.problem.describing import describe
lazy from nextvar.problem.measures import constraint_kinds, measure
lazy from nextvar_tui.cli.reading import Files
lazy from nextvar_tui.cli.render import print_table

_COLUMNS = (
    Column("instance", "text"),
    Column("vars"),
    Column("cons"),
    Column("max dom"),
    Column("mean dom"),
    *(Column(title, "share") for title in ("density", "tightness", "kappa")),
)


def info(paths: Paths, /, *, as_json: Json = False, colours: Colours = None) -> int:
    files = Files(paths, colours)
    rows: list[list[Cell]] = []
    notes = []
    for loaded in files:
        try:
            with containing(loaded.name):
                measures = dataclasses.asdict(measure(loaded.instance))
        except BadInstance as error:
            files.report(str(error))
            continue
        instance = loaded.instance
        kinds = constraint_kinds(instance)
        goal = describe(instance, instance.objective) if instance.objective else None
        if as_json:  # which has no infinity
            finite = {name: value if math.isfinite(value) else None for name, value in measures.items()}
            print(
                json.dumps({"instance": loaded.name, **finite, "kinds": kinds, "objective": goal}), flush=True
            )
            continue
        rows.append([loaded.name, *(None if math.isnan(value) else value for value in measures.values())])
        if instance.constraints or goal:
            counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
            notes.append(f"{loaded.name}: " + "; ".join(filter(None, [counts, goal])))
    if rows:
        print_table(Table("info", "", _COLUMNS, rows))
    for note in notes:
        print(one_line(note))
    return files.status
