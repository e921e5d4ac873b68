"""Instance files: `read` takes any supported format and `write` gives XCSP3."""

lazy from nextvar.formats.reading import read
lazy from nextvar.formats.writing import write

__all__ = ["read", "write"]
