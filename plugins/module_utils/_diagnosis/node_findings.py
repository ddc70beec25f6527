"""Builds the findings that are about nodes. Nodes with one cause share one finding."""

from __future__ import annotations

import shlex
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, Callable

from .._base.options import Options
from .._base.text import listing
from .._kube.kinds import MACHINE_CONFIG, MCO_NAMESPACE
from .._kube.objects import KubeObject, Ref, dig_text
from .._mco.daemon.messages import quote
from .._mco.daemon.node_states import in_trouble_since, pointing_error
from .._mco.daemon.progress import last_progress, oldest
from .._mco.nodes import Node
from .._mco.render.attribution import Contribution
from .._mco.render.suspects import suspects_on
from .._mco.snapshot import CONTROLLER, DAEMON, Snapshot, remembered
from .findings import Finding, Severity

CONTROLLER_LOG = f"`oc logs -n {MCO_NAMESPACE} deployment/{CONTROLLER} -c {CONTROLLER}`"
SHOW_FIELDS = "save it with `oc get --show-managed-fields`"
NO_FORGED_STATE = "set the state annotation to Done: the controller believes it and moves on to the next node"


def grouped(pairs: Iterable[tuple[str, Node]]) -> list[tuple[str, list[Node]]]:
    groups: dict[str, list[Node]] = {}
    for key, node in pairs:
        groups.setdefault(key, []).append(node)
    return sorted(groups.items())


def by_cause(
    nodes: Iterable[Node], key_of: Callable[[Node], str], cause_of: Callable[[Node], Hashable]
) -> list[tuple[str, list[Node]]]:
    """As `grouped`, but groups that share a cause become one, such as those of two pools in one upgrade.

    A cause that is false is not known, and joins nothing.
    """
    joined: dict[Hashable, list[tuple[str, list[Node]]]] = {}
    for key, group in grouped((key_of(node), node) for node in nodes):
        joined.setdefault(cause_of(group[0]) or key, []).append((key, group))
    return [
        ("+".join(key for key, _ in groups), [node for _, group in groups for node in group])
        for groups in joined.values()
    ]


def refs_of(found: Iterable[Contribution]) -> list[Ref]:
    """The objects that people wrote, and then what is generated from them and what applies them."""
    origins = [item.origin for item in found]
    return list(dict.fromkeys([*(origin.ref for origin in origins), *(ref for item in origins for ref in item.refs)]))


def culprits_of(snapshot: Snapshot, nodes: Iterable[Node]) -> list[Contribution]:
    """What the errors of these degraded nodes point at."""
    found = (suspects_on(snapshot, node, pointing_error(snapshot, node)) for node in nodes)
    return list({item.ref: item for suspects in found for item in suspects.culprits}.values())


def how_to_take_back(found: Sequence[Contribution]) -> str:
    if found[0].withdrawn:
        return f"Put back {listing(item.ref for item in found if item.withdrawn)}."
    if len(found) > 1:
        kept = listing(dict.fromkeys(str(item.origin.keeper) for item in found if item.origin.keeper))
        where = f" Do that at the source where {kept} keeps it." if kept else ""
        return f"Correct or delete whichever of {listing((item.ref for item in found), 8)} is at fault.{where}"
    return found[0].origin.how_to_change()


def names(nodes: Sequence[Node]) -> str:
    return listing((node.name for node in nodes), most=4)


def names_that(nodes: Sequence[Node], one: str, many: str) -> str:
    """The nodes' names, with the verb that agrees."""
    return f"{names(nodes)} {one if len(nodes) == 1 else many}"


def config_refs(configs: Iterable[str]) -> list[Ref]:
    return [Ref(MACHINE_CONFIG.name, name) for name in sorted(set(configs)) if name]


def reported(nodes: Sequence[Node]) -> list[str]:
    """Quotes the nodes' reason. The first node's own words stand for all."""
    return [f"{node.name} reports: {quote(node.reason)}" for node in nodes if node.degraded and node.reason][:1]


def pool_names_of(snapshot: Snapshot, nodes: Sequence[Node]) -> tuple[str, ...]:
    return tuple(sorted({pool.name for pool in map(snapshot.pool_of, nodes) if pool}))


@remembered
def daemon_pods(snapshot: Snapshot) -> dict[str, KubeObject]:
    """The daemons' pods, by the name of their node."""
    return {dig_text(pod.spec, "nodeName"): pod for pod in snapshot.mco_pods(DAEMON)}


def daemon_log(snapshot: Snapshot, node: Node) -> str:
    """A command that shows the log of the node's daemon."""
    pod = daemon_pods(snapshot).get(node.name)
    if pod:
        return f"`oc logs -n {MCO_NAMESPACE} -c {DAEMON} {shlex.quote(pod.name)}`"
    on_node = shlex.quote(f"spec.nodeName={node.name}")
    lookup = f"oc get pod -n {MCO_NAMESPACE} -l k8s-app={DAEMON} --field-selector {on_node} -o name"
    return f"`oc logs -n {MCO_NAMESPACE} -c {DAEMON} $({lookup})`"


def node_finding(
    snapshot: Snapshot,
    rule: str,
    key: str,
    nodes: Sequence[Node],
    *,
    culprits: Sequence[Ref] = (),
    related: Sequence[Ref] = (),
    evidence: Sequence[str] = (),
    **fields: Any,
) -> Finding:
    """A critical finding, unless `fields` says otherwise. With no `culprits` the nodes themselves are at fault."""
    pools = pool_names_of(snapshot, nodes)
    held_up = f", so no rollout or upgrade can finish in {listing(pools)}" if pools else ""
    defaults = {
        "severity": Severity.CRITICAL,
        "pools": pools,
        "parts": tuple(key.split("+")) if "+" in key else (),
        "since": oldest(in_trouble_since(snapshot, node) for node in nodes),
        "impact": f"{names_that(nodes, 'takes', 'take')} no update{held_up}",
    }
    objects = tuple(dict.fromkeys([*culprits, *(node.ref for node in nodes), *related]))
    proof = tuple(filter(None, [*evidence, *reported(nodes)]))
    return Finding(rule, key, objects=objects, evidence=proof, **{**defaults, **fields})


def undated_updates(snapshot: Snapshot, options: Options) -> Iterator[str]:
    """The gap of a rule that calls an update stuck for its age."""
    undated = [node.name for node in snapshot.nodes.values() if node.updating and not last_progress(snapshot, node)]
    if undated and not snapshot.live:
        yield f"the dump has no time that shows how long {listing(undated)} has been updating; {SHOW_FIELDS}"
