"""What differs between OpenShift releases. No other file compares release numbers: code asks `snapshot.has(...)`.

Each span says where it can be seen in openshift/machine-config-operator: the branch (4.14 is release-4.14), the file,
and the function or constant. A branch's tip has its backports, so an early z-stream may lack what is stated for it.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any, NamedTuple

from .._base.errors import InputError

# Beyond it, an unknown Ignition spec or extension may be a new one. 4.23 and 5.0 are built from the same code, so
# what 5.0 brought is dated 4.23.
NEWEST_KNOWN = (5, 0)
_FIRST_OF_5 = 23
_BRANCH_TIP = sys.maxsize
# Nightly, CI and OKD builds are all numbered x.y.0, so that zero is no z-stream.
_VERSION = re.compile(r"v?(\d{1,3})\.(\d{1,3})(?!\d)(?:\.(?!0-(?![efr]c\.))(\d{1,3})(?!\d))?")


class Release(NamedTuple):
    major: int
    minor: int
    # The z-stream. An unknown one counts as the tip of its branch.
    patch: int = _BRANCH_TIP


class Span(NamedTuple):
    """The releases that have something. Each bound is (major, minor) or (major, minor, z)."""

    since: tuple[int, ...] = ()
    seen: str = ""
    # The first release that no longer has it.
    until: tuple[int, ...] = ()
    # The first z-stream that has it, on each earlier branch that it was brought back to.
    backports: tuple[tuple[int, int, int], ...] = ()

    def covers(self, release: Release | None) -> bool:
        """Whether that release has it. An unknown release counts as the newest."""
        if release is None:
            return not self.until
        if self.until and release >= self.until:
            return False
        return release >= self.since or any(release[:2] == first[:2] and release >= first for first in self.backports)


_COMMON = "pkg/controller/common/helpers.go"
_RENDER = "pkg/controller/render/render_controller.go"
_NODE = "pkg/controller/node/node_controller.go"
_KUBELET = "pkg/controller/kubelet-config/helpers.go"
_KUBELET_SYNC = "pkg/controller/kubelet-config/kubelet_config_controller.go"
_KUBELET_TEMPLATE = "templates/worker/01-worker-kubelet/_base/files/kubelet.yaml"
_RUNTIME = "pkg/controller/container-runtime-config/helpers.go"
_RUNTIME_SYNC = "pkg/controller/container-runtime-config/container_runtime_config_controller.go"
_DAEMON = "pkg/daemon/daemon.go"
_UPDATE = "pkg/daemon/update.go"
_FEATURES = "vendor/github.com/openshift/api/features/features.go"


class Behaviour(Enum):
    """One thing that some releases do and others do not."""

    # The daemon: start-up and validation.
    # It notes in the journal which config it reboots into. That note beats the annotations and the disk's record.
    PENDING_CONFIG_IN_JOURNAL = Span(until=(4, 14), seen=f"4.13 {_DAEMON} getPendingState")
    # A daemon that starts in its desired config asks for the uncordon, whether or not it has just updated.
    RESTART_REQUESTS_UNCORDON = Span((4, 14), f"4.14 {_DAEMON} updateConfigAndState")
    KERNEL_ARGUMENTS_VALIDATED = Span((4, 11), f"4.11 {_DAEMON} validateKernelArguments")
    # Before, some units disable themselves and no daemon minds. The z-streams are estimated from the merge dates.
    UNIT_ENABLEMENT_VALIDATED = Span(
        (4, 21, 3),
        "4.18 pkg/daemon/on_disk_validation.go checkUnitEnabled",
        backports=((4, 18, 36), (4, 19, 26), (4, 20, 16)),
    )
    EMPTY_DROPIN_MAY_BE_ABSENT = Span((4, 6), f"4.6 {_DAEMON} checkV3Units")
    # An edit by hand degrades the node at once, and not only when its daemon restarts.
    DRIFT_MONITOR = Span((4, 10), "4.10 pkg/daemon/config_drift_monitor.go NewConfigDriftMonitor")
    # The daemon keeps the kubelet's CA and a few other files current, whatever the config says and even in a pause.
    CERTIFICATES_DELIVERED_APART = Span((4, 13), "4.13 pkg/daemon/certificate_writer.go syncControllerConfigHandler")

    # The daemon: updates.
    # Before, the force file only skips the validation.
    FORCE_FILE_STARTS_UPDATE = Span((4, 6), f"4.6 {_DAEMON} checkStateOnFirstRun")
    # A forced update rebases the OS, even where both configs name the same image.
    FORCE_FILE_FETCHES_OS = Span((4, 14), f"4.14 {_UPDATE} newMachineConfigDiff")
    # An update ends in a reboot even if it changes nothing: into the same config, or an equal one of another name.
    EMPTY_UPDATE_REBOOTS = Span(until=(4, 7), seen=f"4.6 {_UPDATE} finalizeAndReboot")
    # So a daemon that is killed in its pull comes back expecting the new OS. Later ones expect the old files.
    RECORD_WRITTEN_BEFORE_OS = Span(until=(4, 10), seen=f"4.9 {_UPDATE} update: storeCurrentConfigOnDisk")
    # Some changes cost less than a reboot; BUILT_IN_DISRUPTION_RULES says which.
    REBOOTLESS_UPDATES = Span((4, 7), f"4.7 {_UPDATE} calculatePostConfigChangeAction")
    REGISTRY_ADDITIONS_NEED_NO_DRAIN = Span((4, 8), "4.8 pkg/daemon/drain.go isSafeContainerRegistryConfChanges")
    # 4.16 has it only behind a feature gate.
    NODE_DISRUPTION_POLICY = Span((4, 17), "4.17 pkg/operator/sync.go syncMachineConfiguration")
    SINGLE_NODE_SKIPS_DRAIN = Span((4, 8), f"4.8 {_DAEMON} isSingleNodeTopology")
    # Before, the rollback deployment takes room until the new one is written.
    ROLLBACK_REMOVED_BEFORE_UPDATE = Span((4, 11), f"4.11 {_UPDATE} removeRollback")
    # Before, the daemon's `pivot` command extracts the image.
    RPM_OSTREE_PULLS_OS = Span((4, 12), "4.12 pkg/daemon/rpm-ostree.go RebaseLayered")

    # What can change on a running node.
    FORCE_FILE_IN_CONFIG_REFUSED = Span((4, 12), f"4.12 {_UPDATE} reconcilable")
    CORE_PASSWORD_MAY_CHANGE = Span((4, 13), f"4.13 {_UPDATE} verifyUserFields")
    CORE_USER_REMOVAL_REFUSED = Span(until=(4, 14), seen=f"4.13 {_UPDATE} reconcilable")
    IGNITION_KERNEL_ARGUMENTS_CHANGE_REFUSED = Span((4, 14), f"4.14 {_UPDATE} reconcilable")
    # The MachineConfiguration can let changes of disks, filesystems and RAID pass. Its API has the field only where
    # the feature gate is on.
    STORAGE_CHANGES_WAIVABLE = Span((4, 20), "4.20 pkg/controller/common/reconcile.go isConfigReconcilable")
    STORAGE_WAIVER_ON_BY_DEFAULT = Span((4, 23), f"5.0 {_FEATURES} IrreconcilableMachineConfig")

    # The render controller: what it refuses.
    IGNITION_VERSION_REQUIRED = Span((4, 5), f"4.5 {_COMMON} IgnParseWrapper")
    SPEC_2_ALLOWS_ONLY_CORE_USER = Span((4, 6), f"4.6 {_COMMON} removeIgnDuplicateFilesUnitsUsers")
    # The setuid, setgid and sticky bits.
    SPECIAL_MODE_BITS_REFUSED = Span((4, 10), f"4.10 {_COMMON} validateIgn3FileModes")
    # A generated config with an earlier controller's hash keeps its pools from rendering.
    STALE_SOURCE_STOPS_RENDERING = Span((4, 10), f"4.10 {_RENDER} generateRenderedMachineConfig")
    # So does a failed KubeletConfig or ContainerRuntimeConfig, and no condition of the pool says so.
    FAILED_CUSTOM_CONFIG_STOPS_RENDERING = Span((4, 14), f"4.14 {_RENDER} syncMachineConfigPool")
    EXTENSIONS_CHECKED_AT_RENDER = Span((4, 16), f"4.16 {_COMMON} ValidateMachineConfigExtensions")
    RECONCILABILITY_CHECKED_AT_RENDER = Span((4, 16), f"4.16 {_RENDER} generateAndValidateRenderedMachineConfig")

    # The render controller: what it writes.
    # Before, it writes spec 2, whose lists are joined and not merged.
    WRITES_IGNITION_SPEC_3 = Span((4, 6), f"4.6 {_COMMON} MergeMachineConfigs")
    # Before, a pool's list of sources is refreshed only together with the name of its target.
    SOURCE_LIST_KEPT_CURRENT = Span((4, 6), f"4.6 {_RENDER} syncGeneratedMachineConfig")
    OVERWRITE_ON_BY_DEFAULT = Span((4, 12), f"4.12 {_COMMON} MergeMachineConfigs: Overwrite")
    SOURCE_MAY_OVERRIDE_OS_IMAGE = Span((4, 12), f"4.12 {_COMMON} MergeMachineConfigs: osImageURL")
    # The ControllerConfig names the OS in baseOSContainerImage, and no longer in osImageURL.
    BASE_OS_CONTAINER_IMAGE = Span((4, 12), f"4.12 {_COMMON} GetDefaultBaseImageContainer")
    KERNEL_ARGUMENTS_DEDUPLICATED = Span((4, 12), f"4.12 {_COMMON} MergeMachineConfigs: kargs", until=(4, 14))
    # Ignition's kernel arguments are moved to the MachineConfig's.
    IGNITION_KERNEL_ARGUMENTS_MOVED = Span((4, 13), f"4.13 {_COMMON} ExtractIgnitionKargsFor4_13", until=(4, 14))
    # So a custom pool's own configs beat those that it inherits. Before, the name alone sets the order.
    WORKER_CONFIGS_MERGED_FIRST = Span((4, 15), f"4.15 {_COMMON} MergeMachineConfigs")
    # An OSImageStream, where there is one, names each pool's OS. The templates no longer state it.
    OS_IMAGE_STREAMS = Span((4, 21), f"4.21 {_COMMON} MergeMachineConfigs: imageStream")
    CUSTOM_POOLS_INHERIT_STREAM = Span((4, 22), f"4.22 {_RENDER} getOSImageStreamNameForPool")
    STREAM_EXCLUDES_OS_OVERRIDE = Span((4, 22), f"4.22 {_RENDER} generateRenderedMachineConfig: OSImageStream")
    # The operator no longer fills in the ControllerConfig's image, so an upgraded cluster keeps an old one there.
    OS_IMAGE_STREAMS_BY_DEFAULT = Span((4, 23), "5.0 pkg/operator/sync.go syncRenderConfig")
    RUNC_REFUSED_ON_RHEL_10 = Span((4, 23), f"5.0 {_RENDER} validateNoRuncOnRHEL10FromOSImageStream")
    # That OS has no runc, and no controller checks for it. Seen in the reports of okd-project/okd.
    OKD_RUNS_CENTOS_10 = Span((4, 20), "4.20 pkg/daemon/osrelease/osrelease.go IsSCOS")

    # The template controller. Later an edit or a deletion stands until something else makes it sync.
    TEMPLATES_PUT_BACK_AT_ONCE = Span(
        until=(4, 22), seen="4.21 pkg/controller/template/template_controller.go updateMachineConfig"
    )

    # The node and drain controllers.
    PAUSED_POOL_IS_NOT_UPDATING = Span((4, 7), "4.7 pkg/controller/node/status.go calculateStatus")
    # Before, each daemon drains its own node.
    CONTROLLER_DRAINS = Span((4, 11), "4.11 pkg/controller/drain/drain_controller.go syncNode")
    # A node that is cordoned or unfit gets no new config, whatever slots are free.
    UNFIT_NODES_PASSED_OVER = Span((4, 13), f"4.13 {_NODE} getAllCandidateMachines")
    # Before, a node that both select belongs to no pool.
    MASTER_BEATS_CUSTOM_POOL = Span((4, 14), f"4.14 {_NODE} getPoolsForNode")
    # Before, the two pools update side by side, although their nodes share one quorum.
    ARBITER_TAKES_TURNS_WITH_MASTERS = Span((4, 23), f"5.0 {_NODE} updatePools")

    # The configs that are generated from KubeletConfigs and ContainerRuntimeConfigs.
    POOL_UID_IN_GENERATED_NAMES = Span(until=(4, 6), seen=f"4.5 {_KUBELET} getManagedKubeletConfigKey")
    # Each owner gets a config of its own, with a suffix. Before, all owners of a pool write one config.
    GENERATED_NAME_SUFFIXES = Span((4, 7), f"4.7 {_KUBELET} getManagedKubeletConfigKey")
    # Before, a pool's first owner has no suffix on record, and gets a new one once there is a second.
    EMPTY_SUFFIX_RECORDED = Span((4, 10), f"4.10 {_KUBELET_SYNC} syncKubeletConfig")
    # Before, an empty suffix annotation can fail the pool's other owners. Late z-streams of 4.10 and 4.11 accept it.
    EMPTY_SUFFIX_ACCEPTED = Span((4, 12), f"4.12 {_KUBELET} getManagedKubeletConfigKey")
    # Every successful sync ends by deleting the generated configs that carry an earlier controller's hash.
    OUTDATED_GENERATED_CONFIGS_DELETED = Span((4, 7), f"4.7 {_KUBELET_SYNC} cleanUpDuplicatedMC")
    KUBELET_CONFIG_OBSERVED_GENERATION = Span((4, 14), f"4.14 {_KUBELET_SYNC} syncStatusOnly")
    # Each of CRI-O's settings has a file of its own. Before, they share crio.conf.
    CRIO_DROPINS = Span((4, 5), f"4.5 {_RUNTIME} 01-ctrcfg-")

    # The settings of a KubeletConfig.
    # Soft evictions need a grace period, and reservations may not be negative.
    KUBELET_RESOURCES_CHECKED = Span((4, 4), f"4.4 {_KUBELET} validateUserKubeletConfig", until=(4, 7))
    KUBELET_LOG_LEVEL = Span((4, 7), f"4.7 {_KUBELET} createNewKubeletLogLevelIgnition")
    KUBELET_LOG_LEVEL_ZERO = Span((4, 22), f"4.22 {_KUBELET} validateUserKubeletConfig: LogLevel")
    # autoSizingReserved, and systemReserved's cpu and memory, go into a file of their own and exclude each other.
    NODE_SIZING_FILE = Span((4, 8), f"4.8 {_KUBELET} createNewKubeletDynamicSystemReservedIgnition")
    EPHEMERAL_STORAGE_IN_SIZING_FILE = Span((4, 9), f"4.9 {_KUBELET} SYSTEM_RESERVED_ES")
    # Before, the controller cannot tell an empty resolvConf from none.
    EMPTY_RESOLV_CONF_KEPT = Span((4, 10), "4.10 vendor/k8s.io/kubelet/config/v1beta1/types.go ResolverConfig")
    RUNTIME_REQUEST_TIMEOUT_REFUSED = Span(until=(4, 11), seen=f"4.10 {_KUBELET} validateUserKubeletConfig")
    # failSwapOn and memorySwap.
    SWAP_SETTINGS_REFUSED = Span((4, 21), f"4.21 {_KUBELET} validateUserKubeletConfig: FailSwapOn")
    # systemReservedCgroup must equal systemCgroups, and is dropped where nothing enforces it.
    RESERVED_CGROUP_MANAGED = Span((4, 22), f"4.22 {_KUBELET} generateKubeletIgnFiles: SystemReservedCgroup")
    # Before, the kubelet's default TLS profile is always Intermediate.
    KUBELET_TLS_FOLLOWS_API_SERVER = Span((4, 17), f"4.17 {_KUBELET_SYNC} generateOriginalKubeletConfigIgn")
    # protectKernelDefaults is on from 4.13, so from here an earlier controller's config lacks it only by choice.
    EARLIER_RELEASES_PROTECT_KERNEL = Span((4, 15), f"4.13 {_KUBELET_TEMPLATE} protectKernelDefaults")

    # The Image config and the mirror sets.
    SEARCH_REGISTRIES = Span((4, 7), f"4.7 {_RUNTIME} 01-image-searchRegistries")
    # The order of the tables in registries.conf. Before, the insecure ones come first.
    BLOCKED_REGISTRIES_LISTED_FIRST = Span(
        (4, 9), "4.9 vendor/github.com/openshift/runtime-utils/pkg/registries/registries.go EditRegistriesConfig"
    )
    # Before, an empty entry is rendered, and stops CRI-O.
    REGISTRY_ENTRIES_CHECKED = Span((4, 9), f"4.9 {_RUNTIME} validateRegistriesConfScopes: invalid entry")
    MIRROR_WILDCARDS_REFUSED = Span((4, 9), f"4.9 {_RUNTIME} validateRegistriesConfScopes: wildcard", until=(4, 16))
    EMPTY_MIRROR_ENTRIES_REFUSED = Span((4, 11), f"4.11 {_RUNTIME} validateRegistriesConfScopes: empty entry")
    # A block may cover the release image if that has an open mirror. Before, only a block of its very host is skipped.
    MIRRORED_RELEASE_MAY_BE_BLOCKED = Span((4, 11), f"4.11 {_RUNTIME} getValidBlockedAndAllowedRegistries")
    # An ImageContentSourcePolicy counts when the mirrorSourcePolicy values of one source are compared.
    CONTENT_SOURCE_POLICY_CAN_CONFLICT = Span((4, 15), f"4.15 {_RUNTIME} validateRegistriesConfScopes")
    # Each source and mirror must be a repository's name. A source may also be a wildcard.
    MIRROR_NAMES_CHECKED = Span((4, 16), f"4.16 {_RUNTIME} sourceRegex")
    # Up to 4.19 both kinds of image policy are behind a feature gate.
    CLUSTER_IMAGE_POLICIES = Span((4, 16), f"4.16 {_RUNTIME} validateClusterImagePolicyWithAllowedBlockedRegistries")
    NAMESPACED_IMAGE_POLICIES = Span((4, 18), f"4.18 {_RUNTIME} updateNamespacedPolicyJSONs")
    IMAGE_POLICIES_BY_DEFAULT = Span((4, 20), "4.20 pkg/operator/status.go ConflictingClusterImagePolicy")
    # Before, a policy's scope that takes in the release image is passed over.
    POLICY_MAY_COVER_RELEASE = Span((4, 17), f"4.16 {_RUNTIME_SYNC} getValidScopePolicies: payloadScopes")
    # The release brings the ClusterImagePolicy `openshift`, for its own repository.
    RELEASE_BRINGS_IMAGE_POLICY = Span((4, 21), "4.20 pkg/controller/container-runtime-config/admin_ack.go sigstore")

    # The operator, and other components.
    # An admission policy denies every update of a pool that selects the configs of no built-in role.
    POOL_SELECTOR_ENFORCED = Span((4, 18), "4.18 pkg/operator/sync.go custom-machine-config-pool-selector")
    # Before, it never removes a variable from the DaemonSet. It reached 4.8 and 4.9 in late z-streams.
    UNWANTED_DAEMON_VARIABLES_REMOVED = Span((4, 8), "4.8 lib/resourcemerge/core.go ensureContainer")
    # Before, the MCO's templates run etcd, and nothing counts its members.
    ETCD_OPERATOR = Span((4, 4), "4.3 templates/master/00-master/_base/files/etc-kubernetes-manifests-etcd-member.yaml")
    # What an upgrade into a release waits for. The branch before it has the check.
    CGROUP_V1_REMOVED = Span((4, 19), "4.18 pkg/operator/status.go ClusterOnCgroupV1")
    RHEL_WORKERS_REMOVED = Span((4, 19), "4.18 pkg/operator/status.go checkNodeUpgradeable")
    BOOT_IMAGES_MANAGED_ON_AWS_AND_GCP = Span((4, 19), "4.18 pkg/operator/admin_ack.go checkAWSGCPBootImageGuard")
    ARM_NEEDS_NEWER_BOOTLOADER = Span((4, 19), "4.18 pkg/operator/admin_ack.go checkAArch64BootImageGuard")
    BOOT_IMAGES_MANAGED_ON_AZURE_AND_VSPHERE = Span(
        (4, 22), "4.21 pkg/operator/admin_ack.go checkAzureVSphereBootImageGuard"
    )
    # Each minor upgrade from here on needs boot images of OLDEST_BOOT_IMAGES.
    BOOT_IMAGE_AGE_ENFORCED = Span((4, 23), "4.22 pkg/operator/status.go checkBootImageSkewUpgradeableGuard")
    # Before, CRI-O passes over a storage.conf that it cannot read. The branch is that of cri-o/cri-o.
    BAD_STORAGE_CONF_STOPS_CRIO = Span(
        (4, 12), "1.25 vendor/github.com/containers/storage/types/options.go ReloadConfigurationFile"
    )


# The versions that pkg/controller/common/helpers.go parses; from 4.20 ignition_converter.go beside it. Oldest first.
IGNITION_SPECS = {
    **dict.fromkeys(("2.0.0", "2.1.0", "2.2.0"), Span()),
    "3.0.0": Span((4, 5)),
    "3.1.0": Span((4, 6)),
    "3.2.0": Span((4, 7)),
    "3.3.0": Span((4, 13)),
    "3.4.0": Span((4, 13)),
    "3.5.0": Span((4, 19)),
}
# ValidateMachineConfig in pkg/controller/common/helpers.go.
KERNEL_TYPES = {"": Span(), "default": Span(), "realtime": Span(), "64k-pages": Span((4, 15))}
# getSupportedExtensions in pkg/daemon/update.go; from 4.16 SupportedExtensions in pkg/controller/common/helpers.go.
EXTENSIONS = {
    "usbguard": Span((4, 6)),
    "kernel-devel": Span((4, 6)),
    "sandboxed-containers": Span((4, 8)),
    "kerberos": Span((4, 11)),
    "wasm": Span((4, 14), until=(4, 22)),
    "ipsec": Span((4, 14)),
    "sysstat": Span((4, 18)),
    "two-node-ha": Span((4, 19)),
}
# The fields of KubeletConfiguration that 4.14 lacks. vendor/k8s.io/kubelet/config/v1beta1/types.go.
LATER_KUBELET_FIELDS = {
    "imageMaximumGCAge": Span((4, 16)),
    **dict.fromkeys(("containerLogMaxWorkers", "containerLogMonitorInterval", "podLogsDir"), Span((4, 17))),
    "failCgroupV1": Span((4, 18)),
    **dict.fromkeys(("crashLoopBackOff", "singleProcessOOMKill"), Span((4, 19))),
    **dict.fromkeys(("imagePullCredentialsVerificationPolicy", "preloadedImagesVerificationAllowlist"), Span((4, 20))),
    **dict.fromkeys(("mergeDefaultEvictionSettings", "userNamespaces"), Span((4, 20))),
    **dict.fromkeys(("memoryReservationPolicy", "tlsCurvePreferences"), Span((4, 23))),
}
# As an OpenShift version and as a RHEL version. pkg/controller/common/constants.go BootImageSkewLimit.
OLDEST_BOOT_IMAGES = ("4.13.0", "9.2")
# By file or folder, what the daemon does in place of a reboot, in the words of a NodeDisruptionPolicy.
# calculatePostConfigChangeAction and its helpers in pkg/daemon/update.go; from 4.17 pkg/apihelpers/apihelpers.go too.
BUILT_IN_DISRUPTION_RULES = {
    "/etc/kubernetes/kubelet-ca.crt": ("None", Span((4, 7))),
    "/var/lib/kubelet/config.json": ("None", Span((4, 7))),
    "/etc/containers/registries.conf": ("Special", Span((4, 7))),
    "/etc/containers/policy.json": ("Reload", Span((4, 10))),
    "/etc/machine-config-daemon/no-reboot/containers-gpg.pub": ("Reload", Span((4, 10))),
    "/etc/mco/internal-registry-pull-secret.json": ("None", Span((4, 14))),
    "/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt": ("Restart", Span((4, 14))),
    "/etc/containers/registries.d": ("Reload", Span((4, 16))),
    "/etc/nmstate/openshift": ("None", Span((4, 16))),
    "/etc/crio/policies": ("Reload", Span((4, 18))),
}
# By their path in kubelet.conf, the values that templates/worker/01-worker-kubelet/_base/files/kubelet.yaml once held.
FORMER_KUBELET_DEFAULTS: dict[tuple[str, ...], tuple[Any, Span]] = {
    ("systemReserved", "cpu"): ("500m", Span(until=(4, 8))),
    ("systemReserved", "memory"): ("1Gi", Span(until=(4, 8))),
    ("systemReserved", "ephemeral-storage"): ("1Gi", Span(until=(4, 9))),
    ("tlsCipherSuites",): (
        [
            f"TLS_ECDHE_{signature}_WITH_{cipher}"
            for cipher in ("AES_128_GCM_SHA256", "AES_256_GCM_SHA384", "CHACHA20_POLY1305_SHA256")
            for signature in ("ECDSA", "RSA")
        ],
        Span(until=(4, 17)),
    ),
}


def has(release: Release | None, behaviour: Behaviour) -> bool:
    """Whether that release behaves so. An unknown release counts as the newest."""
    return behaviour.value.covers(release)


def offered(table: Mapping[str, Span], release: Release | None) -> list[str]:
    """The names in a table that the release knows. An unknown release may know any."""
    return [name for name, span in table.items() if release is None or span.covers(release)]


def is_beyond_tables(release: Release | None) -> bool:
    """Whether the release is known to be newer than any that this file describes."""
    return release is not None and release[:2] > NEWEST_KNOWN


def parse_release(version: str) -> Release | None:
    found = _VERSION.match(version)
    return Release(*(int(number) for number in found.groups() if number)) if found else None


def is_older_version(version: str, other: str) -> bool | None:
    """Whether one stated version comes before another, by their first three numbers. None where those cannot tell.

    OKD builds and pre-releases differ only after the numbers.
    """
    ours, theirs = ([int(number) for number in re.findall(r"\d+", text)[:3]] for text in (version, other))
    return ours < theirs if ours and theirs and (ours != theirs or version == other) else None


def is_same_minor(one: Release, other: Release) -> bool:
    return one[:2] == other[:2]


def parse_target(version: str, current: Release | None) -> Release:
    """The release that an upgrade from `current` is to reach."""
    target = parse_release(version)
    if not target or not re.fullmatch(r"v?\d+\.\d+(\.\d+(-[\w.-]+)?)?", version):
        raise InputError(f"mco_target_version: write a release such as 4.21, not {version}")
    if not current:
        raise InputError("mco_target_version needs the cluster's own version, and that is not at hand")
    if target[:2] < current[:2] or (target < current and current.patch != _BRANCH_TIP):
        hint = " (in YAML, quote a number that ends in 0)" if re.fullmatch(r"\d\.\d", version) else ""
        raise InputError(f"mco_target_version is {version}{hint}, and the cluster is further")
    return target


def first_beyond_skew(kubelet_version: str, current: Release, target: Release) -> str:
    """The first release on the way whose API server refuses to run beside this kubelet, or "".

    An even release allows a kubelet two releases behind, and an odd one allows one. That is in the
    kubeletversionskewcontroller of openshift/cluster-kube-apiserver-operator.
    """
    kubelet = _release_of_kubelet(kubelet_version)
    for step in range(_place_of(current) + 1, _place_of(target) + 1) if kubelet else ():
        if kubelet and step - kubelet.minor > 2 - step % 2:
            return f"4.{step}" if step < _FIRST_OF_5 or target.major == 4 else f"5.{step - _FIRST_OF_5}"
    return ""


def _place_of(release: Release) -> int:
    """The minor number that a release has, or would have, in the series of 4."""
    return release.minor if release.major == 4 else _FIRST_OF_5 + release.minor


def running_release(versions: Iterable[str], kubelet_versions: Iterable[str]) -> Release | None:
    """The first of `versions` that is an OpenShift 4 release or later; else the one that ships the newest kubelet."""
    stated = next((release for release in map(parse_release, versions) if release and release.major >= 4), None)
    return stated or max(filter(None, map(_release_of_kubelet, kubelet_versions)), default=None)


def _release_of_kubelet(version: str) -> Release | None:
    """The release that ships a kubelet: 4.3 has Kubernetes 1.16, and they have moved in step since."""
    kubernetes = parse_release(version)
    if not kubernetes or kubernetes.major != 1 or kubernetes.minor < 16:
        return None
    return Release(4, kubernetes.minor - 13)
