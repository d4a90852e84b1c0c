"""The GIL, Ctrl-C, fork and exit, each in a process of its own."""

import os
import pty
import signal
import subprocess
import time

from support import MODEL, PHOTOS, Case, needs, script

DATA = f"data = millrace.prepare({str(PHOTOS)!r})\n"
LONG_ORDER = "order=[0, 1, 2] * 100_000"
NETWORK = f"network = millrace.Network({str(MODEL)!r}, threads=1)\n"


class Process(Case):
    def finishes(self, source):
        done = subprocess.run(
            script(source), capture_output=True, text=True, timeout=60, check=False
        )
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def interrupted(self, setup, work):
        # A shell's background job inherits SIGINT as ignored, and Python then leaves it so.
        source = "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
        source += f"{setup}\nprint(flush=True)\ntry:\n {work}\n"
        source += "except KeyboardInterrupt:\n print('stop', flush=True)"
        with subprocess.Popen(script(source), stdout=subprocess.PIPE, text=True) as child:
            try:
                child.stdout.readline()
                time.sleep(0.3)
                child.send_signal(signal.SIGINT)
                sent = time.monotonic()
                self.assertEqual(child.stdout.readline(), "stop\n")
                self.assertLess(time.monotonic() - sent, 1)
                self.assertEqual(child.wait(20), 0)
            finally:
                child.kill()


class CtrlC(Process):
    def test_it_stops_the_wait_for_a_huge_batch(self):
        loader = f"loader = millrace.Loader(data, [T.Resize((4, 4))], 100_000, {LONG_ORDER})"
        self.interrupted(DATA + loader, "list(loader)")

    def test_it_stops_a_loader_with_a_python_step(self):
        steps = "[T.Resize((4, 4)), lambda image: time.sleep(0.05) or image]"
        self.interrupted(DATA, f"list(millrace.Loader(data, {steps}, 1000, {LONG_ORDER}))")

    def test_it_stops_preparing_an_iterable(self):
        setup = f"import itertools\nphoto = open({str(PHOTOS / 'space/rocket.jpg')!r}, 'rb').read()"
        samples = "(photo + str(number).encode() for number in itertools.count())"
        self.interrupted(setup, f"millrace.prepare({samples}, size=8)")

    def test_it_stops_preparing_a_dataset(self):
        self.interrupted(DATA, "millrace.prepare(data.subset([0, 1] * 10**5), size=8)")

    @needs("onnx")
    def test_it_stops_one_long_call_of_a_network(self):
        from onnx import TensorProto, helper

        nodes = [helper.make_node("Softmax", [f"x{n}"], [f"x{n + 1}"]) for n in range(2000)]
        ends = [
            helper.make_tensor_value_info(n, TensorProto.FLOAT, [None]) for n in ("x0", "x2000")
        ]
        graph = helper.make_graph(nodes, "chain", ends[:1], ends[1:])
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        (self.folder / "chain.onnx").write_bytes(model.SerializeToString())
        setup = f"network = millrace.Network({str(self.folder / 'chain.onnx')!r})"
        self.interrupted(setup, "network(np.ones(1 << 22, np.float32))")


class Gil(Process):
    def test_other_threads_run_during_work(self):
        # With no forced switches, the other thread runs only if the work lets go of the GIL.
        ticks = self.finishes(f"""
            {DATA}
            {NETWORK}
            images = np.ones((500, 1, 28, 28), np.float32)
            batches = iter(millrace.Loader(data, [T.Resize((4, 4))], 500, {LONG_ORDER}))
            sys.setswitchinterval(100)
            ticks = []
            def tick():
                while True:
                    ticks.append(time.sleep(0.0005))
            threading.Thread(target=tick, daemon=True).start()
            for work in (lambda: next(batches), lambda: network(images)):
                ticks.clear()
                work()
                print(len(ticks))
        """)
        self.assertGreater(min(map(int, ticks.split())), 0)


class Fork(Process):
    def test_a_child_goes_on_with_its_parents_epoch_and_network(self):
        for step in ("T.RandomHorizontalFlip()", "lambda image: 255 - image"):
            parent, child = self.finishes(f"""
                import hashlib, warnings
                warnings.simplefilter("ignore", DeprecationWarning)
                {DATA}
                {NETWORK.replace("threads=1", "threads=2")}
                images = np.ones((9, 1, 28, 28), np.float32)
                network(images)
                steps = [T.RandomResizedCrop(16), {step}]
                batches = iter(millrace.Loader(data, steps, 4, order=[0, 1, 2] * 20, threads=2))
                next(batches)
                child = os.fork()
                rest = b"".join(batch.images.tobytes() for batch in batches)
                if child:
                    assert os.waitpid(child, 0)[1] == 0
                print(hashlib.sha256(rest + network(images).tobytes()).hexdigest())
            """).split()
            self.assertEqual(parent, child)


class Exit(Process):
    def test_in_mid_epoch(self):
        for step in ("T.RandomHorizontalFlip()", "lambda image: time.sleep(0.001) or image"):
            loader = f"millrace.Loader(data, [T.Resize((8, 8)), {step}], 50, {LONG_ORDER})"
            self.finishes(f"{DATA}batches = iter({loader})\nnext(batches)")

    def test_with_a_step_that_never_returns(self):
        step = "lambda image: time.sleep(999 * (threading.current_thread().name != 'caller'))"
        self.finishes(
            f"{DATA}step = {step}\n"
            "loader = millrace.Loader(data, [T.Resize((8, 8)), lambda x: step(x) or x])\n"
            "threading.Thread(target=list, name='caller', args=[loader], daemon=True).start()\n"
            "time.sleep(0.1)"
        )

    def test_with_daemon_threads_at_work(self):
        self.finishes(f"""
            {DATA}
            {NETWORK}
            def load():
                for _ in millrace.Loader(data, [T.Resize((8, 8))], 2, {LONG_ORDER}):
                    pass
            def infer():
                while True:
                    network(np.ones((1, 1, 28, 28), np.float32))
            def prepare():
                millrace.prepare(np.ones((2, 2), np.uint8) for _ in range(10**12))
            def convert():
                millrace.prepare(data.subset([0, 1] * 10**5), size=8)
            for work in (load, infer, prepare, convert):
                threading.Thread(target=work, daemon=True).start()
            time.sleep(0.2)
        """)

    def test_a_loader_in_a_cycle_through_its_step_is_collected(self):
        self.finishes(f"""
            import gc, weakref
            {DATA}
            class Trainer:
                def step(self, image):
                    gc.collect()
                    return image
            trainer = Trainer()
            steps = [T.Resize((8, 8)), trainer.step]
            trainer.batches = iter(millrace.Loader(data, steps, 2, {LONG_ORDER}))
            next(trainer.batches)
            gone = weakref.ref(trainer)
            del trainer, steps
            while gone():
                gc.collect()
                time.sleep(0.01)
        """)

    def test_so_is_one_whose_step_failed_in_a_batch_that_was_never_taken(self):
        self.finishes(f"""
            import gc, weakref
            {DATA}
            failed = threading.Event()
            class Trainer:
                calls = 0
                def step(self, image):
                    self.calls += 1
                    if self.calls > 3:  # The probe of the shape, and the first batch.
                        failed.set()
                        raise ValueError(self)
                    return image
            threads = lambda: len(os.listdir("/proc/self/task"))
            before, trainer = threads(), Trainer()
            loader = millrace.Loader(data, [T.Resize((8, 8)), trainer.step], 2, threads=1)
            trainer.batches = iter(loader)
            next(trainer.batches)
            failed.wait()
            gone = weakref.ref(trainer)
            del trainer, loader
            while gone() or threads() > before:
                gc.collect()
                time.sleep(0.01)
        """)


class Progress(Process):
    SLOW = "millrace.prepare(time.sleep(0.1) or np.full((2, 2), n, np.uint8) for n in range(12))"

    def test_a_terminal_shows_it(self):
        ours, theirs = pty.openpty()
        subprocess.run(script(self.SLOW), stderr=theirs, check=True)
        os.close(theirs)
        self.assertRegex(os.read(ours, 9999).decode(), r"\r\w[\w ]* \d+")
        os.close(ours)

    def test_a_notebook_shows_it(self):
        source = f"sys.modules['ipykernel'] = sys; sys.stderr = sys.stdout; {self.SLOW}"
        self.assertRegex(self.finishes(source), r"\w \d+")

    def test_a_log_does_not(self):
        self.assertEqual(self.finishes(self.SLOW), "")
