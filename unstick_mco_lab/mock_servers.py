"""Loopback stand-ins for an API server and for proxies, which record who came and how."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import json
import re
import select
import socket
import socketserver
import ssl
import threading
from http.server import BaseHTTPRequestHandler

_WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, handler, authority):
        super().__init__(("127.0.0.1", 0), handler)
        self.port, self.seen, self.tls = self.server_address[1], [], None
        if authority:
            self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.tls.load_cert_chain(*authority.issue("server"))
            self.tls.load_verify_locations(authority.ca_file)
            self.tls.verify_mode = ssl.CERT_OPTIONAL
            self.tls.sni_callback = lambda channel, name, context: setattr(channel, "asked_for", name)
        self.url = f"{'https' if authority else 'http'}://127.0.0.1:{self.port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def finish_request(self, request, address):
        # Clients that distrust the certificate hang up.
        with contextlib.suppress(OSError), self.tls.wrap_socket(request, True) if self.tls else request as channel:
            super().finish_request(channel, address)

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def answer(self, status, body=b"{}"):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class _ApiHandler(_Handler):
    def do_GET(self):
        peer = self.connection.getpeercert() if self.server.tls else None
        visit = {
            "prefix": re.split(r"/(apis?|version)\b", self.path)[0],
            "server_name": (getattr(self.connection, "asked_for", "") or "").lower(),
            "certificate": peer["subject"][0][0][1] if peer else "",
        }
        for name in {name.lower() for name in self.headers}:
            if name.startswith(("authorization", "impersonate-", "proxy-")):
                visit[name] = self.headers.get_all(name)
        self.server.seen.append({name: value for name, value in visit.items() if value})
        if self.headers["Authorization"] in self.server.expired:
            self.answer(401)
        elif self.headers["Upgrade"]:
            self._exec()
        else:
            self.answer(200)

    def _exec(self):
        digest = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + _WEBSOCKET_GUID).encode()).digest()
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(digest).decode())
        self.send_header("Sec-WebSocket-Protocol", self.headers["Sec-WebSocket-Protocol"])
        self.end_headers()
        for frame in (b"\x01ran", b"\x03" + json.dumps({"status": "Success"}).encode()):
            self.wfile.write(bytes([0x82, len(frame)]) + frame)
        self.close_connection = True


class MockApi(_Server):
    """Answers every GET and exec, but with 401 for the Authorization values in `expired`."""

    def __init__(self, authority):
        super().__init__(_ApiHandler, authority)
        self.expired = set()


class _ProxyHandler(_Handler):
    def _admitted(self):
        login = base64.b64decode((self.headers["Proxy-Authorization"] or "").removeprefix("Basic ")).decode()
        self.server.seen.append((self.command, self.path.lower(), login))
        if self.server.login not in ("", login):
            self.answer(407)
            return False
        return True

    def do_GET(self):
        if self._admitted():
            self.answer(200)

    def do_CONNECT(self):
        self.close_connection = True
        if self._admitted():
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            _relay(self.connection, self.server.upstream)


class _SocksHandler(socketserver.StreamRequestHandler):
    def handle(self):
        read, login = self.rfile.read, ""
        with_password = 2 in read(read(2)[1])
        self.wfile.write(b"\x05\x02" if with_password else b"\x05\x00")
        if with_password:
            login = f"{read(read(2)[1]).decode()}:{read(read(1)[0]).decode()}"
            self.wfile.write(b"\x01\x00")
        host = socket.inet_ntoa(read(4)) if read(4)[3] == 1 else read(read(1)[0]).decode()
        self.server.seen.append(("SOCKS", f"{host.lower()}:{int.from_bytes(read(2), 'big')}", login))
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        _relay(self.connection, self.server.upstream)


class MockProxy(_Server):
    """Leads to `upstream`, whatever it is asked for. If `login` is set, an HTTP proxy demands it."""

    def __init__(self, upstream, authority=None, socks=False):
        super().__init__(_SocksHandler if socks else _ProxyHandler, authority)
        self.upstream, self.login = upstream, ""


def _relay(client, server):
    with socket.create_connection(server.server_address) as upstream:
        peers = {upstream: client, client: upstream}
        while (source := select.select(list(peers), [], [])[0][0]) and (data := source.recv(65536)):
            peers[source].sendall(data)
