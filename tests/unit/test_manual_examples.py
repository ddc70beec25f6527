"""Examples of the manual that other programs must accept, or that decide what a report can see."""

import re

from tests.shared_data import ROOT


def examples(pattern):
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    found = [example for page in pages for example in re.findall(pattern, page.read_text())]
    assert found
    return found


def test_a_schedule_has_the_start_that_awx_requires():
    for schedule in examples(r"`([^`\n]*RRULE:[^`\n]*)`"):
        assert re.match(r"DTSTART:\d{8}T\d{6}Z RRULE:", schedule)


def test_a_dump_of_the_pools_keeps_the_managed_fields_that_show_a_stall():
    for command in examples(r"oc get [^\n`]*\bmcp,[^\n`]*> \S+"):
        assert "--show-managed-fields" in command
