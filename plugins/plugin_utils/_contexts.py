"""Finds the contexts of kubeconfigs, and names a host after each."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from ..module_utils._model.errors import InputError
from ..module_utils._model.objects import Json, dig_list, dig_text
from ..module_utils._model.redaction import mask_url_password


class Context(NamedTuple):
    name: str
    kubeconfig: str
    cluster: str
    server: str
    user: str
    current: bool


def find_kubeconfigs(patterns: Sequence[str], folder: str) -> list[str]:
    """Each is a path, or for KUBECONFIG several joined into one."""
    if not patterns:
        named = os.environ.get("KUBECONFIG") or "~/.kube/config"
        paths = [os.path.abspath(os.path.expanduser(path)) for path in named.split(os.pathsep) if path]
        if not any(map(os.path.exists, paths)):
            raise InputError(f"the kubeconfig {named} does not exist")
        return [os.pathsep.join(filter(os.path.exists, paths))]
    found: list[str] = []
    for pattern in patterns:
        matches = sorted(
            filter(os.path.isfile, glob.glob(os.path.join(glob.escape(folder), os.path.expanduser(pattern))))
        )
        if not matches:
            raise InputError(f"no kubeconfig matches {pattern}")
        found += map(os.path.normpath, matches)
    return list(dict.fromkeys(found))


def read_contexts(kubeconfig: str) -> list[Context]:
    files = [_load(path) for path in kubeconfig.split(os.pathsep)]
    clusters = _by_name(files, "clusters")
    current = next(filter(None, (dig_text(file, "current-context") for file in files)), "")
    contexts = []
    for name, entry in _by_name(files, "contexts").items():
        cluster = dig_text(entry, "context", "cluster")
        server = mask_url_password(dig_text(clusters.get(cluster), "cluster", "server"))
        contexts.append(Context(name, kubeconfig, cluster, server, dig_text(entry, "context", "user"), name == current))
    return contexts


def hosts_of(contexts: Iterable[Context], name_from: str) -> dict[str, Context]:
    hosts: dict[str, Context] = {}
    for context in contexts:
        if name_from == "file" and not context.current:
            continue
        name = {"context": context.name, "cluster": context.cluster, "file": _file_name(context)}[name_from]
        host = re.sub(r"[^\w./:@-]", "_", name or context.name)
        first = hosts.setdefault(host, context)
        if first != context and not (name_from == "cluster" and first.server == context.server):
            places = " and ".join(f"{item.name!r} in {item.kubeconfig}" for item in (first, context))
            raise InputError(f"the contexts {places} would both be the host {host}: set name_from, or exclude one")
    if not hosts:
        raise InputError("the kubeconfigs have no context to make a host of")
    return hosts


def _file_name(context: Context) -> str:
    path = Path(context.kubeconfig)
    names = (path.stem if path.suffix in (".yml", ".yaml", ".kubeconfig", ".conf") else path.name, *path.parts[-2::-1])
    return next(name for name in names if name not in ("kubeconfig", "config", "auth"))


def _load(path: str) -> Json:
    try:
        content = yaml.safe_load(Path(path).read_bytes()) or {}
    except OSError as error:
        raise InputError(f"cannot read the kubeconfig {path}: {error.strerror}") from None
    except yaml.YAMLError:
        # The parser's message would quote the file, token and all.
        content = None
    if not isinstance(content, dict):
        raise InputError(f"{path} is not a valid kubeconfig")
    return content


def _by_name(files: Sequence[Json], section: str) -> dict[str, Json]:
    """The first file that has a name wins."""
    entries: dict[str, Json] = {}
    for entry in (entry for file in files for entry in dig_list(file, section)):
        if dig_text(entry, "name"):
            entries.setdefault(entry["name"], entry)
    return entries
