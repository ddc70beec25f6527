"""Image policies, OS image streams and additional stores: the model against the controller, stand-in or real."""

import pytest

from plugins.module_utils._kube.api import Api
from plugins.module_utils._mco.generators.registries import generator_error, registries_lag
from plugins.module_utils._mco.render.forecast import forecast
from plugins.module_utils._mco.render.rendering import render_lag
from plugins.module_utils._operations.diagnosis import DIAGNOSIS_INFO
from plugins.module_utils._operations.preflight import PREFLIGHT
from plugins.module_utils._operations.repairing import REMEDIATE
from plugins.module_utils._sources.live import read_whole_cluster
from tests.integration.calls import CONSENT, call
from tests.integration.config_cases import measure, targets
from tests.integration.proof.cases import set_sources
from unstick_mco_lab.controller.ignition import files_of
from unstick_mco_lab.manifests import digest_mirrors, image_policy, kubelet_config, runtime_config
from unstick_mco_lab.objects import name_of, new
from unstick_mco_lab.scenarios import Scenario, create

pytestmark = pytest.mark.thorough

NODES = {"master": 3, "worker": 1, "infra": 1}
RELEASE, APP = "quay.io/openshift-release-dev/ocp-release", "apps.example.com/shop"
NEEDED = ["quay.io", "registry.example.com", "image-registry.openshift-image-registry.svc:5000"]
MIRRORS = digest_mirrors("release", {"quay.io/openshift-release-dev": "mirror.example.com/ocp"})
STORES = {f"additional{what}Stores": [{"path": f"/mnt/{what}"}] for what in ("Image", "Layer", "Artifact")}


def recent(lab):
    """The release to load. On an earlier real controller the test is skipped."""
    return "5.0" if lab.upstream and lab.controller.minor == "5.0" else "4.22"


def read(lab):
    with Api({"kubeconfig": str(lab.tier_kubeconfigs["diagnose"])}) as api:
        return read_whole_cluster(api)


def findings(lab):
    return {item["id"]: item for item in call(DIAGNOSIS_INFO, lab)["findings"]}


def generated(lab):
    return lab.api.get("MachineConfig", "99-worker-generated-registries")


def test_the_controller_refuses_and_writes_what_the_model_says(lab):
    lab.load(Scenario(lambda lab: lab.api.create(MIRRORS)), recent(lab), {})
    of_app, rotated = image_policy("shop", [APP]), image_policy("another", [APP])
    steps = [
        (lambda: set_sources(lab, {"blockedRegistries": [RELEASE]}), ""),
        (lambda: set_sources(lab, {"blockedRegistries": [RELEASE, "quay.io"]}), "only one of AllowedRegistries"),
        (lambda: set_sources(lab, {"blockedRegistries": ["quay.io"]}), ""),
        (lambda: lab.api.create(of_app), f"{APP} is not nested inside allowedRegistries"),
        (lambda: set_sources(lab, {"blockedRegistries": ["docker.io"]}), ""),
        (lambda: lab.api.patch("ClusterImagePolicy", "shop", {"spec": rotated["spec"]}), ""),
        (lambda: lab.api.create(image_policy("own", ["own.example.com", f"{APP}/cart"], "openshift-config")), ""),
        (lambda: lab.api.create(image_policy("openshift", [RELEASE])), ""),
        (lambda: set_sources(lab, {"blockedRegistries": ["own.example.com"]}), "own.example.com is nested inside"),
        (lambda: set_sources(lab, {"allowedRegistries": ["quay.io", "*.example.com"]}), ""),
        (lambda: lab.api.delete("ImagePolicy", "own", "openshift-config"), ""),
    ]
    for write, refusal in steps:
        before, earlier = read(lab), generated(lab)["spec"]
        write()
        if refusal:
            # At its default verbosity the real one logs the reason only once it has given up retrying.
            lab.wait_for(lambda refusal=refusal: refusal in lab.controller.log(), timeout=400)
            assert generated(lab)["spec"] == earlier
        else:
            lab.wait_for(lambda earlier=earlier: generated(lab)["spec"] != earlier)
            lab.wait_for(lambda: not registries_lag(read(lab)), timeout=30)
        after = read(lab)
        predicted = forecast(before, after.changed(config.raw for config in before.source_configs))
        assert bool(generator_error(after)) == bool(refusal)
        assert set(predicted.machine_configs[name_of(generated(lab))].files) == set(files_of(generated(lab)))


def test_an_upgrade_that_a_policy_stops_is_explained_and_repaired_once_its_scope_is_allowed(lab):
    def allow_list(lab):
        set_sources(lab, {"allowedRegistries": NEEDED})

    lab.load(Scenario(allow_list), recent(lab), NODES)
    policy = image_policy("shop", [APP])
    assert "the controller refuses all registry settings" in call(PREFLIGHT, lab, manifests=[policy])["msg"]
    lab.api.create(policy)
    assert findings(lab)["image_policy_conflict:cluster"]["severity"] == "warning"
    lab.upgrade()
    lab.settle()
    stale = findings(lab)["generated_config_stale:99-worker-generated-registries"]
    assert stale["caused_by"] == ["image_policy_conflict:cluster"]

    lab.mark()
    assert (call(REMEDIATE, lab, **CONSENT)["changed"], lab.writes()) == (False, [])
    assert measure(lab, REMEDIATE, registry_allow=[APP])[0]["status"] == "healthy"


def upgraded_to_streams(lab):
    """The streams name images other than the one that the ControllerConfig has kept."""
    offered = [
        {"name": name, **dict.fromkeys(("osImage", "osExtensionsImage"), lab.release.component_image(name))}
        for name in ("rhel-9", "rhel-10")
    ]
    if not lab.api.get("OSImageStream", "cluster"):
        lab.api.create(new("OSImageStream", "cluster", spec={}))
    lab.api.patch_status("OSImageStream", "cluster", {"defaultStream": "rhel-9", "availableStreams": offered})
    lab.wait_for(lambda: os_images(lab) == dict.fromkeys(NODES, offered[0]["osImage"]))


def os_images(lab):
    return {pool: lab.target(pool)["spec"]["osImageURL"] for pool in NODES}


def test_on_a_cluster_upgraded_to_streams_repairs_that_change_no_file_reboot_nothing(lab):
    def due(lab):
        upgraded_to_streams(lab)
        owners = [kubelet_config(name, "worker", {"maxPods": 300}) for name in ("first", "second")]
        for owner in (*owners, runtime_config("stores", "worker", STORES)):
            create(lab, owner)
        lab.wait_for(lambda: lab.api.get("ContainerRuntimeConfig", "stores")["metadata"].get("finalizers"))
        lab.api.patch("ContainerRuntimeConfig", "stores", {"metadata": {"finalizers": None}})
        lab.api.patch("MachineConfig", "99-worker-generated-containerruntime", {"metadata": {"ownerReferences": None}})
        lab.api.delete("ContainerRuntimeConfig", "stores")

    lab.load(Scenario(due), "5.0", NODES)
    kept = lab.api.get("ControllerConfig", "machine-config-controller")["spec"]["baseOSContainerImage"]
    assert kept and kept not in os_images(lab).values()
    before = targets(lab)

    result, predicted, seen = measure(lab, REMEDIATE)

    assert (result["status"], predicted, seen, targets(lab)) == ("healthy", 0, 0, before)
    assert [item["spec"]["containerRuntimeConfig"] for item in lab.api.list("ContainerRuntimeConfig")] == [STORES]


def test_another_stream_moves_the_pools_that_preflight_names(lab):
    lab.load(Scenario(upgraded_to_streams), "5.0", NODES)
    change = new("MachineConfigPool", "worker", spec={"osImageStream": {"name": "rhel-10"}})
    impact = {item["pool"]: item["action"] for item in call(PREFLIGHT, lab, manifests=[change])["impact"]}
    assert impact == {"master": "none", "worker": "reboot", "infra": "reboot"}

    lab.api.patch("MachineConfigPool", "worker", {"spec": change["spec"]})

    nine, ten = map(lab.release.component_image, ("rhel-9", "rhel-10"))
    lab.wait_for(lambda: os_images(lab) == {"master": nine, "worker": ten, "infra": ten})
    cluster = read(lab)
    assert [render_lag(cluster, pool) for pool in cluster.pools.values()] == [[]] * 3


def test_an_edit_of_a_template_is_rendered_from_4_22(lab):
    lab.load("healthy", recent(lab), {})
    lab.api.patch("MachineConfig", "00-worker", {"spec": {"kernelArguments": ["quiet"]}})
    lab.settle()
    assert lab.wait_for(lambda: "quiet" in lab.target("worker")["spec"]["kernelArguments"], timeout=30)
