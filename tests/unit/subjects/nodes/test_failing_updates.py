"""A daemon that keeps failing at an update: what is said of it, and what is planned."""

from dataclasses import replace

import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.daemon.drain import drain_blockers
from plugins.module_utils._mco.daemon.messages import logs_running_update
from plugins.module_utils._mco.daemon.mid_update import MidUpdate, mid_update
from plugins.module_utils._mco.nodes import Node
from plugins.module_utils._subjects.nodes.repairs import plan_recovery, restoration_of
from plugins.module_utils._subjects.nodes.requests import on_request
from plugins.module_utils._subjects.proxy.repairs import plan_daemon_env
from tests.unit.builders import machine_config, node, obj, pool
from tests.unit.diagnosis.clusters import (
    MASTER,
    NEW,
    OLD,
    alarms,
    app_pod,
    budget,
    cluster,
    degraded,
    judge,
    only,
    rolling,
    working,
)
from tests.unit.mco.render.clusters import after, settled, with_file
from tests.unit.product import diagnose, plan_for
from tests.unit.subjects.proxy.test_daemon_env import PROXY, PULL_FAILED, daemon_set

UNTOLD = "Failed to update OS to q/os after retries: timed out waiting for the condition"
READ_ONLY = "open /usr/bin/.tool2902629706: read-only file system"
CONSENT = Options(max_reboots=99, allow_control_plane=True)


def mismatch(config, path="/etc/motd"):
    return f'unexpected on-disk state validating against {config}: content mismatch for file "{path}"'


def tried(cause):
    return f"W0101 update.go:1] Failed to update OS to q/os (will retry): error running rpm-ostree rebase: {cause}"


@pytest.mark.parametrize(
    ("raw", "how"),
    [
        (node("w0", "worker", OLD), None),
        (working(), MidUpdate.WORKING),
        (working(ready=False), None),
        (degraded(UNTOLD, desired=NEW), MidUpdate.RETRYING_OS),
        (degraded(PULL_FAILED), MidUpdate.RETRYING_OS),
        (degraded(READ_ONLY, desired=NEW), MidUpdate.RETRYING),
        (degraded("failed to drain node: w0 after 1 hour", desired=NEW), MidUpdate.RETRYING),
        (degraded(mismatch(OLD), desired=NEW), None),
        (degraded("failed to remove rollback: error running rpm-ostree cleanup -r", desired=NEW), None),
        (node("w0", "worker", OLD, reason=UNTOLD), None),
    ],
)
def test_who_is_in_mid_update(raw, how):
    assert mid_update(Node(raw)) == how


@pytest.mark.parametrize("raw", [degraded(UNTOLD, desired=NEW, cordoned=True), working()])
def test_no_file_is_restored_in_mid_update(raw):
    options = replace(CONSENT, nodes=("w0",))
    (repair,) = plan_for(cluster(rolling(), raw), options, [on_request(restoration_of)]).repairs
    assert any("its disk is the daemon's" in hold.reason for hold in repair.holds)


def test_a_control_plane_node_waits_for_one_whose_pull_may_succeed_at_any_moment():
    changes = [
        pool("master", MASTER, maxUnavailable=3),
        node("m0", "master", MASTER, state="Degraded", reason=mismatch(MASTER)),
        node("m1", "master", MASTER, state="Degraded", reason=UNTOLD),
    ]
    (repair,) = plan_for(cluster(*changes), replace(CONSENT, drift_repair="force"), [plan_recovery]).repairs
    assert any("one at a time, and m1" in hold.reason for hold in repair.holds)


@pytest.mark.parametrize(
    ("log", "running"),
    [
        (["Marking Degraded due to: x", "Starting update from a to b"], True),
        (['Writing file "/etc/a"', "Running: rpm-ostree cleanup -p"], True),
        (["Starting update from a to b", "Marking Degraded due to: x", "Running: rpm-ostree kargs"], False),
        ([], False),
    ],
)
def test_the_log_tells_an_update_behind_a_stale_reason(log, running):
    assert logs_running_update(log) is running


@pytest.mark.parametrize(
    ("logs", "finding", "advice"),
    [
        ({"w0": [tried("manifest unknown")]}, "node_image_pull_failed:absent", "Mirror the whole release"),
        ({"w1": [tried("proxyconnect tcp: no such host")]}, "node_image_pull_failed:proxy", "Proxy/cluster"),
        ({"w0": [tried("Could not depsolve transaction")]}, f"node_os_update_failed:{NEW}", "overridden packages"),
        ({}, f"node_os_update_failed:{NEW}", "For a failed pull"),
    ],
)
def test_the_cause_of_a_failed_os_update_comes_from_the_log(logs, finding, advice):
    found = judge(rolling(), degraded(UNTOLD, desired=NEW, cordoned=True), logs=logs)
    (about_node,) = found.of("node_image_pull_failed", "node_os_update_failed")
    assert (about_node.id, advice in about_node.advice) == (finding, True)


def failing_on(files, reason, version="4.20.2", **spec):
    """infra-0 fails at a MachineConfig with these files, one of which its present config has too."""
    before = after(settled(version), machine_config("40-motd", "infra", {"/etc/motd": "old"}))
    old = before.pools["infra"].target
    before = before.changed(node(name, "infra", old) for name in ("infra-0", "infra-1"))
    changed = after(before, machine_config("50-bad", "infra", {"/etc/motd": "new", **files}, **spec))
    new = changed.pools["infra"].target
    failing = node("infra-0", "infra", old, new, "Degraded", reason or mismatch(old), cordoned=True)
    return changed.changed([failing]), before.changed([failing, changed.machine_configs[new].raw])


@pytest.mark.parametrize("reason", [READ_ONLY, ""])
def test_the_config_that_cannot_be_written_is_the_culprit_and_nothing_is_restored(reason):
    standing, _reverted = failing_on({"/usr/bin/tool2": "x"}, reason)
    diagnosis = diagnose(standing, Options())
    finding = only(diagnosis, "node_degraded")
    assert (finding.key, finding.objects[0].name) == ("write-failed", "50-bad")
    assert finding.advice.startswith("Correct or delete MachineConfig/50-bad")
    assert not diagnosis.of("node_config_drift")
    assert plan_for(standing, CONSENT, [plan_recovery]).repairs == ()


@pytest.mark.parametrize(("reason", "op"), [(READ_ONLY, "reannotate_node"), ("", "restore_node_files")])
def test_after_the_revert_the_plan_frees_the_node_and_names_what_may_be_left(reason, op):
    _standing, reverted = failing_on({"/etc/crio/crio.conf.d/99-new": "", "/usr/bin/tool2": "x"}, reason)
    (repair,) = plan_for(reverted, CONSENT, [plan_recovery]).repairs
    assert (repair.steps[0].op, repair.steps[0].retargets, repair.reboots, repair.holds) == (op, True, (), ())
    assert repair.notes[0].endswith(": /etc/crio/crio.conf.d/99-new")


def test_a_write_that_fails_for_another_cause_is_known_from_the_log():
    standing, _reverted = failing_on({"/etc/ssh": "x"}, "")
    log = ["Starting update from a to b", 'Marking Degraded due to: "rename /etc/.ssh1 /etc/ssh: file exists"']
    assert diagnose(standing, Options()).of("node_config_drift")
    logged = diagnose(replace(standing, logs={"infra-0": log}), Options())
    assert (only(logged, "node_degraded").objects[0].name, logged.of("node_config_drift")) == ("50-bad", [])


def test_an_edit_to_a_file_that_the_bad_config_leaves_alone_is_drift():
    standing, _reverted = failing_on({"/usr/bin/tool": "x"}, 'content mismatch for file "/etc/containers/policy.json"')
    assert diagnose(standing, Options()).of("node_config_drift")


def test_a_full_disk_is_not_the_configs_fault():
    standing, _reverted = failing_on({}, "write /etc/.motd1: no space left on device")
    finding = only(diagnose(standing, Options()), "node_degraded")
    assert (finding.key, finding.objects[0].name, finding.bad_configs) == ("disk-fault", "infra-0", ())


def test_a_damaged_record_is_named():
    assert "/etc/machine-config-daemon/currentconfig" in only(judge(degraded("EOF")), "node_degraded").advice


def test_a_dead_rpm_ostree_is_not_drift():
    reason = f"unexpected on-disk state validating against {OLD}: error running rpm-ostree kargs: exit status 1"
    assert f"node_os_update_failed:{OLD}" in alarms(judge(degraded(reason)))


@pytest.mark.parametrize(("version", "op"), [("4.7.9", "repair_node_os"), ("4.20.2", "restore_node_files")])
def test_the_proxy_plan_tells_what_killing_a_pull_costs_and_goes_on_to_the_cure(version, op):
    standing, _reverted = failing_on({}, PULL_FAILED, version)
    target = standing.machine_configs[standing.pools["infra"].target].raw
    upgraded = {**target, "spec": {**target["spec"], "osImageURL": "q/new"}}
    stale = standing.changed([daemon_set(HTTP_PROXY=PROXY), upgraded])
    proxy, cure = plan_for(stale, CONSENT, [plan_daemon_env, plan_recovery]).repairs
    assert "on infra-0 is in mid-update" in proxy.notes[0]
    assert "infra-0 will then report" in proxy.notes[1]
    assert (proxy.holds, cure.nodes, cure.steps[0].op) == ((), ("infra-0",), op)


def test_the_proxy_plan_of_an_idle_cluster_tells_no_such_cost():
    waiting = after(settled("4.7.9"), with_file("50-new", role="infra")).changed([daemon_set(HTTP_PROXY=PROXY)])
    (repair,) = plan_for(waiting, CONSENT, [plan_daemon_env, plan_recovery]).repairs
    assert len(repair.notes) == 1


@pytest.mark.parametrize(("topology", "blocked"), [("SingleReplica", False), ("HighlyAvailable", True)])
def test_no_budget_blocks_a_worker_of_a_single_node_control_plane(topology, blocked):
    infrastructure = obj(kinds.INFRASTRUCTURE, "cluster", status={"controlPlaneTopology": topology})
    snapshot = cluster(infrastructure, app_pod(), budget())
    assert bool(drain_blockers(snapshot, [snapshot.nodes["w0"]])) is blocked
