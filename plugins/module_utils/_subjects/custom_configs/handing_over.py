"""Puts a merge of objects that others own in terms of their true source."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace

from ..._base.text import listing
from ..._kube import kinds
from ..._kube.objects import Json, Ref, dig_map
from ..._mco.custom_configs import CustomConfig
from ..._mco.generators.kubelet_checks import SECTION
from ..._mco.generators.settings import nest, same_value, stated
from ..._mco.keepers import manager_of
from ..._mco.snapshot import Snapshot, view
from ..._planning.repair import Repair
from ..._planning.steps import with_value
from ..preflight.source_changes import at_the_source, cleaned, stub_of

_EXPERIMENTAL = "kubeletconfig.experimental"


def handed_over(snapshot: Snapshot, repair: Repair, manifests: Sequence[Json], gone: Sequence[Ref]) -> Repair:
    """The repair, with the manifests to apply and the objects to delete, where those can be told."""
    apply, patch = [], []
    for manifest in manifests:
        owner = snapshot.objects.get(view(manifest).ref)
        profile = owner.owner(kinds.PERFORMANCE_PROFILE) if owner else None
        if isinstance(owner, CustomConfig) and profile:
            extra = _beyond(owner, CustomConfig(manifest))
            if set(extra) - {SECTION}:
                return _noted(repair, f"{profile} has no place for {listing(set(extra) - {SECTION})}")
            patch.append(_profile_patch(snapshot, profile, dig_map(extra, SECTION)))
            if profile not in snapshot.objects:
                repair = _noted(
                    repair, f"{profile} was not read: if it has the annotation {_EXPERIMENTAL}, keep its settings"
                )
        elif owner and owner.owners:
            return _noted(repair, f"{owner.ref} is generated, so its settings belong in {manager_of(owner)}")
        else:
            apply.append(cleaned(manifest))
    generated = [snapshot.objects[ref] for ref in gone if snapshot.objects[ref].owners]
    if generated:
        return _noted(
            repair, f"{generated[0].ref} would come back, so give {manager_of(generated[0])} a pool of its own"
        )
    return at_the_source(repair, apply, gone, patch, manifests if patch else ())


def _noted(repair: Repair, note: str) -> Repair:
    return replace(repair, notes=(*repair.notes, note))


def _beyond(owner: CustomConfig, merged: CustomConfig) -> Json:
    """The merged settings that the profile does not make already."""
    own = stated(owner.settings)
    return nest(
        {
            key: value
            for key, value in stated(merged.settings).items()
            if key not in own or not same_value(key, value, own[key])
        }
    )


def _profile_patch(snapshot: Snapshot, ref: Ref, settings: Json) -> Json:
    """A profile takes further kubelet settings as JSON in one annotation."""
    profile = snapshot.objects.get(ref)
    try:
        earlier = dig_map(json.loads(profile.annotations.get(_EXPERIMENTAL) or "{}")) if profile else {}
    except ValueError:
        earlier = {}
    merged = {
        **earlier,
        **{
            key: {**dig_map(earlier, key), **value} if isinstance(value, dict) else value
            for key, value in settings.items()
        },
    }
    return with_value(stub_of(ref), ["metadata", "annotations", _EXPERIMENTAL], json.dumps(merged, sort_keys=True))
