"""The status that operators publish: ClusterOperators, ClusterVersion and Etcd."""

from __future__ import annotations

import time

from .kinds import MCO_NAMESPACE
from .objects import (
    REQUIRED_FOR_UPGRADE,
    conditions_of,
    dig,
    generated_by,
    is_true,
    labels_of,
    name_of,
    timestamp,
    with_condition,
    write_status,
)
from .operators import DAEMON, masters

PATIENCE = 600  # seconds that the operator waits before it calls itself Degraded


class Reporter:
    def __init__(self, api, cache, release):
        self.api, self.cache, self.release = api, cache, release
        self._reached = release.version
        self._failing_since = None
        # The masters whose etcd member is down although the node is Ready.
        self.unhealthy_members = set()

    def age(self, seconds):
        if self._failing_since:
            self._failing_since -= seconds

    def sync(self):
        failure = self._daemon_failure() or self._pool_failure()
        if failure:
            self._failing_since = self._failing_since or time.time()
        else:
            self._failing_since, self._reached = None, self.release.version
        self._report_operator(failure if failure and time.time() - self._failing_since > PATIENCE else None)
        self.report_version()
        self._report_etcd()

    def report_version(self):
        version = self.cache.get("ClusterVersion", "version")
        desired = {"version": self.release.version, "image": self.release.image}
        history = dig(version, "status", "history", default=[])
        if not history or history[0]["version"] != self.release.version:
            entry = {
                **desired,
                "state": "Partial",
                "startedTime": timestamp(),
                "completionTime": None,
                "verified": False,
            }
            history = [entry, *history]
        if not self._upgrading and history[0]["state"] == "Partial":
            history = [{**history[0], "state": "Completed", "completionTime": timestamp()}, *history[1:]]
        message = f"{'Working towards' if self._upgrading else 'Cluster version is'} {self.release.version}"
        conditions = [("Available", True), ("Progressing", self._upgrading, "", message)]
        fixed = {"observedGeneration": 1, "versionHash": "lab", "availableUpdates": None}
        self._publish(version, conditions, desired=desired, history=history, **fixed)

    @property
    def _upgrading(self):
        return self._reached != self.release.version

    def _daemon_failure(self):
        status = dig(self.cache.get("DaemonSet", DAEMON, MCO_NAMESPACE), "status", default={})
        desired, ready = status.get("desiredNumberScheduled", 0), status.get("numberReady", 0)
        if ready == desired:
            return None
        counts = f"desired: {desired}, updated: {status.get('updatedNumberScheduled', 0)}, ready: {ready}"
        return "MachineConfigDaemonFailed", (
            f"timed out waiting for the condition during waitForDaemonsetRollout: Daemonset {DAEMON} is not ready. "
            f"status: ({counts}, unavailable: {desired - ready})"
        )

    def _pool_failure(self):
        for pool in self.cache.list("MachineConfigPool"):
            required, degraded = REQUIRED_FOR_UPGRADE in labels_of(pool), is_true(pool, "Degraded")
            subject = f"{'MachineConfigPool' if self.release.is_new else 'pool'} {name_of(pool)}"
            if required and not (degraded and self.release.is_new) and (mismatch := self._mismatch(pool)):
                error = f"{subject} has not progressed to latest configuration: {mismatch}, retrying"
            elif (degraded and (required or self.release.is_new)) or (required and not is_true(pool, "Updated")):
                total, ready, updated, unavailable = (
                    dig(pool, "status", count, default=0)
                    for count in ("machineCount", "readyMachineCount", "updatedMachineCount", "unavailableMachineCount")
                )
                error = (
                    f"error {subject} is not ready, retrying. Status: (pool degraded: {str(degraded).lower()} "
                    f"total: {total}, ready {ready}, updated: {updated}, unavailable: {unavailable})"
                )
            else:
                continue
            return (
                "RequiredPoolsFailed",
                f"timed out waiting for the condition during syncRequiredMachineConfigPools: {error}",
            )
        return None

    def _mismatch(self, pool):
        configuration = dig(pool, "status", "configuration", default={})
        for name in [configuration.get("name", ""), *(source["name"] for source in configuration.get("source", []))]:
            config = self.cache.get("MachineConfig", name)
            if not config:
                return f'machineconfig.machineconfiguration.openshift.io "{name}" not found'
            if generated_by(config) not in (None, self.release.controller_hash):
                expected = self.release.controller_hash
                return f"controller version mismatch for {name} expected {expected} has {generated_by(config)}"
        return None

    def _report_operator(self, failure):
        version = self.release.version
        reason, error = failure or ("", "")
        lead = f"Unable to apply {version}: " if self._upgrading else f"Failed to resync {version} because: "
        available = not failure or self.release.is_new
        blocked = any(is_true(pool, "Degraded") for pool in self.cache.list("MachineConfigPool"))
        why_blocked = ("DegradedPool", "One or more machine config pools are degraded, please see `oc get mcp`")
        conditions = [
            (
                "Progressing",
                self._upgrading,
                "",
                f"{'Working towards' if self._upgrading else 'Cluster version is'} {version}",
            ),
            ("Degraded", failure, reason, error and lead + error),
            ("Available", available, "", f"Cluster {'has deployed' if available else 'not available for'} {version}"),
            ("Upgradeable", not blocked, *(why_blocked if blocked else ("AsExpected",))),
        ]
        versions = [{"name": "operator", "version": self._reached}]
        self._publish(self.cache.get("ClusterOperator", "machine-config"), conditions, versions=versions)

    def _report_etcd(self):
        members = masters(self.cache)
        failing = [node for node in members if not is_true(node, "Ready") or name_of(node) in self.unhealthy_members]
        down = [f"{name_of(node)} is unhealthy" for node in failing]
        up, quorate = len(members) - len(down), not down or len(down) < len(members) / 2
        message = ", ".join([f"{f'{up} of ' if down else ''}{len(members)} members are available", *down])
        available = (quorate, "EtcdQuorate" if quorate else "NoQuorum", message)
        degraded = (down, "UnhealthyMembers", message) if down else (False, "AsExpected", "No unhealthy members found")
        conditions = [("EtcdMembersAvailable", *available), ("EtcdMembersDegraded", *degraded)]
        self._publish(self.cache.get("Etcd", "cluster"), conditions)
        self._publish(self.cache.get("ClusterOperator", "etcd"), [("Available", *available), ("Degraded", *degraded)])

    def _publish(self, obj, wanted, **fields):
        conditions = conditions_of(obj)
        for arguments in wanted:
            conditions = with_condition(conditions, *arguments)
        if obj:
            write_status(self.api, obj, conditions=conditions, **fields)
