"""How the controller's handling of a KubeletConfig differs between releases."""

import json

import pytest

from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.generators.kubelet_checks import invalid_reason
from plugins.module_utils._mco.generators.kubelet_files import KUBELET_CONF, pool_refusal, write
from plugins.module_utils._mco.generators.settings import stated
from tests.unit.builders import cluster_version, machine_config, obj, snapshot

SLICE = "/system.slice"
MASTER = {"systemCgroups": SLICE, "tlsMinVersion": "VersionTLS12", "tlsCipherSuites": ["A"]}
WORKER = {**MASTER, "systemReservedCgroup": SLICE, "enforceNodeAllocatable": ["pods", "system-reserved-compressible"]}


def cluster(version, *objects, **defaults):
    templates = [
        machine_config(f"01-{role}-kubelet", role, {KUBELET_CONF: json.dumps({**conf, **defaults})})
        for role, conf in (("master", MASTER), ("worker", WORKER))
    ]
    return snapshot(cluster_version(version), *templates, *objects)


def written(state, **spec):
    return json.loads(write(state, "worker", stated(spec))[KUBELET_CONF])


@pytest.mark.parametrize(
    ("spec", "refusing"),
    [
        ({"kubeletConfig": {"failSwapOn": False}}, ["4.21.3", "4.22.1", "5.0.0"]),
        ({"kubeletConfig": {"memorySwap": {"swapBehavior": "LimitedSwap"}}}, ["4.21.3", "4.22.1", "5.0.0"]),
        ({"logLevel": 0}, ["4.20.2", "4.21.3"]),
    ],
)
def test_refusals_by_release(spec, refusing):
    versions = ("4.20.2", "4.21.3", "4.22.1", "5.0.0")
    assert [version for version in versions if invalid_reason(cluster(version), stated(spec))] == refusing


@pytest.mark.parametrize(
    ("settings", "refusing"),
    [
        ({"maxPods": 100}, []),
        ({"systemReservedCgroup": "/a.slice"}, ["master", "worker"]),
        ({"systemReservedCgroup": "/a.slice", "systemCgroups": "/a.slice"}, []),
        ({"systemCgroups": "/a.slice"}, ["worker"]),
        ({"systemCgroups": "/a.slice", "enforceNodeAllocatable": ["pods"]}, []),
        ({"systemReservedCgroup": "/a.slice", "reservedSystemCPUs": "0"}, []),
        ({"systemReservedCgroup": "/a", "systemCgroups": "/b", "reservedSystemCPUs": "0"}, ["master", "worker"]),
    ],
)
def test_the_two_cgroups_must_match_from_4_22(settings, refusing):
    spec = stated({"kubeletConfig": settings})
    assert [pool for pool in ("master", "worker") if pool_refusal(cluster("4.22.1"), pool, spec)] == refusing
    assert pool_refusal(cluster("4.21.3"), "worker", spec) == ""


@pytest.mark.parametrize("settings", [{"reservedSystemCPUs": "0-1"}, {"enforceNodeAllocatable": ["pods"]}])
def test_a_reserved_cgroup_that_nothing_enforces_is_dropped(settings):
    conf = written(cluster("4.22.1"), kubeletConfig=settings)
    assert (conf.get("systemReservedCgroup"), conf["enforceNodeAllocatable"]) == (None, ["pods"])


def api_server(profile):
    return obj(kinds.API_SERVER, "cluster", {"tlsSecurityProfile": profile} if profile else {})


CUSTOM = {"type": "Custom", "custom": {"minTLSVersion": "VersionTLS12", "ciphers": ["A"]}}


@pytest.mark.parametrize(
    ("state", "profile", "changes"),
    [
        (cluster("4.20.2", api_server(None)), "Intermediate", False),
        (cluster("4.20.2", api_server(None)), "Old", True),
        (cluster("4.20.2", api_server(CUSTOM)), "Intermediate", True),
        (cluster("4.20.2", api_server({"type": "Old"}), tlsMinVersion="VersionTLS10"), "Intermediate", True),
        (cluster("4.20.2", api_server({"type": "Old"}), tlsMinVersion="VersionTLS10"), "Old", False),
        (cluster("4.20.2", tlsMinVersion="VersionTLS13"), "Intermediate", True),
        (cluster("4.16.2", api_server({"type": "Old"})), "Intermediate", False),
    ],
)
def test_the_default_tls_profile_is_the_api_servers_from_4_17(state, profile, changes):
    assert (written(state, tlsSecurityProfile={"type": profile}) != written(state)) is changes
