"""Access control: tokens, other sites, TLS, and settings that would be unsafe."""

import base64
import http.client
import json
import ssl
import urllib.request

import pytest

from tests.support.serving import CASES, READ_TOKEN, UPLOAD_TOKEN, case, lines, self_signed, serving, token_flags
from tests.support import inquest


def test_with_tokens_only_health_answers_without_the_right_one(db, tmp_path):
    def basic(pair):
        return "Basic " + base64.b64encode(pair.encode()).decode()

    with serving(db, *token_flags(tmp_path), "--rate-limit", 0) as server:
        server.upload([case(1)], token=UPLOAD_TOKEN)
        cluster = server.get(CASES, token=READ_TOKEN)["cases"][0]["cluster"]
        api = [
            "clusters",
            f"clusters/{cluster}",
            "findings",
            "cases",
            "cases/c1",
            "hosts",
            "hosts/h1",
            "labels",
            "server",
            "search?q=a",
        ]
        routes = [("GET", path, READ_TOKEN) for path in ["/", "/page.js", "/page.css", "/metrics"]]
        routes += [("GET", f"/api/v1/{path}", READ_TOKEN) for path in api]
        routes += [("POST", f"/api/v1/clusters/{cluster}/notes", READ_TOKEN)]
        routes += [("POST", path, UPLOAD_TOKEN) for path in (CASES, "/api/v1/hosts")]
        for method, path, right in routes:
            other = UPLOAD_TOKEN if right == READ_TOKEN else READ_TOKEN

            def status(authorization, method=method):
                body = '{"text": "a"}' if method == "POST" else None
                headers = {"Authorization": authorization} if authorization else {}
                return server.request(method, path, body, headers=headers).status

            malformed = [None, "Bearer", right, basic(":"), "Basic !"]
            for wrong in [*malformed, f"Bearer {right[:-1]}", f"Bearer {right}x", basic(f"a:{other}")]:
                assert status(wrong) == 401, (path, wrong)
            assert status(f"Bearer {other}") == 403
            assert {status(None, verb) for verb in ("HEAD", "PUT", "DELETE", "OPTIONS", "PATCH")} == {401}
            assert {status(f"Bearer {right}"), status(basic(f"anyone:{right}"))} <= {200, 201}
        for path in ["/nothing", "/healthz/../metrics", "/healthz/", "//metrics", f"/metrics?token={READ_TOKEN}"]:
            assert server.request("GET", path).status == 401
        assert server.get("/healthz")["status"] == "ok"


def test_signing_in_gives_a_cookie_that_only_reads(db, tmp_path):
    flags = token_flags(tmp_path)
    host = {"Host": "localhost"}
    with serving(db, *flags) as server:
        form = server.request("GET", "/", headers={"Accept": "text/html"})
        assert form.status == 401 and b"Sign in" in form.body and "Basic" not in form.headers["WWW-Authenticate"]
        assert "Basic" in server.request("GET", "/").headers["WWW-Authenticate"]
        answers = [server.request("POST", "/sign-in", json.dumps({"token": token}), headers=host)
                   for token in ("", UPLOAD_TOKEN, READ_TOKEN)]
        assert [answer.status for answer in answers] == [401, 401, 200]
        cookie, *attributes = answers[2].headers["Set-Cookie"].split("; ")
        assert READ_TOKEN not in cookie and {"HttpOnly", "SameSite=Lax"} <= set(attributes)
        signed_in = {**host, "Cookie": f"other=1; {cookie}"}
        assert server.request("POST", CASES, b"", headers=signed_in).status == 401
        for altered in (cookie.replace("=", "=1"), cookie[:-1], cookie.split(".")[0]):
            assert server.request("GET", CASES, headers={**host, "Cookie": altered}).status == 401
    with serving(db, *flags) as server:
        assert server.get("/api/v1/server", headers=signed_in)["signed_in"]
    flags[3].write_text("another-read-token\n")
    with serving(db, *flags) as server:
        assert server.request("GET", CASES, headers=signed_in).status == 401


def test_other_sites_cannot_use_a_browser_to_reach_it(db):
    with serving(db, "--allow-host", "crashes.example.org") as server:

        def status(**headers):
            return server.request("POST", CASES, b"", headers=headers).status

        for host in ["example.org", "localhost.example.org", "127.0.0.1.example.org:80", ""]:
            assert status(Host=host) == 403
        for origin in ["http://example.org", "null", "http://127.0.0.1:1", server.url + ".example.org"]:
            assert status(Origin=origin) == 403
        assert {status(Host=host) for host in ["localhost:9", "[::1]:9", "CRASHES.example.org"]} == {200}
        with server.connect() as probe:
            probe.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
            assert b" 200 " in probe.recv(100)
        assert status(Origin=server.url) == status(Origin="https://crashes.example.org") == 200


def test_it_refuses_to_start_unsafely(db, tmp_path):
    def refusal(*flags):
        return inquest("serve", *db, *flags, status=2).stderr

    tokens = token_flags(tmp_path)
    for address in ["0.0.0.0:0", "[::]:0"]:
        assert "needs tokens" in refusal("--listen", address)
    assert "give both" in refusal(*tokens[:2])
    assert "must differ" in refusal(*tokens[:3], tokens[1])
    for content, why in [("# none\n", "holds no token"), ("short\n", "line 1")]:
        tokens[3].write_text(content)
        assert why in refusal(*tokens)
    assert "give both" in refusal("--tls-cert", "cert.pem")
    assert "missing.pem" in refusal("--tls-cert", "missing.pem", "--tls-key", "key.pem")
    assert "address and a port" in refusal("--listen", "8470")
    assert "--webhook" in refusal("--webhook", "ftp://127.0.0.1/")
    assert not db[1].exists()
    with serving(db) as server:
        assert "in use" in refusal("--listen", f"127.0.0.1:{server.address[1]}")


def test_tls(db, tmp_path):
    certificate, key = self_signed(tmp_path)
    with serving(db, "--tls-cert", certificate, "--tls-key", key) as server:
        with pytest.raises((OSError, http.client.HTTPException)):
            server.request("GET", "/healthz")
        secure = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=certificate))
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), secure)
        assert json.load(opener.open(server.url + CASES, lines(map(case, range(3000)))))["added"] == 3000
        assert len(json.load(opener.open(server.url + CASES + "?limit=1000"))["cases"]) == 1000
