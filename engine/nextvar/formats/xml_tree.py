"""Parsing XML safely, and walking it so that nothing in a file is passed over unseen."""

import re
from collections.abc import Container
from operator import attrgetter

from lxml import etree

from nextvar.control import poll
from nextvar.errors import Unsupported
from nextvar.formats.faults import Fault, Refusal, quoted

type Element = etree._Element
REMARKS = frozenset({"id", "class", "note"})  # attributes that never change what an element means
_PIECE = 2**20
_tail = attrgetter("tail")
_LATE_DECLARATION = re.compile(rb"(?:\xef\xbb\xbf)?(\s++)(<\?xml[^>]*>)")


def parse(data: bytes) -> Element:
    """The <instance> element."""
    if late := _LATE_DECLARATION.match(data):
        data = late[2] + late[1] + data[late.end() :]
    parser = etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        huge_tree=True,  # a table may be longer than the parser's default 10 MB
        remove_comments=True,
        remove_pis=True,
        remove_blank_text=True,
        collect_ids=False,
    )
    try:
        for start in range(0, len(data), _PIECE):
            poll()
            parser.feed(data[start : start + _PIECE])
        root = parser.close()
    except etree.XMLSyntaxError as error:
        cause = re.sub(r"\s*, line \d+, column \d+$", "", error.msg)
        raise Fault(error.lineno, f"the XML is broken or cut short: {cause}") from None
    definitions = root.getroottree().docinfo.internalDTD
    if definitions is not None and definitions.entities():
        raise Unsupported("the DOCTYPE declares an entity; XML entities are not supported")
    if root.tag != "instance":
        raise fault(root, f"the root element is {name(root)}, not the <instance> of XCSP")
    return root


def line(element: Element) -> int:
    return element.sourceline or 1


def name(element: Element) -> str:
    return f"<{element.tag}>" if isinstance(element.tag, str) else f"the entity {element.text}"


def fault(element: Element, cause: str) -> Fault:
    return Fault(line(element), cause)


def refusal(element: Element, cause: str) -> Refusal:
    return Refusal(line(element), cause)


def unsupported(element: Element) -> Refusal:
    parent = element.getparent()
    return refusal(
        element, f"{name(element)} is not supported" + ("" if parent is None else f" in {name(parent)}")
    )


def check_attributes(element: Element, known: Container[str] = ()) -> None:
    for key in element.keys():  # noqa: SIM118  iterating an element gives its children
        if key not in REMARKS and key not in known:
            raise refusal(
                element, f"{key}={quoted(element.get(key, ''))} is not supported on {name(element)}"
            )


def required(element: Element, attribute: str) -> str:
    value = element.get(attribute)
    if value is None:
        raise fault(element, f"{name(element)} lacks the attribute {attribute}")
    return value.strip()


def children(element: Element) -> list[Element]:
    """The elements inside one that holds no text of its own."""
    found = element[:]
    for stray in element.text, *map(_tail, found):
        if stray and not stray.isspace():
            raise fault(element, f"unexpected text {quoted(stray.strip())} in {name(element)}")
    return found


def text(element: Element) -> str:
    """The text of an element that holds no other."""
    if len(element):
        raise unsupported(element[0])
    return element.text or ""


def parts(element: Element, known: Container[str]) -> dict[str, Element]:
    """The children by tag, where each tag may come once."""
    found: dict[str, Element] = {}
    for child in children(element):
        tag = child.tag
        if not isinstance(tag, str) or tag not in known:
            raise unsupported(child)
        if tag in found:
            raise refusal(child, f"a second {name(child)} is not supported in {name(element)}")
        found[tag] = child
    return found


def problem_type(element: Element, known: tuple[str, ...]) -> str:
    kind = element.get("type", "CSP").strip()
    if kind.upper() not in known:
        what = ", a weighted problem," if kind.upper() == "WCSP" else ""
        raise refusal(element, f"type {quoted(kind)}{what} is not supported; only {' or '.join(known)} is")
    return kind.upper()
