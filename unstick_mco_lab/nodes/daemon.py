"""What both flavours of the stand-in machine-config-daemon share.

A sync is a generator that yields wherever the real daemon would block, so one thread can step every node.
"""

from __future__ import annotations

import time
import zlib

from ..api import ApiError
from ..kinds import MCO_GROUP
from .changes import unreconcilable
from .disk import FORCE_FILE, OwnerError, WriteError
from .render import Render
from .validation import host_problems

MAX_REASON = 2000


class SyncError(Exception):
    state = "Degraded"


class UnreconcilableError(SyncError):
    state = "Unreconcilable"


class PullError(SyncError):
    """The attempt outlasted the back-off, so the next one follows at once."""


class Daemon:
    """One run of the daemon's process. A subclass supplies start_up, sync_steady and the wording of its release."""

    def __init__(self, machine, env):
        self.machine, self.env = machine, env
        self.host, self.disk, self.faults = machine.host, machine.disk, machine.faults
        self.api, self.cache, self.timing = machine.api, machine.cache, machine.timing
        self.starting = True
        self.updating = False  # while set, SIGTERM is ignored
        self.exited = False
        self.failures = 0  # in a row
        self.syncs = 0  # finished, well or badly
        self.lines = []
        self._sync = None
        self._synced_at = float("-inf")
        self._synced_version = None

    def step(self):
        if isinstance(self._advance(), PullError):
            self._synced_at = float("-inf")
            self._advance()

    def terminate(self):
        """SIGTERM. One that arrives in mid-update is dropped for good."""
        if self.updating:
            self.log("Got SIGTERM, but actively updating")
        else:
            self.exited = True

    def _advance(self):
        """Runs the sync that is due until it blocks or ends. Returns the error that it ended with."""
        if self._sync is None and self._is_due():
            self._synced_version = self.machine.node["metadata"]["resourceVersion"]
            self._sync = self._sync_once()
        if self._sync is None:
            return None
        failure = None
        try:
            next(self._sync)
            return None
        except StopIteration:
            self.failures = 0
        except ApiError as error:
            self.log(f"Error syncing node: {error}", "E")
            self.failures += 1
        except SyncError as error:
            failure = error
        except WriteError as error:
            # The real digits are new at each retry. These change ever more seldom, as its retries do.
            failure = SyncError(error.told(zlib.crc32(f"{id(self)} {self.failures.bit_length()}".encode())))
        except OwnerError as error:
            failure = SyncError(str(error))
        except OSError as error:
            failure = SyncError(error.strerror.lower())
        self.syncs += 1
        self._sync, self.updating, self._synced_at = None, False, time.monotonic()
        if failure:
            self.report(failure)
        return failure

    def report(self, error):
        self.failures += 1
        self._synced_at = time.monotonic()
        self.log(f"Marking {error.state} due to: {error}", "E")
        self.annotate(state=error.state, reason=str(error)[:MAX_REASON])

    def log(self, message, level="I"):
        stamp = time.strftime("%m%d %H:%M:%S", time.gmtime())
        self.lines = [*self.lines[-499:], f"{level}{stamp}.000000    2048 daemon.go:1] {message}\n"]

    def annotation(self, key):
        return self.machine.annotation(key)

    def annotate(self, **values):
        if any(self.annotation(key) != value for key, value in values.items()):
            annotations = {f"{MCO_GROUP}/{key}": value for key, value in values.items()}
            self.api.patch("Node", self.machine.name, {"metadata": {"annotations": annotations}})

    def set_done(self, render):
        self.annotate(state="Done", currentConfig=render.name, reason="")

    def annotated(self, key):
        if not self.annotation(key):
            raise SyncError(f"{MCO_GROUP}/{key} annotation not found on node '{self.machine.name}'")
        return self.fetch(self.annotation(key))

    def fetch(self, name):
        # The two kinds have separate watches, so an annotation can arrive before the render that it names.
        found = self.cache.get("MachineConfig", name) or (_is_name(name) and self.api.get("MachineConfig", name))
        if not found:
            raise SyncError(self.missing(name))
        return Render(found)

    def missing(self, name):
        return f'machineconfig.{MCO_GROUP} "{name}" not found'

    def on_disk(self):
        try:
            return self.disk.current_config()
        except ValueError as error:
            raise SyncError(str(error)) from error

    def disk_wins(self, current):
        on_disk = self.on_disk()
        if on_disk and on_disk.name != current.name:
            self.log(f"Disk currentConfig {on_disk.name} overrides node's currentConfig annotation {current.name}")
            return on_disk
        return current

    def pending_change(self):
        """Steady mode's (old, new), or None. It looks at neither the files nor the force file."""
        desired, current = self.annotated("desiredConfig"), self.annotated("currentConfig")
        old = self.disk_wins(current)
        settled = old.name == current.name == desired.name and self.annotation("state") == "Done"
        return None if settled else (old, desired)

    @property
    def forced(self):
        return self.disk.exists(FORCE_FILE)

    def validate(self, render):
        for problem in host_problems(self.host, render):
            raise SyncError(f"unexpected on-disk state validating against {render.name}: {problem}")
        self.log("Validated on-disk state")

    def begin_update(self, old, new):
        if self.annotation("state") not in ("Degraded", "Unreconcilable"):
            self.annotate(state="Working")
        self.updating = True
        why = unreconcilable(old, new)
        if why:
            raise UnreconcilableError(self.refusal(f"can't reconcile config {old.name} with {new.name}: {why}"))
        self.log(f"Starting update from {old.name} to {new.name}")

    def refusal(self, message):
        return message

    def write_files(self, old, new, all_units=True):
        self.disk.update_files(old, new, all_units, self.faults.keeps_empty_dropins)

    def pull(self, image):
        """Tries for a while, with the new files on the disk. A subclass supplies try_pull and pull_failure."""
        deadline, logged = time.monotonic() + self.timing.pull, None
        while error := self.try_pull(image):
            if error != logged:
                logged = error
                self.log(error, "W")
            if time.monotonic() >= deadline:
                raise PullError(self.pull_failure(image, error))
            yield

    def pull_error(self, image):
        return self.machine.pull_error(image, self.env.get("HTTPS_PROXY"))

    def wait(self, condition, timeout, failure):
        deadline = time.monotonic() + timeout
        while not condition():
            if time.monotonic() > deadline:
                raise SyncError(failure)
            yield

    def wait_for_os(self):
        while self.faults.update_hangs:
            yield

    def reboot(self, render):
        self.log(f"initiating reboot: Node will reboot into config {render.name}")
        self.updating = False
        self.machine.request_reboot()
        while True:
            yield

    def _is_due(self):
        idle = time.monotonic() - self._synced_at
        if self.failures:
            return idle >= self.timing.retry and not self.faults.retries_paused
        return idle >= self.timing.resync or self.machine.node["metadata"]["resourceVersion"] != self._synced_version

    def _sync_once(self):
        if self.starting:
            yield from self.start_up()
            self.starting = False
        else:
            yield from self.sync_steady()


def _is_name(text):
    return text.replace("-", "").replace(".", "").isalnum() and text.isascii()
