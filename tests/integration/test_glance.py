"""The quick read that diagnoses use, which takes bulky lists from the API server's cache."""

from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.api import Api
from plugins.module_utils._sources.live import read_cluster, read_cluster_cached


class Lagging(Api):
    """Its cache has seen no rendered config yet."""

    def items(self, kind, *arguments, **query):
        found = super().items(kind, *arguments, **query)
        lags = kind == kinds.MACHINE_CONFIG and "resourceVersion" in query
        return [item for item in found if not (lags and item["metadata"]["name"].startswith("rendered-"))]


def test_it_sees_what_a_consistent_read_does_even_when_the_cache_lags(lab):
    def contents(snapshot):
        return {ref: item.spec for ref, item in snapshot.objects.items()}, snapshot.complete

    lab.load("three_kubelet_configs", "4.6", nodes={"master": 1, "worker": 1})
    options = {"kubeconfig": str(lab.tier_kubeconfigs["diagnose"])}
    with Api(options) as api, Lagging(options) as lagging:
        consistent = contents(read_cluster(api))
        assert not any("resourceVersion=" in request.uri for request in lab.requests())
        assert contents(read_cluster_cached(api)) == contents(read_cluster_cached(lagging)) == consistent
