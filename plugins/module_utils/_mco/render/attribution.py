"""Works out which object brought each difference between two configs."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ..._base.text import listing
from ..._kube import kinds
from ..._kube.objects import KubeObject, Ref
from ..machine_configs import MachineConfig
from ..os_images import is_overridden, stated_stream
from ..pools import Pool
from ..snapshot import Snapshot
from .config_diff import FILE, FIPS, KERNEL_TYPE, OS_IMAGE, RESPELLED, UNIT, Change, diff_configs
from .provenance import RELEASE, Origin, origin_of
from .rendering import sources_of
from .writers import Writers


class Contribution(NamedTuple):
    """What one object changed."""

    origin: Origin
    changes: tuple[Change, ...]
    # The object is gone, or no longer reaches the pool.
    withdrawn: bool = False

    @property
    def ref(self) -> Ref:
        return self.origin.ref

    def __str__(self) -> str:
        what = listing((_change_words(change) for change in self.changes), 3)
        if self.ref == RELEASE:
            return f"the upgrade changes {what}" if what else "the upgrade"
        return f"{'the removal of ' * self.withdrawn}{self.ref}" + (f" ({what})" if what else "")


def _change_words(change: Change) -> str:
    words = {OS_IMAGE: "the OS image", KERNEL_TYPE: f"the kernel type {change.new}", FIPS: "FIPS"}
    return words.get(change.kind) or (change.name if change.kind in (FILE, UNIT) else str(change))


def is_upgrade(old: MachineConfig, new: MachineConfig) -> bool:
    """Whether the controllers of two releases rendered these."""
    stamps = ("generated-by-controller-version", "release-image-version")
    pairs = [(old.mco_annotation(stamp), new.mco_annotation(stamp)) for stamp in stamps]
    return any(before and after and before != after for before, after in pairs)


def contributions(
    snapshot: Snapshot, pool: Pool, old: MachineConfig, new: MachineConfig
) -> tuple[list[Contribution], list[Change]]:
    """The changes by the object that brought them; and those of which no object at hand is the source."""
    tracing = _Tracing(snapshot, pool, old, new)
    by_origin: dict[tuple[Origin, bool], list[Change]] = {}
    untraced = []
    for change in diff_configs(old, new).changes:
        origins = tracing.origins(change) if change.how != RESPELLED else []
        for key in origins:
            by_origin.setdefault(key, []).append(change)
        if not origins and change.how != RESPELLED:
            untraced.append(change)
    return [Contribution(origin, tuple(found), gone) for (origin, gone), found in by_origin.items()], untraced


def last_written(item: KubeObject) -> datetime | None:
    """When the spec was last written, where that is on record."""
    write = item.last_write("spec")
    return write.at if write else item.created if item.generation == 1 else None


class _Tracing:
    def __init__(self, snapshot: Snapshot, pool: Pool, old: MachineConfig, new: MachineConfig) -> None:
        self.snapshot, self.pool, self.old, self.new = snapshot, pool, old, new
        # A source that was made after a config had no part in it, although it may say the same.
        present = {source.name: source for source in sources_of(snapshot, pool)}
        self.sources = {name: item for name, item in present.items() if not self._came_after(item)}
        self.writers = Writers(list(self.sources.values()))
        self.earlier = {pool.target: pool.target_sources, pool.current: pool.current_sources}.get(old.name, [])
        whole = kinds.MACHINE_CONFIG in snapshot.complete
        self.withdrawn = [name for name in self.earlier if name not in present and whole]
        self.upgrade = is_upgrade(old, new)

    def _came_after(self, source: MachineConfig) -> bool:
        if self.new.name in ("", self.pool.target) or not (source.created and self.new.created):
            return False
        return source.created > self.new.created

    def origins(self, change: Change) -> list[tuple[Origin, bool]]:
        """The origins of one change, each with whether it was withdrawn."""
        suppliers = [self.sources[name] for name in self.writers.of_new_side(change)]
        if self.upgrade and self._is_of_release(change, suppliers):
            return [(Origin((RELEASE,)), False)]
        if change.kind == OS_IMAGE and not suppliers and not self.withdrawn and not is_overridden(self.new):
            return [(origin_of(self.snapshot, self.pool.ref if stated_stream(self.pool) else RELEASE), False)]
        touched = [source for source in suppliers if self._may_have_changed(source)]
        # What a source no longer says, or no longer overrides, shows only in the records of what was removed or edited.
        if not touched and self.withdrawn:
            return [(Origin((Ref(kinds.MACHINE_CONFIG.name, name),)), True) for name in self.withdrawn]
        if change.new is None:
            touched = [item for item in self.sources.values() if item.generation > 1 and self._was_edited_between(item)]
        return [(origin_of(self.snapshot, source.ref, change), False) for source in touched or suppliers]

    def _is_of_release(self, change: Change, suppliers: Sequence[MachineConfig]) -> bool:
        """In an upgrade the controller writes all of its configs anew, whether or not their inputs have changed."""
        if not suppliers:
            return change.new is None or (change.kind == OS_IMAGE and not is_overridden(self.new))
        inputs = (self.snapshot.objects.get(origin_of(self.snapshot, item.ref, change).ref) for item in suppliers)
        edited = any(item and not isinstance(item, MachineConfig) and self._is_newer(item) for item in inputs)
        return all(source.controller_hash for source in suppliers) and not edited

    def _is_newer(self, item: KubeObject) -> bool:
        moment = last_written(item)
        return bool(moment and self.old.created and moment > self.old.created)

    def _may_have_changed(self, source: MachineConfig) -> bool:
        if self.earlier and source.name not in self.earlier:
            return True
        return self._is_newer(source) or last_written(source) is None

    def _was_edited_between(self, source: MachineConfig) -> bool:
        moment = last_written(source)
        if moment is None:
            return not source.controller_hash and self.new.name in ("", self.pool.target)
        return self._is_newer(source) and (
            self.new.name in ("", self.pool.target) or not self.new.created or moment <= self.new.created
        )
