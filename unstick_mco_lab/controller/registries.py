"""The Image config's sub-controller. Its failures show in the log and nowhere else."""

from __future__ import annotations

from ..objects import BUILT_IN, dig, labels_of, name_of, owner_reference
from . import ignition, registry_files
from .base import SubController, SyncError, spec_changed

MIRROR_KINDS = {
    "ImageContentSourcePolicy": ("repositoryDigestMirrors", "digest-only"),
    "ImageDigestMirrorSet": ("imageDigestMirrors", "digest-only"),
    "ImageTagMirrorSet": ("imageTagMirrors", "tag-only"),
}
POLICY_KINDS = ("ClusterImagePolicy", "ImagePolicy")


class Registries(SubController):
    subject, source = "image config", "container_runtime_config_controller.go"
    KEY = "openshift-config"

    def start(self):
        self.enqueue(self.KEY, pace=0)

    def notice(self, kind, old, new):
        if kind == "Image" or (kind in (*MIRROR_KINDS, *POLICY_KINDS) and spec_changed(old, new)):
            self.enqueue(self.KEY)

    def sync(self, name):
        image = self.cache.get("Image", "cluster")
        for pool in self.pools if image else ():
            if BUILT_IN not in labels_of(pool):
                continue
            config_name = self.unsuffixed_name(pool, "registries")
            config = ignition.config(self.release.ignition_version, self._files(image))
            if self.write_config(config_name, name_of(pool), config, owner_reference(image, controller=False)):
                self.log(f"Applied ImageConfig cluster on MachineConfigPool {name_of(pool)}")

    def _files(self, image):
        sources = dig(image, "spec", "registrySources", default={})
        try:
            files = registry_files.files(
                sources, list(dict.fromkeys(self._mirrors())), list(self._signed()), self.release
            )
        except ValueError as error:
            raise SyncError(f"could not Create/Update MachineConfig: {error}") from error
        return [ignition.generated_file(self.release, path, text) for path, text in files.items()]

    def _signed(self):
        for policy in (obj for kind in POLICY_KINDS if self.release.is_new for obj in self.cache.list(kind)):
            key = dig(policy, "spec", "policy", "rootOfTrust", "publicKey", "keyData")
            for scope in dig(policy, "spec", "scopes", default=[]):
                yield registry_files.Signed(scope, policy["metadata"].get("namespace"), key)

    def _mirrors(self):
        for kind in MIRROR_KINDS if self.release.is_new else ["ImageContentSourcePolicy"]:
            field, pulls = MIRROR_KINDS[kind]
            for rule in (rule for obj in self.cache.list(kind) for rule in dig(obj, "spec", field, default=[])):
                blocks_source = rule.get("mirrorSourcePolicy") == "NeverContactSource"
                for location in rule.get("mirrors") or []:
                    yield registry_files.Mirror(rule["source"], location, pulls, blocks_source)
