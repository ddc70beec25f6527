"""The two parts of kube-controller-manager that the lab needs."""

from __future__ import annotations

import math

from .objects import dig, finalizers_of, guarded, is_true, labels_of, matches, name_of, owners_of, write_status

OWNER_KINDS = ("KubeletConfig", "ContainerRuntimeConfig", "MachineConfigPool", "ControllerConfig", "Image")


class GarbageCollector:
    """Collects MachineConfigs only."""

    def __init__(self, api, cache):
        self.api, self.cache = api, cache
        self.enabled = True

    def sync(self):
        if not self.enabled:
            return
        for owner in (obj for kind in OWNER_KINDS for obj in self.cache.list(kind)):
            if "deletionTimestamp" in owner["metadata"]:
                self._propagate(owner)
        for config in self.cache.list("MachineConfig"):
            if owners_of(config) and not any(map(self._exists, owners_of(config))):
                version = config["metadata"]["resourceVersion"]
                self.api.delete("MachineConfig", name_of(config), preconditions={"resourceVersion": version})

    def _exists(self, reference):
        if reference["kind"] not in OWNER_KINDS:
            return True
        readers = (self.cache, self.api)
        return any(
            dig(r.get(reference["kind"], reference["name"]), "metadata", "uid") == reference["uid"] for r in readers
        )

    def _propagate(self, owner):
        policies = {"orphan", "foregroundDeletion"} & set(finalizers_of(owner))
        if not policies:
            return
        for config in self.cache.list("MachineConfig"):
            others = [reference for reference in owners_of(config) if reference["uid"] != owner["metadata"]["uid"]]
            if others != owners_of(config) and ("orphan" in policies or others):
                self.api.patch("MachineConfig", name_of(config), guarded(config, ownerReferences=others))
            elif others != owners_of(config):
                self.api.delete("MachineConfig", name_of(config))
        remaining = [finalizer for finalizer in finalizers_of(owner) if finalizer not in policies]
        self.api.patch(owner["kind"], name_of(owner), guarded(owner, finalizers=remaining))


def sync_disruption_budgets(api, cache):
    """The API server allows or refuses an eviction by this status."""
    for budget in cache.list("PodDisruptionBudget"):
        spec, pods = budget["spec"], cache.list("Pod", budget["metadata"]["namespace"])
        covered = [pod for pod in pods if matches(spec.get("selector"), labels_of(pod))]
        healthy = sum(is_true(pod, "Ready") and "deletionTimestamp" not in pod["metadata"] for pod in covered)
        if "maxUnavailable" in spec:
            wanted = max(0, len(covered) - _count(spec["maxUnavailable"], len(covered)))
        else:
            wanted = _count(spec.get("minAvailable", 0), len(covered))
        write_status(
            api,
            budget,
            observedGeneration=budget["metadata"]["generation"],
            expectedPods=len(covered),
            currentHealthy=healthy,
            desiredHealthy=wanted,
            disruptionsAllowed=max(0, healthy - wanted),
        )


def _count(amount, total):
    return math.ceil(int(amount.rstrip("%")) * total / 100) if isinstance(amount, str) else amount
