"""The route through the node's machine-config-daemon pod, over the same connection as the API's requests.

The kubernetes client's own stream would drop the impersonation headers, and has no deadline.
"""

from __future__ import annotations

import contextlib
import http.client
import json
import time
from typing import Any
from urllib.parse import urlencode

from .._base.errors import InputError
from .._kube.api import Api
from .._kube.deadline import within
from .._kube.objects import KubeObject, dig_text
from .._kube.transport import DialError
from .._mco.daemon.messages import quote
from .._mco.snapshot import DAEMON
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
        except (OSError, DialError, InputError) as error:
            raise HostError(quote(str(error)) or type(error).__name__) from None
        except (WebSocketException, http.client.HTTPException, ValueError) as error:
            # Their texts can quote headers.
            raise HostError(f"the stream failed ({type(error).__name__})") from None

    def _exchange(self, command: list[str], stdin: bytes, deadline: float) -> Output:
        from websocket import create_connection

        query = {"container": DAEMON, "stdin": "true", "stdout": "true", "stderr": "true", "command": command}
        server = self._api.server.replace("http", "ws", 1)
        headers = [f"{name}: {value}" for name, value in self._api.connection.identity_headers()]
        # The WebSocket library would pick a proxy and a trust store by itself, so it is handed an open socket.
        with contextlib.closing(self._api.transport.dial(self._api.timeout)) as connection:
            stream = create_connection(
                f"{server}{self._pod.ref.path}/exec?{urlencode(query, doseq=True)}",
                socket=connection,
                header=headers,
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
