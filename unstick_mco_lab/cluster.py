"""The objects of a freshly installed cluster, before any controller has run."""

from __future__ import annotations

import base64
import json

from . import manifests
from .kinds import MCO_NAMESPACE
from .objects import new

CONTROLLER = "machine-config-controller"
NAMESPACES = (MCO_NAMESPACE, "openshift-config", "openshift-config-managed", "openshift-machine-api", "shop")
DEFAULT_NODES = {"master": 3, "worker": 2, "infra": 1}
CLUSTER_ID = "7a1b5c3e-0000-4000-8000-00000000001a"
PULL_SECRET_AUTH = base64.b64encode(b"lab:pull-secret-that-must-not-leak").decode()
SSH_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILabLabLabLabLabLabLabLabLabLabLabLabLabLabL core@lab.example.com"


def base_objects(release, nodes):
    pull_secret = json.dumps({"auths": {"quay.io": {"auth": PULL_SECRET_AUTH}}}, separators=(",", ":"))
    objects = [
        new(
            "Secret",
            "pull-secret",
            "openshift-config",
            type="kubernetes.io/dockerconfigjson",
            stringData={".dockerconfigjson": pull_secret},
        ),
        new("Infrastructure", "cluster", spec={"platformSpec": {"type": "None"}}, status=_platform(release, nodes)),
        new("Image", "cluster", spec={}),
        new("Proxy", "cluster", spec={"trustedCA": {"name": ""}}),
        new("ClusterVersion", "version", spec={"clusterID": CLUSTER_ID}),
        new("ClusterOperator", "machine-config", spec={}),
        new("ClusterOperator", "etcd", spec={}),
        new("Etcd", "cluster", spec={"managementState": "Managed"}),
        new("ControllerConfig", CONTROLLER, spec=_controller_config()),
        *map(manifests.pool, {"master": 0, "worker": 0, **nodes}),
        *map(_ssh_keys, ("master", "worker")),
    ]
    if release.is_new:
        status = {"nodeDisruptionPolicyStatus": {"clusterPolicies": _disruption_policies()}}
        objects.append(new("MachineConfiguration", "cluster", spec={"managementState": "Managed"}, status=status))
    return objects


def node_labels(pool):
    return {**manifests.node_label("master" if pool == "master" else "worker"), **manifests.node_label(pool)}


def _platform(release, nodes):
    status = {
        "apiServerURL": "https://api.lab.example.com:6443",
        "apiServerInternalURI": "https://api-int.lab.example.com:6443",
        "etcdDiscoveryDomain": "lab.example.com",
        "infrastructureName": "lab-7a1b5",
        "platform": "None",
        "platformStatus": {"type": "None"},
    }
    if release.is_new:
        topology = "SingleReplica" if nodes.get("master") == 1 else "HighlyAvailable"
        status.update(controlPlaneTopology=topology, infrastructureTopology=topology)
    return status


def _controller_config():
    return {"clusterDNSIP": "172.30.0.10", "pullSecret": {"name": "pull-secret", "namespace": "openshift-config"}}


def _ssh_keys(role):
    config = manifests.machine_config(f"99-{role}-ssh", role)
    config["spec"]["config"]["passwd"] = {"users": [{"name": "core", "sshAuthorizedKeys": [SSH_KEY]}]}
    return config


def _disruption_policies():
    nothing, reload = [{"type": "None"}], [{"type": "Reload", "reload": {"serviceName": "crio.service"}}]
    restart = [
        {"type": "Restart", "restart": {"serviceName": service}}
        for service in ("update-ca-trust.service", "crio.service")
    ]
    files = {
        "/etc/mco/internal-registry-pull-secret.json": nothing,
        "/var/lib/kubelet/config.json": nothing,
        "/etc/machine-config-daemon/no-reboot/containers-gpg.pub": reload,
        "/etc/containers/policy.json": reload,
        "/etc/containers/registries.d": reload,
        "/etc/containers/registries.conf": [{"type": "Special"}],
        "/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt": restart,
    }
    return {
        "files": [{"path": path, "actions": actions} for path, actions in files.items()],
        "sshkey": {"actions": nothing},
    }
