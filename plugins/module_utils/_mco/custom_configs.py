"""A KubeletConfig or ContainerRuntimeConfig: an object that the controller turns into MachineConfigs."""

from __future__ import annotations

from .._kube.kinds import KUBELET_CONFIG, RUNTIME_CONFIG
from .._kube.objects import Condition, Json, KubeObject
from .._kube.selectors import selects
from .machine_configs import KUBELET, RUNTIME

POOL_SELECTOR = "machineConfigPoolSelector"
KIND_OF_SUBJECT = {KUBELET: KUBELET_CONFIG, RUNTIME: RUNTIME_CONFIG}


class CustomConfig(KubeObject):
    @property
    def subject(self) -> str:
        """The word that its generated configs have in their names."""
        return KUBELET if self.ref.kind == KUBELET_CONFIG.name else RUNTIME

    @property
    def selector(self) -> object:
        return self.spec.get(POOL_SELECTOR)

    @property
    def settings(self) -> Json:
        """The spec without its selector."""
        return {key: value for key, value in self.spec.items() if key != POOL_SELECTOR and value is not None}

    @property
    def outcome(self) -> Condition | None:
        """The last condition, the only one that counts. Success and Failure tell by type, and Accepted by status."""
        return self.conditions[-1] if self.conditions else None

    @property
    def failed(self) -> bool:
        return self.outcome is not None and (self.outcome.type == "Failure" or self._accepted == "False")

    @property
    def over_limit(self) -> bool:
        """Whether it fails only because its pool has used up the ten names for generated configs."""
        return self.failed and "max number of supported" in self.conditions[-1].message

    @property
    def succeeded(self) -> bool:
        return self.outcome is not None and (self.outcome.type == "Success" or self._accepted == "True")

    @property
    def _accepted(self) -> str:
        return self.outcome.status if self.outcome and self.outcome.type == "Accepted" else ""

    def selects(self, pool: KubeObject) -> bool:
        return selects(self.selector, pool.labels)
