"""The stand-in daemon, where both flavours agree or differ only in detail."""

import base64
import gzip
import re

import pytest

from tests.shared_data import needs_shared, recording
from unstick_mco_lab.kinds import MCO_NAMESPACE
from unstick_mco_lab.nodes.bench import CHRONY, FATAL_REGISTRIES, GOOD_REGISTRIES, NEW_OS, OLD_OS, Bench
from unstick_mco_lab.nodes.disk import CURRENT_CONFIG, FORCE_FILE, NO_ORIG, REGISTRIES
from unstick_mco_lab.objects import is_true, name_of, new

DROPIN = "/etc/systemd/system/crio.service.d/10-env.conf"


@pytest.fixture(scope="module", params=["4.6", "4.20"])
def bench(lab, request):
    return Bench(lab, request.param)


def run_workload(node):
    spec = {"nodeName": node.name, "containers": [{"name": "app", "image": "app"}]}
    node.lab.api.create(new("Pod", node.name, "shop", {"app": node.name}, spec=spec))
    node.wait(lambda: is_true(node.lab.cache.get("Pod", node.name, "shop"), "Ready"))


def broken_by_registries(bench):
    """Incident E up to the hand-corrected file."""
    node = bench.node()
    node.point_at(bench.render({REGISTRIES: FATAL_REGISTRIES}))
    node.wait_down()
    assert (node["state"], node.cordoned) == ("Working", True)
    node.sudo(f"printf %s '{GOOD_REGISTRIES}' >{REGISTRIES}")
    return node


def restart_services(node):
    node.sudo("systemctl restart crio; systemctl restart kubelet")


def forge_done(node, render):
    node.annotate(currentConfig=name_of(render), desiredConfig=name_of(render), state="Done", reason="")
    node.uncordon()


def test_an_update_drains_rewrites_deletes_and_reboots_once(bench):
    unit = {"name": "a.service", "enabled": True, "contents": "[Install]\nWantedBy=multi-user.target\n"}
    dropin = {"name": "crio.service", "dropins": [{"name": "10-env.conf", "contents": "[Unit]\n"}]}
    node = bench.node(bench.render({"/etc/gone": "x"}, [unit, dropin], kernelArguments=["a=1"]))
    run_workload(node)
    node.disk.write("/run/volatile", "x")
    boot_id = node.machine.host.boot_id
    units = [{"name": "crio.service", "dropins": [{"name": "10-env.conf"}]}, {"name": "b.service", "mask": True}]
    spec = bench.render(units=units, image=NEW_OS, kernelArguments=["b=2 c"])["spec"]
    source = "data:;base64," + base64.b64encode(gzip.compress(b"packed")).decode()
    packed = {"path": "/usr/local/bin/tool", "mode": 0o755, "contents": {"compression": "gzip", "source": source}}
    spec["config"]["storage"]["files"].append(packed)
    target = bench.store(spec)

    node.point_at(target)
    node.wait_done(target)

    assert (node.machine.reboots, node.machine.updates, node.machine.undrained_reboots) == (1, 1, 0)
    assert node.machine.disk_problems(target) == []
    assert node.disk.read("/var/usrlocal/bin/tool") == b"packed"
    assert node.disk.enablement("b.service") == "masked"
    assert not [
        path for path in node.disk.snapshot() if path in ("/etc/gone", "/run/volatile", DROPIN) or "a.s" in path
    ]
    assert node.machine.host.booted.kargs[-2:] == ("b=2", "c")
    assert node.object["status"]["nodeInfo"]["bootID"] != boot_id
    assert not node.cordoned


@needs_shared
def test_the_real_controllers_renders_roll_out(bench):
    objects = recording({"4.6": "4.6-shadowed-edited", "4.20": "4.20-node-degraded-cordoned"}[bench.flavour])
    renders = [obj for obj in objects if name_of(obj).startswith("rendered-worker")]
    first, last = bench.store(renders[0]["spec"]), bench.store(renders[-1]["spec"])
    node = bench.node(first)
    assert node.machine.disk_problems(first) == []
    assert node.machine.disk_problems(last) != []
    node.point_at(last)
    node.wait_done(last)
    assert node.machine.disk_problems(last) == []


def test_validation_reports_the_first_failure_and_restoring_costs_no_reboot(bench):
    """Procedure (a)."""
    node = bench.node()
    node.sudo(f"cp -p {CHRONY} {REGISTRIES} /root; rm {CHRONY}; chmod 600 {REGISTRIES}")
    node.machine.restart_daemon()
    prefix = f"unexpected on-disk state validating against {name_of(node.render)}: "
    node.wait_reason(f'{prefix}could not stat file "{CHRONY}": lstat {CHRONY}: no such file or directory')
    node.disk.write(CHRONY, "edited")
    node.wait_reason(f'{prefix}content mismatch for file "{CHRONY}"')
    node.sudo(f"mv /root/chrony.conf {CHRONY}")
    modes = "expected: -rw-r--r--/420/0644; received: -rw-------/384/0600"
    node.wait_reason(f'{prefix}mode mismatch for file: "{REGISTRIES}"; {modes}')
    node.sudo(f"mv /root/registries.conf {REGISTRIES}")
    node.wait_done(node.render)
    assert (node["reason"], node.machine.reboots) == ("", 0)


def test_the_force_file_lies_dormant_until_the_pod_restarts(bench):
    node = bench.node()
    node.force()
    node.let_sync()
    assert node.disk.exists(FORCE_FILE)
    assert node.machine.reboots == 0
    bench.lab.api.delete("Pod", name_of(node.pod), MCO_NAMESPACE)
    node.wait(lambda: node.machine.reboots == 1)
    node.wait_done(node.render)


def test_a_missing_render_degrades_and_force_does_not_help(bench):
    node = bench.node()
    node.force()
    node.annotate(desiredConfig="$CORRECT_RENDER")
    reason = node.wait_reason('machineconfig.machineconfiguration.openshift.io "$CORRECT_RENDER" not found')
    assert reason.startswith({"4.6": "prepping update: ", "4.20": "missing MachineConfig"}[bench.flavour])
    node.machine.restart_daemon()
    node.let_sync()
    assert (node["state"], node.disk.exists(FORCE_FILE)) == ("Degraded", True)


def test_an_unreconcilable_change_writes_nothing(bench):
    node = bench.node()
    before = node.disk.snapshot()
    node.point_at(bench.render({CHRONY: "new"}, fips=True))
    node.wait_reason("detected change to FIPS flag")
    assert (node["state"], node.cordoned, node.disk.snapshot()) == ("Unreconcilable", False, before)
    node.point_at(node.render)
    node.wait_done(node.render)
    assert node.machine.reboots == {"4.6": 1, "4.20": 0}[bench.flavour]


def test_a_disruption_budget_blocks_the_drain_until_it_goes(bench):
    node, target, api = bench.node(), bench.render({CHRONY: "new"}), bench.lab.api
    run_workload(node)
    budget = {"minAvailable": 1, "selector": {"matchLabels": {"app": node.name}}}
    api.create(new("PodDisruptionBudget", node.name, "shop", spec=budget))
    bench.lab.machines.timing.drain_timeout = 0.2
    node.point_at(target)
    node.wait_reason(f"{node.name} after 1 hour")
    node.wait(lambda: node.cordoned)
    assert node.machine.disk_problems(node.render) == []
    api.delete("PodDisruptionBudget", node.name, "shop")
    node.wait_done(target)
    assert (node.machine.reboots, node.machine.undrained_reboots) == (1, 0)


def failing_to_pull(bench):
    node, target = bench.node(), bench.render({CHRONY: "new"}, image=NEW_OS)
    node.faults.unpullable.add(NEW_OS)
    node.point_at(target)
    node.wait_reason({"4.6": "podman pull", "4.20": "after retries"}[bench.flavour])
    return node, target


def test_a_failing_pull_has_the_new_files_on_the_disk_and_rolls_back_between_attempts(bench):
    node, target = failing_to_pull(bench)
    with node.machine.lock:
        recorded = {"4.6": target, "4.20": node.render}[bench.flavour]
        assert (node.disk.read(CHRONY), node.disk.current_config().name) == (b"new", name_of(recorded))
        node.faults.retries_paused = True
    node.wait(lambda: node.machine.disk_problems(node.render) == [])
    node.faults.retries_paused = False
    node.faults.unpullable.clear()
    node.wait_done(target)


def test_a_pod_deleted_in_a_failing_pull_stays_until_it_is_killed(bench):
    node, _target = failing_to_pull(bench)
    daemon, syncs = node.machine.daemon, node.machine.daemon.syncs
    bench.lab.api.request("DELETE", f"/api/v1/namespaces/{MCO_NAMESPACE}/pods/{name_of(node.pod)}")
    node.wait_reason({"4.6": "expected target osImageURL", "4.20": "content mismatch"}[bench.flavour])
    assert any("Got SIGTERM, but actively updating" in line for line in daemon.lines)
    assert daemon.syncs > syncs


def test_a_failed_write_is_not_rolled_back(bench):
    node = bench.node()
    node.disk.locate("/usr/bin").mkdir(exist_ok=True)
    node.point_at(bench.render({"/etc/added": "x", "/usr/bin/tool": "x"}))
    assert re.fullmatch(r"open /usr/bin/\.tool\d+: read-only file system", node.wait_reason("read-only"))
    node.point_at(node.render)
    node.wait_done(node.render)
    assert node.machine.disk_problems(node.render) == ["/etc/added is left over from another render"]
    assert node.disk.exists(NO_ORIG.format("/etc/added"))


def test_a_file_of_the_os_comes_back_when_no_render_has_it(bench):
    node, target = bench.node(), bench.render({"/etc/issue": "ours"})
    node.disk.ship("/etc/issue", "the OS's")
    for render, text in ((target, b"ours"), (node.render, b"the OS's")):
        node.point_at(render)
        node.wait_done(render)
        assert node.disk.read("/etc/issue") == text


@pytest.mark.parametrize(("kept", "reason"), [(0, "EOF"), (20, "unexpected EOF")])
def test_a_damaged_record_gives_the_bare_error_of_the_decoder(bench, kept, reason):
    node = bench.node()
    with node.machine.lock:
        node.disk.write(CURRENT_CONFIG, node.disk.read(CURRENT_CONFIG)[:kept])
        node.machine.restart_daemon()
    assert node.wait_reason("EOF") == reason


def test_procedure_b_cures_a_wrong_os(bench):
    node, target = bench.node(), bench.render(image=NEW_OS)
    truthful = node.disk.read(CURRENT_CONFIG)
    node.faults.loses_staged_os = True
    node.point_at(target)
    node.wait_reason(f'expected target osImageURL "{NEW_OS}", have "{OLD_OS}"')
    node.faults.loses_staged_os = False
    if bench.flavour == "4.6":
        node.faults.retries_paused = True
        node.disk.write(CURRENT_CONFIG, truthful)
    node.force()
    node.faults.retries_paused = False
    node.wait_done(target)
    assert node.machine.disk_problems(target) == []


def test_procedure_d_cures_a_dead_crio(bench):
    node = broken_by_registries(bench)
    node.machine.reset_counts()
    node.point_at(node.render)
    node.force()
    assert "dependency job" in node.ssh("sudo -n systemctl restart kubelet").stderr
    restart_services(node)
    node.wait_done(node.render)
    assert (node.machine.reboots, node.machine.undrained_reboots, node.cordoned) == (1, 0, False)
    assert node.machine.disk_problems(node.render) == []


def test_recipe_forcing_while_desired_is_bad_breaks_the_node_again(bench):
    node = broken_by_registries(bench)
    restart_services(node)
    node.wait_reason(f'content mismatch for file "{REGISTRIES}"')
    node.force()
    node.wait_down()
    assert node.disk.read(REGISTRIES).decode() == FATAL_REGISTRIES


def test_recipe_rebooting_before_the_retry_loses_the_force_file(bench):
    node = broken_by_registries(bench)
    restart_services(node)
    node.wait_reason("content mismatch")
    node.faults.retries_paused = True
    node.force()
    forge_done(node, node.render)
    node.ssh("sudo -n systemctl reboot")
    node.wait_reason(f'content mismatch for file "{REGISTRIES}"')
    assert (node["state"], node.disk.exists(FORCE_FILE), node.machine.undrained_reboots) == ("Degraded", False, 1)


def test_recipe_in_steady_mode_leaves_a_green_node_with_wrong_content(bench):
    node = bench.node()
    node.faults.retries_paused = True
    node.disk.write(CHRONY, "edited")
    if bench.flavour == "4.20":
        assert node.wait_reason("mismatch") == f'content mismatch for file "{CHRONY}"'
    node.force()
    forge_done(node, node.render)
    node.faults.retries_paused = False
    node.let_sync()
    assert node["state"] == "Done"
    problems = [f'content mismatch for file "{CHRONY}"', f"{FORCE_FILE} is left behind"]
    assert node.machine.disk_problems(node.render) == problems


def test_recipe_deleting_currentconfig_leaves_residue(bench):
    node, target = bench.node(bench.render({"/etc/gone": "x"}, kernelArguments=["gone"])), bench.render()
    with bench.lab.lock:
        node.disk.remove(CURRENT_CONFIG)
        node.force()
        forge_done(node, target)
        node.machine.restart_daemon()
    node.wait_done(target)
    leftovers = [f"{item} is left over from another render" for item in ("/etc/gone", "gone")]
    assert node.machine.disk_problems(target) == leftovers


def test_the_disk_beats_a_forged_annotation(bench):
    node, target = bench.node(bench.render({"/etc/gone": "x"})), bench.render()
    forge_done(node, target)
    node.wait(lambda: node.machine.reboots == 1)
    node.wait_done(target)
    assert node.machine.disk_problems(target) == []
