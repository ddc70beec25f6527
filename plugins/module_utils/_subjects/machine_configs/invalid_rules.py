"""MachineConfigs that a pool cannot render, or that the first node to get them would fail on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity, Trait
from ..._diagnosis.rule import Rule, Skipped
from ..._kube import kinds
from ..._kube.objects import Ref, dig_map
from ..._mco.daemon.progress import changed_at, older_than, oldest
from ..._mco.generators.ownership import owner_of
from ..._mco.generators.registry_files import POLICY_JSON, parse_policy
from ..._mco.machine_configs import REGISTRIES, MachineConfig
from ..._mco.pools import Pool
from ..._mco.render.render_errors import (
    NO_SOURCES_TEXT,
    Fault,
    names_stale_source,
    node_faults,
    render_faults,
    stated_render_error,
)
from ..._mco.render.rendering import missing_inputs, render_lag, sources_of, writer_of
from ..._mco.snapshot import Snapshot

MACHINE_CONFIG_INVALID = "machine_config_invalid"
_FAILED = "Failed to render configuration"
_ABOUT_CONTENT = ("ignition", "kerneltype", "reconcil", "extension", "invalid mode", NO_SOURCES_TEXT.lower())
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
    for pool in snapshot.pools.values():
        cases = [_Case(pool, fault) for fault in render_faults(snapshot, pool)]
        cases += [_Case(pool, fault, rendered=True) for fault in node_faults(snapshot, pool)]
        for case in cases:
            by_source.setdefault(case.fault.source or f"pool-{pool.name}", []).append(case)
        if all(case.rendered for case in cases):
            findings += _unexplained(snapshot, pool)
    findings += [_finding(snapshot, key, cases) for key, cases in by_source.items()]
    if not findings and kinds.MACHINE_CONFIG not in snapshot.complete:
        raise Skipped("the MachineConfigs were not all collected; no pool reports a rendering error")
    return findings


def _finding(snapshot: Snapshot, key: str, cases: list[_Case]) -> Finding:
    pools = {case.pool.name: case.pool for case in cases}
    source, reason = cases[0].fault.source, cases[0].fault.reason
    culprit = f"MachineConfig {source}" if source else f"the change to the sources of pool {cases[0].pool.name}"
    rendered = [case.pool for case in cases if case.rendered]
    waiting = len(rendered) == len(cases) and all(pool.paused for pool in rendered)
    return Finding(
        rule=MACHINE_CONFIG_INVALID,
        key=key,
        severity=Severity.WARNING if waiting else Severity.CRITICAL,
        objects=(*([Ref(kinds.MACHINE_CONFIG.name, source)] if source else []), *(pool.ref for pool in pools.values())),
        summary=f"{culprit} cannot be {'applied to a running node' if rendered else 'rendered'}: {reason}",
        evidence=(
            *dict.fromkeys(case.fault.reason for case in cases[1:] if case.fault.reason != reason),
            *list(filter(None, map(stated_render_error, pools.values())))[:1],
            *(f"pool {pool.name} targets {pool.target}, which has it" for pool in dict.fromkeys(rendered)),
        ),
        impact=f"{listing(pools)}: " + ("the rollout stops at its first node" if rendered else "no change is rendered"),
        advice=_advice(snapshot, source),
        do_not="edit a rendered config, or use the force file: neither gets past this",
        pools=tuple(pools),
        bad_configs=tuple(dict.fromkeys(pool.target for pool in rendered)),
        since=oldest(changed_at(pool, "RenderDegraded") for pool in pools.values() if stated_render_error(pool)),
        faults=frozenset(case.fault for case in cases),
    )


def _advice(snapshot: Snapshot, source: str) -> str:
    config = snapshot.machine_configs.get(source)
    if not config:
        return "Put back the MachineConfig or selector that supplied it."
    if config.generated and config.generated.subject == REGISTRIES:
        return "The controller writes it from the Image config and the mirror sets: correct those."
    owner = owner_of(snapshot, config)
    if owner:
        return f"The controller writes it from {owner.ref}: correct or delete that."
    return f"Correct or delete MachineConfig {source}; the controller then renders again by itself."


def _broken_policies(snapshot: Snapshot) -> Iterator[Finding]:
    """Finds the sources whose policy.json is not JSON.

    CRI-O reads policy.json at each pull, so a node comes up with a broken one, and then can pull nothing.
    """
    by_source: dict[MachineConfig, list[Pool]] = {}
    for pool in snapshot.pools.values():
        if (source := writer_of(snapshot, pool, POLICY_JSON)) and _has_broken_policy(source):
            by_source.setdefault(source, []).append(pool)
    for source, pools in by_source.items():
        yield Finding(
            rule=MACHINE_CONFIG_INVALID,
            key=f"{source.name}:policy",
            severity=Severity.CRITICAL,
            objects=(source.ref, *(pool.ref for pool in pools)),
            summary=f"the policy.json of MachineConfig {source.name} is not JSON",
            impact="its nodes can pull no image",
            advice="Correct the file.",
            pools=tuple(pool.name for pool in pools),
            bad_configs=tuple(pool.target for pool in pools if _has_broken_policy(snapshot.body_of(pool.target))),
            bad_source=True,
        )


def _has_broken_policy(config: MachineConfig | None) -> bool:
    text = config.text_of(POLICY_JSON) if config else None
    return bool(text) and parse_policy(text or "") is None


def _unexplained(snapshot: Snapshot, pool: Pool) -> Iterator[Finding]:
    """A rendering error that no check of ours accounts for. The suspects are the sources not yet rendered."""
    stated, since = stated_render_error(pool), changed_at(pool, "RenderDegraded")
    if not stated or names_stale_source(stated):
        return
    sources = sources_of(snapshot, pool)
    if not any(words in stated.lower() for words in _ABOUT_CONTENT):
        if since and not older_than(snapshot, since, _PASSING_ERROR_SECONDS):
            return
    elif NO_SOURCES_TEXT in stated and sources and not missing_inputs(snapshot, pool):
        return
    elif not render_lag(snapshot, pool) and not any(map(_was_edited, sources)):
        # The cause is gone, and the condition waits for the controller's next attempt.
        return
    named = [source for source in sources if f'"{source.name}"' in stated]
    added = [source for source in sources if source.name not in pool.target_sources]
    edited = [source for source in sources if _was_edited(source) and not source.controller_hash]
    yield _stated_finding(pool.name, stated, [source.ref for source in named or added or edited], pool)


def _was_edited(source: MachineConfig) -> bool:
    return bool(source.metadata.get("generation", 1) > 1)


def _stated_by_operator(snapshot: Snapshot) -> Iterator[Finding]:
    """Finds the rendering errors that the ClusterOperator quotes.

    The ClusterOperator repeats each pool's state, which helps where the pools were not collected.
    """
    if snapshot.operator and kinds.POOL not in snapshot.complete:
        for name, text in dig_map(snapshot.operator.status, "extension").items():
            if name not in snapshot.pools and _FAILED in str(text) and not names_stale_source(str(text)):
                yield _stated_finding(name, str(text), [], None)


def _stated_finding(name: str, stated: str, suspects: list[Ref], pool: Pool | None) -> Finding:
    if NO_SOURCES_TEXT in stated:
        cause, advice = "its machineConfigSelector matches no MachineConfig", "Correct the selector."
    elif suspects:
        cause = f"its new or edited sources are {listing(ref.name for ref in suspects)}"
        advice = "Compare them with the controller's message, then correct or delete the one at fault."
    else:
        cause = "which of its MachineConfigs is at fault cannot be told"
        advice = "Compare the MachineConfigs that changed last with the controller's message."
    return Finding(
        rule=MACHINE_CONFIG_INVALID,
        key=f"pool-{name}",
        severity=Severity.CRITICAL,
        objects=(*suspects, Ref(kinds.POOL.name, name)),
        summary=f"pool {name} cannot be rendered; {cause}",
        evidence=(stated,),
        impact=f"{name}: no change is rendered",
        advice=advice,
        pools=(name,),
        since=changed_at(pool, "RenderDegraded") if pool else None,
        faults=frozenset([stated]),
    )


RULES = (Rule(MACHINE_CONFIG_INVALID, machine_config_invalid, traits=[Trait.STOPS_RENDERING]),)
