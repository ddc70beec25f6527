"""Scripts, addresses and the comparison of a host with a config. The only shell here works in a temporary folder."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._base.options import Options
from plugins.module_utils._hosts import edits
from plugins.module_utils._hosts.shell import CommandFailed, HostError, Output, line, run_script
from plugins.module_utils._hosts.ssh import Ssh
from plugins.module_utils._mco.daemon import drift
from plugins.module_utils._mco.daemon.host_state import Found, HostState, Ostree
from plugins.module_utils._mco.machine_configs import MachineConfig
from plugins.module_utils._mco.nodes import Node
from tests.unit.builders import cluster_version, machine_config, node, snapshot


class LocalShell:
    name = "local"

    def __init__(self, keep=None, banner=b""):
        self.keep, self.banner = keep, banner

    def send(self, command, stdin, timeout):
        done = subprocess.run(command, input=stdin[: self.keep], capture_output=True, timeout=timeout, check=False)
        return Output(self.banner + done.stdout, done.stderr)


@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(st.text(st.sampled_from("a '\"\\$`();#*\n!-\u00e9{}"), max_size=20))
def test_any_text_stays_text(text):
    assert run_script(LocalShell(banner=b"Welcome\n"), line("printf", "%s", text), 60) == text


def test_half_a_script_runs_nothing(tmp_path):
    script = line("touch", tmp_path / "first") + "#" * 500
    with pytest.raises(HostError, match="cut before"):
        run_script(LocalShell(keep=-300), script, 60)
    assert list(tmp_path.iterdir()) == []


def test_the_first_failure_ends_a_script(tmp_path):
    with pytest.raises(CommandFailed, match="No such file"):
        run_script(LocalShell(), line("cat", tmp_path / "absent") + line("touch", tmp_path / "later"), 60)
    assert list(tmp_path.iterdir()) == []


def test_files_get_exact_bytes_and_modes_and_a_link_is_replaced_not_followed(tmp_path):
    (tmp_path / "other").write_text("untouched")
    (tmp_path / "linked").symlink_to("other")
    data = bytes(range(256)) * 2000
    wanted = {tmp_path / "new folder/-f": drift.Wanted("file", data, 0o755), tmp_path / "linked": drift.Wanted("file")}
    run_script(LocalShell(), edits.write_files({str(path): edits.as_content(it) for path, it in wanted.items()}), 60)
    assert [(path.read_bytes(), path.lstat().st_mode) for path in wanted] == [(data, 0o100755), (b"", 0o100644)]
    assert (tmp_path / "other").read_text() == "untouched"
    assert not list(tmp_path.rglob(".*"))


def node_at(address, kind="InternalIP"):
    raw = node("w0", "worker", "a")
    return Node({**raw, "status": {"addresses": [{"type": kind, "address": address}]}})


@pytest.fixture
def ssh_client(tmp_path, monkeypatch):
    """In place of ssh, a program that prints its arguments."""
    (tmp_path / "ssh").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    (tmp_path / "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path / "ssh"


@pytest.mark.parametrize("address", ["127.0.0.2", "::1"])
def test_ssh_is_plain_but_never_asks_and_the_users_settings_come_first(ssh_client, address):
    options = Options(ssh_args="-o 'ConnectTimeout=3'")
    words = Ssh(node_at(address), options).send(["true"], b"", 60).stdout.decode().splitlines()
    assert (words[:2], words[-5:]) == (["-o", "ConnectTimeout=3"], ["-l", "core", "--", address, "sudo -n true"])
    assert "BatchMode=yes" in words
    assert not any("HostKey" in word or "KnownHosts" in word for word in words)


@pytest.mark.parametrize("address", ["-v", "a b", "", "root@127.0.0.2", "127.0.0.2\n", "a;b", "::1%$x"])
def test_an_address_is_only_ever_an_address(ssh_client, address):
    with pytest.raises(HostError, match="neither an IP address nor a host name"):
        Ssh(node_at(address), Options()).send(["true"], b"", 60)


def test_what_keeps_ssh_from_working_is_named(ssh_client):
    with pytest.raises(HostError, match="mco_ssh_address"):
        Ssh(node_at("127.0.0.2", "ExternalIP"), Options()).send(["true"], b"", 60)
    with pytest.raises(InputError, match="mco_ssh_args"):
        Ssh(node_at("127.0.0.2"), Options(ssh_args="'"))
    ssh_client.write_text("#!/bin/sh\nexec /bin/sleep 600\n")
    with pytest.raises(HostError, match="no complete answer"):
        Ssh(node_at("127.0.0.2"), Options()).send(["true"], b"", 0.1)
    ssh_client.unlink()
    with pytest.raises(HostError, match="cannot run ssh"):
        Ssh(node_at("127.0.0.2"), Options()).send(["true"], b"", 60)


@pytest.mark.parametrize(
    "origin",
    [
        {"custom-origin": ["pivot://quay.io/os@sha256:1", "Managed by machine-config-operator"]},
        {"container-image-reference": "ostree-unverified-registry:quay.io/os@sha256:1"},
        {"container-image-reference": "ostree-unverified-image:docker://quay.io/os@sha256:1"},
    ],
)
def test_the_booted_image_in_each_spelling(origin):
    status = Ostree.of({"deployments": [{"staged": True}, {"booted": True, **origin}]})
    assert (status.image, status.staged, status.busy) == ("quay.io/os@sha256:1", True, False)


@pytest.mark.parametrize(
    ("version", "names"),
    [
        ("4.5.1", ["/etc/kubernetes/kubelet-ca.crt", "/etc/systemd/system/a.service.d/empty.conf"]),
        ("4.12.1", ["/etc/kubernetes/kubelet-ca.crt"]),
        ("4.13.1", []),
        ("4.18.36", ["a.service"]),
    ],
)
def test_only_what_that_release_minds_is_drift(version, names):
    unit = {"name": "a.service", "enabled": True, "contents": "x", "dropins": [{"name": "empty.conf"}]}
    config = MachineConfig(machine_config("r", files={"/etc/kubernetes/kubelet-ca.crt": "old"}, units=[unit]))
    sha256_of_x = "2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881"
    paths = {
        "/etc/kubernetes/kubelet-ca.crt": Found("file", 0o644, 7, "rotated"),
        "/etc/systemd/system/a.service": Found("file", 0o644, 1, sha256_of_x),
        "/etc/systemd/system/a.service.d/empty.conf": Found(),
    }
    state = HostState("boot", paths, {"a.service": "disabled"})
    assert [item.name for item in drift.compare(snapshot(cluster_version(version)), config, state)] == names
