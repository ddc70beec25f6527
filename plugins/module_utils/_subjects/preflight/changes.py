"""What a change brings: which findings are new, and mistakes that show only in a manifest."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity
from ..._diagnosis.rule import Rule
from ..._kube import kinds
from ..._kube.objects import Ref
from ..._mco.custom_configs import CustomConfig
from ..._mco.daemon.disruption import REBOOT
from ..._mco.generators.ownership import pools_of
from ..._mco.machine_configs import KUBELET, ROLE_LABEL, MachineConfig
from ..._mco.render.host_limits import beyond_the_host
from ..._mco.render.impact import Impact
from ..._mco.render.reconciling import unreconcilable_changes
from ..._mco.render.render_errors import MAX_CONFIG_BYTES, stored_size
from ..._mco.render.rendering import missing_inputs
from ..._mco.render.validation import invalid_reason, unwritable_changes
from ..._mco.snapshot import Snapshot
from ..._mco.startup.fatal_causes import Case, fatal_cases, owner_faults
from ..._mco.topology import has_small_control_plane, rollout_quorum_risk
from ..machine_configs.fatal_rules import CONFIG_FATAL, fatal_finding
from ..machine_configs.invalid_rules import HOW_TO_SHRINK, MACHINE_CONFIG_INVALID
from .unknown_fields import unknown_fields, unknown_settings

CONTROL_PLANE_QUORUM_AT_RISK = "control_plane_quorum_at_risk"
MANIFEST_REFUSED = "manifest_refused"


_SAFE_SHARE = 0.9
_SEVERITIES = (Severity.INFO, Severity.WARNING, Severity.CRITICAL)


def for_its_author(finding: Finding, rules: Sequence[Rule]) -> Finding:
    """A new finding, with advice on the change and not on a repair."""
    advice = next((rule.advice_for_author for rule in rules if rule.id == finding.rule), "") or finding.advice
    # A pause only puts off what a fatal change does.
    severity = Severity.CRITICAL if finding.is_among([CONFIG_FATAL]) else finding.severity
    return replace(finding, advice=advice, severity=severity, do_not="", since=None)


def with_preflight_ids(findings: Sequence[Finding]) -> list[Finding]:
    """Gives fatal findings the ids that they have in preflight.

    Pipelines know some fatal changes by preflight's own ids, so there the alias and the id change places.
    """
    ids = {finding.id: finding.alias for finding in findings if finding.rule == CONFIG_FATAL and finding.alias}
    renamed = []
    for finding in findings:
        rule, _, key = ids.get(finding.id, finding.id).partition(":")
        alias = finding.id if finding.id in ids else finding.alias
        causes = tuple(ids.get(cause, cause) for cause in finding.caused_by)
        renamed.append(replace(finding, rule=rule, key=key, alias=alias, caused_by=causes))
    return renamed


def is_new(finding: Finding, earlier: Iterable[Finding], changed: Collection[Ref]) -> bool:
    """Whether the change brings this finding, or makes it worse: a third KubeletConfig on a pool is not old news."""
    return not any(_covers(old, finding, changed) for old in earlier if old.id == finding.id)


def _covers(old: Finding, new: Finding, changed: Collection[Ref]) -> bool:
    if _SEVERITIES.index(new.severity) > _SEVERITIES.index(old.severity):
        return False
    if any(ref in changed and ref not in old.objects for ref in new.objects):
        return False
    return not (new.faults - old.faults and any(ref in changed for ref in new.objects))


def manifest_findings(before: Snapshot, predicted: Snapshot, changed: Iterable[Ref]) -> Iterator[Finding]:
    """Finds the mistakes that count only in a manifest.

    A cluster may hold an idle MachineConfig for years, but nobody applies one on purpose.
    """
    for item in filter(None, map(predicted.objects.get, changed)):
        yield from unknown_fields(before, item)
        yield from unknown_settings(before, item)
        if isinstance(item, MachineConfig) and not item.rendered:
            yield from _idle_config(predicted, item)
            yield from _refused_on_its_own(before, item)
        elif isinstance(item, CustomConfig) and item.subject == KUBELET and not item.failed:
            yield from _stops_kubelet(predicted, item)


def size_findings(before: Snapshot, predicted: Snapshot, changed: Sequence[Ref]) -> Iterator[Finding]:
    """Finds a change that brings a rendered config close to etcd's limit. An upgrade's own files then cross it."""

    def size(snapshot: Snapshot, name: str) -> int:
        target = snapshot.body_of(snapshot.pools[name].target) if name in snapshot.pools else None
        return stored_size(target.spec) if target else 0

    sizes = {name: size(predicted, name) for name in predicted.pools}
    tight = [name for name in sizes if sizes[name] > max(size(before, name), MAX_CONFIG_BYTES * _SAFE_SHARE)]
    if tight and changed:
        culprit = max(
            changed, key=lambda ref: stored_size(predicted.objects[ref].spec) if ref in predicted.objects else 0
        )
        yield Finding(
            rule=MACHINE_CONFIG_INVALID,
            key=f"{culprit.name}:size",
            severity=Severity.WARNING,
            objects=(culprit, *(predicted.pools[name].ref for name in tight)),
            summary=f"with {culprit} the rendered config is nearly too large: {max(sizes.values()) // 1024} KiB, "
            f"and etcd stores at most {MAX_CONFIG_BYTES // 1024}",
            impact="the next change or upgrade may not be rendered",
            advice=HOW_TO_SHRINK,
            pools=tuple(tight),
        )


def refusal_finding(ref: Ref, why: str) -> Finding:
    """For an object that another operator, or the API, would turn down. That harms no node, so it is only a note."""
    return Finding(MANIFEST_REFUSED, str(ref), Severity.INFO, (ref,), f"{ref} would be refused: {why}", "Correct it.")


def quorum_findings(
    before: Snapshot, predicted: Snapshot, cost: Sequence[Impact], changed: Sequence[Ref]
) -> Iterator[Finding]:
    """Finds a rollout that could cost etcd its quorum.

    A control plane that is too small to spare a node loses its API in every rollout, by design.
    """
    rebooted = [name for entry in cost if entry.cost.action == REBOOT for name in entry.nodes]
    if has_small_control_plane(predicted):
        return
    masters = (
        [node.name for node in predicted.nodes_of(predicted.pools["master"])] if "master" in predicted.pools else []
    )
    if risk := rollout_quorum_risk(predicted, rebooted):
        yield quorum_finding(predicted, f"the change reboots the control plane, and {risk}", changed)
    elif _at_once(predicted) > _at_once(before) and (risk := rollout_quorum_risk(predicted, masters)):
        yield quorum_finding(predicted, f"with this maxUnavailable, at the next change {risk}", changed)


def _at_once(snapshot: Snapshot) -> int:
    master = snapshot.pools.get("master")
    return master.max_unavailable(len(snapshot.nodes_of(master))) if master else 0


def quorum_finding(snapshot: Snapshot, summary: str, changed: Sequence[Ref] = ()) -> Finding:
    master = Ref(kinds.POOL.name, "master")
    return Finding(
        rule=CONTROL_PLANE_QUORUM_AT_RISK,
        key=master.name,
        severity=Severity.CRITICAL,
        objects=tuple(dict.fromkeys([master, *changed])),
        summary=summary,
        impact="without a quorum the API is down, and the rollout cannot go on",
        advice=(
            "Keep maxUnavailable of pool master at 1, and make the change only while every member is healthy."
            + (" Keep pool arbiter paused until the masters are done." if "arbiter" in snapshot.pools else "")
        ),
        pools=(master.name,),
    )


def _idle_config(snapshot: Snapshot, config: MachineConfig) -> Iterator[Finding]:
    if not any(pool.consumes(config) for pool in snapshot.pools.values()):
        role, invalid = config.labels.get(ROLE_LABEL), invalid_reason(config, snapshot.release)
        yield Finding(
            rule=MACHINE_CONFIG_INVALID,
            key=f"{config.name}:unselected",
            severity=Severity.WARNING,
            objects=(config.ref,),
            summary=f"no pool selects MachineConfig {config.name}, so it reaches no node",
            evidence=(f"its role label is {role}" if role else "it has no role label", *filter(None, [invalid])),
            advice=f"Set the label {ROLE_LABEL} to a role that a pool selects ({listing(snapshot.pools, 8)}).",
        )


def _refused_on_its_own(before: Snapshot, config: MachineConfig) -> Iterator[Finding]:
    """Finds a new MachineConfig that no running node can take.

    Where a dump lacks the other sources, a new one is judged by what it adds.
    """
    pools = [pool for pool in before.pools.values() if pool.consumes(config) and missing_inputs(before, pool)]
    if not pools or any(config.name in pool.target_sources for pool in pools):
        return
    nothing = MachineConfig({"spec": {"config": {}}})
    refused = [*unreconcilable_changes(before, nothing, config), *unwritable_changes(nothing, config, None)]
    refused += beyond_the_host(nothing, config)
    if refused:
        yield Finding(
            rule=MACHINE_CONFIG_INVALID,
            key=f"{config.name}:refused",
            severity=Severity.CRITICAL,
            objects=(config.ref, *(pool.ref for pool in pools)),
            summary=f"MachineConfig {config.name} cannot be applied to a running node: {refused[0][1]}",
            advice="Leave that part out. Only reprovisioning changes disks, FIPS or users other than core.",
            pools=tuple(pool.name for pool in pools),
        )


def _stops_kubelet(snapshot: Snapshot, owner: CustomConfig) -> Iterator[Finding]:
    """Finds fatal settings that are in no rendered config.

    A KubeletConfig that a later one shadows takes nodes down on the day that the later one goes.
    """
    if all(case.culprit != owner.ref for case in fatal_cases(snapshot)):
        faults = owner_faults(snapshot, owner)
        cases = [Case(fault, owner.ref, pool) for pool in pools_of(snapshot, owner) for fault in faults]
        if cases:
            yield fatal_finding(snapshot, cases)
