"""The molecule scenarios, replayed on the shared lab.

`molecule test` starts an API server for each scenario and two Ansible processes for each step, which is most of its
cost. Here the same playbooks run in the same order, and consecutive steps share one process.
"""

import itertools
import re
import tempfile
from pathlib import Path

import pytest
import yaml

from tests.integration.calls import playbook
from tests.shared_data import ROOT
from unstick_mco_lab.server import attached

FOLDER = ROOT / "molecule"
DEFAULTS = yaml.safe_load((ROOT / ".config" / "molecule" / "config.yml").read_text())
PLAYBOOKS = {"check": "converge.yml", "idempotence": "converge.yml", **DEFAULTS["ansible"]["playbooks"]}
# A scenario without a vars.yml starts labs of its own.
SCENARIOS = sorted(path.parent.name for path in FOLDER.glob("*/vars.yml"))


def steps_of(scenario):
    settings = yaml.safe_load((scenario / "molecule.yml").read_text())
    assert set(settings) == {"scenario"}, "only molecule itself applies other settings"
    first, *steps, last = {**DEFAULTS["scenario"], **settings["scenario"]}["test_sequence"]
    assert (first, last) == ("create", "destroy")
    return steps


def run(scenario, steps, folder):
    done = playbook(
        *(scenario / PLAYBOOKS.get(step, f"{step}.yml") for step in steps),
        *(["--check"] if steps == ["check"] else []),
        f"--inventory={FOLDER / '_lab' / 'inventory.yml'}",
        f"--extra-vars=@{scenario / 'vars.yml'}",
        ANSIBLE_GATHERING=DEFAULTS["ansible"]["cfg"]["defaults"]["gathering"],
        MOLECULE_EPHEMERAL_DIRECTORY=str(folder),
        MOLECULE_PROJECT_DIRECTORY=str(ROOT),
    )
    assert done.returncode == 0, done.stdout
    # Each playbook ends with a recap, whose counts include those of the playbooks before it.
    totals = [0, *map(int, re.findall(r"(?m)^lab +: ok=\d+ +changed=(\d+)", done.stdout))]
    assert len(totals) == len(steps) + 1, done.stdout
    for step, before, after in zip(steps, totals, totals[1:]):
        assert step != "idempotence" or after == before, done.stdout


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(lab, name):
    scenario = FOLDER / name
    variables = yaml.safe_load((scenario / "vars.yml").read_text())
    lab.load(variables["lab_scenario"], variables["lab_release"])
    # pytest's own folders have paths too long for a socket.
    with tempfile.TemporaryDirectory() as folder, attached(lab, Path(folder) / "lab"):
        for _, steps in itertools.groupby(steps_of(scenario), lambda step: step == "check"):
            run(scenario, list(steps), folder)
