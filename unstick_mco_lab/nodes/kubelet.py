"""The kubelet's HTTPS side, as far as the API server needs it for exec and logs."""

from __future__ import annotations

import contextlib
import datetime
import http.client
import select
import socket
import ssl
import threading
from http import HTTPStatus
from urllib.parse import parse_qs, urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from .execution import Execution
from .pods import DAEMON, environment, is_daemon
from .sandbox import PATH
from .streams import RESIZE, STDERR, STDIN, STDOUT, Spdy, WebSocket

CHANNELS = {"input": STDIN, "output": STDOUT, "error": STDERR, "tty": RESIZE}
CHUNK = 65536


class Kubelet:
    def __init__(self, fleet, sandboxes, folder):
        self._fleet, self._sandboxes = fleet, sandboxes
        self._tls = _server_context(folder / "kubelet.pem")

    def serve(self, machine, connection):
        if not machine.alive or machine.faults.exec_refused:
            return
        inner, outer = socket.socketpair()
        with self._tls.wrap_socket(connection, server_side=True) as secured, outer:
            threading.Thread(target=self._answer, args=(machine, inner), daemon=True).start()
            _relay(secured, outer)

    def _answer(self, machine, connection):
        with connection, connection.makefile("rb") as reader, contextlib.suppress(OSError, EOFError):
            request = reader.readline().decode().split()
            if request:
                self._route(machine, urlsplit(request[1]), http.client.parse_headers(reader), reader, connection)

    def _route(self, machine, url, headers, reader, connection):
        action, namespace, name, container = [*url.path.split("/")[1:], "", "", ""][:4]
        query = parse_qs(url.query, keep_blank_values=True)
        pod = self._fleet.cache.get("Pod", name, namespace)
        if pod is None or action not in ("exec", "containerLogs"):
            _respond(connection, HTTPStatus.NOT_FOUND, f'pod "{name}" does not exist')
        elif action == "containerLogs":
            _respond(connection, HTTPStatus.OK, _tail(self._log(machine, pod, container), query))
        elif container != DAEMON or machine.daemon_pod != pod["metadata"]["uid"]:
            _respond(connection, HTTPStatus.INTERNAL_SERVER_ERROR, f'container not found ("{container}")')
        else:
            streams = (WebSocket if headers.get("Upgrade", "").lower() == "websocket" else Spdy)(reader, connection)
            _send_head(
                connection, HTTPStatus.SWITCHING_PROTOCOLS, {"Connection": "Upgrade", **streams.handshake(headers)}
            )
            channels = {channel for option, channel in CHANNELS.items() if query.get(option) == ["1"]}
            streams.open(channels)
            env = {**environment(pod), "PATH": PATH, "HOME": "/root", "NODE_NAME": machine.name}
            sandbox = self._sandboxes.enter(machine, "container")
            Execution(machine, streams, channels, connection).run(sandbox, query["command"], env)

    def _log(self, machine, pod, container):
        if is_daemon(pod) and container == DAEMON:
            daemon = machine.daemon
            return "".join(daemon.lines) if daemon else ""
        return self._fleet.controller_log() if container == "machine-config-controller" else ""


def _tail(text, query):
    lines = text.splitlines(keepends=True)
    return "".join(lines[max(0, len(lines) - int(query.get("tailLines", [len(lines)])[0])) :])


def _send_head(connection, status, headers):
    lines = [f"HTTP/1.1 {status.value} {status.phrase}", *(f"{name}: {value}" for name, value in headers.items())]
    connection.sendall("\r\n".join([*lines, "", ""]).encode())


def _respond(connection, status, text):
    body = text.encode()
    _send_head(connection, status, {"Content-Type": "text/plain", "Content-Length": len(body), "Connection": "close"})
    connection.sendall(body)


def _relay(secured, plain):
    """Copies both ways in one thread: a TLS socket cannot be read and written from two at once."""
    secured.setblocking(False)
    plain.setblocking(False)
    peer, unsent, reading = {secured: plain, plain: secured}, {secured: b"", plain: b""}, [secured, plain]
    while plain in reading or unsent[secured]:
        readable, writable, _errors = select.select(reading, [end for end in unsent if unsent[end]], [])
        for end in readable:
            with contextlib.suppress(ssl.SSLWantReadError):
                data = end.recv(CHUNK)
                if not data and end is secured:
                    return
                unsent[peer[end]] += data
                reading = reading if data else [secured]
        for end in writable:
            with contextlib.suppress(ssl.SSLWantWriteError, BlockingIOError):
                unsent[end] = unsent[end][end.send(unsent[end][:CHUNK]) :]


def _server_context(path):
    """Self-signed: the API server does not verify kubelets unless it is given a CA for them."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "lab kubelet")])
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + 365 * day)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + certificate.sign(key, hashes.SHA256()).public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context
