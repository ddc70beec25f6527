import json
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

from tests.shared_data import ROOT
from unstick_mco_lab.process import poll
from unstick_mco_lab.tools import tool

PARENT = """
import pathlib, sys, time
from unstick_mco_lab.process import Process
child = Process(["sh", "-c", "echo up; exec sleep 600"], pathlib.Path(sys.argv[1]))
print(child.pid, flush=True)
time.sleep(600)
"""


def run(folder, *arguments):
    command = [sys.executable, "-m", "unstick_mco_lab", *arguments, "--dir", folder]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900, check=False)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_a_detached_lab_starts_reports_and_leaves_nothing(tmp_path):
    try:
        started = run(tmp_path, "up", "--scenario", "paused_with_change", "--nodes", "worker=1", "--hours", "0.5")
        assert started.stdout.strip() == str(tmp_path / "kubeconfig"), started.stderr
        server = urlsplit(json.loads((tmp_path / "kubeconfig").read_text())["clusters"][0]["cluster"]["server"])
        status = json.loads(run(tmp_path, "status").stdout)
        assert (status["reboots"], status["writes"], status["converged"]) == ({"worker-0": 0}, [], False)
        assert "there is no scenario 'typo'" in run(tmp_path, "load", "--scenario", "typo").stderr
    finally:
        assert run(tmp_path, "down").returncode == 0
    assert [path.name for path in tmp_path.iterdir()] == ["lab.log"]
    with socket.socket() as probe:
        assert probe.connect_ex((server.hostname, server.port)) != 0
    assert "no lab runs" in run(tmp_path, "status").stderr
    assert run(tmp_path, "down").returncode == 0


def test_a_child_dies_with_a_parent_that_is_killed(tmp_path):
    log = tmp_path / "child.log"
    with subprocess.Popen([sys.executable, "-c", PARENT, log], cwd=ROOT, stdout=subprocess.PIPE) as parent:
        try:
            child = int(parent.stdout.readline())
            poll(log.read_text, "the child to start")
            assert is_running(child)
        finally:
            parent.kill()
    poll(lambda: not is_running(child), "the child to end")


def test_oc_prints_the_columns_of_openshift(lab):
    lab.load("healthy", "4.20", {"master": 1})
    command = [tool("oc"), f"--kubeconfig={lab.kubeconfig}", "get", "mcp"]
    header, master = subprocess.check_output(command, text=True).splitlines()[:2]
    counts = "MACHINECOUNT READYMACHINECOUNT UPDATEDMACHINECOUNT DEGRADEDMACHINECOUNT"
    assert header.split() == f"NAME CONFIG UPDATED UPDATING DEGRADED {counts} AGE".split()
    assert master.split()[2:9] == ["True", "False", "False", "1", "1", "1", "0"]


def test_the_command_keeps_its_earlier_name():
    assert "node_down" in subprocess.check_output([sys.executable, "-m", "tests.lab", "scenarios"], cwd=ROOT, text=True)
