"""Reads a host with bash and coreutils alone. It changes nothing."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterable, Sequence
from typing import Any

from .._base.errors import InputError
from .._kube.api import Api
from .._kube.kinds import MACHINE_CONFIG
from .._kube.objects import Json, dig_map, dig_text
from .._mco.daemon.drift import (
    RECORD,
    Drift,
    Inspection,
    checked_units,
    compare,
    runs_coreos,
    validated_config,
    wanted_paths,
)
from .._mco.daemon.host_state import BOOTSTRAP_FILE, CURRENT_CONFIG, FORCE_FILE, Found, HostState, Ostree, Pending
from .._mco.daemon.leftovers import find_leftovers, paths_to_read
from .._mco.ignition.files import decode_source
from .._mco.machine_configs import MachineConfig
from .._mco.nodes import Node
from .._mco.releases import Behaviour
from .._mco.snapshot import Snapshot
from .host import Host
from .shell import HostError, line

BOOT_ID = "/proc/sys/kernel/random/boot_id"
_PENDING = ("journalctl", "-o", "json", "_UID=0", "MESSAGE_ID=machine-config-daemon-pending-state")

# Each answer is one line: a key, then words. Whatever is not ours to spell is in base64.
_FUNCTIONS = r"""
tell() { printf '%s ' "$1"; shift; { "$@" 2>/dev/null || true; } | base64 -w0; echo; }
last_line() { "$@" | tail -n 1; }
look() {
    if [ -L "$2" ]; then echo "$1 link 0 0 $(readlink -mn -- "$2" | base64 -w0)"
    elif [ -f "$2" ]; then sum=$(sha256sum <"$2"); echo "$1 file $(stat -c '%a %s' -- "$2") ${sum%% *}"
    elif [ -e "$2" ]; then echo "$1 other 0 0"
    else echo "$1 absent 0 0"
    fi
}
"""


def read_host(
    host: Host, snapshot: Snapshot, configs: Iterable[MachineConfig] = (), more: Iterable[str] = ()
) -> HostState:
    """The host's state, with every path and unit that these configs name, and `more` paths."""
    configs = list(configs)
    named = (path for config in configs for path in wanted_paths(snapshot, config))
    paths = list(dict.fromkeys([FORCE_FILE, CURRENT_CONFIG, BOOTSTRAP_FILE, *named, *more]))
    units = list({unit.name for config in configs for unit in checked_units(snapshot, config)})
    script = [
        _FUNCTIONS,
        line("tell", "boot", "cat", BOOT_ID),
        line("tell", "record", "gzip", "-c", CURRENT_CONFIG),
        line("tell", "ostree", "rpm-ostree", "status", "--json"),
        line("tell", "kargs", "rpm-ostree", "kargs"),
        line("tell", "cmdline", "cat", "/proc/cmdline"),
        line("tell", "runtime", "systemctl", "is-active", "crio", "kubelet"),
        line("tell", "pending", "last_line", *_PENDING) if snapshot.has(Behaviour.PENDING_CONFIG_IN_JOURNAL) else "",
        *(line("look", f"path{number}", path) for number, path in enumerate(paths)),
        *(line("tell", f"unit{number}", "systemctl", "is-enabled", "--", unit) for number, unit in enumerate(units)),
    ]
    answers = dict(answer.partition(" ")[::2] for answer in host.run_repeatable("".join(script)).splitlines())
    try:
        return _state(answers, paths, units)
    except (KeyError, ValueError):
        raise HostError(f"the answer of {host.name} cannot be understood") from None


def inspect(
    host: Host,
    snapshot: Snapshot,
    node: Node,
    against: MachineConfig | None = None,
    also: Sequence[MachineConfig] = (),
    formers: Sequence[MachineConfig] = (),
) -> Inspection:
    """Compare the host with a config: by default the one that its daemon validates against.

    The state covers the paths of the configs in `also` too. What the `formers` have left behind is looked for.
    """

    def read(config: MachineConfig | None) -> HostState:
        more = paths_to_read(snapshot, node, formers, config) if config else []
        return read_host(host, snapshot, filter(None, [config, *also]), more)

    expected = against or snapshot.body_of(node.disk_config)
    state = read(expected)
    config = against or _validated_body(snapshot, node, state)
    if config is not expected:
        state = read(config)
    if state.ostree is None and runs_coreos(node):
        raise HostError(f"rpm-ostree does not answer on {node.name}: see `systemctl status rpm-ostreed` there")
    differences = compare(snapshot, config, state)
    if not against and node.done and config.name != node.current:
        differences.append(Drift(RECORD, CURRENT_CONFIG, "belies the annotations", node.current, config.name))
    leftovers = find_leftovers(snapshot, node, formers, config, state)
    return Inspection(node, config, state, [*differences, *(item.as_drift for item in leftovers)], leftovers)


def fetch_configs(api: Api, snapshot: Snapshot, names: Iterable[str]) -> dict[str, MachineConfig]:
    """Those of the configs that exist, with their contents. A snapshot has only those of the configs in use."""
    listed = [snapshot.machine_configs[name] for name in dict.fromkeys(names) if name in snapshot.machine_configs]
    whole = (config if config.has_body else MachineConfig(api.get(config.ref.path) or {}) for config in listed)
    return {config.name: config for config in whole if config.has_body}


def _validated_body(snapshot: Snapshot, node: Node, state: HostState) -> MachineConfig:
    name = validated_config(snapshot, node, state)
    config = snapshot.body_of(name) or (state.record if state.record and state.record.name == name else None)
    if config is None:
        raise HostError(f"{node.name} is held to {name or 'no config'}, which neither the cluster nor its disk has")
    return config


def _state(answers: dict[str, str], paths: list[str], units: list[str]) -> HostState:
    def text(key: str) -> str:
        return _text(answers.get(key, "")).strip()

    pending = _parsed(text("pending"))
    return HostState(
        boot_id=text("boot"),
        paths={path: _found(*answers[f"path{number}"].split()) for number, path in enumerate(paths)},
        enablement={unit: text(f"unit{number}") for number, unit in enumerate(units)},
        record=_record(answers["record"]),
        pending=Pending(dig_text(pending, "MESSAGE"), dig_text(pending, "BOOT_ID"))
        if pending.get("PENDING") == "1"
        else None,
        ostree=Ostree.of(_parsed(text("ostree"))),
        kernel_arguments=text("kargs") or text("cmdline"),
        runtime_up=text("runtime").split() == ["active", "active"],
    )


def _found(kind: str, mode: str = "", size: str = "", content: str = "", *more: str) -> Found:
    return Found(kind, int(mode, 8), int(size), _text(content) if kind == "link" else content)


def _record(packed: str) -> MachineConfig | None:
    try:
        raw = _parsed(decode_source(f"data:;base64,{packed}", "gzip"))
    except InputError:
        return None
    if not dig_text(raw, "metadata", "name") or not dig_map(raw, "spec"):
        return None
    # The daemon stores the object without these two.
    return MachineConfig({**raw, "apiVersion": MACHINE_CONFIG.api_version, "kind": MACHINE_CONFIG.name})


def _text(encoded: str) -> str:
    return base64.b64decode(encoded).decode("utf-8", "replace")


def _parsed(text: str | bytes) -> Json:
    try:
        value: Any = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
