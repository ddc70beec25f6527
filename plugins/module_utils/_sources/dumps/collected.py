"""The dump that `collect` writes: a List of objects, and one more that says how much of the cluster they are."""

from __future__ import annotations

import gzip
import json
from collections.abc import Iterable, Mapping, Sequence

from ..._base.errors import InputError
from ..._base.redaction import scrub
from ..._kube import kinds
from ..._kube.kinds import Kind
from ..._kube.objects import Json, KubeObject, Ref, dig_list, dig_map, dig_text, parse_time, timestamp
from ..._mco.snapshot import Snapshot

API_VERSION, KIND = "unstick.mco/v1", "Collected"


def as_collected(snapshot: Snapshot, objects: Sequence[Json], logs: Mapping[str, list[str]]) -> bytes:
    """The file, with these objects and logs in place of the snapshot's own."""
    facts = {
        "apiVersion": API_VERSION,
        "kind": KIND,
        "metadata": {"name": "cluster"},
        "objects": len(objects),
        "now": timestamp(snapshot.now),
        "live": snapshot.live,
        "complete": sorted(kind.name for kind in snapshot.complete),
        "unserved": sorted(kind.name for kind in snapshot.unserved),
        "gaps": scrub(dict(snapshot.gaps)),
        "mismatches": snapshot.mismatches,
        "managedService": snapshot.managed_service,
        "openRuns": snapshot.open_runs,
        "leaseIsLive": snapshot.lease_is_live,
        "logs": logs,
    }
    text = json.dumps({"apiVersion": "v1", "kind": "List", "items": [facts, *objects]}, default=str)
    return gzip.compress(text.encode(), mtime=0)


def facts_in(objects: Iterable[Json]) -> Json:
    return next((raw for raw in objects if (raw.get("apiVersion"), raw.get("kind")) == (API_VERSION, KIND)), {})


def from_collected(facts: Json, objects: Mapping[Ref, KubeObject]) -> Snapshot:
    def named(key: str) -> frozenset[Kind]:
        return frozenset(kinds.BY_NAME[name] for name in map(str, dig_list(facts, key)) if name in kinds.BY_NAME)

    now, logs = parse_time(facts.get("now")), dig_map(facts, "logs")
    if facts.get("objects") != len(objects) or now is None:
        raise InputError("collect wrote it, and it has been edited or joined with other files since; pass it alone")
    return Snapshot(
        objects,
        now,
        named("complete"),
        live=facts.get("live") is True,
        saved=True,
        logs={name: list(map(str, dig_list(logs, name))) for name in logs},
        gaps={name: str(why) for name, why in dig_map(facts, "gaps").items()},
        managed_service=dig_text(facts, "managedService"),
        open_runs=None if facts.get("openRuns") is None else tuple(map(str, dig_list(facts, "openRuns"))),
        lease_is_live=facts.get("leaseIsLive") is True,
        mismatches=tuple(map(str, dig_list(facts, "mismatches"))),
        unserved=named("unserved"),
    )
