"""Requests and exec, against mock servers and proxies on loopback."""

import base64
import dataclasses
import json
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone

import pytest
import yaml

from plugins.module_utils._base.errors import InputError, UnstickError
from plugins.module_utils._hosts.pod_exec import PodExec
from plugins.module_utils._hosts.shell import HostError
from plugins.module_utils._kube import connection, credentials
from plugins.module_utils._kube.api import Api, ApiError
from plugins.module_utils._kube.proxies import choose_proxy
from tests.unit.kube.connection_cases import CASES, PATH, TOKEN, pod, world_in
from unstick_mco_lab.mock_servers import MockApi


@pytest.fixture
def world(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.upper().startswith(("K8S_AUTH_", "KUBE", "SSL_CERT_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    with world_in(tmp_path) as world:
        yield world


@pytest.fixture
def clock(monkeypatch):
    """Moves the time by which credentials expire."""

    class Clock:
        now = time.time()

        def time(self):
            return self.now

    monkeypatch.setattr(credentials, "time", Clock())
    return credentials.time


def get(**options):
    with Api(options) as api:
        return api.get(PATH)


def execute(api):
    return PodExec(api, pod()).send(["true"], b"", 20).stdout


@pytest.mark.parametrize("name", CASES)
def test_requests_and_exec_arrive_where_oc_does(name, world, monkeypatch):
    case = CASES[name](world)
    for variable, value in world.environment(case).items():
        monkeypatch.setenv(variable, value)
    if case.arrives:
        with Api(case.options) as api:
            assert [api.get(PATH) for each in range(3)] == [{}] * 3
            assert world.arrivals() == case.arrives
            assert execute(api) == b"ran"
    else:
        with pytest.raises(UnstickError):
            get(**case.options)
        with pytest.raises((InputError, HostError)), Api(case.options) as api:
            execute(api)
    assert world.arrivals() == (case.arrives or {})


def test_a_plugin_runs_once_until_its_token_expires(world, clock):
    expiry = datetime.fromtimestamp(clock.now + 120, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.123456789Z")
    with Api({"kubeconfig": world.config(user=world.plugin(token="own", expirationTimestamp=expiry))}) as api:
        for _request in range(10):
            api.get(PATH)
        assert (len(world.plugin_runs()), world.arrivals()) == (1, {"a": TOKEN})
        world.plugin(token="next")
        clock.now += 121
        with ThreadPoolExecutor(3) as threads:
            list(threads.map(api.get, [PATH] * 6))
    assert (len(world.plugin_runs()), world.arrivals()) == (2, {"a": {"authorization": ["Bearer next"]}})


def test_a_plugin_that_fails_later_fails_the_request(world):
    kubeconfig = world.config(user=world.plugin(token="own", expirationTimestamp="2001-01-01T00:00:00Z"))
    with Api({"kubeconfig": kubeconfig}) as api:
        world.write("answer.json", "token-secret")
        with pytest.raises(ApiError, match="no valid ExecCredential") as failure:
            api.get(PATH)
    assert "token-secret" not in str(failure.value) and not world.arrivals()


def test_a_hanging_plugin_is_ended(world, monkeypatch):
    monkeypatch.setattr(credentials, "_LOGIN_SECONDS", 0.05)
    with pytest.raises(InputError, match="no complete answer"):
        get(kubeconfig=world.config(user={"exec": {"command": "sleep", "args": ["600"]}}))


def test_after_a_401_only_the_credentials_change(world):
    kubeconfig = world.config(user={"token": "old", "as": "reader"})
    with Api({"kubeconfig": kubeconfig + os.pathsep + str(world.folder / "second")}) as api:
        world.a.expired.add("Bearer old")
        world.config({"proxy-url": world.proxy.url}, current="two")
        world.config({"server": world.b.url}, {"token": "other"}, name="two", file="second")
        assert api.get(PATH) == {}
        with pytest.raises(dataclasses.FrozenInstanceError):
            api.connection.server = world.b.url
    assert world.a.seen[-1] == {**TOKEN, "impersonate-user": ["reader"]}
    assert world.b.seen == world.proxy.seen == []


def test_a_token_for_another_server_is_not_taken_up(world):
    with Api({"kubeconfig": world.config()}) as api:
        world.a.expired.add("Bearer own")
        world.config({"server": world.b.url}, {"token": "other"})
        with pytest.raises(ApiError, match="401"):
            api.get(PATH)
    assert world.arrivals() == {"a": TOKEN}


def test_a_pods_service_account_and_its_rotated_token(world, monkeypatch, clock):
    monkeypatch.setattr(connection, "_SERVICE_ACCOUNT", str(world.folder / "pki"))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(world.a.port))
    world.write("pki/token", "first")
    with Api({}) as api:
        api.get(PATH)
        world.write("pki/token", "second")
        clock.now += 61
        api.get(PATH)
    assert [visit["authorization"] for visit in world.a.seen] == [["Bearer first"], ["Bearer second"]]


def test_a_host_alone_gets_nothing_of_the_ambient_kubeconfig(world, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", world.config(user={"token": "own", "as": "reader"}))
    get(host=world.b.url, ca_cert=world.ca)
    assert world.arrivals() == {"b": {}}


def test_a_stated_token_beats_a_token_file(world):
    get(kubeconfig=world.config(user={"tokenFile": world.write("token", "other")}), api_key="own")
    assert world.arrivals() == {"a": TOKEN}


def test_the_variables_of_kubernetes_core(world, monkeypatch):
    variables = {
        "HOST": f"127.0.0.1:{world.a.port}/",
        "API_KEY": "own\n",
        "SSL_CA_CERT": world.ca,
        "PROXY": world.proxy.url,
        "PROXY_HEADERS_PROXY_BASIC_AUTH": "u:p",
        "IMPERSONATE_USER": "reader",
        "IMPERSONATE_GROUPS": "g,h",
    }
    for name, value in variables.items():
        monkeypatch.setenv(f"K8S_AUTH_{name}", value)
    get()
    assert world.arrivals() == {
        "a": {**TOKEN, "impersonate-user": ["reader"], "impersonate-group": ["g", "h"]},
        "proxy": ("CONNECT", f"127.0.0.1:{world.a.port}", "u:p"),
    }


def test_the_proxy_option_beats_the_kubeconfig_and_no_proxy_beats_both(world):
    world.proxy.login = "u:p"
    options = {"kubeconfig": world.config({"proxy-url": world.second_proxy.url})}
    options["proxy"] = f"http://u:p@127.0.0.1:{world.proxy.port}"
    get(**options)
    assert set(world.arrivals()) == {"a", "proxy"}
    get(**options, no_proxy="127.0.0.0/8")
    assert set(world.arrivals()) == {"a"}


def test_a_refused_proxy_login_is_explained_and_not_repeated(world):
    world.proxy.login = "u:p"
    with pytest.raises(ApiError, match=r"407.*mco_proxy_headers") as failure:
        get(kubeconfig=world.config(), proxy=f"http://u:proxy-secret@127.0.0.1:{world.proxy.port}")
    assert len(world.proxy.seen) == 1 and "proxy-secret" not in str(failure.value)


def test_plain_http_is_forwarded_and_not_tunnelled(world):
    with MockApi(None) as plain:
        get(host=plain.url, api_key="own")
        get(host=plain.url, proxy=f"u:p@127.0.0.1:{world.proxy.port}")
    assert (plain.seen, world.proxy.seen) == ([TOKEN], [("GET", plain.url + PATH, "u:p")])


@pytest.mark.parametrize(
    ("server", "no_proxy", "direct"),
    [
        ("api.example.com:6443", "example.com", True),
        ("api.example.com:6443", ".example.com", True),
        ("api.example.com", "*.example.com:443", True),
        ("api.example.com", "ample.com,api,example.com:6443,,bad/entry", False),
        ("192.0.2.7:6443", "192.0.2.1/24", True),
        ("192.0.2.7:6443", "192.0.2.7:6443", True),
        ("192.0.2.7:6443", "192.0.3.0/24,2.7,2001:db8::/32", False),
        ("[2001:db8::7]:6443", "2001:db8::/32", True),
        ("[2001:db8::7]:6443", "2001:db8:0::7", True),
        ("[2001:db8::7]:6443", "[2001:db8::7]:6443", True),
        ("[2001:db8::7]:6443", "[2001:db8::7]:443", False),
        ("localhost:6443", "", True),
        ("127.8.8.8", "", True),
        ("[::1]:6443", "", True),
    ],
)
def test_no_proxy(server, no_proxy, direct):
    chosen = choose_proxy(f"https://{server}", {}, "", {"HTTPS_PROXY": "proxy:3128", "NO_PROXY": no_proxy})
    assert (chosen is None) == direct


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"proxy": "http://u:a-secret/x@127.0.0.1:1"}, "percent-encode"),
        ({"proxy": "http://u:1/a-secret@127.0.0.1:1"}, "percent-encode"),
        ({"proxy": "ftp://u:a-secret@127.0.0.1:1"}, "scheme"),
        ({"host": "https://u:a-secret/@127.0.0.1:1"}, "not a URL"),
        ({"api_key": "a-secret\r\nImpersonate-User: admin"}, "HTTP cannot carry"),
        ({"client_key": "-----BEGIN\na-secret"}, "in place of a path"),
        ({"ca_cert": os.devnull}, "no valid PEM"),
        ({"client_cert": __file__}, "matching"),
        ({"kubeconfig": os.devnull}, "no current context"),
        ({"kubeconfig": ["a-secret"]}, "a path or a map"),
        ({"kubeconfig": {"users": [{"name": "u", "user": "a-secret"}]}}, "user must be a map"),
    ],
)
def test_bad_settings_are_named_and_not_quoted(world, options, message):
    with pytest.raises(InputError, match=message) as refused:
        get(**{"kubeconfig": world.config(), **options})
    assert "a-secret" not in str(refused.value) and not world.arrivals()


def test_no_secret_is_shown_or_left_on_disk(world, monkeypatch):
    scratch = world.folder / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    CASES["embedded_certificates"](world)
    options = {
        "kubeconfig": str(world.folder / "config"),
        "host": world.a.url.replace("//", "//u:a-secret@"),
        "proxy": world.proxy.url.replace("//", "//u:a-secret@"),
        "api_key": "a-secret",
    }
    with Api(options) as api:
        api.get(PATH)
        assert (api.server, list(scratch.iterdir())) == (world.a.url, [])
        assert "a-secret" not in repr((api.connection, api.connection.login.credential()))


def id_token(expires):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": expires}).encode()).decode().rstrip("=")
    return f"e30.{claims}.c2ln"


@pytest.mark.parametrize("persist", [False, True])
def test_an_auth_providers_token_is_refreshed_and_written_back_if_asked(world, monkeypatch, persist):
    old, new = id_token(1), id_token(int(time.time()) + 3600)
    monkeypatch.setattr(
        "kubernetes.config.kube_config.KubeConfigLoader._refresh_oidc",
        lambda loader, provider: provider["config"].value.update({"id-token": new}),
    )
    get(
        kubeconfig=world.config(user={"auth-provider": {"name": "oidc", "config": {"id-token": old}}}),
        persist_config=persist,
    )
    saved = yaml.safe_load((world.folder / "config").read_text())
    assert world.arrivals() == {"a": {"authorization": [f"Bearer {new}"]}}
    assert saved["users"][0]["user"]["auth-provider"]["config"] == {"id-token": new if persist else old}
    assert saved["clusters"][0]["cluster"]["certificate-authority"] == world.ca
