"""Opens sockets to a connection's server, through its proxy and with its TLS settings, for requests and exec alike."""

from __future__ import annotations

import contextlib
import glob
import http.client
import os
import socket
import ssl
import tempfile
import threading
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from .._base.errors import InputError, UnstickError
from .connection import Connection, Trust
from .proxies import PORTS, Proxy

_USER_AGENT = "unstick.mco"
_IDLE_SOCKETS = 8
_UNTRUSTED = 495
# ssl.VERIFY_X509_PARTIAL_CHAIN, which Python 3.9 does not name. Go ends a chain at any certificate that it is given.
_PARTIAL_CHAIN = 0x80000
# Where Go looks. A Python that brings its own OpenSSL does not.
_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/cert.pem",
)


class DialError(UnstickError):
    """No socket could be opened. `status` is 0 where another attempt may succeed."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Transport:
    def __init__(self, connection: Connection) -> None:
        try:
            import urllib3
        except ImportError as error:
            raise InputError(f"the Python package urllib3 is needed for a live cluster: {error}") from None
        self.connection = connection
        self._url = urlsplit(connection.server)
        self._host, self._port = self._url.hostname or "", self._url.port or PORTS[self._url.scheme]
        self._contexts: dict[bytes, ssl.SSLContext] = {}
        self._lock = threading.Lock()
        # A proxy is handed plain HTTP requests to forward, since many allow tunnels only to ports for TLS.
        proxy = connection.proxy
        self._forwarder = proxy if proxy and proxy.speaks_http and self._url.scheme == "http" else None
        transport = self

        class Dialled(urllib3.connection.HTTPConnection):
            def connect(self) -> None:
                self.sock = transport.dial(self.timeout, tunnel=not transport._forwarder)

        class Pool(urllib3.HTTPConnectionPool):
            ConnectionCls: Any = Dialled

        self._pool = Pool(self._host, self._port, maxsize=_IDLE_SOCKETS)

    def close(self) -> None:
        self._pool.close()

    def send(
        self, method: str, target: str, body: bytes | None, headers: Sequence[tuple[str, str]], timeout: float
    ) -> Any:
        """Send one request, and return urllib3's response with its body unread."""
        fields = _RepeatedHeaders([("Host", self._url.netloc), ("User-Agent", _USER_AGENT), *headers])
        if self._forwarder:
            fields.pairs += [pair for pair in self._forwarder.headers if pair[0] not in fields]
        url = (self.connection.server if self._forwarder else self._url.path) + target
        # No redirects: the token must reach no other address.
        settings: Any = {"retries": False, "redirect": False, "assert_same_host": False, "preload_content": False}
        settings.update(body=body, headers=fields, timeout=timeout)
        # Unlike `request`, this passes the body and the headers on as they are.
        return self._pool.request_encode_url(method, url, **settings)

    def dial(self, timeout: Any, tunnel: bool = True) -> Any:
        """A socket on which the server listens, or without `tunnel` its proxy."""
        server, proxy = self.connection.server, self.connection.proxy
        route = f"{server} through the proxy {proxy.host}:{proxy.port}" if proxy else server
        try:
            with contextlib.ExitStack() as on_failure:
                channel = on_failure.enter_context(self._first_hop(timeout))
                channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if proxy and proxy.scheme == "https":
                    channel = on_failure.enter_context(self._secured(channel, proxy.host, b""))
                if proxy and proxy.speaks_http and tunnel:
                    self._open_tunnel(channel, proxy, route)
                if self._url.scheme == "https":
                    name = self.connection.trust.server_name or self._host
                    channel = self._secured(channel, name, self.connection.login.credential().certificate)
                on_failure.pop_all()
                return channel
        except ssl.SSLCertVerificationError as error:
            advice = "give the cluster's CA in mco_ca_cert"
            raise DialError(f"TLS with {route} failed: {error}; {advice}", _UNTRUSTED) from None
        except ssl.SSLError as error:
            raise DialError(f"TLS with {route} failed: {error}") from None
        except (OSError, UnicodeError, http.client.HTTPException) as error:
            raise DialError(f"cannot reach {route}: {str(error) or type(error).__name__}") from None

    def _first_hop(self, timeout: float) -> Any:
        proxy = self.connection.proxy
        if not proxy or proxy.speaks_http:
            return socket.create_connection((proxy.host, proxy.port) if proxy else (self._host, self._port), timeout)
        try:
            import socks
        except ImportError:
            raise InputError("the Python package PySocks is needed for a socks5 proxy") from None
        return socks.create_connection(
            (self._host, self._port),
            timeout,
            proxy_type=socks.SOCKS5,
            proxy_addr=proxy.host,
            proxy_port=proxy.port,
            proxy_username=proxy.username,
            proxy_password=proxy.password,
        )

    def _open_tunnel(self, channel: Any, proxy: Proxy, route: str) -> None:
        authority = f"[{self._host}]:{self._port}" if ":" in self._host else f"{self._host}:{self._port}"
        asking = http.client.HTTPConnection(proxy.host, proxy.port)
        asking.sock = channel
        headers = {"Host": authority, "User-Agent": _USER_AGENT, **dict(proxy.headers)}
        asking.request("CONNECT", authority, headers=headers)
        # getresponse() would close the socket, as the answer states no length.
        with http.client.HTTPResponse(channel) as answer:
            answer.begin()
        if answer.status == 407:
            advice = "give its user and password in its URL, or in mco_proxy_headers"
            raise DialError(f"cannot reach {route}: it says 407 Proxy Authentication Required; {advice}", 407)
        if answer.status != 200:
            raise DialError(f"cannot reach {route}: it refuses the tunnel ({answer.status})")

    def _secured(self, channel: Any, name: str, certificate: bytes) -> Any:
        with self._lock:
            if certificate not in self._contexts:
                self._contexts[certificate] = _tls_context(self.connection.trust, certificate)
        if isinstance(channel, ssl.SSLSocket):
            from urllib3.util.ssltransport import SSLTransport

            return SSLTransport(channel, self._contexts[certificate], name)
        return self._contexts[certificate].wrap_socket(channel, server_hostname=name)


class _RepeatedHeaders(dict[str, str]):
    """Headers that go out as listed. urllib3's own class joins repeats with commas, which makes one group of two."""

    def __init__(self, pairs: list[tuple[str, str]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs

    def items(self) -> Any:
        return [(name, value.encode()) for name, value in self.pairs]

    def copy(self) -> _RepeatedHeaders:
        return _RepeatedHeaders(list(self.pairs))


def _tls_context(trust: Trust, certificate: bytes) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.verify_flags |= _PARTIAL_CHAIN
    context.hostname_checks_common_name = False
    if not trust.verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    elif trust.authorities:
        try:
            context.load_verify_locations(cadata=trust.authorities.decode("ascii", "ignore"))
        except (ssl.SSLError, ValueError):
            raise InputError("the CA bundle of mco_ca_cert or the kubeconfig holds no valid PEM certificate") from None
    else:
        _trust_the_system(context)
    if certificate:
        # OpenSSL takes a key only from a file. Only its owner can read this one, and it is gone at once.
        with tempfile.NamedTemporaryFile(prefix="unstick-") as file:
            file.write(certificate)
            file.flush()
            try:
                context.load_cert_chain(file.name, password="")
            except ssl.SSLError:
                raise InputError("the client certificate and its key are not a matching, unencrypted pair") from None
    return context


def _trust_the_system(context: ssl.SSLContext) -> None:
    context.load_default_certs()
    bundle = os.environ.get("SSL_CERT_FILE") or next(filter(os.path.isfile, _SYSTEM_BUNDLES), "")
    loaded = os.path.realpath(ssl.get_default_verify_paths().cafile or "")
    files = [bundle] if bundle and os.path.realpath(bundle) != loaded else []
    # Go reads every file in these folders, and OpenSSL only those that are named by a hash.
    for folder in filter(None, os.environ.get("SSL_CERT_DIR", "").split(os.pathsep)):
        files += glob.glob(os.path.join(glob.escape(folder), "*"))
    for file in files:
        with contextlib.suppress(OSError):
            context.load_verify_locations(file)
