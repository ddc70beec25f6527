"""The steps that a repair is made of. They are plain data: shown in plans, kept in journals, run by the executor."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, NamedTuple

from .._base.errors import Conflict, InputError
from .._kube.kinds import BY_NAME, Kind
from .._kube.objects import Json, KubeObject, Ref, dig
from .._mco.snapshot import Snapshot, view


class Permission(NamedTuple):
    verb: str
    kind: Kind
    namespace: str = ""
    subresource: str = ""


@dataclass(frozen=True)
class Step:
    """One part of a repair.

    A subclass names itself in `op`, and its fields hold JSON, but for an optional `ref`. Both are part of the journal's
    format: never rename one, and give a new field a default.
    """

    op: ClassVar[str]
    # Whether it is a single write, which has not happened at all if it was turned down.
    atomic: ClassVar[bool] = False
    # Whether its write can let nodes go on to another config, with no pause in between. The gate then comes first.
    frees_nodes: ClassVar[bool] = False
    # Whether it hands the change to the nodes itself. Until it is done, its pools must stay paused.
    paces_nodes: ClassVar[bool] = False
    # Whether its write to a node cannot take that node down.
    spares_node: ClassVar[bool] = False

    def describe(self) -> str:
        raise NotImplementedError

    def permissions(self) -> list[Permission]:
        return []

    def touches(self) -> list[Ref]:
        """The objects that it writes."""
        return []

    def apply(self, snapshot: Snapshot) -> Snapshot:
        """The snapshot after this write, before any controller has reacted."""
        return snapshot

    def diff(self) -> tuple[Any, Any] | None:
        """The old and the new value, where they are safe to show."""
        return None

    def inverse(self, notes: Json, snapshot: Snapshot) -> list[Step] | None:
        """The steps that revert it, given what it noted in the journal. Empty once reverted; None if it cannot be.

        It raises Conflict where reverting would overwrite someone's later change.
        """
        return None

    def abandon(self, notes: Json) -> list[Step]:
        """The steps that clear up after it, where its run died over it and is being given up."""
        return []

    def intent(self) -> Json:
        """What the plan's digest covers: nothing that changes with a heartbeat."""
        return self.to_json()

    def to_json(self) -> Json:
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        if "ref" in values:
            values["ref"] = values["ref"].as_json()
        return {"op": self.op, **values}

    @staticmethod
    def from_json(stored: Json, types: Mapping[str, type[Step]]) -> Step:
        values = dict(stored)
        op = values.pop("op", None)
        try:
            if "ref" in values:
                values["ref"] = Ref(**values["ref"])
            return types[op](**values)
        except (KeyError, TypeError) as error:
            raise InputError(f"the journal has a step that this release does not know: {op}") from error


@dataclass(frozen=True)
class Check(Step):
    """A state to wait for. It writes nothing."""

    # Whether it waits for nodes or pods, and so gets mco_timeout rather than mco_settle_timeout.
    slow: ClassVar[bool] = False

    def unmet(self, snapshot: Snapshot) -> list[str]:
        """What is still missing, in words; empty once the state is reached."""
        raise NotImplementedError


@dataclass(frozen=True)
class Write(Step):
    """A write to one API object."""

    atomic = True
    verb: ClassVar[str]
    ref: Ref

    def permissions(self) -> list[Permission]:
        return [Permission(verb, BY_NAME[self.ref.kind], self.ref.namespace) for verb in ("get", self.verb)]

    def touches(self) -> list[Ref]:
        return [self.ref]


@dataclass(frozen=True)
class Patch(Write):
    """Replace the value at a path, if it still is `before`. None stands for an absent key."""

    op = verb = "patch"
    uid: str
    path: list[str]
    before: Any
    after: Any

    @classmethod
    def of(cls, target: KubeObject, path: list[str], after: Any) -> Patch:
        return cls(target.ref, target.uid, path, dig(target.raw, *path), after)

    def describe(self) -> str:
        return f"{'remove' if self.after is None else 'set'} {'.'.join(self.path)} of {self.ref}"

    def diff(self) -> tuple[Any, Any] | None:
        return (
            (_shown(self.ref, self.before), _shown(self.ref, self.after))
            if self.path[0] == "spec"
            else (self.before, self.after)
        )

    def apply(self, snapshot: Snapshot) -> Snapshot:
        target = snapshot.objects.get(self.ref)
        return snapshot.changed([with_value(target.raw, self.path, self.after)]) if target else snapshot

    def inverse(self, notes: Json, snapshot: Snapshot) -> list[Step] | None:
        target = snapshot.objects.get(self.ref)
        value = dig(target.raw, *self.path) if target else None
        if target and is_same(value, self.before):
            return []
        if target is None or target.uid != self.uid:
            raise Conflict(f"{self.ref} has been deleted or recreated since")
        if not is_same(value, self.after):
            raise Conflict(f"{'.'.join(self.path)} of {self.ref} has been changed since")
        return [replace(self, before=value, after=self.before)]


@dataclass(frozen=True)
class Create(Write):
    op = verb = "create"
    manifest: Json

    @classmethod
    def of(cls, manifest: Json) -> Create:
        return cls(view(manifest).ref, manifest)

    def describe(self) -> str:
        return f"create {self.ref}"

    def diff(self) -> tuple[Any, Any] | None:
        return None, _shown(self.ref, self.manifest.get("spec"))

    def apply(self, snapshot: Snapshot) -> Snapshot:
        return snapshot.changed([self.manifest])


@dataclass(frozen=True)
class Delete(Write):
    """Delete an object, if it still has this UID and spec, and wait until it is gone."""

    op = verb = "delete"
    uid: str
    spec: Json

    @classmethod
    def of(cls, target: KubeObject) -> Delete:
        return cls(target.ref, target.uid, target.spec)

    def describe(self) -> str:
        return f"delete {self.ref}"

    def diff(self) -> tuple[Any, Any] | None:
        return _shown(self.ref, self.spec), None

    def apply(self, snapshot: Snapshot) -> Snapshot:
        return snapshot.changed(remove=[self.ref])


def with_value(raw: Json, path: list[str], value: Any) -> Json:
    """A copy of the object with the value at the path set, or removed for None."""
    result = parent = copy.deepcopy(raw)
    for key in path[:-1]:
        if not isinstance(parent.get(key), dict):
            parent[key] = {}
        parent = parent[key]
    if value is None:
        parent.pop(path[-1], None)
    else:
        parent[path[-1]] = value
    return result


def is_same(one: object, other: object) -> bool:
    return _without_blanks(one) == _without_blanks(other)


def _without_blanks(value: object) -> object:
    """The value without nulls, empty lists and empty maps.

    The API server drops nulls, and does not tell an empty list or map from an absent one.
    """
    if isinstance(value, dict):
        return {key: kept for key, item in value.items() if (kept := _without_blanks(item)) is not None} or None
    return None if value == [] else value


def _shown(ref: Ref, spec: Any) -> Any:
    # MachineConfigs carry the pull secret, and pods their environment.
    return "(contents hidden)" if ref.kind in ("MachineConfig", "Pod") else spec
