"""What people keep in Git: wrappers, Kustomize folders, Butane sources and charts."""

import gzip
import json
import os

import pytest
import yaml

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._kube import kinds
from plugins.module_utils._sources.manifest_files import as_item, read_manifests
from tests.unit.mco.render.clusters import ignition, kubelet_config, settled, with_file
from tests.unit.subjects.preflight.test_preflight import costs, judge
from tests.unit.subjects.preflight.verdicts import alarms, patch
from unstick_mco_lab.tools import tool

ACM = "policy.open-cluster-management.io/v1"
BAD = ignition("99-link", storage={"links": [{"path": "/etc/localtime", "target": "/etc/zone"}]})
GOOD, OTHER = with_file("50-motd"), {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": {}}
WORKERS = {"infra": (2, "reboot"), "worker": (3, "reboot")}
BUTANE = "variant: openshift\nversion: 4.20.0\nmetadata: {name: 50-motd}\n"


def named(api_version, kind, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": "w"}, **fields}


def configuration_policy(item, compliance="musthave", **spec):
    templates = [{"complianceType": compliance, "objectDefinition": item}]
    return named(ACM, "ConfigurationPolicy", spec={"object-templates": templates, **spec})


def policy(item, compliance="musthave", **spec):
    templates = [{"objectDefinition": configuration_policy(item, compliance)}]
    return named(ACM, "Policy", spec={"policy-templates": templates, **spec})


def raw_policy(text):
    return named(ACM, "ConfigurationPolicy", spec={"object-templates-raw": text})


def template(item, *parameters):
    return named("template.openshift.io/v1", "Template", objects=[item], parameters=list(parameters))


def sync_set(*items, **spec):
    return named("hive.openshift.io/v1", "SelectorSyncSet", spec={"resources": list(items), **spec})


def config_map(item, key="config"):
    return named("v1", "ConfigMap", data={key: yaml.safe_dump(item)})


WRAPPERS = [
    policy,
    configuration_policy,
    template,
    sync_set,
    config_map,
    lambda item: named("v1", "ConfigMap", data={"config": json.dumps({"kind": item["kind"], **item})}),
    lambda item: policy(item, "MustOnlyHave", remediationAction="inform"),
    lambda item: raw_policy(yaml.safe_dump([{"complianceType": "musthave", "objectDefinition": item}])),
    lambda item: template(sync_set(item)),
    lambda item: named("work.open-cluster-management.io/v1", "ManifestWork", spec={"workload": {"manifests": [item]}}),
]


@pytest.mark.parametrize("wrap", WRAPPERS)
def test_a_wrapper_is_judged_by_what_it_holds(wrap):
    assert alarms(judge(settled(), wrap(BAD))) == {"machine_config_invalid"}
    verdict = judge(settled(), wrap(GOOD))
    assert (alarms(verdict), costs(verdict)) == (set(), WORKERS)
    verdict = judge(settled(), wrap(OTHER))
    assert (alarms(verdict), costs(verdict), len(verdict.not_judged)) == (set(), {}, 1)


@pytest.mark.parametrize(
    ("item", "instead"),
    [
        (policy(with_file("{{hub .ManagedClusterName hub}}")), "only ACM can fill in"),
        (raw_policy("{{ range . }}\n- objectDefinition:\n    kind: MachineConfig\n{{ end }}"), "template-resolver"),
        (template(with_file("50-${NAME}"), {"name": "NAME", "required": True}), "oc process --local"),
        (raw_policy('- objectDefinition: {{ fromConfigMap "a" "b" "c" }}'), "template-resolver"),
        (policy('{{ fromConfigMap "a" "b" "c" }}'), "template-resolver"),
        (named(ACM, "PolicyGenerator"), "--enable-alpha-plugins"),
        (named("ran.openshift.io/v1", "PolicyGenTemplate"), "--enable-alpha-plugins"),
        (sync_set(patches=[{**patch(kinds.POOL), "name": "worker", "patch": '[{"op": "remove"}]'}]), "once patched"),
        (named("example.com/v1", "Bundle", spec={"parts": [{"object": BAD}]}), "give that object"),
        (named("v1", "ConfigMap", data={"config": "apiVersion: v1\nkind: MachineConfig\n- {{"}), "not plain YAML"),
    ],
)
def test_what_may_hide_a_change_fails_unless_that_is_allowed(item, instead):
    error = judge(settled(), item, GOOD).diagnosis.error
    assert instead in error and "mco_allow_unjudged" in error
    assert alarms(judge(settled(), item, GOOD, allow_unjudged=True)) == set()
    assert alarms(judge(settled(), item, BAD, allow_unjudged=True)) == {"machine_config_invalid"}


@pytest.mark.parametrize(
    "item",
    [
        policy(BAD, disabled=True),
        policy({**OTHER, "spec": {"a": "{{ fromSecret }}"}}),
        raw_policy("{{ range . }}\n- objectDefinition:\n    kind: Secret\n{{ end }}"),
        policy({**patch(kinds.POOL, "absent"), "status": {"conditions": [{"type": "Updated", "status": "True"}]}}),
        policy(patch(kinds.MACHINE_CONFIG, "absent"), "mustnothave"),
        named("v1", "ConfigMap", data={"notes": "kind: MachineConfig, they said"}),
    ],
)
def test_what_writes_nothing_to_the_nodes_passes(item):
    verdict = judge(settled(), item)
    assert (alarms(verdict), costs(verdict)) == (set(), {})


def test_compliance_types():
    cluster, edited = settled("4.20.2", GOOD), json.loads(json.dumps(GOOD))
    edited["spec"]["config"]["storage"]["files"][0]["contents"] = {"source": "data:,new"}
    assert costs(judge(cluster, policy(GOOD))) == costs(judge(cluster, policy(GOOD, "mustonlyhave"))) == {}
    assert costs(judge(cluster, policy(patch(kinds.MACHINE_CONFIG, "50-motd"), "mustnothave"))) == WORKERS
    assert alarms(judge(cluster, policy(edited, "mustonlyhave"))) == set()
    # ACM keeps the old entry beside the new one.
    (finding,) = judge(cluster, policy(edited)).counted.findings
    assert "defined twice" in finding.summary


def test_a_deleted_policy_takes_its_objects_along_only_if_it_prunes():
    cluster = settled("4.20.2", GOOD)
    assert costs(judge(cluster, delete=[policy(GOOD)])) == {}
    assert costs(judge(cluster, delete=[configuration_policy(GOOD, pruneObjectBehavior="DeleteAll")])) == WORKERS


def test_parameters_are_filled_in_with_their_types():
    item = kubelet_config("${NAME}", "worker", maxPods="${{PODS}}", podLogsDir="/var/${HOME}")
    (found,) = read_manifests([template(item, {"name": "NAME", "value": "a"}, {"name": "PODS", "value": "300"})], "m")
    assert (found.ref.name, found.raw["spec"]["kubeletConfig"]) == ("a", {"maxPods": 300, "podLogsDir": "/var/${HOME}"})


def test_a_node_pools_objects_are_for_workers():
    assert costs(judge(settled(), config_map(with_file("50-x", role="master")))) == WORKERS
    assert costs(judge(settled(), config_map(with_file("50-x", role="master"), "a.yaml"))) == {"master": (3, "reboot")}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else yaml.safe_dump(content))
    return folder


def test_each_manifest_knows_its_line_also_on_a_bastion(tmp_path):
    text = f"# a\n{yaml.safe_dump(GOOD)}---\n\n{yaml.safe_dump(policy(BAD))}"
    found = read_manifests(str(write(tmp_path, {"a.yaml": text})), "m")
    lines = text.split("\n")
    assert found[0].line == 2 and lines[found[1].line - 1].strip() == "name: 99-link"
    assert found[1].via == "ConfigurationPolicy/w in Policy/w"
    assert read_manifests(list(map(as_item, found)), "m") == found


@pytest.fixture
def programs(tmp_path_factory, monkeypatch):
    """A folder that is the whole PATH."""
    folder = tmp_path_factory.mktemp("bin")
    monkeypatch.setenv("PATH", str(folder))
    return folder


def overlays(folder):
    def overlay(**spec):
        return {
            "resources": ["../../base"],
            "patches": [{"patch": json.dumps(patch(kinds.MACHINE_CONFIG, "50-motd", **spec))}],
        }

    files = {"base/kustomization.yaml": {"resources": ["motd.yaml"]}, "base/motd.yaml": GOOD, "base/unlisted.yaml": BAD}
    files["overlays/prod/kustomization.yaml"] = overlay(kernelArguments=["nosmt"])
    files["overlays/dev/kustomization.yaml"] = overlay(kernelType="fast")
    return write(folder, files)


def test_the_users_own_program_builds_an_overlay(tmp_path, programs):
    (programs / "oc").symlink_to(tool("oc"))
    (found,) = read_manifests(str(overlays(tmp_path) / "overlays/prod"), "m")
    assert found.raw["spec"]["kernelArguments"] == ["nosmt"] and not found.raw["metadata"]["annotations"]
    assert os.path.samefile(found.origin, tmp_path / "base/motd.yaml") and "built by oc" in found.via
    assert alarms(judge(settled(), str(tmp_path / "overlays/dev"))) == {"machine_config_invalid"}
    with pytest.raises(InputError, match="give only the overlay"):
        read_manifests(str(tmp_path), "m")
    (tmp_path / "base/motd.yaml").unlink()
    assert "oc says" in judge(settled(), str(tmp_path / "overlays/prod")).diagnosis.error


def test_without_a_program_only_a_plain_list_is_read(tmp_path, programs):
    assert costs(judge(settled(), str(overlays(tmp_path) / "base"))) == WORKERS
    assert "oc kustomize" in judge(settled(), str(tmp_path / "overlays/prod")).diagnosis.error


def test_a_butane_source_needs_its_output_or_butane(tmp_path, programs):
    folder = str(write(tmp_path, {"src/motd.bu": BUTANE}))
    assert "butane is not on the PATH" in judge(settled(), folder).diagnosis.error
    for script, expected in (("echo 'error: no links' >&2; exit 1", "no links"), (f"echo '{json.dumps(BAD)}'", "")):
        write(programs, {"butane": f"#!/bin/sh\n{script}\n"}).joinpath("butane").chmod(0o755)
        verdict = judge(settled(), folder)
        assert expected in verdict.diagnosis.error if expected else alarms(verdict) == {"machine_config_invalid"}
    verdict = judge(settled(), str(write(tmp_path, {"motd.yaml": GOOD})))
    assert (alarms(verdict), costs(verdict)) == (set(), WORKERS)


@pytest.mark.parametrize(("kind", "hides"), [("MachineConfig", True), ("{{ .Values.kind }}", True), ("Route", False)])
def test_a_chart_fails_only_if_it_may_change_the_nodes(tmp_path, kind, hides):
    write(tmp_path, {"Chart.yaml": "name: c", "templates/a.yaml": f"kind: {kind}\nname: {{{{ .Values.name }}}}"})
    assert ("helm template" in judge(settled(), str(tmp_path)).diagnosis.error) == hides


def test_a_compressed_file(tmp_path):
    (tmp_path / "a.json.gz").write_bytes(whole := gzip.compress(json.dumps(GOOD).encode()))
    assert costs(judge(settled(), str(tmp_path / "a.json.gz"))) == WORKERS
    (tmp_path / "a.json.gz").write_bytes(whole[:-20])
    with pytest.raises(InputError, match="not a whole gzip file"):
        judge(settled(), str(tmp_path / "a.json.gz"))


@pytest.mark.parametrize("wrap", [policy, template, sync_set, config_map])
def test_a_mistyped_kind_is_an_error_inside_a_wrapper_too(wrap):
    with pytest.raises(InputError, match="Machineconfig"):
        judge(settled(), wrap({**BAD, "kind": "Machineconfig"}))


def test_policies_may_add_to_one_object_but_not_state_it_differently(tmp_path):
    def folder(compliance, *items):
        return str(write(tmp_path, {f"{place}.yaml": policy(item, compliance) for place, item in enumerate(items)}))

    additions = [patch(kinds.POOL, "worker", paused=False), patch(kinds.POOL, "worker", maxUnavailable=2)]
    assert alarms(judge(settled(), folder("musthave", *additions))) == set()
    with pytest.raises(InputError, match="differ on MachineConfig/50-motd"):
        judge(settled(), folder("mustonlyhave", ignition("50-motd", version="9.9.9"), GOOD))


def test_kustomizations_in_a_circle_do_not_vanish(tmp_path, programs):
    files = {f"{name}/kustomization.yaml": {"resources": [f"../{other}"]} for name, other in ("ab", "ba")}
    assert "could not be opened" in judge(settled(), str(write(tmp_path, {**files, "good.yaml": GOOD}))).diagnosis.error


def test_a_charts_other_files_count_and_a_butane_sources_do_not(tmp_path):
    chart = write(tmp_path / "chart", {"Chart.yaml": "name: c", "files/a.yaml": BAD, "values/prod.yaml": "a: 1"})
    assert "helm template" in judge(settled(), str(chart)).diagnosis.error
    sources = write(tmp_path / "bu", {"a.bu": BUTANE, "a.yaml": GOOD, "files/policy.json": '{"default": []}'})
    assert costs(judge(settled(), str(sources))) == WORKERS
