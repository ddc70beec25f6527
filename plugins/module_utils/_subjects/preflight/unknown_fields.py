"""Fields of a manifest that the API does not know. It drops them, so the change seems to work and does nothing."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import get_close_matches

from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity
from ..._kube import kinds
from ..._kube.objects import KubeObject, dig_map
from ..._mco.custom_configs import POOL_SELECTOR, CustomConfig
from ..._mco.generators import runtime_files
from ..._mco.generators.kubelet_checks import SECTION
from ..._mco.generators.mirror_sets import MIRROR_LISTS
from ..._mco.generators.registry_sources import LISTS
from ..._mco.machine_configs import MachineConfig
from ..._mco.releases import LATER_KUBELET_FIELDS, is_beyond_tables, offered
from ..._mco.snapshot import Snapshot
from ..._mco.startup.kubelet_fields import FIELDS as KUBELET_FIELDS
from ..custom_configs.owner_rules import CUSTOM_CONFIG_FAILED
from ..machine_configs.invalid_rules import MACHINE_CONFIG_INVALID

MANIFEST_FIELD_UNKNOWN = "manifest_field_unknown"


# By kind and place: the fields of all releases together.
_FIELDS: dict[str, dict[str, tuple[str, ...]]] = {
    kinds.MACHINE_CONFIG.name: {
        "spec": (
            "baseOSExtensionsContainerImage",
            "config",
            "extensions",
            "fips",
            "kernelArguments",
            "kernelType",
            "osImageURL",
        )
    },
    kinds.KUBELET_CONFIG.name: {
        "spec": ("autoSizingReserved", "kubeletConfig", "logLevel", POOL_SELECTOR, "tlsSecurityProfile")
    },
    kinds.RUNTIME_CONFIG.name: {
        "spec": (runtime_files.SECTION, POOL_SELECTOR),
        f"spec.{runtime_files.SECTION}": (
            *runtime_files.SETTINGS,
            "additionalArtifactStores",
            "additionalImageStores",
            "additionalLayerStores",
        ),
    },
    kinds.POOL.name: {
        "spec": (
            "configuration",
            "machineConfigSelector",
            "maxUnavailable",
            "nodeSelector",
            "osImageStream",
            "paused",
            "pinnedImageSets",
        )
    },
    kinds.IMAGE.name: {
        "spec": (
            "additionalTrustedCA",
            "allowedRegistriesForImport",
            "externalRegistryHostnames",
            "imageStreamImportMode",
            "registrySources",
        ),
        "spec.registrySources": LISTS,
    },
    kinds.PROXY.name: {"spec": ("httpProxy", "httpsProxy", "noProxy", "readinessEndpoints", "trustedCA")},
    **{kind.name: {"spec": (key,)} for kind, key in MIRROR_LISTS},
}


def unknown_fields(before: Snapshot, item: KubeObject) -> Iterator[Finding]:
    places = _FIELDS.get(item.ref.kind, {})
    strays = {place: names for place in places if (names := _strays(before, item, place))}
    if not strays:
        return
    paths = [f"{place}.{name}" for place, names in strays.items() for name in names]
    hints = [f"The fields of {place} are {listing(sorted(places[place]), 9)}." for place in strays]
    subject = item.name if isinstance(item, MachineConfig) else f"{item.ref.kind.lower()}-{item.name}"
    rule = (
        CUSTOM_CONFIG_FAILED
        if isinstance(item, CustomConfig)
        else MACHINE_CONFIG_INVALID
        if isinstance(item, MachineConfig)
        else MANIFEST_FIELD_UNKNOWN
    )
    yield Finding(
        rule=rule,
        key=f"{subject}:fields",
        alias=f"{MACHINE_CONFIG_INVALID}:{subject}:fields" if rule == MANIFEST_FIELD_UNKNOWN else "",
        severity=Severity.WARNING,
        objects=(item.ref,),
        summary=f"{item.ref.kind} {item.name} has {listing(paths)}, which the API drops",
        advice=" ".join(["Check the spelling and indentation.", *hints]),
    )


def unknown_settings(before: Snapshot, item: KubeObject) -> Iterator[Finding]:
    """The API stores any kubelet setting, and the controller drops those that it does not know. It ignores case."""
    existing = before.objects.get(item.ref)
    stored = dig_map(existing.spec, SECTION) if existing else {}
    lacking = LATER_KUBELET_FIELDS.keys() - set(offered(LATER_KUBELET_FIELDS, before.release))
    known = {name.lower() for name in KUBELET_FIELDS.keys() - lacking}
    strays = [name for name in dig_map(item.spec, SECTION) if name.lower() not in known and name not in stored]
    if not strays or is_beyond_tables(before.release):
        return
    hints = [
        f"{name} comes with a later release." if name in lacking else f"Is {name} meant to be {close}?"
        for name in strays
        for close in get_close_matches(name, KUBELET_FIELDS, 1)
    ]
    yield Finding(
        rule=CUSTOM_CONFIG_FAILED,
        key=f"{item.name}:settings",
        severity=Severity.WARNING,
        objects=(item.ref,),
        summary=f"{item.ref.kind} {item.name} has {listing(strays)}, which the controller drops",
        advice=" ".join(hints) or "Check the spelling and indentation.",
    )


def _strays(before: Snapshot, item: KubeObject, place: str) -> list[str]:
    """The unknown fields at one place of a manifest.

    A field that the cluster has stored is one that its API accepts, as that of a later release may.
    """
    existing, path = before.objects.get(item.ref), place.split(".")
    known = {*_FIELDS[item.ref.kind][place], *(dig_map(existing.raw, *path) if existing else ())}
    return sorted(
        str(name) for name, value in dig_map(item.raw, *path).items() if value is not None and name not in known
    )
