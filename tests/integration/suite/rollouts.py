"""Rollouts, each played whole."""

from tests.integration.nodes.operate import rebooted
from tests.integration.proof.cases import settings
from tests.integration.rollout.changes import DEADLY, MAX_PODS, MOTD, instructed
from tests.integration.suite import acts
from unstick_mco_lab.manifests import machine_config


def _roll(lab, reboots, **options):
    return acts.run("rollout", lab, max_reboots=reboots, allow_control_plane=True, soak=2, **options)


def good_change(lab):
    """Three manifests, an approval after the canaries, a second run, and an undo."""
    start, nodes = settings(lab), list(lab.reboots())
    change = [MOTD, MAX_PODS, machine_config("50-master-motd", "master", {"/etc/motd": "Welcome\n"})]
    first = _roll(lab, len(nodes), manifests=change, canary_only=True)
    assert (first.get("msg"), first["state"], first["status"]) == (None, "waiting", "progressing")
    assert instructed(lab) == ["worker-0", "infra-0", "master-0"] == sorted(rebooted(lab), key=instructed(lab).index)

    done = _roll(lab, len(nodes) - 3)
    assert (done.get("msg"), done["state"], done["status"]) == (None, "done", "healthy")
    assert instructed(lab)[3:] == ["worker-1", "master-1", "master-2"]
    assert rebooted(lab) == dict.fromkeys(nodes, 1) and done["report"]["run"]["reboots"] == len(nodes)
    times = done["report"]["run"]["node_times"]
    assert sorted(item["node"] for item in times) == sorted(nodes)
    assert all(None not in (item["drain_seconds"], item["reboot_seconds"]) for item in times)

    lab.mark()
    again = _roll(lab, 0, manifests=change)
    assert (again["changed"], again["state"], lab.writes()) == (False, "unchanged", [])
    undone = acts.run("undo", lab, run_id=done["run_id"], max_reboots=len(nodes), allow_control_plane=True)
    assert (undone.get("msg"), settings(lab)) == (None, start)


def _assert_taken_back(lab, result, start):
    assert (result["state"], result["failed"], result["status"]) == ("taken_back", True, "healthy"), result["msg"]
    assert (rebooted(lab), settings(lab)) == ({"worker-0": 2}, start)


def deadly_change(lab):
    start = settings(lab)
    result = _roll(lab, 3, manifests=[DEADLY], stuck_after=40 if lab.upstream else 3)
    _assert_taken_back(lab, result, start)
    assert result["report"]["rollout"]["failure"]["culprits"] == ["MachineConfig/50-mount-storage"]
    assert "ssh" in lab.machines["worker-0"].sessions


def failed_gate(lab):
    start = settings(lab)
    assert _roll(lab, 3, manifests=[MOTD, MAX_PODS], has_gate=True)["at_gate"] == "worker-0"
    _assert_taken_back(lab, _roll(lab, 2, has_gate=True, gate_failed="the smoke test failed"), start)
