"""health_check on a fleet: ways to log in, clusters that fail, and the inventory plugin."""

import json
import select
import socket
import socketserver
import sys
import threading

import pytest

from tests.integration.calls import playbook
from tests.integration.fleet.fleets import SMALL, awx_credential, column, member, run, summaries
from tests.schemas import valid
from unstick_mco_lab.rbac import DIAGNOSE


class Tunnel(socketserver.StreamRequestHandler):
    """An HTTP proxy that leads to the lab and nowhere else."""

    def handle(self):
        self.server.requests.append(b"".join(iter(self.rfile.readline, b"\r\n")).decode())
        with socket.create_connection(self.server.upstream) as upstream:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {self.connection: upstream, upstream: self.connection}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                other[source].sendall(data)


@pytest.fixture
def proxy(lab):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as server:
        server.daemon_threads, server.requests = True, []
        server.upstream = ("127.0.0.1", int(lab.plane.server.rpartition(":")[2]))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def with_exec_plugin(lab):
    version = "client.authentication.k8s.io/v1"
    answer = {"apiVersion": version, "kind": "ExecCredential", "status": {"token": lab.plane.tokens[DIAGNOSE]}}
    command = {"apiVersion": version, "command": sys.executable, "args": ["-c", f"print({json.dumps(answer)!r})"]}
    config = json.loads(lab.tier_kubeconfigs[DIAGNOSE].read_text())
    config["users"][0]["user"] = {"exec": command}
    return config


def test_each_host_uses_its_own_login_and_no_bad_cluster_hides_another(lab, proxy, dead, silent, tmp_path):
    lab.load("healthy", "4.6", nodes=SMALL)
    token = {"mco_host": lab.plane.server, "mco_api_key": lab.plane.tokens[DIAGNOSE]}
    token["mco_ca_cert"] = str(lab.plane.ca_file)
    bad = {
        "silent": silent,
        "dead": dead,
        "forbidden": {"mco_kubeconfig": str(lab.kubeconfig_for("nobody"))},
    }
    good = {
        "token": token,
        "certificate": {"mco_kubeconfig": str(lab.kubeconfig_for(DIAGNOSE, certificate=True))},
        "exec": {"mco_kubeconfig": with_exec_plugin(lab)},
        "proxied": {
            **token,
            "mco_proxy": f"http://127.0.0.1:{proxy.server_address[1]}",
            "mco_proxy_headers": {"proxy_basic_auth": "me:proxy-secret"},
        },
        "fleet": member(lab, DIAGNOSE),
    }

    finished, clusters = run("health_check", tmp_path, {**bad, **good}, "-f2", **awx_credential(lab, "operator"))

    assert column(clusters, "status") == {**dict.fromkeys(bad, "unknown"), **dict.fromkeys(good, "healthy")}
    assert finished.returncode == 2
    assert {request.user for request in lab.requests()} == {DIAGNOSE, "nobody"}
    assert proxy.requests and all("proxy-authorization: basic" in request.lower() for request in proxy.requests)
    assert valid(json.loads((tmp_path / "out" / "fleet.json").read_text()))["cluster"] == "fleet"
    written = finished.stdout + "".join(path.read_text() for path in (tmp_path / "out").rglob("*.*"))
    assert "-secret" not in written and lab.plane.tokens[DIAGNOSE] not in written


def test_the_fleets_report_is_written_when_every_host_fails(dead, tmp_path):
    port = dead["mco_host"].rpartition(":")[2]
    hosts = {
        "dead": dead,
        "mistyped": {**dead, "mco_stuck_after": "soon"},
        "unvaulted": {**dead, "mco_api_key": "{{ vault_token }}"},
        "no-bastion": {**dead, "mco_delegate_to": "dead-bastion"},
    }
    (tmp_path / "bastions").write_text(f"dead-bastion ansible_host=127.0.0.1 ansible_port={port}\n")
    (tmp_path / "out").mkdir()
    for host in hosts:
        (tmp_path / "out" / f"{host}.json").write_text('{"status": "healthy"}')

    finished, clusters = run("health_check", tmp_path, hosts, "-i", "bastions")

    assert (finished.returncode, column(clusters, "status")) == (2, dict.fromkeys(hosts, "unknown"))
    assert "stuck_after" in clusters["mistyped"]["error"]
    assert "cannot reach dead-bastion" in clusters["no-bastion"]["error"]
    assert {json.loads((tmp_path / "out" / f"{host}.json").read_text())["status"] for host in hosts} == {"unknown"}


def test_contexts_become_hosts_and_their_names_stay_text(lab, tmp_path):
    lab.load("healthy", "4.6", nodes=SMALL)
    config = json.loads(lab.tier_kubeconfigs[DIAGNOSE].read_text())
    names = ["default/api-prod:6443/kube:admin", "prod {{ 7*7 }}", "prod-sandbox", "test"]
    config["contexts"] = [{**config["contexts"][0], "name": name} for name in names]
    (tmp_path / "config").write_text(json.dumps({**config, "current-context": "test"}))
    (tmp_path / "clusters.mco.yml").write_text(
        "plugin: unstick.mco.kubeconfig\nkubeconfigs: [config]\nexclude: ['*-sandbox']\nstrict: true\n"
        "groups: {production: mco_context is search('prod')}\n"
        "compose: {mco_cluster_name: \"kubeconfig_user ~ '/' ~ mco_context\"}\n"
    )
    arguments = ("-i", tmp_path / "clusters.mco.yml", "-l", "production", "-e", f"mco_report_dir={tmp_path}")

    finished = playbook("unstick.mco.health_check", *arguments)

    assert finished.returncode == 0, finished.stdout
    hosts = column(summaries(tmp_path), "host")
    assert hosts == {f"diagnose/{names[0]}": names[0], f"diagnose/{names[1]}": "prod____7_7___"}
