import pytest

from tests.lab import Lab, Unsupported


@pytest.fixture(scope="session")
def lab():
    """One API server for the whole run. Each test starts with `lab.load(...)`."""
    with Lab() as running:
        yield running


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """On a real controller, skip the tests that are about another release."""
    try:
        return (yield)
    except Unsupported as error:
        if not getattr(item.funcargs.get("lab"), "upstream", None):
            raise
        pytest.skip(str(error))
