"""Reads files that stand in no known tree: the output of `oc get`, saved under any name."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..._base.errors import InputError
from ..._kube import kinds
from ..._kube.kinds import MCO_NAMESPACE, Kind
from ..._kube.objects import Json, dig_text
from ..._mco.snapshot import CONTROLLER, view
from .. import limits
from .archives import Member, is_archive
from .capture import Capture, differ, snapshot_kind, snapshot_objects
from .collected import facts_in
from .completeness import CUSTOM_CONFIGS, MCO_CORE
from .documents import Contents, parse_contents
from .logs import read_log

DATA_NAME = re.compile(r"\.(?:ya?ml|json)(?:\.(?:gz|xz|bz2|txt))?\Z", re.IGNORECASE)
_CONTROLLER_LOG = re.compile(rf"(?:controller|{CONTROLLER}[\w-]*)\.log")
_OBJECT_START = re.compile(r'^[ >-]{0,8}(?:apiVersion|kind|items):\s|"(?:apiVersion|kind|items)" ?:', re.MULTILINE)
_KIND_LINE = re.compile(r'^(?:- |  |  - |    )?kind: (\w+)|^(?: {2}| {4}| {12})"kind": "(\w+)"', re.MULTILINE)
_SHORT_NAMES = {"mcp": kinds.POOL, "mc": kinds.MACHINE_CONFIG, "kc": kinds.KUBELET_CONFIG, "co": kinds.CLUSTER_OPERATOR}
_SHORT_NAMES.update(ctrcfg=kinds.RUNTIME_CONFIG, ds=kinds.DAEMON_SET, pdb=kinds.DISRUPTION_BUDGET)
# "machine" is a word of too many file names to stand for a kind.
_NAMED = [kind for kind in kinds.SNAPSHOT_KINDS if kind not in kinds.CONTEXT_KINDS]
_BY_WORD = {word: kind for kind in _NAMED for word in (kind.name.lower(), kind.plural)} | _SHORT_NAMES
_HEAD_BYTES = 64 * 1024


@dataclass
class LooseFiles:
    captures: list[Capture] = field(default_factory=list)
    archives: list[str] = field(default_factory=list)
    parsed_bytes: int = 0


def read_loose(members: Iterable[Member], alone: bool) -> LooseFiles:
    """A capture for each file with objects, or with damage. A file that is `alone` is read whatever it looks like."""
    found = LooseFiles()
    for member in members:
        capture = Capture(member.name)
        try:
            _read(member, capture, found, alone)
        except InputError as error:
            if alone:
                raise
            capture.damaged(member.name, error, capture.listed or _kinds_in_name(member.name))
        if found.parsed_bytes > limits.PARSED_BYTES:
            raise InputError(f"its files of objects exceed {limits.PARSED_BYTES // limits.MIB} MiB")
        if capture.objects or capture.listed or capture.damage or capture.logs:
            found.captures.append(capture)
    return found


def _read(member: Member, capture: Capture, found: LooseFiles, alone: bool) -> None:
    if not alone and _CONTROLLER_LOG.fullmatch(posixpath.basename(member.name)):
        capture.logs[CONTROLLER] = read_log(member, CONTROLLER)
        return
    with member.open() as packed:
        stream = packed.decompressed()
        if is_archive(stream):
            found.archives.append(member.name)
            return
        head = stream.peek(_HEAD_BYTES)
        has_objects = _OBJECT_START.search(_letters(head))
        is_log = member.name.endswith((".log", ".log.gz"))
        if not (alone or DATA_NAME.search(member.name) or (has_objects and not is_log)):
            return
        if not has_objects and (len(head) == _HEAD_BYTES or b"\0\0\0\0" in head):
            raise InputError("it is neither an archive of a known format nor Kubernetes objects in YAML or JSON")
        data = stream.whole(limits.FILE_BYTES)
    found.parsed_bytes += len(data)
    try:
        contents = parse_contents(data)
        objects = snapshot_objects(contents)
        if not contents.objects and not contents.lists:
            raise InputError("it is empty")
    except InputError:
        capture.listed = _kinds_in_text(data) | _kinds_in_name(member.name)
        raise
    capture.collected = facts_in(contents.objects)
    capture.listed = _listed_kinds(contents, objects, member.name)
    for item in map(view, objects):
        first = capture.objects.setdefault(item.ref, item)
        if first is not item and differ(first, item):
            capture.objects.clear()
            raise InputError(f"it shows {item.ref} at different moments; keep one of them")


def _listed_kinds(contents: Contents, objects: list[Json], name: str) -> set[Kind]:
    """The kinds that a file holds whole. `oc get` gives a List for a kind, and a bare object for a name."""
    if not contents.lists and len(objects) < 2:
        return set()
    typed = set(filter(None, (snapshot_kind(api_version, kind) for api_version, kind in contents.lists)))
    if not contents.objects:
        # An empty plain List does not say of what, so the file's name has to.
        return typed if any(kind for api_version, kind in contents.lists) else _kinds_in_name(name)
    present = {kinds.BY_NAME[raw["kind"]] for raw in objects}
    in_mco = {raw["kind"] for raw in objects if dig_text(raw, "metadata", "namespace") == MCO_NAMESPACE}
    listed = {kind for kind in present if not kind.namespaced or kind.name in in_mco} | (typed - present)
    # Whoever asks for the ControllerConfig together with the rest has asked for the whole API group.
    return listed | CUSTOM_CONFIGS if listed >= MCO_CORE else listed


def _letters(data: bytes) -> str:
    """The ASCII characters of a part of a file, which may be damaged or binary. It serves only to look for keys."""
    return data.replace(b"\0", b"").decode("ascii", "ignore")


def _kinds_in_name(path: str) -> set[Kind]:
    words = re.findall(r"[a-z]+", posixpath.basename(path).lower())
    return {_BY_WORD[word] for word in words if word in _BY_WORD}


def _kinds_in_text(data: bytes) -> set[Kind]:
    """The kinds that a damaged file seems to hold."""
    names = {"".join(groups).removesuffix("List") for groups in _KIND_LINE.findall(_letters(data))}
    return {kind for kind in kinds.SNAPSHOT_KINDS if kind.name in names}
