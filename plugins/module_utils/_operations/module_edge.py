"""Runs an operation as an Ansible module, which is how it reaches a bastion."""

from __future__ import annotations

import os
import select
import sys
import threading

from ansible.module_utils.basic import AnsibleModule

from .operation import Operation


class _QuietModule(AnsibleModule):
    def _log_invocation(self) -> None:
        """Logs nothing. Options stay out of the system log: a kubeconfig or a proxy URL can hold credentials."""


def _exit_with_reader() -> None:
    """Ends the module when its output is closed.

    Once nobody reads the output, Ansible is gone, and the work must not go on unseen. It is safe to kill.
    """
    output = select.poll()
    output.register(sys.stdout, 0)
    if any(events & (select.POLLERR | select.POLLHUP) for descriptor, events in output.poll()):
        os._exit(1)


def run_module(operation: Operation) -> None:
    module = _QuietModule(argument_spec=operation.argument_spec, supports_check_mode=True)
    threading.Thread(target=_exit_with_reader, daemon=True).start()
    result = operation(module.params, module.check_mode, module._diff)
    finish = module.fail_json if result.pop("failed", False) else module.exit_json
    finish(**result, invocation={})
