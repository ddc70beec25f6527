"""A loopback proxy between the collection and the lab. A test's rule sees each request first, and may spoil it."""

import contextlib
import http.client
import json
import select
import socket
import ssl
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from unstick_mco_lab.pki import Authority

_PASSED_BACK = ("content-type", "content-encoding", "date", "retry-after")


class Exchange(BaseHTTPRequestHandler):
    """One request. Unless the rule has answered or cut it, it goes to the API server."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def forward(self):
        """Let the API server carry the request out. The client hears nothing yet."""
        if self._upstream_answer is None:
            self._upstream.request(self.command, self.path, self.body or None, dict(self.headers))
            answer = self._upstream.getresponse()
            headers = {name: value for name, value in answer.getheaders() if name.lower() in _PASSED_BACK}
            self._upstream_answer = answer.status, answer.read(), headers
        return self._upstream_answer

    def answer(self, status, body=None, headers=None):
        body = json.dumps({"kind": "Status", "message": "injected"}).encode() if body is None else body
        self.send_response_only(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
        self._settled = True

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self._settled = self.close_connection = True

    def stall(self):
        self.server.closing.wait()
        self.reset()

    def trickle(self):
        """An answer that is never silent for long, and never ends."""
        self.answer(200, b"{", {"Content-Length": 1 << 20})
        while not self.server.closing.wait(0.1):
            self.wfile.write(b" ")
        self.reset()

    @property
    def is_write(self):
        return self.command != "GET" and "/selfsubject" not in self.path

    def handle(self):
        self._upstream = self.server.connect()
        with contextlib.closing(self._upstream), contextlib.suppress(OSError, http.client.HTTPException):
            super().handle()

    def _serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self._upstream_answer, self._settled = None, False
        try:
            self.server.rule(self)
        except OSError:
            raise
        except Exception as error:
            self.server.errors.append(error)
        if self._settled:
            return
        if self.headers.get("Upgrade"):
            self._tunnel()
        else:
            self.answer(*self.forward())

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _tunnel(self):
        self.close_connection = True
        with contextlib.closing(self.server.connect()) as upstream:
            upstream.connect()
            lines = [self.requestline, *(f"{name}: {value}" for name, value in self.headers.items()), "", ""]
            upstream.sock.sendall("\r\n".join(lines).encode())
            peers = {self.connection: upstream.sock, upstream.sock: self.connection}
            for end in peers:
                # A TLS record may hold no data, and reading it must not block.
                end.setblocking(False)
            while not self.server.closing.is_set():
                for end in select.select(list(peers), [], [], 0.5)[0]:
                    with contextlib.suppress(ssl.SSLWantReadError):
                        if not (data := end.recv(1 << 16)):
                            return
                        peers[end].setblocking(True)
                        peers[end].sendall(data)
                        peers[end].setblocking(False)

    def log_message(self, *arguments):
        pass


def let_pass(exchange):
    pass


class Proxy(ThreadingHTTPServer):
    """Use as a context manager, and give the collection `connection`."""

    def __init__(self, lab, folder):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.rule, self.errors, self.closing = let_pass, [], threading.Event()
        self._target = urlsplit(lab.plane.server)
        self._trust = ssl.create_default_context(cafile=lab.plane.ca_file)
        authority, context = Authority(folder), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*authority.issue("proxy"))
        self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"https://127.0.0.1:{self.server_port}"
        self.connection = {
            "host": self.url,
            "ca_cert": str(authority.ca_file),
            "api_key": lab.plane.tokens["repair-workloads"],
        }

    def connect(self):
        return http.client.HTTPSConnection(self._target.hostname, self._target.port, context=self._trust)

    def once(self, method, fragment, action):
        """Do `action(exchange)` at the first request of this method whose path has the fragment."""

        def rule(exchange):
            if exchange.command == method and fragment in exchange.path:
                self.rule = let_pass
                action(exchange)

        self.rule = rule

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()
        if self.errors:
            raise self.errors[0]
