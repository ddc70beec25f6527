"""Writes the command that releases a plan, so that it can be pasted as it is."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...module_utils._base.text import listing
from ...module_utils._kube.objects import Json
from ...module_utils._operations.arguments import CONNECTION, HOST_ACCESS
from ...module_utils._reports.report_types import (
    CommandJson,
    PlanJson,
    RepairJson,
    Report,
    ReportData,
    as_report,
)

_PLAIN_VALUE = re.compile(r"[\w@%+:./*~-]*", re.ASCII)
# Ansible evaluates templates in extra variables, so nothing that could start one may come from a cluster.
_TEMPLATE_START = re.compile(r"\{[{%#]|#jinja2:")
_CONSENT = ("mco_max_reboots", "mco_allow_control_plane", "mco_allow_downtime", "mco_undo_unsafe")
# Without one of these a run fails or meets the id's check. Without any other variable it may do more than was planned.
_ACCESS = frozenset(f"mco_{name}" for name in (*CONNECTION, *HOST_ACCESS) if not name.startswith("impersonate"))


class Invocation(NamedTuple):
    """How this run was started, so that the next one reaches the same cluster with the same choices."""

    playbook: str = "remediate"
    arguments: Sequence[str] = ()
    variables: Json | None = None
    # Variables that the next run needs too, but that may hold a secret.
    withheld: Sequence[str] = ()
    # What mco_cluster_id demands of this cluster, if it is set.
    expected_id: str | None = None
    # Why no command can be offered.
    obstacle: str = ""


class Offer(NamedTuple):
    # One command, or one for each answer to a choice that is the operator's; none where no variable would help.
    commands: Sequence[str] = ()
    notes: Sequence[str] = ()
    # For each command, what the operator gives up by it, or "".
    warnings: Sequence[str] = ()


def next_commands(report: Report, invocation: Invocation) -> list[str]:
    return list(offer_of(report, invocation).commands)


def commands_json(data: ReportData, invocation: Invocation) -> list[CommandJson]:
    """The commands for the report, each with the repairs that it is for."""
    report = as_report(data)
    offer, plan = offer_of(report, invocation), report["plan"]
    plain = [repair["id"] for repair in plan["repairs"] if _releasable(repair)]
    offered = [_waiting_for(item["variables"], plan) for item in plan.get("offers", [])]
    # A preview stands for all repairs, and has no warning.
    released = (
        [*[plain] * (len(offer.commands) - len(offered)), *offered] if offer.warnings else [_waiting_for({}, plan)]
    )
    return [
        {"command": command, "warning": warning or "; ".join(offer.notes), "repairs": repairs}
        for command, warning, repairs in zip(offer.commands, offer.warnings or [""], released)
    ]


def _waiting_for(variables: Json, plan: PlanJson) -> list[str]:
    """The ids of the repairs with a warning that these variables accept. With no variables, all ids."""
    return [
        repair["id"]
        for repair in plan["repairs"]
        if not variables or any(hold.get("warning") and hold["variable"] in variables for hold in repair["holds"])
    ]


def offer_of(report: Report, invocation: Invocation) -> Offer:
    """The commands to run next, with notes.

    One that can write names the cluster's id, has every limit of this run, and consents only to steps that are known.
    Any other only previews.
    """
    plain, offers, cluster_id = _answers(report["plan"]), report["plan"].get("offers", []), report["cluster_id"]
    answers = [*plain, *(offer["variables"] for offer in offers)]
    if not answers:
        return Offer()
    if invocation.obstacle:
        return Offer(notes=[f"no command is offered: {invocation.obstacle}"])
    if cluster_id and invocation.expected_id not in (None, cluster_id):
        return Offer(notes=["no command is offered: mco_cluster_id does not name this cluster"])
    own = invocation.variables or {}
    choices = [{**own, "mco_cluster_id": cluster_id, **answer} for answer in answers]
    unsafe = [name for variables in choices for name, value in variables.items() if not _assignment(name, value)]
    missing = list(dict.fromkeys([*invocation.withheld, *unsafe]))
    notes = [f"add {listing(missing, 20)} yourself: the value is not safe to print"] if missing else []
    why = _why_only_preview(report, missing)
    if not why:
        warnings = [*("" for _ in plain), *(offer["warning"] for offer in offers)]
        return Offer([_command(invocation, variables) for variables in choices], notes, warnings)
    consent = {*_CONSENT, *report["plan"]["consent"]}
    kept = {name: value for name, value in own.items() if name not in consent}
    preview = _command(invocation, {**kept, "mco_cluster_id": cluster_id} if cluster_id else kept, "--check")
    return Offer([preview], [f"this only previews, since {why}", *notes])


def _why_only_preview(report: Report, missing: Sequence[str]) -> str:
    """Why the command must not write, or "" if it may. `missing` are this run's variables that it cannot state."""
    if not report["cluster_id"]:
        return "the cluster's id is unknown and it may reach another"
    if any(repair["details"].get("journal_read") is False for repair in report["plan"]["repairs"]):
        return "the journal of the unfinished run was not read, and what is left of it is not known"
    return "" if _ACCESS.issuperset(missing) else "it lacks a value of this run"


def _answers(plan: PlanJson) -> list[Json]:
    """Each set of variables that releases the plan."""
    releasable = [repair for repair in plan["repairs"] if _releasable(repair)]
    if not releasable:
        return []
    holds = [hold for repair in releasable for hold in repair["holds"]]
    stated = {hold["variable"]: hold["choices"][0] for hold in holds if len(hold["choices"]) == 1}
    # The whole plan's consent covers each single repair's.
    needed = {**{name: value for name, value in stated.items() if name not in plan["consent"]}, **_consent(plan)}
    choice = next((hold for hold in holds if len(hold["choices"]) > 1), None)
    return [{**needed, choice["variable"]: value} for value in choice["choices"]] if choice else [needed]


def _consent(plan: PlanJson) -> Json:
    """The plan's consent, less what only the repairs with a command of their own need."""
    plain = [repair for repair in plan["repairs"] if not any(hold.get("warning") for hold in repair["holds"])]
    if len(plain) == len(plan["repairs"]):
        return plan["consent"]
    asked = {hold["variable"] for repair in plain for hold in repair["holds"]}
    consent = {name: value for name, value in plan["consent"].items() if name in asked}
    reboots = len({name for repair in plain for name in repair["reboots"]})
    return {**consent, "mco_max_reboots": reboots} if "mco_max_reboots" in consent else consent


def _releasable(repair: RepairJson) -> bool:
    return all(hold["variable"] and hold["choices"] and not hold.get("warning") for hold in repair["holds"])


def _command(invocation: Invocation, variables: Json, *flags: str) -> str:
    assignments = filter(None, (_assignment(name, value) for name, value in variables.items()))
    extra = [word for assignment in assignments for word in ("-e", assignment)]
    return shlex.join(["ansible-playbook", f"unstick.mco.{invocation.playbook}", *flags, *invocation.arguments, *extra])


def _assignment(name: str, value: Any) -> str:
    """The argument of -e, or nothing for a value that Ansible would evaluate."""
    items = [str(item).lower() if isinstance(item, bool) else str(item) for item in _items(value)]
    if all(map(_PLAIN_VALUE.fullmatch, items)):
        return f"{name}={','.join(items)}"
    document = json.dumps({name: value})
    return "" if _TEMPLATE_START.search(document) else document


def _items(value: Any) -> Sequence[Any]:
    return value if isinstance(value, (list, tuple)) else [value]
