"""What the controller generates from KubeletConfigs and ContainerRuntimeConfigs, and whether it has done so."""

from __future__ import annotations

from ..._kube.kinds import MACHINE_CONFIG, MCO_PREFIX
from ..._kube.objects import Json, Ref, dig, dig_text
from ..._kube.selectors import is_empty
from ..custom_configs import CustomConfig
from ..ignition.files import encode_source
from ..machine_configs import ROLE_LABEL, RUNTIME, MachineConfig, parse_generated_name
from ..pools import Pool
from ..releases import Behaviour
from ..render.controller_build import is_outdated, running_build
from ..snapshot import Snapshot
from . import ownership, runtime_files
from .generators import GENERATORS, invalid_reason
from .kubelet_files import is_template_conf
from .ownership import MAX_SUFFIX, SUFFIX, all_owners, config_name, config_of, is_pending, owns, pools_of
from .settings import Settings, same_settings, stated

BUILD_ANNOTATION = MCO_PREFIX + "generated-by-controller-version"


def regenerate_custom_configs(before: Snapshot, after: Snapshot) -> Snapshot:
    """`after`, once the controller has handled each owner that differs from `before`, in the order of the writes.

    A repair strips an owner's stale finalizers before it deletes it, so those are taken to delete nothing.
    """
    result = after
    for old in all_owners(before):
        new = after.objects.get(old.ref)
        if new is None or new.uid != old.uid:
            result = result.changed(remove=_deleted_with(before, result, old))
    for ref, new in after.objects.items():
        if isinstance(new, CustomConfig) and not new.deleting and _was_written(before, new):
            result = _sync(before, result, ref)
    return result


def generation_lag(snapshot: Snapshot, pool: Pool) -> list[str]:
    """The owners that the controller has not yet turned into the generated configs that this pool consumes."""
    lag: list[str] = []
    for owner in all_owners(snapshot):
        for selected in pools_of(snapshot, owner):
            if feeds(selected, pool):
                lag += filter(None, [_lag(snapshot, owner, selected)])
    return list(dict.fromkeys(lag))


def frozen_by(snapshot: Snapshot, pool: Pool) -> list[CustomConfig]:
    """The failed owners for whose sake nothing is rendered for the pool. Here an empty selector matches every pool."""
    if not snapshot.has(Behaviour.FAILED_CUSTOM_CONFIG_STOPS_RENDERING):
        return []
    return [
        owner
        for owner in all_owners(snapshot)
        if owner.failed
        and not is_pending(snapshot, owner)
        and (owner.selects(pool) or (owner.selector is not None and is_empty(owner.selector)))
    ]


def feeds(source: Pool, consumer: Pool) -> bool:
    """Whether what is generated for one pool reaches the other."""
    return consumer.consumes(MachineConfig({"metadata": {"labels": {ROLE_LABEL: source.name}}}))


def refusal(snapshot: Snapshot, owner: CustomConfig) -> str:
    """Why the controller would fail this owner, or ""."""
    pools = pools_of(snapshot, owner)
    invalid = invalid_reason(snapshot, owner.subject, stated(owner.settings), [pool.name for pool in pools])
    if invalid:
        return invalid
    if not pools:
        return f"could not find any MachineConfigPool set for {owner.ref.kind}"
    if any(ownership.suffix_of(snapshot, owner, pool) > MAX_SUFFIX for pool in pools):
        return f"max number of supported {owner.ref.kind}s (10) has been reached"
    return ""


def _lag(snapshot: Snapshot, owner: CustomConfig, pool: Pool) -> str:
    if is_pending(snapshot, owner):
        return f"the controller has not yet handled {owner.ref}"
    if owner.failed:
        return ""
    config = config_of(snapshot, owner, pool)
    if config is None:
        return f"{config_name(snapshot, owner, pool)} of {owner.ref} does not exist"
    if owns(owner, config) and is_reported_early(snapshot, owner, config):
        return f"{config.name} does not yet hold the settings of {owner.ref}"
    generator = GENERATORS[owner.subject]
    if owner.observed or not owns(owner, config):
        return ""
    # A key that the file lacks may be one that this release does not know, so only another value is proof.
    found, settings = generator.read(config), stated(owner.settings)
    behind = any(
        key in found and value and not generator.contains(found, key, value) for key, value in settings.items()
    )
    return f"{config.name} does not yet hold the settings of {owner.ref}" if behind else ""


def is_reported_early(snapshot: Snapshot, owner: CustomConfig, config: MachineConfig) -> bool:
    """With a setting of storage.conf, the controller reports Success before it writes the config."""
    if owner.subject != RUNTIME:
        return False
    settings = {key: value for key, value in stated(owner.settings).items() if key[-1] in runtime_files.SETTINGS}
    early = any(runtime_files.file_of(snapshot, key) == runtime_files.STORAGE_CONF for key in settings)
    readable = config.has_body and all(file.data is not None for file in config.files.values())
    found = runtime_files.read(config)
    return early and readable and not all(runtime_files.contains(found, *setting) for setting in settings.items())


def _was_written(before: Snapshot, new: CustomConfig) -> bool:
    old = before.objects.get(new.ref)
    if old is None or old.uid != new.uid or old.spec != new.spec:
        return True
    return (new.metadata.get("generation") or 0) > (old.metadata.get("generation") or 0)


def _deleted_with(before: Snapshot, after: Snapshot, owner: CustomConfig) -> list[Ref]:
    """The configs that go with an owner, by its finalizers or the garbage collector, less those written since."""
    stale = ownership.stale_finalizers(before, owner)
    named = {ownership.finalizer_target(before, name) for name in owner.finalizers if name not in stale}
    unwritten = [config for config in after.source_configs if before.objects.get(config.ref) is config]
    return [config.ref for config in unwritten if config.name in named or owns(owner, config)]


def _sync(before: Snapshot, snapshot: Snapshot, ref: Ref) -> Snapshot:
    item = snapshot.objects[ref]
    owner = CustomConfig({**item.raw, "metadata": {**item.metadata, "uid": item.uid or f"predicted-{item.name}"}})
    error = refusal(snapshot, owner)
    if error:
        return snapshot.changed([_reported(snapshot, owner, error)])
    for pool in pools_of(snapshot, owner):
        name = config_name(snapshot, owner, pool)
        renamed = config_of(snapshot, owner, pool) if not ownership.suffix_of(snapshot, owner, pool) else None
        written = _generate(before, snapshot, owner, pool, name)
        owner = _with_finalizer(snapshot, owner, name)
        snapshot = snapshot.changed([written, owner.raw], [renamed.ref] if renamed else [])
    return snapshot.changed(
        [_reported(snapshot, owner, "")], [config.ref for config in doomed_by_cleanup(snapshot, owner.subject)]
    )


def doomed_by_cleanup(snapshot: Snapshot, subject: str) -> list[MachineConfig]:
    """The subject's configs that carry an earlier hash, where every successful sync ends by deleting those."""
    if not snapshot.has(Behaviour.OUTDATED_GENERATED_CONFIGS_DELETED):
        return []
    generated = ownership.generated_configs(snapshot, subject)
    return [config for config, name in generated if not name.old_style and is_outdated(snapshot, config)]


def _with_finalizer(snapshot: Snapshot, owner: CustomConfig, name: str) -> CustomConfig:
    metadata = {**owner.metadata, "finalizers": list(dict.fromkeys([*owner.finalizers, name]))}
    parsed = parse_generated_name(name)
    suffix = parsed.suffix if parsed else 0
    recorded = snapshot.has(Behaviour.GENERATED_NAME_SUFFIXES if suffix else Behaviour.EMPTY_SUFFIX_RECORDED)
    if SUFFIX not in owner.annotations and recorded:
        metadata["annotations"] = {SUFFIX: str(suffix or "")}
    return CustomConfig({**owner.raw, "metadata": metadata})


def _reported(snapshot: Snapshot, owner: CustomConfig, error: str) -> Json:
    generation = owner.metadata.get("generation") or 1
    condition = {
        "type": "Failure" if error else "Success",
        "status": "False" if error else "True",
        "message": f"Error: {error}" if error else "Success",
        "lastTransitionTime": snapshot.now.isoformat(),
    }
    observed = owner.subject == RUNTIME or snapshot.has(Behaviour.KUBELET_CONFIG_OBSERVED_GENERATION)
    status = {"conditions": [condition], **({"observedGeneration": generation} if observed else {})}
    metadata = {key: value for key, value in owner.metadata.items() if key != "managedFields"}
    return {**owner.raw, "metadata": {**metadata, "generation": generation}, "status": status}


def _generate(before: Snapshot, snapshot: Snapshot, owner: CustomConfig, pool: Pool, name: str) -> Json:
    settings = stated(owner.settings)
    files = GENERATORS[owner.subject].write(snapshot, pool.name, settings)
    entries = [_file_entry(before, owner.subject, pool, settings, path, text) for path, text in files.items()]
    existing = snapshot.machine_configs.get(name)
    template = snapshot.body_of("00-worker")
    version = dig_text(template.spec, "config", "ignition", "version") if template else ""
    version = version or ("3.1.0" if snapshot.has(Behaviour.WRITES_IGNITION_SPEC_3) else "2.2.0")
    if version.startswith("2."):
        entries = [{"filesystem": "root", **entry} for entry in entries]
    reference = {"apiVersion": dig(owner.raw, "apiVersion"), "kind": owner.ref.kind, "name": owner.name}
    return {
        "apiVersion": MACHINE_CONFIG.api_version,
        "kind": MACHINE_CONFIG.name,
        "metadata": {
            **(existing.metadata if existing else {"name": name, "labels": {ROLE_LABEL: pool.name}}),
            "annotations": {BUILD_ANNOTATION: running_build(before)},
            "ownerReferences": [{**reference, "uid": owner.uid, "controller": True}],
        },
        "spec": {"config": {"ignition": {"version": version}, "storage": {"files": entries}}},
    }


def _file_entry(before: Snapshot, subject: str, pool: Pool, settings: Settings, path: str, text: str) -> Json:
    """The file's Ignition entry: one that the controller has already written for the same settings, if there is one."""
    generator = GENERATORS[subject]

    def part(whole: Settings) -> Settings:
        return {key: value for key, value in whole.items() if generator.file_of(before, key) == path}

    for owner in ownership.owners_for(before, pool, subject):
        config = config_of(before, owner, pool)
        current = config and owns(owner, config) and owner.succeeded and not is_outdated(before, config)
        alike = (
            current and not _lag(before, owner, pool) and same_settings(part(stated(owner.settings)), part(settings))
        )
        if alike and config and path in config.files:
            return config.files[path].entry
    wanted = generator.meaning(path, text)
    for config in _precedents(before, pool):
        known = config.text_of(path)
        if known and not is_template_conf(known) and generator.meaning(path, known) == wanted:
            return config.files[path].entry
    return {"path": path, "mode": 0o644, "overwrite": True, "contents": {"source": encode_source(text.encode())}}


def _precedents(snapshot: Snapshot, pool: Pool) -> list[MachineConfig]:
    """Configs with files that the controller generated. Those of the running build, and of this pool, come first."""
    rendered = {name for item in snapshot.pools.values() for name in (item.target, item.current)}
    configs = [
        config
        for config in snapshot.machine_configs.values()
        if config.name in rendered or (not config.rendered and (config.generated or "-generated-" in config.name))
    ]
    return sorted(configs, key=lambda config: (is_outdated(snapshot, config), not pool.consumes(config)))
