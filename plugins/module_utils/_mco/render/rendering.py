"""What the render controller makes of a pool's source MachineConfigs."""

from __future__ import annotations

from collections.abc import Sequence

from ..._base.text import listing
from ..._kube import kinds
from ..._kube.objects import dig_list, dig_text
from ..ignition.merge import append_all, merge_all, spec_version
from ..machine_configs import ROLE_LABEL, MachineConfig
from ..os_images import base_image, overrides_image, stream_is_unread
from ..pools import Pool
from ..releases import Behaviour
from ..snapshot import Snapshot, remembered
from .config_diff import KERNEL_ARGUMENT, OS_IMAGE, RESPELLED, Change, ConfigDiff, diff_configs


def sources_of(snapshot: Snapshot, pool: Pool) -> list[MachineConfig]:
    """The configs that a pool consumes, in merge order: by name, and from 4.15 the worker role's before all others."""
    sources = [config for config in snapshot.source_configs if pool.consumes(config)]
    if snapshot.has(Behaviour.WORKER_CONFIGS_MERGED_FIRST):
        sources.sort(key=lambda config: config.labels.get(ROLE_LABEL) != "worker")
    return sources


def writer_of(snapshot: Snapshot, pool: Pool, path: str) -> MachineConfig | None:
    """The source whose version of a file the pool gets."""
    return next((config for config in reversed(sources_of(snapshot, pool)) if path in config.files), None)


def is_template(config: MachineConfig) -> bool:
    """Whether the controller makes it from its built-in templates."""
    return any(owner.get("kind") == kinds.CONTROLLER_CONFIG.name for owner in config.owners)


def merge_sources(snapshot: Snapshot, sources: Sequence[MachineConfig], pool: Pool | None = None) -> MachineConfig:
    """The config that the controller would render from these, without a name. The pool decides only the OS image."""
    configs = [source.spec.get("config") for source in sources]
    given_spec3 = any(spec_version(config).startswith("3.") for config in configs)
    spec3 = given_spec3 or snapshot.has(Behaviour.WRITES_IGNITION_SPEC_3)
    kernel_types = [dig_text(source.spec, "kernelType") for source in sources]
    merged = merge_all(configs) if spec3 else append_all(configs)
    if snapshot.has(Behaviour.IGNITION_KERNEL_ARGUMENTS_MOVED):
        merged.pop("kernelArguments", None)
    spec = {
        "config": merged,
        "osImageURL": _os_image(snapshot, sources, pool),
        "kernelArguments": _kernel_arguments(snapshot, sources),
        "kernelType": next((name for name in reversed(kernel_types) if name not in ("", "default")), "default"),
        "extensions": [name for source in sources for name in dig_list(source.spec, "extensions")],
        "fips": any(source.spec.get("fips") for source in sources),
    }
    return MachineConfig({"apiVersion": kinds.MACHINE_CONFIG.api_version, "kind": "MachineConfig", "spec": spec})


def _os_image(snapshot: Snapshot, sources: Sequence[MachineConfig], pool: Pool | None) -> str:
    """The image that the last source states, or else the pool's own. The templates of earlier releases repeat that."""
    stated = [source.os_image for source in sources if overrides_image(snapshot, source)]
    if stated or stream_is_unread(snapshot, pool):
        return stated[-1] if stated else ""
    return base_image(snapshot, pool) or next((source.os_image for source in sources if is_template(source)), "")


def _kernel_arguments(snapshot: Snapshot, sources: Sequence[MachineConfig]) -> list[str]:
    arguments = [argument for source in sources for argument in source.kernel_arguments]
    if snapshot.has(Behaviour.IGNITION_KERNEL_ARGUMENTS_MOVED):
        arguments += [
            str(word)
            for source in sources
            for word in dig_list(source.spec, "config", "kernelArguments", "shouldExist")
        ]
    return list(dict.fromkeys(arguments)) if snapshot.has(Behaviour.KERNEL_ARGUMENTS_DEDUPLICATED) else arguments


def missing_inputs(snapshot: Snapshot, pool: Pool) -> list[str]:
    """Why the merge of the pool's sources cannot be worked out from this snapshot."""
    absent = [name for name in pool.target_sources if name not in snapshot.machine_configs]
    if kinds.MACHINE_CONFIG not in snapshot.complete:
        return [f"{listing(absent)} not collected" if absent else "the MachineConfigs were not all collected"]
    bodiless = [source.name for source in sources_of(snapshot, pool) if not source.has_body]
    # A live source without a spec really is empty.
    return [f"the contents of {listing(bodiless)} were not collected"] if bodiless and not snapshot.live else []


def unrendered(snapshot: Snapshot, pool: Pool) -> ConfigDiff:
    """The difference from the pool's target to the merge of its sources."""
    target, missing = snapshot.body_of(pool.target), missing_inputs(snapshot, pool)
    if missing or not target:
        return ConfigDiff(unknown=tuple(missing or [f"the contents of {pool.target} are not at hand"]))
    merged = merge_sources(snapshot, sources_of(snapshot, pool), pool)
    diff = diff_configs(target, merged)
    return ConfigDiff(tuple(change for change in diff.changes if _is_lag(change)), diff.unknown)


def _is_lag(change: Change) -> bool:
    if change.kind == KERNEL_ARGUMENT and change.how == RESPELLED:
        # The order matters to the kernel. Whether repeats are dropped varies between z-streams.
        old, new = (list(dict.fromkeys(" ".join(side).split())) for side in (change.old, change.new))
        return old != new
    return change.how != RESPELLED and not (change.kind == OS_IMAGE and not change.new)


@remembered
def render_lag(snapshot: Snapshot, pool: Pool) -> list[str]:
    """Why the pool's target is not yet, by content, the merge of its sources. Empty once it is."""
    if not pool.target:
        return [f"pool {pool.name} has no rendered config yet"]
    if pool.target not in snapshot.machine_configs and kinds.MACHINE_CONFIG in snapshot.complete:
        return [f"{pool.target} does not exist"]
    diff = unrendered(snapshot, pool)
    reasons = [] if missing_inputs(snapshot, pool) else source_list_lag(snapshot, pool)
    if diff.changes:
        reasons.append(f"{pool.target} differs from its sources in {listing(diff.changes)}")
    if diff.unknown:
        reasons.append(f"it cannot be told whether {pool.target} is up to date: {listing(diff.unknown, 3)}")
    return reasons


def source_list_lag(snapshot: Snapshot, pool: Pool) -> list[str]:
    """How the pool's list of sources is behind. The oldest controllers refresh it only together with the name."""
    if not pool.target_sources or not snapshot.has(Behaviour.SOURCE_LIST_KEPT_CURRENT):
        return []
    listed, actual = set(pool.target_sources), {source.name for source in sources_of(snapshot, pool)}
    wordings = (("does not list {} yet", actual - listed), ("still lists {}", listed - actual))
    return [f"pool {pool.name} {words.format(listing(sorted(names)))}" for words, names in wordings if names]
