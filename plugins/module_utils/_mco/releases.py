"""OpenShift releases."""

from __future__ import annotations

import re

Release = tuple[int, int]


def parse_release(version: str) -> Release | None:
    found = re.match(r"v?(\d{1,3})\.(\d{1,3})(?!\d)", version)
    return (int(found[1]), int(found[2])) if found else None


def release_of_kubelet(version: str) -> Release | None:
    """The release that ships a kubelet: 4.3 has Kubernetes 1.16, and they have moved in step since."""
    kubernetes = parse_release(version)
    return (4, kubernetes[1] - 13) if kubernetes and kubernetes[0] == 1 and kubernetes[1] >= 16 else None
