"""The phrases that the panes of Step share. Names are the user's, so everything here is plain text."""

from collections.abc import Iterable

from rich.text import Text

from nextvar.reports.tables import one_line
from nextvar_tui.palette import ACCENT, BAD, GOOD, label
lazy from nextvar.stepping.grounds import Ground
lazy from nextvar.stepping.scene import Scene
lazy from nextvar.stepping.tree import Branch

PASSED = {"gap": "not recorded", "probes": "probing"}  # the rows of a tree that are no node
GLUE = "\N{BRAILLE PATTERN BLANK}"  # for a space, while text is wrapped: Rich breaks even at a no-break one


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def gauge(share: float, width: int) -> str:
    """A thin bar, so that those on neighbouring lines stay apart without colour."""
    full, half = divmod(round(2 * width * share), 2)
    return "━" * full + "╸" * half


def name(scene: Scene, variable: int) -> str:
    return one_line(scene.effect.domains.naming.name(variable))


def value(scene: Scene, variable: int, bit: int) -> str:
    return one_line(scene.effect.domains.naming.label(variable, bit))


def taken(scene: Scene, branch: Branch) -> str:
    return one_line(scene.effect.domains.naming.claim(branch.variable, branch.relation, branch.value))


def phrases(scene: Scene, atoms: Iterable[int]) -> list[str]:
    """Each stays on one line of Why."""
    return [one_line(phrase).replace(" ", GLUE) for phrase in scene.effect.domains.naming.spell(atoms)]


def constraint(scene: Scene, ground: Ground) -> str:
    return one_line(ground.describe(scene.effect.domains.naming))


def abridged(items: list[str], most: int) -> list[str]:
    return items if len(items) <= most + 1 else [*items[:most], f"and {len(items) - most:,} more"]


def headline(scene: Scene) -> Text:
    """What has just happened, in one sentence."""
    if moment := scene.moment:
        after = f"after {taken(scene, scene.branch)}" if scene.branch else "at the root"
        return Text(f"» Step {moment.number:,}{', the last,' * moment.last} {after}.", f"bold {ACCENT}")
    if scene.at_end and scene.result:
        if scene.result.status == "SAT" and scene.best is not None:
            return Text("† Stopped at the limit, perhaps short of the optimum.", f"bold {ACCENT}")
        return {
            "SAT": Text("✓ Solved.", f"bold {GOOD}"),
            "OPTIMUM": Text(f"✓ The optimum is {scene.best}.", f"bold {GOOD}"),
            "UNSAT": Text("✗ There is no solution.", f"bold {BAD}"),
            "UNKNOWN": Text("† Stopped at the node limit.", f"bold {ACCENT}"),
        }[scene.result.status]
    if scene.at_solution:
        return Text(f"◆ Solution {scene.solutions:,} has objective {scene.best}.", f"bold {GOOD}")
    if (choice := scene.choice) is None:
        return Text(f"✗ {taken(scene, scene.branch) if scene.branch else 'The root'} fails.", f"bold {BAD}")
    restarted = f"Restart {scene.restarts}: " if scene.restarts and not scene.depth else ""
    chooser = "last-conflict" if choice.last_conflict else label(scene.actions[choice.action])
    chooser = "a leap" if choice.leap else "The what-if" if choice.changed else chooser
    chooser = "bounding" if choice.bounding else chooser
    return Text.assemble(
        ("▸ ", ACCENT), restarted, chooser, f" picks {name(scene, choice.variable)}.", style="bold"
    )


def costs(scene: Scene) -> str:
    checks = [] if scene.checks is None else [counted(scene.checks, "check")]
    best = [] if scene.best is None else [f"best {scene.best}"]
    return " · ".join([*best, counted(scene.nodes, "node"), counted(scene.failures, "failure"), *checks])
