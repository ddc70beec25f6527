"""Whole ansible-playbook runs that must reach the cluster that was meant, with the limits that were meant, or none."""

import json
import os
import shlex
import signal
import subprocess
import threading

import pytest

from plugins.module_utils._operations.pool_wait import POOL_WAIT
from plugins.module_utils._operations.pruning import PRUNE_RENDERED_CONFIGS
from tests.integration.calls import ansible_environment, call, playbook
from tests.integration.fleet.fleets import SMALL, inventory, member, summaries

thorough = pytest.mark.thorough
PLAYBOOKS = ("remediate", "health_check", "preflight", "undo", "fleet_report")


@pytest.fixture
def due(lab):
    """The lab, with one repair that needs no consent."""
    return lab.load("stale_daemon_proxy", "4.6", nodes=SMALL)


def plays(folder, *content):
    (folder / "site.yml").write_text(json.dumps(content))
    return "site.yml"


def own_play(*tasks, hosts="localhost", **variables):
    return {"hosts": hosts, "gather_facts": False, "vars": variables, "tasks": list(tasks)}


def imported(name, **variables):
    return {"import_playbook": f"unstick.mco.{name}", "vars": variables}


def next_commands(run):
    return [shlex.split(line)[2:] for line in run.stdout.splitlines() if line.startswith("NEXT ")]


@pytest.mark.parametrize("name", [PLAYBOOKS[0], *(pytest.param(name, marks=thorough) for name in PLAYBOOKS[1:])])
def test_a_mistyped_inventory_stops_the_playbook(name, tmp_path):
    run = playbook(f"unstick.mco.{name}", "-i", "stagin.yml", "-l", "staging", cwd=tmp_path)
    assert run.returncode and "stagin.yml gave no host" in run.stdout, run.stdout


@thorough
@pytest.mark.parametrize("way", ["environment", "config", "empty group", "one of two", "own play"])
def test_a_failed_inventory_never_falls_back_to_the_current_kubeconfig(way, due, tmp_path):
    (tmp_path / "bastions").write_text("bastion\n")
    (tmp_path / "empty").write_text("bastion\n[mco_clusters]\n")
    (tmp_path / "other.cfg").write_text("[defaults]\ninventory = absent.yml\n")
    arguments, environment = {
        "environment": (["unstick.mco.remediate"], {"ANSIBLE_INVENTORY": "absent.yml"}),
        "config": (["unstick.mco.remediate"], {"ANSIBLE_CONFIG": "other.cfg"}),
        "empty group": (["unstick.mco.remediate", "-i", "empty"], {}),
        "one of two": (["unstick.mco.remediate", "-i", "absent.yml", "-i", "bastions"], {}),
        "own play": ([plays(tmp_path, own_play({"unstick.mco.remediate": {}})), "-i", "absent.yml"], {}),
    }[way]
    run = playbook(*arguments, cwd=tmp_path, KUBECONFIG=str(due.kubeconfig), **environment)
    assert run.returncode and "No cluster was" in run.stdout, run.stdout
    assert due.requests() == []


def test_next_reaches_its_cluster_however_that_was_named(due, tmp_path):
    dump = str(due.dump(tmp_path / "dump"))
    kubeconfig = str(due.kubeconfig)
    hosts = {
        "prod": {"mco_kubeconfig": "/absent"},
        "prod, eu": {"mco_kubeconfig": kubeconfig, "mco_source": dump, "mco_api_key": "{{ '' }}"},
    }
    check = {"unstick.mco.health_check": {}, "delegate_to": "localhost"}
    site = plays(
        tmp_path,
        own_play(check),
        own_play(check, mco_kubeconfig=kubeconfig, mco_pools=["worker", "master"], mco_ssh_args="-o ProxyCommand=x PW"),
        own_play(check, hosts="~.*eu"),
    )

    run = playbook(site, "-i", inventory(tmp_path, hosts), cwd=tmp_path, KUBECONFIG=kubeconfig)

    from_environment, from_play, from_dump = next_commands(run)
    assert f"SERVER   {due.plane.server}" in run.stdout and "this is a dump" in run.stdout
    assert "PW" not in run.stdout and "add mco_ssh_args yourself" in run.stdout
    assert {f"mco_kubeconfig={kubeconfig}", "mco_hosts=localhost"} <= set(from_environment)
    assert set(from_play) == {*from_environment, "mco_pools=worker,master"}
    assert not any(word.startswith("mco_kubeconfig") for word in from_dump)
    pasted = playbook(*from_dump, cwd=tmp_path)
    assert (pasted.returncode, "prod, eu  4." in pasted.stdout, bool(due.writes())) == (0, True, True), pasted.stdout


@thorough
def test_next_of_a_run_on_the_current_kubeconfig_repairs_that_cluster(due, tmp_path):
    (tmp_path / "vars.yml").write_text("folder: out\nmco_report_dir: '{{ folder }}'\n")
    (command,) = next_commands(
        playbook("unstick.mco.health_check", "-e", "@vars.yml", cwd=tmp_path, KUBECONFIG=str(due.kubeconfig))
    )
    assert not any(word.startswith("mco_report_dir") for word in command)
    pasted = playbook(*command, cwd=tmp_path)
    assert (pasted.returncode, bool(due.writes())) == (0, True), pasted.stdout


@thorough
def test_misspelt_guards_stop_the_run(due, tmp_path):
    named = f"mco_kubeconfig={due.kubeconfig} mco_report_dir=out"
    (tmp_path / "out").mkdir()
    for name, typed, said in (
        ("remediate", "mco_allow_repair=false", "did you mean mco_allow_repairs?"),
        ("remediate", "mco_ignore=pool_paused, daemon_proxy_stale", "mco_ignore=pool_paused,daemon_proxy_stale?"),
        ("preflight", "mco_manifest=bad.yaml", "did you mean mco_manifests?"),
    ):
        (tmp_path / "out" / "localhost.json").write_text('{"status": "healthy"}')
        run = playbook(f"unstick.mco.{name}", "-e", named, "-e", typed, cwd=tmp_path)
        assert (run.returncode, said in run.stdout, due.requests()) == (2, True, []), run.stdout
        assert json.loads((tmp_path / "out" / "localhost.json").read_text())["status"] == "unknown"

    run = playbook("unstick.mco.preflight", "-e", f"{named} mco_manifests= mco_team=a mco_fail_on=never", cwd=tmp_path)
    assert run.returncode == 0, run.stdout
    assert all(text in run.stdout for text in ("JUDGED   readiness to", "mco_manifests is blank", "know mco_team"))


@thorough
def test_a_second_import_works_on_its_own_hosts(due, tmp_path):
    dead = {"mco_kubeconfig": "/absent", "mco_fail_on": "never"}
    hosts = {"stage,1": member(due), "stage2": dead, "prod1": dead, "prod2": dead}
    site = plays(
        tmp_path,
        imported("remediate", mco_hosts="stage*"),
        imported("remediate", mco_hosts="nobody"),
        imported("remediate", mco_hosts="prod1"),
        imported("health_check", mco_hosts="stage*"),
        imported("health_check", mco_hosts="prod*", mco_report_dir="out"),
        own_play({"unstick.mco.fleet_report": {"report_dir": "later"}, "run_once": True}, hosts="stage*"),
    )

    run = playbook(site, "-i", inventory(tmp_path, hosts), "--check", cwd=tmp_path)

    repairs = run.stdout.split("PLAY [Check")[0].split("PLAY [Repair")[1:]
    assert [[host for host in hosts if f"[{host} ->" in play.split("PLAY [")[0]] for play in repairs] == [
        ["stage,1"],
        [],
        ["prod1"],
    ], run.stdout
    assert sorted(summaries(tmp_path / "out")) == ["prod1", "prod2"]
    assert summaries(tmp_path / "later")["stage,1"]["status"] == "at_risk"


def test_the_modules_without_a_report_name_the_server(lab):
    lab.load("healthy", "4.6", nodes=SMALL)
    assert {call(operation, lab)["server"] for operation in (POOL_WAIT, PRUNE_RENDERED_CONFIGS)} == {lab.plane.server}


@thorough
def test_pool_wait_runs_in_the_background(lab, tmp_path):
    lab.load("healthy", "4.6", nodes=SMALL)
    wait = {"unstick.mco.pool_wait": {}, "async": 120, "poll": 1, "register": "waited"}
    site = plays(tmp_path, own_play(wait, {"assert": {"that": "waited.pools | length == 2"}}))
    run = playbook(site, cwd=tmp_path, KUBECONFIG=str(lab.kubeconfig), ANSIBLE_ASYNC_DIR=str(tmp_path))
    assert run.returncode == 0, run.stdout


@thorough
@pytest.mark.skipif(os.geteuid() != 0, reason="su asks anyone but root for a password")
def test_with_become_paths_stay_relative_and_a_kill_stops_the_work(due, proxy, tmp_path):
    arrived, gone = threading.Event(), threading.Event()

    def hold(exchange):
        arrived.set()
        try:
            exchange.rfile.read(1)
        finally:
            gone.set()
        exchange.reset()

    proxy.once("POST", "/leases", hold)
    connection = {**proxy.connection, "ca_cert": os.path.relpath(proxy.connection["ca_cert"], tmp_path)}
    variables = {f"mco_{name}": value for name, value in {**connection, "request_timeout": 600}.items()}
    command = [os.environ.get("MCO_ANSIBLE_PLAYBOOK", "ansible-playbook"), "unstick.mco.remediate"]
    with subprocess.Popen(
        [*command, "-b", "--become-method", "su", "-e", json.dumps(variables)],
        cwd=tmp_path,
        env=ansible_environment(ANSIBLE_BECOME_ALLOW_SAME_USER="1"),
        stdin=subprocess.DEVNULL,
    ) as process:
        reached = arrived.wait(120)
        process.send_signal(signal.SIGKILL)
    assert reached and gone.wait(60)
