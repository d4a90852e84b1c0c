import numpy as np
from target_files import TargetTest

MOVE = ["--crop", "center:20", "--order", "sequential", "--save", "saved"]


class Roles(TargetTest):
    def setUp(self):
        super().setUp()
        self.mask, self.photo = self.noise(30, 40, below=9), self.noise(30, 40, 3)
        self.save("mask.png", self.mask)
        self.save("photo.png", self.photo)
        self.save("photo.webp", self.photo, lossless=True)
        self.save("small.png", self.noise(6, 8))

    def check_mask_follows(self, *arguments):
        self.json("load", *arguments, *MOVE)
        for name, given in ("masks", self.mask), ("images", self.photo.transpose(2, 0, 1)):
            saved = np.load(self.folder / f"saved/{name}.npy")
            np.testing.assert_array_equal(saved[-1], given[..., 5:25, 10:30])

    def test_a_webdatasets_mask_follows_its_image(self):
        for image, mask in ("png", "mask.png"), ("webp", "seg.png"), ("rgb.webp", "mask.png"):
            self.archive(
                "a.tar", {f"a.{mask}": "mask.png", f"a.{image}": f"photo.{image.split('.')[-1]}"}
            )
            self.check_mask_follows("a.tar")
            self.check_mask_follows(self.packed("a.tar")["path"])
            self.packed("a.tar", "--size", "80x60")
            self.check_array("0.mask", self.mask.repeat(2, 0).repeat(2, 1))

    def test_a_second_image_needs_a_role_before_pixels_move(self):
        self.archive(
            "a.tar", {"a.png": "mask.png", "a.webp": "photo.webp", "a.icon.png": "small.png"}
        )
        self.json("load", "a.tar", "--step", "jitter:0.4")
        whole = self.json("pack", "a.tar")["path"]
        for source in ("a.tar", whole):
            for command in (
                ["load", source, "--crop", "center:20", "--on-bad", "substitute"],
                ["load", source, "--flip", "--epochs", 20],
                ["pack", source, "--size", 20, "--on-bad", "skip"],
                ["augment", source, "--crop", "center:20", "-o", "more.mill"],
            ):
                self.place("more.mill").unlink(missing_ok=True)
                self.check_refused(command, '"png"', "40x30", "field", "still")
                self.json(*command, "--still", "png")
            self.check_mask_follows(source, "--mask-field", "png")
        self.check_mask_follows(self.json("pack", whole, "--mask-field", "png")["path"])
        self.json("load", self.json("pack", whole, "--still", "png")["path"], "--crop", "center:20")
        self.check_refused(["load", whole, "--still", "depth"], "depth")

    def test_an_array_of_the_images_size_is_a_second_image(self):
        np.save(self.place("depth.npy"), np.zeros((30, 40), np.float32))
        self.archive("a.tar", {"a.png": "photo.png", "a.depth.npy": "depth.npy"})
        self.check_refused(["load", "a.tar", "--crop", "center:20"], "depth.npy", "still")

    def test_a_bad_first_mask_does_not_cost_the_others_their_role(self):
        for bad in ("photo.png", "small.png", "photo.webp"):
            files = {"a.mask.png": bad, "b.mask.png": "mask.png"}
            self.archive("a.tar", files | {"a.png": "photo.png", "b.png": "photo.png"})
            self.check_refused(["load", "a.tar"], "record 0", "its mask", "still")
            self.check_mask_follows("a.tar", "--on-bad", "substitute")
            self.json("load", "a.tar", "--crop", "center:20", "--still", "mask.png")

    def test_datasets_whose_roles_differ_are_not_joined(self):
        self.archive("a.tar", {"a.png": "photo.png", "a.mask.png": "mask.png"})
        self.json("pack", "a.tar", "-o", "moving.mill")
        self.json("pack", "a.tar", "--still", "mask.png", "-o", "still.mill")
        self.check_refused(["load", "still.mill", "moving.mill"], "--still")
