"""Preflight without manifests: will the MCO get through an upgrade?"""

from dataclasses import replace

import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from plugins.module_utils._subjects.preflight.verdicts import judge_upgrade
from tests.unit.builders import condition, obj, pool
from tests.unit.diagnosis.clusters import MASTER, cluster
from tests.unit.mco.render.clusters import edited, settled
from tests.unit.product import diagnose
from tests.unit.subjects.preflight.verdicts import alarms, registries


def upgrade_alarms(cluster):
    return alarms(judge_upgrade(cluster, diagnose(cluster, Options()), Options()))


def budget(healthy, needed, expected):
    status = {"currentHealthy": healthy, "desiredHealthy": needed, "expectedPods": expected}
    return obj(
        kinds.DISRUPTION_BUDGET,
        "db",
        status={**status, "disruptionsAllowed": max(0, healthy - needed)},
        namespace="app",
    )


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        (budget(3, 2, 3), set()),
        (budget(0, 1, 0), set()),
        (budget(1, 1, 1), {"node_drain_blocked"}),
        (budget(2, 2, 3), {"node_drain_blocked"}),
        (registries(allowedRegistries=["quay.io"], blockedRegistries=["docker.io"]), {"registry_sources_conflict"}),
        (
            obj(kinds.CLUSTER_OPERATOR, "machine-config", status={"conditions": [condition("Upgradeable", "False")]}),
            {"operator_degraded"},
        ),
    ],
)
def test_readiness_to_upgrade(extra, expected):
    assert upgrade_alarms(settled().changed([extra])) == expected


def test_a_paused_pool_would_hold_up_an_upgrade():
    cluster = settled()
    assert upgrade_alarms(cluster.changed([edited(cluster.pools["infra"], paused=True)])) == {"pool_paused"}


def test_readiness_says_when_the_budgets_were_not_collected():
    whole = settled()
    partial = replace(whole, complete=whole.complete - {kinds.DISRUPTION_BUDGET})
    skipped = [
        dict(judge_upgrade(each, diagnose(each, Options()), Options()).diagnosis.skipped) for each in (whole, partial)
    ]
    assert ["node_drain_blocked" in each for each in skipped] == [False, True]


@pytest.mark.parametrize(("most", "at_risk"), [(1, False), (2, True)])
def test_an_upgrade_that_would_cost_the_quorum_is_not_ready(most, at_risk):
    found = upgrade_alarms(cluster(pool("master", MASTER, maxUnavailable=most)))
    assert ("control_plane_quorum_at_risk" in found) is at_risk
