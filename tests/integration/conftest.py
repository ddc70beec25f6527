import pytest

from tests.integration.proof.cases import load_quick_fault
from tests.integration.proof.proxy import Proxy
from tests.lab import Lab, Unsupported


@pytest.fixture(scope="session")
def lab():
    """One API server for the whole run. Each test starts with `lab.load(...)`."""
    with Lab() as running:
        yield running


@pytest.fixture
def proxy(lab, tmp_path_factory):
    with Proxy(lab, tmp_path_factory.mktemp("proxy")) as running:
        yield running


@pytest.fixture
def quick(lab):
    """The lab, with a fault whose repair pauses the pools, writes once and reboots nothing."""
    return load_quick_fault(lab)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """On a real controller, skip the tests that are about another release."""
    try:
        return (yield)
    except Unsupported as error:
        if not getattr(item.funcargs.get("lab"), "upstream", None):
            raise
        pytest.skip(str(error))
