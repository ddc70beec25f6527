"""Signs among a dump's paths that Red Hat or Microsoft runs the cluster."""

from __future__ import annotations

from ..._mco.topology import ARO, ROSA_OR_OSD

_ARO_PATHS = ("/aro.openshift.io/", "namespaces/openshift-azure-operator/")
_SRE_PATHS = ("/sre-regular-user-validation.", "namespaces/openshift-validation-webhook/")


def service_of_path(path: str) -> str:
    if any(sign in path for sign in _ARO_PATHS):
        return ARO
    return ROSA_OR_OSD if any(sign in path for sign in _SRE_PATHS) else ""
