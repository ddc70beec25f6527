"""Finds the files of a user's own tasks that run before and after a repair."""

from __future__ import annotations

import os
from typing import Any

from ansible.errors import AnsibleError

from ..module_utils._base.errors import InputError


def hook_path(given: Any, playbook_dir: str) -> str:
    """The path as it works from the current folder. A relative one that is not there is taken from the playbook's."""
    path = os.path.expanduser(str(given))
    beside_playbook = os.path.join(playbook_dir, path)
    return beside_playbook if not os.path.isfile(path) and os.path.isfile(beside_playbook) else path


def checked_hook(name: str, given: Any, playbook_dir: str, loader: Any) -> str:
    """The hook's absolute path. Ansible would find a bad after hook only once the repair has been made."""
    path = os.path.abspath(hook_path(given, playbook_dir))
    if not os.path.isfile(path):
        raise InputError(f"the {name} hook {path} is not a file. Nothing was done")
    try:
        tasks = loader.load_from_file(path)
    except AnsibleError:
        raise InputError(f"the {name} hook {path} cannot be read as YAML. Nothing was done") from None
    if not isinstance(tasks, list) or not all(isinstance(task, dict) and "hosts" not in task for task in tasks):
        raise InputError(f"the {name} hook {path} is not a list of tasks. Nothing was done")
    return path
