"""Turns manifests into the steps that apply them as `oc apply` would, and finds those that no canary can guard."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._base.text import digest_of
from ..._kube import kinds
from ..._kube.objects import Json, KubeObject, Ref, dig, dig_map
from ..._mco.custom_configs import KIND_OF_SUBJECT
from ..._mco.keepers import keeper_of, manager_of
from ..._mco.machine_configs import MachineConfig
from ..._mco.render.manifests import LAST_APPLIED, Manifest, Writing, updated, why_not_judged
from ..._mco.snapshot import Snapshot
from ..._planning.repair import Hold
from ..._planning.steps import Create, Delete, Patch, Step, is_same, with_value
from ..custom_configs.steps import Generated
from ..reverts.repairs import DeleteSource
from .steps import RECORD, CreateSource, EditSource, RecordApplied, still_stands

# The API server allows an object 256 KiB of annotations.
_LONGEST_RECORD = 200 * 1024


class Change(NamedTuple):
    manifests: Sequence[Manifest]
    # The annotation of `oc apply` on each of their objects that has one.
    records: Mapping[Ref, str]

    @property
    def digest(self) -> str:
        return digest_of([[item.raw, item.delete] for item in self.manifests])

    @property
    def last_applied(self) -> dict[Ref, Json]:
        parsed = {}
        for ref, text in self.records.items():
            with contextlib.suppress(ValueError):
                parsed[ref] = dig_map(json.loads(text))
        return parsed


def yet_to_apply(snapshot: Snapshot, change: Change) -> list[Manifest]:
    """The manifests, less the deletions that an earlier run has made."""
    written = {item.ref: item for item in change.manifests if not item.delete}

    def is_made(item: Manifest) -> bool:
        present = snapshot.objects.get(item.ref)
        if present is None or item.ref not in written:
            return present is None and item.kind is not None and snapshot.knows_all(item.kind)
        # It is to be replaced, and may have been.
        return still_stands(Create.of(_new_object(written[item.ref])), snapshot)

    return [item for item in change.manifests if not (item.delete and is_made(item))]


def why_not_applied(snapshot: Snapshot, item: Manifest) -> str:
    if not item.kind and not item.left_out:
        return f"a rollout does not apply a {item.ref.kind}"
    return why_not_judged(snapshot, item)


def steps_of(snapshot: Snapshot, manifests: Sequence[Manifest], change: Change) -> list[Step]:
    steps: list[Step] = []
    for item in (item for item in manifests if not why_not_judged(snapshot, item)):
        present, is_owner = snapshot.objects.get(item.ref), item.kind in KIND_OF_SUBJECT.values()
        added: list[Step]
        # The plain steps on a KubeletConfig or ContainerRuntimeConfig are reverted in the order that restores who wins.
        if item.delete:
            added = [(Delete if is_owner else DeleteSource).of(present)] if present else []
        elif present:
            added = _edits(present, item, change, is_owner)
        else:
            added = [(Create if is_owner else CreateSource).of(_new_object(item))]
        for step in added:
            snapshot = step.apply(snapshot)
        respecified = any(isinstance(step, Create) or type(step) is Patch for step in added)
        steps += [*added, *([Generated(item.ref)] if is_owner and respecified else [])]
    return steps


def _new_object(item: Manifest) -> Json:
    manifest = _as_applied(item)
    return with_value(manifest, RECORD, record) if (record := _record_of(item)) else manifest


def _as_applied(item: Manifest) -> Json:
    stated = KubeObject(item.raw)
    annotations = {key: value for key, value in stated.annotations.items() if key != LAST_APPLIED}
    metadata = {"name": item.ref.name, "namespace": item.ref.namespace, "labels": stated.labels}
    metadata = {key: value for key, value in {**metadata, "annotations": annotations}.items() if value}
    return {"apiVersion": item.raw["apiVersion"], "kind": item.ref.kind, "metadata": metadata, "spec": stated.spec}


def _record_of(item: Manifest) -> str | None:
    record = json.dumps(_as_applied(item), sort_keys=True, separators=(",", ":")) + "\n"
    return record if item.writing == Writing.APPLY and len(record) <= _LONGEST_RECORD else None


def _edits(present: KubeObject, item: Manifest, change: Change, is_owner: bool) -> list[Step]:
    wanted = KubeObject(updated(present, item, change.last_applied.get(item.ref)))
    # The controller writes a pool's spec too, and so does the run's own pause.
    paths = [["spec", key] for key in sorted({*present.spec, *wanted.spec})] if item.kind == kinds.POOL else [["spec"]]
    paths += [["metadata", "labels", key] for key in sorted({*present.labels, *wanted.labels})]
    annotations = {*present.annotations, *wanted.annotations} - {LAST_APPLIED}
    paths += [["metadata", "annotations", key] for key in sorted(annotations)]
    edits = [
        (Patch if is_owner and path == ["spec"] else EditSource).of(present, path, dig(wanted.raw, *path))
        for path in paths
        if not is_same(*(_or_default(dig(state.raw, *path), path) for state in (present, wanted)))
    ]
    before, after = change.records.get(item.ref), _record_of(item)
    if not edits or item.writing != Writing.APPLY or before == after:
        return list(edits)
    return [*edits, RecordApplied(item.ref, before, after, edits[-1].path, edits[-1].after)]


def _or_default(value: object, path: list[str]) -> object:
    return bool(value) if path == ["spec", "paused"] else value


def unguarded(snapshot: Snapshot, steps: Sequence[Step]) -> Iterator[Hold]:
    """The holds for writes that someone would undo, or that take effect whether or not the pools are paused."""
    for step in (step for step in steps if isinstance(step, (Create, Patch, Delete))):
        present, kind = snapshot.objects.get(step.ref), step.ref.kind
        # The ClusterVersion owns the cluster's singletons, and leaves their specs to the user.
        owned = present is not None and present.name != "cluster" and manager_of(present)
        if keeper := keeper_of(snapshot, step.ref) or owned:
            yield Hold(f"{step.ref} belongs to {keeper}, which would undo any edit: make the change there")
        elif isinstance(present, MachineConfig) and (present.rendered or present.generated):
            yield Hold(f"the controller writes {step.ref}: change its source")
        elif kind == kinds.PROXY.name:
            yield Hold(f"{step.ref} reaches every operator at once, so no canary can guard it: apply it yourself")
        elif kind == kinds.NODE.name or (kind == kinds.POOL.name and not _edits_pool_safely(step)):
            yield Hold(
                f"{step.describe()}: a rollout does not add, remove or pause pools, or move nodes between them. "
                "Apply that first, by itself"
            )


def _edits_pool_safely(step: Step) -> bool:
    return isinstance(step, Patch) and step.path not in (["spec", "paused"], ["spec", "nodeSelector"])
