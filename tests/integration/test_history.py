"""The history playbook, live and from a dump, and the kinds that explain a state, against the lab."""

import json

from plugins.module_utils._operations.diagnosis import DIAGNOSIS_INFO
from plugins.module_utils._operations.history import HISTORY_INFO
from tests.integration.calls import call, playbook
from tests.schemas import valid
from unstick_mco_lab.manifests import kubelet_config, machine_config
from unstick_mco_lab.objects import new

HOSTILE = "/etc/<script>{{ 7 * 7 }}"


def test_the_history_tells_what_happened(lab, tmp_path):
    lab.load("healthy", "4.20", {"master": 1, "worker": 1})
    for change in (
        machine_config("50-odd", "worker", {HOSTILE: "a"}),
        kubelet_config("pods", "worker", {"maxPods": 300}),
    ):
        lab.age(3600)
        lab.api.create(change)
        lab.settle()
    live = call(HISTORY_INFO, lab, pools=["worker"])
    pods, odd = live["history"][:2]
    assert [[item["name"] for item in rollout["sources"]] for rollout in (odd, pods)] == [
        ["50-odd"],
        ["pods"],
    ]
    assert sum(rollout["action"] == "reboot" for rollout in (odd, pods)) == lab.reboots()["worker-0"]
    assert pods["sources"][0]["written_by"] and pods["finished_at"] and not lab.writes()

    lab.dump(tmp_path / "dump.json")
    options = {"mco_source": str(tmp_path / "dump.json"), "mco_report_dir": str(tmp_path), "mco_pools": ["worker"]}
    done = playbook("unstick.mco.history", "-e", json.dumps(options))
    assert done.returncode == 0 and "KubeletConfig/pods" in done.stdout and HOSTILE in done.stdout, done.stdout
    report = valid(json.loads((tmp_path / "localhost.json").read_text()), "report")
    assert report["history"] == live["history"]
    page = (tmp_path / "localhost.html").read_text()
    assert page.count('<a class="mark') == len(live["history"]) and "<script" not in page


def test_the_kinds_that_explain_a_state_are_read_live(lab):
    lab.load("healthy", "4.20", {"master": 1, "worker": 1})
    lab.api.patch("Node", "worker-0", {"spec": {"unschedulable": True}})
    lab.api.create(new("NodeMaintenance", "disk", spec={"nodeName": "worker-0"}))
    fault = {"type": "ValidMachineConfig", "status": "False", "message": 'configmap "time" is invalid'}
    lab.api.create(new("NodePool", "blue", namespace="default", spec={}))
    lab.api.patch_status("NodePool", "blue", {"conditions": [fault]}, "default")
    report = call(DIAGNOSIS_INFO, lab)
    found = {finding["rule"]: [item["name"] for item in finding["objects"]] for finding in report["findings"]}
    assert found == {"hosted_pool_failed": ["time", "blue"], "node_left_cordoned": ["worker-0", "disk"]}
    assert [item["rule"] for item in report["skipped"]] == ["run_unfinished"]
