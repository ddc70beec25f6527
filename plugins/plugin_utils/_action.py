"""The base of every action plugin: runs an operation in this process, or as a module on a bastion."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import os
from collections.abc import Iterator
from typing import Any, ClassVar

from ansible import constants, context
from ansible.errors import AnsibleError
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.validation import check_type_path
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._base.errors import InputError, UnstickError
from ..module_utils._base.redaction import scrub_text
from ..module_utils._kube.objects import Json
from ..module_utils._operations.arguments import REMEDIATING, REPORT_FILES
from ..module_utils._operations.operation import Operation
from ..module_utils._reports.report import unknown_report
from ._arguments import overridden, resolve_arguments, with_absolute_paths, with_environment
from ._hooks import hook_path
from ._inventory import require_hosts, require_parsed
from ._invocation import Origin, invocation_of, with_next_role
from ._lifetime import bound_to_parent
from ._publishing import formats_of, write_reports
from ._reports.next_command import Invocation, commands_json
from ._reports.screen import render_screen, server_line
from ._roles import Role
from ._source_files import write_source_files
from ._speed import freeze_imports, preload_for_fleet, raised_gc_threshold
from ._spelling import check_extra_vars, check_names, check_role_names

_COLORS = {"stuck": "red", "unknown": "red", "at_risk": "yellow"}

preload_for_fleet()
freeze_imports()


class OperationAction(ActionBase):
    operation: ClassVar[Operation]
    # The playbook that the screen offers to run next, and its options.
    next_playbook: str = "remediate"
    next_options: Json = REMEDIATING
    # Cluster hosts have no connection of their own.
    _requires_connection = False

    def run(self, tmp: Any = None, task_vars: Json | None = None) -> Json:
        task_vars = task_vars or {}
        result: Json = super().run(tmp, task_vars)
        warnings: list[str] = []
        try:
            warnings = self.check_invocation(task_vars)
            arguments = self._arguments(task_vars)
            params = self._validated(arguments)
            with bound_to_parent():
                here = self._is_local(params)
                result.update(self._run_here(params, task_vars) if here else self._run_there(arguments, task_vars))
            self.publish(result, params, task_vars)
        except UnstickError as error:
            result.update(failed=True, msg=scrub_text(str(error)))
        if warnings:
            result["warnings"] = [*result.get("warnings", ()), *warnings]
        self.conclude(result, task_vars)
        self.hand_over(result, task_vars)
        return result

    def role(self, task_vars: Json) -> Role | None:
        """The role whose own task this is. A hook's tasks are not the role's own."""
        name = task_vars.get("__mco_role")
        return Role(str(name), self.operation.argument_spec) if name else None

    def check_invocation(self, task_vars: Json) -> list[str]:
        """Refuses a run of which Ansible has dropped a part: an inventory, a variable or a word. Returns warnings."""
        require_hosts(task_vars)
        require_parsed(task_vars, self._inventory._inventory.processed_sources)
        role = self.role(task_vars)
        check_extra_vars(context.CLIARGS.get("extra_vars") or (), role)
        warnings = check_names(task_vars, self.operation.argument_spec)
        return warnings + check_role_names(role, task_vars, self._task._role._role_params) if role else warnings

    def publish(self, result: Json, params: Json, task_vars: Json) -> None:
        """Show and store what the operation returned. Reports are written before the task fails."""
        report = result.get("report")
        if report:
            invocation = self._invocation(report, task_vars) if report["plan"]["repairs"] else Invocation()
            report["next"] = commands_json(report, invocation)
            if self.shows_screen(task_vars):
                self.show(self.screen(report, invocation), _COLORS.get(report["status"]))
            if params.get("report_dir"):
                result["report_files"] = write_reports(report, params["report_dir"], formats_of(params))
            files, lines = write_source_files(report, params.get("report_dir"))
            result.get("report_files", []).extend(files)
            self.show("\n".join(lines) if self.shows_screen(task_vars) else "")
        elif "server" in result:
            self.show(server_line(result["server"], not params.get("source"), params.get("cluster_name") or ""))

    def shows_screen(self, task_vars: Json) -> bool:
        return True

    def screen(self, report: Json, invocation: Invocation) -> str:
        return render_screen(report, invocation)

    def conclude(self, result: Json, task_vars: Json) -> None:
        """Sees the whole result, whether or not the operation ran. A refusal replaces an earlier run's report."""
        spec = self.operation.argument_spec
        if "report" in result or not result.get("failed") or "fail_on" not in spec:
            return
        with contextlib.suppress(AnsibleError, InputError):
            given = self._resolved({name: spec[name] for name in (*REPORT_FILES, "cluster_name", "source")}, task_vars)
            if "report_dir" in given:
                name = str(given.get("cluster_name", task_vars.get("inventory_hostname", "localhost")))
                report = unknown_report(name, scrub_text(str(result.get("msg"))), live="source" not in given)
                write_reports(report, check_type_path(given["report_dir"]), formats_of(given))

    def hand_over(self, result: Json, task_vars: Json) -> None:
        """Ansible prints a failed task's whole result, which would push the screen out of sight."""
        if result.get("failed") and "report" in result:
            self.store(result, task_vars)
            if Display().verbosity == 0 and ("stored_in" in result or not self._task.register):
                self.shorten(result)

    def store(self, result: Json, task_vars: Json) -> None:
        """A role's next task loads the whole result from this file. On a full disk the result stays as it is."""
        if role := self.role(task_vars):
            with contextlib.suppress(InputError):
                result["stored_in"] = role.store(str(task_vars["inventory_hostname"]), result)

    def shorten(self, result: Json) -> None:
        del result["report"]

    def show(self, text: str, color: str | None = None) -> None:
        if text and not self._task.no_log:
            Display().display(text, color=color, stderr="json" in str(constants.DEFAULT_STDOUT_CALLBACK))

    @property
    def _inventory(self) -> Any:
        return self._task.get_variable_manager()._inventory

    def _variable(self, name: str, task_vars: Json) -> Any:
        return self._templar.template(task_vars[name]) if task_vars.get(name) is not None else None

    def _resolved(self, spec: Json, task_vars: Json) -> Json:
        """The values that the task and the variables give to these options."""
        others = self.operation.argument_spec.keys() - spec.keys()
        stated = {name: value for name, value in self._task.args.items() if name not in others}
        lookup, role = functools.partial(self._variable, task_vars=task_vars), self.role(task_vars)
        arguments = resolve_arguments(spec, stated, lookup)
        # A role's tasks state none of its options, so what its variables beat here is module_defaults.
        return overridden(arguments, role.values(spec, lookup)) if role else arguments

    def _invocation(self, report: Json, task_vars: Json) -> Invocation:
        next_role = Role(self.next_playbook, self.next_options)
        spec = {**self.next_options, **next_role.hooks}
        try:
            arguments = self._resolved(spec, task_vars)
            if self.next_playbook != task_vars.get("__mco_role"):
                own = next_role.values(spec, lambda name: self._variable(name, task_vars))
                arguments = with_next_role(arguments, own)
            for name in next_role.hooks.keys() & arguments.keys():
                arguments[name] = hook_path(arguments[name], str(task_vars["playbook_dir"]))
        except (AnsibleError, InputError) as error:
            return Invocation(obstacle=scrub_text(str(error)))
        if report.get("run", {}).get("waits_for") and not report["run"]["check_mode"]:
            # What has ended this run early must not end the next.
            arguments = {name: value for name, value in arguments.items() if name not in ("canary_only", "finish_by")}
        local = self._on_control_node()
        runs_on = "localhost" if local else str(self._task.delegate_to or task_vars["inventory_hostname"])
        environment = {**(os.environ if local else {}), **self._task_environment()}
        origin = Origin(task_vars, self._inventory, self._loader, self._templar, runs_on, environment)
        return invocation_of(next_role, spec, arguments, origin, report["plan"])

    def _arguments(self, task_vars: Json) -> Json:
        arguments = self._resolved(self.operation.argument_spec, task_vars)
        if "cluster_name" in self.operation.argument_spec:
            arguments.setdefault("cluster_name", str(task_vars.get("inventory_hostname", "localhost")))
        return arguments

    def _validated(self, arguments: Json) -> Json:
        validation = ArgumentSpecValidator(self.operation.argument_spec).validate(arguments)
        if validation.error_messages:
            raise InputError("; ".join(validation.error_messages))
        return validation.validated_parameters

    def _on_control_node(self) -> bool:
        delegate = self._task.delegate_to
        return delegate in ("localhost", "127.0.0.1") if delegate else self._connection.transport == "local"

    def _is_local(self, params: Json) -> bool:
        """In-process saves a second per task and can show progress, but needs the libraries in Ansible's own Python."""
        if self._task.become or self._task.async_val or not self._on_control_node():
            return False
        return bool(params.get("source") or importlib.util.find_spec("kubernetes"))

    def _task_environment(self) -> dict[str, str]:
        environment: Json = {}
        self._compute_environment_string(environment)
        return {str(name): str(value) for name, value in environment.items()}

    def _run_here(self, params: Json, task_vars: Json) -> Json:
        host = task_vars.get("inventory_hostname", "localhost")
        with _environment(self._task_environment()), raised_gc_threshold():
            return self.operation(
                params,
                self._task.check_mode,
                self._task.diff,
                lambda line: self.show(f"{host}: {' '.join(line.split())}"),
            )

    def _run_there(self, arguments: Json, task_vars: Json) -> Json:
        if self._on_control_node():
            # sudo clears the environment, and the module would fall back to the other user's kubeconfig.
            arguments = with_environment(arguments, {**os.environ, **self._task_environment()})
            arguments = with_absolute_paths(self.operation.argument_spec, arguments)
        in_background = bool(self._task.async_val)
        try:
            result = self._execute_module(module_args=arguments, task_vars=task_vars, wrap_async=in_background)
        finally:
            if not in_background:
                self._remove_tmp_path(self._connection._shell.tmpdir)
        result.pop("invocation", None)
        return result


@contextlib.contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """The task's `environment`, which a module would get from its shell."""
    earlier = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(earlier)
