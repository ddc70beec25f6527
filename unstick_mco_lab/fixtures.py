"""The pytest plugin of the installed package."""

import pytest


@pytest.fixture(scope="session")
def mco_lab():
    """One API server for the whole run. Each test starts with `mco_lab.load(...)`."""
    from .lab import Lab

    with Lab() as running:
        yield running
