"""Format 1 of the journal, as docs/journal.md describes it. Every later release must read it: never rename a key."""

from __future__ import annotations

from collections.abc import Mapping
from typing import cast

from .._base.errors import InputError
from .._kube.objects import Json
from .._planning.repair import Repair, Stage
from .._planning.steps import Check, Step
from .._planning.timetable import NodeTime
from .._sources.runs import RunState
from .journal import Batch, Journal, RepairRecord, StepEntry, StepState

FORMAT_VERSION = 1
StepTypes = Mapping[str, type[Step]]


def journal_json(journal: Journal) -> Json:
    return {
        "format_version": FORMAT_VERSION,
        "id": journal.id,
        "started": journal.started,
        "cluster_id": journal.cluster_id,
        "digest": journal.digest,
        "approved": journal.approved,
        "state": journal.state.value,
        "undoes": journal.undoes,
        "batches": [_batch_json(batch) for batch in journal.batches],
        "critical": journal.critical,
        "clearing": journal.clearing,
        "node_times": [times._asdict() for times in journal.node_times],
    }


def read_journal(stored: Json, types: StepTypes) -> Journal:
    if (version := stored.get("format_version")) != FORMAT_VERSION:
        raise InputError(f"the journal of run {stored.get('id')} has format {version}: upgrade unstick.mco to read it")
    try:
        return Journal(
            id=stored["id"],
            started=stored["started"],
            cluster_id=stored["cluster_id"],
            digest=stored["digest"],
            approved=stored["approved"],
            state=RunState(stored["state"]),
            undoes=stored["undoes"],
            batches=[_read_batch(batch, types) for batch in stored["batches"]],
            critical=stored["critical"],
            clearing=stored["clearing"],
            node_times=[NodeTime(*map(times.get, NodeTime._fields)) for times in stored.get("node_times", ())],
        )
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"the journal of run {stored.get('id')} is damaged ({type(error).__name__})") from error


def _batch_json(batch: Batch) -> Json:
    return {
        "records": [_record_json(record) for record in batch.records],
        "targets": batch.targets,
        "unrenderable": batch.unrenderable,
        "state": batch.state.value,
        "takes_over": batch.takes_over,
    }


def _read_batch(stored: Json, types: StepTypes) -> Batch:
    return Batch(
        records=[_read_record(record, types) for record in stored["records"]],
        targets=stored["targets"],
        unrenderable=stored["unrenderable"],
        state=RunState(stored["state"]),
        takes_over=stored["takes_over"],
    )


def _record_json(record: RepairRecord) -> Json:
    repair = record.repair
    return {
        "role": repair.role,
        "key": repair.key,
        "stage": repair.stage.value,
        "summary": repair.summary,
        "findings": repair.findings,
        "pools": repair.pools,
        "nodes": repair.nodes,
        "reboots": repair.reboots,
        "checks": [check.to_json() for check in repair.checks],
        "entries": [
            {"step": entry.step.to_json(), "state": entry.state.value, "notes": dict(entry.notes)}
            for entry in record.entries
        ],
    }


def _read_record(stored: Json, types: StepTypes) -> RepairRecord:
    entries = [
        StepEntry(Step.from_json(entry["step"], types), StepState(entry["state"]), entry["notes"])
        for entry in stored["entries"]
    ]
    repair = Repair(
        role=stored["role"],
        key=stored["key"],
        stage=Stage(stored["stage"]),
        summary=stored["summary"],
        findings=tuple(stored["findings"]),
        steps=tuple(entry.step for entry in entries),
        checks=tuple(cast(Check, Step.from_json(check, types)) for check in stored["checks"]),
        pools=tuple(stored["pools"]),
        nodes=tuple(stored["nodes"]),
        reboots=tuple(stored["reboots"]),
    )
    return RepairRecord(repair, entries)
