"""Steps around KubeletConfigs and ContainerRuntimeConfigs, and the MachineConfigs that they own."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ..._base.text import digest_of
from ..._kube.kinds import BY_NAME
from ..._kube.objects import Json, KubeObject, Ref, dig_list, dig_map, dig_text
from ..._mco.custom_configs import POOL_SELECTOR, CustomConfig
from ..._mco.generators.generation import is_reported_early
from ..._mco.generators.ownership import config_name, config_of, owns, pools_of, stale_finalizers
from ..._mco.machine_configs import MachineConfig
from ..._mco.render.controller_build import is_outdated
from ..._mco.snapshot import Snapshot
from ..._planning.steps import Check, Patch, Step, with_value

FINALIZERS = ["metadata", "finalizers"]
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_NO_SUCH_LABEL = {"key": "unstick.mco/resync", "operator": "DoesNotExist"}


@dataclass(frozen=True)
class Generated(Check):
    """The controller has handled an owner's latest spec, and each of its configs is its own and up to date."""

    op = "await_generated"
    ref: Ref

    def describe(self) -> str:
        return f"the MachineConfigs of {self.ref}"

    def apply(self, snapshot: Snapshot) -> Snapshot:
        """Marks the owner as the latest to be written, even where its spec ends as it began."""
        owner = snapshot.objects.get(self.ref)
        if owner is None:
            return snapshot
        generation = (owner.metadata.get("generation") or 0) + 1
        return snapshot.changed([with_value(owner.raw, ["metadata", "generation"], generation)], [self.ref])

    def unmet(self, snapshot: Snapshot) -> list[str]:
        owner = snapshot.objects.get(self.ref)
        if not isinstance(owner, CustomConfig):
            return [f"{self.ref} does not exist"]
        if owner.outcome is None or (owner.status.get("observedGeneration") and not owner.observed):
            return [f"the controller has not yet handled {self.ref}"]
        if owner.failed:
            return [f"{self.ref} fails: {owner.outcome.message}"]
        unwritten = []
        for pool in pools_of(snapshot, owner):
            config = config_of(snapshot, owner, pool)
            written = config and owns(owner, config) and not is_outdated(snapshot, config)
            if not config or not written or is_reported_early(snapshot, owner, config):
                unwritten.append(f"{config_name(snapshot, owner, pool)} is not yet written")
        return unwritten


@dataclass(frozen=True)
class RecordConfig(Check):
    """Puts a generated config on record before the controller overwrites or deletes it, for `undo`."""

    op = "remember_generated"
    ref: Ref
    # The config itself, where no owner would write it again.
    manifest: Json
    # Where several owners write it: the one whose settings were in force.
    winner: str = ""

    @classmethod
    def orphan(cls, config: MachineConfig) -> RecordConfig:
        return cls(config.ref, manifest_of(config, "ownerReferences"))

    @property
    def was_deleted_before(self) -> bool:
        """Whether the controller had deleted the config before the run.

        It stands for an orphan that was adopted from the nodes' config, and so cannot be put back.
        """
        return not self.manifest and not self.winner

    def describe(self) -> str:
        return f"the journal's record of {self.ref}"

    def intent(self) -> Json:
        # The winner can change with any restart of the controller, and the repair is the same whoever it is.
        return {"op": self.op, "ref": self.ref.as_json(), "spec": digest_of(self.manifest.get("spec"))}

    def unmet(self, snapshot: Snapshot) -> list[str]:
        return []


def manifest_of(item: KubeObject, *more_metadata: str) -> Json:
    """What a user would write to create the object again."""
    annotations = {key: value for key, value in item.annotations.items() if key != LAST_APPLIED}
    metadata = {key: item.metadata.get(key) for key in ("name", "namespace", "labels", *more_metadata)}
    metadata = {key: value for key, value in {**metadata, "annotations": annotations}.items() if value}
    return {
        "apiVersion": BY_NAME[item.ref.kind].api_version,
        "kind": item.ref.kind,
        "metadata": metadata,
        "spec": item.spec,
    }


def settable_owners(snapshot: Snapshot, item: KubeObject) -> list[Json]:
    """The owner references with which the object can be created again.

    The garbage collector would delete an object whose owner is gone. OpenShift admits blockOwnerDeletion only from
    those who may update the owner's finalizers, and it does no more than delay a foreground deletion of the owner.
    """
    alive = {other.uid for other in snapshot.objects.values()} - {""}
    owners = [owner for owner in item.owners if dig_text(owner, "uid") in alive]
    return [{key: value for key, value in owner.items() if key != "blockOwnerDeletion"} for owner in owners]


def resync(owner: CustomConfig) -> list[Step]:
    """The steps that make the controller handle an owner again.

    The controller reacts only to a new spec, so the selector gains a term that every pool meets, and loses it.
    """
    selector = dig_map(owner.spec, POOL_SELECTOR)
    terms = dig_list(selector, "matchExpressions")
    wanted = [term for term in terms if term != _NO_SUCH_LABEL] if _NO_SUCH_LABEL in terms else [*terms, _NO_SUCH_LABEL]
    there = Patch.of(owner, ["spec", POOL_SELECTOR], with_value(selector, ["matchExpressions"], wanted or None))
    back = Patch(there.ref, there.uid, there.path, there.after, there.before)
    return [there, Generated(owner.ref), back, Generated(owner.ref)]


def drop_finalizers(snapshot: Snapshot, owner: CustomConfig, only: Iterable[str] | None = None) -> list[Step]:
    """Remove the owner's stale finalizers: all, or those for these configs."""
    stale = stale_finalizers(snapshot, owner)
    targets = set(stale.values() if only is None else only)
    kept = [name for name in owner.finalizers if stale.get(name) not in targets]
    return [Patch.of(owner, FINALIZERS, kept or None)] if kept != owner.finalizers else []
