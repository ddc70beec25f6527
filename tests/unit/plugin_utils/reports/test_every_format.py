"""What the screen, Markdown and HTML all have to say."""

import html

import pytest

from plugins.module_utils._mco.releases import NEWEST_KNOWN
from plugins.module_utils._mco.render.manifests import Manifest
from plugins.module_utils._planning.plan import Plan
from plugins.module_utils._reports.preflight import preflight_report
from plugins.plugin_utils._reports.fleet_screen import fleet_screen
from plugins.plugin_utils._reports.markdown import render_markdown
from plugins.plugin_utils._reports.next_command import Invocation
from plugins.plugin_utils._reports.page import render_page
from plugins.plugin_utils._reports.preflight import preflight_screen
from plugins.plugin_utils._reports.screen import render_screen
from tests.unit.builders import cluster_version
from tests.unit.mco.render.clusters import settled, with_file
from tests.unit.plugin_utils.reports.reports import EMPTY_ENTRY, fleet_of, report_of
from tests.unit.subjects.preflight.test_preflight import judge

SERVER = "https://api.prod.example.com:6443"
FORMATS = {
    "screen": lambda report: render_screen(report, Invocation()),
    "markdown": lambda report: render_markdown(fleet_of(report, report_of("other")), "two").replace("\\", ""),
    "page": lambda report: html.unescape(render_page(fleet_of(report, report_of("other")), "two")),
}


@pytest.mark.parametrize("render", [*FORMATS.values(), lambda report: fleet_screen(fleet_of(report))])
def test_the_server_is_named_and_a_dump_says_that_it_is_one(render):
    report = report_of("prod")
    assert SERVER in render({**report, "live": True, "server": SERVER})
    assert "this is a dump" in render({**report, "live": False})
    del report["server"]
    assert "not known" in render({**report, "live": True})


@pytest.mark.parametrize("severity", ["warning", "info"])
@pytest.mark.parametrize("name", FORMATS)
def test_advice_is_shown_beside_a_held_repair(name, severity):
    report = report_of("prod", EMPTY_ENTRY)
    (repair,), (finding,) = report["plan"]["repairs"], report["findings"]
    finding.update(advice="Mend it at its source.", severity=severity)
    assert repair["held"] and "Mend it at its source." in FORMATS[name](report)


@pytest.mark.parametrize(
    "render",
    [*FORMATS.values(), lambda report: fleet_screen(fleet_of(report)), lambda report: preflight_of(report["version"])],
)
@pytest.mark.parametrize(("minors_ahead", "noted"), [(0, False), (1, True)])
def test_a_release_newer_than_the_newest_known_is_noted(render, minors_ahead, noted):
    report = report_of("prod", cluster_version(f"{NEWEST_KNOWN[0]}.{NEWEST_KNOWN[1] + minors_ahead}.1"))
    assert (report["status"], "the newest that unstick.mco knows" in render(report)) == ("healthy", noted)


def preflight_of(version):
    verdict = judge(settled(version), with_file("50-x"))
    return preflight_screen(preflight_report("prod", verdict, Plan(), [Manifest(with_file("50-x"), "x")]), Invocation())
