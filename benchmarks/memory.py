"""Resident memory over long searches that cannot finish, each in a process of its own.

python benchmarks/memory.py [--minutes 10] [--jobs 2] [--files FILE...] [--write]
"""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import psutil

import nextvar
from nextvar.policies.play import Play
from nextvar.policies.policy import Fixed
from nextvar.problem.generators import generate_one
from nextvar.search.events import END
from nextvar.search.options import FAST, Limits, solver_options
from tables import command_line, header, publish, row

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from small_runs import many_knapsacks

SHARES = (0.1, 0.2, 0.4, 0.6, 0.8, 1.0)  # of the time, at which the memory is read
WARMING = Limits(max_work=500_000_000)  # enough for every rival to have a turn
Case = tuple[Callable[[], nextvar.Instance], bool | None]  # and the option `learn`


def knapsacks() -> nextvar.Instance:
    return many_knapsacks(250, 30)[0]


MODEL_B = partial(generate_one, "b", 1, 0, variables=80, domain=20)
CASES: dict[str, Case] = {
    "knapsacks, 250 × 30": (knapsacks, None),
    "job shop, 20 × 20": (partial(generate_one, "jobshop", 1, 0, parts=20, machines=20), None),
    "model B, 80 × 20, `--learn`": (MODEL_B, True),
    "model B, 80 × 20": (MODEL_B, None),
}


def started(case: Case, *limits: Limits) -> Play:
    make, learn = case
    play = Play(make(), solver_options(FAST, learn=learn))
    play.start(Fixed("auto"), *limits)
    return play


def compile_for(case: Case) -> None:
    started(case, WARMING).finish()


def measure(case: Case, minutes: float) -> list[str]:
    play, began, megabytes = started(case), time.monotonic(), []
    for share in SHARES:
        while time.monotonic() < began + 60 * minutes * share:
            assert play.run() != END, "the search ended before the time was up"
        megabytes.append(f"{psutil.Process().memory_info().rss / 1e6:.0f}")
    return [f"{play.search.failures:,}", *megabytes]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--minutes", type=float, default=10.0)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--files", type=Path, nargs="+", default=[])
    arguments = parser.parse_args()
    cases = {file.name: (partial(nextvar.read, file), None) for file in arguments.files} or CASES
    with ProcessPoolExecutor(arguments.jobs, max_tasks_per_child=1) as pool:
        list(pool.map(compile_for, cases.values()))  # the compiler would stay in a process that used it
        rows = list(pool.map(partial(measure, minutes=arguments.minutes), cases.values()))
    lines = header("search", "failures", *(f"MB at {arguments.minutes * share:g} min" for share in SHARES))
    lines += [row(name, *cells) for name, cells in zip(cases, rows, strict=True)]
    publish("memory", lines, arguments.write)


if __name__ == "__main__":
    main()
