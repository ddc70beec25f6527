"""What one part of a dump holds: a tree, an Insights archive or a single file."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ..._base.errors import InputError
from ..._kube import kinds
from ..._kube.kinds import Kind
from ..._kube.objects import Json, KubeObject, Ref, dig_text
from ..._mco.context import ADMIN_ACKS, ADMIN_GATES
from ..._mco.snapshot import view
from .documents import Contents


@dataclass(eq=False)
class Capture:
    name: str
    objects: dict[Ref, KubeObject] = field(default_factory=dict)
    # The kinds that were asked for as a whole, even if there were none.
    listed: set[Kind] = field(default_factory=set)
    # The kinds of which it is known to hold only a part, with the reason.
    partial: dict[Kind, str] = field(default_factory=dict)
    # What is wrong with each unreadable file.
    damage: dict[str, str] = field(default_factory=dict)
    # The files that were passed over, as they show no cluster or another moment.
    unused: set[str] = field(default_factory=set)
    # Log tails by pod name.
    logs: dict[str, list[str]] = field(default_factory=dict)
    taken: datetime | None = None
    # What `collect` has noted of the cluster, where it wrote the file.
    collected: Json = field(default_factory=dict)

    def all(self, kind: Kind) -> list[Any]:
        return [item for ref, item in self.objects.items() if ref.kind == kind.name]

    @property
    def kinds(self) -> set[Kind]:
        return {kinds.BY_NAME[ref.kind] for ref in self.objects}

    @property
    def shows_cluster(self) -> bool:
        return self.kinds >= {kinds.POOL, kinds.NODE}

    def add(self, raws: Iterable[Json]) -> None:
        """Adds objects. Of two copies of one the later stays, unless its resourceVersion is older."""
        for item in map(view, raws):
            known = self.objects.get(item.ref)
            if known is None or _revision(item) >= _revision(known):
                self.objects[item.ref] = item

    def damaged(self, file: str, why: object, lost: Iterable[Kind] = ()) -> None:
        """Notes an unreadable file. The kinds that it held are no longer complete."""
        self.damage[file] = f"{file} could not be read: {why}"
        for kind in lost:
            self.partial.setdefault(kind, self.damage[file])

    def draining_nodes(self) -> set[str]:
        """The nodes on which a pod may be holding up a drain."""
        return {
            node.name
            for node in self.all(kinds.NODE)
            if node.desired_drain != node.applied_drain or (not node.done and (node.cordoned or "drain" in node.reason))
        }


def snapshot_objects(contents: Contents) -> list[Json]:
    """The objects of the kinds that a snapshot holds."""
    kept = []
    for raw in contents.objects:
        if (raw.get("apiVersion"), raw.get("kind")) == (kinds.NODE_SETTINGS.api_version, kinds.NODE.name):
            raw["kind"] = kinds.NODE_SETTINGS.name
        is_gate = raw.get("kind") == kinds.CONFIG_MAP.name and KubeObject(raw).ref in (ADMIN_GATES, ADMIN_ACKS)
        kind = kinds.CONFIG_MAP if is_gate else snapshot_kind(raw.get("apiVersion"), raw.get("kind"))
        if kind is None:
            _refuse_mistyped(raw)
            continue
        if not dig_text(raw, "metadata", "name"):
            raise InputError(f"a {kind.name} in it has no name")
        if not kind.namespaced:
            raw["metadata"].pop("namespace", None)
        kept.append({**raw, "apiVersion": raw.get("apiVersion") or kind.api_version})
    return kept


def _refuse_mistyped(raw: Json) -> None:
    """Raises for an object with a missing or misspelt kind. Passed over in silence, it would look deleted."""
    stated = dig_text(raw, "kind")
    if not stated and "apiVersion" in raw and "metadata" in raw:
        raise InputError("an object in it has no kind")
    # Editors and input methods bring full-width letters and invisible characters.
    letters = re.sub(r"\W", "", unicodedata.normalize("NFKC", stated)).lower()
    for kind in kinds.SNAPSHOT_KINDS:
        if stated != kind.name and letters == kind.name.lower():
            raise InputError(f"the kind of a {kind.name} in it is misspelt")


def snapshot_kind(api_version: object, name: object) -> Kind | None:
    kind = kinds.kind_of(api_version, name) if api_version else kinds.BY_NAME.get(str(name))
    return kind if kind in kinds.SNAPSHOT_KINDS else None


def differ(first: KubeObject, second: KubeObject) -> bool:
    """Whether two copies of an object would be diagnosed differently. Heartbeats change between any two reads."""
    one, other = (
        (item.uid, item.labels, item.annotations, [(found.type, found.status) for found in item.conditions])
        for item in (first, second)
    )
    both_whole = "spec" in first.raw and "spec" in second.raw
    return one != other or (both_whole and first.spec != second.spec)


def _revision(item: KubeObject) -> tuple[int, str]:
    version = dig_text(item.metadata, "resourceVersion")
    return len(version), version
