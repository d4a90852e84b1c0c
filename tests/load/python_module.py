"""The module of examples/pytorch, as far as it can be tested without PyTorch."""

import ctypes
import unittest

from millrace_batches import Loader


class Buffers(unittest.TestCase):
    def test_python_sees_the_loaders_own_memory(self):
        images, labels = next(Loader("examples/data", size=8, batch_size=6).epoch(0))
        self.assertEqual((memoryview(images).shape, memoryview(images).format), ((6, 3, 8, 8), "f"))
        self.assertEqual(sorted(memoryview(labels).tolist()), [0, 0, 0, 1, 1, 1])
        self.assertEqual(ctypes.addressof(ctypes.c_char.from_buffer(images)), images.address)

    def test_a_view_keeps_its_batch_from_being_reused(self):
        loader = Loader("examples/data", size=8, batch_size=1)
        kept = memoryview(next(loader.epoch(0))[0])
        before = kept.tobytes()
        later = [images.address for epoch in range(1, 9) for images, _ in loader.epoch(epoch)]
        self.assertEqual(kept.tobytes(), before)
        self.assertLess(len(set(later)), len(later))

    def test_errors_become_exceptions(self):
        with self.assertRaisesRegex(RuntimeError, "batch size"):
            Loader("examples/data", size=8, batch_size=0)


if __name__ == "__main__":
    unittest.main()
