"""What the engine promises for every repair: identity, approval, permissions, one run at a time, and no lost edit."""

import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from plugins.module_utils._engine import lease, writes
from plugins.module_utils._operations.diagnosis import DIAGNOSIS_INFO
from plugins.module_utils._operations.repairing import REMEDIATE
from plugins.module_utils._operations.undoing import UNDO
from tests.integration.calls import CONSENT, ansible_environment, call
from tests.integration.config_cases import paused
from tests.integration.proof.cases import BROKEN_SOURCES, journals, leftovers, set_sources, sources
from tests.integration.proof.killing import expire_lease
from tests.integration.proof.proxy import let_pass
from unstick_mco_lab.kinds import MCO_NAMESPACE
from unstick_mco_lab.objects import new

THEIR_SOURCES = {"insecureRegistries": ["", "theirs.example.com"]}
LONG_AGO = "2020-01-01T00:00:00.000000Z"


def cut_short(lab, proxy, **options):
    """A run whose token expires as it is about to write the Image, with the pools paused."""

    def expire(exchange):
        proxy.rule = lambda later: later.answer(401)
        exchange.answer(401)

    proxy.once("PATCH", "/images/", expire)
    result = call(REMEDIATE, lab, **proxy.connection, **options)
    proxy.rule = let_pass
    expire_lease(lab)
    assert paused(lab) == {"master", "worker"}
    return result


def test_only_the_named_cluster_and_the_approved_plan_are_written(quick):
    report = call(DIAGNOSIS_INFO, quick)
    named = {"cluster_id": report["cluster_id"], "approved_plan": report["plan"]["digest"]}
    elsewhere = call(REMEDIATE, quick, **{**named, "cluster_id": "another"})
    assert "this cluster's id is" in elsewhere["msg"] and elsewhere["report"]["plan"]["repairs"] == []
    assert "the plan has changed" in call(REMEDIATE, quick, approved_plan="a=b,(")["msg"]
    set_sources(quick, THEIR_SOURCES)
    assert "the plan has changed" in call(REMEDIATE, quick, **named)["msg"]
    assert quick.writes() == []

    set_sources(quick, BROKEN_SOURCES)
    assert (call(REMEDIATE, quick, **named)["status"], sources(quick)) == ("healthy", {})
    again = call(REMEDIATE, quick, **named)
    assert (again["changed"], again.get("msg")) == (False, None)


def test_an_approved_run_is_resumed_and_what_is_found_later_is_held(quick, proxy):
    approved = call(DIAGNOSIS_INFO, quick)["plan"]["digest"]
    stopped = cut_short(quick, proxy, approved_plan=approved)
    assert "have expired" in stopped["msg"]
    assert f"unstick.mco.undo with -e mco_run_id={stopped['run_id']}" in stopped["msg"]

    def break_again_at_the_unpause(exchange):
        if b'"remove"' in exchange.body and "/machineconfigpools/" in exchange.path:
            set_sources(quick, THEIR_SOURCES)

    proxy.rule = break_again_at_the_unpause
    result = call(REMEDIATE, quick, **proxy.connection, approved_plan=approved, **CONSENT)

    (later,) = result["report"]["plan"]["repairs"]
    assert [hold["variable"] for hold in later["holds"]] == ["mco_approved_plan"]
    assert (result["run_id"], sources(quick), leftovers(quick)) == (stopped["run_id"], THEIR_SOURCES, [])


def test_a_missing_permission_is_refused_before_the_first_write(quick):
    result = call(REMEDIATE, quick, kubeconfig=str(quick.kubeconfig_for("diagnose")))
    assert "may not" in result["msg"] and "patch images" in result["msg"]
    assert (result["changed"], quick.writes()) == (False, [])


def test_a_run_that_wrote_nothing_yet_gives_way_to_todays_choices(quick, proxy):
    proxy.once("PATCH", "/machineconfigpools/worker", lambda exchange: setattr(proxy, "rule", lambda e: e.answer(401)))
    call(REMEDIATE, quick, **proxy.connection)
    expire_lease(quick)
    assert paused(quick) == {"master", "worker"}

    result = call(REMEDIATE, quick, ignore=["registry_entry_invalid"])

    assert (result.get("msg"), sources(quick), leftovers(quick), journals(quick)) == (None, BROKEN_SOURCES, [], [])


def test_a_pause_set_by_hand_after_ours_is_never_lifted(quick, proxy):
    cut_short(quick, proxy)
    for state in (False, True):
        quick.api.patch("MachineConfigPool", "worker", {"spec": {"paused": state}})
    call(REMEDIATE, quick)
    assert (sources(quick), leftovers(quick)) == ({}, ["worker is paused"])


def test_a_pool_that_is_unpaused_in_mid_run_stops_the_writes(quick, proxy):
    def unpause(exchange):
        quick.api.patch("MachineConfigPool", "master", {"spec": {"paused": False}})

    proxy.once("PATCH", "/machineconfigpools/worker", unpause)
    result = call(REMEDIATE, quick, **proxy.connection)
    assert "someone unpaused pool master" in result["msg"]
    assert (sources(quick), leftovers(quick)) == (BROKEN_SOURCES, [])


def recreate_image(lab):
    spec = lab.api.get("Image", "cluster")["spec"]
    lab.api.delete("Image", "cluster")
    lab.api.create(new("Image", "cluster", spec=spec))


@pytest.mark.parametrize(
    ("meddle", "reason", "left"),
    [
        (lambda lab: set_sources(lab, THEIR_SOURCES), "someone changed spec.registrySources", THEIR_SOURCES),
        (recreate_image, "was deleted or recreated", BROKEN_SOURCES),
    ],
)
def test_an_edit_between_plan_and_write_is_not_overwritten(quick, proxy, meddle, reason, left):
    proxy.once("PATCH", "/images/", lambda exchange: meddle(quick))
    result = call(REMEDIATE, quick, **proxy.connection)
    assert reason in result["msg"]
    assert (sources(quick), leftovers(quick), journals(quick)) == (left, [], [])


def test_undo_does_not_overwrite_a_later_edit(quick):
    run_id = call(REMEDIATE, quick)["run_id"]
    set_sources(quick, THEIR_SOURCES)
    quick.mark()
    assert "has been changed since" in call(UNDO, quick, run_id=run_id, undo_unsafe=True)["msg"]
    assert quick.writes() == []


def test_an_internal_error_still_says_how_to_go_on(quick, monkeypatch):
    monkeypatch.setattr(writes, "replace_values", None)
    result = call(REMEDIATE, quick)
    assert result["changed"] and "internal error" in result["msg"] and "master and worker paused" in result["msg"]


def test_of_two_runs_at_once_one_is_refused(quick, proxy, monkeypatch):
    monkeypatch.setattr(lease, "_RENEW_SECONDS", 0.5)
    both_at_the_lease, one_has_ended = threading.Barrier(2, timeout=120), threading.Event()

    def rule(exchange):
        if exchange.command == "POST" and "/leases" in exchange.path:
            both_at_the_lease.wait()
        elif exchange.command == "PATCH":
            one_has_ended.wait(120)

    def run(number):
        try:
            return call(REMEDIATE, quick, **proxy.connection, request_timeout=200)
        finally:
            one_has_ended.set()

    proxy.rule = rule
    with ThreadPoolExecutor() as threads:
        refused, won = sorted(threads.map(run, range(2)), key=lambda result: result["changed"])

    assert "another run is repairing this cluster" in refused["msg"]
    assert (won["status"], journals(quick), leftovers(quick)) == ("healthy", [won["run_id"]], [])


def test_a_run_that_loses_its_lease_stops_and_the_next_one_takes_over(quick, proxy, monkeypatch):
    monkeypatch.setattr(lease, "_RENEW_SECONDS", 0.001)
    theirs = {"spec": {"holderIdentity": "another-run", "renewTime": LONG_AGO}}

    def take_over(exchange):
        quick.api.patch("Lease", lease.LEASE_NAME, theirs, MCO_NAMESPACE)

    proxy.once("PATCH", "/machineconfigpools/worker", take_over)
    result = call(REMEDIATE, quick, **proxy.connection)
    monkeypatch.undo()

    assert "lost its Lease" in result["msg"]
    assert quick.api.get("Lease", lease.LEASE_NAME, MCO_NAMESPACE)["spec"]["holderIdentity"] == "another-run"
    assert (sources(quick), paused(quick)) == (BROKEN_SOURCES, {"master", "worker"})
    assert (call(REMEDIATE, quick)["run_id"], sources(quick), leftovers(quick)) == (result["run_id"], {}, [])


def test_nothing_is_written_once_the_journal_is_gone(quick, proxy):
    def delete_journal(exchange):
        quick.api.delete("Secret", f"unstick-mco-{journals(quick)[0]}", MCO_NAMESPACE)

    proxy.once("GET", "/images/cluster", delete_journal)
    assert "changed or deleted the journal" in call(REMEDIATE, quick, **proxy.connection)["msg"]
    assert sources(quick) == BROKEN_SOURCES


def descendants(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(word) for task in tasks for word in task.read_text().split()]
    return children + [later for child in children for later in descendants(child)]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except OSError:
        return False


def test_the_worker_of_a_killed_playbook_stops_too(quick, proxy, tmp_path):
    arrived = threading.Event()
    proxy.once("PATCH", "/images/", lambda exchange: (arrived.set(), exchange.stall()))
    variables = [f"-emco_{name}={value}" for name, value in {**proxy.connection, "request_timeout": 600}.items()]
    command, quiet = ["ansible-playbook", "unstick.mco.remediate", *variables], subprocess.DEVNULL
    environment = ansible_environment(TMPDIR=str(tmp_path), ANSIBLE_LOCAL_TEMP=str(tmp_path))
    with subprocess.Popen(command, env=environment, stdin=quiet, stdout=quiet) as process:
        try:
            assert arrived.wait(180)
            workers = descendants(process.pid)
        finally:
            os.kill(process.pid, signal.SIGKILL)

    assert workers
    quick.wait_for(lambda: not any(map(is_running, workers)), timeout=60)
    expire_lease(quick)
    assert (call(REMEDIATE, quick)["status"], leftovers(quick)) == ("healthy", [])
