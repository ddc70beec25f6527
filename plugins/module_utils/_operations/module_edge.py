"""Runs an operation as an Ansible module, which is how it reaches a bastion."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from .operation import Operation


class _QuietModule(AnsibleModule):
    def _log_invocation(self) -> None:
        """Options stay out of the system log: a kubeconfig or a proxy URL can hold credentials."""


def run_module(operation: Operation) -> None:
    module = _QuietModule(argument_spec=operation.argument_spec, supports_check_mode=True)
    result = operation(module.params, module.check_mode, module._diff)
    finish = module.fail_json if result.pop("failed", False) else module.exit_json
    finish(**result, invocation={})
