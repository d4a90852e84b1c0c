"""Samplers as the order, and repeated augmentation."""

import gc
import random
import weakref

import numpy as np
from support import Case, needs, noise, order_of

import millrace


class Samplers(Case):
    def setUp(self):
        super().setUp()
        self.data = millrace.prepare(noise(24))

    def check_ranks_and_resuming(self, make):
        """`make` gives a new sampler, as each process has its own."""
        whole = millrace.Loader(self.data, batch_size=4, order=make())
        epochs = [order_of(whole), order_of(whole)]
        self.assertNotEqual(*epochs)
        whole.set_epoch(1)
        next(iter(whole))
        for rank in range(2):
            part = millrace.Loader(self.data, batch_size=3, order=make(), rank=rank, world_size=2)
            part.load_state_dict(whole.state_dict())
            self.assertEqual(order_of(part), epochs[1][4 + rank :: 2])
        return epochs

    @needs("torch")
    def test_pytorchs_samplers_hold_over_ranks_and_leave_the_generators_alone(self):
        import torch
        from torch.utils import data

        before = torch.get_rng_state()
        for make in (
            lambda: data.RandomSampler(self.data),
            lambda: data.RandomSampler(self.data, generator=torch.Generator()),
            lambda: data.WeightedRandomSampler(range(24), 30),
        ):
            self.check_ranks_and_resuming(make)
        evens = self.check_ranks_and_resuming(lambda: data.SubsetRandomSampler(range(0, 24, 2)))
        self.assertEqual(sorted(evens[1]), list(range(0, 24, 2)))
        reference = data.DistributedSampler(self.data, 1, 0)
        epochs = self.check_ranks_and_resuming(lambda: data.DistributedSampler(self.data, 1, 0))
        reference.set_epoch(1)
        self.assertEqual(epochs[1], list(reference))
        self.assertTrue(torch.equal(torch.get_rng_state(), before))

        with self.assertRaisesRegex(ValueError, "num_replicas=1"):
            millrace.Loader(self.data, order=data.DistributedSampler(self.data, 2, 0))
        with self.assertRaisesRegex(TypeError, "gives batches"):
            millrace.Loader(self.data, order=data.BatchSampler(range(24), 5, False))

    def test_a_function_of_the_epoch_may_use_the_global_generators_and_vary_in_length(self):
        self.check_ranks_and_resuming(lambda: lambda _: random.sample(range(24), 20))
        self.check_ranks_and_resuming(lambda: lambda _: np.random.permutation(24))
        loader = millrace.Loader(self.data, batch_size=2, order=lambda epoch: range(4 * epoch))
        found = [(len(loader), order_of(loader)) for _ in range(3)]
        self.assertEqual(found, [(2 * epoch, list(range(4 * epoch))) for epoch in range(3)])

    def test_a_change_between_epochs_counts_in_the_next_one(self):
        hardest = [0]
        loader = millrace.Loader(self.data, order=lambda _: hardest * 2, epochs=3)
        for hardest[0] in (5, 7, 9):
            self.assertEqual(order_of(loader), hardest * 2)

    def test_what_cannot_be_repeated_or_is_another_order_is_refused(self):
        generator = np.random.default_rng(0)
        with self.assertRaisesRegex(ValueError, "two different results"):
            millrace.Loader(self.data, order=lambda _: generator.permutation(24))
        state = millrace.Loader(self.data, order=lambda _: [1, 2]).state_dict()
        with self.assertRaisesRegex(ValueError, "another order"):
            millrace.Loader(self.data, order=lambda _: [2, 1]).load_state_dict(state)

    def test_a_samplers_error_comes_in_its_own_epoch_and_a_cycle_is_collected(self):
        owner = []
        owner.append(millrace.Loader(self.data, order=lambda n, _=owner: [1 // (1 - n)], epochs=2))
        self.assertEqual(order_of(owner[0]), [1])
        with self.assertRaises(ZeroDivisionError):
            order_of(owner[0])
        loader = weakref.ref(owner[0])
        del owner
        gc.collect()
        self.assertIsNone(loader())

    def test_repeats_go_to_different_ranks(self):
        once = order_of(millrace.Loader(self.data))
        for rank in range(3):
            loader = millrace.Loader(self.data, repeats=3, rank=rank, world_size=3)
            self.assertEqual(order_of(loader) + order_of(loader) + order_of(loader), once)
