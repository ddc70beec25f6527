"""Signs in a dump that Red Hat or Microsoft runs the cluster."""

from __future__ import annotations

import re

from .._model import kinds
from .._model.objects import Ref, dig_list, dig_map, dig_text
from .capture import Capture

ARO, ROSA, OSD, ROSA_OR_OSD = "ARO", "ROSA", "OSD", "ROSA or OSD"

_ARO_PATHS = ("/aro.openshift.io/", "namespaces/openshift-azure-operator/")
_SRE_PATHS = ("/sre-regular-user-validation.", "namespaces/openshift-validation-webhook/")
_ARO_CONFIG = re.compile(r"99-(?:master|worker)-aro-(?:dns|etc-hosts-gateway-domains)")


def service_of_path(path: str) -> str:
    if any(sign in path for sign in _ARO_PATHS):
        return ARO
    return ROSA_OR_OSD if any(sign in path for sign in _SRE_PATHS) else ""


def service_of_objects(capture: Capture) -> str:
    has_aro_config = any(_ARO_CONFIG.fullmatch(config.name) for config in capture.all(kinds.MACHINE_CONFIG))
    if has_aro_config or Ref(kinds.CLUSTER_OPERATOR.name, "aro") in capture.objects:
        return ARO
    tags = {
        dig_text(tag, "key"): dig_text(tag, "value")
        for infrastructure in capture.all(kinds.INFRASTRUCTURE)
        for platform in dig_map(infrastructure.status, "platformStatus").values()
        for tag in dig_list(platform, "resourceTags") + dig_list(platform, "resourceLabels")
    }
    unnamed = ROSA_OR_OSD if tags.get("red-hat-managed") == "true" else ""
    return {"rosa": ROSA, "osd": OSD}.get(tags.get("red-hat-clustertype", ""), unnamed)
