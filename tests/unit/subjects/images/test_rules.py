import pytest

from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.kinds import MCO_PREFIX
from tests.unit.builders import condition, obj, pool
from tests.unit.diagnosis.clusters import (
    HOURS,
    NEW,
    OLD,
    alarms,
    born,
    judge,
    only,
    operator,
    rolling,
    with_metadata,
    wrote,
)

MARK = MCO_PREFIX + "current-machine-os-build"
CONFIG = obj(kinds.MACHINE_OS_CONFIG, "layer", {"machineConfigPool": {"name": "worker"}}, annotations={MARK: "b2"})
WAITING = rolling(conditions=[condition("Updated", "False", age=HOURS)])
IMAGE = "registry.example.com/app@sha256:" + "1" * 64


def build(state, name="b2", config=NEW, age=300):
    spec = {"machineOSConfig": {"name": "layer"}, "machineConfig": {"name": config}}
    return born(obj(kinds.MACHINE_OS_BUILD, name, spec, {"conditions": [condition(state, age=age)]}), age)


@pytest.mark.parametrize(
    ("objects", "first", "advice"),
    [
        ([build("Failed")], "b2", "job/build-b2"),
        ([build("Interrupted")], "b2", "rebuild="),
        ([build("Building", age=HOURS)], "b2", "no deadline"),
        ([], "layer", "current-machine-os-build-"),
        (
            [
                build("Succeeded"),
                with_metadata(
                    CONFIG, managedFields=[wrote("oc", HOURS, "metadata", "annotations", MCO_PREFIX + "rebuild")]
                ),
            ],
            "layer",
            "rebuild-",
        ),
        (
            [operator("Failed to resync: secret push from layer is not found. Did you use the right name?")],
            "push",
            "Create",
        ),
    ],
)
def test_a_build_that_brings_no_image(objects, first, advice):
    diagnosis = judge(WAITING, CONFIG, *objects)
    finding = only(diagnosis, "os_build_failed")
    assert finding.objects[0].name == first and advice in finding.advice
    assert "delete the MachineOSConfig" in finding.do_not
    assert not diagnosis.of("operator_degraded")


def test_the_pools_own_complaint_is_the_same_finding_under_either_id():
    objects = [rolling(conditions=[condition("ImageBuildDegraded"), condition("Degraded")]), CONFIG, build("Failed")]
    assert alarms(judge(*objects)) == ["os_build_failed:worker"]
    assert judge(*objects, ignore=["operator_degraded:worker/ImageBuildDegraded"]).status != "stuck"


def test_an_earlier_failure_beside_a_running_build_is_progress():
    diagnosis = judge(rolling(age=300), CONFIG, build("Failed", "b1", OLD, HOURS), build("Building"))
    assert diagnosis.status == "progressing"
    assert "MachineOSBuild/b2 is building" in diagnosis.in_progress[0]


@pytest.mark.parametrize(
    ("message", "finding", "first"),
    [
        (
            "failed to merge global pull secret: unexpected end of JSON input",
            "pull_secret_invalid:pull-secret",
            "pull-secret",
        ),
        ('Failed to resync because: secrets "pull-secret" not found', "pull_secret_invalid:pull-secret", "pull-secret"),
        (
            "bootimage update failed: refusing to reconcile machineset east-1a, hot loop detected",
            "boot_image_update_failed:cluster",
            "east-1a",
        ),
    ],
)
def test_what_only_the_operator_reports(message, finding, first):
    diagnosis = judge(operator(message))
    assert (alarms(diagnosis), diagnosis.findings[0].objects[0].name) == ([finding], first)
    assert judge(operator(message), ignore=["operator_degraded:machine-config"]).status == "healthy"


def pinning(error, **generations):
    entries = [
        {
            "name": name,
            "desiredGeneration": 2,
            "lastFailedGeneration": 2,
            "lastFailedGenerationError": error,
            **generations,
        }
        for name in ("apps", "other")
    ]
    sets = [
        obj(kinds.PINNED_IMAGE_SET, "apps", {"pinnedImages": [{"name": IMAGE}]}),
        obj(kinds.PINNED_IMAGE_SET, "other"),
    ]
    return [*sets, obj(kinds.CONFIG_NODE, "w0", {}, {"pinnedImageSets": entries})]


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        (pinning(f"failed to pull image {IMAGE}: manifest unknown"), ["pinned_images_failed:apps"]),
        (pinning("requeue: prefetching images incomplete after timeout"), []),
        (pinning("failed to pull image", currentGeneration=2), []),
        (pinning("failed to pull image", desiredGeneration=3), []),
        (
            [
                pool(
                    "worker", OLD, conditions=[condition("PinnedImageSetsDegraded")], pinnedImageSets=[{"name": "gone"}]
                )
            ],
            ["pinned_images_failed:worker/absent"],
        ),
    ],
)
def test_pinned_images(objects, expected):
    assert alarms(judge(*objects)) == expected
