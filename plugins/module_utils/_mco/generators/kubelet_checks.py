"""Which settings of a KubeletConfig the controller refuses, and which the kubelet would."""

from __future__ import annotations

import json

from ..._kube.objects import dig_map
from ..releases import Behaviour
from ..snapshot import Snapshot
from ..startup.kubelet_fields import wrong_types
from ..startup.kubelet_startup import kubelet_faults
from .settings import Key, Settings, nest, quantity, shown

SECTION = "kubeletConfig"
LOG_LEVEL: Key = ("logLevel",)
AUTO_SIZING: Key = ("autoSizingReserved",)

MAPS_OF_STRINGS = ("systemReserved", "kubeReserved", "evictionHard", "evictionSoft", "evictionSoftGracePeriod")


def forbidden_fields(snapshot: Snapshot) -> list[str]:
    fields = ["cgroupDriver", "clusterDNS", "clusterDomain", "featureGates", "staticPodPath"]
    if snapshot.has(Behaviour.RUNTIME_REQUEST_TIMEOUT_REFUSED):
        fields.append("runtimeRequestTimeout")
    if snapshot.release and snapshot.has(Behaviour.SWAP_SETTINGS_REFUSED):
        fields += ["failSwapOn", "memorySwap"]
    return fields


def invalid_reason(snapshot: Snapshot, settings: Settings) -> str:
    """Why the controller would refuse these settings, or ""."""
    for key, value in sorted(settings.items()):
        if key[0] == SECTION and len(key) > 1 and key[1] in forbidden_fields(snapshot):
            return f"{key[1]} is not allowed to be set, but contains: {shown(value)}"
    for name, value, wanted in wrong_types(dig_map(nest(settings), SECTION)):
        return f"it cannot be unmarshalled: {name} must be {wanted}, and is {json.dumps(value, default=str)}"
    reserved = any(key[:2] == (SECTION, "systemReserved") for key in settings)
    if reserved and settings.get(AUTO_SIZING) and snapshot.has(Behaviour.NODE_SIZING_FILE):
        return "autoSizingReserved and systemReserved cannot be set together"
    lowest_level = 0 if snapshot.has(Behaviour.KUBELET_LOG_LEVEL_ZERO) else 1
    if settings.get(LOG_LEVEL, 1) not in range(lowest_level, 11) and snapshot.has(Behaviour.KUBELET_LOG_LEVEL):
        return f"logLevel {shown(settings[LOG_LEVEL])} is out of range"
    return _bad_resources(settings) if snapshot.has(Behaviour.KUBELET_RESOURCES_CHECKED) else ""


def unworkable_reason(settings: Settings) -> str:
    """Why the kubelet would not start with these settings, or "". The controller lets most of them through."""
    return next(iter(kubelet_faults(dig_map(nest(settings), SECTION)).values()), "")


def _bad_resources(settings: Settings) -> str:
    for key, value in sorted(settings.items()):
        if key[:2] == (SECTION, "evictionSoft") and (SECTION, "evictionSoftGracePeriod", key[-1]) not in settings:
            return f"evictionSoft[{key[-1]}] is set, but evictionSoftGracePeriod[{key[-1]}] is not"
        if len(key) == 3 and key[1] in ("systemReserved", "kubeReserved") and (quantity(value) or 0) < 0:
            return f"the {key[-1]} reservation in {key[1]} is negative"
    return ""
