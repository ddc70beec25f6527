"""A Snapshot from a must-gather, an inspect folder, an Insights archive or files saved from `oc get`."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable
from functools import partial

from ..._base.errors import InputError
from ..._base.text import listing
from ..._kube import kinds
from ..._kube.objects import KubeObject, dig_text
from ..._mco.daemon.budgets import doubtful_namespaces
from ..._mco.snapshot import Snapshot
from .. import limits
from .archives import members
from .capture import Capture
from .collected import from_collected
from .completeness import judge, kinds_of_operator, related_kinds
from .insights import settle_insights
from .logs import logs_by_owner
from .loose import DATA_NAME, read_loose
from .merging import merge, merge_images
from .tally import tallied
from .times import EPOCH, latest, newest_time, time_in_name
from .trees import Scan

_IMAGE_FOLDER = re.compile(r"sha256-|^(?:quay-io|registry)-")
_ARCHIVE_NAME = re.compile(r"\.(?:tar|tgz|txz|gz|xz|bz2|zip)\Z")
_SURE_SIGNS = (kinds.CLUSTER_VERSION, kinds.NODE, kinds.POOL)
_NOTHING = "it holds no objects of the Machine Config Operator; pass a must-gather, or the output of `oc get -o yaml`"


def read_dump(path: str | os.PathLike[str], bodies: Iterable[str] = ()) -> Snapshot:
    """The snapshot of a dump.

    Rendered configs that no pool or node names may come without their body, unless they are in `bodies`.
    """
    path = os.path.expanduser(path)
    try:
        if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
            raise InputError("it is neither a file nor a folder")
        capture, managed_service = _read(path, (), frozenset(bodies))
        if capture.collected:
            return from_collected(capture.collected, capture.objects)
    except InputError as error:
        raise InputError(f"cannot read the dump {path}: {error}") from None
    except MemoryError:
        raise InputError(f"cannot read the dump {path}: it needs more memory than there is") from None
    complete, gaps = judge(capture)
    draining = capture.draining_nodes()
    guarded = doubtful_namespaces(capture.all(kinds.DISRUPTION_BUDGET))
    snapshot = Snapshot(
        objects={ref: item for ref, item in capture.objects.items() if _is_needed(item, draining, guarded)},
        now=capture.taken or newest_time(capture.objects.values()) or EPOCH,
        complete=complete,
        logs=logs_by_owner(capture),
        gaps=gaps,
        managed_service=managed_service,
    )
    return tallied(snapshot)


def _read(path: str, inner: tuple[str, ...], bodies: frozenset[str]) -> tuple[Capture, str]:
    """The dump's contents, and the managed service that its paths show.

    Trees count first, then loose files, then an archive inside. The first to show a cluster is taken.
    """
    files = partial(members, path, inner)
    scan = Scan(files)
    parts = _gathers(scan, bodies) or _insights(scan, "/".join((path, *inner)))
    beside = _files_beside(parts, scan)
    if any(part.shows_cluster for part in parts):
        capture = merge(parts)
        capture.unused |= {name for name in beside if _is_worth_a_mention(name, parts)}
        return capture, scan.managed_service

    alone = not parts and len(beside) == 1 and not os.path.isdir(path)
    loose = read_loose((member for member in files() if member.name in beside), alone)
    capture = merge(parts + loose.captures)
    if loose.archives and not capture.shows_cluster:
        unpacked, managed_service = _read_inner(path, inner, loose.archives, bodies)
        unpacked.unused.update(part.name for part in parts + loose.captures if part.objects)
        return unpacked, managed_service
    if not capture.objects:
        raise InputError(min(capture.damage.values(), default=_NOTHING))
    capture.unused.update(loose.archives)
    return capture, scan.managed_service


def _files_beside(parts: list[Capture], scan: Scan) -> set[str]:
    """The files outside the trees' subfolders, where a must-gather also keeps Insights archives of earlier moments."""
    tops = tuple(posixpath.join(part.name, "").removeprefix("./") for part in parts)
    unclaimed = [file.path for tree in scan.trees.values() if not tree.used for file in tree.files]
    names = (*scan.others, *unclaimed)
    return {name for name in names if not any(name.startswith(top) and "/" in name[len(top) :] for top in tops)}


def _is_worth_a_mention(name: str, parts: list[Capture]) -> bool:
    is_part_of_tree = any((posixpath.dirname(name) or ".") == part.name for part in parts)
    return not is_part_of_tree and bool(DATA_NAME.search(name) or _ARCHIVE_NAME.search(name))


def _read_inner(path: str, inner: tuple[str, ...], archives: list[str], bodies: frozenset[str]) -> tuple[Capture, str]:
    if len(archives) > 1:
        raise InputError(f"it holds several archives ({listing(sorted(archives))}); pass one of them")
    if len(inner) >= limits.ARCHIVE_DEPTH:
        raise InputError(f"archives are nested more than {limits.ARCHIVE_DEPTH} deep")
    try:
        return _read(path, (*inner, archives[0]), bodies)
    except InputError as error:
        raise InputError(f"{archives[0]}: {error}") from None


def _gathers(scan: Scan, bodies: frozenset[str]) -> list[Capture]:
    """One capture for each run of must-gather or inspect."""
    runs: dict[str, list[Capture]] = {}
    roots = {root for root, insights in scan.trees if not insights}
    for root in sorted(roots):
        tree = scan.trees[root, False]
        scan.parse(tree, bodies)
        tree.capture.listed |= related_kinds(tree.capture)
        if not _is_must_gather(root, scan):
            # `oc adm inspect` writes the same files for the objects that it was given by name as for a whole kind.
            tree.capture.listed -= tree.one_by_one - kinds_of_operator(tree.capture)
        run = _run_of(root, roots | set(scan.stamps))
        tree.capture.taken = latest(scan.stamps.get(folder) for folder in (run, root))
        runs.setdefault(run, []).append(tree.capture)
    return [merge_images(run or ".", images) for run, images in runs.items()]


def _is_must_gather(root: str, scan: Scan) -> bool:
    """Whether a tree is a must-gather's: it is in an image's folder, or both it and its parent have a `timestamp`."""
    stamped = bool(root) and {root, posixpath.dirname(root)} <= scan.stamps.keys()
    return stamped or any(map(_IMAGE_FOLDER.search, root.split("/")))


def _run_of(root: str, known: set[str]) -> str:
    """The folder that one run wrote: the outermost that has a tree, a timestamp or an image's folder."""
    steps = root.split("/")
    for depth, step in enumerate(steps):
        folder = "/".join(steps[:depth])
        if folder in known or _IMAGE_FOLDER.search(step):
            return folder
    return root


def _insights(scan: Scan, path: str) -> list[Capture]:
    captures = []
    for (root, insights), tree in scan.trees.items():
        # Anyone may have a folder named config.
        if insights and (tree.gatherers or any(file.place.kind in _SURE_SIGNS for file in tree.files)):
            scan.parse(tree, ())
            settle_insights(tree.capture, tree.gatherers)
            tree.capture.taken = time_in_name(f"{path}/{root}")
            captures.append(tree.capture)
    return captures


def _is_needed(item: KubeObject, draining: set[str], guarded: set[str]) -> bool:
    kind = kinds.BY_NAME[item.ref.kind]
    everywhere = (kinds.DISRUPTION_BUDGET, kinds.CONFIG_MAP, *kinds.CONTEXT_KINDS)
    if item.ref.namespace in ("", kinds.MCO_NAMESPACE) or kind in everywhere:
        return True
    awaited = item.ref.namespace in guarded or (bool(draining) and item.status.get("phase") == "Pending")
    return kind == kinds.POD and (awaited or dig_text(item.spec, "nodeName") in draining)
