"""Runs `inquest serve` on loopback, and talks to it."""

import http.client
import json
import random
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from urllib.parse import urlsplit

from tests.support import INQUEST, PATIENCE, run

UPLOAD_TOKEN = "upload-0123456789abcdef"
READ_TOKEN = "read-0123456789abcdef"
CASES = "/api/v1/cases"

LONG_NAME = ("store::Table<std::basic_string<char, std::char_traits<char>, std::allocator<char> >, "
             "std::vector<store::Row, std::allocator<store::Row> >, std::less<void> >::erase_expired")


def token_flags(folder):
    (folder / "upload.tokens").write_text(UPLOAD_TOKEN + "\n")
    (folder / "read.tokens").write_text(READ_TOKEN + "\n")
    return ["--upload-token-file", folder / "upload.tokens", "--read-token-file", folder / "read.tokens"]


def self_signed(folder, name="IP:127.0.0.1"):
    """The paths of a new certificate and its key."""
    certificate, key = folder / "cert.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test".split()
    run(*request, "-addext", f"subjectAltName={name}", "-out", certificate, "-keyout", key)
    return certificate, key


def hours_in(hours):
    return (datetime(2026, 3, 1) + timedelta(hours=hours)).isoformat(timespec="seconds") + "Z"


def case(number, **labels):
    """One ordinary bug, an hour apart on ten hosts."""
    order = number if isinstance(number, int) else 0
    return {
        "id": f"c{number}",
        "time": hours_in(order),
        "program": "service",
        "mechanism": "null-dereference",
        "stack": ["Tree::update", "main"],
        "labels": {"host": f"h{order % 10}", **labels},
    }


def report(host, hour=0, **labels):
    return {"record": "host-report", "host": host, "time": hours_in(hour), "labels": labels}


def two_causes(hosts=40, background=5, count=300):
    """A simulated fleet: a bad host h7, a library on every fourth host, and `background` ordinary bugs."""
    rng = random.Random(1)
    bugs = [("stack-pointer-skew", f"f{n}", 7) for n in range(25)]
    bugs += [("context-clobbered", "unwind", rng.randrange(0, hosts, 4)) for _ in range(count // 7)]
    sites = rng.choices(range(background), [1 / (rank + 2) for rank in range(background)], k=count)
    bugs += [("null-dereference", f"Index::find_{site}", rng.randrange(hosts)) for site in sites]
    modules = [{"name": name, "version": "1"} for name in ("service", "libunwind.so.8")]
    return [
        {
            "id": f"{rng.getrandbits(64):016x}",
            "time": hours_in(rng.uniform(0, 14 * 24)),
            "program": "service",
            "mechanism": mechanism,
            "stack": [function, "main"],
            "labels": {"host": f"h{host}", "region": ["north", "east", "west"][host % 3]},
            "modules": modules if host % 4 == 0 else modules[:1],
        }
        for mechanism, function, host in bugs
    ]


def mixture():
    """`two_causes`, with its two planted bugs in one cluster that only their callers tell apart."""
    cases = two_causes()
    for crash in cases:
        caller = {"stack-pointer-skew": "parse", "context-clobbered": "unwind"}.get(crash["mechanism"])
        if caller:
            crash.update(mechanism="unknown", stack=["f", caller])
    return cases


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def form_of(fields, files):
    """A multipart/form-data body, whose boundary is --b."""
    parts = [(f'name="{name}"', value.encode()) for name, value in fields.items()]
    parts += [(f'name="{name}"; filename="x"', content) for name, content in files.items()]
    return b"".join(b"----b\r\nContent-Disposition: form-data; %s\r\n\r\n%s\r\n" % (header.encode(), content)
                    for header, content in parts) + b"----b--\r\n"


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Server:
    def __init__(self, process, url, log):
        self.process, self.url, self._log = process, url, log
        self.address = (urlsplit(url).hostname, urlsplit(url).port)

    def request(self, method, path, body=None, token=None, headers=None):
        connection = http.client.HTTPConnection(*self.address, timeout=PATIENCE)
        try:
            bearer = {"Authorization": f"Bearer {token}"} if token else {}
            connection.request(method, path, body, {**bearer, **(headers or {})})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path, **options):
        """Asserts status 200, and returns the JSON body."""
        answer = self.request("GET", path, **options)
        assert answer.status == 200, answer.body
        return answer.json

    def upload(self, records, path=CASES, **options):
        answer = self.request("POST", path, lines(records), **options)
        assert answer.status == 200, answer.body
        return answer.json

    def connect(self):
        return socket.create_connection(self.address, timeout=PATIENCE)

    def log(self):
        with open(self._log.name) as log:
            return log.read()


@contextmanager
def serving(db, *flags, listen="127.0.0.1:0", wrapper=(), **options):
    """`db` is ["--db", LOCATION]. Unless the test ended it, the server must stop cleanly."""
    command = [*wrapper, INQUEST, "serve", "--json", "--listen", listen, *map(str, [*db, *flags])]
    with tempfile.NamedTemporaryFile() as log:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, **options) as process:
            try:
                started = json.loads(process.stdout.readline())
                assert "url" in started, started
                server = Server(process, started["url"], log)
                yield server
                if process.returncode is None:
                    process.terminate()
                    assert process.wait(PATIENCE) == 0, server.log()
            finally:
                process.kill()
