"""The build backend: meson-python, given the packages that it needs, and then auditwheel."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mesonpy
from mesonpy import (
    build_editable,
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
)
from system_packages import provide_missing_packages

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
]


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    """A wheel that holds the codecs' libraries, under names that clash with no other copy."""
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        provide_missing_packages(scratch)
        plain = scratch / mesonpy.build_wheel(folder, config_settings, metadata_directory)
        repair = [sys.executable, "-m", "auditwheel", "repair", "--strip"]
        subprocess.run([*repair, "--wheel-dir", scratch / "whole", plain], check=True)
        (wheel,) = (scratch / "whole").iterdir()
        shutil.move(wheel, Path(wheel_directory, wheel.name))
        return wheel.name
