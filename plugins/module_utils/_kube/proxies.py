"""Chooses the proxy on the way to an API server, by the rules of Go's net/http, which `oc` follows."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import SplitResult, unquote, urlsplit

from .._base.errors import InputError
from .credentials import basic_authorization
from .objects import Json

PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}


@dataclass(frozen=True)
class Proxy:
    scheme: str
    host: str
    port: int
    username: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @property
    def speaks_http(self) -> bool:
        return self.scheme in ("http", "https")


def choose_proxy(server: str, options: Json, proxy_url: str, environment: Mapping[str, str]) -> Proxy | None:
    """The proxy for a server, if any. The option beats the kubeconfig's `proxy_url`, which beats the environment.

    NO_PROXY and the exception for loopback hold only for a proxy from the environment; the option no_proxy for any.
    """

    def variable(name: str) -> str:
        return environment.get(name.upper()) or environment.get(name) or ""

    target = urlsplit(server)
    url, exceptions = options.get("proxy") or proxy_url, options.get("no_proxy") or ""
    if not url and not _is_loopback(target):
        url, exceptions = variable(f"{target.scheme}_proxy"), exceptions or variable("no_proxy")
    if not url or any(_covers(entry.strip().lower(), target) for entry in exceptions.split(",")):
        return None
    return _parse(url, options.get("proxy_headers") or {})


def _parse(url: str, stated: Json) -> Proxy:
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = None
    # No message quotes the URL: a password with a slash in it would pass for a port or a path.
    if not host or "@" in parts.path + parts.query + parts.fragment:
        raise InputError("cannot use the proxy setting: it is not a URL; percent-encode a password's punctuation")
    if parts.scheme not in PORTS:
        raise InputError("cannot use the proxy setting: its scheme must be http, https or socks5")
    username, password = unquote(parts.username or ""), unquote(parts.password or "")
    login = stated.get("proxy_basic_auth") or (f"{username}:{password}" if "@" in parts.netloc else "")
    headers = {
        "Proxy-Authorization": login and basic_authorization(login),
        "Authorization": stated.get("basic_auth") and basic_authorization(stated["basic_auth"]),
        "User-Agent": stated.get("user_agent"),
    }
    sent = tuple((name, value) for name, value in headers.items() if value)
    return Proxy(parts.scheme, host, port or PORTS[parts.scheme], username, password, sent)


def _is_loopback(target: SplitResult) -> bool:
    address = _address(target.hostname or "")
    return address.is_loopback if address else target.netloc.partition(":")[0] == "localhost"


def _covers(entry: str, target: SplitResult) -> bool:
    """Whether one entry of NO_PROXY covers the server. Names are never resolved."""
    host = target.hostname or ""
    address = _address(host)
    if entry == "*":
        return True
    if "/" in entry:
        try:
            return address is not None and address in ipaddress.ip_network(entry, strict=False)
        except ValueError:
            return False
    with_port = re.fullmatch(r"(\[.*\]|[^:]*):(\d*)", entry)
    name, port = (with_port[1].strip("[]"), with_port[2]) if with_port else (entry, "")
    if not name or port not in ("", str(target.port or PORTS[target.scheme])):
        return False
    if address:
        return address == _address(name)
    if name.startswith((".", "*.")):
        return host.endswith(name.removeprefix("*"))
    return host == name or host.endswith(f".{name}")


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
