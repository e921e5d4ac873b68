"""Every format, as people save it and as accidents mangle it."""

import bz2
import csv
import gzip
import lzma
import random
import re
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

from enumeration import document, read_text, solutions
from forms import FOUR, GLOBALS, OBJECTIVES
from nextvar.errors import NextvarError, NextvarWarning, Unsupported
from nextvar.formats import read
from nextvar.formats.files import distinct, find
from nextvar.formats.scanning import scan
from nextvar.problem.checking import broken
from nextvar.problem.generators import generate_one
from samples import EDGES, SAMPLES

CORPUS = Path(__file__).parents[3] / "shared" / "corpus"
CORE = CORPUS.with_name("core")
COLOURINGS = {c for c in product(range(3), repeat=4) if all(c[x] != c[y] for x, y in EDGES)}
SAVED = {
    "clean": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "blank lines": lambda text: ("\n" + text).replace("\n", " \n\n  ").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "gz": lambda text: gzip.compress(text.encode()),
    "bz2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode(), preset=0),
    "lzma": lambda text: lzma.compress(text.encode(), lzma.FORMAT_ALONE, preset=0),
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("kind", SAMPLES)
def test_every_format_however_it_is_saved_or_named(tmp_path, kind, way):
    path = tmp_path / "données à lire.TXT"
    path.write_bytes(SAVED[way](SAMPLES[kind]))
    assert find([tmp_path]) == ([path], [])
    assert solutions(read(path, colours=3)) == COLOURINGS


@pytest.mark.parametrize("kind", SAMPLES)
def test_utf16_is_read_as_xml_and_named_otherwise(tmp_path, kind):
    if kind.startswith("xcsp"):
        assert solutions(read_text(tmp_path, SAMPLES[kind].encode("utf-16"))) == COLOURINGS
    else:
        with pytest.raises(NextvarError, match="UTF-16"):
            read_text(tmp_path, SAMPLES[kind].encode("utf-16"), 3)


@pytest.mark.parametrize("kind", ["dimacs", "st-andrews"])
def test_text_formats_ignore_letter_case(tmp_path, kind):
    assert solutions(read_text(tmp_path, SAMPLES[kind].upper(), 3)) == COLOURINGS


def test_an_instance_is_named_after_its_file(tmp_path):
    (tmp_path / "DSJC125.1.COL.gz").write_bytes(SAVED["gz"](SAMPLES["dimacs"]))
    instance = read(tmp_path / "DSJC125.1.COL.gz", 3)
    assert (instance.name, instance.variables) == ("DSJC125.1", ("1", "2", "3", "4"))


def test_a_self_loop_is_dropped_with_a_warning(tmp_path):
    with pytest.warns(NextvarWarning, match=r"case\.xml: line 3: dropped the self-loop at vertex 2"):
        instance = read_text(tmp_path, "p edge 2 2\ne 1 2\ne 2 2\n", 2)
    assert solutions(instance) == {(0, 1), (1, 0)}


@pytest.mark.parametrize("stated", [1, 2])
def test_an_edge_listed_both_ways_may_count_once_or_twice(tmp_path, stated):
    assert len(read_text(tmp_path, f"p col 2 {stated}\ne 1 2\ne 2 1\n", 2).scopes) == 1


@pytest.mark.parametrize("longest", [4, 5, 18])
def test_bulk_scanning_agrees_with_int_across_its_pieces(longest):
    rng = random.Random(0)
    numbers = [
        rng.randint(-(10**digits) + 1, 10**digits - 1)
        for digits in rng.choices(range(1, longest + 1), k=40_000)
    ]
    skeleton, values = scan("".join(f"{number}{rng.choice([',', ' , '])}" for number in numbers))
    assert (skeleton, values.tolist()) == (b"#," * len(numbers), numbers)


INSERTS = [
    "",
    " ",
    "0",
    "-1",
    "9" * 20,
    "*",
    "%",
    "%0",
    "%7",
    "%...",
    "(",
    ")",
    ",",
    "[]",
    "[9]",
    "..",
    "#",
    "|",
]
INSERTS += ["x[]", "set()", "add(y,1)", "é", "٣", "\x7f)", "<a/>", "&amp;", "\n", "c", "e", "\0"]


@pytest.mark.filterwarnings("ignore::nextvar.errors.NextvarWarning")
@pytest.mark.parametrize("kind", [*SAMPLES, "globals"])
def test_a_mangled_file_gives_an_instance_or_our_error(tmp_path, kind):
    rng, outcomes = random.Random(kind), set()
    for _ in range(500):
        text = SAMPLES.get(kind) or document(FOUR, rng.choice(GLOBALS)[0], rng.choice(OBJECTIVES)[0])
        # Whole tags stay as they are half the time, so that the damage gets past the XML parser.
        tokens = re.findall(rng.choice([r"(?s)<[^>]*>|\w+|.", r"(?s)\w+|."]), text)
        for _ in range(rng.randint(1, 2)):
            place = rng.randrange(len(tokens))
            tokens[place : place + rng.randint(0, 1)] = [rng.choice(rng.choice([INSERTS, tokens]))]
        try:
            instance = read_text(tmp_path, "".join(tokens), 3)
        except NextvarError as error:
            assert str(error).startswith(str(tmp_path)) and "\n" not in str(error)
            outcomes.add("refused")
        else:
            assert ((instance.scopes >= 0) & (instance.scopes < len(instance.variables))).all()
            assert isinstance(broken(instance, instance.low), list)
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize("way", ["clean", "gz", "bz2", "xz", "lzma"])
@pytest.mark.parametrize("kind", ["xcsp3", "xcsp2", "dimacs"])
def test_no_part_of_a_truncated_file_is_read(tmp_path, kind, way):
    data = SAVED[way](SAMPLES[kind].rstrip())
    for length in range(0, len(data), 7):
        with pytest.raises(NextvarError):
            read_text(tmp_path, data[:length], 3)


def test_a_folder_gives_its_instances_and_its_broken_ones_in_order(tmp_path):
    contents = {
        "README.md": "# Files\ncount them\n",
        "a/deep/graph": SAMPLES["dimacs"],
        "a/results.csv": "name,cost\n1,2\n",
        "b.XML": "",
        "c.txt": SAMPLES["xcsp3"][:90],
        "pom.xml": "<project/>",
        "._b.XML": "\0\5",
        ".git/copy.xml": SAMPLES["xcsp3"],
    }
    for name, text in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    (tmp_path / "d.gz").write_bytes(SAVED["gz"](SAMPLES["xcsp3"])[:40])
    files, notes = find([tmp_path, tmp_path / "README.md"])
    assert files == [tmp_path / name for name in ("a/deep/graph", "b.XML", "c.txt", "d.gz", "README.md")]
    passed = "._b.XML", ".git", "README.md", "a/loop", "a/results.csv", "pom.xml"
    assert [note.partition(": passed over")[0] for note in notes] == [str(tmp_path / name) for name in passed]


def test_a_missing_path_and_a_folder_without_instances_are_errors(tmp_path):
    with pytest.raises(NextvarError, match="nowhere: no such file or folder"):
        find([tmp_path / "nowhere"])
    with pytest.raises(NextvarError, match="holds no instance files"):
        find([tmp_path])
    with pytest.raises(NextvarError, match="nowhere: cannot be read"):
        read(tmp_path / "nowhere")


def test_identical_instances_are_noticed_across_formats(tmp_path):
    instances = [read_text(tmp_path, text, 3) for text in SAMPLES.values()] + [generate_one("b", 0, 0)]
    kept, notes = distinct(instances)
    assert (kept, notes) == ([instances[0], instances[-1]], ["case: left out, identical to case"] * 3)


def test_finding_files_imports_neither_numpy_nor_the_xml_parser():
    code = "import sys, nextvar.formats.files; print([m for m in ('numpy', 'lxml') if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


@pytest.mark.filterwarnings("ignore::nextvar.errors.NextvarWarning")
@pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus of public instances is not beside the project")
def test_the_corpus_loads_or_is_refused_as_its_manifest_says():
    with (CORPUS / "manifest.csv").open() as manifest:
        rows = list(csv.DictReader(manifest))
    assert set(find([CORPUS])[0]) == {CORPUS / row["path"] for row in rows}
    for row in rows:
        if row["expected"] == "REFUSE" and not re.search("weighted edges|WCSP", row["refusal"]):
            assert not read(CORPUS / row["path"]).binary
        elif row["expected"] == "REFUSE":
            with pytest.raises(Unsupported, match=r"line \d+: .*supported"):
                read(CORPUS / row["path"], 3)
        else:
            assert len(read(CORPUS / row["path"], 3).variables) == int(row["variables"]), row["path"]


@pytest.mark.skipif(not CORE.is_dir(), reason="the public XCSP3-core files are not beside the project")
def test_every_core_file_is_read_with_its_goal():
    with (CORE / "manifest.csv").open() as manifest:
        for row in csv.DictReader(manifest):
            objective = read(CORE / row["file"]).objective
            assert ("" if objective is None else "min" if objective.minimise else "max") == row["goal"]
