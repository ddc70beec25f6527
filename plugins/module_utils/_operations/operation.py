"""An operation is what a module does, free of Ansible, so that the action plugin can run it in-process."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Callable, NamedTuple

from .._base.errors import describe_error
from .._base.redaction import scrub, scrub_text
from .._kube.objects import Json


class Call(NamedTuple):
    params: Mapping[str, Any]
    check_mode: bool
    diff: bool
    # Shows one line of progress at once, where there is a screen.
    show: Callable[[str], None]


class Operation(NamedTuple):
    argument_spec: Json
    run: Callable[[Call], Json]

    def __call__(
        self,
        params: Mapping[str, Any],
        check_mode: bool = False,
        diff: bool = False,
        show: Callable[[str], None] | None = None,
    ) -> Json:
        """The module's result. Nothing leaves here as a traceback, or with a secret in it."""
        call = Call(params, check_mode, diff, lambda line: show(scrub_text(line)) if show else None)
        try:
            result = self.run(call)
        except Exception as error:
            result = {"failed": True, "msg": describe_error(error)}
        return scrub({"changed": False, **result})
