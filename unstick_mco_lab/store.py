"""What the API cannot do, done in the lab's etcd: wiping or listing every kind at once, and making objects older."""

from __future__ import annotations

import base64
import calendar
import contextlib
import http.client
import json
import re
import time
from urllib.parse import urlsplit

from .kinds import CUSTOM_KINDS, KINDS
from .objects import TIME_FORMAT, timestamp

BUILT_IN = "minions pods daemonsets deployments replicasets statefulsets poddisruptionbudgets events"
PREFIXES = [
    *(f"/registry/{resource}/" for resource in BUILT_IN.split()),
    *(f"/registry/{group}/" for group in sorted({kind.group for kind in CUSTOM_KINDS.values()})),
    "/registry/leases/openshift-",
]
WIPED_ONLY = [
    *(f"/registry/{resource}/openshift-" for resource in ("secrets", "configmaps")),
    "/registry/roles/openshift-",
    "/registry/rolebindings/openshift-",
    f"/registry/{KINDS['ValidatingWebhookConfiguration'].plural}/",
]
# A running kubelet keeps its heartbeat fresh, however old everything else is.
TIMESTAMP = re.compile(rb'(?<!"lastHeartbeatTime":)"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(\.\d+)?Z"')


class Store:
    def __init__(self, url):
        self._address = urlsplit(url).netloc

    def wipe(self):
        ranges = [{"request_delete_range": _range(prefix)} for prefix in [*PREFIXES, *WIPED_ONLY]]
        self._call("txn", {"success": ranges})

    def versions(self, kinds):
        """For each kind, the resourceVersion of each (namespace, name). One request, where the API needs one a kind."""
        ranges = [{"request_range": {**_range(_prefix(kind)), "keys_only": True}} for kind in kinds]
        answers = self._call("txn", {"success": ranges}).get("responses", [])
        return {
            kind: {_key(kind, entry): int(entry["mod_revision"]) for entry in answer["response_range"].get("kvs", [])}
            for kind, answer in zip(kinds, answers)
        }

    def age(self, seconds):
        def earlier(match):
            moment = calendar.timegm(time.strptime(match[1].decode() + "Z", TIME_FORMAT)) - seconds
            return b'"%s%sZ"' % (timestamp(moment)[:-1].encode(), match[2] or b"")

        for prefix in PREFIXES:
            for entry in self._call("range", _range(prefix)).get("kvs", []):
                self._rewrite(entry, lambda value: TIMESTAMP.sub(earlier, value))

    def _rewrite(self, entry, change):
        while entry:
            key = entry["key"]
            put = {"key": key, "value": _encode(change(base64.b64decode(entry["value"]))), "ignore_lease": True}
            unchanged = {"key": key, "target": "MOD", "mod_revision": entry["mod_revision"]}
            if self._call("txn", {"compare": [unchanged], "success": [{"request_put": put}]}).get("succeeded"):
                return
            entry = self._call("range", {"key": key}).get("kvs", [None])[0]

    def _call(self, method, body):
        with contextlib.closing(http.client.HTTPConnection(self._address, timeout=60)) as connection:
            connection.request("POST", f"/v3/kv/{method}", json.dumps(body))
            response = connection.getresponse()
            answer = json.load(response)
        if response.status != 200:
            raise RuntimeError(f"etcd refused {method}: {answer}")
        return answer


def _prefix(kind):
    place = KINDS[kind]
    group = f"{place.group}/" if kind in CUSTOM_KINDS or kind == "CustomResourceDefinition" else ""
    return f"/registry/{group}{'minions' if kind == 'Node' else place.plural}/"


def _key(kind, entry):
    namespace, _, name = base64.b64decode(entry["key"]).decode().removeprefix(_prefix(kind)).rpartition("/")
    return namespace or None, name


def _range(prefix):
    return {"key": _encode(prefix.encode()), "range_end": _encode(prefix.encode() + b"\xff")}


def _encode(data):
    return base64.b64encode(data).decode()
