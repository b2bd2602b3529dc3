"""Dumps behind http and https URLs."""

import base64
import os

import pytest

from demo.cores import collect_core
from tests.fuzz.seeds import tar_of
from tests.support import inquest, inquest_json, sql
from tests.support.object_store import SIGNATURE, forward_proxy, object_store
from tests.support.serving import self_signed
from tests.support.wrappers import CRASH_TIME, compressed


@pytest.fixture
def core(crash):
    return crash("null_read", thread="worker")


@pytest.fixture
def store(core):
    with object_store({"h17/core": core.read_bytes()}) as store:
        yield store


def test_only_the_ranges_that_are_needed_are_read_and_no_signature_is_kept(store, programs, db, tmp_path):
    core = collect_core([programs.build("full_heap.cpp"), "64", "null"], tmp_path / "large")
    store.objects["h17/core"], shown = core.read_bytes(), inquest_json("show", core)
    result = inquest("ingest", store.link("h17/core"), "--path-pattern", "{host}/*", *db)
    assert store.bytes_sent < core.stat().st_size / 20
    assert sql(db, "SELECT id, site, host, time, path FROM cases") == [{
        "id": shown["id"], "site": shown["site"], "host": "h17", "time": CRASH_TIME,
        "path": store.link("h17/core").split("?")[0]}]
    assert SIGNATURE not in result.stdout + result.stderr + inquest("export", *db).stdout
    assert inquest_json("show", store.link("h17/core"))["threads"] == shown["threads"]


@pytest.mark.parametrize("serves_ranges", [True, False])
def test_every_wrapper_gives_the_same_case(store, core, db, serves_ranges):
    content, store.serves_ranges = core.read_bytes(), serves_ranges
    tar = tar_of({"a/core": content})
    store.objects |= {"zst": compressed(content), "tar": tar, "tgz": compressed(tar, "gzip")}
    result = inquest_json("ingest", *map(store.link, store.objects), *db)
    assert (result["added"], result["duplicates"]) == (1, 3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_line_of_a_list_is_accounted_for(store, db, tmp_path, encoding):
    store.objects["empty"] = b""
    lines = ["# March", f' "{store.link("h17/core")}",', "", "s3://bucket/core", store.link("absent"),
             store.link("h17/core")[:-1], store.link("empty")]
    (tmp_path / "list").write_text("\r\n".join(lines), encoding)
    result = inquest_json("ingest", "--urls", tmp_path / "list", *db, status=1)
    errors = [failure["error"] for failure in result["failed"]]
    assert result["added"] == 1 and len(errors) == 4 and "5ecre" not in str(result)
    assert all(part in error for part, error in zip(["line 4", "no such file", "empty", "expired"], errors))


def test_redirects_and_passing_failures_are_followed_through(store, db):
    failures = [(503, {}, b""), (206, {"Content-Length": 100}, b"cut")]
    store.interfere = lambda request: (
        (307, {"Location": f"/h17/core?{SIGNATURE}"}, b"") if request.path.startswith("/moved")
        else failures.pop() if failures else None)
    assert inquest_json("ingest", store.link("moved"), *db)["added"] == 1 and not failures


def test_wrong_answers_are_refused(store, core):
    def error_with(interfere):
        store.interfere = interfere
        return inquest_json("show", store.link("h17/core"), status=2)["error"]

    assert "redirects more than" in error_with(lambda request: (302, {"Location": request.path}, b""))
    assert "another range" in error_with(lambda _: (206, {"Content-Range": "bytes 1-4/9"}, b"\x7fELF"))
    copies = []
    assert "changed on the server" in error_with(
        lambda _: copies.append(core.read_bytes()) or store.objects.update({"h17/core": copies[-1]}))


def test_https_through_a_proxy_checks_the_certificate(core, tmp_path):
    certificate = self_signed(tmp_path, "DNS:cores.invalid")
    with object_store({"core": core.read_bytes()}, certificate) as store, forward_proxy(store.server_address) as proxy:
        url = f"https://cores.invalid/core?{SIGNATURE}"
        env = os.environ | {"https_proxy": f"http://me:pw@127.0.0.1:{proxy.server_port}", "no_proxy": ".example.org"}
        assert "not trusted" in inquest_json("show", url, env=env, status=2)["error"]
        assert inquest_json("show", url, env=env | {"SSL_CERT_FILE": str(certificate[0])})["site"] == "weight_of"
    assert set(proxy.asked) == {("cores.invalid:443", "Basic " + base64.b64encode(b"me:pw").decode())}
