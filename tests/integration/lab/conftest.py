import pytest


def pytest_itemcollected(item):
    """The tests in this folder are about the lab, not the product, so CI leaves them out."""
    item.add_marker(pytest.mark.thorough)
