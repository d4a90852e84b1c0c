from photo_folder import PhotoTest


class Cache(PhotoTest):
    def test_list_trim_and_clear(self):
        cache = ["--cache", "photos"]  # A folder full of the user's own files.
        self.assertEqual(self.json("cache", "list", *cache)["entries"], 0)
        for size in (20, 30):
            self.json("pack", "photos", "--size", size, *cache)
        full = self.json("cache", "list", *cache)
        own_files = (self.folder / "photos").glob("millrace-cache-v1/*-*")
        self.assertEqual(full["bytes"], sum(path.stat().st_size for path in own_files))
        self.assertEqual(full["by_name"]["dataset"]["entries"], 2)

        trimmed = self.json("cache", "trim", "--max-bytes", full["bytes"] - 1, *cache)
        self.assertLess(trimmed["entries"], full["entries"])
        self.assertEqual(self.json("pack", "photos", "--size", 30, *cache)["decoded"], 0)
        cleared = self.json("cache", "clear", *cache)
        self.assertEqual([cleared["entries"], cleared["bytes"]], [0, 0])
        self.assertEqual(self.json("pack", "photos", "--size", 30, *cache)["decoded"], 3)

    def test_a_saved_limit_binds_later_runs(self):
        self.json("cache", "limit", "--max-bytes", "20kB")
        for size in range(20, 30):
            self.json("pack", "photos", "--size", size)
        listed = self.json("cache", "list")
        self.assertEqual(listed["max_bytes"], 20000)
        self.assertLessEqual(listed["bytes"], 20000)
        self.check_refused(["cache", "limit"], "--max-bytes", status=2)
