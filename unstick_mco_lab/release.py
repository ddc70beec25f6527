"""Which OpenShift the lab pretends to be."""

from __future__ import annotations

import hashlib
import re
from typing import NamedTuple

FLAVOURS = {"4.6": "4.6.40", "4.20": "4.20.2"}
OLD, NEW = FLAVOURS
FIRST_NEW = (4, 14)
LATE_PATCH = 40  # upstream's programs are built from the tip of a release's branch, which has every backport


def flavour_of(minor):
    """Which stand-ins play a release such as "4.14"."""
    if minor == OLD:
        return OLD
    if not re.fullmatch(r"\d+\.\d+", minor) or _number(minor) < FIRST_NEW:
        raise ValueError(f"the lab has no release {minor!r}; choose {OLD}, or 4.14 or a later one")
    return NEW


def _number(version):
    return tuple(map(int, version.split(".")[:2]))


class Release(NamedTuple):
    flavour: str  # whose behaviour the stand-ins copy
    version: str
    controller_version: str
    controller_hash: str

    @classmethod
    def of(cls, flavour, version):
        return cls(flavour, version, f"v{version}-lab", hashlib.sha1(version.encode()).hexdigest())

    @property
    def is_new(self):
        return self.flavour == NEW

    @property
    def number(self):
        return _number(self.version)

    @property
    def minor(self):
        return "{}.{}".format(*self.number)

    @property
    def kubernetes_minor(self):
        """5.0 follows 4.22."""
        major, minor = self.number
        return minor + (13 if major == 4 else 36)

    @property
    def names_hold_pool_uid(self):
        return self.number < (4, 6)

    @property
    def next_version(self):
        minor, _, patch = self.version.rpartition(".")
        return f"{minor}.{int(patch) + 1}"

    @property
    def ignition_version(self):
        return "3.5.0" if self.number >= (4, 19) else "3.4.0" if self.is_new else "3.1.0"

    @property
    def image(self):
        return f"quay.io/openshift-release-dev/ocp-release@sha256:{self._digest('release')}"

    def component_image(self, component):
        return f"quay.io/openshift-release-dev/ocp-v4.0-art-dev@sha256:{self._digest(component)}"

    def _digest(self, component):
        return hashlib.sha256(f"{component} {self.version}".encode()).hexdigest()
