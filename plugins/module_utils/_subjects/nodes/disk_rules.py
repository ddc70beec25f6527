"""Nodes whose disk is not what their rendered config says."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..._base.options import Options
from ..._diagnosis.findings import Finding
from ..._diagnosis.node_findings import (
    NO_FORGED_STATE,
    config_refs,
    daemon_log,
    grouped,
    names,
    node_finding,
)
from ..._mco.daemon import messages
from ..._mco.daemon.messages import Message, MessageKind, quote
from ..._mco.daemon.node_states import complaint, complaints, is_fatal
from ..._mco.nodes import Node
from ..._mco.snapshot import Snapshot
from ..._mco.startup.fatal import fatal_faults
from .rule_parts import BY_FATAL_CONFIG, BY_FATAL_ENTRY, node_rule

NODE_CONFIG_DRIFT = "node_config_drift"

_DIFFERENCES = {
    MessageKind.CONTENT: "{subject} on {nodes} differs from the rendered config",
    MessageKind.MODE: "{subject} on {nodes} has another mode than the rendered config gives it",
    MessageKind.FILE_GONE: "{subject} is missing on {nodes}",
    MessageKind.UNIT_STATE: "the unit {subject} on {nodes} is not enabled or masked as the rendered config says",
    MessageKind.KERNEL_ARGUMENTS: "kernel arguments of the rendered config are missing on {nodes}",
    MessageKind.VALIDATION: "the disk of {nodes} differs from the rendered config, and the daemon does not say where",
}
_ADD_ARGUMENTS = "The role recover_nodes has the daemon add them, for one drain and reboot."
_RESTORE = (
    "The daemon names only the first difference; node_drift_info lists them all. The role recover_nodes restores the "
    "files and units, with no reboot. To keep an edit, put it into a MachineConfig afterwards."
)


def node_config_drift(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    said = complaints(snapshot, *messages.DRIFT)
    for key, nodes in grouped((message.subject or message.kind, node) for node, message in said):
        message = complaint(snapshot, nodes[0])
        configs = {node.disk_config for node in nodes}
        fatal = tuple(sorted(config for config in configs if is_fatal(snapshot, config)))
        wording = _wording(snapshot, nodes, message, fatal)
        yield node_finding(
            snapshot, NODE_CONFIG_DRIFT, key, nodes, related=config_refs(configs), bad_configs=fatal, **wording
        )


def _wording(snapshot: Snapshot, nodes: list[Node], message: Message, fatal: tuple[str, ...]) -> dict[str, Any]:
    path = quote(message.subject)
    summary = _DIFFERENCES[message.kind].format(subject=path, nodes=names(nodes))
    if fatal:
        fault = fatal_faults(snapshot, fatal[0])[0]
        return {
            "summary": summary,
            "evidence": [f"{fault.told(fatal[0])}, so an edit may be what keeps {fault.program} running"],
            "do_not": f"restore the file or force the node while its desiredConfig is {fatal[0]}",
            "advice": "Correct its source first. The role recover_nodes then moves the node to the new target.",
        }
    if message.kind == MessageKind.CONTENT and _is_empty_dropin(snapshot, nodes[0].disk_config, message.subject):
        return {
            "summary": f"{path} on {names(nodes)} should be empty, but the daemon left its old text: an MCO bug",
            "evidence": [
                f"the drop-in is empty in {nodes[0].disk_config}",
                "before the fix of Red Hat bug 1920027 (4.7.0) the daemon neither wrote nor deleted an empty drop-in",
            ],
            "do_not": NO_FORGED_STATE,
            "advice": "Delete the drop-in; the role recover_nodes does that. The daemon's next retry then passes.",
        }
    advice = {
        MessageKind.KERNEL_ARGUMENTS: _ADD_ARGUMENTS,
        MessageKind.VALIDATION: f"The daemon's log names it: {daemon_log(snapshot, nodes[0])}. It can be the OS image.",
    }
    return {"summary": summary, "do_not": NO_FORGED_STATE, "advice": advice.get(message.kind, _RESTORE)}


def _is_empty_dropin(snapshot: Snapshot, config: str, path: str) -> bool:
    body = snapshot.body_of(config)
    units = body.units.values() if body else ()
    return any(text == "" and unit.dropin_path(name) == path for unit in units for name, text in unit.dropins.items())


RULES = (node_rule(NODE_CONFIG_DRIFT, node_config_drift, [BY_FATAL_ENTRY, BY_FATAL_CONFIG], explains=messages.DRIFT),)
