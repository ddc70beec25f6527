"""The API kinds that the collection reads or writes."""

from __future__ import annotations

from typing import NamedTuple
from urllib.parse import quote

MCO_GROUP = "machineconfiguration.openshift.io"
MCO_PREFIX = MCO_GROUP + "/"
MCO_NAMESPACE = "openshift-machine-config-operator"
# The name under which the API server records this collection's writes.
FIELD_MANAGER = "unstick.mco"
_CONFIG = "config.openshift.io"
_OPERATOR = "operator.openshift.io"
_PREVIEW = "v1alpha1"


class Kind(NamedTuple):
    name: str
    group: str
    plural: str
    version: str = "v1"
    namespaced: bool = False
    # The version in which earlier releases serve it.
    earlier_version: str = ""

    @property
    def variants(self) -> list[Kind]:
        """The kind in each version to ask for, newest first."""
        return [self, self._replace(version=self.earlier_version)] if self.earlier_version else [self]

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    def path(self, name: str = "", namespace: str = "") -> str:
        """The URL path of one object, or of the collection."""
        parts = ["/apis" if self.group else "/api", self.api_version]
        if namespace:
            parts += ["namespaces", quote(namespace, safe="")]
        parts.append(self.plural)
        if name:
            parts.append(quote(name, safe=""))
        return "/".join(parts)


POOL = Kind("MachineConfigPool", MCO_GROUP, "machineconfigpools")
MACHINE_CONFIG = Kind("MachineConfig", MCO_GROUP, "machineconfigs")
KUBELET_CONFIG = Kind("KubeletConfig", MCO_GROUP, "kubeletconfigs")
RUNTIME_CONFIG = Kind("ContainerRuntimeConfig", MCO_GROUP, "containerruntimeconfigs")
CONTROLLER_CONFIG = Kind("ControllerConfig", MCO_GROUP, "controllerconfigs")
MACHINE_OS_CONFIG = Kind("MachineOSConfig", MCO_GROUP, "machineosconfigs", earlier_version=_PREVIEW)
MACHINE_OS_BUILD = Kind("MachineOSBuild", MCO_GROUP, "machineosbuilds", earlier_version=_PREVIEW)
OS_IMAGE_STREAM = Kind("OSImageStream", MCO_GROUP, "osimagestreams", earlier_version=_PREVIEW)
API_SERVER = Kind("APIServer", _CONFIG, "apiservers")
CLUSTER_IMAGE_POLICY = Kind("ClusterImagePolicy", _CONFIG, "clusterimagepolicies", earlier_version=_PREVIEW)
IMAGE_POLICY = Kind("ImagePolicy", _CONFIG, "imagepolicies", namespaced=True, earlier_version=_PREVIEW)
CREDENTIAL_PROVIDER_CONFIG = Kind(
    "CRIOCredentialProviderConfig", _CONFIG, "criocredentialproviderconfigs", earlier_version=_PREVIEW
)
# Its own kind is Node, as that of a machine is. A snapshot holds it under this name.
NODE_SETTINGS = Kind("NodeConfig", _CONFIG, "nodes")
IMAGE = Kind("Image", _CONFIG, "images")
PROXY = Kind("Proxy", _CONFIG, "proxies")
CLUSTER_VERSION = Kind("ClusterVersion", _CONFIG, "clusterversions")
CLUSTER_OPERATOR = Kind("ClusterOperator", _CONFIG, "clusteroperators")
INFRASTRUCTURE = Kind("Infrastructure", _CONFIG, "infrastructures")
DIGEST_MIRROR_SET = Kind("ImageDigestMirrorSet", _CONFIG, "imagedigestmirrorsets")
TAG_MIRROR_SET = Kind("ImageTagMirrorSet", _CONFIG, "imagetagmirrorsets")
CONTENT_SOURCE_POLICY = Kind("ImageContentSourcePolicy", _OPERATOR, "imagecontentsourcepolicies", "v1alpha1")
MACHINE_CONFIGURATION = Kind("MachineConfiguration", _OPERATOR, "machineconfigurations")
ETCD = Kind("Etcd", _OPERATOR, "etcds")
NODE = Kind("Node", "", "nodes")
POD = Kind("Pod", "", "pods", namespaced=True)
SECRET = Kind("Secret", "", "secrets", namespaced=True)
EVENT = Kind("Event", "", "events", namespaced=True)
DAEMON_SET = Kind("DaemonSet", "apps", "daemonsets", namespaced=True)
DEPLOYMENT = Kind("Deployment", "apps", "deployments", namespaced=True)
DISRUPTION_BUDGET = Kind(
    "PodDisruptionBudget", "policy", "poddisruptionbudgets", namespaced=True, earlier_version="v1beta1"
)
LEASE = Kind("Lease", "coordination.k8s.io", "leases", namespaced=True)
CONFIG_MAP = Kind("ConfigMap", "", "configmaps", namespaced=True)
VOLUME_CLAIM = Kind("PersistentVolumeClaim", "", "persistentvolumeclaims", namespaced=True)
CONFIG_NODE = Kind("MachineConfigNode", MCO_GROUP, "machineconfignodes", earlier_version=_PREVIEW)
PINNED_IMAGE_SET = Kind("PinnedImageSet", MCO_GROUP, "pinnedimagesets", earlier_version=_PREVIEW)
SIGNING_REQUEST = Kind(
    "CertificateSigningRequest", "certificates.k8s.io", "certificatesigningrequests", earlier_version="v1beta1"
)
WEBHOOKS = Kind("ValidatingWebhookConfiguration", "admissionregistration.k8s.io", "validatingwebhookconfigurations")
MACHINE = Kind("Machine", "machine.openshift.io", "machines", "v1beta1", namespaced=True)
HEALTH_CHECK = Kind("MachineHealthCheck", "machine.openshift.io", "machinehealthchecks", "v1beta1", namespaced=True)
TUNED = Kind("Tuned", "tuned.openshift.io", "tuneds", namespaced=True)
PERFORMANCE_PROFILE = Kind("PerformanceProfile", "performance.openshift.io", "performanceprofiles", "v2")
HOSTED_POOL = Kind("NodePool", "hypershift.openshift.io", "nodepools", "v1beta1", True, _PREVIEW)
VIRTUAL_MACHINE = Kind("VirtualMachineInstance", "kubevirt.io", "virtualmachineinstances", namespaced=True)
MAINTENANCE = Kind("NodeMaintenance", "nodemaintenance.medik8s.io", "nodemaintenances", "v1beta1")
COMPLIANCE_SUITE = Kind("ComplianceSuite", "compliance.openshift.io", "compliancesuites", _PREVIEW, True)
REMEDIATION = Kind("ComplianceRemediation", "compliance.openshift.io", "complianceremediations", _PREVIEW, True)
UPGRADE_JOB = Kind("UpgradeJob", "managedupgrade.appuio.io", "upgradejobs", "v1beta1", namespaced=True)
ACM_POLICY = Kind("ConfigurationPolicy", "policy.open-cluster-management.io", "configurationpolicies", namespaced=True)

MIRROR_KINDS = (DIGEST_MIRROR_SET, TAG_MIRROR_SET, CONTENT_SOURCE_POLICY)
POLICY_KINDS = (CLUSTER_IMAGE_POLICY, IMAGE_POLICY)
# What the controller makes the registries configs of.
REGISTRY_KINDS = (IMAGE, *MIRROR_KINDS, *POLICY_KINDS)
# These explain a state, and no forecast needs them. Each is read only where `_mco/context.py` calls for it.
CONTEXT_KINDS = (
    *(PINNED_IMAGE_SET, CONFIG_NODE, SIGNING_REQUEST, HOSTED_POOL, HEALTH_CHECK, MACHINE),
    *(VIRTUAL_MACHINE, WEBHOOKS, MAINTENANCE, COMPLIANCE_SUITE, REMEDIATION, UPGRADE_JOB),
    *(TUNED, PERFORMANCE_PROFILE, ACM_POLICY, NODE_SETTINGS),
)
# The roles of release 1.0.0 may not read these. A refusal costs the checks that need them, and no more.
OPTIONAL_KINDS = (API_SERVER, OS_IMAGE_STREAM, *POLICY_KINDS, CREDENTIAL_PROVIDER_CONFIG, *CONTEXT_KINDS)

SNAPSHOT_KINDS = (
    POOL,
    NODE,
    MACHINE_CONFIG,
    KUBELET_CONFIG,
    RUNTIME_CONFIG,
    CONTROLLER_CONFIG,
    MACHINE_OS_CONFIG,
    MACHINE_OS_BUILD,
    IMAGE,
    PROXY,
    CLUSTER_VERSION,
    CLUSTER_OPERATOR,
    INFRASTRUCTURE,
    *MIRROR_KINDS,
    MACHINE_CONFIGURATION,
    ETCD,
    *OPTIONAL_KINDS,
    POD,
    DAEMON_SET,
    DEPLOYMENT,
    DISRUPTION_BUDGET,
)

BY_NAME = {kind.name: kind for kind in (*SNAPSHOT_KINDS, SECRET, EVENT, LEASE, CONFIG_MAP)}


def kind_of(api_version: object, name: object) -> Kind | None:
    """The kind of an object. The group counts: config.openshift.io has a Node that is no machine."""
    kind = BY_NAME.get(str(name))
    return kind if kind and kind.group == str(api_version).rpartition("/")[0] else None
