"""An OS repair must not take a node back to an earlier OS."""

import pytest

from plugins.module_utils._kube.kinds import MCO_PREFIX
from plugins.module_utils._mco.machine_configs import MachineConfig
from plugins.module_utils._subjects.nodes.performers.preparation import _is_older
from tests.unit.builders import ago, machine_config


def rendered(version, age):
    raw = machine_config(f"rendered-worker-{age}", osImageURL=f"q/os:{version}")
    raw["metadata"].update(creationTimestamp=ago(age), annotations={MCO_PREFIX + "release-image-version": version})
    return MachineConfig(raw)


@pytest.mark.parametrize(
    ("earlier", "later"), [("4.20.0-okd-scos.3", "4.20.0-okd-scos.13"), ("4.20.0-rc.1", "4.20.0-rc.4")]
)
def test_releases_with_the_same_numbers_are_told_apart_by_age(earlier, later):
    old, new = rendered(earlier, 900), rendered(later, 60)
    assert (_is_older(old, new), _is_older(new, old)) == (True, False)


def test_the_numbers_beat_the_ages():
    assert _is_older(rendered("4.20.1", 60), rendered("4.20.2", 900))
