"""The plans of undo. A record is made from a plan, as the engine would have recorded it."""

from functools import partial

import pytest

from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.generators.ownership import all_owners
from plugins.module_utils._planning.plan import after_repairs
from plugins.module_utils._planning.repair import Repair, Stage
from plugins.module_utils._planning.run_record import RecordedStep, RunRecord
from plugins.module_utils._planning.steps import Delete, Patch
from plugins.module_utils._planning.undo import not_undone, plan_undo
from plugins.module_utils._subjects.custom_configs.side_effects import after_steps
from tests.unit.builders import MCO_PREFIX
from tests.unit.mco.render.clusters import after, kubelet_config, rolled_out
from tests.unit.product import KIT
from tests.unit.subjects.custom_configs.histories import (
    BOTH,
    LOGS,
    NEW,
    NOT_INFRA,
    OLD,
    WORKER_CONFIG,
    history,
    in_force,
    incident_c,
    only_repair,
    orphaned,
    plan_of,
    problems,
    repaired,
    rewritten,
    selector_moved,
    swept_by_an_upgrade,
    upgraded,
)

MAX_PODS = kubelet_config("max-pods", "worker", maxPods=300)


def run(cluster, stop_after=None, **options):
    """The cluster after its plan's one repair, or that many of its steps, and the planners that undo it."""
    repair = only_repair(cluster, **options)
    steps, recorded = repair.steps[:stop_after], []
    for position, step in enumerate(steps):
        current = after_steps(cluster, steps[:position]).objects[step.ref] if isinstance(step, Delete) else None
        recorded.append(RecordedStep(repair, step, {"object": current.raw} if current else {}))
    run_record = RunRecord("run-1", recorded, unfinished=stop_after is not None, pools=repair.pools)
    return after_repairs(cluster, [Repair("", "", "", "", steps=steps)]), [partial(plan_undo, KIT, run_record)]


def state(cluster):
    owners = {owner.name: (owner.spec, owner.labels, sorted(owner.finalizers)) for owner in all_owners(cluster)}
    return owners, {name: (pool.labels, in_force(cluster, name)) for name, pool in cluster.pools.items()}


def shared_one_wins_on_masters(version):
    return history(
        version,
        kubelet_config("masters", "master", maxPods=100),
        kubelet_config("both", NOT_INFRA, **LOGS),
        kubelet_config("a-workers", "worker", maxPods=300),
    )


def unlabelled(version):
    cluster = history(version, kubelet_config("a", NOT_INFRA, **LOGS), kubelet_config("b", NOT_INFRA, maxPods=300))
    return rewritten(cluster, kinds.POOL, "worker", ["metadata", "labels"], {})


def unchanged_winner(version):
    return history(version, kubelet_config("z", "worker", maxPods=200), MAX_PODS)


def ownerless(version):
    return orphaned(history(version, MAX_PODS), "max-pods")


@pytest.mark.parametrize("version", [OLD, "4.8.2", NEW])
@pytest.mark.parametrize(
    "broken", [incident_c, shared_one_wins_on_masters, unlabelled, unchanged_winner, selector_moved, ownerless]
)
def test_the_objects_and_the_settings_in_force_come_back_once(version, broken):
    cluster = broken(version)
    result, planners = run(cluster)
    restored = repaired(result, planners)
    assert state(restored) == state(cluster)
    assert problems(restored) == problems(cluster)
    assert plan_of(restored, planners).repairs == ()


@pytest.mark.parametrize("version", [pytest.param(OLD, marks=pytest.mark.thorough), NEW])
def test_a_run_is_undone_from_wherever_it_stopped(version):
    cluster = incident_c(version)
    for stop_after in range(len(plan_of(cluster).repairs[0].steps)):
        result, planners = run(cluster, stop_after)
        assert plan_of(result, planners).repairs[0].pools == ("infra", "master", "worker")
        assert state(repaired(result, planners, max_reboots=0)) == state(cluster)


@pytest.mark.parametrize("version", [OLD, NEW])
def test_no_finalizer_is_left_to_delete_an_orphan_that_has_come_back(version):
    result, planners = run(ownerless(version))
    (repair,) = plan_of(result, planners).repairs
    unhooking, owner, config, creation = repair.steps
    assert (unhooking.before, unhooking.after, unhooking.ref) == ([WORKER_CONFIG], None, owner.ref)
    assert (config.op, config.ref.name, creation.op, creation.ref.name) == (
        "delete",
        WORKER_CONFIG,
        "create",
        WORKER_CONFIG,
    )


def test_a_deleted_orphan_comes_back_without_its_dead_owner():
    result, planners = run(ownerless(NEW), orphans="delete")
    restored = repaired(result, planners)
    assert (restored.machine_configs[WORKER_CONFIG].owners, in_force(restored, "worker")["maxPods"]) == ([], 300)


def test_it_needs_the_same_consent():
    result, planners = run(incident_c(OLD))
    (repair,) = plan_of(rolled_out(result), planners, max_reboots=0).repairs
    assert [(hold.variable, hold.values) for hold in repair.holds] == [("mco_max_reboots", (8,))]


def test_a_critical_finding_comes_back_only_on_request():
    result, planners = run(upgraded(ownerless(NEW), WORKER_CONFIG))
    assert [hold.variable for hold in plan_of(result, planners).repairs[0].holds] == ["mco_undo_unsafe"]
    assert f"generated_config_stale:{WORKER_CONFIG}" in problems(repaired(result, planners, undo_unsafe=True))


@pytest.mark.parametrize("version", BOTH)
@pytest.mark.parametrize("change", ["changed", "deleted", "created anew"])
def test_a_later_change_is_never_overwritten(version, change):
    result, planners = run(incident_c(version))
    later = {
        "changed": rewritten(result, kinds.KUBELET_CONFIG, "set-allocatable", ["spec", "kubeletConfig", "maxPods"], 9),
        "deleted": after(result, remove=[result.get(kinds.KUBELET_CONFIG, "set-allocatable").ref]),
        "created anew": after(result, kubelet_config("logrotation", "infra", maxPods=9)),
    }[change]
    (repair,) = plan_of(later, planners).repairs
    assert (repair.steps, f"has been {change}" in repair.holds[0].reason) == ((), True)


def test_node_annotations_and_reboots_are_said_to_stay():
    cluster = history(NEW)
    step = Patch.of(cluster.nodes["worker-0"], ["metadata", "annotations", MCO_PREFIX + "desiredConfig"], "other")
    run_record = RunRecord(
        "run-1", [RecordedStep(Repair("recover_nodes", "a", Stage.NODE, "recover", reboots=("worker-0",)), step, {})]
    )
    assert plan_of(step.apply(cluster), [partial(plan_undo, KIT, run_record)]).repairs == ()
    assert not_undone(KIT, run_record, cluster) == [step.describe(), "the reboots and OS changes of worker-0"]


def test_a_rewritten_config_is_said_to_stay():
    cluster = history(NEW, MAX_PODS)
    result, planners = run(rolled_out(after(cluster, remove=[cluster.machine_configs[WORKER_CONFIG].ref])))
    assert plan_of(result, planners).repairs == ()
    assert (
        not_undone(KIT, planners[0].args[1], result)[0] == "what the controller wrote again for KubeletConfig/max-pods"
    )


def test_the_owner_of_a_swept_orphan_is_taken_away_only_on_request():
    result, planners = run(swept_by_an_upgrade())
    (repair,) = plan_of(rolled_out(result), planners).repairs
    assert [(hold.variable, "would lose the settings" in hold.reason) for hold in repair.holds] == [
        ("mco_undo_unsafe", True)
    ]
    assert plan_of(rolled_out(result), planners, undo_unsafe=True).runnable
