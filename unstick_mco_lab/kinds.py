"""The kinds that the lab knows, and where the API server keeps them."""

from __future__ import annotations

from typing import NamedTuple

MCO_NAMESPACE = "openshift-machine-config-operator"
MCO_GROUP = "machineconfiguration.openshift.io"


class Kind(NamedTuple):
    api_version: str
    plural: str
    namespaced: bool

    @property
    def group(self):
        return self.api_version.rpartition("/")[0]

    def path(self, name=None, namespace=None):
        root = f"/apis/{self.api_version}" if self.group else "/api/v1"
        scope = f"/namespaces/{namespace}" if namespace and self.namespaced else ""
        return f"{root}{scope}/{self.plural}" + (f"/{name}" if name else "")


def _kinds(api_version, names, namespaced=False):
    def plural(name):
        return name[:-1] + "ies" if name.endswith("y") else name + "s"

    return {name: Kind(api_version, plural(name.lower()), namespaced) for name in names.split()}


CUSTOM_KINDS = {
    **_kinds(f"{MCO_GROUP}/v1", "MachineConfigPool MachineConfig KubeletConfig ContainerRuntimeConfig"),
    **_kinds(f"{MCO_GROUP}/v1", "ControllerConfig MachineOSConfig MachineOSBuild OSImageStream"),
    **_kinds("config.openshift.io/v1", "Image Proxy ClusterVersion ClusterOperator Infrastructure"),
    **_kinds("config.openshift.io/v1", "ImageDigestMirrorSet ImageTagMirrorSet"),
    **_kinds("config.openshift.io/v1", "APIServer ClusterImagePolicy CRIOCredentialProviderConfig"),
    **_kinds("config.openshift.io/v1", "ImagePolicy", namespaced=True),
    **_kinds(f"{MCO_GROUP}/v1", "MachineConfigNode PinnedImageSet"),
    **_kinds("machine.openshift.io/v1beta1", "Machine MachineHealthCheck", namespaced=True),
    **_kinds("nodemaintenance.medik8s.io/v1beta1", "NodeMaintenance"),
    **_kinds("performance.openshift.io/v2", "PerformanceProfile"),
    **_kinds("hypershift.openshift.io/v1beta1", "NodePool", namespaced=True),
    **_kinds("operator.openshift.io/v1", "MachineConfiguration Etcd"),
    **_kinds("operator.openshift.io/v1alpha1", "ImageContentSourcePolicy"),
}

KINDS = {
    **CUSTOM_KINDS,
    **_kinds("v1", "Node Namespace"),
    **_kinds("v1", "Pod Secret ConfigMap Event ServiceAccount", namespaced=True),
    **_kinds("apps/v1", "DaemonSet Deployment ReplicaSet StatefulSet", namespaced=True),
    **_kinds("coordination.k8s.io/v1", "Lease", namespaced=True),
    **_kinds("policy/v1", "PodDisruptionBudget", namespaced=True),
    **_kinds("rbac.authorization.k8s.io/v1", "ClusterRole ClusterRoleBinding"),
    **_kinds("rbac.authorization.k8s.io/v1", "Role RoleBinding", namespaced=True),
    **_kinds("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"),
    **_kinds("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
}
