"""Large, slow, malformed and frequent requests get a clear status, and the server keeps running."""

import gzip
import http.client
import re
import select
import socket
import time
from contextlib import ExitStack

import pytest

from tests.support.serving import CASES, case, lines, serving
from tests.support import PATIENCE

POST = b"POST /api/v1/cases HTTP/1.1\r\nHost: localhost\r\n"
HEALTH = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
LINE = lines([case(1)])
ASK_FIRST = b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(LINE)
MIB = 1 << 20


@pytest.fixture
def server(db):
    with serving(db, "--max-body", 1) as running:
        yield running
        assert running.get("/healthz")["status"] == "ok"


def statuses(connection):
    """The status of every response until the server closes the connection."""
    with connection.makefile("rb") as answers:
        return [int(status) for status in re.findall(rb"HTTP/1.1 (\d+)", answers.read())]


def exchange(server, request):
    with server.connect() as connection:
        connection.sendall(request)
        connection.shutdown(socket.SHUT_WR)
        return statuses(connection)


def chunk(content):
    return b"%x\r\n%s\r\n" % (len(content), content)


def test_size_is_limited_however_the_body_comes(server):
    def status(body, **headers):
        return server.request("POST", CASES, body, headers=headers).status

    largest = LINE.ljust(MIB)
    assert status(largest) == status(iter([largest[:999], largest[999:]])) == status(gzip.compress(largest)) == 200
    assert status(largest + b" ") == status(iter([largest, b" "])) == status(gzip.compress(largest + b" ")) == 413
    assert status(b" " * (20 * MIB)) == status(iter([b" " * MIB] * 20)) == 413
    assert status(gzip.compress(bytes(10 * MIB)) * 90, **{"Content-Encoding": "gzip"}) == 413
    assert (status(b"{}\n" * 10_000), status(b"{}\n" * 10_001)) == (200, 413)


CHUNKED = POST + b"Transfer-Encoding: chunked\r\n\r\n"
TRUNCATED_GZIP = gzip.compress(LINE * 50)[:-9]
REFUSED = {
    "no length": (POST + b"\r\n" + LINE, 411),
    "truncated": (POST + b"Content-Length: 9999\r\n\r\n" + LINE, 400),
    "negative length": (POST + b"Content-Length: -1\r\n\r\n" + LINE, 400),
    "two lengths": (POST + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\n" + LINE, 400),
    "huge length": (POST + b"Expect: 100-continue\r\nContent-Length: " + b"9" * 30 + b"\r\n\r\n", 413),
    "length and chunks": (POST + b"Content-Length: 3\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400),
    "no last chunk": (CHUNKED + chunk(LINE), 400),
    "chunk longer than it says": (CHUNKED + chunk(LINE)[:-2] + b"more\r\n0\r\n\r\n", 400),
    "unknown transfer coding": (POST + b"Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n", 400),
    "long chunk extensions": (CHUNKED + (b"1;" + b"x" * 9000 + b"\r\n \r\n") * 200 + b"0\r\n\r\n", 413),
    "endless trailer": (CHUNKED + chunk(LINE) + b"0\r\nA: " + b"b" * 100_000 + b"\r\n\r\n", 413),
    "endless chunk size": (CHUNKED + b"0" * (2 * MIB), 413),
    "truncated gzip": (POST + b"Content-Length: %d\r\n\r\n" % len(TRUNCATED_GZIP) + TRUNCATED_GZIP, 400),
    "false gzip": (POST + b"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n" % len(LINE) + LINE, 400),
    "unknown encoding": (POST + b"Content-Encoding: br\r\nContent-Length: 1\r\n\r\na", 415),
    "form": (POST + b"Content-Type: multipart/form-data; boundary=a\r\nContent-Length: 1\r\n\r\na", 415),
    "many headers": (POST + b"A: b\r\n" * 10_000 + b"\r\n", 431),
    "endless line": (b"G" * MIB, 431),
    "long path": (b"GET /" + b"a" * 9000 + b" HTTP/1.1\r\n\r\n", 414),
    "long path to post to": (b"POST /" + b"a" * 8000 + b" HTTP/1.1\r\nHost: localhost\r\n\r\n", 404),
    "not http": (b"hello\r\n\r\n", 400),
    "tls handshake": (b"\x16\x03\x01\x02\x00", 400),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_malformed_request_stores_nothing(server, name):
    request, status = REFUSED[name]
    assert exchange(server, request) == [status]
    assert server.get(CASES)["total"] == 0


def test_the_body_of_a_refused_request_is_not_taken_for_another(server):
    inner = POST + b"Content-Length: %d\r\n\r\n" % len(LINE) + LINE
    for head, status in [(POST + b"Origin: http://example.org\r\n", 403), (HEALTH[:-2], 200)]:
        assert exchange(server, head + b"Content-Length: %d\r\n\r\n" % len(inner) + inner) == [status]
    assert server.get(CASES)["total"] == 0


def test_one_connection_serves_many_requests(server):
    ranged = HEALTH[:-2] + b"Range: bytes=" + b"0-," * 2500 + b"0-\r\n\r\n"
    assert exchange(server, (HEALTH + CHUNKED + chunk(LINE) + b"0\r\n\r\n" + ranged) * 10) == [200] * 30
    with server.connect() as connection:
        connection.sendall(POST + b"Connection: close\r\n" + ASK_FIRST)
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(LINE)
        assert statuses(connection) == [200]


def send_in_pieces(server, pieces):
    """Pauses after each piece, so that the server usually reads it separately."""
    with server.connect() as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for piece in pieces:
            connection.sendall(piece)
            time.sleep(0.002)
        connection.shutdown(socket.SHUT_WR)
        return statuses(connection)


def test_a_request_may_be_split_anywhere(server):
    request = CHUNKED + chunk(LINE[:9]) + chunk(LINE[9:]) + b"0\r\nA: b\r\n\r\n" + HEALTH
    assert send_in_pieces(server, [bytes([byte]) for byte in request]) == [200, 200]
    assert send_in_pieces(server, [CHUNKED + b"0\r\n", b"\r", b"\n"]) == [200]
    assert server.get(CASES)["total"] == 1


def test_the_header_limit_counts_fields_that_arrive_separately(server):
    field = b": " + b"b" * 1000 + b"\r\nA"
    for count, status in [(30, 200), (40, 431)]:
        assert send_in_pieces(server, [HEALTH[:-2] + b"A", *[field] * count, b": b\r\n\r\n"]) == [status]


def test_head_gzip_and_http_1_0(server):
    plain = server.request("GET", "/page.js").body
    compressed = server.request("GET", "/page.js", headers={"Accept-Encoding": "br, gzip"})
    assert compressed.headers["Content-Encoding"] == "gzip" and gzip.decompress(compressed.body) == plain
    with server.connect() as connection, connection.makefile("rb") as responses:
        connection.sendall(b"HEAD /page.js HTTP/1.0\r\nHost: localhost\r\n\r\n")
        header, body = responses.read().split(b"\r\n\r\n")
    assert b"Content-Length: %d" % len(plain) in header.split(b"\r\n") and body == b""


def test_silent_and_trickling_clients_time_out(db):
    with serving(db, "--timeout", 2) as server, ExitStack() as stack:
        silent, in_head, in_body = (stack.enter_context(server.connect()) for _ in range(3))
        in_head.sendall(POST + b"A: ")
        in_body.sendall(POST + b"Content-Length: 100000\r\n\r\n")
        trickling = [in_head, in_body]
        for _ in range(500):
            answered, _, _ = select.select(trickling, [], [], 0.1 if trickling else 0)
            trickling = [connection for connection in trickling if connection not in answered]
            for connection in trickling:
                connection.sendall(b"a")
        assert trickling == []
        assert (statuses(silent), statuses(in_head), statuses(in_body)) == ([], [408], [408])


def test_idle_connections_neither_lock_others_out_nor_delay_a_stop(db):
    with ExitStack() as idle, serving(db, "--timeout", 3600) as server:
        for _ in range(600):
            idle.enter_context(server.connect()).sendall(b"GET /")
        assert server.upload([case(1)])["added"] == 1


def test_a_stop_lets_an_upload_finish(db):
    with serving(db) as server, server.connect() as connection:
        connection.sendall(POST + ASK_FIRST)
        connection.recv(100)
        server.process.terminate()
        connection.sendall(LINE)
        assert statuses(connection) == [200]


def test_unfinished_uploads_cannot_fill_the_memory(db):
    with serving(db, "--max-body", 1, "--timeout", 3600) as server:
        with ExitStack() as stack:
            senders = [stack.enter_context(server.connect()) for _ in range(9)]
            for sender in senders:
                sender.sendall(POST + b"Content-Length: %d\r\n\r\n" % MIB + b" " * (MIB - 1))
            refused, _, _ = select.select(senders, [], [], PATIENCE)
            assert statuses(refused[0]) == [503]


def test_rate_is_limited_but_not_for_health(db):
    with serving(db, "--rate-limit", 1) as server:
        connection = http.client.HTTPConnection(*server.address)
        answers = []
        for _ in range(100):
            connection.request("GET", "/api/v1/hosts")
            with connection.getresponse() as answer:
                answers.append((answer.status, answer.headers["Retry-After"]))
                answer.read()
        assert answers[:5] == [(200, None)] * 5 and (429, "1") in answers
        assert server.get("/healthz")["status"] == "ok"
