"""The diagnosis that each recording, public dump and reported message should get. Model-labelled.

An entry gives the status and, for each rule that must fire, an object that its findings must name. No other rule may
raise a warning or worse, but for those under `may`, where the state can fairly be read either way.
"""

from typing import NamedTuple


class Expected(NamedTuple):
    statuses: tuple
    culprits: dict
    may: tuple


def expect(statuses, may="", **culprits):
    return Expected(tuple(statuses.split()), culprits, tuple(may.split()))


def both(**entries):
    return {f"{release}-{name}": entry for name, entry in entries.items() for release in ("4.6", "4.20")}


HEALTHY, PROGRESSING = expect("healthy"), expect("progressing")
CONFLICT = expect("at_risk", kubelet_config_conflict="logrotation")
PAUSED = expect("at_risk", pool_paused="worker")
ORPHAN = expect("at_risk", generated_config_orphaned="99-worker-generated-kubelet")
STALE_FINALIZER = expect("at_risk", finalizer_stale="master-burst-qps")
BAD_ENTRY = expect("at_risk", registry_entry_invalid="cluster")


def invalid(name):
    return expect("stuck", machine_config_invalid=name)


def missing(owner):
    return expect("at_risk", generated_config_missing=owner)


# By scenario, then by the recording's part.
_IN_BOTH = {
    "baseline": {"objects": HEALTHY},
    "healthy": {"objects": HEALTHY},
    "current-rendered-deleted": {"objects": HEALTHY},
    "image-allowed-and-blocked": {
        "objects": expect("at_risk", "registry_policy_blocks_release", registry_sources_conflict="cluster")
    },
    "image-allowed-and-blocked-upgraded": {
        "objects": expect(
            "stuck",
            "registry_policy_blocks_release",
            registry_sources_conflict="cluster",
            generated_config_stale="99-master-generated-registries",
        ),
        "after": expect("at_risk", registry_policy_blocks_release="cluster"),
    },
    "infra-own-and-inherited": {"objects": HEALTHY},
    "insecure-literal-variable": {"objects": BAD_ENTRY},
    "kubeletconfig-two-pools": {
        "objects": expect("at_risk", "finalizer_stale", kubelet_config_conflict="both"),
        "edited": expect("at_risk", "finalizer_stale", kubelet_config_conflict="both"),
        "after": missing("worker-a"),
    },
    "merge-only-worker-paused": {"objects": CONFLICT, "after": HEALTHY},
    "merge-safe": {"objects": CONFLICT, "paused": PAUSED, "after": HEALTHY},
    "merge-safe-recreate": {"objects": CONFLICT, "paused": PAUSED, "after": HEALTHY},
    "node-config-deleted-quiet": {
        "objects": expect("at_risk", rendered_config_missing="worker-0", pool_paused="worker")
    },
    "node-degraded-blocks-rollout": {
        "objects": expect("stuck", node_config_drift="worker-0", pool_blocked="worker-0"),
        "after": PROGRESSING,
    },
    "node-degraded-content-mismatch": {"objects": expect("stuck", node_config_drift="worker-0")},
    "node-desired-deleted": {
        "objects": expect(
            "stuck", rendered_config_missing="worker-0", node_stranded="worker-0", pool_blocked="worker-0"
        ),
        "after": expect("stuck", rendered_config_missing="worker-0"),
    },
    "node-unreconcilable": {"objects": expect("stuck", node_unreconcilable="worker-0")},
    "orphan-dangling-owner": {"objects": ORPHAN, "after": HEALTHY},
    "orphan-no-owner": {"objects": ORPHAN},
    "render-bad-ignition-version": {"objects": invalid("50-bad-version"), "after": HEALTHY},
    "render-bad-kernel-type": {"objects": invalid("50-kernel")},
    "selector-overwritten": {
        "objects": expect("at_risk", "finalizer_stale", generated_config_orphaned="99-master-generated-kubelet"),
        "after": HEALTHY,
    },
    "shared-logrotation-and-reservations": {"objects": CONFLICT},
    "stale-finalizer": {"objects": STALE_FINALIZER, "after": missing("master-new")},
    "three-kubeletconfigs": {"objects": CONFLICT},
    "three-kubeletconfigs-restarted": {"objects": CONFLICT},
    "three-kubeletconfigs-upgraded": {"objects": CONFLICT},
    "two-kubeletconfigs": {"objects": CONFLICT},
}

_SCENARIOS = {
    **both(**_IN_BOTH),
    "4.6-delete-shadowed": {
        "objects": CONFLICT,
        "after-max-pods": expect(
            "at_risk", kubelet_config_conflict="logrotation", generated_config_missing="logrotation"
        ),
        "after-set-allocatable": missing("logrotation"),
        "after": missing("logrotation"),
    },
    "4.6-insecure-empty": {
        "objects": expect(
            "stuck", registry_entry_invalid="cluster", node_down_in_update="master-0", pool_blocked="worker-0"
        ),
        "after": expect("stuck", node_down_in_update="master-0", node_stranded="worker-0", pool_blocked="worker-0"),
    },
    "4.6-merge-create-then-delete": {"objects": CONFLICT, "after": missing("merged")},
    "4.6-merge-update-winner-then-delete": {"objects": CONFLICT, "after": missing("set-allocatable")},
    # The daemons have not answered yet, but what they will say is certain.
    "4.6-render-irreconcilable": {
        "objects": expect("at_risk stuck", "machine_config_invalid", node_unreconcilable="50-user")
    },
    "4.6-render-relative-path": {"objects": invalid("50-bad-path")},
    "4.6-selector-overwritten-upgraded": {
        "objects": expect(
            "stuck",
            "finalizer_stale",
            generated_config_orphaned="99-master-generated-kubelet",
            generated_config_stale="99-master-generated-kubelet",
        ),
        "after": STALE_FINALIZER,
    },
    "4.6-shadowed-edited": {"objects": CONFLICT, "pending": CONFLICT, "after": CONFLICT},
    "4.20-cordoned-node-blocks-rollout": {
        "objects": expect("stuck", node_left_cordoned="worker-1", pool_blocked="worker-1")
    },
    "4.20-custom-pool-created-late": {"objects": HEALTHY, "after": HEALTHY},
    "4.20-delete-shadowed": {
        "objects": CONFLICT,
        "after-logrotation": expect("at_risk", kubelet_config_conflict="max-pods"),
        "after-set-allocatable": HEALTHY,
        "after": HEALTHY,
    },
    # The drain is under two minutes old, which is no fault yet.
    "4.20-drain-blocked": {"objects": PROGRESSING, "after": PAUSED},
    "4.20-drain-completed": {"objects": expect("at_risk", node_left_cordoned="worker-0")},
    "4.20-generated-mc-deleted": {
        "objects": expect("at_risk", generated_config_missing="worker-max-pods", pool_paused="worker"),
        "after": PAUSED,
    },
    "4.20-healthy-upgraded": {"objects": HEALTHY},
    "4.20-insecure-empty": {"objects": BAD_ENTRY, "after": HEALTHY},
    "4.20-kubeletconfig-invalid": {"objects": expect("stuck", custom_config_failed="bad"), "after": HEALTHY},
    "4.20-kubeletconfig-limit": {
        "objects": expect("stuck", custom_config_failed="kc-10", kubelet_config_conflict="kc-09", pool_paused="worker"),
        "after": expect("at_risk", kubelet_config_conflict="kc-09", pool_paused="worker"),
    },
    "4.20-kubeletconfig-no-pool": {"objects": expect("at_risk", custom_config_failed="nomatch")},
    "4.20-kubeletconfigs-created-together": {
        "objects": expect("at_risk", kubelet_config_conflict="fast-0", pool_paused="master")
    },
    "4.20-merge-create-then-delete": {"objects": CONFLICT, "after": HEALTHY},
    "4.20-merge-delete-then-create": {"objects": CONFLICT, "after": expect("healthy progressing")},
    "4.20-merge-unpaused-right-after-write": {"objects": CONFLICT, "after": HEALTHY},
    "4.20-merge-update-loser-then-delete": {"objects": CONFLICT, "after": HEALTHY},
    "4.20-merge-update-winner-then-delete": {"objects": CONFLICT, "after": HEALTHY},
    "4.20-node-config-deleted": {
        "objects": expect("stuck", rendered_config_missing="worker-1", pool_blocked="worker-1"),
        # The config is back; no daemon ran to clear the state.
        "after": expect("stuck", node_degraded="worker-1"),
    },
    "4.20-node-degraded-cordoned": {
        "objects": expect("stuck", node_drain_blocked="worker-1", node_stranded="worker-1", pool_blocked="worker-1"),
        "after": expect("stuck", node_drain_blocked="worker-1"),
    },
    "4.20-node-in-two-custom-pools": {"objects": expect("at_risk", node_pool_ambiguous="infra-0")},
    "4.20-orphan-no-owner-upgraded": {
        "objects": expect(
            "stuck",
            generated_config_orphaned="99-worker-generated-kubelet",
            generated_config_stale="99-worker-generated-kubelet",
        ),
        "after": HEALTHY,
    },
    "4.20-paused-with-pending": {"objects": PAUSED},
    "4.20-pool-label-removed-upgraded": {
        "objects": expect(
            "stuck",
            "finalizer_stale",
            custom_config_failed="master-burst-qps",
            generated_config_orphaned="99-worker-generated-kubelet",
            generated_config_stale="99-worker-generated-kubelet",
        ),
        "after": STALE_FINALIZER,
    },
    "4.20-render-bad-data-url": {"objects": invalid("50-bad-url")},
    "4.20-render-irreconcilable": {"objects": invalid("50-user")},
    "4.20-selector-overwritten-upgraded": {"objects": STALE_FINALIZER},
    "4.20-stale-mc-deleted": {"objects": STALE_FINALIZER},
    # Both apply, as they write separate files.
    "4.20-two-containerruntimeconfigs": {"objects": expect("healthy at_risk", runtime_config_conflict="pids")},
}

RECORDINGS = {(name, part): entry for name, parts in _SCENARIOS.items() for part, entry in parts.items()}

DUMPS = {
    "insights-4.18-installing": PROGRESSING,
    "insights-4.18-stale-reason": HEALTHY,
    # It is stitched together from several clusters, and has no master pool.
    "insights-docs-sample": expect("unknown", custom_config_failed="set-log-and-pid"),
    "mg-4.18-gcp": HEALTHY,
    "mg-4.8-aws": HEALTHY,
    "mg-4.8-azure": HEALTHY,
    "mg-partial-2021-custom-pool": HEALTHY,
    "mg-partial-2021-sno": HEALTHY,
    "oc-4.14-idle": HEALTHY,
    "oc-4.14-other-operators-degraded": expect("healthy progressing"),
    "oc-4.14-paused-pool": expect("healthy progressing", pool_paused="worker"),
    "oc-4.14-updating-multi-pool": PROGRESSING,
    "oc-4.15-empty-custom-pool": HEALTHY,
    "oc-4.16-compact": HEALTHY,
    "oc-4.16-stuck-drain": expect(
        "stuck",
        "node_degraded pool_blocked",
        node_drain_blocked="build0-gstfj-ci-tests-worker-c-dcz9p",
        node_left_cordoned="build0-gstfj-ci-tests-worker-c-jq5rk",
    ),
    "oc-4.18-config-rollout": PROGRESSING,
}

# The rule that must fire when a report's message stands where it was seen, in the state that the report describes.
REPORTS = {
    **dict.fromkeys(["r01", "r02", "r03", "r06", "r07"], "bootstrap_config_mismatch"),
    "r08": "rendered_config_missing",
    **dict.fromkeys(["r10", "r11"], "node_drain_blocked"),
    **dict.fromkeys(["r14", "r15", "r16"], "node_config_drift"),
    **dict.fromkeys(["r18", "r20", "r21"], "node_os_mismatch"),
    **dict.fromkeys(["r22", "r25", "r26"], "node_os_update_failed"),
    **dict.fromkeys(["r29", "r30"], "node_image_pull_failed"),
    "r31": "node_unreconcilable",
    "r32": "node_stranded",
    "r33": "node_degraded",
    "r34": "machine_config_invalid",
    "r36": "node_down_in_update",
    "r39": "node_pool_ambiguous",
    "r42": "daemon_not_ready",
    "r45": "custom_config_failed",
}
