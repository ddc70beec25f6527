import pytest

from plugins.module_utils._mco.daemon.disk_space import GIB, MIB, DiskSpace, Filesystem, shortages
from plugins.module_utils._mco.daemon.host_state import Ostree

DIGEST = "@sha256:" + "1" * 64
BOOTED, ROLLBACK, PINNED, STAGED = {"booted": True}, {}, {"pinned": True}, {"staged": True}


@pytest.mark.parametrize("image", [f"quay.io/ocp/os{DIGEST}", f"registry:5000/os{DIGEST}", "[fd00::1]:5000/os:tag"])
@pytest.mark.parametrize(
    "source",
    [
        "ostree-unverified-registry:",
        "ostree-unverified-image:registry:",
        "ostree-unverified-image:docker://",
        "ostree-unverified-image:containers-storage:",
        "ostree-unverified-image:containers-storage:[overlay@/var/lib/containers/storage]",
        "ostree-unverified-image:oci-archive:",
        "ostree-image-signed:docker://",
        "ostree-remote-registry:fedora:",
        "ostree-remote-image:fedora:registry:",
    ],
)
def test_an_image_is_recognised_under_any_transport(source, image):
    assert Ostree.of({"deployments": [{**BOOTED, "container-image-reference": source + image}]}).image == image


def lacking(deployments, kernels, boot=200 * MIB, sysroot=50 * GIB, var=50 * GIB, new_image=True):
    sizes = {"/boot": (350 * MIB, boot), "/sysroot": (100 * GIB, sysroot), "/var": (100 * GIB, var)}
    space = DiskSpace({path: Filesystem(*size) for path, size in sizes.items() if size[1] is not None}, kernels)
    return list(shortages(space, Ostree.of({"deployments": deployments}), new_image))


@pytest.mark.parametrize(
    ("deployments", "kernels", "free", "needed"),
    [
        ([BOOTED], 1, 180, None),
        ([BOOTED, ROLLBACK], 2, 40, None),
        ([BOOTED, ROLLBACK], 0, 40, None),
        ([BOOTED, ROLLBACK], 2, 0, 1),
        ([BOOTED, ROLLBACK], 1, 40, 141),
        ([BOOTED, PINNED], 2, 40, 141),
        ([STAGED, BOOTED], 2, 40, 141),
        ([BOOTED], 0, 40, 129),
    ],
)
def test_boot_needs_room_for_one_kernel_once_the_rollback_is_gone(deployments, kernels, free, needed):
    expected = [f"/boot has {free} MiB free and needs {needed} MiB"] if needed else []
    assert lacking(deployments, (140 * MIB,) * kernels, boot=free * MIB) == expected


def test_a_full_or_unmeasured_disk_has_no_room():
    assert lacking([BOOTED], (), sysroot=5 * GIB, var=None) == [
        "/sysroot has 5120 MiB free and needs 6144 MiB",
        "the free space of /var is unknown",
    ]


def test_kernel_arguments_need_only_boot_entries():
    assert lacking([BOOTED], (), boot=5 * MIB, sysroot=GIB, new_image=False) == []
    assert lacking([BOOTED], (), boot=0, new_image=False) == ["/boot has 0 MiB free and needs 1 MiB"]
