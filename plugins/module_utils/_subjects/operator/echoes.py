"""Drops what the ClusterOperator and the pools report where another finding explains it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..._diagnosis.findings import Finding, Severity, Trait
from ..._kube import kinds
from ..._kube.objects import Condition
from ..._mco.daemon.messages import Message, MessageKind, classify, quote
from ..._mco.generators.registries import is_held_up_by_image
from ..._mco.snapshot import CONTROLLER, DAEMON, Snapshot
from ..images.build_rules import BUILD_CONDITIONS, OS_BUILD_FAILED
from ..images.input_rules import BOOT_IMAGE_UPDATE_FAILED, PINNED_IMAGES_FAILED, PINNING_CONDITION, PULL_SECRET_INVALID
from ..machine_configs.invalid_rules import MACHINE_CONFIG_INVALID
from ..nodes.outage_rules import NODE_DOWN_IN_UPDATE
from ..nodes.unexplained_rules import UNAVAILABLE
from ..pools.rules import POOL_PAUSED
from ..registries.rules import IMAGE_FAULTS
from .status_rules import OPERATOR_DEGRADED

# The rules that account for one message of the operator, or for one condition of a pool.
_SPECIALISTS: dict[str, str] = {
    MessageKind.PULL_SECRET: PULL_SECRET_INVALID,
    MessageKind.BOOT_IMAGES: BOOT_IMAGE_UPDATE_FAILED,
    MessageKind.BUILD_SECRET: OS_BUILD_FAILED,
    PINNING_CONDITION: PINNED_IMAGES_FAILED,
    **dict.fromkeys(BUILD_CONDITIONS, OS_BUILD_FAILED),
}


def without_echoes(snapshot: Snapshot, findings: Sequence[Finding]) -> list[Finding]:
    """The findings less each operator_degraded that another explains. What explains it is blocking, so critical."""
    kept = {finding.id: finding for finding in findings if finding.rule != OPERATOR_DEGRADED}
    # The pools' come first, as they can explain the operator's.
    for echo in sorted((item for item in findings if item.rule == OPERATOR_DEGRADED), key=lambda item: not item.pools):
        serious = (item for item in kept.values() if item.severity != Severity.INFO)
        explanations = [item for item in serious if echo.condition and _explains(snapshot, echo, echo.condition, item)]
        if not explanations:
            kept[echo.id] = echo
        elif echo.severity == Severity.CRITICAL and all(item.severity != Severity.CRITICAL for item in explanations):
            proof = f"{echo.objects[-1]} says {quote(echo.evidence[0])}"
            for item in explanations:
                kept[item.id] = replace(item, severity=Severity.CRITICAL, evidence=(*item.evidence, proof))
    return list(kept.values())


def _explains(snapshot: Snapshot, echo: Finding, condition: Condition, finding: Finding) -> bool:
    message = classify(condition.message)
    about_stale = message.kind == MessageKind.STALE_SOURCE
    # Without the config itself in the dump, no finding on it leads from the complaint to the Image.
    if about_stale and message.subject not in snapshot.machine_configs and finding.rule in IMAGE_FAULTS:
        return is_held_up_by_image(snapshot, message.subject)
    if not echo.pools:
        return _explains_operator(message, finding)
    if echo.pools[0] not in finding.pools:
        return False
    if condition.type in _SPECIALISTS:
        return finding.rule == _SPECIALISTS[condition.type]
    if condition.type == "RenderDegraded":
        # An orphan, or a stale config of an old release, may well exist beside the real fault.
        return Trait.STOPS_RENDERING in finding.traits and about_stale == (finding.rule != MACHINE_CONFIG_INVALID)
    if condition.type == "NodeDegraded":
        return Trait.HOLDS_UP_POOL in finding.traits
    return condition.type == "Degraded" and finding.severity == Severity.CRITICAL


def _explains_operator(message: Message, finding: Finding) -> bool:
    if message.kind in _SPECIALISTS:
        return finding.rule == _SPECIALISTS[message.kind]
    if message.kind == MessageKind.STALE_SOURCE:
        named = message.subject in finding.names(kinds.MACHINE_CONFIG.name)
        return (named and Trait.STOPS_RENDERING in finding.traits) or finding.rule == OPERATOR_DEGRADED
    if message.kind == MessageKind.POOL_PAUSED:
        return finding.rule == POOL_PAUSED and message.subject in ("", finding.key)
    if message.kind == MessageKind.DAEMON_ROLLOUT:
        return finding.rule == NODE_DOWN_IN_UPDATE or finding.key in (DAEMON, UNAVAILABLE)
    if message.kind == MessageKind.CONTROLLER_WAIT:
        return finding.key == CONTROLLER
    if message.kind == MessageKind.UNKNOWN:
        return False
    # It waits for a pool, or quotes one.
    pool = message.subject if message.kind == MessageKind.POOL_WAIT else ""
    halts_pool = finding.severity == Severity.CRITICAL or finding.rule == POOL_PAUSED
    return halts_pool and bool(finding.pools) and (not pool or pool in finding.pools)
