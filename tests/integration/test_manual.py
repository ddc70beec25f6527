"""The commands of the manual's task pages, taken from the pages and run against the lab, and the manual's links."""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
import yaml

from tests.integration.calls import ansible_environment
from tests.integration.fleet.fleets import column, inventory, member, summaries
from tests.integration.fleet.test_alerts import slack  # noqa: F401
from tests.integration.proof.cases import single_node
from tests.integration.rollout.changes import MOTD
from tests.integration.test_installed import Home
from tests.integration.test_pasting import kept_by_argo
from tests.shared_data import ROOT
from unstick_mco_lab import Lab
from unstick_mco_lab.manifests import machine_config
from unstick_mco_lab.objects import new
from unstick_mco_lab.scenarios import Scenario
from unstick_mco_lab.tools import tool

OFFLINE = "single-node-and-disconnected"
PAGES = ("on-call", "gitops", "upgrades", "rollout", "fleets", "alerts", OFFLINE, "writing-roles")
# test_installed.py installs the lab from a git+file:// URL, and runs the example's molecule scenario and test.
IN_TEST_INSTALLED = {("writing-roles", "Installing the lab"), ("writing-roles", "Running the example")}
SMALL, USUAL = {"master": 1, "worker": 1}, {"master": 1, "worker": 2}
FENCE = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```$")
RUN_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")
COVERED = set()


def fenced(page, language):
    """The text of a page's blocks in that language, by the heading that they stand under."""
    found, heading = {}, ""
    for match in re.finditer(rf"{FENCE.pattern}|^#+ ([^\n]*)", (ROOT / "docs" / f"{page}.md").read_text()):
        heading = match[3] or heading
        if match[1] == language:
            found[heading] = found.get(heading, "") + match[2]
    return found


def covers(page, *headings):
    """Gives the test's `reader` the commands under these headings. The test fails unless it runs them all."""
    COVERED.update((page, heading) for heading in headings)
    return lambda test: pytest.mark.thorough(
        pytest.mark.parametrize("reader", [(page, headings)], indirect=True, ids=[page])(test)
    )


class Reader:
    """Types a page's commands in their order, in an empty folder, with the lab as the current cluster."""

    def __init__(self, commands, lab, folder):
        self.commands, self.lab, self.folder = commands, lab, folder
        self.environment = ansible_environment(KUBECONFIG=str(lab.kubeconfig), PYTHONPATH=str(ROOT))

    def types(self, *shown, status=0, again=False):
        """Runs the next command. With `again`, it stays the next."""
        command = self.commands[0] if again else self.commands.pop(0)
        if command.startswith("ansible-playbook ") and "lab.json" not in command:
            command += (
                f" -e 'mco_soak=0 mco_recheck_after=1 mco_timeout=90 mco_ssh_config={self.lab.machines.ssh_config}'"
            )
        output = self.shell(command, status)
        assert all(text in output for text in shown), f"{command}\n{output}"
        return output

    def shell(self, command, status=0):
        done = subprocess.run(
            ["bash", "-ec", command],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        print(f"$ {command}\n{done.stdout}")
        assert done.returncode == status, command
        return done.stdout

    def has_file(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(yaml.safe_dump(json.loads(json.dumps(content))))

    def has_program(self, name, command):
        path = self.folder / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        path.chmod(0o755)
        self.environment["PATH"] = f"{path.parent}{os.pathsep}{self.environment['PATH']}"

    def has_must_gather(self):
        shutil.make_archive(self.folder / "must-gather", "gztar", self.lab.dump(self.folder / "gathered"))


@pytest.fixture
def reader(request, lab, tmp_path):
    page, headings = request.param
    blocks = fenced(page, "sh")
    found = Reader([line for heading in headings for line in blocks[heading].splitlines() if line], lab, tmp_path)
    yield found
    assert found.commands == [], "the test did not run these"


def reboots_once_healthy(lab):
    lab.settle()
    assert lab.problems() == {}
    return sum(lab.reboots().values())


def anchors_of(path):
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", path.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", FENCE.sub("", page.read_text())):
        name, _, anchor = unquote(link).partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield f"{page.relative_to(ROOT)}: {link}"


def test_every_block_of_commands_has_its_test_and_every_link_its_target():
    assert {(page, heading) for page in PAGES for heading in fenced(page, "sh")} == COVERED | IN_TEST_INSTALLED
    assert not any(fenced(page, other) for page in PAGES for other in ("", "bash", "shell", "console"))
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("roles/*/README.md"), ROOT / "rbac/README.md"]
    assert [link for page in pages for link in broken_links(page)] == []


@covers("on-call", "Finding the cause", "Diagnosing a must-gather", "Saving a dump for a ticket", "Repairing")
def test_a_node_that_is_down(reader, lab):
    lab.load("node_down", "4.20")
    reader.has_must_gather()
    cause = "worker-0 went down"
    reader.types("STUCK", "SERVER", cause, "PROOF", "HELD", "NEXT", "mco_cluster_id=", status=2)
    reader.types(cause, status=2)
    assert {path.suffix for path in (reader.folder / "reports").iterdir()} == {".html", ".json", ".md"}
    reader.types("SAVED")
    assert b"withheld" in gzip.decompress((reader.folder / "prod.dump.json.gz").read_bytes())
    reader.types(cause, status=2)
    reader.types("HELD", status=2)
    assert lab.writes() == []
    reader.types("DONE", "HEALTHY")
    assert reboots_once_healthy(lab) == 1


@covers("on-call", "Taking a change back")
def test_a_fatal_change(reader, lab):
    lab.load("fatal_change", "4.20", USUAL)
    reader.types("HEALTHY")
    assert reboots_once_healthy(lab) == 1


@covers("on-call", "Unpausing a pool", "Undoing a run", "Why did my nodes reboot?")
def test_a_paused_pool(reader, lab):
    lab.load("paused_with_change", "4.20", USUAL)
    run_id = RUN_ID.search(reader.types("HEALTHY"))[0]
    assert reboots_once_healthy(lab) == 2
    reader.types(run_id)
    reader.commands[0] = RUN_ID.sub(run_id, reader.commands[0])
    reader.types()
    assert lab.api.get("MachineConfigPool", "worker")["spec"]["paused"] and reboots_once_healthy(lab) == 2
    reader.types("MachineConfig/50-motd", "reboot of 2 nodes")


@covers("on-call", "Freeing a drain")
def test_a_blocked_drain(reader, lab):
    lab.load("blocked_drain", "4.20", {"master": 3, "worker": 2})
    reader.types("HEALTHY")
    assert reboots_once_healthy(lab) == 2 and not lab.api.list("Pod", "shop")


@covers("gitops", "Judging a change", "A merge gate", "Rolling out with Git")
def test_a_change_from_git(reader, lab):
    lab.load("healthy", "4.20", USUAL)
    reader.has_program("oc", tool("oc"))
    shutil.copytree(ROOT / "examples" / "merge-request", reader.folder / "ci")
    reader.shell("git init -q; git add ci; git -c user.name=x -c user.email=x@example.com commit -qm x")
    reader.shell("git update-ref refs/remotes/origin/main HEAD")
    for name in ("motd.yaml", "overlays/prod/motd.yaml"):
        reader.has_file(name, MOTD)
    reader.types(fenced("gitops", "text")["Judging a change"])
    reader.types("NO NEW FAULT", again=True)
    reader.has_file("overlays/prod/master.yaml", machine_config("50-master", "master", {"/etc/motd": "hi"}))
    reader.types("mco_reject_control_plane", status=2)
    assert lab.writes() == []
    reader.types()
    reader.shell("rm overlays/prod/master.yaml; oc apply -f overlays/prod")
    assert reboots_once_healthy(lab) == 2
    reader.has_file("overlays/prod/motd.yaml", machine_config("50-motd", "worker", {"/etc/motd": "Goodbye\n"}))
    reader.shell("oc apply -f overlays/prod")
    reader.types("SUCCESS")
    assert sum(lab.reboots().values()) == 4


@covers("gitops", "Objects that Git or an operator owns")
def test_objects_that_argo_owns(reader, lab):
    lab.load(Scenario(kept_by_argo), "4.20", SMALL)
    reader.types("HELD", "FILES")
    names = {path.name for path in reader.folder.glob("reports/*.yaml")}
    assert names == {"localhost.change.apply.yaml", "localhost.change.delete.yaml"} and lab.writes() == []


@covers("upgrades", "Before an upgrade")
def test_getting_ready_to_upgrade(reader, lab):
    lab.load("orphan_without_owner", "4.20", SMALL)
    reader.types("generated", status=2)
    reader.types("DONE")
    reader.types("4.21")
    assert reboots_once_healthy(lab) == 0
    reader.types(again=True)
    lab.machines["worker-0"].disk.write("/etc/kubernetes/kubelet.conf", b"edited")
    reader.types("/etc/kubernetes/kubelet.conf", status=2)


@covers("upgrades", "When an upgrade has stopped")
def test_an_upgrade_that_has_stopped(reader, lab):
    lab.load("incident_a", "4.6", {"master": 3, "worker": 1})
    reader.types("STUCK", "mco_registry_keep=blocked", "mco_registry_keep=allowed", status=2)
    reader.types("HEALTHY")
    assert reboots_once_healthy(lab) == 4


@covers("rollout", "Rolling out a change", "An approval after the canaries")
def test_rollouts(reader, lab):
    lab.load("healthy", "4.20", USUAL)
    reader.has_file("motd.yaml", MOTD)
    reader.has_file("chrony.yaml", machine_config("50-chrony", "worker", {"/etc/chrony.conf": "server ntp\n"}))
    reader.types("worker-0", "worker-1")
    assert lab.writes() == []
    reader.types()
    assert reboots_once_healthy(lab) == 2
    reader.types("it waits")
    assert lab.api.get("MachineConfigPool", "worker")["spec"]["paused"] and sum(lab.reboots().values()) == 3
    reader.types()
    assert reboots_once_healthy(lab) == 4


@covers("fleets", "Checking", "Repairing")
def test_a_fleet(reader, lab):
    with Lab() as second:
        labs = {"prod": second, "staging": lab}
        hosts = {name: member(each.load("stale_daemon_proxy", "4.20", SMALL)) for name, each in labs.items()}
        inventory(reader.folder, hosts).rename(reader.folder / "clusters.yml")
        reader.types("FLEET    2 clusters")
        reader.types()
        clusters = summaries(reader.folder / "reports")
        assert clusters["prod"]["earlier"] and column(clusters, "status") == dict.fromkeys(labs, "at_risk")
        assert "as of" in (reader.folder / "reports/fleet/index.html").read_text()
        output = reader.types("REPAIRED prod and staging")
        assert re.findall(r"(?m)^(\w+) .* HEALTHY", output) == ["staging", "prod"]
        assert [reboots_once_healthy(each) for each in labs.values()] == [0, 0]


@covers("alerts", "What is new", "A message in chat", "Prometheus", "JUnit")
def test_alerts(reader, lab, slack):  # noqa: F811
    lab.load("paused_with_change", "4.20", SMALL)
    inventory(reader.folder, {"prod": member(lab, "diagnose")}).rename(reader.folder / "clusters.yml")
    reader.has_file("webhook.yml", {"mco_webhook": slack.url})
    reader.types("SEEN     new")
    reader.types("SEEN     standing since", again=True)
    assert slack.texts == []
    lab.api.patch("MachineConfigPool", "worker", {"spec": {"paused": False}})
    lab.settle()
    assert slack.url not in reader.types("RESOLVED")
    (message,) = slack.texts
    assert "RESOLVED on prod" in message

    lab.api.patch("MachineConfigPool", "worker", {"spec": {"paused": True}})
    reader.types()
    page, metric = (ROOT / "docs" / "alerts.md").read_text(), r"unstick_mco_\w+"
    assert set(re.findall(metric, page)) == set(re.findall(metric, (reader.folder / "reports/prod.prom").read_text()))
    rules = (ROOT / "examples" / "prometheus" / "alerts.yml").read_text()
    assert set(re.findall(r"`(MCO\w+)`", page)) == set(re.findall(r"alert: (\w+)", rules))

    lab.api.patch("MachineConfigPool", "worker", {"spec": {"paused": False}})
    reader.has_file("overlays/prod/tool.yaml", machine_config("60-tool", "worker", {"/usr/bin/tool": "x"}))
    reader.types(status=2)
    assert ElementTree.parse(reader.folder / "reports/localhost.junit.xml").getroot().get("failures") == "1"


@covers(OFFLINE, "Single-node and two-node clusters", "Changing mirrors")
def test_a_single_node_and_its_mirrors(reader, lab):
    lab.load(Scenario(single_node), "4.20", {"master": 1})
    reader.types("HEALTHY")
    assert reboots_once_healthy(lab) == 1
    reader.has_must_gather()
    mirrors = [{"source": "registry.example.com/shop", "mirrors": ["mirror.example.com/shop"]}]
    reader.has_file("mirrors.yaml", new("ImageDigestMirrorSet", "shop", spec={"imageDigestMirrors": mirrors}))
    reader.types("reload", "NO NEW FAULT")


@covers(OFFLINE, "Installing without a network")
def test_installing_from_a_bundle(reader, lab):
    reader.shell(f"tar -cC {ROOT} galaxy.yml README.md requirements.txt meta playbooks plugins roles docs | tar -x")
    for _step in range(3):
        reader.types()
    reader.shell(f"mkdir inside; mv bundle inside; {sys.executable} -m venv inside/venv")
    reader.folder /= "inside"
    reader.environment = {**Home(reader.folder).environment, "KUBECONFIG": str(lab.kubeconfig)}
    reader.types("Successfully installed")
    reader.types("was installed successfully")
    lab.load("healthy", "4.20", SMALL)
    assert "HEALTHY" in reader.shell("ansible-playbook unstick.mco.health_check")


@covers("writing-roles", "Trying things by hand")
def test_the_lab_by_hand_and_from_pytest(reader, lab):
    reader.has_program("unstick-mco-lab", f"{sys.executable} -m unstick_mco_lab")
    reader.types("stale_daemon_proxy")
    try:
        reader.types("kubeconfig")
        reader.types()
        reader.types("HEALTHY")
        status = json.loads(reader.types())
        assert status["converged"] and "patch daemonsets machine-config-daemon" in status["writes"]
        reader.types()
    finally:
        reader.shell("unstick-mco-lab down")

    names = {}
    exec(fenced("writing-roles", "python")["pytest"], names)
    names["test_unpausing_reboots_each_worker_once"](lab)
    shown, example = fenced("writing-roles", "yaml"), ROOT / "examples" / "own-role"
    assert shown["A role of your own"] in (example / "roles/morning_repair/tasks/main.yml").read_text()
    assert shown["Molecule"] in (example / "molecule/default/create.yml").read_text()
