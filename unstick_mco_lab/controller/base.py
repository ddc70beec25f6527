"""What the sub-controllers share."""

from __future__ import annotations

from ..cluster import CONTROLLER
from ..objects import GENERATED_BY, ROLE, dig, generated_by, name_of, new


class SyncError(Exception):
    """A failed sync, which is logged and tried again."""


class SubController:
    subject = ""  # how the log names what it syncs
    source = ""  # the file that the log names
    pace = 1 / 3  # how long after an event it syncs, in units of the controller's delay

    def __init__(self, controller):
        self.controller = controller
        self.api, self.cache, self.release = controller.api, controller.cache, controller.release

    def start(self):
        """Queue what a starting controller syncs."""
        raise NotImplementedError

    def notice(self, kind, old, new):
        """Queue what this event calls for. `old` is None for a creation, and `new` for a deletion."""
        raise NotImplementedError

    def sync(self, name):
        raise NotImplementedError

    def enqueue(self, name, pace=None):
        self.controller.enqueue(self, name, self.pace if pace is None else pace)

    def log(self, text, level="I"):
        self.controller.record(level, self.source, text)

    @property
    def pools(self):
        return self.cache.list("MachineConfigPool")

    @property
    def controller_config(self):
        return self.cache.get("ControllerConfig", CONTROLLER)

    @property
    def streams(self):
        """Only a cluster with the feature has this object."""
        return self.cache.get("OSImageStream", "cluster")

    def write_config(self, name, role, config, owner=None, stamped=True, **spec):
        """Create or overwrite a generated MachineConfig, whoever owns it now."""
        blank = {"fips": False, "kernelArguments": None, "kernelType": "", "osImageURL": ""}
        blank.update({"baseOSExtensionsContainerImage": ""} if self.release.is_new else {"extensions": None})
        old = self.cache.get("MachineConfig", name)
        base = old or new("MachineConfig", name, labels={ROLE: role}, spec=blank)
        metadata = dict(base["metadata"])
        if stamped:
            metadata["annotations"] = {GENERATED_BY: self.release.controller_hash}
        if owner:
            metadata["ownerReferences"] = [owner]
        wanted = {**base, "metadata": metadata, "spec": {**base["spec"], "config": config, **spec}}
        if wanted != old:
            (self.api.update if old else self.api.create)(wanted)
        return wanted != old

    def unsuffixed_name(self, pool, what):
        """The name of a pool's first generated config. From 4.6, one that has the old name is renamed on the way."""
        name, old_name = f"99-{name_of(pool)}-generated-{what}", f"99-{name_of(pool)}-{pool['metadata']['uid']}-{what}"
        if self.release.names_hold_pool_uid:
            return old_name
        old = self.cache.get("MachineConfig", old_name)
        if old and not self.cache.get("MachineConfig", name):
            self.write_config(name, name_of(pool), old["spec"]["config"], stamped=False)
            self.api.delete("MachineConfig", old_name)
        return name

    def delete_outdated(self, prefix, infix):
        """Every such config with another controller's hash goes, even one whose owner has yet to be synced."""
        for config in self.cache.list("MachineConfig"):
            name = name_of(config)
            if name.startswith(prefix) and infix in name and generated_by(config) != self.release.controller_hash:
                self.api.delete("MachineConfig", name)


def spec_changed(old, new):
    return dig(old, "spec") != dig(new, "spec")
