"""Faults on nodes. Each acts on the cluster or a disk, and leaves the rest to the controller and the daemons."""

from tests.integration import everyday
from tests.integration.calls import CONSENT
from tests.integration.nodes.operate import annotate, cluster_writes, cordon, holds, pause, rebooted
from tests.integration.suite import acts, facts
from tests.integration.suite.acts import await_failure, change, findings, revert, until
from unstick_mco_lab import reactions, scenarios
from unstick_mco_lab.controller import ignition
from unstick_mco_lab.nodes.disk import REGISTRIES
from unstick_mco_lab.nodes.faults import DROPIN_NAME, PIVOT_DROPIN
from unstick_mco_lab.objects import ROLE, name_of, new
from unstick_mco_lab.operators import running

WORKER = "worker-0"
SYSTEMD = "/etc/systemd/system"
MOTD, STORAGE, NEW_FILE = "/etc/motd", "/etc/containers/storage.conf", "/etc/crio/crio.conf.d/99-new"
READ_ONLY = {"/usr/bin/tool": "x\n"}
BAD = "60-bad"


def files_and_units(lab):
    service = "[Service]\nExecStart=/bin/true\n"
    installed = service + "[Install]\nWantedBy=multi-user.target\n"
    dropins = [{"name": "empty.conf", "contents": ""}, {"name": "text.conf", "contents": "[Unit]\n"}]
    units = [
        {"name": "on.service", "enabled": True, "contents": installed},
        {"name": "off.service", "enabled": False, "contents": installed},
        {"name": "static.service", "enabled": True, "contents": service},
        {"name": "chronyd.service", "mask": True},
        {"name": "sshd.service", "dropins": dropins},
    ]
    change(lab, "50-files-and-units", {MOTD: "Welcome\n", "/etc/empty": ""}, units, kernelArguments=["nosmt"])


def await_drift(lab, name):
    if not facts.DRIFT_MONITOR.holds(lab):
        lab.machines[name].restart_daemon()
    await_failure(lab, name)


def edit(name):
    def disturb(lab):
        lab.machines[name].disk.write("/etc/containers/policy.json", "{}\n")
        await_drift(lab, name)

    return disturb


def drift_of_every_kind(lab):
    disk = lab.machines[WORKER].disk
    with lab.lock:
        disk.write(MOTD, "edited\n")
        disk.locate("/etc/containers/policy.json").chmod(0o600)
        disk.remove("/etc/empty")
        disk.link(f"{SYSTEMD}/static.service", "/dev/null")
        disk.write(f"{SYSTEMD}/sshd.service.d/empty.conf", "[Unit]\n")
        if facts.ENABLEMENT_IS_VALIDATED.holds(lab):
            disk.remove(f"{SYSTEMD}/multi-user.target.wants/on.service")
            disk.link(f"{SYSTEMD}/multi-user.target.wants/off.service", f"{SYSTEMD}/off.service")
    await_drift(lab, WORKER)


def garbage_annotations(lab):
    annotate(lab, WORKER, currentConfig="$CORRECT_RENDER", desiredConfig="$CORRECT_RENDER", state="Done", reason="")
    await_failure(lab, WORKER, "not found")


def left_drained(lab):
    request = f"drain-{name_of(lab.target('worker'))}"
    annotate(lab, WORKER, desiredDrain=request)
    until(lab, "the drain", lambda: lab.machines[WORKER].annotation("lastAppliedDrain") == request)


def cordoned_by_hand(lab):
    cordon(lab, WORKER)


def lost_os_update(lab):
    machine = lab.machines[WORKER]
    machine.faults.loses_staged_os = True
    with acts.one_update(lab):
        acts.upgrade(lab)
    await_failure(lab, WORKER, "osImageURL")
    machine.faults.loses_staged_os = False


def deleted_render_in_a_pause(lab):
    earlier = name_of(lab.target("worker"))
    pause(lab, "worker")
    change(lab, f"60-after-{earlier}", {f"/etc/after-{earlier}": "x\n"})
    lab.api.delete("MachineConfig", earlier)
    until(lab, "the daemon to miss its config", lambda: _wakes_to(lab.machines[WORKER], "not found"))


def deleted_render(lab):
    deleted_render_in_a_pause(lab)
    pause(lab, "worker", False)


def end_the_pause(lab):
    revert(lab, f"60-after-{lab.machines[WORKER].annotation('currentConfig')}")
    pause(lab, "worker", False)
    acts.await_done(lab)


def _wakes_to(machine, text):
    """An idle daemon looks at its configs when the kubelet next reports."""
    machine.heartbeat()
    return text in machine.annotation("reason")


def assert_changes_nothing(lab, module, **options):
    lab.mark()
    result = acts.run(module, lab, **CONSENT, **options)
    assert (result["changed"], cluster_writes(lab), rebooted(lab)) == (False, [], {}), result.get("msg")
    return result


def reverted(files, reason=""):
    """A config that the daemon cannot finish writing. It is named while it stands, and then taken back."""

    def disturb(lab):
        change(lab, BAD, {**files, **READ_ONLY})
        await_failure(lab, WORKER, reason if facts.UPDATE_VALIDATES_FIRST.holds(lab) else "")
        report = acts.diagnose(lab)
        assert BAD in [item["objects"][0]["name"] for item in findings(report)], report["findings"]
        assert findings(report, "node_config_drift") == []
        assert_changes_nothing(lab, "remediate")
        revert(lab, BAD)

    return disturb


def assert_no_new_file(lab):
    assert not lab.machines[WORKER].disk.exists(NEW_FILE)


def down_on_a_reverted_config(lab):
    machine = lab.machines[WORKER]
    no_location = 'unqualified-search-registries = ["docker.io"]\n[[registry]]\nprefix = ""\ninsecure = true\n'
    change(lab, "99-zz-registries", {REGISTRIES: no_location, "/etc/needs-a-reboot": "x\n"})
    _await_down(lab, [machine.name])
    revert(lab, "99-zz-registries")


def _await_down(lab, names=None):
    """By default, one node of each pool."""

    def down():
        found = [m.name for m in lab.machines if m.reboots and m.powered and not m.alive]
        return found == names if names else len(found) == len({m.name.rpartition("-")[0] for m in lab.machines})

    until(lab, "nodes to go down", down)
    until(lab, "the kubelets' silence to show", lambda: lab.cache.caught_up(("Node",)))


def protected_pod(lab):
    _add_workloads(lab)
    everyday.change(lab, "behind-the-pod")
    until(lab, "the unprotected pod to be evicted", lambda: _workloads(lab) == ["database-0"])


def failing_pull(lab):
    """While it pulls, the daemon has the new files on disk. Nobody else has touched them."""
    machine, text = lab.machines[WORKER], "# with the new OS\n"
    with acts.one_update(lab):
        machine.faults.unpullable.add(acts.upgrade(lab))
        change(lab, "71-motd", {MOTD: text})
    await_failure(lab, WORKER)
    until(lab, "the next attempt", lambda: machine.disk.read(MOTD) == text.encode())

    report = acts.diagnose(lab, check_drift=True)
    assert findings(report, "node_config_drift") == []
    assert findings(report, "node_image_pull_failed"), report["findings"]
    assert_changes_nothing(lab, "restore_node_files", nodes=[WORKER])
    assert_changes_nothing(lab, "remediate")

    machine.faults.unpullable.clear()
    acts.await_done(lab)
    assert rebooted(lab) == {WORKER: 1}


def _add_workloads(lab):
    for app in ("database", "web"):
        spec = {"nodeName": WORKER, "containers": [{"name": app, "image": f"registry.example.com/{app}"}]}
        pod = new("Pod", f"{app}-0", "shop", {"app": app}, spec=spec, status=running(spec))
        lab.api.create(pod)
    budget = {"minAvailable": 1, "selector": {"matchLabels": {"app": "database"}}}
    lab.api.create(new("PodDisruptionBudget", "database", "shop", spec=budget))
    until(lab, "the budget's count", lambda: _budget(lab)["status"].get("currentHealthy"))


def _budget(lab):
    return lab.api.get("PodDisruptionBudget", "database", "shop")


def _relax_budget(lab):
    lab.api.patch("PodDisruptionBudget", "database", {"spec": {"minAvailable": 0}}, "shop")
    until(lab, "the budget to allow a drain", lambda: _budget(lab)["status"].get("observedGeneration") == 2)


def _workloads(lab):
    return [name_of(pod) for pod in lab.api.list("Pod", "shop")]


def assert_drained(lab):
    assert _workloads(lab) == []
    lab.api.delete("PodDisruptionBudget", "database", "shop")


def drift_under_a_budget(lab):
    """A forced update is held until the budget's owner has made room."""
    _add_workloads(lab)
    edit(WORKER)(lab)
    assert "PodDisruptionBudget/shop/database" in holds(assert_changes_nothing(lab, "remediate", drift_repair="force"))
    _relax_budget(lab)


def blocked_drain(lab):
    _add_workloads(lab)
    change(lab, "60-behind-the-drain", {"/etc/behind-the-drain": "x\n"}, kernelArguments=["quiet"])
    until(lab, "the unprotected pod to be evicted", lambda: _workloads(lab) == ["database-0"])
    until(lab, "the finding", lambda: findings(acts.diagnose(lab, **acts.IMPATIENT), "node_drain_blocked"))

    report = assert_changes_nothing(lab, "remediate", **acts.IMPATIENT)["report"]
    (finding,) = findings(report, "node_drain_blocked")
    assert finding["objects"][0] == {"kind": "PodDisruptionBudget", "name": "database", "namespace": "shop"}, finding
    assert _workloads(lab) == ["database-0"]

    _relax_budget(lab)
    acts.await_done(lab)
    assert rebooted(lab) == {WORKER: 1}


def stale_proxy(lab):
    scenarios.stale_daemon_proxy(lab)
    acts.await_daemons(lab)
    acts.await_done(lab)


def assert_no_proxy(lab):
    assert not any("HTTPS_PROXY" in machine.daemon.env for machine in lab.machines)
    lab.operator.stalled = False


def incident_b(lab):
    """No daemon can pull the new OS. One keeps trying, and the other is killed in its pull."""
    lab.machines.timing.sigkill = 10
    stale_proxy(lab)
    with acts.one_update(lab):
        acts.upgrade(lab)
    machine, target = lab.machines[WORKER], name_of(lab.target("worker"))
    until(lab, "the pull", lambda: machine.disk.current_config().name == target)
    machine.restart_daemon()
    await_failure(lab, WORKER, "osImageURL")
    await_failure(lab, "infra-0", "proxyconnect")


def empty_dropin(lab):
    units = [{"name": "pivot.service", "dropins": [{"name": DROPIN_NAME, "contents": ""}]}]
    spec = {"config": ignition.config("3.1.0", units=units)}
    lab.api.create(new("MachineConfig", "00-master-pivot", labels={ROLE: "master"}, spec=spec))
    reactions.await_rendering(lab)


def incident_d(lab):
    """No branch tip has the faulty writer any more, so this leaves the text that it left."""
    lab.machines["master-0"].disk.write(PIVOT_DROPIN, "[Unit]\n")
    lab.machines["master-0"].restart_daemon()
    await_failure(lab, "master-0", PIVOT_DROPIN)
    assert "an MCO bug" in findings(acts.diagnose(lab), "node_config_drift")[0]["summary"]


def incident_e(lab):
    scenarios.empty_registry_entry(lab)
    _await_down(lab)


def incident_e_by_a_search_registry(lab):
    scenarios.set_registry_sources(lab, {"containerRuntimeSearchRegistries": ["quay.io/team"]})
    _await_down(lab)
