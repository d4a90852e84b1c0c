import copy
import io
import subprocess
import sys
from importlib import import_module

import numpy as np
from support import Case, needs, script

import millrace

STEPS = 8


@needs("torch", "onnx")
class Pruning(Case):
    @classmethod
    def setUpClass(cls):
        cls.torch = torch = import_module("torch")
        cls.pruning = import_module("millrace.pruning")
        torch.manual_seed(0)
        cls.images = torch.randn(64, 3, 6, 6)
        cls.model = torch.nn.Sequential(
            *cls.block(3, 16), *cls.block(16, 32), *cls.block(32, 32),
            torch.nn.Flatten(2), torch.nn.Linear(36, 48), torch.nn.AdaptiveAvgPool1d(1),
            torch.nn.Flatten(), torch.nn.Linear(32, 10),
        )  # fmt: skip

    @classmethod
    def block(cls, inputs, outputs):
        nn = cls.torch.nn
        return nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()

    def start(self, sparsity=0.7, **options):
        model = copy.deepcopy(self.model)
        pruner = self.pruning.Pruner(model, self.images, sparsity, STEPS, **options)
        return model, self.torch.optim.Adam(model.parameters(), 0.01), pruner

    def train(self, model, optimizer, pruner, steps):
        for _ in range(steps):
            optimizer.zero_grad()
            (model(self.images[:4]) - 1).square().mean().backward()
            optimizer.step()
            pruner.step()

    def zeros(self, model, name):
        return (model.get_parameter(name) == 0).numpy()

    def exported(self, model):
        return import_module("millrace._torch_layers").exported(model, [self.images[:2]])[0]

    def test_zeros_grow_on_the_cubic_schedule_to_the_plan_and_stay(self):
        for float32 in False, True:
            model, optimizer, pruner = self.start(float32=float32)
            self.assertTrue(model.training)
            plan = millrace.plan_pruning(
                self.exported(model), self.images.numpy(), 0.7, float32=float32
            )
            names = ["0.weight", "3.weight", "6.weight", "10.weight", "13.weight"]
            planned = {name: each for name, each in zip(names, plan, strict=True) if each.sparsity}
            self.assertLessEqual({"3.weight", "6.weight"}, planned.keys())
            self.assertEqual(
                pruner.targets, {n: (p.sparsity, p.group, 1) for n, p in planned.items()}
            )
            before = dict.fromkeys(planned, False)
            for step in range(1, STEPS + 4):
                self.train(model, optimizer, pruner, 1)
                for name, layer in planned.items():
                    zeros = self.zeros(model, name)
                    expected = layer.sparsity * (1 - (1 - min(step / STEPS, 1)) ** 3)
                    self.assertNear(zeros.mean(), expected, 0.02)
                    self.assertTrue((zeros >= before[name]).all())
                    before[name] = zeros
            self.assertEqual(model.state_dict().keys(), self.model.state_dict().keys())
            ran = millrace.Network(self.exported(model)).profile(self.images.numpy(), calls=1)
            self.assertIn("sparse", [each.kernel for each in ran])

    def test_the_smallest_aligned_groups_of_inputs_go(self):
        model, _, pruner = self.start()
        targets = {"6.weight": (0.5, 4, 1), "10.weight": (0.25, 4, 0), "3.weight": (0.5, 1, 1)}
        pruner.load_state_dict({"steps": 1, "done": 0, "targets": targets, "dropped": {}})
        model.get_parameter("3.weight").data.fill_(1)  # All are tied.
        pruner.step()
        self.assertEqual(self.zeros(model, "3.weight").mean(), 0.5)
        for name, (share, _, axis) in list(targets.items())[:2]:
            weights = self.model.get_parameter(name).detach().numpy()
            starts = np.arange(0, weights.shape[axis], 4)
            norms = np.add.reduceat(weights**2, starts, axis)
            expected = np.repeat(norms <= np.quantile(norms, share), 4, axis)
            self.assertSame(self.zeros(model, name), expected)

    def test_a_run_that_resumes_from_a_checkpoint_ends_with_the_same_weights(self):
        whole, first, second = self.start(), self.start(), self.start(0.5)
        self.train(*whole, STEPS + 2)
        self.train(*first, 3)
        file = io.BytesIO()
        self.torch.save([each.state_dict() for each in first], file)
        for each, state in zip(second, self.torch.load(io.BytesIO(file.getvalue())), strict=True):
            each.load_state_dict(state)
        self.train(*second, STEPS - 1)
        for name, weights in whole[0].state_dict().items():
            self.assertSame(second[0].state_dict()[name], weights)

    def test_a_transformers_linear_layers_are_pruned_along_their_inputs(self):
        nn = self.torch.nn
        layer = nn.TransformerEncoderLayer(16, 2, 48, 0, batch_first=True)
        model = nn.Sequential(layer, nn.Flatten(), nn.Linear(5 * 16, 10))
        pruner = self.pruning.Pruner(model, self.torch.randn(64, 5, 16), 0.6, 1)
        pruner.step()
        self.assertLessEqual(
            {"0.linear1.weight", "0.self_attn.in_proj_weight"}, set(pruner.targets)
        )
        for name, target in pruner.targets.items():
            whole_groups = self.zeros(model, name).reshape(-1, 4).all(1)
            self.assertNear(whole_groups.mean(), target.sparsity, 0.01)

    def test_an_embedding_that_shares_a_layers_weights_stays_dense(self):
        nn = self.torch.nn
        model = nn.Sequential(nn.Embedding(20, 16), nn.Linear(16, 16), nn.Linear(16, 20))
        model[2].weight = model[0].weight
        pruner = self.pruning.Pruner(model, self.torch.randint(20, (64, 5)), 0.8, 1)
        self.assertEqual(list(pruner.targets), ["1.weight"])

    def test_mistakes_are_named(self):
        pruner = self.start()[2]
        state = pruner.state_dict() | {"targets": {"head.weight": (0.5, 1, 1)}}
        self.assertRaisesRegex(ValueError, "head.weight", pruner.load_state_dict, state)
        make = self.pruning.Pruner
        self.assertRaisesRegex(TypeError, "examples", make, self.model, [1], 0.5, 9)
        self.assertRaisesRegex(ValueError, "steps", make, self.model, self.images, 0.5, 0)
        self.assertRaisesRegex(ValueError, "sparsity", make, self.model, self.images, 70, 9)
        normed = copy.deepcopy(self.model)
        self.torch.nn.utils.parametrize.register_parametrization(
            normed[6], "weight", self.torch.nn.Tanh()
        )
        self.assertRaisesRegex(ValueError, "parametrisation", make, normed, self.images, 0.7, 9)

    def test_ranks_with_different_examples_keep_the_same_weights_and_share_errors(self):
        self.torch.save(self.model, self.folder / "model.pt")
        source = """
            import torch
            from millrace.pruning import Pruner
            rank, folder = int(sys.argv[1]), sys.argv[2]
            os.environ["GLOO_SOCKET_IFNAME"] = "lo"
            meeting = f"file://{folder}/meeting"
            torch.distributed.init_process_group("gloo", meeting, rank=rank, world_size=2)
            model = torch.load(f"{folder}/model.pt", weights_only=False)
            wrapped = torch.nn.parallel.DistributedDataParallel(model)
            torch.manual_seed(rank)
            images = torch.randn(64, 3, 6, 6) * (1 + 9 * rank) + 5 * rank
            pruner = Pruner(wrapped, images, 0.7 - 0.2 * rank, 3)
            optimizer = torch.optim.Adam(model.parameters(), 0.01)
            for batch in images.split(16):
                optimizer.zero_grad()
                wrapped(batch).square().mean().backward()
                optimizer.step()
                pruner.step()
            weights = torch.nn.utils.parameters_to_vector(model.parameters())
            np.save(f"{folder}/{rank}.npy", weights.detach())
            try:
                Pruner(wrapped, images[: 2 + 62 * rank], 0.7, 3)
            except ValueError as failure:
                torch.distributed.barrier()
                os._exit("too few" not in str(failure))  # Gloo's threads can abort a shutdown.
            sys.exit("rank 0's error did not reach this rank")
        """
        ranks = [subprocess.Popen([*script(source), str(rank), self.folder]) for rank in (0, 1)]
        for each in ranks:
            self.addCleanup(each.kill)
        self.assertEqual([each.wait(300) for each in ranks], [0, 0])
        first, second = (np.load(self.folder / f"{rank}.npy") for rank in (0, 1))
        self.assertSame(first, second)
        self.assertGreater((first == 0).mean(), 0.5)


class Importing(Case):
    def test_the_package_alone_imports_no_torch(self):
        check = "import sys, millrace; sys.exit('torch' in sys.modules)"
        self.assertEqual(subprocess.run([sys.executable, "-c", check], check=False).returncode, 0)
