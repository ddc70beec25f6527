"""Kinds that a server has in an earlier version or not at all, and kinds that an account may not read."""

import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.api import ApiError
from plugins.module_utils._sources.live import read_cluster, read_whole_cluster
from tests.unit.builders import NOW, obj
from tests.unit.diagnosis.clusters import app_pod, budget, cluster, draining, only, rolling
from tests.unit.product import diagnose


class Server:
    server = "https://127.0.0.1:6443"

    def __init__(self, objects, earlier=(), absent=(), forbidden=()):
        self.objects, self.forbidden, self.asked = objects, {kind.name for kind in forbidden}, []
        self.served = [kind.variants[kind in earlier] for kind in kinds.SNAPSHOT_KINDS if kind not in absent]

    def items(self, kind, namespace="", metadata_only=False, trim=None, **selectors):
        self.asked.append(kind.name)
        if kind.name in self.forbidden:
            raise ApiError("forbidden", 403)
        if kind not in self.served:
            raise ApiError("not found", 404)
        found = [item for item in self.objects.all(kind) if namespace in ("", item.ref.namespace)]
        return [{**item.raw, "apiVersion": kind.api_version} for item in found]

    def get(self, path):
        resources = [{"name": kind.plural} for kind in self.served if path == f"/apis/{kind.api_version}"]
        return {"resources": resources} if resources else None

    def now(self):
        return NOW


def test_the_blocker_of_a_drain_is_found_without_policy_v1():
    objects = cluster(rolling(), draining(), app_pod(), budget(), version="4.6.40")
    snapshot = read_cluster(Server(objects, earlier=[kinds.DISRUPTION_BUDGET]))
    assert kinds.DISRUPTION_BUDGET in snapshot.complete
    assert only(diagnose(snapshot, Options()), "node_drain_blocked").names("PodDisruptionBudget") == ["db"]


@pytest.mark.parametrize("kind", [kinds.MACHINE_OS_CONFIG, kinds.OS_IMAGE_STREAM, kinds.CLUSTER_IMAGE_POLICY])
def test_a_preview_of_a_kind_is_read(kind):
    assert read_cluster(Server(cluster(obj(kind, "one")), earlier=[kind])).get(kind, "one")


def test_image_policies_of_every_namespace_are_read():
    policy = obj(kinds.IMAGE_POLICY, "signed")
    policy["metadata"]["namespace"] = "shop"
    assert read_cluster(Server(cluster(policy))).get(kinds.IMAGE_POLICY, "signed", "shop")


@pytest.mark.parametrize("kind", kinds.OPTIONAL_KINDS, ids=lambda kind: kind.name)
def test_a_forbidden_optional_kind_is_no_error_and_is_not_taken_for_empty(kind, monkeypatch):
    monkeypatch.setattr("plugins.module_utils._sources.live.is_called_for", lambda snapshot, kind: True)
    snapshot = read_whole_cluster(Server(cluster(), forbidden=[kind]))
    assert not snapshot.knows_all(kind)
    assert "rbac/diagnose.yml" in snapshot.why_incomplete(kind)


@pytest.mark.parametrize("forbidden", [(), kinds.OPTIONAL_KINDS])
def test_a_kind_that_the_server_lacks_has_no_objects_and_is_asked_for_once(forbidden):
    server = Server(cluster(), absent=kinds.POLICY_KINDS, forbidden=forbidden)
    first = read_whole_cluster(server)
    server.asked.clear()
    assert first.unserved == read_whole_cluster(server, previous=first).unserved == set(kinds.POLICY_KINDS)
    assert kinds.IMAGE_POLICY.name not in server.asked


def test_any_other_forbidden_kind_is_an_error():
    assert read_cluster(Server(cluster(), forbidden=[kinds.IMAGE])).error.status == 403
