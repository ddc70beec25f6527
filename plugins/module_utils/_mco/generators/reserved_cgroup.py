"""How the controller keeps the kubelet's systemReservedCgroup in step with the other settings."""

from __future__ import annotations

from .kubelet_checks import SECTION
from .settings import Key, Settings, shown

_RESERVED_CGROUP: Key = (SECTION, "systemReservedCgroup")
_SYSTEM_CGROUPS: Key = (SECTION, "systemCgroups")
_RESERVED_CPUS: Key = (SECTION, "reservedSystemCPUs")
_ENFORCED: Key = (SECTION, "enforceNodeAllocatable")
_SYSTEM_LIMITS = ("system-reserved", "system-reserved-compressible")


def merged_with_defaults(defaults: Settings, settings: Settings) -> Settings:
    """The settings over the defaults, without a reserved cgroup that nothing would enforce."""
    merged = {**defaults, **settings}
    enforced = merged.get(_ENFORCED)
    enforced = enforced if isinstance(enforced, list) else []
    others = [name for name in enforced if name not in _SYSTEM_LIMITS]
    if merged.get(_RESERVED_CPUS):
        merged.pop(_RESERVED_CGROUP, None)
        merged[_ENFORCED] = others if "pods" in others else ["pods", *others]
    elif _ENFORCED in settings and _RESERVED_CGROUP not in settings and others == enforced:
        merged.pop(_RESERVED_CGROUP, None)
    return merged


def cgroup_mismatch(settings: Settings) -> str:
    """Why the controller would refuse the two cgroups of these settings, or ""."""
    reserved, system = settings.get(_RESERVED_CGROUP), settings.get(_SYSTEM_CGROUPS)
    if reserved and system and reserved != system:
        return f"systemReservedCgroup ({shown(reserved)}) must match systemCgroups ({shown(system)})"
    return ""
