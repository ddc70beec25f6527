"""Manifests from files, folders and inline objects. Whatever yields none is an error, so that it cannot pass."""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from .._base.errors import InputError
from .._base.text import listing
from .._kube.objects import Json, KubeObject, Ref, dig_map
from .._mco.render.manifests import JUDGED, LAST_APPLIED, Manifest, checked
from .manifest_text import load_manifest_text
from .manifest_trees import SUFFIXES, at_path, errors_from, in_text

# The only key of an item that the control node has read for a bastion.
_READ = "unstick.mco/read"
# A key, a JSON value, or the start of a YAML list or document.
_INLINE = re.compile(r":(?:\s|\Z)|\A\s*(?:[\[{]|-\s|---)")
_KINDS = {kind.name.lower(): kind for kind in JUDGED}


def read_manifests(value: object, option: str, delete: bool = False) -> list[Manifest]:
    """The manifests of one item or several. Each is a path, an object or YAML text; a deletion may be `Kind/name`."""
    found: list[Manifest] = []
    for position, item in enumerate(_items(value, option)):
        origin = f"{option}[{position}]"
        documents = _documents(item, origin, delete)
        if not documents:
            raise InputError(f"{origin}: there is no manifest in {item if _is_path(item) else 'it'}")
        found += map(checked, documents)
    return found


def as_item(item: Manifest) -> Json:
    """The manifest as an item of an option, with all that is known of it."""
    return {_READ: json.dumps(item._asdict())}


def read_change(manifests: object, deletions: object) -> list[Manifest]:
    """The manifests of a change. Deletions come first, so that a change can replace an object."""
    return [*read_manifests(deletions, "mco_deletions", delete=True), *read_manifests(manifests, "mco_manifests")]


def read_names(names: Iterable[str], option: str) -> list[Manifest]:
    """Stubs for objects given as `Kind/name`. A bare name is a MachineConfig's."""
    stubs = {name: _stub(name if "/" in name else f"MachineConfig/{name}") for name in names}
    unknown = [name for name, stub in stubs.items() if not stub]
    if unknown:
        raise InputError(f"{option}: write {listing(unknown)} as Kind/name, with one of {', '.join(_KINDS)}")
    return [checked(Manifest(stub, option)) for stub in stubs.values() if stub]


def _items(value: object, option: str) -> list[object]:
    """The option as a list. Its text may hold manifests, a YAML or JSON list of items, or paths between commas."""
    if not isinstance(value, str):
        return list(value) if isinstance(value, (list, tuple)) else [] if value is None else [value]
    if os.path.exists(value):
        return [value]
    if not _INLINE.search(value):
        return [part.strip() for part in re.split(r"[,\n]", value) if part.strip()]
    with errors_from(option):
        documents = load_manifest_text(value)
    if not documents:
        raise InputError(f"{option}: there is no manifest in it")
    return [item for document in documents for item in (document if isinstance(document, list) else [document])]


def _stub(text: str) -> Json | None:
    """The stub of a manifest for `Kind/name`, also as `oc -o name` prints it, or None for any other text."""
    word, _slash, name = text.partition("/")
    word, _dot, group = word.partition(".")
    kind = _KINDS.get(word.lower())
    if not kind or group not in ("", kind.group) or not name or "/" in name or name.endswith(SUFFIXES):
        return None
    return {"apiVersion": kind.api_version, "kind": kind.name, "metadata": {"name": name}}


def _is_path(item: object) -> bool:
    return isinstance(item, str) and "\n" not in item and not item.lstrip().startswith("{")


def _documents(item: object, origin: str, delete: bool) -> list[Manifest]:
    if isinstance(item, dict) and item.keys() == {_READ}:
        return [Manifest(**json.loads(item[_READ]))]
    if not _is_path(item):
        text = item if isinstance(item, str) else json.dumps(item, default=str)
        return [found._replace(line=0) for found in in_text(text, origin, delete)]
    if delete and (stub := _stub(str(item))):
        return [Manifest(stub, origin, delete)]
    try:
        return at_path(Path(str(item)).expanduser(), delete) if str(item).strip() else []
    except OSError as error:
        raise InputError(f"{origin}: cannot read {error.filename or item}: {error.strerror}") from None


def last_applied_in(objects: Iterable[Json | None]) -> dict[Ref, Json]:
    """What `oc apply` recorded on each of these objects, where it did."""
    records = {}
    for item in map(KubeObject, filter(None, objects)):
        with contextlib.suppress(ValueError):
            records[item.ref] = dig_map(json.loads(str(item.annotations.get(LAST_APPLIED))))
    return records
