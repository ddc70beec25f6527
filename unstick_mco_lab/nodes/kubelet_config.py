"""What the kubelet makes of its configuration at its start, in the words of Kubernetes."""

from __future__ import annotations

import re

import yaml

CONF = "/etc/kubernetes/kubelet.conf"
SIZING = "/etc/node-sizing-enabled.env"

DEFAULTS = {"imageGCHighThresholdPercent": 85, "imageGCLowThresholdPercent": 80, "containerLogMaxFiles": 5}
COUNTS = (
    "eventBurst eventRecordQPS kubeAPIBurst kubeAPIQPS maxOpenFiles maxPods podsPerCore registryBurst registryPullQPS"
)
BETWEEN = {
    "imageGCHighThresholdPercent": (0, 100),
    "imageGCLowThresholdPercent": (0, 100),
    "oomScoreAdj": (-1000, 1000),
    "healthzPort": (0, 65535),
    "readOnlyPort": (0, 65535),
    "port": (0, 65535),
}
ONE_OF = {
    "topologyManagerPolicy": "none best-effort restricted single-numa-node",
    "topologyManagerScope": "container pod",
    "hairpinMode": "none hairpin-veth promiscuous-bridge",
    "cpuManagerPolicy": "none static",
    "memoryManagerPolicy": "None Static",
}
SIGNALS = {"memory.available", "allocatableMemory.available", "pid.available"} | {
    f"{disk}.{what}" for disk in ("nodefs", "imagefs", "containerfs") for what in ("available", "inodesFree")
}
SIZED = {"SYSTEM_RESERVED_CPU": "cpu", "SYSTEM_RESERVED_MEMORY": "memory", "SYSTEM_RESERVED_ES": "ephemeral-storage"}
AMOUNT = re.compile(r"\+?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?")


def fatal_error(content, sizing=None):
    """Why the kubelet exits with this kubelet.conf and this file of reservations, or None."""
    try:
        conf = yaml.load(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError:
        conf = None
    if not isinstance(conf, dict):
        return f"failed to load kubelet config file, path: {CONF}, error: failed to decode"
    conf = {**DEFAULTS, **{name: value for name, value in conf.items() if value not in (None, "")}}
    if sizing is not None:  # The unit passes these as --system-reserved, which beats the file.
        variables = dict(line.split("=", 1) for line in sizing.decode().splitlines() if "=" in line)
        static = variables.get("NODE_SIZING_ENABLED") != "true"
        conf["systemReserved"] = {SIZED[name]: value for name, value in variables.items() if static and name in SIZED}
    if error := next(_invalid(conf), None):
        return f"failed to validate kubelet configuration, error: invalid configuration: {error}"
    return next((f"failed to run Kubelet: {error}" for error in _unusable(conf)), None)


def _invalid(conf):
    for name in COUNTS.split():
        if conf.get(name, 0) < 0:
            yield f"{name} {conf[name]} must not be a negative number"
    for name, (least, most) in BETWEEN.items():
        if not least <= conf.get(name, 0) <= most:
            yield f"{name} {conf[name]} must be between {least} and {most}, inclusive"
    low, high = conf["imageGCLowThresholdPercent"], conf["imageGCHighThresholdPercent"]
    if low >= high:
        yield f"imageGCLowThresholdPercent {low} must be less than imageGCHighThresholdPercent {high}"
    if conf["containerLogMaxFiles"] <= 1:
        yield "containerLogMaxFiles must be greater than 1"
    for name, words in ONE_OF.items():
        if name in conf and conf[name] not in words.split():
            yield f'{name} "{conf[name]}" must be one of: {words}'
    for level, cgroup in (("system-reserved", "systemReservedCgroup"), ("kube-reserved", "kubeReservedCgroup")):
        if level in conf.get("enforceNodeAllocatable", ()) and cgroup not in conf:
            yield f'{cgroup} must be specified when "{level}" included in enforceNodeAllocatable'
    cpus = [re.fullmatch(r"(\d+)(?:-(\d+))?", part) for part in str(conf.get("reservedSystemCPUs", 0)).split(",")]
    if not all(found and int(found[1]) <= int(found[2] or found[1]) for found in cpus):
        yield "unable to parse reservedSystemCPUs"
    yield from (message for message, broken in _contradictions(conf).items() if broken)


def _seconds(text):
    units = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
    return sum(float(number) * units[unit] for number, unit in re.findall(r"([\d.]+)(ms|h|m|s)", str(text)))


def _contradictions(conf):
    levels, parallel = conf.get("enforceNodeAllocatable", []), conf.get("maxParallelImagePulls", 1)
    known = {"none", "pods", *(f"{who}-reserved{how}" for who in ("system", "kube") for how in ("", "-compressible"))}
    grace, critical = (_seconds(conf.get(f"shutdownGracePeriod{part}")) for part in ("", "CriticalPods"))
    oldest, youngest = _seconds(conf.get("imageMaximumGCAge")), _seconds(conf.get("imageMinimumGCAge")) or 120
    limits = [limit for node in conf.get("reservedMemory", ()) for limit in node.get("limits", {}).values()]
    has_cgroup = "systemReservedCgroup" in conf or "kubeReservedCgroup" in conf
    return {
        "shutdownGracePeriodCriticalPods must be <= shutdownGracePeriod": critical > grace,
        "maxParallelImagePulls must be a positive number": parallel < 1,
        "maxParallelImagePulls cannot be larger than 1": parallel > 1 and conf.get("serializeImagePulls"),
        "can't use reservedSystemCPUs with a reserved cgroup": "reservedSystemCPUs" in conf and has_cgroup,
        "option specified for enforceNodeAllocatable is not valid": not known.issuperset(levels),
        "enforceNodeAllocatable may not contain more with none": "none" in levels and len(levels) > 1,
        "imageMaximumGCAge must be greater than imageMinimumGCAge": 0 < oldest <= youngest,
        "containerLogMaxWorkers must be greater than or equal to 1": conf.get("containerLogMaxWorkers", 1) < 1,
        "containerLogMonitorInterval must be at least 3s": 0 < _seconds(conf.get("containerLogMonitorInterval")) < 3,
        "reserved memory may not be zero": any(re.fullmatch(r"0+[A-Za-z]*", str(limit)) for limit in limits),
        "unsupported log format": conf.get("logging", {}).get("format") not in (None, "", "text", "json"),
    }


def _unusable(conf):
    for resource, amount in [*conf.get("kubeReserved", {}).items(), *conf.get("systemReserved", {}).items()]:
        if resource not in ("cpu", "memory", "ephemeral-storage", "pid"):
            yield f'cannot reserve "{resource}" resource'
        elif not AMOUNT.fullmatch(str(amount)):
            yield f'failed to parse quantity "{amount}" for "{resource}" resource'
    for signal, limit in [*conf.get("evictionHard", {}).items(), *conf.get("evictionSoft", {}).items()]:
        if signal not in SIGNALS:
            yield f"unsupported eviction signal {signal}"
        elif not AMOUNT.fullmatch(str(limit).rstrip("%")):
            yield "quantities must match the regular expression"
        elif re.fullmatch(r"0+[A-Za-z]*", str(limit)):
            yield f"eviction threshold {signal} must be positive"
    for signal, limit in conf.get("evictionSoft", {}).items():
        if limit not in ("0%", "100%") and signal not in conf.get("evictionSoftGracePeriod", {}):
            yield f"grace period must be specified for the soft eviction threshold {signal}"
    if not AMOUNT.fullmatch(str(conf.get("containerLogMaxSize", "10Mi"))):
        yield "failed to parse container log max size"
    if conf.get("memoryManagerPolicy") == "Static" and not conf.get("reservedMemory"):
        yield "[memorymanager] you should specify the system reserved memory"
