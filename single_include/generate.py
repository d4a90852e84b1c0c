"""Write millrace.hpp beside this script from include/, or with --check, fail if it is stale."""

import re
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parent / "include"
OUTPUT = HERE / "millrace.hpp"

OWN_INCLUDE = re.compile(r'#include "(millrace/.+)"')
KERNEL_FILE = re.compile(r'#define MILLRACE_KERNELS "(.+)"')
DEFINITIONS = re.compile(r"^#ifdef MILLRACE_DEFINITIONS\n(.*?)^#endif\n", re.M | re.S)
OPT_IN = re.compile(r"#ifdef MILLRACE_WITH_\w+")


class Amalgamation:
    """Pastes each .hpp and .ipp where it is first included, and each .inl wherever it is."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.pasted: set[str] = set()
        self.definitions: list[str] = []
        self.kernel_file = ""

    def paste(self, name: str) -> None:
        if not name.endswith(".inl") and name in self.pasted:
            return
        self.pasted.add(name)
        text = (INCLUDE / name).read_text()
        for line in DEFINITIONS.sub("", text).splitlines():
            if included := OWN_INCLUDE.match(line):
                before = set(self.pasted)
                opt_in = OPT_IN.match(self.lines[-1])
                (self.paste_part if name == "millrace.hpp" else self.paste)(included[1])
                if opt_in:  # What one opt-in part pastes, the rest may not count on.
                    self.pasted = before
            elif kernels := KERNEL_FILE.match(line):
                self.kernel_file = kernels[1]
            elif line == "#include MILLRACE_KERNELS":
                self.paste(self.kernel_file)
            elif line != "#undef MILLRACE_KERNELS" and (line or self.lines[-1]):
                self.lines.append(line)
        self.definitions += OWN_INCLUDE.findall("".join(DEFINITIONS.findall(text)))

    def paste_part(self, name: str) -> None:
        """The definitions go last, so that no header that is always needed lands among them."""
        self.paste(name)
        self.lines.append("#ifdef MILLRACE_DEFINITIONS")
        while self.definitions:
            self.paste(self.definitions.pop(0))
        self.lines.append("#endif  // MILLRACE_DEFINITIONS")


def generate() -> str:
    header = Amalgamation()
    header.lines += ["// Millrace in one header, generated from include/ by generate.py.", "//"]
    licence = (HERE.parent / "LICENSE").read_text().splitlines()
    header.lines += [f"// {line}".rstrip() for line in licence] + [""]
    header.paste("millrace.hpp")
    return "\n".join([*header.lines, ""])


if __name__ == "__main__":
    if sys.argv[1:] != ["--check"]:
        OUTPUT.write_text(generate())
    elif OUTPUT.read_text() != generate():
        sys.exit(f"{OUTPUT.name} is stale: run python3 single_include/generate.py")
