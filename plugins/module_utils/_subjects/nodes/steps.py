"""The steps that repair a node. None names a rendered config: the pool's verified target is resolved when it runs.

Each is a whole procedure, so that all its guards are passed before its first write.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ..._base.text import digest_of, listing
from ..._kube import kinds
from ..._kube.kinds import MCO_NAMESPACE, MCO_PREFIX
from ..._kube.objects import Json, Ref
from ..._mco.claims import cordon_claim
from ..._mco.daemon.drift import wanted_paths
from ..._mco.daemon.leftovers import candidates
from ..._mco.nodes import DEGRADED, DONE, UNRECONCILABLE, Node
from ..._mco.pools import Pool
from ..._mco.releases import Behaviour
from ..._mco.render.forecast import nodes_to_update
from ..._mco.snapshot import Snapshot
from ..._planning.repair import Hold, PlanInput, Repair, Stage, distinct
from ..._planning.steps import Patch, Permission, Step, with_value
from .guards import (
    down_holds,
    is_bad,
    kernel_argument_holds,
    mid_update_holds,
    node_holds,
    pause_holds,
    reboot_notes,
    released_by,
    target_holds,
    update_holds,
)

RECOVER, UNCORDON = "recover_nodes", "uncordon_nodes"
# How much of a node's annotations is rewritten.
DESIRED, CURRENT, EVERYTHING = "desired", "current", "all"
TARGET = "the pool's verified target"
RESTART_DAEMON = Permission("delete", kinds.POD, MCO_NAMESPACE)

_PATCH_NODE = Permission("patch", kinds.NODE)
POINT = f"point desiredConfig at {TARGET}"
_UNSCHEDULABLE = ["spec", "unschedulable"]


@dataclass(frozen=True)
class NodeStep(Step):
    frees_nodes = True
    # The role that its repair belongs to.
    role: ClassVar[str] = RECOVER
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

    def holds(self, given: PlanInput, node: Node, pool: Pool) -> Iterator[Hold]:
        """The holds of this step alone."""
        yield from pause_holds(pool)

    def repair(self, given: PlanInput, findings: Sequence[str] = ()) -> Repair:
        """This step with its cost and its holds, as the cluster is now."""
        snapshot, node = given.snapshot, given.snapshot.nodes[self.ref.name]
        pool = snapshot.pool_of(node)
        names = (self.role, node.name, Stage.NODE, self.summary(), tuple(findings), (self,))
        if pool is None:
            return Repair(*names, holds=(Hold(f"no single pool manages {node.name}: correct its role labels"),))
        updates, destination = self.updates(snapshot, node, pool), pool.target if self.retargets else node.desired
        released = released_by(given, node, pool)
        if self.retargets and not updates and node.disk_config != pool.target:
            released = tuple(name for name in released if name != node.name)
        holds = [*node_holds(given, node, pool), *self.holds(given, node, pool)]
        if self.retargets or released or (updates and destination == pool.target):
            holds += target_holds(given, pool)
        if updates:
            holds += update_holds(given, node, pool, destination)
        return Repair(
            *names,
            pools=(pool.name,),
            nodes=(node.name,),
            reboots=(node.name,) if updates else (),
            releases=released,
            holds=distinct(holds),
            notes=(
                *(reboot_notes(node) if updates else ()),
                *(_leftover_notes(snapshot, node) if self.retargets else ()),
            ),
        )


def may_be_left(snapshot: Snapshot, node: Node) -> list[str]:
    """The files that the node's desired config may leave behind, once the node is pointed at its pool's target."""
    held, abandoned = snapshot.body_of(node.current), snapshot.body_of(node.desired)
    if not held or not abandoned or not node.ready or node.state == UNRECONCILABLE:
        return []
    return sorted(candidates(snapshot, node, abandoned, held))


def _leftover_notes(snapshot: Snapshot, node: Node) -> list[str]:
    paths = may_be_left(snapshot, node)
    note = f"what {node.desired} has left on {node.name} is backed up and removed, given host access: {listing(paths)}"
    return [note] if paths else []


@dataclass(frozen=True)
class Reannotate(NodeStep):
    op = "reannotate_node"
    rewrite: str = DESIRED

    def summary(self) -> str:
        return f"Point {self.ref.name} at its pool's target"

    def describe(self) -> str:
        if self.rewrite == EVERYTHING:
            return f"mark {self.ref} as Done on {TARGET}, if its disk is verified to match"
        annotations = "desiredConfig and currentConfig" if self.rewrite == CURRENT else "desiredConfig"
        return f"point {annotations} of {self.ref} at {TARGET}"

    def annotations(self, target: str) -> dict[str, str]:
        current = {} if self.rewrite == DESIRED else {"currentConfig": target}
        done = {"state": DONE, "reason": ""} if self.rewrite == EVERYTHING else {}
        return {"desiredConfig": target, **current, **done}

    def diff(self) -> tuple[Any, Any] | None:
        return None, self.annotations(TARGET)

    def updates(self, snapshot: Snapshot, node: Node, pool: Pool) -> bool:
        # A daemon that is not Done updates even to the config that it has.
        reboots_anyway = snapshot.has(Behaviour.EMPTY_UPDATE_REBOOTS) and not node.done
        return self.rewrite != EVERYTHING and (reboots_anyway or node in nodes_to_update(snapshot, pool))

    def holds(self, given: PlanInput, node: Node, pool: Pool) -> Iterator[Hold]:
        yield from pause_holds(pool)
        if self.rewrite != DESIRED:
            yield from down_holds(node)
        if self.rewrite != DESIRED and node.degraded:
            yield from mid_update_holds(node)

    def inverse(self, notes: Json, snapshot: Snapshot) -> list[Step] | None:
        return _putting_back(self.ref, notes, snapshot)


@dataclass(frozen=True)
class RestoreFiles(NodeStep):
    op = "restore_node_files"
    # What the daemon complains of. It names one difference at a time, so a new one is a new repair.
    reported: str = ""
    retarget: bool = False
    # The file that the daemon names, if it names one.
    path: str = ""

    @property
    def retargets(self) -> bool:
        return self.retarget

    def intent(self) -> Json:
        # The restore is the same whether or not an earlier repair moves the pool's target.
        return {key: value for key, value in self.to_json().items() if key not in ("retarget", "path")}

    def summary(self) -> str:
        return f"Restore the drifted files of {self.ref.name}"

    def describe(self) -> str:
        what = "back up and restore each file and unit that differs from its rendered config"
        named = f", such as {self.path}" if self.path else ""
        removal = "remove any force file, and what a former config left"
        return f"on {self.ref}: {f'{POINT}; ' if self.retarget else ''}{what}{named}; {removal}"

    def updates(self, snapshot: Snapshot, node: Node, pool: Pool) -> bool:
        return node.disk_config != (pool.target if self.retarget else node.desired)

    def holds(self, given: PlanInput, node: Node, pool: Pool) -> Iterator[Hold]:
        yield from pause_holds(pool)
        yield from down_holds(node)
        yield from mid_update_holds(node)
        yield from kernel_argument_holds(given.snapshot, node)
        if is_bad(given, node.disk_config):
            yield Hold(f"restoring {node.disk_config} would break {node.name} again: recover_nodes moves it on")

    def inverse(self, notes: Json, snapshot: Snapshot) -> list[Step] | None:
        return _putting_back(self.ref, notes, snapshot)


def _putting_back(ref: Ref, notes: Json, snapshot: Snapshot) -> list[Step] | None:
    node = snapshot.nodes.get(ref.name)
    if not notes.get("backup") or node is None or not rests_on(snapshot, node, notes["config"]):
        return None
    return [PutBackFiles(ref, notes["run"], digest_of(notes["backup"]), sorted(notes["backup"]))]


def rests_on(snapshot: Snapshot, node: Node, config: str) -> bool:
    """Whether the node runs that config and is not about to leave it. An update rewrites its files."""
    pool = snapshot.pool_of(node)
    staying = pool is None or pool.paused or pool.target == config
    return staying and node.current == node.desired == config


@dataclass(frozen=True)
class PutBackFiles(Step):
    """Undoes a restore, or a removal of leftovers. The bodies stay in that run's journal."""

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
        """The snapshot after the step, as the daemon will report it."""
        node = snapshot.nodes[self.ref.name]
        config = snapshot.body_of(node.current)
        minded = [path for path in self.paths if not config or path in wanted_paths(snapshot, config)]
        return snapshot.changed([reporting(node, f'content mismatch for file "{minded[0]}"')] if minded else [])


def reporting(node: Node, reason: str) -> Json:
    """The node, once its daemon has reported this."""
    raw = node.raw
    for key, value in (("state", DEGRADED), ("reason", reason)):
        raw = with_value(raw, ["metadata", "annotations", MCO_PREFIX + key], value)
    return raw


@dataclass(frozen=True)
class Uncordon(NodeStep):
    op = "uncordon_node"
    spares_node = True
    role = UNCORDON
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
        return f"{act}, if its disk is verified to match its config" if self.verify_disk else act

    def permissions(self) -> list[Permission]:
        return [*super().permissions(), *([] if self.restart_daemon else [_PATCH_NODE])]

    def diff(self) -> tuple[Any, Any] | None:
        return {"unschedulable": True}, {"unschedulable": False}

    def updates(self, snapshot: Snapshot, node: Node, pool: Pool) -> bool:
        return False

    def holds(self, given: PlanInput, node: Node, pool: Pool) -> Iterator[Hold]:
        if not (node.done and node.ready):
            yield Hold(f"{node.name} is not Done and Ready, so its daemon still needs the cordon")
        elif (claim := cordon_claim(given.snapshot, node)) and claim.live:
            yield Hold(f"{node.name} is cordoned {claim}, so it would be cordoned again. {claim.end.removesuffix('.')}")
        elif not node.desired_drain.startswith("drain-") and node.name not in given.options.uncordon:
            who = "someone else cordoned" if node.desired_drain else "nothing records who cordoned"
            who = f"{claim.holder} cordoned" if claim else who
            reason = f"{who} {node.name}: if their work is done, name it in mco_uncordon"
            yield Hold(reason, "mco_uncordon", ([node.name],), warning=f"this lifts someone's cordon of {node.name}")

    def inverse(self, notes: Json, snapshot: Snapshot) -> list[Step] | None:
        node = snapshot.nodes.get(self.ref.name)
        return [Patch.of(node, _UNSCHEDULABLE, True)] if node and not node.cordoned else []
