"""The base class of the tests of masks and boxes."""

import tarfile

import numpy as np
from PIL import Image
from program import ProgramTest


class TargetTest(ProgramTest):
    def place(self, name):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name, text, encoding="utf-8"):
        self.place(name).write_bytes(text.encode(encoding))

    def save(self, name, pixels, orientation=None, **options):
        picture = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
        if orientation:
            options["exif"] = Image.Exif()
            options["exif"][0x0112] = orientation
        picture.save(self.place(name), **options)

    def archive(self, name, files):
        """A tar of `files`, each under its key."""
        with tarfile.open(self.place(name), "w") as tar:
            for member, file in files.items():
                tar.add(self.folder / file, member)

    @staticmethod
    def noise(*shape, below=256, seed=0):
        values = np.random.default_rng(seed).integers(0, below, shape)
        return values.astype(np.uint8 if below <= 256 else np.uint16)

    def photos(self, *names):
        for seed, name in enumerate(names):
            self.save(name, self.noise(30, 40, 3, seed=seed))

    def packed(self, *arguments):
        """The report of `pack`, whose result `array` then reads."""
        report = self.json("pack", *arguments)
        self.json("export", report["path"], "-o", "out")
        return report

    def array(self, name):
        return np.load(self.folder / "out" / f"{name}.npy")

    def check_array(self, name, expected):
        np.testing.assert_allclose(self.array(name), np.asarray(expected), atol=1e-3)
