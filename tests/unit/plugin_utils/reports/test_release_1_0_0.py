"""What release 1.0.0 (836bd17) wrote still opens. It made the two files from a small cluster of its unit tests."""

import html
import json
from pathlib import Path

import pytest

from plugins.module_utils._reports.verdict import failure_of
from plugins.plugin_utils._fleet import artifacts
from plugins.plugin_utils._publishing import write_fleet_reports, write_reports
from plugins.plugin_utils._reports.fleet import fleet_report, summary_of
from plugins.plugin_utils._reports.fleet_screen import fleet_screen
from plugins.plugin_utils._reports.next_command import Invocation
from plugins.plugin_utils._reports.screen import render_screen
from tests.schemas import valid
from tests.unit.builders import NOW
from tests.unit.plugin_utils.reports.reports import report_of

FOLDER = Path(__file__).with_name("release_1_0_0")
REPORT, ARTIFACTS = (json.loads((FOLDER / f"{name}.json").read_bytes()) for name in ("report", "artifact"))
STORY = [
    "w0 is Degraded: something new went wrong",
    "w0 reports: something new went wrong",
    "MachineConfigPool/worker cannot go on with its rollout",
    "set the state annotation to Done",
    "Image/cluster: insecureRegistries[0] is empty",
    "Correct the registry lists of Image/cluster (reboots m0, m1, m2, w0 and 2 more)",
    "it takes this run to 6 reboots, and 0 may be caused [mco_max_reboots]",
]


def untold(text):
    text = html.unescape(text).replace("\\", "")
    return [line for line in STORY if line not in text]


def test_its_report_fits_the_schema_and_gives_the_screen_and_the_verdict():
    screen = render_screen(valid(REPORT), Invocation())
    assert untold(screen) == []
    assert f"mco_cluster_id={REPORT['cluster_id']} -e mco_max_reboots=6 -e mco_allow_control_plane=true" in screen
    assert failure_of(REPORT, "critical").startswith("prod is stuck: w0 is Degraded")


def test_its_report_is_written_in_every_format(tmp_path):
    write_reports(REPORT, tmp_path)
    assert json.loads((tmp_path / "prod.json").read_bytes()) == REPORT
    assert [untold((tmp_path / f"prod.{kind}").read_text()) for kind in ("md", "html")] == [[], []]


@pytest.mark.parametrize("source", ["report", "artifact"])
def test_its_summary_joins_a_fleet_of_today(source, tmp_path):
    ((name, published),) = artifacts("health_check", ARTIFACTS)
    summary = valid(published if source == "artifact" else summary_of(REPORT, "prod"))
    assert (name, summary) == ("mco_check_prod", published)
    fleet = fleet_report([summary_of(report_of("calm"), "calm"), summary], NOW)
    assert "2 clusters: 1 stuck, 1 healthy" in fleet_screen(fleet)
    document, *texts = (Path(path).read_text() for path in write_fleet_reports(fleet, tmp_path))
    assert valid(json.loads(document), "fleet")["clusters"][0] == published
    assert list(map(untold, texts)) == [[], []]
