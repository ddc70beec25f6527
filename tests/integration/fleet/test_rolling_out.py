"""rollout on a fleet, and as an AWX workflow with an approval between the canary and the rest."""

import json

import pytest

from tests.integration.fleet.fleets import column, member, run
from tests.integration.fleet.test_repairing import job
from tests.integration.nodes.operate import rebooted
from tests.integration.rollout.changes import DEADLY, MOTD
from unstick_mco_lab import rbac

pytestmark = pytest.mark.thorough


@pytest.fixture
def labs(lab, second_lab):
    return [each.load("healthy", "4.20", {"master": 0, "worker": 2}) for each in (lab, second_lab)]


def hosts_of(labs):
    ways = {"mco_max_reboots": 2, "mco_soak": 0, "mco_recheck_after": 1}
    return {
        name: member(lab, rbac.REPAIR_NODES, mco_ssh_config=str(lab.machines.ssh_config), **ways)
        for name, lab in zip(("later", "canary"), labs)
    }


def test_a_bad_change_costs_the_fleet_one_node(labs, tmp_path):
    variables = {"mco_manifests": [DEADLY], "mco_canaries": "canary", "mco_stuck_after": 3}
    finished, clusters = run("rollout", tmp_path, hosts_of(labs), "-e", json.dumps(variables))
    assert (finished.returncode, column(clusters, "outcome")) == (2, {"canary": "failed", "later": "not started"})
    assert (labs[0].writes(), rebooted(labs[1]), clusters["canary"]["status"]) == ([], {"worker-0": 2}, "healthy")


def test_a_canary_cluster_that_cannot_take_the_change_stops_all(labs, tmp_path):
    hosts = hosts_of(labs)
    hosts["canary"]["mco_max_reboots"] = 0
    variables = {"mco_manifests": [MOTD], "mco_canaries": "canary"}
    finished, _clusters = run("rollout", tmp_path, hosts, "-e", json.dumps(variables))
    assert "the canary canary cannot take the change" in finished.stdout
    assert (finished.returncode, labs[0].writes(), labs[1].writes()) == (2, [], [])


def test_a_workflow_of_canary_approval_and_the_rest(labs, tmp_path):
    hosts, survey = hosts_of(labs), {"mco_manifests": [MOTD], "mco_canaries": "canary"}
    succeeded, artifacts, output = job("rollout", tmp_path, hosts, mco_canary_only=True, **survey)
    assert (succeeded, rebooted(labs[0]), rebooted(labs[1])) == (True, {}, {"worker-0": 1}), output
    succeeded, results, output = job("rollout", tmp_path, hosts, **survey, **artifacts)
    assert succeeded and [summary["rollout"]["state"] for summary in results.values()] == ["done", "done"], output
    assert rebooted(labs[0]) == rebooted(labs[1]) == {"worker-0": 1, "worker-1": 1}
