"""Write millrace.hpp beside this script from include/, or with --check, fail if it is stale.

Each header is pasted once, after those that it includes, and under the macros that lead to it. So
a file that asks for one part, or for declarations only, has the rest skipped unparsed.
"""

import re
import sys
from itertools import groupby
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parent / "include"
OUTPUT = HERE / "millrace.hpp"

# A run of includes, with the macro that it is under if there is one.
HEADERS = re.compile(
    r'^(?:#ifdef (\w+)\n)?((?:#include "millrace/.+\.[hi]pp".*\n)+)(?(1)#endif.*\n)', re.M
)
FRAGMENT = re.compile(r'^#include "(millrace/.+\.inl)".*\n', re.M)
KERNEL_FILE = re.compile(r'^#define MILLRACE_KERNELS "(.+)"\n', re.M)

Macros = frozenset[str]


def text_of(name: str) -> str:
    return (INCLUDE / name).read_text()


def find_headers(name: str, macros: Macros, found: dict[str, set[Macros]]) -> None:
    """Add what `name` leads to, in pasting order, with each set of macros that leads there."""
    for macro, lines in HEADERS.findall(text_of(name)):
        needed = macros | {macro} if macro else macros
        for header in re.findall(r'"(.+)"', lines):
            ways = found.get(header, set())
            if not any(way <= needed for way in ways):
                find_headers(header, needed, found)
                found[header] = {way for way in ways if not needed <= way} | {needed}


def with_fragments(text: str) -> str:
    """An .inl file has no guard, so it is pasted wherever it is included."""
    return FRAGMENT.sub(lambda included: with_fragments(text_of(included[1])), text)


def pasted(name: str) -> str:
    text = with_fragments(HEADERS.sub("", text_of(name)))
    if kernels := KERNEL_FILE.search(text):
        text = text.replace(kernels[0], "").replace("#undef MILLRACE_KERNELS\n", "")
        text = text.replace("#include MILLRACE_KERNELS\n", with_fragments(text_of(kernels[1])))
    return text


def condition(ways: set[Macros]) -> str:
    terms = (" && ".join(f"defined({macro})" for macro in sorted(way)) for way in ways)
    return " || ".join(sorted(f"({term})" for term in terms))


def generate() -> str:
    headers: dict[str, set[Macros]] = {}
    find_headers("millrace.hpp", Macros(), headers)
    body = "".join(
        f"#if {test}\n{''.join(map(pasted, names))}#endif\n"
        for test, names in groupby(headers, lambda name: condition(headers[name]))
    )
    before, end, after = pasted("millrace.hpp").partition("#undef MILLRACE_ALL_PARTS")
    licence = (HERE.parent / "LICENSE").read_text().splitlines()
    lines = ["Millrace in one header, generated from include/ by generate.py.", "", *licence]
    preamble = "".join(f"// {line}".rstrip() + "\n" for line in lines)
    return re.sub(r"\n{3,}", "\n\n", f"{preamble}\n{before}{body}\n{end}{after}")


if __name__ == "__main__":
    if sys.argv[1:] != ["--check"]:
        OUTPUT.write_text(generate())
    elif OUTPUT.read_text() != generate():
        sys.exit(f"{OUTPUT.name} is stale: run python3 single_include/generate.py")
