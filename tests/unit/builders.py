"""Small builders for cluster states. Subject-specific builders live beside the tests that need them."""

from datetime import datetime, timedelta, timezone

from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.kinds import MCO_PREFIX
from plugins.module_utils._mco.ignition.files import encode_source
from plugins.module_utils._mco.snapshot import Snapshot, index

NOW = datetime(2026, 1, 5, 3, 12, tzinfo=timezone.utc)
POOL_LABEL = "pools.operator.machineconfiguration.openshift.io/"


def ago(seconds):
    return (NOW - timedelta(seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%SZ")


def obj(kind, name, spec=None, status=None, **metadata):
    metadata = {"name": name, "uid": f"uid-{kind.name}-{name}", "creationTimestamp": ago(86400), **metadata}
    built = {"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata, "spec": spec or {}}
    return built if status is None else {**built, "status": status}


def condition(name, status="True", message="", age=86400, reason=""):
    return {"type": name, "status": status, "reason": reason, "message": message, "lastTransitionTime": ago(age)}


def owned_by(owner):
    return [
        {"apiVersion": owner["apiVersion"], "kind": owner["kind"], **{k: owner["metadata"][k] for k in ("name", "uid")}}
    ]


def node(name, pool, current, desired=None, state="Done", reason="", ready=True, cordoned=False, age=86400, **notes):
    """`age` is the time since its readiness last changed; `notes` are further MCO annotations."""
    roles = [pool] if pool in ("master", "worker") else ["worker", pool]
    notes = {"currentConfig": current, "desiredConfig": desired or current, "state": state, "reason": reason, **notes}
    return obj(
        kinds.NODE,
        name,
        {"unschedulable": True} if cordoned else {},
        {"conditions": [condition("Ready", "True" if ready else "Unknown", age=age)], "nodeInfo": {"bootID": "boot-1"}},
        labels={f"node-role.kubernetes.io/{role}": "" for role in roles},
        annotations={MCO_PREFIX + key: value for key, value in notes.items()},
    )


def pool(name, target, current=None, sources=(), conditions=(), **spec):
    roles = [name] if name in ("master", "worker") else ["worker", name]
    listed = [{"kind": "MachineConfig", "name": source} for source in sources]
    return obj(
        kinds.POOL,
        name,
        {
            "machineConfigSelector": {
                "matchExpressions": [{"key": MCO_PREFIX + "role", "operator": "In", "values": roles}]
            },
            "nodeSelector": {"matchLabels": {f"node-role.kubernetes.io/{name}": ""}},
            "configuration": {"name": target, "source": listed},
            **spec,
        },
        {"configuration": {"name": current or target, "source": listed}, "conditions": list(conditions)},
        labels={POOL_LABEL + name: ""},
    )


def machine_config(name, role=None, files=None, units=(), built_by=None, owner=None, **spec):
    """`files` maps paths to text; `built_by` is the controller's hash."""
    entries = [
        {"path": path, "mode": 0o644, "contents": {"source": encode_source(text.encode())}}
        for path, text in (files or {}).items()
    ]
    config = {"ignition": {"version": "3.1.0"}, "storage": {"files": entries}, "systemd": {"units": list(units)}}
    return obj(
        kinds.MACHINE_CONFIG,
        name,
        {"config": config, **spec},
        labels={MCO_PREFIX + "role": role} if role else {},
        annotations={MCO_PREFIX + "generated-by-controller-version": built_by} if built_by else {},
        ownerReferences=owned_by(owner) if owner else [],
    )


def cluster_version(version):
    desired = {"version": version, "image": "quay.io/openshift-release-dev/ocp-release@sha256:" + "1" * 64}
    status = {"desired": desired, "history": [{**desired, "state": "Completed"}]}
    return obj(kinds.CLUSTER_VERSION, "version", {"clusterID": "11111111-2222-4333-8444-555555555555"}, status)


def snapshot(*objects, now=NOW, complete=kinds.SNAPSHOT_KINDS, live=True, **more):
    return Snapshot(index(objects), now, frozenset(complete), live, **more)
