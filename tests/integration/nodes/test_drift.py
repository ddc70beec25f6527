"""node_drift_info, over exec and over SSH."""

import contextlib
import json
import select
import socket
import socketserver
import threading
from urllib.parse import urlsplit

import pytest

from tests.integration.nodes.operate import run
from unstick_mco_lab.controlplane import PRODUCT_USER
from unstick_mco_lab.nodes.bench import NEW_OS, OLD_OS, Bench
from unstick_mco_lab.nodes.disk import CURRENT_CONFIG, FORCE_FILE

SYSTEMD = "/etc/systemd/system"
AWKWARD = '/etc/it\'s $(touch pwned) `a` "b"\n-c.conf'
UNITS = [
    {"name": "a.service", "enabled": True, "contents": "[Install]\nWantedBy=multi-user.target\n"},
    {"name": "b.service", "mask": True, "contents": "[Unit]\n"},
    {"name": "crio.service", "dropins": [{"name": "1.conf", "contents": ""}, {"name": "2.conf", "contents": "x"}]},
]


def drift_of(lab, name, **options):
    return run("node_drift_info", lab, nodes=[name], **options)


@pytest.fixture(scope="module")
def bench(lab):
    bench = Bench(lab, "4.20")
    # A z-stream whose daemon validates the enablement of units, as the lab's does.
    lab.upgrade("4.20.16")
    lab.settle()
    return bench


@pytest.fixture
def node(bench):
    files = {AWKWARD: "a", "/etc/secret": "hunter2-wanted", "/etc/gone": "", "/etc/linked": "b"}
    node = bench.node(bench.render(files, UNITS, kernelArguments=['a=1 b="x y"']))
    node.wait_done(node.render)
    return node


@pytest.mark.parametrize("route", ["exec", "ssh"])
def test_every_difference_is_named_and_no_body_is(lab, node, route):
    assert drift_of(lab, node.name, host_access=route)["drifted"] == []
    with lab.lock:
        node.faults.retries_paused = True
        node.disk.write(AWKWARD, "a", 0o600)
        node.disk.write("/etc/secret", "hunter2-edited")
        node.disk.remove("/etc/gone")
        node.disk.link("/etc/linked", "/etc/hostname")
        node.disk.write(f"{SYSTEMD}/crio.service.d/1.conf", "[Unit]\n")
        node.disk.write(f"{SYSTEMD}/b.service", "[Unit]\n")
        node.disk.disable("a.service")
        node.machine.host.booted = node.machine.host.booted._replace(image=NEW_OS, kargs=("a=1",))
    node.wait_reason("mismatch")
    node.force()
    before = node.disk.snapshot()
    result = drift_of(lab, node.name, host_access=route)
    assert {(item["name"], item["problem"]) for item in result["nodes"][0]["drift"]} == {
        ("the booted OS", "another image"),
        ('b="x y"', "missing"),
        (AWKWARD, "mode differs"),
        ("/etc/secret", "content differs"),
        ("/etc/gone", "missing"),
        ("/etc/linked", "wrong type"),
        (f"{SYSTEMD}/crio.service.d/1.conf", "should be empty"),
        (f"{SYSTEMD}/b.service", "not masked"),
        ("a.service", "wrong state"),
        (FORCE_FILE, "left over"),
    }
    assert "hunter2" not in json.dumps(result)
    assert (node.disk.snapshot(), set(node.machine.sessions)) == (before, {route})


def test_a_damaged_record_is_drift(lab, node):
    with lab.lock:
        node.faults.retries_paused = True
        node.disk.write(CURRENT_CONFIG, "{")
    (found,) = drift_of(lab, node.name)["nodes"]
    assert [item["problem"] for item in found["drift"]] == ["damaged"]
    assert (found["disk_config"], found["booted_image"]) == (None, OLD_OS)


@pytest.mark.parametrize("after", [0, 40, 10**9])
def test_a_cut_stream_counts_only_with_its_end_marker(lab, node, after):
    node.faults.cut_exec_after = after
    result = drift_of(lab, node.name, host_access="exec")
    assert ("stream was cut" in result.get("msg", ""), len(result["nodes"])) == (after < 100, after > 100)


def test_ssh_stands_in_for_exec_and_checks_the_host_key(lab, node, tmp_path):
    node.faults.exec_refused = True
    assert len(drift_of(lab, node.name)["nodes"]) == 1
    result = drift_of(lab, node.name, ssh_args=f"-o UserKnownHostsFile={tmp_path}/empty")
    assert result["failed"]
    assert "exec: " in result["msg"]
    assert "Host key verification failed" in result["msg"]


def test_a_misspelt_node_is_an_error(lab, bench):
    assert drift_of(lab, "nod-1")["msg"] == "there is no node nod-1"


def test_exec_has_the_identity_of_the_other_requests(lab, node):
    certificate = str(lab.kubeconfig_for(PRODUCT_USER, certificate=True))
    assert drift_of(lab, node.name, host_access="exec", kubeconfig=certificate)["drifted"] == []
    reader = {"kubeconfig": certificate, "impersonate_user": "diagnose", "impersonate_groups": ["system:authenticated"]}
    assert "may not use pods/exec" in drift_of(lab, node.name, host_access="exec", **reader)["msg"]


class Tunnel(socketserver.StreamRequestHandler):
    """A proxy that leads to the lab's API server, whatever it is asked for."""

    def handle(self):
        self.server.asked.append(b"".join(iter(self.rfile.readline, b"\r\n")).lower())
        with socket.create_connection(self.server.upstream) as upstream, contextlib.suppress(OSError):
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            peers = {upstream: self.connection, self.connection: upstream}
            while (source := select.select(list(peers), [], [])[0][0]) and (data := source.recv(65536)):
                peers[source].sendall(data)


def test_exec_takes_the_proxy_of_the_other_requests(lab, node):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.asked, proxy.upstream, proxy.daemon_threads = [], ("127.0.0.1", urlsplit(lab.api.server).port), True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        route = {"proxy": f"http://127.0.0.1:{proxy.server_address[1]}", "proxy_headers": {"proxy_basic_auth": "a:b"}}
        with pytest.MonkeyPatch.context() as patch:
            for name in ("no_proxy", "NO_PROXY"):
                patch.delenv(name, raising=False)
            result = drift_of(lab, node.name, host_access="exec", **route)
        proxy.shutdown()
    assert (result["drifted"], len(result["nodes"])) == ([], 1)
    assert [b"proxy-authorization: basic" in request for request in proxy.asked] == [True, True]
