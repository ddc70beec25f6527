"""The stand-in controller's work queue, log and life cycle."""

from __future__ import annotations

import collections
import random
import time

from ..api import ApiError
from ..release import Release
from .base import SyncError
from .drain import Drains
from .generators import KubeletConfigs, RuntimeConfigs
from .registries import MIRROR_KINDS, POLICY_KINDS, Registries
from .render import Renderer
from .rollout import Rollout
from .templates import Defaults, Templates

WATCHED = (
    *("MachineConfigPool", "MachineConfig", "KubeletConfig", "ContainerRuntimeConfig", "ControllerConfig"),
    *("Image", "Node", "Pod", "Secret", "OSImageStream", *MIRROR_KINDS, *POLICY_KINDS),
)
DELAY = 0.2  # stands for the five seconds that the real controller waits after an event
LONGEST_BACKOFF = 3.0


class StandInController:
    quiet_period = 0  # it can say when it is busy

    def __init__(self, api, cache):
        self.api, self.cache = api, cache
        self.release = None
        self._events = collections.deque()
        self._log = collections.deque(maxlen=2000)
        self.stop()
        self.reset()
        for kind in WATCHED:
            cache.list(kind)
        cache.handlers.append(lambda *event: self._parts and self._events.append(event))

    def reset(self):
        self.delay = DELAY
        self.frozen = False
        self.starts = 0
        shuffler = random.Random(0)
        self.replay_order = lambda names: shuffler.sample(names, len(names))

    def release_for(self, flavour, version):
        return Release.of(flavour, version)

    def start(self, release):
        self.stop()
        self.release = release
        self.starts += 1
        self._log.clear()
        self.record("I", "start.go", f"Version: {release.controller_version} ({release.controller_hash})")
        parts = [Templates, Registries, KubeletConfigs, RuntimeConfigs, Renderer, Rollout]
        self._parts = [part(self) for part in ([Defaults, *parts, Drains] if release.is_new else parts)]
        for part in self._parts:
            part.start()

    def stop(self):
        self._parts = []
        self._events.clear()
        self._due, self._retries, self._failures = {}, {}, collections.Counter()

    @property
    def busy(self):
        """Retries of what keeps failing do not count."""
        return not self.frozen and bool(self._events or self._due)

    def tick(self):
        """Do what is due. True if there was anything."""
        if self.frozen:
            return False
        self._dispatch()
        now = time.monotonic()
        due = [key for queue in (self._due, self._retries) for key, moment in queue.items() if moment <= now]
        for key in dict.fromkeys(due):
            self._dispatch()
            self._sync(key)
        return bool(due)

    def retry_now(self):
        self._due.update(dict.fromkeys(self._retries, 0))

    def age(self, seconds):
        """Time passing is no event, although the lab rewrites every object to fake it."""
        self._events.clear()
        self._log = collections.deque(((moment - seconds, *rest) for moment, *rest in self._log), self._log.maxlen)

    def enqueue(self, part, name, pace):
        moment = time.monotonic() + pace * self.delay
        self._due[part, name] = min(moment, self._due.get((part, name), moment))

    def record(self, level, source, text):
        self._log.append((time.time(), level, source, text))

    def log(self):
        return "".join(
            f"{level}{time.strftime('%m%d %H:%M:%S', time.gmtime(moment))}.000000       1 {source}:1] {text}\n"
            for moment, level, source, text in self._log.copy()
        )

    def _dispatch(self):
        while self._events:
            event = self._events.popleft()
            for part in self._parts:
                part.notice(*event)

    def _sync(self, key):
        part, name = key
        self._due.pop(key, None)
        self._retries.pop(key, None)
        try:
            part.sync(name)
        except (SyncError, ApiError) as error:
            if isinstance(error, ApiError) and error.status in (404, 409):  # the cache was behind
                self._due[key] = time.monotonic() + 0.02
                return
            part.log(f"Error syncing {part.subject} {name}: {error}")
            self._failures[key] += 1
            self._retries[key] = time.monotonic() + min(0.1 * 2 ** min(self._failures[key], 9), LONGEST_BACKOFF)
        else:
            del self._failures[key]
