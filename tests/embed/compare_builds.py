"""Fail unless a Meson build with Millrace differs from one without only in its include paths."""

import json
import sys
from pathlib import Path

# Include paths, and what the installed Highway asks of all who include it.
OF_DEPENDENCIES = ("-I", "-isystem", "-DHWY_SHARED_DEFINE")


def describe(build):
    def read(name):
        return json.loads(Path(build, f"meson-info/intro-{name}.json").read_text())

    targets = [target for target in read("targets") if target["build_by_default"]]
    flags = targets[-1]["target_sources"][0]["parameters"]
    options = {each["name"]: each["value"] for each in read("buildoptions")}
    return {
        "targets": [target["name"] for target in targets],
        "tests": read("tests") + read("benchmarks"),
        "installed files": read("installed"),
        "options": {name: value for name, value in options.items() if "millrace:" not in name},
        "flags": [flag for flag in flags if not flag.startswith(OF_DEPENDENCIES)],
    }


alone, with_millrace = map(describe, sys.argv[1:])
for subject, expected in alone.items():
    if with_millrace[subject] != expected:
        sys.exit(f"Millrace changed its parent's {subject}: {expected} -> {with_millrace[subject]}")
