import gzip
from datetime import datetime, timezone

import pytest

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.snapshot import CONTROLLER
from plugins.module_utils._mco.topology import run_by_others
from plugins.module_utils._sources import limits
from plugins.module_utils._sources.dumps.dump import read_dump
from tests.unit.builders import NOW, machine_config, node, obj, pool
from tests.unit.sources.dumps import samples
from tests.unit.sources.dumps.samples import IMAGE, MCO, NODES, cluster, must_gather, of_kind, pod, tree, with_changes

CUSTOM = {kinds.KUBELET_CONFIG, kinds.RUNTIME_CONFIG}


@pytest.fixture(params=["folder", "tar"])
def read(request, tmp_path):
    def from_files(files, name="dump", **options):
        packed = {name: samples.tar_of(files)} if request.param == "tar" else {f"{name}/{k}": files[k] for k in files}
        return read_dump(samples.write(tmp_path, packed) / name, **options)

    return from_files


def test_a_must_gather(read):
    machine_lookalike = {"apiVersion": "config.openshift.io/v1", "kind": "Node", "metadata": {"name": "cluster"}}
    config = IMAGE + "cluster-scoped-resources/config.openshift.io/"
    extras = {
        config + "nodes/cluster.yaml": samples.to_yaml(machine_lookalike),
        config + "imagetagmirrorsets.yaml": samples.to_yaml(samples.as_list([], kinds.TAG_MIRROR_SET)),
        IMAGE + samples.NAMESPACE + "core/secrets.yaml": b"never: [parsed",
        IMAGE + "etcd_info/member_list.json": b"{never parsed",
        IMAGE + "insights-data/insights-1.tar.gz": b"never opened",
    }
    snapshot = read(must_gather() | extras)
    assert (list(snapshot.nodes), snapshot.version, snapshot.live) == (["master-0", "worker-0"], "4.16.3", False)
    assert (snapshot.now.isoformat(), snapshot.gaps, snapshot.managed_service) == (NOW.isoformat(), {}, "")
    others = {*CUSTOM, kinds.TAG_MIRROR_SET, kinds.NODE_SETTINGS}
    assert snapshot.complete == {kinds.BY_NAME[item["kind"]] for item in cluster()} | others


@pytest.mark.parametrize("inside", ["", "must-gather.local.1", IMAGE, IMAGE + "cluster-scoped-resources"])
def test_any_folder_above_the_objects_will_do(tmp_path, inside):
    assert len(read_dump(samples.write(tmp_path, must_gather()) / inside).nodes) == 2


def test_a_plug_in_image_without_machine_configs_proves_nothing_about_them(read):
    earlier = gzip.compress(samples.tar_of(samples.insights(cluster())))
    snapshot = read(must_gather(of_kind(cluster(), kinds.POOL)) | {IMAGE + "insights-data/insights.tar.gz": earlier})
    assert (snapshot.complete, snapshot.nodes) == ({kinds.POOL}, {})


def test_kinds_that_the_operator_does_not_relate_were_not_gathered(read):
    related = [{"resource": name} for name in ("machineconfigpools", "machineconfigs", "kubeletconfigs")]
    operator = obj(kinds.CLUSTER_OPERATOR, "machine-config", status={"relatedObjects": related})
    assert read(must_gather([*cluster(), operator])).complete & CUSTOM == {kinds.KUBELET_CONFIG}


@pytest.mark.parametrize(
    "data",
    [b"", b"kind: [", b"This file was redacted", b"redacted: true", b"apiVersion: v1\nkind: Node\n", b"\xff" * 9],
)
def test_a_damaged_file_makes_its_kind_incomplete(read, data):
    snapshot = read(must_gather() | {f"{IMAGE}{NODES}worker-0.yaml": data, f"{IMAGE}{MCO}kubeletconfigs/a.yaml": data})
    assert list(snapshot.nodes) == ["master-0"]
    assert "worker-0.yaml could not be read" in snapshot.gaps["Node"]
    assert snapshot.complete & {kinds.NODE, kinds.POOL, *CUSTOM} == {kinds.POOL, kinds.RUNTIME_CONFIG}


@pytest.mark.parametrize(
    ("path", "end"), [(NODES + "worker-0", b"status:"), (MCO + "machineconfigs/00-worker", b"base64")]
)
def test_a_file_that_ends_early_is_damaged_although_it_parses(read, path, end):
    files = must_gather()
    files[f"{IMAGE}{path}.yaml"] = files[f"{IMAGE}{path}.yaml"].partition(end)[0]
    assert "cut short" in read(files).gaps[path + ".yaml"]


@pytest.mark.parametrize("spare", [limits.SPARE_BYTES, 0])
def test_only_the_rendered_configs_in_use_or_asked_for_have_a_body(read, spare, monkeypatch):
    monkeypatch.setattr(limits, "SPARE_BYTES", spare)
    reason = "unexpected on-disk state validating against rendered-worker-02: content mismatch"
    degraded = node("worker-0", "worker", "rendered-worker-a1", state="Degraded", reason=reason)
    more = [machine_config(f"rendered-worker-0{number}") for number in (1, 2)]
    files = must_gather(with_changes(cluster(), degraded, *more, machine_config("rendered-by-hand", "worker")))
    snapshot = read(files, bodies=["rendered-worker-01"])
    assert [name for name, config in snapshot.machine_configs.items() if not config.has_body] == ["rendered-worker-00"]
    assert snapshot.body_of("rendered-worker-a1").text_of("/etc/motd") == "worker"
    assert kinds.MACHINE_CONFIG in snapshot.complete


def test_sanitised_contents_are_unknown_not_empty(read):
    config = machine_config("00-worker", "worker", {"/etc/motd": "x"})
    config["spec"]["config"]["storage"]["files"][0]["contents"] = {"_REDACTED": "hidden", "length": 1}
    assert read(must_gather(with_changes(cluster(), config))).body_of("00-worker").files["/etc/motd"].data is None


@pytest.mark.parametrize("draining", [False, True])
def test_other_pods_are_read_only_to_explain_a_drain(read, draining):
    worker = node("worker-0", "worker", "rendered-worker-00", "rendered-worker-a1", "Working", cordoned=draining)
    budgets = [obj(kinds.DISRUPTION_BUDGET, "budget", namespace=name) for name in ("shop", "bank")]
    pods = [pod("shop-1", "worker-0", "shop"), pod("shop-2", "master-0", "shop"), pod("free-1", "worker-0", "free")]
    pods.append(pod("ending-1", "worker-0", "ending", deletionTimestamp="2026-01-05T01:00:00Z"))
    files = must_gather([*with_changes(cluster(), worker), *budgets, *pods])
    files[IMAGE + "namespaces/bank/pods/bank-1/bank-1.yaml"] = samples.to_yaml(pod("bank-1", "worker-0", "bank"))
    snapshot = read(files)
    others = [item.name for item in snapshot.all(kinds.POD) if item.ref.namespace != kinds.MCO_NAMESPACE]
    assert others == (["bank-1", "ending-1", "shop-1"] if draining else [])
    assert len(snapshot.all(kinds.DISRUPTION_BUDGET)) == 2
    assert kinds.DISRUPTION_BUDGET not in snapshot.complete


def test_log_tails_are_bounded_whole_lines(read):
    lines = [f"{number} {'x' * 300}" for number in range(3000)]
    logs = {
        samples.log_path("machine-config-daemon-x1"): "\n".join(lines).encode(),
        samples.log_path("machine-config-daemon-x1", "previous.log"): b"earlier\n",
        samples.log_path("machine-config-controller-y1"): b"",
        samples.log_path("machine-config-controller-y1", "current.insecure.log"): b"bad \xff byte\n",
    }
    tails = read(must_gather() | logs).logs
    assert tails == {CONTROLLER: ["bad \ufffd byte"], "worker-0": lines[-(limits.DAEMON_LOG_BYTES // 306) :]}


def test_each_kind_comes_from_one_image_folder(read):
    later = [node("worker-0", "worker", "rendered-worker-b2"), obj(kinds.PROXY, "cluster")]
    snapshot = read(must_gather() | tree(later, "must-gather.local.1/plug-in/"))
    assert snapshot.nodes["worker-0"].current == "rendered-worker-a1"
    assert kinds.PROXY in snapshot.complete


def test_two_inspects_that_complement_each_other_are_joined(read):
    pools, nodes = (of_kind(cluster(), kind) for kind in (kinds.POOL, kinds.NODE))
    assert read(tree(pools, "inspect.1/") | tree(nodes, "inspect.2/")).complete == {kinds.POOL, kinds.NODE}


OTHER_CLUSTER = pool("worker", "rendered-worker-a1")
OTHER_CLUSTER["metadata"]["uid"] = "another"


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        (pool("worker", "rendered-worker-b2"), "different moments .MachineConfigPool/worker differs"),
        (obj(kinds.KUBELET_CONFIG, "new"), "different moments .only one has KubeletConfig/new"),
        (OTHER_CLUSTER, "different clusters"),
    ],
)
def test_two_must_gathers_are_never_blended(read, changed, cause):
    with pytest.raises(InputError, match=f"after and .*before show {cause}"):
        read(tree(cluster(), "before/quay-io-a/") | tree(with_changes(cluster(), changed), "after/quay-io-a/"))


ROSA = {"platformStatus": {"aws": {"resourceTags": [{"key": "red-hat-clustertype", "value": "rosa"}]}}}
WEBHOOKS = "cluster-scoped-resources/admissionregistration.k8s.io/validatingwebhookconfigurations/"


@pytest.mark.parametrize(
    ("files", "service"),
    [
        (tree([obj(kinds.INFRASTRUCTURE, "cluster", status=ROSA)]), "ROSA"),
        (tree([obj(kinds.CLUSTER_OPERATOR, "aro")]), "ARO"),
        ({"cluster-scoped-resources/aro.openshift.io/clusters/cluster.yaml": b""}, "ARO"),
        ({WEBHOOKS + "sre-regular-user-validation.yaml": b""}, "ROSA or OSD"),
    ],
)
def test_managed_services(read, files, service):
    assert run_by_others(read(tree(cluster()) | files)) == service


def test_insights_keeps_names_but_nothing_that_it_stripped_or_anonymised(read):
    proxy = obj(kinds.PROXY, "cluster", {"httpProxy": "xxxx://xxxxx:xxxx"})
    reports = [
        {"name": "clusterconfig/container_runtime_configs", "errors": None},
        {"name": "clusterconfig/kubeletconfigs", "errors": ["forbidden"]},
    ]
    account = {"insights-operator/gathers.json": samples.to_json({"status_reports": reports})}
    snapshot = read(samples.insights([*cluster(), proxy]) | account, name="insights-2026-02-03-040506.tar.gz")
    assert snapshot.complete == {kinds.POOL, kinds.NODE, kinds.CLUSTER_VERSION, kinds.RUNTIME_CONFIG}
    assert [config.has_body for config in snapshot.machine_configs.values()] == [False] * 5
    assert (snapshot.proxy, snapshot.nodes["worker-0"].raw["apiVersion"]) == (None, "v1")
    assert snapshot.now == datetime(2026, 2, 3, 4, 5, 6, tzinfo=timezone.utc)


def test_insights_nodes_stay_in_a_pool_that_selects_an_anonymised_label(read):
    gpu = pool("gpu", "rendered-gpu-a1", nodeSelector={"matchLabels": {"example.com/type": "gpu"}})
    nodes = [node("a", "worker", "rendered-gpu-a1"), node("b", "worker", "rendered-worker-a1")]
    for item in nodes:
        item["metadata"]["labels"]["example.com/type"] = "xxx"
    snapshot = read(samples.insights([*cluster(), gpu, *nodes]))
    assert [snapshot.pool_of(snapshot.nodes[name]).name for name in "ab"] == ["gpu", "worker"]


@pytest.mark.parametrize("above", ["namespaces", "namespaces/case", "cluster-scoped-resources", "config"])
@pytest.mark.parametrize("files", [must_gather(), tree(cluster()), samples.insights(cluster())])
def test_a_folder_above_the_tree_may_have_any_name(tmp_path, files, above):
    plain = read_dump(samples.write(tmp_path / "plain", files))
    samples.write(tmp_path / "nested" / above, files)
    assert samples.contents(read_dump(tmp_path / "nested")) == samples.contents(plain)


def test_the_image_policies_of_the_operators_namespace_are_not_all_there_are(read):
    files = must_gather(cluster())
    listing = {"apiVersion": kinds.IMAGE_POLICY.api_version, "kind": "ImagePolicyList", "items": []}
    files[f"{IMAGE}namespaces/{kinds.MCO_NAMESPACE}/config.openshift.io/imagepolicies.yaml"] = samples.to_yaml(listing)
    assert kinds.IMAGE_POLICY not in read(files).complete
