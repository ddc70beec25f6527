"""The steps that end in the daemon's force file, and so in one reboot."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..._kube.objects import Json, Ref
from ..._mco.daemon import messages
from ..._mco.daemon.drift import runs_coreos
from ..._mco.daemon.half_written import failed_write
from ..._mco.daemon.host_state import CURRENT_CONFIG, FORCE_FILE
from ..._mco.daemon.messages import MessageKind
from ..._mco.daemon.node_states import complaint
from ..._mco.nodes import Node
from ..._mco.pools import Pool
from ..._mco.releases import Behaviour
from ..._mco.snapshot import Snapshot
from ..._planning.repair import Hold, PlanInput
from ..._planning.steps import Step
from .guards import down_holds, kernel_argument_holds, pause_holds
from .steps import POINT, NodeStep


@dataclass(frozen=True)
class ForceUpdate(NodeStep):
    op = "force_validate_node"
    # A daemon that is content does not look at the force file until it starts again.
    restart_daemon: bool = False

    def summary(self) -> str:
        return f"Make the daemon rewrite {self.ref.name} from its pool's target"

    def describe(self) -> str:
        return f"on {self.ref}: {POINT}; {self._preparation()}create {FORCE_FILE}{self._then()}"

    def abandon(self, notes: Json) -> list[Step]:
        return [RemoveForceFile(self.ref, notes.get("boot_id", ""))]

    def _preparation(self) -> str:
        return ""

    def _then(self) -> str:
        return "; restart its daemon" if self.restart_daemon else ""

    def holds(self, given: PlanInput, node: Node, pool: Pool) -> Iterator[Hold]:
        snapshot = given.snapshot
        yield from pause_holds(pool)
        yield from down_holds(node)
        yield from () if isinstance(self, AddKernelArguments) else kernel_argument_holds(snapshot, node)
        if not snapshot.has(Behaviour.FORCE_FILE_STARTS_UPDATE) and node.disk_config == pool.target:
            yield Hold(
                "up to 4.5 the force file only hides a difference: restore the files", "mco_drift_repair", ("restore",)
            )
        if node.degraded and _stopped_by(snapshot, node) not in (*messages.DRIFT, MessageKind.OS_MISMATCH):
            yield Hold(f"the force file only skips the validation of the disk, and that is not what stops {node.name}")
        if not node.degraded and not (node.done and node.current == pool.target):
            yield Hold(f"{node.name} has an update ahead, which rewrites its files anyway")


def _stopped_by(snapshot: Snapshot, node: Node) -> MessageKind:
    """A half-written config stops the daemon at its validation, as drift does."""
    return MessageKind.CONTENT if failed_write(snapshot, node) else complaint(snapshot, node).kind


@dataclass(frozen=True)
class RepeatOsUpdate(ForceUpdate):
    op = "repair_node_os"
    # Before 4.14 the daemon fetches an image only if its record names another.
    rewind: bool = False

    def summary(self) -> str:
        return f"Make the daemon repeat the OS update of {self.ref.name}"

    def _preparation(self) -> str:
        return f"back up {CURRENT_CONFIG}, and replace it with the config of the booted OS; " if self.rewind else ""

    def holds(self, given: PlanInput, node: Node, pool: Pool) -> Iterator[Hold]:
        if not runs_coreos(node):
            yield Hold(f"{node.name} does not run CoreOS, so the MCO does not manage its OS")
        elif not given.snapshot.has(Behaviour.FORCE_FILE_STARTS_UPDATE):
            yield Hold("up to 4.5 no file makes the daemon repeat an OS update: drain the node and pivot it by hand")
        else:
            yield from super().holds(given, node, pool)


@dataclass(frozen=True)
class AddKernelArguments(ForceUpdate):
    op = "add_kernel_arguments"

    def summary(self) -> str:
        return f"Make the daemon give {self.ref.name} its missing kernel arguments"

    def _preparation(self) -> str:
        return f"back up {CURRENT_CONFIG}, and take the missing arguments out of it; "


@dataclass(frozen=True)
class Revive(ForceUpdate):
    op = "revive_node"

    def summary(self) -> str:
        return f"Bring {self.ref.name} back over SSH, and move it to its pool's target"

    def _preparation(self) -> str:
        return "back up the files that its last update broke, and write the target's versions; "

    def _then(self) -> str:
        return "; restart crio and kubelet"

    def holds(self, given: PlanInput, node: Node, pool: Pool) -> Iterator[Hold]:
        yield from pause_holds(pool)
        if node.ready:
            yield Hold(f"{node.name} is Ready, so its CRI-O and kubelet run")


@dataclass(frozen=True)
class RemoveForceFile(Step):
    """Gives up a ForceUpdate that was cut short: its file would cost a reboot whenever the daemon finds it."""

    op = "remove_force_file"
    ref: Ref
    # A reboot empties /run.
    boot_id: str

    def describe(self) -> str:
        return f"on {self.ref}: remove {FORCE_FILE}, if it is still there"

    def touches(self) -> list[Ref]:
        return [self.ref]
