import tarfile

import numpy as np
import tifffile
from PIL import Image
from target_files import TargetTest

MOVE = [
    "--crop",
    "center:20",
    "--step",
    "vertical-flip:1",
    "--order",
    "sequential",
    "--save",
    "saved",
]


class Rasters(TargetTest):
    def setUp(self):
        super().setUp()
        self.depths = self.noise(3, 30, 40, below=65536)
        self.bands = self.noise(3, 60, 80, 6, below=65536)
        for at in range(3):
            self.save(f"images/{at}.png", self.noise(30, 40, 3))
            self.save(f"depth/{at}.png", self.depths[at])
            tifffile.imwrite(
                self.place(f"bands/{at}.tif"),
                self.bands[at],
                photometric="minisblack",
                planarconfig="contig",
            )

    def saved(self, name):
        return np.load(self.folder / f"saved/{name}.npy")

    def check_follow(self, *arguments):
        self.json("load", *arguments, *MOVE, "--preview", "preview.png")
        np.testing.assert_array_equal(
            self.saved("raster.depth")[:, 0], self.depths[:, 24:4:-1, 10:30]
        )
        bands = self.saved("raster.bands").transpose(0, 2, 3, 1)
        np.testing.assert_array_equal(bands, self.bands[:, 49:9:-1, 20:60])

    def test_rasters_come_from_folders_and_from_a_manifests_columns(self):
        flags = ["--rasters", "depth:nearest=depth", "--rasters", "bands=bands"]
        self.check_follow(self.json("pack", "images", *flags)["path"])
        shown = np.asarray(Image.open(self.folder / "preview.png"))[2:22, 24:44, 0]
        depth = self.saved("raster.depth")[0, 0]
        self.assertGreater(np.corrcoef(shown.ravel(), depth.ravel())[0, 1], 0.99)

        self.depths[1] = 7
        self.save("depth/1.png", self.depths[1])
        self.check_follow(self.json("pack", "images", *flags)["path"])
        rows = "".join(f"images/{at}.png,depth/{at}.png,bands/{at}.tif\n" for at in range(3))
        self.place("list.csv").write_text("path,depth,bands\n" + rows)
        self.check_follow(
            self.json("pack", "list.csv", "--rasters", "bands", "--rasters", "depth")["path"]
        )

    def test_a_webdatasets_members_are_rasters_in_place_and_when_packed(self):
        with tarfile.open(self.folder / "a.tar", "w") as archive:
            for at in range(3):
                archive.add(self.folder / f"images/{at}.png", f"{at}.png")
                archive.add(self.folder / f"depth/{at}.png", f"{at}.depth")
                np.save(self.folder / "bands.npy", self.bands[at])
                archive.add(self.folder / "bands.npy", f"{at}.bands")
        flags = ["--rasters", "depth", "--rasters", "bands:hwc"]
        self.check_refused(["load", "a.tar", *MOVE], "--rasters depth")
        self.check_follow("a.tar", *flags)
        self.check_follow(self.json("pack", "a.tar", *flags)["path"])

    def test_the_image_itself_may_be_a_raster(self):
        self.check_refused(["pack", "bands"], "--rasters image")
        (self.folder / "bands/2.tif").unlink()
        np.save(self.folder / "bands/2.npy", self.bands[2])
        path = self.json("pack", "bands", "--rasters", "image")["path"]
        wanted = self.bands[:, 39:19:-1, 30:50].transpose(0, 3, 1, 2)
        self.json("load", path, *MOVE, "--trace")
        np.testing.assert_array_equal(self.saved("images"), wanted, strict=True)
        self.json(
            "load",
            path,
            *MOVE,
            "--step",
            "normalize:mean=1,2,3,4,5,6:std=8:scale=false",
            "--dtype",
            "float16",
        )
        normalized = (wanted - np.arange(1, 7)[:, None, None]) / 8
        np.testing.assert_array_equal(self.saved("images"), normalized.astype("f2"), strict=True)
        self.json("export", path, "-o", "exported")
        np.testing.assert_array_equal(np.load(self.folder / "exported/1.npy"), self.bands[1])

    def test_all_bad_rasters_are_listed(self):
        self.save("depth/0.png", self.depths[0].T.copy())
        (self.folder / "depth/1.png").unlink()
        self.place("depth/2.png").write_text("none")
        self.check_refused(
            ["pack", "images", "--rasters", "depth=depth"],
            '0.png: its raster "depth": it is 30x40, which has not the proportions of its image',
            "1.png: it has no raster",
            '2.png: its raster "depth": the file is text',
        )
        self.check_refused(["pack", "images", "--rasters", "depth:sharp"], "nearest", status=2)
