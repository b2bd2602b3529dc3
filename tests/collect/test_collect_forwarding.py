"""From collectors to a server: nothing is lost, and nothing is stored twice."""

import contextlib
import http.server
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from demo.fleet import BAD_HOST
from tests.support.browsing import Chromium
from tests.support.collecting import AMPLE_CPU, host_fixture  # noqa: F401
from tests.support.serving import READ_TOKEN, UPLOAD_TOKEN, self_signed, serving, token_flags
from tests.support import PATIENCE, ROOT, inquest, sql


@contextlib.contextmanager
def mock_server(answer):
    """`answer` takes the lines of a request, and gives a status, a body and headers. Gives the URL and the requests."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(self.rfile.read(int(self.headers["Content-Length"])).splitlines())
            status, body, headers = answer(requests[-1])
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(json.dumps(body))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def receipt(lines):
    return 200, {"added": len(lines), "duplicates": 0, "failed": []}, {}


def test_tokens_and_tls(host, db, tmp_path):
    (certificate, key), token = self_signed(tmp_path), tmp_path / "token"
    host.collect()
    with serving(db, *token_flags(tmp_path), "--tls-cert", certificate, "--tls-key", key) as server:
        token.write_text(READ_TOKEN)
        assert (
            "answered 403" in host.flush(server.url, "--token-file", token, "--ca-file", certificate, status=2)["error"]
        )
        token.write_text(UPLOAD_TOKEN + "\r\n")
        assert "certificate" in host.flush(server.url, "--token-file", token, "--retry-for", 0, status=2)["error"]
        assert host.flush(server.url, "--token-file", token, "--ca-file", certificate)["waiting"] == 0
    assert len(sql(db, "SELECT id FROM cases")) == 1


@pytest.mark.parametrize(
    "body",
    [
        "<html>log in</html>",
        {"added": 0, "duplicates": 0, "failed": []},
        {"added": 0, "duplicates": 0, "failed": [{"line": 9, "error": ""}]},
    ],
)
def test_a_200_that_is_not_a_receipt_deletes_nothing(host, body):
    with mock_server(lambda lines: (200, body, {})) as (url, _):
        assert "did not answer as" in host.collect("--server", url)["warnings"][0]
    assert len(host.files("outbox")) == 1


def test_collectors_share_a_backoff_and_flush_retries(host):
    answers = [(429, {}, {"Retry-After": 600}), (503, {}, {}), (500, {}, {})]
    with mock_server(lambda lines: answers.pop(0) if answers else receipt(lines)) as (url, requests):
        assert [host.collect("--server", url)["waiting"] for _ in range(3)] == [1, 2, 3]
        assert host.flush(url, "--retry-for", 100)["sent"] == 3
        assert host.collect("--server", url)["sent"] == 1
    assert [len(lines) for lines in requests] == [1, 3, 3, 3, 1]


def test_a_large_batch_is_halved_and_a_bad_record_is_rejected(host, db):
    for _ in range(3):
        host.collect()
    with mock_server(lambda lines: receipt(lines) if len(lines) == 1 else (413, {}, {})) as (url, _):
        assert host.flush(url)["sent"] == 3
    host.collect()
    (host.spool / "outbox" / "empty.jsonl").touch()
    (host.spool / "outbox" / "odd.jsonl").write_text('{"id": 3}\n')
    (host.spool / "outbox" / "odd.counted").write_text("x" * 100)
    with serving(db) as server:
        result = host.flush(server.url, status=1)
    assert (result["sent"], len(result["failed"]), result["waiting"], len(host.files("rejected"))) == (1, 3, 0, 3)


def test_batches_shrink_until_a_slow_link_takes_them(host):
    (host.spool / "outbox").mkdir(parents=True)
    for number in range(3):
        (host.spool / "outbox" / f"{number}.jsonl").write_text(json.dumps({"message": "x" * 600_000}))
    with mock_server(lambda lines: receipt(lines) if len(lines) == 1 else (504, {}, {})) as (url, requests):
        assert host.flush(url, "--retry-for", 100)["sent"] == 3
    assert [len(lines) for lines in requests] == [3, 2, 1, 1, 1]


def test_forty_collectors_give_the_demos_two_causes(kernel_cores, fleet, db, tmp_path):
    folder, crashes = fleet
    with serving(db) as server:

        def flags(name, region="", cpu_type=""):
            return [
                "collect",
                "--spool",
                tmp_path / "spools" / name,
                "--server",
                server.url,
                *AMPLE_CPU,
                f"--label=host={name}",
                f"--label=region={region}",
                f"--label=cpu_type={cpu_type}",
            ]

        def pipe(crash):
            inquest(
                *flags(crash.host.name, crash.host.region, crash.host.cpu_type),
                "--time",
                crash.time.isoformat(),
                input=(folder / "cores" / crash.file).read_bytes(),
            )

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(pipe, crashes))
        for number in range(1, 41):
            inquest(*flags(f"h{number:02}"), "--flush")
        study = server.get("/api/v1/clusters")
        with Chromium(tmp_path) as page:
            page.get(server.url)
            page.wait_for(".conclusions li", BAD_HOST)
            page.wait_for(".conclusions li", "libunwind.so.8")
    assert sum(cluster["count"] for cluster in study["clusters"]) == len(crashes)
    found = {
        cluster["mechanism"]: (cluster["findings"][0]["feature"], cluster["findings"][0]["value"])
        for cluster in study["clusters"]
        if cluster["findings"]
    }
    assert found == {"stack-pointer-skew": ("host", BAD_HOST), "context-clobbered": ("module", "libunwind.so.8")}


def test_kills_and_a_full_disk_lose_and_double_nothing(host, tmp_path):
    """INQUEST_SOAK=10000 runs it at full size."""
    count = int(os.environ.get("INQUEST_SOAK", 120))
    alone = ["unshare", "-m" if os.geteuid() == 0 else "-rm"]
    can_mount = subprocess.run([*alone, "mount", "-t", "tmpfs", "probe", tmp_path], capture_output=True).returncode == 0
    command = [
        sys.executable,
        "-m",
        "tests.collect.soak",
        host.program,
        tmp_path,
        str(count),
        "tmpfs" if can_mount else "rlimit",
    ]
    limit = PATIENCE * (3 + count // 100)
    counts = json.loads(subprocess.check_output(alone * can_mount + command, cwd=ROOT, timeout=limit))
    print(counts)
    assert (counts["lost"], counts["twice"], counts["servers_killed"], counts["collectors_killed"]) == (0, 0, 10, 10)
    assert counts["refused_when_full"] > 0
    assert count - 20 <= counts["acknowledged"] <= counts["stored"] <= counts["crashes"]
