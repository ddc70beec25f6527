import pytest

pytest.register_assert_rewrite(
    *(f"tests.integration.suite.{name}" for name in ("judging", "node_faults", "config_faults"))
)
