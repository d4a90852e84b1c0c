"""Compile every C++ snippet of the manual.

A page becomes one function, in which each snippet can use the names of those above it. Types and
`main` go before that function. What a snippet takes for granted is declared as parameters, in a
comment just above it that readers do not see:

    <!-- given: mr::any_source photos, any_function train -->

All pages share one translation unit, since the library takes longer to parse than they do.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
BUILT_ELSEWHERE = "docs/install.md"  # Its snippets are whole projects, with a test of their own.
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"]
# A snippet may show a result and stop there.
WARNINGS += ["-Wno-unused", "-Wno-unused-parameter"]

# Stands in for the single header, which may not have been regenerated yet.
LIBRARY = """
#include <millrace/sources.hpp>
#include <millrace/millrace.hpp>
#include <millrace/compress.hpp>
#include <millrace/onnx.hpp>
#include <millrace/step_registry.hpp>
#include <millrace/turbo_decoder.hpp>
#include <millrace/turbo_encoder.hpp>
"""
PRELUDE = """
#include <cstring>
#include <fstream>
#include <iostream>
#include <memory_resource>
#include <millrace.hpp>
#include <numeric>
#include <thread>
namespace mr = millrace;
struct any_function {
  void operator()(const auto&...) const {}
};
"""

SNIPPET = re.compile(
    r"(?:^<!-- given: (?P<given>[^\n]*) -->\n)?^ *```(?:cpp|c\+\+)\n(?P<code>.*?)^ *```",
    re.M | re.S | re.I,
)
INCLUDE = re.compile(r"^#include.*", re.M)
DEFINITION = re.compile(r"^(?:struct |class |template |int main\().*?^};?$", re.M | re.S)
MAIN_BODY = re.compile(r"^int main\(.*?^(?=})", re.M | re.S)


@dataclass(frozen=True)
class Snippet:
    page: Path
    line: int
    given: str
    code: str

    def placed(self, text: str, offset: int = 0) -> str:
        """`text`, such that an error in it is reported at its place in the page."""
        line = self.line + self.code.count("\n", 0, offset)
        return f'\n#line {line} "{self.page}"\n{text}\n'

    def parts(self, kind: re.Pattern[str]) -> str:
        return "".join(self.placed(part[0], part.start()) for part in kind.finditer(self.code))

    def definitions(self) -> str:
        # A `main` inside a namespace does not return 0 by itself.
        return MAIN_BODY.sub(r"\g<0>return 0;", self.parts(DEFINITION))

    def statements(self) -> str:
        rest = DEFINITION.sub(lambda part: "\n" * part[0].count("\n"), INCLUDE.sub("", self.code))
        return self.placed(f"[&]({self.given}) {{ {rest}")


def snippets_of(page: Path) -> Iterator[Snippet]:
    text = page.read_text()
    for found in SNIPPET.finditer(text):
        line = 1 + text.count("\n", 0, found.start("code"))
        yield Snippet(page, line, found["given"] or "", found["code"])


def source_of(snippets: list[Snippet], namespace: str) -> str:
    return "".join(
        [
            *(each.parts(INCLUDE) for each in snippets),
            f"namespace {namespace} {{",
            *(each.definitions() for each in snippets),
            "void snippets() {",
            *(each.statements() for each in snippets),
            "};" * len(snippets),
            "}}\n",
        ]
    )


def compiles(source: str) -> bool:
    with TemporaryDirectory() as folder:
        Path(folder, "millrace.hpp").write_text(LIBRARY)
        command = [os.environ.get("CXX", "g++"), "-std=c++20", "-fsyntax-only", *WARNINGS]
        command += ["-DMILLRACE_SEPARATE_COMPILATION"]
        command += [f"-I{folder}", f"-I{ROOT / 'include'}", "-xc++", "-"]
        return subprocess.run(command, input=source, text=True, check=False).returncode == 0


def main() -> int:
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    found = [list(snippets_of(page)) for page in pages if page != ROOT / BUILT_ELSEWHERE]
    sources = (source_of(snippets, f"page_{number}") for number, snippets in enumerate(found))
    count = sum(map(len, found))
    passed = count > 0 and compiles(PRELUDE + "".join(sources))
    print(f"snippets: {count} checked, {'all compile' if passed else 'FAILED'}")
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
