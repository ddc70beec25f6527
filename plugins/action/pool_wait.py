from __future__ import annotations

from ..module_utils._kube.objects import Json
from ..module_utils._operations.pool_wait import POOL_WAIT
from ..plugin_utils._manifests import ManifestAction


class ActionModule(ManifestAction):
    operation = POOL_WAIT
    _supports_async = True

    def shorten(self, result: Json) -> None:
        super().shorten(result)
        if "report" not in result:
            result.pop("pools", None)
