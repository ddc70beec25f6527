from dataclasses import replace

import pytest

from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.render.rendering import render_lag
from tests.unit.builders import machine_config, obj
from tests.unit.mco.render.clusters import OS, after, ignition, kubelet_config, rolled_out, settled
from tests.unit.subjects.custom_configs.histories import only_repair, runtime_config
from tests.unit.subjects.preflight.test_preflight import costs, judge
from tests.unit.subjects.preflight.verdicts import alarms, patch

NINE, TEN, OWN = (f"registry.example.com/os@sha256:{name}" for name in ("9", "10", "a"))
OFFERED = [{"name": "rhel-9", "osImage": NINE}, {"name": "rhel-10", "osImage": TEN}]
STREAMS = obj(kinds.OS_IMAGE_STREAM, "cluster", status={"defaultStream": "rhel-9", "availableStreams": OFFERED})
OVERRIDE = ignition("50-os", spec={"osImageURL": OWN})


def choosing(stream, pool="worker"):
    return patch(kinds.POOL, pool, osImageStream={"name": stream})


def images(cluster):
    return [cluster.machine_configs[cluster.pools[name].target].os_image for name in ("master", "worker", "infra")]


def unread(cluster):
    rest = cluster.changed(remove=[item.ref for item in cluster.all(kinds.OS_IMAGE_STREAM)])
    return replace(rest, complete=cluster.complete - {kinds.OS_IMAGE_STREAM})


@pytest.mark.parametrize(
    ("version", "more", "expected"),
    [
        ("4.22.1", [], [OS] * 3),
        ("4.22.1", [STREAMS], [NINE] * 3),
        ("5.0.1", [STREAMS], [NINE] * 3),
        ("5.0.1", [STREAMS, OVERRIDE], [NINE, OWN, OWN]),
    ],
)
def test_the_stream_beats_the_controller_config_and_a_source_beats_both(version, more, expected):
    assert images(settled(version, *more)) == expected


@pytest.mark.parametrize("seen", [lambda cluster: cluster, unread])
def test_on_an_upgraded_cluster_nothing_lags_and_a_merge_that_changes_no_file_reboots_nothing(seen):
    cluster = settled("5.0.1", STREAMS)
    for name in ("first", "second"):
        cluster = rolled_out(after(cluster, kubelet_config(name, "worker", maxPods=300)))
    cluster = seen(cluster)
    assert [render_lag(cluster, pool) for pool in cluster.pools.values()] == [[]] * 3
    assert (only_repair(cluster).reboots, only_repair(cluster).holds) == ((), ())


@pytest.mark.parametrize("seen", [lambda cluster: cluster, unread])
def test_another_stream_reboots_the_pool_and_those_that_inherit_it(seen):
    verdict = judge(seen(settled("5.0.1", STREAMS)), choosing("rhel-10"))
    assert (alarms(verdict), costs(verdict)) == (set(), {"worker": (3, "reboot"), "infra": (2, "reboot")})


def test_naming_the_default_stream_changes_nothing_and_a_custom_pool_may_keep_its_own():
    cluster = settled("5.0.1", STREAMS)
    assert costs(judge(cluster, choosing("rhel-9"))) == {}
    assert images(judge(cluster, choosing("rhel-10"), choosing("rhel-9", "infra")).snapshot) == [NINE, TEN, NINE]


@pytest.mark.parametrize("change", [[choosing("rhel-11")], [choosing("rhel-10"), OVERRIDE]])
def test_preflight_rejects_an_unknown_stream_and_a_stream_beside_an_override(change):
    assert "machine_config_invalid" in alarms(judge(settled("5.0.1", STREAMS), *change))


def test_a_credential_provider_config_is_assumed_to_reboot():
    verdict = judge(settled("5.0.1", STREAMS), patch(kinds.CREDENTIAL_PROVIDER_CONFIG, matchImages=["a.example"]))
    assert costs(verdict)["worker"] == (3, "reboot")


@pytest.mark.parametrize(
    ("version", "stream", "later", "refused"),
    [
        ("5.0.1", "rhel-10", [], True),
        ("5.0.1", "rhel-10", [runtime_config("crun", "worker", defaultRuntime="crun")], False),
        ("5.0.1", "rhel-9", [], False),
        ("4.22.1", "rhel-10", [], False),
    ],
)
def test_runc_keeps_a_pool_from_rhel_10(version, stream, later, refused):
    runc = machine_config(
        "00-runc", "worker", {"/etc/crio/crio.conf.d/01-a": '[crio.runtime]\ndefault_runtime = "runc"'}
    )
    verdict = judge(settled(version, STREAMS, runc, *later), choosing(stream))
    assert [finding.id for finding in verdict.counted.findings] == ["machine_config_invalid:00-runc"] * refused
