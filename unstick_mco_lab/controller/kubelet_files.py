"""The files that a KubeletConfig turns into."""

from __future__ import annotations

import json
import re

import yaml

from . import ignition
from .kubelet_fields import DURATIONS, KEEP_ZERO, KNOWN

KUBELET_CONF = "/etc/kubernetes/kubelet.conf"
NODE_SIZING = "/etc/node-sizing-enabled.env"
LOGGING = "/etc/systemd/system/kubelet.service.d/20-logging.conf"
RESERVED = {"memory": "1Gi", "cpu": "500m", "ephemeral-storage": "1Gi"}
FORBIDDEN = ("cgroupDriver", "clusterDNS", "clusterDomain", "featureGates", "staticPodPath")

TLS13_CIPHERS = ["TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"]
TLS12_CIPHERS = [
    f"TLS_ECDHE_{key}_WITH_{cipher}"
    for cipher in ("AES_128_GCM_SHA256", "AES_256_GCM_SHA384", "CHACHA20_POLY1305_SHA256")
    for key in ("ECDSA", "RSA")
]
TLS_PROFILES = {
    "Old": ("VersionTLS10", [*TLS13_CIPHERS, *TLS12_CIPHERS, "TLS_RSA_WITH_AES_128_CBC_SHA"]),
    "Intermediate": ("VersionTLS12", [*TLS13_CIPHERS, *TLS12_CIPHERS]),
    "Modern": ("VersionTLS13", TLS13_CIPHERS),
}


def template(release):
    """kubelet.conf as the release ships it."""
    common = {
        "kind": "KubeletConfiguration",
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "authentication": {"x509": {"clientCAFile": "/etc/kubernetes/kubelet-ca.crt"}, "anonymous": {"enabled": False}},
        "cgroupDriver": "systemd",
        "cgroupRoot": "/",
        "clusterDNS": ["172.30.0.10"],
        "clusterDomain": "cluster.local",
        "containerLogMaxSize": "50Mi",
        "maxPods": 250,
        "kubeAPIQPS": 50,
        "kubeAPIBurst": 100,
        "rotateCertificates": True,
        "serializeImagePulls": False,
        "staticPodPath": "/etc/kubernetes/manifests",
        "systemCgroups": "/system.slice",
        "serverTLSBootstrap": True,
    }
    if not release.is_new:
        on = "APIPriorityAndFairness NodeDisruptionExclusion RotateKubeletServerCertificate SCTPSupport"
        gates = dict.fromkeys([*on.split(), "ServiceNodeExclusion", "SupportPodPidsLimit"], True)
        return {**common, "systemReserved": dict(RESERVED), "featureGates": {**gates, "LegacyNodeRoleBehavior": False}}
    return {
        **common,
        "enableSystemLogQuery": True,
        "podPidsLimit": 4096,
        "protectKernelDefaults": True,
        "nodeStatusUpdateFrequency": "10s",
        "nodeStatusReportFrequency": "5m",
        **_tls({"type": "Intermediate"}),
    }


def node_sizing(automatic=False, reserved=None):
    values = {**RESERVED, **(reserved or {})}
    return (
        f"NODE_SIZING_ENABLED={json.dumps(automatic)}\nSYSTEM_RESERVED_MEMORY={values['memory']}\n"
        f"SYSTEM_RESERVED_CPU={values['cpu']}\nSYSTEM_RESERVED_ES={values['ephemeral-storage']}\n"
    )


def log_level(level):
    return f'[Service]\nEnvironment="KUBELET_LOG_LEVEL={level}"\n'


def problem(spec, release):
    settings = spec.get("kubeletConfig") or {}
    for field in FORBIDDEN if release.is_new else (*FORBIDDEN, "runtimeRequestTimeout"):
        if settings.get(field) not in (None, "", [], {}, "0s"):
            return f"KubeletConfiguration: {field} is not allowed to be set, but contains: {settings[field]}"
    if not release.is_new:
        for signal in settings.get("evictionSoft") or {}:
            if signal not in (settings.get("evictionSoftGracePeriod") or {}):
                missing = f"EvictionSoftGracePeriod[{signal}] is not set"
                return f"KubeletConfiguration: evictionSoft[{signal}] is defined but {missing}"
        return None
    if not 1 <= spec.get("logLevel", 1) <= 10:
        return f"KubeletConfig's LogLevel is not valid [1,10]: {spec['logLevel']}"
    if settings.get("systemReserved") and spec.get("autoSizingReserved"):
        return "KubeletConfiguration: autoSizingReserved and systemdReserved cannot be set together"
    return None


def files(spec, release):
    settings = _decoded(spec.get("kubeletConfig") or {}, release)
    defaults = {**_decoded(template(release), release), "apiVersion": "kubelet.config.k8s.io/v1beta1"}
    defaults = _override(_zero_values(release), {**defaults, "kind": "KubeletConfiguration"})
    if not release.is_new:
        return {KUBELET_CONF: json.dumps(_override(defaults, settings), indent=2, sort_keys=True) + "\n"}
    result = {}
    reserved = settings.pop("systemReserved", {})
    sizing = {resource: value for resource, value in reserved.items() if resource in RESERVED}
    if len(sizing) < len(reserved):
        settings["systemReserved"] = {key: value for key, value in reserved.items() if key not in sizing}
    if sizing or "autoSizingReserved" in spec:
        result[NODE_SIZING] = node_sizing(not sizing and spec["autoSizingReserved"], sizing)
    if "logLevel" in spec:
        result[LOGGING] = log_level(spec["logLevel"])
    if spec.get("tlsSecurityProfile"):
        defaults.update(_tls(spec["tlsSecurityProfile"]))
    if (spec.get("kubeletConfig") or {}).get("protectKernelDefaults") is False:
        del defaults["protectKernelDefaults"]
    return {**result, KUBELET_CONF: yaml.safe_dump(_override(defaults, settings))}


def default_file(release):
    return ignition.generated_file(release, KUBELET_CONF, files({}, release)[KUBELET_CONF])


def _tls(profile):
    version, ciphers = TLS_PROFILES.get(profile.get("type"), TLS_PROFILES["Intermediate"])
    if profile.get("type") == "Custom":
        version = profile["custom"]["minTLSVersion"]
        named = {name.replace("-", "").replace("_", "") for name in profile["custom"]["ciphers"]}
        ciphers = [cipher for cipher in ciphers if named & _spellings(cipher)]
    return {"tlsMinVersion": version, "tlsCipherSuites": ciphers}


def _spellings(cipher):
    """A cipher's IANA and OpenSSL names, without separators."""
    iana = cipher.replace("_", "")
    return {iana, iana.removeprefix("TLS").replace("WITH", "").replace("POLY1305SHA256", "POLY1305")}


def _decoded(settings, release):
    return {
        field: _duration(value) if field in DURATIONS else value
        for field, value in settings.items()
        if field in KNOWN[release.flavour] and (value or (value is not None and field in KEEP_ZERO))
    }


def _duration(text):
    """A duration as Go prints it: 5m becomes 5m0s."""
    if not re.fullmatch(r"(\d+[hms])+", str(text)):
        return text
    total = sum(int(count) * {"h": 3600, "m": 60, "s": 1}[unit] for count, unit in re.findall(r"(\d+)(.)", text))
    hours, minutes, seconds = total // 3600, total // 60 % 60, total % 60
    return (f"{hours}h" if hours else "") + (f"{minutes}m" if total >= 60 else "") + f"{seconds}s"


def _zero_values(release):
    """What encoding the type adds although nobody set it."""
    zeros = {
        **dict.fromkeys(sorted(DURATIONS & KNOWN[release.flavour] - KEEP_ZERO), "0s"),
        "authentication": {"webhook": {"cacheTTL": "0s"}},
        "authorization": {"webhook": {"cacheAuthorizedTTL": "0s", "cacheUnauthorizedTTL": "0s"}},
        "logging": {},
    }
    if release.is_new:
        options = {"json": {"infoBufferSize": "0"}, "text": {"infoBufferSize": "0"}}
        zeros.update(
            containerRuntimeEndpoint="",
            crashLoopBackOff={},
            memorySwap={},
            logging={"flushFrequency": 0, "options": options, "verbosity": 0},
            featureGates={"AdminNetworkPolicy": True, "ImageVolume": False, "MachineConfigNodes": True},
        )
    return zeros


def _override(base, settings):
    """Maps merge; lists and scalars are replaced."""
    merged = dict(base)
    for key, value in settings.items():
        both_maps = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _override(base[key], value) if both_maps else value
    return merged
