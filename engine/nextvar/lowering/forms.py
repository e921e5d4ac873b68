"""Vectors of linear forms, which is what all terms are lowered to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nextvar.lowering import limits
from nextvar.lowering.domains import Domains
from nextvar.lowering.draft import Selection
from nextvar.problem.arrays import Integers, run_edges


def _largest(numbers: Integers) -> int:
    return int(np.abs(numbers).max(initial=0))


def checked_product(a: Integers, b: Integers) -> Integers:
    if _largest(a) * _largest(b) > limits.SUM.most:
        limits.SUM.check(int(np.abs(a * b.astype(float)).max()))
    return a * b


@dataclass(slots=True)
class Forms:
    """Row i is Σ coefficients[i] × variables[i] + constant[i]. No number here is beyond `limits.SUM`."""

    variables: Integers  # [row, term] any variable will do where the coefficient is 0
    coefficients: Integers
    constant: Integers

    @staticmethod
    def of(x: Integers) -> Forms:
        return Forms(x.reshape(-1, 1), np.ones((x.size, 1), np.int64), np.zeros(x.size, np.int64))

    @staticmethod
    def fixed(values: Integers) -> Forms:
        limits.SUM.check(_largest(values))
        none = np.zeros((values.size, 0), np.int64)
        return Forms(none, none, values.ravel())

    @staticmethod
    def gather(count: int, parts: Sequence[tuple[Selection, Forms]]) -> Forms:
        """Each part in its rows, a later one over an earlier one that is no wider."""
        if len(parts) == 1 and len(parts[0][1]) == count:
            return parts[0][1]
        width = max((part.width for _, part in parts), default=0)
        limits.ENTRIES.check(count * width)
        whole = Forms(*(np.zeros(shape, np.int64) for shape in ((count, width), (count, width), count)))
        for rows, part in parts:
            whole.variables[rows, : part.width] = part.variables
            whole.coefficients[rows, : part.width] = part.coefficients
            whole.constant[rows] = part.constant
        return whole

    @staticmethod
    def interleave(parts: Sequence[Forms]) -> Forms:
        """The first rows of all parts, then the second rows, and so on."""
        count = len(parts)
        return Forms.gather(count * len(parts[0]), [(slice(i, None, count), p) for i, p in enumerate(parts)])

    @property
    def width(self) -> int:
        return int(self.variables.shape[1])

    @property
    def live(self) -> Integers:
        """[row] the number of terms."""
        counts: Integers = (self.coefficients != 0).sum(axis=1)
        return counts

    def __len__(self) -> int:
        return len(self.constant)

    def __getitem__(self, rows: Selection) -> Forms:
        if not isinstance(rows, slice):
            rows = rows.ravel()
            limits.ENTRIES.check(len(rows) * self.width)
        return Forms(self.variables[rows], self.coefficients[rows], self.constant[rows])

    def __neg__(self) -> Forms:
        return Forms(self.variables, -self.coefficients, -self.constant)

    def __add__(self, other: Forms | Integers | int) -> Forms:
        constant = self.constant + (other.constant if isinstance(other, Forms) else other)
        limits.SUM.check(_largest(constant))
        if not isinstance(other, Forms) or not other.width:
            return Forms(self.variables, self.coefficients, constant)
        variables = np.concatenate([self.variables, other.variables], axis=1)
        return Forms(variables, np.concatenate([self.coefficients, other.coefficients], axis=1), constant)

    def __sub__(self, other: Forms | Integers | int) -> Forms:
        return self + -other

    def __mul__(self, factors: Integers) -> Forms:
        coefficients = checked_product(self.coefficients, factors[:, None])
        return Forms(self.variables, coefficients, checked_product(self.constant, factors))

    def repeat(self, times: int) -> Forms:
        limits.ENTRIES.check(len(self) * times)
        return self[np.arange(len(self)).repeat(times)]

    def sums(self, count: int) -> Forms:
        """The rows, added up in `count` equal runs."""
        run = len(self) // (count or 1)
        constants, shape = self.constant.reshape(count, run), (count, run * self.width)
        limits.SUM.check(int(np.abs(constants).sum(axis=1, dtype=float).max(initial=0)))
        return Forms(self.variables.reshape(shape), self.coefficients.reshape(shape), constants.sum(axis=1))

    def key(self) -> Integers:
        return np.concatenate([self.variables, self.coefficients, self.constant[:, None]], axis=1)

    def trimmed(self) -> Forms:
        """Of tidy forms: without the columns that no row uses, but with one at least."""
        width = int(self.live.max(initial=1))
        return Forms(self.variables[:, :width], self.coefficients[:, :width], self.constant)

    def divisors(self) -> Integers:
        divisors: Integers = np.gcd.reduce(self.coefficients, axis=1)
        return np.maximum(divisors, 1)

    def divided(self, divisors: Integers) -> Forms:
        """The constant is rounded up, which keeps the meaning of `form ≤ 0`."""
        return Forms(self.variables, self.coefficients // divisors[:, None], -(-self.constant // divisors))


def _ranges(domains: Domains, forms: Forms) -> tuple[Integers, Integers]:
    """The bounds of the variables, once it is certain that no sum over them can wrap round."""
    low, high = domains.low[forms.variables], domains.high[forms.variables]
    reach = np.maximum(np.maximum(-low, high), 1)
    total = _largest(forms.coefficients) * int(reach.max(initial=0)) * forms.width + _largest(forms.constant)
    if total > limits.SUM.most:
        totals = (np.abs(forms.coefficients) * reach.astype(float)).sum(axis=1) + np.abs(forms.constant)
        limits.SUM.check(int(totals.max() * (1 + 1e-9)))
    return low, high


def bounds(domains: Domains, forms: Forms) -> tuple[Integers, Integers]:
    low, high = (forms.coefficients * ends for ends in _ranges(domains, forms))
    return np.minimum(low, high).sum(1) + forms.constant, np.maximum(low, high).sum(1) + forms.constant


def tidy(domains: Domains, forms: Forms) -> Forms:
    """The terms have distinct, ascending variables that are not fixed. `zero` fills the rest of a row."""
    if not forms.width:
        column = np.zeros((len(forms), 1), np.int64)
        return Forms(column + domains.zero, column, forms.constant)
    low, high = _ranges(domains, forms)
    x, coefficients, constant = forms.variables, forms.coefficients, forms.constant
    fixed = low == high
    if fixed.any():
        constant = constant + (coefficients * low * fixed).sum(axis=1)
        coefficients = coefficients * ~fixed
    unused = domains.count
    x = np.where(coefficients == 0, unused, x)
    while forms.width > 1 and not (x[:, 1:] > x[:, :-1]).all():
        order = x.argsort(axis=1) + np.arange(0, x.size, forms.width)[:, None]
        x, coefficients = x.take(order), coefficients.take(order)
        if not ((x[:, 1:] == x[:, :-1]) & (x[:, 1:] != unused)).any():
            break
        starts = run_edges((x + np.arange(len(x))[:, None] * (unused + 1)).ravel())[:-1]
        merged = np.zeros_like(coefficients)
        merged.put(starts, np.add.reduceat(coefficients.ravel(), starts))
        x, coefficients = np.where(merged == 0, unused, x), merged
    x[x == unused] = domains.zero
    whole = Forms(x, coefficients, constant)
    return whole.trimmed() if forms.width > 1 else whole
