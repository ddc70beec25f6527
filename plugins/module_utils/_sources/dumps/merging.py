"""Joins the parts of a dump, and refuses parts that show different clusters or moments."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from datetime import timedelta
from itertools import combinations

from ..._base.errors import InputError
from ..._kube import kinds
from .capture import Capture, differ
from .times import latest

_WRITTEN_BY_USERS = {kinds.POOL, kinds.MACHINE_CONFIG, kinds.KUBELET_CONFIG, kinds.RUNTIME_CONFIG, *kinds.MIRROR_KINDS}
_SET_BY_SERVER = ("uid", "resourceVersion", "creationTimestamp")
_ONE_SITTING = timedelta(hours=6)


def merge_images(name: str, images: Sequence[Capture]) -> Capture:
    """Joins the image folders of one must-gather. They ran minutes apart, so each kind is taken from one of them."""
    fullest, *others = sorted(images, key=lambda image: (-len(image.listed), -len(image.objects), image.name))
    for other in others:
        _refuse_other_cluster(fullest, other)
        taken = fullest.listed - set(fullest.partial)
        for kind in other.listed - taken - set(other.partial):
            fullest.partial.pop(kind, None)
        other.objects = {ref: item for ref, item in other.objects.items() if kinds.BY_NAME[ref.kind] not in taken}
        other.partial = {kind: why for kind, why in other.partial.items() if kind not in taken}
        _absorb(fullest, other)
    fullest.name = name
    return fullest


def merge(parts: Sequence[Capture]) -> Capture:
    """Joins parts that were saved separately."""
    merged = Capture("")
    parts, merged.unused = _split_off_unused(parts)
    holders: dict[object, Capture] = {}
    for part in parts:
        for ref, item in part.objects.items():
            first = holders.setdefault(ref, part)
            if first is not part and differ(first.objects[ref], item):
                _refuse_other_cluster(first, part)
                raise _refusal(first, part, f"different moments ({ref} differs)")
        _absorb(merged, part)
    for first, second in combinations([part for part in parts if part.taken or part.shows_cluster], 2):
        _refuse_other_moment(first, second)
    return merged


def _split_off_unused(parts: Sequence[Capture]) -> tuple[Sequence[Capture], set[str]]:
    """The parts to use, and the names of the others."""
    unwanted = [part for part in parts if _is_manifest(part)] if any(map(_has_server_fields, parts)) else []
    whole = [part for part in parts if part.shows_cluster]
    main = [part for part in whole if posixpath.basename(part.name).partition(".")[0] == "objects"]
    if len(main) == 1:
        folder = posixpath.dirname(main[0].name)
        unwanted += [part for part in whole if part is not main[0] and posixpath.dirname(part.name) == folder]
    return [part for part in parts if part not in unwanted], {part.name for part in unwanted}


def _has_server_fields(part: Capture) -> bool:
    """Whether an object has a field that only the server sets. Where all files lack them, that tells nothing."""
    return any(item.metadata.get(key) for item in part.objects.values() for key in _SET_BY_SERVER)


def _is_stored(part: Capture) -> bool:
    made_by_controller = any(config.rendered or config.owners for config in part.all(kinds.MACHINE_CONFIG))
    return made_by_controller or _has_server_fields(part) or any(item.status for item in part.objects.values())


def _is_manifest(part: Capture) -> bool:
    """Whether the part is what someone meant to apply, which says nothing of what the cluster holds."""
    return bool(part.objects) and part.kinds <= _WRITTEN_BY_USERS and not _is_stored(part)


def _refuse_other_cluster(first: Capture, second: Capture) -> None:
    lasting = (kinds.CLUSTER_VERSION.name, kinds.INFRASTRUCTURE.name, kinds.POOL.name)
    for ref in sorted(first.objects.keys() & second.objects.keys()):
        uids = {first.objects[ref].uid, second.objects[ref].uid} - {""}
        if ref.kind in lasting and len(uids) > 1:
            raise _refusal(first, second, f"different clusters ({ref} has another UID)")


def _refuse_other_moment(first: Capture, second: Capture) -> None:
    if first.taken and second.taken and abs(first.taken - second.taken) > _ONE_SITTING:
        raise _refusal(first, second, "different moments (they were taken hours apart)")
    for ref in sorted(first.objects.keys() ^ second.objects.keys()):
        if kinds.BY_NAME[ref.kind] in first.listed & second.listed:
            raise _refusal(first, second, f"different moments (only one has {ref})")


def _refusal(first: Capture, second: Capture, what: str) -> InputError:
    return InputError(f"{first.name} and {second.name} show {what}; pass one of them, or move the other away")


def _absorb(whole: Capture, part: Capture) -> None:
    whole.objects.update({ref: item for ref, item in part.objects.items() if ref not in whole.objects})
    whole.listed |= part.listed
    whole.partial = {**part.partial, **whole.partial}
    whole.damage.update(part.damage)
    whole.collected = whole.collected or part.collected
    whole.logs = {**part.logs, **whole.logs}
    whole.taken = latest((whole.taken, part.taken))
