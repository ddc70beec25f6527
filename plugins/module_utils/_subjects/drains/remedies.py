"""What frees a pod, by what holds it."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from ..._mco.daemon.drain import Blocker, Obstacle

_REMEDIES = {
    Obstacle.BUDGET: "Have the workload's owner add replicas, heal its other pods or relax its budget.",
    Obstacle.SEVERAL_BUDGETS: "Have the workload's owner delete or narrow the budgets, so that one covers the pod.",
    Obstacle.VIRTUAL_MACHINE: (
        "Have the virtual machine's owner shut it down, or make it able to migrate: `oc get vmi,vmim -n {namespace} "
        "-o wide` shows what stops that. Leave its budget alone, which KubeVirt puts back."
    ),
    Obstacle.WEBHOOK: (
        "Mend the service behind the webhook, or have its owner allow the eviction. "
        "`oc get validatingwebhookconfigurations` lists the webhooks."
    ),
    Obstacle.FINALIZER: (
        "Mend the controller that owns the finalizer. Only if that controller is gone for good, take the finalizer "
        "off with `oc edit pod -n {namespace} {name}`."
    ),
    Obstacle.VOLUME: (
        "Look on the node, in `journalctl -u kubelet`, for the unmount that fails, and mend its storage or CSI driver. "
        "Do not delete the pod by force: its volume may then be written from two nodes."
    ),
    Obstacle.GRACE_PERIOD: "Wait, or have the pod's owner end its work: its terminationGracePeriodSeconds is long.",
    Obstacle.TERMINATING: (
        "Have the pod's owner let it terminate. `oc describe pod -n {namespace} {name}` and the node's "
        "`journalctl -u kubelet -u crio` show what hangs."
    ),
}


def how_to_free(blockers: Sequence[Blocker]) -> str:
    """One remedy for each kind of obstacle. With no pod to go by, that of the commonest kind."""
    first = {blocker.obstacle: blocker.pod.ref for blocker in reversed(blockers)}
    remedies = (
        _REMEDIES[obstacle].format(
            name=shlex.quote(first[obstacle].name), namespace=shlex.quote(first[obstacle].namespace)
        )
        for obstacle in dict.fromkeys(blocker.obstacle for blocker in blockers)
    )
    return " ".join(remedies) or _REMEDIES[Obstacle.BUDGET]
