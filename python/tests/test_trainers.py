"""The loader under the real trainers, on two ranks. One launch makes many checks, for speed."""

import os
import socket
import subprocess
import sys
from pathlib import Path

from support import Case, needs


class TwoRanks(Case):
    def passes(self, script, *launcher):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = str(free.getsockname()[1])
        local = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "GLOO_SOCKET_IFNAME": "lo"}
        offline = {"HF_HUB_OFFLINE": "1", "CUDA_VISIBLE_DEVICES": ""}
        options = ["--master_addr", "127.0.0.1", "--master_port", port] if launcher else []
        done = subprocess.run(
            [sys.executable, *launcher, *options, Path(__file__).with_name(script)],
            cwd=self.folder,
            env={**os.environ, **local, **offline},
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        for rank in (0, 1):
            self.assertIn(f"rank {rank} passed", done.stdout, done.stderr)

    @needs("lightning")
    def test_lightning(self):
        self.passes("with_lightning.py")

    @needs("accelerate", "transformers")
    def test_accelerate_and_transformers(self):
        self.passes("with_accelerate.py", "-m", "torch.distributed.run", "--nproc_per_node", "2")
