"""The manifests in a file or folder, as people keep them in Git."""

from __future__ import annotations

import contextlib
import gzip
import os
import zlib
from collections.abc import Iterator
from pathlib import Path

from .._base.errors import InputError
from .._kube import kinds
from .._kube.objects import Json, Ref, dig_list, dig_map, dig_text
from .._mco.render.manifests import Manifest, Writing
from . import limits
from .dumps.documents import decode
from .manifest_builders import ORIGIN, Built, NotBuilt, butane, kustomize
from .manifest_text import line_naming, load_manifest_text, numbered_documents, objects_of
from .manifest_wrappers import may_hide_a_change, unopened, unwrapped

SUFFIXES = (".yaml", ".yml", ".json", ".bu", ".butane")
_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_CHART = "Chart.yaml"
_LISTING_ONLY = {"apiVersion", "kind", "metadata", "namespace", "resources"}


@contextlib.contextmanager
def errors_from(origin: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None


def in_text(text: str, origin: str, delete: bool, via: str = "") -> list[Manifest]:
    """The manifests of a text, unwrapped, each with its line."""
    with errors_from(origin):
        objects = [(line, document, raw) for line, document in numbered_documents(text) for raw in objects_of(document)]
    return [
        item if item.raw is document else item._replace(line=line_naming(text, item.ref.name, line))
        for line, document, raw in objects
        for item in unwrapped(Manifest(raw, origin, delete, line, via))
    ]


def at_path(path: Path, delete: bool) -> list[Manifest]:
    """In the order of `oc apply -R -f`. A kustomization or a chart stands for its whole folder."""
    sources = list(_sources(path))
    kustomizations = [source for source in sources if source.name in _KUSTOMIZATIONS]
    tops = _outermost(kustomizations)
    found: list[Manifest] = []
    for source in sources:
        if source.name == _CHART:
            found.append(_chart(source.parent, delete))
        elif source not in kustomizations:
            found += in_text(_text_of(source), str(source), delete)
        elif source in tops:
            found += _kustomized(source, delete)
    _refuse_rivals(found)
    if not any(map(_is_butane, found)):
        return found
    names = {item.ref.name for item in found if item.kind == kinds.MACHINE_CONFIG}
    # The other files without a type are the contents that the Butane sources take in.
    typed = [item for item in found if _is_butane(item) or item.raw.keys() & {"apiVersion", "kind"}]
    return [result for item in typed for result in (_from_butane(item, names) if _is_butane(item) else [item])]


def _outermost(kustomizations: list[Path]) -> list[Path]:
    """Those that are no part of another. Those in a circle count too, so that their build reports it."""
    parts = {source.parent.resolve(): _parts_of(source) for source in kustomizations}

    def within(folder: Path) -> set[Path]:
        found, waiting = set(), list(parts[folder])
        while waiting:
            if (part := waiting.pop()) not in found:
                found.add(part)
                waiting += parts.get(part, ())
        return found

    reach = {folder: within(folder) for folder in parts}
    inner = {part for folder in parts for part in reach[folder] if folder not in reach.get(part, ())}
    return [source for source in kustomizations if source.parent.resolve() not in inner]


def _sources(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif marker := next((path / name for name in (*_KUSTOMIZATIONS, _CHART) if (path / name).is_file()), None):
        yield marker
    else:
        yield from _below(path)


def _below(folder: Path) -> Iterator[Path]:
    for child in sorted(child for child in folder.iterdir() if not child.name.startswith(".")):
        if child.is_dir():
            yield from (
                () if child.is_symlink() and folder.resolve().is_relative_to(child.resolve()) else _sources(child)
            )
        elif child.suffix.lower() in SUFFIXES:
            yield child


def _text_of(path: Path) -> str:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file, errors_from(str(path)):
        try:
            data = file.read(limits.FILE_BYTES + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError("it is not a whole gzip file") from None
        if len(data) > limits.FILE_BYTES:
            raise InputError(f"it is larger than {limits.FILE_BYTES // limits.MIB} MiB")
        return decode(data)


def _settings_of(path: Path) -> Json:
    text = _text_of(path)
    with errors_from(str(path)):
        return dig_map(next(iter(load_manifest_text(text)), None))


def _parts_of(kustomization: Path) -> list[Path]:
    settings = _settings_of(kustomization)
    names = (name for key in ("resources", "bases", "components") for name in dig_list(settings, key))
    return [(kustomization.parent / str(name)).resolve() for name in names]


def _standing_for(kind: str, folder: Path, delete: bool) -> Manifest:
    return Manifest({"kind": kind, "metadata": {"name": folder.resolve().name}}, str(folder), delete)


def _chart(folder: Path, delete: bool) -> Manifest:
    item = _standing_for("HelmChart", folder, delete)
    files = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".md"]
    has_others = dig_list(_settings_of(folder / _CHART), "dependencies") or (folder / "charts").exists()
    if has_others or any(may_hide_a_change(path.read_text("utf-8", "replace")) for path in files):
        return unopened(item, "a chart needs its values; give the output of `helm template` instead")
    return item._replace(left_out="its files name no kind that changes the nodes")


def _kustomized(kustomization: Path, delete: bool) -> list[Manifest]:
    folder, settings = kustomization.parent, _settings_of(kustomization)
    item = _standing_for("Kustomization", folder, delete)
    if settings.get("kind") == "Component":
        return [unopened(item, "a component is built only as part of an overlay; give that overlay instead")]
    try:
        built = kustomize(folder)
    except NotBuilt as why:
        parts = _parts_of(kustomization)
        # One that only lists its own files needs no program.
        if settings.keys() <= _LISTING_ONLY and all(
            part.exists() and folder.resolve() in part.parents for part in parts
        ):
            listed = dig_list(settings, "resources")
            return [found for name in listed for found in at_path(folder / str(name), delete)]
        return [unopened(item, str(why))]
    with errors_from(f"the output of {built.program} for {folder}"):
        objects = [raw for document in load_manifest_text(built.text) for raw in objects_of(document)]
    return [found for raw in objects for found in _traced(Manifest(raw, str(folder), delete), built)]


def _traced(item: Manifest, built: Built) -> list[Manifest]:
    """The built object, unwrapped, and placed in the file that it started from."""
    annotations = dig_map(item.raw, "metadata", "annotations")
    stated = dig_map(next(iter(load_manifest_text(str(annotations.pop(ORIGIN, "")))), None))
    parts = unwrapped(item._replace(via=f"{item.origin}, built by {built.program}"))
    source = Path(os.path.normpath(Path(built.base, dig_text(stated, "path"))))
    if "repo" in stated or not source.is_file() or not any(part.watched or part.left_out for part in parts):
        return parts
    name, text = str(source) if os.path.isabs(item.origin) else os.path.relpath(source), _text_of(source)
    return [part._replace(origin=name, line=line_naming(text, part.ref.name)) for part in parts]


def _refuse_rivals(items: list[Manifest]) -> None:
    """Overlays and policies have no order. Applied in turn, the last would hide a fault in the others."""
    seen: dict[Ref, Manifest] = {}
    for item in items:
        if item.watched and item.via and item.writing in (Writing.APPLY, Writing.REPLACE) and not item.delete:
            other = seen.setdefault(item.ref, item)
            if (other.via, other.origin) != (item.via, item.origin) and other.raw != item.raw:
                raise InputError(
                    f"{other.via} and {item.via} differ on {item.ref}; give only the overlay or policies of this "
                    "cluster"
                )


def _is_butane(item: Manifest) -> bool:
    return "kind" not in item.raw and "variant" in item.raw and "version" in item.raw


def _from_butane(source: Manifest, committed: set[str]) -> list[Manifest]:
    item = source._replace(raw={"kind": "Butane", "metadata": {"name": source.ref.name or Path(source.origin).name}})
    if source.raw["variant"] not in ("openshift", "rhcos"):
        return [item._replace(left_out="its variant yields no MachineConfig")]
    if source.ref.name in committed:
        return [item._replace(left_out="its committed output is judged in its place")]
    try:
        built = butane(Path(source.origin))
    except NotBuilt as why:
        return [unopened(item, str(why))]
    made = in_text(built.text, source.origin, source.delete, built.program)
    return [found._replace(line=source.line) for found in made] or [unopened(item, "butane printed nothing for it")]
