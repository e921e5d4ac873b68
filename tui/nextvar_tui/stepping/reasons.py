"""The first links of the chain: from the state, through the policy, to an ordering."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rich.text import Text

from nextvar.reports.tables import one_line
from nextvar_tui.palette import ACCENT, BAD, GOOD, MUTED, colour, label, short
from nextvar_tui.stepping.words import counted, gauge, name
lazy from nextvar.policies.insight import Match
lazy from nextvar.stepping.choice import Account, Choice
lazy from nextvar.stepping.scene import Scene


class Prose(NamedTuple):
    """A row that is wrapped, and keeps its styles."""

    text: Text
    indent: int = 2


class Link(NamedTuple):
    """The summary and any `str` row are wrapped; a `Text` row is part of a table, and is cut to fit."""

    title: str
    summary: str | Text
    rows: Sequence[str | Text | Prose] = ()


class Room(NamedTuple):
    width: int
    rows: int  # for each list that could go on

    @property
    def ample(self) -> bool:
        return self.rows > 3


def pointer(here: bool) -> Text:
    return Text("▶ " if here else "  ", ACCENT)


def action_cell(action: str, actions: Sequence[str]) -> Text:
    cell = label(action)
    cell.truncate(min(max(map(len, actions)), 20), overflow="ellipsis", pad=True)
    return cell


def reasons(scene: Scene, choice: Choice, room: Room) -> Iterator[Link]:
    if choice.state:
        yield _state(scene, choice, room)
    if choice.match:
        yield from _rules(scene, choice, choice.match, room)
    elif choice.activations:
        yield _network(scene, choice, room)
    elif choice.account:
        yield from _scorer(scene, choice, choice.account, room)
    elif len(scene.actions) > 1 and not choice.changed:
        yield Link("Ordering", Text.assemble(label(scene.actions[choice.action]), ", drawn at random"))


def _state(scene: Scene, choice: Choice, room: Room) -> Link:
    pairs = list(zip(map(one_line, scene.features), choice.state, strict=True))
    title = "Root" if choice.account else "State"  # a scorer looks at the features once
    if not room.ample:
        figures = 3 if len(pairs) < 3 else 2
        return Link(title, " ".join(f"{feature}={value:.{figures}f}" for feature, value in pairs))
    width = max(len(feature) for feature, _ in pairs)
    length = min(room.width - width - 10, 24)
    rows = [
        Text.assemble(f"  {feature:{width}} {value:.3f} ", (gauge(value, length), MUTED))
        for feature, value in pairs
    ]
    return Link(title, "all that the policy sees", rows)


def _rules(scene: Scene, choice: Choice, match: Match, room: Room) -> Iterator[Link]:
    action, fired, count = label(scene.actions[choice.action]), match.fired, len(match.action)
    if fired is None and not len(match.matched):
        yield Link("Fired", Text.assemble("no rule applies, so ", action))
        return
    members = match.matched if len(match.matched) else np.arange(count)
    nearest = members[np.lexsort((match.distance[members], members != fired))][: max(room.rows, 2)]
    noun = "rule" if match.radius else "block"
    if len(match.matched):
        summary = f"[M] has {len(members):,} of {count:,} within {match.radius:g}"
    else:
        summary = (
            f"[M] is empty: none within {match.radius:g}" if match.radius else f"to {counted(count, noun)}"
        )
    rows = [_rule(scene, choice, match, rule, room) for rule in nearest.tolist()]
    if room.ample and len(members) > len(nearest):
        rows.append(Text(f"  and {len(members) - len(nearest):,} further off", MUTED))
    yield Link("Match" if match.radius else "Distance", summary, rows)

    why = "best in [M]" if len(match.matched) else f"the nearest {noun}"
    if match.exploring:
        why = "drawn from [M]" if scene.rewarding else "on trial" if match.on_trial else "best so far"
    rule = f"{match.label(fired)}, {why}" if fired is not None else why
    active = np.count_nonzero(match.action[match.matched] == choice.action)
    yield Link("Fired", Text.assemble(f"{rule} → ", action, f" · [A] {active:,}" if active else ""))


def _rule(scene: Scene, choice: Choice, match: Match, rule: int, room: Room) -> Text:
    standing = "" if not len(match.matched) else "A " if match.action[rule] == choice.action else "M "
    row = Text.assemble(
        pointer(rule == match.fired),
        (standing, "bold"),
        match.label(rule).ljust(len(match.label(len(match.action) - 1)) + 1),
        f"{match.distance[rule]:.3f}",
        (" away ", MUTED),
        action_cell(scene.actions[match.action[rule]], scene.actions),
    )
    performance = Text.assemble((" perf. ", MUTED), f"{short(round(match.performance[rule], 2)):5}")
    condition = Text(" at " + " ".join(f"{part:.2f}" for part in match.condition[rule]), MUTED)
    for extra in (performance, condition) if match.radius else (condition,):
        if row.cell_len + extra.cell_len <= room.width:
            row.append_text(extra)
    return row


def _network(scene: Scene, choice: Choice, room: Room) -> Link:
    _, *hidden, outputs = choice.activations
    rows = [
        Text.assemble((f"  hidden {number} ", MUTED), "".join("▁▂▃▄▅▆▇█"[min(int(8 * a), 7)] for a in layer))
        for number, layer in enumerate(hidden if room.ample else (), 1)
    ]
    for place, (action, output) in enumerate(zip(scene.actions, outputs, strict=True)):
        row = Text.assemble(
            pointer(place == choice.action), action_cell(action, scene.actions), f" {output:.3f} "
        )
        rows.append(Text.assemble(row, (gauge(output, min(room.width - row.cell_len, 24)), colour(action))))
    shape = "-".join(str(len(layer)) for layer in choice.activations)
    return Link("Network", f"{shape}; the largest output fires", rows)


def _scorer(scene: Scene, choice: Choice, account: Account, room: Room) -> Iterator[Link]:
    which = f"{choice.action + 1} of {account.experts} is nearest; " * (account.experts > 1)
    plain = not account.traits and not choice.last_conflict
    yield Link(
        "Expert", Text.assemble(which, "it keeps to " if plain else "it builds on ", label(account.start))
    )
    if not account.traits:
        return
    parts = np.array(list(account.contributions.values()))  # [variable, trait]
    used = np.flatnonzero(parts.any(axis=0))
    lead = parts[-1] - parts[0]  # what each trait adds to the winner's lead
    shown = used[np.argsort(-abs(lead[used]), kind="stable")][: 2 * room.rows + 1]
    width = max((len(account.traits[trait]) for trait in shown), default=0)
    cell = max(8, *(len(name(scene, x)) for x in account.contributions))
    names = "".join(f" {name(scene, x):>{cell}}" for x in account.contributions)
    rows = [Text(" " * (width + 2) + names, MUTED)]
    for trait in shown.tolist():
        row = Text(
            f"  {account.traits[trait]:{width}}"
            + "".join(f" {part + 0:+{cell}.3g}" for part in parts[:, trait])
        )
        if (length := min(room.width - row.cell_len - 1, 16)) > 0 and lead.any():
            row.append(
                " " + gauge(abs(lead[trait]) / abs(lead).max(), length), GOOD if lead[trait] > 0 else BAD
            )
        rows.append(row)
    if len(used) > len(shown):
        others = parts.sum(axis=1) - parts[:, shown].sum(axis=1)
        rows.append(Text(f"  {'others':{width}}" + "".join(f" {part:+{cell}.3g}" for part in others), MUTED))
    yield Link("Traits", "add up to the score", rows)
