"""Scans of 12 bits in 16-bit images."""

import io
import tarfile

import numpy as np
from PIL import Image
from support import Case, encoded

import millrace
from millrace import transforms as T

SCAN = np.random.default_rng(0).integers(0, 4096, (12, 16), np.uint16)


class ValueRange(Case):
    def test_files_and_pillow_images_are_refused_until_their_white_is_given(self):
        for scan in (encoded(SCAN), Image.fromarray(SCAN)):
            with self.assertRaisesRegex(millrace.Error, "nearly black.*max_value"):
                millrace.prepare([scan], cache=self.folder)
            data = millrace.prepare([scan], max_value=4095, channels=1, cache=self.folder)
            self.assertSame(data[0][0][:, :, 0], np.floor(SCAN / 4095 * 255 + 0.5).astype("B"))

    def test_a_sample_of_unprepared_scans_is_refused(self):
        with tarfile.open(self.folder / "scans.tar", "w") as archive:
            member = tarfile.TarInfo("0.png")
            member.size = len(encoded(SCAN))
            archive.addfile(member, io.BytesIO(encoded(SCAN)))
        with self.assertRaisesRegex(millrace.Error, "prepare the data with"):
            millrace.open(self.folder / "scans.tar")[0]

    def test_a_step_on_one_scan_takes_its_white(self):
        step, scan = T.CenterCrop(SCAN.shape), Image.fromarray(SCAN)
        with self.assertRaisesRegex(millrace.Error, "max_value"):
            step(scan)
        self.assertNear(step(scan, max_value=4095)[:, :, 0], SCAN / 4095 * 255, 0.5)

    def test_a_dark_frame_among_true_16_bit_ones_can_be_read(self):
        frames = [Image.fromarray(each) for each in (SCAN, SCAN * 16, SCAN * 16)]
        data = millrace.prepare(frames, cache=self.folder)
        self.assertSame(data[0][0][:, :, 0], (SCAN >> 8).astype("B"))
