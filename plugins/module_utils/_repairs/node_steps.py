"""The steps that repair a node. None names a rendered config: the pool's verified target is resolved when it runs.

Each is a whole procedure, so that all its guards are passed before its first write.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .._model import kinds, messages
from .._model.drift import runs_coreos
from .._model.forecast import nodes_to_update
from .._model.host_state import CURRENT_CONFIG, FORCE_FILE
from .._model.kinds import MCO_NAMESPACE, MCO_PREFIX
from .._model.nodes import DEGRADED, DONE, Node
from .._model.objects import Json, Ref
from .._model.pools import Pool
from .._model.snapshot import Snapshot
from .._rules.node_states import complaint
from .node_guards import is_bad, node_holds, pause_holds, reboot_notes, released_by, target_holds, update_holds
from .repair import NODE, Hold, Repair, Situation, digest_of
from .steps import Patch, Permission, Step, with_value

RECOVER, UNCORDON = "recover_nodes", "uncordon_nodes"
# How much of a node's annotations is rewritten.
DESIRED, CURRENT, EVERYTHING = "desired", "current", "all"
TARGET = "the pool's verified target"
RESTART_DAEMON = Permission("delete", kinds.POD, MCO_NAMESPACE)
KERNEL_ARGUMENTS_BY_HAND = "no repair restores kernel arguments: drain the node, `rpm-ostree kargs --append`, reboot"

_PATCH_NODE = Permission("patch", kinds.NODE)
_POINT = f"point desiredConfig at {TARGET}"
_UNSCHEDULABLE = ["spec", "unschedulable"]


@dataclass(frozen=True)
class NodeStep(Step):
    ref: Ref

    @property
    def retargets(self) -> bool:
        return True

    def summary(self) -> str:
        raise NotImplementedError

    def permissions(self) -> list[Permission]:
        restarts = [RESTART_DAEMON] if getattr(self, "restart_daemon", False) else []
        return [Permission("get", kinds.NODE), *([_PATCH_NODE] if self.retargets else []), *restarts]

    def touches(self) -> list[Ref]:
        return [self.ref]

    def updates(self, snapshot: Snapshot, node: Node, pool: Pool) -> bool:
        """Whether the node is drained or rebooted for it."""
        return True

    def holds(self, situation: Situation, node: Node, pool: Pool) -> Iterator[Hold]:
        """Those of this step alone."""
        yield from pause_holds(pool)

    def repair(self, situation: Situation, findings: Sequence[str] = ()) -> Repair:
        """This step with its cost and its holds, as the cluster is now."""
        snapshot, node = situation.snapshot, situation.snapshot.nodes[self.ref.name]
        pool, role = snapshot.pool_of(node), UNCORDON if isinstance(self, Uncordon) else RECOVER
        names = (role, node.name, NODE, self.summary(), tuple(findings), (self,))
        if pool is None:
            return Repair(*names, holds=(Hold(f"no single pool manages {node.name}: correct its role labels"),))
        updates, destination = self.updates(snapshot, node, pool), pool.target if self.retargets else node.desired
        released = [name for name in released_by(situation, node, pool) if name != node.name or not self.retargets]
        holds = [*node_holds(situation, node, pool), *self.holds(situation, node, pool)]
        if self.retargets or released or (updates and destination == pool.target):
            holds += target_holds(situation, pool)
        if updates:
            holds += update_holds(situation, node, pool, destination)
        return Repair(
            *names,
            pools=(pool.name,),
            nodes=(node.name,),
            reboots=tuple(dict.fromkeys([*([node.name] if updates else []), *released])),
            holds=tuple(holds),
            notes=tuple(reboot_notes(node) if updates else ()),
        )


@dataclass(frozen=True)
class Reannotate(NodeStep):
    op = "reannotate_node"
    rewrite: str = DESIRED

    def summary(self) -> str:
        return f"Point {self.ref.name} at its pool's target"

    def describe(self) -> str:
        if self.rewrite == EVERYTHING:
            return f"mark {self.ref} as Done on {TARGET}, if its disk is verified to match"
        return f"point desiredConfig{' and currentConfig' * (self.rewrite == CURRENT)} of {self.ref} at {TARGET}"

    def annotations(self, target: str) -> dict[str, str]:
        current = {} if self.rewrite == DESIRED else {"currentConfig": target}
        done = {"state": DONE, "reason": ""} if self.rewrite == EVERYTHING else {}
        return {"desiredConfig": target, **current, **done}

    def diff(self) -> tuple[Any, Any] | None:
        return None, self.annotations(TARGET)

    def updates(self, snapshot: Snapshot, node: Node, pool: Pool) -> bool:
        # Up to 4.6 a daemon that is not Done reboots even into the config that it has.
        reboots_anyway = not snapshot.since(4, 7) and not node.done
        return self.rewrite != EVERYTHING and (reboots_anyway or node in nodes_to_update(snapshot, pool))

    def holds(self, situation: Situation, node: Node, pool: Pool) -> Iterator[Hold]:
        yield from pause_holds(pool)
        if self.rewrite != DESIRED:
            yield from _down_holds(node)


@dataclass(frozen=True)
class RestoreFiles(NodeStep):
    op = "restore_node_files"
    # What the daemon complains of. It names one difference at a time, so a new one is a new repair.
    reported: str = ""
    retarget: bool = False

    @property
    def retargets(self) -> bool:
        return self.retarget

    def summary(self) -> str:
        return f"Restore the drifted files of {self.ref.name}"

    def describe(self) -> str:
        what = "back up and restore each file and unit that differs from its rendered config"
        named = f", such as {self.reported.partition(' ')[2]}" if " /" in self.reported else ""
        return f"on {self.ref}: {f'{_POINT}; ' * self.retarget}{what}{named}; remove any force file"

    def updates(self, snapshot: Snapshot, node: Node, pool: Pool) -> bool:
        return node.disk_config != (pool.target if self.retarget else node.desired)

    def holds(self, situation: Situation, node: Node, pool: Pool) -> Iterator[Hold]:
        yield from pause_holds(pool)
        yield from _down_holds(node)
        yield from _kernel_argument_holds(situation.snapshot, node)
        if is_bad(situation, node.disk_config):
            yield Hold(f"restoring {node.disk_config} would break {node.name} again: recover_nodes moves it on")

    def inverse(self, notes: Json, snapshot: Snapshot) -> list[Step] | None:
        if not notes.get("backup") or self.ref not in snapshot.objects:
            return None
        return [PutBackFiles(self.ref, notes["run"], digest_of(notes["backup"]), sorted(notes["backup"]))]


@dataclass(frozen=True)
class PutBackFiles(Step):
    """Undoes RestoreFiles. The bodies stay in that run's journal."""

    op = "put_back_node_files"
    ref: Ref
    run_id: str
    backup: str
    paths: list[str]

    def describe(self) -> str:
        return f"on {self.ref}: put back the drifted {', '.join(self.paths)}"

    def touches(self) -> list[Ref]:
        return [self.ref]

    def apply(self, snapshot: Snapshot) -> Snapshot:
        """As the daemon will report it."""
        raw = snapshot.objects[self.ref].raw
        for key, value in (("state", DEGRADED), ("reason", f'content mismatch for file "{self.paths[0]}"')):
            raw = with_value(raw, ["metadata", "annotations", MCO_PREFIX + key], value)
        return snapshot.changed([raw])


@dataclass(frozen=True)
class ForceUpdate(NodeStep):
    op = "force_validate_node"
    # A daemon that is content does not look at the force file until it starts again.
    restart_daemon: bool = False

    def summary(self) -> str:
        return f"Make the daemon rewrite {self.ref.name} from its pool's target"

    def describe(self) -> str:
        return f"on {self.ref}: {_POINT}; {self._preparation()}create {FORCE_FILE}{self._then()}"

    def _preparation(self) -> str:
        return ""

    def _then(self) -> str:
        return "; restart its daemon" * self.restart_daemon

    def holds(self, situation: Situation, node: Node, pool: Pool) -> Iterator[Hold]:
        snapshot = situation.snapshot
        yield from pause_holds(pool)
        yield from _down_holds(node)
        yield from _kernel_argument_holds(snapshot, node)
        if not snapshot.since(4, 6) and node.disk_config == pool.target:
            yield Hold("up to 4.5 the force file only hides a difference: restore the files", "mco_drift_repair")
        if node.degraded and complaint(snapshot, node).kind not in (*messages.DRIFT, messages.OS_MISMATCH):
            yield Hold(f"the force file only skips the validation of the disk, and that is not what stops {node.name}")
        if not node.degraded and not (node.done and node.current == pool.target):
            yield Hold(f"{node.name} has an update ahead, which rewrites its files anyway")


@dataclass(frozen=True)
class RemoveForceFile(Step):
    """For giving up a ForceUpdate that was cut short: the file would cost a reboot whenever the daemon finds it."""

    op = "remove_force_file"
    ref: Ref
    # A reboot empties /run.
    boot_id: str

    def describe(self) -> str:
        return f"on {self.ref}: remove {FORCE_FILE}, if it is still there"

    def touches(self) -> list[Ref]:
        return [self.ref]


@dataclass(frozen=True)
class RepeatOsUpdate(ForceUpdate):
    op = "repair_node_os"
    # Before 4.14 the daemon fetches an image only if its record names another.
    rewind: bool = False

    def summary(self) -> str:
        return f"Make the daemon repeat the OS update of {self.ref.name}"

    def _preparation(self) -> str:
        return f"back up {CURRENT_CONFIG}, and replace it with the config of the booted OS; " * self.rewind

    def holds(self, situation: Situation, node: Node, pool: Pool) -> Iterator[Hold]:
        if not runs_coreos(node):
            yield Hold(f"{node.name} does not run CoreOS, so the MCO does not manage its OS")
        elif not situation.snapshot.since(4, 6):
            yield Hold("up to 4.5 no file makes the daemon repeat an OS update: drain the node and pivot it by hand")
        else:
            yield from super().holds(situation, node, pool)


@dataclass(frozen=True)
class Revive(ForceUpdate):
    op = "revive_node"

    def summary(self) -> str:
        return f"Bring {self.ref.name} back over SSH, and move it to its pool's target"

    def _preparation(self) -> str:
        return "back up the files that its last update broke, and write the target's versions; "

    def _then(self) -> str:
        return "; restart crio and kubelet"

    def holds(self, situation: Situation, node: Node, pool: Pool) -> Iterator[Hold]:
        yield from pause_holds(pool)
        if node.ready:
            yield Hold(f"{node.name} is Ready, so its CRI-O and kubelet run")


@dataclass(frozen=True)
class Uncordon(NodeStep):
    op = "uncordon_node"
    # The MCO drained the node and never released it, so its Done may be forged.
    verify_disk: bool = False
    # From 4.14 a daemon that starts asks for the uncordon, which also ends its belief that the node is drained.
    restart_daemon: bool = False

    @property
    def retargets(self) -> bool:
        return False

    def summary(self) -> str:
        return f"Uncordon {self.ref.name}"

    def describe(self) -> str:
        act = f"restart the daemon of {self.ref}, which uncordons it" if self.restart_daemon else f"uncordon {self.ref}"
        return act + ", if its disk is verified to match its config" * self.verify_disk

    def permissions(self) -> list[Permission]:
        return [*super().permissions(), *([] if self.restart_daemon else [_PATCH_NODE])]

    def diff(self) -> tuple[Any, Any] | None:
        return {"unschedulable": True}, {"unschedulable": False}

    def updates(self, snapshot: Snapshot, node: Node, pool: Pool) -> bool:
        return False

    def holds(self, situation: Situation, node: Node, pool: Pool) -> Iterator[Hold]:
        if not (node.done and node.ready):
            yield Hold(f"{node.name} is not Done and Ready, so its daemon still needs the cordon")
        elif not node.desired_drain.startswith("drain-") and node.name not in situation.options.uncordon:
            who = "someone else cordoned" if node.desired_drain else "nothing records who cordoned"
            yield Hold(f"{who} {node.name}: if their work is done, name it in mco_uncordon", "mco_uncordon")

    def inverse(self, notes: Json, snapshot: Snapshot) -> list[Step] | None:
        node = snapshot.nodes.get(self.ref.name)
        return [Patch.of(node, _UNSCHEDULABLE, True)] if node and not node.cordoned else []


def _down_holds(node: Node) -> Iterator[Hold]:
    if not node.ready:
        yield Hold(f"{node.name} is NotReady, so no daemon would follow up: bring it back first, as revive_node can")


def _kernel_argument_holds(snapshot: Snapshot, node: Node) -> Iterator[Hold]:
    if node.degraded and complaint(snapshot, node).kind == messages.KERNEL_ARGUMENTS:
        yield Hold(KERNEL_ARGUMENTS_BY_HAND)
