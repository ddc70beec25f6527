"""Every config repair against upstream's own controller. docs/config-repairs.md has the table that this prints."""

import pytest

from tests.integration import harder_cases
from tests.integration.config_cases import CASES, run_case
from tests.lab.real import Upstream

pytestmark = pytest.mark.skipif(
    Upstream.from_environment() is None,
    reason="no real controller is configured: see MCO_LAB_CONTROLLER in docs/lab.md",
)


@pytest.mark.parametrize("name", CASES)
def test_the_reboots_predicted_are_the_updates_seen(lab, name, capsys):
    rows = run_case(lab, name, lab.controller.flavour)
    assert all(predicted == seen for label, predicted, seen in rows)
    with capsys.disabled():
        for label, predicted, seen in rows:
            print(f"\n| {lab.flavour} | {label} | {predicted} | {seen} | settings kept | second run idle |")


@pytest.mark.parametrize("name", harder_cases.CASES)
def test_the_consent_that_health_check_asks_for_is_enough(lab, name, capsys):
    flavour = lab.controller.flavour
    if flavour not in harder_cases.CASES[name].flavours:
        pytest.skip(f"{name} does not arise on {flavour}")
    predicted, seen = harder_cases.run_case(lab, name, flavour)
    assert predicted == seen
    with capsys.disabled():
        print(f"\n| {flavour} | {name} | {predicted} | {seen} | settings kept | second run idle |")
