"""What the kubelet refuses in its configuration when it starts.

Only checks that hold on every release, and whatever the feature gates and the machine, are here.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from fractions import Fraction

from ..._kube.objects import Json, dig_list, dig_map
from ..generators.settings import duration_seconds, quantity, shown

_NOT_NEGATIVE = (
    "eventBurst",
    "eventRecordQPS",
    "kubeAPIBurst",
    "kubeAPIQPS",
    "maxOpenFiles",
    "maxPods",
    "nodeLeaseDurationSeconds",
    "podsPerCore",
    "registryBurst",
    "registryPullQPS",
)
_RANGES: dict[str, tuple[int, int | None]] = {
    **dict.fromkeys(_NOT_NEGATIVE, (0, None)),
    **dict.fromkeys(("imageGCHighThresholdPercent", "imageGCLowThresholdPercent"), (0, 100)),
    **dict.fromkeys(("healthzPort", "port", "readOnlyPort"), (0, 65535)),
    **dict.fromkeys(("iptablesDropBit", "iptablesMasqueradeBit"), (0, 31)),
    "containerLogMaxFiles": (2, None),
    "containerLogMaxWorkers": (1, None),
    "maxParallelImagePulls": (1, None),
    "nodeStatusMaxImages": (-1, None),
    "oomScoreAdj": (-1000, 1000),
}
_CHOICES = {
    "cpuManagerPolicy": ("none", "static"),
    "hairpinMode": ("none", "hairpin-veth", "promiscuous-bridge"),
    "memoryManagerPolicy": ("None", "Static"),
    "topologyManagerPolicy": ("none", "best-effort", "restricted", "single-numa-node"),
    "topologyManagerScope": ("container", "pod"),
}
_ENFORCEMENT_LEVELS = (
    *("none", "pods", "system-reserved", "kube-reserved"),
    *("system-reserved-compressible", "kube-reserved-compressible"),
)
_RESOURCES = ("cpu", "memory", "ephemeral-storage", "pid")
_SIGNAL = re.compile(r"(memory|allocatableMemory|pid)\.available|(node|image|container)fs\.(available|inodesFree)")
_PERCENTAGE = re.compile(r"\+?(\d+\.?\d*|\.\d+)%+")
_CPU_LIST = re.compile(r"\d+(-\d+)?(,\d+(-\d+)?)*")

# The setting at fault, and why.
_Faults = Iterator[tuple[str, str]]


def kubelet_faults(conf: Json) -> dict[str, str]:
    """By setting, why the kubelet does not start with this KubeletConfiguration. What is absent has its default."""
    checks = (_single_values, _combinations, _periods, _allocatable, _reservations, _evictions)
    return dict(fault for check in checks for fault in check(conf))


def _single_values(conf: Json) -> _Faults:
    for name, (least, most) in _RANGES.items():
        value = conf.get(name)
        if isinstance(value, int) and value < least:
            yield name, f"{name} ({value}) is below {least}"
        elif isinstance(value, int) and most is not None and value > most:
            yield name, f"{name} ({value}) is above {most}"
    for name, choices in _CHOICES.items():
        if conf.get(name) and conf[name] not in choices:
            yield name, f"{name} ({shown(conf[name])}) is not one of {', '.join(choices)}"
    factor = conf.get("memoryThrottlingFactor")
    if isinstance(factor, (int, float)) and not 0 < factor <= 1:
        yield "memoryThrottlingFactor", f"memoryThrottlingFactor ({factor}) is not above 0 and at most 1"
    if (size := conf.get("containerLogMaxSize")) and quantity(size) is None:
        yield "containerLogMaxSize", f"containerLogMaxSize ({shown(size)}) is not a quantity such as 50Mi"
    if (cpus := conf.get("reservedSystemCPUs")) and not _is_cpu_list(str(cpus)):
        yield "reservedSystemCPUs", f"reservedSystemCPUs ({shown(cpus)}) is not a list such as 0-1,4"


def _combinations(conf: Json) -> _Faults:
    low, high = conf.get("imageGCLowThresholdPercent", 80), conf.get("imageGCHighThresholdPercent", 85)
    if isinstance(low, int) and isinstance(high, int) and low >= high:
        yield "imageGC", f"imageGCLowThresholdPercent ({low}) is not below imageGCHighThresholdPercent ({high})"
    if conf.get("memoryManagerPolicy") == "Static" and not conf.get("reservedMemory"):
        yield "reservedMemory", "memoryManagerPolicy is Static, but reservedMemory is not set"
    parallel = conf.get("maxParallelImagePulls")
    if conf.get("serializeImagePulls") is True and isinstance(parallel, int) and parallel > 1:
        yield "maxParallelImagePulls", "maxParallelImagePulls is above 1, but serializeImagePulls is true"
    if (style := dig_map(conf, "logging").get("format")) and style not in ("text", "json"):
        yield "logging.format", f"logging.format ({shown(style)}) is neither text nor json"


def _periods(conf: Json) -> _Faults:
    """A period of zero is an absent one."""

    def seconds(name: str, default: int = 0) -> Fraction | int:
        return duration_seconds(conf.get(name)) or default

    if seconds("shutdownGracePeriodCriticalPods") > seconds("shutdownGracePeriod"):
        yield "shutdownGracePeriod", "shutdownGracePeriodCriticalPods is longer than shutdownGracePeriod"
    for name in ("shutdownGracePeriod", "shutdownGracePeriodCriticalPods"):
        if 0 != seconds(name) < 1:
            yield name, f"{name} is neither zero nor at least 1s"
    if 0 != seconds("imageMaximumGCAge") <= seconds("imageMinimumGCAge", 120):
        yield "imageMaximumGCAge", "imageMaximumGCAge is not longer than imageMinimumGCAge"
    if seconds("containerLogMonitorInterval", 10) < 3:
        yield "containerLogMonitorInterval", "containerLogMonitorInterval is shorter than 3s"


def _allocatable(conf: Json) -> _Faults:
    levels = dig_list(conf, "enforceNodeAllocatable")
    if any(level not in _ENFORCEMENT_LEVELS for level in levels) or ("none" in levels and len(levels) > 1):
        yield "enforceNodeAllocatable", f"enforceNodeAllocatable ({shown(levels)}) is not a valid list of levels"
    for owner in ("system", "kube"):
        cgroup = f"{owner}ReservedCgroup"
        if f"{owner}-reserved" in levels and not conf.get(cgroup):
            yield cgroup, f"enforceNodeAllocatable has {owner}-reserved, but {cgroup} is not set"
        # A template that enforces compressible reservations has its cgroup cleared by the controller in this case.
        elif conf.get("reservedSystemCPUs") and conf.get(cgroup) and f"{owner}-reserved-compressible" not in levels:
            yield cgroup, f"reservedSystemCPUs and {cgroup} are both set"
    limits = (value for entry in dig_list(conf, "reservedMemory") for value in dig_map(entry, "limits").values())
    if any(quantity(value) == 0 for value in limits):
        yield "reservedMemory.limits", "reservedMemory has a limit of zero"


def _is_cpu_list(text: str) -> bool:
    ranges = re.findall(r"(\d{1,9})-(\d{1,9})", text)
    return bool(_CPU_LIST.fullmatch(text)) and all(int(first) <= int(last) for first, last in ranges)


def _reservations(conf: Json) -> _Faults:
    for section in ("kubeReserved", "systemReserved"):
        for resource, value in dig_map(conf, section).items():
            name, amount = f"{section}.{resource}", quantity(value)
            if resource not in _RESOURCES:
                yield name, f"{section} has {resource}, which cannot be reserved"
            elif amount is None:
                yield name, f"the {resource} reservation in {section} ({shown(value)}) is not a quantity"
            elif amount < 0:
                yield name, f"the {resource} reservation in {section} is negative"


def _evictions(conf: Json) -> _Faults:
    for section in ("evictionHard", "evictionSoft"):
        for signal, value in dig_map(conf, section).items():
            name = f"{section}[{signal}]"
            if not _SIGNAL.fullmatch(str(signal)):
                yield name, f"{section} has {signal}, which is no eviction signal"
            elif value in ("0%", "100%"):
                continue  # These two switch the signal off.
            elif not _is_threshold(str(value)):
                yield name, f"{name} ({shown(value)}) is neither a percentage nor a positive quantity"
            elif section == "evictionSoft" and signal not in dig_map(conf, "evictionSoftGracePeriod"):
                yield name, f"{name} is set, but evictionSoftGracePeriod[{signal}] is not"


def _is_threshold(text: str) -> bool:
    if percentage := _PERCENTAGE.fullmatch(text):
        return float(percentage[1]) <= 100
    amount = quantity(text)
    return amount is not None and amount > 0
