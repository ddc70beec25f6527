"""The settings of a ContainerRuntimeConfig that concern storage."""

import pytest

from plugins.module_utils._kube.kinds import RUNTIME_CONFIG
from plugins.module_utils._kube.objects import Ref
from plugins.module_utils._mco.generators import runtime_files
from plugins.module_utils._mco.generators.generation import generation_lag
from plugins.module_utils._mco.generators.settings import stated
from plugins.module_utils._mco.machine_configs import MachineConfig
from plugins.module_utils._subjects.custom_configs.steps import Generated
from tests.unit.builders import machine_config
from tests.unit.subjects.custom_configs.histories import (
    history,
    only_repair,
    orphaned,
    problems,
    repaired,
    rewritten,
    runtime_config,
    specs,
)
from tests.unit.subjects.preflight.test_preflight import costs, judge
from tests.unit.subjects.preflight.verdicts import alarms
from unstick_mco_lab.controller import runtime_files as lab_files
from unstick_mco_lab.release import Release

STORES = {f"additional{what}Stores": [{"path": f"/mnt/{what}"}] for what in ("Image", "Layer", "Artifact")}


def test_they_are_read_from_the_controllers_files():
    spec = {"containerRuntimeConfig": {**STORES, "overlaySize": "8G"}}
    config = machine_config("generated", files=lab_files.files(spec, Release.of("4.20", "4.22.1")))
    assert runtime_files.read(MachineConfig(config)) == stated(spec)


def test_an_adopted_orphan_keeps_them():
    cluster = orphaned(history("5.0.1", runtime_config("stores", "worker", **STORES)), "stores")
    assert list(specs(repaired(cluster), "containerRuntimeConfig").values()) == [STORES]
    assert only_repair(cluster).reboots == ()


@pytest.mark.parametrize("name", STORES)
def test_each_reboots_and_only_those_in_storage_conf_displace_the_overlay_size(name):
    size, stores = (
        runtime_config("size", "worker", overlaySize="8G"),
        runtime_config("s", "worker", **{name: STORES[name]}),
    )
    assert costs(judge(history("5.0.1"), stores))["worker"] == (3, "reboot")
    assert bool(problems(history("5.0.1", size, stores))) == ("Artifact" not in name)


@pytest.mark.parametrize("path", ["", "mnt", "/mnt//images", "/mnt/layers:ref"])
def test_a_path_that_the_controller_refuses(path):
    stores = runtime_config("stores", "worker", additionalLayerStores=[{"path": path}])
    assert "custom_config_failed" in alarms(judge(history("5.0.1"), stores))


def test_a_success_that_comes_before_the_config_is_not_believed():
    cluster = history("4.14.9", runtime_config("size", "worker", overlaySize="8G", pidsLimit=2048))
    early = rewritten(cluster, RUNTIME_CONFIG, "size", ["spec", "containerRuntimeConfig", "pidsLimit"], 4096)
    check = Generated(Ref(RUNTIME_CONFIG.name, "size"))
    for state, behind in ((cluster, False), (early, True)):
        assert (bool(check.unmet(state)), bool(generation_lag(state, state.pools["infra"]))) == (behind, behind)
