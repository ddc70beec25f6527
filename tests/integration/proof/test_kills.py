"""SIGKILL before and after each write of each repair."""

import itertools
import random

import pytest

from plugins.module_utils._operations.undoing import UNDO
from tests.integration.calls import CONSENT, call
from tests.integration.nodes.operate import run
from tests.integration.proof.cases import CASES, end_state, journals, leftovers, settings, undisturbed_end
from tests.integration.proof.killing import AFTER, BEFORE, HOST, OBJECT, Killer

MOST_KILLS = 300
UNDO_CLOSED = "['closed', True"


def sweep(names, sample):
    """Every case at every point, and for CI one case at a seeded share of its points."""
    whole = [pytest.param(name, 1, id=name, marks=pytest.mark.thorough) for name in names]
    return [pytest.param(sample, 0.2, id="sampled"), *whole]


@pytest.mark.parametrize(("name", "share"), sweep(CASES, "merge_4.6"))
def test_the_next_run_finishes_what_a_killed_one_began(lab, proxy, record_property, name, share):
    """Each run dies at the first point that no earlier run has reached, and the next one takes over from there."""
    expected, case = undisturbed_end(lab, name), CASES[name]
    options, killer = case.load(lab), Killer(lab, proxy)
    reached, kills, dice = set(), [], random.Random(8)

    def is_fatal(*point):
        # Once a change is wholly taken back, the next run is a new try of it.
        if point not in reached and not (case.fails and point[0] == AFTER and point[1].what.startswith(UNDO_CLOSED)):
            reached.add(point)
            if dice.random() < share:
                kills.append(point)
                return True
        return False

    while (result := killer.run(case.module, options, is_fatal)) is None:
        moment, write = kills[-1]
        print(f"killed {moment} {write.kind} {write.what[:300]}")
        assert len(kills) < MOST_KILLS
        # In the minute that the Lease lasts, the controller and the daemons react.
        if moment == AFTER and write.kind in (OBJECT, HOST):
            lab.settle()

    assert bool(result.get("failed")) == case.fails, result.get("msg")
    assert end_state(lab) == expected
    assert leftovers(lab) == []
    assert {moment for moment, write in kills} == {BEFORE, AFTER}
    record_property("kills survived by the next run", len(kills))


@pytest.mark.parametrize(("name", "share"), sweep([name for name, case in CASES.items() if case.reversible], "adopt"))
def test_undo_leads_back_from_a_killed_run(lab, proxy, record_property, name, share):
    """Undo restores the start, so that the next round needs no new cluster."""
    case = CASES[name]
    options, killer = case.load(lab), Killer(lab, proxy)
    start, rounds = settings(lab), 0
    for point in itertools.count(3 if share < 1 else 0, round(1 / share)):
        earlier, passed = set(journals(lab)), itertools.count()

        def is_fatal(moment, write, passed=passed, point=point):
            if (
                write.kind in (OBJECT, HOST)
                and 'unstick.mco~1nudge", "value' not in write.what
                and next(passed) == point
            ):
                print(f"killed {moment} {write.what[:300]}")
                return True
            return False

        lab.mark()
        if (result := killer.run(case.module, options, is_fatal)) is not None:
            assert not result.get("failed"), result["msg"]
            break
        lab.settle()
        updated = lab.machines.updates()
        (run_id,) = set(journals(lab)) - earlier

        result = call(UNDO, lab, run_id=run_id, undo_unsafe=True, fail_on="never", **CONSENT)

        lab.settle()
        assert (result.get("msg"), result["report"]["plan"]["repairs"]) == (None, [])
        assert settings(lab) == start
        assert (leftovers(lab), lab.problems()) == ([], {})
        # A node that was updated goes back, and no other moves at all.
        assert lab.machines.updates() == {node: 2 * min(count, 1) for node, count in updated.items()}
        rounds += 1
    assert rounds
    record_property("kills survived by undo", rounds)


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["node_restore", "node_force_4.6", "node_force_4.20"])
def test_undo_leaves_nothing_of_a_node_repair_that_the_daemon_has_not_seen(lab, proxy, record_property, name):
    options, machine = CASES[name].load(lab), lab.machines["worker-0"]
    machine.faults.retries_paused = True
    disk = machine.disk.snapshot()
    killer = Killer(lab, proxy)
    assert killer.run("recover_nodes", options, lambda moment, write: (moment, write.kind) == (AFTER, HOST)) is None

    result = run("undo", lab, run_id=journals(lab)[0], undo_unsafe=True, fail_on="never", **CONSENT)

    assert (result.get("msg"), leftovers(lab), machine.reboots) == (None, [], 0)
    assert machine.disk.snapshot() == disk
    record_property("kills survived by undo", 1)
