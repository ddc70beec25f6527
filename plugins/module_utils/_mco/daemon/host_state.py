"""What was read from one node's host. File bodies are not part of it, but for the daemon's record of its config."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._kube.objects import Json, dig_list, dig_text
from ..machine_configs import MachineConfig

FORCE_FILE = "/run/machine-config-daemon-force"
CURRENT_CONFIG = "/etc/machine-config-daemon/currentconfig"
BOOTSTRAP_FILE = "/etc/machine-config-daemon/node-annotations.json"

ABSENT, REGULAR, LINK, OTHER = "absent", "file", "link", "other"
_OVERRIDES = (
    "requested-local-packages",
    "requested-base-removals",
    "requested-base-local-replacements",
    "requested-base-remote-replacements",
)
# How ostree verifies an image, then where it got it from. The two short forms imply the transport `registry`.
_IMAGE_SOURCE = re.compile(
    r"(?:ostree-unverified-registry|ostree-remote-registry:[^:]*):(?:docker://)?"
    r"|(?:ostree-remote-image:[^:]*|[^:]*):(?:docker://|containers-storage:\[[^\]]*/[^\]]*\]|[^:]*:)"
)


class Found(NamedTuple):
    """What is at a path."""

    kind: str = ABSENT
    mode: int = 0
    size: int = 0
    # A file's SHA-256, or where a link leads.
    content: str = ""


class Ostree(NamedTuple):
    image: str
    busy: bool
    staged: bool
    layered: tuple[str, ...]
    overridden: tuple[str, ...]
    # Beside the booted deployment: how many are pinned, and how many the daemon's clean-up would remove.
    pinned: int = 0
    removable: int = 0

    @classmethod
    def of(cls, status: Json) -> Ostree | None:
        """Reads the output of `rpm-ostree status --json`. None where no deployment is booted."""
        deployments = [item for item in dig_list(status, "deployments") if isinstance(item, dict)]
        booted = next((item for item in deployments if item.get("booted")), None)
        if booted is None:
            return None
        others = [item for item in deployments if item is not booted and not item.get("staged")]
        pinned = sum(bool(item.get("pinned")) for item in others)
        return cls(
            _image_of(booted),
            bool(status.get("transaction")),
            booted is not deployments[0],
            tuple(map(str, dig_list(booted, "requested-packages"))),
            tuple(str(name) for key in _OVERRIDES for name in dig_list(booted, key)),
            pinned,
            len(others) - pinned,
        )


def _image_of(deployment: Json) -> str:
    reference = dig_text(deployment, "container-image-reference")
    if reference:
        source = _IMAGE_SOURCE.match(reference)
        return reference[source.end() :] if source else reference
    origin = [*dig_list(deployment, "custom-origin"), ""][0]
    return str(origin).removeprefix("pivot://")


class Pending(NamedTuple):
    """An old daemon's note in the journal that it is about to reboot into a config."""

    config: str
    boot_id: str


@dataclass(frozen=True)
class HostState:
    boot_id: str
    paths: Mapping[str, Found] = field(default_factory=dict)
    # What `systemctl is-enabled` says, by unit.
    enablement: Mapping[str, str] = field(default_factory=dict)
    # The config in the daemon's record on the disk; None where that is absent or damaged.
    record: MachineConfig | None = None
    pending: Pending | None = None
    # None on a host without rpm-ostree, or where it does not answer.
    ostree: Ostree | None = None
    kernel_arguments: str = ""
    # Whether CRI-O and the kubelet are both active.
    runtime_up: bool = True

    def has(self, path: str) -> bool:
        return self.paths.get(path, Found()).kind != ABSENT

    @property
    def about_to_reboot(self) -> bool:
        return self.pending is not None and self.pending.boot_id == self.boot_id
