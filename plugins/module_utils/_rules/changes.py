"""What a change brings: which findings are new, and mistakes that show only in a manifest."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from .._model.custom_configs import CustomConfig
from .._model.kubelet_checks import unworkable_reason
from .._model.machine_configs import KUBELET, ROLE_LABEL, MachineConfig
from .._model.objects import Ref
from .._model.ownership import pools_of
from .._model.pools import Pool
from .._model.registries import fatal_registry_files
from .._model.rendering import is_template, missing_inputs, sources_of
from .._model.settings import stated
from .._model.snapshot import Snapshot
from .._model.text import listing
from .._model.validation import invalid_reason, unreconcilable_changes, unwritable_changes
from .custom_configs import FAILED
from .findings import CRITICAL, INFO, WARNING, Finding
from .machine_configs import RULE
from .node_states import is_fatal
from .unknown_fields import unknown_fields

_SEVERITIES = (INFO, WARNING, CRITICAL)
# These have one finding for an object, whatever is wrong with it.
_FAULT_IN_SUMMARY = ("registry_entry_invalid", "registry_policy_blocks_release", FAILED, RULE)

_ONE_PER_POOL = "Add the settings to the object that the pool already has: several on one pool do not merge."
# The rules' own advice is for a cluster that already has the fault.
_ADVICE = {
    "registry_sources_conflict": "Keep one list. A patch removes the other by setting it to null.",
    "registry_entry_invalid": "Correct or remove the entry. If it comes from a variable, check that it is set.",
    "registry_policy_blocks_release": "Change the list so that it lets these in.",
    "kubelet_config_conflict": _ONE_PER_POOL,
    "runtime_config_conflict": _ONE_PER_POOL,
    "generated_config_orphaned": "Leave the existing object on its pool, and give the other pool one with a new name.",
    "generated_config_missing": "Run remediate before this change, so that a deletion takes only its own config along.",
    "rendered_config_missing": "Move the nodes to another pool and let them finish before their config is deleted.",
    "daemon_proxy_stale": "This release never removes the variables. Run clean_daemon_env right after the change.",
}


def for_its_author(finding: Finding) -> Finding:
    """A new finding, with advice on the change and not on a repair."""
    general = "Correct the change before it is applied." if "remediate" in finding.advice else finding.advice
    return replace(finding, advice=_ADVICE.get(finding.rule, general), do_not="", since=None)


def is_new(finding: Finding, earlier: Iterable[Finding], changed: Collection[Ref]) -> bool:
    """Whether the change brings this finding, or makes it worse: a third KubeletConfig on a pool is not old news."""
    return not any(_covers(old, finding, changed) for old in earlier if old.id == finding.id)


def _covers(old: Finding, new: Finding, changed: Collection[Ref]) -> bool:
    if _SEVERITIES.index(new.severity) > _SEVERITIES.index(old.severity):
        return False
    if any(ref in changed and ref not in old.objects for ref in new.objects):
        return False
    edited = new.rule in _FAULT_IN_SUMMARY and any(ref in changed for ref in new.objects)
    return not (edited and _words(new.summary) - _words(old.summary))


def _words(summary: str) -> Counter[str]:
    """Without positions in a list, which shift when another entry is corrected."""
    return Counter(re.findall(r"\w+", re.sub(r"\[\d+\]", "", summary)))


def manifest_findings(before: Snapshot, predicted: Snapshot, changed: Iterable[Ref]) -> Iterator[Finding]:
    """A cluster may hold an idle MachineConfig for years, but nobody applies one on purpose."""
    for item in filter(None, map(predicted.objects.get, changed)):
        yield from unknown_fields(before, item)
        if isinstance(item, MachineConfig) and not item.rendered:
            yield from _idle_config(predicted, item)
            yield from _refused_on_its_own(before, item)
            yield from _stops_crio(predicted, item)
        elif isinstance(item, CustomConfig) and item.subject == KUBELET and not item.failed:
            yield from _stops_kubelet(predicted, item)
        elif isinstance(item, Pool):
            yield from _pool_without_base(predicted, item)


def _idle_config(snapshot: Snapshot, config: MachineConfig) -> Iterator[Finding]:
    if not any(pool.consumes(config) for pool in snapshot.pools.values()):
        role, invalid = config.labels.get(ROLE_LABEL), invalid_reason(config, snapshot.release)
        yield Finding(
            rule=RULE,
            key=f"{config.name}:unselected",
            severity=WARNING,
            objects=(config.ref,),
            summary=f"no pool selects MachineConfig {config.name}, so it reaches no node",
            evidence=(f"its role label is {role}" if role else "it has no role label", *filter(None, [invalid])),
            advice=f"Set the label {ROLE_LABEL} to a role that a pool selects ({listing(snapshot.pools, 8)}).",
        )


def _refused_on_its_own(before: Snapshot, config: MachineConfig) -> Iterator[Finding]:
    """Where a dump lacks the other sources, a new one is judged by what it adds."""
    pools = [pool for pool in before.pools.values() if pool.consumes(config) and missing_inputs(before, pool)]
    if not pools or any(config.name in pool.target_sources for pool in pools):
        return
    nothing = MachineConfig({"spec": {"config": {}}})
    refused = [*unreconcilable_changes(nothing, config, before.release), *unwritable_changes(nothing, config, None)]
    if refused:
        yield Finding(
            rule=RULE,
            key=f"{config.name}:refused",
            severity=CRITICAL,
            objects=(config.ref, *(pool.ref for pool in pools)),
            summary=f"MachineConfig {config.name} cannot be applied to a running node: {refused[0][1]}",
            advice="Leave that part out. Only reprovisioning changes disks, FIPS or users other than core.",
            pools=tuple(pool.name for pool in pools),
        )


def _stops_crio(snapshot: Snapshot, config: MachineConfig) -> Iterator[Finding]:
    pools = [pool for pool in snapshot.pools.values() if pool.consumes(config) and is_fatal(snapshot, pool.target)]
    files = [posixpath.basename(path) for path in fatal_registry_files(config)]
    if pools and files:
        yield Finding(
            rule=RULE,
            key=f"{config.name}:registries",
            severity=CRITICAL,
            objects=(config.ref, *(pool.ref for pool in pools)),
            summary=f"CRI-O cannot start with the {listing(files)} of MachineConfig {config.name}",
            advice="Give every registry and mirror a location, without a scheme. A search registry is a bare host.",
            pools=tuple(pool.name for pool in pools),
        )


def _stops_kubelet(snapshot: Snapshot, owner: CustomConfig) -> Iterator[Finding]:
    reason = unworkable_reason(stated(owner.settings))
    if reason:
        yield Finding(
            rule=FAILED,
            key=f"{owner.name}:kubelet",
            severity=CRITICAL,
            objects=(owner.ref,),
            summary=f"the kubelet cannot start with {owner.ref}: {reason}",
            impact="the controller renders it, and the first node of each pool stays NotReady",
            advice="Correct the setting. One that is left out has the kubelet's default.",
            pools=tuple(pool.name for pool in pools_of(snapshot, owner)),
        )


def _pool_without_base(snapshot: Snapshot, pool: Pool) -> Iterator[Finding]:
    sources = sources_of(snapshot, pool)
    if sources and not any(map(is_template, sources)) and any(map(is_template, snapshot.source_configs)):
        yield Finding(
            rule=RULE,
            key=f"pool-{pool.name}:base",
            severity=CRITICAL,
            objects=(pool.ref,),
            summary=f"pool {pool.name} selects none of the base MachineConfigs, so its nodes would lose the kubelet",
            evidence=(f"it selects only {listing(source.name for source in sources)}",),
            advice="Add the role worker to its machineConfigSelector.",
            pools=(pool.name,),
            bad_configs=(pool.target,),
        )
