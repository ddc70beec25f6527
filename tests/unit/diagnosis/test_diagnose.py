import copy
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils._base.errors import UnstickError
from plugins.module_utils._base.options import Options
from plugins.module_utils._diagnosis.rule import Rule
from plugins.module_utils._kube import kinds
from plugins.module_utils._subjects import catalogue
from plugins.module_utils._subjects.catalogue import RULES
from tests.shared_data import ROOT
from tests.unit.builders import node, pool, snapshot
from tests.unit.diagnosis.clusters import (
    OLD,
    alarms,
    app_pod,
    budget,
    cluster,
    degraded,
    draining,
    judge,
    mco_pod,
    operator,
    rolling,
)
from tests.unit.product import diagnose

DRIFT = 'content mismatch for file "/etc/motd"'
RULE_IDS = sorted(rule.id for rule in RULES)


def all_but(*absent):
    return [kind for kind in kinds.SNAPSHOT_KINDS if kind not in absent]


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ([], "healthy"),
        ([rolling(age=5)], "progressing"),
        ([node("w0", "worker", OLD, cordoned=True)], "at_risk"),
        ([degraded(DRIFT)], "stuck"),
        ([pool("worker", OLD, paused=True)], "healthy"),
    ],
)
def test_status(changes, status):
    assert judge(*changes).status == status


@pytest.mark.parametrize("ignore", ["node_config_drift", "node_config_drift:/etc/motd"])
def test_an_ignored_finding_is_reported_but_not_counted(ignore):
    diagnosis = judge(degraded(DRIFT), ignore=(ignore,))
    assert diagnosis.status == "healthy"
    assert [finding.ignored for finding in diagnosis.findings] == [True]


def test_nothing_to_judge_is_unknown():
    diagnosis = diagnose(snapshot(), Options())
    assert diagnosis.status == "unknown"
    assert "no MachineConfigPool" in diagnosis.error


def test_damaged_nodes_are_never_healthy_and_the_file_is_named():
    gaps = {"Node": "w3.yaml is damaged", "core/nodes/w3.yaml": "not valid YAML"}
    diagnosis = judge(complete=all_but(kinds.NODE), gaps=gaps, live=False)
    assert (diagnosis.status, diagnosis.error) == ("unknown", "w3.yaml is damaged")
    assert {("input", "core/nodes/w3.yaml: not valid YAML"), ("pool_blocked", gaps["Node"])} <= set(diagnosis.skipped)


def test_a_failed_read_is_unknown_unless_something_is_critical():
    error = UnstickError("403 on proxies")
    assert (judge(error=error).status, judge(error=error).error) == ("unknown", "403 on proxies")
    assert judge(degraded(DRIFT), error=error).status == "stuck"


def test_a_crashing_rule_is_named_and_costs_no_other_finding():
    def crash(snapshot, options):
        raise ValueError("hunter2")

    rules = [Rule("odd", crash), *RULES]
    diagnosis = diagnose(cluster(), Options(), rules)
    assert diagnosis.status == "unknown"
    assert "odd" in diagnosis.error
    assert "hunter2" not in repr(diagnosis)
    assert diagnose(cluster(degraded(DRIFT)), Options(), rules).status == "stuck"


def test_not_collected_is_not_deleted():
    diagnosis = judge(without=[OLD], complete=all_but(kinds.MACHINE_CONFIG), live=False)
    assert alarms(diagnosis) == []
    assert "rendered_config_missing" in dict(diagnosis.skipped)


def places(value):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield value, key
        yield from places(child)


TROUBLED = [rolling(), draining(), degraded(DRIFT, "w1"), app_pod(), budget(), operator("x")]
TROUBLED.append(mco_pod("machine-config-daemon", "w2", down_for=900, waiting="CrashLoopBackOff"))


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.data(), st.sampled_from([None, 7, "", "x", [], [None], {}, True]))
def test_one_odd_value_never_hides_the_trouble(data, odd):
    objects = copy.deepcopy(TROUBLED)
    parent, key = data.draw(st.sampled_from([place for item in objects for place in places(item)]))
    parent[key] = odd
    assert judge(*objects).status in ("stuck", "unknown")


def test_every_rule_has_an_entry_in_the_docs():
    entries = re.split(r"^### ", (ROOT / "docs" / "rules.md").read_text(), flags=re.MULTILINE)[1:]
    assert sorted(entry.split("\n")[0] for entry in entries) == sorted(catalogue.RULE_IDS)
    for entry in entries:
        assert all(f"**{part}" in entry for part in ("Symptom", "Cause", "Do not")), entry
        assert "**Repair" in entry or "**By hand" in entry, entry
