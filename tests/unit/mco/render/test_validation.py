from dataclasses import replace

import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.machine_configs import MachineConfig
from plugins.module_utils._mco.releases import Release
from plugins.module_utils._mco.render.validation import invalid_reason
from plugins.module_utils._subjects.machine_configs.invalid_rules import RULES
from tests.unit.builders import condition, obj, snapshot
from tests.unit.mco.render.clusters import after, edited, ignition, settled, with_file
from tests.unit.product import diagnose

OLD, NEW = Release(4, 6), Release(4, 20)
TWICE = {"files": [{"filesystem": "root", "path": "/a"}] * 2}
ALICE = ignition("50-x", passwd={"users": [{"name": "alice"}]})


@pytest.mark.parametrize(
    ("config", "release", "reason"),
    [
        (ignition("x", version="9.9.9"), NEW, "9.9.9 is unknown"),
        (ignition("x", version="3.2.0"), OLD, "reads 2.0.0 to 3.1.0"),
        (ignition("x", version="3.5.0"), Release(4, 18), "to 3.4.0"),
        (ignition("x", version="3.5.0"), NEW, ""),
        (ignition("x", version="3.6.0"), Release(5, 30), ""),
        (ignition("x", version=""), NEW, "version is missing"),
        (obj(kinds.MACHINE_CONFIG, "x", {"kernelArguments": ["quiet"]}), NEW, ""),
        (ignition("x", spec={"kernelType": "64k-pages"}), Release(4, 14), "kernelType=64k-pages"),
        (ignition("x", spec={"extensions": ["vim"]}), NEW, "extension vim"),
        (with_file("x", path="etc/a"), OLD, "not absolute"),
        (with_file("x", path="/etc//a"), OLD, "not fully simplified"),
        (with_file("x", source="data:,two words"), NEW, "percent-encoded"),
        (with_file("x", source="data:,100%"), NEW, "percent-encoded"),
        (with_file("x", source="data:;base64,!!"), NEW, "not validly encoded"),
        (with_file("x", source="plain text"), NEW, "not a data URL"),
        (with_file("x", source="data:text/plain;charset=utf-8,a%20b"), NEW, ""),
        (with_file("x", mode="0644"), NEW, "must be a number"),
        (with_file("x", mode=644), NEW, "out of range"),
        (with_file("x", mode=644), OLD, ""),
        (with_file("x", version="2.2.0"), OLD, "filesystem"),
        (with_file("x", contents=None, overwrite=True), NEW, "overwrite needs"),
        (ignition("x", storage=TWICE), NEW, "defined twice"),
        (ignition("x", version="2.2.0", storage=TWICE), NEW, ""),
        (ignition("x", storage={"files": {"path": "/a"}}), NEW, "must be a list"),
        (ignition("x", systemd={"units": [{"name": "a"}]}), NEW, "unit type"),
        (ignition("x", systemd={"units": [{"name": "a.timer", "dropins": [{"name": "b"}]}]}), NEW, ".conf"),
    ],
)
def test_invalid_reason(config, release, reason):
    found = invalid_reason(MachineConfig(config), release)
    assert reason in found if reason else found == ""


def findings(cluster):
    diagnosis = diagnose(cluster, Options(), RULES)
    assert "failed on" not in diagnosis.error
    return diagnosis.findings


@pytest.mark.parametrize("version", ["4.8.2", "4.20.2"])
@pytest.mark.parametrize(
    ("config", "reason"),
    [
        (ignition("50-x", version="9.9.9"), "9.9.9"),
        (ALICE, "non-core user"),
        (ignition("50-x", passwd={"users": [{"name": "core", "shell": "/bin/zsh"}]}), "shell"),
        (ignition("50-x", passwd={"groups": [{"name": "staff"}]}), "groups"),
        (ignition("50-x", storage={"directories": [{"path": "/srv/a"}]}), "directories"),
        (ignition("50-x", storage={"disks": [{"device": "/dev/sdb"}]}), "disks"),
        (ignition("50-x", spec={"fips": True}), "FIPS"),
        (ignition("50-x", spec={"extensions": ["vim"]}), "vim"),
        (ignition("50-x", spec={"extensions": ["kernel-devel"], "kernelType": "realtime"}), "kernel-devel"),
        (with_file("50-x", append=[{"source": "data:,more"}]), "append"),
        (with_file("50-x", source="https://files.example.com/a"), "remote source"),
        (with_file("50-x", contents={"source": "data:,x", "compression": "gzip"}), "gzip"),
    ],
)
def test_the_source_at_fault_is_named_once_for_all_its_pools(version, config, reason):
    (finding,) = findings(after(settled(version), config, with_file("40-innocent", "/etc/other")))
    assert (finding.objects[0].name, finding.severity, finding.pools) == ("50-x", "critical", ("infra", "worker"))
    assert reason in finding.summary


def test_before_4_16_an_unreconcilable_change_is_rendered_and_marked_as_bad():
    old, new = after(settled("4.15.1"), ALICE), after(settled("4.16.1"), ALICE)
    assert old.pools["worker"].target in findings(old)[0].bad_configs
    assert new.pools["worker"].is_true("RenderDegraded") and not findings(new)[0].bad_configs


@pytest.mark.parametrize(
    ("version", "path", "refused"),
    [
        ("4.11.1", "/etc/new", False),
        ("4.12.1", "/etc/new", True),
        ("4.20.2", "/etc/new", True),
        ("4.20.2", "/etc/example", False),
    ],
)
def test_a_file_needs_a_source_from_4_12_unless_it_inherits_one(version, path, refused):
    mode_only = ignition("60-y", storage={"files": [{"path": path, "mode": 0o600}]})
    found = findings(after(settled(version, with_file("50-x")), mode_only))
    assert [finding.objects[0].name for finding in found] == ["60-y"] * refused


def test_what_was_installed_with_the_cluster_is_no_fault():
    disks = ignition("50-disks", storage={"disks": [{"device": "/dev/sdb"}]})
    cluster = settled("4.20.2", disks)
    assert findings(after(cluster, with_file("60-x"))) == ()
    (finding,) = findings(after(cluster, remove=[MachineConfig(disks).ref]))[:1]
    assert "disks section" in finding.summary


def test_a_source_that_the_controller_has_rendered_is_never_doubted():
    cluster = settled("4.20.2", ignition("50-x"))
    assert findings(cluster.changed([ignition("50-x", version="3.9.0")])) == ()


def degraded(cluster, message, age):
    pool = cluster.pools["master"]
    status = {**pool.status, "conditions": [condition("RenderDegraded", message=message, age=age)]}
    return cluster.changed([{**pool.raw, "status": status}])


def test_an_unknown_error_surfaces_with_its_suspects_once_it_has_lasted():
    cluster = settled().changed([with_file("50-x", role="master")])
    assert findings(degraded(cluster, "something new", age=20)) == ()
    (finding,) = findings(degraded(cluster, "something new", age=900))
    assert (finding.objects[0].name, finding.evidence) == ("50-x", ("something new",))


def test_a_source_that_was_edited_in_place_is_the_suspect():
    cluster = settled()
    source = cluster.machine_configs["99-master-ssh"]
    cluster = cluster.changed([{**source.raw, "metadata": {**source.metadata, "generation": 2}}])
    (finding,) = findings(degraded(cluster, "invalid ignition V3 config found", age=900))
    assert finding.objects[0] == source.ref


def test_a_condition_that_outlives_its_cause_is_no_finding_unless_the_sources_are_unknown():
    cluster = degraded(settled(), "parsing Ignition config failed: unknown version", age=900)
    assert findings(cluster) == ()
    assert "cannot be told" in findings(replace(cluster, complete=frozenset([kinds.POOL])))[0].summary


def test_a_selector_that_matches_nothing():
    cluster = settled()
    (finding,) = findings(
        after(cluster, edited(cluster.pools["infra"], machineConfigSelector={"matchLabels": {"a": "b"}}))
    )
    assert "matches no MachineConfig" in finding.summary


def test_the_operator_speaks_for_pools_that_were_not_collected():
    status = {"extension": {"worker": "Failed to render configuration for pool worker: no", "master": "all 3 nodes"}}
    cluster = snapshot(obj(kinds.CLUSTER_OPERATOR, "machine-config", status=status), complete=[kinds.CLUSTER_OPERATOR])
    assert [finding.pools for finding in findings(cluster)] == [("worker",)]
