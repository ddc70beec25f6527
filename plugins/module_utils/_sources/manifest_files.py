"""Manifests from files, folders and inline objects. Whatever yields none is an error, so that it cannot pass."""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .._model.errors import InputError
from .._model.manifests import JUDGED, LAST_APPLIED, Manifest, manifest
from .._model.objects import Json, KubeObject, Ref, dig_list, dig_map
from .._model.text import listing
from . import limits
from .documents import parse_documents

_SUFFIXES = (".yaml", ".yml", ".json")
_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml")
_KINDS = {kind.name.lower(): kind for kind in JUDGED}


def read_manifests(value: object, option: str, delete: bool = False) -> list[Manifest]:
    """One item or several. Each is a path, an object, or YAML text. A deletion may also be `Kind/name`."""
    found = []
    for position, item in enumerate(_items(value)):
        origin = f"{option}[{position}]"
        documents = list(_documents(item, origin, delete))
        if not documents:
            raise InputError(f"{origin}: there is no manifest in {item if _is_path(item) else 'it'}")
        found += [manifest(raw, source, delete) for source, raw in documents]
    return found


def read_change(manifests: object, deletions: object) -> list[Manifest]:
    """Deletions come first, so that a change can replace an object."""
    return [*read_manifests(deletions, "mco_deletions", delete=True), *read_manifests(manifests, "mco_manifests")]


def read_names(names: Iterable[str], option: str) -> list[Manifest]:
    """Stubs for objects given as `Kind/name`. A bare name is a MachineConfig's."""
    stubs = {name: _stub(name if "/" in name else f"MachineConfig/{name}") for name in names}
    unknown = [name for name, stub in stubs.items() if not stub]
    if unknown:
        raise InputError(f"{option}: write {listing(unknown)} as Kind/name, with one of {', '.join(_KINDS)}")
    return [manifest(stub, option) for stub in stubs.values()]


def _items(value: object) -> list[object]:
    if isinstance(value, str) and not re.search(r":\s|^\s*\{", value) and not os.path.exists(value):
        return [part.strip() for part in re.split(r"[,\n]", value) if part.strip()]
    return list(value) if isinstance(value, (list, tuple)) else [] if value is None else [value]


def _stub(text: str) -> Json | None:
    """The stub of a manifest for `Kind/name`, or None for any other text."""
    word, _slash, name = text.partition("/")
    kind = _KINDS.get(word.lower())
    if not kind or not name or "/" in name or name.endswith(_SUFFIXES):
        return None
    return {"apiVersion": kind.api_version, "kind": kind.name, "metadata": {"name": name}}


def _is_path(item: object) -> bool:
    return isinstance(item, str) and "\n" not in item and not item.lstrip().startswith("{")


def _documents(item: object, origin: str, delete: bool) -> Iterator[tuple[str, Json]]:
    if not _is_path(item):
        text = item if isinstance(item, str) else json.dumps(item, default=str)
        yield from ((origin, raw) for raw in parse_documents(text.encode(), origin))
    elif delete and (stub := _stub(str(item))):
        yield origin, stub
    elif str(item).strip():
        try:
            for path in _files(Path(str(item)).expanduser()):
                with path.open("rb") as file:
                    data = file.read(limits.FILE_BYTES + 1)
                yield from ((str(path), raw) for raw in parse_documents(data, str(path)))
        except OSError as error:
            raise InputError(f"{origin}: cannot read {error.filename or item}: {error.strerror}") from None


def _files(path: Path) -> list[Path]:
    """In the order of `oc apply -R -f`, less hidden files."""
    if not path.is_dir():
        return [path]
    found: list[Path] = []
    for child in sorted(child for child in path.iterdir() if not child.name.startswith(".")):
        if child.is_dir():
            found += [] if child.is_symlink() and path.resolve().is_relative_to(child.resolve()) else _files(child)
        elif child.suffix.lower() in _SUFFIXES:
            found.append(child)
    return [file for file in found if not _is_plain_kustomization(file)]


def _is_plain_kustomization(path: Path) -> bool:
    """One that only lists its own folder's files changes nothing in them. Any other has to be built first."""
    if path.name not in _KUSTOMIZATIONS:
        return False
    documents = parse_documents(path.read_bytes(), str(path))
    others = sorted(
        {key for raw in documents for key in raw} - {"apiVersion", "kind", "metadata", "namespace", "resources"}
    )
    resources = [str(name) for raw in documents for name in dig_list(raw, "resources")]
    others += [
        f"the outside resource {name}" for name in resources if ".." in name or not (path.parent / name).exists()
    ]
    if others:
        raise InputError(f"{path} has {listing(others)}; give the output of `oc kustomize {path.parent}` instead")
    return True


def last_applied_in(objects: Iterable[Json | None]) -> dict[Ref, Json]:
    """What `oc apply` recorded on each of these objects, where it did."""
    records = {}
    for item in map(KubeObject, filter(None, objects)):
        with contextlib.suppress(ValueError):
            records[item.ref] = dig_map(json.loads(str(item.annotations.get(LAST_APPLIED))))
    return records
