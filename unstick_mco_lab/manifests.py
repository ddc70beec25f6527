"""Objects as an administrator would write them, for scenarios and tests."""

from __future__ import annotations

import base64

from .controller import ignition
from .kinds import MCO_GROUP
from .objects import BUILT_IN, REQUIRED_FOR_UPGRADE, ROLE, new


def pool_label(pool):
    return {f"pools.operator.{MCO_GROUP}/{pool}": ""}


def node_label(role):
    return {f"node-role.kubernetes.io/{role}": ""}


def pool(name):
    """master, worker, or a custom pool that inherits worker's MachineConfigs."""
    labels = pool_label(name)
    selector = {"matchExpressions": [{"key": ROLE, "operator": "In", "values": ["worker", name]}]}
    if name in ("master", "worker"):
        labels[BUILT_IN] = ""
        selector = {"matchLabels": {ROLE: name}}
    if name == "master":
        labels[REQUIRED_FOR_UPGRADE] = ""
    spec = {"machineConfigSelector": selector, "nodeSelector": {"matchLabels": node_label(name)}, "paused": False}
    return new("MachineConfigPool", name, labels=labels, spec=spec)


def kubelet_config(name, pools, settings, **spec):
    """`pools` is a pool's name, or the labels to select."""
    return new("KubeletConfig", name, spec={**_selecting(pools), "kubeletConfig": settings, **spec})


def runtime_config(name, pools, settings):
    return new("ContainerRuntimeConfig", name, spec={**_selecting(pools), "containerRuntimeConfig": settings})


def machine_config(name, role, files=None, **spec):
    """`files` maps each path to its text."""
    config = ignition.config("3.1.0", [ignition.file(path, text) for path, text in (files or {}).items()])
    return new("MachineConfig", name, labels={ROLE: role}, spec={"config": config, **spec})


def image_policy(name, scopes, namespace=None):
    """A ClusterImagePolicy, or with a namespace an ImagePolicy. The controller copies the key, and never parses it."""
    key = base64.b64encode(f"-----BEGIN PUBLIC KEY-----\n{name:A<64}\n-----END PUBLIC KEY-----".encode()).decode()
    root = {"policyType": "PublicKey", "publicKey": {"keyData": key}}
    kind = "ImagePolicy" if namespace else "ClusterImagePolicy"
    return new(kind, name, namespace, spec={"scopes": scopes, "policy": {"rootOfTrust": root}})


def digest_mirrors(name, mirrors):
    """`mirrors` maps each source to its mirror."""
    rules = [{"source": source, "mirrors": [mirror]} for source, mirror in mirrors.items()]
    return new("ImageDigestMirrorSet", name, spec={"imageDigestMirrors": rules})


def _selecting(pools):
    return {"machineConfigPoolSelector": {"matchLabels": pool_label(pools) if isinstance(pools, str) else pools}}
