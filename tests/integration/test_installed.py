"""The collection and the lab as users install them, used outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.integration.calls import ansible_environment
from tests.integration.rollout.changes import MOTD
from tests.shared_data import ROOT

pytestmark = pytest.mark.thorough


class Home:
    """A user's folder, with a virtual environment and a collection path of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {
            **{name: value for name, value in ansible_environment().items() if not name.startswith("PYTHON")},
            "PATH": os.pathsep.join([str(folder / "venv" / "bin"), "/usr/local/bin", os.defpath]),
            "ANSIBLE_COLLECTIONS_PATH": str(folder / "collections"),
        }

    def run(self, command, cwd=".", passes=(0,), **environment):
        done = subprocess.run(
            ["bash", "-ec", command],
            cwd=self.folder / cwd,
            env={**self.environment, **environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode in passes, f"{command}\n{done.stdout[-4000:]}"
        return done.stdout


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Git installs only what is committed, so the working tree becomes a repository of its own."""
    user = Home(tmp_path_factory.mktemp("home"))
    (user.folder / "source").mkdir()
    user.run(f"git -C {ROOT} ls-files -zco --exclude-standard | tar -cC {ROOT} --null -T - | tar -xC source")
    user.run("git init -q; git add -A; git -c user.name=x -c user.email=x@example.com commit -qm x", cwd="source")
    user.run(f"{sys.executable} -m venv venv")
    user.run('pip install -q -r requirements.txt molecule pytest "git+file://$PWD"', cwd="source")
    return user


INSTALLS = {
    "git": 'ansible-galaxy collection install --force "git+file://$PWD"',
    "tarball": "ansible-galaxy collection build -f; ansible-galaxy collection install --force unstick-mco-*.tar.gz",
}


@pytest.mark.parametrize("way", INSTALLS)
def test_the_commands_of_the_readme(home, lab, way):
    home.run(INSTALLS[way], cwd="source")
    work = home.folder / way
    (work / "overlays" / "prod").mkdir(parents=True)
    for place in (work, work / "overlays" / "prod"):
        (place / "motd.yaml").write_text(yaml.safe_dump(json.loads(json.dumps(MOTD))))
    lab.load("healthy", "4.20", {"master": 3, "worker": 2})
    shutil.make_archive(work / "must-gather", "gztar", lab.dump(work / "gathered"))

    commands = re.findall(r"(?m)^ansible-playbook [^#\n]*", (ROOT / "README.md").read_text())
    assert len(commands) > 5
    for command in commands:
        home.run(f"{command} -e mco_report_dir=reports -e mco_soak=0", cwd=way, KUBECONFIG=str(lab.kubeconfig))
    assert lab.reboots()["worker-0"] == 1

    lab.load("node_down", "4.20")
    check = "ansible-playbook unstick.mco.health_check -e mco_report_dir=reports"
    home.run(check, cwd=way, passes=(2,), KUBECONFIG=str(lab.kubeconfig))
    assert 'id="rule-node_down_in_update"' in (work / "reports" / "localhost.html").read_text()


def test_a_user_s_own_role_with_molecule_and_pytest(home):
    home.run(INSTALLS["git"], cwd="source")
    home.run("cp -r collections/ansible_collections/unstick/mco/examples/own-role .")
    assert "site-packages" in home.run("unstick-mco-lab playbook create", cwd="own-role")
    home.run("molecule test", cwd="own-role")
    assert "1 passed" in home.run("pytest -q", cwd="own-role")
