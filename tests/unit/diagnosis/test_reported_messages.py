"""Messages from public bug reports, each put where it was seen, in the state that its report describes."""

import json
import re

import pytest

from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.kinds import MCO_NAMESPACE
from plugins.module_utils._mco.snapshot import DAEMON
from tests.shared_data import SHARED, needs_shared
from tests.unit.builders import condition, machine_config, node, obj, pool
from tests.unit.diagnosis.clusters import (
    HOURS,
    MASTER,
    NEW,
    OLD,
    alarms,
    degraded,
    installing,
    judge,
    not_found,
    operator,
    rolling,
    working,
)
from tests.unit.diagnosis.expected import REPORTS

pytestmark = needs_shared


def reports():
    return {report["id"]: report for report in map(json.loads, (SHARED / "reports.jsonl").read_text().splitlines())}


def as_reason(message):
    """The node's own words, out of a pool's message or a log line."""
    quoted = re.fullmatch(r'Node \S+ is reporting: (".*")', message, re.DOTALL)
    return json.loads(quoted[1]) if quoted else message.removeprefix("Marking Degraded due to: ")


def on_a_node(report):
    return [rolling(), degraded(as_reason(report["message"]), desired=NEW, cordoned=True)], {}


def at_install(report):
    first = next(iter(re.findall(r"rendered-master-\w+", report["message"])), "rendered-master-0")
    on_node = report["where"] == "node_reason"
    master = node("m0", "master", first, state="Degraded", reason=report["message"] if on_node else not_found(first))
    return [installing(), master, *([] if on_node else [operator(report["message"])])], {}


def in_the_log(report):
    return [rolling(), working()], {"version": "4.8.0", "logs": {"w0": [report["message"]]}}


def named_only_in_the_log(report):
    logs = {"w0": ["expected target osImageURL quay.io/os@sha256:abc", report["message"]]}
    return on_a_node(report)[0], {"logs": logs}


def behind_the_operator(report):
    reason = report["state"].partition("source): ")[2]
    master = node("m0", "master", MASTER, state="Degraded", reason=reason, cordoned=True)
    return [master, operator(report["message"])], {}


def reverted(report):
    return [degraded(as_reason(report["message"]), desired=NEW, cordoned=True)], {}


def unrenderable(report):
    source = machine_config("50-future", "worker")
    source["spec"]["config"]["ignition"]["version"] = "3.6.0"
    stated = condition("RenderDegraded", message=report["message"].rpartition('": "')[2])
    return [source, pool("worker", OLD, conditions=[stated]), operator(report["message"])], {}


def hung_in_boot(report):
    master = node("m0", "master", MASTER, NEW, "Working", ready=False, cordoned=True, age=HOURS)
    return [pool("master", NEW, MASTER), master, operator(report["message"])], {}


def master_in_a_custom_pool(report):
    master = node("m0", "master", MASTER)
    master["metadata"]["labels"]["node-role.kubernetes.io/nodeobservability"] = ""
    return [master, pool("nodeobservability", OLD)], {"version": "4.10.3"}


def no_daemon_ready(report):
    status = {"desiredNumberScheduled": 3, "numberReady": 0}
    return [obj(kinds.DAEMON_SET, DAEMON, {}, status, namespace=MCO_NAMESPACE)], {"logs": {"m0": [report["message"]]}}


def on_a_kubelet_config(report):
    spec = {"machineConfigPoolSelector": {"matchLabels": {"no": "pool"}}, "kubeletConfig": {"maxPods": 9}}
    status = {"conditions": [condition("Failure", "False", report["message"])]}
    return [obj(kinds.KUBELET_CONFIG, "lost", spec, status)], {}


STATES = {
    **dict.fromkeys(["r01", "r02", "r03", "r06", "r07"], at_install),
    "r11": in_the_log,
    "r21": named_only_in_the_log,
    "r30": behind_the_operator,
    "r32": reverted,
    "r34": unrenderable,
    "r36": hung_in_boot,
    "r39": master_in_a_custom_pool,
    "r42": no_daemon_ready,
    "r45": on_a_kubelet_config,
}


def test_the_table_has_every_report_with_a_message():
    assert {name for name, report in reports().items() if report["message"]} == set(REPORTS)


@pytest.mark.parametrize("name", REPORTS)
def test_report(name):
    objects, more = STATES.get(name, on_a_node)(reports()[name])
    diagnosis = judge(*objects, **more)
    assert alarms(diagnosis)
    assert [finding.rule for finding in diagnosis.findings if not finding.caused_by] == [REPORTS[name]]
