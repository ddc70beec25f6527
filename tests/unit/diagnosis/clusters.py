"""A small cluster for the pool, node and operator rules. A test puts in only the objects that differ."""

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.kinds import MCO_NAMESPACE, MCO_PREFIX
from tests.unit.builders import ago, cluster_version, condition, machine_config, node, obj, pool, snapshot
from tests.unit.product import diagnose

MASTER, OLD, NEW = "rendered-master-1", "rendered-worker-1", "rendered-worker-2"
HOURS = 7200
FATAL = {"/etc/containers/registries.conf": '[[registry]]\n  prefix = ""\n  insecure = true\n'}


def cluster(*changes, version="4.20.2", without=(), **more):
    """Three masters, and the workers w0 to w2 on OLD, which is their target."""
    base = [
        cluster_version(version),
        pool("master", MASTER),
        pool("worker", OLD),
        *(machine_config(name) for name in (MASTER, OLD, NEW)),
        *(machine_config(f"00-{role}", role) for role in ("master", "worker")),
        *(node(f"m{number}", "master", MASTER) for number in range(3)),
        *(node(f"w{number}", "worker", OLD) for number in range(3)),
    ]
    return snapshot(*(item for item in base if item["metadata"]["name"] not in without), *changes, **more)


def judge(*changes, ignore=(), **more):
    return diagnose(cluster(*changes, **more), Options(ignore=ignore))


def alarms(diagnosis):
    assert not diagnosis.error
    return [finding.id for finding in diagnosis.findings if finding.severity != "info"]


def only(diagnosis, rule):
    (finding,) = diagnosis.of(rule)
    return finding


def rolling(age=HOURS, conditions=(), **spec):
    """The worker pool, `age` seconds into its rollout of NEW."""
    return pool("worker", NEW, OLD, conditions=[condition("Updating", age=age), *conditions], **spec)


def working(name="w0", **more):
    return node(name, "worker", OLD, NEW, **{"state": "Working", "cordoned": True, **more})


def draining(name="w0", **more):
    return working(name, desiredDrain=f"drain-{NEW}", lastAppliedDrain=f"uncordon-{OLD}", **more)


def degraded(reason, name="w0", desired=None, **more):
    return node(name, "worker", OLD, desired, **{"state": "Degraded", "reason": reason, **more})


def written(item, age):
    """The object, with the API server's record of a write to its MCO annotations."""
    fields = {"f:metadata": {"f:annotations": {f"f:{MCO_PREFIX}state": {}}}}
    return {**item, "metadata": {**item["metadata"], "managedFields": [{"time": ago(age), "fieldsV1": fields}]}}


def tainted(item, age, key="node.kubernetes.io/unschedulable"):
    return {**item, "spec": {**item["spec"], "taints": [{"key": key, "effect": "NoSchedule", "timeAdded": ago(age)}]}}


def born(item, age):
    return {**item, "metadata": {**item["metadata"], "creationTimestamp": ago(age)}}


def mco_pod(app, on, down_for=None, waiting="", restarts=0):
    container = {"name": app, "restartCount": restarts, "state": {"waiting": {"reason": waiting}} if waiting else {}}
    ready = condition("Ready", "True" if down_for is None else "False", age=down_for or 86400)
    status = {"phase": "Running", "conditions": [ready], "containerStatuses": [container]}
    return obj(kinds.POD, f"{app}-{on}", {"nodeName": on}, status, namespace=MCO_NAMESPACE, labels={"k8s-app": app})


def app_pod(name="db-0", on="w0", phase="Running", **metadata):
    return obj(kinds.POD, name, {"nodeName": on}, {"phase": phase}, namespace="shop", labels={"app": "db"}, **metadata)


def budget(name="db", allowed=0, namespace="shop", **spec):
    spec = {"selector": {"matchLabels": {"app": "db"}}, **spec}
    return obj(kinds.DISRUPTION_BUDGET, name, spec, {"disruptionsAllowed": allowed}, namespace=namespace)


def operator(message, age=HOURS):
    status = {"conditions": [condition("Degraded", message=message, age=age, reason="RequiredPoolsFailed")]}
    return obj(kinds.CLUSTER_OPERATOR, "machine-config", status=status)


def installing(target=MASTER):
    """The master pool before it has completed any config."""
    return {**pool("master", target), "status": {}}


def not_found(config):
    return f'machineconfig.machineconfiguration.openshift.io "{config}" not found'


def with_metadata(item, **metadata):
    """The object with more metadata. Labels and annotations are added to those that it has."""
    merged = {
        key: {**item["metadata"].get(key, {}), **value} if isinstance(value, dict) else value
        for key, value in metadata.items()
    }
    return {**item, "metadata": {**item["metadata"], **merged}}


def wrote(client, age, *path):
    """An entry of managedFields for the field at this path."""
    fields = {}
    for key in reversed(path):
        fields = {f"f:{key}": fields}
    return {"manager": client, "time": ago(age), "fieldsV1": fields}
