"""A reverse proxy on loopback."""

import http.client
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import PATIENCE

HOP_HEADERS = {"connection", "transfer-encoding", "content-length", "keep-alive"}


class Forwarder(BaseHTTPRequestHandler):
    def do_GET(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.path.startswith(proxy.prefix + "/"):
            return self.send_error(404)
        proxy.before_forwarding(body)
        upstream = http.client.HTTPConnection(*proxy.target, timeout=PATIENCE)
        try:
            upstream.request(self.command, self.path.removeprefix(proxy.prefix), body or None, dict(self.headers))
            answer = upstream.getresponse()
            content = answer.read()
        except OSError:
            return self.send_error(502)
        finally:
            upstream.close()
        with suppress(OSError):
            self.send_response(answer.status)
            for name, value in answer.getheaders():
                if name.lower() not in HOP_HEADERS:
                    self.send_header(name, value)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@contextmanager
def proxying(target, prefix="", before_forwarding=lambda body: None):
    """Gives the proxy's port. It serves the address `target` under the path `prefix`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Forwarder) as proxy:
        proxy.target, proxy.prefix, proxy.before_forwarding = target, prefix, before_forwarding
        threading.Thread(target=proxy.serve_forever, args=[0.05]).start()
        try:
            yield proxy.server_port
        finally:
            proxy.shutdown()
