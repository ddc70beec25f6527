"""remediate on a fleet: twins, opt-outs, the stop at a failure, and an AWX workflow."""

import json

import ansible_runner
import pytest

from plugins.module_utils._operations.preflight import PREFLIGHT
from plugins.module_utils._operations.repairing import REMEDIATE
from tests.integration.calls import CONSENT, ansible_environment, call, operation_of
from tests.integration.fleet.fleets import SMALL, awx_credential, column, inventory, member, run, summaries
from tests.schemas import valid
from tests.shared_data import ROOT
from unstick_mco_lab import manifests, rbac
from unstick_mco_lab.kinds import KINDS, MCO_NAMESPACE


@pytest.fixture
def labs(lab, second_lab):
    """Two clusters with one repair due on each."""
    return [each.load("stale_daemon_proxy", "4.6", nodes=SMALL) for each in (lab, second_lab)]


def job(name, folder, hosts=None, limit=None, environment=None, **variables):
    """Runs a wrapper playbook as AWX does. Returns whether it succeeded, its artifacts and its output."""
    private = folder / f"job-{len(list(folder.glob('job-*')))}"
    private.mkdir()
    finished = ansible_runner.run(
        private_data_dir=str(private),
        project_dir=str(ROOT / "examples" / "awx"),
        playbook=f"{name}.yml",
        inventory=hosts and str(inventory(private, hosts)),
        limit=limit,
        extravars=variables,
        envvars=ansible_environment(**(environment or {})),
    )
    events = list(finished.events)
    (stats,) = [event["event_data"] for event in events if event["event"] == "playbook_on_stats"]
    return finished.status == "successful", stats["artifact_data"], "\n".join(event["stdout"] for event in events)


def test_two_hosts_that_are_one_cluster_stop_every_write(labs, tmp_path):
    hosts = {"other": member(labs[1]), "one": member(labs[0]), "same": member(labs[0], mco_allow_repairs=False)}
    finished, clusters = run("remediate", tmp_path, hosts)
    assert finished.returncode == 2
    assert "one and same are one cluster" in finished.stdout
    assert (labs[0].writes(), labs[1].writes(), clusters["other"]["outcome"]) == ([], [], "not started")


def test_a_failed_canary_stops_the_waves(labs, tmp_path):
    canary = "default/api-canary:6443/me"
    hosts = {"later": member(labs[0]), canary: member(labs[1], rbac.DIAGNOSE)}
    finished, clusters = run("remediate", tmp_path, hosts, "-e", f"mco_canaries={canary}")
    assert (finished.returncode, column(clusters, "outcome")) == (2, {canary: "failed", "later": "not started"})
    assert "this user may not" in clusters[canary]["run"]["error"]
    assert labs[0].writes() == labs[1].writes() == []


@pytest.mark.thorough
def test_a_canary_whose_rollout_is_unfinished_stops_the_waves(lab, second_lab, tmp_path):
    lab.load("both_registry_lists", "4.6", nodes={"master": 3, "worker": 1})
    second_lab.load("stale_daemon_proxy", "4.6", nodes=SMALL)
    canary = member(lab, mco_registry_keep="blocked", mco_max_reboots=4, mco_allow_control_plane=True, mco_timeout=0)
    lab.machines["worker-0"].faults.stays_off = True
    finished, clusters = run("remediate", tmp_path, {"canary": canary, "later": member(second_lab)})
    assert column(clusters, "outcome") == {"canary": "rolling out", "later": "not started"}
    assert "not started, since the rollout on canary has not finished" in finished.stdout
    assert (finished.returncode, second_lab.writes()) == (2, [])


@pytest.mark.thorough
def test_a_preview_and_a_fleet_with_nothing_due_write_nothing(labs, tmp_path):
    hosts = {"one": member(labs[0]), "out": member(labs[1], mco_allow_repairs="no")}
    finished, clusters = run("remediate", tmp_path, hosts, "--check")
    assert (finished.returncode, [len(cluster["run"]["repairs"]) for cluster in clusters.values()]) == (0, [1, 0])
    finished, clusters = run("remediate", tmp_path, hosts, "-e", "mco_ignore=daemon_proxy_stale")
    assert (finished.returncode, column(clusters, "status")) == (0, dict.fromkeys(hosts, "healthy"))
    assert labs[0].writes() == labs[1].writes() == []


@pytest.mark.thorough
def test_dead_and_unapproved_clusters_fail_the_run_but_hold_up_no_other(labs, dead, tmp_path):
    hosts = {"dead": dead, "unapproved": member(labs[0]), "approved": member(labs[1])}
    approval = {"mco_approved_plan": {"approved": call(REMEDIATE, labs[1], True)["report"]["plan"]["digest"]}}
    finished, clusters = run("remediate", tmp_path, hosts, "-e", json.dumps(approval))
    assert column(clusters, "outcome") == {"dead": "", "unapproved": "", "approved": "repaired"}
    assert "approval was not given for unapproved" in clusters["unapproved"]["run"]["error"]
    assert (finished.returncode, labs[0].writes()) == (2, [])


def test_a_workflow_of_sliced_check_page_approval_and_repair(labs, dead, tmp_path):
    planted = "http://{{ lookup('pipe', 'exit 1') }}{% bad"
    daemons = labs[0].api.get("DaemonSet", "machine-config-daemon", MCO_NAMESPACE)
    for variable in daemons["spec"]["template"]["spec"]["containers"][0]["env"]:
        variable.update({"value": planted} if variable["name"] == "HTTP_PROXY" else {})
    labs[0].api.update(daemons)
    labs[0].settle()
    hosts = {"dead": dead, "prod-1": member(labs[0]), "prod.1": member(labs[1])}
    survey = {"mco_max_reboots": "0", "mco_allow_control_plane": "no", "mco_only": "", "mco_canaries": " "}
    survey |= {"mco_wave_size": "2", "mco_registry_keep": "", "mco_report_dir": str(tmp_path / "out")}

    slices = [job("health_check", tmp_path, hosts, limit, **survey) for limit in ("dead,prod-1", "prod.1")]
    artifacts = {**slices[0][1], **slices[1][1]}
    assert [succeeded for succeeded, *rest in slices] == [False, True]
    assert sorted(valid(summary)["cluster"] for summary in artifacts.values()) == sorted(hosts)
    assert "{ { lookup('pipe'" in json.dumps(artifacts) and "{% bad" not in json.dumps(artifacts)

    assert job("fleet_report", tmp_path, {**hosts, "lost": dead}, **survey, **artifacts)[0]
    statuses = column(summaries(tmp_path / "out"), "status")
    assert statuses == {"dead": "unknown", "lost": "unknown", "prod-1": "at_risk", "prod.1": "at_risk"}

    # Meanwhile one cluster only beats its heart, and the other's plan changes.
    labs[0].api.patch("Node", "worker-0", {"metadata": {"annotations": {"heartbeat": "1"}}})
    daemons = labs[1].api.get("DaemonSet", "machine-config-daemon", MCO_NAMESPACE)
    daemons["spec"]["template"]["spec"]["containers"][0]["env"].append({"name": "NO_PROXY", "value": "later"})
    labs[1].api.update(daemons)
    labs[1].settle()
    succeeded, results, output = job("remediate", tmp_path, hosts, **survey, **artifacts)

    outcomes = {summary["cluster"]: valid(summary)["outcome"] for summary in results.values()}
    assert (succeeded, outcomes) == (False, {"dead": "", "prod-1": "repaired", "prod.1": "failed"})
    assert "the plan has changed" in output
    assert labs[1].writes() == [] and set(results).isdisjoint(artifacts)


@pytest.mark.thorough
def test_the_bearer_token_credential_works_as_it_is_and_no_artifacts_are_no_approval(lab, tmp_path):
    lab.load("stale_daemon_proxy", "4.6", nodes=SMALL)
    credential = awx_credential(lab, rbac.REPAIR_API)
    artifacts = job("health_check", tmp_path, environment=credential)[1]
    assert (list(artifacts), artifacts["mco_check_localhost"]["status"]) == (["mco_check_localhost"], "at_risk")

    for given, refusal in (
        ({}, "no health check"),
        ({"mco_check_other": artifacts["mco_check_localhost"]}, "not given"),
    ):
        succeeded, results, output = job("remediate", tmp_path, environment=credential, **given)
        assert (succeeded, refusal in output, lab.writes()) == (False, True, [])


def test_no_module_writes_to_a_cluster_that_opted_out(lab):
    lab.load("stale_daemon_proxy", "4.6", nodes=SMALL)
    repairing = [name for name, tier in rbac.documented_tiers().items() if tier != rbac.DIAGNOSE]
    operations = [operation_of(name) for name in repairing if not name.endswith("_info")]
    assert not any(call(operation, lab, allow_repairs=False)["changed"] for operation in operations)
    result = call(REMEDIATE, lab, allow_repairs=False, approved_plan={"another": "plan-0"})
    assert "opted out" in result["report"]["plan"]["repairs"][0]["holds"][0]["reason"]
    assert (result.get("failed"), lab.writes()) == (None, [])


def test_each_write_leaves_an_event_with_the_run_id_and_the_reports_fit_their_schema(lab):
    lab.load("three_kubelet_configs", "4.6", nodes={"master": 3, "worker": 1})
    change = call(PREFLIGHT, lab, manifests=[manifests.pool("new")], deletions=[lab.api.list("KubeletConfig")[0]])
    assert valid(change["report"])["impact"]

    run_id = valid(call(REMEDIATE, lab, **CONSENT)["report"])["run"]["id"]

    events = lab.api.list("Event", selector=f"unstick.mco/run={run_id}")
    noted = [(KINDS[event["involvedObject"]["kind"]].plural, event["involvedObject"]["name"]) for event in events]
    writes = [write for write in lab.writes() if write.resource not in ("events", "leases", "secrets")]
    written = [(write.resource, write.name) for write in writes if write.code < 300]
    assert len(set(written)) > 2 and sorted(noted) == sorted(written)
    assert all(run_id in event["message"] for event in events)
