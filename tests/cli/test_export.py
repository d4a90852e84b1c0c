import numpy as np
from photo_folder import PhotoTest


class Export(PhotoTest):
    def test_numpy_reads_what_each_decoder_gives(self):
        photo = self.photo("photos/dog/3.jpg", 3)
        self.json("pack", "photos", "-o", "a.mill")
        for decoder in ("builtin", "stb", "turbo"):
            result = self.json("export", "a.mill", "-o", decoder, "--decoder", decoder)
            self.assertEqual(result["samples"], 4)
            folder = self.folder / decoder
            self.assertEqual(
                sorted(path.name for path in folder.iterdir()),
                ["0.npy", "1.npy", "2.npy", "3.npy", "index.csv", "labels.npy"],
            )
            image, labels = np.load(folder / "3.npy"), np.load(folder / "labels.npy")
            self.assertEqual((image.dtype, labels.dtype), (np.uint8, np.int64))
            self.assertLess(np.abs(image.astype(int) - np.asarray(photo)).mean(), 1)

    def test_damaged_data_leaves_no_folder(self):
        self.json("pack", "photos", "-o", "a.mill")
        whole = (self.folder / "a.mill").read_bytes()
        (self.folder / "a.mill").write_bytes(whole.replace(b"dog/2", b"dog/3"))
        self.check_refused(["export", "a.mill", "-o", "out"], "record 2", "a.mill")
        self.check_refused(["export", "a.mill"], "--output", status=2)
