"""Manifests from files, folders and inline objects. Whatever yields none is an error, so that it cannot pass."""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .._base.errors import InputError
from .._base.text import listing
from .._kube.objects import Json, KubeObject, Ref, dig_list, dig_map
from .._mco.render.manifests import JUDGED, LAST_APPLIED, Manifest, manifest
from . import limits
from .dumps.documents import decode
from .manifest_text import load_manifest_text, objects_of

_SUFFIXES = (".yaml", ".yml", ".json")
_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml")
# A key, a JSON value, or the start of a YAML list or document.
_INLINE = re.compile(r":(?:\s|\Z)|\A\s*(?:[\[{]|-\s|---)")
_KINDS = {kind.name.lower(): kind for kind in JUDGED}


def read_manifests(value: object, option: str, delete: bool = False) -> list[Manifest]:
    """The manifests of one item or several. Each is a path, an object or YAML text; a deletion may be `Kind/name`."""
    found = []
    for position, item in enumerate(_items(value, option)):
        origin = f"{option}[{position}]"
        documents = list(_documents(item, origin, delete))
        if not documents:
            raise InputError(f"{origin}: there is no manifest in {item if _is_path(item) else 'it'}")
        found += [manifest(raw, source, delete) for source, raw in documents]
    return found


def read_change(manifests: object, deletions: object) -> list[Manifest]:
    """The manifests of a change. Deletions come first, so that a change can replace an object."""
    return [*read_manifests(deletions, "mco_deletions", delete=True), *read_manifests(manifests, "mco_manifests")]


def read_names(names: Iterable[str], option: str) -> list[Manifest]:
    """Stubs for objects given as `Kind/name`. A bare name is a MachineConfig's."""
    stubs = {name: _stub(name if "/" in name else f"MachineConfig/{name}") for name in names}
    unknown = [name for name, stub in stubs.items() if not stub]
    if unknown:
        raise InputError(f"{option}: write {listing(unknown)} as Kind/name, with one of {', '.join(_KINDS)}")
    return [manifest(stub, option) for stub in stubs.values()]


def _items(value: object, option: str) -> list[object]:
    """The option as a list. Its text may hold manifests, a YAML or JSON list of items, or paths between commas."""
    if not isinstance(value, str):
        return list(value) if isinstance(value, (list, tuple)) else [] if value is None else [value]
    if os.path.exists(value):
        return [value]
    if not _INLINE.search(value):
        return [part.strip() for part in re.split(r"[,\n]", value) if part.strip()]
    with _errors_from(option):
        documents = load_manifest_text(value)
    if not documents:
        raise InputError(f"{option}: there is no manifest in it")
    return [item for document in documents for item in (document if isinstance(document, list) else [document])]


@contextlib.contextmanager
def _errors_from(origin: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None


def _objects_in_text(text: str) -> list[Json]:
    return [raw for document in load_manifest_text(text) for raw in objects_of(document)]


def _objects_in_file(path: Path) -> list[Json]:
    with path.open("rb") as file, _errors_from(str(path)):
        data = file.read(limits.FILE_BYTES + 1)
        if len(data) > limits.FILE_BYTES:
            raise InputError(f"it is larger than {limits.FILE_BYTES // limits.MIB} MiB")
        return _objects_in_text(decode(data))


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
        with _errors_from(origin):
            objects = _objects_in_text(text)
        yield from ((origin, raw) for raw in objects)
    elif delete and (stub := _stub(str(item))):
        yield origin, stub
    elif str(item).strip():
        try:
            for path in _files(Path(str(item)).expanduser()):
                yield from ((str(path), raw) for raw in _objects_in_file(path))
        except OSError as error:
            raise InputError(f"{origin}: cannot read {error.filename or item}: {error.strerror}") from None


def _files(path: Path) -> list[Path]:
    """The manifest files at a path, in the order of `oc apply -R -f`, less hidden files."""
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
    """Whether it is a kustomization that only lists its own folder's files.

    Any other raises: it must be built first.
    """
    if path.name not in _KUSTOMIZATIONS:
        return False
    documents = _objects_in_file(path)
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
