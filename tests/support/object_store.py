"""An HTTP server on loopback that serves bytes as an object store does, and can act as a forward proxy."""

import re
import select
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

SIGNATURE = "X-Amz-Signature=5ecre7"


class Quiet(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


class Objects(Quiet):
    def do_GET(self):
        store, url = self.server, urlsplit(self.path)
        status, headers, body = store.interfere(self) or self.find(unquote(url.path[1:]), url.query)
        store.bytes_sent += len(body)
        with suppress(OSError):
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def find(self, name, query):
        if query != SIGNATURE or name not in self.server.objects:
            return 403 if query != SIGNATURE else 404, {}, b"<Error/>"
        content = self.server.objects[name]
        headers = {"ETag": f'"{id(content)}"', "Last-Modified": "Sun, 01 Mar 2026 10:00:00 GMT"}
        if not self.server.serves_ranges:
            return 200, headers, content
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        part = content[first:last + 1]
        headers["Content-Range"] = f"bytes {first}-{first + len(part) - 1}/{len(content)}"
        return 206 if part else 416, headers, part


class Tunnel(Quiet):
    """Whatever host is asked for, it connects to the server's `target`."""

    def do_CONNECT(self):
        self.server.asked.append((self.path, self.headers["Proxy-Authorization"]))
        with socket.create_connection(self.server.target) as upstream:
            if self.command == "CONNECT":
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                self.headers.replace_header("Host", "127.0.0.1")
                headers = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
                upstream.sendall(f"{self.command} {urlsplit(self.path).path} HTTP/1.1\r\n{headers}\r\n".encode() + body)
            other = {upstream: self.connection, self.connection: upstream}
            with suppress(OSError):
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    do_POST = do_CONNECT


@contextmanager
def listening(handler, certificate=None, **attributes):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        vars(server).update(attributes)
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def object_store(objects, certificate=None):
    with listening(Objects, certificate, objects=objects, serves_ranges=True, bytes_sent=0,
                   interfere=lambda request: None) as store:
        scheme = "https" if certificate else "http"
        store.link = lambda name: f"{scheme}://127.0.0.1:{store.server_port}/{name}?{SIGNATURE}"
        yield store


def forward_proxy(target):
    return listening(Tunnel, target=target, asked=[])
