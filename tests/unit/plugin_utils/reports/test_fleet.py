import json
import re
from pathlib import Path

import jinja2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import ValidationError

from plugins.plugin_utils._publishing import write_fleet_reports, write_reports
from plugins.plugin_utils._reports.artifacts import artifact_name, without_templates
from plugins.plugin_utils._reports.fleet import summary_of
from plugins.plugin_utils._reports.fleet_screen import fleet_screen
from plugins.plugin_utils._reports.markdown import render_markdown
from tests.schemas import SCHEMAS, valid
from tests.shared_data import ROOT
from tests.unit.builders import node
from tests.unit.diagnosis.clusters import OLD, degraded, rolling
from tests.unit.plugin_utils.reports.reports import EMPTY_ENTRY, fleet_of, hostile_fleet, mixed_fleet, report_of, stuck

SEEDED = settings(derandomize=True, database=None, deadline=None)


def test_clusters_come_worst_first_and_are_grouped_by_root_cause():
    fleet = valid(mixed_fleet(), "fleet")
    order = [item["cluster"] for item in fleet["clusters"]]
    assert (fleet["status"], order[0], order[-1], sum(fleet["counts"].values())) == ("stuck", "east", "calm", 5)
    assert [(item["rule"], item["clusters"]) for item in fleet["causes"]] == [
        ("node_degraded", ["east", "west"]),
        ("registry_entry_invalid", ["typo"]),
    ]
    assert [name.partition(":")[0] for name in fleet["causes"][0]["chains"][0]["findings"]] == [
        "node_degraded",
        "pool_blocked",
    ]
    assert "CAUSE    node_degraded on east and west" in fleet_screen(fleet)
    assert "UNKNOWN  dead: cannot reach it" in fleet_screen(fleet)


def test_an_ignored_finding_is_no_cause():
    fleet = fleet_of(report_of("typo", EMPTY_ENTRY, ignore=("registry_entry_invalid",)))
    assert (fleet["status"], fleet["causes"]) == ("healthy", [])
    assert "**Ignored:** Image/cluster" in render_markdown(fleet, "typo")


def test_a_summary_does_not_grow_with_the_cluster():
    def size(nodes):
        broken = [degraded("something new", f"bad-{number:04}") for number in range(nodes)]
        quiet = [node(f"good-{number}", "worker", OLD) for number in range(nodes)]
        return len(json.dumps(summary_of(report_of("big", rolling(), *broken, *quiet), "big")))

    assert size(400) < 1.1 * size(50)


def test_the_schema_refuses_what_is_no_report():
    report = valid(report_of("typo", EMPTY_ENTRY))
    assert report["plan"]["repairs"]
    for change in ({"status": "fine"}, {"findings": [{"id": "x"}]}, {"unheard_of": 1}):
        with pytest.raises(ValidationError):
            valid({**report, **change})


def test_the_manual_describes_every_key():
    parts = [part for schema in SCHEMAS.values() for part in (schema, *schema["$defs"].values())]
    page = (ROOT / "docs" / "reports.md").read_text()
    assert {key for part in parts for key in part["properties"] if f"`{key}`" not in page} == set()


def test_no_host_name_clashes_with_the_fleets_files_or_leaves_the_folder(tmp_path):
    names = ("fleet", "fleet/index", "../up")
    files = [path for name in names for path in write_reports(stuck(name), tmp_path)]
    assert {Path(path).parent for path in files} == {tmp_path}
    files += write_fleet_reports(mixed_fleet(), tmp_path)
    assert len(set(files)) == 12
    assert valid(json.loads((tmp_path / "fleet.json").read_text()))["cluster"] == "fleet"


def test_cluster_text_starts_no_markdown():
    text = render_markdown(hostile_fleet(), "three")
    assert "planted" in text
    # Between backticks, in our own advice, text is shown as code and no markup counts.
    unescaped = re.sub(r"\\.|`[^`]+`|\*\*[A-Z][\w ]*:\*\*", "", text)
    assert not re.search(r"[<>\[\]`*&@]|://| _e|^# f", unescaped, re.MULTILINE)
    assert {line.count("|") for line in unescaped.splitlines()} == {0, 7}


@SEEDED
@given(st.lists(st.sampled_from(["{", "}", "%", "#", " ", "7", "jinja2:"]), max_size=12).map("".join))
def test_an_artifact_holds_no_template(text):
    ((key, [value]),) = without_templates({text: [text]}).items()
    assert key == value == jinja2.Environment().from_string(value).render()
    assert not value.startswith("#jinja2:")
    assert value.replace(" ", "") == text.replace(" ", "")


def test_each_cluster_has_a_variable_of_its_own():
    names = [artifact_name("health_check", name) for name in ("a_b", "a-b", "a.b", "a/b:6443", "\u00e4", "{{ a }}")]
    assert names[0] == "mco_check_a_b"
    assert len(set(names)) == 6
    assert all(name.isidentifier() and name.isascii() for name in names)


def test_the_summary_of_a_cluster_with_thousands_of_findings_is_small_and_says_so():
    report = stuck("prod")
    report["findings"] += [{**report["findings"][0], "id": f"node_degraded:{number}"} for number in range(5000)]
    summary = valid(summary_of(report, "prod"))
    assert len(json.dumps(summary)) < 1e6 and summary["shortened"] and summary["findings"][0] == report["findings"][0]
