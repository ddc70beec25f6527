"""Decides which cluster is meant, and resolves the options and kubeconfigs into one connection, as `oc` does."""

from __future__ import annotations

import base64
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlsplit

from .._base.errors import InputError
from .credentials import Login, log_in, plugin_settings
from .kubeconfig import Kubeconfig, Section, default_paths, existing_files, read_kubeconfig, read_named_file
from .objects import Json
from .proxies import Proxy, choose_proxy

_NAMING = ("kubeconfig", "context", "host")
_CREDENTIALS = ("api_key", "username", "password", "client_cert", "client_key", "ca_cert", "validate_certs")
_ROUTE = ("proxy", "no_proxy", "proxy_headers", "persist_config", "impersonate_user", "impersonate_groups")
OPTIONS = (*_NAMING, *_CREDENTIALS, *_ROUTE)
ALIASES = {
    "validate_certs": "verify_ssl",
    "ca_cert": "ssl_ca_cert",
    "client_cert": "cert_file",
    "client_key": "key_file",
}
PROXY_HEADERS = ("proxy_basic_auth", "basic_auth", "user_agent")
_SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


@dataclass(frozen=True)
class Trust:
    """How the server's certificate is checked. With no `authorities`, the system's are trusted."""

    verify: bool
    authorities: bytes = field(repr=False)
    server_name: str


@dataclass(frozen=True)
class Connection:
    """Where every request of a run goes, and as whom. `server` holds no credentials."""

    server: str
    context: str
    trust: Trust
    proxy: Proxy | None
    impersonation: tuple[tuple[str, str], ...]
    login: Login

    def identity_headers(self) -> list[tuple[str, str]]:
        authorization = self.login.credential().authorization
        headers = [*([("Authorization", authorization)] if authorization else []), *self.impersonation]
        if not all(value.isprintable() for name, value in headers):
            raise InputError("the token or another connection option holds characters that HTTP cannot carry")
        return headers


def layer(stated: Mapping[str, Any], fallback: Mapping[str, Any]) -> Json:
    """Fill in connection options from a weaker source, without ever mixing two clusters.

    Whoever names a cluster gets that cluster, and never the token or TLS settings that were meant for another.
    """
    own = {name: stated[name] for name in OPTIONS if stated.get(name) is not None}
    other = {name: fallback[name] for name in OPTIONS if fallback.get(name) is not None}
    named = {name: own[name] for name in _NAMING if name in own}
    named_by_other = {name: other[name] for name in _NAMING if name in other}
    if not named or named == named_by_other or (list(named) == ["host"] and not named_by_other):
        return {**other, **own}
    usable = (*_ROUTE, "kubeconfig") if list(named) == ["context"] else _ROUTE
    return {**{name: other[name] for name in usable if name in other}, **own}


def from_environment(environment: Mapping[str, str]) -> Json:
    """The options that kubernetes.core's K8S_AUTH_* variables state."""

    def read(name: str) -> str | None:
        return environment.get(f"K8S_AUTH_{name.upper()}") or None

    options: Json = {name: read(name) or read(ALIASES.get(name, name)) for name in OPTIONS}
    for name in ("validate_certs", "persist_config"):
        if options[name]:
            options[name] = options[name].lower() not in ("0", "false", "no")
    if options["impersonate_groups"]:
        options["impersonate_groups"] = options["impersonate_groups"].split(",")
    headers = {name: read(f"proxy_headers_{name}") for name in PROXY_HEADERS}
    options["proxy_headers"] = headers if any(headers.values()) else None
    return options


def resolve(options: Json, environment: Mapping[str, str], only_to: str = "") -> Connection:
    """Resolve layered options into a connection, and log in. With `only_to`, any other server is an error."""
    kubeconfig = _kubeconfig(options, environment)
    context_name = options.get("context") or kubeconfig.current_context
    if context_name and context_name not in kubeconfig.contexts:
        raise InputError(f"the kubeconfig has no context {context_name!r}")
    context = kubeconfig.contexts.get(context_name, Section())
    cluster = kubeconfig.clusters.get(context.text("cluster"), Section())
    user = kubeconfig.users.get(context.text("user"), Section())
    address = options.get("host") or cluster.text("server")
    if not address and context_name:
        raise InputError(f"the context {context_name!r} of {context.origin} has no cluster with a server")
    if not address:
        paths = options.get("kubeconfig") or default_paths(environment)
        origin = Section(path=paths if isinstance(paths, str) else "").origin
        raise InputError(f"{origin} has no current context: set mco_context, or mco_kubeconfig")
    server = _server_url(address)
    if only_to and server != only_to:
        raise InputError("the kubeconfig names another cluster now")
    trust = _trust(options, cluster) if server.startswith("https:") else Trust(True, b"", "")
    proxy = choose_proxy(server, options, cluster.text("proxy-url"), environment)
    impersonation = _impersonation(options, user)
    login = log_in(options, context.text("user"), user, _described_for_plugin(server, trust, cluster))
    return Connection(server, context_name, trust, proxy, impersonation, login)


def _kubeconfig(options: Json, environment: Mapping[str, str]) -> Kubeconfig:
    """The kubeconfig to use. A host that is named alone gets none: the ambient one may be another cluster's."""
    paths = default_paths(environment)
    if options.get("kubeconfig") or options.get("context"):
        return read_kubeconfig(options.get("kubeconfig") or paths)
    if options.get("host"):
        return read_kubeconfig({})
    if environment.get("KUBECONFIG") or existing_files(paths):
        return read_kubeconfig(paths)
    return _pod_identity(environment)


def _pod_identity(environment: Mapping[str, str]) -> Kubeconfig:
    host, port = environment.get("KUBERNETES_SERVICE_HOST"), environment.get("KUBERNETES_SERVICE_PORT")
    if not (host and port and os.path.isfile(f"{_SERVICE_ACCOUNT}/token")):
        raise InputError(
            "no cluster is named: set mco_kubeconfig, or mco_host and mco_api_key, or mco_source for a dump"
        )
    server = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    return Kubeconfig(
        current_context="",
        contexts={"": Section({"cluster": "pod", "user": "pod"})},
        clusters={"pod": Section({"server": server, "certificate-authority": f"{_SERVICE_ACCOUNT}/ca.crt"})},
        users={"pod": Section({"tokenFile": f"{_SERVICE_ACCOUNT}/token"})},
    )


def _server_url(address: str) -> str:
    try:
        url = urlsplit(address.strip() if "://" in address else f"https://{address.strip()}")
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid:
        # The address is not quoted, since it may hold a password.
        raise InputError("the API server's address is not a URL such as https://api.example.com:6443")
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"


def _trust(options: Json, cluster: Section) -> Trust:
    """How to check the server.

    As in `oc`, a stated CA turns verification back on, and a stated host drops the kubeconfig's server name.
    """
    stated_ca = options.get("ca_cert")
    verify = options.get("validate_certs", bool(stated_ca) or not cluster.value("insecure-skip-tls-verify", bool))
    authorities = b""
    if stated_ca:
        # An empty file must not mean that the system's authorities are trusted.
        authorities = read_named_file(stated_ca, "certificate or key file") or b"\n"
    elif verify:
        authorities = cluster.pem("certificate-authority")
    return Trust(verify, authorities, "" if options.get("host") else cluster.text("tls-server-name"))


def _impersonation(options: Json, user: Section) -> tuple[tuple[str, str], ...]:
    name = options.get("impersonate_user") or user.text("as")
    details = [("Impersonate-Uid", user.text("as-uid"))] if user.text("as-uid") else []
    details += [("Impersonate-Group", group) for group in options.get("impersonate_groups") or user.texts("as-groups")]
    extra = user.section("as-user-extra")
    for key in extra.fields:
        details += [(f"Impersonate-Extra-{quote(str(key), safe='')}", value) for value in extra.texts(key)]
    if details and not name:
        raise InputError("groups, a uid or extras are to be impersonated, but no user: set mco_impersonate_user")
    return (("Impersonate-User", name), *details) if name else ()


def _described_for_plugin(server: str, trust: Trust, cluster: Section) -> Json:
    described = {
        "server": server,
        "tls-server-name": trust.server_name,
        "insecure-skip-tls-verify": not trust.verify,
        "certificate-authority-data": base64.b64encode(trust.authorities).decode(),
        "proxy-url": cluster.text("proxy-url"),
    }
    return {**{name: value for name, value in described.items() if value}, "config": plugin_settings(cluster)}
