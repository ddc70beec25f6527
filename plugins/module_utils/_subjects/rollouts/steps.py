"""The steps of a rollout: the writes of its manifests, and the one that takes the change to the nodes."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field, fields, replace
from typing import Any

from ..._base.errors import Conflict
from ..._kube import kinds
from ..._kube.objects import Json, dig, dig_map
from ..._mco.generators.settings import same_settings, stated
from ..._mco.render.manifests import LAST_APPLIED
from ..._mco.snapshot import Snapshot
from ..._planning.steps import Create, Delete, Patch, Permission, Step, Write, is_same
from ..reverts.repairs import DeleteSource

RECORD = ["metadata", "annotations", LAST_APPLIED]


@dataclass(frozen=True)
class CreateSource(Create):
    op = "create_source"

    def inverse(self, notes: Json, snapshot: Snapshot) -> list[Step] | None:
        present = snapshot.objects.get(self.ref)
        if present and not still_stands(self, snapshot):
            raise Conflict(f"{self.ref} has been changed since")
        return [DeleteSource.of(present)] if present else []


@dataclass(frozen=True)
class EditSource(Patch):
    op = "edit_source"


@dataclass(frozen=True)
class RecordApplied(Write):
    """Keeps the record of `oc apply` true, or a later apply would remove the wrong fields."""

    op, verb = "record_applied", "patch"

    before: str | None
    after: str | None
    # The last edit that it goes with. No snapshot holds the record, so only that edit can tell whether it is reverted.
    path: list[str]
    value: Any

    def describe(self) -> str:
        return f"keep the last-applied annotation of {self.ref} in step"

    def inverse(self, notes: Json, snapshot: Snapshot) -> list[Step] | None:
        target = snapshot.objects.get(self.ref)
        edited = target is not None and is_same(dig(target.raw, *self.path), self.value)
        return [replace(self, before=self.after, after=self.before)] if edited else []


@dataclass(frozen=True)
class RollOut(Step):
    """Moves the nodes of paused pools to their targets, canaries first. Its notes hold its `Progress`."""

    op = "roll_out"
    paces_nodes = True

    # The digest of the manifests, by which a later run knows that it was given the same ones.
    change: str
    # The objects that the change writes, as Kind/name.
    objects: list[str]
    # The canaries that the user named.
    canaries: list[str]
    # The ids of the findings that the cluster had before.
    known: list[str]
    # Whether the user has a gate. No later run may then pass a canary without it.
    gated: bool

    def describe(self) -> str:
        return "move the canaries one at a time, let each soak, and then move the other nodes"

    def permissions(self) -> list[Permission]:
        return [Permission("get", kinds.NODE), Permission("patch", kinds.NODE), Permission("list", kinds.POD)]

    def intent(self) -> Json:
        return {"op": self.op, "canaries": self.canaries, "gated": self.gated}

    def inverse(self, notes: Json, snapshot: Snapshot) -> list[Step] | None:
        """Nodes follow their pools' targets back."""
        return []


@dataclass
class Progress:
    """How far a RollOut has come. The fields are keys of the journal."""

    # The rendered configs that the canaries have proved, or are proving, by pool.
    targets: dict[str, str] = field(default_factory=dict)
    # Each node that was told to update, in their order, with the boot id that it had then.
    moved: dict[str, str] = field(default_factory=dict)
    canaries: list[str] = field(default_factory=list)
    # The nodes that have come through: their update, their soak and their gate.
    passed: list[str] = field(default_factory=list)
    # For each node that is on its way, the DaemonSets that had a ready pod on it, as namespace/name.
    daemon_sets: dict[str, list[str]] = field(default_factory=dict)
    # The canary that waits for the user's gate.
    at_gate: str = ""

    def carriers(self, snapshot: Snapshot) -> list[str]:
        """The nodes that have the change. Once a canary has it, the MCO serves it to every node that joins the pool."""
        pools = [pool for pool in snapshot.pools.values() if pool.current != self.targets.get(pool.name, pool.current)]
        on_target = (
            node for pool in pools for node in snapshot.nodes_of(pool) if node.desired == self.targets[pool.name]
        )
        return list(dict.fromkeys([*self.moved, *(node.name for node in on_target)]))

    @classmethod
    def of(cls, notes: Json) -> Progress:
        return cls(**{item.name: copy.deepcopy(notes[item.name]) for item in fields(cls) if item.name in notes})


def still_stands(step: Step, snapshot: Snapshot) -> bool:
    """Whether the cluster still has what this step wrote. Controllers may have padded it with zero values."""
    found = snapshot.objects.get(step.ref) if isinstance(step, Write) else None
    if isinstance(step, Create):
        return found is not None and same_settings(stated(found.spec), stated(dig_map(step.manifest, "spec")))
    if isinstance(step, Patch):
        value = dig(found.raw, *step.path) if found else None
        return found is not None and same_settings(stated({"value": value}), stated({"value": step.after}))
    return not (isinstance(step, Delete) and found)
