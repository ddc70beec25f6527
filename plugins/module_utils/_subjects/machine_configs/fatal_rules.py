"""Configs that would take a node down: one finding for each object that is to blame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity, Trait
from ..._diagnosis.node_findings import config_refs, names_that
from ..._diagnosis.rule import Rule, Skipped
from ..._kube import kinds
from ..._kube.objects import Ref
from ..._mco.daemon import messages
from ..._mco.daemon.node_states import complaints
from ..._mco.daemon.progress import oldest
from ..._mco.render.provenance import origin_of
from ..._mco.render.rendering import missing_inputs
from ..._mco.snapshot import Snapshot
from ..._mco.startup.crio_startup import is_registry_file
from ..._mco.startup.fatal import Fatal, why_unjudged
from ..._mco.startup.fatal_causes import Case, fatal_cases
from ..custom_configs.owner_rules import CUSTOM_CONFIG_FAILED
from ..registries.rules import explained_by_entries
from .invalid_rules import MACHINE_CONFIG_INVALID

CONFIG_FATAL = "config_fatal"


def config_fatal(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    by_culprit: dict[Ref, list[Case]] = {}
    for case in fatal_cases(snapshot):
        if not explained_by_entries(snapshot, case) and not _left_to_its_nodes(snapshot, case):
            by_culprit.setdefault(case.culprit, []).append(case)
    if not by_culprit and (unjudged := _unjudged(snapshot)):
        raise Skipped(unjudged)
    return (fatal_finding(snapshot, cases) for cases in by_culprit.values())


def _unjudged(snapshot: Snapshot) -> str:
    if kinds.MACHINE_CONFIG not in snapshot.complete:
        return snapshot.why_incomplete(kinds.MACHINE_CONFIG)
    targets = [pool.target for pool in snapshot.pools.values() if pool.target in snapshot.machine_configs]
    return listing(filter(None, (why_unjudged(snapshot, name) for name in targets)), 3)


def _left_to_its_nodes(snapshot: Snapshot, case: Case) -> bool:
    """Whether a finding on a node covers this case.

    The cause is gone, and the finding on a node that is down, or was mended by hand, marks the config as bad.
    """
    if case.traced or any(pool.target == case.config for pool in snapshot.pools.values()):
        return False
    down = [node for node in snapshot.nodes.values() if not node.ready]
    mended = [node for node, message in complaints(snapshot, *messages.DRIFT)]
    return any(node.disk_config == case.config for node in (*down, *mended))


def fatal_finding(snapshot: Snapshot, cases: Sequence[Case]) -> Finding:
    """The finding for the cases of one culprit."""
    culprit, faults = cases[0].culprit, list(dict.fromkeys(case.fault for case in cases))
    pools = {case.pool.name: case.pool for case in cases if case.pool}
    configs = sorted({case.config for case in cases} - {""})
    sent = [node for node in snapshot.nodes.values() if node.desired in configs]
    down = [node for node in sent if not node.ready]
    targeting = [pool for pool in pools.values() if pool.target in configs]
    spreading = any(not node.done or not node.ready for node in sent) or any(
        not pool.paused and pool.current != pool.target for pool in targeting
    )
    evidence = [f"{names_that(down, 'is', 'are')} down on it"] if down else []
    evidence += [
        f"pool {pool.name} targets {pool.target}{' and is paused' if pool.paused else ''}" for pool in targeting
    ]
    evidence += [] if configs else ["it is in no rendered config yet"]
    evidence += [f"{fault.path}: {fault.reason}" for fault in faults[:5] if fault.path]
    return Finding(
        CONFIG_FATAL,
        str(culprit),
        Severity.CRITICAL if spreading else Severity.WARNING,
        tuple(
            dict.fromkeys(
                [*origin_of(snapshot, culprit).refs, *(pool.ref for pool in pools.values()), *config_refs(configs)]
            )
        ),
        summary=_summary(culprit, faults),
        advice=_advice(snapshot, cases[0]),
        evidence=tuple(evidence),
        impact=f"every node of {listing(pools) or 'the cluster'} that boots with it stays NotReady",
        do_not="unpause the pool, uncordon or reboot a node, or raise maxUnavailable: each can take another node down",
        pools=tuple(pools),
        bad_configs=tuple(configs),
        since=oldest(config.created for config in map(snapshot.machine_configs.get, configs) if config),
        faults=frozenset(faults),
        bad_source=culprit.name not in configs,
        alias=_id_in_preflight(culprit, faults),
    )


def _summary(culprit: Ref, faults: Sequence[Fatal]) -> str:
    if culprit.kind == kinds.POOL.name:
        return f"{culprit} selects none of the base MachineConfigs, so its nodes would lose the kubelet"
    more = f" (and {len(faults) - 1} more)" if len(faults) > 1 else ""
    return f"{faults[0].program} cannot start with {culprit}: {faults[0].told()}{more}"


def _advice(snapshot: Snapshot, case: Case) -> str:
    if case.culprit.kind == kinds.POOL.name:
        return "Add the role worker to its machineConfigSelector."
    if case.traced:
        where = origin_of(snapshot, case.culprit).how_to_change("Correct, or take back the change to,")
        return f"{where} The controller then renders a new config."
    if not case.pool or missing_inputs(snapshot, case.pool):
        return "Find the MachineConfig or KubeletConfig that brings this, and correct it: the sources are not at hand."
    return "No source has this fault any longer. Keep nodes off this config until each is pointed at a newer one."


def _id_in_preflight(culprit: Ref, faults: Sequence[Fatal]) -> str:
    """The finding's id in preflight's report, where that differs.

    Preflight has had ids for these cases since before this rule.
    """
    if culprit.kind == kinds.KUBELET_CONFIG.name:
        return f"{CUSTOM_CONFIG_FAILED}:{culprit.name}:kubelet"
    if culprit.kind == kinds.POOL.name:
        return f"{MACHINE_CONFIG_INVALID}:pool-{culprit.name}:base"
    if culprit.kind == kinds.MACHINE_CONFIG.name and all(is_registry_file(fault.path) for fault in faults):
        return f"{MACHINE_CONFIG_INVALID}:{culprit.name}:registries"
    return ""


RULES = (Rule(CONFIG_FATAL, config_fatal, traits=[Trait.BLAMES_CHANGE]),)
