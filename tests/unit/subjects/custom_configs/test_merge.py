"""The plans of merge_kubelet_configs."""

import json
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.generators.ownership import SUFFIX, all_owners, pools_of
from plugins.module_utils._mco.generators.settings import flatten, nest, stated
from plugins.module_utils._planning.steps import Create, Delete, Patch
from plugins.module_utils._subjects.custom_configs.merge_repairs import plan_merges
from plugins.module_utils._subjects.custom_configs.setting_merge import merge_settings
from plugins.module_utils._subjects.custom_configs.steps import LAST_APPLIED
from tests.unit.builders import MCO_PREFIX, POOL_LABEL
from tests.unit.mco.render.clusters import after, kubelet_config, rolled_out
from tests.unit.subjects.custom_configs.histories import (
    BOTH,
    LOGS,
    MASTER_CONFIG,
    NEW,
    NOT_INFRA,
    OLD,
    beside,
    history,
    in_force,
    incident_c,
    only_repair,
    orphaned,
    plan_of,
    problems,
    repaired,
    reserving,
    rewritten,
    runtime_config,
    selector_moved,
    specs,
    upgraded,
)

VERSIONS = ["4.3.13", OLD, "4.7.9", "4.8.2", "4.12.0", NEW]
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=40)
merge_of = partial(only_repair, planners=[plan_merges])


def workers(version, *all_settings):
    return history(version, *(kubelet_config(f"kc-{n}", "worker", **item) for n, item in enumerate(all_settings)))


@pytest.mark.parametrize("version", VERSIONS)
def test_incident_c_ends_with_one_owner_per_pool(version):
    result = repaired(incident_c(version))
    assert specs(result) == {
        "set-allocatable": {**LOGS, **reserving("13Gi")},
        "set-allocatable-master": {**LOGS, **reserving("5.5Gi")},
    }
    assert [[pool.name for pool in pools_of(result, owner)] for owner in all_owners(result)] == [["worker"], ["master"]]
    assert in_force(result, "infra").items() >= {**LOGS, "systemReserved.memory": "13Gi"}.items()
    assert problems(result) == []
    assert plan_of(result).repairs == ()


@pytest.mark.parametrize("version", BOTH)
def test_every_consumer_is_paused_and_deletions_come_first(version):
    repair = merge_of(incident_c(version))
    writes = [type(step) for step in repair.steps if isinstance(step, (Create, Delete, Patch))]
    assert repair.pools == ("infra", "master", "worker")
    assert writes == sorted(writes, key=lambda kind: kind is not Delete)
    assert len(repair.reboots) == 8
    assert {"pool": "infra", "setting": "containerLogMaxFiles", "before": None, "after": 7} in repair.details[
        "settings"
    ]


@pytest.mark.parametrize("version", VERSIONS)
def test_the_running_value_is_kept_and_costs_nothing(version):
    cluster = workers(version, {"maxPods": 200}, {"maxPods": 300})
    repair = merge_of(cluster, max_reboots=0)
    assert (repair.holds, repair.reboots) == ((), ())
    assert "maxPods is 200 in kc-0 and 300 in kc-1: 300 is kept, as the nodes run it" in repair.notes[0]
    assert specs(repaired(cluster)) == {"kc-0": {"maxPods": 300}}


def test_the_nodes_decide_and_not_the_target():
    cluster = after(workers(NEW, {"maxPods": 200}), kubelet_config("later", "worker", maxPods=300))
    assert specs(repaired(cluster)) == {"kc-0": {"maxPods": 200}}


def test_a_value_that_cannot_be_told_is_held_and_each_suggestion_settles_it():
    cluster = workers(NEW, {"maxPods": 200}, {"maxPods": 300}, LOGS)
    repair = merge_of(cluster)
    (hold,) = repair.holds
    assert (repair.steps, hold.variable) == ((), "mco_kubelet_overrides")
    assert [specs(repaired(cluster, kubelet_overrides=value))["kc-0"]["maxPods"] for value in hold.values] == [200, 300]


def test_nodes_that_differ_cannot_tell():
    earlier = workers(OLD, {"maxPods": 200})
    cluster = rolled_out(after(earlier, kubelet_config("later", "worker", maxPods=300)))
    path = ["metadata", "annotations", MCO_PREFIX + "currentConfig"]
    cluster = rewritten(cluster, kinds.NODE, "infra-1", path, earlier.pools["infra"].target)
    assert merge_of(cluster).holds[0].variable == "mco_kubelet_overrides"


@pytest.mark.parametrize(
    "override",
    [
        {"systemReserved": {"memory": "9Gi"}},
        {"kubeletConfig": {"systemReserved": {"memory": "9Gi"}}},
        {"systemReserved.memory": "9Gi"},
    ],
)
def test_overrides_come_in_three_spellings(override):
    cluster = workers(OLD, reserving("2Gi"), reserving("3Gi"))
    assert specs(repaired(cluster, kubelet_overrides={"worker": override})) == {"kc-0": reserving("9Gi")}


@pytest.mark.parametrize("name", ["worker", "maxPods"])
def test_a_malformed_override_is_named(name):
    with pytest.raises(InputError, match=f"{name} must be a pool and hold a map"):
        merge_of(workers(NEW, LOGS, LOGS), kubelet_overrides={name: 300})


@pytest.mark.parametrize(
    ("overrides", "why"),
    [({"workers": {"maxPods": 300}}, "names no pool"), ({"worker": {"kubeReserved": "1Gi"}}, "must be a map")],
)
def test_an_override_that_cannot_be_meant_holds_the_merge(overrides, why):
    assert why in merge_of(workers(NEW, LOGS, LOGS), kubelet_overrides=overrides).holds[0].reason


def test_a_dotted_override_may_name_a_setting_that_no_owner_has():
    dotted = {"kubeReserved.memory": "1Gi", "evictionHard.memory.available": "5%"}
    result = repaired(workers(NEW, LOGS, LOGS), kubelet_overrides={"worker": dotted})
    assert specs(result)["kc-0"] == {
        **LOGS,
        "kubeReserved": {"memory": "1Gi"},
        "evictionHard": {"memory.available": "5%"},
    }


def test_an_invalid_merge_is_held_until_a_setting_is_dropped():
    automatic = beside(kubelet_config("auto", "worker"), autoSizingReserved=True)
    cluster = history(NEW, kubelet_config("fixed", "worker", **reserving("2Gi")), automatic)
    assert "cannot be set together" in merge_of(cluster).holds[0].reason
    (owner,) = all_owners(repaired(cluster, kubelet_overrides={"worker": {"systemReserved": None}}))
    assert owner.settings == {"autoSizingReserved": True, "kubeletConfig": {}}


def test_a_merge_that_would_stop_the_kubelet_is_held():
    low, high = {"imageGCLowThresholdPercent": 84}, {"imageGCHighThresholdPercent": 82}
    assert "is not below" in merge_of(workers(NEW, low, high)).holds[0].reason


def test_the_fields_beside_the_section_are_merged_and_a_profile_stays_whole():
    old, modern = {"type": "Old", "old": {}}, {"type": "Modern", "modern": {}}
    first = beside(kubelet_config("a", "worker"), logLevel=4, tlsSecurityProfile=old)
    second = beside(kubelet_config("b", "worker"), autoSizingReserved=True, tlsSecurityProfile=modern)
    cluster = history(NEW, first, second)
    (owner,) = all_owners(repaired(cluster))
    assert owner.settings == {
        "logLevel": 4,
        "autoSizingReserved": True,
        "tlsSecurityProfile": modern,
        "kubeletConfig": {},
    }
    assert merge_of(cluster).reboots == ()


def test_it_works_past_the_limit_of_ten():
    result = repaired(workers(NEW, *({"maxPods": 200 + number} for number in range(10)), LOGS))
    assert specs(result) == {"kc-0": {"maxPods": 209, **LOGS}}
    assert problems(result) == []


@pytest.mark.parametrize("version", BOTH)
def test_a_split_gives_each_pool_a_selector_of_its_own(version):
    cluster = history(version, kubelet_config("a", NOT_INFRA, **LOGS), kubelet_config("b", NOT_INFRA, maxPods=300))
    for pool in ("master", "worker"):
        cluster = rewritten(cluster, kinds.POOL, pool, ["metadata", "labels"], {"shared": "yes"})
    result = repaired(cluster)
    assert {owner.name: [pool.name for pool in pools_of(result, owner)] for owner in all_owners(result)} == {
        "a": ["master"],
        "a-worker": ["worker"],
    }
    assert result.pools["master"].labels == {"shared": "yes", POOL_LABEL + "master": ""}


@pytest.mark.parametrize("version", BOTH)
def test_labels_and_annotations_survive(version):
    cluster = workers(version, LOGS, {"maxPods": 300})
    for field, key in (("labels", "team"), ("annotations", "ticket"), ("annotations", LAST_APPLIED)):
        cluster = rewritten(cluster, kinds.KUBELET_CONFIG, "kc-0", ["metadata", field, key], "x")
    repair = merge_of(cluster)
    assert LAST_APPLIED not in json.dumps([repair.details, repair.notes, [step.to_json() for step in repair.steps]])
    (owner,) = all_owners(repaired(cluster))
    assert (owner.labels["team"], owner.annotations["ticket"], SUFFIX in owner.annotations) == (
        "x",
        "x",
        version == NEW,
    )


@pytest.mark.parametrize(
    ("path", "value", "manager"),
    [
        (["ownerReferences"], [{"kind": "PerformanceProfile", "name": "rt"}], "PerformanceProfile/rt"),
        (["annotations", "argocd.argoproj.io/tracking-id"], "app", "Argo CD"),
        (["labels", "compliance.openshift.io/scan-name"], "cis", "Compliance Operator"),
        (["managedFields"], [{"manager": "config-policy-controller"}], "ACM"),
    ],
)
def test_another_controllers_object_is_not_edited(path, value, manager):
    cluster = rewritten(workers(NEW, LOGS, {"maxPods": 300}), kinds.KUBELET_CONFIG, "kc-1", ["metadata", *path], value)
    repair = merge_of(cluster)
    assert repair.steps == ()
    assert manager in repair.holds[0].reason
    assert [item["spec"]["kubeletConfig"] for item in repair.details["manifests"]] == [{**LOGS, "maxPods": 300}]


@pytest.mark.parametrize("version", BOTH)
def test_a_losers_stale_finalizer_goes_before_the_loser(version):
    cluster = selector_moved(version, kubelet_config("a-first", "worker", **LOGS))
    cluster = after(cluster, kubelet_config("masters", "master", maxPods=100))
    steps = [step.describe() for step in merge_of(cluster).steps]
    assert steps.index("set metadata.finalizers of KubeletConfig/burst") < steps.index("delete KubeletConfig/burst")


def test_a_merge_never_costs_an_orphan_its_settings():
    masters = kubelet_config("masters", "master", maxPods=100)
    cluster = orphaned(after(workers(NEW, LOGS, {"maxPods": 300}), masters), "masters")
    assert merge_of(cluster).holds == ()
    assert MASTER_CONFIG in merge_of(upgraded(cluster, MASTER_CONFIG)).holds[0].reason
    assert in_force(repaired(upgraded(cluster, MASTER_CONFIG)), "master")["maxPods"] == 100


@pytest.mark.parametrize("version", ["4.4.1", *BOTH])
def test_runtime_configs_that_shadow_each_other_are_merged(version):
    first = runtime_config("a", "worker", pidsLimit=2048, logSizeMax="10Mi", overlaySize="8G")
    result = repaired(history(version, first, runtime_config("b", "worker", pidsLimit=4096)))
    assert specs(result, "containerRuntimeConfig") == {
        "a": {"pidsLimit": 4096, "logSizeMax": "10Mi", "overlaySize": "8G"}
    }
    assert in_force(result, "infra", "containerruntime")["logSizeMax"] == "10485760"


def test_runtime_configs_side_by_side_are_left():
    cluster = history(
        NEW, runtime_config("a", "worker", pidsLimit=2048), runtime_config("b", "worker", logLevel="debug")
    )
    assert plan_of(cluster).repairs == ()


def test_an_excluded_pool_is_not_merged_along():
    (hold,) = merge_of(incident_c(NEW), ignore=("kubelet_config_conflict:master",)).holds
    assert "the conflict on master" in hold.reason


def test_the_digest_ignores_consent_and_who_won():
    one = incident_c(OLD)
    other = after(
        one,
        {
            **one.get(kinds.KUBELET_CONFIG, "logrotation").raw,
            "metadata": {**one.get(kinds.KUBELET_CONFIG, "logrotation").metadata, "generation": 9},
        },
    )
    assert one.pools["worker"].target != other.pools["worker"].target
    assert plan_of(one).digest == plan_of(one, max_reboots=0).digest == plan_of(other).digest


SETTINGS = st.fixed_dictionaries(
    {},
    optional={
        "maxPods": st.sampled_from([100, 250, 300]),
        "cpuCFSQuota": st.booleans(),
        "imageMinimumGCAge": st.sampled_from(["5m", "300s", "1h"]),
        "allowedUnsafeSysctls": st.sampled_from([["net.*"], ["kernel.msg*", "net.*"]]),
        "systemReserved": st.dictionaries(st.sampled_from(["cpu", "memory", "pid"]), st.sampled_from(["2", "3"])),
        "evictionHard": st.dictionaries(st.sampled_from(["memory.available", "nodefs.available"]), st.just("5%")),
    },
)


@SEEDED
@given(st.lists(SETTINGS, min_size=1, max_size=5))
def test_merging_loses_no_key_invents_no_value_and_is_idempotent(trees):
    written = {f"kc-{number}": stated({"kubeletConfig": tree}) for number, tree in enumerate(trees)}
    merged = merge_settings(written, {}, lambda key, candidates: candidates[-1:]).settings
    assert set(merged) == {key for part in written.values() for key in part}
    assert all(value in [part.get(key) for part in written.values()] for key, value in merged.items())
    assert flatten(nest(merged)) == merged
    again = merge_settings({"one": merged, "two": merged}, {}, lambda key, candidates: [])
    assert (again.settings, again.undecided) == (merged, {})


@settings(SEEDED, max_examples=15)
@given(
    st.sampled_from(VERSIONS),
    st.lists(st.tuples(st.sampled_from(["worker", "master", NOT_INFRA]), SETTINGS), min_size=3, max_size=4),
)
def test_a_merged_cluster_has_every_key_in_force_and_needs_no_more(version, written):
    cluster = history(version, *(kubelet_config(f"kc-{n}", pools, **tree) for n, (pools, tree) in enumerate(written)))
    overrides = {}
    while holds := [hold for repair in plan_of(cluster, kubelet_overrides=overrides).repairs for hold in repair.holds]:
        overrides = holds[0].values[0]
    result = repaired(cluster, kubelet_overrides=overrides)
    for owner in all_owners(cluster):
        for pool in pools_of(cluster, owner):
            assert {".".join(key[1:]) for key in stated(owner.settings)} <= set(in_force(result, pool.name))
    assert plan_of(result).repairs == ()


@pytest.mark.parametrize("version", ["4.9.0", "4.10.0", NEW])
@pytest.mark.parametrize("order", [1, -1])
def test_an_empty_resolv_conf_survives_and_is_in_force_where_the_controller_writes_it(version, order):
    result = repaired(workers(version, *[{"resolvConf": ""}, {"maxPods": 300}][::order]))
    assert list(specs(result).values()) == [{"resolvConf": "", "maxPods": 300}]
    assert in_force(result, "worker").get("resolvConf") == (None if version == "4.9.0" else "")
    assert problems(result) == []
