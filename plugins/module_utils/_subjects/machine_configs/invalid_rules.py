"""MachineConfigs that a pool cannot render, or that the first node to get them would fail on."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity, Trait
from ..._diagnosis.node_findings import config_refs, how_to_take_back, refs_of
from ..._diagnosis.rule import Rule, Skipped
from ..._kube import kinds
from ..._kube.objects import Ref, dig_map
from ..._mco.daemon.progress import changed_at, older_than, oldest
from ..._mco.generators.registry_files import POLICY_JSON
from ..._mco.machine_configs import MachineConfig
from ..._mco.pools import Pool
from ..._mco.render.clues import is_about_size
from ..._mco.render.provenance import Origin, origin_of
from ..._mco.render.render_errors import (
    NO_SOURCES_TEXT,
    Fault,
    names_stale_source,
    node_faults,
    render_faults,
    stated_render_error,
)
from ..._mco.render.rendering import missing_inputs, render_lag, sources_of, writer_of
from ..._mco.render.suspects import Suspects, suspects_of_render
from ..._mco.snapshot import Snapshot
from ..._mco.startup.signature_policy import policy_fault

MACHINE_CONFIG_INVALID = "machine_config_invalid"
_FAILED = "Failed to render configuration"
_ABOUT_CONTENT = ("ignition", "kerneltype", "reconcil", "extension", "invalid mode", NO_SOURCES_TEXT.lower())
HOW_TO_SHRINK = "Mirror a whole registry or namespace in place of single repositories; serve large files otherwise."
# The controller retries within 82 s, so an error that is not about content has had several chances by then.
_PASSING_ERROR_SECONDS = 300


class _Case(NamedTuple):
    pool: Pool
    fault: Fault
    # The controller has rendered it, and the nodes are next.
    rendered: bool = False


def machine_config_invalid(snapshot: Snapshot, options: Options) -> list[Finding]:
    by_source: dict[str, list[_Case]] = {}
    findings = [*_stated_by_operator(snapshot), *_broken_policies(snapshot)]
    unexplained: dict[Hashable, list[Pool]] = {}
    for pool in snapshot.pools.values():
        cases = [_Case(pool, fault) for fault in render_faults(snapshot, pool)]
        cases += [_Case(pool, fault, rendered=True) for fault in node_faults(snapshot, pool)]
        for case in cases:
            by_source.setdefault(case.fault.source or f"pool-{pool.name}", []).append(case)
        if all(case.rendered for case in cases) and _is_unexplained(snapshot, pool):
            suspects = suspects_of_render(snapshot, pool, stated_render_error(pool)).by_users
            unexplained.setdefault(tuple(item.ref for item in suspects) or pool.name, []).append(pool)
    by_origin: dict[Hashable, list[str]] = {}
    for key, cases in by_source.items():
        origin = _origin(snapshot, cases[0])
        by_origin.setdefault(origin.ref if origin else key, []).append(key)
    findings += [_unexplained(snapshot, pools) for pools in unexplained.values()]
    findings += [
        _finding(snapshot, keys, [case for key in keys for case in by_source[key]]) for keys in by_origin.values()
    ]
    if not findings and kinds.MACHINE_CONFIG not in snapshot.complete:
        raise Skipped("the MachineConfigs were not all collected; no pool reports a rendering error")
    return findings


def _origin(snapshot: Snapshot, case: _Case) -> Origin | None:
    """Where the faulty source comes from. What it changes in the pool's target tells which of its inputs counts."""
    if not case.fault.source:
        return None
    ref = Ref(kinds.MACHINE_CONFIG.name, case.fault.source)
    config = snapshot.machine_configs.get(ref.name)
    found = (
        suspects_of_render(snapshot, case.pool, case.fault.reason).ranked if config and config.controller_hash else ()
    )
    return next((item.origin for item in found if item.origin.chain[-1] == ref), origin_of(snapshot, ref))


def _finding(snapshot: Snapshot, keys: list[str], cases: list[_Case]) -> Finding:
    pools = {case.pool.name: case.pool for case in cases}
    origin, reason = _origin(snapshot, cases[0]), cases[0].fault.reason
    culprit = f"{origin.ref.kind} {origin.ref.name}" if origin else f"the change to pool {cases[0].pool.name}"
    sources = config_refs(case.fault.source for case in cases)
    rendered = [case.pool for case in cases if case.rendered]
    waiting = len(rendered) == len(cases) and all(pool.paused for pool in rendered)
    return Finding(
        rule=MACHINE_CONFIG_INVALID,
        key="+".join(keys),
        parts=tuple(keys),
        severity=Severity.WARNING if waiting else Severity.CRITICAL,
        objects=tuple(
            dict.fromkeys([*(origin.refs if origin else ()), *sources, *(pool.ref for pool in pools.values())])
        ),
        summary=f"{culprit} cannot be {'applied to a running node' if rendered else 'rendered'}: {reason}",
        evidence=(
            *dict.fromkeys(case.fault.reason for case in cases[1:] if case.fault.reason != reason),
            *list(filter(None, map(stated_render_error, pools.values())))[:1],
            *(f"pool {pool.name} targets {pool.target}, which has it" for pool in dict.fromkeys(rendered)),
        ),
        impact=f"{listing(pools)}: " + ("the rollout stops at its first node" if rendered else "no change is rendered"),
        advice=_advice(snapshot, cases[0].fault, origin),
        do_not="edit a rendered config, or use the force file: neither gets past this",
        pools=tuple(pools),
        bad_configs=tuple(dict.fromkeys(pool.target for pool in rendered)),
        since=oldest(changed_at(pool, "RenderDegraded") for pool in pools.values() if stated_render_error(pool)),
        faults=frozenset(case.fault for case in cases),
    )


def _advice(snapshot: Snapshot, fault: Fault, origin: Origin | None) -> str:
    if fault.remedy:
        return fault.remedy
    if not origin or fault.source not in snapshot.machine_configs:
        return "Put back the MachineConfig or selector that supplied it."
    return f"{origin.how_to_change()} The controller then renders again by itself."


def _broken_policies(snapshot: Snapshot) -> Iterator[Finding]:
    """Finds the sources whose policy.json does not load.

    CRI-O reads policy.json at each pull, so a node comes up with a broken one, and then can pull nothing.
    """
    by_source: dict[MachineConfig, list[Pool]] = {}
    for pool in snapshot.pools.values():
        if (source := writer_of(snapshot, pool, POLICY_JSON)) and not source.controller_hash and _policy_fault(source):
            by_source.setdefault(source, []).append(pool)
    for source, pools in by_source.items():
        yield Finding(
            rule=MACHINE_CONFIG_INVALID,
            key=f"{source.name}:policy",
            severity=Severity.CRITICAL,
            objects=(source.ref, *(pool.ref for pool in pools)),
            summary=f"the policy.json of MachineConfig {source.name} {_policy_fault(source)}",
            impact="its nodes can pull no image",
            advice="Correct the file.",
            pools=tuple(pool.name for pool in pools),
            bad_configs=tuple(pool.target for pool in pools if _policy_fault(snapshot.body_of(pool.target))),
            bad_source=True,
        )


def _policy_fault(config: MachineConfig | None) -> str:
    text = config.text_of(POLICY_JSON) if config else None
    return policy_fault(text) if text else ""


def _is_unexplained(snapshot: Snapshot, pool: Pool) -> bool:
    """Whether the pool has a lasting rendering error, given that no check of ours accounts for one."""
    stated, since = stated_render_error(pool), changed_at(pool, "RenderDegraded")
    if not stated or names_stale_source(stated):
        return False
    sources = sources_of(snapshot, pool)
    if not is_about_size(stated) and not any(words in stated.lower() for words in _ABOUT_CONTENT):
        return not since or older_than(snapshot, since, _PASSING_ERROR_SECONDS)
    if NO_SOURCES_TEXT in stated and sources and not missing_inputs(snapshot, pool):
        return False
    # Where the cause is gone, the condition waits for the controller's next attempt.
    return bool(render_lag(snapshot, pool)) or any(source.generation > 1 for source in sources)


def _unexplained(snapshot: Snapshot, pools: list[Pool]) -> Finding:
    stated = stated_render_error(pools[0])
    finding = _stated_finding([pool.name for pool in pools], stated, suspects_of_render(snapshot, pools[0], stated))
    return replace(finding, since=oldest(changed_at(pool, "RenderDegraded") for pool in pools))


def _stated_by_operator(snapshot: Snapshot) -> Iterator[Finding]:
    """Finds the rendering errors that the ClusterOperator quotes.

    The ClusterOperator repeats each pool's state, which helps where the pools were not collected.
    """
    if snapshot.operator and kinds.POOL not in snapshot.complete:
        for name, text in dig_map(snapshot.operator.status, "extension").items():
            if name not in snapshot.pools and _FAILED in str(text) and not names_stale_source(str(text)):
                yield _stated_finding([name], str(text), Suspects())


def _stated_finding(pools: list[str], stated: str, suspects: Suspects) -> Finding:
    leads = suspects.by_users
    if NO_SOURCES_TEXT in stated:
        leads, cause, advice = [], "its machineConfigSelector matches no MachineConfig", "Correct the selector."
    elif leads and is_about_size(stated):
        cause = f"with {leads[0]} the rendered config is larger than etcd accepts"
        advice = f"{leads[0].origin.how_to_change('Shrink or delete')} {HOW_TO_SHRINK}"
    elif suspects.culprits:
        cause, advice = f"the controller refuses {listing(leads)}", how_to_take_back(leads)
    elif leads:
        cause = f"its new or edited sources are {listing(leads)}"
        advice = f"Compare them with the controller's message. {how_to_take_back(leads)}"
    else:
        cause = "which of its MachineConfigs is at fault cannot be told"
        advice = "Compare the MachineConfigs that changed last with the controller's message."
    keys = tuple(f"pool-{name}" for name in pools)
    return Finding(
        rule=MACHINE_CONFIG_INVALID,
        key="+".join(keys),
        parts=keys,
        severity=Severity.CRITICAL,
        objects=(*refs_of(leads), *(Ref(kinds.POOL.name, name) for name in pools)),
        summary=f"{'pools' if pools[1:] else 'pool'} {listing(pools)} cannot be rendered; {cause}",
        evidence=(stated,),
        impact=f"{listing(pools)}: no change is rendered",
        advice=advice,
        pools=tuple(pools),
        faults=frozenset([stated]),
    )


RULES = (Rule(MACHINE_CONFIG_INVALID, machine_config_invalid, traits=[Trait.STOPS_RENDERING, Trait.BLAMES_CHANGE]),)
