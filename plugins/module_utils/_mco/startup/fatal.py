"""The one judge of a config's contents: whether CRI-O and the kubelet can start on a node that has it."""

from __future__ import annotations

import hashlib
import posixpath
from functools import lru_cache
from typing import NamedTuple

from ..._base.text import listing
from ..._kube.objects import dig_map
from ..daemon.disruption import REBOOT, action_for
from ..generators.kubelet_checks import SECTION
from ..generators.kubelet_files import KUBELET_CONF, SIZING_ENV, load_conf, read_sizing
from ..generators.registry_files import NO_LOCATION, REGISTRIES_CONF, SEARCH_CONF
from ..generators.registry_sources import INSECURE, entries, sources_in
from ..generators.runtime_files import STORAGE_CONF
from ..generators.settings import nest
from ..ignition.files import UNIT_FOLDER
from ..machine_configs import MachineConfig
from ..releases import Behaviour
from ..render.config_diff import ADDED, FILE, UNIT, Change
from ..render.rendering import is_template
from ..snapshot import Snapshot, remembered
from .crio_startup import crio_faults, is_read_by_crio, is_registry_file
from .kubelet_fields import wrong_types
from .kubelet_startup import kubelet_faults

_CRIO_UNIT, _KUBELET_UNIT = "crio.service", "kubelet.service"
_KUBELET_FILES = (KUBELET_CONF, SIZING_ENV)


class Fatal(NamedTuple):
    """One reason why a node does not come up."""

    # The file or unit. Empty where the base configs are missing as a whole.
    path: str
    # The registry entry or the setting at fault.
    entry: str
    reason: str

    @property
    def program(self) -> str:
        return "CRI-O" if is_read_by_crio(self.path) or self.unit == _CRIO_UNIT else "the kubelet"

    @property
    def unit(self) -> str:
        folder, name = posixpath.split(self.path)
        return name if folder == UNIT_FOLDER else ""

    def told(self, config: str = "") -> str:
        """The fault as a clause, which may name the config that has it."""
        place = " in ".join(filter(None, [posixpath.basename(self.path), config]))
        if is_read_by_crio(self.path):
            return f"{place} has {self.reason}"
        if self.path in _KUBELET_FILES:
            return f"{place}: {self.reason}" if config else self.reason
        return f"{place or 'it'} {self.reason}"


NO_BASE = Fatal("", "base", "has none of the base MachineConfigs")


def fatal_files(config: MachineConfig) -> dict[str, dict[str, str]]:
    """By path, the files and units with which a node cannot come up: for each, the reasons by entry."""
    found = {path: _file_faults(path, config.files[path].data or b"") for path in _judged_files(config)}
    if SIZING_ENV in found and KUBELET_CONF in found:
        # The kubelet's command line then replaces the whole of systemReserved.
        stated = found[KUBELET_CONF].items()
        found[KUBELET_CONF] = {name: why for name, why in stated if not name.startswith("systemReserved.")}
    for unit in filter(None, map(config.units.get, (_CRIO_UNIT, _KUBELET_UNIT))):
        found[unit.path] = {"mask": "is masked"} if unit.masked else {}
    return {path: faults for path, faults in found.items() if faults}


def _judged_files(config: MachineConfig) -> list[str]:
    return sorted(path for path in config.files if path in _KUBELET_FILES or is_read_by_crio(path))


def why_unjudged(snapshot: Snapshot, name: str) -> str:
    """Why a fatal fault in this rendered config could be missed, or ""."""
    body = snapshot.body_of(name)
    if not body:
        return f"the contents of {name} are not at hand"
    unread = [path for path in _judged_files(body) if body.files[path].data is None]
    return f"{listing(unread, 3)} in {name} cannot be read" if unread else ""


@lru_cache(maxsize=256)
def _file_faults(path: str, data: bytes) -> dict[str, str]:
    """The fatal faults of one file, by entry. No data is no fault: dumps blank what they redact."""
    if not data:
        return {}
    if is_read_by_crio(path):
        return crio_faults(path, data)
    text = data.decode(errors="replace")
    conf = load_conf(text) if path == KUBELET_CONF else dig_map(nest(read_sizing(text)), SECTION)
    if conf is None:
        return {hashlib.sha256(data).hexdigest(): "the kubelet's configuration is not a YAML or JSON object"}
    return {name: f"{name} is not {wanted}" for name, _value, wanted in wrong_types(conf)} or kubelet_faults(conf)


@remembered
def faults_in(snapshot: Snapshot, config: MachineConfig) -> list[Fatal]:
    """The faults in the files and units of a source or a rendered config, less those that the cluster disproves."""
    storage_counts = snapshot.has(Behaviour.BAD_STORAGE_CONF_STOPS_CRIO)
    faults = [fault for fault in _all_faults(config) if fault.path != STORAGE_CONF or storage_counts]
    return [fault for fault in faults if fault not in survived(snapshot)]


def _all_faults(config: MachineConfig) -> list[Fatal]:
    return [Fatal(path, *fault) for path, faults in fatal_files(config).items() for fault in faults.items()]


def fatal_faults(snapshot: Snapshot, name: str) -> list[Fatal]:
    """Why a node that takes this rendered config does not come up. Empty where nothing is known against it."""
    body = snapshot.body_of(name)
    faults = [*faults_in(snapshot, body)] if body else []
    if name in _without_base(snapshot):
        faults.append(NO_BASE)
    if faults or (body and (snapshot.live or body.text_of(REGISTRIES_CONF) is not None)):
        return faults
    # Without its contents: a controller that checks no entries renders an empty one into every pool's next target.
    if snapshot.has(Behaviour.REGISTRY_ENTRIES_CHECKED) or "" not in entries(sources_in(snapshot), INSECURE):
        return []
    rolling_out = any(pool.target == name != pool.current for pool in snapshot.pools.values())
    return [Fatal(REGISTRIES_CONF, "", NO_LOCATION)] if rolling_out else []


@remembered
def _without_base(snapshot: Snapshot) -> set[str]:
    """The rendered configs that were made without the controller's templates: by their sources, or their units."""
    templates = list(filter(is_template, snapshot.source_configs))
    if not templates:
        return set()
    others = {config.name for config in snapshot.source_configs if not is_template(config)}
    pools = [pool for pool in snapshot.pools.values() if pool.target_sources]
    names = {pool.target for pool in pools if others.issuperset(pool.target_sources)}
    if any(_KUBELET_UNIT in template.units for template in templates):
        # A config that is no longer a target has no list of sources.
        left = {node.desired for node in snapshot.nodes.values()} - {pool.target for pool in pools}
        names |= {body.name for body in map(snapshot.body_of, left) if body and _KUBELET_UNIT not in body.units}
    return names - _configs_in_service(snapshot)


@remembered
def _configs_in_service(snapshot: Snapshot) -> set[str]:
    """The configs on which a node is Done, Ready and in service."""
    return {node.current for node in snapshot.nodes.values() if node.done and not node.unavailable}


@remembered
def survived(snapshot: Snapshot) -> set[Fatal]:
    """The faults that a node has booted with, and on which none went down. There the judge is wrong."""

    def faults_of(names: set[str]) -> set[Fatal]:
        return {fault for body in map(snapshot.body_of, names) if body for fault in _all_faults(body)}

    lost = {node.disk_config for node in snapshot.nodes.values() if not node.ready and not node.done}
    return {
        fault
        for fault in faults_of(_configs_in_service(snapshot)) - faults_of(lost)
        if _proven_by_done(snapshot, fault)
    }


def _proven_by_done(snapshot: Snapshot, fault: Fatal) -> bool:
    """Whether a Done node has booted with this fault. CRI-O outlives a failed reload, and dies at the next boot."""
    # People mend registry files by hand, and without the drift monitor a node stays Done after such an edit.
    unwatched = is_registry_file(fault.path) and not snapshot.has(Behaviour.DRIFT_MONITOR)
    if fault.path in (REGISTRIES_CONF, SEARCH_CONF) or unwatched:
        return False
    change = Change(UNIT, fault.unit, ADDED) if fault.unit else Change(FILE, fault.path, ADDED)
    return action_for(snapshot, change) == REBOOT
