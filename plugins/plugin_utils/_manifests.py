"""The base of the actions that take manifests."""

from __future__ import annotations

from ..module_utils._kube.objects import Json
from ..module_utils._sources.manifest_files import as_item, read_manifests
from ._action import OperationAction
from ._arguments import MANIFEST_OPTIONS


class ManifestAction(OperationAction):
    def _run_there(self, arguments: Json, task_vars: Json) -> Json:
        """The files are on the control node, so a bastion gets their objects."""
        inline: Json = {
            name: [as_item(item) for item in read_manifests(arguments[name], f"mco_{name}", delete=name == "deletions")]
            for name in MANIFEST_OPTIONS
            if name in arguments
        }
        return super()._run_there({**arguments, **inline}, task_vars)
