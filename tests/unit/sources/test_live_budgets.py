"""Up to 4.7 the API server has PodDisruptionBudgets only in policy/v1beta1."""

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.api import ApiError
from plugins.module_utils._sources.live import read_cluster
from tests.unit.builders import NOW
from tests.unit.diagnosis.clusters import app_pod, budget, cluster, draining, only, rolling
from tests.unit.product import diagnose


class OldApi:
    server = "https://127.0.0.1:6443"
    objects = cluster(rolling(), draining(), app_pod(), budget(), version="4.6.40")

    def items(self, kind, namespace="", metadata_only=False, trim=None, **selectors):
        if kind.api_version == "policy/v1":
            raise ApiError("not found", 404)
        found = [item for item in self.objects.all(kind) if namespace in ("", item.ref.namespace)]
        return [{**item.raw, "apiVersion": kind.api_version} for item in found]

    def get(self, path):
        return None

    def now(self):
        return NOW


def test_the_blocker_of_a_drain_is_found_without_policy_v1():
    snapshot = read_cluster(OldApi())
    assert kinds.DISRUPTION_BUDGET in snapshot.complete
    assert only(diagnose(snapshot, Options()), "node_drain_blocked").names("PodDisruptionBudget") == ["db"]
