import gc
import json
import os
from collections import Counter
from itertools import islice
from unittest import mock

import numpy as np
from support import PHOTOS, Case, images_of, needs, noise, order_of, program

import millrace
from millrace import transforms as T

PIXELS = noise(50)
RECIPE = [T.RandomResizedCrop(8), T.RandomHorizontalFlip()]


class Loading(Case):
    @classmethod
    def setUpClass(cls):
        cls.data = millrace.prepare((image, index % 5) for index, image in enumerate(PIXELS))

    def loader(self, *steps, **options):
        return millrace.Loader(self.data, list(steps), **{"batch_size": 8, **options})


class Batches(Loading):
    def test_a_batch_is_its_samples_pixels_and_labels(self):
        for batch in self.loader():
            images, labels = batch
            self.assertSame(images, PIXELS[batch.indices].transpose(0, 3, 1, 2))
            self.assertSame(labels, batch.indices % 5)
            self.assertEqual((images.dtype, labels.dtype), (np.uint8, np.int64))

    def test_channels_can_come_last(self):
        self.assertSame(images_of(self.loader(shuffle=False, layout="hwc")), PIXELS)

    def test_len_is_the_number_of_batches(self):
        for options, expected in [
            ({}, 7),
            ({"drop_last": True}, 6),
            ({"rank": 2, "world_size": 3}, 3),
            ({"rank": 2, "world_size": 3, "remainder": "uneven"}, 2),
            ({"order": [1, 2, 3]}, 1),
            ({"order": millrace.Weighted([1] * 50, 100)}, 13),
        ]:
            loader = self.loader(**options)
            self.assertEqual((len(loader), len(list(loader))), (expected, expected), options)

    def test_the_bits_are_the_programs(self):
        data = millrace.prepare(PHOTOS)
        flags = [
            "--batch",
            4,
            "--seed",
            3,
            "--crop",
            "random-resized:40x24",
            "--flip",
            "--normalize",
        ]
        program("load", data.path, *flags, "--save", self.folder / "saved")
        normalize = T.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
        steps = [T.RandomResizedCrop((24, 40)), T.RandomHorizontalFlip(), normalize]
        for threads in (1, 3):
            loader = millrace.Loader(data, steps, batch_size=4, seed=3, threads=threads)
            self.assertSame(images_of(loader), np.load(self.folder / "saved/images.npy"))

    def test_arrays_stay_valid_while_memory_is_reused(self):
        loader = self.loader(shuffle=False)
        kept = memoryview(next(iter(loader))[0][2:4])
        addresses = [images.ctypes.data for _ in range(5) for images, _ in loader]
        del loader
        gc.collect()
        self.assertSame(kept, PIXELS[2:4].transpose(0, 3, 1, 2))
        self.assertLess(len(set(addresses)), 10)

    def test_dlpack_and_the_buffer_protocol_share_the_memory(self):
        for values in next(iter(self.loader())):
            self.assertTrue(np.shares_memory(np.from_dlpack(values), values))
            self.assertFalse(memoryview(values).readonly or values.flags.owndata)

    @needs("torch")
    def test_torch_shares_the_memory(self):
        import torch

        images, _ = next(iter(self.loader()))
        self.assertEqual(torch.from_dlpack(images).data_ptr(), images.ctypes.data)
        batch = next(iter(self.loader(T.ToTensor(), tensors="torch")))
        types = (batch.images.dtype, batch.labels.dtype, batch.indices.dtype)
        self.assertEqual(types, (torch.float32, torch.int64, torch.int64))

    @needs("jax")
    def test_jax_shares_the_memory(self):
        import jax.dlpack

        images, _ = next(iter(self.loader(T.ToTensor())))
        self.assertEqual(jax.dlpack.from_dlpack(images).unsafe_buffer_pointer(), images.ctypes.data)

    def test_times_name_the_bottleneck(self):
        loader = self.loader(*RECIPE)
        list(loader)
        self.assertGreater(loader.times.decoding, 0)
        self.assertIn(loader.times.bottleneck, ["reading", "decoding", "consumer"])


@needs("torch")
class Pinning(Loading):
    def test_uploads_that_lag_behind_get_their_own_batches(self):
        import torch

        if not torch.cuda.is_available():
            self.skipTest("there is no CUDA device")
        uploaded = []
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(10**9)
            for images, labels in self.loader(pin_memory=True, shuffle=False, batch_size=2):
                self.assertTrue(images.is_pinned() and labels.is_pinned())
                uploaded.append(images.to("cuda", non_blocking=True))
        torch.cuda.synchronize()
        self.assertSame(torch.cat(uploaded).cpu(), PIXELS.transpose(0, 3, 1, 2))

    def test_the_pinning_thread_keeps_the_order_and_the_state(self):
        import torch

        device = {"is_available": lambda: True, "current_device": int, "set_device": id}
        with (
            mock.patch.multiple(torch.cuda, **device),
            mock.patch.object(torch.Tensor, "pin_memory", torch.Tensor.clone),
        ):
            pinned, plain = self.loader(pin_memory=True), self.loader()
            for batch, expected in zip(pinned, plain, strict=True):
                self.assertSame(batch.images, expected.images)
                self.assertEqual(pinned.state_dict(), plain.state_dict())

            def step(image):
                assert not np.array_equal(image, PIXELS[10])
                return image

            batches = iter(self.loader(step, pin_memory=True, shuffle=False))
            next(batches)
            self.assertRaises(AssertionError, next, batches)
            self.assertEqual(order_of(batches), list(range(16, 50)))

    def test_without_cuda_it_warns_and_goes_on(self):
        import torch

        with mock.patch("torch.cuda.is_available", bool), self.assertWarnsRegex(Warning, "CUDA"):
            self.assertIsInstance(next(iter(self.loader(pin_memory=True)))[0], torch.Tensor)


class Orders(Loading):
    def test_each_pass_is_the_next_epoch(self):
        loader = self.loader()
        first, second = order_of(loader), order_of(loader)
        self.assertEqual((sorted(first), sorted(second)), (list(range(50)), list(range(50))))
        self.assertNotEqual(first, second)
        self.assertEqual(loader.epoch, 2)
        loader.set_epoch(1)
        self.assertEqual(order_of(loader), second)

    def test_every_order_visits_what_it_says(self):
        self.assertEqual(order_of(self.loader(shuffle=False)), list(range(50)))
        self.assertEqual(order_of(self.loader(order=[7, 7, 3])), [7, 7, 3])
        for order in ("windowed", millrace.Windowed(lanes=2, block=5)):
            self.assertEqual(sorted(order_of(self.loader(order=order))), list(range(50)))
        counts = Counter(order_of(self.loader(order=millrace.Weighted([3, 1] + [0] * 48, 400))))
        self.assertNear([counts[0], counts[1], len(counts)], [300, 100, 2], 2)

    def test_ranks_come_from_torchrun_and_share_an_epoch(self):
        seen = []
        for rank in "012":
            names = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": "3", "LOCAL_WORLD_SIZE": "3"}
            with mock.patch.dict(os.environ, names):
                for batch in self.loader():
                    seen += batch.indices[: len(batch.indices) - batch.padding].tolist()
        self.assertEqual(sorted(seen), list(range(50)))

    @needs("torch")
    def test_ranks_come_from_a_process_group_with_no_launcher(self):
        group = {"is_initialized": lambda: True, "get_rank": lambda: 1, "get_world_size": lambda: 2}
        with mock.patch.multiple("torch.distributed", **group):
            self.assertEqual(order_of(self.loader(shuffle=False)), list(range(1, 50, 2)))


class Ranks(Loading):
    def ranks(self, **options):
        return [self.loader(rank=rank, world_size=2, **options) for rank in (0, 1)]

    def assertShareAnEpoch(self, ranks):
        self.assertEqual(sorted(order_of(ranks[0]) + order_of(ranks[1])), list(range(50)))

    def test_they_are_those_in_force_when_a_pass_begins(self):
        loader = self.loader(shuffle=False)
        batches = iter(loader)
        with mock.patch.dict(os.environ, {"RANK": "1", "WORLD_SIZE": "2"}):
            self.assertEqual((loader.rank, loader.world_size, len(loader)), (1, 2, 4))
            self.assertEqual(order_of(batches), list(range(1, 50, 2)))
        self.assertEqual((len(loader), order_of(loader)), (7, list(range(50))))

    def test_a_peek_on_one_rank_changes_nothing(self):
        for batch_size in (8, 25):
            ranks = self.ranks(batch_size=batch_size)
            for epoch in range(3):
                kept = iter(ranks[0])
                next(kept)
                self.assertEqual([loader.epoch for loader in ranks], [epoch, epoch])
                self.assertShareAnEpoch(ranks)

    def test_nor_do_peeks_in_the_middle_of_a_pass(self):
        ranks = self.ranks()
        for _ in ranks[0]:
            next(iter(ranks[0]))
        list(ranks[1])
        self.assertShareAnEpoch(ranks)

    def test_a_peek_does_not_use_up_a_resumed_epoch(self):
        first, resumed = self.loader(), self.loader()
        batches = iter(first)
        next(batches)
        resumed.load_state_dict(first.state_dict())
        next(iter(resumed))
        self.assertEqual(order_of(resumed), order_of(batches))

    def test_loops_of_a_fixed_number_of_steps_move_on(self):
        for steps, expected in [(1, 3), (2, 4)]:
            loader = self.ranks()[0]
            seen = {tuple(order_of(islice(loader, steps))) for _ in range(4)}
            self.assertEqual(len(seen), expected)

    def test_any_other_pass_that_was_left_early_is_noticed(self):
        for looks in ([2], [1, 1]):
            ranks = self.ranks()
            for batches in looks:
                list(islice(ranks[0], batches))
            with self.assertRaisesRegex(RuntimeError, "different epochs.*set_epoch"):
                list(ranks[0])
            for loader in ranks:
                loader.set_epoch(1)
            self.assertShareAnEpoch(ranks)


class Rebuilding(Case):
    def setUp(self):
        self.options = {"batch_size": 3, "shuffle": False, "rank": 1, "world_size": 2}

    def batches(self, *steps, **options):
        samples = [
            {"image": image, "label": n, "mask": image[..., 0] % 4, "boxes": [[n, 1, 9, 9]]}
            for n, image in enumerate(PIXELS[:5])
        ]
        return millrace.Loader(millrace.prepare(samples), list(steps), **self.options, **options)

    def test_a_rebuilt_batch_has_its_own_attributes(self):
        self.options = {"batch_size": 1, "shuffle": False}
        for _ in range(2):
            batches = list(self.batches())
            for rebuild in (lambda old: type(old)(list(old)), lambda old: type(old)(*old)):
                rebuilt = [rebuild(batch) for batch in batches]
                self.assertSame([batch.boxes[0, 1] for batch in rebuilt], range(5))

    @needs("torch")
    def test_attributes_follow_the_images_to_their_device(self):
        for tensors in ("numpy", "torch"):
            (batch,) = self.batches(tensors=tensors)
            moved = batch.to("meta")
            for name in ("images", "labels", "masks", "boxes", "indices", "geometry"):
                value = getattr(moved, name)
                self.assertEqual((value.is_meta, value.shape), (True, getattr(batch, name).shape))
            self.assertEqual((moved.padding, moved.field("label").is_meta), (1, True))

    @needs("torch")
    def test_attributes_of_a_batch_that_was_cut_are_refused(self):
        (batch,) = self.batches(tensors="torch")
        with self.assertRaisesRegex(ValueError, "gathered or cut"):
            _ = type(batch)(part[:2] for part in batch).masks

    def test_mixup_on_masks_alone_gives_its_weight(self):
        data = millrace.prepare((image, image[..., 0] % 4) for image in PIXELS[:4])
        (batch,) = millrace.Loader(data, [T.ToTensor(), T.MixUp()], shuffle=False)
        own, weight = PIXELS[:4].transpose(0, 3, 1, 2) / 255, batch.mix_weight
        self.assertTrue(0 < weight < 1)
        self.assertNear(batch.images, weight * own + (1 - weight) * np.roll(own, 1, 0), 1e-5)
        self.assertSame(batch.masks, PIXELS[:4, ..., 0] % 4)


class Resuming(Loading):
    def test_a_state_gives_the_rest_of_the_epoch_and_then_the_next(self):
        whole = self.loader(*RECIPE)
        expected = [images_of(whole) for _ in range(3)]
        first = self.loader(*RECIPE)
        first.set_epoch(1)
        for step, _ in enumerate(first):
            if step == 2:
                break
        resumed = self.loader(*RECIPE, batch_size=5)
        resumed.load_state_dict(json.loads(json.dumps(first.state_dict())))
        self.assertEqual(resumed.state_dict(), first.state_dict())
        resumed.set_epoch(1)
        self.assertSame(images_of(resumed), expected[1][24:])
        self.assertSame(images_of(resumed), expected[2])

    def test_a_state_from_after_a_pass_starts_the_next_epoch(self):
        first, resumed = self.loader(), self.loader()
        list(first)
        resumed.load_state_dict(first.state_dict())
        self.assertEqual(resumed.epoch, 1)
        self.assertEqual(order_of(resumed), order_of(first))

    def test_another_loaders_state_is_refused(self):
        with self.assertRaisesRegex(ValueError, "seed 0, not 1"):
            self.loader(seed=1).load_state_dict(self.loader().state_dict())
        for state in ({}, {"state": "x"}, {"state": 1}, None):
            with self.assertRaises((TypeError, ValueError)):
                self.loader().load_state_dict(state)


class Mistakes(Loading):
    def test_a_wrong_argument_is_named(self):
        for name, values, kind in [
            ("batch_size", [0, -1, 2**70], ValueError),
            ("batch_size", [1.5, "8", None, True], TypeError),
            ("seed", [-1], ValueError),
            ("threads", [0, 10**6], ValueError),
            ("channels", [2], ValueError),
            ("layout", ["nchw"], ValueError),
            ("order", ["random"], ValueError),
            ("order", [[0.5], 3], TypeError),
            ("drop_last", ["no"], TypeError),
            ("rank", [1], ValueError),
        ]:
            for value in values:
                with self.subTest(name=name, value=value), self.assertRaisesRegex(kind, name):
                    self.loader(**{name: value})

    def test_the_librarys_refusals_keep_their_words(self):
        with self.assertRaisesRegex(ValueError, "rank"):
            self.loader(rank=2, world_size=2)
        with self.assertRaisesRegex(millrace.Error, "larger than the image"):
            list(self.loader(T.RandomCrop(100)))
        with self.assertRaisesRegex(ValueError, "3 weights"):
            list(self.loader(order=millrace.Weighted([1, 2, 3])))

    def test_a_pass_goes_on_after_a_steps_error_and_stop_iteration_is_one(self):
        for raised, seen in [(KeyError, KeyError), (StopIteration, RuntimeError)]:

            def step(image, raised=raised):
                if np.array_equal(image, PIXELS[10]):
                    raise raised
                return image

            batches = iter(self.loader(step, shuffle=False))
            next(batches)
            with self.assertRaises(seen):
                next(batches)
            self.assertEqual(order_of(batches), list(range(16, 50)))
            with self.assertRaises(seen):
                list(self.loader(step, order=[10]))

    def test_other_data_is_sent_to_prepare(self):
        with self.assertRaisesRegex(TypeError, "millrace.prepare"):
            millrace.Loader([(PIXELS[0], 0)])

    def test_a_damaged_record_fails_or_is_substituted(self):
        path = self.folder / "damaged.mill"
        millrace.prepare(PIXELS, output=path)
        contents = bytearray(path.read_bytes())
        contents[contents.index(PIXELS[7].tobytes())] ^= 1
        copy = self.folder / "copy.mill"
        copy.write_bytes(contents)
        with self.assertRaisesRegex(ValueError, "record 7"):
            list(millrace.Loader(millrace.open(copy)))
        (batch,) = millrace.Loader(millrace.open(copy), on_bad="substitute")
        self.assertEqual([index for _, index, _ in batch.substitutions], [7])
