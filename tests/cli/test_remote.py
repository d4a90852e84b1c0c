import base64
import collections
import gzip
import itertools
import os
import re
import shutil
import signal
import struct
import tempfile
import threading
import time
import urllib.parse
from pathlib import Path

import numpy as np
import servers
import test_formats
from program import ProgramTest
from servers import Exchange

COUNT = 384  # Of 48 KiB each.
SECRET = "SECRETSIGNATURE"


class ServedTest(ProgramTest):
    """nginx serves `self.served`, which has data.mill, and `self.proxy` stands before it."""

    root = None

    @classmethod
    def setUpClass(cls):
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.nginx = cls.enterClassContext(servers.nginx(cls.root))

    def setUp(self):
        super().setUp()
        self.proxy = self.enterContext(servers.Proxy(self.nginx.port))
        self.variables = servers.environment(self.proxy.url)
        self.served = self.root
        self.url = f"{self.proxy.url}/data.mill"
        self.local = self.serve("data.mill", self.packed(COUNT))
        self.size = self.local.stat().st_size

    def packed(self, count, seed=0, made={}):  # noqa: B006
        if (count, seed) not in made:
            pixels = np.random.default_rng(seed).bytes(count * 128 * 128 * 3)
            head = struct.pack(">5I", 0x804, count, 128, 128, 3)
            (self.folder / "pixels").write_bytes(head + pixels)
            made[count, seed] = Path(self.json("pack", "pixels")["path"]).read_bytes()
            self.json("cache", "clear")
        return made[count, seed]

    def serve(self, name, contents):
        (self.served / name).parent.mkdir(exist_ok=True)
        (self.served / name).write_bytes(contents)
        return self.served / name

    def load(self, data, *flags):
        return self.json("load", data, "--trace", "--threads", 2, "--batch", 16, *flags)

    def digests(self, report):
        return [(epoch["indices"], epoch["digest"]) for epoch in report["epochs"]]

    def check_loads(self, url, *flags, local=None):
        """It gives the batches of the local file in `windowed` order. Returns the report."""
        report = self.load(url, *flags)
        expected = self.load(local or self.local, "--order", "windowed", *flags)
        self.assertEqual(self.digests(report), self.digests(expected))
        return report

    def check_fails(self, url, *words, flags=("--retries", 1)):
        output, errors = self.output("load", url, *flags, status=1)
        for word in words:
            self.assertIn(word, errors)
        self.assertNotIn(SECRET, output + errors)

    def spoil(self, fault, when=lambda exchange: True, times=None):
        """The first `times` requests for each range meet `fault`, or else all do."""
        seen = collections.defaultdict(itertools.count)

        def serve(exchange):
            due = when(exchange) and (times is None or next(seen[exchange.range]) < times)
            return fault(exchange) if due else exchange.forward()

        self.proxy.serve = serve

    def in_the_middle(self, exchange):
        return self.size // 2 in exchange.range

    def blocks(self):
        return sorted(self.cache_home.rglob("*.blocks"))


class Reading(ServedTest):
    def test_a_later_epoch_or_run_fetches_nothing(self):
        first = self.check_loads(self.url, "--epochs", 3)
        self.assertEqual(first["fetched_bytes"], self.size)
        self.proxy.requests.clear()
        self.assertEqual(self.check_loads(self.url, "--seed", 1)["fetched_bytes"], 0)
        self.assertEqual([each.range for each in self.proxy.requests], [range(4096)])

    def test_a_named_order_is_kept(self):
        for order in "shuffled", "sequential":
            self.json("cache", "clear")
            self.assertEqual(
                self.digests(self.load(self.url, "--order", order)),
                self.digests(self.load(self.local, "--order", order)),
            )

    def test_every_format_is_read_in_place(self):
        self.serve("labels", struct.pack(">2I", 0x801, 6) + bytes(test_formats.LABELS))
        files = {name: make() for name, make in test_formats.FORMATS.items()}
        for name, contents in {**files, "gzipped": gzip.compress(test_formats.tar())}.items():
            with self.subTest(name):
                local, url = self.serve("images", contents), f"{self.proxy.url}/images"
                self.json("export", url, "-o", name)
                images = [np.load(self.folder / f"{name}/{i}.npy") for i in range(6)]
                np.testing.assert_array_equal(images, test_formats.PIXELS)
                labels = np.load(self.folder / name / "labels.npy")
                self.assertEqual(labels.tolist(), test_formats.LABELS)
                self.assertEqual(
                    self.json("info", url)["digest"], self.json("info", local)["digest"]
                )
                self.assertEqual(self.load(url)["fetched_bytes"], 0)

    def test_files_beside_it_are_found(self):
        records = test_formats.recordio()
        offsets = [found.start() for found in re.finditer(re.escape(records[:4]), records)]
        self.serve("train.rec", records)
        self.serve("train.idx", b"".join(b"%d\t%d\n" % row for row in enumerate(offsets[::-1])))
        self.json("export", f"{self.proxy.url}/train.rec?a=b", "-o", "out")
        labels = np.load(self.folder / "out/labels.npy")
        self.assertEqual(labels.tolist(), test_formats.LABELS[::-1])
        self.serve("cifar/batch.bin", test_formats.cifar())
        self.serve("cifar/batches.meta.txt", "\n".join("abcdefghij").encode())
        self.assertEqual(self.json("info", "s3://cifar/batch.bin")["classes"], list("abcdefghij"))

    def test_braces_name_shards_that_are_opened_together(self):
        for shard in range(8):
            self.serve(f"s{shard}.tar", test_formats.tar(range(6 * shard, 6 * shard + 6)))
        all_asked = threading.Barrier(8, timeout=60)

        def wait_for_the_others(exchange):
            all_asked.wait()
            return exchange.forward()

        self.spoil(wait_for_the_others, lambda exchange: exchange.range == range(4096))
        self.check_loads(f"{self.proxy.url}/s{{0..7}}.tar", local=self.served / "s{0..7}.tar")
        self.assertFalse(all_asked.broken)

    def test_blocks_are_fetched_whole_and_many_at_once(self):
        many_asked, order = threading.Barrier(16, timeout=60), itertools.count()

        def wait_for_the_others(exchange):
            if next(order) < many_asked.parties:
                many_asked.wait()
            return exchange.forward()

        self.spoil(wait_for_the_others, lambda exchange: len(exchange.range) > 150_000)
        self.load(self.url, "--order", "windowed", "--block", 4)
        self.assertFalse(many_asked.broken)
        self.assertLess(len(self.proxy.requests), COUNT / 2)

    def test_ranks_fetch_their_own_share_and_share_a_cache(self):
        for world in 4, 5:
            ranks = [("--rank", rank, "--world", world) for rank in range(world)]
            apart = [self.load(self.url, *rank, "--cache", f"{world}{rank[1]}") for rank in ranks]
            fetched = [report["fetched_bytes"] for report in apart]
            self.assertLess(sum(fetched), 1.1 * self.size)
            self.assertLess(max(fetched), 1.2 * self.size / world)
        for process in [self.start("load", self.url, *rank) for rank in ranks]:
            process.communicate(timeout=120)
        self.assertEqual(self.check_loads(self.url)["fetched_bytes"], 0)

    def test_data_larger_than_the_cache_streams(self):
        for limit in 6 << 20, 1 << 20:
            self.json("cache", "limit", "--max-bytes", limit)
            self.check_loads(self.url, "--epochs", 2)
            held = sum(path.stat().st_blocks * 512 for path in self.blocks())
            self.assertLess(held, 1.25 * limit)

    def test_it_streams_with_a_cache_that_cannot_be_written(self):
        (self.folder / "file").touch()
        report = self.load(self.url, "--cache", "file/cache")
        self.assertEqual(self.digests(report), self.digests(self.check_loads(self.url)))

    def test_a_local_twin_serves_it(self):
        for name, contents in ("data.mill", self.packed(COUNT)), ("a.tar", test_formats.tar()):
            twin, url = self.folder / name, f"{self.proxy.url}/{name}"
            shutil.copy(self.serve(name, contents), twin)
            self.json("info", twin, "--cache", "cache")
            report = self.load(url, "--cache", "cache")
            self.assertEqual(report["served_from"], [str(twin)])
            self.assertLess(report["fetched_bytes"], 100_000)
            self.assertEqual(self.digests(report), self.digests(self.load(url)))
            self.assertEqual(self.load(url, "--same-as", twin)["served_from"], [str(twin)])
        self.check_fails(self.url, "is not the same as", flags=("--same-as", twin))

    def test_warm_and_evict_fill_and_empty_the_cache(self):
        self.assertEqual(self.json("warm", self.url)["resident_bytes"], self.size)
        info = self.json("info", self.url)
        self.assertEqual((info["resident_bytes"], info["fetched_bytes"]), (self.size, 0))
        self.assertEqual(self.json("evict", self.url)["resident_bytes"], 0)
        self.assertEqual(self.blocks(), [])

    def test_pack_and_verify_take_urls(self):
        self.assertTrue(self.json("verify", self.url)["ok"])
        self.json("cache", "clear")
        self.proxy.requests.clear()
        self.json("pack", self.url, "--size", 8, "-o", "a.mill")
        self.assertLess(len(self.proxy.requests), COUNT / 4)
        self.json("pack", self.local, "--size", 8, "-o", "b.mill", "--cache", "other")
        self.assertEqual(*(self.digests(self.load(name)) for name in ("a.mill", "b.mill")))

    def test_export_reads_ahead(self):
        self.json("export", self.url, "-o", "out")
        self.assertLess(len(self.proxy.requests), COUNT / 4)

    def test_a_url_is_never_taken_for_a_local_path(self):
        target = f"{self.proxy.url}/out?Signature={SECRET}"
        for arguments, words in (
            (("pack", self.url, "-o", target), "the output must be local"),
            (("export", self.url, "-o", target), "the output must be local"),
            (("load", self.url, "--cache", target), "the cache must be local"),
            (("load", f"gs://bucket/a?Signature={SECRET}"), 'starts with "gs://"'),
            (("load", target.replace("//", "/")), "folds the two slashes"),
            (("load", f" {target}"), 'starts with " http://"'),
            (("infer", target, "--data", self.url), "only a dataset may be a URL"),
        ):
            _, errors = self.output(*arguments, status=1)
            self.assertIn(words, errors)
            self.assertNotIn(SECRET, errors)
        self.assertFalse((self.folder / "http:").exists())

    def test_a_new_version_is_not_served_from_the_old_ones_blocks(self):
        """Even under the same size, date and ETag."""
        for seed in 0, 1:
            os.utime(local := self.serve("small.mill", self.packed(8, seed)), (1e9, 1e9))
            self.check_loads(f"{self.proxy.url}/small.mill", local=local)

    def test_files_that_a_query_chooses_do_not_share_blocks(self):
        """Even with the same size, ETag and first 4 KiB."""
        for name in "a", "b":
            os.utime(self.serve(name, test_formats.cifar()[:-1] + name.encode()), (1e9, 1e9))

        def serve(exchange):
            exchange.head = re.sub(rb"/get\?id=(.)\S*", rb"/\1", exchange.head)
            return exchange.forward()

        self.proxy.serve = serve
        for name in "a", "b":
            self.check_loads(f"{self.proxy.url}/get?id={name}&token=1", local=self.served / name)
        self.assertEqual(self.load(f"{self.proxy.url}/get?id=a&token=2")["fetched_bytes"], 0)


class Faults(ServedTest):
    def faults(self):
        return {
            "HTTP 429": lambda exchange: exchange.refuse(429, "Retry-After: 0"),
            "HTTP 500": lambda exchange: exchange.refuse(500),
            "HTTP 503 SlowDown": lambda each: each.refuse(503, body=b"<Code>SlowDown</Code>"),
            "reset": Exchange.reset,
            "cut short": Exchange.cut_short,
            "timed out": Exchange.stall,
        }

    def test_passing_faults_are_retried(self):
        for name, fault in self.faults().items():
            with self.subTest(name):
                self.json("cache", "clear")
                self.spoil(fault, lambda each: 0 in each.range or self.in_the_middle(each), times=1)
                self.check_loads(self.url, "--timeout", 0.3)

    def test_lasting_faults_fail_by_name(self):
        for name, fault in self.faults().items():
            with self.subTest(name):
                self.spoil(fault, self.in_the_middle)
                limit = 0.5 if fault is Exchange.stall else 60
                flags = ("--retries", 1, "--timeout", limit, "--on-bad", "substitute")
                self.check_fails(self.url, self.url, name, "1 --retries", flags=flags)

    def test_no_record_is_skipped_for_a_fault_of_the_server(self):
        self.spoil(lambda exchange: exchange.refuse(500), self.in_the_middle)
        flags = ("--size", 8, "--on-bad", "skip", "--retries", 0, "-o", "out.mill")
        self.check_refused(["pack", self.url, *flags], "HTTP 500")

    def test_the_probe_for_16_bit_images_does_not_pass_over_a_fault_of_the_server(self):
        """Only the probe asks for the middle record alone."""
        self.spoil(
            lambda exchange: exchange.refuse(500),
            lambda exchange: self.in_the_middle(exchange) and len(exchange.range) < 60_000,
        )
        _, errors = self.output("export", self.url, "--retries", 0, "-o", "out", status=1)
        self.assertIn("HTTP 500", errors)

    def test_retries_wait_longer_each_time_or_as_the_server_asks(self):
        times = []

        def refuse(exchange):
            times.append(time.monotonic())
            return exchange.refuse(503, *["Retry-After: 1"] * (len(times) == 1))

        self.spoil(refuse)
        self.check_fails(self.url, "HTTP 503", flags=("--retries", 3))
        for waited, least in zip(np.diff(times), (1, 0.1, 0.2), strict=True):
            self.assertGreaterEqual(waited, least)

    def test_what_cannot_get_better_is_not_retried(self):
        self.serve("empty", b"")
        for path, words in {
            "absent": "HTTP 404",
            "no-ranges/data.mill": "ignores requests for ranges",
        }.items():
            self.proxy.requests.clear()
            self.check_fails(f"{self.proxy.url}/{path}", words, flags=())
            self.assertEqual(len(self.proxy.requests), 1)
        self.check_fails(f"{self.proxy.url}/empty", "the file is empty")

    def test_wrong_answers_are_errors(self):
        def with_head(pattern, replacement, kept=None):
            def serve(exchange):
                head, body = exchange.answer()
                return exchange.send(re.sub(pattern, replacement, head), body[:kept])

            return serve

        for words, fault in {
            "another range": with_head(rb"bytes \d+", b"bytes 1"),
            "ignores requests for ranges": with_head(b" 206 ", b" 200 "),
            "cut short": with_head(rb"Length: \d+", b"Length: 100", 100),
            "changed on the server": with_head(b'ETag: "', b'ETag: "x'),
        }.items():
            with self.subTest(words):
                self.spoil(fault, self.in_the_middle)
                self.check_fails(self.url, words)
        self.spoil(with_head(rb"(ETag|Last-Modified):", b"Other:"))
        self.check_fails(self.url, "neither ETag nor Last-Modified")

    def test_a_file_that_is_replaced_during_a_run_is_an_error(self):
        for contents in self.packed(COUNT, seed=1), self.packed(8):
            os.utime(self.serve("data.mill", self.packed(COUNT)), (1e9, 1e9))

            def replace(exchange, contents=contents):
                self.serve("new", contents).replace(self.local)
                return exchange.forward()

            self.spoil(replace, self.in_the_middle)
            self.check_fails(self.url, "changed on the server", flags=("--on-bad", "substitute"))

    def test_a_block_that_decays_in_the_cache_is_fetched_again(self):
        local, url = self.serve("batch", test_formats.cifar()), f"{self.proxy.url}/batch"
        self.load(url)
        (block,) = self.blocks()
        kept = bytearray(block.read_bytes())
        kept[-1] ^= 1
        for damaged in kept, kept[:-5000]:
            block.write_bytes(damaged)
            self.assertGreater(self.check_loads(url, local=local)["fetched_bytes"], 0)
            self.assertEqual(self.load(url)["fetched_bytes"], 0)

    def test_what_is_damaged_on_the_way_is_fetched_again(self):
        for offset in 40, self.size // 2:
            self.json("cache", "clear")
            first = itertools.count()

            def flip(exchange, offset=offset, first=first):
                head, body = exchange.answer()
                body = bytearray(body)
                body[offset - exchange.range.start] ^= next(first) == 0
                return exchange.send(head, body)

            self.spoil(flip, lambda each, at=offset: at in each.range and each.range != range(4096))
            self.assertGreater(self.check_loads(self.url)["fetched_bytes"], self.size)

    def test_damage_on_the_server_is_reported(self):
        contents = bytearray(self.packed(8))
        contents[len(contents) // 3] ^= 1
        self.serve("data.mill", contents)
        self.assertEqual(self.json("verify", self.url, status=1)["damaged"], [2])
        self.check_fails(self.url, "record 2 of", "checksum")

    def test_ctrl_c_ends_a_wait_for_the_server(self):
        for when in (lambda exchange: True), self.in_the_middle:
            stalled = threading.Event()
            self.spoil(lambda exchange, event=stalled: event.set() or exchange.stall(), when)
            with self.start("load", self.url, "--timeout", 1000) as process:
                self.assertTrue(stalled.wait(60))
                process.send_signal(signal.SIGINT)
                self.assertIn("cancelled", process.communicate(timeout=60)[1])
            self.assertEqual(process.returncode, 130)


class Secrets(ServedTest):
    def test_certificates_are_checked(self):
        url = f"https://127.0.0.1:{self.nginx.tls_port}/data.mill"
        self.check_fails(url, "certificate is not trusted", "SSL_CERT_FILE")
        self.variables["SSL_CERT_FILE"] = str(self.nginx.certificate)
        self.check_loads(url)
        self.check_fails(url.replace("127.0.0.1", "127.0.0.2"), "another host", "certificate.pem")

    def test_no_secret_reaches_a_report_a_message_or_the_cache(self):
        url = self.url.replace("//", f"//user:{SECRET}@") + f"?Signature={SECRET}"
        output, _ = self.output("info", url, "--json")
        self.assertIn(f'"{self.url}"', output)
        self.assertTrue(self.proxy.requests[-1].target.endswith(SECRET))
        self.json("pack", url, "--size", 8)
        for path in self.cache_home.rglob("*.*"):
            self.assertNotIn(SECRET.encode(), bytes(path) + path.read_bytes())
        signed_anew = f"{self.url}?Expires=1&Signature=another"
        self.assertEqual(self.load(signed_anew)["fetched_bytes"], 0)

        self.spoil(lambda exchange: exchange.refuse(403, body=b"<Code>" + exchange.head))
        self.check_fails(url, "HTTP 403", "expired")
        self.check_fails(url + "{0..9999999}", "more than")
        self.check_fails(url + " x", "malformed")
        self.check_fails(self.url.replace("//", f"//user:a/{SECRET}@"), self.url, "malformed")
        self.check_fails(f"s3://id:a/{SECRET}@bucket/key", "s3://bucket/key", "AWS_ACCESS_KEY_ID")
        self.assertNotIn(SECRET, self.output("cache", "list", url, status=2)[1])

    def test_a_redirects_host_gets_no_key_and_no_query(self):
        other = self.enterContext(servers.Proxy(self.nginx.port))
        self.variables |= {**servers.KEYS, "AWS_SESSION_TOKEN": SECRET}
        self.spoil(lambda exchange: exchange.refuse(307, f"Location: {other.url}/data.mill"))
        with_password = self.url.replace("//", f"//user:{SECRET}@")
        for url in "s3://bucket/key", f"{with_password}?Signature={SECRET}":
            self.check_loads(url)
        self.assertEqual(len(self.proxy.requests), 2)
        self.assertIn(SECRET.encode(), self.proxy.requests[0].head)

        self.spoil(lambda each: each.refuse(302, f"Location: {other.url}{each.target}"))
        self.check_fails(f"{self.url}?Signature={SECRET}", "with its query")
        login = f"Location: {other.url}/login?next="
        self.spoil(lambda each: each.refuse(302, login + urllib.parse.quote(each.target)))
        self.check_fails(f"{self.url}?a=b&Signature={SECRET}", "with its query")
        self.spoil(lambda each: each.refuse(307, f"Location: {other.url}/"))
        self.check_fails("s3://bucket/key", f"{other.url}, which is given no keys", "HTTP 403")
        for exchange in other.requests:
            self.assertNotRegex(exchange.head.decode().lower(), "secret|authorization|x-amz")

    def test_a_redirect_on_the_same_host_keeps_the_password(self):
        self.spoil(
            lambda exchange: exchange.refuse(302, f"Location: {self.url}"),
            lambda exchange: exchange.target == "/moved",
        )
        self.json("info", self.proxy.url.replace("//", "//user:word@") + "/moved")
        sent = {servers.header(each.head, "Authorization") for each in self.proxy.requests}
        self.assertEqual(sent, {"Basic " + base64.b64encode(b"user:word").decode()})

    def test_an_expired_redirect_is_asked_for_again(self):
        tickets = itertools.count()

        def serve(exchange):
            if exchange.target == "/moved":
                return exchange.refuse(302, f"Location: /data.mill?ticket={next(tickets)}")
            expired = exchange.target.endswith("=0") and exchange.range != range(4096)
            return exchange.refuse(403) if expired else exchange.forward()

        self.proxy.serve = serve
        self.check_loads(f"{self.proxy.url}/moved")

    def test_redirects_stay_on_the_web_and_end(self):
        for location, words in (f"file://{self.local}", "not HTTPS"), (self.url, "over 10 times"):
            self.spoil(lambda exchange, to=location: exchange.refuse(302, f"Location: {to}"))
            self.check_fails(self.url, words)


class S3(ServedTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.s3 = cls.enterClassContext(servers.seaweedfs())

    def test_requests_are_signed(self):
        endpoint = f"http://127.0.0.1:{self.s3.s3_port}"
        self.variables = servers.environment(endpoint, **servers.KEYS, AWS_REGION="eu-west-1")
        for key, count in ("data.mill", COUNT), ("year=2024/a b+c&d%é~(1).mill", 8):
            self.s3.put(f"bucket/{urllib.parse.quote(key)}", self.packed(count))
            self.check_loads(f"s3://bucket/{key}", local=self.serve("twin", self.packed(count)))
        self.check_fails("s3://bucket/absent", "s3://bucket/absent", "NoSuchKey")
        self.check_fails("s3://bucket", "s3://BUCKET/KEY")

        self.variables["AWS_SECRET_ACCESS_KEY"] = SECRET
        self.check_fails("s3://bucket/data.mill", "SignatureDoesNotMatch", "AWS_SECRET_ACCESS_KEY")
        del self.variables["AWS_SECRET_ACCESS_KEY"]
        self.check_fails("s3://bucket/data.mill", "set both")
        del self.variables["AWS_ACCESS_KEY_ID"]
        self.check_fails("s3://bucket/data.mill", "AccessDenied", "set AWS_ACCESS_KEY_ID")

        self.variables = servers.environment(self.proxy.url, **servers.KEYS, AWS_SESSION_TOKEN="t")
        self.spoil(lambda exchange: exchange.refuse(301, "x-amz-bucket-region: eu-west-2"))
        self.check_fails("s3://bucket/data.mill", "set AWS_REGION=eu-west-2")
        signature = servers.header(self.proxy.requests[0].head, "Authorization")
        self.assertIn("/us-east-1/s3/aws4_request", signature)
        self.assertIn("x-amz-content-sha256;x-amz-date;x-amz-security-token", signature)
