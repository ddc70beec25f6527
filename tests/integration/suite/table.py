"""The cases. Those on one cluster stand together. A variant gives a config repair another input."""

from tests.integration import everyday
from tests.integration.config_cases import BURST, KEEP_ALLOWED
from tests.integration.proof.killing import AFTER, HOST, OBJECT
from tests.integration.suite import config_faults as configs
from tests.integration.suite import facts, rollouts
from tests.integration.suite import node_faults as nodes
from tests.integration.suite.acts import IMPATIENT
from tests.integration.suite.case import Case, Cluster
from unstick_mco_lab import scenarios
from unstick_mco_lab.nodes.disk import REGISTRIES
from unstick_mco_lab.scenarios import LOG_ROTATION, reserving

# With one or two control-plane nodes nothing would be rebooted, so a cluster has three or none.
WORKERS = {"master": 0, "worker": 1, "infra": 1}
ALL_POOLS = {**WORKERS, "master": 3}
NO_CUSTOM_POOL = {"master": 3, "worker": 1}

ONE_WORKER = Cluster({"master": 0, "worker": 1}, nodes.files_and_units)
SITE = Cluster({"master": 0, "worker": 2}, everyday.site_config)
CONTROL_PLANE = Cluster(NO_CUSTOM_POOL, nodes.empty_dropin)

MERGE, FIX = "merge_kubelet_configs", "fix_generated_configs"
DRIFT, CONFLICT, ORPHAN = "node_config_drift", "kubelet_config_conflict", "generated_config_orphaned"
BAD_ENTRY, MISSING = "registry_entry_invalid", "generated_config_missing"
FORCE = {"drift_repair": "force"}
ROTATED_300 = {**LOG_ROTATION, "maxPods": 300}
AFTER_A = {"master": {**BURST, "policy": "reject"}, "worker": BURST}
AFTER_C = {"master": {**LOG_ROTATION, "memory": "5.5Gi"}, "worker": {**LOG_ROTATION, "memory": "13Gi"}}
THREE_MERGED = {"worker": {**ROTATED_300, "memory": "13Gi"}}


def after_a_host_write(moment, write):
    return (moment, write.kind) == (AFTER, HOST)


def after_a_deletion(moment, write):
    return (moment, write.kind) == (AFTER, OBJECT) and write.what.startswith("DELETE")


def reverting(name):
    return {"revert": [f"MachineConfig/{name}"]}


def config_case(configure, finds, module, settings, sizes=WORKERS, **more):
    return Case(Cluster(sizes, configure), finds, module, settings=settings, **more)


TWO_POOLS = Cluster({**WORKERS, "worker": 2})

REPAIRS = {
    # Rollouts.
    "rollout": Case(Cluster({**ALL_POOLS, "worker": 2}), module=None, disturb=rollouts.good_change),
    "rollout_deadly": Case(TWO_POOLS, module=None, disturb=rollouts.deadly_change),
    "rollout_gate": Case(TWO_POOLS, module=None, disturb=rollouts.failed_gate),
    # Nodes.
    "restore": Case(ONE_WORKER, DRIFT, "recover_nodes", nodes.drift_of_every_kind),
    "force_under_a_budget": Case(
        ONE_WORKER, DRIFT, "recover_nodes", nodes.drift_under_a_budget, FORCE, finish=nodes.assert_drained
    ),
    "force_killed": Case(ONE_WORKER, DRIFT, "remediate", nodes.edit("worker-0"), FORCE, killed=after_a_host_write),
    "garbage_annotations": Case(
        ONE_WORKER,
        "rendered_config_missing",
        disturb=nodes.garbage_annotations,
        upper_bound="only the node's disk tells whether it is on the target already",
    ),
    "left_drained": Case(
        ONE_WORKER, "node_left_cordoned", "uncordon_nodes", nodes.left_drained, needs=(facts.CONTROLLER_DRAINS,)
    ),
    "cordoned_by_hand": Case(
        ONE_WORKER, "node_left_cordoned", "uncordon_nodes", nodes.cordoned_by_hand, {"uncordon": ["worker-0"]}
    ),
    "blocked_drain": Case(ONE_WORKER, module=None, disturb=nodes.blocked_drain, finish=nodes.assert_drained),
    "deleted_render": Case(ONE_WORKER, "rendered_config_missing", disturb=nodes.deleted_render),
    "deleted_render_in_a_pause": Case(
        ONE_WORKER, "rendered_config_missing", disturb=nodes.deleted_render_in_a_pause, finish=nodes.end_the_pause
    ),
    "down_on_a_reverted_config": Case(ONE_WORKER, "node_down_in_update", disturb=nodes.down_on_a_reverted_config),
    "refused_registry_entry": Case(
        ONE_WORKER,
        BAD_ENTRY,
        "clean_registry_sources",
        scenarios.empty_registry_entry,
        needs=(facts.EMPTY_ENTRY_IS_REFUSED,),
    ),
    "lost_os_update": Case(ONE_WORKER, "node_os_mismatch", disturb=nodes.lost_os_update),
    "damaged_record": Case(ONE_WORKER, "node_degraded", "recover_nodes", everyday.damaged_record),
    "wedged_ostree": Case(
        ONE_WORKER,
        "node_os_update_failed",
        "recover_nodes",
        everyday.wedged_ostree,
        IMPATIENT,
        needs=(facts.CONTROLLER_DRAINS,),
    ),
    "unpause": Case(ONE_WORKER, "pool_paused", "unpause_pools", everyday.paused_change, {"unpause": ["worker"]}),
    "delete_pod": Case(
        ONE_WORKER,
        "node_drain_blocked",
        "unblock_drains",
        nodes.protected_pod,
        {"delete_pods": ["shop/database-0"]},
        finish=nodes.assert_drained,
        needs=(facts.CONTROLLER_DRAINS,),
    ),
    "unwritable_config": Case(ONE_WORKER, "node_stranded", disturb=nodes.reverted({})),
    "half_written_config": Case(
        ONE_WORKER, "node_stranded", disturb=nodes.reverted({nodes.MOTD: "half\n"}, "content mismatch")
    ),
    "leftover_file": Case(
        ONE_WORKER,
        "node_stranded",
        disturb=nodes.reverted({nodes.NEW_FILE: "[crio]\n"}),
        finish=nodes.assert_no_new_file,
    ),
    "failing_pull": Case(ONE_WORKER, module=None, disturb=nodes.failing_pull),
    "revert_refused": Case(
        SITE,
        "machine_config_invalid",
        "revert_change",
        everyday.refused_config,
        reverting(everyday.LINK),
        needs=(facts.REFUSED_AT_RENDER,),
    ),
    "revert_fatal": Case(
        SITE,
        "config_fatal",
        "remediate",
        everyday.broken_dropin,
        reverting(everyday.BROKEN),
        needs=(facts.CONTROLLER_DRAINS,),
    ),
    "revert_edit": Case(
        SITE,
        "config_fatal",
        "revert_change",
        everyday.broken_edit,
        reverting(everyday.EDITED),
        needs=(facts.CONTROLLER_DRAINS,),
    ),
    "kernel_arguments": Case(
        SITE, DRIFT, "recover_nodes", everyday.lost_kernel_argument, needs=(facts.CONTROLLER_DRAINS,)
    ),
    "restart_workload": Case(
        Cluster({"master": 0, "worker": 2}),
        "node_drain_blocked",
        "unblock_drains",
        everyday.protected_deployment,
        {"restart_workloads": ["shop/web"]},
        needs=(facts.CONTROLLER_DRAINS,),
    ),
    # The control plane, and the incidents.
    "single_node": Case(
        Cluster({"master": 1}, configs.rivals_on_the_masters),
        CONFLICT,
        options={"allow_downtime": True},
        needs=(facts.CONTROLLER_DRAINS,),
    ),
    "incident_d": Case(CONTROL_PLANE, DRIFT, disturb=nodes.incident_d),
    "force_on_a_master": Case(CONTROL_PLANE, DRIFT, "recover_nodes", nodes.edit("master-2"), FORCE),
    "restart_controller": Case(
        CONTROL_PLANE, "generated_config_stale", FIX, configs.config_of_another_controller, IMPATIENT
    ),
    "stale_proxy": Case(
        CONTROL_PLANE, "daemon_proxy_stale", "clean_daemon_env", nodes.stale_proxy, finish=nodes.assert_no_proxy
    ),
    "incident_e": Case(CONTROL_PLANE, BAD_ENTRY, disturb=nodes.incident_e, needs=(facts.EMPTY_ENTRY_IS_RENDERED,)),
    "incident_e_by_a_search_registry": Case(
        CONTROL_PLANE, BAD_ENTRY, disturb=nodes.incident_e_by_a_search_registry, needs=(facts.SEARCH_REGISTRIES,)
    ),
    "incident_a": config_case(
        configs.incident_a, "registry_sources_conflict", "remediate", AFTER_A, ALL_POOLS, options=KEEP_ALLOWED
    ),
    "incident_b": Case(
        Cluster(WORKERS),
        "daemon_proxy_stale",
        disturb=nodes.incident_b,
        needs=(facts.DAEMON_PULLS_THE_OS,),
        finish=nodes.assert_no_proxy,
    ),
    # Up to 4.6 the undo would restart the controller with the masters' rollout, and so flip the rivals.
    "incident_c": config_case(
        scenarios.incident_c, CONFLICT, MERGE, AFTER_C, ALL_POOLS, undo=facts.OWNERS_HAVE_SUFFIXES
    ),
    # Config repairs.
    "merge": config_case(
        scenarios.three_kubelet_configs, CONFLICT, MERGE, {**THREE_MERGED, "infra": {"memory": "13Gi"}}, undo=True
    ),
    "merge_killed": config_case(
        scenarios.three_kubelet_configs, CONFLICT, "remediate", THREE_MERGED, killed=after_a_deletion
    ),
    "adopt": config_case(
        scenarios.selector_overwritten, ORPHAN, FIX, {"master": BURST, "worker": BURST}, NO_CUSTOM_POOL, undo=True
    ),
    "delete_orphan": config_case(
        configs.orphan, ORPHAN, FIX, {"worker": {"maxPods": 250}}, options={"orphans": "delete"}
    ),
    "missing_and_runtime": config_case(
        configs.missing_config_and_rival_runtime_configs,
        MISSING,
        "remediate",
        {"worker": {"maxPods": 300, "pids_limit": "4096", "log_level": '"debug"'}},
        ALL_POOLS,
    ),
    "stale_finalizer": config_case(scenarios.stale_finalizer, "finalizer_stale", FIX, {"master": BURST}, {"master": 3}),
    "registry_entry": config_case(
        configs.unexpanded_registry_entry, BAD_ENTRY, "clean_registry_sources", {"worker": {"insecure": 1}}
    ),
}
VARIANTS = {
    "mirrors_and_rivals": config_case(
        configs.mirrors_and_rivals,
        BAD_ENTRY,
        "remediate",
        {"worker": ROTATED_300},
        finish=configs.rendered_with(
            REGISTRIES, f"{configs.MIRROR}/library", f"{configs.MIRROR}/blocked", "blocked = true"
        ),
    ),
    "upgraded_orphan": config_case(configs.upgraded_orphan, ORPHAN, "remediate", {"worker": {"maxPods": 300}}),
    "adopt_old_name": config_case(configs.orphan_with_old_name, ORPHAN, FIX, {"worker": {"maxPods": 300}}),
    "adopt_many_settings": config_case(
        configs.orphan_of_many_settings,
        ORPHAN,
        "remediate",
        {"worker": {"memory": "2Gi", "cpuCFSQuota": False, "evictionPressureTransitionPeriod": "1m30s"}},
    ),
    "adopt_beside_owner": config_case(configs.orphan_beside_an_owner, ORPHAN, FIX, {"worker": ROTATED_300}),
    "delete_beside_owner": config_case(
        configs.orphan_beside_an_owner,
        ORPHAN,
        FIX,
        {"worker": {**LOG_ROTATION, "maxPods": 250}},
        options={"orphans": "delete"},
    ),
    "merge_ten": config_case(
        scenarios.ten_kubelet_configs,
        CONFLICT,
        MERGE,
        {"worker": {"maxPods": 209}},
        needs=(facts.OWNERS_HAVE_SUFFIXES,),
        undo=True,
    ),
    "merge_eleven": config_case(
        configs.eleven_configs,
        CONFLICT,
        "remediate",
        {"worker": {**LOG_ROTATION, "maxPods": 209}},
        needs=(facts.OWNERS_HAVE_SUFFIXES,),
    ),
    "merge_own_files": config_case(
        configs.own_files_and_a_custom_pool,
        CONFLICT,
        MERGE,
        {
            "worker": {**ROTATED_300, "tlsMinVersion": "VersionTLS10", "NODE_SIZING_ENABLED": "true"},
            "infra": {**BURST, "maxPods": 100},
        },
        needs=(facts.NODE_SIZING,),
        finish=configs.rendered_with("/etc/systemd/system/kubelet.service.d/20-logging.conf", "KUBELET_LOG_LEVEL=4"),
    ),
    "merge_beside_a_pause": config_case(
        scenarios.three_kubelet_configs, CONFLICT, MERGE, THREE_MERGED, disturb=configs.pause_infra
    ),
    "merge_unrendered": config_case(
        scenarios.one_kubelet_config,
        CONFLICT,
        "remediate",
        {"worker": ROTATED_300},
        disturb=configs.unrendered(LOG_ROTATION),
        needs=(facts.OWNERS_SHARE_A_CONFIG,),
    ),
    "merge_unrendered_disagreement": config_case(
        configs.first_of_two_owners,
        CONFLICT,
        "remediate",
        THREE_MERGED,
        disturb=configs.unrendered({"maxPods": 400, **reserving("13Gi")}),
        needs=(facts.OWNERS_SHARE_A_CONFIG,),
    ),
    "bare_missing": config_case(
        scenarios.generated_config_deleted,
        MISSING,
        "remediate",
        {"worker": {"maxPods": 300}},
        bare=True,
    ),
    "bare_incident_a": config_case(
        configs.incident_a,
        "registry_sources_conflict",
        "remediate",
        AFTER_A,
        options=KEEP_ALLOWED,
        bare=True,
    ),
    "bare_incident_c": config_case(scenarios.incident_c, CONFLICT, "remediate", AFTER_C, ALL_POOLS, bare=True),
}
CASES = {**REPAIRS, **{f"variant_{name}": case for name, case in VARIANTS.items()}}
