"""Cores and minidumps that are uploaded to the server."""

import gzip
import os
import socket
import struct
import subprocess
from pathlib import Path

import pytest

from tests.support import PATIENCE, PROGRAMS, inquest_json, run, sql
from tests.support.collecting import running, wait_for
from tests.support.serving import READ_TOKEN, UPLOAD_TOKEN, form_of, serving, token_flags
from tests.support.wrappers import compressed

DUMPS = f"/api/v1/dumps?token={UPLOAD_TOKEN}"
FORM = {"Content-Type": "multipart/form-data; boundary=--b"}
HANDLER = Path("/usr/lib/chromium/chrome_crashpad_handler")


@pytest.fixture
def server(db, tmp_path):
    with serving(db, *token_flags(tmp_path), "--max-body", 4) as server:
        yield server


def test_a_core_as_the_body_or_in_a_form(server, crash, db):
    core = crash("null_read")
    shown = inquest_json("show", core)
    assert server.request("POST", DUMPS + "&host=h1", compressed(core.read_bytes())).json == {
        "id": shown["id"], "added": 1, "duplicates": 0, "warnings": []}
    form = form_of({"prod": "Shop", "ver": "2.4"}, {"log": b"text", "upload_file_minidump": core.read_bytes()})
    headers = FORM | {"Content-Encoding": "gzip"}
    assert server.request("POST", "/api/v1/dumps", gzip.compress(form), UPLOAD_TOKEN, headers).json["duplicates"] == 1
    case = inquest_json("show", shown["id"], *db)
    assert case["threads"] == shown["threads"] and case["labels"] == {"host": "h1", "product": "Shop", "version": "2.4"}


def test_only_this_route_takes_a_token_in_its_url(server):
    for path in ("/api/v1/dumps", f"/api/v1/dumps?token={READ_TOKEN}", f"/api/v1/cases?token={UPLOAD_TOKEN}"):
        assert server.request("POST", path, b"").status == 401
    assert server.request("GET", f"/api/v1/cases?token={READ_TOKEN}").status == 401


def test_what_is_not_a_dump_is_refused_and_the_server_goes_on(server, crash, db):
    core = crash("null_read").read_bytes()
    for body, headers, status, cause in [
        (b"text", {}, 422, "not a core dump"),
        (core[:100], {}, 422, "truncated"),
        (form_of({"a": "b"}, {}), FORM, 422, "one file"),
        (form_of({}, {"a": core})[:-20], FORM, 422, "form is truncated"),
        (b"", {"Content-Type": "multipart/form-data"}, 422, "boundary"),
        (gzip.compress(bytes(5 << 20)), {"Content-Encoding": "gzip"}, 413, "inflates"),
    ]:
        answer = server.request("POST", DUMPS, body, headers=headers)
        assert (answer.status, cause in answer.json["error"]) == (status, True), answer.json
    assert server.request("POST", DUMPS, core).status == 200 and len(sql(db, "SELECT id FROM cases")) == 1
    metrics = server.request("GET", "/metrics", token=READ_TOKEN).body.decode()
    assert 'inquest_cases_received_total{outcome="failed"} 5\n' in metrics


@pytest.mark.skipif(not HANDLER.exists(), reason="Chromium's Crashpad handler is not installed")
def test_a_real_crashpad_handler_uploads(server, programs, db, tmp_path):
    """One handler writes the minidump. Another, started as a program's resident one, finds it and uploads it."""
    client = tmp_path / "client.so"
    run("gcc", "-shared", "-fPIC", PROGRAMS / "field/crashpad_client.c", "-o", client)
    (tmp_path / "database").mkdir()
    # Crashpad's Settings::Data: the magic, version 1, uploads enabled, the last upload's time and the client's id.
    (tmp_path / "database/settings.dat").write_bytes(struct.pack("<4sII4xq16s", b"sdPC", 1, 1, 0, b"\x11" * 16))
    subprocess.run([programs.crasher(), "null_read", "none", "main"], cwd=tmp_path, timeout=PATIENCE,
                   env=os.environ | {"LD_PRELOAD": str(client), "CRASHPAD_HANDLER": str(HANDLER)})
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with ours, theirs, running(HANDLER, "--database=database", f"--url={server.url}{DUMPS}", "--no-rate-limit",
                               f"--initial-client-fd={theirs.fileno()}", cwd=tmp_path, pass_fds=[theirs.fileno()]):
        [row] = wait_for(lambda: sql(db, "SELECT id FROM cases"))
    case = inquest_json("show", row["id"], *db)
    assert (case["source"], case["mechanism"], case["site"]) == ("minidump", "null-dereference", "weight_of")
    assert case["labels"]["host"] == "11111111-1111-1111-1111-111111111111"
