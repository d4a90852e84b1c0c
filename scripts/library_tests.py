"""List the sources of the library's doctest cases, in an order that makes one translation unit."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def library_tests() -> list[str]:
    paths = [path for path in ROOT.glob("tests/*/*.cpp") if "TEST_CASE" in path.read_text()]
    # A host's own stb_image is to come before ours.
    paths.sort(key=lambda path: (path.name != "host_stb.cpp", path))
    return [str(path.relative_to(ROOT)) for path in paths]


if __name__ == "__main__":
    print(*library_tests(), sep="\n")
