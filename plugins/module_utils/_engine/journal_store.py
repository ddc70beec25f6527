"""Keeps journals in Secrets, since old values may be secret and a job's own disk dies with it."""

from __future__ import annotations

import base64
import contextlib
import gzip
import hashlib
import json
import zlib
from collections.abc import Collection, Iterator
from typing import Any

from .._base.errors import InputError
from .._kube.api import Api, ApiError
from .._kube.kinds import MCO_NAMESPACE, SECRET
from .._kube.objects import Json, dig_map, dig_text
from .._planning.timetable import NodeTime
from .._sources.runs import DIGEST_LABEL, RUN_LABEL, STATE_LABEL, RunState, run_ids
from .journal import Journal
from .journal_format import FORMAT_VERSION, StepTypes, journal_json, read_journal
from .lease import LeaseLost

KEPT_RUNS = 20
_RUNS_SEARCHED = 5
# A Secret holds 1 MiB. A large step or note goes into parts of its own, which are written once.
_INLINE_BYTES = 8 * 1024
_PART_BYTES = 768 * 1024
_PARTS = "unstick.mco/parts"


class JournalStore:
    def __init__(self, api: Api, step_types: StepTypes) -> None:
        self._api = api
        self._step_types = step_types
        self._versions: dict[str, str] = {}
        # By run and content: the names of the parts that are stored already.
        self._parts: dict[tuple[str, bytes], list[str]] = {}

    def run_ids(self, state: str = "", digest: str = "") -> list[str]:
        """The ids of the recorded runs, oldest first."""
        return run_ids(self._api, state, digest)

    def unfinished(self, run_ids: Collection[str]) -> Journal | None:
        """The journal of the one among these runs that is to be finished.

        There are two only where an undo died as it took over from a run. The undo is then the one to finish.
        """
        journals = [self.load(run_id) for run_id in self.run_ids(RunState.OPEN) if run_id in run_ids]
        given_up = {journal.undoes for journal in journals}
        return next((journal for journal in reversed(journals) if journal.id not in given_up), None)

    def measured_times(self) -> list[NodeTime]:
        """The times of the latest run that measured any. They only sharpen an estimate, so none is no error."""
        with contextlib.suppress(ApiError, InputError):
            journals = map(self.load, self.run_ids()[: -_RUNS_SEARCHED - 1 : -1])
            return next((journal.node_times for journal in journals if journal.node_times), [])
        return []

    def load(self, run_id: str) -> Journal:
        head = self._api.get(_path(_name(run_id)))
        if head is None:
            raise InputError(f"no run {run_id} is recorded in this cluster; undo without mco_run_id lists the runs")
        self._versions[run_id] = head["metadata"]["resourceVersion"]
        try:
            stored = self._gather(_unpack(_payload(head)))
            for holder, key in _places(stored) if stored["format_version"] == FORMAT_VERSION else ():
                holder[key] = self._gather(holder[key])
        except (OSError, EOFError, ValueError, zlib.error, KeyError, TypeError) as error:
            raise InputError(
                f"the journal of run {run_id}, in the Secret {MCO_NAMESPACE}/{_name(run_id)}, is damaged: "
                "docs/journal.md says how to go on by hand"
            ) from error
        journal = read_journal(stored, self._step_types)
        # An operator gives a run up by its label alone.
        if dig_text(head, "metadata", "labels", STATE_LABEL) == RunState.CLOSED:
            journal.close()
        return journal

    def save(self, journal: Journal) -> None:
        """Stores the journal.

        Compare-and-swap, so that a run that has lost its Lease cannot write over its successor's record.
        """
        stored = journal_json(journal)
        for holder, key in _places(stored):
            holder[key] = self._spill(holder[key], journal.id, _INLINE_BYTES)
        payload = _pack(stored)
        if len(payload) > _PART_BYTES:
            payload = _pack(self._spill(stored, journal.id, 0))
        labels = {RUN_LABEL: journal.id, STATE_LABEL: journal.state, DIGEST_LABEL: journal.digest}
        written = self._put(_name(journal.id), labels, payload, self._versions.get(journal.id))
        self._versions[journal.id] = written["metadata"]["resourceVersion"]

    def delete(self, run_id: str) -> None:
        secrets = self._api.items(SECRET, MCO_NAMESPACE, metadata_only=True, labelSelector=f"{RUN_LABEL}={run_id}")
        # The head goes last: if this is cut short, the next run finds it and tries again.
        for metadata in sorted((secret["metadata"] for secret in secrets), key=lambda item: -len(item["name"])):
            try:
                self._api.request("DELETE", _path(metadata["name"]), {"preconditions": {"uid": metadata["uid"]}})
            except ApiError as error:
                if error.status != 404:
                    raise
        self._versions.pop(run_id, None)
        self._parts.clear()

    def drop_old(self) -> None:
        """Keep the newest finished runs, and every unfinished one."""
        for run_id in self.run_ids(RunState.CLOSED)[:-KEPT_RUNS]:
            self.delete(run_id)

    def _put(self, name: str, labels: dict[str, str], payload: bytes, version: str | None = None) -> Json:
        metadata = {"name": name, "labels": labels, **({"resourceVersion": version} if version else {})}
        data = {"journal": base64.b64encode(payload).decode()}
        body = {"apiVersion": "v1", "kind": "Secret", "type": "unstick.mco/journal", "metadata": metadata, "data": data}
        for _attempt in range(3):
            try:
                return self._api.request("PUT" if version else "POST", _path(name if version else ""), body)
            except ApiError as error:
                if error.status != 409 and not (version and error.status == 404):
                    raise
            found = self._api.get(_path(name))
            # The conflict may be with this very write, if its answer was lost and it was sent again.
            if found and found.get("data") == data:
                return found
            if (found["metadata"]["resourceVersion"] if found else None) != version:
                break
        raise LeaseLost(f"someone else changed or deleted the journal Secret {name}, so this run stops")

    def _spill(self, value: Any, run_id: str, most_bytes: int) -> Any:
        text = json.dumps(value, sort_keys=True).encode()
        if len(text) <= most_bytes:
            return value
        key = run_id, hashlib.sha256(text).digest()
        if key not in self._parts:
            payload, names = _pack(value), []
            for start in range(0, len(payload), _PART_BYTES):
                part = payload[start : start + _PART_BYTES]
                names.append(f"{_name(run_id)}-{hashlib.sha256(part).hexdigest()[:16]}")
                self._put(names[-1], {RUN_LABEL: run_id}, part)
            self._parts[key] = names
        return {_PARTS: self._parts[key]}

    def _gather(self, value: Any) -> Any:
        if not isinstance(value, dict) or _PARTS not in value:
            return value
        return _unpack(b"".join(_payload(self._api.get(_path(name))) for name in value[_PARTS]))


def _places(stored: Json) -> Iterator[tuple[Json, str]]:
    """Where a stored journal holds values that may be large."""
    for entry in (entry for batch in stored["batches"] for record in batch["records"] for entry in record["entries"]):
        yield entry, "step"
        yield from ((entry["notes"], key) for key in entry["notes"])


def _name(run_id: str) -> str:
    return f"unstick-mco-{run_id}"


def _path(name: str) -> str:
    return SECRET.path(name, MCO_NAMESPACE)


def _payload(secret: Json | None) -> bytes:
    return base64.b64decode(dig_map(secret, "data").get("journal", ""))


def _pack(value: Any) -> bytes:
    return gzip.compress(json.dumps(value, sort_keys=True).encode(), compresslevel=6, mtime=0)


def _unpack(payload: bytes) -> Any:
    return json.loads(gzip.decompress(payload))
