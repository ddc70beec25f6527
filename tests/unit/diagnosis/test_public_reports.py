"""States built after public reports, each named by its thread. The expectations are model-labelled.

Where a thread's message was cut short, it was completed in the style of the program that writes it.
"""

import pytest

from plugins.module_utils._kube.kinds import MCO_PREFIX
from tests.unit.builders import condition, machine_config, pool
from tests.unit.diagnosis.clusters import (
    HOURS,
    NEW,
    OLD,
    degraded,
    draining,
    judge,
    mco_pod,
    rolling,
    tainted,
    with_metadata,
    working,
)

OS = "registry.example.com/os@sha256:"
HARMLESS = machine_config("60-motd", "worker", {"/etc/motd": "hello"})
UPGRADE = [
    rolling(),
    *(
        with_metadata(
            machine_config(name, osImageURL=OS + digit * 64), annotations={MCO_PREFIX + "release-image-version": digit}
        )
        for name, digit in ((OLD, "1"), (NEW, "2"))
    ),
]


def update(name, **spec):
    """A rollout of one source with these settings, and of a harmless one."""
    return [
        rolling(),
        HARMLESS,
        machine_config(name, "worker", **spec),
        machine_config(NEW, files={"/etc/motd": "hello"}, **spec),
    ]


def failing(reason):
    return degraded(reason, desired=NEW, cordoned=True)


def filesystem_source():
    source = machine_config("luks-worker", "worker")
    source["spec"]["config"]["storage"]["filesystems"] = [{"device": "/dev/mapper/root", "format": "xfs"}]
    refusal = "Failed to render configuration for pool worker: ignition filesystems section contains changes"
    return [source, HARMLESS, pool("worker", OLD, conditions=[condition("RenderDegraded", message=refusal)])]


def crashing_daemon():
    pod = mco_pod("machine-config-daemon", "w0", HOURS, "CrashLoopBackOff", 30)
    last_words = (
        "F0111 start.go:106] Failed to initialize single run daemon: error reading osImageURL from rpm-ostree: "
        "exit status 1"
    )
    pod["status"]["containerStatuses"][0]["lastState"] = {"terminated": {"exitCode": 255, "message": last_words}}
    return [pod, *(mco_pod("machine-config-daemon", name) for name in ("w1", "w2", "m0", "m1", "m2"))]


EVICTION = (
    'error when evicting pods/"etcd-0" -n "clusters-a" (will retry after 5s): Cannot evict pod as it would '
    "violate the pod's disruption budget."
)
# The state, the object that must come first, and a word of the right answer.
REPORTS = {
    "okd-1614": (
        [
            degraded(
                "Failed to remove rollback: error running rpm-ostree cleanup -r: error: Invoking cleanup: "
                "GDBus.Error: Error binding to address (GUnixSocketAddress): No such file or directory"
            )
        ],
        "w0",
        "restart",
    ),
    "okd-471": (
        [
            *UPGRADE,
            failing(
                f"failed to update OS to {OS}2: error running rpm-ostree rebase: error: Checkout "
                "open-vm-tools-11.2.0-1.fc33.x86_64: Hardlinking 5e/01.file to VGAuthService: File exists"
            ),
        ],
        "w0",
        "uninstall",
    ),
    "okd-2346": ([*UPGRADE, working(ready=False, age=HOURS)], "w0", "boot loader"),
    "okd-593": (
        [
            rolling(),
            failing(
                "failed to drain node (5 tries): timed out waiting for the condition: [error when evicting "
                'pods/"es-1" -n "logs": global timeout reached: 1m30s]'
            ),
        ],
        "es-1",
        "budget",
    ),
    "okd-1865": (crashing_daemon(), "machine-config-daemon-w0", "rpm-ostree"),
    "ocs-ci-13433": ([rolling(), tainted(draining(), HOURS)], "etcd-0", "budget"),
    "machine-config-operator-5385": (
        [
            *update("not-bootable", osImageURL="registry.example.com/hello:1"),
            failing(
                "Failed to update OS to registry.example.com/hello:1 after retries: error running rpm-ostree "
                "rebase --experimental ostree-unverified-registry:registry.example.com/hello:1: error: Preparing "
                "import: Target image does not have ostree.bootable label"
            ),
        ],
        "not-bootable",
        "bootable image",
    ),
    "machine-config-operator-6010": (
        [
            *update("80-usb", extensions=["usbguard"]),
            failing("extension package verification failed: the following packages are not installed: [usbguard]"),
        ],
        "80-usb",
        "rpm-ostree status",
    ),
    "machine-config-operator-5044": (filesystem_source(), "luks-worker", "delete"),
    "machine-config-operator-3604": (
        [
            *update("50-realtime", kernelType="realtime"),
            machine_config(OLD, kernelType="realtime"),
            failing(
                "error running rpm-ostree override remove kernel kernel-core --install kernel-rt-core: error: "
                "Package/capability 'kernel-rt-core' is already requested"
            ),
        ],
        "50-realtime",
        "kernel",
    ),
}


@pytest.mark.parametrize("thread", REPORTS)
def test_the_culprit_and_the_next_step(thread):
    objects, first, word = REPORTS[thread]
    logs = {"machine-config-controller": [EVICTION]} if thread.startswith("ocs") else {}
    diagnosis = judge(*objects, live=False, logs=logs)
    (cause,) = [finding for finding in diagnosis.findings if finding.severity != "info" and not finding.caused_by]
    assert (cause.objects[0].name, word in f"{cause.summary} {cause.advice}") == (first, True), (
        cause.summary,
        cause.advice,
    )
