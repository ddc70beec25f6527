"""Under Ansible's loader, the collection's private code keeps its bytecode."""

import os
import shutil
import subprocess
import sys

from tests.shared_data import ROOT

IMPORT = """
from ansible.plugins.loader import init_plugin_loader
init_plugin_loader()
import ansible_collections.unstick.mco.plugins.plugin_utils._reports.screen
"""


def test_an_import_leaves_bytecode_for_the_next_run(tmp_path):
    plugins = tmp_path / "ansible_collections/unstick/mco/plugins"
    shutil.copytree(ROOT / "plugins", plugins, ignore=shutil.ignore_patterns("__pycache__"))
    environment = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run([sys.executable, "-c", IMPORT], env=environment, stdin=subprocess.DEVNULL, check=True)
    assert {"screen", "text"} <= {path.name.partition(".")[0] for path in plugins.rglob("*.pyc")}
