"""Reading and building Kubernetes objects."""

from __future__ import annotations

import time

from .kinds import KINDS, MCO_GROUP

TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
ROLE = f"{MCO_GROUP}/role"
GENERATED_BY = f"{MCO_GROUP}/generated-by-controller-version"
BUILT_IN = f"{MCO_GROUP}/mco-built-in"
REQUIRED_FOR_UPGRADE = f"operator.{MCO_GROUP}/required-for-upgrade"


def timestamp(moment=None):
    return time.strftime(TIME_FORMAT, time.gmtime(moment))


def dig(obj, *path, default=None):
    for key in path:
        obj = obj.get(key) if isinstance(obj, dict) else None
    return default if obj is None else obj


def name_of(obj):
    return obj["metadata"]["name"]


def labels_of(obj):
    return dig(obj, "metadata", "labels", default={})


def finalizers_of(obj):
    return dig(obj, "metadata", "finalizers", default=[])


def owners_of(obj):
    return dig(obj, "metadata", "ownerReferences", default=[])


def annotation(obj, key, default=""):
    """One of the MCO's annotations, by its short name."""
    return dig(obj, "metadata", "annotations", f"{MCO_GROUP}/{key}", default=default)


def generated_by(config):
    return dig(config, "metadata", "annotations", GENERATED_BY)


def target_of(pool):
    return dig(pool, "spec", "configuration", "name", default="")


def new(kind, name, namespace=None, labels=None, **fields):
    metadata = {"name": name, "namespace": namespace, "labels": labels}
    metadata = {key: value for key, value in metadata.items() if value}
    return {"apiVersion": KINDS[kind].api_version, "kind": kind, "metadata": metadata, **fields}


def owner_reference(owner, controller=True):
    reference = {key: owner[key] for key in ("apiVersion", "kind")}
    reference.update(name=name_of(owner), uid=owner["metadata"]["uid"])
    return {**reference, "controller": True, "blockOwnerDeletion": True} if controller else reference


def guarded(obj, **metadata):
    """A merge patch of metadata that fails if the object has changed since it was read."""
    return {"metadata": {"resourceVersion": obj["metadata"]["resourceVersion"], **metadata}}


def matches(selector, labels):
    """Kubernetes' meaning: no selector matches nothing, and an empty one matches everything."""
    if selector is None:
        return False
    equal = all(labels.get(key) == value for key, value in dig(selector, "matchLabels", default={}).items())
    return equal and all(_holds(term, labels) for term in dig(selector, "matchExpressions", default=[]))


def selects(selector, obj):
    """The MCO's meaning: an empty selector matches nothing either."""
    return any((selector or {}).values()) and matches(selector, labels_of(obj))


def _holds(term, labels):
    if term["operator"] in ("In", "NotIn"):
        return (labels.get(term["key"]) in term["values"]) == (term["operator"] == "In")
    return (term["key"] in labels) == (term["operator"] == "Exists")


def conditions_of(obj):
    return dig(obj, "status", "conditions", default=[])


def condition(obj, kind):
    return next((item for item in conditions_of(obj) if item["type"] == kind), {})


def is_true(obj, kind):
    return condition(obj, kind).get("status") == "True"


def with_condition(conditions, kind, holds, reason="", message="", refresh_message=True):
    """`conditions` with one of them set. Its time moves only when its status does."""
    old = next((item for item in conditions if item["type"] == kind), {})
    status = str(bool(holds))
    same_status = old.get("status") == status
    if same_status and old.get("reason", "") == reason and (old.get("message", "") == message or not refresh_message):
        return conditions
    since = old["lastTransitionTime"] if same_status else timestamp()
    changed = {"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": since}
    return [*(item for item in conditions if item["type"] != kind), changed]


def write_status(api, obj, **fields):
    """Set status fields, unless they are so already."""
    if any(dig(obj, "status", key) != value for key, value in fields.items()):
        api.update_status({**obj, "status": {**dig(obj, "status", default={}), **fields}})
