"""ClusterImagePolicies and ImagePolicies: the scopes that need a signature, and the registry lists that clash."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..._kube import kinds
from ..._kube.kinds import Kind
from ..._kube.objects import Json, Ref, dig_list, dig_map
from ..releases import Behaviour
from ..snapshot import Snapshot, remembered
from .registry_files import NAMESPACE_POLICIES, POLICY_JSON, SIGNED, covers, parse_policy
from .registry_sources import applied_lists, release_repository

# The one that a release brings with it.
RELEASE_POLICY = Ref(kinds.CLUSTER_IMAGE_POLICY.name, "openshift")
RELEASE_SCOPE = "quay.io/openshift-release-dev/ocp-release"


class SignedScope(NamedTuple):
    name: str
    # None where the policy was not read, and only what was generated from it shows the scope.
    policy: Ref | None
    # Empty for the whole cluster.
    namespace: str
    requirement: Json

    @property
    def keys(self) -> list[str]:
        """Its keys and certificates, which policy.json repeats as they are."""
        roots = dig_map(self.requirement, "rootOfTrust").values()
        return ["".join(str(data).split()) for root in roots for key, data in dig_map(root).items() if "Data" in key]


class PolicyClash(NamedTuple):
    scope: SignedScope
    # The entry that blocks the scope. Empty where the scope lies outside what is allowed.
    blocked_by: str = ""

    def __str__(self) -> str:
        where = f"lies inside the blocked {self.blocked_by}" if self.blocked_by else "is not among what is allowed"
        return f"the scope {self.scope.name} of {self.scope.policy or 'an image policy'} {where}"


def policy_kinds(snapshot: Snapshot) -> list[Kind]:
    """The kinds of policy that the controller can heed."""
    heeded = (Behaviour.CLUSTER_IMAGE_POLICIES, Behaviour.NAMESPACED_IMAGE_POLICIES)
    return [kind for kind, behaviour in zip(kinds.POLICY_KINDS, heeded) if snapshot.has(behaviour)]


@remembered
def signed_scopes(snapshot: Snapshot) -> list[SignedScope]:
    """The scopes that the controller applies. A namespace has no say inside a scope of the cluster."""
    stated = [
        SignedScope(str(name), policy.ref, policy.ref.namespace, dig_map(policy.spec, "policy"))
        for kind in policy_kinds(snapshot)
        for policy in snapshot.all(kind)
        for name in dig_list(policy.spec, "scopes")
    ]
    if not snapshot.has(Behaviour.POLICY_MAY_COVER_RELEASE):
        stated = [scope for scope in stated if not covers(scope.name, release_repository(snapshot))]
    known = {(scope.name, scope.namespace) for scope in stated}
    scopes = [
        *stated,
        *(SignedScope(name, None, space, {}) for name, space in sorted(_unread_scopes(snapshot) - known)),
    ]
    wide = [scope.name for scope in scopes if not scope.namespace]
    return [scope for scope in scopes if not (scope.namespace and any(covers(name, scope.name) for name in wide))]


def _unread_scopes(snapshot: Snapshot) -> set[tuple[str, str]]:
    """By name and namespace, the scopes that the controller last wrote for the policies that were not read."""
    unread = [kind.namespaced for kind in policy_kinds(snapshot) if not snapshot.knows_all(kind)]
    found = set()
    for config in snapshot.source_configs if unread else ():
        for path in filter(is_policy_file, config.files if config.generated else ()):
            policy, namespace = parse_policy(config.text_of(path) or ""), namespace_of(path)
            if policy and bool(namespace) in unread:
                found |= {(name, namespace) for name, verdict in policy.scopes.items() if verdict == SIGNED}
    return found


def is_policy_file(path: str) -> bool:
    return path == POLICY_JSON or posixpath.dirname(path) == NAMESPACE_POLICIES


def policy_file(namespace: str) -> str:
    return f"{NAMESPACE_POLICIES}/{namespace}.json" if namespace else POLICY_JSON


def namespace_of(path: str) -> str:
    return "" if path == POLICY_JSON else posixpath.basename(path).removesuffix(".json")


def policy_clashes(snapshot: Snapshot, sources: Json) -> list[PolicyClash]:
    """The scopes for whose sake the controller would refuse these lists."""
    return list(_clashes(snapshot, sources, signed_scopes(snapshot)))


def clashes_of_next_release(snapshot: Snapshot, sources: Json) -> list[PolicyClash]:
    """The same for the policy that the next minor release brings."""
    is_last_without = snapshot.has(Behaviour.IMAGE_POLICIES_BY_DEFAULT) and not snapshot.has(
        Behaviour.RELEASE_BRINGS_IMAGE_POLICY
    )
    coming = is_last_without and "okd" not in snapshot.version and RELEASE_POLICY not in snapshot.objects
    return list(_clashes(snapshot, sources, [SignedScope(RELEASE_SCOPE, RELEASE_POLICY, "", {})] if coming else []))


def _clashes(snapshot: Snapshot, sources: Json, scopes: Iterable[SignedScope]) -> Iterator[PolicyClash]:
    lists = applied_lists(snapshot, sources)
    for scope in scopes:
        blocking = next((entry for entry in lists.rejected if covers(entry, scope.name)), "")
        if blocking or (lists.allowed and not any(covers(entry, scope.name) for entry in lists.allowed)):
            yield PolicyClash(scope, blocking)


def why_clashes_unknown(snapshot: Snapshot, sources: Json) -> list[str]:
    """Why a policy that was not read could make the controller refuse these lists."""
    lists = applied_lists(snapshot, sources)
    # A live cluster that has the kind has the feature. A dump does not tell.
    possible = (lists.allowed or lists.rejected) and (
        snapshot.live or snapshot.has(Behaviour.IMAGE_POLICIES_BY_DEFAULT)
    )
    unread = [kind for kind in policy_kinds(snapshot) if not snapshot.knows_all(kind)]
    return [snapshot.why_incomplete(kind) for kind in unread] if possible else []
