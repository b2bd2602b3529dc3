"""The store's SQL on a current ClickHouse engine, the one inside the npm package chdb.

    npm install --no-save --prefix build/chdb chdb
    INQUEST_CHDB=build/chdb scripts/test tests/store/test_current_clickhouse.py

That engine is a library, so a small server here stands in for ClickHouse's own HTTP interface.
"""

import ctypes
import http.server
import os
import re
import threading
import urllib.parse
from pathlib import Path

import pytest

from tests.support.storing import exported, put
from tests.support import inquest, inquest_json
from tests.support.same_answers import assert_same_answers

pytestmark = pytest.mark.skipif("INQUEST_CHDB" not in os.environ, reason="INQUEST_CHDB does not name chdb's folder")

# A cluster of one shard, which is the engine itself, so that it connects to nothing.
CONFIG = """<clickhouse><tcp_port>{port}</tcp_port><remote_servers><one>
  <shard><replica><host>127.0.0.1</host><port>{port}</port></replica></shard>
</one></remote_servers></clickhouse>"""


class Engine:
    def __init__(self, folder, port):
        self.folder = folder
        (folder / "config.xml").write_text(CONFIG.format(port=port))
        self.library = ctypes.CDLL(str(next(Path(os.environ["INQUEST_CHDB"]).resolve().rglob("libchdb.so"))))
        for name in ("connect", "query", "result_buffer"):
            getattr(self.library, f"chdb_{name}").restype = ctypes.POINTER(ctypes.c_void_p)
        self.library.chdb_result_error.restype = ctypes.c_char_p
        self.library.chdb_result_length.restype = ctypes.c_size_t
        # The engine lives for as long as one connection does.
        self.first = self.connect()

    def connect(self):
        words = [
            b"clickhouse",
            f"--path={self.folder}/data".encode(),
            f"--config-file={self.folder}/config.xml".encode(),
        ]
        return self.library.chdb_connect(len(words), (ctypes.c_char_p * len(words))(*words))

    def run(self, statements, output_format):
        """In a session of their own, so that a setting lasts for one request."""
        library, session = self.library, self.connect()
        try:
            for statement in statements:
                result = library.chdb_query(ctypes.c_void_p(session[0]), statement, output_format)
                error = library.chdb_result_error(result)
                data = ctypes.string_at(library.chdb_result_buffer(result), library.chdb_result_length(result))
                library.chdb_destroy_query_result(result)
                if error:
                    return 500, error
            return 200, data
        finally:
            library.chdb_close_conn(session)

    def answer(self, parameters, body):
        del parameters["wait_end_of_query"]
        statements = [f"USE {parameters.pop('database')}".encode()]
        if insert := parameters.pop("query", None):
            (self.folder / "rows").write_bytes(body)
            body = insert.replace("FORMAT", f"FROM INFILE '{self.folder}/rows' FORMAT").encode()
        statements += [f"SET {name} = {value}".encode() for name, value in parameters.items()]
        named = re.search(rb"FORMAT (\w+)$", body)
        return self.run([*statements, body], named[1] if named else b"TabSeparated")


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            parameters = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.path).query))
            status, data = engine.answer(parameters, self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(status)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        engine = Engine(tmp_path_factory.mktemp("chdb"), server.server_port)
        print("ClickHouse", engine.run([b"SELECT version()"], b"TabSeparated")[1].decode())
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"clickhouse://127.0.0.1:{server.server_port}"
        server.shutdown()
    engine.library.chdb_close_conn(engine.first)


@pytest.mark.parametrize("database", ["alone", "spread?cluster=one"])
def test_it_answers_as_sqlite_does(address, database, db):
    assert_same_answers(f"{address}/{database}", db)


def test_a_dump_is_ingested_and_diagnosed_again(address, crash, db):
    current = ["--db", f"{address}/dumps"]
    inquest("ingest", crash("skewed_pops"), *current)
    assert inquest_json("rediagnose", *current)["rediagnosed"] == 1
    put(db, exported(current))
    assert inquest_json("sql", "SELECT * FROM cases", *current) == inquest_json("sql", "SELECT * FROM cases", *db)
    assert (
        "read-only" in inquest_json("sql", "SELECT 1 SETTINGS skip_unavailable_shards = 1", *current, status=2)["error"]
    )
