"""The Event that each write leaves behind."""

from __future__ import annotations

import contextlib

from .._base.errors import UnstickError
from .._base.redaction import scrub_text
from .._kube.api import Api
from .._kube.kinds import BY_NAME, EVENT
from .._kube.objects import Ref


def leave_event(api: Api, run_id: str, ref: Ref, what: str, uid: str = "") -> None:
    """Creates an Event for a write, if it can: a repair does not fail over an Event."""
    now = api.now().strftime("%Y-%m-%dT%H:%M:%SZ")
    event = {
        "metadata": {"generateName": "unstick-mco-", "labels": {"unstick.mco/run": run_id}},
        "involvedObject": {"apiVersion": BY_NAME[ref.kind].api_version, **ref.as_json(), "uid": uid},
        "reason": "UnstickRepair",
        "message": scrub_text(f"run {run_id}: {what}")[:1000],
        "type": "Normal",
        "source": {"component": "unstick.mco"},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
    with contextlib.suppress(UnstickError):
        api.request("POST", EVENT.path(namespace=ref.namespace or "default"), event)
