"""The base of every action plugin: runs an operation in this process, or as a module on a bastion."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import threading
from collections.abc import Iterator
from typing import Any, ClassVar

from ansible import constants
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._model.errors import InputError, UnstickError
from ..module_utils._model.objects import Json
from ..module_utils._model.redaction import scrub_text
from ..module_utils._operations.operation import Operation
from ..module_utils._reports.next_command import Invocation
from ..module_utils._reports.screen import render_screen
from ._arguments import resolve_arguments
from ._publishing import invocation_of, write_reports
from ._speed import preload_for_fleet, rare_collections

_COLORS = {"stuck": "red", "unknown": "red", "at_risk": "yellow"}

preload_for_fleet()


class OperationAction(ActionBase):
    operation: ClassVar[Operation]
    # The playbook that the screen offers to run next.
    next_playbook: ClassVar[str] = "remediate"
    # Cluster hosts have no connection of their own.
    _requires_connection = False

    def run(self, tmp: Any = None, task_vars: Json | None = None) -> Json:
        task_vars = task_vars or {}
        result: Json = super().run(tmp, task_vars)
        try:
            arguments = self._arguments(task_vars)
            params = self._validated(arguments)
            result.update(
                self._run_here(params, task_vars) if self._is_local(params) else self._run_there(arguments, task_vars)
            )
            self.publish(result, params, task_vars)
        except UnstickError as error:
            result.update(failed=True, msg=scrub_text(str(error)))
        self.conclude(result, task_vars)
        if result.get("failed") and "report" in result and Display().verbosity == 0:
            self.shorten(result)
        return result

    def publish(self, result: Json, params: Json, task_vars: Json) -> None:
        """Show and store what the operation returned. Reports are written before the task fails."""
        report = result.get("report")
        if report:
            invocation = invocation_of(self.next_playbook, task_vars, params, self._loader)
            self.show(self.screen(report, invocation), _COLORS.get(report["status"]))
            if params.get("report_dir"):
                result["report_files"] = write_reports(report, params["report_dir"])

    def screen(self, report: Json, invocation: Invocation) -> str:
        return render_screen(report, invocation)

    def conclude(self, result: Json, task_vars: Json) -> None:
        """Sees the whole result, whether or not the operation ran."""

    def shorten(self, result: Json) -> None:
        """Ansible prints a failed task's whole result, which would push the screen out of sight."""
        if not self._task.register:
            del result["report"]

    def show(self, text: str, color: str | None = None) -> None:
        if text and not self._task.no_log:
            Display().display(text, color=color, stderr="json" in str(constants.DEFAULT_STDOUT_CALLBACK))

    def _arguments(self, task_vars: Json) -> Json:
        def variable(name: str) -> Any:
            return self._templar.template(task_vars[name]) if task_vars.get(name) is not None else None

        arguments = resolve_arguments(self.operation.argument_spec, self._task.args, variable)
        if "cluster_name" in self.operation.argument_spec:
            arguments.setdefault("cluster_name", str(task_vars.get("inventory_hostname", "localhost")))
        return arguments

    def _validated(self, arguments: Json) -> Json:
        validation = ArgumentSpecValidator(self.operation.argument_spec).validate(arguments)
        if validation.error_messages:
            raise InputError("; ".join(validation.error_messages))
        return validation.validated_parameters

    def _is_local(self, params: Json) -> bool:
        """In-process saves a second per task and can show progress, but needs the libraries in Ansible's own Python."""
        delegate = self._task.delegate_to
        local = delegate in ("localhost", "127.0.0.1") if delegate else self._connection.transport == "local"
        return local and not self._task.become and bool(params.get("source") or importlib.util.find_spec("kubernetes"))

    def _run_here(self, params: Json, task_vars: Json) -> Json:
        environment: Json = {}
        self._compute_environment_string(environment)
        host = task_vars.get("inventory_hostname", "localhost")
        with _environment(environment), _bound_to_parent(), rare_collections():
            return self.operation(
                params,
                self._task.check_mode,
                self._task.diff,
                lambda line: self.show(f"{host}: {' '.join(line.split())}"),
            )

    def _run_there(self, arguments: Json, task_vars: Json) -> Json:
        try:
            result = self._execute_module(module_args=arguments, task_vars=task_vars)
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        result.pop("invocation", None)
        return result


@contextlib.contextmanager
def _environment(variables: Json) -> Iterator[None]:
    """The task's `environment`, which a module would get from its shell."""
    earlier = dict(os.environ)
    os.environ.update({str(name): str(value) for name, value in variables.items()})
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(earlier)


@contextlib.contextmanager
def _bound_to_parent() -> Iterator[None]:
    """A worker outlives a killed ansible-playbook, and would go on repairing where nobody sees it."""
    parent, finished = os.getppid(), threading.Event()

    def watch() -> None:
        while not finished.wait(0.2):
            if os.getppid() != parent:
                os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
