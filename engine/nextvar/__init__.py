"""Learn which variable a constraint solver should branch on next.

Each name is imported on first use, so `import nextvar` loads neither NumPy nor Numba.
"""

from typing import TYPE_CHECKING
lazy from importlib import metadata

lazy from nextvar.api.checking import check
lazy from nextvar.api.experiments import compare, explain, export, reproduce, resume, train
lazy from nextvar.api.generating import generate
lazy from nextvar.api.gym import Env
lazy from nextvar.api.solving import save_policy, solutions, solve
lazy from nextvar.errors import NextvarError, NextvarWarning, Unsupported
lazy from nextvar.formats import read, write
lazy from nextvar.orderings.plugin_problem import Problem
lazy from nextvar.orderings.plugin_state import State
lazy from nextvar.orderings.plugins import feature, load_plugin, ordering, value_ordering
lazy from nextvar.policies.files import load_policy
lazy from nextvar.policies.policy import Policy
lazy from nextvar.problem.instance import Instance
lazy from nextvar.problem.measures import measure
lazy from nextvar.problem.model import Model
lazy from nextvar.reports.report import Report
lazy from nextvar.runs.runs import Run, list_runs
lazy from nextvar.runs.status import Status
lazy from nextvar.search.result import Result

__all__ = [
    "Env",
    "Instance",
    "Model",
    "NextvarError",
    "NextvarWarning",
    "Policy",
    "Problem",
    "Report",
    "Result",
    "Run",
    "State",
    "Status",
    "Unsupported",
    "check",
    "compare",
    "explain",
    "export",
    "feature",
    "generate",
    "list_runs",
    "load_plugin",
    "load_policy",
    "measure",
    "ordering",
    "read",
    "reproduce",
    "resume",
    "save_policy",
    "solutions",
    "solve",
    "train",
    "value_ordering",
    "write",
]

if not TYPE_CHECKING:  # a type checker that saw this would accept any misspelt name

    def __getattr__(name):
        if name == "__version__":
            return metadata.version("nextvar")
        raise AttributeError(f"module 'nextvar' has no attribute {name!r}")

    def __dir__():
        return __all__
