"""A node that a fatal config took down is traced to its source, and comes back once that is gone."""

import pytest

from tests.integration.nodes.operate import assert_healthy, refused, run, succeeds
from tests.unit.subjects.machine_configs.test_fatal_configs import FATAL, ref_of

pytestmark = pytest.mark.thorough


@pytest.mark.parametrize(
    ("name", "unit"),
    [("thresholds", "kubelet"), ("reservation", "kubelet"), ("broken drop-in", "crio"), ("broken crio.conf.d", "crio")],
)
def test_a_node_dies_of_a_fatal_config_and_is_revived(lab, name, unit):
    source = FATAL[name]
    metadata = {key: source["metadata"][key] for key in ("name", "labels") if key in source["metadata"]}
    lab.load("healthy", "4.20", nodes={"master": 0, "worker": 2})
    lab.api.create({"kind": source["kind"], "metadata": metadata, "spec": source["spec"]})
    lab.wait_for(lambda: lab.reboots()["worker-0"], 60)
    lab.settle()
    machine = lab.machines["worker-0"]
    with lab.lock:
        assert "exited with error code" in machine.host.start(f"{unit}.service")
        assert not machine.alive

    cause, symptom, *_ = run("health_check", lab)["report"]["findings"]
    assert (cause["id"], symptom["rule"]) == (f"config_fatal:{ref_of(source)}", "node_down_in_update")
    refused("revive_node", lab, "its cause comes first", nodes=["worker-0"], max_reboots=1)

    lab.api.delete(source["kind"], metadata["name"])
    lab.settle()
    lab.mark()
    assert succeeds("remediate", lab, max_reboots=1)["status"] == "healthy"
    assert_healthy(lab, {"worker-0": 1})
