"""A MachineConfigPool."""

from __future__ import annotations

from .._base.enums import TextEnum
from .._kube.objects import Json, KubeObject, dig_list, dig_text, share_of
from .._kube.selectors import selects

# Set in the same write as `paused`, so that a pause of ours can always be told from someone else's.
PAUSED_BY = "unstick.mco/paused-by"
# Beside that mark, on a pause that is meant to last. A user who may not read journals can tell from it what a run does.
PAUSED_FOR = "unstick.mco/paused-for"


class PausedFor(TextEnum):
    """Why a run keeps a pool paused."""

    # A rollout is at work, or was killed.
    ROLLOUT = "rollout"
    # A rollout has ended its process in good order, and waits.
    GATE = "gate"
    APPROVAL = "approval"
    WINDOW = "window"
    OBSTACLE = "obstacle"
    FAILURE = "failure"
    # Repairs are written, and their nodes wait for the next window.
    REPAIR_WINDOW = "repair-window"

    @property
    def rollout_waits(self) -> bool:
        return self not in (PausedFor.ROLLOUT, PausedFor.REPAIR_WINDOW)


class Pool(KubeObject):
    def __init__(self, raw: Json) -> None:
        super().__init__(raw)
        self.target = dig_text(self.spec, "configuration", "name")
        self.current = dig_text(self.status, "configuration", "name")
        self.paused = bool(self.spec.get("paused"))

    @property
    def custom(self) -> bool:
        return self.name not in ("master", "worker", "arbiter")

    @property
    def machine_count(self) -> int | None:
        """How many nodes the controller last counted, if the status says."""
        counted = self.status.get("machineCount")
        return counted if isinstance(counted, int) else None

    @property
    def paused_by_run(self) -> str:
        """The id of our run that paused the pool. To every other run, a waiting rollout is like anyone else."""
        return "" if self.paused_for and self.paused_for.rollout_waits else self.pause_mark(PAUSED_BY)

    @property
    def paused_for(self) -> PausedFor | None:
        stated = self.annotations.get(PAUSED_FOR) if self.pause_mark(PAUSED_BY) else None
        return next((reason for reason in PausedFor if reason == stated), None)

    def pause_mark(self, annotation: str) -> str:
        """The value of an annotation with which a client marks the pause as its own."""
        mark = str(self.annotations.get(annotation) or "") if self.paused else ""
        if not mark:
            return ""
        # A mark outlives an unpause by hand, and must not claim the pause that someone sets after that.
        pausers, markers = self._writers("spec", "paused"), self._writers("metadata", "annotations", annotation)
        return "" if pausers and markers and pausers.isdisjoint(markers) else mark

    def _writers(self, *path: str) -> set[str]:
        return {write.client for write in self.writes(*path)}

    @property
    def target_sources(self) -> list[str]:
        return [dig_text(source, "name") for source in dig_list(self.spec, "configuration", "source")]

    @property
    def current_sources(self) -> list[str]:
        return [dig_text(source, "name") for source in dig_list(self.status, "configuration", "source")]

    def selects_node(self, node: KubeObject) -> bool:
        return selects(self.spec.get("nodeSelector"), node.labels)

    def consumes(self, machine_config: KubeObject) -> bool:
        return selects(self.spec.get("machineConfigSelector"), machine_config.labels)

    def max_unavailable(self, node_count: int) -> int:
        """How many nodes may be unavailable at once. Percentages round down, and anything below one is one."""
        return share_of(self.spec.get("maxUnavailable"), node_count) or 1
