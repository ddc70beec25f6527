"""Traces each fatal fault, rendered or still among a pool's sources, to the object that a person has to change."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..._kube import kinds
from ..._kube.objects import Ref, dig_map
from ..custom_configs import CustomConfig
from ..generators.kubelet_checks import SECTION
from ..generators.kubelet_files import file_of
from ..generators.mirror_sets import sets_naming
from ..generators.ownership import all_owners, config_of, is_pending, owners_for, pools_of
from ..generators.registry_files import REGISTRIES_CONF, SEARCH_CONF
from ..generators.settings import nest, stated
from ..machine_configs import KUBELET, MachineConfig
from ..pools import Pool
from ..render.provenance import IMAGE, origin_of
from ..render.rendering import is_template, merge_sources, missing_inputs, sources_of
from ..snapshot import Snapshot, remembered
from .fatal import NO_BASE, Fatal, fatal_faults, faults_in, survived
from .kubelet_startup import kubelet_faults


class Case(NamedTuple):
    fault: Fatal
    # The rendered config itself, where no source has the fault any longer, or the sources are not at hand.
    culprit: Ref
    pool: Pool | None
    # Empty while the fault has not been rendered.
    config: str = ""

    @property
    def traced(self) -> bool:
        return self.culprit != Ref(kinds.MACHINE_CONFIG.name, self.config)


@remembered
def fatal_cases(snapshot: Snapshot) -> list[Case]:
    """The faults of every pool's target and every node's desired config, then those that wait to be rendered."""
    wanted: dict[tuple[Pool | None, str], None] = {(pool, pool.target): None for pool in snapshot.pools.values()}
    wanted.update(((snapshot.pool_of(node), node.desired), None) for node in snapshot.nodes.values())
    cases = [
        Case(fault, _culprit(snapshot, pool, fault, name) or Ref(kinds.MACHINE_CONFIG.name, name), pool, name)
        for pool, name in wanted
        for fault in fatal_faults(snapshot, name)
    ]
    rendered = {case._replace(config="") for case in cases}
    waiting = [case for pool in snapshot.pools.values() for case in _among_sources(snapshot, pool)]
    return cases + [case for case in dict.fromkeys([*waiting, *_not_generated(snapshot)]) if case not in rendered]


def owner_faults(snapshot: Snapshot, owner: CustomConfig) -> list[Fatal]:
    """What the kubelet would refuse in a KubeletConfig's own settings."""
    found = kubelet_faults(dig_map(nest(stated(owner.settings)), SECTION))
    faults = [Fatal(file_of(snapshot, (SECTION, *name.split("."))), name, why) for name, why in found.items()]
    return [fault for fault in faults if fault not in survived(snapshot)]


def _not_generated(snapshot: Snapshot) -> Iterator[Case]:
    for owner in all_owners(snapshot, KUBELET):
        pending = is_pending(snapshot, owner)
        for pool in pools_of(snapshot, owner):
            if pending or (not owner.failed and config_of(snapshot, owner, pool) is None):
                yield from (Case(fault, owner.ref, pool) for fault in owner_faults(snapshot, owner))


def _among_sources(snapshot: Snapshot, pool: Pool) -> Iterator[Case]:
    # A source that is not at hand may override one that is, so what has been rendered is judged as rendered.
    partial = bool(missing_inputs(snapshot, pool))
    for fault, source in _source_faults(snapshot, pool).items():
        if not (partial and source.name in pool.target_sources):
            yield Case(fault, _author(snapshot, source, fault), pool)
    if not partial and _selects_no_base(snapshot, pool):
        yield Case(NO_BASE, pool.ref, pool)


@remembered
def _source_faults(snapshot: Snapshot, pool: Pool) -> dict[Fatal, MachineConfig]:
    """The faults that outlast the merge of the pool's sources, each with the source that brings it."""
    sources = sources_of(snapshot, pool)
    brought = {fault: source for source in sources for fault in faults_in(snapshot, source)}
    merged = faults_in(snapshot, merge_sources(snapshot, sources)) if brought else []
    return {fault: brought[fault] for fault in merged if fault in brought}


def _selects_no_base(snapshot: Snapshot, pool: Pool) -> bool:
    sources = sources_of(snapshot, pool)
    if not sources or any(map(is_template, sources)) or not any(map(is_template, snapshot.source_configs)):
        return False
    # Where these very sources have been rendered, the target has been judged.
    rendered = {source.name for source in sources} == set(pool.target_sources)
    return not rendered or NO_BASE in fatal_faults(snapshot, pool.target)


def _culprit(snapshot: Snapshot, pool: Pool | None, fault: Fatal, config: str) -> Ref | None:
    if pool and fault == NO_BASE:
        return pool.ref if _selects_no_base(snapshot, pool) else None
    brought = _source_faults(snapshot, pool) if pool else {}
    # A source may have been edited since, and still be fatal in the same file.
    source = brought.get(fault) or next((item for other, item in brought.items() if other.path == fault.path), None)
    if source:
        return _author(snapshot, source, fault)
    owners = owners_for(snapshot, pool, KUBELET) if pool and missing_inputs(snapshot, pool) else []
    return next((owner.ref for owner in owners if fault in owner_faults(snapshot, owner)), None)


def _author(snapshot: Snapshot, source: MachineConfig, fault: Fatal) -> Ref:
    """The object that states the faulty entry. A fault is judged in its terms, so the trace ends there."""
    chain = origin_of(snapshot, source.ref).chain
    if chain[0] == IMAGE:
        return next(iter(sets_naming(snapshot, fault.entry)), IMAGE)
    return chain[-2] if source.generated and len(chain) > 1 else source.ref


def from_registry_settings(case: Case) -> bool:
    """Whether the fault may come from the Image config or a mirror set, and not from someone's MachineConfig."""
    by_hand = case.traced and case.culprit.kind == kinds.MACHINE_CONFIG.name
    return case.fault.path in (REGISTRIES_CONF, SEARCH_CONF) and not by_hand
