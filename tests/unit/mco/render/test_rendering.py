import base64
import gzip
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.machine_configs import MachineConfig
from plugins.module_utils._mco.releases import Release
from plugins.module_utils._mco.render.config_diff import diff_configs
from plugins.module_utils._mco.render.rendering import merge_sources, render_lag, sources_of, writer_of
from plugins.module_utils._mco.render.validation import invalid_reason
from tests.unit.builders import ago
from tests.unit.mco.render.clusters import OS, edited, ignition, settled, with_file
from tests.unit.product import diagnose


def merged(version, *configs):
    return merge_sources(settled(version), [MachineConfig(config) for config in configs])


def lag(cluster, name="worker"):
    return render_lag(cluster, cluster.pools[name])


def units(name, *entries, version="3.1.0"):
    return ignition(name, version=version, systemd={"units": list(entries)})


@pytest.mark.parametrize(("version", "winner"), [("4.14.9", "60-worker"), ("4.15.0", "50-infra")])
def test_a_custom_pools_own_config_wins_from_4_15(version, winner):
    cluster = settled(version, with_file("60-worker"), with_file("50-infra", role="infra"))
    assert writer_of(cluster, cluster.pools["infra"], "/etc/example").name == winner
    assert sources_of(cluster, cluster.pools["master"])[0].name == "00-master"
    assert writer_of(cluster, cluster.pools["master"], "/etc/example") is None


def test_a_later_file_inherits_the_mode_but_not_the_compression():
    zipped = {"source": "data:;base64," + base64.b64encode(gzip.compress(b"old")).decode(), "compression": "gzip"}
    first = with_file("10", mode=0o600, contents=zipped)
    assert merged("4.20.0", first).files["/etc/example"].text == "old"
    file = merged("4.20.0", first, with_file("20", source="data:,new")).files["/etc/example"]
    assert (file.text, file.mode) == ("new", 0o600)


def test_a_link_replaces_a_file_of_the_same_path():
    link = ignition("20", storage={"links": [{"path": "/etc/example", "target": "/x"}]})
    assert not merged("4.20.0", with_file("10"), link).files


@pytest.mark.parametrize(("release", "spec"), [("4.20.0", "3.1.0"), ("4.8.0", "2.2.0")])
def test_units_gather_dropins_across_sources(release, spec):
    base = units(
        "10", {"name": "a.service", "enabled": True, "contents": "A", "dropins": [{"name": "1.conf", "contents": "1"}]}
    )
    more = units("20", {"name": "a.service", "dropins": [{"name": "2.conf", "contents": "2"}]}, version=spec)
    unit = merged(release, base, more).units["a.service"]
    assert (unit.contents, unit.enabled, unit.dropins) == ("A", True, {"1.conf": "1", "2.conf": "2"})


def test_in_spec_2_the_last_of_two_entries_for_a_path_counts_whole():
    entry = {"filesystem": "root", "path": "/a"}
    files = [{**entry, "mode": 0o600, "contents": {"source": "data:,1"}}, {**entry, "contents": {"source": "data:,2"}}]
    file = merged("4.8.0", ignition("10", version="2.2.0", storage={"files": files})).files["/a"]
    assert (file.text, file.mode) == ("2", 0o644)


def test_up_to_4_5_a_dropin_does_not_hide_a_change_to_its_unit():
    dropin = units("20", {"name": "a.service", "dropins": [{"name": "1.conf", "contents": "1"}]}, version="2.2.0")
    old, new = (
        merged("4.4.0", units("10", {"name": "a.service", "contents": text}, version="2.2.0"), dropin) for text in "AB"
    )
    assert [str(change) for change in diff_configs(old, new).changes] == ["unit a.service"]


@pytest.mark.parametrize(
    ("version", "expected"), [("4.11.0", ["a", "b", "a"]), ("4.12.0", ["a", "b"]), ("4.20.0", ["a", "b", "a"])]
)
def test_kernel_arguments_are_appended(version, expected):
    configs = [ignition(name, spec={"kernelArguments": words}) for name, words in (("1", ["a", "b"]), ("2", ["a"]))]
    assert merged(version, *configs).kernel_arguments == expected


@pytest.mark.parametrize(("version", "expected"), [("4.11.0", OS), ("4.12.0", "mine")])
def test_a_source_overrides_the_os_image_from_4_12(version, expected):
    assert merged(version, ignition("1", spec={"osImageURL": "mine"})).os_image == expected


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (with_file("50-x", source="data:,y"), "file /etc/example"),
        (with_file("50-x", mode=0o600), "file /etc/example"),
        (ignition("50-x", spec={"kernelArguments": ["quiet"]}), "kernel argument quiet"),
        (ignition("50-x", spec={"extensions": ["usbguard"]}), "extension usbguard"),
        (ignition("50-x", spec={"kernelType": "realtime"}), "kernel type"),
        (units("50-x", {"name": "crio.service", "mask": True}), "unit crio.service"),
        (ignition("50-x", passwd={"users": [{"name": "core", "sshAuthorizedKeys": ["two"]}]}), "user core"),
        (ignition("51-empty"), "does not list 51-empty"),
    ],
)
def test_every_kind_of_unrendered_edit_is_lag(edit, named):
    cluster = settled("4.20.2", with_file("50-x"))
    assert lag(cluster) == []
    assert named in " ".join(lag(cluster.changed([edit])))
    assert lag(cluster.changed([edit]), "master") == []


def test_another_spelling_of_the_same_file_is_no_lag():
    cluster = settled("4.20.2", with_file("50-x"))
    assert lag(cluster.changed([with_file("50-x", source="data:;base64,eA==", mode=0o644)])) == []


@pytest.mark.parametrize(
    ("version", "written", "parsed"),
    [
        (
            "3.1.0",
            {"passwd": {"users": [{"name": "core", "SSHAuthorizedKeys": ["k"], "note": "x"}]}},
            {"passwd": {"users": [{"name": "core", "sshAuthorizedKeys": ["k"]}]}},
        ),
        (
            "3.1.0",
            {"storage": {"directories": [{"path": "/a", "filesystem": "root"}]}},
            {"storage": {"directories": [{"path": "/a"}]}},
        ),
        (
            "3.1.0",
            {"storage": {"disks": [{"device": "/a", "partitions": [{"label": "b", "number": 0}]}]}},
            {"storage": {"disks": [{"device": "/a", "partitions": [{"label": "b"}]}]}},
        ),
        (
            "2.2.0",
            {"storage": {"files": [{"path": "/etc//a", "filesystem": "root"}]}},
            {"storage": {"files": [{"path": "/etc/a"}]}},
        ),
        (
            "2.2.0",
            {"systemd": {"units": [{"name": "a.timer", "enable": True, "enabled": False}]}},
            {"systemd": {"units": [{"name": "a.timer", "enabled": False}]}},
        ),
    ],
)
def test_what_the_controllers_parser_tidies_away_is_no_lag(version, written, parsed):
    cluster = settled("4.20.2", ignition("50-x", **parsed))
    assert lag(cluster.changed([ignition("50-x", version=version, **written)])) == []


def test_a_new_os_image_is_lag():
    cluster = settled("4.6.40")
    assert "os image" in lag(cluster.changed([edited(cluster.controller_config, osImageURL="new")]))[0]


def test_what_a_dump_lacks_cannot_be_told():
    cluster = replace(settled("4.20.2", with_file("50-x")), live=False)
    target = cluster.machine_configs[cluster.pools["worker"].target]
    for partial in (
        replace(cluster, complete=cluster.complete - {kinds.MACHINE_CONFIG}),
        cluster.changed([{**target.raw, "spec": None}]),
        cluster.changed([{**with_file("50-x"), "spec": None}]),
        cluster.changed([with_file("50-x", contents={"_REDACTED": "This field has been redacted"})]),
    ):
        assert "cannot be told" in lag(partial)[0]


_WORDS = st.sampled_from(
    [
        "ignition",
        "version",
        "storage",
        "files",
        "links",
        "systemd",
        "units",
        "dropins",
        "passwd",
        "users",
        "path",
        "name",
        "mode",
        "contents",
        "source",
        "append",
    ]
)
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | _WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_WORDS, inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(_JSON, _JSON, _JSON, st.sampled_from(["2.2.0", "3.2.0"]))
def test_no_shape_of_config_breaks_the_model(file, unit, user, version):
    sections = {"storage": {"files": [file]}, "systemd": {"units": [unit]}, "passwd": {"users": [user]}}
    config = MachineConfig(ignition("odd", version=version, **sections))
    result = merge_sources(_CLUSTER, [*sources_of(_CLUSTER, _CLUSTER.pools["worker"]), config])
    assert isinstance(invalid_reason(config, Release(4, 20)), str)
    assert not diff_configs(result, result).changes


_CLUSTER = settled()


@pytest.mark.parametrize(("age", "rules"), [(60, []), (7200, ["pool_blocked"])])
def test_a_config_that_stays_unrendered_without_an_error_surfaces(age, rules):
    cluster, late = settled(), with_file("50-x", role="master")
    target = cluster.machine_configs[cluster.pools["master"].target]
    late["metadata"]["creationTimestamp"] = ago(age)
    cluster = cluster.changed([late, {**target.raw, "metadata": {**target.metadata, "creationTimestamp": ago(9000)}}])
    assert [finding.rule for finding in diagnose(cluster, Options()).findings] == rules
