"""Manifests applied to a snapshot, as `oc apply` and `oc delete` would apply them to the cluster."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..._base.enums import TextEnum
from ..._base.errors import InputError
from ..._kube import kinds
from ..._kube.kinds import MCO_GROUP, Kind, kind_of
from ..._kube.objects import Json, KubeObject, Ref, dig, dig_map, dig_text
from ..custom_configs import POOL_SELECTOR
from ..generators.ownership import finalizer_target
from ..machine_configs import MachineConfig
from ..releases import Behaviour
from ..snapshot import Snapshot
from .reconciling import OVERRIDES_FIELD
from .rendering import is_template

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"

# Their manifests describe the whole object, whereas those of the other kinds are often patches.
_WHOLE = (kinds.MACHINE_CONFIG, kinds.KUBELET_CONFIG, kinds.RUNTIME_CONFIG, *kinds.MIRROR_KINDS, *kinds.POLICY_KINDS)
_SINGLETONS = (kinds.IMAGE, kinds.PROXY, kinds.MACHINE_CONFIGURATION)
JUDGED = (*_WHOLE, *_SINGLETONS, kinds.POOL, kinds.NODE)

# Other operators, or parts of the MCO that are not modelled, turn these into MachineConfigs.
_REACHING_NODES = {
    "config.openshift.io": (
        "APIServer",
        "FeatureGate",
        "Node",
        "ClusterImagePolicy",
        "ImagePolicy",
        "Infrastructure",
        "CRIOCredentialProviderConfig",
    ),
    "performance.openshift.io": ("PerformanceProfile",),
    "tuned.openshift.io": ("Tuned",),
    "kataconfiguration.openshift.io": ("KataConfig",),
    MCO_GROUP: ("MachineOSConfig", "MachineOSBuild", "ControllerConfig", "OSImageStream", "InternalReleaseImage"),
}
_OTHER_MCO_KINDS = (*_REACHING_NODES[MCO_GROUP], "PinnedImageSet", "MachineConfigNode")
_TOP_LEVEL = ("apiVersion", "kind", "metadata", "spec", "status", "state", "$patch")


WATCHED_KINDS = frozenset({kind.name for kind in JUDGED}.union(*_REACHING_NODES.values()))


class Writing(TextEnum):
    """How a manifest is written over an object that exists."""

    APPLY = "apply"
    # A JSON merge patch: maps are merged, lists replaced, and nothing else goes.
    PATCH = "patch"
    # ACM's `musthave`: as a patch, but a list also keeps the entries that it has.
    ADD = "add"
    REPLACE = "replace"


class Manifest(NamedTuple):
    raw: Json
    # The file that it came from, for messages.
    origin: str
    delete: bool = False
    # Zero where it is not known.
    line: int = 0
    # The wrapper or the program that it came out of.
    via: str = ""
    writing: str = Writing.APPLY
    # It does nothing, and is no mistake, where the object does not exist.
    if_present: bool = False
    # Why it writes nothing; or, if it is `unopened`, why what it writes is not known.
    left_out: str = ""
    unopened: bool = False

    @property
    def place(self) -> str:
        return f"{self.origin}:{self.line}" if self.line else self.origin

    @property
    def ref(self) -> Ref:
        kind = self.kind
        ref = KubeObject(self.raw).ref
        # The API server ignores the namespace that kustomize or Helm put on a cluster-wide object.
        return ref._replace(namespace="") if kind and not kind.namespaced else ref

    @property
    def kind(self) -> Kind | None:
        """The manifest's kind, or None for one that is not judged."""
        kind = kind_of(self.raw.get("apiVersion"), self.raw.get("kind"))
        return kind if kind in JUDGED and not self.left_out else None

    @property
    def group(self) -> str:
        return dig_text(self.raw, "apiVersion").rpartition("/")[0]

    @property
    def may_reach_nodes(self) -> bool:
        return self.ref.kind in _REACHING_NODES.get(self.group, ()) and not self.left_out

    @property
    def watched(self) -> bool:
        """Whether it can change the nodes' config."""
        return bool(self.kind) or self.may_reach_nodes


def is_mistaken(item: Manifest) -> bool:
    """Whether it is meant to be of a kind that is judged, and is not."""
    return not item.kind and any(_mistaken_kind(item))


def checked(item: Manifest) -> Manifest:
    """The manifest, once it is known to have no mistake that would make it silently do nothing."""
    if item.left_out:
        return item
    if not item.raw.get("kind") or not item.raw.get("apiVersion"):
        raise InputError(f"{item.place}: a manifest needs apiVersion and kind")
    found = item._replace(delete=item.delete or item.raw.get("state") == "absent" or item.raw.get("$patch") == "delete")
    problem = next(iter(_problems(found) if found.kind else _mistaken_kind(found)), "")
    if problem:
        raise InputError(f"{item.place}: {found.ref}: {problem}")
    return found


def _mistaken_kind(found: Manifest) -> Iterable[str]:
    name = found.ref.kind
    if found.group == MCO_GROUP and name not in _OTHER_MCO_KINDS:
        yield f"{MCO_GROUP} has no kind {name}"
    for kind in JUDGED:
        # Other projects have kinds named Image, Proxy and Node.
        shared_name = kind in (kinds.IMAGE, kinds.PROXY, kinds.NODE) and found.ref.name != "cluster"
        if kind.name.lower() == name.lower() and not shared_name and not found.may_reach_nodes:
            yield f"write `kind: {kind.name}` and `apiVersion: {kind.api_version}`"


def _problems(found: Manifest) -> Iterable[str]:
    raw = found.raw
    if not found.ref.name:
        yield "metadata.name is missing"
    if found.kind and all(raw["apiVersion"] != kind.api_version for kind in found.kind.variants):
        yield f"write `apiVersion: {found.kind.api_version}`"
    if found.kind in _SINGLETONS and (found.ref.name != "cluster" or found.delete):
        yield "the cluster has exactly one, named `cluster`"
    yield from (f"unknown field `{key}`; is it indented too little?" for key in raw if key not in _TOP_LEVEL)
    if raw.get("state") not in (None, "present", "absent") or raw.get("$patch") not in (None, "delete"):
        yield "a deletion is written `state: absent` or `$patch: delete`"
    for path in (("spec",), ("metadata", "labels"), ("metadata", "annotations")):
        if not isinstance(dig(raw, *path), (dict, type(None))):
            yield f"{'.'.join(path)} must be a mapping"
    for key, value in dig_map(raw, "metadata", "labels").items():
        if not isinstance(value, (str, type(None))):
            yield f"label {key} must be a string; quote it"


def is_moot(snapshot: Snapshot, item: Manifest) -> bool:
    return item.if_present and item.kind in snapshot.complete and item.ref not in snapshot.objects


def why_not_judged(snapshot: Snapshot, item: Manifest) -> str:
    if item.left_out:
        return item.left_out
    if is_moot(snapshot, item):
        return "the object does not exist"
    if not item.kind:
        reach = "can change the nodes' config, and is costed by the pools that it reaches"
        return f"{item.ref.kind} {reach if item.may_reach_nodes else 'is not a kind that is judged'}"
    if item.kind in kinds.POLICY_KINDS and not (item.kind in snapshot.complete and snapshot.image):
        unread = kinds.IMAGE if item.kind in snapshot.complete else item.kind
        return f"it is judged only with Image/cluster and all of its kind: {snapshot.why_incomplete(unread)}"
    if item.kind.namespaced and not item.ref.namespace:
        return "it names no namespace"
    existing = snapshot.objects.get(item.ref)
    if (
        isinstance(existing, MachineConfig)
        and is_template(existing)
        and snapshot.has(Behaviour.TEMPLATES_PUT_BACK_AT_ONCE)
    ):
        return "the controller owns this MachineConfig, and puts it back as it was"
    return ""


def apply_manifests(snapshot: Snapshot, manifests: Iterable[Manifest], last_applied: Mapping[Ref, Json]) -> Snapshot:
    """The snapshot just after the writes, before any controller has reacted.

    `last_applied` holds what `oc apply` recorded on each object, where there is such a record.
    """
    recorded = dict(last_applied)
    for item in manifests:
        if why_not_judged(snapshot, item):
            continue
        existing = snapshot.objects.get(item.ref)
        if item.delete:
            snapshot = snapshot.changed(remove=_deleted_with(snapshot, item, existing))
            continue
        written = updated(existing, item, recorded.get(item.ref)) if existing else _created(snapshot, item)
        if item.kind == kinds.MACHINE_CONFIGURATION and not _stores_waivers(snapshot, existing):
            written["spec"] = {key: value for key, value in written["spec"].items() if key != OVERRIDES_FIELD}
        recorded[item.ref] = item.raw
        snapshot = snapshot.changed(put=[written])
    return snapshot


def _stores_waivers(snapshot: Snapshot, settings: KubeObject | None) -> bool:
    """Whether the API is known to keep that field. Where its feature gate is off, it drops the field."""
    return snapshot.has(Behaviour.STORAGE_WAIVER_ON_BY_DEFAULT) or bool(settings and OVERRIDES_FIELD in settings.spec)


def _deleted_with(snapshot: Snapshot, item: Manifest, existing: KubeObject | None) -> list[Ref]:
    if not existing:
        if item.kind in snapshot.complete:
            raise InputError(f"{item.place}: {item.ref} cannot be deleted, as it does not exist")
        if item.kind == kinds.MACHINE_CONFIG:
            # Only the config itself says which pools it reaches, and the deletion would seem to change nothing.
            why = snapshot.why_incomplete(kinds.MACHINE_CONFIG)
            raise InputError(f"{item.place}: the deletion of {item.ref} cannot be judged: {why}")
        return []
    # The garbage collector takes a pool's rendered configs with it, even those that nodes still run. And the
    # controller deletes every config that an owner's finalizers name, whoever owns it now.
    named = {finalizer_target(snapshot, name) for name in existing.finalizers}
    configs = snapshot.machine_configs.values()
    return [existing.ref, *(config.ref for config in configs if config.name in named or _is_owned(config, existing))]


def _is_owned(config: MachineConfig, owner: KubeObject) -> bool:
    return bool(owner.uid) and any(reference.get("uid") == owner.uid for reference in config.owners)


def _stated(raw: Json) -> Json:
    """The parts of a manifest that a user may write."""
    metadata = {key: value for key, value in dig_map(raw, "metadata").items() if key in ("labels", "annotations")}
    return {"metadata": {key: value for key, value in metadata.items() if value}, "spec": dig_map(raw, "spec")}


def _created(snapshot: Snapshot, item: Manifest) -> Json:
    if item.kind == kinds.NODE:
        raise InputError(f"{item.place}: there is no node {item.ref.name}")
    stated = _stated(item.raw)
    metadata = {
        **stated["metadata"],
        "name": item.ref.name,
        **({"namespace": item.ref.namespace} if item.ref.namespace else {}),
        "uid": f"new-{item.ref.kind}-{item.ref.name}",
        "generation": 1,
        "creationTimestamp": snapshot.now.isoformat(timespec="seconds"),
    }
    spec = {key: value for key, value in stated["spec"].items() if item.kind != kinds.POOL or key != "configuration"}
    return {"apiVersion": item.raw["apiVersion"], "kind": item.ref.kind, "metadata": metadata, "spec": spec}


def updated(existing: KubeObject, item: Manifest, last_applied: Json | None) -> Json:
    """The object once the manifest is written over it."""
    stated = _stated(item.raw)
    if item.writing == Writing.ADD:
        stated["spec"] = _with_existing_entries(stated["spec"], existing.spec)
    if item.writing != Writing.APPLY:
        last_applied = {"spec": existing.spec} if item.writing == Writing.REPLACE and "spec" in item.raw else {}
    elif last_applied is None:
        last_applied = {"spec": _presumed_applied(existing, item)}
    raw: Json = three_way_merge(existing.raw, _stated(last_applied), stated)
    if item.kind == kinds.POOL and "configuration" in existing.spec:
        raw["spec"] = {**raw["spec"], "configuration": existing.spec["configuration"]}
    if dig_map(raw, "spec") != existing.spec:
        raw["metadata"] = {**raw["metadata"], "generation": int(existing.metadata.get("generation") or 1) + 1}
        if item.kind == kinds.MACHINE_CONFIGURATION:
            raw["status"] = {
                key: value for key, value in existing.status.items() if key != "nodeDisruptionPolicyStatus"
            }
    return raw


def _with_existing_entries(stated: Any, live: Any) -> Any:
    """What a `musthave` writes. A list's entry stands for a live one only if it has its name, or adds nothing to it."""
    if isinstance(stated, dict) and isinstance(live, dict):
        merged = {key: _with_existing_entries(value, live.get(key)) for key, value in stated.items()}
        return {**live, **{key: value for key, value in merged.items() if value is not None}}
    if not (isinstance(stated, list) and isinstance(live, list)):
        return live if not stated and not live else stated
    added, kept = list(stated), []
    for entry in live:
        name = dig_text(entry, "name")
        same = [new for new in added if _with_existing_entries(new, entry) == entry or dig(new, "name") == name != ""]
        kept.append(_with_existing_entries(same[0], entry) if same else entry)
        for new in same[:1]:
            added.remove(new)
    return [*added, *kept]


def _presumed_applied(existing: KubeObject, item: Manifest) -> Json:
    """What counts as last applied where nothing is on record: each stated selector, or all of a whole spec."""
    stated = dig_map(item.raw, "spec")
    partial = item.kind not in _WHOLE or not stated or (POOL_SELECTOR in existing.spec and POOL_SELECTOR not in stated)
    return {
        key: value
        for key, value in existing.spec.items()
        if not partial or (key in stated and key.endswith("Selector"))
    }


def three_way_merge(live: Any, last_applied: Any, stated: Json) -> Json:
    """The live object after `oc apply`.

    Maps are merged and lists replaced. A field goes if it is null, or was applied before and is no longer.
    """
    earlier = dig_map(last_applied)
    merged = dict(dig_map(live))
    for key in earlier.keys() - stated.keys():
        if key in ("labels", "annotations"):
            merged[key] = three_way_merge(merged.get(key), earlier[key], {})
        else:
            merged.pop(key, None)
    for key, value in stated.items():
        if isinstance(value, dict):
            merged[key] = three_way_merge(merged.get(key), earlier.get(key), value)
        elif value is not None:
            merged[key] = value
        elif key not in earlier or earlier[key] is not None:
            merged.pop(key, None)
    return merged
