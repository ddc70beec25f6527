"""The model against what the real controller did."""

import pytest

from plugins.module_utils._mco.render.change_progress import not_rendered
from plugins.module_utils._mco.render.explanation import unexplained_changes
from plugins.module_utils._mco.render.forecast import forecast
from plugins.module_utils._mco.render.rendering import render_lag
from plugins.module_utils._mco.render.validation import invalid_reason
from plugins.module_utils._sources.dumps.dump import read_dump
from tests.shared_data import SHARED, needs_shared
from tests.unit.mco.render.clusters import retargeted
from tests.unit.mco.render.recorded import load, states, with_writes_of

pytestmark = needs_shared

ALL, WORKERS = "infra master worker", "infra worker"
# The pools that cannot render, and so stay as they are.
BLOCKED = {
    "4.20-image-allowed-and-blocked-upgraded:objects": ALL,
    "4.20-kubeletconfig-invalid:objects": "worker",
    "4.20-kubeletconfig-limit:objects": "worker",
    "4.20-orphan-no-owner-upgraded:objects": WORKERS,
    "4.20-pool-label-removed-upgraded:objects": WORKERS,
    **{
        f"4.20-render-{name}:objects": WORKERS
        for name in ("bad-data-url", "bad-ignition-version", "bad-kernel-type", "irreconcilable")
    },
    **{f"4.6-render-{name}:objects": WORKERS for name in ("bad-ignition-version", "bad-kernel-type", "relative-path")},
}
# The pools whose next rendering is due: the controller was still catching up, or had ignored a change of owner.
BEHIND = {
    "4.20-delete-shadowed:after-logrotation": WORKERS,
    "4.20-generated-mc-deleted:after": WORKERS,
    "4.20-kubeletconfig-limit:after": "infra",
    "4.20-kubeletconfig-two-pools:objects": WORKERS,
    "4.20-merge-delete-then-create:after": "worker",
    "4.20-orphan-no-owner-upgraded:after": "master",
    "4.20-orphan-no-owner-upgraded:objects": "master",
    "4.6-kubeletconfig-two-pools:objects": WORKERS,
    "4.6-merge-create-then-delete:objects": "worker",
    "4.6-shadowed-edited:after": "infra",
    "4.6-shadowed-edited:pending": WORKERS,
    "4.6-shared-logrotation-and-reservations:objects": ALL,
    "4.6-three-kubeletconfigs:objects": WORKERS,
}
# The second state follows from a restart of the controller, not from a write.
RESTARTED = ("4.20-custom-pool-created-late:after", "4.20-generated-mc-deleted:after")


def names(table, state):
    return set(table.get(state, "").split())


@pytest.mark.parametrize("state", states())
def test_exactly_the_pools_that_are_behind_lag_and_a_forecast_changes_no_other(state):
    cluster = load(state)
    assert not any(unexplained_changes(cluster, pool) for pool in cluster.pools.values())
    lagging = {name for name, pool in cluster.pools.items() if render_lag(cluster, pool)}
    assert lagging == names(BLOCKED, state) | names(BEHIND, state)
    result = forecast(cluster, cluster)
    assert {name for name, pool in result.pools.items() if pool.raw != cluster.pools[name].raw} == names(BEHIND, state)
    assert state in BEHIND or result is cluster


@pytest.mark.parametrize("state", [state for state in states() if "objects" not in state and state not in RESTARTED])
def test_the_pools_predicted_to_update_are_those_that_did(state):
    before, later = load(state.split(":")[0] + ":objects"), load(state)
    predicted = forecast(before, with_writes_of(before, later))
    # The recording does not show where a pool that was still behind ended up.
    caught_up = set(later.pools) - names(BEHIND, state)
    assert retargeted(before, predicted) & caught_up == retargeted(before, later) & caught_up
    assert set(predicted.pools) == set(later.pools)
    for name, pool in later.pools.items():
        assert predicted.pools[name].is_true("RenderDegraded") == pool.is_true("RenderDegraded")


@pytest.mark.parametrize(
    "name", ["mg-4.8-aws", "mg-4.8-azure", "mg-4.18-gcp", "oc-4.16-compact", "oc-4.18-config-rollout"]
)
def test_the_merge_equals_what_real_clusters_rendered(name):
    cluster = read_dump(SHARED / "dumps" / name)
    assert [not_rendered(cluster, pool, ()) for pool in cluster.pools.values()] == [[], []]
    assert not any(invalid_reason(config, cluster.release) for config in cluster.machine_configs.values())
    assert forecast(cluster, cluster) is cluster
