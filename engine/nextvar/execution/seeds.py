"""Seeds that depend on what a task is, never on when it runs."""

import zlib

lazy import numpy as np  # the app checks its seed before its first screen, and must not wait for NumPy

from nextvar.errors import NextvarError, Option


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**63:
        raise NextvarError(Option("seed"), f" must be from 0 to {2**63 - 1}, not {seed}")


def derive(seed: int, *identity: int | str) -> int:
    """The seed of the task with this identity: below 2**63, so that it fits a signed 64-bit word."""
    key = tuple(zlib.crc32(part.encode()) if isinstance(part, str) else part for part in identity)
    return int(np.random.SeedSequence(seed, spawn_key=key).generate_state(1, np.uint64)[0]) >> 1
