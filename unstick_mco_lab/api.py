"""A small JSON client for the lab's API server, and a watch-backed cache of its objects."""

from __future__ import annotations

import contextlib
import http.client
import json
import socket
import ssl
import threading
from urllib.parse import urlencode, urlsplit

from .kinds import KINDS

MERGE_PATCH = "application/merge-patch+json"
METADATA_LIST = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"


class ApiError(Exception):
    def __init__(self, status, message):
        super().__init__(f"{status}: {message}")
        self.status = status
        self.message = message


def key_of(obj):
    return obj["metadata"].get("namespace"), obj["metadata"]["name"]


def _version(obj):
    return int(obj["metadata"]["resourceVersion"])


def _typed(kind, obj):
    return {"apiVersion": KINDS[kind].api_version, **obj, "kind": kind}


class Api:
    """Safe to share between threads: each request borrows a keep-alive connection."""

    def __init__(self, server, token, ca_file):
        self.server, self.token, self.ca_file = server, token, str(ca_file)
        self.observers = []  # called with (kind, object, gone) after each of this client's writes
        self._tls = ssl.create_default_context(cafile=self.ca_file)
        self._idle = []

    def get(self, kind, name, namespace=None):
        try:
            return self.request("GET", KINDS[kind].path(name, namespace))
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def list(self, kind, namespace=None, selector=None):
        query = "?" + urlencode({"labelSelector": selector}) if selector else ""
        return [_typed(kind, item) for item in self.request("GET", KINDS[kind].path(None, namespace) + query)["items"]]

    def list_metadata(self, kind, namespace=None):
        return self.request("GET", KINDS[kind].path(None, namespace), accept=METADATA_LIST)["items"] or []

    def create(self, obj):
        """Create the object, then write its status if it has one. apiVersion may be left out."""
        kind, namespace = obj["kind"], obj["metadata"].get("namespace")
        created = self._write(kind, "POST", KINDS[kind].path(None, namespace), _typed(kind, obj))
        if obj.get("status") and created.get("status") != obj["status"]:
            return self.patch_status(kind, created["metadata"]["name"], {"status": obj["status"]}, namespace)
        return created

    def update(self, obj):
        namespace, name = key_of(obj)
        return self._write(obj["kind"], "PUT", KINDS[obj["kind"]].path(name, namespace), _typed(obj["kind"], obj))

    def update_status(self, obj):
        namespace, name = key_of(obj)
        return self._write(obj["kind"], "PUT", KINDS[obj["kind"]].path(name, namespace) + "/status", obj)

    def patch(self, kind, name, merge_patch, namespace=None):
        return self._write(kind, "PATCH", KINDS[kind].path(name, namespace), merge_patch, MERGE_PATCH)

    def patch_status(self, kind, name, merge_patch, namespace=None):
        """The patch is either {"status": {...}} or the status fields alone."""
        if "status" not in merge_patch:
            merge_patch = {"status": merge_patch}
        return self._write(kind, "PATCH", KINDS[kind].path(name, namespace) + "/status", merge_patch, MERGE_PATCH)

    def delete(self, kind, name, namespace=None, **options):
        """Delete with no grace period. False if the object was not there."""
        try:
            answer = self.request("DELETE", KINDS[kind].path(name, namespace), {"gracePeriodSeconds": 0, **options})
        except ApiError as error:
            if error.status == 404:
                return False
            raise
        if answer["kind"] == "Status":
            answer = {"metadata": {"name": name, "namespace": namespace, "uid": answer["details"].get("uid")}}
        for observer in self.observers:
            observer(kind, answer, not answer["metadata"].get("finalizers"))
        return True

    def request(self, method, path, body=None, content_type="application/json", accept="application/json"):
        """Any request. JSON answers are parsed, and others come back as text."""
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": content_type, "Accept": accept}
        response, data = self._exchange(method, path, None if body is None else json.dumps(body).encode(), headers)
        is_json = "json" in response.getheader("Content-Type", "")
        answer = json.loads(data) if is_json else data.decode(errors="replace")
        if response.status >= 400:
            raise ApiError(response.status, answer.get("message", answer) if is_json else answer)
        return answer

    def connect(self, timeout=60):
        address = urlsplit(self.server)
        return http.client.HTTPSConnection(address.hostname, address.port, context=self._tls, timeout=timeout)

    def close(self):
        while self._idle:
            self._idle.pop().close()

    def _exchange(self, method, path, payload, headers):
        while True:
            try:
                connection, reused = self._idle.pop(), True
            except IndexError:
                connection, reused = self.connect(), False
            try:
                connection.request(method, path, payload, headers)
                response = connection.getresponse()
                data = response.read()
            except (ConnectionError, ssl.SSLError):
                connection.close()
                if reused:  # the server closes idle connections
                    continue
                raise
            self._idle.append(connection)
            return response, data

    def _write(self, kind, method, path, body, content_type="application/json"):
        written = self.request(method, path, body, content_type)
        metadata = written["metadata"]
        finalized = kind != "Pod" and "deletionTimestamp" in metadata and not body.get("metadata", {}).get("finalizers")
        for observer in self.observers:
            observer(kind, written, finalized and not metadata.get("finalizers"))
        return written


class Cache:
    """Objects by kind, watched from first use. Treat what it returns as read-only.

    Writes through the same Api show at once. `changed` is set, and `version` grows, at every change.
    """

    def __init__(self, api, store):
        self.api, self._store = api, store
        self.changed = threading.Event()
        self.version = 0
        self.handlers = []  # called in a watch's thread with (kind, old, new); old or new may be None
        self._watches = {}
        self._lock = threading.Lock()
        api.observers.append(self._written)

    def list(self, kind, namespace=None):
        return [obj for key, obj in self._watch(kind).items() if namespace in (None, key[0])]

    def get(self, kind, name, namespace=None):
        return self._watch(kind).objects.get((namespace if KINDS[kind].namespaced else None, name))

    def caught_up(self, kinds=None):
        """Whether the handlers have seen everything that the server holds now."""
        stored = self._store.versions([kind for kind in list(self._watches) if kinds is None or kind in kinds])
        return all(self._watches[kind].seen_versions() == versions for kind, versions in stored.items())

    def close(self):
        self.api.observers.remove(self._written)
        for watch in self._watches.values():
            watch.close()

    def _watch(self, kind):
        if kind not in self._watches:
            with self._lock:
                if kind not in self._watches:
                    self._watches[kind] = _Watch(self, kind)
        return self._watches[kind]

    def _written(self, kind, obj, gone):
        if kind in self._watches and self._watches[kind].store(obj, gone):
            self._signal()

    def _signal(self):
        self.version += 1
        self.changed.set()


class _Watch:
    def __init__(self, cache, kind):
        self.objects = {}
        self._cache, self._kind = cache, kind
        self._seen = {}  # in the watch's own order, which write-through runs ahead of
        self._gone = set()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._connection = None
        self._relist(notify=False)
        threading.Thread(target=self._run, name=f"watch {kind}", daemon=True).start()

    def items(self):
        with self._lock:
            return sorted(self.objects.items(), key=lambda item: item[0])

    def store(self, obj, gone):
        key, uid = key_of(obj), obj["metadata"]["uid"]
        with self._lock:
            held = self.objects.get(key)
            if gone:
                self._gone.add(uid)
                return held is not None and held["metadata"]["uid"] == uid and bool(self.objects.pop(key))
            if uid in self._gone or (held and _version(held) >= _version(obj)):
                return False
            self.objects[key] = obj
            return True

    def seen_versions(self):
        return {key: _version(obj) for key, obj in self._seen.copy().items()}

    def close(self):
        self._closed.set()
        with contextlib.suppress(AttributeError, OSError):
            self._connection.sock.shutdown(socket.SHUT_RDWR)

    def _relist(self, notify=True):
        listing = self._cache.api.request("GET", KINDS[self._kind].path())
        listed = {key_of(item): _typed(self._kind, item) for item in listing["items"]}
        for key, old in list(self._seen.items()):
            if key not in listed or listed[key]["metadata"]["uid"] != old["metadata"]["uid"]:
                self._apply(old, True, notify)
        for key, obj in listed.items():
            if self._seen.get(key) != obj:
                self._apply(obj, False, notify)
        self._position = listing["metadata"]["resourceVersion"]

    def _apply(self, obj, gone, notify=True):
        key = key_of(obj)
        self.store(obj, gone)
        if notify:
            old, new = (obj, None) if gone else (self._seen.get(key), obj)
            for handler in list(self._cache.handlers):
                handler(self._kind, old, new)
        if gone:
            self._seen.pop(key, None)
        else:
            self._seen[key] = obj
        self._cache._signal()

    def _run(self):
        while not self._closed.is_set():
            try:
                if not self._follow():
                    self._relist()
            except (OSError, ValueError, ApiError, http.client.HTTPException):
                self._closed.wait(0.5)

    def _follow(self):
        """Apply events until the stream ends. False if the position has expired."""
        api = self._cache.api
        query = urlencode({"watch": "1", "allowWatchBookmarks": "true", "resourceVersion": self._position})
        with contextlib.closing(api.connect(timeout=None)) as self._connection:
            path = f"{KINDS[self._kind].path()}?{query}"
            self._connection.request("GET", path, headers={"Authorization": f"Bearer {api.token}"})
            response = self._connection.getresponse()
            if response.status != 200:
                raise ApiError(response.status, f"cannot watch {self._kind}")
            for line in response:
                event = json.loads(line)
                if event["type"] == "ERROR":
                    return False
                self._position = event["object"]["metadata"]["resourceVersion"]
                if event["type"] != "BOOKMARK":
                    self._apply(event["object"], event["type"] == "DELETED")
        return True
