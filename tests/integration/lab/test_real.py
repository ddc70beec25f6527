"""Runs only when the MCO_LAB_* variables name upstream's controller."""

import pytest

from tests.integration.lab.timeline import parsed
from tests.lab import manifests
from tests.lab.controller import kubelet_files, registry_files, runtime_files
from tests.lab.controller.ignition import files_of
from tests.lab.objects import generated_by, name_of, new
from tests.lab.real import Upstream

pytestmark = pytest.mark.skipif(not Upstream.from_environment(), reason="no real controller is configured")


def test_it_rolls_out_a_change_and_an_upgrade(lab):
    lab.load(nodes={"worker": 2})
    lab.api.create(manifests.kubelet_config("max-pods", "worker", {"maxPods": 300}))
    lab.wait_for(lambda: sum(lab.reboots().values()) == 2 and not lab.problems())
    assert b"300" in lab.machines["worker-1"].disk.read(kubelet_files.KUBELET_CONF)

    lab.restart_controller()
    lab.settle()
    assert "Version:" in lab.controller.log()
    assert lab.reboots() == {"worker-0": 1, "worker-1": 1}

    old_hash = lab.release.controller_hash
    lab.upgrade()
    lab.wait_for(lambda: sum(lab.reboots().values()) == 4 and not lab.problems(), timeout=600)
    assert generated_by(lab.target("worker")) == lab.release.controller_hash != old_hash


def test_the_stand_in_writes_the_same_files(lab):
    lab.load(nodes={})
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
