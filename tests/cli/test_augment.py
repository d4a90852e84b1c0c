from test_load import COUNT, LoadingTest

STEPS = ("--crop", "random-resized:8", "--flip")
AUGMENT = ("augment", "set.mill", "-o", "thrice.mill", "--copies", 3, "--seed", 4, *STEPS)


class Augment(LoadingTest):
    def test_stored_epochs_equal_live_ones(self):
        made = self.json(*AUGMENT)
        self.assertEqual((made["path"], made["samples"], made["copies"]), ("thrice.mill", COUNT, 3))
        flags = ("--seed", 4, "--epochs", 3, "--normalize")
        stored = self.epochs(*flags, data="thrice.mill")
        live = self.epochs(*flags, *STEPS)
        self.assertEqual([each["digest"] for each in stored], [each["digest"] for each in live])

    def test_a_second_run_comes_from_the_cache(self):
        self.assertFalse(self.json(*AUGMENT)["reused"])
        first = (self.folder / "thrice.mill").read_bytes()
        (self.folder / "thrice.mill").unlink()
        self.assertTrue(self.json(*AUGMENT, "--threads", 1)["reused"])
        self.assertEqual((self.folder / "thrice.mill").read_bytes(), first)

    def test_bad_input_leaves_no_file(self):
        augment = ["augment", "set.mill", "-o"]
        self.check_refused([*augment, "out.mill", "--copies", 0], "at least 1 copy")
        self.check_refused([*augment, "out.mill", "--crop", "padded:99:0"], "99x99")
        self.check_refused([*augment, "set.mill"], "would replace")
        self.check_refused([*augment, "absent/out.mill"], "absent/out.mill")
