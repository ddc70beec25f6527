"""Holds the stand-in controller to what upstream's controller did in the recordings."""

import pytest

from tests.integration.lab.timeline import Replay
from tests.shared_data import needs_shared
from unstick_mco_lab.real import Upstream

pytestmark = [needs_shared, pytest.mark.skipif(bool(Upstream.from_environment()), reason="this is about the stand-in")]

SAMPLE = """
4.6-delete-shadowed 4.6-merge-create-then-delete 4.6-merge-only-worker-paused 4.6-merge-safe
4.6-merge-update-winner-then-delete 4.6-shadowed-edited 4.6-stale-finalizer 4.20-delete-shadowed
4.20-image-allowed-and-blocked-upgraded 4.20-kubeletconfig-two-pools 4.20-merge-only-worker-paused 4.20-merge-safe
4.20-merge-update-loser-then-delete 4.20-stale-finalizer
"""
OTHERS = """
4.6-image-allowed-and-blocked-upgraded 4.6-insecure-literal-variable 4.6-kubeletconfig-two-pools
4.6-merge-safe-recreate 4.6-orphan-no-owner 4.6-selector-overwritten 4.6-shared-logrotation-and-reservations
4.6-three-kubeletconfigs 4.20-generated-mc-deleted 4.20-insecure-literal-variable 4.20-kubeletconfig-invalid
4.20-kubeletconfig-limit 4.20-merge-create-then-delete 4.20-merge-delete-then-create 4.20-merge-safe-recreate
4.20-merge-unpaused-right-after-write 4.20-merge-update-winner-then-delete 4.20-orphan-no-owner-upgraded
4.20-pool-label-removed-upgraded 4.20-selector-overwritten 4.20-shared-logrotation-and-reservations
4.20-three-kubeletconfigs 4.20-two-containerruntimeconfigs
"""

# Saved while the real controller was still catching up, so its pools had not been rendered yet.
POOLS_BEHIND = {
    ("4.6-merge-create-then-delete", "objects"),
    ("4.20-delete-shadowed", "after-logrotation"),
    ("4.20-generated-mc-deleted", "after"),
    ("4.20-kubeletconfig-limit", "objects"),
    ("4.20-kubeletconfig-limit", "after"),
    ("4.20-merge-delete-then-create", "after"),
}
# Runs whose counts of node updates hang on timing, or on nodes that a script held back.
UPDATES_RACED = {
    "4.6-insecure-literal-variable",
    "4.6-orphan-no-owner",
    "4.6-selector-overwritten",
    "4.20-merge-delete-then-create",
    "4.20-merge-unpaused-right-after-write",
    "4.20-merge-update-winner-then-delete",
    "4.20-orphan-no-owner-upgraded",
    "4.20-pool-label-removed-upgraded",
    "4.20-selector-overwritten",
}


def without_pools(facts):
    return {(name, fact): value for (name, fact), value in facts.items() if name not in ("master", "worker", "infra")}


@pytest.mark.parametrize(
    "name", [*SAMPLE.split(), *(pytest.param(name, marks=pytest.mark.thorough) for name in OTHERS.split())]
)
def test_the_stand_in_does_what_the_real_controller_did(lab, name):
    states = 0
    for where, ours, real in Replay(lab, name).comparisons():
        if where.startswith("SAVED"):
            states += 1
            scenario, part = where.split()[1:]
            if (f"{lab.flavour}-{scenario}", part) in POOLS_BEHIND:
                ours, real = without_pools(ours), without_pools(real)
        elif name in UPDATES_RACED:
            continue
        assert ours == real, where
    assert states
