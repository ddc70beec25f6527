"""Which cure a node gets, what it costs, and what holds it."""

import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._planning.steps import Step
from plugins.module_utils._subjects.nodes.repairs import plan_recovery, plan_uncordons
from tests.unit.builders import condition, machine_config, node, pool
from tests.unit.diagnosis.clusters import (
    FATAL,
    HOURS,
    MASTER,
    NEW,
    OLD,
    cluster,
    degraded,
    installing,
    not_found,
    rolling,
    working,
    written,
)
from tests.unit.product import KIT, plan_for

DRIFT = 'content mismatch for file "/etc/motd"'
WRONG_OS = f'unexpected on-disk state validating against {OLD}: expected target osImageURL "a", have "b"'
PULL = "error pulling image: manifest unknown"
GONE = "rendered-worker-0"
DRAINED = {"desiredDrain": f"drain-{OLD}", "lastAppliedDrain": f"drain-{OLD}"}
FORCE = {"drift_repair": "force"}


def plan(*changes, version="4.20.2", **options):
    snapshot = cluster(*changes, version=version, without=("00-master", "00-worker"))
    chosen = Options(**{"max_reboots": 99, "allow_control_plane": True, **options})
    return plan_for(snapshot, chosen, [plan_recovery, plan_uncordons])


def changed_target():
    return machine_config(NEW, files={"/etc/motd": "new"})


def rhel(raw):
    return {**raw, "status": {**raw["status"], "nodeInfo": {"osImage": "Red Hat Enterprise Linux 8.6 (Ootpa)"}}}


@pytest.mark.parametrize(
    ("changes", "options", "step", "reboots"),
    [
        ([degraded(DRIFT)], {}, {"op": "restore_node_files", "retarget": False}, []),
        ([degraded(DRIFT)], FORCE, {"op": "force_validate_node", "restart_daemon": False}, ["w0"]),
        ([degraded(DRIFT), rolling(), changed_target()], {}, {"retarget": False}, ["w0", "w1", "w2"]),
        ([degraded(DRIFT), rolling(maxUnavailable=2), changed_target()], {}, {"op": "restore_node_files"}, []),
        ([degraded(DRIFT, desired=NEW, cordoned=True)], {}, {"op": "restore_node_files", "retarget": True}, []),
        ([degraded(WRONG_OS)], {}, {"op": "repair_node_os", "rewind": False}, ["w0"]),
        ([degraded(WRONG_OS)], {"version": "4.13.9"}, {"op": "repair_node_os", "rewind": True}, ["w0"]),
        ([degraded(PULL, desired=NEW, cordoned=True)], {}, {"op": "reannotate_node", "rewrite": "desired"}, []),
        ([degraded(PULL, desired=NEW, cordoned=True)], {"version": "4.6.9"}, {"op": "reannotate_node"}, ["w0"]),
        ([degraded(not_found("x"), desired="$RENDER", cordoned=True)], {}, {"rewrite": "desired"}, []),
        ([node("w0", "worker", "$RENDER")], {}, {"op": "reannotate_node", "rewrite": "current"}, ["w0"]),
        ([node("w0", "worker", GONE)], {}, {"op": "recreate_rendered_config", "restart_daemons": False}, []),
        ([working(ready=False), machine_config(NEW, files=FATAL)], {}, {"op": "revive_node"}, ["w0"]),
        ([node("w0", "worker", OLD, cordoned=True)], {"uncordon": ("w0",)}, {"verify_disk": False}, []),
        ([node("w0", "worker", OLD, cordoned=True, **DRAINED)], {}, {"verify_disk": True, "restart_daemon": True}, []),
        ([node("w0", "worker", OLD, cordoned=True, **DRAINED)], {"version": "4.12.1"}, {"restart_daemon": False}, []),
    ],
)
def test_the_least_disruptive_cure(changes, options, step, reboots):
    (repair,) = plan(*changes, **options).repairs
    stored = repair.steps[0].to_json()
    assert ({key: stored[key] for key in step}, sorted(repair.reboots), repair.holds) == (step, reboots, ())
    assert Step.from_json(stored, KIT.step_types) == repair.steps[0]


@pytest.mark.parametrize(
    ("changes", "options", "why"),
    [
        ([degraded("missing expected kernel arguments: [a=1]", **DRAINED)], {}, "with its workloads running"),
        ([degraded(DRIFT)], {**FORCE, "version": "4.5.41"}, "only hides a difference"),
        ([degraded(DRIFT, **DRAINED)], FORCE, "with its workloads running"),
        ([degraded(DRIFT, ready=False)], {}, "is NotReady"),
        ([degraded(DRIFT), machine_config(OLD, files=FATAL)], {}, "is a bad config"),
        ([degraded(DRIFT), pool("worker", OLD, conditions=[condition("RenderDegraded")])], FORCE, "cannot render"),
        ([degraded(DRIFT), machine_config("50-x", "worker", {"/etc/x": "x"})], FORCE, "has not settled"),
        ([degraded(DRIFT), rolling(), machine_config(NEW, fips=True)], FORCE, "the daemon would refuse"),
        ([rhel(degraded(WRONG_OS))], {}, "does not run CoreOS"),
        ([degraded(WRONG_OS)], {"version": "4.5.41"}, "pivot it by hand"),
        ([node("m0", "master", MASTER, state="Degraded", reason=DRIFT), installing()], {}, "still being installed"),
        (
            [
                node("m0", "master", MASTER, state="Degraded", reason=DRIFT),
                written(node("m1", "master", MASTER, state="Working", age=5), 5),
                pool("master", MASTER, maxUnavailable=2),
            ],
            FORCE,
            "one at a time",
        ),
        ([node("w0", "worker", OLD, cordoned=True)], {}, "nothing records who cordoned"),
        (
            [node("w0", "worker", OLD, cordoned=True, desiredDrain=f"drain-{OLD}", lastAppliedDrain="x")],
            {"uncordon": ("w0",)},
            "would undo any uncordon",
        ),
        (
            [written(node("w0", "worker", OLD, cordoned=True, desiredDrain="uncordon-a", lastAppliedDrain="b"), HOURS)],
            {"uncordon": ("w0",)},
            "mend the controller",
        ),
        (
            [node("w0", "worker", OLD, cordoned=True), rolling(), machine_config(NEW, files=FATAL)],
            {"uncordon": ("w0",)},
            "is a bad config",
        ),
    ],
)
def test_what_holds_a_cure(changes, options, why):
    (repair,) = plan(*changes, **options).repairs
    assert why in "; ".join(hold.reason for hold in repair.holds)


def test_nodes_that_are_all_degraded_or_all_down_do_not_hold_each_other():
    drifted = [degraded(DRIFT, name) for name in ("w0", "w1", "w2")]
    assert len(plan(*drifted, **FORCE).runnable) == 3
    down = [working(name, ready=False) for name in ("w0", "w1")]
    assert len(plan(*down, machine_config(NEW, files=FATAL)).runnable) == 2


def test_a_shared_finding_is_repaired_only_on_the_named_nodes():
    cordoned = [node(name, "worker", OLD, cordoned=True) for name in ("w0", "w1")]
    assert [repair.key for repair in plan(*cordoned, uncordon=("w1",)).runnable] == ["w1"]
    assert [repair.key for repair in plan(degraded(DRIFT), degraded(DRIFT, "w1"), nodes=("w1",)).repairs] == ["w1"]


def test_the_digest_depends_neither_on_consent_nor_on_the_targets_name():
    down = [working(ready=False), machine_config(NEW, files=FATAL)]
    renamed = [pool("worker", "rendered-worker-3", OLD), machine_config("rendered-worker-3")]
    assert plan(*down).digest == plan(*down, max_reboots=0).digest == plan(*down, *renamed).digest


def test_an_uncordon_cannot_cost_the_quorum():
    masters = [node("m0", "master", MASTER, cordoned=True), node("m1", "master", MASTER, ready=False)]
    assert [repair.key for repair in plan(*masters, uncordon=("m0",)).runnable] == ["m0"]


def test_a_single_node_cluster_gets_its_files_back_but_no_reboot():
    whole = cluster(node("m0", "master", MASTER, state="Degraded", reason=DRIFT), without=("00-master", "00-worker"))
    single = whole.changed(remove=[item.ref for item in whole.nodes.values() if item.name != "m0"])
    for how, runs in (("restore", True), ("force", False)):
        chosen = Options(max_reboots=9, allow_control_plane=True, drift_repair=how)
        assert bool(plan_for(single, chosen, [plan_recovery]).runnable) == runs
