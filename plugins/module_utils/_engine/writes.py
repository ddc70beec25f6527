"""Compare-and-swap writes. Each reads first, so a repeat after a kill or a lost answer finds its work done."""

from __future__ import annotations

import time
from typing import Callable

from .._base.errors import Conflict
from .._kube.api import JSON_PATCH, ApiError
from .._kube.kinds import BY_NAME, FIELD_MANAGER
from .._kube.objects import Json, Ref, dig, dig_map, dig_text
from .._mco.generators.settings import same_settings, stated
from .._planning.steps import Check, Create, Delete, Patch, is_same, with_value
from .journal import StepEntry, StepState
from .run import Performers, Run

_ROUNDS = 8


def compare_and_swap(run: Run, ref: Ref, attempt: Callable[[Json | None], bool]) -> bool:
    """Give `attempt` the object as it is now, again after each conflict. It returns whether it wrote.

    Returns whether a write was sent: one that met a conflict may have met its own first copy.
    """
    sent = False
    for round_number in range(_ROUNDS):
        current = run.api.get(ref.path)
        run.lease.confirm()
        try:
            return attempt(current) or sent
        except ApiError as error:
            if not _was_overtaken(run, ref, current, error):
                raise
            sent = True
            time.sleep(0.05 * round_number)
    raise Conflict(f"{ref} keeps changing under this run")


def _was_overtaken(run: Run, ref: Ref, read: Json | None, error: ApiError) -> bool:
    """Whether a write failed because the object had changed since it was read.

    A JSON patch is applied before its resourceVersion is compared, so a stale one can fail as invalid.
    """
    if error.status == 422 and read:
        return dig(run.api.get(ref.path), "metadata", "resourceVersion") != read["metadata"]["resourceVersion"]
    return error.status == 409 or (error.status == 404 and read is not None)


def replace_values(run: Run, ref: Ref, current: Json, wanted: Json, *paths: list[str]) -> None:
    """Write what `wanted` has at these paths, if the object is still at the resourceVersion of `current`."""
    operations: list[Json] = [
        {"op": "replace", "path": "/metadata/resourceVersion", "value": current["metadata"]["resourceVersion"]}
    ]
    for path in paths:
        # JSON Patch creates no parents, so write from the first one that is missing.
        depth = next((depth for depth in range(1, len(path)) if dig(current, *path[:depth]) is None), len(path))
        pointer = "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path[:depth])
        if dig(wanted, *path) is not None:
            operations.append({"op": "add", "path": pointer, "value": dig(wanted, *path[:depth])})
        elif dig(current, *path) is not None:
            operations.append({"op": "remove", "path": pointer})
    run.api.request("PATCH", ref.path, operations, {"fieldManager": FIELD_MANAGER}, JSON_PATCH)


def _patch(step: Patch, entry: StepEntry, run: Run) -> None:
    def attempt(current: Json | None) -> bool:
        if current is None or current["metadata"]["uid"] != step.uid:
            raise Conflict(f"{step.ref} was deleted or recreated after the plan was made")
        value = dig(current, *step.path)
        if is_same(value, step.after):
            return False
        if not is_same(value, step.before):
            raise Conflict(f"someone changed {'.'.join(step.path)} of {step.ref} after the plan was made")
        run.begin(entry)
        replace_values(run, step.ref, current, with_value(current, step.path, step.after), step.path)
        return True

    if compare_and_swap(run, step.ref, attempt):
        run.wrote(step.ref, step.describe(), step.uid)


def _create(step: Create, entry: StepEntry, run: Run) -> None:
    def attempt(current: Json | None) -> bool:
        if current is None:
            run.begin(entry)
            path = BY_NAME[step.ref.kind].path(namespace=step.ref.namespace)
            run.api.request("POST", path, step.manifest, {"fieldManager": FIELD_MANAGER})
            return True
        # Ours, from before a kill or a lost answer? The controller may have padded it with zero values since.
        found, sent = (stated(dig_map(item, "spec")) for item in (current, step.manifest))
        if entry.state != StepState.BEGUN or not same_settings(found, sent):
            raise Conflict(f"someone created {step.ref} after the plan was made")
        return False

    if compare_and_swap(run, step.ref, attempt):
        run.wrote(step.ref, step.describe())


def _delete(step: Delete, entry: StepEntry, run: Run) -> None:
    def attempt(current: Json | None) -> bool:
        if current is None or (entry.state == StepState.BEGUN and current["metadata"]["uid"] != step.uid):
            return False
        if current["metadata"]["uid"] != step.uid:
            raise Conflict(f"{step.ref} was recreated after the plan was made")
        if step.spec and not is_same(current.get("spec"), step.spec):
            raise Conflict(f"someone changed {step.ref} after the plan was made")
        dig_map(current, "metadata").pop("managedFields", None)
        run.begin(entry, object=current)
        if dig(current, "metadata", "deletionTimestamp"):
            return False
        preconditions = {key: current["metadata"][key] for key in ("uid", "resourceVersion")}
        run.api.request("DELETE", step.ref.path, {"preconditions": preconditions})
        return True

    def still_there() -> list[str]:
        return ["it is still there"] if dig_text(run.api.get(step.ref.path), "metadata", "uid") == step.uid else []

    if compare_and_swap(run, step.ref, attempt):
        run.wrote(step.ref, step.describe(), step.uid)
    if still_there():
        run.watcher.wait(f"the deletion of {step.ref}", lambda snapshot: still_there(), run.options.settle_timeout)


def _await(step: Check, entry: StepEntry, run: Run) -> None:
    run.watcher.wait(step.describe(), step.unmet, run.options.timeout if step.slow else run.options.settle_timeout)


PERFORMERS: Performers = {Patch: _patch, Create: _create, Delete: _delete, Check: _await}
