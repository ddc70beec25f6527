import shlex

import pytest

from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.objects import Ref
from plugins.module_utils._mco.snapshot import CONTROLLER
from tests.unit.builders import machine_config, node, obj, pool
from tests.unit.diagnosis.clusters import (
    FATAL,
    HOURS,
    MASTER,
    NEW,
    OLD,
    alarms,
    app_pod,
    budget,
    degraded,
    draining,
    installing,
    judge,
    not_found,
    only,
    rolling,
    tainted,
    working,
)

AGAINST = f"unexpected on-disk state validating against {OLD}"
DROPIN = "/etc/systemd/system/pivot.service.d/10-mco-default-env.conf"


def test_nodes_with_one_cause_share_a_finding():
    reasons = {"w0": "/etc/a", "w1": "/etc/b", "w2": "/etc/a"}
    diagnosis = judge(*(degraded(f'content mismatch for file "{path}"', name) for name, path in reasons.items()))
    assert {finding.id: finding.names("Node") for finding in diagnosis.findings} == {
        "node_config_drift:/etc/a": ["w0", "w2"],
        "node_config_drift:/etc/b": ["w1"],
    }


@pytest.mark.parametrize(("contents", "is_bug"), [("", True), ("[Unit]\n", False), ({"_REDACTED": "x"}, False)])
def test_the_mco_bug_is_named_only_for_a_dropin_that_should_be_empty(contents, is_bug):
    unit = {"name": "pivot.service", "dropins": [{"name": "10-mco-default-env.conf", "contents": contents}]}
    diagnosis = judge(machine_config(OLD, units=[unit]), degraded(f'{AGAINST}: content mismatch for file "{DROPIN}"'))
    finding = only(diagnosis, "node_config_drift")
    assert DROPIN in finding.summary
    assert ("MCO bug" in finding.summary) == is_bug


def test_an_edit_that_keeps_crio_alive_must_not_be_restored():
    reason = f'unexpected on-disk state validating against {NEW}: content mismatch for file "{next(iter(FATAL))}"'
    finding = only(judge(machine_config(NEW, files=FATAL), degraded(reason, desired=NEW)), "node_config_drift")
    assert finding.bad_configs == (NEW,)
    assert "restore" in finding.do_not


def test_the_log_completes_an_old_reason_but_is_no_finding_by_itself():
    logs = {"w0": ["E1 daemon.go:1] expected target osImageURL q/os@sha256:abc", f"Marking Degraded due to: {AGAINST}"]}
    assert alarms(judge(degraded(AGAINST), logs=logs)) == ["node_os_mismatch:abc"]
    assert alarms(judge(degraded(AGAINST))) == ["node_config_drift:validation"]
    assert alarms(judge(logs=logs)) == []


@pytest.mark.parametrize(("version", "warns"), [("4.7.11", True), ("4.20.2", False)])
def test_the_force_file_cannot_mend_an_os_mismatch_on_old_releases(version, warns):
    diagnosis = judge(degraded(f'{AGAINST}: expected target osImageURL "q/a:1", have "q/a:2"'), version=version)
    assert ("force file" in only(diagnosis, "node_os_mismatch").do_not) == warns


def test_a_pull_failure_names_its_cause_and_hides_the_password():
    finding = only(judge(degraded("podman pull: proxyconnect http://u:hunter2@p:1")), "node_image_pull_failed")
    assert finding.key == "proxy"
    assert "hunter2" not in repr(finding)


def test_an_os_update_keeps_its_id_when_the_retry_words_it_differently():
    ids = [alarms(judge(degraded(f"error running rpm-ostree rebase: {why}"))) for why in ("exit 127", "refs are equal")]
    assert ids == [[f"node_os_update_failed:{OLD}"]] * 2


def test_a_missing_config_is_a_warning_until_a_node_needs_it():
    paused = rolling(paused=True)
    assert only(judge(paused, without=[OLD]), "rendered_config_missing").severity == "warning"
    finding = only(judge(paused, degraded(not_found(OLD)), without=[OLD]), "rendered_config_missing")
    assert (finding.severity, finding.objects[0].name, finding.names("Node")) == ("critical", OLD, ["w0", "w1", "w2"])


def test_the_daemons_word_is_enough_where_configs_were_not_collected():
    diagnosis = judge(degraded(not_found("rendered-worker-0")), complete=[kinds.POOL, kinds.NODE])
    assert alarms(diagnosis) == ["rendered_config_missing:rendered-worker-0"]


@pytest.mark.parametrize("target", [MASTER, ""])
def test_at_install_time_a_missing_config_is_a_bootstrap_mismatch(target):
    first = "rendered-master-0"
    masters = [node(f"m{number}", "master", first, state="Degraded", reason=not_found(first)) for number in range(3)]
    diagnosis = judge(installing(target), *masters)
    assert alarms(diagnosis)[0] == f"bootstrap_config_mismatch:{first}"
    assert not diagnosis.of("rendered_config_missing", "node_degraded")


def test_a_blocked_drain_names_the_budget_and_the_pod():
    diagnosis = judge(rolling(), tainted(draining(), HOURS), app_pod(), budget())
    finding = only(diagnosis, "node_drain_blocked")
    assert finding.objects[:2] == (Ref("PodDisruptionBudget", "db", "shop"), Ref("Pod", "db-0", "shop"))
    assert only(diagnosis, "pool_blocked").caused_by == (finding.id,)


def test_without_pods_a_blocked_drain_takes_their_names_from_the_log():
    logs = {CONTROLLER: ['error when evicting pods/"db-0" -n "shop" (will retry after 5s): Cannot evict pod']}
    finding = only(judge(rolling(), draining(), logs=logs), "node_drain_blocked")
    assert "shop/db-0" in finding.evidence[0]


def test_on_old_releases_a_node_that_has_rebooted_is_past_its_drain():
    assert judge(rolling(), tainted(working(), HOURS), version="4.6.40").of("node_drain_blocked")
    rebooted = judge(rolling(), tainted(working(age=HOURS - 600), HOURS), version="4.6.40")
    assert alarms(rebooted) == ["node_degraded:stalled", "pool_blocked:worker"]


def with_user(config, name):
    config["spec"]["config"]["passwd"] = {"users": [{"name": name, "sshAuthorizedKeys": ["key"]}]}
    return config


@pytest.mark.parametrize(("state", "severity"), [("Unreconcilable", "critical"), ("Done", "warning")])
def test_an_unreconcilable_change_is_traced_to_its_source(state, severity):
    configs = [with_user(machine_config(NEW), "ada"), with_user(machine_config("50-user", "worker"), "ada")]
    refusing = degraded("can't reconcile config", desired=NEW, state=state)
    diagnosis = judge(rolling(age=9), *configs, machine_config("51-other", "worker"), refusing, version="4.6.40")
    finding = only(diagnosis, "node_unreconcilable")
    assert (finding.key, finding.severity, finding.bad_configs) == ("50-user", severity, (NEW,))


def test_without_contents_a_new_source_is_only_a_lead():
    worker = pool("worker", NEW, OLD, sources=["00-worker", "50-new"])
    worker["status"]["configuration"]["source"] = [{"name": "00-worker"}]
    refusing = degraded("", desired=NEW, state="Unreconcilable")
    finding = only(judge(worker, refusing, without=[NEW], complete=[kinds.POOL, kinds.NODE]), "node_unreconcilable")
    assert finding.objects[0].name == "50-new"
    assert "only a lead" in finding.advice


def test_an_unreconcilable_removal_is_traced_to_the_selector():
    refusing = degraded("", desired=NEW, state="Unreconcilable")
    diagnosis = judge(rolling(), machine_config(OLD, fips=True), refusing, version="4.6.40")
    assert "machineConfigSelector of MachineConfigPool/worker" in only(diagnosis, "node_unreconcilable").summary


def test_nodes_on_a_fatal_config_are_found_at_once():
    bad = "rendered-master-2"
    master = node("m0", "master", MASTER, bad, "Working", ready=False, cordoned=True, age=5)
    configs = [machine_config(name, files=FATAL) for name in (NEW, bad)]
    diagnosis = judge(*configs, master, working(ready=False, age=5), version="4.6.40")
    finding = only(diagnosis, "node_down_in_update")
    assert finding.impact == "m0 and w0 are NotReady; 2 of 3 control-plane nodes are left"
    assert finding.do_not == "reboot or uncordon them, or touch another control-plane node"
    assert (finding.bad_configs, finding.caused_by) == ((bad, NEW), ())
    assert {stranded.caused_by for stranded in diagnosis.of("node_stranded")} == {(finding.id,)}


def test_without_the_configs_the_image_shows_that_the_target_is_fatal():
    image = obj(kinds.IMAGE, "cluster", {"registrySources": {"insecureRegistries": [""]}})
    collected = {"without": [NEW], "complete": [kinds.POOL, kinds.NODE, kinds.IMAGE], "version": "4.6.40"}
    finding = only(judge(image, rolling(), working(ready=False, age=5), **collected), "node_down_in_update")
    assert finding.caused_by == ("registry_entry_invalid:cluster",)


def test_a_config_is_suspect_only_while_no_node_has_come_up_on_it():
    dead = working(ready=False, age=HOURS)
    assert only(judge(rolling(), dead), "node_down_in_update").bad_configs == (NEW,)
    assert only(judge(rolling(), dead, node("w1", "worker", NEW)), "node_down_in_update").bad_configs == ()


@pytest.mark.parametrize(
    ("cordoned", "slots", "version", "stranded"),
    [(True, 1, "4.6.40", True), (True, 2, "4.6.40", False), (True, 2, "4.20.2", True), (False, 1, "4.20.2", False)],
)
def test_a_node_is_stranded_only_where_the_controller_will_not_retarget_it(cordoned, slots, version, stranded):
    failing = degraded("odd", desired=NEW, cordoned=cordoned)
    diagnosis = judge(pool("worker", OLD, maxUnavailable=slots), failing, version=version)
    assert only(diagnosis, "node_degraded").caused_by == ((f"node_stranded:{NEW}",) if stranded else ())


@pytest.mark.parametrize(
    ("request_", "applied", "key"),
    [
        ("", "", "unrecorded"),
        ("uncordon-a", "uncordon-a", "outside"),
        ("drain-a", "drain-a", "drained"),
        ("drain-a", "uncordon-a", "drain-pending"),
        ("uncordon-a", "drain-a", "uncordon-pending"),
    ],
)
def test_who_holds_a_cordon(request_, applied, key):
    cordoned = node("w0", "worker", OLD, cordoned=True, desiredDrain=request_, lastAppliedDrain=applied)
    assert alarms(judge(cordoned)) == [f"node_left_cordoned:{key}"]


def test_an_unknown_reason_surfaces_and_is_shared_across_nodes():
    diagnosis = judge(
        *(degraded(f"the flux capacitor of {name} failed at 10.0.0.{name[1]}", name) for name in ("w0", "w1"))
    )
    finding = only(diagnosis, "node_degraded")
    assert "flux capacitor" in finding.summary
    assert finding.names("Node") == ["w0", "w1"]


def test_a_file_that_cannot_be_written_is_traced_to_its_source():
    source = machine_config("50-file", "worker", files={"/home/core/test/a": "x"})
    failing = degraded('failed to create directory "/home/core/test": not a directory', desired=NEW)
    finding = only(judge(rolling(), source, failing), "node_degraded")
    assert (finding.objects[0].name, finding.bad_configs) == ("50-file", (NEW,))


@pytest.mark.parametrize(
    ("odd", "key"),
    [(node("w0", "worker", OLD, ready=False), "unavailable"), (node("w0", "worker", "", state=""), "uninitialized")],
)
def test_a_node_that_is_out_of_order_outside_an_update_is_a_warning(odd, key):
    diagnosis = judge(odd)
    assert (diagnosis.status, alarms(diagnosis)) == ("at_risk", [f"node_degraded:{key}"])


def test_cluster_text_in_a_command_is_quoted():
    name = "w0; touch $(x)"
    advice = only(judge(degraded("odd", name)), "node_degraded").advice
    assert shlex.quote(f"spec.nodeName={name}") in advice
