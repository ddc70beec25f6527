import pytest

from plugins.module_utils._kube import kinds
from tests.unit.builders import condition, node, obj
from tests.unit.diagnosis.clusters import (
    HOURS,
    NEW,
    OLD,
    draining,
    judge,
    rolling,
    tainted,
    working,
)


def phases(*conditions, config=NEW):
    status = {"conditions": [condition("Updated", "False", age=HOURS), *conditions]}
    return obj(kinds.CONFIG_NODE, "w0", {"configVersion": {"desired": config}}, status)


def test_progressing_says_what_each_node_is_doing():
    diagnosis = judge(rolling(age=60), draining(), working("w1", ready=False, age=60), node("w2", "worker", NEW))
    assert diagnosis.in_progress == (f"pool worker has 1 of 3 nodes on {NEW}; w0 is being drained; w1 is rebooting",)
    assert judge().in_progress == ()


@pytest.mark.parametrize(
    ("report", "status"),
    [
        (phases(condition("Drained", age=60), condition("AppliedFilesAndOS", "Unknown", age=60)), "progressing"),
        (phases(condition("Drained", "Unknown", "Error: Node Drain has not succeeded", 60)), "stuck"),
        (phases(condition("Drained", age=60), config=OLD), "stuck"),
    ],
)
def test_a_finished_phase_is_progress_and_a_retry_is_not(report, status):
    diagnosis = judge(rolling(), tainted(working(), HOURS), report)
    assert diagnosis.status == status
    assert ("applying the files and the OS" in "".join(diagnosis.in_progress)) is (status == "progressing")
