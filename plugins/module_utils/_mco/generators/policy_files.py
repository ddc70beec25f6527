"""The files that the registry lists and the image policies turn into, and whether a text is in step with them."""

from __future__ import annotations

import json
import re

from ..snapshot import Snapshot
from .image_policies import SignedScope, policy_file, signed_scopes
from .mirror_sets import mirrored
from .registry_files import ACCEPT, REJECT, SIGNED, SIGSTORE_YAML, Policy, covers, parse_policy
from .registry_sources import applied_lists, is_release_entry, mirrors_of, sources_in

_SIGSTORE_SCOPE = re.compile(r"""^ +["']?([^\s"']+)["']?:$""", re.MULTILINE)


def policy_texts(snapshot: Snapshot) -> dict[str, str]:
    """By path, texts that mean what the controller's would."""
    scopes = signed_scopes(snapshot)
    namespaces = sorted({"", *(scope.namespace for scope in scopes)})
    texts = {policy_file(namespace): _policy_text(snapshot, namespace) for namespace in namespaces}
    if scopes:
        attached = (f'  "{name}":\n    use-sigstore-attachments: true\n' for name in _with_mirrors(snapshot, scopes))
        return {**texts, SIGSTORE_YAML: "docker:\n" + "".join(attached)}
    return texts if _wanted(snapshot, "").scopes else {}


def _signed_in(snapshot: Snapshot, namespace: str) -> list[SignedScope]:
    return [scope for scope in signed_scopes(snapshot) if scope.namespace in ("", namespace)]


def _wanted(snapshot: Snapshot, namespace: str) -> Policy:
    lists = applied_lists(snapshot, sources_in(snapshot))
    scopes = {**dict.fromkeys(lists.allowed, ACCEPT), **dict.fromkeys(lists.rejected, REJECT)}
    signed = {scope.name: SIGNED for scope in _signed_in(snapshot, namespace)}
    return Policy(REJECT if lists.allow_only else ACCEPT, {**scopes, **signed})


def _policy_text(snapshot: Snapshot, namespace: str) -> str:
    policy, signed = _wanted(snapshot, namespace), _signed_in(snapshot, namespace)
    scopes = {
        name: [{"type": SIGNED, **scope.requirement, "keys": scope.keys} for scope in signed if scope.name == name]
        or [{"type": verdict}]
        for name, verdict in sorted(policy.scopes.items())
    }
    transports = {"atomic": scopes, "docker": scopes, "docker-daemon": {"": [{"type": ACCEPT}]}}
    return json.dumps({"default": [{"type": policy.default}], "transports": transports}, default=str)


def _with_mirrors(snapshot: Snapshot, scopes: list[SignedScope]) -> list[str]:
    """Where signatures are looked for: in each scope, and in the mirrors of all that it takes in."""
    names = {scope.name for scope in scopes}
    names |= {source.scope for source in mirrored(snapshot) if any(covers(name, source.scope) for name in names)}
    return sorted({*names, *(mirror.location for name in names for mirror in mirrors_of(snapshot, name))})


def policy_agrees(snapshot: Snapshot, text: str, namespace: str = "") -> bool:
    found, wanted = parse_policy(text) or Policy(ACCEPT, {}), _wanted(snapshot, namespace)
    differing = {name for name in {*found.scopes, *wanted.scopes} if found.scopes.get(name) != wanted.scopes.get(name)}
    if not all(key in text for scope in _signed_in(snapshot, namespace) for key in scope.keys):
        return False
    if differing:
        return all(is_release_entry(snapshot, name) for name in differing)
    return found.default == wanted.default


def sigstore_scopes(text: str) -> set[str]:
    return set(_SIGSTORE_SCOPE.findall(text))


def sigstore_agrees(snapshot: Snapshot, text: str) -> bool:
    wanted = {scope.name for scope in signed_scopes(snapshot)}
    return wanted <= sigstore_scopes(text) and bool(wanted) == bool(text)
