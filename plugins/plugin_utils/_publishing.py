"""Puts a report where the operator looks for it: on the screen and in files on the control node."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Mapping
from datetime import datetime, timezone
from typing import Any

from ansible import context
from ansible.utils.vars import load_extra_vars

from ..module_utils._model.errors import InputError
from ..module_utils._model.objects import Json, parse_time
from ..module_utils._model.redaction import scrub
from ..module_utils._model.text import count
from ..module_utils._reports.fleet import fleet_report, summary_of
from ..module_utils._reports.markdown import render_markdown
from ..module_utils._reports.next_command import Invocation
from ..module_utils._reports.page import render_page

# Extra variables that the next command leaves out: secrets, and what concerned this run alone.
_NOT_REPEATED = ("api_key", "password", "proxy_headers", "source", "fail_on", "approved_plan", "manifests")


def write_reports(report: Json, folder: str) -> list[str]:
    name, observed = report["cluster"], parse_time(report["observed_at"]) or datetime.now(timezone.utc)
    return _write_formats(folder, name, report, fleet_report([summary_of(report, name)], observed), name)


def write_fleet_reports(fleet: Json, folder: str) -> list[str]:
    """In a folder of their own, so that no host's name can clash with theirs."""
    return _write_formats(
        os.path.join(folder, "fleet"), "index", fleet, fleet, count(len(fleet["clusters"]), "cluster")
    )


def _write_formats(folder: str, name: str, data: Json, fleet: Json, title: str) -> list[str]:
    return [
        write_file(folder, f"{name}.json", json.dumps(data, indent=1) + "\n"),
        write_file(folder, f"{name}.md", render_markdown(fleet, title)),
        write_file(folder, f"{name}.html", render_page(fleet, title)),
    ]


def write_file(folder: str, name: str, text: str) -> str:
    """Atomically, so that a reader never sees half a report. A host named after a context has slashes in its name."""
    path = os.path.join(os.path.abspath(folder), name.replace("%", "%25").replace("/", "%2F"))
    try:
        os.makedirs(folder, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
            draft = os.path.join(scratch, "report")
            with open(draft, "w", encoding="utf-8") as file:
                file.write(text)
            os.replace(draft, path)
    except OSError as error:
        raise InputError(f"cannot write the report to {folder}: {error.strerror}") from None
    return path


def invocation_of(playbook: str, task_vars: Mapping[str, Any], params: Mapping[str, Any], loader: Any) -> Invocation:
    arguments = []
    host = task_vars.get("inventory_hostname", "localhost")
    has_inventory = host in task_vars.get("groups", {}).get("all", ())
    if has_inventory:
        # Without a comma, Ansible would split a context's name at its colons.
        arguments += ["-l", f"{host}," if ":" in host else host]
        arguments += [word for source in task_vars.get("ansible_inventory_sources", ()) for word in ("-i", source)]
    arguments += [
        word for given in context.CLIARGS.get("extra_vars") or () if given.startswith("@") for word in ("-e", given)
    ]
    typed = " ".join(given for given in context.CLIARGS.get("extra_vars") or () if not given.startswith("@"))
    variables = {}
    for name, value in load_extra_vars(loader).items():
        option = name.removeprefix("mco_")
        value = params.get(option, value)
        inline_kubeconfig = option == "kubeconfig" and not isinstance(value, str)
        if (
            name != option
            and name in typed
            and option not in _NOT_REPEATED
            and not inline_kubeconfig
            and value not in (None, "", [], {})
        ):
            variables[name] = value
    return Invocation(playbook, [str(word) for word in arguments], scrub(variables))
