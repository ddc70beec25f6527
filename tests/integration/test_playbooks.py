"""Whole ansible-playbook runs: what an operator types, and what comes back."""

import json
import os
import shlex
import subprocess
import sys

import pytest

from tests.integration.calls import ansible_environment, playbook
from tests.shared_data import ROOT, SHARED
from tests.unit import surface

# `make compat` names a Python 3.9 here.
BASTION_PYTHON = os.environ.get("MCO_BASTION_PYTHON", sys.executable)


def next_commands(output):
    return [shlex.split(line)[2:] for line in output.splitlines() if line.startswith(("NEXT ", "OR "))]


def test_next_can_be_pasted_as_it_is(lab, tmp_path):
    lab.load("unexpanded_registry_entry", "4.6", nodes={"master": 3, "worker": 1})
    (tmp_path / "hosts").write_text(f"[mco_clusters]\nprod mco_kubeconfig={lab.kubeconfig}\n[others]\nweb\n")
    blanks = json.dumps({"mco_max_reboots": "", "mco_fail_on": "", "mco_source": "", "mco_hosts": ""})

    checked = playbook(
        "unstick.mco.health_check", "-i", "hosts", "-e", blanks, "-e", "mco_report_dir=out", cwd=tmp_path
    )
    assert checked.returncode == 0, checked.stdout
    assert json.loads((tmp_path / "out" / "prod.json").read_text())["status"] == "at_risk"
    assert not (tmp_path / "out" / "web.json").exists()

    (command,) = next_commands(checked.stdout)
    previewed = playbook(*command, "--check", "--diff", cwd=tmp_path)
    assert '-    "$PRIVATE_REGISTRY",' in previewed.stdout
    assert (previewed.returncode, lab.writes()) == (0, [])

    repaired = playbook(*command, cwd=tmp_path)
    assert (repaired.returncode, "HEALTHY" in repaired.stdout) == (0, True), repaired.stdout
    assert "prod: set spec.registrySources of Image/cluster" in repaired.stdout


def test_a_bastion_runs_the_modules_and_the_reports_come_home(lab, tmp_path):
    lab.load("stale_daemon_proxy", "4.6", nodes={"master": 3, "worker": 1})
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\necho >>{tmp_path}/calls\nexec {BASTION_PYTHON} "$@"\n')
    python.chmod(0o755)
    (tmp_path / "hosts").write_text(
        f"bastion ansible_connection=local ansible_python_interpreter={python}\n"
        f"[mco_clusters]\nprod mco_kubeconfig={lab.kubeconfig} mco_delegate_to=bastion\n"
    )

    run = playbook("unstick.mco.remediate", "-i", "hosts", "-e", "mco_report_dir=out", cwd=tmp_path)

    assert run.returncode == 0, run.stdout
    assert (tmp_path / "calls").exists()
    report = json.loads((tmp_path / "out" / "prod.json").read_text())
    assert (report["status"], [repair["role"] for repair in report["run"]["repairs"]]) == (
        "healthy",
        ["clean_daemon_env"],
    )


@pytest.mark.skipif(sys.executable == BASTION_PYTHON, reason="it takes a minute, so only `make compat` runs it")
def test_every_module_loads_on_a_bastion(tmp_path):
    """Each is given a kubeconfig that does not exist, which it can only say once all of its code has been imported."""
    modules = [name for name, module in surface.current()["modules"].items() if "kubeconfig" in module["options"]]
    tasks = [{f"unstick.mco.{name}": {}, "delegate_to": "bastion", "ignore_errors": True} for name in modules]
    (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    (tmp_path / "hosts").write_text(f"bastion ansible_connection=local ansible_python_interpreter={BASTION_PYTHON}\n")

    run = playbook("play.yml", "-v", "-i", "hosts", "-e", "mco_kubeconfig=/absent mco_nodes=worker-0", cwd=tmp_path)

    outputs = run.stdout.split("\nTASK [")[1:]
    assert len(outputs) == len(modules)
    assert [output for output in outputs if "/absent does not exist" not in output] == []


@pytest.fixture(params=["tarball", pytest.param("git", marks=pytest.mark.thorough)])
def installed(request, tmp_path):
    def galaxy(*arguments):
        environment = ansible_environment(ANSIBLE_COLLECTIONS_PATH=str(tmp_path / "collections"))
        subprocess.run(
            ["ansible-galaxy", "collection", *arguments], env=environment, stdin=subprocess.DEVNULL, check=True
        )

    if request.param == "tarball":
        galaxy("build", str(ROOT), "--output-path", str(tmp_path))
    elif not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    galaxy("install", str(next(tmp_path.glob("*.tar.gz"), f"git+file://{ROOT}")))
    return tmp_path / "collections"


def statuses_of(dumps, installed, folder):
    (folder / "hosts").write_text("".join(f"{dump.name} mco_source={dump}\n" for dump in dumps))
    arguments = ("-i", "hosts", "-e", "mco_report_dir=out mco_fail_on=warning")
    run = playbook("unstick.mco.health_check", *arguments, cwd=folder, ANSIBLE_COLLECTIONS_PATH=str(installed))
    assert run.returncode == 0, run.stdout
    return {json.loads((folder / "out" / f"{dump.name}.json").read_text())["status"] for dump in dumps}


def test_the_installed_collection_reads_healthy_must_gathers(lab, installed, tmp_path):
    public = sorted((SHARED / "dumps").glob("mg-*"))
    dumps = [lab.load("healthy", "4.6").dump(tmp_path / "from-the-lab"), *public]
    assert statuses_of(dumps, installed, tmp_path) == {"healthy"}
