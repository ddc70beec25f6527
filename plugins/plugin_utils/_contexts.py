"""Finds the contexts of kubeconfigs, and names a host after each."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..module_utils._base.errors import InputError
from ..module_utils._base.redaction import mask_url_password
from ..module_utils._kube.kubeconfig import Section, default_paths, existing_files, read_kubeconfig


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
        named = default_paths(os.environ)
        paths = existing_files(named)
        if not paths:
            raise InputError(f"the kubeconfig {named} does not exist")
        return [os.pathsep.join(paths)]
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
    merged = read_kubeconfig(kubeconfig)
    contexts = []
    for name, entry in merged.contexts.items():
        cluster = entry.text("cluster")
        server = mask_url_password(merged.clusters.get(cluster, Section()).text("server"))
        contexts.append(Context(name, kubeconfig, cluster, server, entry.text("user"), name == merged.current_context))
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
