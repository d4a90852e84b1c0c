"""Real servers on loopback, and a proxy that adds delay and faults. The benchmarks use them too."""

import fcntl
import http.client
import json
import os
import shutil
import socket
import socketserver
import struct
import subprocess
import tempfile
import threading
import time
import unittest
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

HOST = "127.0.0.1"
ROOT = Path(__file__).resolve().parents[2]
KEYS = {"AWS_ACCESS_KEY_ID": "TESTKEYID", "AWS_SECRET_ACCESS_KEY": "test/secret+key"}


def plain_environment() -> dict[str, str]:
    """This process's, without its proxies, keys and certificates."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.lower().endswith("_proxy") and not name.startswith(("AWS_", "SSL_", "CURL_"))
    }


def environment(s3_endpoint: str, **more: str) -> dict[str, str]:
    """For a client, which then finds S3 at that server."""
    own = {"AWS_ENDPOINT_URL": s3_endpoint, "AWS_EC2_METADATA_DISABLED": "true"}
    return plain_environment() | own | more


def program(name: str) -> str:
    folders = [os.environ["PATH"], "/usr/sbin", str(ROOT / ".tools/seaweedfs/bin")]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    raise unittest.SkipTest(f"{name} is not installed")


@contextmanager
def reserved_ports(count: int) -> Iterator[list[int]]:
    """Ports that another test cannot reserve, and on which a server can listen.

    They are below those that the system gives to outgoing connections.
    """
    ports: list[int] = []
    with ExitStack() as holders:
        candidates = iter(range(20000, 32000))
        while len(ports) < count:
            holder, port = holders.enter_context(socket.socket()), next(candidates)
            try:
                holder.bind((HOST, port))
            except OSError:
                holder.close()
                continue
            # Set only after binding, so that this bind was exclusive and the server's is allowed.
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            ports.append(port)
        yield ports


@contextmanager
def running(command: list[str], log: Path, is_ready: Callable[[], object]) -> Iterator[None]:
    """A server, from the first time that `is_ready` raises no OSError."""
    with log.open("wb") as output:
        server = subprocess.Popen(
            command, cwd=log.parent, env=plain_environment(), stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + 120
        while True:
            with suppress(OSError):
                is_ready()
                break
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.05)
        yield
    finally:
        server.kill()
        server.wait()


@dataclass(frozen=True)
class Nginx:
    port: int
    tls_port: int  # On 127.0.0.2 as well.
    certificate: Path  # It signs itself, and is for 127.0.0.1 alone.


@contextmanager
def nginx(root: Path) -> Iterator[Nginx]:
    """Serves `root`. Under /no-ranges/ it does so again, and ignores requests for ranges."""
    server, openssl = program("nginx"), program("openssl")
    with tempfile.TemporaryDirectory() as name, reserved_ports(2) as (port, tls_port):
        folder = Path(name)
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        request += f" -addext subjectAltName=IP:{HOST} -keyout key.pem -out certificate.pem"
        subprocess.run([openssl, *request.split()], cwd=folder, check=True, capture_output=True)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid {folder}/pid; error_log stderr;
            events {{}}
            http {{
                access_log off; sendfile on; keepalive_requests 1000000;
                {" ".join(f"{kind}_temp_path {folder};" for kind in kinds)}
                server {{
                    listen {HOST}:{port}; listen {HOST}:{tls_port} ssl;
                    listen 127.0.0.2:{tls_port} ssl;
                    ssl_certificate certificate.pem; ssl_certificate_key key.pem;
                    root "{root}";
                    location /no-ranges/ {{ alias "{root}/"; max_ranges 0; }}
                }}
            }}""")
        command = [server, "-e", "stderr", "-c", str(folder / "nginx.conf")]
        with running(
            command, folder / "log", lambda: socket.create_connection((HOST, port)).close()
        ):
            yield Nginx(port, tls_port, folder / "certificate.pem")


@dataclass(frozen=True)
class SeaweedFs:
    """An S3 server that checks signatures against `KEYS`."""

    s3_port: int
    filer_port: int

    def put(self, escaped_path: str, contents: bytes) -> None:
        """Stores BUCKET/KEY through the server's own interface, which needs no signature."""
        link = http.client.HTTPConnection(HOST, self.filer_port, timeout=60)
        try:
            link.request("PUT", f"/buckets/{escaped_path}", contents)
            if (reply := link.getresponse()).status >= 300:
                raise OSError(reply.read())
        finally:
            link.close()


@contextmanager
def seaweedfs() -> Iterator[SeaweedFs]:
    command = [program("weed"), "server", "-filer", "-s3", f"-ip={HOST}", f"-ip.bind={HOST}"]
    parts = ("master", "volume", "filer", "s3")
    flags = [f"-{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    with tempfile.TemporaryDirectory() as name, reserved_ports(len(flags)) as numbers:
        folder, ports = Path(name), dict(zip(flags, numbers, strict=True))
        keys = dict(zip(("accessKey", "secretKey"), KEYS.values(), strict=True))
        user = {"name": "test", "credentials": [keys], "actions": ["Read", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        command += [f"{flag}={port}" for flag, port in ports.items()]
        command += ["-master.telemetry=false", "-s3.port.iceberg=0", "-s3.config=s3.json"]
        command += [f"-dir={folder}", "-master.volumeSizeLimitMB=64", "-volume.minFreeSpace=1MiB"]
        command += [f"-{part}.localSocket={folder}/{part}.sock" for part in ("filer", "s3")]
        command += ["-master.peers=none"]
        server = SeaweedFs(ports["-s3.port"], ports["-filer.port"])

        def is_ready() -> None:
            socket.create_connection((HOST, server.s3_port)).close()
            server.put("bucket/ready", bytes(4096))

        try:
            with running(command, folder / "log", is_ready):
                yield server
        finally:
            for part in parts:  # It has no flag to put these elsewhere.
                port = ports[f"-{part}.port.grpc"]
                Path(f"/tmp/seaweedfs-{part}-grpc-{port}.sock").unlink(missing_ok=True)


@dataclass
class Exchange:
    """A request, and the ways to answer it."""

    client: socket.socket
    upstream: socket.socket
    head: bytes

    @property
    def target(self) -> str:
        return self.head.split()[1].decode()

    @property
    def range(self) -> range:
        first, _, last = header(self.head, "Range").removeprefix("bytes=").partition("-")
        return range(int(first), int(last) + 1) if last else range(0)

    def forward(self) -> int:
        """Passes the server's answer on without copying it, and returns its body's length."""
        head, length = self._ask()
        self.client.sendall(head)
        source, sink = os.pipe()
        try:
            with suppress(PermissionError):  # Larger pieces take less of the benchmarks' CPU.
                fcntl.fcntl(sink, fcntl.F_SETPIPE_SZ, 1 << 20)
            left = length
            while left:
                count = os.splice(self.upstream.fileno(), sink, left)
                if not count:
                    raise ConnectionError
                left -= count
                while count:
                    count -= os.splice(source, self.client.fileno(), count)
        finally:
            os.close(source)
            os.close(sink)
        return length

    def answer(self) -> tuple[bytes, bytes]:
        """The head and the body that the server gives, for `send`."""
        head, length = self._ask()
        return head, self.upstream.recv(length, socket.MSG_WAITALL) if length else b""

    def send(self, head: bytes, body: bytes) -> int:
        self.client.sendall(head + body)
        return len(body)

    def refuse(self, status: int, *headers: str, body: bytes = b"") -> int:
        lines = [f"HTTP/1.1 {status} No", f"Content-Length: {len(body)}", *headers, "\r\n"]
        self.send("\r\n".join(lines).encode(), body)
        return 0

    def reset(self) -> int:
        self.client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("2i", 1, 0))
        self.client.close()
        raise ConnectionError

    def cut_short(self) -> int:
        head, body = self.answer()
        self.send(head, body[: len(body) // 2])
        raise ConnectionError

    def stall(self) -> int:
        """Says nothing until the client hangs up."""
        self.client.recv(1)
        raise ConnectionError

    def _ask(self) -> tuple[bytes, int]:
        self.upstream.sendall(self.head)
        head = read_head(self.upstream)
        return head, 0 if self.head.startswith(b"HEAD") else int(header(head, "Content-Length"))


def header(head: bytes, name: str) -> str:
    pairs = (line.partition(":") for line in head.decode().splitlines())
    return next((value.strip() for key, _, value in pairs if key.lower() == name.lower()), "")


def read_head(peer: socket.socket) -> bytes:
    """Leaves the body in the socket."""
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        waiting = peer.recv(2048, socket.MSG_PEEK)
        if not waiting:
            raise ConnectionError
        end = (head + waiting).find(b"\r\n\r\n")
        head += peer.recv(len(waiting) if end < 0 else end + 4 - len(head))
    return head


class Proxy(socketserver.ThreadingTCPServer):
    """Stands before the server at `port`. `serve` answers each request, and may be replaced."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, port: int, delay: float = 0) -> None:
        super().__init__((HOST, 0), socketserver.BaseRequestHandler)
        self.url = f"http://{HOST}:{self.server_address[1]}"
        self.serve: Callable[[Exchange], int] = Exchange.forward
        self.requests: list[Exchange] = []
        self.sent: list[int] = []  # The length of each body.
        self._upstream, self._delay = (HOST, port), delay
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def finish_request(self, request: object, client_address: object) -> None:
        assert isinstance(request, socket.socket)
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError), socket.create_connection(self._upstream) as upstream:
            while True:
                exchange = Exchange(request, upstream, read_head(request))
                self.requests.append(exchange)
                time.sleep(self._delay)
                self.sent.append(self.serve(exchange))

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()
