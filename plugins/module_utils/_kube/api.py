"""The one HTTP transport: raw JSON over a pool of sockets to one server, with deadlines and retries."""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from email.utils import parsedate_to_datetime
from typing import Any, Callable, NamedTuple
from urllib.parse import urlencode

from .._base.errors import InputError, Refusal, UnstickError
from .._base.redaction import MASK, scrub_text
from .connection import Connection, from_environment, layer, resolve
from .deadline import within
from .kinds import Kind
from .objects import Json, dig_list, dig_text
from .transport import DialError, Transport

JSON, JSON_PATCH = "application/json", "application/json-patch+json"
_METADATA_ONLY = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}"
_TRANSIENT = (429, 500, 502, 503, 504)
_ATTEMPTS = 5
_PAGE_SIZE = 100
# A server that has just started fails or denies requests for up to this long.
_STARTING_SECONDS = 60
_MAX_PAGES = 2000
_MAX_BODY_BYTES = 512 * 1024 * 1024


class ApiError(UnstickError):
    """A request failed. `status` is 0 where no answer came."""

    def __init__(self, message: str, status: int = 0, repeated: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self._repeated = repeated

    @property
    def transient(self) -> bool:
        """Whether the failure may pass.

        A restarting server denies requests for a moment, so a write that it cut off and then denied may stand.
        """
        return self.status == 0 or self.status in _TRANSIENT or (self.status == 403 and self._repeated)


class _Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytearray
    repeated: bool = False


class Api:
    """The client of one API server. Use it as a context manager: it keeps sockets open until it is closed."""

    def __init__(self, params: Mapping[str, Any]) -> None:
        self._options = layer(params, from_environment(os.environ))
        self.timeout: float = params.get("request_timeout") or 20
        self._read_only = params.get("allow_repairs") is False
        self._clock_skew = timedelta()
        self._outage_seconds = 0.0
        self._on_outage: Callable[[str], None] = lambda text: None
        self._away_at: float | None = None
        self.transport = Transport(resolve(self._options, os.environ))

    def __enter__(self) -> Api:
        return self

    def __exit__(self, *error: object) -> None:
        self.transport.close()

    def _log_in_again(self) -> None:
        """Take up credentials that `oc login` has renewed. Nothing else changes, whatever is current by now."""
        connection = self.connection
        renewed = resolve({**self._options, "context": connection.context}, os.environ, only_to=connection.server)
        # Other threads may still be using the old sockets, which close when they are let go.
        self.transport = Transport(replace(connection, login=renewed.login))

    @property
    def connection(self) -> Connection:
        return self.transport.connection

    @property
    def server(self) -> str:
        """The API server's URL, safe to show."""
        return self.connection.server

    def now(self) -> datetime:
        """The time by the API server's clock, which is the one that the cluster's timestamps follow."""
        return datetime.now(timezone.utc) + self._clock_skew

    def get(self, path: str) -> Json | None:
        """The object, or None where it does not exist."""
        try:
            return self.request("GET", path)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def items(
        self,
        kind: Kind,
        namespace: str = "",
        metadata_only: bool = False,
        trim: Callable[[Json], None] | None = None,
        **selectors: str,
    ) -> list[Json]:
        """Every object of a kind. `trim` slims each one as its page arrives, which bounds the memory used."""
        path, accept = kind.path(namespace=namespace), _METADATA_ONLY if metadata_only else JSON
        found: list[Json] = []
        token, restarts = "", 0
        for _page in range(_MAX_PAGES):
            query = {"limit": _PAGE_SIZE * (5 if metadata_only else 1), "continue": token, **selectors}
            if token:
                query.pop("resourceVersion", None)
            try:
                page = self.request("GET", path, query=query, accept=accept)
            except ApiError as error:
                if error.status != 410 or restarts == 2:
                    raise
                found, token, restarts = [], "", restarts + 1
                continue
            if "items" not in page:
                raise ApiError(f"the answer to GET {path} is not a list: is {self.server} an API server?")
            for item in dig_list(page, "items"):
                item.update(apiVersion=kind.api_version, kind=kind.name)
                if trim:
                    trim(item)
                found.append(item)
            token = dig_text(page, "metadata", "continue")
            if not token:
                return found
        raise ApiError(f"the list at {path} does not end")

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        query: Mapping[str, Any] | None = None,
        content_type: str = JSON,
        accept: str = JSON,
    ) -> Json:
        """Sends a request. Writes are retried like reads, so each needs a precondition that makes a repeat harmless."""
        if self._read_only and method != "GET":
            raise Refusal(f"mco_allow_repairs is false, so {method} {path} was not sent")
        data = None if body is None else json.dumps(body).encode()
        headers = {"Accept": accept, "Content-Type": content_type}
        answer = self._outlasting_outage(lambda: self._send_with_retries(method, path, query, data, headers))
        parsed = _json_of(answer.body)
        if not 200 <= answer.status < 300:
            repeated_write = answer.repeated and method != "GET"
            raise ApiError(self._explain(method, path, answer.status, parsed), answer.status, repeated_write)
        if parsed is None:
            raise ApiError(f"the answer to {method} {path} is not JSON: is {self.server} an API server?")
        return parsed

    def expect_outages(self, seconds: float, show: Callable[[str], None]) -> None:
        """From now on a request waits this long for a server that has gone away with its node."""
        self._outage_seconds, self._on_outage = seconds, show

    def _outlasting_outage(self, send: Callable[[], _Answer]) -> _Answer:
        started, repeated = time.monotonic(), False
        while True:
            try:
                answer = send()
            except ApiError as error:
                if error.status or time.monotonic() - started >= self._outage_seconds:
                    raise
                if not self._was_just_away():
                    self._on_outage("the API is away, as it is while its node reboots; waiting for it")
                self._away_at = time.monotonic()
            else:
                starting = answer.status in (401, 403, *_TRANSIENT) and self._was_just_away()
                if not starting or time.monotonic() - started >= self._outage_seconds:
                    return answer._replace(repeated=answer.repeated or repeated)
            repeated = True
            time.sleep(2)

    def _was_just_away(self) -> bool:
        return self._away_at is not None and time.monotonic() - self._away_at < _STARTING_SECONDS

    def log_tail(self, pod_path: str, container: str, lines: int = 200) -> list[str]:
        """The end of a container's log, or nothing: logs are evidence, and a dead kubelet must not hold a run up."""
        query = {"container": container, "tailLines": lines, "limitBytes": 1 << 20, "timestamps": "true"}
        try:
            answer = self._send("GET", f"{pod_path}/log", query, None, {}, min(5, self.timeout))
        except ApiError:
            return []
        return answer.body.decode("utf-8", "replace").splitlines() if answer.status == 200 else []

    def _send_with_retries(
        self, method: str, path: str, query: Mapping[str, Any] | None, data: bytes | None, headers: dict[str, str]
    ) -> _Answer:
        give_up = time.monotonic() + 1.5 * self.timeout
        attempt, logged_in_again = 0, False
        while True:
            attempt += 1
            pause = 0.1 * 2**attempt
            try:
                answer = self._send(method, path, query, data, headers, self.timeout)
            except ApiError as error:
                if not error.transient or attempt >= _ATTEMPTS - 1 or time.monotonic() + pause > give_up:
                    raise
            else:
                if answer.status == 401 and not logged_in_again:
                    logged_in_again = True
                    with contextlib.suppress(InputError):
                        self._log_in_again()
                    continue
                retry_after = answer.headers.get("Retry-After", "")
                pause = float(retry_after) if retry_after.isdecimal() else pause
                if answer.status not in _TRANSIENT or attempt >= _ATTEMPTS or time.monotonic() + pause > give_up:
                    return answer._replace(repeated=attempt > 1)
            time.sleep(pause)

    def _send(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any] | None,
        data: bytes | None,
        headers: dict[str, str],
        timeout: float,
    ) -> _Answer:
        from urllib3 import exceptions

        host, transport = self.server, self.transport
        stated = {key: value for key, value in (query or {}).items() if value != ""}
        target = path + (f"?{urlencode(stated)}" if stated else "")
        try:
            # Before the request's deadline starts, since a credential plugin has one of its own.
            transport.connection.login.credential()
        except InputError as error:
            raise ApiError(f"the credentials have expired, and {error}", 401) from None
        fields = [*headers.items(), ("Accept-Encoding", "gzip"), *transport.connection.identity_headers()]
        deadline = time.monotonic() + timeout
        try:
            answer = within(timeout, lambda: _read(transport.send(method, target, data, fields, timeout), deadline))
        except DialError as error:
            raise ApiError(str(error), error.status) from None
        except (exceptions.HTTPError, OSError) as error:
            raise ApiError(f"cannot reach {host}: {_root_cause(error)}") from None
        except ValueError:
            # The message would quote the header, which is the token.
            raise InputError("the token or another connection option holds characters that HTTP cannot carry") from None
        self._follow_clock(answer.headers.get("Date", ""))
        return answer

    def _follow_clock(self, date: str) -> None:
        try:
            skew = parsedate_to_datetime(date) - datetime.now(timezone.utc)
        except (TypeError, ValueError):
            return
        # The header is cut to the second and dates from before the body, so a small difference is none.
        self._clock_skew = skew if abs(skew.total_seconds()) > 5 else timedelta()

    def _explain(self, method: str, path: str, status: int, answer: Json | None) -> str:
        if status == 401:
            return f"{self.server} says 401 Unauthorized: the credentials are wrong or have expired"
        if 300 <= status < 400:
            return f"{self.server} answered with a redirect ({status}), which is not followed"
        reason = dig_text(answer, "reason") or ("Forbidden" if status == 403 else "")
        message = dig_text(answer, "message") or "no message"
        # A gateway may echo the request's credentials.
        for key, value in self.connection.identity_headers():
            message = message.replace(value.split()[-1], MASK) if key.lower() == "authorization" else message
        return f"{method} {path} failed ({f'{status} {reason}'.strip()}): {scrub_text(message)[:400]}"


def _read(reply: Any, deadline: float) -> _Answer:
    body = bytearray()
    # Unless told, urllib3 leaves a chunked answer gzipped, and the server gzips every large one.
    for chunk in reply.stream(1 << 20, decode_content=True):
        body += chunk
        if time.monotonic() > deadline or len(body) > _MAX_BODY_BYTES:
            reply.close()
            raise TimeoutError("the answer does not end")
    reply.release_conn()
    return _Answer(reply.status, reply.headers, body)


def _json_of(body: bytearray) -> Json | None:
    """Empties `body`, so that a large list is not in memory as bytes, as text and as objects at once."""
    try:
        text = body.decode()
        body.clear()
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def _root_cause(error: BaseException) -> str:
    while error.__cause__ or error.__context__:
        error = error.__cause__ or error.__context__ or error
    return str(error) or type(error).__name__
