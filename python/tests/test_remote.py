"""Datasets behind a URL. tests/cli/test_remote.py has the formats and the faults."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from support import ROOT, Case, images_of, noise, order_of, script

import millrace

sys.path.append(str(ROOT / "tests/cli"))
import servers

PIXELS = noise(200, 64, 64)


class Remote(Case):
    def setUp(self):
        super().setUp()
        stack = ExitStack()
        self.addCleanup(stack.close)
        self.nginx = stack.enter_context(servers.nginx(self.folder))
        self.proxy = stack.enter_context(servers.Proxy(self.nginx.port))
        variables = servers.environment(self.proxy.url, XDG_CACHE_HOME=str(self.folder / "cache"))
        stack.enter_context(patch.dict(os.environ, variables, clear=True))
        samples = [(image, number) for number, image in enumerate(PIXELS)]
        self.local = millrace.prepare(samples, output=self.folder / "data.mill")
        self.url = f"{self.proxy.url}/data.mill"
        self.middle = (self.folder / "data.mill").stat().st_size // 2

    def spoil_the_middle(self, fault):
        self.proxy.serve = lambda each: fault(each) if self.middle in each.range else each.forward()

    def test_the_default_order_is_windowed_and_a_later_epoch_fetches_nothing(self):
        before = millrace.fetched_bytes()
        loader = millrace.Loader(millrace.open(self.url), shuffle=True)
        expected = millrace.Loader(self.local, order="windowed")
        for _ in range(2):
            self.assertSame(images_of(loader), images_of(expected))
            fetched = millrace.fetched_bytes() - before
            self.assertEqual(fetched, (self.folder / "data.mill").stat().st_size)

    def test_views_of_it_are_remote_too(self):
        views = [(data + data)[10:] for data in (millrace.open(self.url), self.local)]
        self.assertEqual(
            order_of(millrace.Loader(views[0])),
            order_of(millrace.Loader(views[1], order="windowed")),
        )

    def test_a_loop_over_its_samples_reads_ahead(self):
        self.assertSame([image for image, _ in millrace.open(self.url)], PIXELS)
        self.assertLess(len(self.proxy.requests), len(PIXELS) / 2)

    def test_prepare_takes_a_url(self):
        made = [millrace.prepare(source, size=8) for source in (self.url, self.local)]
        self.assertSame(*([image for image, _ in data] for data in made))

    def test_certificates_are_checked(self):
        url = f"https://127.0.0.1:{self.nginx.tls_port}/data.mill"
        self.assertRaisesRegex(millrace.StorageError, "not trusted", millrace.open, url)
        os.environ["SSL_CERT_FILE"] = str(self.nginx.certificate)
        self.assertSame(millrace.open(url)[7][0], PIXELS[7])

    def test_a_url_where_it_cannot_be_read_keeps_its_secret(self):
        signed = f"{self.url}?Signature=SECRET"
        for call, name in (millrace.open, Path(signed)), (millrace.Network, signed):
            with self.assertRaisesRegex(millrace.Error, "URL") as caught:
                call(name)
            self.assertNotIn("SECRET", str(caught.exception))

    def test_a_read_that_failed_can_be_tried_again(self):
        self.assertRaises(millrace.NotFoundError, millrace.open, self.url + "x")
        data = millrace.open(self.url, retries=0, timeout=100)
        self.spoil_the_middle(lambda exchange: exchange.refuse(503))
        self.assertRaisesRegex(millrace.StorageError, "HTTP 503", list, data)
        self.proxy.serve = servers.Exchange.forward
        self.assertSame([image for image, _ in data], PIXELS)

    def test_a_forked_child_goes_on_with_the_epoch(self):
        source = f"""
            batches = iter(millrace.Loader(millrace.open({self.url!r}), batch_size=4))
            seen = [next(batches).images.sum(dtype=int)]
            child = os.fork()
            seen += [batch.images.sum(dtype=int) for batch in batches]
            os.write(1, b"%d " % sum(seen))
            if child:
                sys.exit(os.waitpid(child, 0)[1])
        """
        totals = subprocess.check_output(script(source), timeout=60).split()
        self.assertEqual(list(map(int, totals)), [PIXELS.sum(dtype=int)] * 2)

    def test_ctrl_c_ends_every_wait_for_the_server(self):
        for work in (
            "list(data)",
            "list(millrace.Loader(data))",
            "list(millrace.Loader(data, order=[100, 0]))",
            "millrace.prepare(data, size=8)",
        ):
            stalled = threading.Event()
            self.spoil_the_middle(lambda each, event=stalled: event.set() or each.stall())
            source = f"""
                import signal
                signal.signal(signal.SIGINT, signal.default_int_handler)
                try:
                    data = millrace.open({self.url!r}, timeout=1000)
                    {work}
                except KeyboardInterrupt:
                    del data
                    sys.exit(3)
            """
            with self.subTest(work), subprocess.Popen(script(source)) as child:
                try:
                    self.assertTrue(stalled.wait(60))
                    child.send_signal(signal.SIGINT)
                    self.assertEqual(child.wait(60), 3)
                finally:
                    child.kill()
