"""Kubeconfigs, options and environments, each with where its requests must arrive and as whom.

The unit tests hold the product to these, and an integration test holds `oc` to the same.
"""

import base64
import contextlib
import json
import os
import shutil
from types import SimpleNamespace
from typing import NamedTuple

import yaml

from unstick_mco_lab.mock_servers import MockApi, MockProxy
from unstick_mco_lab.pki import Authority

PATH = "/api/v1/nodes"
EXEC_VERSION = "client.authentication.k8s.io/v1"
TOKEN = {"authorization": ["Bearer own"]}
CASES = {}


class Case(NamedTuple):
    """`arrives` is None where the client must fail without a request."""

    arrives: dict
    options: dict = {}  # noqa: RUF012
    environment: dict = {}  # noqa: RUF012


class World:
    """Two servers, and a proxy of each kind that leads to the first."""

    def __init__(self, folder, stack):
        self.folder = folder
        for name in ("pki", "other-pki"):
            (folder / name).mkdir()
        self.authority, self.other_authority = Authority(folder / "pki"), Authority(folder / "other-pki")
        self.ca, self.other_ca = str(self.authority.ca_file), str(self.other_authority.ca_file)
        self.a, self.b = (stack.enter_context(MockApi(self.authority)) for each in range(2))
        self.proxy, self.second_proxy = (stack.enter_context(MockProxy(self.a)) for each in range(2))
        self.tls_proxy = stack.enter_context(MockProxy(self.a, self.authority))
        self.socks = stack.enter_context(MockProxy(self.a, socks=True))
        # Go exempts only the lower-case spelling from proxies, so this is a remote name that stays on loopback.
        self.remote = f"https://LOCALHOST:{self.a.port}"

    def config(self, cluster=(), user=None, name="one", file="config", current=None):
        cluster = {"server": self.a.url, "certificate-authority": self.ca, **dict(cluster)}
        content = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name if current is None else current,
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "clusters": [{"name": name, "cluster": {key: value for key, value in cluster.items() if value}}],
            "users": [{"name": name, "user": user or {"token": "own"}}],
        }
        return self.write(file, yaml.safe_dump(content))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return str(path)

    def plugin(self, **status):
        """A user whose plugin gives `status`, and logs what it is told, one line a run."""
        answer = json.dumps({"apiVersion": EXEC_VERSION, "kind": "ExecCredential", "status": status})
        script = f'#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> {self.folder}/runs\ncat "$1$SUFFIX"\n'
        os.chmod(self.write("bin/plugin", script), 0o755)
        self.write("answer.json", answer)
        plugin = {"apiVersion": EXEC_VERSION, "command": "bin/plugin", "args": [f"{self.folder}/answer"]}
        return {"exec": {**plugin, "env": [{"name": "SUFFIX", "value": ".json"}], "interactiveMode": "Never"}}

    def plugin_runs(self):
        return [json.loads(line) for line in (self.folder / "runs").read_text().splitlines() if line]

    def environment(self, case):
        return {"HOME": str(self.folder), "KUBECONFIG": str(self.folder / "config"), **case.environment}

    def arrivals(self):
        """What each server and proxy has seen since the last call, without repeats."""
        found = {}
        for name in ("a", "b", "proxy", "second_proxy", "tls_proxy", "socks"):
            seen = getattr(self, name).seen
            if seen:
                assert all(visit == seen[0] for visit in seen), seen
                found[name] = seen[0]
                seen.clear()
        return found


@contextlib.contextmanager
def world_in(folder):
    with contextlib.ExitStack() as stack:
        yield World(folder, stack)


def pod():
    return SimpleNamespace(name="daemon", ref=SimpleNamespace(path="/api/v1/namespaces/mco/pods/daemon"))


def case(build):
    CASES[build.__name__] = build
    return build


def _listed(*paths):
    return {"KUBECONFIG": os.pathsep.join(paths)}


def _encoded(path):
    with open(path, "rb") as file:
        return base64.b64encode(file.read()).decode()


@case
def the_first_file_sets_the_current_context(w):
    return Case({"a": TOKEN}, {}, _listed(w.config(), w.config({"server": w.b.url}, name="two", file="second")))


@case
def the_first_file_sets_a_name(w):
    second = w.config({"server": w.b.url}, {"token": "other", "as": "other"}, file="second")
    return Case({"a": TOKEN}, {}, _listed(w.config(), second))


@case
def empty_and_missing_files_and_blank_contexts_are_passed_over(w):
    blank = w.config({"server": w.b.url}, name="two", file="blank", current="")
    return Case({"a": TOKEN}, {}, _listed(w.write("empty", ""), "", f"{w.folder}/absent", blank, w.config(), blank))


@case
def the_default_file(w):
    w.config(file=".kube/config")
    return Case({"a": TOKEN}, {}, {"KUBECONFIG": ""})


@case
def a_stated_context(w):
    files = _listed(w.config(), w.config({"server": w.b.url}, name="two", file="second"))
    return Case({"b": TOKEN}, {"context": "two"}, files)


@case
def a_stated_kubeconfig_beats_the_environment(w):
    w.config()
    return Case({"b": TOKEN}, {"kubeconfig": w.config({"server": w.b.url}, file="second")})


@case
def a_current_context_that_is_gone(w):
    w.config(current="gone")
    return Case(None)


@case
def a_name_twice_in_one_file(w):
    with open(w.config()) as file:
        content = yaml.safe_load(file)
    content["clusters"].append({"name": "one", "cluster": {"server": w.b.url}})
    w.write("config", json.dumps(content))
    return Case(None)


@case
def paths_start_at_the_file_that_names_them(w):
    w.write("sub/token", "own\n")
    shutil.copy(w.ca, w.folder / "sub" / "ca.crt")
    entries = w.config({"certificate-authority": "ca.crt"}, {"tokenFile": "token"}, file="sub/config", current="")
    return Case({"a": TOKEN}, {}, _listed(w.write("current", "current-context: one"), entries))


@case
def a_server_with_a_path(w):
    w.config({"server": f"{w.a.url}/k8s/clusters/c-1"})
    return Case({"a": {**TOKEN, "prefix": "/k8s/clusters/c-1"}})


@case
def a_stated_host_holds_for_every_request(w):
    return Case({"b": TOKEN}, {"kubeconfig": w.config(), "host": w.b.url})


@case
def a_stated_host_drops_the_server_name(w):
    return Case({"b": TOKEN}, {"kubeconfig": w.config({"tls-server-name": "other"}), "host": w.b.url})


@case
def a_stated_ca_holds_for_every_request(w):
    w.config({"certificate-authority": w.other_ca})
    return Case({"a": TOKEN}, {"ca_cert": w.ca})


@case
def a_stated_ca_turns_verification_on(w):
    w.config({"certificate-authority": "", "insecure-skip-tls-verify": True})
    return Case(None, {"ca_cert": w.other_ca})


@case
def verification_turned_off_by_an_option(w):
    w.config({"certificate-authority": w.other_ca})
    return Case({"a": TOKEN}, {"validate_certs": False})


@case
def verification_turned_off_by_the_kubeconfig(w):
    w.config({"certificate-authority": "", "insecure-skip-tls-verify": True})
    return Case({"a": TOKEN})


@case
def false_in_quotes_does_not_turn_verification_off(w):
    w.config({"certificate-authority": "", "insecure-skip-tls-verify": "false"})
    return Case(None)


@case
def a_server_name(w):
    w.config({"tls-server-name": "localhost"})
    return Case({"a": {**TOKEN, "server_name": "localhost"}})


@case
def a_wrong_server_name(w):
    w.config({"tls-server-name": "other"})
    return Case(None)


@case
def the_servers_own_certificate_as_the_ca(w):
    w.a.tls.load_cert_chain(*w.authority.issue("pinned"))
    w.config({"certificate-authority": str(w.folder / "pki" / "pinned.crt")})
    return Case({"a": TOKEN})


@case
def the_systems_trust_file(w):
    w.config({"certificate-authority": ""})
    return Case({"a": TOKEN}, {}, {"SSL_CERT_FILE": w.ca})


@case
def the_systems_trust_folder(w):
    w.config({"certificate-authority": ""})
    return Case({"a": TOKEN}, {}, {"SSL_CERT_DIR": str(w.folder / "pki")})


@case
def an_unknown_authority(w):
    w.config({"certificate-authority": ""})
    return Case(None)


@case
def a_ca_replaces_the_systems(w):
    w.config({"certificate-authority": w.other_ca})
    return Case(None, {}, {"SSL_CERT_FILE": w.ca})


@case
def embedded_certificates(w):
    certificate, key = map(_encoded, w.authority.issue("admin"))
    cluster = {"certificate-authority": "", "certificate-authority-data": _encoded(w.ca)}
    w.config(cluster, {"client-certificate-data": certificate, "client-key-data": key})
    return Case({"a": {"certificate": "admin"}})


@case
def a_stated_certificate_goes_with_the_token(w):
    w.config()
    certificate, key = map(str, w.authority.issue("stated"))
    return Case({"a": {**TOKEN, "certificate": "stated"}}, {"client_cert": certificate, "client_key": key})


@case
def a_token_file_with_a_newline(w):
    w.config(user={"tokenFile": w.write("token", "own\n")})
    return Case({"a": TOKEN})


@case
def a_token_file_beats_a_token(w):
    w.config(user={"tokenFile": w.write("token", "own"), "token": "old"})
    return Case({"a": TOKEN})


@case
def a_stated_token_beats_the_kubeconfigs(w):
    w.config(user={"token": "other"})
    return Case({"a": TOKEN}, {"api_key": "own"})


@case
def a_password(w):
    w.config(user={"username": "u", "password": "p"})
    return Case({"a": {"authorization": ["Basic dTpw"]}})


@case
def a_plugins_token(w):
    w.config(user=w.plugin(token="own"))
    return Case({"a": TOKEN})


@case
def a_plugins_certificate(w):
    certificate, key = (path.read_text() for path in w.authority.issue("plugged"))
    w.config(user=w.plugin(clientCertificateData=certificate, clientKeyData=key))
    return Case({"a": {"certificate": "plugged"}})


@case
def a_stated_token_spares_the_plugin(w):
    w.config(user=w.plugin())
    return Case({"a": TOKEN}, {"api_key": "own"})


@case
def a_certificate_spares_the_plugin(w):
    certificate, key = map(str, w.authority.issue("admin"))
    w.config(user={**w.plugin(token="other"), "client-certificate": certificate, "client-key": key})
    return Case({"a": {"certificate": "admin"}})


@case
def a_plugin_that_gives_nothing(w):
    w.config(user=w.plugin())
    return Case(None)


@case
def impersonation(w):
    extra = {"example.com/scopes": ["read", "list"]}
    w.config(user={"token": "own", "as": "reader", "as-uid": "7", "as-groups": ["g", "h, i"], "as-user-extra": extra})
    sent = {"user": ["reader"], "uid": ["7"], "group": ["g", "h, i"], "extra-example.com%2fscopes": ["read", "list"]}
    return Case({"a": {**TOKEN, **{f"impersonate-{name}": values for name, values in sent.items()}}})


@case
def a_stated_user_keeps_the_kubeconfigs_groups(w):
    w.config(user={"token": "own", "as": "reader", "as-groups": ["g"]})
    sent = {"impersonate-user": ["jürgen".encode().decode("latin-1")], "impersonate-group": ["g"]}
    return Case({"a": {**TOKEN, **sent}}, {"impersonate_user": "jürgen"})


@case
def stated_groups_replace_the_kubeconfigs(w):
    w.config(user={"token": "own", "as": "reader", "as-groups": ["g"]})
    sent = {"impersonate-user": ["reader"], "impersonate-group": ["h", "i"]}
    return Case({"a": {**TOKEN, **sent}}, {"impersonate_groups": ["h", "i"]})


@case
def groups_without_a_user(w):
    w.config(user={"token": "own", "as-groups": ["g"]})
    return Case(None)


@case
def a_proxy_url_with_a_password(w):
    w.proxy.login = "u:p@ss/word"
    w.config({"proxy-url": f"http://u:p%40ss%2Fword@127.0.0.1:{w.proxy.port}"})
    return Case({"a": TOKEN, "proxy": ("CONNECT", f"127.0.0.1:{w.a.port}", w.proxy.login)})


@case
def a_proxy_url_beats_the_environment(w):
    w.config({"proxy-url": w.proxy.url})
    arrives = {"a": TOKEN, "proxy": ("CONNECT", f"127.0.0.1:{w.a.port}", "")}
    return Case(arrives, {}, {"HTTPS_PROXY": w.second_proxy.url, "NO_PROXY": "*"})


@case
def an_https_proxy(w):
    w.config({"proxy-url": w.tls_proxy.url})
    return Case({"a": TOKEN, "tls_proxy": ("CONNECT", f"127.0.0.1:{w.a.port}", "")})


@case
def a_socks_proxy(w):
    w.config({"proxy-url": f"socks5://u:p@127.0.0.1:{w.socks.port}"})
    return Case({"a": TOKEN, "socks": ("SOCKS", f"127.0.0.1:{w.a.port}", "u:p")})


@case
def loopback_takes_no_proxy_from_the_environment(w):
    w.config()
    return Case({"a": TOKEN}, {}, {"HTTPS_PROXY": w.proxy.url})


def _ambient_proxy(name, proxied, **variables):
    def build(w):
        w.config({"server": w.remote})
        names = {"proxy": f"127.0.0.1:{w.proxy.port}", "second": w.second_proxy.url, "port": w.a.port}
        environment = {key: value.format(**names) for key, value in {"HTTPS_PROXY": "{proxy}", **variables}.items()}
        tunnel = {"proxy": ("CONNECT", f"localhost:{w.a.port}", "")} if proxied else {}
        return Case({"a": {**TOKEN, "server_name": "localhost"}, **tunnel}, {}, environment)

    CASES[name] = build


_ambient_proxy("the_environments_proxy", True)
_ambient_proxy("upper_case_beats_lower_case", True, https_proxy="{second}", NO_PROXY="other", no_proxy="*")
_ambient_proxy("lower_case_alone", True, HTTPS_PROXY="", https_proxy="http://{proxy}")
_ambient_proxy("other_schemes_proxies", False, HTTPS_PROXY="", HTTP_PROXY="{second}", ALL_PROXY="{second}")
_ambient_proxy("no_proxy_by_name", False, NO_PROXY="other, LocalHost")
_ambient_proxy("no_proxy_for_all", False, no_proxy="other,*")
_ambient_proxy("no_proxy_by_port", False, NO_PROXY="localhost:{port}")
_ambient_proxy("no_proxy_for_another_port", True, NO_PROXY="localhost:1")
_ambient_proxy("no_proxy_for_subdomains_only", True, NO_PROXY=".localhost,*.localhost,host")
_ambient_proxy("no_proxy_resolves_no_name", True, NO_PROXY="127.0.0.0/8,127.0.0.1")
