"""MachineHealthChecks that would delete a node for rebooting. They know nothing of the MCO."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator

from ..._base.options import Options
from ..._base.text import duration
from ..._diagnosis.findings import Finding, Severity
from ..._diagnosis.node_findings import names, names_that, node_finding
from ..._diagnosis.rule import Rule, context_of
from ..._kube import kinds
from ..._kube.objects import KubeObject, dig, dig_list, dig_text
from ..._kube.selectors import is_empty, selects
from ..._mco.daemon.disruption import REBOOT, disruption
from ..._mco.daemon.progress import changed_at, older_than
from ..._mco.nodes import Node
from ..._mco.snapshot import Snapshot

MACHINE_HEALTH_CHECK_ACTIVE = "machine_health_check_active"

_PAUSED = "cluster.x-k8s.io/paused"
# A reboot into a new OS can take this long, above all on bare metal.
_SLOW_REBOOT_SECONDS = 600
_SECONDS = {"h": 3600, "m": 60, "s": 1}


def machine_health_check_active(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    # A managed service owns its checks, and pauses them for its own upgrades.
    checks = [] if snapshot.managed_service else snapshot.all(kinds.HEALTH_CHECK)
    rebooting = [node for node in snapshot.nodes.values() if checks and node.machine and _will_reboot(snapshot, node)]
    for check in checks:
        patience = _patience(check)
        if patience is None or _PAUSED in check.annotations or dig_text(check.spec, "maxUnhealthy") in ("0", "0%"):
            continue
        covered = [node for node in rebooting if _covers(snapshot, check, node)]
        late = [
            node for node in covered if not node.ready and older_than(snapshot, changed_at(node, "Ready"), patience / 2)
        ]
        if late or (covered and patience <= _SLOW_REBOOT_SECONDS):
            name = shlex.join(["-n", check.ref.namespace, check.name])
            yield node_finding(
                snapshot,
                MACHINE_HEALTH_CHECK_ACTIVE,
                check.name,
                late or covered,
                culprits=[check.ref],
                severity=Severity.WARNING,
                summary=f"{check.ref} deletes a machine that is NotReady for {duration(patience)}, "
                f"and this rollout reboots {names(covered)}",
                evidence=[f"{names_that(late, 'has', 'have')} been down for over half of that time" if late else ""],
                impact="a slow reboot loses the machine, with all that is on its disks",
                advice=f"Pause it for the rollout: `oc annotate machinehealthcheck {name} {_PAUSED}=`. Afterwards, the "
                f"same command with `{_PAUSED}-` resumes it.",
                since=None,
            )


def _will_reboot(snapshot: Snapshot, node: Node) -> bool:
    pool = snapshot.pool_of(node)
    goal = node.desired if node.updating or not pool or pool.paused else pool.target
    return (
        bool(node.current and goal)
        and node.current != goal
        and disruption(snapshot, node.current, goal).action == REBOOT
    )


def _patience(check: KubeObject) -> float | None:
    """After how many seconds it acts on a node that is down. None if it watches other conditions only."""
    timeouts = [
        sum(
            float(number) * _SECONDS[unit]
            for number, unit in re.findall(r"(\d+(?:\.\d+)?)(h|m(?!s)|s)", dig_text(item, "timeout"))
        )
        for item in dig_list(check.spec, "unhealthyConditions")
        if dig(item, "type") == "Ready" and dig(item, "status") in ("False", "Unknown")
    ]
    return min(timeouts, default=None)


def _covers(snapshot: Snapshot, check: KubeObject, node: Node) -> bool:
    machine = snapshot.objects.get(node.machine) if node.machine else None
    selector = check.spec.get("selector")
    if machine or is_empty(selector):
        return is_empty(selector) or selects(selector, machine.labels if machine else {})
    # Without the Machine, its name tells its MachineSet, and the node's labels tell its role.
    told = {
        "machineset": node.machine.name.rpartition("-")[0] if node.machine else "",
        **dict.fromkeys(("machine-role", "machine-type"), "master" if node.control_plane else "worker"),
    }
    labels = {f"machine.openshift.io/cluster-api-{key}": value for key, value in told.items()}
    cluster = "machine.openshift.io/cluster-api-cluster"
    return selects(selector, {**labels, cluster: dig_text(selector, "matchLabels", cluster)})


def _machines_unread(snapshot: Snapshot, options: Options) -> Iterable[str]:
    watching = any(_patience(check) is not None for check in snapshot.all(kinds.HEALTH_CHECK))
    return context_of(kinds.MACHINE, in_dumps=True)(snapshot, options) if watching else ()


RULES = (
    Rule(
        MACHINE_HEALTH_CHECK_ACTIVE,
        machine_health_check_active,
        gaps=[context_of(kinds.HEALTH_CHECK), _machines_unread],
    ),
)
