"""Reads must-gather, inspect and Insights trees in one pass, and parses only what is needed."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from ..._base.errors import InputError
from ..._kube import kinds
from ..._kube.kinds import MCO_NAMESPACE, Kind
from ..._kube.objects import Json, dig_text
from ..._mco.context import is_called_for
from ..._mco.daemon.budgets import allows_none
from ..._mco.snapshot import Snapshot
from .. import limits
from ..live import configs_in_use
from . import layout
from .archives import Member
from .capture import Capture, snapshot_objects
from .documents import parse_contents
from .layout import Place, place_of
from .logs import read_log
from .managed import service_of_path
from .times import EPOCH, capture_time

_SPEC = re.compile(rb"\nspec:\r?\n")
_STAMP_BYTES = 64 * 1024


class _File(NamedTuple):
    path: str
    place: Place
    # None for a file that has to be read again if it is needed.
    data: bytes | None
    # Of a rendered config: the part above its spec.
    head: bytes = b""


@dataclass
class Tree:
    capture: Capture
    insights: bool
    files: list[_File] = field(default_factory=list)
    # The Insights operator's account of what it gathered.
    gatherers: bytes = b""
    used: bool = False

    @property
    def one_by_one(self) -> set[Kind]:
        """The cluster-wide kinds that have a file for each object, and no List."""
        places = [file.place for file in self.files if not file.place.namespace]
        listed = {place.kind for place in places if not place.name}
        return {place.kind for place in places if place.kind and place.kind not in listed}


class Scan:
    """One pass over a dump. A tar gives its files in any order, so parsing waits for the end."""

    def __init__(self, members: Callable[[], Iterator[Member]]) -> None:
        self._members = members
        self._held = self._spare = 0
        self.trees: dict[tuple[str, bool], Tree] = {}
        # The capture time in each folder that has a `timestamp` file.
        self.stamps: dict[str, datetime | None] = {}
        self.managed_service = ""
        # The files that no tree has a use for.
        self.others: list[str] = []
        for member in members():
            self._take(member)
            if self._held > limits.PARSED_BYTES:
                raise InputError(f"its objects and log tails exceed {limits.PARSED_BYTES // limits.MIB} MiB")

    def _take(self, member: Member) -> None:
        self._held += len(member.name)
        self.managed_service = self.managed_service or service_of_path(member.name)
        place = place_of(member.name)
        if place is None:
            self._take_other(member)
            return
        key = (place.root, place.insights)
        if key not in self.trees:
            self.trees[key] = Tree(Capture(place.root or "."), place.insights)
        tree = self.trees[key]
        try:
            self._keep(member, place, tree)
        except InputError as error:
            tree.capture.damaged(_path_in_tree(member.name, place), error, _kinds_lost_with(place))

    def _take_other(self, member: Member) -> None:
        folder, name = posixpath.split(member.name)
        if name != "timestamp":
            self.others.append(member.name)
            return
        try:
            with member.open() as stream:
                self.stamps[folder] = capture_time(stream.tail(_STAMP_BYTES))
        except InputError:
            self.stamps[folder] = None

    def _keep(self, member: Member, place: Place, tree: Tree) -> None:
        if place.role == layout.LOG:
            lines = read_log(member, place.name)
            self._held += sum(map(len, lines))
            # The insecure log is a fallback, and one of the two is empty.
            tree.capture.logs[place.name] = max(lines, tree.capture.logs.get(place.name, []), key=len)
            return
        is_other_pod = place.kind == kinds.POD and place.namespace != MCO_NAMESPACE
        if is_other_pod and place.name:
            # There are thousands, and their namespace's List repeats them.
            tree.files.append(_File(member.name, place, None))
            return
        data = _read(member, place)
        if place.role == layout.GATHERERS:
            tree.gatherers = data
            self._held += len(data)
            return
        head = _head_of_rendered(place, data)
        spare = bool(head) or is_other_pod
        if spare and self._spare + len(data) > limits.SPARE_BYTES:
            tree.files.append(_File(member.name, place, None, head))
            self._held += len(head)
            return
        tree.files.append(_File(member.name, place, data, head))
        self._spare += len(data) if spare else 0
        self._held += len(data)

    def parse(self, tree: Tree, bodies: Iterable[str]) -> None:
        """Fills the tree's capture. Rendered configs, pods and context come last, once it is known which matter."""
        capture, tree.used = tree.capture, True
        # Lists first: an object's own file was written later.
        files = sorted(tree.files, key=lambda file: (bool(file.place.name), file.path))
        pods = [file for file in files if file.place.kind == kinds.POD]
        for file in files:
            if file.place.kind not in (kinds.POD, *kinds.CONTEXT_KINDS):
                _parse(capture, file, file.head or file.data or b"")
        for file in pods:
            if file.place.namespace == MCO_NAMESPACE and not (file.place.name and kinds.POD in capture.listed):
                _parse(capture, file, file.data or b"")

        wanted = configs_in_use(Snapshot(capture.objects, EPOCH, frozenset())) | set(bodies)
        rendered = [file for file in files if file.head and file.place.name in wanted]
        for file, data in self._with_data(capture, rendered):
            _parse(capture, file, data)

        if nodes := [name.encode() for name in capture.draining_nodes()]:
            self._parse_evicted(capture, [file for file in pods if file.place.namespace != MCO_NAMESPACE], nodes)
        tight = {budget.ref.namespace for budget in capture.all(kinds.DISRUPTION_BUDGET) if allows_none(budget)}
        lists = [file for file in pods if file.place.namespace in tight - {MCO_NAMESPACE} and not file.place.name]
        for file, data in self._with_data(capture, lists):
            _parse(capture, file, data)
        _parse_context(capture, files)

    def _parse_evicted(self, capture: Capture, pods: list[_File], nodes: list[bytes]) -> None:
        """Parses the pods that can hold up a drain of these nodes: a budget guards them, or they do not terminate."""
        guarded = {budget.ref.namespace for budget in capture.all(kinds.DISRUPTION_BUDGET)}
        unlisted = guarded - {file.place.namespace for file in pods if not file.place.name}
        candidates = [file for file in pods if not file.place.name or file.place.namespace in unlisted]
        for file, data in self._with_data(capture, candidates):
            if (file.place.namespace in guarded or b"deletionTimestamp" in data) and any(
                node in data for node in nodes
            ):
                _parse(capture, file, data)

    def _with_data(self, capture: Capture, files: list[_File]) -> Iterator[tuple[_File, bytes]]:
        yield from ((file, file.data) for file in files if file.data is not None)
        missing = {file.path: file for file in files if file.data is None}
        for member in self._members() if missing else ():
            if file := missing.pop(member.name, None):
                try:
                    yield file, _read(member, file.place)
                except InputError as error:
                    capture.damaged(_path_in_tree(file.path, file.place), error, _kinds_lost_with(file.place))
            if not missing:
                return


def _parse_context(capture: Capture, files: list[_File]) -> None:
    for kind in kinds.CONTEXT_KINDS:
        own = [file for file in files if file.place.kind == kind]
        # Another image's tree has no nodes to go by, and is merged with the main one later.
        seen = Snapshot(capture.objects, EPOCH, frozenset())
        for file in own if own and (not seen.nodes or is_called_for(seen, kind)) else ():
            _parse(capture, file, file.data or b"")


def _read(member: Member, place: Place) -> bytes:
    with member.open() as stream:
        return stream.decompressed().whole(limits.OBJECT_BYTES if place.name else limits.FILE_BYTES)


def _head_of_rendered(place: Place, data: bytes) -> bytes:
    """The part of a rendered config above its spec, or b"". oc sorts keys, so its type and metadata stand there."""
    spec = _SPEC.search(data) if place.kind == kinds.MACHINE_CONFIG and place.name.startswith("rendered-") else None
    head = data[: spec.start() + 1] if spec else b""
    in_order = all(b"\n" + key in b"\n" + head for key in (b"apiVersion:", b"kind:", b"metadata:"))
    # With a role label it is a source, whatever its name.
    return head if in_order and b"machineconfiguration.openshift.io/role" not in head else b""


def _parse(capture: Capture, file: _File, data: bytes) -> None:
    place = file.place
    try:
        contents = parse_contents(data)
        if place.insights and place.kind:
            # Insights leaves the type out of several kinds.
            contents.objects = [{**raw, **_type_of(place.kind)} for raw in contents.objects]
        objects = snapshot_objects(contents)
        if not objects and (contents.objects or not contents.lists):
            raise InputError("it is empty, or was replaced by something else")
        # YAML that ends early is often still valid.
        ends_in_mid_line = data.startswith(b"---\n") and not data.endswith(b"\n")
        if ends_in_mid_line or any(map(_lacks_last_part, objects)):
            raise InputError("it is cut short")
    except InputError as error:
        capture.damaged(_path_in_tree(file.path, place), error, _kinds_lost_with(place))
        return
    capture.add(objects)
    if place.kind and _shows_whole_kind(place):
        capture.listed.add(place.kind)


def _type_of(kind: Kind) -> Json:
    return {"apiVersion": kind.api_version, "kind": kind.name}


def _lacks_last_part(raw: Json) -> bool:
    """Whether a Node lacks its status or a pool its spec, which the API server always sends."""
    last_part = {kinds.NODE.name: "status", kinds.POOL.name: "spec"}.get(dig_text(raw, "kind"))
    return last_part is not None and not isinstance(raw.get(last_part), dict)


def _shows_whole_kind(place: Place) -> bool:
    """Whether such a file proves its kind complete: a cluster-scoped one, or a List in the MCO's namespace."""
    if not place.namespace:
        return True
    of_every_namespace = place.kind in (kinds.DISRUPTION_BUDGET, kinds.IMAGE_POLICY, *kinds.CONTEXT_KINDS)
    return place.namespace == MCO_NAMESPACE and not place.name and not of_every_namespace


def _kinds_lost_with(place: Place) -> list[Kind]:
    return [place.kind] if place.kind and place.namespace in ("", MCO_NAMESPACE) else []


def _path_in_tree(path: str, place: Place) -> str:
    return path[len(place.root) :].lstrip("/")
