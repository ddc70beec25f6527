"""Control planes of one node, of two, and of two with an arbiter."""

import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.topology import drains_nodes
from plugins.module_utils._planning.budget import RebootBudget
from plugins.module_utils._planning.consent import consent_holds
from plugins.module_utils._planning.repair import Cost, Stage
from plugins.module_utils._subjects.pools.rules import RULES
from plugins.module_utils._subjects.preflight.readiness import upgrade_findings
from tests.unit.builders import ago, cluster_version, condition, machine_config, node, obj, pool, snapshot
from tests.unit.mco.test_quorum import etcd
from tests.unit.product import diagnose
from tests.unit.subjects.preflight.test_readiness import budget

ARBITER, DUAL, SINGLE = "HighlyAvailableArbiter", "DualReplica", "SingleReplica"
MEMBERS = {SINGLE: ["master-0"], DUAL: ["master-0", "master-1"], ARBITER: ["master-0", "master-1", "arbiter-0"]}


def member(name, *configs, **state):
    role = name.partition("-")[0]
    built = node(name, role, *(configs or ["old"]), **state)
    built["metadata"]["labels"] = {f"node-role.kubernetes.io/{role}": ""}
    return built


def cluster(topology, *objects, version="5.0.1"):
    names = [*MEMBERS[topology], "worker-0", "worker-1"]
    return snapshot(
        cluster_version(version),
        obj(kinds.INFRASTRUCTURE, "cluster", status={"controlPlaneTopology": topology}),
        etcd(f"{len(MEMBERS[topology])} members are available"),
        *(pool(name.partition("-")[0], "old") for name in names),
        *map(member, names),
        *map(machine_config, ("old", "new")),
        *objects,
    )


def holds(state, allow_control_plane=True, stage=Stage.NODE, reboots=(), nodes=()):
    options = Options(max_reboots=9, allow_control_plane=allow_control_plane)
    return " ".join(hold.reason for hold in consent_holds(Cost(stage, reboots, nodes), state, options, RebootBudget()))


@pytest.mark.parametrize("topology", MEMBERS)
def test_a_worker_may_reboot_and_a_master_may_be_repaired_without_one(topology):
    assert holds(cluster(topology), False, nodes=("worker-0",), reboots=("worker-0",)) == ""
    assert holds(cluster(topology), nodes=("master-0",)) == ""


@pytest.mark.parametrize(("topology", "held"), [(SINGLE, True), (DUAL, True), (ARBITER, False)])
def test_a_master_reboots_only_where_a_member_can_be_spared(topology, held):
    assert bool(holds(cluster(topology), nodes=("master-0",), reboots=("master-0",))) is held


@pytest.mark.parametrize(("topology", "down"), [(DUAL, "master-1"), (ARBITER, "master-1"), (ARBITER, "arbiter-0")])
def test_no_master_is_touched_while_another_member_is_down(topology, down):
    assert "quorum" in holds(cluster(topology, member(down, ready=False)), nodes=("master-0",))


def test_the_arbiter_needs_the_control_planes_consent():
    assert "control plane: arbiter-0" in holds(cluster(ARBITER), False, nodes=("arbiter-0",), reboots=("arbiter-0",))


@pytest.mark.parametrize(
    ("state", "held"),
    [
        (cluster(ARBITER, version="4.22.1"), True),
        (cluster(ARBITER, pool("arbiter", "old", paused=True), version="4.22.1"), False),
        (cluster(ARBITER), False),
    ],
)
def test_masters_and_arbiter_update_side_by_side_before_5_0(state, held):
    assert ("at the same time" in holds(state, stage=Stage.CONFIG, reboots=tuple(MEMBERS[ARBITER]))) is held
    assert holds(state, stage=Stage.CONFIG, reboots=("master-0", "master-1")) == ""


def rolling(name, age=7200):
    built = pool(name, "new", "old", conditions=[condition("Updating", age=age)])
    built["metadata"]["managedFields"] = [{"manager": "machine-config-controller", "time": ago(age)}]
    return built


def blocked(*objects, version="5.0.1"):
    state = cluster(ARBITER, rolling("master"), rolling("arbiter"), *objects, version=version)
    return {item.key: item.names("Node") for item in diagnose(state, Options(), RULES).of("pool_blocked")}


def test_the_arbiter_waits_for_the_masters_from_5_0():
    masters = (
        member("master-0", "new"),
        member("master-1", "old", "new", state="Working", ready=False, cordoned=True, age=60),
    )
    assert blocked(*masters) == {}
    assert blocked(*masters, version="4.22.1") == {"arbiter": []}
    assert blocked(member("master-0", "new"), member("master-1", "new", age=20)) == {}
    assert blocked(member("master-0", "new"), member("master-1", "new")) == {"arbiter": []}


def test_an_arbiter_that_is_down_blocks_the_masters_from_5_0():
    assert blocked(member("arbiter-0", ready=False))["master"] == ["arbiter-0"]


@pytest.mark.parametrize(("topology", "drained"), [(SINGLE, False), (DUAL, True)])
def test_no_budget_matters_under_a_single_control_plane_node(topology, drained):
    state = cluster(topology, budget(1, 1, 1))
    assert drains_nodes(state) is drained
    assert bool(upgrade_findings(state, [])) is drained
