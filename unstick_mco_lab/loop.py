"""The one thread in which every stand-in runs."""

from __future__ import annotations

import threading
import time
import traceback

from .api import ApiError

SHORTEST_TURN = 0.03  # lets a burst of changes be handled at once
ACTIVE_WAIT, IDLE_WAIT, IDLE_AFTER = 0.05, 0.25, 2.0
RESYNC = 2.0


class Loop:
    def __init__(self, cache):
        self.lock = threading.RLock()  # hold it to keep every stand-in still
        self.tickers = []  # called at every turn
        self.syncers = []  # called when an object has changed
        self.changed_at = time.monotonic()
        self._cache = cache
        self._synced = (None, 0.0)
        self._error = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="lab", daemon=True)
        self._thread.start()

    def turn(self, resync=False):
        with self.lock:
            version, now = self._cache.version, time.monotonic()
            if version != self._synced[0]:
                self.changed_at = now
            steps = list(self.tickers)
            if resync or version != self._synced[0] or now - self._synced[1] > RESYNC:
                self._synced = (version, now)
                steps += self.syncers
            for step in steps:
                self._call(step)

    @property
    def synced(self):
        return self._cache.version == self._synced[0]

    def check(self):
        """A stand-in's own bug must fail the test, not pass for a stuck cluster."""
        error, self._error = self._error, None
        if error:
            raise RuntimeError(f"a stand-in failed: {error!r}") from error

    def stop(self):
        self._stopping.set()
        self._cache.changed.set()
        self._thread.join()

    def _call(self, step):
        try:
            step()
        except Exception as error:
            lost_a_race = isinstance(error, ApiError) and error.status in (404, 409)
            if not lost_a_race and not self._error:
                self._error = error
                traceback.print_exc()

    def _run(self):
        while not self._stopping.wait(SHORTEST_TURN):
            self._cache.changed.clear()
            self.turn()
            self._cache.changed.wait(IDLE_WAIT if time.monotonic() - self.changed_at > IDLE_AFTER else ACTIVE_WAIT)
