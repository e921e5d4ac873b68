"""The arrays that names such as `x[3][4]` imply."""

import math
import re
from collections import Counter
from collections.abc import Container, Sequence
from itertools import groupby

import numpy as np

from nextvar.problem import limits
from nextvar.problem.arrays import Integers
from nextvar.problem.instance import HOLE

_CELL = re.compile(r"([^\[\]]+)(?:\[(?:0|[1-9][0-9]{0,8})\]){1,32}")


def implied_arrays(names: Sequence[str], symbolic: Container[int]) -> dict[str, Integers]:
    """Each run of names that one array could declare, in that order, as `Instance.arrays` holds it."""
    if "[" not in "".join(names):
        return {}
    stems = [(cell[1], n.count("[")) if (cell := _CELL.fullmatch(n)) else (n, 0) for n in names]
    runs = [(stem, list(run)) for stem, run in groupby(range(len(names)), stems.__getitem__)]
    uses = Counter(stem for (stem, _), _ in runs)
    arrays, room = {}, limits.ARRAY_CELLS.most
    for (stem, dimensions), variables in runs:
        if not dimensions or uses[stem] > 1 or len({x in symbolic for x in variables}) > 1:
            continue
        text = "".join([names[x][len(stem) :] for x in variables])
        indices = np.array(text[1:-1].split("]["), np.int64).reshape(-1, dimensions).T
        shape = (indices.max(axis=1) + 1).tolist()
        if math.prod(shape) <= room and (np.diff(np.ravel_multi_index(tuple(indices), shape)) > 0).all():
            room -= math.prod(shape)
            arrays[stem] = np.full(shape, HOLE)
            arrays[stem][tuple(indices)] = variables
    return arrays
