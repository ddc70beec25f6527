from dataclasses import replace

import pytest

from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.objects import Ref
from plugins.module_utils._mco.render.forecast import forecast, nodes_to_update
from plugins.module_utils._mco.render.rendering import render_lag
from tests.unit.builders import machine_config, node, pool
from tests.unit.mco.render.clusters import (
    after,
    edited,
    ignition,
    kubelet_config,
    retargeted,
    rolled_out,
    settled,
    with_file,
)

EXAMPLE = Ref("MachineConfig", "50-x")


def updates(cluster):
    return {name: len(nodes) for name, item in cluster.pools.items() if (nodes := nodes_to_update(cluster, item))}


@pytest.mark.parametrize("version", ["4.6.40", "4.20.2"])
def test_a_change_reaches_the_inheriting_pool_and_leaves_nothing_to_render(version):
    cluster = settled(version)
    assert forecast(cluster, cluster) is cluster
    result = after(cluster, with_file("50-x"))
    assert updates(result) == {"worker": 3, "infra": 2}
    assert not any(render_lag(result, item) for item in result.pools.values())
    assert forecast(result, result) is result


def test_undoing_a_change_returns_to_the_old_config():
    first = settled()
    second = rolled_out(after(first, with_file("50-x")))
    assert retargeted(first, after(second, remove=[EXAMPLE])) == set()


def test_a_shadowed_file_changes_only_the_list_of_sources():
    cluster = settled("4.20.2", with_file("60-y"))
    result = after(cluster, with_file("50-x", source="data:,lost"))
    assert updates(result) == {} and "50-x" in result.pools["worker"].target_sources


def test_the_daemon_takes_a_users_new_spelling_for_a_change():
    result = after(settled("4.20.2", with_file("50-x")), with_file("50-x", source="data:;base64,eA=="))
    assert updates(result) == {"worker": 3, "infra": 2}


@pytest.mark.parametrize(("version", "expected"), [("4.6.40", {"gpu": 1}), ("4.20.2", {})])
def test_a_node_moves_to_a_new_pool_with_equal_content(version, expected):
    cluster = settled(version)
    result = after(cluster, pool("gpu", ""), node("worker-0", "gpu", cluster.pools["worker"].target))
    assert result.pools["gpu"].target.startswith("rendered-gpu-") and updates(result) == expected


def test_a_pool_that_selects_more_gets_it():
    cluster = settled("4.20.2", with_file("50-x", role="infra"))
    selector = cluster.pools["infra"].spec["machineConfigSelector"]
    assert updates(after(cluster, edited(cluster.pools["worker"], machineConfigSelector=selector))) == {"worker": 3}


def test_an_invalid_source_keeps_the_target_until_it_is_gone():
    cluster = settled()
    broken = after(cluster, ignition("50-x", version="9.9.9"), with_file("60-y"))
    assert retargeted(cluster, broken) == set() and broken.pools["worker"].is_true("Degraded")
    mended = after(broken, remove=[EXAMPLE])
    assert retargeted(cluster, mended) == {"worker", "infra"} and not mended.pools["worker"].is_true("Degraded")


@pytest.mark.parametrize(("version", "expected"), [("4.13.1", {"worker", "infra"}), ("4.14.1", {"infra"})])
def test_a_failed_kubelet_config_freezes_its_pool_from_4_14(version, expected):
    cluster = settled(version)
    frozen = after(cluster, kubelet_config("bad", "worker", clusterDomain="x"), with_file("50-x"))
    assert retargeted(cluster, frozen) == expected
    assert retargeted(cluster, after(frozen, remove=[Ref("KubeletConfig", "bad")])) == {"worker", "infra"}


def test_a_label_on_the_pool_revives_a_kubelet_config_that_selected_nothing():
    cluster = after(settled(), kubelet_config("late", {"matchLabels": {"big": "yes"}}, maxPods=400))
    master = cluster.pools["master"]
    labelled = {**master.raw, "metadata": {**master.metadata, "labels": {"big": "yes"}}}
    assert updates(after(cluster, labelled)) == {"master": 3}


def test_removing_a_stale_generated_config_releases_the_upgrade():
    stale = machine_config("99-worker-generated-kubelet", "worker", built_by="0" * 40)
    cluster = settled()
    blocked = after(cluster, stale, edited(cluster.machine_configs["00-worker"], osImageURL="new"))
    assert updates(blocked) == {} and "Ignoring MC" in blocked.pools["worker"].condition("RenderDegraded").message
    released = after(blocked, remove=[Ref("MachineConfig", "99-worker-generated-kubelet")])
    assert updates(released) == {"worker": 3, "infra": 2}
    assert released.machine_configs[released.pools["worker"].target].os_image == "new"


def test_a_dump_without_the_sources_assumes_an_update_only_where_something_changed():
    whole = settled()
    partial = replace(
        whole.changed(remove=[Ref("MachineConfig", "00-worker")]), complete=whole.complete - {kinds.MACHINE_CONFIG}
    )
    assert updates(forecast(partial, partial)) == {}
    assert updates(after(partial, ignition("50-empty"))) == {"worker": 3, "infra": 2}
