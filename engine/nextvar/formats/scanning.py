"""Reading integers out of text, long stretches of it in bulk."""

import re
from itertools import islice

import numpy as np

from nextvar.control import poll
from nextvar.errors import NextvarError, Unsupported
from nextvar.formats.faults import Fault, quoted
from nextvar.problem import limits
from nextvar.problem.arrays import merged
from nextvar.problem.constraints import ANY
from nextvar.problem.instance import Integers

INTEGER = re.compile(r"[-+]?[0-9]+")
INTERVAL = re.compile(r"([-+]?[0-9]+)(?:\.\.([-+]?[0-9]+))?")
_PIECE = re.compile(rb"(?s).{1,131072}[-+0-9]*")  # fits the cache, and never ends inside a number
_TOKEN = re.compile(r"(?a)(?<![0-9])[-+]?[0-9]+|[0-9]+|\S")


def integer(text: str) -> int:
    if not INTEGER.fullmatch(text):
        raise NextvarError(f"expected an integer, found {quoted(text)}")
    limits.DIGITS.check(len(text.lstrip("+-")))
    return int(text)


def intervals(text: str) -> Integers:
    """[interval, 2] the ranges in a list such as `1 4..9`, ascending and apart."""
    tokens = text.split(maxsplit=limits.DOMAIN_SIZE.most)
    limits.DOMAIN_SIZE.check(len(tokens))
    ends = []
    for token in tokens:
        poll()
        match = INTERVAL.fullmatch(token)
        if "infinity" in token:
            raise Unsupported(f"the infinite range {quoted(token)} is not supported; give a finite range")
        if not match:
            raise NextvarError(f"expected an integer or a finite range such as 0..9, found {quoted(token)}")
        low = integer(match[1])
        high = integer(match[2]) if match[2] else low
        if high < low:
            raise NextvarError(f"the range {token} runs backwards")
        ends.append((low, high))
    return merged(ends)


def scan(text: str, *, stars: bool = False) -> tuple[bytes, Integers]:
    """The text's skeleton and its integers.

    The skeleton is the text without white space and with `#` for each integer, so comparing it with the
    expected pattern checks the syntax. An integer that is too long stays in it as `!`. With `stars`, a
    `*` is the integer ANY.
    """
    data = text.encode("ascii", "replace").replace(b"#", b"?")
    stars = stars and b"*" in data
    pieces = [_scan(piece[0], stars) for piece in _PIECE.finditer(data or b" ")]
    return b"".join(skeleton for skeleton, _ in pieces), np.concatenate([values for _, values in pieces])


def _scan(data: bytes, stars: bool) -> tuple[bytes, Integers]:
    poll()
    buffer = bytearray(b"  " + (data.replace(b"*", b" *0 ") if stars else data) + b" ")
    characters = np.frombuffer(buffer, np.uint8)
    digits = characters - ord("0")
    is_digit = digits < 10
    edges = (is_digit[1:] != is_digit[:-1]).nonzero()[0]
    before, last = edges[::2].copy(), edges[1::2].copy()
    lengths = last - before
    longest = int(lengths.max(initial=0))
    kind = np.int16 if longest <= 4 else np.int64  # most tables' numbers are short; 9,999 fits
    sums = digits.take(last).astype(kind)
    for place in range(1, min(longest, limits.DIGITS.most)):
        sums += (digits.take(last - place, mode="clip") * (lengths > place)).astype(kind) * 10**place
    values = sums.astype(np.int64, copy=False)
    if stars or b"-" in data or b"+" in data:
        prefix = np.where(is_digit[before - 1], 0, characters[before])
        negative, star = prefix == ord("-"), (prefix == ord("*")) & stars
        values[negative] *= -1
        values[star] = ANY
        characters[before[negative | star | (prefix == ord("+"))]] = ord(" ")
    characters[last] = ord("#")
    if longest > limits.DIGITS.most:
        characters[last[lengths > limits.DIGITS.most]] = ord("!")
    return bytes(buffer).translate(None, b"0123456789 \t\n\r\f\v"), values


def first_difference(skeleton: bytes, expected: bytes) -> int:
    shared = min(len(skeleton), len(expected))
    differs = np.frombuffer(skeleton, np.uint8, shared) != np.frombuffer(expected, np.uint8, shared)
    return int(differs.argmax()) if differs.any() else shared


def locate(text: str, position: int) -> tuple[int, str]:
    """The line, from 1, that holds this position of the skeleton, and the text around the position."""
    token = next(islice(_TOKEN.finditer(text), position, None), None)
    offset = token.start() if token else len(text.rstrip())
    start = max(text.rfind("\n", 0, offset) + 1, offset - 20)
    return text.count("\n", 0, offset) + 1, text[start : offset + 20].partition("\n")[0].strip()


def unexpected(text: str, position: int, wanted: str, first_line: int = 1) -> Fault:
    """The error for a skeleton that departs from its pattern at this position."""
    line, excerpt = locate(text, position)
    if re.search(rf"[0-9]{{{limits.DIGITS.most + 1}}}", excerpt):
        wanted += f" with at most {limits.DIGITS.most} {limits.DIGITS.what}"
    return Fault(first_line + line - 1, f"expected {wanted}, found {quoted(excerpt)}")
