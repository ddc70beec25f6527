"""Decides, kind by kind, whether an object that a dump lacks was deleted or just not collected."""

from __future__ import annotations

from ..._base.text import count, listing
from ..._kube import kinds
from ..._kube.kinds import MCO_NAMESPACE, Kind
from ..._kube.objects import Ref, dig_list, dig_text
from ..._mco.snapshot import CONTROLLER, DAEMON
from .capture import Capture

MCO_CORE = frozenset({kinds.POOL, kinds.MACHINE_CONFIG, kinds.CONTROLLER_CONFIG})
CUSTOM_CONFIGS = frozenset({kinds.KUBELET_CONFIG, kinds.RUNTIME_CONFIG})

_OPERATOR = Ref(kinds.CLUSTER_OPERATOR.name, "machine-config")
# Of these kinds only one object matters.
_THE_ONE = (
    _OPERATOR,
    Ref(kinds.CONTROLLER_CONFIG.name, CONTROLLER),
    Ref(kinds.CLUSTER_VERSION.name, "version"),
    Ref(kinds.DAEMON_SET.name, DAEMON, MCO_NAMESPACE),
    Ref(kinds.DEPLOYMENT.name, CONTROLLER, MCO_NAMESPACE),
    *(
        Ref(kind.name, "cluster")
        for kind in (kinds.IMAGE, kinds.PROXY, kinds.INFRASTRUCTURE, kinds.MACHINE_CONFIGURATION, kinds.ETCD)
    ),
)
# The controller writes these again at once when they are deleted.
_BASE_CONFIGS = {"00-master", "00-worker"}
_MOST_DAMAGED_FILES = 10


def kinds_of_operator(tree: Capture) -> set[Kind]:
    """The kinds that oc gathers whole along with the ClusterOperator, where the tree has that."""
    operator = tree.objects.get(_OPERATOR)
    related = dig_list(operator.status, "relatedObjects") if operator else []
    plurals = {dig_text(entry, "resource") for entry in related if not dig_text(entry, "name")}
    return {kind for kind in kinds.SNAPSHOT_KINDS if kind.plural in plurals}


def related_kinds(tree: Capture) -> set[Kind]:
    """The custom configs that a tree was gathered with: it has no folder for a kind of which there are none."""
    related = kinds_of_operator(tree)
    if related and tree.listed >= {kinds.POOL, kinds.MACHINE_CONFIG}:
        return related & CUSTOM_CONFIGS
    return set(CUSTOM_CONFIGS) if tree.listed >= MCO_CORE else set()


def judge(capture: Capture) -> tuple[frozenset[Kind], dict[str, str]]:
    """The complete kinds, and the gaps."""
    partial = dict(capture.partial)
    complete = capture.listed | {kinds.BY_NAME[ref.kind] for ref in _THE_ONE if ref in capture.objects}
    if _OPERATOR not in capture.objects and kinds.CLUSTER_OPERATOR in capture.kinds:
        partial.setdefault(kinds.CLUSTER_OPERATOR, "the dump has only other ClusterOperators")

    # Objects that were saved one by one count as all there are, unless the dump itself names more.
    for kind in capture.kinds - complete:
        missing = _missing_owners(capture, kind)
        if missing:
            partial.setdefault(kind, f"the dump has single {kind.name}s only, and lacks {listing(missing)}")
        elif not kind.namespaced:
            complete.add(kind)

    if kinds.MACHINE_CONFIG in capture.kinds and (why := _why_trimmed(capture)):
        partial.setdefault(kinds.MACHINE_CONFIG, why)
    gaps = {kind.name: why for kind, why in partial.items()}
    return frozenset(complete - set(partial)), {**_notes(capture), **gaps}


def _missing_owners(capture: Capture, kind: Kind) -> list[str]:
    owners = [owner for config in capture.all(kinds.MACHINE_CONFIG) for owner in config.owners]
    names = {dig_text(owner, "name") for owner in owners if owner.get("kind") == kind.name}
    if kind == kinds.POOL and capture.kinds & CUSTOM_CONFIGS:
        names |= {"master", "worker"}
    return sorted(name for name in names if Ref(kind.name, name) not in capture.objects)


def _why_trimmed(capture: Capture) -> str:
    configs = capture.all(kinds.MACHINE_CONFIG)
    pools = capture.all(kinds.POOL)
    sources = {name for pool in pools for name in pool.target_sources}
    missing = sources - {config.name for config in configs}
    if missing & _BASE_CONFIGS or len(missing) > max(2, len(sources) // 2):
        return f"the dump has only some MachineConfigs: it lacks {listing(sorted(missing), 3)}"
    if any(pool.target for pool in pools) and not any(config.rendered for config in configs):
        return "the dump has only some MachineConfigs: it lacks all rendered ones"
    if not any(config.has_body for config in configs):
        return "the dump's MachineConfigs were trimmed to their metadata"
    if kinds.MACHINE_CONFIG not in capture.listed and not sources:
        return "the dump has single MachineConfigs only"
    return ""


def _notes(capture: Capture) -> dict[str, str]:
    notes = dict(sorted(capture.damage.items())[:_MOST_DAMAGED_FILES])
    if len(capture.damage) > len(notes):
        notes["damaged files"] = f"{count(len(capture.damage) - len(notes), 'more file')} could not be read"
    if capture.unused:
        notes["other files"] = f"not used, as manifests or other captures: {listing(sorted(capture.unused))}"
    return notes
