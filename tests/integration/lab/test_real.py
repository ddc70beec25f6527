"""The real modes. Most of these run only when the MCO_LAB_* variables name upstream's programs."""

import errno
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.integration.lab.test_host_access import execute
from tests.integration.lab.timeline import parsed
from tests.shared_data import ROOT
from unstick_mco_lab import Unsupported, manifests
from unstick_mco_lab.controller import kubelet_files, registry_files, runtime_files
from unstick_mco_lab.controller.ignition import files_of
from unstick_mco_lab.kinds import MCO_NAMESPACE
from unstick_mco_lab.nodes.bench import BenchNode
from unstick_mco_lab.objects import generated_by, name_of, new
from unstick_mco_lab.real import VARIABLES, Upstream

UPSTREAM = Upstream.from_environment()
real_controller = pytest.mark.skipif(not UPSTREAM, reason="no real controller is configured")
real_daemon = pytest.mark.skipif(not (UPSTREAM and UPSTREAM.daemon), reason="no real daemon is configured")

ISOLATED = [sys.executable, "-m", "unstick_mco_lab.isolation"]
# In a network namespace of the test's own, a tap device that leads nowhere is an interface besides loopback.
START_BESIDE_AN_INTERFACE = """
import fcntl, os, struct
from unstick_mco_lab import Lab, isolation
fcntl.ioctl(os.open("/dev/net/tun", os.O_RDWR), 0x400454CA, struct.pack("16sH22x", b"outward", 2))
isolation._flags("outward", isolation.SET_FLAGS, isolation.UP)
Lab().__enter__()
"""


def run(*command, **options):
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300, check=False, **options)


def test_an_isolated_command_has_a_loopback_of_its_own():
    with socket.create_server(("127.0.0.1", 0)) as outside:
        address = outside.getsockname()
        script = (
            f"import socket; print(socket.socket().connect_ex({address}));"
            f"inside = socket.create_server({address}); print(socket.socket().connect_ex({address}))"
        )
        assert run(*ISOLATED, sys.executable, "-c", script).stdout.split() == [str(errno.ECONNREFUSED), "0"]


@pytest.mark.skipif(not os.access("/dev/net/tun", os.W_OK), reason="it needs a tap device")
def test_no_real_program_starts_where_more_than_loopback_is_up(tmp_path):
    program = tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/started\n")
    program.chmod(0o755)
    variables = {**os.environ, **dict.fromkeys(VARIABLES.values(), str(program))}
    ended = run(*ISOLATED, sys.executable, "-c", START_BESIDE_AN_INTERFACE, env=variables)
    assert "may reach only loopback, but outward is up here" in ended.stderr
    assert not (tmp_path / "started").exists()


@pytest.fixture
def worker(lab):
    lab.load("healthy", "4.6", nodes={"worker": 1})
    return BenchNode(lab, lab.machines["worker-0"])


def process_of(machine):
    """The daemon's folder in /proc."""

    def is_it(folder):
        try:
            program, root = (folder / "cmdline").read_bytes().split(b"\0")[0], (folder / "root").readlink()
        except OSError:
            return False
        return program.endswith(b"bin/machine-config-daemon") and root == machine.host.folder / "host"

    (found,) = filter(is_it, Path("/proc").glob("[0-9]*"))
    return found


def delete_pod(node):
    pod = node.pod
    node.lab.api.request("DELETE", f"/api/v1/namespaces/{MCO_NAMESPACE}/pods/{name_of(pod)}")
    return pod["metadata"]["uid"]


@real_daemon
def test_the_daemon_can_write_only_to_its_own_node(lab, worker):
    process = process_of(worker.machine)
    for namespace in ("user", "mnt", "pid", "uts", "ipc"):
        assert (process / "ns" / namespace).readlink() != Path("/proc/self/ns", namespace).readlink()
    assert (process / "ns/net").readlink() == Path("/proc/self/ns/net").readlink()
    mounts = [line.split() for line in (process / "mountinfo").read_text().splitlines()]
    assert {mount[4] for mount in mounts if "rw" in mount[5].split(",")} == {"/", "/dev/lab"}
    assert (process / "root").samefile(worker.machine.root)
    assert (process / "root/dev/lab").samefile(lab.folder / "access/spool")

    lab.load("healthy", "4.6", nodes={})
    assert not process.exists()


@real_daemon
def test_it_notices_drift_and_the_host_is_in_reach(lab, worker):
    machine, path = worker.machine, kubelet_files.KUBELET_CONF
    good = machine.disk.read(path)
    assert worker.ssh("sudo -n systemctl is-enabled kubelet.service").stdout == "enabled\n"
    assert execute(worker, "chroot", "/rootfs", "cat", path)[0] == good.decode()
    assert machine.host_calls == [["systemctl", "is-enabled", "kubelet.service"]]

    machine.disk.write(path, good + b"\n")
    machine.restart_daemon()
    lab.settle()
    assert worker["state"] == "Degraded" and path in worker["reason"]
    assert any(path in line for line in machine.daemon.lines)

    machine.faults.retries_paused = True
    lab.wait_for(lambda: "\nState:\tT" in (process_of(machine) / "status").read_text())
    machine.disk.write(path, good)
    machine.faults.retries_paused = False
    lab.settle()
    assert not lab.problems() and lab.reboots() == {"worker-0": 0} and not lab.writes()


@real_daemon
def test_a_deleted_pod_gets_sigterm_and_after_the_grace_period_sigkill(lab, worker):
    machine, timing = worker.machine, lab.machines.timing
    timing.sigkill, idle = 600, machine.daemon
    delete_pod(worker)
    lab.settle()
    assert idle.status == 0 and machine.daemon is not idle

    machine.faults.update_hangs, updating = True, machine.daemon
    lab.api.create(manifests.machine_config("50-motd", "worker", {"/etc/motd": "Welcome\n"}))
    lab.wait_for(lambda: machine.disk.current_config().content("/etc/motd"))
    uid = delete_pod(worker)
    lab.wait_for(lambda: any("Got SIGTERM, but actively updating" in line for line in updating.lines))
    assert machine.daemon_pod == uid and not updating.exited

    timing.sigkill = 0
    lab.wait_for(lambda: machine.daemon_pod != uid)
    assert updating.status in (-signal.SIGKILL, 1) and lab.reboots() == {"worker-0": 0}


@real_controller
def test_another_release_is_unsupported(lab):
    with pytest.raises(Unsupported, match=f"runs the real {lab.controller.minor} controller"):
        lab.load("healthy", "4.15" if lab.controller.minor != "4.15" else "4.16")


@real_controller
def test_it_rolls_out_a_change_and_an_upgrade(lab):
    lab.load("healthy", "4.6", nodes={"worker": 2})
    lab.api.create(manifests.kubelet_config("max-pods", "worker", {"maxPods": 300}))
    lab.wait_for(lambda: sum(lab.reboots().values()) == 2 and not lab.problems(), timeout=600)
    assert b"300" in lab.machines["worker-1"].disk.read(kubelet_files.KUBELET_CONF)

    lab.restart_controller()
    lab.settle()
    assert "Version:" in lab.controller.log()
    assert lab.reboots() == {"worker-0": 1, "worker-1": 1}
    assert lab.machines.updates() == lab.reboots() and not lab.machines.undrained_reboots()

    old_hash = lab.release.controller_hash
    lab.upgrade()
    lab.wait_for(lambda: sum(lab.reboots().values()) == 4 and not lab.problems(), timeout=600)
    assert generated_by(lab.target("worker")) == lab.release.controller_hash != old_hash


@real_controller
def test_the_stand_in_writes_the_same_files(lab):
    if lab.controller.minor != lab.controller.flavour:
        pytest.skip("the stand-ins copy 4.6 and 4.20")
    lab.load("healthy", "4.6", nodes={})
    settings = {
        "maxPods": 0,
        "rotateCertificates": False,
        "serializeImagePulls": True,
        "imageMinimumGCAge": "90s",
        "cpuManagerReconcilePeriod": "1h",
        "evictionHard": {"memory.available": "500Mi"},
        "systemReserved": {"memory": "2Gi", "pid": "100"},
        "noSuchField": 1,
    }
    extras = {"logLevel": 4, "tlsSecurityProfile": {"type": "Modern", "modern": {}}} if lab.release.is_new else {}
    kubelet = lab.api.create(manifests.kubelet_config("many", "worker", settings, **extras))
    runtime = lab.api.create(manifests.runtime_config("many", "worker", {"pidsLimit": 2048, "logSizeMax": "10k"}))
    rule = {"source": "registry.example.com/app", "mirrors": ["mirror.example.com/app"]}
    lab.api.create(new("ImageContentSourcePolicy", "mirror", spec={"repositoryDigestMirrors": [rule]}))
    sources = {
        "blockedRegistries": ["quay.io", "docker.io"],
        "insecureRegistries": ["mirror.example.com", "*.a.example"],
    }
    lab.api.patch("Image", "cluster", {"spec": {"registrySources": sources}})
    lab.settle()

    mirror = registry_files.Mirror(rule["source"], rule["mirrors"][0], "digest-only", False)
    expected = {
        "kubelet": kubelet_files.files(kubelet["spec"], lab.release),
        "containerruntime": runtime_files.files(runtime["spec"], lab.release),
        "registries": registry_files.files(sources, [mirror], lab.release),
    }
    written = {name_of(config): files_of(config) for config in lab.api.list("MachineConfig")}
    real = {
        path: parsed(path, text) for what in expected for path, text in written[f"99-worker-generated-{what}"].items()
    }
    assert {path: parsed(path, text) for files in expected.values() for path, text in files.items()} == real
