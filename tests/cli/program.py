"""The base class of the program's tests."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


class ProgramTest(unittest.TestCase):
    """Runs the program in an empty folder of its own, with a default cache of its own."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.cache_home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.variables = os.environ

    def start(self, *arguments):
        return subprocess.Popen(
            [os.environ["MILLRACE_PROGRAM"], *map(str, arguments)],
            cwd=self.folder,
            env={**self.variables, "XDG_CACHE_HOME": str(self.cache_home)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )

    def output(self, *arguments, status=0):
        """Standard output and standard error, after checking the exit status."""
        with self.start(*arguments) as process:
            output, errors = process.communicate(timeout=120)
        self.assertEqual(process.returncode, status, errors)
        return output, errors

    def json(self, *arguments, status=0):
        return json.loads(self.output(*arguments, "--json", status=status)[0])

    def check_refused(self, arguments, *words, status=1):
        """The command fails with the words in its message, and leaves no file behind."""
        before = set(self.folder.rglob("*"))
        _, errors = self.output(*arguments, status=status)
        for word in words:
            self.assertIn(word, errors)
        self.assertEqual(set(self.folder.rglob("*")), before)
