"""Rules on the cluster's proxy, and on whether the daemons and the nodes follow it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base.options import Options
from ..._base.redaction import clipped
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity
from ..._diagnosis.rule import Rule, Skipped
from ..._kube import kinds
from ..._kube.objects import Ref
from ..._mco.daemon.messages import MessageKind, PullCause
from ..._mco.daemon.node_states import complaints
from ..._mco.generators.proxy import cluster_proxy, controller_proxy, daemon_proxy, differing, masked
from ..._mco.ignition.files import UNIT_FOLDER
from ..._mco.machine_configs import MachineConfig
from ..._mco.pools import Pool
from ..._mco.render.rendering import sources_of, writer_of
from ..._mco.snapshot import Snapshot

DAEMON_PROXY_STALE = "daemon_proxy_stale"
RUNTIME_PROXY_MISSING = "runtime_proxy_missing"

_PROXY_ENV = "/etc/mco/proxy.env"
_LOADS_PROXY = re.compile(r"(?m)^[ \t]*Environment(File=-?/etc/mco/proxy\.env|=.*\bHTTPS?_PROXY=)")


def _daemon_proxy_stale(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    daemon_set, proxy = snapshot.daemon_set, snapshot.proxy
    if not daemon_set or not proxy:
        raise Skipped(f"there is no {'Proxy/cluster' if daemon_set else 'machine-config-daemon DaemonSet'}")
    has, wanted = daemon_proxy(daemon_set), cluster_proxy(snapshot)
    names = differing(snapshot, has, wanted)
    if not names:
        return
    failing = [node for node, said in complaints(snapshot, MessageKind.PULL) if said.detail == PullCause.PROXY]
    state = "differ from the cluster's proxy" if wanted else "are set, but the cluster has no proxy"
    yield Finding(
        DAEMON_PROXY_STALE,
        daemon_set.name,
        Severity.CRITICAL if failing else Severity.WARNING,
        (daemon_set.ref, proxy.ref),
        summary=f"DaemonSet/{daemon_set.name}: its proxy variables ({', '.join(names)}) {state}",
        advice="Run remediate: it makes the daemons' proxy variables match the cluster's proxy.",
        evidence=tuple(
            f"{name} is {_shown(has, name)} on the daemons, and {_shown(wanted, name)} in the Proxy's status"
            for name in names
        ),
        impact="the daemons pull OS images through the wrong proxy, so OS updates fail",
        do_not="edit the DaemonSet while a node is updating: that restarts its daemon in mid-update",
        pools=tuple(snapshot.pools),
    )


def _shown(variables: dict[str, str], name: str) -> str:
    return clipped(masked(variables).get(name, "unset"), 200)


def _runtime_proxy_missing(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    config = snapshot.controller_config
    if not config and not snapshot.proxy:
        raise Skipped("there is neither a ControllerConfig nor a Proxy")
    # The nodes' files are made from the ControllerConfig, and take a moment to follow it.
    proxy = controller_proxy(snapshot) if config else cluster_proxy(snapshot)
    if not proxy.keys() - {"NO_PROXY"} or (config and "observedGeneration" in config.status and not config.observed):
        return
    missing = {
        pool.name: (target, units)
        for pool in snapshot.pools.values()
        if (target := snapshot.body_of(pool.target))
        and (units := _units_without_proxy(target))
        and not _proxy_is_on_its_way(snapshot, pool, target)
    }
    if missing:
        units = sorted({unit for target, names in missing.values() for unit in names})
        yield Finding(
            RUNTIME_PROXY_MISSING,
            "cluster",
            Severity.WARNING,
            (*(target.ref for target, names in missing.values()), Ref(kinds.PROXY.name, "cluster")),
            summary=f"The config of {listing(missing)} does not load the cluster's proxy for {listing(units)}",
            advice=(
                "Look for a MachineConfig that overwrites the unit's 10-mco-default-env.conf drop-in. "
                "If there is none, it is a bug of this release: upgrade, or add a drop-in of another name with "
                "EnvironmentFile=/etc/mco/proxy.env, which reboots the nodes."
            ),
            evidence=tuple(
                f"in {target.name}, no drop-in of {listing(names)} sets the proxy" for target, names in missing.values()
            ),
            impact="images from outside the proxy cannot be pulled",
            do_not="edit the drop-in on the nodes: the daemon reports that as drift",
            pools=tuple(missing),
        )


def _proxy_is_on_its_way(snapshot: Snapshot, pool: Pool, target: MachineConfig) -> bool:
    """Whether the templates have the proxy, and the pool has yet to be rendered from them."""
    template = writer_of(snapshot, pool, _PROXY_ENV)
    if template:
        return _sets_proxy(template) and not _sets_proxy(target)
    # Up to 4.6 the variables stand in the units.
    return any(map(_sets_proxy, sources_of(snapshot, pool))) and not _sets_proxy(target)


def _sets_proxy(config: MachineConfig) -> bool:
    dropins = [text for unit in config.units.values() for text in unit.dropins.values()]
    texts = [config.text_of(_PROXY_ENV)] if _PROXY_ENV in config.files else dropins
    return any(re.search(r"\bHTTPS?_PROXY=", text or "") for text in texts)


def _units_without_proxy(config: MachineConfig) -> list[str]:
    names = []
    for name in ("crio.service", "kubelet.service"):
        unit = config.units.get(name)
        texts = [unit.contents, *unit.dropins.values()] if unit else []
        texts += [file.text for path, file in config.files.items() if path.startswith(f"{UNIT_FOLDER}/{name}")]
        if texts and None not in texts and not any(_LOADS_PROXY.search(text or "") for text in texts):
            names.append(name)
    return names


RULES = (
    Rule(
        DAEMON_PROXY_STALE,
        _daemon_proxy_stale,
        needs=[kinds.DAEMON_SET, kinds.PROXY],
        advice_for_author="This release never removes the variables. Run clean_daemon_env right after the change.",
    ),
    Rule(RUNTIME_PROXY_MISSING, _runtime_proxy_missing),
)
