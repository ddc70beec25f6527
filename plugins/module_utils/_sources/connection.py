"""Decides which cluster is meant, and loads its address and credentials."""

from __future__ import annotations

import logging
import logging.handlers
import os
from collections.abc import Mapping
from typing import Any

from .._model.errors import InputError
from .._model.objects import Json
from .deadline import within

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
_LOGIN_SECONDS = 40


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


def load_configuration(options: Json, scratch: str) -> Any:
    """A kubernetes.client.Configuration. Keys embedded in a kubeconfig are unpacked into `scratch`."""
    from kubernetes.client import Configuration
    from urllib3 import make_headers

    configuration = Configuration()
    if options.get("kubeconfig") or options.get("context") or not options.get("host"):
        _load_kubeconfig_or_pod_identity(configuration, options, scratch)
    if options.get("host"):
        host = options["host"].rstrip("/")
        configuration.host = host if "://" in host else f"https://{host}"
    if options.get("api_key"):
        configuration.refresh_api_key_hook = None
        # Clients differ in which of the two keys they read.
        configuration.api_key = dict.fromkeys(("BearerToken", "authorization"), f"Bearer {options['api_key'].strip()}")
    for name, attribute in (*ALIASES.items(), ("proxy", "proxy"), ("no_proxy", "no_proxy")):
        if options.get(name) is not None:
            setattr(configuration, attribute, options[name])
    if options.get("proxy_headers"):
        configuration.proxy_headers = make_headers(
            **{name: options["proxy_headers"].get(name) for name in PROXY_HEADERS}
        )
    for path in (configuration.ssl_ca_cert, configuration.cert_file, configuration.key_file):
        if path and not os.path.isfile(path):
            raise InputError(f"the certificate or key file {_short(path)} does not exist")
    return configuration


def _load_kubeconfig_or_pod_identity(configuration: Any, options: Json, scratch: str) -> None:
    from kubernetes import config

    kubeconfig = options.get("kubeconfig") or os.environ.get("KUBECONFIG") or "~/.kube/config"
    if isinstance(kubeconfig, str):
        paths = [os.path.expanduser(path) for path in kubeconfig.split(os.pathsep) if path]
        if not any(map(os.path.exists, paths)):
            chosen = options.get("kubeconfig") or options.get("context") or os.environ.get("KUBECONFIG")
            if chosen:
                raise InputError(f"the kubeconfig {_short(kubeconfig)} does not exist")
            try:
                config.load_incluster_config(client_configuration=configuration)
            except config.ConfigException:
                raise InputError(
                    "no cluster is named: set mco_kubeconfig, or mco_host and mco_api_key, or mco_source for a dump"
                ) from None
            return
    _load_kubeconfig(configuration, kubeconfig, options, scratch)


def _load_kubeconfig(configuration: Any, kubeconfig: str | Json, options: Json, scratch: str) -> None:
    from kubernetes import config

    # The client remembers unpacked keys by content, and would hand out those of a scratch folder that is gone.
    getattr(config.kube_config, "_temp_files", {}).clear()
    load = config.load_kube_config if isinstance(kubeconfig, str) else config.load_kube_config_from_dict
    name = f"the kubeconfig {kubeconfig}" if isinstance(kubeconfig, str) else "the inline kubeconfig"
    # The client only logs a failed credential plugin, and goes on without credentials.
    complaints = logging.handlers.BufferingHandler(capacity=100)
    complaints.setLevel(logging.ERROR)
    logging.getLogger().addHandler(complaints)
    try:
        arguments = (kubeconfig, options.get("context"), configuration, bool(options.get("persist_config")), scratch)
        within(_LOGIN_SECONDS, lambda: load(*arguments))
    except TimeoutError as error:
        raise InputError(f"the credential plugin of {name} gave {error}") from None
    except (config.ConfigException, OSError) as error:
        raise InputError(f"cannot use {name}: {error}") from None
    except Exception as error:
        # A parser's message quotes the file, token and all.
        raise InputError(f"cannot use {name}: it is not a valid kubeconfig ({type(error).__name__})") from None
    finally:
        logging.getLogger().removeHandler(complaints)
    if complaints.buffer:
        raise InputError(f"the credential plugin of {name} failed: {complaints.buffer[0].getMessage()[:300]}")


def _short(path: str) -> str:
    """People paste a file's contents where its path belongs."""
    return "(contents were given in place of a path)" if "\n" in path or len(path) > 1024 else path
