"""Calls operations in-process, as the action plugin does, and whole playbooks, as an operator does."""

import functools
import importlib
import os
import subprocess
import sys
from pathlib import Path

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from tests.shared_data import ROOT
from unstick_mco_lab import rbac

CONSENT = {"max_reboots": 100, "allow_control_plane": True}


def params_for(operation, **options):
    validation = ArgumentSpecValidator(operation.argument_spec).validate(options)
    assert not validation.error_messages
    return validation.validated_parameters


@functools.cache
def operation_of(module):
    return importlib.import_module(f"plugins.action.{module}").ActionModule.operation


def tier_of(operation):
    """The tier of rbac/ that the docs give for its module. One that a test put together gets the highest."""
    tiers = (tier for module, tier in rbac.documented_tiers().items() if operation_of(module) is operation)
    return next(tiers, rbac.REPAIR_NODES)


def call(operation, lab, check_mode=False, diff=False, **options):
    """As a user with no more than the operation's tier. Progress is printed, for when a test fails."""
    named = "host" in options or "source" in options
    stated = {} if named else {"kubeconfig": str(lab.tier_kubeconfigs[tier_of(operation)])}
    patience = {name: 90 for name in ("timeout", "settle_timeout") if name in operation.argument_spec}
    return operation(params_for(operation, **{**stated, **patience, **options}), check_mode, diff, print)


def ansible_environment(**more):
    """Never the developer's own cluster: the default kubeconfig and the K8S_AUTH_* variables are out of reach."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("K8S_AUTH_", "KUBERNETES_"))}
    return {
        **kept,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "ANSIBLE_COLLECTIONS_PATH": str(ROOT / ".build" / "collections"),
        "ANSIBLE_NOCOLOR": "1",
        "KUBECONFIG": os.devnull,
        "LC_ALL": "C.UTF-8",
        **more,
    }


def playbook(*arguments, cwd=None, **environment):
    """The finished process, with both of its streams in `stdout`."""
    return subprocess.run(
        [os.environ.get("MCO_ANSIBLE_PLAYBOOK", "ansible-playbook"), *map(str, arguments)],
        cwd=cwd,
        env=ansible_environment(**environment),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
