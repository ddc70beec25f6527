"""What the product asked of the API server, from the server's own audit log."""

from __future__ import annotations

import json
from typing import NamedTuple

WRITE_VERBS = ["create", "update", "patch", "delete", "deletecollection"]


def policy(users):
    rules = [{"level": "Request", "users": users, "verbs": WRITE_VERBS}, {"level": "Metadata", "users": users}]
    return {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules}


class Request(NamedTuple):
    user: str
    verb: str
    resource: str  # "nodes", "pods/exec"; empty for discovery
    name: str
    namespace: str
    code: int | None  # None until it is answered
    uri: str
    body: object

    @property
    def is_write(self):
        """Refused writes count. Dry runs, permission checks and exec store nothing, so they do not."""
        stores_nothing = (
            "dryRun=" in self.uri or self.resource.startswith("selfsubject") or self.resource == "pods/exec"
        )
        return self.verb in WRITE_VERBS and not stores_nothing


class AuditLog:
    def __init__(self, path):
        self.path = path
        self._offset = 0

    def mark(self):
        self._offset = self.path.stat().st_size if self.path.exists() else 0

    def requests(self):
        if not self.path.exists():
            return []
        with self.path.open("rb") as log:
            log.seek(self._offset)
            events = [json.loads(line) for line in log if line.startswith(b'{"kind":"Event"') and line.endswith(b"\n")]
        # A request is logged on arrival, so none is missed; its later stages add the body and the answer.
        arrived = {event["auditID"] for event in events if event["stage"] == "RequestReceived"}
        latest = {event["auditID"]: event for event in events if event["auditID"] in arrived}
        return [_request(event) for event in latest.values()]


def _request(event):
    target = event.get("objectRef", {})
    return Request(
        user=event["user"]["username"],
        verb=event["verb"],
        resource="/".join(target[part] for part in ("resource", "subresource") if part in target),
        name=target.get("name", ""),
        namespace=target.get("namespace", ""),
        code=event.get("responseStatus", {}).get("code"),
        uri=event["requestURI"],
        body=event.get("requestObject"),
    )
