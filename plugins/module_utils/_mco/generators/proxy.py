"""The cluster's proxy, and the copies of it that the MCO keeps."""

from __future__ import annotations

import re

from ..._base.redaction import MASK
from ..._kube.objects import Json, KubeObject, dig_list, dig_map, dig_text
from ..snapshot import DAEMON, Snapshot

VARIABLES = {"HTTP_PROXY": "httpProxy", "HTTPS_PROXY": "httpsProxy", "NO_PROXY": "noProxy"}
CONTAINERS = ["spec", "template", "spec", "containers"]
_PASSWORD = re.compile(r"^((?:\w+://)?[^:]*):(?!//).*@", re.DOTALL)


def _variables(proxy: Json) -> dict[str, str]:
    return {name: dig_text(proxy, key) for name, key in VARIABLES.items() if proxy.get(key)}


def cluster_proxy(snapshot: Snapshot) -> dict[str, str]:
    """The proxy variables by the Proxy's status. Unlike the spec it is validated, and its noProxy has additions."""
    return _variables(snapshot.proxy.status) if snapshot.proxy else {}


def controller_proxy(snapshot: Snapshot) -> dict[str, str]:
    return _variables(dig_map(snapshot.controller_config.spec, "proxy")) if snapshot.controller_config else {}


def daemon_proxy(daemon_set: KubeObject) -> dict[str, str]:
    return container_proxy(dig_list(daemon_set.raw, *CONTAINERS))


def container_proxy(containers: list[Json]) -> dict[str, str]:
    env = [item for container in containers if container.get("name") == DAEMON for item in dig_list(container, "env")]
    return {
        item["name"]: dig_text(item, "value")
        for item in env
        if dig_text(item, "name") in VARIABLES and item.get("value")
    }


def masked(variables: dict[str, str]) -> dict[str, str]:
    """The variables without passwords, whatever characters those hold and whether or not the URL has a scheme."""
    return {name: _PASSWORD.sub(rf"\1:{MASK}@", value) for name, value in variables.items()}


def differing(snapshot: Snapshot, one: dict[str, str], other: dict[str, str]) -> list[str]:
    """The variables that differ. A dump may have the password masked in one copy only."""
    if not snapshot.live and any(f":{MASK}@" in value for value in (*one.values(), *other.values())):
        one, other = masked(one), masked(other)
    return [name for name in VARIABLES if one.get(name) != other.get(name)]
