"""Which OpenShift the lab pretends to be."""

from __future__ import annotations

import hashlib
from typing import NamedTuple

FLAVOURS = {"4.6": "4.6.40", "4.20": "4.20.2"}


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
        return self.flavour == "4.20"

    @property
    def names_hold_pool_uid(self):
        return int(self.version.split(".")[1]) < 6

    @property
    def next_version(self):
        minor, _, patch = self.version.rpartition(".")
        return f"{minor}.{int(patch) + 1}"

    @property
    def ignition_version(self):
        return "3.5.0" if self.is_new else "3.1.0"

    @property
    def image(self):
        return f"quay.io/openshift-release-dev/ocp-release@sha256:{self._digest('release')}"

    def component_image(self, component):
        return f"quay.io/openshift-release-dev/ocp-v4.0-art-dev@sha256:{self._digest(component)}"

    def _digest(self, component):
        return hashlib.sha256(f"{component} {self.version}".encode()).hexdigest()
