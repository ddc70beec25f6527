"""A change to the Proxy on its way to the nodes: spec, status, ControllerConfig, the daemons, and the templates."""

from __future__ import annotations

import copy

from ..._kube.objects import Json, dig_map, dig_text
from ..ignition.files import encode_source
from ..ignition.merge import entries
from ..machine_configs import MachineConfig
from ..releases import Behaviour
from ..render.rendering import is_template
from ..snapshot import DAEMON, Snapshot

_VARIABLES = {"httpProxy": "HTTP_PROXY", "httpsProxy": "HTTPS_PROXY", "noProxy": "NO_PROXY"}
_PROXY_ENV = "/etc/mco/proxy.env"
_DROPIN = "10-mco-default-env.conf"


def _settings(value: object) -> dict[str, str]:
    """The proxy fields that are set and have an effect. A noProxy without a proxy has none."""
    found = {key: dig_text(value, key) for key in _VARIABLES if dig_text(value, key)}
    return found if found.keys() - {"noProxy"} else {}


def _wanted(snapshot: Snapshot) -> dict[str, str]:
    return _settings(snapshot.proxy.spec) if snapshot.proxy else {}


def _no_proxy_hosts(settings: dict[str, str]) -> set[str]:
    return {host.strip() for host in settings.get("noProxy", "").split(",")} - {""}


def proxy_doubt(before: Snapshot, after: Snapshot) -> str:
    """What a change to the Proxy does to every pool, beyond the files that are predicted."""
    if _wanted(before) != _wanted(after):
        return "the proxy settings are part of several units"
    bundles = {dig_text(item.proxy.spec, "trustedCA", "name") if item.proxy else "" for item in (before, after)}
    return "the contents of the proxy's trustedCA are not read" if len(bundles) > 1 else ""


def propagate_proxy(before: Snapshot, after: Snapshot) -> Snapshot:
    """`after`, once the operators have passed on a changed Proxy."""
    settings = _wanted(after)
    if not after.proxy or settings == _wanted(before):
        return after
    # The network operator adds the cluster's own networks.
    hosts = _no_proxy_hosts(settings) | (
        _no_proxy_hosts(_settings(after.proxy.status)) - _no_proxy_hosts(_wanted(before))
    )
    status = {**settings, "noProxy": ",".join(sorted(hosts))} if settings and hosts else settings
    variables = {_VARIABLES[key]: value for key, value in status.items()}
    written = [{**after.proxy.raw, "status": status}]
    if after.controller_config:
        written.append(
            {**after.controller_config.raw, "spec": {**after.controller_config.spec, "proxy": status or None}}
        )
    if after.daemon_set:
        removes = after.has(Behaviour.UNWANTED_DAEMON_VARIABLES_REMOVED)
        written.append(_daemon_set_with(after.daemon_set.raw, variables, removes))
    templates = [config for config in after.source_configs if is_template(config)]
    return after.changed([*written, *(_template_with(config, variables) for config in templates)])


def _daemon_set_with(raw: Json, variables: dict[str, str], removes: bool) -> Json:
    """The DaemonSet with these proxy variables. Old operators set those that they want, and never remove one."""
    result = copy.deepcopy(raw)
    replaced = _VARIABLES.values() if removes else variables
    for container in entries(result, "spec", "template", "spec", "containers"):
        if container.get("name") == DAEMON:
            kept = [item for item in entries(container, "env") if item.get("name") not in replaced]
            container["env"] = kept + [{"name": name, "value": value} for name, value in variables.items()]
    return result


def _template_with(config: MachineConfig, variables: dict[str, str]) -> Json:
    result = copy.deepcopy(config.raw)
    ignition, lines = dig_map(result, "spec", "config"), [f"{name}={value}\n" for name, value in variables.items()]
    for file in entries(ignition, "storage", "files"):
        if file.get("path") == _PROXY_ENV:
            file["contents"] = {"source": encode_source("".join(lines).encode())}
    inline = "".join(f"Environment={line}" for line in lines)
    loading = f"EnvironmentFile={_PROXY_ENV}\n" if _PROXY_ENV in config.files else inline
    for unit in entries(ignition, "systemd", "units"):
        for dropin in entries(unit, "dropins"):
            if dropin.get("name") == _DROPIN:
                dropin["contents"] = f"[Service]\n{loading}" if variables else ""
    return result


def proxy_lag(snapshot: Snapshot) -> list[str]:
    """Why the Proxy has not reached the templates yet."""
    wanted, controller = _wanted(snapshot), snapshot.controller_config
    accepted = _settings(snapshot.proxy.status) if snapshot.proxy else {}
    addresses_differ = any(wanted.get(key) != accepted.get(key) for key in ("httpProxy", "httpsProxy"))
    # Where only the hosts change, those that were added tell; "*" replaces the whole list.
    if addresses_differ or not (
        _no_proxy_hosts(wanted) <= _no_proxy_hosts(accepted) or "*" in _no_proxy_hosts(accepted)
    ):
        return ["the network operator has not yet accepted the spec of Proxy/cluster"]
    if snapshot.proxy and controller and _settings(controller.spec.get("proxy")) != accepted:
        return ["the operator has not yet copied Proxy/cluster into the ControllerConfig"]
    return []
