"""What has gone wrong since a rollout began."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from ..._diagnosis.findings import RUN_IN_PROGRESS, RUN_UNFINISHED, Diagnosis, Finding, Severity
from ..._kube import kinds
from ..._kube.objects import Ref
from ..._mco.daemon.drain import drain_requested
from ..._mco.daemon.messages import quote
from ..._mco.snapshot import Snapshot
from ..drains.rules import NODE_DRAIN_BLOCKED
from ..machines.health_check_rules import MACHINE_HEALTH_CHECK_ACTIVE
from ..pools.rules import POOL_PAUSED
from .steps import Progress, RollOut

# These report the rollout itself, or only that nodes are rebooting.
_OWN_RULES = (RUN_UNFINISHED, RUN_IN_PROGRESS, POOL_PAUSED, MACHINE_HEALTH_CHECK_ACTIVE)


class Trouble(NamedTuple):
    # It stays the same from one read to the next.
    key: str
    words: str
    # The id of the finding, and the objects that it names, where a rule has found it.
    finding: str = ""
    objects: tuple[Ref, ...] = ()
    # Whether the change may be at fault. Otherwise it is an obstacle, which taking the change back would not remove.
    blames_change: bool = True


def troubles_of(snapshot: Snapshot, diagnosis: Diagnosis, step: RollOut, progress: Progress) -> Iterator[Trouble]:
    """The findings that the cluster did not have before, causes first, and then what no rule reports at once."""
    if diagnosis.error:
        yield Trouble("unjudged", f"the cluster cannot be judged: {diagnosis.error}", blames_change=False)
    serious = [item for item in diagnosis.findings if item.severity != Severity.INFO and not item.ignored]
    new = {item.id: item for item in serious if item.id not in step.known and item.rule not in _OWN_RULES}
    carriers = progress.carriers(snapshot)
    for finding in new.values():
        if new.keys().isdisjoint(finding.caused_by):
            yield Trouble(finding.id, finding.summary, finding.id, finding.objects, _blames(finding, step, carriers))
    for node in filter(None, map(snapshot.nodes.get, carriers)):
        if node.degraded:
            words = f"{node.name} is {node.state}: {quote(node.reason, 200)}"
            yield Trouble(f"degraded {node.name}", words, objects=(node.ref,), blames_change=not drain_requested(node))
        elif node.name in progress.passed and not node.ready and not node.deleting:
            yield Trouble(f"down {node.name}", f"{node.name} has gone down since its update", objects=(node.ref,))


def is_failing(snapshot: Snapshot, diagnosis: Diagnosis, step: RollOut, progress: Progress) -> bool:
    """Whether a node on its way is in trouble. What bars the way forward must not keep the rollout from seeing that."""
    on_trial = progress.moved.keys() - set(progress.passed)
    return bool(on_trial) and any(item.blames_change for item in troubles_of(snapshot, diagnosis, step, progress))


def _blames(finding: Finding, step: RollOut, carriers: Collection[str]) -> bool:
    """Not for a blocked drain, for nodes that do not have the change, or for a warning about something else."""
    nodes = finding.names(kinds.NODE.name)
    if finding.rule == NODE_DRAIN_BLOCKED:
        return False
    if any(name in carriers for name in nodes) or any(str(ref) in step.objects for ref in finding.objects):
        return True
    return not nodes and finding.severity == Severity.CRITICAL
