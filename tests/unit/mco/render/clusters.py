"""A small settled cluster whose rendered configs really are the merge of their sources."""

from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.kinds import MCO_PREFIX
from plugins.module_utils._mco.render.forecast import forecast
from tests.unit.builders import POOL_LABEL, cluster_version, machine_config, node, obj, owned_by, pool, snapshot

BUILD, OS = "a" * 40, "registry.example.com/os@sha256:1"
KUBELET_CONF, REGISTRIES_CONF = "/etc/kubernetes/kubelet.conf", "/etc/containers/registries.conf"
NODES = {"master": 3, "worker": 3, "infra": 2}
_FILES = {
    KUBELET_CONF: "kind: KubeletConfiguration\napiVersion: kubelet.config.k8s.io/v1beta1\nmaxPods: 250\n",
    REGISTRIES_CONF: "unqualified-search-registries = ['registry.access.redhat.com', 'docker.io']\n",
    "/etc/containers/policy.json": '{"default": [{"type": "insecureAcceptAnything"}]}',
    "/etc/mco/proxy.env": "# Proxy variables\n",
    "/var/lib/kubelet/config.json": '{"auths": {"quay.io": {"auth": "c2VjcmV0LXB1bGw="}}}',
}
_UNITS = [
    {
        "name": name,
        "enabled": True,
        "contents": "[Service]\n",
        "dropins": [{"name": "10-mco-default-env.conf", "contents": ""}],
    }
    for name in ("crio.service", "kubelet.service")
]


def settled(version="4.20.2", *more):
    """Pools master, worker and infra, each with its nodes on its target."""
    controller = obj(kinds.CONTROLLER_CONFIG, "machine-config-controller", {"osImageURL": OS, "proxy": None})
    image = obj(kinds.IMAGE, "cluster")
    objects = [cluster_version(version), controller, image, obj(kinds.PROXY, "cluster", status={})]
    for role in ("master", "worker"):
        objects += [
            machine_config(f"00-{role}", role, _FILES, _UNITS, BUILD, controller, osImageURL=OS),
            machine_config(f"99-{role}-generated-registries", role, built_by=BUILD, owner=image),
            ignition(
                f"99-{role}-ssh", role, passwd={"users": [{"name": "core", "sshAuthorizedKeys": ["ssh-rsa one"]}]}
            ),
        ]
    empty = snapshot(*objects, *(pool(name, "") for name in NODES))
    return rolled_out(forecast(empty, empty.changed(more)))


def rolled_out(cluster):
    """The cluster once every node has reached its pool's target."""
    objects = [item.raw for item in cluster.objects.values() if item.ref.kind not in ("Node", "MachineConfigPool")]
    for name, item in cluster.pools.items():
        objects.append(pool(name, item.target, sources=item.target_sources, paused=item.paused))
        objects += [node(f"{name}-{number}", name, item.target) for number in range(NODES[name])]
    return snapshot(*objects)


def ignition(name, role="worker", version="3.1.0", spec=None, **sections):
    config = {"ignition": {"version": version}, **sections}
    return obj(kinds.MACHINE_CONFIG, name, {"config": config, **(spec or {})}, labels={MCO_PREFIX + "role": role})


def with_file(name, path="/etc/example", source="data:,x", role="worker", version="3.1.0", **entry):
    files = [{"path": path, "contents": {"source": source}, **entry}]
    return ignition(name, role, version, storage={"files": files})


def kubelet_config(name, pools, **settings):
    selector = {"matchLabels": {POOL_LABEL + pools: ""}} if isinstance(pools, str) else pools
    return obj(kinds.KUBELET_CONFIG, name, {"machineConfigPoolSelector": selector, "kubeletConfig": settings})


def old_render(cluster, role, name, created):
    return {
        **cluster.machine_configs[cluster.pools[role].target].raw,
        "metadata": {
            "name": name,
            "uid": name,
            "creationTimestamp": created,
            "ownerReferences": owned_by(cluster.pools[role].raw),
        },
    }


def after(cluster, *put, remove=()):
    return forecast(cluster, cluster.changed(put, remove))


def retargeted(before, result):
    return {
        name
        for name, item in result.pools.items()
        if name not in before.pools or item.target != before.pools[name].target
    }


def edited(item, **spec):
    return {**item.raw, "spec": {**item.spec, **spec}}
