"""List the sources of the library's doctest cases, in an order that makes one translation unit."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def library_tests() -> list[str]:
    builds = [path for path in ROOT.glob("tests/*/meson.build") if path.parent.name != "fuzz"]
    paths = [
        build.with_name(name)
        for build in builds
        for name in re.findall(r"'(\w+\.cpp)'", build.read_text())
    ]
    # A host's own stb_image is to come before ours.
    paths.sort(key=lambda path: (path.name != "host_stb.cpp", path))
    return [str(path.relative_to(ROOT)) for path in paths]


if __name__ == "__main__":
    print(*library_tests(), sep="\n")
