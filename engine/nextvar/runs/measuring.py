"""From policies and sets to costs: which solves a comparison needs, and how far it is."""

import time
from collections.abc import Mapping, Sequence

from msgspec import UNSET
from msgspec.structs import replace

from nextvar.job import InstanceSet, Record
from nextvar.policies.files import own_solver
from nextvar.policies.policy import Policy
from nextvar.policies.solve import Method
from nextvar.reports.costs import Costs
from nextvar.runs.comparison import Case, Comparison, Lineup, cases_of
from nextvar.runs.forecast import Forecast, in_words
from nextvar.runs.rationing import ration, rationing_note
from nextvar.runs.status import Reporter

Policies = Mapping[str, Policy]


class Measuring:
    def __init__(self, comparison: Comparison, reporter: Reporter) -> None:
        self.comparison, self.reporter = comparison, reporter
        self.allowance = comparison.job.training.allowance if comparison.job.training else None
        self.forecast: Forecast | None = None

    def expect(self, record: Record, methods: int) -> None:
        if self.allowance:
            most = in_words(methods * self.allowance / 1e9)
            return self.reporter.notice(f"The closing comparison should take at most {most} of CPU time.")
        comparison, instances = self.comparison, sum(len(members.members) for members in record.instances)
        passes = max(0.0, methods - sum(map(len, comparison.solved.values())) / instances)
        seconds = passes * record.pass_seconds / min(comparison.pool.workers, instances)
        subject = "The closing comparison" if record.job.training else "The comparison"
        self.forecast = Forecast(subject, seconds, self.reporter.notice)

    def quietly(self, policies: Policies, members: InstanceSet) -> Costs:
        """For another thread than the job's."""
        cases = cases_of(members, self._lineup(policies))
        self.comparison.solve(cases, lambda _: None)
        return self.comparison.costs(members, cases)

    def compare(
        self, policies: Policies, sets: Sequence[InstanceSet], by_fold: Mapping[int, Policies] = {}
    ) -> list[Costs]:
        lineup, began = self._lineup(policies), time.monotonic()
        sets = [members for members in sets if by_fold or not members.folds]
        cases = [
            self._pooled(one, sets[0], policies, by_fold) if one.folds else cases_of(one, lineup)
            for one in sets
        ]
        done, total = 0, len(policies) * len(lineup.keys) * sum(map(len, cases))

        def show(done: float, total: float, message: str) -> None:
            if problem := next(reversed(self.comparison.problems.values()), None):
                self.reporter.problem(problem)
            if self.forecast:
                self.forecast.revise(began, done / total)
            self.reporter.advance("comparing", done, total, message)

        def advance(solves: int) -> None:
            nonlocal done
            done += solves
            show(done, total, f"{done:,}/{total:,} solves")

        if self.allowance:
            cases = ration(self.comparison, cases, self.allowance, lambda share: show(share, 1, ""))
        else:
            for some in cases:
                self.comparison.solve(some, advance)
        return list(map(self.comparison.costs, sets, cases, strict=True))

    def notes(self, sets: Sequence[Costs]) -> list[str]:
        return rationing_note(sets, self.comparison.job.limits.max_work or 0) if self.allowance else []

    def _pooled(
        self, pooled: InstanceSet, whole: InstanceSet, policies: Policies, by_fold: Mapping[int, Policies]
    ) -> list[Case]:
        """Each fold under its own policies. The other methods' solves are those of the training set."""
        lineups = {
            fold: self._lineup({name: own.get(name, policy) for name, policy in policies.items()})
            for fold, own in by_fold.items()
        }
        places = {member: (whole.name, position) for position, member in enumerate(whole.members)}
        return [
            Case(places.get(member, (pooled.name, position)), pooled.origin, member, lineups[fold])
            for position, (member, fold) in enumerate(zip(pooled.members, pooled.folds, strict=True))
            if fold in lineups
        ]

    def _lineup(self, policies: Policies) -> Lineup:
        """Ties are a way to repeat a method, so a comparison's hold for one with options of its own too."""
        job, methods = self.comparison.job, {}
        ties = (
            {} if job.trained or job.solver.random_ties is UNSET else {"random_ties": job.solver.random_ties}
        )
        for name, policy in policies.items():
            methods[name] = Method(policy, replace(own_solver(policy) or job.solver, **ties))
        return Lineup(methods, job)
