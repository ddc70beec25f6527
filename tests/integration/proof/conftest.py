from collections import Counter


def pytest_terminal_summary(terminalreporter):
    """Adds up what the tests that passed have counted with `record_property`."""
    totals = Counter()
    for report in terminalreporter.stats.get("passed", ()):
        for name, number in report.user_properties:
            totals[name] += number
    for name, number in sorted(totals.items()):
        terminalreporter.write_line(f"{number:6} {name}")
