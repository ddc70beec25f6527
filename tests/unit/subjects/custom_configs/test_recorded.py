"""The model and the plans, on what the real controllers wrote."""

import pytest

from plugins.module_utils._mco.generators.generators import GENERATORS
from plugins.module_utils._mco.generators.ownership import all_owners, config_of, owns, pools_of
from plugins.module_utils._mco.generators.settings import same_settings, stated
from tests.shared_data import needs_shared, recording
from tests.unit.builders import snapshot
from tests.unit.subjects.custom_configs.histories import LOGS, plan_of, problems, repaired, reserving, specs

pytestmark = needs_shared
BOTH = pytest.mark.parametrize("release", ["4.6", "4.20"])


def recorded(release, name, part="objects"):
    return snapshot(*recording(f"{release}-{name}", part))


@BOTH
@pytest.mark.parametrize("name", ["healthy", "kubeletconfig-two-pools", "shared-logrotation-and-reservations"])
def test_predicted_files_mean_what_the_real_ones_do_and_give_their_settings_back(release, name):
    cluster = recorded(release, name)
    pairs = [(owner, pool) for owner in all_owners(cluster) for pool in pools_of(cluster, owner)]
    written = [(owner, pool, config) for owner, pool in pairs if owns(owner, config := config_of(cluster, owner, pool))]
    assert written
    for owner, pool, config in written:
        generator, settings = GENERATORS[owner.subject], stated(owner.settings)
        predicted = generator.write(cluster, pool.name, settings)
        assert {path: generator.meaning(path, text) for path, text in predicted.items()} == {
            path: generator.meaning(path, file.text) for path, file in config.files.items()
        }
        not_default = {key: value for key, value in settings.items() if value != "500m"}
        assert same_settings(generator.recover(cluster, config, pool.name, False), not_default)


@BOTH
def test_incident_c(release):
    result = repaired(recorded(release, "shared-logrotation-and-reservations"))
    assert specs(result) == {
        "set-allocatable": {**LOGS, **reserving("13Gi")},
        "set-allocatable-master": {**LOGS, **reserving("5.5Gi")},
    }


@pytest.mark.parametrize(
    ("release", "name"),
    [
        ("4.6", "selector-overwritten"),
        ("4.6", "selector-overwritten-upgraded"),
        ("4.6", "orphan-no-owner"),
        ("4.6", "stale-finalizer"),
        ("4.20", "selector-overwritten"),
        ("4.20", "orphan-dangling-owner"),
        ("4.20", "stale-finalizer"),
    ],
)
def test_repairs_that_cost_no_reboot(release, name):
    cluster = recorded(release, name)
    assert plan_of(cluster).reboots == 0
    assert problems(repaired(cluster, max_reboots=0, allow_control_plane=False)) == []


@pytest.mark.parametrize(
    ("release", "name"),
    [
        ("4.6", "kubeletconfig-two-pools"),
        ("4.6", "three-kubeletconfigs-restarted"),
        ("4.20", "three-kubeletconfigs"),
        ("4.20", "kubeletconfig-two-pools"),
        ("4.20", "generated-mc-deleted"),
        ("4.20", "orphan-no-owner-upgraded"),
        ("4.20", "pool-label-removed-upgraded"),
    ],
)
def test_one_plan_leaves_nothing(release, name):
    result = repaired(recorded(release, name))
    assert (problems(result), plan_of(result).repairs) == ([], ())
