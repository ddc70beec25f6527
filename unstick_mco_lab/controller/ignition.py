"""Writing, checking and merging Ignition configs."""

from __future__ import annotations

import base64
import gzip
import re
from urllib.parse import quote, unquote_to_bytes

from ..objects import dig

URL_CHARACTERS = re.compile(r"[A-Za-z0-9%\-_.!~*'();/?:@&=+$,]*")


def file(path, text, mode=0o644, header="data:"):
    return {"path": path, "mode": mode, "overwrite": True, "contents": {"source": f"{header},{quote(text, safe='')}"}}


def generated_file(release, path, text):
    """Sub-controllers encode a file differently from templates, and differently in each flavour."""
    if not release.is_new:
        return file(path, text, header="data:text/plain")
    source = "data:text/plain;charset=utf-8;base64," + base64.b64encode(text.encode()).decode()
    return {**file(path, ""), "contents": {"compression": "", "source": source}}


def config(version, files=(), units=()):
    result = {"ignition": {"version": version}}
    if files:
        result["storage"] = {"files": list(files)}
    if units:
        result["systemd"] = {"units": list(units)}
    return result


def files_of(machine_config):
    """The text of each file in a MachineConfig, by path."""
    return {item["path"]: _text(item) for item in dig(machine_config, "spec", "config", "storage", "files", default=[])}


def _text(item):
    header, _, body = dig(item, "contents", "source", default="").partition(",")
    data = base64.b64decode(body) if header.endswith(";base64") else unquote_to_bytes(body)
    return (gzip.decompress(data) if dig(item, "contents", "compression") else data).decode(errors="replace")


def problem(ignition, release):
    """Why the controller would not parse this config, if it would not."""
    versions = ["2.2", "3.0", "3.1", *(["3.2", "3.3", "3.4", "3.5"] if release.is_new else [])]
    if dig(ignition, "ignition", "version") not in [f"{version}.0" for version in versions]:
        supported = ("," if release.is_new else ", ").join(versions)
        return f"parsing Ignition config failed: unknown version. Supported spec versions: {supported}"
    invalid = "parsing Ignition config spec v3 failed with error: config is not valid\nReport: error at $.storage.files"
    for index, item in enumerate(dig(ignition, "storage", "files", default=[])):
        source = dig(item, "contents", "source", default="")
        if not item.get("path", "").startswith("/"):
            return f"{invalid}.{index}.path, line 1 col 1: path not absolute\n"
        if source.startswith("data:") and not URL_CHARACTERS.fullmatch(source):
            return f"{invalid}.{index}.contents.source, line 1 col 1: invalid data character\n"
    return None


def merge(parent, child):
    """Ignition's rule: maps merge by key, lists by their items' path or name, and the child wins."""
    if isinstance(parent, dict) and isinstance(child, dict):
        return {**parent, **{key: merge(parent.get(key), value) for key, value in child.items()}}
    if isinstance(parent, list) and isinstance(child, list):
        merged = {_identity(item): item for item in parent}
        for item in child:
            merged[_identity(item)] = merge(merged.get(_identity(item)), item)
        return list(merged.values())
    return parent if child is None else child


def _identity(item):
    return item.get("path") or item.get("name") or repr(item) if isinstance(item, dict) else item
