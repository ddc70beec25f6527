"""Ansible's own keywords work with the modules as their documentation says."""

import importlib
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.integration.calls import ansible_environment, playbook
from tests.shared_data import ROOT

pytestmark = pytest.mark.thorough


def test_each_module_says_whether_it_takes_async():
    modules = [path.stem for path in (ROOT / "plugins" / "modules").glob("[a-z]*.py")]
    command = [Path(sys.executable).with_name("ansible-doc"), "--json", *(f"unstick.mco.{name}" for name in modules)]
    pages = json.loads(subprocess.check_output(command, env=ansible_environment(), stdin=subprocess.DEVNULL))
    for name in modules:
        action = importlib.import_module(f"plugins.action.{name}").ActionModule
        stated = pages[f"unstick.mco.{name}"]["doc"]["attributes"].get("async", {}).get("support")
        assert stated in (("full", "partial") if action._supports_async else ("none",)), name


def test_a_default_for_the_repairs_reaches_them_and_spares_the_info_modules(lab, tmp_path):
    lab.load("healthy", "4.6", nodes={"master": 1, "worker": 1})
    defaults = {
        "group/unstick.mco.mco": {"kubeconfig": str(lab.kubeconfig)},
        "group/unstick.mco.repairs": {"max_reboots": -1},
    }
    tasks = [
        {"unstick.mco.pool_info": {}},
        {"unstick.mco.remediate": {}, "register": "repair", "ignore_errors": True},
        {"assert": {"that": "'mco_max_reboots' in repair.msg"}},
    ]
    play = {"hosts": "localhost", "gather_facts": False, "module_defaults": defaults, "tasks": tasks}
    (tmp_path / "site.yml").write_text(json.dumps([play]))
    run = playbook("site.yml", cwd=tmp_path)
    assert run.returncode == 0, run.stdout
