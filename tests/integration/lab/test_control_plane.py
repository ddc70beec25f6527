import contextlib
import json
import ssl
import time

import pytest

from unstick_mco_lab import manifests
from unstick_mco_lab.api import Api, ApiError
from unstick_mco_lab.kinds import KINDS, MCO_NAMESPACE
from unstick_mco_lab.objects import condition, new, timestamp


def client(lab, user):
    return contextlib.closing(Api(lab.plane.server, lab.plane.tokens[user], lab.plane.ca_file))


def status_of(call, *arguments):
    with pytest.raises(ApiError) as refused:
        call(*arguments)
    return refused.value.status


def test_only_the_products_writes_since_the_mark_are_listed(lab):
    lab.load("healthy", "4.6", nodes={})
    with client(lab, "operator") as product, client(lab, "nobody") as nobody:
        product.patch("MachineConfigPool", "master", {"spec": {"paused": True}})
        lab.mark()
        lab.api.patch("MachineConfigPool", "master", {"spec": {"paused": False}})
        product.list("Node")
        product.request("DELETE", KINDS["MachineConfigPool"].path("worker") + "?dryRun=All")
        product.patch("MachineConfigPool", "worker", {"spec": {"paused": True}})
        assert status_of(nobody.delete, "MachineConfigPool", "worker") == 403
    assert [request.verb for request in lab.requests()] == ["list", "delete", "patch", "delete"]
    assert [(write.user, write.verb, write.resource, write.name) for write in lab.writes()] == [
        ("operator", "patch", "machineconfigpools", "worker"),
        ("nobody", "delete", "machineconfigpools", "worker"),
    ]


def test_a_client_certificate_logs_in(lab):
    config = json.loads(lab.kubeconfig_for("nobody", certificate=True).read_text())
    assert set(config["users"][0]["user"]) == {"client-certificate-data", "client-key-data"}
    tls = ssl.create_default_context(cafile=lab.plane.ca_file)
    tls.load_cert_chain(lab.plane.folder / "nobody.crt", lab.plane.folder / "nobody.key")
    with contextlib.closing(lab.api.connect()) as connection:
        connection._context = tls
        connection.request("GET", "/api/v1/nodes")
        assert 'User "nobody" cannot list' in json.load(connection.getresponse())["message"]


def test_loading_wipes_what_the_last_test_left(lab):
    lab.load("three_kubelet_configs", "4.6", nodes={"worker": 1})
    leftovers = [("Secret", "journal"), ("Lease", "lock"), ("ConfigMap", "notes")]
    for kind, name in leftovers:
        lab.api.create(new(kind, name, MCO_NAMESPACE))
    lab.load("healthy", "4.6", nodes={})
    assert [lab.api.get(kind, name, MCO_NAMESPACE) for kind, name in leftovers] == [None] * 3
    assert lab.api.list("KubeletConfig") == lab.api.list("Node") == []


def test_ageing_moves_every_time_and_renders_nothing(lab):
    lab.load("unrendered_kubelet_config", "4.6", nodes={"worker": 1})
    before = lab.target("worker")["metadata"]
    lab.age(86400)
    lab.settle()
    yesterday = timestamp(time.time() - 86400)
    assert lab.target("worker")["metadata"]["uid"] == before["uid"]
    assert lab.target("worker")["metadata"]["creationTimestamp"] <= yesterday < before["creationTimestamp"]
    assert condition(lab.api.get("MachineConfigPool", "worker"), "Updated")["lastTransitionTime"] <= yesterday


def test_the_new_api_refuses_both_lists_but_keeps_a_stored_pair(lab):
    lab.load("both_registry_lists", "4.20", nodes={})

    def write(blocked):
        return lab.api.patch("Image", "cluster", {"spec": {"registrySources": {"blockedRegistries": blocked}}})

    lab.api.patch("Image", "cluster", {"metadata": {"labels": {"team": "a"}}})
    assert status_of(write, []) == 422
    assert write(None)["spec"]["registrySources"] == {"allowedRegistries": ["quay.io"]}


def test_a_dump_has_the_layout_of_a_must_gather(lab, tmp_path):
    lab.load("both_registry_lists", "4.6", nodes={"master": 1})
    lab.api.create(manifests.machine_config("50-motd", "worker"))
    root = lab.dump(tmp_path) / "must-gather"
    assert (root / "cluster-scoped-resources/machineconfiguration.openshift.io/machineconfigs/50-motd.yaml").exists()
    assert (root / "cluster-scoped-resources/core/nodes/master-0.yaml").exists()
    assert "machine-config-daemon" in (root / "namespaces" / MCO_NAMESPACE / "apps/daemonsets.yaml").read_text()
    (log,) = root.glob("namespaces/*/pods/machine-config-controller-*/*/*/logs/current.log")
    assert "only one of AllowedRegistries or BlockedRegistries" in log.read_text()
