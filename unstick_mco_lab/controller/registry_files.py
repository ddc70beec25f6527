"""The files that the Image config, the mirror sets and the image policies turn into."""

from __future__ import annotations

import json
from typing import NamedTuple

REGISTRIES_CONF = "/etc/containers/registries.conf"
POLICY_JSON = "/etc/containers/policy.json"
SEARCH_CONF = "/etc/containers/registries.conf.d/01-image-searchRegistries.conf"
ACCEPT, REJECT = [{"type": "insecureAcceptAnything"}], [{"type": "reject"}]
SIGNED = {"type": "sigstoreSigned", "signedIdentity": {"type": "matchRepoDigestOrExact"}}
SIGSTORE_YAML = "/etc/containers/registries.d/sigstore-registries.yaml"
DEFAULT_REGISTRIES = "unqualified-search-registries = ['registry.access.redhat.com', 'docker.io']\n"
DEFAULT_POLICY = json.dumps({"default": ACCEPT, "transports": {"docker-daemon": {"": ACCEPT}}}, indent=4)


class Mirror(NamedTuple):
    source: str
    location: str
    pulls: str  # digest-only or tag-only
    blocks_source: bool


class Signed(NamedTuple):
    scope: str
    namespace: str | None
    key: str


def files(sources, mirrors, signed, release):
    """Raises ValueError, worded as in the controller's log, for what the release refuses."""
    insecure, allowed = sources.get("insecureRegistries"), sources.get("allowedRegistries")
    blocked, payload_blocks = _blockable(sources.get("blockedRegistries") or [], mirrors, release)
    if release.is_new:
        allowed = allowed or None
    result = {}
    if insecure is not None or blocked or mirrors:
        _validate("registries config", release, insecure=insecure, blocked=blocked)
        result[REGISTRIES_CONF] = _registries(insecure or [], blocked, mirrors, release)
    wide = [item for item in signed if not item.namespace]
    signed = wide + [item for item in signed if not any(_inside(item.scope, other.scope) for other in wide)]
    if blocked or allowed is not None or signed:
        # The release's repository is allowed once for each entry that blocks it, and is never itself rejected.
        payload = _payload(release)
        allowed = [*[payload] * payload_blocks, *(allowed or [])]
        blocked = [entry for entry in blocked if entry != payload or not payload_blocks]
        if blocked and allowed and not (release.is_new and allowed == [payload]):
            raise ValueError(
                "could not update policy json with new changes: invalid images config: "
                "only one of AllowedRegistries or BlockedRegistries may be specified"
            )
        _validate("policy json", release, allowed=allowed)
        _check_scopes(signed, allowed, blocked)
        result[POLICY_JSON] = _policy(allowed, blocked, wide, release)
        result.update({SIGSTORE_YAML: _attachments(signed, mirrors)} if signed else {})
        for namespace in sorted({item.namespace for item in signed} - {None}):
            own = [item for item in signed if item.namespace in (None, namespace)]
            result[f"/etc/crio/policies/{namespace}.json"] = _policy(allowed, blocked, own, release)
    if release.is_new and "containerRuntimeSearchRegistries" in sources:
        result[SEARCH_CONF] = _header(sources["containerRuntimeSearchRegistries"], release)
    return result


def _payload(release):
    return release.image.partition("@")[0]


def _inside(scope, outer):
    if outer.startswith("*."):
        return scope.partition("/")[0].partition(":")[0].endswith(outer[1:])
    return scope == outer or scope.startswith(outer + "/")


def _blockable(blocked, mirrors, release):
    """The release's own registry is silently left out, unless (4.20) a mirror can stand in for it."""
    payload = _payload(release)
    if not release.is_new:
        return [entry for entry in blocked if entry != payload.partition("/")[0]], 0
    usable = [mirror for mirror in mirrors if not any(_inside(mirror.location, entry) for entry in blocked)]
    if any(mirror.pulls == "digest-only" and _inside(payload, mirror.source) for mirror in usable):
        return blocked, sum(_inside(payload, entry) for entry in blocked)
    return [entry for entry in blocked if not _inside(payload, entry)], 0


def _validate(what, release, **lists):
    for name, entries in lists.items() if release.is_new else ():
        for entry in entries or []:
            wildcard = entry.startswith("*.") and not set(entry[2:]) & set("/@:*")
            if not entry or ("*" in entry and not wildcard):
                raise ValueError(
                    f'could not update {what} with new changes: invalid entry for {name} registries "{entry}"'
                )


def _header(search, release):
    return f"unqualified-search-registries = {json.dumps(search)}\n" + (
        'short-name-mode = ""\nadditional-layer-store-auth-helper = ""\n' if release.is_new else ""
    )


def _registries(insecure, blocked, mirrors, release):
    text = _header(["registry.access.redhat.com", "docker.io"], release)
    listed = [*blocked, *insecure] if release.is_new else [*insecure, *blocked]
    for scope in dict.fromkeys([*sorted(mirror.source for mirror in mirrors), *listed]):
        own = [mirror for mirror in mirrors if mirror.source == scope]
        wildcard = release.is_new and scope.startswith("*.")
        text += f"\n[[registry]]\n  prefix = {json.dumps(scope if wildcard else '')}\n" + _toml(
            "  ",
            {
                "location": "" if wildcard else scope,
                "insecure": any(_inside(scope, entry) for entry in insecure),
                "blocked": any(_inside(scope, entry) for entry in blocked) or any(m.blocks_source for m in own),
                "mirror-by-digest-only": bool(own) and not release.is_new,
            },
        )
        for mirror in own:
            text += "\n  [[registry.mirror]]\n" + _toml(
                "    ",
                {
                    "location": mirror.location,
                    "insecure": any(_inside(mirror.location, entry) for entry in insecure),
                    "pull-from-mirror": release.is_new and mirror.pulls,
                },
            )
    return text


def _toml(indent, values):
    return "".join(f"{indent}{key} = {json.dumps(value)}\n" for key, value in values.items() if value)


def _check_scopes(signed, allowed, blocked):
    for item in sorted(signed, key=lambda item: bool(item.namespace)):
        what = (
            "namespace policy JSON from imagepolicy: image"
            if item.namespace
            else "policy json with new changes: clusterimage"
        )
        fault = f"could not update {what}Policy configured for the scope {item.scope} is"
        if allowed and not any(_inside(item.scope, entry) for entry in allowed):
            raise ValueError(f"{fault} not nested inside allowedRegistries")
        if any(_inside(item.scope, entry) for entry in blocked):
            raise ValueError(f"{fault} nested inside blockedRegistries")


def _policy(allowed, blocked, signed, release):
    scopes = {**dict.fromkeys(allowed, ACCEPT), **dict.fromkeys(blocked, REJECT)}
    for scope in {item.scope for item in signed}:
        scopes[scope] = [{**SIGNED, "keyData": item.key} for item in signed if item.scope == scope]
    atomic = {scope: rule for scope, rule in scopes.items() if not release.is_new or scope.count("/") < 3}
    transports = {"atomic": atomic, "docker": scopes, "docker-daemon": {"": ACCEPT}}
    layout = {"indent": 2} if release.is_new else {"separators": (",", ":")}
    default = REJECT if allowed and not blocked else ACCEPT
    return json.dumps({"default": default, "transports": transports}, sort_keys=True, **layout)


def _attachments(signed, mirrors):
    scopes = {item.scope for item in signed}
    for scope, mirror in [(scope, mirror) for scope in scopes for mirror in mirrors]:
        if _inside(scope, mirror.source):
            scopes.add(mirror.location + scope[len(mirror.source) :])
        elif _inside(mirror.source, scope):
            scopes.update((mirror.source, mirror.location))
    return "docker:\n" + "".join(f"  {scope}:\n    use-sigstore-attachments: true\n" for scope in sorted(scopes))
