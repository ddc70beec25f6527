"""Renders reports as a text file for the textfile collector of Prometheus' node exporter."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from ...module_utils._diagnosis.findings import Status
from ...module_utils._kube.objects import parse_time
from ...module_utils._reports.preflight import is_change
from ...module_utils._reports.report_types import Report

_HELP = {
    "check_timestamp_seconds": "When the cluster was last looked at.",
    "cluster_status": "1 for the status that the cluster has, and 0 for the others.",
    "findings": "The findings of a rule that are not ignored.",
    "pool_degraded": "Whether the pool says Degraded.",
    "pool_paused": "Whether the pool is paused.",
    "pool_updating": "Whether the pool says Updating.",
    "pool_nodes": "The nodes of the pool.",
    "pool_updated_nodes": "The nodes of the pool that have its target.",
    "pool_degraded_nodes": "The nodes of the pool that are Degraded.",
}

Sample = tuple[str, dict[str, str], int]


def render_metrics(clusters: Sequence[Report]) -> str:
    lines: dict[str, list[str]] = {name: [] for name in _HELP}
    for cluster in clusters:
        # Preflight reports on a cluster that does not exist, and that must raise no alert.
        common = {"cluster": cluster["cluster"], "subject": "change" if is_change(cluster) else "cluster"}
        for name, labels, value in _samples(cluster):
            pairs = ",".join(f'{key}="{_escaped(text)}"' for key, text in {**common, **labels}.items())
            lines[name].append(f"unstick_mco_{name}{{{pairs}}} {int(value)}\n")
    return "".join(
        f"# HELP unstick_mco_{name} {_HELP[name]}\n# TYPE unstick_mco_{name} gauge\n{''.join(samples)}"
        for name, samples in lines.items()
        if samples
    )


def _samples(cluster: Report) -> Iterator[Sample]:
    if observed := parse_time(cluster["observed_at"]):
        yield "check_timestamp_seconds", {}, int(observed.timestamp())
    yield from (("cluster_status", {"status": status.value}, cluster["status"] == status) for status in Status)
    counted = Counter((item["rule"], str(item["severity"])) for item in cluster["findings"] if not item["ignored"])
    yield from (
        ("findings", {"rule": rule, "severity": severity}, number) for (rule, severity), number in counted.items()
    )
    for pool in cluster["pools"]:
        values = {
            "degraded": pool["degraded"],
            "paused": pool["paused"],
            "updating": pool["updating"],
            "nodes": pool["machine_count"],
            "updated_nodes": pool["updated_machine_count"],
            "degraded_nodes": pool["degraded_machine_count"],
        }
        yield from ((f"pool_{name}", {"pool": pool["name"]}, value) for name, value in values.items())


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
