"""Asks the API server, before the first write, whether every write of a plan will be allowed."""

from __future__ import annotations

from collections.abc import Iterable

from .._base.errors import Refusal
from .._kube.api import Api
from .._kube.kinds import LEASE, MCO_NAMESPACE, POOL, SECRET
from .._planning.repair import Repair, Stage
from .._planning.steps import Permission

_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
_BOOKKEEPING = [
    *(Permission(verb, LEASE, MCO_NAMESPACE) for verb in ("get", "create", "update", "delete")),
    *(Permission(verb, SECRET, MCO_NAMESPACE) for verb in ("get", "list", "create", "update", "delete")),
]


class Permissions:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._granted: set[Permission] = set()

    def require(self, repairs: Iterable[Repair]) -> None:
        needed = list(_BOOKKEEPING)
        for repair in repairs:
            needed += [permission for step in repair.steps for permission in step.permissions()]
            if repair.stage == Stage.CONFIG and repair.pools:
                needed += [Permission("get", POOL), Permission("patch", POOL)]
        missing = [item for item in dict.fromkeys(needed) if item not in self._granted and not self._allowed(item)]
        if missing:
            raise Refusal(
                f"this user may not {', '.join(map(_describe, missing))}; see the roles in the collection's rbac folder"
            )
        self._granted.update(needed)

    def _allowed(self, permission: Permission) -> bool:
        attributes = {
            "verb": permission.verb,
            "group": permission.kind.group,
            "resource": permission.kind.plural,
            "subresource": permission.subresource,
            "namespace": permission.namespace,
        }
        review = self._api.request("POST", _REVIEWS, {"spec": {"resourceAttributes": attributes}})
        return bool(review.get("status", {}).get("allowed"))


def _describe(permission: Permission) -> str:
    resource = "/".join(filter(None, (permission.kind.plural, permission.subresource)))
    return f"{permission.verb} {resource}" + (f" in {permission.namespace}" if permission.namespace else "")
