"""Obtains a user's credentials and keeps them until they expire: tokens, certificates and credential plugins."""

from __future__ import annotations

import base64
import json
import os
import re
import subprocess
import threading
import time
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Callable

from .._base.errors import InputError
from .._base.redaction import scrub_text
from .deadline import within
from .kubeconfig import Section, read_named_file, save_auth_provider
from .objects import Json, dig_text

_LOGIN_SECONDS = 40
_REREAD_SECONDS = 60
_EXEC_EXTENSION = "client.authentication.k8s.io/exec"


@dataclass(frozen=True)
class Credential:
    """An Authorization header's value, and a client certificate followed by its key. Either may be empty."""

    authorization: str = field(default="", repr=False)
    certificate: bytes = field(default=b"", repr=False)
    expires: float = float("inf")


class Login:
    """Hands out one credential to every thread, and obtains another only when it has expired."""

    def __init__(self, obtain: Callable[[], Credential]) -> None:
        self._obtain, self._lock = obtain, threading.Lock()
        self._held = obtain()

    def credential(self) -> Credential:
        with self._lock:
            if time.time() >= self._held.expires:
                self._held = self._obtain()
            return self._held


def basic_authorization(user_and_password: str) -> str:
    return f"Basic {base64.b64encode(user_and_password.encode()).decode()}"


def log_in(options: Json, user_name: str, user: Section, cluster: Json) -> Login:
    """The login for a connection.

    Options beat the kubeconfig's user. As in `oc`, a plugin runs only for a user who has nothing else. `cluster` is
    what a plugin is told if it asks.
    """
    own = Credential(_stated_authorization(options), _certificate(options, user))
    if own.authorization:
        return Login(lambda: own)
    if user.section("auth-provider").fields:
        return Login(lambda: _from_auth_provider(own, user_name, user, bool(options.get("persist_config"))))
    if user.text("tokenFile"):
        return Login(lambda: _from_token_file(own, user))
    if user.text("token"):
        return Login(lambda: replace(own, authorization=_bearer(user.text("token"))))
    if user.text("username"):
        authorization = basic_authorization(f"{user.text('username')}:{user.text('password')}")
        return Login(lambda: replace(own, authorization=authorization))
    if user.section("exec").fields and not own.certificate:
        return Login(lambda: _from_plugin(user.section("exec"), cluster))
    return Login(lambda: own)


def _bearer(token: str) -> str:
    return f"Bearer {token.strip()}" if token.strip() else ""


def _stated_authorization(options: Json) -> str:
    if options.get("username") and not options.get("api_key"):
        return basic_authorization(f"{options['username']}:{options.get('password', '')}")
    return _bearer(options.get("api_key", ""))


def _certificate(options: Json, user: Section) -> bytes:
    certificate, key = (
        read_named_file(options[option], "certificate or key file") if options.get(option) else user.pem(name)
        for option, name in (("client_cert", "client-certificate"), ("client_key", "client-key"))
    )
    return certificate and certificate + b"\n" + key


def _from_token_file(own: Credential, user: Section) -> Credential:
    """The token in a file, good for a minute, as a pod's token is rotated. A `token` beside it is the fallback."""
    path, token = user.file("tokenFile"), user.text("token")
    if not token or os.path.exists(path):
        token = read_named_file(path, "token file").decode("utf-8", "replace").strip() or token
    if not token:
        raise InputError(f"the token file {path} is empty")
    return replace(own, authorization=_bearer(token), expires=time.time() + _REREAD_SECONDS)


def _from_plugin(plugin: Section, cluster: Json) -> Credential:
    name = f"the credential plugin of {plugin.origin}"
    command = plugin.file("command") if os.sep in plugin.text("command") else plugin.text("command")
    spec: Json = {"interactive": False, **({"cluster": cluster} if plugin.value("provideClusterInfo", bool) else {})}
    request = {"kind": "ExecCredential", "apiVersion": plugin.text("apiVersion"), "spec": spec}
    environment = {
        **os.environ,
        **{item.text("name"): item.text("value") for item in plugin.sections("env")},
        "KUBERNETES_EXEC_INFO": json.dumps(request, default=str),
    }
    try:
        done = subprocess.run(
            [command, *plugin.texts("args")],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            timeout=_LOGIN_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"{name} gave no complete answer within {_LOGIN_SECONDS} s") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{name} failed: {error}. {scrub_text(plugin.text('installHint'))[:300]}".strip()) from None
    if done.returncode:
        complaint = scrub_text(done.stderr.decode("utf-8", "replace").strip())[:300]
        raise InputError(f"{name} failed with exit status {done.returncode}: {complaint}")
    try:
        return _plugin_answer(json.loads(done.stdout), plugin.text("apiVersion"))
    except ValueError:
        # Its output may hold a token.
        raise InputError(f"{name} failed: it printed no valid ExecCredential of the version asked for") from None


def _plugin_answer(answer: Json, version: str) -> Credential:
    token, certificate, key, expiry = (
        dig_text(answer, "status", name)
        for name in ("token", "clientCertificateData", "clientKeyData", "expirationTimestamp")
    )
    if dig_text(answer, "apiVersion") != version or bool(certificate) != bool(key) or not (token or certificate):
        raise ValueError("not an ExecCredential")
    credential = Credential(_bearer(token), f"{certificate}\n{key}".encode() if certificate else b"")
    if not expiry:
        return credential
    # Before Python 3.11, fromisoformat takes neither Z nor nanoseconds.
    moment = datetime.fromisoformat(re.sub(r"\.\d+", "", expiry).replace("Z", "+00:00"))
    return replace(credential, expires=moment.timestamp())


def plugin_settings(cluster: Section) -> Json | None:
    """What a cluster's entry holds for credential plugins."""
    named = (item for item in cluster.sections("extensions") if item.text("name") == _EXEC_EXTENSION)
    return next((item.fields.get("extension") for item in named), None)


def _from_auth_provider(own: Credential, user_name: str, user: Section, persist: bool) -> Credential:
    """An `auth-provider`'s token, refreshed by the kubernetes client, which sees nothing else of the kubeconfig."""
    try:
        from kubernetes.client import Configuration
        from kubernetes.config.kube_config import KubeConfigLoader
    except ImportError as error:
        raise InputError(f"the Python package kubernetes is needed for an auth-provider: {error}") from None
    provider, configuration = user.section("auth-provider").fields, Configuration()
    config = {
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": {}}],
        "users": [{"name": "only", "user": {"auth-provider": provider}}],
    }
    save = (lambda: save_auth_provider(user.path, user_name, provider)) if persist and user.path else None
    try:
        loader = KubeConfigLoader(config, "only", config_persister=save)
        within(_LOGIN_SECONDS, lambda: loader.load_and_set(configuration))
    except Exception as error:
        # The message may quote a token.
        raise InputError(f"the auth-provider of {user.origin} failed ({type(error).__name__})") from None
    # Clients differ in the key that they store it under.
    authorization = next(iter(configuration.api_key.values()), "") or _bearer(user.text("token"))
    if not authorization:
        raise InputError(f"the auth-provider of {user.origin} gave no token; use a credential plugin (exec) instead")
    return replace(own, authorization=authorization, expires=time.time() + _REREAD_SECONDS)
