"""The same role from pytest. The installed lab provides the fixture mco_lab."""

import os
import subprocess


def test_a_repair_that_needs_a_reboot_is_left_to_a_person(mco_lab):
    mco_lab.load("node_down", "4.20")
    command = ["ansible", "localhost", "-m", "include_role", "-a", "name=morning_repair"]
    variables = ["-e", f"mco_kubeconfig={mco_lab.kubeconfig}", "--playbook-dir", os.path.dirname(__file__)]
    finished = subprocess.run([*command, *variables], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert finished.returncode != 0 and "mco_max_reboots" in finished.stdout
    assert mco_lab.writes() == []
