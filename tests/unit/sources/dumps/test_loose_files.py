import gzip

import pytest

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.snapshot import CONTROLLER, index
from plugins.module_utils._sources.dumps.dump import read_dump
from tests.shared_data import SHARED, needs_shared, public_dumps, recording
from tests.unit.builders import NOW, ago, cluster_version, machine_config, node, obj, pool
from tests.unit.sources.dumps.samples import as_list, cluster, of_kind, to_json, to_yaml, with_changes, without, write

CUSTOM = {kinds.KUBELET_CONFIG, kinds.RUNTIME_CONFIG}


@pytest.fixture
def read(tmp_path):
    return lambda files: read_dump(write(tmp_path, files))


def by_kind(objects):
    present = {kinds.BY_NAME[item["kind"]] for item in objects}
    return {f"{kind.plural}.yaml": to_yaml(as_list(of_kind(objects, kind))) for kind in present}


def gzipped(objects):
    return gzip.compress(to_json(as_list(objects)))


def test_one_list_of_the_whole_api_group_proves_that_there_are_no_custom_configs(tmp_path):
    snapshot = read_dump(write(tmp_path, {"all": gzipped([*cluster(), obj(kinds.SECRET, "key")])}) / "all")
    assert [item.raw for item in snapshot.objects.values()] == cluster()
    assert snapshot.complete == {kinds.BY_NAME[item["kind"]] for item in cluster()} | CUSTOM


@pytest.mark.parametrize(
    ("extra", "proven"),
    [
        ({}, set()),
        ({"x.yaml": to_yaml(as_list([], kinds.KUBELET_CONFIG))}, {kinds.KUBELET_CONFIG}),
        ({"prod-kubeletconfig.yaml": to_yaml(as_list([]))}, {kinds.KUBELET_CONFIG}),
        ({"x.yaml": to_yaml(as_list([]))}, set()),
        ({"README": b"From the customer", "screen.png": b"\x89PNG\0\0"}, set()),
    ],
)
def test_a_file_for_each_kind_proves_only_those_kinds(read, extra, proven):
    snapshot = read(by_kind(cluster()) | extra)
    assert (snapshot.complete & CUSTOM, snapshot.gaps) == (proven, {})


def test_a_folder_named_config_is_no_insights_archive(read):
    snapshot = read({"config/proxy.json": to_json(obj(kinds.PROXY, "cluster")), "config/all.gz": gzipped(cluster())})
    assert snapshot.complete >= {kinds.PROXY, kinds.MACHINE_CONFIG}


def test_now_is_the_newest_time_that_has_passed(read):
    fresh = node("worker-0", "worker", "rendered-worker-a1", age=0)
    fresh["metadata"]["deletionTimestamp"] = ago(-600)
    assert read(by_kind(with_changes(cluster(), fresh))).now == NOW


@pytest.mark.parametrize(
    ("objects", "why"),
    [
        (without(cluster(), "00-worker"), "lacks 00-worker"),
        ([item for item in cluster() if "rendered" not in item["metadata"]["name"]], "all rendered ones"),
        ([{**item, "spec": None} if item["kind"] == "MachineConfig" else item for item in cluster()], "metadata"),
    ],
)
def test_trimmed_machine_configs_are_not_complete(read, objects, why):
    snapshot = read(by_kind(objects))
    assert kinds.MACHINE_CONFIG not in snapshot.complete
    assert why in snapshot.gaps["MachineConfig"]


def test_deleted_machine_configs_are_not_taken_for_trimming(read):
    worker = pool("worker", "rendered-worker-a1", sources=["00-worker", "99-worker-generated-kubelet"])
    objects = without(with_changes(cluster(), worker), "rendered-worker-a1")
    assert kinds.MACHINE_CONFIG in read(by_kind(objects)).complete


@pytest.mark.parametrize(("owner", "complete"), [("saved", True), ("other", False)])
def test_a_single_object_is_all_there_is_unless_the_dump_names_another(read, owner, complete):
    generated = machine_config("99-worker-generated-kubelet", "worker", owner=obj(kinds.KUBELET_CONFIG, owner))
    snapshot = read(by_kind([*cluster(), generated]) | {"kc.yaml": to_yaml(obj(kinds.KUBELET_CONFIG, "saved"))})
    assert (kinds.KUBELET_CONFIG in snapshot.complete) == complete


@pytest.mark.parametrize("dump", [to_yaml, to_json])
def test_a_damaged_file_among_good_ones(read, dump):
    files = by_kind(cluster())
    del files["machineconfigs.yaml"]
    snapshot = read(files | {"output-3.txt": dump(as_list(of_kind(cluster(), kinds.MACHINE_CONFIG)))[:900]})
    assert "output-3.txt could not be read" in snapshot.gaps["MachineConfig"]
    assert snapshot.complete & {kinds.POOL, kinds.MACHINE_CONFIG} == {kinds.POOL}


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("machineconfig", "misspelt"),
        ("\uff2dachine\uff23onfig", "misspelt"),
        ("Machine\u200bConfig", "misspelt"),
        (None, "no kind"),
    ],
)
def test_a_mistyped_object_is_damage_not_a_deletion(read, kind, cause):
    configs = [*of_kind(cluster(), kinds.MACHINE_CONFIG), {**machine_config("50-a"), "kind": kind}]
    snapshot = read(by_kind(cluster()) | {"machineconfigs.yaml": to_yaml(as_list(configs))})
    assert cause in snapshot.gaps["MachineConfig"]


def test_a_manifest_beside_the_output_is_not_cluster_state(read):
    manifest = {**obj(kinds.KUBELET_CONFIG, "planned"), "metadata": {"name": "planned"}}
    snapshot = read(by_kind(cluster()) | {"fix.yaml": to_yaml(manifest)})
    assert snapshot.custom_configs(kinds.KUBELET_CONFIG) == []
    assert "fix.yaml" in snapshot.gaps["other files"]


def test_a_second_copy_that_differs_only_in_heartbeats_is_the_same_moment(read):
    again = node("worker-0", "worker", "rendered-worker-a1", age=5)
    assert len(read(by_kind(cluster()) | {"worker-0.yaml": to_yaml(again)}).nodes) == 2


LATER = with_changes(cluster(), node("worker-0", "worker", "rendered-worker-b2"))


def test_two_moments_are_refused_by_name(read):
    with pytest.raises(InputError, match=r"after.json.gz and \S*before.json.gz show different moments"):
        read({"before.json.gz": gzipped(cluster()), "after.json.gz": gzipped(LATER)})


def test_two_moments_in_one_file_are_refused(tmp_path):
    write(tmp_path, {"log.yaml": to_yaml(as_list(cluster())) + to_yaml(as_list(LATER))})
    with pytest.raises(InputError, match=r"log.yaml: it shows Node/worker-0 at different moments"):
        read_dump(tmp_path / "log.yaml")


def test_two_clusters_are_refused(read):
    other = cluster_version("4.12.1")
    other["metadata"]["uid"] = "another"
    with pytest.raises(InputError, match="different clusters"):
        read(by_kind(cluster()) | {"version.yaml": to_yaml(other)})


def test_a_file_named_objects_is_the_evident_moment(read):
    logs = {"controller.log": b"then\n", "controller.after.log": b'later {"kind": 1}\n'}
    snapshot = read({"objects.json.gz": gzipped(cluster()), "after.json.gz": gzipped(LATER)} | logs)
    assert (snapshot.nodes["worker-0"].current, snapshot.logs) == ("rendered-worker-a1", {CONTROLLER: ["then"]})
    assert list(snapshot.gaps) == ["other files"]
    assert "after.json.gz" in snapshot.gaps["other files"]


@needs_shared
@pytest.mark.thorough
def test_every_recording_reads_as_its_folder():
    for folder in sorted((SHARED / "recorded").iterdir()):
        snapshot = read_dump(folder)
        recorded = {ref for ref in index(recording(folder.name)) if kinds.BY_NAME.get(ref.kind) in kinds.SNAPSHOT_KINDS}
        assert set(snapshot.objects) == recorded, folder.name
        assert snapshot.complete >= {kinds.POOL, kinds.NODE, kinds.MACHINE_CONFIG, *CUSTOM}, folder.name


@needs_shared
def test_every_public_dump_reads_without_damage():
    for folder in public_dumps():
        snapshot = read_dump(folder)
        assert snapshot.complete >= {kinds.POOL, kinds.NODE}, folder.name
        assert set(snapshot.gaps) <= {"MachineConfig", "Pod", "missing nodes"}, folder.name
        assert (kinds.KUBELET_CONFIG in snapshot.complete) == folder.name.startswith(("mg-4", "insights-docs"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"$ oc get mcp\nNAME     CONFIG   UPDATED\nmaster   rendered-master-1   True\n", "table .* add `-o yaml`"),
        (b"Please see the attachment\n", "text, but no Kubernetes objects"),
        (b"> apiVersion: v1\n> kind: a long\nline\n> metadata: {}\n", "line 3 breaks the quote"),
    ],
)
def test_text_that_is_no_dump_is_not_called_empty(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_dump(write(tmp_path, {"a.txt": text}) / "a.txt")


@pytest.mark.parametrize("dump", [to_yaml, to_json])
@pytest.mark.parametrize("mark", [b"> ", b">> ", b"> > "])
def test_a_dump_quoted_in_a_mail(read, dump, mark):
    quoted = b"".join(mark + line + b"\r\n" for line in [b"$ oc get", *dump(as_list(cluster())).splitlines()])
    snapshot = read({"mail.txt": b"On Monday, Kim wrote:\r\n" + quoted + b"\r\nAny idea?\r\n"})
    assert [item.raw for item in snapshot.objects.values()] == cluster()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_objects_are_recognised_under_any_name_in_any_encoding(read, encoding):
    snapshot = read({"output.txt": to_yaml(as_list(cluster())).decode().encode(encoding), "a.png": b"\x89PNG\0\0\0\0"})
    assert ([item.raw for item in snapshot.objects.values()], snapshot.gaps) == (cluster(), {})
