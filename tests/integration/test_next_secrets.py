"""NEXT repeats the run's extra variables, but none that can hold a password."""

import json

import pytest

from tests.integration.calls import playbook
from tests.integration.fleet.fleets import SMALL

pytestmark = pytest.mark.thorough


def test_next_leaves_out_ssh_arguments_from_the_command_line(lab, tmp_path):
    lab.load("stale_daemon_proxy", "4.6", nodes=SMALL)
    variables = {"mco_kubeconfig": str(lab.kubeconfig), "mco_ssh_args": "-o 'ProxyCommand=sshpass -p hunter2 true'"}
    run = playbook("unstick.mco.health_check", "-e", json.dumps(variables), cwd=tmp_path)
    assert "hunter2" not in run.stdout
    assert "\nNEXT " in run.stdout and "add mco_ssh_args yourself" in run.stdout
