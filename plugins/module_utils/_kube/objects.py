"""Typed, read-only views of Kubernetes objects."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import datetime, timezone
from functools import cached_property
from typing import Any, NamedTuple

from .kinds import BY_NAME, MCO_PREFIX, Kind

Json = dict[str, Any]


def dig(value: Any, *path: str) -> Any:
    """The value at a path of keys, or None where the path ends early."""
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def dig_map(value: Any, *path: str) -> Json:
    found = dig(value, *path)
    return found if isinstance(found, dict) else {}


def dig_list(value: Any, *path: str) -> list[Any]:
    found = dig(value, *path)
    return found if isinstance(found, list) else []


def dig_text(value: Any, *path: str) -> str:
    found = dig(value, *path)
    return "" if found is None else str(found)


def share_of(value: object, total: int, round_up: bool = False) -> int | None:
    """The count that a number or a percentage, such as a maxUnavailable, stands for. None for anything else."""
    found = re.fullmatch(r"(\d{1,9})(%?)", str(value))
    if not found:
        return None
    return (int(found[1]) * total + 99 * round_up) // 100 if found[2] else int(found[1])


def parse_time(value: object) -> datetime | None:
    """An RFC 3339 time, to the second."""
    if not isinstance(value, str):
        return None
    try:
        moment = datetime.fromisoformat(re.sub(r"\.\d+", "", value).replace("Z", "+00:00"))
    except ValueError:
        return None
    return moment if moment.tzinfo else None


def timestamp(moment: datetime) -> str:
    return moment.astimezone(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


class Ref(NamedTuple):
    """Names one object."""

    kind: str
    name: str
    namespace: str = ""

    def __str__(self) -> str:
        return "/".join(part for part in (self.kind, self.namespace, self.name) if part)

    @property
    def path(self) -> str:
        return BY_NAME[self.kind].path(self.name, self.namespace)

    def as_json(self) -> Json:
        return {key: value for key, value in self._asdict().items() if value}


class Condition(NamedTuple):
    type: str
    status: str
    reason: str
    message: str
    since: datetime | None


class Write(NamedTuple):
    """A client's last write to an object, as `managedFields` records it."""

    client: str
    at: datetime | None


class KubeObject:
    """Wraps an object's JSON, which must not be changed afterwards: derived values are cached."""

    def __init__(self, raw: Json) -> None:
        self.raw = raw
        self.metadata = dig_map(raw, "metadata")
        self.name = dig_text(self.metadata, "name")
        self.spec = dig_map(raw, "spec")
        self.status = dig_map(raw, "status")
        self.labels: Mapping[str, str] = dig_map(self.metadata, "labels")
        self.annotations: Mapping[str, str] = dig_map(self.metadata, "annotations")

    def __repr__(self) -> str:
        return f"<{self.ref}>"

    @cached_property
    def ref(self) -> Ref:
        return Ref(dig_text(self.raw, "kind"), self.name, dig_text(self.metadata, "namespace"))

    @property
    def uid(self) -> str:
        return dig_text(self.metadata, "uid")

    @property
    def created(self) -> datetime | None:
        return parse_time(self.metadata.get("creationTimestamp"))

    @property
    def deleting(self) -> bool:
        return bool(self.metadata.get("deletionTimestamp"))

    @property
    def finalizers(self) -> list[str]:
        return [str(name) for name in dig_list(self.metadata, "finalizers")]

    @property
    def owners(self) -> list[Json]:
        return [owner for owner in dig_list(self.metadata, "ownerReferences") if isinstance(owner, dict)]

    def owner(self, kind: Kind) -> Ref | None:
        """The object of that kind that owns this one."""
        name = next((dig_text(owner, "name") for owner in self.owners if owner.get("kind") == kind.name), "")
        return Ref(kind.name, name, self.ref.namespace if kind.namespaced else "") if name else None

    def writes(self, *path: str) -> list[Write]:
        """The clients that own the field at this path, or a part of it. The latest to write comes last."""
        keys = [f"f:{key}" for key in path]
        entries = [
            item for item in dig_list(self.metadata, "managedFields") if dig(item, "fieldsV1", *keys) is not None
        ]
        entries.sort(key=lambda entry: dig_text(entry, "time"))
        return [Write(dig_text(entry, "manager"), parse_time(entry.get("time"))) for entry in entries]

    def last_write(self, *path: str) -> Write | None:
        return next(reversed(self.writes(*path)), None)

    @property
    def generation(self) -> int:
        """How many versions of its spec there have been."""
        return value if isinstance(value := self.metadata.get("generation"), int) else 1

    @property
    def observed(self) -> bool:
        """Whether the object's controller has seen its latest spec."""
        return self.status.get("observedGeneration") == self.metadata.get("generation")

    def mco_annotation(self, key: str) -> str:
        return str(self.annotations.get(MCO_PREFIX + key) or "")

    @cached_property
    def conditions(self) -> list[Condition]:
        return [
            Condition(
                dig_text(item, "type"),
                dig_text(item, "status"),
                dig_text(item, "reason"),
                dig_text(item, "message"),
                parse_time(dig(item, "lastTransitionTime")),
            )
            for item in dig_list(self.status, "conditions")
        ]

    def condition(self, name: str) -> Condition | None:
        return next((condition for condition in self.conditions if condition.type == name), None)

    def is_true(self, name: str) -> bool:
        condition = self.condition(name)
        return condition is not None and condition.status == "True"

    def condition_if(self, name: str, status: str = "True") -> Condition | None:
        """The condition, if it has that status."""
        condition = self.condition(name)
        return condition if condition and condition.status == status else None
