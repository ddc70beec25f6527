"""The sub-controllers that turn KubeletConfigs and ContainerRuntimeConfigs into MachineConfigs."""

from __future__ import annotations

from ..kinds import MCO_GROUP
from ..objects import (
    annotation,
    conditions_of,
    dig,
    finalizers_of,
    generated_by,
    guarded,
    name_of,
    owner_reference,
    selects,
    timestamp,
)
from . import ignition, kubelet_files, runtime_files
from .base import SubController, SyncError, spec_changed

SUFFIX = "mc-name-suffix"
HIGHEST_SUFFIX = 9


def succeeded(config):
    return [item["type"] for item in conditions_of(config)[-1:]] == ["Success"]


def observed(config):
    return dig(config, "status", "observedGeneration", default=0) >= config["metadata"]["generation"]


def selects_pool(config, pool):
    return selects(dig(config, "spec", "machineConfigPoolSelector"), pool)


class Generator(SubController):
    kind = what = limit_error = ""
    translator = None  # the module that has problem() and files()

    def start(self):
        # One after another and in no fixed order, slowly enough for a pool to be rendered in between.
        names = self.controller.replay_order([name_of(config) for config in self.cache.list(self.kind)])
        for position, name in enumerate(names):
            self.enqueue(name, pace=2 * position)

    def notice(self, kind, old, new):
        if kind != self.kind:
            return
        if new is None:
            self._delete_first_finalized(old)
        elif old is None or spec_changed(old, new) or "deletionTimestamp" in new["metadata"]:
            self.enqueue(name_of(new))

    def sync(self, name):
        config = self.cache.get(self.kind, name)
        if not config:
            return
        if "deletionTimestamp" in config["metadata"]:
            if self._delete_first_finalized(config):
                self.api.patch(self.kind, name, guarded(config, finalizers=finalizers_of(config)[1:]))
            return
        if problem := self.translator.problem(config["spec"], self.release):
            self._report(name, f"Error: {problem}")
            self.log(f"Error syncing {self.subject} {name}: {problem}")
            return
        try:
            self._generate(config)
        except SyncError as error:
            self._report(name, str(error))
            raise

    def _generate(self, config):
        name = name_of(config)
        pools = [pool for pool in self.pools if selects_pool(config, pool)]
        if not pools:
            raise SyncError(f"Error: could not find any MachineConfigPool set for {self._in_no_pool_error(name)}")
        for pool in pools:
            config_name = self._config_name(self.cache.get(self.kind, name) or config, pool)
            current = generated_by(self.cache.get("MachineConfig", config_name)) == self.release.controller_hash
            if current and observed(config) and succeeded(config):
                if self.release.is_new and self.kind == "ContainerRuntimeConfig":
                    continue
                return  # the remaining pools are skipped too
            self._apply(config, pool, config_name)
        if self.release.is_new:
            self.delete_outdated("99", f"generated-{self.what}")
        self._report(name)

    def _apply(self, config, pool, config_name):
        name = name_of(config)
        if self.release.is_new and annotation(config, SUFFIX, None) is None:
            # Recording the suffix costs the object all its other annotations.
            annotations = dict.fromkeys(dig(config, "metadata", "annotations", default={}))
            annotations[f"{MCO_GROUP}/{SUFFIX}"] = _suffix(config_name)
            self.api.patch(self.kind, name, {"metadata": {"annotations": annotations}})
        texts = self.translator.files(config["spec"], self.release)
        files = [ignition.generated_file(self.release, path, text) for path, text in texts.items()]
        content = ignition.config(self.release.ignition_version, files)
        self.write_config(config_name, name_of(pool), content, owner_reference(config))
        finalizers = finalizers_of(self.cache.get(self.kind, name))
        kept = finalizers if all(self.what in finalizer for finalizer in finalizers) else []
        if config_name not in kept:
            self.api.patch(self.kind, name, {"metadata": {"finalizers": [*kept, config_name]}})
        self.log(f"Applied {self.kind} {name} on MachineConfigPool {name_of(pool)}")

    def _config_name(self, config, pool):
        siblings = [other for other in self.cache.list(self.kind) if selects_pool(other, pool)]
        suffix = annotation(config, SUFFIX, None)
        if not self.release.is_new or suffix == "" or (suffix is None and len(siblings) == 1):
            return self.unsuffixed_name(pool, self.what)
        stem = f"99-{name_of(pool)}-generated-{self.what}"
        if suffix:
            return f"{stem}-{suffix}"
        created = config["metadata"]["creationTimestamp"]
        written = [
            name for name in finalizers_of(config) if name.startswith(stem) and self.cache.get("MachineConfig", name)
        ]
        if written and any(other["metadata"]["creationTimestamp"] > created for other in siblings):
            return max(written)
        highest = max(int(annotation(other, SUFFIX) or 0) for other in [config, *siblings])
        if highest >= HIGHEST_SUFFIX:
            raise SyncError(self.limit_error)
        return f"{stem}-{highest + 1}"

    def _delete_first_finalized(self, config):
        """By name alone: the MachineConfig may belong to another object by now."""
        for name in finalizers_of(config)[:1]:
            if self.cache.get("MachineConfig", name):
                self.api.delete("MachineConfig", name)
        return bool(finalizers_of(config))

    def _report(self, name, failure=None):
        config = self.cache.get(self.kind, name)
        if not config:
            return
        outcome = {"type": "Failure", "status": "False"} if failure else {"type": "Success", "status": "True"}
        outcome.update(message=failure or "Success", lastTransitionTime=timestamp())
        conditions = conditions_of(config)
        if self.kind == "KubeletConfig" and not self.release.is_new:
            status = {"conditions": [*conditions, outcome]}
        elif conditions and conditions[-1]["message"] == outcome["message"]:
            status = {"observedGeneration": config["metadata"]["generation"]}
        else:
            status = {"observedGeneration": config["metadata"]["generation"], "conditions": [*conditions, outcome][-3:]}
        self.api.patch_status(self.kind, name, status)

    def _in_no_pool_error(self, name):
        return self.kind if self.kind == "KubeletConfig" else f"{self.kind} {name}"


class KubeletConfigs(Generator):
    subject, source = "kubeletconfig", "kubelet_config_controller.go"
    kind, what, translator = "KubeletConfig", "kubelet", kubelet_files
    limit_error = (
        "could not get kubelet config key: max number of supported kubelet config (10) has been reached. "
        "Please delete old kubelet configs before retrying"
    )


class RuntimeConfigs(Generator):
    subject, source = "containerruntimeconfig", "container_runtime_config_controller.go"
    kind, what, translator = "ContainerRuntimeConfig", "containerruntime", runtime_files
    limit_error = (
        "could not get ctrcfg key: max number of supported ctrcfgs (10) has been reached. "
        "Please delete old ctrcfgs before retrying"
    )


def _suffix(config_name):
    last = config_name.rpartition("-")[2]
    return last if last.isdigit() else ""
