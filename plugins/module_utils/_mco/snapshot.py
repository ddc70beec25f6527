"""One cluster at one moment, whether it was read from an API server or from a dump."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, wraps
from typing import Any, Callable, TypeVar, cast

from .._base.errors import UnstickError
from .._kube import kinds
from .._kube.kinds import MCO_NAMESPACE, Kind
from .._kube.objects import Json, KubeObject, Ref, dig_list, dig_text
from .custom_configs import CustomConfig
from .machine_configs import MachineConfig
from .nodes import Node
from .pools import Pool
from .releases import Behaviour, Release, has, running_release

DAEMON, CONTROLLER = "machine-config-daemon", "machine-config-controller"

_VIEWS: dict[str, type[KubeObject]] = {
    kinds.POOL.name: Pool,
    kinds.NODE.name: Node,
    kinds.MACHINE_CONFIG.name: MachineConfig,
    kinds.KUBELET_CONFIG.name: CustomConfig,
    kinds.RUNTIME_CONFIG.name: CustomConfig,
}

_Question = TypeVar("_Question", bound=Callable[..., Any])


def view(raw: Json) -> KubeObject:
    """The typed view for an object that states its kind."""
    return _VIEWS.get(dig_text(raw, "kind"), KubeObject)(raw)


def index(objects: Iterable[Json]) -> dict[Ref, KubeObject]:
    return {item.ref: item for item in map(view, objects)}


@dataclass(frozen=True, eq=False)
class Snapshot:
    objects: Mapping[Ref, KubeObject]
    now: datetime
    # The kinds of which an absent object really is absent. Not collected is not deleted.
    # For pods, DaemonSets and Deployments that holds in the MCO's namespace only.
    complete: frozenset[Kind]
    # Whether it was read from an API server, so that what it lacks the cluster lacks too.
    live: bool = False
    # Whether it comes out of a file that `collect` wrote.
    saved: bool = False
    # Log tails: the controller's under CONTROLLER, a daemon's under its node's name. Evidence only.
    logs: Mapping[str, list[str]] = field(default_factory=dict)
    # What could not be read: damaged files, or why a kind is not complete. By kind name where that is known.
    gaps: Mapping[str, str] = field(default_factory=dict)
    # The managed service (ROSA, OSD, ARO) that runs the cluster, where the source could tell.
    managed_service: str = ""
    # The first read of a live cluster that was forbidden or failed. Such a cluster is never healthy.
    error: UnstickError | None = None
    # The API server's URL, without credentials. Empty for a dump.
    server: str = ""
    # The ids of this collection's unfinished runs. None where their journals were not read.
    open_runs: tuple[str, ...] | None = None
    # Whether some run holds the Lease. It is read only for a diagnosis, and only where a rollout has paused a pool.
    lease_is_live: bool = False
    # The pools and nodes that a dump's own objects show to be absent from it. Such a dump is never healthy.
    mismatches: tuple[str, ...] = ()
    # The kinds that the API server does not have. A dump cannot tell.
    unserved: frozenset[Kind] = frozenset()

    def changed(self, put: Iterable[Json] = (), remove: Iterable[Ref] = ()) -> Snapshot:
        """A copy with these objects removed, and those added or replaced."""
        gone = set(remove)
        kept = {ref: item for ref, item in self.objects.items() if ref not in gone}
        return replace(self, objects={**kept, **index(put)})

    @property
    def connected(self) -> bool:
        """Whether there is a cluster to ask. No address in a file is ever contacted."""
        return self.live and not self.saved

    @cached_property
    def answers(self) -> dict[object, Any]:
        """The results that `remembered` keeps."""
        return {}

    @cached_property
    def _by_kind(self) -> dict[str, list[Any]]:
        grouped: dict[str, list[Any]] = {}
        for ref in sorted(self.objects):
            grouped.setdefault(ref.kind, []).append(self.objects[ref])
        return grouped

    def all(self, kind: Kind) -> list[KubeObject]:
        """The objects of a kind, sorted by name."""
        return self._by_kind.get(kind.name, [])

    def get(self, kind: Kind, name: str, namespace: str = "") -> KubeObject | None:
        return self.objects.get(Ref(kind.name, name, namespace))

    def knows_all(self, kind: Kind) -> bool:
        """Whether no object of the kind is unseen: they were all read, or the cluster can have none."""
        return kind in self.complete or kind in self.unserved

    def why_incomplete(self, kind: Kind) -> str:
        source = "the cluster" if self.live else "the dump"
        return self.gaps.get(kind.name) or f"{source} has {'only some' if self.all(kind) else 'no'} {kind.name} objects"

    def _named(self, kind: Kind) -> dict[str, Any]:
        return {item.name: item for item in self.all(kind)}

    @cached_property
    def pools(self) -> dict[str, Pool]:
        return self._named(kinds.POOL)

    @cached_property
    def nodes(self) -> dict[str, Node]:
        return self._named(kinds.NODE)

    @cached_property
    def machine_configs(self) -> dict[str, MachineConfig]:
        """All MachineConfigs by name. A rendered one that no pool or node names may come without its body."""
        return self._named(kinds.MACHINE_CONFIG)

    @cached_property
    def source_configs(self) -> list[MachineConfig]:
        return [config for config in self.machine_configs.values() if not config.rendered]

    def body_of(self, name: str) -> MachineConfig | None:
        """The MachineConfig of that name, if its contents are at hand."""
        config = self.machine_configs.get(name)
        return config if config and config.has_body else None

    def custom_configs(self, kind: Kind) -> list[CustomConfig]:
        return self._by_kind.get(kind.name, [])

    @property
    def image(self) -> KubeObject | None:
        return self.get(kinds.IMAGE, "cluster")

    @property
    def proxy(self) -> KubeObject | None:
        return self.get(kinds.PROXY, "cluster")

    @property
    def infrastructure(self) -> KubeObject | None:
        return self.get(kinds.INFRASTRUCTURE, "cluster")

    @property
    def api_server(self) -> KubeObject | None:
        return self.get(kinds.API_SERVER, "cluster")

    @property
    def machine_configuration(self) -> KubeObject | None:
        return self.get(kinds.MACHINE_CONFIGURATION, "cluster")

    @property
    def cluster_version(self) -> KubeObject | None:
        return self.get(kinds.CLUSTER_VERSION, "version")

    @property
    def operator(self) -> KubeObject | None:
        return self.get(kinds.CLUSTER_OPERATOR, "machine-config")

    @property
    def controller_config(self) -> KubeObject | None:
        return self.get(kinds.CONTROLLER_CONFIG, CONTROLLER)

    @property
    def daemon_set(self) -> KubeObject | None:
        return self.get(kinds.DAEMON_SET, DAEMON, MCO_NAMESPACE)

    def mco_pods(self, app: str) -> list[KubeObject]:
        """The pods of DAEMON or CONTROLLER."""
        pods = self.all(kinds.POD)
        return [pod for pod in pods if pod.ref.namespace == MCO_NAMESPACE and pod.labels.get("k8s-app") == app]

    @property
    def cluster_id(self) -> str:
        return dig_text(self.cluster_version.spec, "clusterID") if self.cluster_version else ""

    @property
    def version(self) -> str:
        """The version that the cluster runs or is moving to."""
        return dig_text(self.cluster_version.status, "desired", "version") if self.cluster_version else ""

    @cached_property
    def release(self) -> Release | None:
        """The release of the running MCO, which is the last operator to move in an upgrade."""
        stated = [self.controller_config.mco_annotation("release-image-version")] if self.controller_config else []
        if self.operator and not self.operator.is_true("Progressing"):
            versions = dig_list(self.operator.status, "versions")
            stated += [dig_text(item, "version") for item in versions if dig_text(item, "name") == "operator"]
        kubelets = (dig_text(node.status, "nodeInfo", "kubeletVersion") for node in self.nodes.values())
        return running_release((*stated, self.version), kubelets)

    def has(self, behaviour: Behaviour) -> bool:
        """Whether the running MCO behaves so. An unknown release counts as the newest."""
        return has(self.release, behaviour)

    def pools_selecting(self, node: Node) -> list[Pool]:
        known = self.answers.setdefault(Snapshot.pools_selecting, {})
        if node not in known:
            known[node] = [] if node.windows else [pool for pool in self.pools.values() if pool.selects_node(node)]
        return list(known[node])

    def pool_of(self, node: Node) -> Pool | None:
        """The pool that manages a node. None where no pool selects it, or the controller cannot choose."""
        return self._pool_by_node.get(node.name)

    def nodes_of(self, pool: Pool) -> list[Node]:
        return self._nodes_by_pool.get(pool.name, [])

    @cached_property
    def _pool_by_node(self) -> dict[str, Pool | None]:
        return {name: self._choose_pool(self.pools_selecting(node)) for name, node in self.nodes.items()}

    @cached_property
    def _nodes_by_pool(self) -> dict[str, list[Node]]:
        members: dict[str, list[Node]] = {}
        for name, pool in self._pool_by_node.items():
            if pool:
                members.setdefault(pool.name, []).append(self.nodes[name])
        return members

    def _choose_pool(self, matching: list[Pool]) -> Pool | None:
        # Here the controller counts arbiter among the custom pools.
        built_in = {pool.name: pool for pool in matching if pool.name in ("master", "worker")}
        custom = [pool for pool in matching if pool.name not in built_in]
        if len(custom) > 1:
            return None
        if "master" in built_in:
            return built_in["master"] if not custom or self.has(Behaviour.MASTER_BEATS_CUSTOM_POOL) else None
        return custom[0] if custom else built_in.get("worker")


def remembered(question: _Question) -> _Question:
    """Keeps a costly function's answers on its snapshot, by the identity of the arguments. Do not change an answer."""

    @wraps(question)
    def ask(snapshot: Snapshot, *subjects: object) -> Any:
        key = (question, *map(id, subjects))
        if key not in snapshot.answers:
            # The subjects are kept too, so that no other object can get one of their ids.
            snapshot.answers[key] = (question(snapshot, *subjects), subjects)
        return snapshot.answers[key][0]

    return cast(_Question, ask)
