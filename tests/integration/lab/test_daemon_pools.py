"""The nodes together with the controller and the operator."""

from unstick_mco_lab.kinds import MCO_NAMESPACE
from unstick_mco_lab.manifests import machine_config
from unstick_mco_lab.nodes.bench import BenchNode
from unstick_mco_lab.nodes.faults import PIVOT_DROPIN
from unstick_mco_lab.nodes.pods import DAEMON, environment, is_daemon
from unstick_mco_lab.objects import name_of


def nodes_of(lab):
    return [BenchNode(lab, machine) for machine in lab.machines]


def test_recipe_with_no_daemon_running_the_controller_believes_done_and_moves_on(lab):
    lab.load("healthy", "4.20", {"worker": 2})
    nodes, before = nodes_of(lab), name_of(lab.target("worker"))
    for node in nodes:
        node.faults.daemon_crashes = True
    lab.api.create(machine_config("50-motd", "worker", {"/etc/motd": "Welcome\n"}))
    (first,) = lab.wait_for(lambda: [node for node in nodes if node["desiredConfig"] != before])
    first.annotate(currentConfig=first["desiredConfig"], state="Done")
    lab.wait_for(lambda: all(node["desiredConfig"] != before for node in nodes))
    assert any("/etc/motd" in problem for problem in first.machine.disk_problems(lab.target("worker")))


def test_incident_b_outlasts_the_rollout_of_a_clean_daemon_set(lab):
    lab.load("incident_b", nodes={"master": 2, "worker": 1, "infra": 1})
    master, _other, worker, infra = nodes_of(lab)
    assert "proxyconnect tcp: dial tcp: lookup proxy-fake" in infra["reason"]
    terminating = []
    lab.cache.handlers.append(record := lambda *event: terminating.append(_terminating_daemons(lab)))
    daemon_set = lab.api.get("DaemonSet", DAEMON, MCO_NAMESPACE)
    del daemon_set["spec"]["template"]["spec"]["containers"][0]["env"][1:]
    generation = lab.api.update(daemon_set)["metadata"]["generation"]

    def rolled_out():
        status = lab.cache.get("DaemonSet", DAEMON, MCO_NAMESPACE)["status"]
        counts = {status.get(key) for key in ("updatedNumberScheduled", "numberAvailable")}
        return status["observedGeneration"] == generation and counts == {4}

    lab.wait_for(rolled_out)
    lab.cache.handlers.remove(record)
    assert max(terminating) <= 1
    # The rollout itself kills the daemon that was only failing to pull.
    for node in (master, worker, infra):
        assert environment(node.pod) == {}
        node.wait_reason("expected target osImageURL")


def _terminating_daemons(lab):
    return sum(is_daemon(pod) and "deletionTimestamp" in pod["metadata"] for pod in lab.cache.list("Pod"))


def test_incident_d_ends_when_the_drop_in_goes(lab):
    lab.load("incident_d", "4.6", {"master": 2})
    node, other = nodes_of(lab)
    assert node["reason"].endswith(f'content mismatch for file "{PIVOT_DROPIN}"')
    assert node.sudo(f"cat {PIVOT_DROPIN}; rm {PIVOT_DROPIN}") == "[Unit]\n"
    lab.wait_for(lambda: not lab.problems())
    assert lab.reboots() == {node.name: 0, other.name: 1}
