"""The <variables> of XCSP3, and the tokens that refer to them."""

import math
import re
from itertools import pairwise, product

import numpy as np

from nextvar.control import poll
from nextvar.errors import NextvarError, Unsupported
from nextvar.formats import xml_tree
from nextvar.formats.faults import placed, quoted
from nextvar.formats.identifiers import NAME_NOTE, STAND_IN
from nextvar.formats.operands import PARAMETER, VARIABLE, Operands, pack
from nextvar.formats.scanning import INTERVAL, integer, intervals
from nextvar.formats.xml_tree import Element
from nextvar.problem import limits
from nextvar.problem.arrays import run_edges, values_of
from nextvar.problem.builder import Builder
from nextvar.problem.instance import HOLE, Integers

IDENTIFIER = re.compile(r"[^\W\d][\w.-]*")
_REFERENCE = re.compile(r"([^\[\]]+)((?:\[(?:[0-9]+(?:\.\.[0-9]+)?)?\])+)")
_SIZE = re.compile(r"(?:\[[0-9]+\]){1,32}")
_REPEAT = re.compile(r"([-+]?[0-9]+)x([0-9]+)")


class Variables(Operands):
    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self._arrays: dict[str, Integers] = {}  # each cell's code, or HOLE
        self._declared: dict[str, tuple[int | Integers, bool]] = {}  # domain(s), and whether symbolic
        self._domains: dict[tuple[str, bool], int] = {}
        self._cells = 0

    def declare(self, section: Element) -> None:
        for element in xml_tree.children(section):
            poll()
            if element.tag not in ("var", "array"):
                raise xml_tree.unsupported(element)
            try:
                self._declare(element)
            except NextvarError as error:
                raise placed(error, xml_tree.line(element)) from None

    def _declare(self, element: Element) -> None:
        is_array, given = element.tag == "array", dict(element.items())
        xml_tree.check_attributes(
            element, ("type", "as", "size", "startIndex") if is_array else ("type", "as")
        )
        name, kind = xml_tree.required(element, "id"), given.get("type", "integer")
        if not IDENTIFIER.fullmatch(name):
            raise NextvarError(f"{quoted(name)} is not a valid id")
        if name in self._declared:
            raise NextvarError(f"{quoted(name)} is declared twice")
        if kind not in ("integer", "symbolic"):
            raise Unsupported(f"variables of type {quoted(kind)} are not supported")
        start = integer(given["startIndex"].strip()) if "startIndex" in given else 0
        shape = self._shape(element, start) if is_array else ()
        symbolic, model = kind == "symbolic", given.get("as")
        domains: int | Integers
        if model is not None:
            domains, symbolic = self._copy(element, model, shape)
        elif shape and len(element):
            domains = self._cell_domains(element, name, shape, symbolic)
        else:
            domains = self._domain(xml_tree.text(element), symbolic)
        self._declared[name] = domains, symbolic
        if shape:
            used = np.broadcast_to(domains, shape)[(slice(start, None),) * len(shape)]
            self._declare_array(
                name, np.pad(used, (start, 0), constant_values=HOLE) if start else used, symbolic
            )
        else:
            note = given.get("note", "")
            self[name] = pack(VARIABLE + len(self.builder.variables))
            renamed = name.startswith(STAND_IN) and note.startswith(NAME_NOTE)
            self.builder.declare(
                [note.removeprefix(NAME_NOTE) if renamed else name], int(domains), symbolic=symbolic
            )

    def _shape(self, element: Element, start: int) -> tuple[int, ...]:
        """With room for the indices below `start`, which become holes."""
        if start < 0:
            raise Unsupported("a startIndex below 0 is not supported")
        size = "".join(xml_tree.required(element, "size").split())
        shape = tuple(map(integer, size[1:-1].split("]["))) if _SIZE.fullmatch(size) else (0,)
        if 0 in shape:
            raise NextvarError(f"expected a size such as [3][4], found {quoted(size)}")
        if not len(element):
            limits.VARIABLES.check(math.prod(shape))
        shape = tuple(start + size for size in shape)
        self._cells += math.prod(shape)
        limits.ARRAY_CELLS.check(self._cells)
        return shape

    def _copy(self, element: Element, model: str, shape: tuple[int, ...]) -> tuple[int | Integers, bool]:
        if xml_tree.text(element).strip():
            raise NextvarError("a declaration cannot have both `as` and a domain")
        if model not in self._declared:
            raise NextvarError(f"as={quoted(model)} names nothing declared before it")
        domains = self._declared[model][0]
        if not isinstance(domains, int) and domains.shape != shape:
            raise NextvarError(
                f"as={quoted(model)} names an array of another size, with a domain for each cell"
            )
        return self._declared[model]

    def _domain(self, text: str, symbolic: bool) -> int:
        number = self._domains.get((text, symbolic))
        if number is None:
            builder = self.builder
            if symbolic and not all(map(IDENTIFIER.fullmatch, text.split())):
                raise NextvarError(f"a symbolic domain holds names, unlike {quoted(text.strip())}")
            number = builder.symbolic_domain(text.split()) if symbolic else builder.domain(intervals(text))
            self._domains[text, symbolic] = number
        return number

    def _cell_domains(self, element: Element, name: str, shape: tuple[int, ...], symbolic: bool) -> Integers:
        domains, others = np.full(shape, HOLE), HOLE
        for child in xml_tree.children(element):
            if child.tag != "domain":
                raise xml_tree.unsupported(child)
            xml_tree.check_attributes(child, ("for", "as"))
            try:
                domain = self._cell_domain(child, symbolic)
                for token in xml_tree.required(child, "for").split():
                    poll()
                    if token == "others" and others == HOLE:
                        others = domain
                        continue
                    if not token.startswith(name + "["):
                        raise NextvarError(f"{quoted(token)} is not a part of the array {quoted(name)}")
                    index = cell_index(token, shape)
                    if (domains[index] != HOLE).any():
                        raise NextvarError(f"{quoted(token)} is given two domains")
                    domains[index] = domain
            except NextvarError as error:
                raise placed(error, xml_tree.line(child)) from None
        domains[domains == HOLE] = others
        return domains

    def _cell_domain(self, element: Element, symbolic: bool) -> int:
        model, name = element.get("as"), element.get("id")
        if model is None:
            domain = self._domain(xml_tree.text(element), symbolic)
        else:
            copied, kind = self._copy(element, model, ())
            if kind != symbolic:
                raise NextvarError(f"as={quoted(model)} names a domain of another type")
            domain = int(copied)
        if name in self._declared:
            raise NextvarError(f"{quoted(name)} is declared twice")
        if name is not None:
            self._declared[name] = domain, symbolic
        return domain

    def _declare_array(self, name: str, domains: Integers, symbolic: bool) -> None:
        present = domains != HOLE
        first, count = len(self.builder.variables), int(present.sum())
        limits.VARIABLES.check(first + count)
        if count == domains.size:
            indices = product(*([f"[{i}]" for i in range(size)] for size in domains.shape))
            names = [name + "".join(index) for index in indices]
        else:
            names = [name + "".join(f"[{i}]" for i in index) for index in np.argwhere(present).tolist()]
        numbers = domains[present]
        for start, stop in pairwise(run_edges(numbers).tolist()):
            self.builder.declare(names[start:stop], int(numbers[start]), symbolic=symbolic)
        self.builder.arrays[name] = variables = np.full(domains.shape, HOLE)
        variables[present] = first + np.arange(count)
        self._arrays[name] = np.where(present, VARIABLE + variables, HOLE)

    def cells(self, token: str) -> Integers:
        """The part of an array that a token such as `x[2][]` names, without the dimensions that it fixes."""
        array = self._arrays.get(token.partition("[")[0])
        if array is None:
            raise NextvarError(f"variable {quoted(token)} is not declared")
        part = np.asarray(array[cell_index(token, array.shape)])
        self.spend(part.size)
        return part

    def resolve(self, token: str) -> bytes:
        if "(" in token:
            return pack(self.code_of(self.formula(token)))
        if "[" in token:
            cells = self.cells(token)
            if not cells.ndim and cells == HOLE:
                raise NextvarError(f"variable {quoted(token)} is not declared: it has no domain")
            return np.extract(cells != HOLE, cells).tobytes()
        if token in self.builder.symbols:
            return pack(self.builder.symbols[token])
        if token.startswith("%") and token[1:].isdigit():
            return pack(PARAMETER - integer(token[1:]))
        if repeat := _REPEAT.fullmatch(token):
            self.spend(integer(repeat[2]))
            return pack(integer(repeat[1])) * integer(repeat[2])
        if ".." in token and INTERVAL.fullmatch(token):
            ends = intervals(token)
            self.spend(int(ends[0, 1] - ends[0, 0]) + 1)
            return values_of(ends).tobytes()
        if token in ("true", "false"):
            return pack(token == "true")
        return super().resolve(token)


def cell_index(token: str, shape: tuple[int, ...]) -> tuple[int | slice, ...]:
    match = _REFERENCE.fullmatch(token)
    fields = match[2][1:-1].split("][") if match else []
    if len(fields) != len(shape):
        raise NextvarError(f"{quoted(token)} does not name cells of an array with {len(shape)} dimension(s)")
    index: list[int | slice] = []
    for field, size in zip(fields, shape, strict=True):
        start, dots, end = field.partition("..")
        low = integer(start) if field else 0
        high = integer(end) if dots else low if field else size - 1
        if not low <= high < size:
            sizes = "".join(f"[{size}]" for size in shape)
            raise NextvarError(f"variable {quoted(token)} is not declared: the array's size is {sizes}")
        index.append(slice(low, high + 1) if dots or not field else low)
    return tuple(index)
