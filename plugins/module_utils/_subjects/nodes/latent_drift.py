"""Findings from reading the hosts: drift that no daemon has reported yet."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity
from ..._diagnosis.node_findings import config_refs, names, node_finding
from ..._kube import kinds
from ..._mco.daemon import drift
from ..._mco.daemon.drift import Drift, Inspection
from ..._mco.nodes import Node
from ..._mco.snapshot import Snapshot
from .disk_rules import NODE_CONFIG_DRIFT
from .os_rules import NODE_OS_MISMATCH

_MOST_LINES = 10
_DEGRADES = "the node degrades when its daemon next validates the disk: at a restart, or before an update"
_UNNOTICED = "the node differs from its config, though its daemon does not check this"
_RESTORE = "The module restore_node_files puts that right with no reboot. To keep an edit, put it into a MachineConfig."
# By kind, where it differs from that of a file: the impact, and the advice.
_OUTLOOK = {
    drift.FORCE: ("the daemon's next restart or update becomes a reboot", "The module restore_node_files removes it."),
    drift.OS_IMAGE: (_DEGRADES, "The module repair_node_os makes the daemon repeat the OS update, with one reboot."),
    drift.KERNEL_ARGUMENT: (_DEGRADES, "Drain the node, run `rpm-ostree kargs --append` on it, and reboot it."),
    drift.LEFT_OVER: (
        "the node differs from the rest of its pool, and no update will remove the file",
        "The module restore_node_files backs it up and removes it, or brings back the OS's version, with no reboot.",
    ),
    drift.RECORD: (_DEGRADES, "Copy the file from a node of the same pool that is on the same config."),
}


def with_latent_drift(snapshot: Snapshot, found: Sequence[Finding], inspections: Sequence[Inspection]) -> list[Finding]:
    """Adds what the hosts show to the findings.

    A node that has a finding on its disk already only adds evidence to it. The others' drift is a warning.
    """
    known = [
        finding for finding in found if finding.rule in (NODE_CONFIG_DRIFT, NODE_OS_MISMATCH) or finding.bad_configs
    ]
    reported = {name for finding in known for name in finding.names(kinds.NODE.name)}
    latent = [item for item in inspections if item.node.name not in reported]
    return [
        *(_with_evidence(finding, inspections) if finding in known else finding for finding in found),
        *_findings(snapshot, latent),
    ]


def latent_key(name: str) -> str:
    """The key of the finding for drift that only the disk shows."""
    return f"on-disk:{name}"


def is_ignored(options: Options, path: str) -> bool:
    """Whether the operator ignores the drift of this path."""
    return any(f"{NODE_CONFIG_DRIFT}:{key}" in options.ignore for key in (path, latent_key(path)))


def _with_evidence(finding: Finding, inspections: Sequence[Inspection]) -> Finding:
    named = [item for item in inspections if item.node.ref in finding.objects]
    lines = [f"on {item.node.name}, {difference}" for item in named for difference in item.drift]
    return replace(finding, evidence=(*finding.evidence, *lines[:_MOST_LINES]))


def _findings(snapshot: Snapshot, inspections: Sequence[Inspection]) -> Iterator[Finding]:
    groups: dict[tuple[str, str], dict[str, tuple[Node, str, list[Drift]]]] = {}
    for item in inspections:
        for difference in item.drift:
            members = groups.setdefault((difference.kind, difference.name), {})
            members.setdefault(item.node.name, (item.node, item.config.name, []))[2].append(difference)
    for (kind, name), members in sorted(groups.items()):
        nodes = [member[0] for member in members.values()]
        problems = dict.fromkeys(difference.problem for member in members.values() for difference in member[2])
        lines = [f"on {node}, {difference}" for node, member in members.items() for difference in member[2]]
        impact, advice = _OUTLOOK.get(kind, (_DEGRADES, _RESTORE))
        validated = any(difference.validated for member in members.values() for difference in member[2])
        yield node_finding(
            snapshot,
            NODE_OS_MISMATCH if kind == drift.OS_IMAGE else NODE_CONFIG_DRIFT,
            "on-disk" if kind == drift.OS_IMAGE else latent_key(name),
            nodes,
            related=config_refs(member[1] for member in members.values()),
            severity=Severity.WARNING,
            summary=f"{name} on {names(nodes)}: {listing(problems)}",
            evidence=lines[:_MOST_LINES],
            impact=_UNNOTICED if impact == _DEGRADES and not validated else impact,
            advice=advice,
            since=None,
        )
