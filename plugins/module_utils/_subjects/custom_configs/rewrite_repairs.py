"""fix_generated_configs, second part: the controller is made to write missing and outdated configs again."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ..._base.text import listing
from ..._diagnosis.findings import Finding
from ..._kube import kinds
from ..._kube.objects import Json, Ref
from ..._mco.custom_configs import CustomConfig
from ..._mco.generators.effective_settings import consumers
from ..._mco.generators.generation import BUILD_ANNOTATION, refusal
from ..._mco.generators.ownership import all_owners, owner_of, pools_of
from ..._mco.generators.settings import stated
from ..._mco.generators.stale_configs import successor_of, why_not_regenerated
from ..._mco.keepers import manager_of
from ..._mco.machine_configs import REGISTRIES, MachineConfig
from ..._mco.releases import Behaviour
from ..._mco.render.controller_build import is_outdated, running_build
from ..._mco.render.rendering import is_template
from ..._mco.snapshot import CONTROLLER, Snapshot
from ..._planning.repair import Hold, PlanInput, Repair, Stage
from ..._planning.steps import Check, Delete, Permission, Step, with_value
from .generated_rules import GENERATED_CONFIG_MISSING, GENERATED_CONFIG_ORPHANED, GENERATED_CONFIG_STALE
from .orphan_repairs import ROLE
from .side_effects import guarded, has_rivals, names_of, with_settings_table
from .steps import Generated, resync

_DEFAULT_KUBELET = re.compile(r"9[78]-.+-kubelet")


@dataclass(frozen=True)
class KeepLog(Step):
    """Copy the controller's complaints into the journal and the output, as its log goes with its pod."""

    op = "keep_log"
    ref: Ref

    def describe(self) -> str:
        return f"keep the relevant log lines of {self.ref}"

    def permissions(self) -> list[Permission]:
        return [Permission("get", kinds.POD, self.ref.namespace, "log")]

    def inverse(self, notes: Json, snapshot: Snapshot) -> list[Step] | None:
        return []


@dataclass(frozen=True)
class RestartController(Delete):
    """Deletes the controller's pod.

    Its `spec` is empty: the UID says which pod is meant, and a snapshot holds only part of a pod's spec.
    """

    op = "restart_controller"

    def describe(self) -> str:
        return f"restart the controller, by deleting {self.ref}"

    def diff(self) -> tuple[Any, Any] | None:
        return None

    def apply(self, snapshot: Snapshot) -> Snapshot:
        """The snapshot as it is: the Deployment replaces the pod at once."""
        return snapshot


@dataclass(frozen=True)
class Rewritten(Check):
    """Checks that a restarted controller has written these configs."""

    op = "await_rewritten"
    names: list[str]

    def describe(self) -> str:
        return f"the new controller to write {listing(self.names)}"

    def apply(self, snapshot: Snapshot) -> Snapshot:
        """The snapshot after a restart, which also syncs every owner."""
        configs = [config for config in map(snapshot.machine_configs.get, self.names) if config]
        path = ["metadata", "annotations", BUILD_ANNOTATION]
        ownerless = [config for config in configs if not owner_of(snapshot, config)]
        result = snapshot.changed(with_value(config.raw, path, running_build(snapshot)) for config in ownerless)
        for owner in all_owners(snapshot):
            result = Generated(owner.ref).apply(result)
        return result

    def unmet(self, snapshot: Snapshot) -> list[str]:
        configs = {name: snapshot.machine_configs.get(name) for name in self.names}
        return [
            f"{name} is not yet written" for name, item in configs.items() if not item or is_outdated(snapshot, item)
        ]


def plan_rewrites(given: PlanInput) -> Iterator[Repair]:
    snapshot = given.snapshot
    orphaned = {finding.key for finding in given.diagnosis.of(GENERATED_CONFIG_ORPHANED)}
    by_owner: dict[CustomConfig, list[Finding]] = {}
    for_restart: list[Finding] = []
    for finding in given.diagnosis.of(GENERATED_CONFIG_MISSING, GENERATED_CONFIG_STALE):
        config = snapshot.machine_configs[finding.key] if finding.rule == GENERATED_CONFIG_STALE else None
        owner = owner_of(snapshot, config) if config else snapshot.objects[finding.objects[0]]
        if config and why_not_regenerated(snapshot, config):
            if config.name not in orphaned:
                yield _for_cause(snapshot, config, finding)
        elif isinstance(owner, CustomConfig) and not manager_of(owner):
            by_owner.setdefault(owner, []).append(finding)
        elif owner or (config and _is_the_controllers(snapshot, config)):
            for_restart.append(finding)
    for owner, findings in by_owner.items():
        yield _resync(snapshot, owner, findings)
    if for_restart:
        yield _restart(snapshot, for_restart)


def _is_the_controllers(snapshot: Snapshot, config: MachineConfig) -> bool:
    """Whether a restart would refresh the config. A user's copy of a generated one carries the annotation too."""
    provider = snapshot.get(kinds.CREDENTIAL_PROVIDER_CONFIG, "cluster")
    provided = provider and any(owner.get("uid") == provider.uid for owner in config.owners)
    return bool(config.generated or provided or is_template(config) or _DEFAULT_KUBELET.fullmatch(config.name))


def _configs_of(findings: list[Finding]) -> list[str]:
    return sorted({finding.names(kinds.MACHINE_CONFIG.name)[0] for finding in findings})


def _for_cause(snapshot: Snapshot, config: MachineConfig, finding: Finding) -> Repair:
    repair = Repair(
        ROLE, config.name, Stage.CONFIG, f"have {config.name} regenerated", (finding.id,), pools=finding.pools
    )
    registries = config.generated is not None and config.generated.subject == REGISTRIES
    successor = successor_of(snapshot, config) if registries else None
    if successor:
        summary = f"delete {config.name}, whose place {successor.name} has taken"
        return replace(repair, summary=summary, steps=(Delete.of(config),))
    cure = "; clean_registry_sources repairs that" if registries else ""
    return replace(repair, holds=(Hold(f"its cause comes first: {why_not_regenerated(snapshot, config)}{cure}"),))


def _resync(snapshot: Snapshot, owner: CustomConfig, findings: list[Finding]) -> Repair:
    repair = Repair(
        ROLE,
        f"rewrite/{owner.ref}",
        Stage.CONFIG,
        f"make the controller write {listing(_configs_of(findings))} again, from {owner.ref}",
        findings=tuple(finding.id for finding in findings),
        pools=names_of(consumers(snapshot, *pools_of(snapshot, owner))),
    )
    if has_rivals(snapshot, owner):
        reason = f"{owner.ref} would displace the pool's other {owner.ref.kind}s: merge_kubelet_configs first"
        return replace(repair, holds=(Hold(reason),))
    if error := refusal(snapshot, owner):
        return replace(repair, holds=(Hold(f"the controller would refuse {owner.ref}: {error}"),))
    repair = guarded(snapshot, replace(repair, steps=tuple(resync(owner))))
    return with_settings_table(snapshot, repair, owner.subject, stated(owner.settings))


def _restart(snapshot: Snapshot, findings: list[Finding]) -> Repair:
    names, pods = _configs_of(findings), snapshot.mco_pods(CONTROLLER)
    repair = Repair(
        ROLE,
        "restart",
        Stage.CONFIG,
        f"restart the controller, so that it writes {listing(names)} again",
        findings=tuple(finding.id for finding in findings),
        pools=tuple(snapshot.pools),
        holds=tuple(map(Hold, _restart_risks(snapshot))),
    )
    if repair.holds:
        return repair
    steps = (
        *(KeepLog(pod.ref) for pod in pods),
        *(RestartController(pod.ref, pod.uid, {}) for pod in pods),
        Rewritten(names),
    )
    return guarded(snapshot, replace(repair, steps=steps))


def _restart_risks(snapshot: Snapshot) -> Iterator[str]:
    if not snapshot.mco_pods(CONTROLLER):
        yield "there is no controller pod to restart"
    rivals = [owner.ref for owner in all_owners(snapshot) if has_rivals(snapshot, owner)]
    if rivals:
        yield f"a restart replays {listing(rivals)} in any order, and pools would flap: merge_kubelet_configs first"
    defaults = {pool for pool in snapshot.pools if f"98-{pool}-generated-kubelet" in snapshot.machine_configs}
    late = [pool.name for pool in snapshot.pools.values() if pool.custom and pool.name not in defaults]
    inherited = "99-worker-generated-kubelet"
    if (
        defaults
        and late
        and snapshot.has(Behaviour.WORKER_CONFIGS_MERGED_FIRST)
        and any(name.startswith(inherited) for name in snapshot.machine_configs)
    ):
        yield f"after a restart {listing(late)} would no longer inherit worker's kubelet settings: add a KubeletConfig"
