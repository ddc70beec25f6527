"""What is new, what stands and what is resolved, and the message that tells it."""

import json

import pytest

from plugins.module_utils._base.redaction import scrub
from plugins.module_utils._reports.report import unknown_report
from plugins.plugin_utils._baseline import against_baseline
from plugins.plugin_utils._publishing import write_reports
from plugins.plugin_utils._reports.message import message_of, news_of
from tests.schemas import valid
from tests.shared_data import ROOT
from tests.unit.plugin_utils.reports.reports import EMPTY_ENTRY, report_of, stuck

DEAD = unknown_report("prod", "cannot reach it", live=True)


@pytest.fixture
def check(tmp_path):
    """A health check whose baseline is its report folder."""

    def check(report, day=1):
        report = {**scrub(report), "observed_at": f"2027-01-{day:02}T06:00:00Z"}
        tracked = valid(against_baseline(report, str(tmp_path)))
        write_reports(tracked, str(tmp_path))
        return tracked

    return check


def has_changed(report):
    return bool(list(news_of(report)))


def ids(report):
    return [finding["id"] for finding in report["findings"]]


def test_a_finding_is_new_once_stands_through_an_outage_and_is_resolved_once(check):
    first = check(stuck("prod"))
    assert first["changes"]["new"] == ids(first) != []
    assert not has_changed(check(stuck("prod"), 2))

    lost = check(DEAD, 3)
    assert (lost["changes"]["resolved"], list(news_of(lost))) == ([], ["UNKNOWN prod: cannot reach it"])
    assert not has_changed(check(DEAD, 4))

    back = check(stuck("prod"), 5)
    assert (back["changes"]["new"], back["changes"]["regained"]) == ([], True)
    assert {finding["first_seen"] for finding in back["findings"]} == {"2027-01-01T06:00:00Z"}
    assert check(report_of("prod"), 6)["changes"]["resolved"] == ids(first)
    assert not has_changed(check(report_of("prod"), 7))


def test_another_module_s_report_in_between_costs_no_news(check, tmp_path):
    first = check(stuck("prod"))
    write_reports(report_of("prod"), str(tmp_path))
    assert check(report_of("prod"), 2)["changes"]["resolved"] == ids(first)


def test_what_was_not_looked_at_is_not_resolved(check):
    (finding,) = check(report_of("prod", EMPTY_ENTRY))["findings"]
    blind = {**report_of("prod"), "skipped": [{"rule": finding["rule"], "why": "no Image"}]}
    assert not has_changed(check(blind, 2))
    assert not has_changed(check(report_of("prod", EMPTY_ENTRY, ignore=(finding["rule"],)), 3))


def test_a_finding_that_grows_graver_is_news(check):
    mild = report_of("prod", EMPTY_ENTRY)
    grave = {**mild, "findings": [{**mild["findings"][0], "severity": "critical"}]}
    check({**mild, "findings": [{**mild["findings"][0], "severity": "info"}]})
    assert check(grave, 2)["changes"]["new"] == ids(grave)
    assert not has_changed(check(mild, 3))


def test_another_cluster_of_the_same_name_resolves_nothing(check):
    check({**stuck("prod"), "cluster_id": "one"})
    assert not has_changed(check({**report_of("prod"), "cluster_id": "two"}, 2))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_of_release_1_0_0_is_a_baseline(check, tmp_path, encoding):
    stored = json.loads((ROOT / "tests/unit/plugin_utils/reports/release_1_0_0/report.json").read_text())
    (tmp_path / f"{stored['cluster']}.json").write_text(json.dumps(stored), encoding=encoding)
    now = {**report_of(stored["cluster"]), "cluster_id": stored["cluster_id"], "skipped": []}
    assert check(now)["changes"]["resolved"] == ids(stored) != []


@pytest.mark.parametrize("text", ["", "{", "[]", '{"findings": 1}', '{"known": {"findings": [1]}}'])
def test_a_damaged_baseline_is_named_and_hides_nothing(check, tmp_path, text):
    (tmp_path / "prod.json").write_text(text)
    report = check(stuck("prod"))
    assert report["changes"]["new"] == ids(report) and "baseline cannot be used" in report["notes"][0]


def test_a_message_is_short_and_mentions_nobody():
    text = message_of("500 clusters", ["NEW <!channel> <https://a|b> & " + "x" * 1000] * 500)["text"]
    assert len(text) < 4000 and "<" not in text and text.endswith("more, which the fleet's report lists")
