"""Bounded tails of the controller's and the daemons' logs."""

from __future__ import annotations

from ..._kube import kinds
from ..._kube.objects import dig_text
from ..._mco.snapshot import CONTROLLER, DAEMON
from .. import limits
from .archives import Member
from .capture import Capture


def read_log(member: Member, pod: str) -> list[str]:
    size, lines = limits.DAEMON_LOG_BYTES, limits.DAEMON_LOG_LINES
    if pod.startswith(CONTROLLER):
        size, lines = limits.CONTROLLER_LOG_BYTES, limits.CONTROLLER_LOG_LINES
    with member.open() as stream:
        return [line.decode("utf-8", "replace") for line in stream.tail(size).splitlines()[-lines:]]


def logs_by_owner(capture: Capture) -> dict[str, list[str]]:
    """The controller's tail under CONTROLLER and a daemon's under its node. Of two pods, the newer counts."""
    pods = {pod.name: pod for pod in capture.all(kinds.POD) if pod.ref.namespace == kinds.MCO_NAMESPACE}

    def age(name: str) -> tuple[str, str]:
        return (dig_text(pods[name].metadata, "creationTimestamp") if name in pods else "", name)

    logs = {}
    for name in sorted(capture.logs, key=age):
        node = dig_text(pods[name].spec, "nodeName") if name in pods and name.startswith(DAEMON) else ""
        owner = CONTROLLER if name.startswith(CONTROLLER) else node
        if owner and capture.logs[name]:
            logs[owner] = capture.logs[name]
    return logs
