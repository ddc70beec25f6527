import pytest

from tests.integration.proof.cases import load_quick_fault
from tests.integration.proof.proxy import Proxy
from unstick_mco_lab import Lab, Unsupported
from unstick_mco_lab.real import Upstream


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
def pytest_runtest_setup():
    return (yield from _skip_if_unsupported())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    return (yield from _skip_if_unsupported())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """The lab's folder goes with the run, so a failure shows what upstream's programs said last."""
    report = yield
    lab = getattr(item, "funcargs", {}).get("lab")
    if report.failed and lab and lab.upstream:
        logs = {machine.name: "".join(machine.daemon.lines) for machine in lab.machines if machine.daemon}
        for name, text in {"the controller": lab.controller.log(), **logs}.items():
            report.sections.append((f"Log of {name}", "\n".join(line[:300] for line in text.splitlines()[-25:])))
    return report


def _skip_if_unsupported():
    """In a real mode, skip the tests that are about another release."""
    try:
        return (yield)
    except Unsupported as error:
        if not Upstream.from_environment():
            raise
        pytest.skip(str(error))
