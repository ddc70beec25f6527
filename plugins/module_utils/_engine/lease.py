"""One run at a time per cluster. A run that dies stops renewing, and loses the Lease within a minute."""

from __future__ import annotations

import contextlib
import threading
import time
from typing import Callable

from .._base.errors import Refusal, UnstickError
from .._kube.api import Api, ApiError
from .._kube.kinds import LEASE, MCO_NAMESPACE
from .._kube.objects import Json, dig_text
from .._sources.runs import LEASE_NAME, LEASE_PATH, LEASE_SECONDS, has_run_out

_RENEW_SECONDS = 5


class Lease:
    def __init__(self, api: Api, holder: str, show: Callable[[str], None]) -> None:
        self._api = api
        self._holder = holder
        self._show = show
        self._renewed = 0.0
        self._lock = threading.Lock()
        self._released = threading.Event()

    def __enter__(self) -> Lease:
        self._acquire()
        threading.Thread(target=self._keep, daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._released.set()
        # If it cannot be deleted, it runs out by itself.
        with self._lock, contextlib.suppress(UnstickError):
            for _attempt in range(3):
                lease = self._api.get(LEASE_PATH)
                if lease is None or _holder_of(lease) != self._holder or _delete(self._api, lease):
                    return

    def confirm(self) -> None:
        """Makes sure that the Lease is still held.

        Called before each write: after an outage or a suspended laptop, another run may have taken over.
        """
        if time.time() - self._renewed > 2 * _RENEW_SECONDS:
            self._renew()

    def _acquire(self) -> None:
        first_seen = None
        give_up = time.monotonic() + LEASE_SECONDS
        while time.monotonic() < give_up + _RENEW_SECONDS:
            lease = self._api.get(LEASE_PATH)
            if (
                lease is None
                or _holder_of(lease) in ("", self._holder)
                or has_run_out(self._api, lease)
                or time.monotonic() > give_up
            ):
                if self._claim(lease):
                    return
                time.sleep(0.2)
                continue
            if first_seen is None:
                first_seen = lease["spec"]
                self._show(f"the Lease is held by {_holder_of(lease)}; waiting to see whether that run is alive")
            if lease["spec"] != first_seen:
                raise Refusal(
                    f"another run is repairing this cluster ({_holder_of(lease)} holds the Lease); nothing was written"
                )
            time.sleep(1)
        raise Refusal(f"the Lease {MCO_NAMESPACE}/{LEASE_NAME} could not be taken; nothing was written")

    def _claim(self, lease: Json | None) -> bool:
        """Create the Lease, or replace it if it is still as it was read."""
        started = time.time()
        now = self._api.now().strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        body = {
            "apiVersion": LEASE.api_version,
            "kind": LEASE.name,
            "metadata": lease["metadata"] if lease else {"name": LEASE_NAME},
            "spec": {"holderIdentity": self._holder, "leaseDurationSeconds": LEASE_SECONDS, "renewTime": now},
        }
        try:
            self._api.request("PUT" if lease else "POST", LEASE_PATH if lease else LEASE.path("", MCO_NAMESPACE), body)
        except ApiError as error:
            if error.status == 409 or (lease and error.status == 404):
                return False
            raise
        self._renewed = started
        return True

    def _renew(self) -> None:
        with self._lock:
            for _attempt in range(3):
                lease = self._api.get(LEASE_PATH)
                if self._released.is_set() or lease is None or _holder_of(lease) != self._holder:
                    break
                if self._claim(lease):
                    return
            self._renewed = 0.0
            raise LeaseLost("this run has lost its Lease and stops; the next run finishes what it began")

    def _keep(self) -> None:
        while not self._released.wait(_RENEW_SECONDS):
            with contextlib.suppress(UnstickError):
                self._renew()


class LeaseLost(UnstickError):
    """The run no longer holds its Lease. Another run may be at work, so this one must not even tidy up."""


def abandoned_lease(api: Api) -> Json | None:
    """The Lease of a run that died, where this user may see it."""
    with contextlib.suppress(ApiError):
        lease = api.get(LEASE_PATH)
        return lease if lease and has_run_out(api, lease) else None
    return None


def clear_abandoned_lease(api: Api) -> None:
    """Deletes the Lease of a run that died.

    For a run with nothing to do: its predecessor may have died with only the Lease left to give up.
    """
    lease = abandoned_lease(api)
    if lease:
        with contextlib.suppress(UnstickError):
            _delete(api, lease)


def _delete(api: Api, lease: Json) -> bool:
    """Deletes the Lease. False where it has changed since it was read, as by a renewal that arrived late."""
    preconditions = {key: lease["metadata"][key] for key in ("uid", "resourceVersion")}
    try:
        api.request("DELETE", LEASE_PATH, {"preconditions": preconditions})
    except ApiError as error:
        if error.status != 409:
            raise
        return False
    return True


def _holder_of(lease: Json) -> str:
    return dig_text(lease, "spec", "holderIdentity")
