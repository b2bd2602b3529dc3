"""The webhook announces each new cluster and suspect host once, through failures and restarts."""

import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.serving import LONG_NAME, case, lines, serving, two_causes
from tests.support import PATIENCE, inquest


class Receiver(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Hook)
        self.flags = ["--webhook", f"http://127.0.0.1:{self.server_port}/secret-path"]
        self.events = queue.Queue()
        self.status = 200

    def next(self):
        return self.events.get(timeout=PATIENCE)


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(self.server.status)
        self.send_header("Content-Length", "0")
        self.end_headers()
        self.server.events.put(event)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def receiver():
    with Receiver() as running:
        threading.Thread(target=running.serve_forever, args=[0.05]).start()
        yield running
        running.shutdown()


def test_only_new_clusters_and_hosts_are_announced(db, receiver):
    cases = two_causes()
    inquest("import", "-", *db, input=lines(c for c in cases if c["mechanism"] != "stack-pointer-skew"))
    with serving(db, *receiver.flags) as server:
        server.upload(cases)
        host, cluster = receiver.next(), receiver.next()
        assert (host["event"], host["id"], host["host"]["verdict"]) == ("suspect-host", "host:h7", "hardware-suspected")
        assert (cluster["event"], cluster["cluster"]["mechanism"]) == ("new-cluster", "stack-pointer-skew")
    with serving(db, *receiver.flags) as server:
        server.upload([{**case("new"), "stack": ["<!channel>"]}])
        event = receiver.next()
        assert event["cluster"]["site"] == "<!channel>" and "&lt;!channel&gt;" in event["text"]
    assert receiver.events.empty()


def test_an_event_survives_a_failure_and_a_kill(db, receiver):
    receiver.status = 500
    with serving(db, *receiver.flags) as server:
        server.upload([case(1)])
        first = receiver.next()
        assert receiver.next() == first
        assert "status 500" in server.log() and "secret-path" not in server.log()
        server.process.kill()
        server.process.wait()
    receiver.status = 200
    with serving(db, *receiver.flags):
        assert receiver.next()["cluster"] == first["cluster"]


@pytest.mark.parametrize("start", ["", "x"])
def test_a_long_site_is_shortened_between_characters(db, receiver, start):
    with serving(db, *receiver.flags) as server:
        server.upload([{**case(1), "site": start + "é" * 600}])
        assert "éé, with 1 case so far." in receiver.next()["text"]


def test_an_event_has_frames_and_a_link_in_one_clean_line(db, receiver):
    frames = ["abort", {"function": LONG_NAME, "file": "/src/table.h", "line": 31}, "\x1b[31mred\x1b[0m\nline", "main"]
    with serving(db, *receiver.flags, "--public-url", "https://crashes.example.org/inquest") as server:
        server.upload([{**case(1), "stack": frames}])
        event = receiver.next()
    assert event["frames"] == ["store::Table<...>::erase_expired (table.h:31)", "red line", "main"]
    assert event["url"] == f"https://crashes.example.org/inquest/#/clusters/{event['cluster']['id']}"
    assert event["text"].isprintable() and event["text"].endswith("red line ← main. " + event["url"])


def test_each_fix_that_fails_is_announced_once(db, receiver):
    with serving(db, *receiver.flags) as server:
        server.upload([case(1, build="1")])
        cluster = receiver.next()["cluster"]["id"]
        for build in ("2", "3"):
            note = json.dumps({"status": "fixed", "build": f"build={build}"})
            server.request("POST", f"/api/v1/clusters/{cluster}/notes", note)
            server.upload([case(10 * int(build), build=build)])
            event = receiver.next()
            assert (event["event"], event["cluster"]["fix"]["in"]["value"]) == ("back-again", build)
            assert event["url"] == f"{server.url}/#/clusters/{cluster}"
    with serving(db, *receiver.flags) as server:
        server.upload([case(40, build="3"), {**case(41), "stack": ["other"]}])
        assert receiver.next()["event"] == "new-cluster" and receiver.events.empty()
