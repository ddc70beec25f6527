import json

import pytest

from plugins.module_utils._operations.config_diff import CONFIG_DIFF_INFO
from plugins.module_utils._reports.differences import describe_difference, difference_screen
from tests.integration.calls import params_for
from tests.unit.builders import machine_config
from tests.unit.mco.render.clusters import after, ignition, settled, with_file

KEY = "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n"


def compared(cluster, asked=()):
    pool = cluster.pools["worker"]
    return describe_difference(cluster, pool.current, pool.target, pool, asked)


def test_each_change_has_its_source_and_its_cost():
    old = [machine_config("50-time", "worker", {"/etc/chrony.conf": "server a\n"}), with_file("51-gone")]
    cluster = settled("4.20.2", *old)
    result = after(
        cluster,
        machine_config("40-shadowed", "worker", {"/etc/chrony.conf": "server lost\n"}),
        machine_config("50-time", "worker", {"/etc/chrony.conf": "server b\n"}),
        ignition("60-args", spec={"kernelArguments": ["quiet"]}),
        ignition("61-key", passwd={"users": [{"name": "core", "sshAuthorizedKeys": ["two"]}]}),
        remove=[cluster.machine_configs["51-gone"].ref],
    )
    diff = compared(result)
    assert [tuple(item[key] for key in ("name", "change", "action", "sources")) for item in diff["changes"]] == [
        ("quiet", "added", "reboot", ["60-args"]),
        ("/etc/chrony.conf", "changed", "reboot", ["50-time"]),
        ("/etc/example", "removed", "reboot", []),
        ("core", "changed", "none", ["61-key"]),
    ]
    assert diff["changes"][1]["diff"][1:] == ["-server a", "+server b"]
    assert diff["sources_removed"] == ["51-gone"]
    assert "  reboot changed file /etc/chrony.conf  (from 50-time)" in difference_screen(diff)


def test_a_source_that_was_edited_since_is_not_named():
    rendered = after(settled(), with_file("50-x"))
    assert compared(rendered.changed([with_file("50-x", source="data:,later")]))["changes"][0]["sources"] == []


@pytest.mark.parametrize(("asked", "shown"), [((), set()), (("*",), {"plain-body", "unit-body"})])
def test_bodies_appear_only_on_request_and_secrets_never(asked, shown):
    files = {
        "/etc/app.conf": "plain-body",
        "/var/lib/kubelet/config.json": "pull-body",
        "/etc/tls": KEY.format("key-body"),
    }
    users = {"users": [{"name": "core", "passwordHash": "hash-body", "sshAuthorizedKeys": ["ssh-body"]}]}
    result = after(
        settled("4.15.1"),
        machine_config("50-x", "worker", files, [{"name": "a.service", "contents": "unit-body"}]),
        ignition("51-y", passwd=users, storage={"luks": [{"name": "a", "keyFile": {"source": "luks-body"}}]}),
    )
    text = json.dumps(compared(result, asked))
    assert {
        word
        for word in ("plain", "unit", "pull", "key", "hash", "ssh", "luks")
        for word in [f"{word}-body"]
        if word in text
    } == shown


def test_the_module_on_a_dump(tmp_path):
    before = settled()
    cluster = after(before, with_file("50-x", role="infra"))
    old, new = before.pools["infra"].target, cluster.pools["infra"].target

    def run(objects=cluster.objects, **options):
        dump = tmp_path / "dump.json"
        dump.write_text(
            json.dumps({"apiVersion": "v1", "kind": "List", "items": [item.raw for item in objects.values()]})
        )
        return CONFIG_DIFF_INFO(params_for(CONFIG_DIFF_INFO, source=str(dump), **options))

    assert {diff["pool"]: diff["action"] for diff in run()["diffs"]} == {
        "infra": "reboot",
        "master": "none",
        "worker": "none",
    }
    assert [item["change"] for item in run(old_config=new, new_config=old)["diffs"][0]["changes"]] == ["removed"]
    assert run(old_config=old)["diffs"] == run(pools=["infra"])["diffs"]
    assert "no MachineConfig rendered-typo" in run(old_config="rendered-typo")["msg"]
    (blind,) = run(
        {ref: item for ref, item in cluster.objects.items() if ref.kind != "MachineConfig"}, pools=["infra"]
    )["diffs"]
    assert (blind["action"], blind["assumed"], blind["changes"]) == ("reboot", True, [])
