import gc


def pytest_collection_finish():
    """The tests parse much JSON, which has no cycles. With its defaults the collector takes a tenth of their time."""
    gc.freeze()
    gc.set_threshold(50_000)
