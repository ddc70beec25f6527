"""What only the 4.20 daemon does."""

import pytest

from unstick_mco_lab.nodes.bench import CHRONY, GOOD_REGISTRIES, NEW_OS, Bench
from unstick_mco_lab.nodes.disk import REGISTRIES
from unstick_mco_lab.objects import name_of

MIRROR = '[[registry]]\nlocation = "a.example"\n[[registry.mirror]]\nlocation = "b.example"\npull-from-mirror = "{}"\n'


@pytest.fixture(scope="module")
def bench(lab):
    return Bench(lab, "4.20")


@pytest.mark.parametrize(
    ("files", "drains"),
    [
        ({"/etc/containers/registries.d/a.yaml": "{}"}, False),
        ({REGISTRIES: GOOD_REGISTRIES + MIRROR.format("digest-only")}, False),
        ({REGISTRIES: GOOD_REGISTRIES + MIRROR.format("tag-only")}, True),
    ],
)
def test_rebootless_updates(bench, files, drains):
    node, target = bench.node(), bench.render(files)
    node.point_at(target)
    node.wait_done(target)
    assert (node.machine.updates, node.machine.reboots, node.machine.disk_problems(target)) == (1, 0, [])
    assert any("requesting cordon and drain" in line for line in node.machine.daemon.lines) == drains
    assert node["lastAppliedDrain"] == f"uncordon-{name_of(target)}"


def test_drift_degrades_a_running_node_and_restoring_heals_it(bench):
    node = bench.node()
    content = node.disk.read(CHRONY)
    node.disk.write(CHRONY, "edited")
    node.wait_reason(f'validating against {name_of(node.render)}: content mismatch for file "{CHRONY}"')
    node.disk.write(CHRONY, content)
    node.wait_done(node.render)
    assert node.machine.reboots == 0


def test_kernel_arguments_and_enablement_are_validated(bench):
    unit = {"name": "a.service", "enabled": True, "contents": "[Install]\nWantedBy=multi-user.target\n"}
    node = bench.node(bench.render(units=[unit], kernelArguments=["a=1"]))
    node.sudo("rpm-ostree kargs --delete a=1; systemctl disable a")
    node.machine.restart_daemon()
    node.wait_reason("missing expected kernel arguments: [a=1]")
    node.sudo("rpm-ostree kargs --append=a=1")
    node.wait_reason('unit "a.service" expected enabled=true, but systemd reports "disabled"')
    node.sudo("systemctl enable a.service")
    node.wait_done(node.render)


def test_recipe_uncordoning_by_hand_reboots_an_undrained_node(bench):
    node, target = bench.node(), bench.render(image=NEW_OS)
    node.faults.unpullable.add(NEW_OS)
    node.point_at(target)
    node.wait_reason("after retries")
    node.uncordon()
    node.faults.unpullable.clear()
    node.wait_done(target)
    assert node.machine.undrained_reboots == 1
