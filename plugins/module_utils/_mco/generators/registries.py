"""What the controller generates from the Image config, the mirror sets and the image policies."""

from __future__ import annotations

from ..._base.text import listing
from ..._kube import kinds
from ..._kube.objects import Json, dig_list, dig_map, dig_text
from ..ignition.files import DEFAULT_MODE, encode_source
from ..machine_configs import REGISTRIES, ROLE_LABEL, MachineConfig, parse_generated_name
from ..releases import Behaviour
from ..render.controller_build import is_outdated, running_build
from ..snapshot import Snapshot
from ..startup.crio_startup import crio_faults
from .image_policies import is_policy_file, namespace_of, policy_clashes, signed_scopes
from .mirror_sets import BadMirror, bad_mirrors, mirrored
from .policy_files import policy_agrees, policy_texts, sigstore_agrees, sigstore_scopes
from .registry_files import (
    POLICY_JSON,
    REGISTRIES_CONF,
    SEARCH_CONF,
    SIGSTORE_YAML,
    RegistriesConf,
    Registry,
    covers,
    is_refused,
    locations,
    parse_conf,
    parse_policy,
    write_conf,
)
from .registry_sources import (
    ALLOWED,
    BLOCKED,
    INSECURE,
    SEARCH,
    applied_lists,
    entries,
    has_both_lists,
    is_release_entry,
    repeated_release_blocks,
    sources_in,
)

_DEFAULT_SEARCH = ("registry.access.redhat.com", "docker.io")
_USUAL_FILES = (REGISTRIES_CONF, POLICY_JSON, SEARCH_CONF)
_HASH = kinds.MCO_PREFIX + "generated-by-controller-version"


def generator_error(snapshot: Snapshot) -> str:
    """Why the controller writes no registry settings, or "". For the Image config, in the words of its log."""
    sources = sources_in(snapshot)
    for name, entry in refused_entries(snapshot):
        return f'invalid entry for {name.removesuffix("Registries")} registries "{entry}"'
    if has_both_lists(sources) or repeated_release_blocks(snapshot, sources):
        return "only one of AllowedRegistries or BlockedRegistries may be specified"
    mirrors = [f"{listing(bad.refs)}: {bad.fault}" for bad in refused_mirrors(snapshot)]
    return next(iter([*mirrors, *map(str, policy_clashes(snapshot, sources))]), "")


def refused_entries(snapshot: Snapshot) -> list[tuple[str, str]]:
    """The entries of the Image config that the controller refuses, each after the name of its list."""
    checked = (INSECURE, BLOCKED, ALLOWED) if snapshot.has(Behaviour.REGISTRY_ENTRIES_CHECKED) else ()
    return [(name, entry) for name in checked for entry in entries(sources_in(snapshot), name) if is_refused(entry)]


def refused_mirrors(snapshot: Snapshot) -> list[BadMirror]:
    """The mirror entries that the controller refuses, less those it has written: an early z-stream can lack a check."""
    refused = [bad for bad in bad_mirrors(snapshot) if bad.refused]
    current = [config for config in generated_registries(snapshot) if refused and not is_outdated(snapshot, config)]
    written = {name for config in current for name in locations(parse_conf(config.text_of(REGISTRIES_CONF) or ""))}
    return [bad for bad in refused if bad.value not in written]


def is_held_up_by_image(snapshot: Snapshot, config: str) -> bool:
    """Whether that is the name of a registries config, which the controller cannot write while it refuses its input."""
    name = parse_generated_name(config)
    return name is not None and name.subject == REGISTRIES and bool(generator_error(snapshot))


def generated_registries(snapshot: Snapshot) -> list[MachineConfig]:
    return [config for config in snapshot.source_configs if config.generated and config.generated.subject == REGISTRIES]


def registries_lag(snapshot: Snapshot) -> list[str]:
    """Why the generated configs do not yet say what the controller's inputs do."""
    configs = generated_registries(snapshot)
    if snapshot.image and not configs:
        return ["no registries config has been generated yet"]
    reasons = [
        f"{config.name} is still the earlier controller's" for config in configs if is_outdated(snapshot, config)
    ]
    for config in configs:
        paths = dict.fromkeys((*_USUAL_FILES, *policy_texts(snapshot), *filter(_is_generated, config.files)))
        behind = [path for path in paths if not _agrees(snapshot, path, config.text_of(path) or "")]
        reasons += [f"{path} in {config.name} does not match Image/cluster yet" for path in behind]
    return reasons


def policy_in_force(snapshot: Snapshot) -> bool:
    """Whether the allow-list or block-list has already been turned into a policy for the nodes."""
    texts = [config.text_of(POLICY_JSON) or "" for config in generated_registries(snapshot)]
    return bool(texts) and all(policy_agrees(snapshot, text) for text in texts)


def regenerate_registries(before: Snapshot, after: Snapshot) -> Snapshot:
    """`after`, with the registries configs that the controller would then write."""
    deleted = [config for config in generated_registries(before) if config.name not in after.machine_configs]
    old, new = ((sources_in(state), mirrored(state), signed_scopes(state)) for state in (before, after))
    if old == new or generator_error(after) or not after.image:
        return after
    configs = [*generated_registries(after), *deleted] or [
        _blank(name) for name in ("master", "worker") if name in after.pools
    ]
    return after.changed(_regenerated(before, after, config) for config in configs)


def _blank(pool: str) -> MachineConfig:
    metadata = {"name": f"99-{pool}-generated-registries", "labels": {ROLE_LABEL: pool}}
    kind, spec = kinds.MACHINE_CONFIG, {"config": {"ignition": {"version": "3.1.0"}}}
    return MachineConfig({"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata, "spec": spec})


def _regenerated(before: Snapshot, after: Snapshot, config: MachineConfig) -> Json:
    ignition = dig_map(config.spec, "config")
    files = [file for file in dig_list(ignition, "storage", "files") if not _is_generated(dig_text(file, "path"))]
    earlier = _predicted_files(before)
    for path, text in _predicted_files(after).items():
        unchanged = (
            earlier.get(path) == text and path in config.files and _agrees(after, path, config.text_of(path) or "")
        )
        files.append(config.files[path].entry if unchanged else _file_entry(before, after, path, text))
    annotations = {**config.annotations, _HASH: running_build(after) or config.controller_hash}
    spec = {**config.spec, "config": {**ignition, "storage": {"files": files}}}
    return {**config.raw, "metadata": {**config.metadata, "annotations": annotations}, "spec": spec}


def _file_entry(before: Snapshot, after: Snapshot, path: str, text: str) -> Json:
    """The file's Ignition entry. Where a rendered config says the same, the controller will spell it so again."""

    def meaning(text: str) -> object:
        if is_policy_file(path):
            return parse_policy(text), _agrees(after, path, text)
        return sigstore_scopes(text) if path == SIGSTORE_YAML else (parse_conf(text), crio_faults(path, text.encode()))

    wanted, comparable = meaning(text), not (is_policy_file(path) and _requirements_changed(before, after))
    for config in after.machine_configs.values() if comparable else ():
        if config.rendered and path in config.files and meaning(config.text_of(path) or "") == wanted:
            return config.files[path].entry
    return {"path": path, "mode": DEFAULT_MODE, "overwrite": True, "contents": {"source": encode_source(text.encode())}}


def _requirements_changed(before: Snapshot, after: Snapshot) -> bool:
    """Whether a scope that stays signed asks for something else, which is more than is read from a file."""

    def required(snapshot: Snapshot, name: str) -> list[Json]:
        return [scope.requirement for scope in signed_scopes(snapshot) if scope.name == name]

    kept = {scope.name for scope in signed_scopes(before)} & {scope.name for scope in signed_scopes(after)}
    return any(required(before, name) != required(after, name) for name in kept)


def _predicted_files(snapshot: Snapshot) -> dict[str, str]:
    """The texts that the controller would write, by path. A file that it has nothing to say in is the templates'."""
    registries, search = _wanted_registries(snapshot), _wanted_search(snapshot)
    texts = {
        REGISTRIES_CONF: write_conf(RegistriesConf(_DEFAULT_SEARCH, registries)) if registries else "",
        **policy_texts(snapshot),
        SEARCH_CONF: write_conf(RegistriesConf(search, ())) if search else "",
    }
    return {path: text for path, text in texts.items() if text}


def _wanted_registries(snapshot: Snapshot) -> tuple[Registry, ...]:
    sources = sources_in(snapshot)
    insecure, blocked = entries(sources, INSECURE), applied_lists(snapshot, sources).blocked
    known = {registry.scope: registry for registry in mirrored(snapshot)}
    listed = (*blocked, *insecure) if snapshot.has(Behaviour.BLOCKED_REGISTRIES_LISTED_FIRST) else (*insecure, *blocked)
    scopes = dict.fromkeys([*known, *listed])
    return tuple(
        registry._replace(
            insecure=any(covers(entry, registry.scope) for entry in insecure),
            blocked=registry.blocked or any(covers(entry, registry.scope) for entry in blocked),
        )
        for registry in (known.get(scope, Registry(scope)) for scope in scopes)
    )


def _wanted_search(snapshot: Snapshot) -> tuple[str, ...]:
    return tuple(entries(sources_in(snapshot), SEARCH)) if snapshot.has(Behaviour.SEARCH_REGISTRIES) else ()


def _conf_agrees(snapshot: Snapshot, text: str) -> bool:
    found = {registry.scope: registry for registry in parse_conf(text).registries}
    wanted = {registry.scope: registry for registry in _wanted_registries(snapshot)}
    mirrors_known = all(kind in snapshot.complete or snapshot.live for kind in kinds.MIRROR_KINDS)
    for scope in {*found, *wanted}:
        has, wants = found.get(scope, Registry(scope)), wanted.get(scope, Registry(scope))
        present, asked = ({item for item in side.mirrors if item.location != scope} for side in (has, wants))
        # A scope with no mirrors of its own takes over those of a scope that covers it.
        if has.insecure != wants.insecure or asked - present or (asked and mirrors_known and present - asked):
            return False
        if has.mirrors and not mirrors_known:
            continue
        inherits_mirrors = any(other.mirrors and covers(other.scope, scope) for other in wanted.values())
        if (has.blocked != wants.blocked and not is_release_entry(snapshot, scope)) or (
            has.mirrors and not inherits_mirrors
        ):
            return False
    return True


def _is_generated(path: str) -> bool:
    return path in (*_USUAL_FILES, SIGSTORE_YAML) or is_policy_file(path)


def _agrees(snapshot: Snapshot, path: str, text: str) -> bool:
    """Whether the text, which is empty for an absent file, says what the controller's inputs do."""
    if path == REGISTRIES_CONF:
        return _conf_agrees(snapshot, text)
    if path == SEARCH_CONF:
        return parse_conf(text).search == _wanted_search(snapshot)
    if path == SIGSTORE_YAML:
        return sigstore_agrees(snapshot, text)
    return policy_agrees(snapshot, text, namespace_of(path))
