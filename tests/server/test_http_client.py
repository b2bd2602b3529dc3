"""The HTTP client against misbehaving servers. The tests reach it through a ClickHouse store URL."""

import contextlib
import socket
import ssl
import threading
import time

import pytest

from tests.support.serving import self_signed
from tests.support import PATIENCE, inquest

EMPTY = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"


@contextlib.contextmanager
def answering(pieces, tls=None):
    """Serves one request, with a pause after each piece of the response."""

    def serve():
        with contextlib.suppress(OSError), listener.accept()[0] as plain:
            with tls.wrap_socket(plain, server_side=True) if tls else plain as connection:
                request = b""
                while b"RowBinary" not in request and (more := connection.recv(4096)):
                    request += more
                for piece in pieces:
                    connection.sendall(piece)
                    time.sleep(0.1)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]


def error_from(url):
    return inquest("clusters", "--db", url, status=2).stderr


@pytest.mark.parametrize(
    "pieces, message",
    [
        ([b"HTTP/1.1 200 OK\r\n\r\n"] + [b"\0"] * 3000, "within 2 s"),
        ([b"HTTP/1.1 200 OK\r\nX: "] + [b"x"] * 3000, "within 2 s"),
        ([b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n\0"], "before a complete HTTP response"),
        ([b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n\0\r\n"], "before a complete HTTP response"),
        ([b"HTTP/1.1 500 No\r\n\r\n" + b"x" * (2 << 20)], "longer than the limit"),
        ([b"HTTP/1.1 200 " + b"x" * 200_000 + b"\r\n\r\n"], "8 KiB a line"),
        ([b"HTTP/1.1 200 OK\r\n" + b"X: y\r\n" * 200_000], "limit of 64 KiB"),
        ([b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + b"0" * 200_000], "8 KiB a line"),
        ([b"HTTP/1.1 200 OK\r\nX: " + b"x" * 9000 + b"\r\n\r\n"], "8 KiB a line"),
        ([b"HTTP/1.1 200 OK\r\nX"] + [b": " + b"x" * 8000 + b"\r\nX"] * 9, "limit of 64 KiB"),
        ([b"SSH-2.0-OpenSSH\r\n"], "not valid HTTP"),
        ([b"HTTP/1.1 100 Continue\r\n\r\n", b"HTTP/1.1 502 No\r\n\r\n"], "status 502"),
        ([b"HTTP/1.1 302 Found\r\nLocation: /elsewhere\r\nContent-Length: 0\r\n\r\n"], "status 302"),
        ([b"HTTP/1.1 403 No\r\n\r\nCode: 516. hunter2 is wrong\033[2J"], "*** is wrong\\x1b"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_incomplete_or_bad_response_is_an_error(pieces, message):
    timeout = 2 if message.startswith("within") else PATIENCE
    with answering(pieces) as port:
        assert message in error_from(f"clickhouse://me:hunter2@127.0.0.1:{port}/x?timeout={timeout}")


@pytest.mark.parametrize(
    "name, trusted, message",
    [
        ("IP:127.0.0.1", True, "no such database"),
        ("IP:127.0.0.1", False, "not trusted"),
        ("DNS:other", True, "another host"),
    ],
)
def test_tls_checks_the_issuer_and_the_name(tmp_path, name, trusted, message):
    certificate, key = self_signed(tmp_path, name)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with answering([EMPTY], tls) as port:
        assert message in error_from(f"clickhouses://127.0.0.1:{port}/x" + (f"?ca={certificate}" if trusted else ""))


def test_tls_accepts_a_host_name_and_a_body_that_ends_without_close_notify(tmp_path):
    certificate, key = self_signed(tmp_path, "DNS:localhost")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with answering([b"HTTP/1.1 502 No\r\n\r\n", b"the body"], tls) as port:
        assert "the body" in error_from(f"clickhouses://localhost:{port}/x?ca={certificate}")


def test_an_ipv6_address_may_contain_letters():
    if not socket.has_dualstack_ipv6():
        pytest.skip("this machine has no IPv6")
    with answering([EMPTY]) as port:
        assert "no such database" in error_from(f"clickhouse://[::ffff:7f00:1]:{port}/x")
