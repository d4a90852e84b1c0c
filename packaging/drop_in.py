"""Write a folder with the single header, its dependencies' headers and all their licences."""

import argparse
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Package:
    name: str
    debian_name: str
    headers: tuple[str, ...]  # The file or folder, by each name that it may have.
    required: bool = True


PACKAGES = [
    Package("xtensor", "libxtensor-dev", ("xtensor",)),
    Package("xtl", "xtl-dev", ("xtl",)),
    Package("highway", "libhwy-dev", ("hwy",)),
    Package("stb", "libstb-dev", ("stb_image.h", "stb/stb_image.h")),
    Package("stb", "libstb-dev", ("stb_image_write.h", "stb/stb_image_write.h"), required=False),
    Package("xxhash", "libxxhash-dev", ("xxhash.h",)),
    Package("protozero", "libprotozero-dev", ("protozero",), required=False),
]


def search_path(compiler: list[str], folders: list[str]) -> list[Path]:
    flags = [f"-I{folder}" for folder in folders if folder]
    command = [*compiler, *flags, "-xc++", "-E", "-v", "-"]
    log = subprocess.run(command, input="", capture_output=True, text=True, check=True).stderr
    return [Path(line) for line in re.findall(r"^ (/\S*)$", log, re.MULTILINE)]


def find_headers(package: Package, folders: list[Path]) -> Path | None:
    places = (folder / name for folder in folders for name in package.headers)
    return next((place.resolve() for place in places if place.exists()), None)


def find_licences(package: Package, headers: Path) -> list[Path]:
    """Looks where a source tree, Debian and other distributions keep them."""
    for folder in headers.parents[:3]:
        found = [
            *folder.glob("LICENSE*"),
            *folder.glob(f"share/doc/{package.debian_name}/copyright"),
            *folder.glob(f"share/licenses/{package.name}*/*"),
        ]
        if found:
            return found + [text for each in found for text in texts_cited_by(each)]
    sys.exit(f"drop-in: found no licence beside {headers}; install {package.name} with its own")


def texts_cited_by(licence: Path) -> list[Path]:
    """Debian's copyright files leave the long licences in a common folder."""
    cited = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", licence.read_text())
    return [path for path in map(Path, cited) if path.exists()]


def copy_into(folder: Path, source: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (shutil.copytree if source.is_dir() else shutil.copyfile)(source, folder / source.name)


def write(output: Path, folders: list[Path]) -> None:
    contents = [
        (output, ROOT / "single_include/millrace.hpp"),
        (output / "licenses/millrace", ROOT / "LICENSE"),
    ]
    for package in PACKAGES:
        if headers := find_headers(package, folders):
            contents.append((output, headers))
            licences = find_licences(package, headers)
            contents += [(output / "licenses" / package.name, each) for each in licences]
        elif package.required:
            sys.exit(f"drop-in: found no headers of {package.name} (Debian: {package.debian_name})")

    shutil.rmtree(output, ignore_errors=True)
    for folder, source in contents:
        copy_into(folder, source)
    (output / "millrace").mkdir()
    (output / "millrace/millrace.hpp").write_text('#include "../millrace.hpp"\n')


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--folders", nargs="*", default=[], help="searched before the compiler's")
    parser.add_argument("compiler", nargs="+")
    arguments = parser.parse_args()
    write(arguments.output, search_path(arguments.compiler, arguments.folders))
    print(f"Wrote {arguments.output}")
