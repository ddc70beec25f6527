"""Links each symptom to its causes, and puts the causes first.

A repair is held while its cause stands, so a link is made only where the evidence supports it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Callable

from .._kube import kinds
from .._mco.custom_configs import CustomConfig
from .._mco.daemon import messages
from .._mco.daemon.messages import MessageKind, PullCause, classify, quote
from .._mco.generators.registries import is_held_up_by_image
from .._mco.generators.registry_files import REGISTRIES_CONF, SEARCH_CONF
from .._mco.snapshot import CONTROLLER, DAEMON, Snapshot
from .._mco.startup.fatal import fatal_faults
from .._subjects.drains.rules import UNCORDON_PENDING
from .._subjects.machine_configs.fatal_rules import CONFIG_FATAL
from .._subjects.nodes.unexplained_rules import UNAVAILABLE
from .._subjects.operator.status_rules import OPERATOR, operator_fault
from .findings import Finding, Severity
from .withholding import withhold_releases

# Whether the first finding, a symptom, is explained by the second.
Test = Callable[[Snapshot, Finding, Finding], bool]

_RANK = {Severity.CRITICAL: 0, Severity.WARNING: 1, Severity.INFO: 2}
_NODE_FAULTS = (
    "rendered_config_missing",
    "bootstrap_config_mismatch",
    "node_config_drift",
    "node_os_mismatch",
    "node_image_pull_failed",
    "node_os_update_failed",
    "node_drain_blocked",
    "node_unreconcilable",
    "node_down_in_update",
    "node_stranded",
    "node_left_cordoned",
    "node_degraded",
    "daemon_not_ready",
)
_RENDER_FAULTS = ("machine_config_invalid", "generated_config_stale", "generated_config_orphaned")
_IMAGE_FAULTS = ("registry_sources_conflict", "registry_entry_invalid")
_OBSTACLES = (*_NODE_FAULTS, *_RENDER_FAULTS, "registry_sources_conflict", "custom_config_failed")


def _always(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    return True


def _share(kind: kinds.Kind) -> Test:
    return lambda snapshot, symptom, cause: any(ref.kind == kind.name for ref in symptom.refs & cause.refs)


def _key_is(*keys: str) -> Test:
    return lambda snapshot, symptom, cause: symptom.key in keys


def _stale_registries(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    return any(is_held_up_by_image(snapshot, name) for name in symptom.names(kinds.MACHINE_CONFIG.name))


def _crowded_out(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    owner = snapshot.objects.get(symptom.objects[0])
    return isinstance(owner, CustomConfig) and owner.over_limit and owner.ref in cause.refs


def _owner_failed(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    configs = filter(None, map(snapshot.machine_configs.get, symptom.names(kinds.MACHINE_CONFIG.name)))
    owners = {(owner.get("kind"), owner.get("name")) for config in configs for owner in config.owners}
    return any((ref.kind, ref.name) in owners for ref in cause.objects)


def _still_fatal(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    """The node has a config that stops CRI-O, and the Image has not been put right."""
    faults = (fault for config in symptom.bad_configs for fault in fatal_faults(snapshot, config))
    return any(fault.path in (REGISTRIES_CONF, SEARCH_CONF) for fault in faults)


def _same_bad_config(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    return not set(symptom.bad_configs).isdisjoint(cause.bad_configs)


def _controller_down(*keys: str) -> Test:
    return lambda snapshot, symptom, cause: cause.key == CONTROLLER and (not keys or symptom.key in keys)


def _drains_by_controller(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    return cause.key == CONTROLLER and snapshot.since(4, 11)


def _target_not_rendered(snapshot: Snapshot, symptom: Finding, cause: Finding) -> bool:
    """Only a pool that can render gets its target back, or its first one."""
    pools = [snapshot.pools[name] for name in symptom.pools if name in cause.pools]
    return cause.severity == Severity.CRITICAL and any(pool.target in ("", symptom.key) for pool in pools)


_SAME_NODE, _SAME_CONFIG = _share(kinds.NODE), _share(kinds.MACHINE_CONFIG)

# The symptom's rule, the rules that can cause it, and the test. No chain of these leads back to its start.
_LINKS: tuple[tuple[str, tuple[str, ...], Test], ...] = (
    ("generated_config_stale", _IMAGE_FAULTS, _stale_registries),
    ("generated_config_stale", ("generated_config_orphaned",), _SAME_CONFIG),
    ("generated_config_stale", ("custom_config_failed",), _owner_failed),
    ("generated_config_stale", ("daemon_not_ready",), _controller_down()),
    ("finalizer_stale", ("generated_config_orphaned",), _SAME_CONFIG),
    ("custom_config_failed", ("kubelet_config_conflict", "runtime_config_conflict"), _crowded_out),
    ("rendered_config_missing", _RENDER_FAULTS, _target_not_rendered),
    ("bootstrap_config_mismatch", _RENDER_FAULTS, _target_not_rendered),
    ("node_image_pull_failed", ("daemon_proxy_stale",), _key_is("other", *messages.PROXY_CAN_CAUSE)),
    ("node_image_pull_failed", ("registry_policy_blocks_release",), _key_is(PullCause.POLICY)),
    ("node_os_mismatch", ("daemon_proxy_stale",), _always),
    ("node_down_in_update", ("registry_entry_invalid",), _still_fatal),
    ("node_config_drift", ("registry_entry_invalid",), _still_fatal),
    ("node_down_in_update", (CONFIG_FATAL,), _same_bad_config),
    ("node_config_drift", (CONFIG_FATAL,), _same_bad_config),
    ("node_degraded", (CONFIG_FATAL,), _same_bad_config),
    ("node_unreconcilable", ("machine_config_invalid",), _SAME_CONFIG),
    ("node_unreconcilable", ("node_stranded",), _SAME_NODE),
    ("node_stranded", ("node_down_in_update", "node_drain_blocked", "rendered_config_missing"), _SAME_NODE),
    ("node_drain_blocked", ("daemon_not_ready",), _drains_by_controller),
    ("node_left_cordoned", ("daemon_not_ready",), _controller_down(UNCORDON_PENDING)),
    ("node_degraded", ("daemon_not_ready",), _controller_down(MessageKind.UNCORDON)),
    ("node_degraded", ("daemon_not_ready", "node_stranded"), _SAME_NODE),
    ("node_degraded", ("machine_config_invalid",), _SAME_CONFIG),
    ("node_degraded", ("registry_entry_invalid",), _key_is(MessageKind.RUNTIME_RELOAD)),
    ("pool_blocked", _NODE_FAULTS, _SAME_NODE),
    ("pool_blocked", ("daemon_not_ready",), _controller_down()),
)


def link(snapshot: Snapshot, findings: Sequence[Finding]) -> list[Finding]:
    by_rule: dict[str, list[Finding]] = {}
    findings = _without_echoes(snapshot, findings)
    for finding in findings:
        if finding.severity != Severity.INFO:
            by_rule.setdefault(finding.rule, []).append(finding)
    linked = [replace(item, caused_by=_causes(snapshot, item, by_rule)) for item in findings]
    return _causes_first(withhold_releases(snapshot, linked, _OBSTACLES))


def _causes(snapshot: Snapshot, symptom: Finding, by_rule: dict[str, list[Finding]]) -> tuple[str, ...]:
    found = [
        cause.id
        for rule, cause_rules, test in _LINKS
        if rule == symptom.rule
        for cause_rule in cause_rules
        for cause in by_rule.get(cause_rule, [])
        if test(snapshot, symptom, cause)
    ]
    return tuple(dict.fromkeys([*symptom.caused_by, *found]))


def _without_echoes(snapshot: Snapshot, findings: Sequence[Finding]) -> list[Finding]:
    """Drop each operator_degraded that another finding explains. What explains it is then blocking, so critical."""
    kept = {finding.id: finding for finding in findings if finding.rule != "operator_degraded"}
    # The pools' come first, as they can explain the operator's.
    echoes = sorted((item for item in findings if item.rule == "operator_degraded"), key=lambda item: not item.pools)
    for echo in echoes:
        explanations = [
            item for item in kept.values() if item.severity != Severity.INFO and _explains(snapshot, echo, item)
        ]
        if not explanations:
            kept[echo.id] = echo
        elif echo.severity == Severity.CRITICAL and all(item.severity != Severity.CRITICAL for item in explanations):
            proof = f"{echo.objects[-1]} says {quote(echo.evidence[0])}"
            for item in explanations:
                kept[item.id] = replace(item, severity=Severity.CRITICAL, evidence=(*item.evidence, proof))
    return list(kept.values())


def _explains(snapshot: Snapshot, echo: Finding, finding: Finding) -> bool:
    fault = operator_fault(snapshot)
    message = classify(fault.message if echo.key == OPERATOR and fault else echo.evidence[0])
    # Without the config itself in the dump, no finding on it leads from the complaint to the Image.
    unseen = message.kind == MessageKind.STALE_SOURCE and message.subject not in snapshot.machine_configs
    if unseen and finding.rule in _IMAGE_FAULTS:
        return is_held_up_by_image(snapshot, message.subject)
    if echo.key == OPERATOR and fault:
        return _explains_operator(message, finding)
    if echo.key.endswith("/Degraded"):
        return finding.severity == Severity.CRITICAL and echo.pools[0] in finding.pools
    faults = {"RenderDegraded": _RENDER_FAULTS, "NodeDegraded": _NODE_FAULTS}.get(echo.key.rpartition("/")[2], ())
    if finding.rule not in faults or echo.pools[0] not in finding.pools:
        return False
    # An orphan, or a stale config of an old release, may well exist beside the real fault.
    about_stale = message.kind == MessageKind.STALE_SOURCE
    return faults is _NODE_FAULTS or about_stale == (finding.rule != "machine_config_invalid")


def _explains_operator(message: messages.Message, finding: Finding) -> bool:
    if message.kind == MessageKind.STALE_SOURCE:
        named = message.subject in finding.names(kinds.MACHINE_CONFIG.name)
        return (named and finding.rule in _RENDER_FAULTS) or (finding.rule == "operator_degraded")
    if message.kind == MessageKind.POOL_PAUSED:
        return finding.rule == "pool_paused" and message.subject in ("", finding.key)
    if message.kind == MessageKind.DAEMON_ROLLOUT:
        return finding.rule == "node_down_in_update" or finding.key in (DAEMON, UNAVAILABLE)
    if message.kind == MessageKind.CONTROLLER_WAIT:
        return finding.key == CONTROLLER
    if message.kind == MessageKind.UNKNOWN:
        return False
    # It waits for a pool, or quotes one.
    pool = message.subject if message.kind == MessageKind.POOL_WAIT else ""
    halts_pool = finding.severity == Severity.CRITICAL or finding.rule == "pool_paused"
    return halts_pool and bool(finding.pools) and (not pool or pool in finding.pools)


def _causes_first(findings: Sequence[Finding]) -> list[Finding]:
    """The worst trouble first, and within it each cause before its symptoms."""
    by_id = {finding.id: finding for finding in findings}

    @cache
    def depth(finding_id: str) -> int:
        return max((depth(cause) + 1 for cause in by_id[finding_id].caused_by if cause in by_id), default=0)

    ranks = {finding.id: _RANK[finding.severity] for finding in findings}
    for finding in sorted(findings, key=lambda item: -depth(item.id)):
        for cause in finding.caused_by:
            ranks[cause] = min(ranks.get(cause, 0), ranks[finding.id])
    return sorted(findings, key=lambda finding: (ranks[finding.id], depth(finding.id), finding.id))
