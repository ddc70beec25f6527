"""Builds small dumps in the layouts that oc and the Insights operator write."""

import io
import json
import tarfile
import zipfile

import yaml

from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.kinds import MCO_NAMESPACE
from tests.unit.builders import cluster_version, machine_config, node, obj, pool

IMAGE = "must-gather.local.1/quay-io-sha256-abc/"
MCO = "cluster-scoped-resources/machineconfiguration.openshift.io/"
NODES = "cluster-scoped-resources/core/nodes/"
NAMESPACE = f"namespaces/{MCO_NAMESPACE}/"
TIMESTAMP = b"2026-01-05 04:10:00.91501602 +0100 CET m=+1.65\n2026-01-05 04:12:00.6 +0100 CET m=+121.3\n"


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):
    def ignore_aliases(self, data):
        return True


def to_yaml(document):
    return yaml.dump(document, Dumper=_Dumper).encode()


def to_json(document):
    return json.dumps(document, indent=4).encode()


def as_list(objects, kind=None):
    typed = {"apiVersion": kind.api_version, "kind": kind.name + "List"} if kind else {}
    return {"apiVersion": "v1", "items": list(objects), "kind": "List", "metadata": {"resourceVersion": ""}, **typed}


def pod(name, node_name, namespace=MCO_NAMESPACE, **metadata):
    labels = {"k8s-app": name.rpartition("-")[0]}
    return obj(kinds.POD, name, {"nodeName": node_name}, {}, namespace=namespace, labels=labels, **metadata)


def cluster():
    """A healthy cluster with one earlier rendered config."""
    objects = [cluster_version("4.16.3"), obj(kinds.CONTROLLER_CONFIG, "machine-config-controller")]
    for role in ("master", "worker"):
        files = {"/etc/motd": role}
        owner = pool(role, f"rendered-{role}-a1", sources=[f"00-{role}"])
        objects += [owner, node(f"{role}-0", role, f"rendered-{role}-a1"), machine_config(f"00-{role}", role, files)]
        objects.append(machine_config(f"rendered-{role}-a1", files=files, owner=owner))
    return [
        *objects,
        machine_config("rendered-worker-00", files={"/etc/motd": "old"}, owner=owner),
        pod("machine-config-daemon-x1", "worker-0"),
        pod("machine-config-controller-y1", "master-0"),
    ]


def of_kind(objects, *wanted):
    return [item for item in objects if kinds.BY_NAME[item["kind"]] in wanted]


def without(objects, *names):
    return [item for item in objects if item["metadata"]["name"] not in names]


def with_changes(objects, *changed):
    return without(objects, *(item["metadata"]["name"] for item in changed)) + list(changed)


def tree(objects, root=""):
    """Paths and contents, as `oc adm inspect` writes them."""
    files, lists = {}, {}
    for item in objects:
        kind, metadata = kinds.BY_NAME[item["kind"]], item["metadata"]
        folder = f"{kind.group or 'core'}/{kind.plural}"
        if kind.namespaced:
            lists.setdefault((f"{root}namespaces/{metadata['namespace']}/{folder}.yaml", kind), []).append(item)
        else:
            files[f"{root}cluster-scoped-resources/{folder}/{metadata['name']}.yaml"] = b"---\n" + to_yaml(item)
    return files | {path: to_yaml(as_list(items, kind)) for (path, kind), items in lists.items()}


def must_gather(objects=None):
    return {"must-gather.local.1/timestamp": TIMESTAMP, **tree(objects or cluster(), IMAGE)}


def log_path(pod_name, log="current.log"):
    app = pod_name.rpartition("-")[0]
    return f"{IMAGE}{NAMESPACE}pods/{pod_name}/{app}/{app}/logs/{log}"


def insights(objects):
    folders = {"Node": "node", "MachineConfigPool": "machineconfigpools", "MachineConfig": "machineconfigs"}
    files = {}
    for item in objects:
        single = {"ClusterVersion": "version", "Proxy": "proxy"}.get(item["kind"])
        if single or item["kind"] in folders:
            path = single or f"{folders[item['kind']]}/{item['metadata']['name']}"
            files[f"config/{path}.json"] = to_json({k: v for k, v in item.items() if k not in ("kind", "apiVersion")})
    return files


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def tar_of(files, tar_format=tarfile.PAX_FORMAT):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tar_format) as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def zip_of(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return packed.getvalue()


def contents(snapshot):
    """All that a diagnosis can depend on."""
    objects = {ref: item.raw for ref, item in snapshot.objects.items()}
    return objects, snapshot.now, snapshot.complete, snapshot.logs, snapshot.gaps
