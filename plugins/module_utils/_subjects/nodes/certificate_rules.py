"""Kubelets that wait for someone to approve their certificate."""

from __future__ import annotations

import base64
import re
import shlex
from collections.abc import Iterator

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity
from ..._diagnosis.node_findings import node_finding
from ..._diagnosis.rule import Rule, context_of
from ..._kube import kinds
from ..._kube.objects import KubeObject, dig_text
from ..._mco.daemon.progress import older_than, oldest
from ..._mco.snapshot import Snapshot

NODE_CERTIFICATE_PENDING = "node_certificate_pending"

_CLIENT, _SERVING = "client", "serving"
_SIGNERS = {"kubernetes.io/kube-apiserver-client-kubelet": _CLIENT, "kubernetes.io/kubelet-serving": _SERVING}
_NODE_USER = "system:node:"
_UNNAMED = "a node whose request cannot be read"
# The approver takes seconds. A kubelet that is kept waiting asks again every 15 minutes.
_APPROVAL_SECONDS, _ASKS_AGAIN_SECONDS = 600, 1800


def node_certificate_pending(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    requests: dict[tuple[str, str], list[KubeObject]] = {}
    for request in sorted(snapshot.all(kinds.SIGNING_REQUEST), key=lambda item: item.created or snapshot.now):
        purpose = _SIGNERS.get(dig_text(request.spec, "signerName"))
        if purpose and (name := _node_of(request)):
            # An answer settles all that the kubelet asked before.
            earlier = requests.get((purpose, name), [])
            requests[purpose, name] = [] if request.conditions else [*earlier, request]
    for purpose in (_CLIENT, _SERVING):
        waiting = {
            name: open_ for (key, name), open_ in requests.items() if key == purpose and _waits(snapshot, name, open_)
        }
        if waiting:
            yield _finding(snapshot, purpose, waiting)


def _waits(snapshot: Snapshot, name: str, pending: list[KubeObject]) -> bool:
    """Requests that nobody answered stay for a day, and an approved one for an hour, so old ones prove nothing."""
    if not pending or not older_than(snapshot, pending[0].created, _APPROVAL_SECONDS):
        return False
    down = name in snapshot.nodes and not snapshot.nodes[name].ready
    return down or not older_than(snapshot, pending[-1].created, _ASKS_AGAIN_SECONDS)


def _node_of(request: KubeObject) -> str:
    """The node that asks. A new kubelet asks as the bootstrapper, and only the request names it."""
    user = dig_text(request.spec, "username")
    if user.startswith(_NODE_USER):
        return user.removeprefix(_NODE_USER)
    try:
        encoded = base64.b64decode(
            re.sub(rb"-----[A-Z ]+-----", b"", base64.b64decode(dig_text(request.spec, "request")))
        )
    except ValueError:
        return _UNNAMED
    # In DER the byte before the common name is its length.
    start = encoded.find(_NODE_USER.encode())
    name = encoded[start + len(_NODE_USER) : start + encoded[start - 1]] if start > 0 else b""
    return name.decode(errors="replace") or _UNNAMED


def _finding(snapshot: Snapshot, purpose: str, waiting: dict[str, list[KubeObject]]) -> Finding:
    nodes = [snapshot.nodes[name] for name in sorted(waiting) if name in snapshot.nodes]
    latest = {name: waiting[name][-1] for name in sorted(waiting)}
    command = shlex.join(["oc", "adm", "certificate", "approve", *(request.name for request in latest.values())])
    is_client = purpose == _CLIENT
    return node_finding(
        snapshot,
        NODE_CERTIFICATE_PENDING,
        purpose,
        nodes,
        culprits=[request.ref for request in latest.values()],
        severity=Severity.CRITICAL if is_client and not all(node.ready for node in nodes) else Severity.WARNING,
        summary=f"the kubelet's {purpose} certificate waits for approval on {listing(latest, 4)}",
        evidence=[f"{request.ref} of {name} is Pending" for name, request in latest.items()][:5],
        impact="a kubelet without it cannot reach the API" if is_client else "logs and exec fail on such a node",
        do_not="approve every pending request unseen: each one grants a node's identity",
        advice=f"Check that each is a machine of yours, and then run `{command}`."
        + (" A request for a serving certificate follows, which may need the same." if is_client else ""),
        since=oldest(pending[0].created for pending in waiting.values()),
    )


RULES = (Rule(NODE_CERTIFICATE_PENDING, node_certificate_pending, gaps=[context_of(kinds.SIGNING_REQUEST)]),)
