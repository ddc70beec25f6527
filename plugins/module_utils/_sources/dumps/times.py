"""When a dump was taken."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timezone

from ..._kube.objects import KubeObject, dig, dig_list, parse_time

EPOCH = datetime.fromtimestamp(0, timezone.utc)

_GO_TIME = re.compile(r"(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(?:\.\d{1,9})? ([-+]\d\d)(\d\d)")
_INSIGHTS_NAME = re.compile(r"insights-(\d{4}-\d\d-\d\d)-(\d\d)(\d\d)(\d\d)")
# Only times of things that have happened: deletions and certificates carry times in the future.
_PAST = (
    (("metadata", "managedFields"), ("time",)),
    (("spec", "taints"), ("timeAdded",)),
    (("status", "conditions"), ("lastTransitionTime", "lastHeartbeatTime", "lastUpdateTime")),
    (("status", "history"), ("startedTime", "completionTime")),
)


def capture_time(timestamp_file: bytes) -> datetime | None:
    """The last moment in a must-gather's `timestamp` file."""
    lines = _GO_TIME.findall(timestamp_file.decode("ascii", "replace"))
    return latest(parse_time("{}T{}{}:{}".format(*parts)) for parts in lines)


def time_in_name(path: str) -> datetime | None:
    """The time in an Insights archive's name, which is in UTC."""
    return latest(parse_time("{}T{}:{}:{}Z".format(*parts)) for parts in _INSIGHTS_NAME.findall(path)[-1:])


def newest_time(objects: Iterable[KubeObject]) -> datetime | None:
    return latest(parse_time(text) for item in objects for text in _times_in(item))


def latest(moments: Iterable[datetime | None]) -> datetime | None:
    """The latest plausible moment, in UTC. Go writes year 1 for "never"."""
    plausible = (moment for moment in moments if moment and 1970 <= moment.year < 3000)
    return max((moment.astimezone(timezone.utc) for moment in plausible), default=None)


def _times_in(item: KubeObject) -> Iterator[object]:
    yield item.metadata.get("creationTimestamp")
    for path, keys in _PAST:
        yield from (dig(entry, key) for entry in dig_list(item.raw, *path) for key in keys)
