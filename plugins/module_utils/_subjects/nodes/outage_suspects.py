"""What can be said of nodes that died in an update and left no message: the short list of suspects."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..._base.text import listing
from ..._diagnosis.node_findings import how_to_take_back, names_that, pool_names_of, refs_of
from ..._mco.nodes import Node
from ..._mco.os_images import sources_needing_runc
from ..._mco.render.clues import Risk
from ..._mco.render.provenance import RELEASE, origin_of
from ..._mco.render.rendering import sources_of
from ..._mco.render.suspects import risk_of, standing_changes, suspects_on
from ..._mco.snapshot import Snapshot

_LOOK = "Look at the console, or over SSH at `journalctl -b -u crio -u kubelet`."
_MOST_SUSPECTS = 4


def not_back(snapshot: Snapshot, nodes: Sequence[Node], untried: bool) -> dict[str, Any]:
    """The words and objects of the finding. `untried` says that no node has come up on their config."""
    configs = listing(dict.fromkeys(node.desired for node in nodes))
    found = suspects_on(snapshot, nodes[0])
    update = f"the upgrade to {snapshot.version or configs}" if found.upgrade else f"the update to {configs}"
    summary = f"{names_that(nodes, 'has', 'have')} not come back from {update}"
    summary += ", which changes the OS" if found.os_changes else ""
    state = f"{nodes[0].name} is NotReady in state {nodes[0].state}"
    changed = found.by_users[:_MOST_SUSPECTS]
    if not untried:
        return {
            "summary": summary,
            "evidence": [state, f"{configs}: other nodes run it, so suspect the machine"],
            "related": refs_of(changed),
            "advice": f"{_LOOK} If the machine does not boot, replace it.",
        }
    evidence = [state, f"{configs}: no node has come up on it yet"]
    if found.upgrade and not any(map(risk_of, changed)):
        return _in_upgrade(snapshot, nodes, summary, evidence)
    remedy = (
        how_to_take_back(changed[:1]) if changed else "config_diff_info shows what the update changed: revert that."
    )
    return {
        "summary": summary + (f"; the likeliest cause is {changed[0]}" if changed else ""),
        "evidence": [f"the suspects, likeliest first: {listing(changed)}" if changed[1:] else "", *evidence],
        "culprits": refs_of(changed),
        "advice": f"{_LOOK} If the change is at fault: {remedy} The role recover_nodes then brings the node back.",
    }


def _in_upgrade(snapshot: Snapshot, nodes: Sequence[Node], summary: str, evidence: list[str]) -> dict[str, Any]:
    """An upgrade cannot be taken back, so the suspects are the standing configs that the new OS may not bear."""
    pools = [snapshot.pools[name] for name in pool_names_of(snapshot, nodes)]
    needing = [ref for pool in pools for ref in sources_needing_runc(snapshot, pool, sources_of(snapshot, pool))]
    keeping_runc = [origin_of(snapshot, ref) for ref in dict.fromkeys(needing)]
    if keeping_runc:
        refs = listing(origin.ref for origin in keeping_runc)
        return {
            "summary": f"{summary}: the new OS has no runc, which is the default runtime by {refs}",
            "evidence": evidence,
            "culprits": [ref for origin in keeping_runc for ref in origin.refs],
            "advice": (
                f"Delete {refs}, or set defaultRuntime to crun in a ContainerRuntimeConfig. Then, over SSH, remove the "
                "drop-in that names runc from /etc/crio/crio.conf.d on each node that is down, and restart crio."
            ),
        }
    standing = {item.ref: item for pool in pools for item in standing_changes(snapshot, pool)}
    risky = [item for item in standing.values() if risk_of(item) is Risk.HIGH][:_MOST_SUSPECTS]
    check = " Check each suspect against the new release, and correct the one at fault." if risky else ""
    return {
        "summary": summary,
        "evidence": [
            f"the suspects are older configs that the new OS may not bear: {listing(risky)}" if risky else "",
            *evidence,
        ],
        # One dead node may be a dead machine. Several on one upgrade are not.
        "culprits" if len(nodes) > 1 else "related": [*refs_of(risky), RELEASE],
        "advice": (
            f"{_LOOK} An upgrade cannot be taken back.{check} To read the logs of a node that does not boot, choose "
            "its earlier deployment in the boot menu. If it stops at the boot loader's prompt, pause the pools before "
            "more nodes follow, and mend its boot partition from a live image."
        ),
    }
