"""Copies what a step is about to overwrite, for the journal."""

from __future__ import annotations

from collections.abc import Sequence

from ...._base.text import listing
from ...._hosts import edits
from ...._kube.objects import Json
from ...._mco.daemon.host_state import OTHER, HostState
from .context import NodeContext, before_any_write, held

_MOST_BACKUP_BYTES = 16 * 1024 * 1024


def backup_of(context: NodeContext, state: HostState, paths: Sequence[str]) -> dict[str, Json]:
    for path in paths:
        if state.paths[path].kind == OTHER:
            raise held(f"{path} on {context.node.name} is a folder or a device: move it away by hand")
    if sum(state.paths[path].size for path in paths) > _MOST_BACKUP_BYTES:
        raise held(f"{listing(paths)} on {context.node.name}: too large to back up; move what does not belong away")
    with before_any_write():
        return edits.back_up(context.host, paths)
