"""Preflight as a pipeline runs it: the example jobs in a Git repository, a fleet, and a cluster's real budgets."""

import json
import os
import shutil
import subprocess

import pytest
import yaml

from plugins.module_utils._operations.preflight import PREFLIGHT
from tests.integration.calls import ansible_environment, call, playbook
from tests.shared_data import ROOT
from unstick_mco_lab import scenarios
from unstick_mco_lab.manifests import machine_config
from unstick_mco_lab.objects import new
from unstick_mco_lab.scenarios import Scenario
from unstick_mco_lab.tools import tool

EXAMPLES = ROOT / "examples" / "merge-request"
NODES = {"master": 3, "worker": 1}
ON_MASTERS, ON_WORKERS = (machine_config(f"50-{role}-motd", role, {"/etc/motd": "hi"}) for role in ("master", "worker"))


def gitlab(base, kubeconfig, folder):
    (script,) = yaml.safe_load((EXAMPLES / "gitlab-ci.yml").read_text())["preflight"]["script"]
    return script, {"CI_MERGE_REQUEST_DIFF_BASE_SHA": base, "READ_ONLY_KUBECONFIG": str(kubeconfig)}


def github(base, kubeconfig, folder):
    steps = yaml.safe_load((EXAMPLES / "github-workflow.yml").read_text())["jobs"]["preflight"]["steps"]
    return steps[1]["run"], {"BASE": base, "READ_ONLY_KUBECONFIG": kubeconfig.read_text(), "RUNNER_TEMP": str(folder)}


def commit(repository, *configs):
    overlay = repository / "overlays" / "prod"
    shutil.rmtree(overlay, ignore_errors=True)
    overlay.mkdir(parents=True)
    (overlay / "configs.yaml").write_text(yaml.safe_dump_all(configs))
    (overlay / "kustomization.yaml").write_text("resources: [configs.yaml]\ncommonAnnotations: {team: nodes}\n")
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "overlays"], ["commit", "-qm", "change"]):
        subprocess.run([*git, *words], check=True)


@pytest.mark.parametrize("job", [gitlab, pytest.param(github, marks=pytest.mark.thorough)])
def test_the_example_job_judges_what_a_merge_request_adds_and_removes(lab, tmp_path, job):
    lab.load(Scenario(lambda lab: scenarios.create(lab, ON_MASTERS)), "4.20", NODES)
    repository = tmp_path / "repository"
    commit(repository, ON_MASTERS)
    shutil.copytree(EXAMPLES, repository / "ci")

    def run(base):
        script, variables = job(base, lab.kubeconfig_for("diagnose"), tmp_path)
        env = ansible_environment(**variables, PATH=f"{tool('oc').parent}:{os.environ['PATH']}")
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=repository,
            env=env,
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
            check=False,
        )
        (report,) = (json.loads(path.read_text()) for path in repository.glob("reports/*.json"))
        return done.returncode, {item["pool"] for item in report["impact"] if item["nodes"]}, done.stdout + done.stderr

    commit(repository, ON_MASTERS, ON_WORKERS)
    status, pools, screen = run("HEAD~")
    assert (status, pools) == (0, {"worker"}), screen
    commit(repository, ON_WORKERS)
    status, pools, screen = run("HEAD~2")
    assert (status, pools) == (2, {"master", "worker"}) and "mco_reject_control_plane" in screen
    assert lab.writes() == []


def test_a_fleet_gets_its_page_and_each_finding_its_line(lab, tmp_path):
    lab.load("healthy", "4.20", NODES)
    lab.dump(tmp_path / "dump")
    hosts = {"live": {"mco_kubeconfig": str(lab.kubeconfig_for("diagnose"))}, "saved": {"mco_source": "dump"}}
    (tmp_path / "hosts.yml").write_text(yaml.safe_dump({"all": {"hosts": hosts}}))
    bad = machine_config("60-tool", "worker", {"/usr/bin/tool": "x"})
    (tmp_path / "change.yaml").write_text(f"# Tools\n{yaml.safe_dump(bad)}")
    done = playbook(
        "-i", "hosts.yml", "unstick.mco.preflight", "-e", "mco_manifests=change.yaml mco_report_dir=out", cwd=tmp_path
    )
    assert done.returncode == 2 and "REJECTED live and saved" in done.stdout, done.stdout
    assert done.stdout.count("WHERE    change.yaml:2") == 2 and "as a change" in done.stdout
    assert "change.yaml:2" in (tmp_path / "out/live.html").read_text()
    fleet = json.loads((tmp_path / "out/fleet/index.json").read_text())
    assert [item["preflight"]["passed"] for item in fleet["clusters"]] == [False, False]


def test_budgets_and_gates_are_read_from_a_cluster_and_budgets_from_its_dump(lab, tmp_path):
    lab.load(Scenario(scenarios.protected_pod), "4.20", NODES)
    for name, namespace, data in (
        ("admin-gates", "openshift-config-managed", {"ack-4.20-a": "Read this.", "ack-4.20-b": "And this."}),
        ("admin-acks", "openshift-config", {"ack-4.20-a": "true"}),
    ):
        lab.api.create({**new("ConfigMap", name, namespace), "data": data})
    lab.dump(tmp_path / "dump")

    def found(**options):
        report = call(PREFLIGHT, lab, kubeconfig=str(lab.kubeconfig_for("diagnose")), **options)["report"]
        return {item["id"]: item["summary"] for item in report["findings"] if item["severity"] != "info"}

    for source in (None, str(tmp_path / "dump")):
        (summary,) = found(manifests=ON_WORKERS, source=source).values()
        assert summary.startswith("the drain of worker-0 would not finish")
        assert found(manifests=ON_MASTERS, source=source) == {}
    assert [key for key in found(target_version="4.21") if "upgrade" in key] == ["upgrade_blocked:ack-4.20-b"]
