import socket

import pytest

from unstick_mco_lab import Lab


@pytest.fixture(scope="module")
def second_lab():
    with Lab() as running:
        yield running


@pytest.fixture
def dead():
    """The variables of a host whose port is closed."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield {"mco_host": f"https://127.0.0.1:{unused.getsockname()[1]}", "mco_api_key": "token-secret"}


@pytest.fixture
def silent():
    """The variables of a host that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"https://127.0.0.1:{server.getsockname()[1]}"
        yield {"mco_host": address, "mco_api_key": "token-secret", "mco_request_timeout": 1}
