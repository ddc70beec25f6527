"""A drifted node is all that keeps a fatal KubeletConfig from the pool."""

import pytest

from tests.integration.calls import CONSENT
from tests.integration.nodes import operate
from tests.integration.test_gate import CROSSED_THRESHOLDS, NAME, ready_nodes, rendered
from unstick_mco_lab.manifests import kubelet_config

pytestmark = pytest.mark.thorough


def test_the_restore_is_held_and_both_workers_stay_up(lab):
    lab.load("healthy", "4.20", nodes=operate.SMALL)
    operate.drift(lab, "worker-0")
    rendered(lab, "worker", kubelet_config(NAME, "worker", CROSSED_THRESHOLDS))
    lab.settle()

    result = operate.run("remediate", lab, timeout=20, **CONSENT)

    lab.settle()
    assert (ready_nodes(lab), operate.rebooted(lab)) == ({"worker-0", "worker-1"}, {})
    assert f"KubeletConfig/{NAME}" in operate.holds(result)
