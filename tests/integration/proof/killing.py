"""Runs a module in a child process, and ends that with SIGKILL just before or just after a write."""

import base64
import gzip
import json
import multiprocessing
import os
import re
import signal
import threading
from typing import NamedTuple

from plugins.module_utils._hosts.host import Host
from tests.integration.calls import call, operation_of
from tests.integration.proof.proxy import let_pass
from tests.shared_data import ROOT
from unstick_mco_lab.kinds import MCO_NAMESPACE

BEFORE, AFTER = "before", "after"
LEASE, JOURNAL, OBJECT, HOST = "lease", "journal", "object", "host"
# What differs between two tries of one write: run ids, versions, times, random names, and which pod is restarted.
_INCIDENTAL = re.compile(
    r'\d{8}-\d{6}-[0-9a-f]{6}|"\d+"|\d{4}-\d\d-\d\dT[\d:.+Z]+|unstick-[0-9a-f]{8,}|(?<=DELETE /api/v1/).*/pods/.*'
)

# The lab has threads, so a child is forked from a server that has none, and has everything imported.
_PROCESSES = multiprocessing.get_context("forkserver")
_ACTIONS = [f"plugins.action.{path.stem}" for path in (ROOT / "plugins" / "action").glob("*.py")]
_PROCESSES.set_forkserver_preload(["pytest", "kubernetes.config", "websocket", __name__, *_ACTIONS])


class Write(NamedTuple):
    kind: str
    what: str
    # How far the journal had come, which tells equal writes of different steps apart.
    progress: str = ""


class Writes:
    """Names each write so that it is known again when a later run repeats it."""

    def __init__(self):
        self._progress = ""

    def of(self, exchange):
        """None for an Event, a permission review or a Lease renewal: no later run depends on one."""
        path, method = exchange.path.partition("?")[0], exchange.command
        if not exchange.is_write or path.endswith("/events") or ("/leases" in path and method == "PUT"):
            return None
        if "/leases" in path:
            return Write(LEASE, method)
        if "/secrets" in path and method != "DELETE":
            return Write(JOURNAL, self._read_progress(json.loads(exchange.body)))
        kind = JOURNAL if "/secrets" in path else OBJECT
        return Write(kind, _INCIDENTAL.sub("", f"{method} {path} {exchange.body.decode()}"), self._progress)

    def on_host(self, node, script):
        return Write(HOST, _INCIDENTAL.sub("", f"{node}: {script}"), self._progress)

    def _read_progress(self, secret):
        if "unstick.mco/state" not in secret["metadata"]["labels"]:
            return f"a part after {self._progress}"
        journal = json.loads(gzip.decompress(base64.b64decode(secret["data"]["journal"])))
        parts = [journal["state"], bool(journal["undoes"])]
        for batch in journal["batches"][-1:]:
            entries = [entry for record in batch["records"] for entry in record["entries"]]
            parts += [batch["state"], *(record["key"] for record in batch["records"])]
            parts += [(entry["state"], *entry["notes"]) for entry in entries]
        self._progress = _INCIDENTAL.sub("", str(parts))
        return self._progress


class Killer:
    def __init__(self, lab, proxy):
        self._lab, self._proxy, self._writes = lab, proxy, Writes()

    def run(self, module, options, is_fatal):
        """The module's result, or None once `is_fatal(moment, write)` has had it killed."""
        ours, theirs = _PROCESSES.Pipe()
        child = _PROCESSES.Process(target=_child, args=(module, {**options, **self._proxy.connection}, theirs))
        killed = threading.Event()

        def strikes(moment, write):
            if not killed.is_set() and write and is_fatal(moment, write):
                killed.set()
                os.kill(child.pid, signal.SIGKILL)
            return killed.is_set()

        def rule(exchange):
            write = self._writes.of(exchange)
            if strikes(BEFORE, write) or (write and exchange.forward()[0] < 300 and strikes(AFTER, write)):
                exchange.reset()

        self._proxy.rule = rule
        child.start()
        theirs.close()
        try:
            while not isinstance(message := ours.recv(), dict):
                moment, node, script = message
                if not strikes(moment, self._writes.on_host(node, script)):
                    ours.send("go on")
        except EOFError:
            message = None
        child.join()
        self._proxy.rule = let_pass
        assert child.exitcode == (-signal.SIGKILL if killed.is_set() else 0)
        if killed.is_set():
            expire_lease(self._lab)
        return message


def expire_lease(lab):
    """In place of the minute that a dead run's Lease lasts."""
    if lab.api.get("Lease", "unstick-mco", MCO_NAMESPACE):
        lab.api.patch("Lease", "unstick-mco", {"spec": {"renewTime": "2020-01-01T00:00:00.000000Z"}}, MCO_NAMESPACE)


def _child(module, options, parent):
    """A host's commands are encrypted on their way over SSH, so on either route the child announces them itself."""
    write = Host.run_once

    def announce(moment, host, script):
        parent.send((moment, host.name, script))
        parent.recv()

    def announced_write(host, script):
        announce(BEFORE, host, script)
        try:
            return write(host, script)
        finally:
            announce(AFTER, host, script)

    Host.run_once = announced_write
    parent.send(call(operation_of(module), None, **options))
