import os
import re
import shutil
import socket
import subprocess
import sys

from support import PHOTOS, ROOT, Case, needs, needs_fashion, noise

import millrace

TUTORIALS = ROOT / "examples/python"


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


class Scripts(Case):
    def output_of(self, *arguments, folder=ROOT):
        command = [sys.executable, *map(str, arguments)]
        local = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
        done = subprocess.run(
            command, cwd=folder, env=local, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout


class Manual(Scripts):
    def test_the_python_page_runs(self):
        printed = self.output_of("-c", "".join(blocks("python.md", "python")))
        self.assertRegex(printed, r"(?s)\(6, 3, 224, 224\).* int8 sparse")

    @needs("torch")
    def test_the_migrated_scripts_run(self):
        for part in ("train", "val"):
            shutil.copytree(PHOTOS, self.folder / part)
        millrace.prepare(
            [(image, 0) for image in noise(70)], output=self.folder / "train.beton"
        )  # Told by content.
        from_torch, from_ffcv = (
            re.sub(r"^-.*\n|^[+ ]", "", diff, flags=re.MULTILINE)
            for diff in blocks("migrating.md", "diff")
        )
        self.assertIn("6 of 6", self.output_of("-c", from_torch, folder=self.folder))
        self.assertIn("[64, 3, 224, 224]", self.output_of("-c", from_ffcv, folder=self.folder))

    @needs("lightning", "accelerate", "transformers")
    def test_the_scripts_for_trainers_run(self):
        start = """if True:
            import lightning, millrace, torch, transformers
            data = millrace.prepare((torch.zeros(8, 8, 3).byte().numpy(), n % 2) for n in range(9))
            train, val = (millrace.Loader(data, [millrace.transforms.ToTensor()], tensors="torch")
                          for _ in "12")
            class Model(lightning.LightningModule):
                def forward(self, pixel_values, labels=None):
                    logits = self.layer(pixel_values.flatten(1))
                    return logits if labels is None else {"loss": logits.sum()}
                def training_step(self, batch):
                    return self(*batch)["loss"]
                def configure_optimizers(self):
                    return optimizer
            model = Model()
            model.layer = torch.nn.Linear(192, 2)
            optimizer = torch.optim.SGD(model.parameters())
        \n"""
        source = start + "".join(blocks("migrating.md", "python")).replace("devices=2", "devices=1")
        self.assertIn("train_loss", self.output_of("-c", source, folder=self.folder))


class Detection(Scripts):
    @needs("torchvision")
    def test_mask_rcnn_trains_on_each_image_and_its_masks(self):
        printed = self.output_of(TUTORIALS / "mask_rcnn.py", folder=self.folder)
        steps = re.findall(r"images \[(\d), (\d)\]:.* loss_mask ([\d.]+)", printed)
        self.assertEqual(sorted(each for step in steps for each in step[:2]), list("123456"))
        self.assertGreater(min(float(step[2]) for step in steps), 0)


@needs_fashion
class Tutorials(Scripts):
    @needs("torch", "onnx", "onnxruntime")
    def test_a_pruned_model_learns_and_runs_as_in_onnx_runtime(self):
        script = TUTORIALS / "train_prune_quantize.py"
        printed = self.output_of(script, "--epochs", 1, "--samples", 4000)
        self.assertGreater(int(re.search(r"(\d+)% zeros", printed)[1]), 60)
        in_floats, in_int8, in_peer = map(float, re.findall(r"([\d.]+)% +[\d,]+ images", printed))
        self.assertGreater(in_floats, 60)
        self.assertNear(in_floats, in_peer, 0.1)
        self.assertNear(in_int8, in_peer, 2)

    @needs("timm", "onnx", "onnxruntime")
    def test_fine_tuning_runs_on_a_tiny_resnet_that_needs_no_download(self):
        source = f"""if True:
            import runpy, timm
            create = timm.create_model
            timm.create_model = lambda *_, **__: create("test_resnet", num_classes=10)
            runpy.run_path("{TUTORIALS}/fine_tune_and_prune.py", run_name="__main__")
        """
        printed = self.output_of("-c", source, "--samples", 600, "--epochs", 4, "--tests", 320)
        dense, in_peer, pruned = map(float, re.findall(r"([\d.]+)% +[\d,]+ +[\d,]+\n", printed))
        self.assertGreater(min(dense, in_peer, pruned), 30)

    @needs("torch")
    def test_two_ranks_that_stop_and_resume_see_each_sample_once(self):
        def run(*arguments):
            with socket.create_server(("127.0.0.1", 0)) as free:
                port = free.getsockname()[1]
            launch = ["-m", "torch.distributed.run", "--nproc_per_node", 2]
            launch += ["--master_addr", "127.0.0.1", "--master_port", port]
            launch += ["--redirects", 1, "--tee", 1]  # Debian 12's torchrun fails without them.
            script = TUTORIALS / "resume_on_ranks.py"
            return self.output_of(*launch, script, self.folder / "run.pt", *arguments)

        self.assertIn("25600 samples seen once, 0 more often, and 34400", run("--stop-after", 100))
        self.assertIn("60000 samples seen once, 0 more often, and 0 not", run())
