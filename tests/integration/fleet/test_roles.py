"""The roles in whole plays: stages, tags, hooks, role variables and results."""

import base64
import json
import shlex

import pytest

from tests.integration.calls import playbook
from tests.integration.fleet.fleets import SMALL, column, inventory, member, summaries
from unstick_mco_lab import rbac
from unstick_mco_lab.kinds import MCO_NAMESPACE

thorough = pytest.mark.thorough


@pytest.fixture
def due(lab):
    """The lab, with one repair that needs no consent."""
    return lab.load("stale_daemon_proxy", "4.6", nodes=SMALL)


def hooks(folder, before=(), after=()):
    """Variables for two hooks that say when they run, and what result they see."""
    # A user's file must never stand in for the role's of the same name.
    for stage_file in ("stages", "diagnose", "repair", "verify", "report", "call", "module"):
        (folder / f"{stage_file}.yml").write_text("- hosts: all\n  tasks: []\n")
    for name, tasks in (("before", before), ("after", after)):
        seen = "{{ inventory_hostname }} {{ lookup('vars', role_name ~ '_result').status }}"
        (folder / f"{name}.yml").write_text(json.dumps([{"debug": {"msg": f"HOOK {name} {seen}"}}, *tasks]))
    return {"mco_before_repair": "before.yml", "mco_after_repair": "after.yml"}


def hooks_run(finished):
    return [line.split("HOOK ")[1].rstrip('"') for line in finished.stdout.splitlines() if '"msg": "HOOK ' in line]


def lines(finished, label):
    return [line for line in finished.stdout.splitlines() if line.startswith(f"{label} ")]


def play_roles(folder, *uses, arguments=(), **variables):
    """Runs each (role, variables) in turn, whether or not it fails. Returns the process and each role's result."""
    tasks = [
        {
            "block": [{"include_role": {"name": f"unstick.mco.{role}"}, "vars": own}],
            "rescue": [{"set_fact": {"rescued": True}}],
            "always": [{"set_fact": {"results": f"{{{{ results | default([]) + [{role}_result] }}}}"}}],
        }
        for role, own in uses
    ]
    tasks.append({"debug": {"msg": "RESULTS {{ results | to_json | b64encode }} "}})
    (folder / "site.yml").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    finished = playbook("site.yml", "-e", json.dumps(variables), *arguments, cwd=folder)
    shown, _, results = finished.stdout.partition('"RESULTS ')
    print(shown)
    assert results
    return finished, json.loads(base64.b64decode(results.split()[0]))


def remediate(folder, lab, *arguments, **variables):
    given = json.dumps({**member(lab), **variables})
    finished = playbook("unstick.mco.remediate", "-e", given, *arguments, cwd=folder)
    print(finished.stdout)
    return finished


def test_hooks_run_round_a_repair_that_is_due_and_each_role_leaves_its_result(due, tmp_path):
    blanks = {"remediate_max_reboots": "", "remediate_allow_control_plane": " ", "remediate_timeout": "90"}
    finished, (checked, misspelt, limited, repaired, again) = play_roles(
        tmp_path,
        ("health_check", {"health_check_fail_on": "warning", "health_check_pools": "worker,master"}),
        ("remediate", {"remediate_olny": "pool_paused"}),
        ("remediate", {"remediate_only": "pool_paused"}),
        ("remediate", blanks),
        ("clean_daemon_env", {}),
        **member(due),
        **hooks(tmp_path),
    )

    assert (checked["failed"], checked["report"]["findings"][0]["rule"]) == (True, "daemon_proxy_stale")
    assert max(len(line) for line in lines(finished, "fatal:")) < 600
    assert {"mco_pools=worker,master", "mco_before_repair=before.yml"} <= set(lines(finished, "NEXT")[0].split())
    assert misspelt["failed"] and "did you mean remediate_only?" in misspelt["msg"]
    assert (limited["changed"], limited["status"]) == (False, "at_risk")
    assert (repaired["changed"], repaired["status"], bool(repaired["run_id"])) == (True, "healthy", True)
    assert (again["changed"], again["failed"], again["status"]) == (False, False, "healthy")
    assert hooks_run(finished) == ["before localhost at_risk", "after localhost healthy"]
    assert len(lines(finished, "SERVER")) == 4


@pytest.mark.parametrize(
    "tags",
    [
        "--tags=diagnose",
        *(pytest.param(tags, marks=thorough) for tags in ("--skip-tags=repair", "--tags=verify", "--tags=report")),
    ],
)
def test_without_the_repair_stage_every_cluster_is_judged_and_none_is_written_to(tags, due, dead, tmp_path):
    hosts = inventory(tmp_path, {"dead": dead, "due": member(due, mco_fail_on="warning", **hooks(tmp_path))})
    finished = playbook("unstick.mco.remediate", "-i", hosts, tags, cwd=tmp_path)
    assert (finished.returncode, due.writes(), hooks_run(finished)) == (2, [], []), finished.stdout
    assert ("due is at_risk" in finished.stdout, len(lines(finished, "NEXT"))) == (True, 1), finished.stdout


@thorough
def test_tags_that_select_the_repair_bring_the_diagnosis_and_others_bring_nothing(due, tmp_path):
    variables = hooks(tmp_path)
    assert (remediate(tmp_path, due, "--tags=other", **variables).returncode, due.requests()) == (0, [])
    for skipped in ("diagnose", "diagnose,repair", "always"):
        refused = remediate(tmp_path, due, f"--skip-tags={skipped}", **variables)
        assert (refused.returncode, "needs the stage diagnose" in refused.stdout, due.writes()) == (2, True, [])
    finished = remediate(tmp_path, due, "--tags=repair", **variables)
    assert (finished.returncode, len(hooks_run(finished)), bool(due.writes())) == (0, 2, True)


@thorough
@pytest.mark.parametrize("tag", ["mco", "always"])
def test_a_tag_on_the_whole_role_selects_every_stage(tag, due, tmp_path):
    role = {"role": "unstick.mco.clean_daemon_env", "tags": [tag], **member(due), **hooks(tmp_path)}
    (tmp_path / "site.yml").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "roles": [role]}]))
    finished = playbook(tmp_path / "site.yml", "--tags=mco")
    assert hooks_run(finished) == ["before localhost at_risk", "after localhost healthy"], finished.stdout
    assert (finished.returncode, "stage verify" in finished.stdout) == (0, True)


@thorough
def test_no_hook_runs_where_nothing_would_be_written(due, tmp_path):
    variables = hooks(tmp_path)
    for arguments, more, code in (
        (["--check"], {}, 0),
        ([], {"remediate_triage": True}, 0),
        ([], {"remediate_allow_repairs": "no"}, 0),
        ([], {"mco_approved_plan": "plan-0"}, 2),
        ([], {"remediate_after_repair": "absent.yml"}, 2),
    ):
        finished = remediate(tmp_path, due, *arguments, **variables, **more)
        assert (finished.returncode, hooks_run(finished), due.writes()) == (code, [], [])
        assert len(lines(finished, "SERVER")) <= 1


@thorough
def test_the_after_hook_runs_when_the_repair_failed(due, tmp_path):
    finished, (result,) = play_roles(tmp_path, ("remediate", {}), **member(due, rbac.DIAGNOSE), **hooks(tmp_path))
    assert hooks_run(finished) == ["before localhost at_risk", "after localhost at_risk"]
    assert result["failed"] and "this user may not" in result["report"]["run"]["error"]


@thorough
@pytest.mark.parametrize(("failing", "written"), [("before", False), ("after", True)])
def test_a_failing_hook_fails_its_cluster_and_halts_the_waves(failing, written, due, second_lab, dead, tmp_path):
    """The first wave has a host that does not fail, or Ansible itself would end the play."""
    second_lab.load("stale_daemon_proxy", "4.6", nodes=SMALL)
    variables = hooks(tmp_path, **{failing: [{"fail": {}}]})
    hosts = {"bad": member(due), "idle": {**dead, "mco_fail_on": "never"}, "later": member(second_lab)}
    play = {"hosts": "all", "gather_facts": False, "vars": {**variables, "remediate_report_dir": "out"}}
    triage = {"import_role": {"name": "unstick.mco.remediate", "tasks_from": "triage"}}
    plays = [{**play, "tasks": [triage]}, {**play, "serial": 2, "roles": ["unstick.mco.remediate"]}]
    (tmp_path / "site.yml").write_text(json.dumps(plays))

    finished = playbook("site.yml", "-i", inventory(tmp_path, hosts), cwd=tmp_path)

    assert (finished.returncode, "not started, since bad failed" in finished.stdout) == (2, True), finished.stdout
    assert column(summaries(tmp_path / "out"), "outcome") == {"bad": "failed", "idle": "", "later": "not started"}
    assert (bool(due.writes()), second_lab.writes()) == (written, [])
    assert [line.split()[:2] for line in hooks_run(finished)] == [["before", "bad"], ["after", "bad"]]


@thorough
def test_the_verification_finds_a_fault_that_the_after_hook_brought_back(due, tmp_path):
    daemons = due.api.get("DaemonSet", "machine-config-daemon", MCO_NAMESPACE)
    path = f"/apis/apps/v1/namespaces/{MCO_NAMESPACE}/daemonsets/machine-config-daemon"
    headers = {
        "Authorization": f"Bearer {due.plane.tokens['operator']}",
        "Content-Type": "application/merge-patch+json",
    }
    request = {"url": due.plane.server + path, "method": "PATCH", "headers": headers, "use_proxy": False}
    request |= {"ca_path": str(due.plane.ca_file), "body": {"spec": daemons["spec"]}, "body_format": "json"}
    variables = {**member(due), **hooks(tmp_path, after=[{"uri": request}]), "mco_report_dir": "out"}

    _, (result,) = play_roles(tmp_path, ("remediate", {"remediate_fail_on": "warning"}), **variables)

    assert (result["failed"], result["changed"], result["status"]) == (True, True, "at_risk")
    report = json.loads((tmp_path / "out" / "localhost.json").read_text())
    assert (report["status"], report["run"]["id"]) == ("at_risk", result["run_id"])


@thorough
def test_next_releases_a_repair_that_the_inventorys_role_variable_holds_and_keeps_its_limits(lab, tmp_path):
    lab.load("unexpanded_registry_entry", "4.6", nodes={"master": 3, "worker": 1})
    pinned = {"remediate_max_reboots": 0, "remediate_only": "registry_entry_invalid", "remediate_ignore": "pool_paused"}
    hosts = inventory(tmp_path, {"prod": member(lab, **pinned)})
    typed = "health_check_ignore=node_left_cordoned remediate_stuck_after=900"
    checked = playbook("unstick.mco.health_check", "-i", hosts, "-e", typed, cwd=tmp_path)

    (command,) = [shlex.split(line)[2:] for line in lines(checked, "NEXT")]

    assert {"remediate_ignore=", "mco_ignore=node_left_cordoned", "mco_stuck_after=900"} <= set(command)
    assert not any("only" in word for word in command)
    pasted = playbook(*command, cwd=tmp_path)
    assert (pasted.returncode, "HEALTHY" in pasted.stdout) == (0, True), pasted.stdout


@thorough
def test_a_refused_value_stays_secret_and_a_clusters_text_stays_text(due, tmp_path):
    planted = "http://{{ 6 * 7 }}{% bad"
    daemons = due.api.get("DaemonSet", "machine-config-daemon", MCO_NAMESPACE)
    for variable in daemons["spec"]["template"]["spec"]["containers"][0]["env"]:
        variable.update({"value": planted} if variable["name"] == "HTTP_PROXY" else {})
    due.api.update(daemons)
    due.settle()
    secret = {"undo_api_key": "token-hunter2", "undo_max_reboots": "many", "undo_proxy_headers": "me:hunter2"}

    finished, (refused, checked, previewed) = play_roles(
        tmp_path,
        ("undo", secret),
        ("health_check", {"health_check_fail_on": "warning"}),
        ("remediate", {"remediate_triage": True}),
        arguments=["-v"],
        **member(due),
    )

    assert refused["failed"] and "max_reboots" in refused["msg"] and "hunter2" not in finished.stdout
    assert planted in json.dumps(checked["report"]) and planted in json.dumps(previewed["report"])
