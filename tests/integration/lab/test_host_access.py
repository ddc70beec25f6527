"""Exec through the real API server, SSH through a real sshd, and what a command finds on the node."""

import base64
import json
import ssl
from urllib.parse import urlencode

import pytest
import websocket

from unstick_mco_lab.api import ApiError
from unstick_mco_lab.kinds import KINDS, MCO_NAMESPACE
from unstick_mco_lab.nodes.bench import CHRONY, OLD_OS, Bench
from unstick_mco_lab.objects import name_of

# The API server passes version 4 to the kubelet as it is, and translates version 5 to SPDY.
both_protocols = pytest.mark.parametrize("version", [4, 5])
ON_HOST = ("chroot", "/rootfs", "bash", "-c")


@pytest.fixture(scope="module")
def bench(lab):
    return Bench(lab, "4.20")


@pytest.fixture
def node(bench):
    return bench.node()


def execute(node, *command, version=5, stdin=None):
    """(stdout, stderr, status or None)"""
    api = node.lab.api
    options = {"container": "machine-config-daemon", "stdout": 1, "stderr": 1, "stdin": int(stdin is not None)}
    path = KINDS["Pod"].path(name_of(node.pod), MCO_NAMESPACE)
    stream = websocket.create_connection(
        f"{api.server.replace('https', 'wss')}{path}/exec?{urlencode({**options, 'command': command}, doseq=True)}",
        header=[f"Authorization: Bearer {api.token}"],
        subprotocols=[f"v{version}.channel.k8s.io"],
        sslopt={"context": ssl.create_default_context(cafile=api.ca_file)},
        http_no_proxy=["127.0.0.1"],
        timeout=60,
    )
    if stdin is not None:
        stream.send_binary(b"\0" + stdin)
    if stdin is not None and version == 5:
        stream.send_binary(b"\xff\0")
    received = {1: b"", 2: b"", 3: b""}
    try:
        while frame := stream.recv():
            received[frame[0]] += frame[1:]
    except websocket.WebSocketConnectionClosedException:
        pass
    stream.shutdown()
    return received[1].decode(), received[2].decode(), json.loads(received[3] or "null")


@both_protocols
def test_exec_carries_stdin_both_outputs_and_the_exit_code(node, version):
    payload = bytes(range(256)) * 1000
    script = f"head -c {len(payload)} | tee /etc/payload | base64 -w0; echo oops >&2; exit 3"
    stdout, stderr, status = execute(node, *ON_HOST, script, version=version, stdin=payload)
    assert (base64.b64decode(stdout), stderr) == (payload, "oops\n")
    assert status["details"]["causes"] == [{"reason": "ExitCode", "message": "3"}]
    assert node.disk.read("/etc/payload") == payload


def test_a_script_on_stdin_ends_with_its_input(node):
    stdout, _stderr, status = execute(node, "chroot", "/rootfs", "sh", stdin=b"cat /proc/sys/kernel/random/boot_id")
    assert (stdout.strip(), status["status"]) == (node.object["status"]["nodeInfo"]["bootID"], "Success")


@both_protocols
def test_a_cut_stream_has_no_end_and_no_exit_code(node, version):
    node.faults.cut_exec_after, node.faults.cut_exec_matching = 3, "marker"
    stdout, _stderr, status = execute(node, *ON_HOST, "echo start; echo marker; exit 3", version=version)
    assert stdout == "sta"
    assert status is None if version == 4 else status["status"] == "Success"
    assert execute(node, "echo", "whole", version=version)[0] == "whole\n"


def test_without_the_chroot_a_path_is_the_containers(node):
    script = "touch /run/flag; ls /run /rootfs/run; systemctl is-active crio"
    stdout, stderr, _status = execute(node, "sh", "-c", script)
    assert stdout.split() == ["/rootfs/run:", "/run:", "flag"]
    assert "chroot /rootfs" in stderr


def test_only_the_labs_own_folders_are_writable_and_there_is_no_python(node):
    stdout, _stderr, _status = execute(node, *ON_HOST, "command -v python python3; cat /proc/mounts")
    mounts = [line.split() for line in stdout.splitlines()]
    assert {mount[1] for mount in mounts if not mount[3].startswith("ro")} == {"/", "/dev/lab"}


def test_the_daemon_follows_links_inside_the_disk(node, tmp_path):
    node.sudo(f"ln -s {tmp_path} /etc/linked")
    node.disk.write("/etc/linked/file", "x")
    assert node.sudo("cat /etc/linked/file") == "x"
    assert list(tmp_path.iterdir()) == []


def test_exec_and_logs_need_the_kubelet_and_ssh_does_not(node):
    log = KINDS["Pod"].path(name_of(node.pod), MCO_NAMESPACE) + "/log?container=machine-config-daemon&tailLines=1"
    assert node.lab.api.request("GET", log).endswith(f"In desired config {name_of(node.render)}\n")
    node.sudo("systemctl stop crio")
    node.wait_down()
    assert execute(node, "true")[2]["status"] == "Failure"
    with pytest.raises(ApiError):
        node.lab.api.request("GET", log)
    result = node.ssh("systemctl is-active crio kubelet")
    assert (result.returncode, result.stdout) == (3, "inactive\ninactive\n")


def test_core_needs_sudo(node):
    assert node.ssh(f"rm -f {CHRONY}").returncode != 0
    assert node.ssh("systemctl restart crio").returncode != 0
    assert node.disk.exists(CHRONY)


def test_ssh_checks_the_host_key_and_the_user(node, tmp_path):
    unknown = node.ssh("true", options=["-o", f"UserKnownHostsFile={tmp_path / 'empty'}"])
    assert "Host key verification failed" in unknown.stderr
    assert "Permission denied" in node.ssh("true", user="nobody").stderr


def test_kernel_arguments_are_staged_until_a_reboot(node):
    status = json.loads(node.sudo("rpm-ostree kargs --append=a=1 >/dev/null; rpm-ostree status --json"))
    assert [(entry["staged"], entry["booted"]) for entry in status["deployments"]] == [(True, False), (False, True)]
    assert status["deployments"][1]["container-image-reference"] == f"ostree-unverified-registry:{OLD_OS}"
    assert "a=1" not in node.sudo("cat /proc/cmdline")
    assert node.ssh("sudo -n systemctl reboot; sleep 60").returncode == 255
    node.wait_done(node.render)
    assert node.sudo("cat /proc/cmdline").endswith(" a=1\n")


def test_pulls_fail_through_a_proxy_that_the_cluster_does_not_have(node):
    assert json.loads(node.sudo(f"skopeo inspect --no-tags docker://{OLD_OS}"))["Digest"] == OLD_OS.partition("@")[2]
    result = node.ssh(f"sudo -n HTTPS_PROXY=http://gone.example:3128 podman pull -q {OLD_OS}")
    assert result.returncode == 125
    assert "proxyconnect tcp: dial tcp: lookup gone.example" in result.stderr
