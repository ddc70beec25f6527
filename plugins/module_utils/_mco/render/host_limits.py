"""Changes that the controller renders, and that then fail on the machine: its disk, its accounts, its image tools."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._kube.objects import dig, dig_text
from ..daemon.host_paths import is_read_only
from ..generators.registry_files import DOMAIN
from ..ignition.files import File
from ..machine_configs import MachineConfig
from ..os_images import is_overridden
from .config_diff import FILE, OS_IMAGE, Change, diff_configs

_PART = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_IMAGE = re.compile(
    rf"(?:(?:{DOMAIN}|\[[0-9a-fA-F:]+\])(?::[0-9]+)?/)?{_PART}(?:/{_PART})*(?::\w[\w.-]{{0,127}})?"
    r"(?:@(?:sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}))?",
    re.ASCII,
)
# The users and groups of any RHCOS release, and of its extensions. To know one too many only misses a fault.
_ACCOUNTS = re.compile(
    r"systemd-[\w-]+|root|core|bin|daemon|adm|lp|sync|shutdown|halt|mail|operator|games|ftp|nobody|dbus|polkitd|sshd"
    r"|chrony|rpc|rpcuser|nfsnobody|tss|sssd|openvswitch|hugetlbfs|clevis|unbound|dnsmasq|containers|tcpdump|ceph"
    r"|gluster|etcd|kube|zincati|avahi-autoipd|cockpit-ws|dockerroot|docker|qemu|hacluster|haclient|usbmon|wheel|sudo"
    r"|sys|tty|disk|mem|kmem|cdrom|man|dialout|floppy|tape|video|dip|lock|audio|users|utmp|utempter|input|kvm|render"
    r"|sgx|ssh_keys|printadmin|cgred|libvirt"
)


def beyond_the_host(old: MachineConfig, new: MachineConfig) -> Iterator[tuple[Change, str]]:
    for change in diff_configs(old, new).changes:
        if change.kind == OS_IMAGE and change.new and not _IMAGE.fullmatch(change.new) and "REDACTED" not in change.new:
            yield change, "osImageURL is not an image's name; write REGISTRY/NAME@sha256:DIGEST"
        elif change.kind == FILE and change.new:
            if change.name not in old.files and is_read_only(change.name):
                yield change, f"file {change.name} is on the read-only part of the disk; use /etc, /var or /usr/local"
            elif not (is_overridden(old) or is_overridden(new)):
                yield from ((change, why) for why in _unknown_owners(old, change.new))


def _unknown_owners(old: MachineConfig, file: File) -> Iterator[str]:
    """An account can come from an earlier config's unit or sysusers file. One in the same config comes too late."""
    for role in ("user", "group"):
        name = dig_text(file.entry, role, "name")
        if name and dig(file.entry, role, "id") is None and not _ACCOUNTS.fullmatch(name) and not _mentions(old, name):
            yield f"file {file.path} belongs to the {role} {name}, which a node does not have; give a numeric id"


def _mentions(config: MachineConfig, name: str) -> bool:
    if any(dig(file.entry, role, "name") == name for file in config.files.values() for role in ("user", "group")):
        return True
    making = re.compile(
        rf"(?:(?:user|group)add\b.*|^[ugm]!?[ \t]+|^)(?<![\w-]){re.escape(name)}(?![\w-])", re.MULTILINE
    )
    texts = [*(file.text for file in config.files.values()), *(unit.contents for unit in config.units.values())]
    return any(making.search(text) for text in texts if text)
