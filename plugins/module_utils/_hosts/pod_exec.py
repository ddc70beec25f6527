"""The route through the node's machine-config-daemon pod, with the credentials and proxy of the API's transport.

The kubernetes client's own stream would drop the impersonation headers, and has no deadline.
"""

from __future__ import annotations

import contextlib
import http.client
import json
import socket
import ssl
import time
from typing import Any
from urllib.parse import urlencode, urlsplit

from .._model.messages import quote
from .._model.objects import KubeObject, dig_text
from .._model.snapshot import DAEMON
from .._sources.api import Api
from .._sources.deadline import within
from .shell import MOST_OUTPUT_BYTES, HostError, Output

_PROTOCOL = "v4.channel.k8s.io"
_STDIN, _STDOUT, _STDERR, _STATUS = range(4)
_FRAME_BYTES = 32 * 1024
_DENIALS = {401: "the credentials are wrong or have expired", 403: "this user may not use pods/exec"}


class PodExec:
    name = "exec"

    def __init__(self, api: Api, pod: KubeObject) -> None:
        self._api, self._pod = api, pod

    def send(self, command: list[str], stdin: bytes, timeout: float) -> Output:
        from websocket import WebSocketBadStatusException, WebSocketException

        deadline = time.monotonic() + timeout
        try:
            # A command starts in the container's own root, where the same paths are other files.
            return within(timeout, lambda: self._exchange(["chroot", "/rootfs", *command], stdin, deadline))
        except WebSocketBadStatusException as error:
            status = error.status_code
            raise HostError(_DENIALS.get(status, f"the API server answers {status} for pod {self._pod.name}")) from None
        except OSError as error:
            raise HostError(quote(str(error)) or type(error).__name__) from None
        except (WebSocketException, http.client.HTTPException, ValueError) as error:
            # Their texts can quote headers.
            raise HostError(f"the stream failed ({type(error).__name__})") from None

    def _exchange(self, command: list[str], stdin: bytes, deadline: float) -> Output:
        from websocket import create_connection

        query = {"container": DAEMON, "stdin": "true", "stdout": "true", "stderr": "true", "command": command}
        server = self._api.configuration.host.replace("http", "ws", 1)
        with contextlib.closing(_connect(self._api)) as connection:
            stream = create_connection(
                f"{server}{self._pod.ref.path}/exec?{urlencode(query, doseq=True)}",
                socket=connection,
                header=[f"{name}: {value}" for name, value in self._api.identity_headers()],
                subprotocols=[_PROTOCOL],
                suppress_origin=True,
                # The token must reach no other address.
                redirect_limit=0,
            )
            if stream.getstatus() != 101:
                raise HostError("the API server answered with a redirect, which is not followed")
            connection.settimeout(max(1, deadline - time.monotonic()))
            for start in range(0, len(stdin), _FRAME_BYTES):
                stream.send_binary(bytes([_STDIN]) + stdin[start : start + _FRAME_BYTES])
            return _receive(stream, deadline)


def _receive(stream: Any, deadline: float) -> Output:
    from websocket import WebSocketConnectionClosedException

    channels = {_STDOUT: bytearray(), _STDERR: bytearray(), _STATUS: bytearray()}
    # Whether the command came to its end is for its own last line to say, not for the stream.
    with contextlib.suppress(WebSocketConnectionClosedException, ConnectionError):
        while not channels[_STATUS] and (frame := stream.recv()):
            if isinstance(frame, bytes) and frame[0] in channels:
                channels[frame[0]] += frame[1:]
            if time.monotonic() > deadline or sum(map(len, channels.values())) > MOST_OUTPUT_BYTES:
                raise HostError("the command's output does not end")
    return Output(bytes(channels[_STDOUT]), bytes(channels[_STDERR]) or _failure(channels[_STATUS]))


def _failure(status: bytearray) -> bytes:
    try:
        return dig_text(json.loads(status), "message").encode()
    except ValueError:
        return b""


def _connect(api: Api) -> socket.socket:
    """The socket is opened here, as the WebSocket library would pick a proxy from the environment by itself."""
    configuration, server = api.configuration, urlsplit(api.configuration.host)
    host, port = server.hostname or "", server.port or (443 if server.scheme == "https" else 80)
    proxy = urlsplit(api.proxy)
    if proxy.scheme not in ("", "http"):
        raise HostError(f"exec cannot pass through a proxy that speaks {proxy.scheme}")
    hop = (proxy.hostname, proxy.port or 80) if proxy.hostname else (host, port)
    connection = http.client.HTTPConnection(*hop, timeout=api.timeout)
    if proxy.hostname:
        connection.set_tunnel(host, port, dict(configuration.proxy_headers or {}))
    connection.connect()
    plain: socket.socket = connection.sock
    if server.scheme != "https":
        return plain
    with plain:
        name = getattr(configuration, "tls_server_name", None) or host
        return _tls_context(configuration).wrap_socket(plain, server_hostname=name)


def _tls_context(configuration: Any) -> ssl.SSLContext:
    import certifi

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not configuration.verify_ssl:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    elif configuration.ssl_ca_cert:
        context.load_verify_locations(configuration.ssl_ca_cert)
    else:
        context.load_default_certs()
        context.load_verify_locations(certifi.where())
    if configuration.cert_file:
        context.load_cert_chain(configuration.cert_file, configuration.key_file)
    return context
