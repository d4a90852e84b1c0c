"""The C and C++ packages that a wheel is built from, for a machine that has only a compiler.

With apt, those that are missing are downloaded and unpacked into a scratch folder. That needs no
root, and installs nothing.
"""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

# Debian's packages, each with a header that shows it to be installed. Meson has wraps for these,
WRAPPED = {
    "libxtensor-dev": "xtensor/xtensor.hpp xtensor/containers/xtensor.hpp",
    "libhwy-dev": "hwy/highway.h",
    "libstb-dev": "stb/stb_image.h stb_image.h",
    "libxxhash-dev": "xxhash.h",
    "libprotozero-dev": "protozero/pbf_reader.hpp",
}
# but not for these.
UNWRAPPED = {
    "libcli11-dev": "CLI/CLI.hpp",
    "nlohmann-json3-dev": "nlohmann/json.hpp",
    "libjpeg-dev": "jpeglib.h",
    "libpng-dev": "png.h",
    "libisal-dev": "isa-l/igzip_lib.h",
    "libwebp-dev": "webp/demux.h",
    "libtiff-dev": "tiffio.h",
    "libyaml-dev": "yaml.h",
    "libpugixml-dev": "pugixml.hpp",
    "libcurl4-openssl-dev": "curl/curl.h",
}


def has_header(compiler: list[str], names: str) -> bool:
    """Whether the compiler finds any of the headers, which are parted by spaces."""
    test = " || ".join(f"__has_include(<{name}>)" for name in names.split())
    source = f"#if !({test})\n#error\n#endif\n".encode()
    flags = shlex.split(f"{os.environ.get('CPPFLAGS', '')} {os.environ.get('CXXFLAGS', '')}")
    command = [*compiler, *flags, "-E", "-xc++", "-"]
    return subprocess.run(command, input=source, capture_output=True, check=False).returncode == 0


def missing_packages() -> list[str]:
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    if not shutil.which(compiler[0]):
        sys.exit(f"Millrace needs g++ 12, clang 16 or later, and {compiler[0]} is not installed.")
    headers = WRAPPED | UNWRAPPED
    missing = [name for name, header in headers.items() if not has_header(compiler, header)]
    if not shutil.which("pkg-config"):
        missing.append("pkg-config")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        missing.append(f"libpython{sysconfig.get_python_version()}-dev")
    return missing


def unpack(packages: list[str], scratch: Path) -> Path:
    """A root folder with the packages, and all that they need and the system lacks."""
    lists, archives, root = scratch / "lists", scratch / "archives", scratch / "root"
    for folder in (lists / "partial", archives / "partial", root):
        folder.mkdir(parents=True)
    scratch.chmod(0o755)  # Run by root, apt downloads as a user of its own.
    apt = ["apt-get", "-qq", "-oDebug::NoLocking=1", f"-oDir::State::Lists={lists}"]
    apt += [f"-oDir::Cache={scratch}", f"-oDir::Cache::Archives={archives}"]
    subprocess.run([*apt, "update"], check=True)
    download = ["install", "--download-only", "--no-install-recommends"]
    subprocess.run([*apt, *download, *packages], check=True)
    for archive in archives.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", archive, root], check=True)
    # A link such as libjpeg.so may lead to a library that the system has already.
    for link in [path for path in root.rglob("*.so") if not path.exists()]:
        target = link.readlink()
        link.unlink()
        link.symlink_to("/" / link.parent.relative_to(root) / target)
    return root


def add_to_search_paths(root: Path) -> None:
    usr, machine = root / "usr", sysconfig.get_config_var("MULTIARCH")
    libraries = [usr / "lib" / machine, root / "lib" / machine]
    includes = ["", machine, "stb", f"python{sysconfig.get_python_version()}"]
    for variable, folders in {
        "PATH": [usr / "bin"],
        "CPLUS_INCLUDE_PATH": [usr / "include" / name for name in includes],
        "LIBRARY_PATH": libraries,
        "LD_LIBRARY_PATH": libraries,
        "PKG_CONFIG_PATH": [libraries[0] / "pkgconfig", usr / "share/pkgconfig"],
    }.items():
        os.environ[variable] = ":".join(
            filter(None, [os.environ.get(variable), *map(str, folders)])
        )


def provide_missing_packages(scratch: Path) -> None:
    """Lets this process's builds find every package, or exits with the names of those it lacks."""
    missing = missing_packages()
    if not shutil.which("apt-get"):
        if needed := [name for name in missing if name not in WRAPPED]:
            sys.exit(f"To build Millrace, install your system's equivalents of: {' '.join(needed)}")
    elif missing:
        print(f"Unpacking for this build only: {' '.join(missing)}", flush=True)
        try:
            add_to_search_paths(unpack(missing, scratch))
        except subprocess.CalledProcessError:
            sys.exit(
                "Millrace could not download the packages that it is built from. Install them "
                f"with\n  sudo apt-get install {' '.join(missing)}"
            )
