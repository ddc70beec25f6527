"""The files that a ContainerRuntimeConfig turns into."""

from __future__ import annotations

import json
import re

STORAGE_CONF = "/etc/containers/storage.conf"
DROP_IN_KEYS = {
    "logLevel": "log_level",
    "pidsLimit": "pids_limit",
    "logSizeMax": "log_size_max",
    "defaultRuntime": "default_runtime",
}
UNITS = {"": 1, "k": 10**3, "M": 10**6, "G": 10**9, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30}


def storage_conf(size="", **stores):
    listed = "".join(f"    {key} = {json.dumps(paths)}\n" for key, paths in stores.items() if paths)
    return f'[storage]\n  driver = "overlay"\n  [storage.options]\n{listed}    size = "{size}"\n'


def drop_in(setting, key, value):
    return {
        f"/etc/crio/crio.conf.d/01-ctrcfg-{setting}": f"[crio]\n  [crio.runtime]\n    {key} = {json.dumps(value)}\n"
    }


def problem(spec, release):
    settings = spec.get("containerRuntimeConfig") or {}
    levels = ["error", "fatal", "panic", "warn", "info", "debug", *(["trace"] if release.is_new else [])]
    if 0 < settings.get("pidsLimit", 0) < 20:
        return f"invalid PidsLimit {settings['pidsLimit']}"
    if 0 < _bytes(settings.get("logSizeMax", 0)) <= 8192:
        return f'invalid LogSizeMax "{settings["logSizeMax"]}", cannot be less than 8kB'
    if settings.get("logLevel") and settings["logLevel"] not in levels:
        return f'invalid LogLevel "{settings["logLevel"]}", must be one of {", ".join(levels[:-1])}, or {levels[-1]}'
    return None


def files(spec, release):
    settings = dict(spec.get("containerRuntimeConfig") or {})
    settings["logSizeMax"] = _bytes(settings.get("logSizeMax", 0))
    if not release.is_new:
        settings.pop("defaultRuntime", None)
    images, layers, artifacts = (
        [store["path"] for store in settings.get(f"additional{what}Stores") or []]
        for what in ("Image", "Layer", "Artifact")
    )
    size = settings["overlaySize"] if _bytes(settings.get("overlaySize", 0)) else ""
    stores = {"additionalimagestores": images, "additionallayerstores": [f"{path}:ref" for path in layers]}
    result = {STORAGE_CONF: storage_conf(size, **stores)} if size or images or layers else {}
    result.update(drop_in("additionalArtifactStores", "additional_artifact_stores", artifacts) if artifacts else {})
    for setting, key in DROP_IN_KEYS.items():
        if settings.get(setting) or (release.is_new and setting == "pidsLimit" and setting in settings):
            result.update(drop_in(setting, key, settings[setting]))
    return result


def _bytes(quantity):
    number, unit = re.fullmatch(r"(-?[\d.]*)(.*)", str(quantity)).groups()
    return int(float(number or 0) * UNITS.get(unit, 1))
