"""A study that never ends: a proxy in front of ClickHouse holds back one of its queries."""

import socket
import threading
from contextlib import contextmanager

from tests.support.clickhouse import CREDENTIALS
from tests.support.proxying import proxying
from tests.support.serving import case, lines, serving, two_causes
from tests.support import PATIENCE, inquest

pytest_plugins = ["tests.support.storing"]


@contextmanager
def stalling(clickhouse):
    """Gives a filled store, an event that lets studies of all times run, and one that says that a study waits."""
    is_open, is_waiting = threading.Event(), threading.Event()

    def hold(query):
        if b"FROM report_rows FINAL WHERE 1 GROUP BY" in query and not is_open.is_set():
            is_waiting.set()
            is_open.wait()

    direct = clickhouse.new_url().split("?")[0]
    inquest("import", "-", "--db", direct, input=lines(two_causes()))
    with proxying(("127.0.0.1", clickhouse.shards[0].port), before_forwarding=hold) as port:
        try:
            yield ["--db", f"clickhouse://{CREDENTIALS}127.0.0.1:{port}/{direct.split('/')[-1]}"], is_open, is_waiting
        finally:
            is_open.set()


def test_metrics_other_views_and_sigterm_do_not_wait(clickhouse):
    with stalling(clickhouse) as (db, _, is_waiting), serving(db) as server:
        assert is_waiting.wait(PATIENCE)
        waiting = socket.create_connection(server.address, PATIENCE)
        waiting.sendall(b"GET /api/v1/clusters HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert b"inquest_store_up 1" in server.request("GET", "/metrics").body
        assert server.get("/api/v1/clusters?since=2026-01-01")["cases"] == 367
        assert server.get("/api/v1/search?q=unwind")["cases"] and server.get("/api/v1/cases?host=h7")["cases"]
        server.process.terminate()
        assert server.process.wait(PATIENCE) == 0 and b" 503 " in waiting.recv(1000)
        waiting.close()


def test_the_last_study_is_shown_with_current_notes(clickhouse):
    with stalling(clickhouse) as (db, is_open, _):
        is_open.set()
        with serving(db) as server:
            cluster = server.get("/api/v1/clusters")["clusters"][0]["id"]
            is_open.clear()
            server.upload([case(1)])
            assert server.request("POST", f"/api/v1/clusters/{cluster}/notes", '{"status": "ignored"}').status == 201
            study = server.get(f"/api/v1/clusters/{cluster}?stale=any")
            assert (study["cases"], study["outdated"], study["triage"][cluster]["status"]) == (367, True, "ignored")
            is_open.set()
            assert server.get("/api/v1/clusters")["cases"] == 368
