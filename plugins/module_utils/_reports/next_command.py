"""The command that releases a plan, written so that it can be pasted as it is."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._model.objects import Json

# Ansible evaluates templates in extra variables, so nothing that could start one may come from a cluster.
_PLAIN_VALUE = re.compile(r"[\w@%+:,./*~-]+", re.ASCII)


class Invocation(NamedTuple):
    """How this run was started, so that the next one reaches the same cluster with the same choices."""

    playbook: str = "remediate"
    arguments: Sequence[str] = ()
    variables: Json | None = None


def next_commands(report: Json, invocation: Invocation) -> list[str]:
    """One command, or one for each answer to a choice that is the operator's; none where no variable would help."""
    plan = report["plan"]
    releasable = [repair for repair in plan["repairs"] if _releasable(repair)]
    if not releasable:
        return []
    holds = [hold for repair in releasable for hold in repair["holds"] if hold["variable"]]
    variables = {**(invocation.variables or {})}
    if not report["live"] and report["cluster_id"]:
        variables["mco_cluster_id"] = report["cluster_id"]
    # The whole plan's consent covers each single repair's.
    stated = {hold["variable"]: hold["choices"][0] for hold in holds if len(hold["choices"]) == 1}
    variables.update({name: value for name, value in stated.items() if name not in plan["consent"]}, **plan["consent"])
    choice = next((hold for hold in holds if len(hold["choices"]) > 1), None)
    answers = [{choice["variable"]: value} for value in choice["choices"]] if choice else [{}]
    return [_command(invocation, {**variables, **answer}) for answer in answers]


def _releasable(repair: Json) -> bool:
    return all(hold["variable"] and hold["choices"] for hold in repair["holds"])


def _command(invocation: Invocation, variables: Json) -> str:
    words = ["ansible-playbook", f"unstick.mco.{invocation.playbook}", *invocation.arguments]
    for name, value in variables.items():
        assignment = _assignment(name, value)
        words += ["-e", assignment] if assignment else []
    return shlex.join(words)


def _assignment(name: str, value: Any) -> str:
    text = (
        ",".join(map(str, value))
        if isinstance(value, list)
        else str(value).lower()
        if isinstance(value, bool)
        else value
    )
    if not isinstance(value, dict) and _PLAIN_VALUE.fullmatch(str(text)):
        return f"{name}={text}"
    document = json.dumps({name: value})
    return "" if re.search(r"\{[{%#]", document) else document
