"""Which changes between two rendered configs no running node can take."""

from __future__ import annotations

from ..._kube import kinds
from ..._kube.objects import dig, dig_list
from ..ignition.files import File
from ..machine_configs import MachineConfig
from ..releases import Behaviour
from ..snapshot import Snapshot
from .config_diff import FILE, FIPS, REMOVED, SECTION, USER, Change, diff_configs

OVERRIDES_FIELD = "irreconcilableValidationOverrides"
_FORCE_FILE = "/run/machine-config-daemon-force"
# The Ignition sections whose changes a cluster may let pass, by their names in the MachineConfiguration.
_WAIVABLE = {"storage.disks": "Disks", "storage.filesystems": "FileSystems", "storage.raid": "Raid"}


def unreconcilable_changes(snapshot: Snapshot, old: MachineConfig, new: MachineConfig) -> list[tuple[Change, str]]:
    """The changes between two rendered configs that no running node can take, each with the reason."""
    judged = ((change, _refusal(snapshot, change)) for change in diff_configs(old, new).changes)
    return [(change, reason) for change, reason in judged if reason and not _is_waived(snapshot, change, new)]


def unreconcilable_reason(snapshot: Snapshot, old: MachineConfig, new: MachineConfig) -> str:
    """Why the daemon, and from 4.16 already the controller, would refuse to go from old to new, or ""."""
    return next((reason for change, reason in unreconcilable_changes(snapshot, old, new)), "")


def _is_waived(snapshot: Snapshot, change: Change, new: MachineConfig) -> bool:
    """Whether the cluster lets this change pass. Running nodes then skip it, and only new ones get it."""
    if change.kind != SECTION or change.name not in _WAIVABLE or not snapshot.has(Behaviour.STORAGE_CHANGES_WAIVABLE):
        return False
    settings = snapshot.machine_configuration
    if settings:
        return _WAIVABLE[change.name] in dig_list(settings.spec, OVERRIDES_FIELD, "storage")
    # The controller makes the same check, so a config that it rendered shows a waiver that was not collected.
    return kinds.MACHINE_CONFIGURATION not in snapshot.complete and bool(snapshot.release) and new.rendered


def _refusal(snapshot: Snapshot, change: Change) -> str:
    if change.kind == FIPS:
        return "detected change to FIPS flag"
    if change.kind == USER:
        return _user_refusal(snapshot, change)
    if change.kind == SECTION:
        arguments_refused = snapshot.has(Behaviour.IGNITION_KERNEL_ARGUMENTS_CHANGE_REFUSED)
        tolerated = (
            change.name == "storage.luks"
            or (change.name == "storage.links" and change.how == REMOVED)
            or (change.name == "kernelArguments" and not arguments_refused)
        )
        return "" if tolerated else f"ignition {change.name.rpartition('.')[2]} section contains changes"
    return _file_refusal(snapshot, change.new) if change.kind == FILE and change.new else ""


def _file_refusal(snapshot: Snapshot, file: File) -> str:
    if file.entry.get("append"):
        return f"ignition file {file.path} includes append"
    if file.path == _FORCE_FILE and snapshot.has(Behaviour.FORCE_FILE_IN_CONFIG_REFUSED):
        return f"cannot create {file.path} via Ignition"
    # The controller turns an unset `overwrite` on, which Ignition forbids for a file without a source.
    sourceless = file.data == b"" and dig(file.entry, "contents", "source") is None
    if sourceless and file.entry.get("overwrite") is None and snapshot.has(Behaviour.OVERWRITE_ON_BY_DEFAULT):
        return f'file {file.path} has no contents.source; write "data:," for an empty file'
    return ""


def _user_refusal(snapshot: Snapshot, change: Change) -> str:
    prefix = "ignition passwd user section contains unsupported changes: "
    if change.new is None:
        last_user_may_go = change.name != "core" or not snapshot.has(Behaviour.CORE_USER_REMOVAL_REFUSED)
        return "" if last_user_may_go else prefix + "user core may not be deleted"
    if change.name != "core":
        return f"{prefix}non-core user {change.name}"
    credentials = {"sshAuthorizedKeys"}
    if snapshot.has(Behaviour.CORE_PASSWORD_MAY_CHANGE):
        credentials.add("passwordHash")
    others = sorted(set(change.new) - credentials - {"name"})
    if others:
        return f"{prefix}{', '.join(others)} of user core"
    return "" if credentials & set(change.new) else prefix + "user core needs an SSH key"
