"""Which OS image the controller gives a pool where no MachineConfig names one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from .._base.text import listing
from .._kube import kinds
from .._kube.objects import KubeObject, Ref, dig_list, dig_text
from .machine_configs import MachineConfig
from .pools import Pool
from .releases import Behaviour, Release, has
from .snapshot import Snapshot
from .startup.go_toml import TomlError, field, read_toml

_WITHOUT_RUNC = ("rhel-10", "centos-10")
_CRIO_DROPINS = "/etc/crio/crio.conf.d/"


def stream_object(snapshot: Snapshot) -> KubeObject | None:
    return snapshot.get(kinds.OS_IMAGE_STREAM, "cluster") if snapshot.has(Behaviour.OS_IMAGE_STREAMS) else None


def stream_images(snapshot: Snapshot) -> dict[str, str]:
    """The image of each stream on offer."""
    streams = stream_object(snapshot)
    offered = dig_list(streams.status, "availableStreams") if streams else []
    return {dig_text(stream, "name"): dig_text(stream, "osImage") for stream in offered}


def stated_stream(pool: Pool) -> str:
    return dig_text(pool.spec, "osImageStream", "name")


def stream_of(snapshot: Snapshot, pool: Pool | None) -> str:
    """The stream that a pool chooses or inherits, else the default. Empty where that is not known."""
    inherits = pool and pool.custom and snapshot.has(Behaviour.CUSTOM_POOLS_INHERIT_STREAM)
    choosers = filter(None, (pool, snapshot.pools.get("worker") if inherits else None))
    streams = stream_object(snapshot)
    default = dig_text(streams.status, "defaultStream") if streams else ""
    return next(filter(None, map(stated_stream, choosers)), default)


def stream_is_unread(snapshot: Snapshot, pool: Pool | None) -> bool:
    """Whether the pool's image comes from an OSImageStream that is not at hand."""
    if stream_object(snapshot) or snapshot.knows_all(kinds.OS_IMAGE_STREAM):
        return False
    chosen = snapshot.has(Behaviour.OS_IMAGE_STREAMS) and stream_of(snapshot, pool)
    return bool(chosen) or snapshot.has(Behaviour.OS_IMAGE_STREAMS_BY_DEFAULT)


def base_image(snapshot: Snapshot, pool: Pool | None = None) -> str:
    """The image of the pool's stream, or else the ControllerConfig's. Empty where it is not known."""
    if stream_object(snapshot) or stream_is_unread(snapshot, pool):
        return stream_images(snapshot).get(stream_of(snapshot, pool), "")
    spec = snapshot.controller_config.spec if snapshot.controller_config else {}
    base = dig_text(spec, "baseOSContainerImage") if snapshot.has(Behaviour.BASE_OS_CONTAINER_IMAGE) else ""
    return base or dig_text(spec, "osImageURL")


def overrides_image(snapshot: Snapshot, source: MachineConfig) -> bool:
    """Whether the image that a source states counts."""
    ignored = source.controller_hash and snapshot.has(Behaviour.OS_IMAGE_STREAMS)
    return bool(source.os_image) and not ignored and snapshot.has(Behaviour.SOURCE_MAY_OVERRIDE_OS_IMAGE)


def is_overridden(rendered: MachineConfig) -> bool:
    """Whether a source supplied the image of this rendered config."""
    return rendered.mco_annotation("os-image-url-overridden") == "true"


def stream_faults(snapshot: Snapshot, pool: Pool, sources: Sequence[MachineConfig]) -> Iterator[tuple[str, str, str]]:
    """Why the controller would render nothing for the pool's stream: the reason, the source if one, and the remedy."""
    stream, offered = stream_of(snapshot, pool), stream_images(snapshot)
    if offered and stream not in offered:
        chooser = pool.name if stated_stream(pool) else "worker"
        remedy = f"Set spec.osImageStream.name of pool {chooser} to one of those, or remove it."
        yield f"the OS image stream {stream} is not on offer; the cluster has {listing(offered)}", "", remedy
    overriding = [source for source in sources if overrides_image(snapshot, source)][-1:]
    for source in overriding if stated_stream(pool) and snapshot.has(Behaviour.STREAM_EXCLUDES_OS_OVERRIDE) else ():
        if source.os_image != base_image(snapshot, pool) and offered:
            remedy = f"Keep one of the two: delete {source.ref}, or remove spec.osImageStream from pool {pool.name}."
            yield f"it sets osImageURL, although pool {pool.name} sets osImageStream", source.name, remedy
    refuses_runc = stream in _WITHOUT_RUNC and not overriding and snapshot.has(Behaviour.RUNC_REFUSED_ON_RHEL_10)
    for ref in sources_needing_runc(snapshot, pool, sources) if refuses_runc else ():
        remedy = (
            "Delete it, or set defaultRuntime to crun in a ContainerRuntimeConfig, or keep the pool on its old stream."
        )
        yield (
            f"it makes runc the default runtime, which the stream {stream} of pool {pool.name} lacks",
            ref.name,
            remedy,
        )


def sources_needing_runc(
    snapshot: Snapshot, pool: Pool, sources: Sequence[MachineConfig], release: Release | None = None
) -> list[Ref]:
    """The source that makes runc the default runtime of a pool whose OS has none, today or in that release."""
    is_okd_10 = "okd-scos" in snapshot.version and has(release or snapshot.release, Behaviour.OKD_RUNS_CENTOS_10)
    runtime, name = _default_runtime(sources) if is_okd_10 or stream_of(snapshot, pool) in _WITHOUT_RUNC else ("", "")
    return [Ref(kinds.MACHINE_CONFIG.name, name)] if runtime == "runc" else []


def _default_runtime(sources: Sequence[MachineConfig]) -> tuple[str, str]:
    """The runtime of the last drop-in that names one, and the source of that drop-in."""
    writers = {path: source for source in sources for path in source.files if path.startswith(_CRIO_DROPINS)}
    for path in sorted(writers, reverse=True):
        with suppress(TomlError):
            settings = field(field(read_toml(writers[path].text_of(path) or ""), "crio"), "runtime")
            if runtime := field(settings, "default_runtime"):
                return str(runtime), writers[path].name
    return "", ""
