"""What containers/image refuses in a policy.json. It knows every key, and allows none twice."""

from __future__ import annotations

import base64
import binascii
import json
from collections.abc import Iterator
from typing import Any

from ..._kube.objects import Json

_KEYS = {"keyPath", "keyPaths", "keyData"}
# By a requirement's type, its other keys. Those of sigstore grow with each release, so any is taken.
_REQUIREMENTS = {
    "insecureAcceptAnything": set[str](),
    "reject": set[str](),
    "signedBy": {"keyType", "signedIdentity", *_KEYS},
    "signedBaseLayer": {"baseLayerIdentity"},
}
_KEY_TYPES = ("GPGKeys", "signedByGPGKeys", "X509Certificates", "signedByX509CAs")
_IDENTITIES = {
    **{name: set[str]() for name in ("matchExact", "matchRepoDigestOrExact", "matchRepository")},
    "exactReference": {"dockerReference"},
    "exactRepository": {"dockerRepository"},
    "remapIdentity": {"prefix", "signedPrefix"},
}


class _Repeated(Exception):
    pass


def policy_fault(text: str) -> str:
    """Why the file does not load, as a predicate of it, or ""."""
    try:
        policy = json.loads(text, object_pairs_hook=_once_each)
    except _Repeated:
        return "has a key twice"
    except (ValueError, RecursionError):
        return "is not JSON"
    return next(_policy_faults(policy), "")


def _once_each(pairs: list[tuple[str, Any]]) -> Json:
    if len(dict(pairs)) < len(pairs):
        raise _Repeated
    return dict(pairs)


def _policy_faults(policy: Any) -> Iterator[str]:
    if not isinstance(policy, dict) or "default" not in policy:
        yield "has no default"
        return
    if policy.keys() - {"default", "transports"}:
        yield "has a key other than default and transports"
    transports = policy.get("transports", {})
    if not isinstance(transports, dict) or not all(isinstance(scopes, dict) for scopes in transports.values()):
        yield "has transports that are not a map of scopes"
        return
    for requirements in (policy["default"], *(item for scopes in transports.values() for item in scopes.values())):
        if not isinstance(requirements, list) or not requirements:
            yield "has a scope or a default without a list of requirements"
        else:
            yield from (fault for requirement in requirements for fault in _requirement_faults(requirement))


def _requirement_faults(requirement: Any) -> Iterator[str]:
    kind = str(requirement.get("type")) if isinstance(requirement, dict) else ""
    if kind == "sigstoreSigned":
        if len(requirement.keys() & {*_KEYS, "keyDatas", "fulcio", "pki"}) != 1:
            yield "has a sigstoreSigned without exactly one source of trust"
    elif kind not in _REQUIREMENTS:
        yield "has a requirement of an unknown type"
        return
    elif requirement.keys() - {"type"} - _REQUIREMENTS[kind]:
        yield f"has an unknown key in a requirement of the type {kind}"
    if kind == "signedBy" and (len(requirement.keys() & _KEYS) != 1 or requirement.get("keyType") not in _KEY_TYPES):
        yield "has a signedBy without a known keyType and exactly one key"
    if "keyData" in requirement and not _is_base64(requirement["keyData"]):
        yield "has keyData that is not base64"
    if "signedIdentity" in requirement:
        identity = requirement["signedIdentity"]
        keys = _IDENTITIES.get(str(identity.get("type"))) if isinstance(identity, dict) else None
        if keys is None or identity.keys() != {"type", *keys}:
            yield "has a signedIdentity of an unknown type, or with other keys than its type has"


def _is_base64(value: object) -> bool:
    try:
        base64.b64decode(str(value).replace("\n", ""), validate=True)
    except (binascii.Error, ValueError):
        return False
    return True
