"""A Node, as the MCO sees it."""

from __future__ import annotations

import re
from functools import cached_property

from .._kube import kinds
from .._kube.objects import Json, KubeObject, Ref, dig_text

DONE, WORKING, DEGRADED, UNRECONCILABLE = "Done", "Working", "Degraded", "Unreconcilable"
# An arbiter runs no API server, but its etcd member counts as much as any.
_CONTROL_PLANE_LABELS = tuple(f"node-role.kubernetes.io/{role}" for role in ("master", "control-plane", "arbiter"))
_VALIDATED_AGAINST = re.compile(r"validating against (rendered-[\w.-]*\w)")


class Node(KubeObject):
    def __init__(self, raw: Json) -> None:
        super().__init__(raw)
        self.state = self.mco_annotation("state")
        self.current = self.mco_annotation("currentConfig")
        self.desired = self.mco_annotation("desiredConfig")
        self.reason = self.mco_annotation("reason")
        self.desired_drain = self.mco_annotation("desiredDrain")
        self.applied_drain = self.mco_annotation("lastAppliedDrain")
        self.cordoned = bool(self.spec.get("unschedulable"))

    @cached_property
    def ready(self) -> bool:
        return self.is_true("Ready")

    @cached_property
    def boot_id(self) -> str:
        return dig_text(self.status, "nodeInfo", "bootID")

    @property
    def control_plane(self) -> bool:
        return any(label in self.labels for label in _CONTROL_PLANE_LABELS)

    @property
    def windows(self) -> bool:
        return self.labels.get("kubernetes.io/os") == "windows"

    @property
    def layered(self) -> bool:
        return bool(self.mco_annotation("currentImage") or self.mco_annotation("desiredImage"))

    @property
    def machine(self) -> Ref | None:
        """The Machine behind the node, where the Machine API made it."""
        namespace, _, name = str(self.annotations.get("machine.openshift.io/machine") or "").rpartition("/")
        return Ref(kinds.MACHINE.name, name, namespace) if name else None

    @property
    def degraded(self) -> bool:
        return self.state in (DEGRADED, UNRECONCILABLE)

    @property
    def done(self) -> bool:
        """Whether the daemon has finished the last instruction that it was given."""
        return self.state == DONE and bool(self.current) and self.current == self.desired

    @property
    def at_rest(self) -> bool:
        """Whether it is Done and Ready, and the controller owes it no drain or uncordon."""
        return self.done and self.ready and self.desired_drain == self.applied_drain

    @property
    def updating(self) -> bool:
        """Whether it has an instruction to carry out, and has reported no error."""
        return not self.degraded and (self.state == WORKING or (bool(self.desired) and self.current != self.desired))

    @property
    def being_drained(self) -> bool:
        return self.cordoned and self.ready and not self.done

    @property
    def failing(self) -> bool:
        return self.degraded and self.current != self.desired

    @property
    def unavailable(self) -> bool:
        """Whether the node controller counts it against maxUnavailable."""
        network = self.condition("NetworkUnavailable")
        unfit = self.is_true("DiskPressure") or (network is not None and network.status != "False")
        if not self.ready or self.cordoned or unfit:
            return True
        return not self.done and not self.failing

    @property
    def disk_config(self) -> str:
        """The rendered config that the disk holds, or will hold once an update in flight has ended."""
        validated = _VALIDATED_AGAINST.search(self.reason) if self.degraded else None
        if validated:
            return validated[1]
        return self.desired if self.updating else self.current
