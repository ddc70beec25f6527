from xml.etree import ElementTree

from plugins.module_utils._subjects.catalogue import RULES
from plugins.plugin_utils._reports.junit import render_junit
from plugins.plugin_utils._reports.markdown import render_markdown
from plugins.plugin_utils._reports.rule_texts import rule_texts
from tests.unit.plugin_utils.reports.reports import HOSTILE, fleet_of, hostile_fleet, mixed_fleet, stuck


def test_junit_fails_for_findings_and_errs_for_a_cluster_that_was_not_read():
    root = ElementTree.fromstring(render_junit(mixed_fleet()["clusters"]))
    counts = {suite.get("name"): (int(suite.get("failures")) > 0, suite.get("errors")) for suite in root}
    assert counts == {
        "calm": (False, "0"),
        "dead": (False, "1"),
        **dict.fromkeys(("east", "west", "typo"), (True, "0")),
    }
    assert int(root.get("tests")) == len(root.findall(".//testcase"))


def test_cluster_text_stays_text_in_junit():
    clusters = hostile_fleet()["clusters"]
    clusters[0]["error"] = "\x00\uffff"
    assert f"west{HOSTILE}" in [suite.get("name") for suite in ElementTree.fromstring(render_junit(clusters))]


def test_commands_are_code_in_markdown():
    report = stuck("prod")
    report["findings"][0]["advice"] = "Run `oc get mcp -o jsonpath={.items[*]}` and look at *all*."
    assert r"Run `oc get mcp -o jsonpath={.items[*]}` and look at \*all\*." in render_markdown(fleet_of(report), "prod")


def test_the_page_has_a_text_for_every_rule():
    assert [rule.id for rule in RULES if len(rule_texts().get(rule.id, ())) < 2] == []
