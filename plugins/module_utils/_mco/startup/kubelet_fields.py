"""The fields of a KubeletConfiguration, and the JSON type that Go can decode into each."""

from __future__ import annotations

from collections.abc import Iterator

from ..._kube.objects import Json
from ..generators.settings import duration_seconds

MAP_OF_STRINGS = "a map"
_FLAG, _TEXT, _WHOLE, _DURATION = "true or false", "a string", "a whole number", 'a duration such as "5s"'
_TEXTS, _NUMBER, _TABLE, _LIST = "a list of strings", "a number", "a mapping", "a list"
_BY_TYPE = {
    _FLAG: """cgroupsPerQOS cpuCFSQuota enableContentionProfiling enableControllerAttachDetach enableDebugFlagsHandler
        enableDebuggingHandlers enableProfilingHandler enableServer enableSystemLogHandler enableSystemLogQuery
        failCgroupV1 failSwapOn kernelMemcgNotification localStorageCapacityIsolation makeIPTablesUtilChains
        mergeDefaultEvictionSettings protectKernelDefaults registerNode rotateCertificates runOnce seccompDefault
        serializeImagePulls serverTLSBootstrap singleProcessOOMKill""",
    _TEXT: """address apiVersion cgroupDriver cgroupRoot clusterDomain configMapAndSecretChangeDetectionStrategy
        containerLogMaxSize containerRuntimeEndpoint contentType cpuManagerPolicy hairpinMode healthzBindAddress
        imagePullCredentialsVerificationPolicy imageServiceEndpoint kind kubeReservedCgroup kubeletCgroups
        memoryManagerPolicy memoryReservationPolicy podCIDR podLogsDir providerID reservedSystemCPUs resolvConf
        showHiddenMetricsForVersion staticPodPath staticPodURL systemCgroups systemReservedCgroup tlsCertFile
        tlsMinVersion tlsPrivateKeyFile topologyManagerPolicy topologyManagerScope volumePluginDir""",
    _WHOLE: """containerLogMaxFiles containerLogMaxWorkers eventBurst eventRecordQPS evictionMaxPodGracePeriod
        healthzPort imageGCHighThresholdPercent imageGCLowThresholdPercent iptablesDropBit iptablesMasqueradeBit
        kubeAPIBurst kubeAPIQPS maxOpenFiles maxParallelImagePulls maxPods nodeLeaseDurationSeconds
        nodeStatusMaxImages oomScoreAdj podPidsLimit podsPerCore port readOnlyPort registryBurst registryPullQPS""",
    _DURATION: """containerLogMonitorInterval cpuCFSQuotaPeriod cpuManagerReconcilePeriod
        evictionPressureTransitionPeriod fileCheckFrequency httpCheckFrequency imageMaximumGCAge imageMinimumGCAge
        nodeStatusReportFrequency nodeStatusUpdateFrequency runtimeRequestTimeout shutdownGracePeriod
        shutdownGracePeriodCriticalPods streamingConnectionIdleTimeout syncFrequency volumeStatsAggPeriod""",
    _TEXTS: """allowedUnsafeSysctls clusterDNS enforceNodeAllocatable preloadedImagesVerificationAllowlist
        tlsCipherSuites""",
    MAP_OF_STRINGS: """cpuManagerPolicyOptions evictionHard evictionMinimumReclaim evictionSoft evictionSoftGracePeriod
        kubeReserved qosReserved systemReserved topologyManagerPolicyOptions""",
    _NUMBER: "memoryThrottlingFactor",
    _TABLE: """authentication authorization crashLoopBackOff featureGates logging memorySwap staticPodURLHeader tracing
        userNamespaces""",
    _LIST: "registerWithTaints reservedMemory shutdownGracePeriodByPodPriority tlsCurvePreferences",
}
# Of all releases together. releases.py says which came later.
FIELDS = {name: wanted for wanted, names in _BY_TYPE.items() for name in names.split()}
_CLASSES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys((_TABLE, MAP_OF_STRINGS), (dict,)),
    **dict.fromkeys((_LIST, _TEXTS), (list,)),
    _FLAG: (bool,),
    _TEXT: (str,),
    _WHOLE: (int,),
    _NUMBER: (int, float),
}


def wrong_types(conf: Json) -> Iterator[tuple[str, object, str]]:
    """Each setting that cannot be decoded, with its value and the type that it should have."""
    for name, value in conf.items():
        wanted = FIELDS.get(name)
        if value is None or wanted is None:
            continue
        if not (duration_seconds(value) is not None if wanted == _DURATION else type(value) in _CLASSES[wanted]) or (
            wanted == _TEXTS and not all(isinstance(item, (str, type(None))) for item in value)
        ):
            yield name, value, wanted
        elif wanted == MAP_OF_STRINGS:
            odd = ((key, item) for key, item in value.items() if not isinstance(item, (str, type(None))))
            yield from ((f"{name}.{key}", item, _TEXT) for key, item in odd)
