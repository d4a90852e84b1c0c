import re
import socket
import subprocess
import sys

from support import ROOT, Case, needs, needs_fashion

TUTORIALS = ROOT / "examples/python"


@needs_fashion
class Tutorials(Case):
    def output_of(self, *arguments):
        done = subprocess.run(
            [sys.executable, *map(str, arguments)], capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    @needs("torch", "onnx", "onnxruntime")
    def test_a_pruned_model_learns_and_runs_as_in_onnx_runtime(self):
        script = TUTORIALS / "train_prune_quantize.py"
        printed = self.output_of(script, "--epochs", 1, "--samples", 4000)
        self.assertIn("90% zeros", printed)
        in_floats, in_int8, in_peer = map(float, re.findall(r"([\d.]+)% +[\d,]+ images", printed))
        self.assertGreater(in_floats, 60)
        self.assertNear(in_floats, in_peer, 0.1)
        self.assertNear(in_int8, in_peer, 2)

    @needs("torch")
    def test_two_ranks_that_stop_and_resume_see_each_sample_once(self):
        def run(*arguments):
            with socket.create_server(("127.0.0.1", 0)) as free:
                port = free.getsockname()[1]
            launch = ["-m", "torch.distributed.run", "--nproc_per_node", 2]
            launch += ["--master_addr", "127.0.0.1", "--master_port", port]
            script = TUTORIALS / "resume_on_ranks.py"
            return self.output_of(*launch, script, self.folder / "run.pt", *arguments)

        self.assertIn("25600 samples seen once, 0 more often, and 34400", run("--stop-after", 100))
        self.assertIn("60000 samples seen once, 0 more often, and 0 not", run())
