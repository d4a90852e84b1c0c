"""What the tests share. They run against the installed package, from any folder."""

import io
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import textwrap
import unittest
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
PHOTOS = ROOT / "examples/data"
MODEL = ROOT / "examples/models/fashion_mnist.onnx"
FASHION = Path("/usr/share/datasets/fashion-mnist")
FASHION_TEST = FASHION / "t10k-images-idx3-ubyte.gz"
PROGRAM = os.environ.get("MILLRACE_PROGRAM") or Path(sysconfig.get_path("scripts"), "millrace")

_cache = tempfile.TemporaryDirectory()
os.environ["XDG_CACHE_HOME"] = _cache.name


def needs(*modules):
    missing = [name for name in modules if find_spec(name) is None]
    return unittest.skipIf(missing, f"{' and '.join(missing)} is not installed")


needs_fashion = unittest.skipUnless(FASHION.exists(), "dataset-fashion-mnist is not installed")


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def assertSame(self, actual, expected):
        np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected))

    def assertNear(self, actual, expected, within):
        self.assertEqual(np.shape(actual), np.shape(expected))
        np.testing.assert_allclose(np.asarray(actual, float), expected, rtol=0, atol=within)


def noise(count, height=12, width=16, channels=3, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, height, width, channels), np.uint8)


def encoded(pixels, kind="PNG", **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def program(*arguments):
    return json.loads(subprocess.check_output([PROGRAM, *map(str, arguments), "--json"]))


def script(source):
    """The command that runs `source` with the usual imports."""
    start = "import os, sys, threading, time, numpy as np, millrace, millrace.transforms as T\n"
    return [sys.executable, "-c", start + textwrap.dedent(source)]


def order_of(loader):
    return [int(index) for batch in loader for index in batch.indices]


def images_of(loader):
    return np.concatenate([batch.images for batch in loader])
