from dataclasses import replace

import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.generators.registries import generator_error, registries_lag
from plugins.module_utils._mco.generators.registry_files import POLICY_JSON, REJECT, SIGSTORE_YAML, parse_policy
from plugins.module_utils._planning.plan import after_repairs
from plugins.module_utils._subjects.preflight.verdicts import judge_upgrade
from tests.unit.mco.render.clusters import after, retargeted
from tests.unit.product import diagnose, plan_for
from tests.unit.subjects.custom_configs.histories import upgraded
from tests.unit.subjects.preflight.test_preflight import costs, judge
from tests.unit.subjects.preflight.verdicts import alarms, registries
from tests.unit.subjects.registries.test_registries import INTERNAL, repair_of, rules_of, with_sources
from unstick_mco_lab.manifests import digest_mirrors, image_policy

CONFLICT, RELEASE, APP = "image_policy_conflict", "quay.io/openshift-release-dev/ocp-release", "apps.example.com/shop"
NEEDED = ["quay.io", "registry.example.com", INTERNAL]
MIRRORED = digest_mirrors("release", {"quay.io/openshift-release-dev": "mirror.example.com/ocp"})
OF_RELEASE, OF_APP = image_policy("openshift", [RELEASE]), image_policy("shop", [APP])
IN_NAMESPACE = image_policy("shop", [APP], "shop")


def unread(cluster):
    policies = [item.ref for kind in kinds.POLICY_KINDS for item in cluster.all(kind)]
    return replace(cluster.changed(remove=policies), complete=cluster.complete - set(kinds.POLICY_KINDS))


def files_of(cluster):
    return cluster.machine_configs["99-worker-generated-registries"].files


@pytest.mark.parametrize(
    ("more", "sources", "refused"),
    [
        ([OF_APP], {}, False),
        ([OF_APP], {"allowedRegistries": NEEDED}, True),
        ([IN_NAMESPACE], {"allowedRegistries": NEEDED}, True),
        ([OF_APP], {"allowedRegistries": [*NEEDED, "*.example.com"]}, False),
        ([OF_APP], {"allowedRegistries": [*NEEDED, f"{APP}/cart"]}, True),
        ([OF_APP], {"blockedRegistries": ["apps.example.com"]}, True),
        ([OF_APP], {"blockedRegistries": [f"{APP}/cart", "docker.io"]}, False),
        ([OF_RELEASE, MIRRORED], {"blockedRegistries": ["quay.io"]}, True),
        # Without a mirror the controller passes over the block.
        ([OF_RELEASE], {"blockedRegistries": ["quay.io"]}, False),
        # With one, it checks each scope against an allow-list of the release's repository.
        ([OF_APP, MIRRORED], {"blockedRegistries": ["quay.io"]}, True),
    ],
)
def test_which_lists_the_controller_refuses_for_a_policy(more, sources, refused):
    cluster = with_sources("4.21.1", *more, **sources)
    assert (CONFLICT in rules_of(cluster), bool(generator_error(cluster))) == (refused, refused)
    assert refused or not registries_lag(cluster)


@pytest.mark.parametrize(("version", "policy"), [("4.15.3", OF_APP), ("4.17.3", IN_NAMESPACE)])
def test_a_release_that_does_not_heed_the_kind_refuses_nothing(version, policy):
    assert rules_of(with_sources(version, policy, allowedRegistries=NEEDED)) == {}


def test_it_is_the_cause_of_a_stopped_upgrade_and_no_restart_is_planned():
    stale = ("99-master-generated-registries", "99-worker-generated-registries")
    cluster = upgraded(with_sources("4.21.1", OF_RELEASE, MIRRORED, blockedRegistries=["quay.io"]), *stale)
    found = {finding.id: finding for finding in diagnose(cluster, Options()).findings}
    assert found[f"{CONFLICT}:cluster"].severity == "critical"
    assert "Take quay.io out of blockedRegistries" in found[f"{CONFLICT}:cluster"].advice
    assert found[f"generated_config_stale:{stale[0]}"].caused_by == (f"{CONFLICT}:cluster",)
    assert plan_for(cluster, Options(max_reboots=99, allow_control_plane=True)).runnable == []


def test_an_allow_list_gains_the_scope_only_with_consent():
    cluster = with_sources("4.21.1", OF_APP, allowedRegistries=NEEDED)
    assert [(hold.variable, hold.values) for hold in repair_of(cluster).holds] == [("mco_registry_allow", ([APP],))]
    repair = repair_of(cluster, registry_allow=[APP])
    result = after_repairs(cluster, [repair])
    assert (repair.holds, len(repair.reboots), registries_lag(result), CONFLICT in rules_of(result)) == (
        (),
        8,
        [],
        False,
    )


def test_the_list_that_survives_a_conflict_must_admit_the_policies():
    cluster = with_sources("4.21.1", OF_APP, allowedRegistries=NEEDED, blockedRegistries=["apps.example.com"])
    assert [hold.values for hold in repair_of(cluster, registry_keep="allowed").holds] == [([APP],)]
    assert "ClusterImagePolicy/shop" in repair_of(cluster, registry_keep="blocked").holds[0].reason


def test_unread_policies_are_a_skipped_check_and_their_last_scopes_still_count():
    cluster = unread(with_sources("4.21.1", OF_APP, image_policy("own", ["b.io"], "shop"), blockedRegistries=["c.io"]))
    diagnosis = diagnose(cluster, Options())
    assert (diagnosis.status, CONFLICT in dict(diagnosis.skipped), registries_lag(cluster)) == ("healthy", True, [])
    for blocked in ("apps.example.com", "b.io"):
        assert CONFLICT in alarms(judge(cluster, registries(blockedRegistries=[blocked])))
    assert CONFLICT not in dict(diagnose(unread(with_sources("4.21.1")), Options()).skipped)


def test_preflight_judges_a_policy():
    cluster = with_sources("4.21.1", allowedRegistries=NEEDED)
    assert CONFLICT in alarms(judge(cluster, OF_APP)) and CONFLICT in alarms(judge(cluster, IN_NAMESPACE))
    verdict = judge(cluster, OF_RELEASE, image_policy("own", ["registry.example.com/a"], "shop"))
    assert (alarms(verdict), {action for nodes, action in costs(verdict).values()}) == (set(), {"reload"})
    assert {SIGSTORE_YAML, "/etc/crio/policies/shop.json"} < set(files_of(verdict.snapshot))
    doubted = judge(unread(cluster), OF_APP)
    assert (len(doubted.not_judged), doubted.diagnosis.error, costs(doubted)["worker"]) == (1, "", (3, "reboot"))


def test_a_new_key_reaches_the_nodes_and_a_deleted_policy_takes_its_files_along():
    cluster = with_sources("4.21.1", OF_APP)
    rotated = {**OF_APP, "spec": image_policy("another", [APP])["spec"]}
    assert registries_lag(cluster.changed([rotated]))
    assert retargeted(cluster, after(cluster, rotated)) == set(cluster.pools)
    assert retargeted(cluster, after(cluster, OF_APP)) == set()
    assert files_of(after(cluster, remove=[cluster.all(kinds.CLUSTER_IMAGE_POLICY)[0].ref])) == {}


@pytest.mark.parametrize(("version", "noted"), [("4.19.3", False), ("4.20.3", True), ("4.21.1", False)])
def test_upgrade_readiness_notes_the_policy_that_the_next_release_brings(version, noted):
    cluster = with_sources(version, MIRRORED, blockedRegistries=["quay.io"])
    verdict = judge_upgrade(cluster, diagnose(cluster, Options()), Options())
    found = [(finding.id, finding.severity) for finding in verdict.counted.findings]
    assert found == [(f"{CONFLICT}:next-release", "info")] * noted


def test_blocking_just_the_mirrored_release_repository_rejects_every_other_image():
    cluster = with_sources("4.14.9", MIRRORED, blockedRegistries=[RELEASE])
    (finding,) = diagnose(cluster, Options()).findings
    assert (finding.rule, "the OS image" in finding.summary) == ("registry_policy_blocks_release", True)
    assert parse_policy(files_of(cluster)[POLICY_JSON].text).default == REJECT
    assert rules_of(with_sources("4.14.9", MIRRORED, blockedRegistries=[RELEASE, "docker.io"])) == {}


def test_two_blocks_of_the_mirrored_release_are_refused():
    cluster = with_sources("4.14.9", MIRRORED, blockedRegistries=["quay.io", RELEASE])
    assert (rules_of(cluster), bool(generator_error(cluster))) == ({"registry_entry_invalid": "warning"}, True)
    assert "by hand" in repair_of(cluster).holds[0].reason


def test_a_mirror_for_tags_does_not_serve_the_release_image():
    rules = [{"source": "quay.io", "mirrors": ["mirror.example.com"]}]
    by_tag = {**MIRRORED, "kind": kinds.TAG_MIRROR_SET.name, "spec": {"imageTagMirrors": rules}}
    assert "registry_policy_blocks_release" in rules_of(with_sources("4.14.9", by_tag, blockedRegistries=["quay.io"]))
