"""Plans the return of a deleted rendered config, from the copy on a node's disk."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..._kube import kinds
from ..._kube.objects import Ref
from ..._mco.daemon.host_state import CURRENT_CONFIG
from ..._mco.daemon.node_states import installing, missing_configs
from ..._mco.nodes import Node
from ..._mco.releases import Behaviour
from ..._mco.snapshot import Snapshot
from ..._planning.repair import Hold, PlanInput, Repair, Stage
from ..._planning.steps import Permission, Step
from .guards import pause_holds, released_by, target_holds, update_holds
from .steps import RECOVER, RESTART_DAEMON

_RENDERED_NAME = re.compile(r"rendered-[a-z0-9.-]+")


@dataclass(frozen=True)
class RecreateConfig(Step):
    op = "recreate_rendered_config"
    frees_nodes = True
    ref: Ref
    # Up to 4.6 each Degraded daemon would answer with a reboot, all at once. One that has just started does not.
    restart_daemons: bool = False

    def describe(self) -> str:
        first = "restart the daemons that are Degraded for want of it; " if self.restart_daemons else ""
        return f"{first}create {self.ref} from {CURRENT_CONFIG} on a node that has it"

    def permissions(self) -> list[Permission]:
        return [Permission("create", kinds.MACHINE_CONFIG), *([RESTART_DAEMON] if self.restart_daemons else [])]

    def touches(self) -> list[Ref]:
        return [self.ref]

    def repair(self, given: PlanInput, findings: Sequence[str] = ()) -> Repair:
        snapshot, reboots, pools = given.snapshot, [], {}
        holds: list[Hold] = []
        for node in in_need_of(snapshot, self.ref.name):
            pool = snapshot.pool_of(node)
            if pool is None:
                continue
            pools[pool.name] = pool
            updates = node.ready and node.current != node.desired
            # A node that is down stays down, and keeps its slot.
            reboots += [*([node.name] if updates else []), *(released_by(given, node, pool) if node.ready else ())]
            holds += update_holds(given, node, pool, node.desired) if updates else ()
        for pool in pools.values():
            holds += [Hold(f"pool {pool.name} is still being installed: its inputs differ")] if installing(pool) else []
            holds += [*pause_holds(pool), *target_holds(given, pool)] if reboots else []
        return Repair(
            RECOVER,
            self.ref.name,
            Stage.NODE,
            f"Create {self.ref.name} again from a node's disk",
            tuple(findings),
            (self,),
            pools=tuple(pools),
            reboots=tuple(dict.fromkeys(reboots)),
            holds=tuple(dict.fromkeys(holds)),
        )


def recreation_of(snapshot: Snapshot, config: str) -> RecreateConfig:
    return RecreateConfig(Ref(kinds.MACHINE_CONFIG.name, config), snapshot.has(Behaviour.EMPTY_UPDATE_REBOOTS))


def in_need_of(snapshot: Snapshot, config: str) -> list[Node]:
    return [node for node in snapshot.nodes.values() if config in missing_configs(snapshot, node)]


def lost_configs(snapshot: Snapshot, node: Node) -> list[str]:
    """The missing configs that no annotation can do without, and that the controller does not bring back."""
    pool = snapshot.pool_of(node)
    # A node that went down in an update may have a record of its desired config in the journal.
    in_journal = not node.ready and snapshot.has(Behaviour.PENDING_CONFIG_IN_JOURNAL)
    only_desired = node.desired if node.desired != node.current and not in_journal else ""
    spared = (only_desired, pool.target if pool else "")
    return [name for name in missing_configs(snapshot, node) if name not in spared and _RENDERED_NAME.fullmatch(name)]
