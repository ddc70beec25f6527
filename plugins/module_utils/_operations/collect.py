"""The operation that saves what a diagnosis reads, without secrets, as one small file."""

from __future__ import annotations

from dataclasses import replace

from .._kube import kinds
from .._kube.api import Api
from .._kube.objects import Json
from .._mco.snapshot import Snapshot, index
from .._sources.dumps.collected import as_collected
from .._sources.live import with_obstacles
from .._sources.sanitising.objects import sanitised, sanitised_log
from .._sources.sanitising.withholding import Withholder
from .arguments import CONNECTION, DIAGNOSIS, REPORT_FILES, SOURCE
from .operation import Call, Operation
from .preflight import CONTEXT
from .reading import judge_of, read_snapshot


def collected(snapshot: Snapshot) -> tuple[bytes, Snapshot]:
    """The file, and the snapshot that its reader will get."""
    withhold = Withholder()
    objects = [sanitised(item, withhold) for item in snapshot.objects.values() if item.ref.kind in kinds.BY_NAME]
    logs = {name: sanitised_log(lines, withhold) for name, lines in snapshot.logs.items()}
    return as_collected(snapshot, objects, logs), replace(snapshot, objects=index(objects), logs=logs, saved=True)


def _collect(call: Call) -> Json:
    snapshot, judge = read_snapshot(call.params, context=CONTEXT), judge_of(call.params)
    if snapshot.error:
        raise snapshot.error
    if snapshot.connected:
        with Api(call.params) as api:
            snapshot = with_obstacles(api, snapshot)
    dump, saved = collected(snapshot)
    before, after = ({(item.id, item.severity) for item in judge(state).findings} for state in (snapshot, saved))
    return {
        # Its action plugin writes the file on the control node.
        "dump": dump.hex(),
        "server": snapshot.server,
        "status": judge(snapshot).status,
        "objects": len(saved.objects),
        "differing_findings": sorted({finding_id for finding_id, severity in before ^ after}),
    }


COLLECT = Operation({**CONNECTION, **SOURCE, **DIAGNOSIS, "report_dir": REPORT_FILES["report_dir"]}, _collect)
