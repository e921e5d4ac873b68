"""The chain of explanation for the node in view, link by link."""

import re
from collections.abc import Iterator, Sequence

from rich.text import Text

from nextvar.orderings.registry import ORDERINGS
from nextvar.reports.tables import one_line
from nextvar_tui.palette import ACCENT, BAD, GOOD, MUTED, colour, label, letter, short
from nextvar_tui.stepping.blame import arrival_link, dead_end_links, lesson_links
from nextvar_tui.stepping.causes import effect_link, failure_link, selection_links
from nextvar_tui.stepping.reasons import Link, Room, action_cell, pointer, reasons
from nextvar_tui.stepping.revising import revising_links
from nextvar_tui.stepping.selection import Selection
from nextvar_tui.stepping.words import counted, gauge, name, taken, value
lazy from nextvar.stepping.choice import Choice
lazy from nextvar.stepping.scene import Scene
lazy from nextvar.stepping.tree import Branch
lazy from nextvar.stepping.whatif import Rest, WhatIf
lazy from nextvar.stepping.wording import record_words

_LISTED = 12  # values, where a domain may have thousands
_LEVELS = 100  # of a solution's branch


def chain(scene: Scene, trials: Sequence[WhatIf], selection: Selection | None, room: Room) -> Iterator[Link]:
    if scene.moment:
        yield from revising_links(scene, scene.moment, room)
        return
    if selection:
        yield from selection_links(scene, selection, room)
        return
    if trials:
        yield _what_if(scene, trials, room)
    yield from arrival_link(scene, room)
    if choice := scene.choice:
        yield from (Link(one.title, one_line(one.summary), one.details * room.ample) for one in choice.notes)
        yield from reasons(scene, choice, room)
        yield _scores(scene, choice, room)
        first = one_line(
            scene.effect.domains.naming.claim(choice.variable, choice.relation, choice.values[0])
        )
        yield _values(scene, choice, first, room)
        verbs = f"{first} will remove", f"{first} will fail"
        yield effect_link(scene, verbs, choice.variable, choice.effect, room)
        yield _outcome(scene)
    elif scene.at_end:
        yield from _ending(scene, room)
    elif scene.at_solution:
        yield from _solution(scene, room)
    elif scene.branch:
        yield from _failure(scene, scene.branch, room)


def _failure(scene: Scene, branch: Branch, room: Room) -> Iterator[Link]:
    place = "the refutation" if branch.refutes else f"branch {branch.index + 1} of {branch.count}"
    yield Link(
        "Tried", f"{taken(scene, branch)}, {'as the last failure taught' if branch.learned else place}"
    )
    yield effect_link(scene, ("it removed", "it failed"), branch.variable, scene.effect, room)
    yield from failure_link(scene, room)
    if lesson := scene.effect.causes.lesson():
        yield from lesson_links(scene, lesson, room)
    elif scene.dead_ends:
        yield from dead_end_links(scene, scene.dead_ends, room)
    elif branch.index + 1 < branch.count:
        two_way = scene.options.branching == "two-way" or branch.relation != "="
        following = "the opposite branch" if two_way else "its next value"
        yield Link("Next", f"undo, and give {name(scene, branch.variable)} {following}")
    else:
        yield Link("Next", f"{name(scene, branch.variable)} has no branch left, so backtrack")


def _solution(scene: Scene, room: Room) -> Iterator[Link]:
    instance = scene.effect.domains.instance
    assert instance.objective is not None and scene.best is not None
    goal = one_line(record_words(scene.domains.naming, instance.objective))
    yield Link(
        "Solution", "every variable has a value, checked against each constraint", [f"The aim: {goal}"]
    )
    yield _improvements(scene, room)
    better = f"{scene.best - 1} or less" if instance.objective.minimise else f"{scene.best + 1} or more"
    yield Link("Next", f"{'restart' if scene.options.restarts else 'go on'}, and look for {better}")


def _improvements(scene: Scene, room: Room) -> Link:
    shown = scene.improvements[-2 * room.rows - 1 :]
    earlier = "… › " * (scene.solutions > len(shown))
    objectives = "".join(f"{objective} › " for objective in shown[:-1])
    found = f"{counted(scene.solutions, 'solution')}: "
    return Link(
        "Found", Text.assemble(found, (earlier + objectives, MUTED), (str(scene.best), f"bold {GOOD}"))
    )


def _scores(scene: Scene, choice: Choice, room: Room) -> Link:
    chosen = scene.actions[choice.action].partition("+")[0]
    names = [ranking.ordering for ranking in choice.rankings]
    width = max(len(name(scene, ranking.best[0][0])) for ranking in choice.rankings)
    rows: list[str | Text] = []
    longest = max(len(f"{ranking.figures[0]} {ranking.unit}") for ranking in choice.rankings)
    overruled = choice.last_conflict or choice.leap or choice.bounding or choice.changed
    for ordering, best, tied, _, figures, unit in choice.rankings:
        here = ordering == chosen and not overruled
        row = Text.assemble(pointer(here), (letter(ordering), f"bold {colour(ordering)}"), " ")
        row.append_text(action_cell(ordering, names))
        row.append(f" {name(scene, best[0][0]):{width}} ", "bold")
        unit = (
            unit
            if figures[0] != "1"
            else re.sub(r"(value|constraint|pair|bit|failure|point)s\b", r"\1", unit)
        )
        row.append(figures[0]).append(f" {unit}".ljust(longest - len(figures[0])), MUTED)
        for place, ((x, _), figure) in enumerate(zip(best[1:], figures[1:], strict=True), 1):
            entry = f" │ {name(scene, x)} {figure}" if place == 1 else f", {name(scene, x)} {figure}"
            if row.cell_len + len(entry) > room.width:
                break
            row.append(entry, MUTED if place >= tied else "")
        row.rstrip()
        rows.append(row)
    if choice.changed:
        rows.append(f"Overruled by the what-if, which takes {name(scene, choice.variable)}.")
    elif choice.leap:
        rows.append("Overruled by a leap: after a solution, the search first asks for a much better one.")
    elif choice.bounding:
        rows.append(f"Overruled by {choice.bounding}, to bound the objective.")
    elif choice.last_conflict:
        rows.append(
            f"Overruled by last-conflict: {name(scene, choice.variable)} failed last, so it goes again."
        )
    elif chosen in ORDERINGS and not choice.notes and (room.ample or len(scene.actions) == 1):
        own = choice.rankings[names.index(chosen)]
        winner = "the first declared wins" if own.first else "one is drawn"
        tie = f" {own.tied:,} variables tie, and {winner}." if own.tied > 1 else ""
        rows.append(f"{one_line(chosen)}: {one_line(ORDERINGS[chosen].summary).rstrip('.')}.{tie}")
    return Link("Scores", "who would pick what", rows)


def _values(scene: Scene, choice: Choice, first: str, room: Room) -> Link:
    if choice.relation != "=":
        return Link("Split", Text.assemble((first, "bold"), " first, and then the rest of its range"))
    order = [value(scene, choice.variable, bit) for bit in choice.values[:_LISTED]]
    more = " › …" * (len(choice.values) > _LISTED)
    listing = Text.assemble((order[0], "bold"), "".join(f" › {one}" for one in order[1:]), more)
    summary = Text.assemble(listing, (f" by {choice.value_ordering}", MUTED))
    scores = ", ".join(f"{score:.3g}" for score in choice.value_scores[:_LISTED])
    rows = [f"scored {scores}"] if scores and room.ample else []
    if scene.options.branching == "two-way" and room.ample:
        rows.append("Two-way: if it fails, it is ruled out and the choice is made afresh.")
    return Link("Values", summary, rows)


def _outcome(scene: Scene) -> Link:
    title = "Reward" if scene.rewarding else "Outcome"
    if scene.result is None:
        return Link(title, Text("known at the end: press f", MUTED))
    if scene.solved_by:
        branch, best = scene.solved_by[0], "" if scene.result.objective is None else "best "
        earned = f"{branch.reward:.2f} = 1 − {branch.index}/{branch.count} to [A]; " * scene.rewarding
        return Link(
            title,
            Text.assemble(
                (earned, "bold"),
                (
                    f"{taken(scene, branch)} leads to the {best}solution",
                    GOOD,
                ),
            ),
        )
    row = next(row for row in scene.rows if row.number == scene.number)
    size = ("" if row.exact else "at most ") + counted(row.size, "node")
    fate = "was cut off after" if row.fate == "cut" else "fails in"
    if row.objective is not None:
        fate = f"reaches {row.objective}, in"
    return Link(title, f"{'none: ' * scene.rewarding}this subtree {fate} {size}")


def _ending(scene: Scene, room: Room) -> Iterator[Link]:
    assert scene.result is not None
    meaning = {
        "SAT": "every variable has a value, and the solution was checked against each constraint",
        "OPTIMUM": f"nothing beats {scene.best}; Domains shows that solution",
        "UNSAT": "every branch has failed" if scene.nodes else "propagation fails before any decision",
        "UNKNOWN": "the limit came before an answer",
    }[scene.result.status]
    if scene.result.status == "SAT" and scene.best is not None:
        meaning = "the limit came before a proof; Domains shows the best solution so far"
    yield Link(scene.result.status, meaning)
    if scene.effect.failed:
        yield from failure_link(scene, room)
    if scene.best is not None:
        yield _improvements(scene, room)
    if scene.solved_by:
        branches = [taken(scene, branch) for branch in scene.solved_by[:_LEVELS]]
        rows, width = [], max(map(len, branches))
        for text, branch in zip(branches, scene.solved_by, strict=False):
            action = scene.actions[branch.action]
            row = Text.assemble(f"  {text:{width}} ", action_cell(action, scene.actions), " ")
            if scene.rewarding:
                row.append(f"{branch.reward:.2f} ")
                row.append(gauge(branch.reward, min(room.width - row.cell_len, 12)), colour(action))
            elif branch.index:
                row.append(
                    "learned"
                    if branch.learned
                    else f"after {branch.index} {'failed' if scene.best is None else 'tried'}",
                    MUTED,
                )
            rows.append(row)
        if len(scene.solved_by) > len(rows):
            rows.append(Text(f"  and {len(scene.solved_by) - len(rows):,} more", MUTED))
        paid = "the share of values that did not fail" if scene.rewarding else "the decisions that led to it"
        yield Link("Rewards" if scene.rewarding else "Branch", paid, rows)
    elif scene.rewarding:
        yield Link("Reward", "none: only a solution earns one")


def _what_if(scene: Scene, trials: Sequence[WhatIf], room: Room) -> Link:
    def cost(rest: Rest) -> int:
        return rest.nodes if rest.checks is None else rest.checks

    original = trials[0].original
    entries = [(Text("as it is"), original)] + [
        (label(trial.change) if isinstance(trial.change, str) else Text("by hand"), trial.changed)
        for trial in trials[: max(room.rows, 3)]
    ]
    most = max(cost(rest) for _, rest in entries) or 1
    heads = [Text.assemble(how, f" {name(scene, rest.variable)}") for how, rest in entries]
    width = min(max(head.cell_len for head in heads), room.width - 22)
    rows = [Text(f"{'nodes':>{width + 8}}{'' if original.checks is None else 'checks':>9}", MUTED)]
    for head, (_, rest) in zip(heads, entries, strict=True):
        head.truncate(width, overflow="ellipsis", pad=True)
        row = Text.assemble(
            head, _figure(rest.nodes, 8), "" if rest.checks is None else _figure(rest.checks, 9)
        )
        if rest.cut_off or not rest.status:
            row.append("    †" if rest.status else "    …", ACCENT)
        elif rest is original or original.cut_off or not original.status or not cost(original):
            row.append(" " * 5)
        else:
            ratio = cost(rest) / cost(original)
            change = f"{ratio - 1:+5.0%}" if ratio < 2 else f"×{ratio:.0f}".rjust(5)
            row.append(change if ratio != 1 else " same", GOOD if ratio < 1 else BAD if ratio > 1 else MUTED)
        if (length := min(room.width - row.cell_len - 1, 16)) > 2:
            row.append(" " + gauge(cost(rest) / most, length), MUTED)
        rows.append(row)
    return Link("What if", "the rest of the search costs", [*rows, "W follows the latest of them."])


def _figure(number: int, width: int) -> str:
    return (f"{number:,}" if number < 1_000_000 else short(number)).rjust(width)
